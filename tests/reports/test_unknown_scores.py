"""What is not known is never counted as wrong, and never makes a gap."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import read_json
from frames import trials
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import Said
from pairs import picture

import isokit
from isokit.reports import stats

UNKNOWN = ("unjudged", "truncated", "refused")
CITIES = ["Paris", "Rome", "Oslo"]


def cities(count=60):
    def problem(row):
        views = {
            "text": ["It has the Eiffel Tower."],
            "image": [isokit.Image.from_bytes(picture(row))],
        }
        return isokit.Problem(f"p{row}", f"Which city is number {row}?", "Paris", views)

    return {"tasks": [isokit.Task("cities", [*map(problem, range(count))])], "max_samples": None}


def claims_a_gap(table):
    return (table.low > 0) | (table.high < 0) | (table.p < 0.05)


def test_replies_to_the_image_that_are_wordier_make_no_gap(report):
    def wordy(request):
        if request.images:
            return "Looking at the photo, I can see the Eiffel Tower. This was taken in Paris."
        return "Paris"

    results = isokit.run(models=[wordy], output_dir="out", **cities())
    (row,) = isokit.gap_table(results).itertuples()
    assert not (results.score == 0).any() and row.low <= 0 <= row.high and row.p == 1
    assert "text minus image is unknown" in report().findings[-1]


@pytest.mark.parametrize("status", ["truncated", "refused"])
def test_image_replies_that_are_cut_off_or_blocked_make_no_gap(report, status):
    def model(request):
        if request.images and int(request.text.split("number ")[1].split("?")[0]) % 2:
            return isokit.Reply("Let me look at the", status)
        return "Paris"

    results = isokit.run(models=[model], output_dir="out", **cities())
    assert results.score[results.status == status].isna().tolist() == [True] * 30
    (row,) = isokit.gap_table(results).itertuples()
    assert (row.pairs, row.unjudged, row.gap, row.p) == (30, 30, 0, 1)
    assert row.low < 0 and row.high > 0.5
    made = report()
    assert made.findings[0].startswith("No score for 30 replies of model")
    assert "30 problems with a reply that has no score" in made.findings[1]
    for name in ("gaps", "accuracy"):
        assert "Up to 50% of a model's trials" in made.tables[name].to_latex().replace("\\%", "%")
    heat_map = isokit.figures.heat_map(isokit.accuracy_table(results))
    assert "Up to 50%" in heat_map.get_supxlabel()


def test_empty_replies_to_the_image_make_no_gap(run, server):
    server.respond = lambda call: Said("") if call.images and call.images[0].width % 2 else "Paris"
    table = isokit.gap_table(run(**cities()))
    assert table.gap.tolist() == [0] and not claims_a_gap(table).any()


def test_a_report_opens_with_the_count_and_the_command_that_settles_them(report):
    def rambling(request):
        return "It could well be the one that lies on the Seine, given the iron tower."

    isokit.run(models=[rambling], output_dir="my results", **cities(3))
    made = report(output_dir="my results")
    first = "No score for 6 replies of rambling"
    command = "isokit rescore 'my results' --judge-model MODEL"
    assert made.summary().lstrip().startswith(first) and made.findings[0].endswith(command)
    page = (made.folder / "report.html").read_text().partition("</h1>")[2]
    assert page.partition("</p>")[0].count(first) == 1


def test_failed_calls_of_a_log_have_no_score_but_keep_their_logged_one_in_the_tools_files(report):
    def entry(row, side):
        failed = side == "image" and row % 2
        evaluation = {"model_response": "even", "parsed_prediction": -1 if failed else "even"}
        evaluation |= {"ground_truth": "even", "is_correct": not failed}
        return {"sample_index": row, "modality": side, "evaluation": evaluation}

    Path("logs/m").mkdir(parents=True)
    log = [entry(row, side) for side in ("text", "image") for row in range(60)]
    Path("logs/m/math_parity.json").write_text(json.dumps(log))
    isokit.import_replies("logs", "out")
    made = report()
    (row,) = made.tables["gaps"].data.itertuples()
    assert (row.pairs, row.gap, row.p, row.image_failed) == (30, 0, 1, 30)
    assert "30 calls of m" in made.findings[0]
    assert Path("out/table1_report.csv").read_text().splitlines()[1] == "m,100.0%,50.0%,50.0%,50.0"
    written = [e["evaluation"]["is_correct"] for e in read_json("out/m/math_parity.json")]
    assert sorted(written) == [False] * 30 + [True] * 90


def fillings(results):
    """The same results with each way in which the unknown scores could fall, as one model each."""
    is_unknown = results.status.isin(UNKNOWN)
    for number, scores in enumerate(itertools.product([0.0, 1.0], repeat=is_unknown.sum())):
        filled = results.assign(
            model=f"way {number}", status=results.status.mask(is_unknown, "answered")
        )
        filled.loc[is_unknown, "score"] = scores
        yield filled


@st.composite
def results_with_unknowns(draw):
    count, repeats = draw(st.integers(1, 30)), draw(st.integers(1, 2))
    size, rates = 2 * count * repeats, draw(st.tuples(st.floats(0, 1), st.floats(0, 1)))
    luck = np.random.default_rng(draw(st.integers(0, 999))).random(size)
    scores = (luck < np.repeat(rates, size // 2)).astype(int).astype(object)
    for place in draw(st.lists(st.integers(0, size - 1), min_size=1, max_size=5)):
        scores[place] = draw(st.sampled_from([*UNKNOWN, "failed"]))
    text, image = scores.reshape(2, count, repeats).tolist()
    return trials(latex=text, image=image)


@settings(max_examples=30)
@given(results_with_unknowns())
def test_intervals_and_tests_hold_for_every_way_that_the_unknown_scores_could_fall(results):
    every = pd.concat([results, *fillings(results)])
    for table in (
        isokit.gap_table(every),
        isokit.contrast(every, {"view": "image"}, {"view": "latex"}),
        isokit.accuracy_table(every).query("view == 'image'").assign(p=1),
    ):
        ours, others = table.iloc[0], table.iloc[1:]
        assert not (others.low < ours.low - 1e-9).any()
        assert not (others.high > ours.high + 1e-9).any()
        assert not (others.p > ours.p + 1e-9).any()
        assert math.isnan(ours.low) == others.low.isna().all()


def test_the_ends_of_an_interval_are_those_of_the_two_worst_cases():
    results = trials(
        latex=[1] * 20 + ["unjudged"] * 2, image=[0] * 10 + ["truncated"] * 3 + [1] * 9
    )
    (row,) = isokit.gap_table(results).itertuples()
    least, most = [1] * 10 + [0] * 10 + [-1] * 2, [1] * 13 + [0] * 9
    assert (row.pairs, row.unjudged, row.gap) == (17, 5, pytest.approx(10 / 17))
    ends = stats.paired_interval(least)[0], stats.paired_interval(most)[1]
    assert (row.low, row.high) == pytest.approx(ends)
    assert row.p == pytest.approx(2 * (1 + 12 + 66) / 2**12)
    image = isokit.accuracy_table(results).set_index("view").loc["image"]
    assert (image.low, image.high) == (stats.wilson(9, 22)[0], stats.wilson(12, 22)[1])


def test_a_difference_of_gaps_allows_for_an_unknown_score_on_any_of_its_four_sides():
    known = {"latex": [1] * 40, "image": [1] * 40}
    for model, view in itertools.product("ab", known):
        own = {view: ["truncated"] * 20 + [1] * 20}
        results = pd.concat(trials(m, **known | own if m == model else known) for m in "ab")
        (row,) = isokit.contrast(
            results, {"model": "a"}, {"model": "b"}, measure="gap"
        ).itertuples()
        assert (row.difference, row.unjudged, row.p) == (0, 20, 1)
        assert row.low < 0 < row.high and row.high - row.low > 0.5


def simulated_runs(runs=1000, seed=0):
    """No true gap. Up to half of one side has no score: any replies, right ones or wrong ones."""
    rng, frames = np.random.default_rng(seed), []
    for run in range(runs):
        count = rng.choice([20, 60, 150])
        scores = (rng.random((2, count)) < rng.beta(*rng.uniform(0.5, 4, 2), count)).astype(float)
        side = rng.integers(2)
        order = np.argsort(rng.random(count) + rng.choice([-1, 0, 1]) * scores[side])
        scores[side, order[: rng.integers(count // 2 + 1)]] = np.nan
        status = np.where(np.isnan(scores), rng.choice(["unjudged", "truncated"]), "answered")
        frame = {"problem": np.tile(range(count), 2), "view": np.repeat(["text", "image"], count)}
        frames.append(
            pd.DataFrame(
                frame | {"score": scores.ravel(), "status": status.ravel(), "model": f"run {run}"}
            )
        )
    same = {"benchmark": "custom", "task": "t", "method": "direct", "truth": 1, "answer": 1}
    return pd.concat(frames).assign(**same, modality=lambda frame: frame.view)


def test_with_no_true_gap_at_most_six_runs_in_a_hundred_claim_one():
    results = simulated_runs()
    table = isokit.gap_table(results)
    assert len(table) == 1000 and claims_a_gap(table).mean() <= 0.06
    assert claims_a_gap(isokit.gap_table(results.fillna({"score": 0}))).mean() > 0.3
