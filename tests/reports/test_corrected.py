"""Estimates that allow for the grader's errors."""

import numpy as np
import pandas as pd
import pytest
from conftest import overrule

import isokit
from isokit.reports.corrected import _row
from isokit.runs.store import Store


def graded(random, problems=100, reviews=60, errs=0.15):
    """The true gap is 0.2, and the grader is wrong on a share of the image side."""
    ease = random.beta(4, 1, problems)
    true = 1.0 * (random.random(2 * problems) < np.append(ease, 0.75 * ease))
    is_image = np.arange(2 * problems) >= problems
    machine = np.where(is_image & (random.random(2 * problems) < errs), 1 - true, true)
    side = np.where(is_image, "image", "text")
    return pd.DataFrame(
        {"problem": np.tile(np.arange(problems), 2), "view": side, "modality": side}
        | {"score": machine, "score_machine": machine, "blind_chance": reviews / len(side)}
        | {"score_blind": np.where(random.permutation(len(side)) < reviews, true, np.nan)}
        | dict.fromkeys(["model", "benchmark", "domain", "task", "truth"], "x")
        | {"method": "direct", "status": "answered"}
    )


@pytest.mark.parametrize(("errs", "most"), [(0.15, 0.98), (0.03, 1)])
def test_the_corrected_interval_covers_the_true_gap(errs, most):
    covered = []
    for seed in range(600):
        results = graded(np.random.default_rng(seed), errs=errs)
        _, estimate, low, high, _ = _row([results[:100], results[100:]], 200)
        covered.append(low <= 0.2 <= high)
    print(f"Coverage: {np.mean(covered):.1%}")
    assert 0.93 <= np.mean(covered) <= most
    row = isokit.gap_table(results).iloc[0]
    assert (row.reviews, row.corrected, row.corrected_low) == pytest.approx((60, estimate, low))


def test_reviews_that_all_agree_leave_the_estimate_and_still_widen_its_interval():
    results = graded(np.random.default_rng(0), 5000, errs=0)
    for table, value in ((isokit.gap_table, "gap"), (isokit.accuracy_table, "score")):
        row = table(results).iloc[0]
        assert row.corrected == pytest.approx(row[value])
        assert row.corrected_high - row.corrected_low > 4 * (row.high - row.low)


def test_so_many_more_reviews_narrow_the_interval_by_about_a_quarter():
    def rows(reviews):
        results = (graded(np.random.default_rng(seed), 2000, reviews) for seed in range(12))
        table = pd.concat(map(isokit.gap_table, results))
        return (table.corrected_high - table.corrected_low).mean(), table.more_reviews.mean()

    width, more = rows(200)
    assert rows(200 + round(more))[0] / width == pytest.approx(0.75, abs=0.04)


def review(where, source="all", **fields):
    with Store("out") as store:
        for row in store.query(store.plans).rows(f"FROM result WHERE {where}"):
            about = {"subject": f"{row['trial']}:{row['reply_id']}", "label": row["label"]}
            drawn = {"kind": "blind", "seed": 0, "source": source}
            store.journal.append("reviews", drawn | about | fields)


def test_only_blind_reviews_enter_and_too_few_say_how_many_are_needed(report):
    values = {"benchmark": "sums", "views": "text page", "max_samples": 40, "first_rows": True}
    isokit.run(models=[lambda request: "0"], output_dir="out", **values)
    overrule(where="view = 'text' AND row < 20", score=1.0)
    assert "corrected" not in isokit.gap_table(isokit.load_results("out"))
    review("row < 4", score=0.0)
    table = report().tables["gaps"]
    assert table.data.corrected.isna().all() and "needs about 12 more blind" in str(table.notes)
    review("row BETWEEN 4 AND 19 AND view = 'page'", score=0.0)
    review("row BETWEEN 4 AND 19 AND view = 'text'", score=1.0)
    review("row = 30", source="judge", score=1.0)  # these verdicts are no judge's
    made = report()
    (row,) = made.tables["gaps"].data.itertuples()
    assert (row.gap, row.reviews, row.corrected) == pytest.approx((0.5, 40, 16 / 20))
    assert "Corrected by 40 blind reviews, it is 80.0" in made.findings[0]
    assert "prediction-powered" in made.methods
    accuracy = isokit.accuracy_table(made.results).set_index("view")
    assert accuracy.corrected.to_dict() == pytest.approx({"text": 0.8, "page": 0})
