"""A Dask scheduler and its workers, as processes of their own on loopback."""

import os
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest
from conftest import KEY, OUTCOME, files_with, read_json, stored_calls, varied, wait_until

import isokit
from isokit.runs import cluster

PROBLEMS = {"tasks": ["graph_maxflow"], "max_samples": 10, "judge_model": "none"}


@pytest.fixture
def dask(tmp_path):
    """A scheduler's address, and a function that starts a worker in a folder of its own."""
    processes = []

    def start(role, *more, **variables):
        (folder := tmp_path / f"{role}{len(processes)}").mkdir()
        line = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host", "127.0.0.1"]
        line += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", *map(str, more)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen(line, cwd=folder, env=os.environ | variables, **quiet))
        return processes[-1]

    start("scheduler", "--port", 0, "--scheduler-file", file := tmp_path / "scheduler.json")
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    address = read_json(file)["address"]
    yield address, lambda **env: start("worker", address, "--no-nanny", "--nthreads", 1, **env)
    cluster._connect(address).close()
    for process in processes:
        process.kill()
        process.wait()


def test_two_workers_give_one_processs_results_also_when_one_is_killed(dask, server, run):
    address, worker = dask
    doomed, _ = worker(OPENAI_API_KEY=f"{KEY}-1"), worker(OPENAI_API_KEY=f"{KEY}-2")
    cluster.connect(address).wait_for_workers(2, 180)
    killed = threading.Event()

    def respond(call):
        if call.headers["authorization"].endswith("-1") and len(server.calls) > 8:
            doomed.kill()
            killed.set()
            doomed.wait()
        time.sleep(0.05)
        return varied(call) if not call.images else f"{len(call.image_bytes[0]) % 9}"

    server.respond = respond
    spread = run(**PROBLEMS, models=["openai/a"], base_url=None, cluster=address, concurrency=4)
    keys = Counter(call.headers["authorization"][-2:] for call in server.calls)
    assert killed.is_set() and set(keys) == {"-1", "-2"} and keys.total() <= 20 + 4
    assert sum(not call["error"] for call in stored_calls()) == 20 and not files_with(KEY, ".")
    assert not list(Path().glob("worker*/*"))  # they share no disk
    alone = run(**PROBLEMS, output_dir="alone")
    assert spread[OUTCOME].equals(alone[OUTCOME]) and spread.score.notna().all()

    with pytest.raises(isokit.InputError, match=r"On the worker .* Set ANTHROPIC_API_KEY"):
        run(**PROBLEMS, models=["anthropic/a"], base_url=None, cluster=address)


def test_a_local_cluster_listens_on_loopback_only_and_loads_a_model_once_in_each_worker(run):
    class Counting(isokit.Model):
        name, identity, most_in_flight = "counting", {"provider": "python"}, 1

        def start(self):
            with Path(folder, "loads").open("a") as loads:
                print(os.getpid(), file=loads)

        async def ask(self, request):
            return isokit.Reply("3", served_by=str(os.getpid()))

    def listening():
        family = [me := psutil.Process(), *me.children(recursive=True)]
        return {c.laddr for p in family for c in p.net_connections() if c.status == "LISTEN"}

    folder, before = Path.cwd(), listening()
    try:
        results = run(**PROBLEMS, models=[Counting()], base_url=None, cluster="Local:2")
        assert {address.ip for address in listening() - before} == {"127.0.0.1"}
    finally:
        client = cluster.connect("local:2")
        servers = client.cluster
        client.close()
        servers.close()
    loads = Path("loads").read_text().split()
    assert sorted(loads) == sorted(set(results.served_by)) and len(loads) == 2


def test_a_scheduler_that_is_not_there_is_bad_input(run, server, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with pytest.raises(isokit.InputError, match="no Dask scheduler answers"):
        run(cluster=f"tcp://127.0.0.1:{server.server_port}")
