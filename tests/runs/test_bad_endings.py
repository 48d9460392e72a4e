"""Calls that end badly: a server that aborts, hangs or garbles, and images that change."""

import io
import json
import threading
from pathlib import Path

import pytest
from batch_server import Batches
from conftest import sums
from loopback import Raw, as_raw
from PIL import Image

import isokit
from isokit.runs.inference import Inference


def ended(reason):
    choice = {"message": {"content": r"\boxed{0}"}, "finish_reason": reason}
    return Raw(200, {"choices": [choice]})


@pytest.mark.parametrize("reason", ["abort", "ABORTED", "insufficient_system_resource"])
def test_an_aborted_reply_is_a_failed_call_and_is_asked_again(run, server, reason):
    server.respond = ended(reason)
    (trial,) = run(tasks=[sums(1)]).itertuples()
    assert (trial.status, trial.cause) == ("failed", "aborted") and trial.score != trial.score
    server.respond = lambda call: ended(reason if len(server.calls) == 2 else "stop")
    assert list(run(tasks=[sums(1)], max_retries=1).score) == [1]


def test_an_aborted_reply_that_the_release_stored_has_no_score_and_is_asked_again(
    run, server, in_release
):
    server.respond = ended("abort")
    values = {"tasks": ["math_parity"], "max_samples": 1, "modalities": ["text"]}
    in_release(f"isokit.run(models=['m'], base_url={server.url!r}, output_dir='out', **{values})")
    assert list(isokit.load_results("out").status) == ["failed"]
    server.respond = "even"
    assert list(run(**values).reply) == ["even"]


def test_an_unknown_finish_reason_is_kept_with_a_warning(run, server, report):
    server.respond = ended("moon_phase")
    assert list(run(tasks=[sums(1)]).finish_reason) == ["moon_phase"]
    assert any("moon_phase" in notice for notice in report().notices)


@pytest.mark.parametrize("model", ["openai/m", "anthropic/m", "gemini/m", "gemini-legacy/m"])
def test_a_reply_with_invalid_utf_8_is_kept(ask, server, model):
    def garbled(call):
        body = json.dumps(as_raw(call, r"caf? \boxed{even}").body).encode()
        return Raw(200, body.replace(b"?", b"\xe9"))

    server.respond = garbled
    (trial,) = ask(model, max_retries=2).itertuples()
    assert trial.answer == "even" and trial.reply.startswith("caf") and len(server.calls) == 1


@pytest.mark.parametrize("answered", [0, 5])
def test_a_server_that_hangs_is_reported_at_once_and_given_up_soon(run, server, capsys, answered):
    over, lock, count = threading.Event(), threading.Lock(), iter(range(1000))

    def respond(call):
        with lock:
            hangs = next(count) >= answered
        return (not hangs or over.wait(60)) and "0"

    server.respond = respond
    results = run(tasks=[sums(40)], max_samples=None, timeout=1, max_retries=5, concurrency=2)
    over.set()
    assert results.reply.notna().sum() == answered
    assert len(server.calls) <= (answered + 3 * 2 + 1 if answered else 3)
    said = capsys.readouterr()
    assert said.err.count("No reply within 1 s") == 1 and "calls keep failing" in said.out


def png(colour):
    Image.new("RGB", (8, 8), colour).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def colour_of(call):
    return "red" if call.images[0].getpixel((0, 0))[0] else "blue"


@pytest.fixture
def colours():
    for number in range(3):
        Path(f"{number}.png").write_bytes(png("red"))
    rows = "".join(f"Colour {n}?,red,{n}.png\n" for n in range(3))
    Path("colours.csv").write_text("question,answer,image\n" + rows)
    return {"tasks": ["colours.csv"], "max_samples": None, "concurrency": 1}


@pytest.mark.parametrize("content", [png("blue"), png("red")[:30], None])
def test_an_image_that_changes_during_a_run_fails_its_trial_by_name(run, server, colours, content):
    def respond(call):
        Path("1.png").write_bytes(content) if content else Path("1.png").unlink(missing_ok=True)
        return colour_of(call)

    server.respond = respond
    results = run(**colours)
    assert list(results.status) == ["answered", "failed", "answered"]
    assert "1.png" in results.error[1] and len(server.calls) == 2
    Path("1.png").write_bytes(png("red"))
    server.respond = colour_of
    assert list(run(**colours).reply) == ["red"] * 3


def test_a_batch_goes_out_without_an_image_that_has_changed(server, colours, monkeypatch):
    provider = Batches(server, colour_of)
    values = {"models": ["m"], "base_url": server.url, "batch": True, "output_dir": "out"}
    settings = isokit.Settings.check(colours | values)
    work = isokit.plan_run(settings)
    monkeypatch.setattr(Inference, "announce", lambda _: None)  # it would find it before the run
    Path("1.png").write_bytes(png("blue"))
    isokit.infer(settings, work)
    assert provider.sizes == [2] and "1.png" in isokit.load_results("out").error[1]


@pytest.fixture
def two_pictures(run, server):
    def problem(number):
        views = {name: [isokit.Image.from_bytes(png(name))] for name in ("red", "blue")}
        views["text"] = ["It is red."]
        return isokit.Problem(str(number), "Colour?", "red", views, "label", ["red", "blue"])

    server.respond = lambda call: colour_of(call) if call.images else "red"
    return run(tasks=[isokit.Task("two", [problem(n) for n in range(2)])])


def test_of_two_image_views_each_has_its_gap(two_pictures):
    gaps = isokit.gap_table(two_pictures)
    assert dict(zip(gaps.image_view, gaps.gap, strict=True)) == {"red": 0, "blue": 1}


def test_image_view_picks_the_image_side(two_pictures, report):
    assert list(isokit.gap_table(two_pictures, image_view="blue").gap) == [1]
    made = report(image_view="blue")
    assert list(made.tables["gaps"].data.gap) == [1]
    with pytest.raises(isokit.InputError, match='Did you mean "blue"'):
        report(image_view="bleu")
