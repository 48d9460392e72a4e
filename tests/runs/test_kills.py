"""Runs that are killed, interrupted, or share a folder: no reply is lost or paid for twice."""

import contextlib
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest
from batch_server import Batches
from conftest import KEY, OUTCOME, files_with, stored_calls, varied, wait_until

import isokit
from isokit.runs.store import Store

PROBLEMS = {"tasks": ["graph_maxflow"], "modalities": ["text"], "max_samples": 12}


@pytest.fixture
def start(server):
    """Starts `isokit eval`, and kills whatever is left of it afterwards."""
    started = []

    def command(*more):
        line = ["eval", "--data", "generated", "--tasks", "graph_maxflow", "--max-samples", "12"]
        line += ["--modalities", "text", "--base-url", server.url, "--model", "m"]
        line += ["--api-key", KEY, "--output-dir", "out", "--no-radar-plots", *more]
        with Path("said").open("a") as said:
            process = psutil.Popen(
                [sys.executable, "-m", "isokit", *line], stdout=said, stderr=said
            )
        started.append(process)
        return process

    yield command
    for process in started:
        kill(process)


def kill(process):
    """SIGKILL for the command and for its kernels."""
    with contextlib.suppress(psutil.NoSuchProcess):
        family = [*process.children(recursive=True), process]
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


@pytest.fixture
def release():
    event = threading.Event()
    yield event
    event.set()


def test_killed_three_times_a_run_ends_as_a_clean_one(server, start, run, release):
    allowed = [0]
    server.respond = lambda c: (
        (server.calls.index(c) < allowed[0] or release.wait(180)) and varied(c)
    )
    for answered, replies in ((4, 4), (9, 7), (13, 9)):  # two calls are in flight at each kill
        allowed[0] = answered
        process = start("--concurrency", "2")
        wait_until(lambda calls=answered + 2: len(server.calls) == calls)
        kill(process)
        assert len(stored_calls()) == replies
    release.set()
    assert start().wait(180) == 0
    assert len(server.calls) == 12 + 3 * 2 and not files_with(KEY)
    clean = run(**PROBLEMS, output_dir="clean")
    assert isokit.load_results("out")[OUTCOME].equals(clean[OUTCOME])


def test_killed_three_times_a_batch_is_sent_once_and_ends_as_a_clean_run(
    server, start, run, release
):
    provider = Batches(server, varied)
    provider.running = True
    provider.after_create = lambda response: release.wait(180) and response
    for moment in (
        lambda: provider.batches,  # the provider has it, and we do not have its id
        lambda: provider.batches["b0"].polls > 1,
        lambda: provider.batches["b0"].polls > 3,
    ):
        process = start("--batch")
        wait_until(moment)
        kill(process)
    provider.running = False
    results = run(**PROBLEMS, batch=True)
    assert provider.sizes == [12] and not provider.direct and not files_with(KEY)
    assert results[OUTCOME].equals(run(**PROBLEMS, output_dir="clean")[OUTCOME])
    assert [batch["state"] for batch in Store("out").merged("batches", "name").values()] == [
        "ended"
    ]


def test_ctrl_c_keeps_the_calls_in_flight_says_so_and_exits_130(server, start, release):
    server.respond = lambda call: (len(server.calls) <= 3 or release.wait(180)) and "even"
    process = start("--concurrency", "1")
    wait_until(lambda: len(server.calls) == 4)
    process.send_signal(signal.SIGINT)  # which reaches the kernel as its interrupt button does
    wait_until(lambda: "in flight" in Path("said").read_text())
    release.set()
    assert process.wait(60) == 130
    assert len(stored_calls()) == len(server.calls) == 4 and not Path("out/bundle").exists()
    assert "4 new replies saved" in Path("said").read_text()
    assert "Traceback" not in Path("said").read_text()


SCRIPT = """
import isokit
isokit.run(models=["m"], base_url={url!r}, output_dir="out", concurrency=3, **{more})
"""


@pytest.fixture(params=["command", "script", "script on a cluster"])
def job(request, server, start, release):
    """A run whose first call has been answered, and whose next three are in flight."""
    server.respond = lambda call: (len(server.calls) == 1 or release.wait(180)) and "even"
    if request.param == "command":
        process = start("--concurrency", "3")
    else:
        more = PROBLEMS | {"cluster": "local:1" if "cluster" in request.param else None}
        with Path("said").open("a") as said:
            line = [sys.executable, "-c", SCRIPT.format(url=server.url, more=more)]
            process = psutil.Popen(line, stdout=said, stderr=said)
    wait_until(lambda: len(server.calls) == 4)
    yield process
    kill(process)


def stop_every_process(job, number):
    for process in [job, *job.children(recursive=True)]:
        process.send_signal(number)
    wait_until(lambda: "Waiting for 3 calls in flight" in Path("said").read_text())


def test_sigterm_to_every_process_of_a_job_loses_no_call(job, server, release):
    stop_every_process(job, signal.SIGTERM)
    time.sleep(1)
    release.set()
    assert job.wait(60) == 130
    assert [call["text"] for call in stored_calls()] == ["even"] * 4 and len(server.calls) == 4
    assert "Traceback" not in Path("said").read_text()


@pytest.mark.parametrize("job", ["script"], indirect=True)
def test_an_interrupt_waits_for_replies_however_slow(job, server, release):
    stop_every_process(job, signal.SIGINT)
    time.sleep(11)
    release.set()
    assert job.wait(60) == 130 and len(stored_calls()) == len(server.calls) == 4
    assert "Traceback" not in Path("said").read_text()


@pytest.mark.parametrize("job", ["command", "script"], indirect=True)
def test_a_second_interrupt_leaves_at_once(job):
    stop_every_process(job, signal.SIGINT)
    time.sleep(0.3)
    assert job.is_running()
    job.send_signal(signal.SIGINT)
    assert job.wait(60) == 130 and len(stored_calls()) == 1
    said = Path("said").read_text()
    assert "Traceback" not in said and "Unclosed" not in said and "which may be billed" in said


def test_two_runs_in_one_folder_share_the_work_that_they_have_in_common(server, release):
    server.respond = lambda call: release.wait(180) and (time.sleep(0.01) or varied(call))

    def begin(models):
        values = PROBLEMS | {"models": models, "base_url": server.url, "output_dir": "out"}
        code = f"import isokit; isokit.infer(isokit.Settings(**{values}))"
        return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)

    first = begin(["a"])
    wait_until(lambda: server.calls)
    second = begin(["a", "b"])
    wait_until(lambda: len(server.calls) == 2)  # it goes on with b
    release.set()
    assert "Another run is asking a" in second.communicate(timeout=180)[0]
    assert first.wait(180) == second.returncode == 0
    assert Counter(call.body["model"] for call in server.calls) == {"a": 12, "b": 12}
    assert isokit.load_results("out").reply.notna().sum() == 24
