"""Tokens, cost and latency in reports."""

import math
from dataclasses import replace

import pytest

import isokit
from isokit.reports.results import Results
from isokit.runs.store import Store

USUAL = isokit.Reply(
    r"\boxed{1}", input_tokens=1000, output_tokens=100, reasoning_tokens=40, cost=0.5, seconds=2
)


@pytest.fixture
def stored(run):
    """A real run whose calls are then given these replies: a list for each trial."""

    def with_replies(*trials, **settings):
        run(**{"modalities": "text", "max_samples": len(trials)} | settings)
        with Store("out") as store:
            outcomes = Results(store).outcomes(range(len(trials)))
            for (trial, *_), replies in zip(outcomes, trials, strict=True):
                context = {"model": trial.plan.setup["model"], "role": "model", "parts": []}
                *earlier, last = (store.add_reply("key", reply, **context) for reply in replies)
                store.link(trial.id, "")
                store.link(trial.id, last.id, [reply.id for reply in earlier])
        return isokit.load_results("out")

    return with_replies


def shown(report, view="latex"):
    return report.tables["usage"].shown.set_index("View").loc[view]


def test_a_trial_sums_all_of_its_calls(stored):
    results = stored([USUAL, USUAL], [replace(USUAL, seconds=10)])
    columns = ["calls", "input_tokens", "output_tokens", "reasoning_tokens", "cost", "seconds"]
    assert results[columns].values.tolist() == [
        [2, 2000, 200, 80, 1, 4],
        [1, 1000, 100, 40, 0.5, 10],
    ]
    row = isokit.usage_table(results).iloc[0]
    assert row[["trials", *columns[:5], "seconds_median"]].tolist() == [
        2,
        3,
        3000,
        300,
        120,
        1.5,
        7,
    ]


def test_a_sum_with_an_unknown_part_is_no_total(stored, report):
    unknown = replace(USUAL, cost=None, reasoning_tokens=None)
    results = stored([replace(USUAL, reasoning_tokens=None)], [USUAL, unknown])
    row = isokit.usage_table(results).iloc[0]
    assert math.isnan(row.cost) and (row.cost_at_least, row.cost_unknown) == (0.5, 1)
    cells = shown(report())[["Cost", "Reasoning tokens", "Input tokens"]]
    assert cells.tolist() == ["at least 0.5000", "unknown", "3,000"]


def test_a_failed_call_is_no_unknown_cost_and_its_cause_is_told(stored, report):
    late, limited = (isokit.Reply(error="no", cause=c) for c in ("timeout", "rate_limit"))
    results = stored([USUAL], [USUAL, late], [late], [limited])
    assert isokit.usage_table(results)[["calls", "cost"]].values.tolist() == [[2, 1]]
    assert "3 calls of m (2 timeout, 1 rate_limit)" in " ".join(report().findings)


def test_prices_reprice_the_report_and_a_batch_is_half(stored, report):
    stored([replace(USUAL, cost=None)], [replace(USUAL, batch=True, seconds=None)])
    made = report(prices={"m": {"input": 2, "output": 10}, "other": {"input": 9, "output": 9}})
    assert made.results.cost.tolist() == pytest.approx([0.003, 0.0015])
    assert shown(made)[["Cost", "Median seconds"]].tolist() == ["0.0045", "2.00"]


def test_the_whole_store_counts_the_judge_and_superseded_replies(run, server, report):
    server.respond = lambda call: "true" if call.body["model"] == "j" else r"\boxed{kitten}"
    task = isokit.Task("t", [isokit.Problem(q, q, "cat") for q in ("One?", "Two?")])
    run(tasks=[task], temperature=1, judge_model="none")
    run(tasks=[task], judge_model="j")
    million = {"input": 1e6, "output": 0}
    made = report(prices={"m": million, "j": million})
    store = made.tables["usage"].data.query("model == 'The whole store'")
    assert store[["method", "calls", "cost"]].values.tolist() == [
        ["model", 4, 44],
        ["judge", 2, 22],
        ["all", len(server.calls), 11 * len(server.calls)],
    ]
    assert shown(report(prices={"m": million}), "")["Cost"] == "at least 44.0000"
