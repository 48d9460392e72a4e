"""Models by tasks. Each number comes from the function that the tables use."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from isokit import registry
from isokit.reports.accuracy import accuracy_table
from isokit.reports.formats import points
from isokit.reports.gaps import gap_table
from isokit.reports.stats import ALPHA

ALL = "All"
LEGEND = (
    "A signed number is the gap in points, above the text and image accuracies. It is shaded where "
    "p is below 0.05 after Holm's correction. Any other number is a score. A star means that some "
    "replies have no score."
)
_SCORE_COLUMNS = {"model", "method", "class", "score", "low", "high"}


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str
    is_significant: bool = False


def _interval(row: Any) -> str:
    return f"95% interval {points(row.low) or '?'} to {points(row.high) or '?'}"


def _scores(table: pd.DataFrame) -> Iterator[tuple[Any, Cell]]:
    """A cell has a line for each view."""
    for key, rows in table.groupby(["model", "method", "group"]):
        lines, details = [], []
        for row in rows.itertuples():
            score = points(row.score) or "no score"
            lines.append(f"{score} {row.view}{' *' if row.scored < row.problems else ''}")
            details.append(
                f"{lines[-1]} ({_interval(row)}), on {row.scored:,} of {row.problems:,} problems."
            )
        yield key, Cell("\n".join(lines), " ".join(details))


def _gaps(table: pd.DataFrame) -> Iterator[tuple[Any, Cell]]:
    """A cell has two lines for each image view."""
    for (model, group), rows in table[table["pairs"] > 0].groupby(["model", "group"]):
        lines, details = [], []
        for row in rows.itertuples():
            gap = f"{100 * row.gap:+z.1f}"
            lines += [
                f"{gap} *" if row.unjudged else gap,
                f"{points(row.text)} / {points(row.image)}",
            ]
            details.append(
                f"Text minus {row.image_view} is {gap} points on {row.pairs:,} pairs ({_interval(row)})."
            )
        cell = Cell("\n".join(lines), " ".join(details), rows["p_holm"].min() < ALPHA)
        yield (model, "direct", group), cell


def overview(trials: pd.DataFrame) -> dict[tuple[str, str, str], Cell]:
    """By model, method and task or ALL: the gap, or else the benchmark's own score, or accuracy."""
    cells = dict(_scores(accuracy_table(trials)))
    for name, own in trials.groupby("benchmark"):
        scores = registry.find(name).scores
        if scores and _SCORE_COLUMNS <= {*(table := scores(own))}:
            cells.update(
                _scores(table.assign(group=table["class"].replace("average", ALL), view=""))
            )
    for by in ("task", "all"):
        cells.update(_gaps(gap_table(trials, by)))
    return cells
