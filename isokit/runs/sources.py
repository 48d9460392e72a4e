"""The judging step: read and store whatever the parameter `source` names, and then score."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from isokit.benchmark import Import, Selection
from isokit.core import InputError
from isokit.loaders import inspect_logs, replies
from isokit.loaders.tables import is_in_memory, is_table
from isokit.runs import batch_files, importing, judging
from isokit.runs.journal import Record
from isokit.runs.locks import running
from isokit.runs.plans import Plan
from isokit.runs.store import Store
from isokit.setting_types import several
from isokit.settings import Settings


def _is_a_log(path: Path) -> bool:
    return (
        inspect_logs.is_log(path) or path.match("*_samples_*.jsonl") or batch_files.is_output(path)
    )


def _read(source: Any, store: Store, settings: Settings) -> Iterator[Import | list[Record]]:
    """Each table or log of a source, and the lines of each Batch output."""
    if not is_in_memory(source) and (folder := Path(source)).is_dir():
        ours = store.output_dir.resolve()
        inside = ours if folder.resolve() in ours.parents else None
        found = [f for f in importing.tool_files(folder) if inside not in f[0].resolve().parents]
        logs = [f for f in sorted(folder.rglob("*")) if "_store" not in f.parts and _is_a_log(f)]
        if not (found or logs):
            importing.require_results(folder)
        yield from (importing.read_tool_file(*each, folder) for each in found)
        for log in [] if found else logs:
            yield from _read(str(log), store, settings)
    elif isinstance(source, str) and batch_files.is_output(Path(source)):
        yield batch_files.read_output(Path(source), store)
    elif is_table(source) or inspect_logs.is_log(Path(source)):
        names = {"columns", "config", "split", "skip_bad_rows", "encoding"}
        selection = Selection(source, **settings.model_dump(include=names))
        yield replies.read(selection, settings.source_names)
    else:
        raise InputError(
            f"{source}: no such folder, and no table or log. Give one model's results, a "
            "folder of them, or a file of replies."
        )


def judge(settings: Settings) -> list[Plan]:
    """Score the replies in `output_dir`, after importing `source`. Returns the plans of those.

    What the rules cannot settle keeps the verdict that a model or a log gave it before. A verdict
    of the same scorer under the same settings is not worked out again, unless `rescore` is set.
    """
    with Store(settings.output_dir) as store:
        # All is read before anything is stored.
        found = [
            each for source in several(settings.source) for each in _read(source, store, settings)
        ]
        if settings.dry_run:
            return []
        importing.adopt(store)
        if not (found or store.plans):
            return []
        with running(store.output_dir) as run_id:
            tables = [each for each in found if isinstance(each, Import)]
            plans = [plan for table in tables for plan in importing.add(store, table, settings)]
            if lines := [line for each in found if isinstance(each, list) for line in each]:
                plans += batch_files.add_output(store, lines, settings)
            if plans:
                store.journal.append("runs", {"run": run_id, "imported": [p.time for p in plans]})
                judging.score(store, settings.narrowed(plans))
            if settings.only or not found:
                judging.score(store, settings)
    return plans if found else [*filter(settings.selects, store.plans)]
