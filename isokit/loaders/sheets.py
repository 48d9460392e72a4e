"""Rows of a CSV, Excel or JSON file, wherever its header is and however it was saved."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from isokit import files
from isokit.core import InputError
from isokit.loaders.embedded import BASE64
from isokit.loaders.rows import Row, Table, WholeFloat

HEADER_WITHIN = 50
MAX_COLUMNS = 1000
MAX_CELL = 5_000_000  # characters, which is more than any model takes
MAX_PICTURE_CELL = 30_000_000
_TOO_LONG = f"a cell is over the limit of {MAX_CELL:,} characters. Shorten it, or close its quote."
# Each line's place for messages, and its cells.
Lines = Iterator[tuple[str, list[Any]]]


def _check_size(where: str, cells: list[Any]) -> None:
    if any(cells[MAX_COLUMNS:]):
        raise InputError(
            f"{where}: {len(cells):,} columns are over the limit of {MAX_COLUMNS:,}. Delete some."
        )
    for text in map(str, cells):
        if len(text) > MAX_CELL and not BASE64.match(text.lstrip("['\"")):
            raise InputError(f"{where}: {_TOO_LONG}")


def _json_rows(text: str, path: Path) -> Iterator[Row]:
    """The objects of JSON Lines, of one list, or of one object that has each under its id."""
    records = files.split_records(text, path)
    if re.match(r'\s*(?!.*\n\s*\{)\{\s*"[^"]*"\s*:\s*\{', text):  # no second line is an object
        whole = files.parse_json(text, str(path))
        records = [(f"{path}, line 1", whole)]
        if all(isinstance(record, dict) for record in whole.values()):
            records = [(f'{path}, id "{key}"', {"id": key} | whole[key]) for key in whole]
    for where, value in records:
        row = Row(where, {}, path.parent)
        try:
            row.cells = files.by_field_name(files.as_record(where, value), where)
        except InputError as error:
            row.fault = str(error)
        _check_size(where, list(row.cells.values()))
        yield row


def _csv_lines(text: str, path: Path, delimiter: str) -> Lines:
    csv.field_size_limit(MAX_PICTURE_CELL)
    # A quote that never closes would swallow the rest of the file. This last line shows it.
    lines = chain((found[0] for found in re.finditer(r".*\n|.+", text)), "\0")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    while True:
        where = f"{path}, line {reader.line_num + 1}"
        with files.as_input_error(f"{where}: {_TOO_LONG}"):
            cells = next(reader)
        if cells == ["\0"]:
            return
        if cells and "\0" in cells[-1]:
            raise InputError(f"{where}: a quote is never closed. Close or double it.")
        yield where, cells


def _refuse(message: str) -> None:
    raise InputError(message)


def _as_shown(cell: Any) -> Any:
    """A cell whose text is unknown is an error only in a column that is used."""
    value = cell.value
    if cell.data_type in ("d", "e"):
        return partial(
            _refuse,
            f"Excel holds cell {cell.coordinate} as a date or an error ({value}), as it does when "
            "one types 1/2. Format the cell as text and type it again.",
        )
    if cell.data_type != "n" or value is None:
        return value.replace("_x000D_", "") if isinstance(value, str) else value
    if "%" in cell.number_format:
        return f"{value * 100:.12g}%"
    if isinstance(value, float):
        return WholeFloat(value) if value.is_integer() else float(f"{value:.15g}")
    return value


def _worksheet_lines(sheet: Any, path: Path) -> Lines:
    sheet.reset_dimensions()  # some programs write wrong ones
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield f'{path}, sheet "{sheet.title}", row {number}', list(map(_as_shown, cells))


def _rows_under(header: list[str], lines: Lines, path: Path, semicolons: bool) -> Iterator[Row]:
    _check_size(str(path), header)
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f'{path}: two columns are named "{twice[0]}". Rename one.')
    for where, cells in lines:
        _check_size(where, cells)
        values = [cell.strip() or None if isinstance(cell, str) else cell for cell in cells]
        named = {name: value for name, value in zip(header, values, strict=False) if name}
        if set(values[len(header) :]) - {None}:
            fix = "Put quotes around a value that holds the delimiter."
            yield Row(where, {}, fault=f"more cells than the header has columns. {fix}")
        # A blank line is no row, and nor is the header once more.
        elif any(v is not None and files.field_name(v) != name for name, v in named.items()):
            yield Row(where, named, path.parent, semicolons)


def _find_table(
    sheets: dict[Any, Lines], path: Path, lacks: Callable[[list[str]], str]
) -> list[list[Row]]:
    """The rows of each sheet that has a header. A text has a sheet for each delimiter."""
    found = []
    widest: list[str] = []
    for key, lines in sheets.items():
        header = None
        with suppress(InputError):  # the wrong delimiter may seem to leave a quote open
            for _, cells in islice(lines, HEADER_WITHIN):
                names = [files.field_name("" if cell is None else cell) for cell in cells]
                if not lacks(names):
                    header = names
                    break
                widest = max(widest, names, key=len)
        if header:
            found.append(list(_rows_under(header, lines, path, key == ";")))
    if not found:
        raise InputError(
            f"{path}: {lacks(widest)} (The header must be in its first {HEADER_WITHIN} rows.)"
        )
    return found


def read_sheet(path: Path, lacks: Callable[[list[str]], str], encoding: str | None = None) -> Table:
    """The rows under the header, by normalised column name.

    `lacks` says what is wrong with a line's names as a header. It is the first with no fault.
    """
    suffix = path.suffix.lower()
    if suffix not in (".xlsx", ".xlsm", ".xls", ".ods"):
        text, notices = files.decode(path, encoding=encoding)
        if suffix in (".jsonl", ".json"):
            return Table(path.stem, list(_json_rows(text, path)), {}, notices)
        sheets = {mark: _csv_lines(text, path, mark) for mark in ",;\t|"}
        return Table(path.stem, _find_table(sheets, path, lacks)[0], {}, notices)

    import openpyxl

    with files.as_input_error(f"{path}: not a readable workbook. Save it as .xlsx or .csv."):
        data = io.BytesIO(files.read_bytes(path))
        members = zipfile.ZipFile(data).infolist()
        if sum(member.file_size for member in members) > files.MAX_FILE_BYTES:
            raise InputError(f"{path}: unpacks to over {files.MAX_FILE_BYTES >> 20} MB. Split it.")
        book = openpyxl.load_workbook(data, read_only=True, data_only=True)
        visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
        rows, *more = _find_table({s: _worksheet_lines(s, path) for s in visible}, path, lacks)
    if more:
        raise InputError(f"{path}: several sheets have such a table. Keep one in each file.")
    return Table(path.stem, rows, {}, [], any("media/" in member.filename for member in members))
