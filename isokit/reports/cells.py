"""Numbers as people read them in a table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from isokit.reports.accuracy import TROUBLES
from isokit.reports.formats import Table, missing, points

Row = Mapping[str, Any]


def listed(items: Iterable[object]) -> str:
    """Such as `a, b and c`, each once."""
    *most, last = [*dict.fromkeys(map(str, items))] or [""]
    return f"{', '.join(most)} and {last}" if most else last


def tally(values: pd.Series) -> str:
    """Such as `3 timeout, 1 blocked`, the commonest first."""
    return ", ".join(f"{count:,} {name}" for name, count in values.value_counts().items())


def view_name(row: Row) -> str:
    """Such as `latex`, `typeset: latex` or `blind`."""
    if row["method"] == "direct":
        return row["view"]
    return row["method"] if row["view"] in ("", "none") else f"{row['method']}: {row['view']}"


def interval(row: Row, value: str) -> str:
    """Such as `16.4 (14.5 to 18.3)`."""
    if missing(row[value]):
        return ""
    return f"{points(row[value])} ({points(row['low'])} to {points(row['high'])})"


def bounds(low: float, high: float) -> str:
    return f"{points(low)} to {points(high)}" if high - low > 1e-12 else ""


def p_value(p: float) -> str:
    return "" if missing(p) else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def trouble(row: Row, prefix: str = "") -> str:
    """Such as `3 unreadable, 1 failed`."""
    counts = [(int(row[prefix + name]), name.replace("_", " ")) for name in TROUBLES.values()]
    return ", ".join(f"{count} {name}" for count, name in counts if count) or "0"


def laid_out(caption: str, data: pd.DataFrame, cells: Callable[[Row], Row], *notes: str) -> Table:
    """A table of `data`, with the `cells` of each row, and no column of bounds if none has any."""
    shown = pd.DataFrame([cells(row) for row in data.to_dict("records")])
    used = [name for name in shown if name not in ("Bounds", "Gap bounds") or shown[name].any()]
    return Table(caption, data, shown[used], [note for note in notes if note])
