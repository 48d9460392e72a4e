"""VisReason's scores: one for each class, and their unweighted mean."""

import math
from typing import Any

import pandas as pd
from pandas import DataFrame

from isokit.benchmarks.visreason.loader import CLASSES, QUESTIONS
from isokit.reports.accuracy import ACCURACY, scores
from isokit.reports.formats import points
from isokit.reports.pairing import COUNTS, around, grouped, summed, table_of
from isokit.reports.stats import mean_of_groups_interval

PROTOCOLS = ["reference", "corrected"]
RUN = ["model", "method"]


def _average(classes: DataFrame) -> dict[str, Any]:
    """Its interval holds whichever way the replies with no score fall."""
    scored = classes.dropna(subset="score")
    row = {
        **classes[["problems", "scored", *COUNTS]].sum(),
        **classes[["min", "max", "score"]].mean(),
    }
    if len(scored):
        row["low"] = mean_of_groups_interval(scored.lowest, scored.replied)[0]
        row["high"] = mean_of_groups_interval(scored.highest, scored.replied)[1]
    return row | {**classes.iloc[0][RUN], "group": "average", "classes": len(scored)}


def class_table(results: DataFrame) -> DataFrame:
    """VisReason: one row for each model, method and class, and then their unweighted `average`.

    Box classes also have their score under each protocol, as `reference` and `corrected`.
    """
    trials = grouped(results[results.benchmark == "visreason"], "task")
    trials = trials.assign(**{name: trials.get(f"score_{name}", math.nan) for name in PROTOCOLS})
    has_boxes, keys = trials.corrected.notna(), [*RUN, "group"]
    trials["is_weighed"] = has_boxes | trials.decided_by.isin(["model", "log"])
    trials["judge"] = trials.get("helper")
    trials["judge"] = trials.judge.mask(trials.decided_by == "log", "as logged").mask(has_boxes)
    classes = scores(trials, keys).join(summed(trials, keys, mean=PROTOCOLS, any=["is_weighed"]))
    # The rules alone settle a lopsided part of a class, so its mean would mislead.
    classes["score"] = classes.score.where(classes.is_weighed | (classes.unjudged == 0))
    classes = classes.reset_index().assign(classes=1)
    averages = DataFrame(_average(own) for _, own in classes.groupby(RUN))
    about = trials.groupby(RUN)[["protocol", "judge"]].agg(
        lambda names: " + ".join(sorted({*names.dropna()}))
    )
    table = around(pd.concat([classes, averages], ignore_index=True)).join(about, on=RUN)
    columns = [*RUN, "protocol", "judge", "group", "classes", *ACCURACY[:-2], *PROTOCOLS]
    return table_of(table, columns, trials).rename(columns={"group": "class"})


def incomplete(classes: DataFrame) -> list[str]:
    """What one run's VisReason average lacks. `classes` is that run's part of the class table."""
    classes, notes = classes.set_index("class"), []
    mean = classes.loc["average"]
    if absent := [name for name in CLASSES if name not in classes.score.dropna()]:
        notes.append(
            f"The average covers {mean.classes} of 10 classes and does not compare with "
            f"published ones. Missing: {', '.join(absent)}."
        )
    elif mean.problems != QUESTIONS:
        notes.append(f"It has {mean.problems:,} questions, and the benchmark {QUESTIONS:,}.")
    if mean.scored < mean.problems:
        notes.append(
            f"{mean.problems - mean.scored} of {mean.problems} questions have no score. With them, "
            f"the mean of the classes lies between {points(mean['min'])}% and {points(mean['max'])}%."
        )
    return notes
