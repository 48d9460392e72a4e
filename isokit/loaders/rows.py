"""A table as the loaders see it, and what becomes of its bad rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from isokit.core import InputError, T, counted

MOST_FAULTS_EXPLAINED = 20
Record = dict[str, Any]


class WholeFloat(int):
    """A whole number that was stored as a float, so that only its first 16 digits are sure."""


def text_of(value: Any) -> str:
    """A value as text. None and NaN, which alone differs from itself, are empty."""
    return "" if value is None or value != value else str(value).strip()


@dataclass(slots=True)
class Row:
    """`where` names it in messages. With a `fault`, it could not be split into its cells.

    A cell that is large, or cannot be read, is a function, which `get` calls. So it costs nothing
    until it is needed. Paths start at `folder` and stay inside it, or lead anywhere if that is
    None. With `decimal_comma`, its file may write 1.5 as 1,5.
    """

    where: str
    cells: Record
    folder: Path | None = None
    decimal_comma: bool = False
    fault: str = ""

    def get(self, name: str) -> Any:
        value = self.cells.get(name)
        return value() if callable(value) else value

    def text(self, name: str) -> str:
        return text_of(self.get(name))


@dataclass
class Table:
    """`source` says which data it is, in the store and in the report."""

    name: str
    rows: list[Row]
    source: Record
    notices: list[str] = field(default_factory=list)
    has_pasted_pictures: bool = False

    @property
    def columns(self) -> list[str]:
        return list({name: None for row in self.rows for name in row.cells})


def convert_rows(
    table: Table, places: Sequence[int], convert: Callable[[int, Row], T], skip_bad_rows: bool
) -> tuple[dict[int, T], dict[str, str]]:
    """What `convert` makes of the rows at these places, in their order, and the caveats.

    Raises with all the bad rows at once, unless they may be skipped and a good one is left.
    """
    made = {}
    faults: list[str] = []
    for place in sorted(places):  # the order in which a Parquet file is quick to read
        row = table.rows[place]
        try:
            if row.fault:
                raise InputError(row.fault)
            made[place] = convert(place, row)
        except InputError as error:
            reason = str(error).removeprefix(row.where).lstrip(":, ")
            is_explained = len(faults) < MOST_FAULTS_EXPLAINED
            faults.append(
                f"\n{row.where}: {reason}" if is_explained else row.where.rpartition(",")[2]
            )
    made = {place: made[place] for place in places if place in made}
    if not faults:
        return made, {}
    count = counted(len(faults), "bad row")
    report = f"{table.name} has {count}.{''.join(faults):.10000}"
    if not (skip_bad_rows and made):
        raise InputError(f"{report}\nTo go on without bad rows, set skip_bad_rows.")
    print(f"Skipped: {report}")
    return made, {"skipped": f"{table.name}: skip_bad_rows left out {count}."}
