"""The main tables, laid out for people. Notebooks 03 and 06 make these and all the others."""

from typing import Any

import pandas as pd
from pandas import DataFrame

from isokit.registry import in_order
from isokit.reports.accuracy import accuracy_table
from isokit.reports.contrasts import comparable
from isokit.reports.diagnosis import method_table
from isokit.reports.gaps import gap_table
from isokit.reports.table import Table


def with_total(rows: DataFrame, overall: DataFrame) -> DataFrame:
    """The rows of a comparison that have replies on both sides, and after a model's several
    groups its `overall` row.
    """
    rows = comparable(rows)
    has_several = overall.model.map(rows.groupby("model").group.nunique()) > 1
    both = pd.concat([rows, comparable(overall[has_several])])
    return both.sort_values("model", key=lambda models: models.map(in_order), kind="stable")


def gaps(results: DataFrame, by: str = "task") -> Table:
    data = with_total(gap_table(results, by), gap_table(results, "all"))
    return Table.of_shares("The gap between text and image", data)


def accuracy(results: DataFrame, by: str = "task") -> Table:
    data = accuracy_table(results, by).query("method_kind != 'transcript'")
    return Table.of_shares("Accuracy, in percent", data)


def methods_and_controls(results: DataFrame) -> Table:
    return Table.of_shares("Methods and controls", method_table(results))


def contrasts(report: Any) -> Table | None:
    return report.comparisons.get("contrasts")
