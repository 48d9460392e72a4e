"""`stop_at`: a run ends when its gap is known, and its interval holds all the same."""

import re
import time

import numpy as np
import pytest
from conftest import sums
from loopback import Said
from problems import THOROUGH

import isokit
from isokit.pages import page
from isokit.sequential import ConfidenceSequence

PICTURE = page("x")


def pairs_needed(differences, goal):
    sequence = ConfidenceSequence()
    for difference in differences:
        sequence.add(difference, difference)
        if sequence.knows(goal):
            return sequence.pairs
    return None


@pytest.mark.parametrize(("goal", "most"), [("sign", 70), (0.05, 700)])
def test_the_published_verdicts_of_gpt_5_nano_need_few_pairs(goal, most):
    logged, draw = np.repeat([1, -1, 0], [298, 21, 1368]), np.random.default_rng(0)
    needed = [pairs_needed(draw.permutation(logged), goal) for _ in range(61)]
    assert np.median(needed) <= most


def test_with_no_gap_at_most_5_percent_of_runs_claim_a_sign():
    runs = np.random.default_rng(0).choice(
        [1, -1, 0], (1000, 1687 if THOROUGH else 200), p=[0.15, 0.15, 0.7]
    )
    claims = sum(pairs_needed(run, "sign") is not None for run in runs)
    assert claims <= 50


def task(name):
    problems = [
        isokit.Problem(p.id, p.question, p.truth, {**p.views, "image": [PICTURE]}, "integer")
        for p in sums(200).problems
    ]
    return isokit.Task(name, problems)


def respond(call):
    number = int(re.search(r"What is (\d+)", call.text)[1])
    is_wrong = call.images and number % 3 == 0
    time.sleep(0.03 if is_wrong else 0)  # so the replies that finish first show no gap
    return str(-1 if is_wrong else 2 * number)


def test_a_run_stops_at_the_same_pair_whatever_its_concurrency_and_goes_on_later(
    run, server, report, capsys
):
    def stopped(**more):
        """The results, and what the run says of its gap."""
        return run(**values, **more), capsys.readouterr().out.splitlines()[-1]

    server.respond = respond
    values = {"tasks": [task("a"), task("b")], "max_samples": None}
    alone, said = stopped(stop_at="sign", concurrency=1, output_dir="alone")
    assert len(server.calls) == len(alone) < 200 and set(alone.task) == {"a", "b"}
    server.calls.clear()
    results, said_too = stopped(stop_at="sign")
    assert said == said_too and "is known well enough" in said
    assert len(server.calls) == len(results) <= len(alone) + 32 and results.score.notna().all()
    overall = isokit.gap_table(results, "all").iloc[0]
    assert 0 < overall.low < 1 / 3 < overall.high and np.isnan(overall.p)
    for table in (
        isokit.gap_table(results),
        isokit.accuracy_table(results),
        isokit.method_table(results),
    ):
        assert table.filter(regex="low$|high$|^p$|_p$|p_holm").isna().all(axis=None)
    assert "tends to be too large" in " ".join(report().tables["gaps"].notes)

    tighter = run(**values, stop_at=0.12)
    row = isokit.gap_table(tighter, "all").iloc[0]
    assert row.high - row.low <= 0.24 and len(results) < len(tighter) == len(server.calls) < 800
    assert len(run(**values, stop_at="sign")) == len(tighter) == len(server.calls)
    assert isokit.gap_table(run(**values), "all").p.notna().all() and len(server.calls) == 800


@pytest.mark.parametrize("unknown", [Said("So we", cut_off=True), "Hills, and a valley."])
def test_replies_with_no_score_stop_no_run_at_a_gap_that_is_not_there(run, server, unknown):
    def right_or_unknown(call):
        number = int(re.search(r"What is (\d+)", call.text)[1])
        return unknown if call.images and number % 2 else str(2 * number)

    server.respond = right_or_unknown
    results = run(tasks=[task("a")], max_samples=60, stop_at="sign", judge_model="none")
    overall = isokit.gap_table(results, "all").iloc[0]
    assert len(results) == 120 and overall.low <= overall.gap == 0 < overall.high


def test_a_run_with_no_gap_to_watch_is_refused_before_any_call(run, server):
    with pytest.raises(isokit.InputError, match="no gap to stop at"):
        run(stop_at="sign", modalities=["text"])
    with pytest.raises(isokit.InputError, match=r"such as 0\.05 for 5 points"):
        run(stop_at=5)
    assert not server.calls


def test_stored_replies_beyond_the_stop_stay_and_one_stopped_side_is_enough(run, server):
    server.respond = respond
    values = {"tasks": [task("a")], "max_samples": None}
    run(**values)
    assert len(run(**values, stop_at="sign")) == len(server.calls) == 400
    assert isokit.gap_table(run(**values, modalities=["text"]), "all").p.isna().all()
