"""Estimates, prices and max_cost."""

import time
from pathlib import Path

import pytest
from conftest import solve, stored_calls, sums
from loopback import Raw, Said, as_raw

import isokit
from isokit.models import make_model, route
from isokit.models.prices import dollars, price_of

# The loopback server counts 11 tokens in and 7 out, so that each call costs one dollar.
A_DOLLAR = {"input": 1e6 / 18, "output": 1e6 / 18}
FOR_OUTPUT = {"input": 0, "output": 1e6 / 7}


def test_a_price_is_the_users_or_the_lists_or_unknown(server):
    def price(*where, prices=None):
        known = price_of(make_model(route(*where), {}, need_key=False), prices or {})
        return known and known(10_000, 1_000)

    assert price("gpt-4o") == price("gpt-4o", server.url) == pytest.approx(0.025 + 0.01)
    assert price("gpt-unheard-of") is price("Qwen/Qwen3-VL", server.url) is None
    assert price("gpt-4o", prices={"gpt-4o": {"input": 1, "output": 10}}) == pytest.approx(0.02)
    assert price("local/a") == 0


def test_a_small_cost_is_not_shown_as_nothing():
    assert [*map(dollars, (0, 0.00042, 0.05, 1234.5))] == [
        "$0.00",
        "$0.00042",
        "$0.05",
        "$1,234.50",
    ]


def test_an_estimate_guesses_at_first_and_then_follows_the_stored_replies(run, server, capsys):
    server.respond = solve
    values = {"models": ["m"], "base_url": server.url, "output_dir": "out", "tasks": [sums(10)]}
    (unpriced,) = isokit.estimate(isokit.Settings(**values))
    assert (unpriced.calls, unpriced.output_tokens, unpriced.cost) == (10, 10_000, None)
    assert "price unknown" in str(unpriced) and not Path("out").exists()
    run(tasks=[sums(10)], max_samples=4)
    values["prices"] = {"m": A_DOLLAR}
    (known,) = isokit.estimate(isokit.Settings(**values))
    assert (known.trials, known.stored, known.calls, known.is_a_guess) == (10, 4, 6, False)
    assert (known.input_tokens, known.output_tokens, known.cost) == (66, 42, pytest.approx(6))
    run(**values, max_samples=None, dry_run=True, batch=True)
    assert "m: 6 calls, roughly 66 tokens in and 42 out, $3.00." in capsys.readouterr().out


def test_a_guess_says_that_it_is_one(ask, capsys):
    ask("gpt-4o", dry_run=True, max_samples=10, max_tokens=500)
    assert "5,000 out" in (said := capsys.readouterr().out) and "is a guess" in said


@pytest.mark.parametrize("max_tokens", [None, 50])
def test_max_cost_counts_the_calls_in_flight_and_a_rerun_goes_on(run, server, capsys, max_tokens):
    server.respond = lambda call: (time.sleep(0.02), solve(call))[1]
    values = {"tasks": [sums(50)], "max_samples": None, "concurrency": 32, "max_tokens": max_tokens}
    values |= {"max_cost": 30.5, "prices": {"m": FOR_OUTPUT}}
    assert 28 <= run(**values).score.count() == len(server.calls) <= 30
    assert not max_tokens or server.most_in_flight > 2
    assert "Stopped at max_cost, $30.50" in capsys.readouterr().out
    assert run(**values).score.count() == len(server.calls) == 50


@pytest.mark.parametrize("concurrency", [8, 64])
def test_short_replies_and_then_long_ones_stay_within_the_cap(run, server, concurrency):
    def respond(call):
        wanted = 10 if len(server.calls) <= 10 else 6000
        written = min(wanted, call.body["max_tokens"])
        body = as_raw(call, Said(solve(call), cut_off=written < wanted)).body
        return Raw(200, body | {"usage": {"prompt_tokens": 40, "completion_tokens": written}})

    server.respond, prices = respond, {"m": {"input": 1.25, "output": 10}}
    values = {"tasks": [sums(99)], "max_samples": None, "concurrency": concurrency}
    results = run(**values, max_cost=0.25, prices=prices)
    assert 0.18 < sum(call["cost"] for call in stored_calls()) <= 0.25
    assert set(results.status) == {"answered", "failed"}


def test_a_reply_that_only_the_cap_cut_off_is_asked_again(run, server):
    server.respond = lambda call: Said(solve(call), cut_off="max_tokens" in call.body)
    capped = run(tasks=[sums(1)], max_cost=5, prices={"m": FOR_OUTPUT})
    assert capped[["status", "cause"]].values.tolist() == [["failed", "max_cost"]]
    assert run(tasks=[sums(1)]).score.tolist() == [1]


def test_a_cap_changes_no_key(run, server):
    run(max_cost=500, prices={"m": FOR_OUTPUT})
    assert run().score.notna().all() and len(server.calls) == 4


def test_a_server_that_counts_no_tokens_is_charged_the_estimate(run, server):
    server.respond = Raw(200, {"choices": [{"message": {"content": "1"}}]})
    prices = {"m": {"input": 0, "output": 1e4}}
    results = run(tasks=[sums(20)], max_samples=None, max_cost=5, prices=prices, max_tokens=100)
    assert len(server.calls) == 5 and results.cost.isna().all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"max_cost": 5}, "price of m is unknown"),
        ({"max_cost": 0}, "max_cost is 0"),
        ({"prices": {"m": {"input": 1}}}, "prices is"),
        ({"prices": {"m": 3}}, "prices is 3"),
    ],
)
def test_a_cap_that_cannot_be_kept_is_refused_before_any_call(run, server, change, message):
    with pytest.raises(isokit.InputError, match=message):
        run(**change)
    assert not server.calls


def test_a_trial_keeps_its_latency_and_the_cost_of_both_steps(run, server):
    server.respond = lambda call: (time.sleep(0.05), "even")[1]
    (trial,) = run(methods="scratchpad", max_samples=1, prices={"m": A_DOLLAR}).itertuples()
    assert trial.cost == pytest.approx(2) and trial.seconds >= 0.1
