"""Intervals, tests and denominators."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from frames import trials
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

import isokit
from isokit.reports import stats


def gap(**views):
    return isokit.gap_table(trials(**views)).iloc[0]


def test_wilson_gives_newcombes_published_example():
    assert stats.wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)


@given(st.floats(0, 1), st.integers(1, 5000))
def test_wilson_agrees_with_statsmodels(share, total):
    expected = proportion_confint(share * total, total, method="wilson")
    assert stats.wilson(share * total, total) == pytest.approx(expected, abs=1e-12)


def test_holm_agrees_with_statsmodels():
    p = np.random.default_rng(0).random(60).round(2) ** 4  # with ties
    assert stats.holm(p) == pytest.approx(multipletests(p, method="holm")[1])


@pytest.mark.parametrize(("pairs", "discordance"), [(8, 0), (75, 0.3), (1887, 0.2), (20_000, 0.9)])
def test_the_exact_power_at_the_detectable_gap_is_four_fifths(pairs, discordance):
    size, counts = stats.detectable_gap(pairs, discordance), np.arange(pairs + 1)
    differing = max(size, discordance)
    rejects = binom.cdf(binom.ppf(0.025, counts, 0.5) - 1, counts, (1 - size / differing) / 2)
    assert binom.pmf(counts, pairs, differing) @ rejects == pytest.approx(0.8, abs=5e-4)


def test_holm_steps_down_and_skips_missing_values():
    assert stats.holm([0.01, math.nan, 0.04, 0.03]) == pytest.approx(
        [0.03, math.nan, 0.06, 0.06], nan_ok=True
    )


@pytest.mark.parametrize(
    ("text_only", "image_only"),
    [(0.093, 0.027), (0.18, 0.012), (0.3, 0.05), (0.4, 0), (0.25, 0.25)],
)
def test_the_gap_interval_covers_about_95_percent_at_75_pairs(text_only, image_only):
    chances = [text_only, image_only, 1 - text_only - image_only]
    samples = np.random.default_rng(0).choice([1, -1, 0], (4000, 75), p=chances)
    covered = [
        low <= text_only - image_only <= high for low, high in map(stats.paired_interval, samples)
    ]
    assert 0.935 <= np.mean(covered) <= 0.975


def test_the_gap_interval_holds_with_repeats_of_problems_that_differ():
    rng = np.random.default_rng(0)
    text, image = (rng.binomial(5, rng.beta(a, 0.5, (3000, 75))) / 5 for a in (2, 0.75))
    assert (
        0.935
        <= np.mean([low <= 0.2 <= high for low, high in map(stats.paired_interval, text - image)])
        <= 0.98
    )


def test_the_interval_of_a_mean_of_classes_covers_about_95_percent():
    sizes, shares = np.array([70, 70, 75, 200, 300]), np.array([0.07, 0.01, 0.3, 0.5, 0.8])
    samples = np.random.default_rng(0).binomial(sizes, shares, (400, 5))
    problems = pd.DataFrame({"task": np.repeat(range(5), sizes), "problem": range(sizes.sum())})
    same = {"benchmark": "visreason", "method": "cot", "view": "image", "status": "answered"}
    problems = problems.assign(
        **same, truth=1, decided_by="model", task=problems.task.map("class_{}".format)
    )
    runs = [
        problems.assign(
            model=f"m{n}",
            score=np.concatenate(
                [np.arange(size) < k for size, k in zip(sizes, sample, strict=True)]
            ),
        )
        for n, sample in enumerate(samples)
    ]
    table = isokit.class_table(pd.concat(runs)).query("`class` == 'average'")
    assert 0.925 <= ((table.low <= shares.mean()) & (shares.mean() <= table.high)).mean() <= 0.98


@given(st.integers(0, 60), st.integers(0, 60), st.integers(1, 60))
def test_p_is_the_exact_mcnemar_test_and_the_interval_holds_the_gap(b, c, same):
    differences = np.array([1] * b + [-1] * c + [0] * same)
    low, high = stats.paired_interval(differences)
    assert stats.paired_p(differences) == pytest.approx(mcnemar([[same, b], [c, 0]]).pvalue)
    assert -1 <= low <= differences.mean() <= high <= 1
    assert stats.paired_interval(-differences) == pytest.approx((-high, -low))


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=8))
def test_p_of_averaged_scores_counts_every_flip_of_signs(thirds):
    flips = [abs(np.dot(signs, thirds)) for signs in itertools.product((1, -1), repeat=len(thirds))]
    assert stats.paired_p(np.array(thirds) / 3) == pytest.approx(
        np.mean(np.array(flips) >= abs(sum(thirds)))
    )


def test_the_detectable_gap_is_found_four_times_in_five():
    size = stats.detectable_gap(75, 0.3)
    samples = np.random.default_rng(0).choice(
        [1, -1, 0], (2000, 75), p=[0.15 + size / 2, 0.15 - size / 2, 0.7]
    )
    assert np.mean([stats.paired_p(sample) < 0.05 for sample in samples]) == pytest.approx(
        0.8, abs=0.03
    )
    assert math.isnan(stats.detectable_gap(5))


def test_a_gap_uses_pairs_only_and_bounds_the_rest():
    row = gap(latex=[1, 1, 0, 1, "failed"], image=[1, 0, 0, "unjudged", 0])
    assert row[["pairs", "text_only", "image_only", "text_failed", "image_unjudged"]].tolist() == [
        3,
        1,
        0,
        1,
        1,
    ]
    assert row[["text", "image", "gap", "agreement"]].tolist() == pytest.approx(
        [2 / 3, 1 / 3, 1 / 3, 2 / 3]
    )
    assert row[["gap_min", "gap_max"]].tolist() == pytest.approx([1 / 5, 3 / 5])


@pytest.mark.parametrize("image", [[], ["failed", "failed"]])
def test_a_missing_side_is_blank_and_there_is_no_gap(image):
    row = gap(latex=[1, 0], image=image)
    assert (row["pairs"], row["text"]) == (0, 0.5)
    assert row[["image", "gap", "low", "high", "p", "p_holm", "agreement"]].isna().all()


def test_repeats_are_averaged_within_a_problem_and_add_no_pairs():
    once = gap(latex=[1] * 8, image=[0] * 4 + [1] * 4)
    thrice = gap(latex=[[1] * 3] * 8, image=[[0] * 3] * 4 + [[1, 1, "failed"]] * 4)
    columns = ["pairs", "gap", "low", "high", "p"]
    assert thrice[columns].tolist() == once[columns].tolist()


@pytest.mark.parametrize(
    ("image", "fragile"),
    [
        ([0] * 20 + [1] * 40, False),
        ([0] * 20 + ["no_answer"] + [1] * 39, False),
        (["truncated"] * 20 + [1] * 40, True),
        (["failed"] * 20 + [1] * 40, True),
    ],
)
def test_a_conclusion_that_rests_on_unclear_trials_is_flagged(image, fragile):
    assert gap(latex=[1] * 60, image=image)["fragile"] == fragile


def test_the_default_text_view_counts_and_the_best_is_marked_optimistic():
    results = trials(code=[1, 1], latex=[1, 0], image=[0, 0])
    columns = ["text_view", "gap", "optimistic"]
    assert isokit.gap_table(results)[columns].values.tolist() == [["latex", 0.5, False]]
    assert isokit.gap_table(results, text_view="best")[columns].values.tolist() == [
        ["code", 1, True]
    ]


def test_holm_is_over_all_the_rows_of_a_table():
    one = {"latex": [1] * 6, "image": [0] * 6}
    results = pd.concat(
        [trials(m, t, **one) for m in "ab" for t in ("math_parity", "math_convexity")]
    )
    assert isokit.gap_table(results)[["p", "p_holm"]].values.tolist() == [[2 / 64, 8 / 64]] * 4


def test_the_majority_baseline_is_each_tasks_commonest_answer():
    results = trials(latex=[1] * 4).assign(truth=["odd", "even", "odd", "odd"])
    assert isokit.accuracy_table(results).majority.tolist() == [0.75]


def test_the_majority_baseline_of_a_choice_is_its_commonest_letter(run):
    options = [("a", "b"), ("c", "d"), ("e", "f"), ("h", "g")]
    problems = [isokit.Problem(min(o), "Which?", min(o), kind="choice", options=o) for o in options]
    table = isokit.accuracy_table(run(tasks=[isokit.Task("t", problems)], max_samples=4))
    assert table[["chance", "majority"]].values.tolist() == [[0.5, 0.75]]


def test_two_models_are_compared_on_the_problems_that_both_have():
    a, b = trials("a", image=[1] * 7 + [0]), trials("b", image=[0] * 6 + ["failed"])
    (row,) = isokit.compare_models(pd.concat([a, b]), "a", "b").itertuples()
    assert (row.pairs, row.difference, row.p, row.b_failed) == (6, 1, 2 / 64, 1)
    assert isokit.compare_models(pd.concat([a, b.assign(problem=b.problem + "x")])).empty
