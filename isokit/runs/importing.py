"""Bring replies from elsewhere into the store: a reference tool's folder, a table, or a log."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from isokit import registry
from isokit.benchmark import Benchmark, Import, ImportedTrial
from isokit.core import InputError, Verdict, digest
from isokit.runs.judging import previewer
from isokit.runs.plans import TABLE_IMPORT, Entry, Plan, folder_for
from isokit.runs.store import Store
from isokit.runs.tool_files import ToolFiles
from isokit.settings import Settings


def tool_files(folder: Path, depth: int = 2) -> Iterator[tuple[Path, Benchmark]]:
    """The results files of reference tools in a folder, or in one for each model."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if owners := [
            known for known in registry.known() if known.tool and known.tool.task_of(path)
        ]:
            yield path, owners[0]
        elif depth and not path.name.startswith((".", "_store", "__")):
            yield from tool_files(path, depth - 1)


def read_tool_file(file: Path, benchmark: Any, top: Path) -> Import:
    """Its model is named after the folders that lead to it from `top`."""
    parts = file.parent.relative_to(top).parts or (top.resolve().name,)
    return benchmark.tool.read(file, "/".join(parts))


def adopt(store: Store) -> None:
    """Import results that a reference tool left in `output_dir`, before any is written over."""
    found = list(tool_files(store.output_dir, 1))
    known = ToolFiles(store)  # after the listing, since another run notes a file before it writes
    foreign = [(file, benchmark) for file, benchmark in found if not known.is_known(file)]
    for source in [read_tool_file(*each, store.output_dir) for each in foreign]:
        add(store, source, Settings())


def _setup(store: Store, files: Sequence[Path]) -> tuple[dict[str, Any], str]:
    """Of a reference tool's files, with their folder if that is inside `output_dir` already."""
    known, place = ToolFiles(store), files[0].parent
    # The calls of a folder that was judged in place are copied, so that none is paid for again.
    for file in Store(place).journal.files("replies"):
        copy = store.root / "replies" / file.name
        if not copy.exists() or copy.stat().st_size < file.stat().st_size:
            store.keep(copy, file.read_bytes())
    folder = Path(os.path.relpath(place.resolve(), store.output_dir.resolve()))
    in_place = len(folder.parts) <= 1 and folder.name != ".."
    version = digest([known.keep_original(file) for file in files])
    setup = {"imported": files[0].name, "sha256": version, "in_place": in_place}
    return setup, folder.as_posix() if in_place else ""


def _with_reading(logged: Verdict, ours: Verdict) -> Verdict:
    """A table has only the score. The rules add what they read, and what they would have given."""
    status = "answered" if logged.score or ours.status == "unjudged" else ours.status
    details = {**ours.details, "score_by_rule": ours.score}
    details.pop("judged", None)
    return replace(ours, score=logged.score, status=status, decided_by="log", details=details)


def _plan(
    store: Store, source: Import, items: Sequence[ImportedTrial], setup: Any, folder: str
) -> Plan:
    first = items[0]
    # A benchmark with a reference tool needs more of a problem than a table has.
    owners = (known for known in registry.known() if first.task in known.tasks and not known.tool)
    benchmark = source.benchmark or next((known.name for known in owners), registry.CUSTOM)
    siblings = [p for p in store.plans if (p.benchmark, p.task) == (benchmark, first.task)]
    rows: dict[str, int] = {}
    if siblings and not source.files:
        rows = {
            r["problem"]: r["row"]
            for r in store.query(siblings).rows("SELECT problem, row FROM result")
        }
    entries, free = {}, max(rows.values(), default=-1) + 1
    for item in items:
        if (row := rows.get(item.problem.id) if item.row is None else item.row) is None:
            row = rows[item.problem.id] = free
            free += 1
        content = str(row) if source.files else Entry.of(row, item.problem, []).content
        entries[item.problem.id] = Entry(row, item.problem, content, item.modality)
    texts = {p.view for p in siblings if p.model == first.model and p.primary and p.setup == setup}
    return Plan(
        model=first.model,
        benchmark=benchmark,
        domain=siblings[0].domain if siblings else source.domain,
        task=first.task,
        method=source.method,
        view=first.view,
        folder=folder or folder_for(store.plans, first.model, benchmark, source.method),
        setup=setup,
        entries=list(entries.values()),
        repeats=max(Counter(item.problem.id for item in items).values()),
        primary=first.modality == "text" and texts <= {first.view},
        notices=source.notices,
        caveats=source.caveats,
        dropped=list(entries),
    )


def add(store: Store, source: Import, settings: Settings) -> list[Plan]:
    """Store each reply with its logged verdict. A further table of the same task adds to it."""
    setup, folder = _setup(store, source.files) if source.files else (TABLE_IMPORT, "")
    views: dict[tuple[str, ...], list[ImportedTrial]] = defaultdict(list)
    for item in source.trials:
        views[item.model, item.task, item.view].append(item)
    plans, preview = [], previewer(settings)
    for items in views.values():
        plan, repeats = _plan(store, source, items, setup, folder), Counter[str]()
        trials = {(trial.problem.id, trial.repeat): trial for trial in plan.trials}
        for item in items:
            trial = trials[item.problem.id, repeats[item.problem.id]]
            repeats[item.problem.id] += 1
            # A reply that comes without its verdict this time must not keep the one that it had.
            content = [trial.id, vars(item.reply), item.verdict and item.verdict.score]
            key = digest([setup["sha256"], item.view, item.row] if source.files else content)
            sent = {
                "problem": trial.name,
                "role": "model",
                "parts": [item.prompt or item.problem.question],
            }
            reply = store.add_reply(key, replace(item.reply, id=key[:32]), **sent)
            store.link(trial.id, reply.id)
            if verdict := item.verdict:
                verdict = verdict if source.files else _with_reading(verdict, preview(trial, reply))
                store.add_verdict(trial, reply.id, verdict, scorer="log", protocol=source.protocol)
        plans += store.add_plans([plan])
    known = ToolFiles(store)
    for file in source.files if folder else ():
        known.remember(file, file.read_bytes())
    return plans


def require_results(folder: Path) -> None:
    if not (folder / "_store").is_dir() and not any(tool_files(folder)):
        examples = " or ".join(known.tool.example for known in registry.known() if known.tool)
        raise InputError(
            f"{folder}: {'no results here' if folder.is_dir() else 'no such folder'}. Give a folder "
            f"with files such as {examples}, or with one such folder for each model."
        )
