"""Ask for the replies that the store lacks."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from isokit.core import Problem, Reply, Request, RunStopped, Steps, counted, digest
from isokit.methods.steps import MADE_UP, guarded
from isokit.models.prices import dollars
from isokit.runs import model_specs
from isokit.runs.estimates import Estimate, estimate_of
from isokit.runs.importing import adopt
from isokit.runs.jobs import Job
from isokit.runs.journal import Record
from isokit.runs.locks import RUN_VARIABLE, running
from isokit.runs.planning import Work, plan_run
from isokit.runs.plans import NO_PLAN, Entry, Plan
from isokit.runs.runner import Runner
from isokit.runs.stopping import Watch, draw
from isokit.runs.store import Store
from isokit.settings import Settings

# The rules leave about one reply in twenty of the published ones, and more of a chatty model's.
ONE_READ_IN = 10


class Inference:
    """A run, up to its first call. It writes nothing until `begin`."""

    def __init__(self, settings: Settings, work: Sequence[Work], store: Store) -> None:
        self.settings, self.store = settings, store
        self.work = {item.plan: item for item in work}
        self.watches = {
            model: Watch([plan for plan in self.work if plan.model == model], settings)
            for model in dict.fromkeys(plan.model for plan in self.work if plan.stopping)
        }
        self.method_errors: list[str | None] = []
        # The trials that the store has answered, and from `begin` on each trial's link.
        self._found: list[tuple[Job, Reply]] = []
        self._links: dict[str, Record] | None = None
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
        jobs.sort(key=lambda job: draw(job.trial) if self.watches else job.trial.entry.row)
        self.runner = runner = Runner(store, settings, jobs)
        if self.watches:
            runner.may_start = lambda job: self.watches[job.trial.plan.model].may_start(job.trial)
            runner.waiting = [job for job in runner.waiting if runner.may_start(job) is not None]

    def _done(self, job: Job, reply: Reply) -> None:
        if watch := self.watches.get(job.trial.plan.model):
            watch.hear(job.trial, reply)
        if reply.cause in ("method_error", "bad_method"):
            self.method_errors.append(reply.error)
        if self._links is None:
            self._found.append((job, reply))
        else:
            self._link(job, reply, self._links.get(job.trial.id, {}))

    def _link(self, job: Job, reply: Reply, known: Record) -> None:
        trial, earlier = job.trial, [id_ for _, id_ in job.earlier]
        reply_id = reply.id or digest([trial.name, earlier, vars(reply)])[:32]
        if earlier[-1:] == [reply_id]:
            earlier.pop()
        if (known.get("reply"), known.get("earlier") or []) != (reply_id, earlier):
            if not reply.id:  # the method's own text, which is no call
                self.store.add_reply(reply_id, replace(reply, id=reply_id), by_method=True)
            self.store.link(trial.id, reply_id, earlier)

    def estimates(self) -> list[Estimate]:
        """For each model under test, and the second model."""
        waiting, due, keys = self.runner.waiting, defaultdict(list), set()
        for job in waiting:
            later = self.work[job.trial.plan].rehearsed[len(job.earlier) + 1 :]
            for request in later if job.key in keys else [job.request, *later]:
                due[job.models[request.role]].append((job.trial.plan.stem, request))
            keys.add(job.key)  # methods may begin with the same request
        estimates = []
        for model in dict.fromkeys(m for item in self.work.values() for m in item.models.values()):
            estimates.append(own := estimate_of(self.runner, model, due[model]))
            own.trials = sum(len(p.trials) for p, item in self.work.items() if item.model is model)
            own.stored = own.trials - sum(job.lead is model for job in waiting)
        return estimates

    def announce(self) -> None:
        """What the run will cost, while stopping it still costs nothing."""
        waiting = self.runner.waiting
        notes = [text for plan in self.work for text in (*plan.notices, *plan.caveats.values())]
        for note in filter(None, dict.fromkeys(notes + [job.model.note for job in waiting])):
            print(f"Note: {note}")
        trials = counted(sum(len(plan.trials) for plan in self.work), "trial")
        most = "at most " if self.watches else ""
        print(f"{trials}: {len(self._found):,} already stored, {most}{len(waiting):,} to ask.")
        due = [share for share in self.estimates() if share.calls]
        for share in due[:]:
            if reader := model_specs.helpers(self.settings, share.model).get("reader"):
                count = (share.trials - share.stored - 1) // ONE_READ_IN + 1
                own = estimate_of(self.runner, reader, [("", Request([MADE_UP]))] * count)
                own.model += f", if it has to read one in {ONE_READ_IN} of the replies"
                due.append(replace(own, guessed=0))
        for share in due:
            print(share)
        if len(due) > 1 and all(share.cost is not None for share in due):
            print(f"In all: {dollars(sum(share.cost or 0 for share in due))}.")

    def begin(self) -> list[Plan]:
        """Store the plans, and give the trials their stored replies. Returns the stored plans."""
        store, waiting, links = self.store, self.runner.waiting, {}
        adopt(store)
        store.keep_settings(self.settings.for_reports)
        for revision in dict.fromkeys(item.revision for item in self.work.values()):
            revision.apply(store, {plan.model for plan in self.work})
        groups = {plan.group for plan in self.work}
        if earlier := [plan for plan in store.plans if plan.group in groups]:
            links = {link["trial"]: link for link in store.query(earlier).rows("FROM link")}
        for job in waiting:
            # Such a trial holds another name's reply, or one to another request.
            if self.settings.resume and links.get(job.trial.id, {}).get("answered"):
                store.link(links.pop(job.trial.id)["trial"])
        plans, self._links = store.add_plans(self.work), links
        for job, reply in self._found:
            self._link(job, reply, links.get(job.trial.id, {}))
        if not self.watches:  # trials that failed before go last, so that they hold nothing up
            waiting.sort(key=lambda job: job.trial.id in links)
        return plans

    def run(self) -> list[Plan]:
        """A record of the kind `runs` has its plans, and then how it ended."""
        runner, settings, journal = self.runner, self.settings, self.store.journal
        runner.make_images(runner.waiting[: 4 * settings.concurrency if self.watches else None])
        runner.start()
        with running(self.store.output_dir) as run_id:
            plans = self.begin()
            if not (runner.waiting or RUN_VARIABLE in os.environ):
                return plans
            about = {"plans": [plan.time for plan in plans], "max_cost": settings.max_cost}
            journal.append("runs", {"run": run_id, **about})
            runner.run()
            lanes = runner.lanes.values()
            ending = " ".join({lane.fault or lane.shortfall for lane in lanes}).strip()
            about = {"ending": ending, "left": settings.max_cost and runner.budget.left}
            is_void = not self._found and all(lane.failures and not lane.saved for lane in lanes)
            if is_void and settings.fresh_start:
                about["failed_start"] = plans[0].setup["since"]
            journal.append("runs", {"run": run_id, **about})
        experiments = {plan.group: plan.experiment for plan in plans}
        if is_void and any(experiments.get(p.group, p.experiment) != p.experiment for p in self.store.plans):
            raise RunStopped(f"{ending} No call succeeded, so any earlier results still stand.".strip())
        return plans


def estimate(settings: Settings) -> list[Estimate]:
    """For each model under test, and the second model. It needs no key, and writes nothing."""
    settings = settings.model_copy(update={"dry_run": True})
    return Inference(settings, plan_run(settings), Store(settings.output_dir)).estimates()


def infer(settings: Settings, work: Sequence[Work] | None = None) -> list[Plan]:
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
    if errors := inference.method_errors:
        trials = counted(len(errors), "trial")
        print(f"{trials} ended in a method's own error. A rerun reuses every reply. {errors[0]}")
    faults, models = inference.runner.faults, {item.model for item in work}
    if not faults.keys() < models:
        inference.runner.raise_faults()
    for fault in faults.values():
        print(f"Stopped, while the other models went on: {fault}")
    for watch in inference.watches.values():
        print(watch)
    return plans


def ask(settings: Settings, request: Request, label: str) -> Reply:
    """One new call to the first model. Its reply is stored, and counts in no table."""
    replies = [Reply(error="not sent: it would pass max_cost")]

    def steps() -> Steps[None]:
        replies.append((yield replace(request, role="playground")) or replies[0])

    entry = Entry(0, Problem(label, "", None), "", "none")
    (trial,) = replace(NO_PLAN, stem="playground", entries=[entry]).trials
    models = {"playground": model_specs.under_test(settings)[0]}
    with Store(settings.output_dir) as store:
        job = Job(
            trial, steps(), models, lambda *_: None, settings.max_image_side, store.journal.now()
        )
        runner = Runner(store, settings.model_copy(update={"batch": False}), [job])
        runner.run(quiet=True)
    runner.raise_faults()
    return replies[-1]
