"""What VisReason adds to a report: its classes, as tables and as a figure."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pandas as pd

from isokit.benchmarks.visreason.scores import PROTOCOLS, class_table, incomplete
from isokit.reports import charts
from isokit.reports.contrasts import contrast
from isokit.reports.figures import INTERVALS, Drawing, titled
from isokit.reports.formats import points
from isokit.reports.look import captioned
from isokit.reports.report import Report
from isokit.reports.table import Table, interval
from isokit.reports.tables import with_total, without_flagged

_RUN = ["model", "method", "protocol", "judge"]
_NOTE = (
    "In percent. The average is the unweighted mean of the classes. Box classes have their score "
    "under both protocols: reference takes every coordinate as a pixel, as published scores do."
)


def _by_class(results: pd.DataFrame) -> Table:
    columns = [*_RUN, "class", "scored", "problems", "score", *PROTOCOLS, "issues"]
    return Table.of("VisReason: each class", class_table(results), columns, _NOTE)


def _by_model(results: pd.DataFrame) -> Table:
    classes = class_table(results)
    data = classes.pivot_table("score", _RUN, "class", sort=False).drop(
        columns="average", errors="ignore"
    )
    totals = classes[classes["class"] == "average"].set_index(_RUN)
    shown = (
        data.reindex(totals.index)
        .map(points)
        .rename(columns=lambda name: name.removeprefix("class_"))
    )
    shown["Average (95% CI)"] = [interval(row, "score") for row in totals.to_dict("records")]
    data = (
        totals[["classes", "score", "low", "high"]].rename(columns={"score": "average"}).join(data)
    )
    shown = (
        shown.assign(classes=totals["classes"])
        .reset_index()
        .rename(columns=lambda name: name[0].upper() + name[1:])
    )
    return Table("VisReason: models by class", data.reset_index(), shown, [_NOTE])


def tables(report: Report) -> dict[str, Table | None]:
    trials = report.results[report.results["benchmark"] == "visreason"]
    makers = {"visreason_classes": _by_class, "visreason_models": _by_model} if len(trials) else {}
    whole = {name: make(trials) for name, make in makers.items()}
    return whole | {
        f"{name}_unflagged": without_flagged(make, trials) for name, make in makers.items()
    }


@titled("VisReason by class", INTERVALS)
def classes(table: pd.DataFrame) -> Any:
    """Of a `class_table`."""
    runs = table.assign(run=table["model"] + ": " + table["method"])
    figure = charts.dots(runs, "score", "class", "run", axis="Score, in percent", zero=False)
    return captioned(
        figure, "", [f"Protocol: {', '.join(filter(None, table['protocol'].unique()))}."]
    )


@titled("Does reasoning in steps help?", INTERVALS)
def cot_against_nocot(results: pd.DataFrame) -> Any:
    """Of results with both methods."""
    table = with_total(
        lambda by: contrast(results, {"method": "cot"}, {"method": "nocot"}, by), "task"
    )
    return charts.dots(table, "difference", axis="cot minus nocot, in points")


def figures(report: Report) -> Iterator[Drawing]:
    yield Drawing("visreason_classes", classes, class_table(report.results))


def notices(report: Report) -> Iterator[str]:
    for (model, method), own in class_table(report.results).groupby(["model", "method"]):
        notes = incomplete(own)
        if "+" in own["protocol"].iloc[0] + own["judge"].iloc[0]:
            notes.append("Warning: its verdicts mix protocols or judges. Judge it again.")
        yield from (f"{model} ({method}): {note}" for note in notes)
