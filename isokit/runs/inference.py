"""Ask for the replies that the store lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from isokit.core import Model, Problem, Reply, Request, Steps, counted, digest
from isokit.methods.steps import MADE_UP, guarded
from isokit.models.prices import dollars
from isokit.runs import model_specs
from isokit.runs.estimates import Estimate, estimate_of
from isokit.runs.importing import adopt
from isokit.runs.jobs import Job
from isokit.runs.locks import running
from isokit.runs.planning import Work, plan_run
from isokit.runs.plans import Entry, Plan
from isokit.runs.runner import Runner
from isokit.runs.stopping import Watch, draw
from isokit.runs.store import Store
from isokit.settings import Settings

# The rules leave about one reply in twenty of the published ones, and more of a chatty model's.
SHARE_TO_READ = 0.1


class Inference:
    """A run, up to its first call. It writes nothing until `begin`."""

    def __init__(self, settings: Settings, work: Sequence[Work], store: Store) -> None:
        self.settings, self.store = settings, store
        self.work = {item.plan: item for item in work}
        self.method_errors: list[str] = []
        self.watches = {
            model: Watch([plan for plan in self.work if plan.model == model], settings)
            for model in dict.fromkeys(plan.model for plan in self.work if plan.stopping)
        }
        # Until the run begins, the trials that the store has answered.
        self._found: list[tuple[Job, Reply, list[str]]] | None = []
        self._links: dict[str, dict[str, Any]] = {}
        jobs = [
            Job(
                trial,
                guarded(item.method, item.context(trial.entry.row), item.models),
                item.models,
                self._done,
                settings.max_image_side,
                item.plan.setup["since"],
            )
            for item in work
            for trial in item.plan.trials
        ]
        # Both sides of a problem go together, so that a run cut short still holds pairs.
        jobs.sort(key=lambda job: draw(job.trial) if self.watches else job.trial.entry.row)
        self.runner = Runner(store, settings, jobs, ask_again=not settings.resume)
        if self.watches:
            self.runner.may_start = lambda job: self.watches[job.trial.plan.model].may_start(
                job.trial
            )
            self.runner.waiting = [
                j for j in self.runner.waiting if self.runner.may_start(j) is not None
            ]

    def _done(self, job: Job, reply: Reply) -> None:
        if watch := self.watches.get(job.trial.plan.model):
            watch.hear(job.trial, reply)
        calls = [earlier.id for _, earlier in job.earlier]
        if self._found is None:
            self._link(job, reply, calls)
        else:
            self._found.append((job, reply, calls))

    def _link(self, job: Job, reply: Reply, calls: list[str]) -> None:
        if reply.cause in ("method_error", "bad_method"):
            self.method_errors.append(str(reply.error))
        reply_id = reply.id or digest([job.trial.name, calls, vars(reply)])[:32]
        earlier = calls[:-1] if calls[-1:] == [reply_id] else calls
        known = self._links.get(job.trial.id, {})
        if (known.get("reply"), known.get("earlier") or []) != (reply_id, earlier):
            if not reply.id:  # the method's own text, which is no call
                own = replace(reply, id=reply_id)
                self.store.add_reply(reply_id, own, problem=job.trial.name, by_method=True)
            self.store.link(job.trial.id, reply_id, earlier)

    def estimates(self) -> list[Estimate]:
        """For each model under test, the second model, and then each reader."""
        waiting, due = self.runner.waiting, dict[Model, list[tuple[str, Request]]]()
        first = {job.key: job for job in reversed(waiting)}  # methods may begin with one request
        for job in waiting:
            later = self.work[job.trial.plan].rehearsed[len(job.earlier) + 1 :]
            for request in [job.request, *later] if first[job.key] is job else later:
                due.setdefault(job.models[request.role], []).append((job.trial.plan.stem, request))
        models = dict.fromkeys(
            model for item in self.work.values() for model in item.models.values()
        )
        stored, found, readers = self.runner.stored.calls, [], []
        for model in models:
            trials = sum(
                len(item.plan.trials) for item in self.work.values() if item.model is model
            )
            new = sum(job.lead is model for job in waiting)
            own = estimate_of(model, due.get(model, ()), stored, self.settings)
            found.append(replace(own, trials=trials, stored=trials - new))
            if new and (reader := model_specs.helpers(self.settings, model.name).get("reader")):
                count = max(1, round(new * SHARE_TO_READ))
                reading = estimate_of(reader, [("", Request([MADE_UP]))] * count, [], self.settings)
                name = f"{reader.name}, if it reads or judges {SHARE_TO_READ:.0%} of those replies"
                readers.append(replace(reading, model=name, guessed=0))
        self.reading = readers
        return found

    def announce(self) -> None:
        """What the run will cost, while stopping it still costs nothing."""
        waiting, models = self.runner.waiting, {job.model for job in self.runner.waiting}
        notes = [text for plan in self.work for text in (*plan.notices, *plan.caveats.values())]
        notes += [model.note for model in models]
        asked = {job.trial.name for job in waiting} if self.settings.resume else set()
        for model in filter(model_specs.is_served, models):
            # A server that has moved looks like another model, and only the user knows if it is.
            others = (
                call["model"] for call in self.runner.stored.calls if call["problem"] in asked
            )
            unplaced = {**model.identity, "deployment": None}
            addresses = Counter(
                o["deployment"] for o in others if o | {"deployment": None} == unplaced
            )
            notes += [
                f"{model.name} is about to be asked problems for which {counted(count, 'reply')} "
                f"came from {address}. If that was the same model, stop now and set deployment "
                f"(--deployment) to {address} to use what is stored."
                for address, count in addresses.items()
                if address not in ("", model.identity["deployment"])
            ]
        for note in filter(None, dict.fromkeys(notes)):
            print(f"Note: {note}")
        due = [share for share in self.estimates() if share.calls] + self.reading
        trials = sum(len(plan.trials) for plan in self.work)
        most = "at most " if self.watches else ""
        stored = len(self._found or ())
        print(
            f"{counted(trials, 'trial')}: {stored:,} already stored, {most}{len(waiting):,} to ask."
        )
        for share in due:
            print(share)
        if len(due) > 1 and (total := sum(share.cost or 0 for share in due)):
            is_whole = all(share.cost is not None for share in due)
            print(f"In all: {dollars(total)}{'' if is_whole else ', and what has no known price'}.")

    def begin(self) -> list[Plan]:
        """Store the plans, and give the trials their stored replies. Returns the stored plans."""
        store, waiting = self.store, self.runner.waiting
        adopt(store)
        store.keep_settings(self.settings.for_reports)
        groups = {plan.group for plan in self.work}
        if earlier := [plan for plan in store.plans if plan.group in groups]:
            self._links = {link["trial"]: link for link in store.query(earlier).rows("FROM link")}
        for revision in dict.fromkeys(item.revision for item in self.work.values()):
            store.add_plans(revision.plans({plan.model for plan in self.work}))
        plans = store.add_plans(self.work)
        found, self._found = self._found or [], None
        for outcome in found:
            self._link(*outcome)
        for job in waiting if self.settings.resume else ():
            # Such a trial holds another name's reply, or one to another request.
            if self._links.get(job.trial.id, {}).get("answered"):
                store.link(job.trial.id, "")
                del self._links[job.trial.id]
        if not self.watches:  # trials that failed before go last, so that they hold nothing up
            waiting.sort(key=lambda job: job.trial.id in self._links)
        return plans


def estimate(settings: Settings) -> list[Estimate]:
    """For each model under test, and the second model. It needs no key, and writes nothing."""
    settings = settings.model_copy(update={"dry_run": True})
    return Inference(settings, plan_run(settings), Store(settings.output_dir)).estimates()


def infer(settings: Settings, work: Sequence[Work] | None = None) -> list[Plan]:
    """Ask for every reply that the store lacks, and store each as it arrives. Returns the plans.

    Raises RunStopped if no model can go on. One that fails beside others only says so.
    """
    work = plan_run(settings) if work is None else work
    if not work:
        return []
    with Store(settings.output_dir) as store:
        run = Inference(settings, work, store)
        run.announce()
        if settings.dry_run:
            print("Dry run: nothing was sent.")
            return []
        runner = run.runner
        runner.make_images(runner.waiting[: 4 * settings.concurrency if run.watches else None])
        runner.start()
        with running(store.output_dir) as run_id:
            plans = run.begin()
            about = {"plans": [plan.time for plan in plans], "max_cost": settings.max_cost}
            store.journal.append("runs", {"run": run_id, **about})
            ending = "Stopped before its end."
            try:
                runner.run()
                ending = " ".join([*runner.faults.values(), runner.shortfall]).strip()
            finally:
                store.journal.append(
                    "runs", {"run": run_id, "spent": runner.budget.spent, "ending": ending}
                )
    if errors := run.method_errors:
        print(
            f"{counted(len(errors), 'trial')} ended in a method's own error. Fix it and run "
            f"again, which reuses every reply. {errors[0]}"
        )
    stopped, models = runner.faults.keys(), {item.model for item in work}
    if stopped >= models or stopped - models:
        runner.raise_faults()
    for fault in runner.faults.values():
        print(f"Stopped, while the other models went on: {fault}")
    for watch in run.watches.values():
        print(watch)
    return plans


def ask(settings: Settings, request: Request, label: str) -> Reply:
    """One new call to the first model. Its reply is stored, and counts in no table."""

    def steps() -> Steps[Reply | None]:
        return (yield replace(request, role="playground"))

    models, replies = {"playground": model_specs.under_test(settings)[0]}, []
    entry = Entry(0, Problem(label, "", None), "", "none")
    (trial,) = Plan("", "", "", "playground", "", "", "", {}, [entry]).trials
    job = Job(
        trial, steps(), models, lambda _, reply: replies.append(reply), settings.max_image_side
    )
    with Store(settings.output_dir) as store:
        job.since = store.journal.now()
        runner = Runner(store, settings.model_copy(update={"batch": False}), [job])
        runner.run(quiet=True)
    runner.raise_faults()
    return replies[0] if replies else Reply(error="not sent: it would pass max_cost")
