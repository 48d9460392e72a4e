"""Bring replies from elsewhere into the store: a reference tool's folder, a table, or a log."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from isokit import registry
from isokit.benchmark import Import, ImportedTrial
from isokit.core import InputError, Verdict, digest
from isokit.files import write_atomic
from isokit.runs.journal import Record
from isokit.runs.judging import previewer
from isokit.runs.plans import Entry, Plan, folder_for
from isokit.runs.store import Store
from isokit.runs.tool_files import ToolFiles
from isokit.settings import Settings

# The setup of every import of a table, so that several files add up to one experiment.
_OF_A_TABLE = {"imported": "table", "sha256": "", "in_place": False}


def _tool_files(folder: Path, depth: int = 2) -> Iterator[tuple[Path, Any]]:
    """The results files of reference tools in a folder, or in one for each model, with the tools."""
    for path in sorted(folder.glob("[!.]*")):
        if tools := [b.tool for b in registry.known() if b.tool and b.tool.task_of(path)]:
            yield path, tools[0]
        elif depth and not path.name.startswith(("_store", "__")):
            yield from _tool_files(path, depth - 1)


def _model_name(file: Path, top: Path) -> str:
    """The folders that lead to its file from `top`."""
    return "/".join(file.parent.relative_to(top).parts) or top.resolve().name


def tool_results(folder: Path, output_dir: Path) -> list[Import]:
    """All that reference tools left in a folder. An `output_dir` inside it is passed over."""
    ours = output_dir.resolve() if folder.resolve() in output_dir.resolve().parents else None
    found = (each for each in _tool_files(folder) if ours not in each[0].resolve().parents)
    return [tool.read(file, _model_name(file, folder)) for file, tool in found]


def require_results(folder: Path) -> None:
    if not ((folder / "_store").is_dir() or any(_tool_files(folder))):
        examples = " or ".join(known.tool.example for known in registry.known() if known.tool)
        raise InputError(
            f"{folder}: {'no results here' if folder.exists() else 'no such folder'}. Give a table, "
            f"a log, a folder with files such as {examples}, or one such folder for each model."
        )


def adopt(store: Store) -> None:
    """Import results that a reference tool left in `output_dir`, before any is written over."""
    found = list(_tool_files(store.output_dir, 1))
    known = ToolFiles(store)  # after the listing, since another run notes a file before it writes
    for file, tool in found:
        if not known.is_known(file):
            add(store, tool.read(file, _model_name(file, store.output_dir)), Settings())


def _keep_files(store: Store, files: Sequence[Path]) -> tuple[Record, str]:
    """The setup of a reference tool's files, and their folder if that is in `output_dir` already."""
    known, place = ToolFiles(store), files[0].parent
    # The calls of a folder that was judged in place are copied, so that none is paid for again.
    for file in Store(place).journal.files("replies"):
        copy = store.root / "replies" / file.name
        if not copy.exists() or copy.stat().st_size < file.stat().st_size:
            write_atomic(copy, file.read_bytes())
    folder = os.path.relpath(place.resolve(), store.output_dir.resolve())
    in_place = os.sep not in folder and folder != ".."
    version = digest([known.keep_original(file) for file in files])
    setup = {"imported": files[0].name, "sha256": version, "in_place": in_place}
    return setup, folder if in_place else ""


def _with_reading(logged: Verdict, ours: Verdict) -> Verdict:
    """A table has only the score. The rules add what they read, and what they would have given."""
    status = "answered" if logged.score or ours.status == "unjudged" else ours.status
    details = {"score_by_rule": ours.score}
    return replace(ours, score=logged.score, status=status, decided_by="log", details=details)


def _plan(
    store: Store, source: Import, items: Sequence[ImportedTrial], setup: Record, folder: str
) -> Plan:
    first = items[0]
    # A benchmark with a reference tool needs more of a problem than a table has.
    owners = (
        known.name for known in registry.known() if first.task in known.tasks and not known.tool
    )
    benchmark = source.benchmark or next(owners, registry.CUSTOM)
    siblings = [
        plan for plan in store.plans if (plan.benchmark, plan.task) == (benchmark, first.task)
    ]
    # A problem with no row of its own keeps the one that it has in the task, or gets the next.
    rows, entries = {}, {}
    if siblings and first.row is None:
        rows = {
            r["problem"]: r["row"]
            for r in store.query(siblings).rows("SELECT problem, row FROM planned")
        }
    for item in items:
        row = rows.setdefault(item.problem.id, len(rows)) if item.row is None else item.row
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
        repeats=len(items) // len(entries),
        primary=first.modality == "text" and texts <= {first.view},
        notices=source.notices,
        caveats=source.caveats,
        stem=first.task,
    )


def add(store: Store, source: Import, settings: Settings) -> list[Plan]:
    """Store each reply with its logged verdict. A further table of the same task adds to it."""
    setup, folder = _keep_files(store, source.files) if source.files else (_OF_A_TABLE, "")
    plans, preview, views = [], previewer(settings), defaultdict(list)
    for item in source.trials:
        views[item.model, item.task, item.view].append(item)
    for items in views.values():
        plan = _plan(store, source, items, setup, folder)
        trials = {(trial.problem.id, trial.repeat): trial for trial in plan.trials}
        repeats: Counter[str] = Counter()
        for item in items:
            trial = trials[item.problem.id, repeats[item.problem.id]]
            repeats[item.problem.id] += 1
            # A reply that comes without its verdict this time must not keep the one that it had.
            content = [trial.id, vars(item.reply), item.verdict and item.verdict.score]
            key = digest([setup["sha256"], item.view, item.row] if source.files else content)
            parts = [item.prompt or item.problem.question]
            reply = replace(item.reply, id=key[:32])
            store.add_reply(key, reply, problem=trial.name, role="model", parts=parts)
            store.link(trial.id, reply.id)
            if verdict := item.verdict:
                verdict = verdict if source.files else _with_reading(verdict, preview(trial, reply))
                scoring = {"scorer": "log", "protocol": source.protocol}
                store.add_verdict(trial, reply.id, vars(verdict) | scoring)
        plans += store.add_plans([plan])
    for file in source.files if folder else ():
        ToolFiles(store).remember(file, file.read_bytes())
    return plans
