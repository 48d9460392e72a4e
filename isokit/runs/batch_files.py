"""Requests as a file of OpenAI's Batch input, for another machine to answer, and its output."""

import uuid
from collections import defaultdict
from pathlib import Path
from typing import Any

from isokit.core import CallError, InputError, Model, counted
from isokit.files import loads, read_text
from isokit.models.batch_apis import OpenAIBatches, read_batch_line
from isokit.models.openai import OpenAI
from isokit.runs import judging
from isokit.runs.inference import Inference
from isokit.runs.jobs import is_reply
from isokit.runs.lanes import prepared
from isokit.runs.planning import plan_run
from isokit.runs.plans import Plan
from isokit.runs.runner import Runner
from isokit.runs.store import Store
from isokit.settings import Settings


def _start(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(100_000).replace(b"\0", b"")


def is_output(path: Path) -> bool:
    start = _start(path)
    return b'"custom_id"' in start and (b'"response":' in start or b'"error":' in start)


def _write(run: Inference, model: Model, file: Any) -> int:
    """It notes in the store what each request was, and which trials wait for it."""
    requests, trials = {}, defaultdict(list)
    for job in (job for job in run.runner.waiting if job.model is model):
        if job.key not in requests:
            request, requests[job.key] = prepared(run.store, job)
            if isinstance(request, CallError):
                raise InputError(str(request))
            file.write(OpenAIBatches(model).item(job.key, request)[0])
        method, earlier = run.work[job.trial.plan].method, [id_ for _, id_ in job.earlier]
        is_last = method.scores_last and len(earlier) + 1 == method.calls
        trials[job.key].append({"trial": job.trial.id, "earlier": earlier, "is_last": is_last})
    batch = {"name": uuid.uuid4().hex, "state": "exported", "requests": requests, "trials": trials}
    run.store.journal.append("batches", batch | {"identity": model.identity, "label": model.name})
    return len(requests)


def export(path: Path, settings: Settings) -> int:
    settings = settings.model_copy(update={"dry_run": True, "judge_model": "none", "batch": False})
    work = plan_run(settings, offline=True)
    models = dict.fromkeys(model for item in work for model in item.models.values())
    if not all(isinstance(model, OpenAI) for model in models):
        raise InputError(
            "models: only the requests of OpenAI and of a server can be written as Batch input. "
            "Give the name that the server knows, or use batch for a provider's own API."
        )
    if settings.stop_at:
        raise InputError("stop_at needs each reply before the next request. Export a sample.")
    if is_output(path) or not b'{"custom_id"'.startswith(_start(path)[:12]):
        raise InputError(f"{path} is there already, and holds no requests. Name another file.")
    with Store(settings.output_dir) as store:
        run = Inference(settings, work, store)
        plans = run.begin()
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            count = sum(_write(run, model, file) for model in models)
        judging.score(store, settings, plans)
    print(f"Wrote {counted(count, 'request')} to {path}.")
    return count


def export_requests(path: str | Path, **parameters: Any) -> int:
    """Write the run's unanswered requests as OpenAI Batch input, and return their number.

    It calls nothing. A method with several steps goes in waves: export until this returns 0.
    """
    return export(Path(path), Settings.check(parameters))


def add_output(store: Store, path: Path, settings: Settings) -> list[Plan]:
    """Store each reply, and give the first to its trials if it is their last step."""
    batches = (batch for batch in store.journal.read("batches") if "trials" in batch)
    exports, lines = {key: batch for batch in batches for key in batch["requests"]}, []
    for number, text in enumerate(read_text(path).strip().split("\n"), 1):
        try:
            line = loads(text)
            lines.append((line, exports[line["custom_id"]]))
        except (ValueError, KeyError, TypeError):  # a crash may leave half a line at the end
            print(f"Warning: {path}, line {number} answers no request of this folder. Skipped.")
    if not lines:
        raise InputError(
            f"{path}: none of its requests was exported from {store.output_dir}. Give the "
            "output_dir that the export had."
        )
    runner, models = Runner(store, settings, []), defaultdict[str, Model](Model)
    answered = {
        call["key"]
        for call in filter(is_reply, store.journal.read("replies", key=exports))
        if call["time"] > exports.get(call["key"], call)["time"]
    }
    for line, batch in lines:
        key, model = line["custom_id"], models[batch["name"]]
        model.name, model.identity = batch["label"], batch["identity"]
        # A second reply was paid for too, so it is kept, where no trial looks.
        own_key = f"{key} again" if key in answered else key
        sent, answer = batch["requests"][key], read_batch_line(line)
        reply, error = runner.lane(model).keep(own_key, sent, answer, line)
        for waiting in batch["trials"].get(own_key, ()):
            if error or waiting["is_last"]:
                store.link(waiting["trial"], reply.id, waiting["earlier"])
        if not error:
            answered.add(key)
    print(f"Read {counted(len(lines), 'line')}. Export again for what failed, and any next step.")
    identities = [model.identity for model in models.values()]
    return [plan for plan in store.plans if plan.setup.get("model") in identities]
