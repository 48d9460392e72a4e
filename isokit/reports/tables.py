"""The main tables, laid out for people. Notebooks 03 and 06 make these and all the others."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from pandas import DataFrame

from isokit import registry
from isokit.core import InputError
from isokit.reports.accuracy import accuracy_table
from isokit.reports.contrasts import comparable, contrast
from isokit.reports.diagnosis import method_table
from isokit.reports.gaps import gap_table
from isokit.reports.pairing import by_name, with_holm
from isokit.reports.table import Table
from isokit.settings import Contrast, Settings

__all__ = ["accuracy", "contrasts", "gaps", "methods_and_controls", "with_total"]


def with_total(rows: DataFrame, overall: DataFrame) -> DataFrame:
    """The rows of a comparison that have replies on both sides, and after a model's several
    groups its `overall` row.
    """
    rows = comparable(rows)
    has_several = overall.model.map(rows.groupby("model").group.nunique()) > 1
    both = pd.concat([rows, comparable(overall[has_several])])
    both = both.sort_values("model", key=lambda models: models.map(by_name), kind="stable")
    return with_holm(both.reset_index(drop=True))


def gaps(results: DataFrame, by: str = "task") -> Table:
    data = with_total(gap_table(results, by), gap_table(results, "all"))
    return Table.of_shares("The gap between text and image", data)


def accuracy(results: DataFrame, by: str = "task") -> Table:
    data = accuracy_table(results, by).query("method_kind != 'transcript'")
    return Table.of_shares("Accuracy, in percent", data)


def methods_and_controls(results: DataFrame) -> Table:
    return Table.of_shares("Methods and controls", method_table(results))


def contrasts(report: Any, by: str | None = None) -> Table:
    return Table.of_shares("Paired differences", report.contrasts(by))


def _title(side: dict[str, Any], other: dict[str, Any]) -> str:
    """What the two sides share goes without saying."""
    return ", ".join(
        value if isinstance(value, str) else f"{name.removeprefix('tag_')} {value}"
        for name, value in side.items()
        if value != other.get(name)
    )


def _usual_contrasts(results: DataFrame, baseline: str | None) -> Iterator[Contrast]:
    """Each benchmark's own or, with no gap, each view against the first. Then the baseline's gap."""
    for name, trials in results.groupby("benchmark"):
        known, direct = registry.find(name).contrasts, trials[trials.method == "direct"]
        if not known and direct.modality.nunique() == 1:
            first, *others = ({"view": view, "method": "direct"} for view in direct.view.unique())
            known = [{"a": first, "b": other} for other in others]
        for fields in known:
            yield Contrast(
                **{**fields, **{side: fields[side] | {"benchmark": name} for side in "ab"}}
            )
    if baseline:
        a = {"method": "direct"}
        yield Contrast(a=a, b=a | {"model": baseline}, measure="gap", name="the difference of gaps")


def contrast_rows(results: DataFrame, settings: Settings, by: str | None) -> DataFrame:
    """The parameter `contrasts` and the usual ones, each under its name in the column `contrast`."""
    parts, own = [], settings.contrasts or []
    for asked in [*own, *_usual_contrasts(results, settings.baseline)]:
        a, b, measure, column = asked.a, asked.b, asked.measure, by or asked.by
        title = f"{'gap: ' if measure == 'gap' else ''}{_title(a, b)} minus {_title(b, a)}"
        try:
            rows = contrast(results, a, b, column, measure)
            overall = rows if column == "all" else contrast(results, a, b, "all", measure)
        except InputError as error:  # the replies are paid for, so the rest of the report goes on
            if asked in own:
                print(f"Warning: {title} is left out. {error}")
        else:
            parts.append(with_total(rows, overall).assign(contrast=asked.name or title))
    if not parts:
        return DataFrame()
    table = pd.concat(parts).drop_duplicates(["contrast", "model", "group"], ignore_index=True)
    return with_holm(table[["contrast", *table.columns[:-1]]])
