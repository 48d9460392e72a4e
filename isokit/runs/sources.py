"""The judging step: read and store whatever the parameter `source` names, and then score."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from isokit.benchmark import Import, Selection
from isokit.loaders import inspect_logs, replies
from isokit.loaders.tables import is_in_memory, is_table
from isokit.runs import batch_files, importing, judging
from isokit.runs.locks import running
from isokit.runs.plans import Plan, fields_of
from isokit.runs.store import Store
from isokit.setting_types import several
from isokit.settings import Settings


def _is_a_log(path: Path) -> bool:
    is_lines = path.suffix == ".jsonl" and "_store" not in path.parts
    return inspect_logs.is_log(path) or (
        is_lines and ("_samples_" in path.name or batch_files.is_output(path))
    )


def _read(source: Any, settings: Settings) -> Iterator[Import | Path]:
    """Each table or log of a source, and the path of each Batch output."""
    path = Path("" if is_in_memory(source) else source)
    if batch_files.is_output(path):
        yield path
    elif is_table(source) or inspect_logs.is_log(path):
        names = "columns", "config", "split", "skip_bad_rows", "encoding"
        yield replies.read(Selection(source, **fields_of(settings, names)), settings.source_names)
    elif found := importing.tool_results(path, Path(settings.output_dir)):
        yield from found
    elif logs := sorted(filter(_is_a_log, path.rglob("*"))):
        for log in logs:
            yield from _read(str(log), settings)
    else:
        importing.require_results(path)


def judge(settings: Settings) -> list[Plan]:
    """Score the replies in `output_dir`, after importing `source`. Returns the plans of those.

    What the rules cannot settle keeps the verdict that a model or a log gave it before. A verdict
    of the same scorer under the same settings is not worked out again, unless `rescore` is set.
    """
    # All is read before anything is stored.
    found = [each for source in several(settings.source) for each in _read(source, settings)]
    if settings.dry_run:
        return []
    with Store(settings.output_dir) as store:
        importing.adopt(store)
        plans = []
        for each in found:
            add: Any = importing.add if isinstance(each, Import) else batch_files.add_output
            plans += add(store, each, settings)
        chosen = plans + [
            *filter(settings.selects, store.plans if settings.only or not found else ())
        ]
        if chosen:
            with running(store.output_dir) as run_id:
                if plans:
                    store.journal.append(
                        "runs", {"run": run_id, "imported": [p.time for p in plans]}
                    )
                judging.score(store, settings, chosen)
    return plans or chosen
