"""Accuracy with honest denominators, beside what guessing would earn."""

from pandas import DataFrame

from isokit.reports import stats
from isokit.reports.corrected import CORRECTED, with_corrected
from isokit.reports.pairing import COUNTS, ROW, by_problem, grouped, majority, summed, table_of

ACCURACY = ["problems", "scored", "score", "low", "high", "min", "max", *COUNTS]
ACCURACY += ["chance", "majority"]


def scores(trials: DataFrame, keys: list) -> DataFrame:
    """The columns ACCURACY of `grouped` trials, for each value of `keys`, which are the index."""
    problems = by_problem(trials, [*dict.fromkeys([*keys, "task", "problem"])]).reset_index()
    problems = problems.assign(
        problems=1, scored=problems.score.notna(), replied=problems.lowest.notna()
    )
    table = summed(
        problems,
        keys,
        mean=["score", "least", "most", "lowest", "highest", "chance", "draw"],
        sum=["problems", "scored", "replied", *COUNTS],
    )
    total = table.replied.where(table.draw.isna())  # no interval holds for a run that could stop
    return table.assign(
        low=stats.wilson(table.lowest * total, total)[0],
        high=stats.wilson(table.highest * total, total)[1],
        min=table.least,
        max=table.most,
        majority=majority(problems, keys),
    )


def accuracy_table(results: DataFrame, by: str = "task") -> DataFrame:
    """The score of each model, group, method and view, with Wilson's 95% interval.

    The interval holds whichever way the replies with no score fall. `min` and `max` are the score
    if those and the failed calls were all wrong, or all right.
    """
    keys = [*ROW, "method", "view", "modality", "method_kind"]
    keys += ["domain", "task"] if by == "task" else []
    trials = grouped(results, by)
    table = with_corrected(scores(trials, keys), results, trials)
    return table_of(table, [*keys, *ACCURACY, *table.filter(CORRECTED)], results)
