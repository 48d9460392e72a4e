"""What VisReason adds to a report: its classes, as tables, as a figure and in words."""

from collections.abc import Iterator
from typing import Any

from pandas import DataFrame

from isokit.benchmarks.visreason.scores import PROTOCOLS, RUN, class_table, incomplete
from isokit.reports import charts
from isokit.reports.contrasts import contrast
from isokit.reports.figures import INTERVALS, Drawing, contrasts, titled
from isokit.reports.look import captioned
from isokit.reports.table import Table, interval

_ABOUT = ["protocol", "judge"]
_NOTE = (
    "In percent. The average is the unweighted mean of the classes. Box classes have their score "
    "under both protocols: reference takes every coordinate as a pixel, as published scores do."
)


def _tables(trials: DataFrame, ending: str = "", *notes: str) -> dict[str, Table]:
    classes = class_table(trials)
    scores = classes.query("`class` != 'average'").pivot_table("score", RUN, "class", sort=False)
    models = classes.query("`class` == 'average'").join(scores, on=RUN)
    return {
        f"visreason_models{ending}": Table.of_shares(
            "VisReason: each model", models, _NOTE, *notes, also=[*_ABOUT, *scores]
        ),
        f"visreason_classes{ending}": Table.of_shares(
            "VisReason: each class", classes, _NOTE, *notes, also=[*_ABOUT, "class", *PROTOCOLS]
        ),
    }


def tables(report: Any) -> dict[str, Table]:
    trials = report.results.query("benchmark == 'visreason'")
    made = _tables(trials) if len(trials) else {}
    if 0 < len(sound := trials[trials.flag.isna()]) < len(trials):
        note = "Flagged labels are left out, so this is not the benchmark as published."
        made |= _tables(sound, "_unflagged", note)
    return made


@titled("VisReason by class", INTERVALS)
def classes(table: DataFrame) -> Any:
    """Of a `class_table`."""
    runs = table.assign(run=table.model + ": " + table.method)
    figure = charts.dots(runs, "score", "Score (%)", "class", colour="run")
    return captioned(figure, "", [f"Protocol: {', '.join(table.protocol.unique())}."])


def cot_against_nocot(results: DataFrame) -> Any:
    """Of results with both methods."""
    table = contrast(results, {"method": "cot"}, {"method": "nocot"}, "task")
    return contrasts(table.assign(contrast="cot minus nocot"))


def figures(report: Any) -> Iterator[Drawing]:
    yield Drawing("visreason_classes", classes, class_table(report.results))


def findings(report: Any) -> Iterator[str]:
    averages = class_table(report.results).query("`class` == 'average' and classes > 0")
    for _, row in averages[:3].iterrows():
        yield (
            f"{report.look.named(row.model)} ({row.method}) scores {interval(row, 'score')} percent "
            f"on VisReason, under the {row.protocol} protocol. That is the mean of {row.classes} of "
            f"its 10 classes, in which {row.scored:,} of {row.problems:,} questions have a score."
        )


def notices(report: Any) -> Iterator[str]:
    for (model, method), own in class_table(report.results).groupby(RUN):
        notes = incomplete(own)
        if "+" in own.protocol.sum() + own.judge.sum():
            notes.append("Warning: its verdicts mix protocols or judges. Judge it again.")
        yield from (f"{model} ({method}): {note}" for note in notes)
