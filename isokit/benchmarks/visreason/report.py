"""VisReason's score for each class and their unweighted mean: as tables, a figure and words."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from pandas import DataFrame

from isokit.benchmarks.visreason.loader import CLASSES, QUESTIONS
from isokit.reports import charts
from isokit.reports.accuracy import ACCURACY, scores
from isokit.reports.contrasts import contrast
from isokit.reports.figures import INTERVALS, Drawing, contrasts, titled
from isokit.reports.pairing import COUNTS, grouped, summed, table_of
from isokit.reports.stats import Z
from isokit.reports.table import Table, interval

PROTOCOLS = ["reference", "corrected"]
RUN = ["model", "method"]
_ABOUT = ["protocol", "judge"]
_NOTE = (
    "In percent. The average is the unweighted mean of the classes. Box classes have their score "
    "under both protocols: reference takes every coordinate as a pixel, as published scores do."
)


def _interval(correct: Any, totals: Any) -> tuple:
    """Price and Bonett's, for the unweighted mean of several groups' accuracies."""
    groups = len(totals)
    sizes = totals + 4 / groups
    shares = (correct + 2 / groups) / sizes
    margin = Z * (shares * (1 - shares) / sizes).sum() ** 0.5 / groups
    return max(shares.mean() - margin, 0), min(shares.mean() + margin, 1)


def _average(classes: DataFrame) -> dict:
    """Its interval holds whichever way the replies with no score fall."""
    scored = classes.dropna(subset="score")
    row = {**classes.iloc[0][RUN], "group": "average", "classes": len(scored)}
    row.update(classes[["problems", "scored", *COUNTS]].sum())
    row.update(classes[["min", "max", "score"]].mean())
    if len(scored):
        row["low"] = min(_interval(scored.lowest * scored.replied, scored.replied)[0], row["score"])
        row["high"] = max(
            _interval(scored.highest * scored.replied, scored.replied)[1], row["score"]
        )
    return row


def class_table(results: DataFrame) -> DataFrame:
    """VisReason: one row for each model, method and class, and then their unweighted `average`.

    Box classes also have their score under each protocol, as `reference` and `corrected`.
    """
    trials = grouped(results[results.benchmark == "visreason"], "task")
    optional = ["score_reference", "score_corrected", "helper"]
    trials[[*PROTOCOLS, "judge"]] = trials.reindex(columns=optional)
    has_boxes, keys = trials.corrected.notna(), [*RUN, "group"]
    trials["is_weighed"] = has_boxes | trials.decided_by.isin(["model", "log"])
    trials["judge"] = trials.judge.mask(trials.decided_by == "log", "as logged").mask(has_boxes)
    classes = scores(trials, keys).join(summed(trials, keys, mean=PROTOCOLS, any=["is_weighed"]))
    # The rules alone settle a lopsided part of a class, so its mean would mislead.
    classes["score"] = classes.score.where(classes.is_weighed | (classes.unjudged == 0))
    classes = classes.reset_index().assign(classes=1)
    averages = DataFrame(_average(own) for _, own in classes.groupby(RUN))
    about = trials.groupby(RUN)[_ABOUT].agg(lambda names: " + ".join(sorted({*names.dropna()})))
    table = pd.concat([classes, averages]).join(about, on=RUN)
    columns = [*RUN, *_ABOUT, "group", "classes", *ACCURACY[:-2], *PROTOCOLS]
    table = table_of(table, columns, trials).rename(columns={"group": "class"})
    return table.sort_values(RUN, ignore_index=True)


def incomplete(classes: DataFrame) -> list:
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
            f"the mean of the classes lies between {mean['min']:.1%} and {mean['max']:.1%}."
        )
    return notes


def _tables(trials: DataFrame, ending: str, *notes: str) -> dict:
    classes = class_table(trials)
    each = classes.pivot_table("score", RUN, "class", sort=False).filter(like="class_")
    models = classes[classes["class"] == "average"].join(each, on=RUN)
    return {
        f"visreason_models{ending}": Table.of_shares(
            "VisReason: each model", models, _NOTE, *notes, also=[*_ABOUT, *each]
        ),
        f"visreason_classes{ending}": Table.of_shares(
            "VisReason: each class", classes, _NOTE, *notes, also=[*_ABOUT, "class", *PROTOCOLS]
        ),
    }


def tables(report: Any) -> dict:
    trials = report.results.query("benchmark == 'visreason'")
    made = _tables(trials, "")
    if trials.flag.count():
        note = "Flagged labels are left out, so this is not the benchmark as published."
        made |= _tables(trials[trials.flag.isna()], "_unflagged", note)
    return made


@titled("VisReason by class", INTERVALS)
def classes(table: DataFrame) -> Any:
    """Of a `class_table`."""
    runs = table.assign(run=table.model + ": " + table.method + ", " + table.protocol + " protocol")
    return charts.dots(runs, "score", "Score (%)", "class", colour="run")


def cot_against_nocot(results: DataFrame) -> Any:
    """Of results with both methods."""
    table = contrast(results, {"method": "cot"}, {"method": "nocot"}, "task")
    return contrasts(table.assign(contrast="cot minus nocot"))


def figures(report: Any) -> list:
    return [Drawing("visreason_classes", classes, class_table(report.results))]


def findings(report: Any) -> Iterator:
    averages = class_table(report.results).query("`class` == 'average' and classes > 0")
    for _, row in averages[:4].iterrows():
        yield (
            f"{report.look.named(row.model)} ({row.method}) scores {interval(row, 'score')} "
            f"percent on VisReason, under the {row.protocol} protocol. That is the mean of "
            f"{row.classes} of its 10 classes, in which {row.scored:,} of {row.problems:,} "
            "questions have a score."
        )


def notices(report: Any) -> Iterator:
    for (model, method), own in class_table(report.results).groupby(RUN):
        notes = incomplete(own)
        if "+" in own.protocol.sum() + own.judge.sum():
            notes.append("Warning: its verdicts mix protocols or judges. Judge it again.")
        yield from (f"{model} ({method}): {note}" for note in notes)
