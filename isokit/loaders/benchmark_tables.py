"""A benchmark that comes as several tables: on the hub, in a folder, or in one file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from isokit.benchmark import Selection
from isokit.core import InputError, digest
from isokit.loaders import hub
from isokit.loaders.rows import Table
from isokit.loaders.tables import is_table


def parts_of(
    selection: Selection, repository: str, splits: Sequence[tuple[str, str]]
) -> list[Selection]:
    """One for each config and split on the hub, or for each file under the folder in `data`."""
    data = selection.data
    if is_table(data):
        return [selection]
    if data == "generated" or hub.is_hub(data):
        address = f"{hub.PREFIX}{repository}@{data.partition('@')[2]}"
        return [
            replace(selection, data=address, config=config, split=split) for config, split in splits
        ]
    for suffix in ("parquet", "jsonl", "json", "[ct]sv"):
        if files := sorted(Path(data).rglob(f"[!.]*.{suffix}")):
            return [replace(selection, data=file) for file in files]
    raise InputError(f'{data}: no table of {repository} here. Give its folder, a file, or "hub".')


def joined(name: str, tables: list[Table]) -> Table:
    sources = [table.source for table in tables]
    source = sources[0] | {"sha256": digest(sources)} if len(tables) > 1 else sources[0]
    rows = [row for table in tables for row in table.rows]
    return Table(name, rows, source, [notice for table in tables for notice in table.notices])
