"""Whatever a server or a disk does, through each provider's own SDK."""

import errno
import os
import random
import threading
import time
from collections import Counter

import pytest
from conftest import KEY, files_with, solve, stored_calls, sums
from loopback import DROP, Loopback, Raw, Said

import isokit
from isokit.runs import lanes

PROVIDERS = ["openai/a", "anthropic/a", "gemini/a", "gemini-legacy/a"]
providers = pytest.mark.parametrize("model", PROVIDERS)
NULL = {
    "openai": {"choices": [{"message": {"content": None}, "finish_reason": "stop"}]},
    "anthropic": {"content": None, "stop_reason": "end_turn"},
    "gemini": {"candidates": [{"content": {"role": "model"}, "finishReason": "STOP"}]},
}


def fault(status, **headers):
    return Raw(status, {"error": {"code": status, "message": f"trouble with {KEY}"}}, headers)


@pytest.fixture
def add(ask):
    usual = {"max_samples": None, "modalities": ["text"]}
    return lambda model, count=1, **more: ask(model, tasks=[sums(count)], **usual | more)


@pytest.fixture
def hang():
    over = threading.Event()
    yield lambda: over.wait(60) and "too late"
    over.set()


@providers
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (fault(429), "rate_limit"),
        (fault(500), "server_error"),
        (fault(529), "overloaded"),
        (fault(400), "bad_request"),
        (DROP, "connection"),
        (Raw(200, {"error": {"message": "oops"}}), "error_in_200"),
        ("hang", "timeout"),
    ],
)
def test_each_failure_has_its_cause_no_score_and_one_call(add, server, hang, model, answer, cause):
    server.respond = lambda call: hang() if answer == "hang" else answer
    (trial,) = add(model, timeout=0.3 if answer == "hang" else 60).itertuples()
    assert (trial.status, trial.cause) == ("failed", cause) and trial.score != trial.score
    assert len(server.calls) <= 1 and not files_with(KEY)


@providers
def test_an_empty_reply_with_no_tokens_is_a_failed_call_and_is_asked_again(add, server, model):
    server.respond = Raw(200, NULL[model.split("/")[0].removesuffix("-legacy")])
    failed = add(model)
    assert failed[["status", "cause"]].values.tolist() == [["failed", "empty"]]
    server.respond = solve
    assert failed.score.isna().all() and add(model).score.tolist() == [1]


@providers
def test_an_empty_reply_that_was_paid_for_is_kept_and_has_no_score(add, server, model):
    server.respond = ""
    for _ in range(2):
        (trial,) = add(model).itertuples()
        assert (trial.status, trial.cause) == ("unjudged", "empty") and trial.score != trial.score
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("model", "answer", "cause"),
    [
        ("openai/a", Said("So we", cut_off=True), "cut_off"),
        ("openai/a", Raw(200, {"choices": [{"message": {"refusal": "No."}}]}), "refusal"),
        ("anthropic/a", Raw(200, {"content": [], "stop_reason": "refusal"}), "refusal"),
        ("gemini/a", Raw(200, {"promptFeedback": {"blockReason": "SAFETY"}}), "blocked"),
    ],
)
def test_a_block_is_told_from_a_refusal_and_a_cut(add, server, model, answer, cause):
    server.respond = answer
    assert add(model).cause.tolist() == [cause]


@providers
def test_with_30_percent_passing_faults_the_scores_equal_a_clean_runs(
    add, server, monkeypatch, model
):
    monkeypatch.setattr(lanes, "pause", lambda *_: 0.01)
    faults = [fault(429), fault(500), fault(529), DROP, Raw(200, {})]
    asked, answered = Counter(), Counter()

    def unreliable(call):
        asked[call.text] += 1
        luck = random.Random(f"{call.text} {asked[call.text]}")
        if luck.random() < 0.3:
            return luck.choice(faults)
        answered[call.text] += 1
        return solve(call)

    server.respond = unreliable
    assert add(model, 40, max_retries=5).score.tolist() == [1, 0] * 20
    assert set(answered.values()) == {1} and asked.total() > 48


@pytest.mark.parametrize("model", PROVIDERS[:3])
@pytest.mark.parametrize(
    "answer", [fault(401), fault(404), Raw(400, {"error": {"message": "model_not_found"}})]
)
def test_a_wrong_key_or_model_costs_one_call_and_a_healthy_rerun_is_whole(
    add, server, model, answer
):
    server.respond = answer
    with pytest.raises(isokit.RunStopped):
        add(model, 20, concurrency=8, max_retries=5)
    assert len(server.calls) == 1
    server.respond = solve
    assert add(model, 20).score.tolist() == [1, 0] * 10


def test_an_option_that_every_request_is_refused_for_is_given_up_on(add, server):
    server.respond = fault(400)
    assert add("openai/a", 100, concurrency=64).score.isna().all() and len(server.calls) == 16


def test_no_call_goes_out_before_a_wait_hint_has_passed(add, server):
    wait = fault(429, **{"retry-after-ms": 400})
    server.respond = lambda call: wait if len(server.calls) == 1 else solve(call)
    assert add("openai/a", 5, max_retries=1).score.notna().all()
    assert server.calls[1].time - server.calls[0].time >= 0.4


def test_a_wait_of_hours_stops_the_run_and_says_so(add, server):
    server.respond = fault(429, **{"retry-after": 7200})
    with pytest.raises(isokit.RunStopped, match="wait of 7,200 s"):
        add("openai/a", max_retries=5)


@pytest.mark.parametrize("cap", [{"requests_per_minute": 1200}, {"tokens_per_minute": 1200 * 18}])
def test_a_cap_for_each_minute_spreads_the_calls(add, server, cap):
    server.respond = solve
    began = time.monotonic()
    assert add({"model": "openai/a", **cap}, 12).score.notna().all()
    assert all(call.time - began >= n * 0.045 for n, call in enumerate(server.calls))


def test_a_function_that_hangs_times_out(run, hang):
    results = run(models=[lambda request: hang()], base_url=None, tasks=[sums(1)], timeout=0.1)
    assert results.cause.tolist() == ["timeout"]


def test_a_full_disk_stops_the_run_and_a_rerun_asks_only_for_what_was_in_flight(add, server):
    server.respond, write, room = solve, os.write, [6]

    def until_full(file, data):
        if b'"key"' in data and (room.__setitem__(0, room[0] - 1) or room[0] <= 0):
            write(file, data[:50])
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(file, data)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "write", until_full)
        with pytest.raises(isokit.RunStopped, match="No space left"):
            add("openai/a", 30, concurrency=3)
    assert len(stored_calls()) == 5 and len(server.calls) <= 8
    assert add("openai/a", 30).score.tolist() == [1, 0] * 15 and len(server.calls) <= 33
    assert not isokit.Report(isokit.Settings(output_dir="out")).store.journal.damage


# Sweeps and replicas


def test_models_run_side_by_side_each_at_its_own_pace(run, server):
    quick_is_done, busy, most = threading.Event(), Counter(), Counter()

    def respond(call):
        busy[name := call.body["model"]] += 1
        most[name] = max(most[name], busy[name])
        if sum(c.body["model"] == "quick" for c in server.calls) == 10:
            quick_is_done.set()
        waited = name == "quick" or quick_is_done.wait(60)
        busy[name] -= 1
        return solve(call) if waited else fault(400)

    server.respond = respond
    models = [{"model": "slow", "concurrency": 1}, "quick"]
    assert run(models=models, tasks=[sums(10)], max_samples=None).score.notna().all()
    assert most["slow"] == 1


def test_one_models_failure_leaves_the_others_and_the_report_whole(run, server, report, capsys):
    server.respond = lambda call: fault(404) if call.body["model"] == "gone" else "even"
    for _ in range(2):  # the second time, the failing model is the only one to be asked
        results = run(models=["gone", "m"], variants="prompt:long")
        scored = results.groupby("model").score.count().to_dict()
        assert scored == {"gone": 0, "m": 8}
        assert "gone: Unknown model" in capsys.readouterr().out
    assert len(server.calls) == 10 and "m" in {*report().tables["gaps"].data.model}


def test_a_sweep_of_three_models_over_two_replicas_ends_whole_when_one_dies(run, server):
    server.respond = lambda call: (time.sleep(0.005), solve(call))[1]
    with Loopback() as mortal:

        def until_it_dies(call):
            if len(mortal.calls) > 12:
                mortal.socket.close()
                return DROP
            return server.respond(call)

        mortal.respond = until_it_dies
        sweep = {"models": ["a", "b", "c"], "tasks": [sums(30)], "max_samples": None}
        results = run(**sweep, base_url=[mortal.url, server.url])
    assert results.score.tolist() == [1, 0] * 45 and len(server.calls) in range(78, 90)
    calls = len(server.calls)
    assert run(**sweep, base_url=mortal.url).equals(results) and len(server.calls) == calls


def test_work_goes_to_the_least_busy_replica(run, server):
    def held(call):
        while len(server.calls) < 18 and len(slow.calls) > 1:
            time.sleep(0.01)
        return solve(call)

    server.respond = solve
    with Loopback(held) as slow:
        run(tasks=[sums(20)], max_samples=None, base_url=[slow.url, server.url], concurrency=2)
    assert (len(slow.calls), len(server.calls)) == (2, 18)
