"""Requests as a file of OpenAI's Batch input, for another machine to answer, and its output."""

from __future__ import annotations

import asyncio
import json
import uuid
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

from isokit.core import CallError, InputError, Model, Reply, counted, digest
from isokit.files import loads, read_text
from isokit.models.batch_apis import OpenAIBatches, read_batch_line
from isokit.models.openai import OpenAI
from isokit.runs import judging
from isokit.runs.inference import Inference
from isokit.runs.jobs import Job, is_reply
from isokit.runs.journal import Record
from isokit.runs.lanes import checked
from isokit.runs.planning import plan_run
from isokit.runs.plans import Plan, from_record
from isokit.runs.runner import Runner
from isokit.runs.store import Store
from isokit.settings import Settings

EXPORTED = "exported"


def _start(path: Path) -> bytes:
    if not path.is_file() or path.suffix.lower() not in (".jsonl", ".json", ".txt", ""):
        return b""
    with path.open("rb") as file:
        return file.read(100_000).replace(b"\0", b"")


def is_output(path: Path) -> bool:
    start = _start(path)
    return b'"custom_id"' in start and (b'"response":' in start or b'"error":' in start)


async def _write(run: Inference, model: Model, jobs: Sequence[Job], file: IO[bytes]) -> int:
    """It notes in the store what each request was, and which trials wait for it."""
    requests: dict[str, Any] = {}
    trials: dict[str, list[Any]] = {}
    for job in jobs:
        if job.key not in requests:
            request, requests[job.key] = await run.runner.lane(model).prepared(job)
            if isinstance(request, CallError):
                raise InputError(str(request))
            file.write(OpenAIBatches(model).item(job.key, request)[0])
        method, earlier = run.work[job.trial.plan].method, [reply.id for _, reply in job.earlier]
        is_last = method.scores_last and len(earlier) + 1 == method.calls
        waiting = {"trial": job.trial.id, "earlier": earlier, "is_last": is_last}
        trials.setdefault(job.key, []).append(waiting)
    batch = {"name": uuid.uuid4().hex, "state": EXPORTED, "requests": requests, "trials": trials}
    run.store.journal.append("batches", batch | {"identity": model.identity, "label": model.name})
    return len(requests)


def export(path: Path, settings: Settings) -> int:
    update = {"dry_run": True, "judge_model": "none", "cluster": None, "batch": False}
    work = plan_run(settings := settings.model_copy(update=update), offline=True)
    for model in (model for item in work for model in item.models.values()):
        if not isinstance(model, OpenAI):
            raise InputError(
                f"models: the requests of {model.name} cannot be written as OpenAI Batch input. "
                "Give the name that its server knows, or use batch for a provider's own API."
            )
    if settings.stop_at:
        raise InputError("stop_at needs each reply before the next request. Export a sample.")
    is_an_export = _start(path).startswith(b'{"custom_id"') and not is_output(path)
    if path.exists() and path.stat().st_size and not is_an_export:
        raise InputError(f"{path} is there already, and holds no requests. Name another file.")
    with Store(settings.output_dir) as store:
        run, count = Inference(settings, work, store), 0
        run.runner.make_images(waiting := run.runner.waiting)
        plans = run.begin()
        path.parent.mkdir(parents=True, exist_ok=True)
        # In a thread, since a kernel already runs an event loop.
        with path.open("wb") as file, ThreadPoolExecutor(1) as thread:
            for model in dict.fromkeys(job.model for job in waiting):
                jobs = [job for job in waiting if job.model is model]
                count += thread.submit(asyncio.run, _write(run, model, jobs, file)).result()
        judging.score(store, settings.narrowed(plans))
    print(
        f"Wrote {counted(count, 'request')} to {path}." if count else "Every trial has its reply."
    )
    return count


def export_requests(path: str | Path, **parameters: Any) -> int:
    """Write the run's unanswered requests as OpenAI Batch input, and return their number.

    It calls nothing. A method with several steps goes in waves: export until this returns 0.
    """
    return export(Path(path), Settings.check(parameters))


def _exports(store: Store) -> dict[str, Record]:
    """The latest export of each request."""
    batches = (batch for batch in store.journal.read("batches") if batch["state"] == EXPORTED)
    return {key: batch for batch in batches for key in batch["requests"]}


def read_output(path: Path, store: Store) -> list[Record]:
    """A crash may leave half a line at the end, which costs none of the others."""
    lines, known = [], _exports(store)
    for number, text in enumerate(read_text(path).split("\n"), 1):
        try:
            lines += [(line := loads(text), line["custom_id"] in known)] if text.strip() else []
        except (ValueError, KeyError, TypeError):
            print(f"Warning: {path}, line {number} is not a whole line of Batch output. Skipped.")
    ours = [line for line, is_known in lines if is_known]
    if lines and not ours:
        raise InputError(
            f"{path}: none of its requests was exported from {store.output_dir}. Give the "
            "output_dir that the export had."
        )
    if strangers := len(lines) - len(ours):
        print(f"Warning: {path} has {counted(strangers, 'line')} of another folder's export.")
    return ours


def add_output(store: Store, lines: Sequence[Record], settings: Settings) -> list[Plan]:
    """Store each reply once, and give it to its trials if it is their last."""
    exports, counts, results = _exports(store), Counter[str](), dict[str, Reply]()
    stored = store.journal.read("replies", key=[line["custom_id"] for line in lines])
    for call in filter(is_reply, reversed(stored)):
        if call["key"] in exports and call["time"] >= exports[call["key"]]["time"]:
            results[call["key"]] = from_record(Reply, call)
    runner, models = Runner(store, settings, []), dict[str, Model]()
    for line in lines:
        batch = exports[key := line["custom_id"]]
        model, sent = models.setdefault(batch["name"], Model()), batch["requests"][key]
        model.name, model.identity = batch["label"], batch["identity"]
        outcome, first = checked(read_batch_line(line), sent), results.get(key)
        origin = digest([batch["name"], json.dumps(line.get("response")), line.get("error")])
        if not first or first.error:
            results[key] = runner.lane(model).keep(key, sent, outcome, origin)
        elif isinstance(outcome, Reply):
            counts["already stored"] += 1
            if outcome.text != first.text:  # paid for, so kept
                runner.lane(model).keep(digest([key, "again"]), sent, outcome, origin)
    asked = {line["custom_id"] for line in lines}
    for key, reply in ((key, results[key]) for key in asked):
        for waiting in exports[key]["trials"][key]:
            if reply.error or waiting["is_last"]:
                store.link(waiting["trial"], reply.id, waiting["earlier"])
            counts["failed"] += bool(reply.error)
            counts["waiting for a method's next step"] += not (reply.error or waiting["is_last"])
    saved = counted(sum(lane.saved for lane in runner.lanes.values()), "new reply")
    said = ", ".join([f"{saved} saved", *(f"{n:,} {what}" for what, n in counts.items() if n)])
    print(f"{said}.{' Export again to go on.' * (counts.total() > counts['already stored'])}")
    problems = {exports[key]["requests"][key]["problem"].partition(":")[0] for key in asked}
    identities = [model.identity for model in models.values()]
    return [
        p
        for p in store.plans
        if p.setup.get("model") in identities and (p.stem or p.task) in problems
    ]
