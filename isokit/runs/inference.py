"""Ask for the replies that the store lacks, or export the requests for another machine."""

import os
import uuid
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from isokit.core import CallError, InputError, Problem, Reply, Request, RunStopped, counted, digest
from isokit.methods.steps import MADE_UP, guarded
from isokit.models.batch_apis import OpenAIBatches
from isokit.models.openai import OpenAI
from isokit.models.prices import dollars
from isokit.runs import cluster, judging, model_specs
from isokit.runs.costs import Estimate
from isokit.runs.importing import adopt, is_batch_output, start_of
from isokit.runs.jobs import Job
from isokit.runs.lanes import prepared
from isokit.runs.locks import RUN_VARIABLE, running
from isokit.runs.planning import Work, plan_run
from isokit.runs.plans import NO_PLAN, Entry, Plan
from isokit.runs.runner import Runner
from isokit.runs.stopping import Watch
from isokit.runs.store import Store
from isokit.settings import Settings

# The rules leave about one reply in twenty of the published ones, and more of a chatty model's.
ONE_READ_IN = 10


class Inference:
    """A run, up to its first call. It writes nothing until `begin`."""

    def __init__(self, settings: Settings, work: list[Work], store: Store) -> None:
        self.settings, self.store = settings, store
        self.work = {item.plan: item for item in work}
        self.models = dict.fromkeys(model for item in work for model in item.models.values())
        self.watches = {
            model: Watch([plan for plan in self.work if plan.model == model], settings)
            for model in {plan.model for plan in self.work if plan.stopping}
        }
        # The trials that the store has answered, and from `begin` on each trial's link.
        self._found: list[tuple[Job, Reply]] = []
        self._links: Any = None
        self.method_error: str | None = None
        since = 0 if settings.resume else store.journal.now()
        jobs = [
            Job(
                trial,
                guarded(item.method, item.context(trial.entry.row), item.models),
                item.models,
                self._done,
                settings.max_image_side,
                max(since, item.plan.setup["since"]),
            )
            for item in work
            for trial in item.plan.trials
        ]
        # Both sides of a problem go together, so that a run cut short still holds pairs.
        jobs.sort(key=lambda job: job.trial.draw if self.watches else job.trial.entry.row)
        self.runner = runner = Runner(store, settings, jobs)
        if self.watches:
            runner.may_start = lambda job: self.watches[job.trial.plan.model].may_start(job.trial)
            runner.waiting = [job for job in runner.waiting if runner.may_start(job) is not None]

    def _done(self, job: Job, reply: Reply) -> None:
        if self.watches:
            self.watches[job.trial.plan.model].hear(job.trial, reply)
        if self._links is None:
            self._found.append((job, reply))
        else:
            self._link(job, reply)

    def _link(self, job: Job, reply: Reply) -> None:
        trial, earlier = job.trial, job.earlier
        reply_id = reply.id or digest([trial.name, earlier, vars(reply)])[:32]
        if earlier[-1:] == [reply_id]:
            earlier.pop()
        if reply.error and not reply.id:
            self.method_error = reply.error
        known = self._links.get(trial.id, {})
        if (known.get("reply"), known.get("earlier") or []) != (reply_id, earlier):
            if not reply.id:  # the method's own text, which is no call
                self.store.add_reply(reply_id, replace(reply, id=reply_id), by_method=True)
            self.store.link(trial.id, reply_id, earlier)

    def estimates(self) -> list[Estimate]:
        """For each model under test, and the second model."""
        waiting, due, keys, estimates = self.runner.waiting, defaultdict(list), set(), []
        for job in waiting:
            later = self.work[job.trial.plan].rehearsed[len(job.earlier) + 1 :]
            for request in later if job.key in keys else [job.request, *later]:
                due[job.models[request.role]].append((job.trial.plan.stem, request))
            keys.add(job.key)  # methods may begin with the same request
        for model in self.models:
            estimates.append(own := self.runner.estimate(model, due[model]))
            own.stored = sum(job.lead is model for job, _ in self._found)
            own.trials = own.stored + sum(job.lead is model for job in waiting)
        return estimates

    def announce(self) -> None:
        """What the run will cost, while stopping it still costs nothing."""
        waiting = self.runner.waiting
        notes = [text for plan in self.work for text in (*plan.notices, *plan.caveats.values())]
        for note in filter(None, dict.fromkeys(notes + [job.model.note for job in waiting])):
            print(f"Note: {note}")
        print(f"Trials: {len(self._found):,} already stored, up to {len(waiting):,} to ask.")
        due = [share for share in self.estimates() if share.calls]
        for share in due[:]:
            if reader := model_specs.helpers(self.settings, share.model).get("reader"):
                readings = [("", Request([MADE_UP]))] * (share.calls // ONE_READ_IN or 1)
                due.append(self.runner.estimate(reader, readings))
                due[-1].model += f", if it has to read one in {ONE_READ_IN} of the replies"
        print(*due, sep="\n")
        costs: list = [share.cost for share in due]
        if len(costs) > 1 and None not in costs:
            print(f"In all: {dollars(sum(costs))}.")

    def begin(self) -> list[Plan]:
        """Store the plans, and give the trials their stored replies. Returns the stored plans."""
        store, waiting = self.store, self.runner.waiting
        adopt(store)
        store.keep_settings(self.settings.for_reports)
        for revision in {item.revision for item in self.work.values()}:
            revision.apply(store, {plan.model for plan in self.work})
        groups = {plan.group for plan in self.work}
        earlier = [plan for plan in store.plans if plan.group in groups]
        rows = store.query(earlier, last="link").rows("FROM link") if earlier else []
        self._links = links = {row["trial"]: row for row in rows}
        for job in waiting:
            # Such a trial holds another name's reply, or one to another request.
            if self.settings.resume and links.get(job.trial.id, {}).get("answered"):
                store.link(links.pop(job.trial.id)["trial"])
        plans = store.add_plans(self.work)
        for found in self._found:
            self._link(*found)
        if not self.watches:  # trials that failed before go last, so that they hold nothing up
            waiting.sort(key=lambda job: job.trial.id in links)
        return plans

    def _make_images(self) -> None:
        """Draw or download what is missing now, so that a fault shows before any call."""
        jobs = self.runner.waiting[: 4 * self.settings.concurrency if self.watches else None]
        folder = self.store.root / "sources"
        images = {image for job in jobs for image in job.request.images if image.origin != "file"}
        if missing := [image for image in images if not (folder / image.id).exists()]:
            print(f"Preparing {counted(len(missing), 'image')}.", flush=True)
            spread = cluster.executor(self.settings)
            made = (spread.map if spread else map)(lambda image: image.load(), missing)
            for image in missing:
                self.store.keep(folder / image.id, next(made))

    def run(self) -> list[Plan]:
        """A record of the kind `runs` has its plans, and then how it ended."""
        runner, settings, store = self.runner, self.settings, self.store
        self._make_images()
        runner.start()
        with running(store.output_dir) as run_id:
            plans = self.begin()
            if not (runner.waiting or RUN_VARIABLE in os.environ):
                return plans
            run = {"run": run_id, "plans": [p.time for p in plans], "max_cost": settings.max_cost}
            store.journal.append("runs", run)
            runner.run()
        lanes = runner.lanes.values()
        ending = " ".join({lane.fault or lane.shortfall for lane in lanes}).strip()
        run |= {"ending": ending, "left": settings.max_cost and runner.budget.left}
        is_void = any(lane.failures for lane in lanes) and not any(lane.saved for lane in lanes)
        if is_void and settings.fresh_start:  # which the next run is not to go on with
            run["failed_start"] = plans[0].setup["since"]
        store.journal.append("runs", run)
        tried = {plan.experiment for plan in store.plans if plan.group == plans[0].group}
        if is_void and len(tried) > 1 and not self._found:
            raise RunStopped(f"No call succeeded, so any earlier results still stand. {ending}")
        return plans


def estimate(settings: Settings) -> list[Estimate]:
    """For each model under test, and the second model. It needs no key, and writes nothing.

    Each has its `model`, `trials`, `stored`, `calls`, `input_tokens`, `output_tokens` and `cost`.
    """
    settings = settings.model_copy(update={"dry_run": True})
    return Inference(settings, plan_run(settings), Store(settings.output_dir)).estimates()


def infer(settings: Settings, work: list[Work] | None = None) -> list[Plan]:
    """Ask for every reply that the store lacks, and store each as it arrives. Returns the plans.

    Raises RunStopped if no model can go on. One that fails beside others only says so.
    """
    if not (work := work or plan_run(settings)):
        return []
    with Store(settings.output_dir) as store:
        inference = Inference(settings, work, store)
        inference.announce()
        if settings.dry_run:
            print("Dry run: nothing was sent.")
            return []
        plans = inference.run()
    if inference.method_error:
        print(f"{inference.method_error} Fix it and run again, which reuses every reply.")
    faults = inference.runner.faults
    if not faults.keys() < {item.model for item in work}:
        inference.runner.raise_faults()
    for fault in faults.values():
        print(f"Stopped, while the other models went on: {fault}")
    for watch in inference.watches.values():
        print(watch)
    return plans


def ask(settings: Settings, request: Request, label: str) -> Reply:
    """One new call to the first model. Its reply is stored, and counts in no table."""
    replies = [Reply(error="not sent: it would pass max_cost")]

    def steps() -> Any:
        replies.append((yield replace(request, role="playground")))

    (trial,) = replace(NO_PLAN, entries=[Entry.of(0, Problem(label, "", None), [])]).trials
    settings = settings.model_copy(update={"batch": False})
    models = {"playground": model_specs.under_test(settings)[0]}
    with Store(settings.output_dir) as store:
        job = Job(
            trial, steps(), models, lambda *_: None, settings.max_image_side, store.journal.now()
        )
        runner = Runner(store, settings, [job])
        runner.run(quiet=True)
    runner.raise_faults()
    return replies[-1]


def _write_requests(run: Inference, model: Any, file: Any) -> int:
    """It notes in the store what each request was, and which trials wait for it."""
    requests, trials = {}, defaultdict(list)
    for job in (job for job in run.runner.waiting if job.model is model):
        if job.key not in requests:
            request, requests[job.key] = prepared(run.store, job)
            if isinstance(request, CallError):
                raise InputError(str(request))
            file.write(OpenAIBatches(model).item(job.key, request)[0])
        method = run.work[job.trial.plan].method
        is_last = method.scores_last and len(job.earlier) + 1 == method.calls
        trials[job.key].append({"trial": job.trial.id, "earlier": job.earlier, "is_last": is_last})
    batch = {"name": uuid.uuid4().hex, "state": "exported", "requests": requests, "trials": trials}
    run.store.journal.append("batches", batch | {"identity": model.identity, "label": model.name})
    return len(requests)


def export_requests(path: str | Path, **parameters: Any) -> int:
    """Write the run's unanswered requests as OpenAI Batch input, and return their number.

    It calls nothing. A method with several steps goes in waves: export until this returns 0.
    """
    settings = Settings.check(parameters | {"dry_run": True, "judge_model": "none", "batch": False})
    if is_batch_output(path := Path(path)) or start_of(path)[:12] not in (b"", b'{"custom_id"'):
        raise InputError(f"{path} is there already, and holds no requests. Name another file.")
    with Store(settings.output_dir) as store:
        run = Inference(settings, plan_run(settings, offline=True), store)
        if settings.stop_at or not all(isinstance(model, OpenAI) for model in run.models):
            raise InputError(
                "An export takes no stop_at, and only models of OpenAI or of a server. Give the "
                "name that the server knows, or use batch for a provider's own API."
            )
        plans = run.begin()
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            count = sum(_write_requests(run, model, file) for model in run.models)
        judging.score(store, settings, plans)
    print(f"Wrote {counted(count, 'request')} to {path}.")
    return count
