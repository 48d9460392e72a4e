"""Any table as rows under our column names: a file, a DataFrame, a Dataset or a hub id."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from isokit.benchmark import Selection
from isokit.core import InputError, digest
from isokit.files import as_input_error, by_field_name, field_name, find
from isokit.loaders import hub
from isokit.loaders.columns import IMAGE, checked_mapping, rename
from isokit.loaders.rows import Row, Table, WholeFloat
from isokit.loaders.sheets import read_sheet

SUFFIXES = (".parquet", ".jsonl", ".json", ".tsv", ".csv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods")
Records = list[dict[str, Any]]


def is_file_name(name: object) -> bool:
    return isinstance(name, str) and name.lower().endswith(SUFFIXES)


def is_in_memory(data: object) -> bool:
    return hasattr(data, "iloc") or hasattr(data, "column_names")


def is_table(data: object) -> bool:
    return is_in_memory(data) or is_file_name(data) or str(data).startswith(hub.PREFIX)


def _plain(value: Any) -> Any:
    """NumPy's and pandas' values as Python's. A column with a gap holds its 3 as 3.0."""
    if hasattr(value, "dtype"):
        value = value.tolist()
    if isinstance(value, float) and value.is_integer():
        return WholeFloat(value)
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value


def _frame_records(frame: Any) -> Records:
    if frame.ndim != 2 or frame.columns.has_duplicates:
        raise InputError("data: give a DataFrame in which each column has a name of its own.")
    if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    # Widened as it is, 0.1 would be 0.10000000149.
    narrow = frame.select_dtypes(["float16", "float32"]).columns
    frame = frame.astype(dict.fromkeys(narrow, "string")).astype(dict.fromkeys(narrow, "Float64"))
    return _plain(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _arrow_records(
    schema: Any, read: Callable[[str], Any], unread: Callable[[str], Any], images: set[str]
) -> Records:
    """`read` gives a whole column, and `unread` a function for each cell of a large one."""
    columns = {}
    for field in schema:
        name = field_name(field.name)
        if "binary" in str(field.type) or name in images or IMAGE.fullmatch(name):
            columns[field.name] = unread(field.name)
            continue
        column = read(field.name)
        if field.type == "float32":
            column = column.cast("string").cast("float64")
        values = _plain(column.to_pylist())
        with suppress(KeyError, TypeError):  # unless it is a ClassLabel, in which -1 is held back
            feature = json.loads(schema.metadata[b"huggingface"])["info"]["features"][field.name]
            values = list(map(dict(enumerate(feature["names"])).get, values))
        columns[field.name] = values
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _unread_parquet_cells(file: Any, name: str) -> list[Callable[[], Any]]:
    """They are read from a stream of their row group, which is quick for rows in rising order."""

    @lru_cache(1)
    def stream(group: int) -> Iterator[tuple[int, Any]]:
        batches = file.iter_batches(4, [group], [name], use_threads=False)
        return enumerate(cell for batch in batches for cell in batch[0])

    def read(group: int, row: int) -> Any:
        with as_input_error(f'the column "{name}" is damaged. Write the file again.'):
            for place, cell in stream(group):
                if place == row:
                    return cell.as_py()
        stream.cache_clear()  # it had gone past this row
        return read(group, row)

    sizes = (file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
    return [partial(read, group, row) for group, size in enumerate(sizes) for row in range(size)]


def _parquet_records(path: Path, images: set[str]) -> Records:
    from pyarrow.parquet import ParquetFile

    with as_input_error(f"{path}: not a readable Parquet file. Check the path."):
        file = ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
        unread = partial(_unread_parquet_cells, file)
        return _arrow_records(file.schema_arrow, lambda name: file.read([name])[0], unread, images)


def dataset_records(dataset: Any, images: set[str]) -> Records:
    with as_input_error("data: give one split of a data set, loaded without streaming."):
        table = dataset.with_format("arrow")[:]  # this copies nothing, and decodes no image

    def unread(name: str) -> list[Callable[[], Any]]:
        return [partial(lambda row: table[name][row].as_py(), row) for row in range(len(table))]

    return _arrow_records(table.schema, table.column, unread, images)


def numbered(place: object, records: Records, folder: Path | None) -> list[Row]:
    rows = ((f"{place}, row {number}", record) for number, record in enumerate(records))
    return [Row(where, by_field_name(record, where), folder) for where, record in rows]


def _read(selection: Selection, lacks: Callable[[list[str]], str], images: set[str]) -> Table:
    data = selection.data
    if hasattr(data, "to_batches"):  # pyarrow's Table
        data = data.to_pandas(integer_object_nulls=True)
    if is_in_memory(data):
        if hasattr(data, "iloc"):
            kind, records, name = "a DataFrame", _frame_records(data), data.attrs.get("name")
        else:
            kind, records, name = "a Dataset", dataset_records(data, images), data.info.dataset_name
        name = "data" if name in (None, "csv", "json", "parquet", "generator") else str(name)
        texts = [[v for v in row.values() if isinstance(v, str | int | float)] for row in records]
        return Table(name, numbered(name, records, None), {"file": kind, "sha256": digest(texts)})
    if str(data).startswith(hub.PREFIX):
        dataset, name, source = hub.dataset(data, selection.config, selection.split)
        return Table(name, numbered(data, dataset_records(dataset, images), hub.cache()), source)
    path = find(Path(), str(data))
    if path.suffix.lower() == ".parquet":
        table = Table(path.stem, numbered(path, _parquet_records(path, images), path.parent), {})
    else:
        table = read_sheet(path, lacks, selection.encoding)
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return replace(table, source={"file": path.name, "sha256": sha256})


def read_table(
    selection: Selection, needed: Sequence[str] = (), aliases: Mapping[str, str] = {}
) -> Table:
    """The rows of `selection.data`. Raises InputError if it has none, or lacks a needed column.

    `aliases` has the other names that our columns go by.
    """
    mapping = checked_mapping(selection.columns)

    def lacks(names: list[str], wanted: Sequence[str] = needed) -> str:
        absent = [ours for ours in wanted if ours not in names]
        theirs = " or ".join(f'"{mapping.get(ours, ours)}"' for ours in absent)
        example = ", ".join(f"{ours}: ITS_NAME" for ours in absent)
        return theirs and (
            f"There is no column {theirs}. The columns are: {', '.join(filter(None, names)):.500}. "
            f"Name the right one, as in columns: {{{example}}}"
        )

    def header_lacks(names: list[str]) -> str:
        header = Row("", dict.fromkeys(names))
        rename(header, mapping, aliases)
        return lacks(list(header.cells))

    images = {theirs for ours, theirs in mapping.items() if IMAGE.fullmatch(ours)}
    table = _read(selection, header_lacks, images)
    place = table.source.get("file", table.name)
    if not table.rows:
        raise InputError(f"{place}: has no questions. Add a row for each.")
    for row in table.rows:
        rename(row, mapping, aliases)
    if table.columns and (advice := lacks(table.columns, [*needed, *mapping])):
        raise InputError(f"{place}: {advice}")
    # Other columns of the same file are other data, with labels of their own.
    return replace(table, source={**table.source, "columns": mapping}) if mapping else table
