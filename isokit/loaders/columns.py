"""What a table's columns mean to isokit, by their names. docs/own-data.md explains each."""

import datetime
import re
from collections.abc import Callable, Collection, Mapping
from string import ascii_lowercase
from typing import Any

from isokit.core import InputError, suggest
from isokit.files import field_name
from isokit.loaders.rows import Row, Table, text_of

IMAGE = re.compile(r"(?:decoded_)?images?(?:_?(?:\d+|paths?|files?))?")
CHOICE = re.compile(
    r"(?!(?:choice|option)s$)(?:(?:choice|option)_?)?([a-z])|(?:choice|option)_?(\d+)"
)
# A column such as "text answer" is no view: it would hand the model the answer.
TEXT = re.compile(
    r"(text|description|caption)"
    r"|(?:text(?!book|ure|ile)|view(?!point|port|er|ing))_?(?!.*(?:answer|solution))(.+)"
)
PLAIN = ("question", "hint", "context", "answer", "choices", "options", "id", "kind", "tolerance")
# These mean something only where they are asked for, and are else metadata.
STRUCTURE = ("view", "task", "domain")
OF_REPLIES = ("reply", "verdict", "model", "finish_reason", "error")
# In front of the name of a column that can only be metadata.
ASIDE = "."
LONGEST_METADATA = 200


def checked_mapping(columns: Mapping[str, str]) -> dict[str, str]:
    """The parameter `columns`, with each name in one spelling."""
    mapping = {field_name(ours): field_name(theirs) for ours, theirs in columns.items()}
    known = PLAIN + STRUCTURE + OF_REPLIES
    for ours, theirs in mapping.items():
        if ours not in known and not any(kind.fullmatch(ours) for kind in (IMAGE, CHOICE, TEXT)):
            swapped = f"Ours comes first, as in columns: {{{theirs}: {ours}}}."
            hint = swapped if theirs in known else suggest(ours, known)
            raise InputError(f'columns: isokit has no column "{ours}". {hint}')
    return mapping


def rename(row: Row, mapping: Mapping[str, str], aliases: Mapping[str, str]) -> None:
    """Give a row's cells our names. The first alias that it has stands in for a missing column.

    The keys of a nested mapping are set ASIDE, and so is a column whose name is mapped to another.
    """
    cells = row.cells
    for parent, value in list(cells.items()):
        is_ours = parent in ("choices", "options", *mapping.values())
        if isinstance(value, dict) and "bytes" not in value and not is_ours:
            for key, item in value.items():
                is_taken = field_name(key) in cells or ASIDE + field_name(key) in cells
                cells[ASIDE + field_name(f"{parent} {key}" if is_taken else key)] = item
    row.cells = {
        ASIDE + name if name in mapping else name: value
        for name, value in cells.items()
        if name.removeprefix(ASIDE) not in mapping.values()
    }
    for ours, theirs in mapping.items():
        for name in (ASIDE + theirs, theirs):
            if name in cells:
                row.cells[ours] = cells[name]
    for alias, ours in aliases.items():
        if alias in row.cells:
            row.cells.setdefault(ours, row.cells[alias])


def choice_columns(names: Collection[str]) -> list[str]:
    found = {name: m[1] or m[2].zfill(3) for name in names if (m := CHOICE.fullmatch(name))}
    named = sorted((name for name in found if len(name) > 1), key=found.__getitem__)
    # Bare letters are choices only as a run from A: columns x and y are not.
    pairs = zip(sorted(found), ascii_lowercase, strict=False)
    return named or [name for name, letter in pairs if name == letter]


def unused_columns(table: Table, used: Collection[str]) -> list[str]:
    names = table.columns
    used = {*used, *PLAIN, *choice_columns(names)}
    return [n for n in names if not (n in used or IMAGE.fullmatch(n) or TEXT.fullmatch(n))]


def _is_short(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= LONGEST_METADATA
    return isinstance(value, int | float | datetime.date | None)


def _converter(values: list[Any]) -> Callable[[Any], Any]:
    """A CSV holds its numbers as text, and must give the same columns as JSON does."""
    texts = set(map(text_of, values)) - {""}
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", text) for text in texts):
        return float if "." in "".join(texts) else int
    return lambda value: value if isinstance(value, bool) else text_of(value)


def metadata_reader(table: Table, used: Collection[str]) -> Callable[[Row], dict[str, Any]]:
    """A function from a row to its `meta`: the unused columns that have only short plain values."""
    converters = {}
    for name in unused_columns(table, used):
        values = [row.cells.get(name) for row in table.rows]
        if all(map(_is_short, values)):
            converters[name] = _converter(values)
    return lambda row: {
        name.removeprefix(ASIDE): convert(row.get(name))
        for name, convert in converters.items()
        if row.text(name)
    }
