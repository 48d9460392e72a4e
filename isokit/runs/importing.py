"""Bring replies from elsewhere into the store: a tool's folder, a table, a log or Batch output."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from isokit import registry
from isokit.benchmark import Import, ImportedTrial, Selection
from isokit.core import InputError, Model, Verdict, counted, digest
from isokit.files import loads, read_text, write_atomic
from isokit.loaders import inspect_logs, replies
from isokit.loaders.tables import is_in_memory, is_table
from isokit.models.batch_apis import read_batch_line
from isokit.runs import judging
from isokit.runs.jobs import is_reply
from isokit.runs.locks import running
from isokit.runs.plans import Entry, Plan, fields_of, folder_for
from isokit.runs.runner import Runner
from isokit.runs.store import Store
from isokit.runs.tool_files import ToolFiles
from isokit.setting_types import several
from isokit.settings import Settings


def _tool_files(folder: Path, depth: int = 2, but: Path | None = None) -> Iterator[tuple]:
    """Each results file of a reference tool, with that tool, in a folder or in those below it."""
    for path in sorted(folder.glob("[!.]*")):
        if tools := [b.tool for b in registry.known() if b.tool and b.tool.task_of(path)]:
            yield path, tools[0]
        elif depth and not path.name.startswith(("_store", "__")) and path.resolve() != but:
            yield from _tool_files(path, depth - 1, but)


def _read_tool_file(file: Path, tool: Any, top: Path) -> Import:
    """Its model is named after the folders that lead to it from `top`."""
    return tool.read(file, "/".join(file.parent.relative_to(top).parts) or top.resolve().name)


def require_results(folder: Path) -> None:
    if not ((folder / "_store").is_dir() or any(_tool_files(folder))):
        examples = " or ".join(known.tool.example for known in registry.known() if known.tool)
        raise InputError(
            f"{folder}: {'no results here' if folder.exists() else 'no such folder'}. Give a "
            f"table, a log, a folder with files such as {examples}, or one for each model."
        )


def start_of(path: Path) -> bytes:
    """Enough of a file to tell its kind, in UTF-16 too."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(100_000).replace(b"\0", b"")


def is_batch_output(path: Path) -> bool:
    start = start_of(path)
    return b'"custom_id"' in start and (b'"response":' in start or b'"error":' in start)


def _is_a_log(path: Path) -> bool:
    is_lines = path.suffix == ".jsonl" and "_store" not in path.parts
    return inspect_logs.is_log(path) or (
        is_lines and ("_samples_" in path.name or is_batch_output(path))
    )


def _read(source: Any, settings: Settings) -> Iterator[Import | Path]:
    """Each table or log of a source, and the path of each Batch output."""
    path = Path("" if is_in_memory(source) else source)
    if is_batch_output(path):
        yield path
    elif is_table(source) or inspect_logs.is_log(path):
        options = fields_of(settings, "columns", "config", "split", "skip_bad_rows", "encoding")
        names: Any = settings.source_names
        yield replies.read(Selection(source, **options), names)
    elif found := list(_tool_files(path, but=Path(settings.output_dir).resolve())):
        yield from (_read_tool_file(file, tool, path) for file, tool in found)
    elif logs := sorted(filter(_is_a_log, path.rglob("*"))):
        for log in logs:
            yield from _read(str(log), settings)
    else:
        require_results(path)


def _keep_files(store: Store, source: Import) -> tuple[dict, str]:
    """The setup of an import, and the folder of its files if that is in `output_dir` already."""
    if not source.files:  # all tables have one setup, so that they add up to one experiment
        return {"imported": "table", "sha256": "", "in_place": False}, ""
    known, place = ToolFiles(store), source.files[0].parent
    # The calls of a folder that was judged in place are copied, so that none is paid for again.
    for file in Store(place).journal.files("replies"):
        copy = store.root / "replies" / file.name
        if not copy.exists() or copy.stat().st_size < file.stat().st_size:
            write_atomic(copy, file.read_bytes())
    folder = os.path.relpath(place.resolve(), store.output_dir.resolve())
    in_place = os.sep not in folder and folder != ".."
    version = digest([known.keep_original(file) for file in source.files])
    setup = {"imported": source.files[0].name, "sha256": version, "in_place": in_place}
    return setup, folder if in_place else ""


def _with_reading(logged: Verdict, ours: Verdict) -> Verdict:
    """A table has only the score. The rules add what they read, and what they would have given."""
    status = "answered" if logged.score or ours.status == "unjudged" else ours.status
    details = {"score_by_rule": ours.score}
    return replace(ours, score=logged.score, status=status, decided_by="log", details=details)


def _plan(
    store: Store, source: Import, items: list[ImportedTrial], setup: dict, folder: str
) -> Plan:
    model, task, view, modality = items[0].model, items[0].task, items[0].view, items[0].modality
    # A benchmark with a reference tool needs more of a problem than a table has.
    owners = (known.name for known in registry.known() if task in known.tasks and not known.tool)
    benchmark = source.benchmark or next(owners, registry.CUSTOM)
    siblings = [plan for plan in store.plans if (plan.benchmark, plan.task) == (benchmark, task)]
    # A problem with no row of its own keeps the one that it has in the task, or gets the next.
    rows, entries = {}, {}
    if siblings and not source.files:
        rows = {r["problem"]: r["row"] for r in store.query(siblings).rows("FROM planned")}
    for item in items:
        row = rows.setdefault(item.problem.id, len(rows)) if item.row is None else item.row
        content = str(row) if source.files else Entry.of(row, item.problem, []).content
        entries[item.problem.id] = Entry(row, item.problem, content, item.modality)
    texts = {
        plan.view for plan in siblings if plan.model == model and plan.primary and plan.imported
    }
    return Plan(
        model,
        benchmark,
        task,
        source.method,
        siblings[0].domain if siblings else source.domain,
        view,
        folder or folder_for(store.plans, model, benchmark, source.method),
        setup,
        entries=list(entries.values()),
        repeats=len(items) // len(entries),
        primary=modality == "text" and texts <= {view},
        notices=source.notices,
        caveats=source.caveats,
        stem=task,
    )


def _add(store: Store, source: Import, settings: Settings) -> list[Plan]:
    """Store each reply with its logged verdict. A further table of the same task adds to it."""
    setup, folder = _keep_files(store, source)
    plans, preview, views = [], judging.previewer(settings), defaultdict(list)
    for item in source.trials:
        views[item.model, item.task, item.view].append(item)
    for items in views.values():
        plan = _plan(store, source, items, setup, folder)
        trials = defaultdict(list)
        for trial in plan.trials:
            trials[trial.problem.id].append(trial)
        for item in items:
            trial, verdict = trials[item.problem.id].pop(0), item.verdict
            # A reply that comes without its verdict this time must not keep the one that it had.
            content = [trial.id, vars(item.reply), verdict and verdict.score]
            key = digest([setup["sha256"], item.view, item.row] if source.files else content)
            reply, prompt = replace(item.reply, id=key[:32]), item.prompt or item.problem.question
            store.add_reply(key, reply, problem=trial.name, role="model", parts=[prompt])
            store.link(trial.id, reply.id)
            if verdict:
                verdict = verdict if source.files else _with_reading(verdict, preview(trial, reply))
                scoring = {"scorer": "log", "protocol": source.protocol}
                store.add_verdict(trial, reply.id, vars(verdict) | scoring)
        plans += store.add_plans([plan])
    for file in source.files if folder else ():
        ToolFiles(store).remember(file, file.read_bytes())
    return plans


def _add_batch_output(store: Store, path: Path, settings: Settings) -> list[Plan]:
    """Store each reply, and give the first to its trials if it is their last step."""
    exports = {key: b for b in store.journal.read("batches") for key in b.get("trials", ())}
    stored = filter(is_reply, store.journal.read("replies", key=exports))
    answered = {c["key"] for c in stored if c["time"] > exports.get(c["key"], c)["time"]}
    runner, models, strays = Runner(store, settings, []), defaultdict[str, Model](Model), 0
    for text in filter(str.strip, read_text(path).split("\n")):
        try:
            line = loads(text)
            batch = exports[key := line["custom_id"]]
        except (ValueError, KeyError, TypeError):  # a crash may leave half a line at the end
            strays += 1
            continue
        model = models[batch["name"]]
        model.name, model.identity = batch["label"], batch["identity"]
        sent, answer = batch["requests"][key], read_batch_line(line)
        if key in answered:  # a second reply was paid for too, so it is kept, where no trial looks
            key += " again"
        reply, error = runner.lane(model).keep(key, sent, answer, line)
        for waiting in batch["trials"].get(key, ()):
            if error or waiting["is_last"]:
                store.link(waiting["trial"], reply.id, waiting["earlier"])
        if not error:
            answered.add(key)
    if not models:
        raise InputError(
            f"{path}: none of its requests was exported from {store.output_dir}. Give the "
            "output_dir that the export had."
        )
    print(f"Read {path}, but for {counted(strays, 'line')}. Export again for what is left.")
    identities = [model.identity for model in models.values()]
    return [plan for plan in store.plans if plan.setup.get("model") in identities]


def adopt(store: Store) -> None:
    """Import results that a reference tool left in `output_dir`, before any is written over."""
    found = list(_tool_files(store.output_dir, 1))
    known = ToolFiles(store)  # after the listing, since another run notes a file before it writes
    for file, tool in found:
        if not known.is_known(file):
            _add(store, _read_tool_file(file, tool, store.output_dir), Settings())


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
        adopt(store)
        plans, chosen = [], []
        for each in found:
            add: Any = _add if isinstance(each, Import) else _add_batch_output
            plans += add(store, each, settings)
        if settings.only or not found:
            chosen = list(filter(settings.selects, store.plans))
        if plans or chosen:
            with running(store.output_dir) as run_id:
                if plans:
                    store.journal.append(
                        "runs", {"run": run_id, "imported": [p.time for p in plans]}
                    )
                judging.score(store, settings, plans + chosen)
    return plans or chosen
