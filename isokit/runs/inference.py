"""Ask for the replies that the store lacks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from isokit.core import Problem, Reply, Request, RunStopped, Steps, counted, digest
from isokit.runs import roster
from isokit.runs.announcements import announce
from isokit.runs.estimates import method_jobs
from isokit.runs.heartbeat import beating
from isokit.runs.imports import adopt
from isokit.runs.jobs import Job
from isokit.runs.planning import Work, plan_run
from isokit.runs.plans import Entry, Plan, Trial
from isokit.runs.runner import Runner
from isokit.runs.stopping import Watch
from isokit.runs.store import Store
from isokit.settings import Settings


class Ledger:
    """Records a run's plans and replies. A model's earlier results give way only when it has a
    reply in this run, so that a wrong key does not empty the tables."""

    def __init__(self, store: Store, plans: list[Plan]) -> None:
        self.store, self.open = store, False
        self.answered: set[str] = set()
        self.reused: set[str] = set()
        self.method_errors: list[str] = []
        self.watches: dict[str, Watch] = {}
        self.pending: dict[str, list[Plan]] = {}
        for plan in plans:
            self.pending.setdefault(plan.model, []).append(plan)

    def _stored_replies(self, plan: Plan) -> set[str]:
        replies = map(self.store.reply, plan.trials)
        return {reply.id for reply in replies if reply and not reply.error}

    def begin(self, waiting: Sequence[Job], resume: bool) -> None:
        adopt(self.store)
        self.open = True
        setups = {p.group: digest(p.setup) for plans in self.pending.values() for p in plans}
        earlier = [
            plan
            for plan in self.store.plans
            if plan.group in setups
            and setups[plan.group] != digest(plan.setup)
            and self._stored_replies(plan)
        ]
        replaced = [plan for plan in earlier if self._stored_replies(plan) - self.reused]
        for model, imported in dict.fromkeys((plan.model, plan.imported) for plan in replaced):
            kind = "imported results, from other prompts," if imported else "an earlier experiment"
            print(f"Note: this run replaces {kind} of {model} in the tables. No reply is deleted.")
        held_back = {plan.model for plan in earlier} - self.answered
        for model in [model for model in self.pending if model not in held_back]:
            self.commit(model)
        for job in waiting:
            # Such a trial holds another name's reply, an aborted one, or one to another request.
            if resume and (stale := self.store.reply(job.trial)) and not stale.error:
                self.store.unlink(job.trial)

    def commit_all(self) -> None:
        for model in list(self.pending):
            self.commit(model)

    def commit(self, model: str) -> None:
        if model in self.pending:
            self.store.add_plans(self.pending.pop(model))

    def link(self, trial: Trial, reply: Reply, calls: Sequence[str]) -> None:
        if not reply.id:  # the method's own text is stored once, and is not a call
            key = digest([trial.label, calls, vars(reply)])
            reply = replace(reply, id=key[:32])
            reply = self.store.add_reply(key, reply, problem=trial.label, by_method=True)
        self.store.link(trial, reply, calls[:-1] if calls[-1:] == [reply.id] else calls)
        if watch := self.watches.get(trial.plan.model):
            watch.hear(trial, reply)
        if reply.cause == "method_error":
            self.method_errors.append(str(reply.error))
        if reply.error:
            return
        self.answered.add(trial.plan.model)
        if self.open:
            self.commit(trial.plan.model)
        else:
            self.reused.add(reply.id)


def _watches(work: Sequence[Work], settings: Settings) -> dict[str, Watch]:
    plans: dict[str, list[Plan]] = {}
    for item in work if settings.stop_at else ():
        plans.setdefault(item.plan.model, []).append(item.plan)
    return {model: Watch(own, settings) for model, own in plans.items()}


def infer(settings: Settings, work: list[Work] | None = None) -> None:
    """Ask for every reply that the store lacks, and store each as it arrives.

    Raises RunStopped if no model can go on. One that fails beside others only says so.
    """
    work = plan_run(settings) if work is None else work
    models = list(dict.fromkeys(item.model for item in work))
    notices = [notice for item in work for notice in item.plan.notices]
    for notice in dict.fromkeys(notices):
        print(f"Note: {notice}")
    with Store(settings.output_dir) as store, beating(store.root) as beat:
        ledger = Ledger(store, [item.plan for item in work])
        runner = Runner(store, settings, ask_again=not settings.resume)
        watches = ledger.watches = runner.watches = _watches(work, settings)
        store.lost(trial for item in work for trial in item.plan.trials)
        waiting = runner.waiting(
            method_jobs(work, (lambda *_: None) if settings.dry_run else ledger.link)
        )
        if watches:
            work = [item for item in work if not watches[item.plan.model].is_known]
            waiting = [job for job in waiting if not watches[job.trial.plan.model].is_known]
            waiting.sort(key=lambda job: job.trial.draw)
        if watches and work:
            print(
                "stop_at ends the run when the gap is known. These are the most that it may take."
            )
        if work:
            announce(work, waiting, store, settings)
        if settings.dry_run:
            print("Dry run: nothing was sent.")
            return
        runner.make_images(waiting[: 4 * settings.concurrency] if watches else waiting)
        runner.start(waiting)
        ledger.begin(waiting, settings.resume)
        beat()
        if settings.max_cost:
            store.open_budget(settings.max_cost)
            runner.budget.spent = 0
        runner.run(waiting, strict=False)
        if errors := ledger.method_errors:
            print(
                f"{counted(len(errors), 'trial')} ended in a method's own error. Fix it and run "
                f"again, which reuses every reply. {errors[0]}"
            )
        stopped = runner.faults.keys()
        if stopped >= {*models} or stopped - {*models} or not ledger.answered:
            runner.raise_faults()
        for fault in runner.faults.values():
            print(f"Stopped, while the other models went on: {fault}")
        if ledger.pending and not ledger.answered:
            raise RunStopped(
                f"No call succeeded, so the results in {store.output_dir} are as before."
            )
        ledger.commit_all()  # beside the others, old results would mislead
        for watch in watches.values():
            store.add_plans(watch.reached())
            print(watch.summary(store))


def ask(settings: Settings, request: Request, label: str) -> Reply:
    """One new call to the first model. Its reply is stored, and counts in no table."""

    def steps() -> Steps[Reply | None]:
        return (yield replace(request, role="playground"))

    model, replies = roster.under_test(settings)[0], []
    entry = Entry(0, Problem(label, "", None), "", "none")
    (trial,) = Plan(model.name, "", "", "playground", "", "", "", {}, [entry]).trials
    job = Job(trial, steps(), {"playground": model}, lambda _, reply: replies.append(reply))
    with Store(settings.output_dir) as store:
        job.since = store.after_every_call()
        runner = Runner(store, settings.model_copy(update={"batch": False}), quiet=True)
        runner.run(runner.waiting([job]))
    return replies[0] if replies else Reply(error="not sent: it would pass max_cost")
