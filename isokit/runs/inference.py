"""Ask for the replies that the store lacks."""

from __future__ import annotations

from isokit.core import (
    Reply,
    RunStopped,
    digest,
)
from isokit.runs import roster
from isokit.runs.imports import adopt
from isokit.runs.planning import Work, plan_run
from isokit.runs.plans import Plan, Trial
from isokit.runs.runner import Job, Runner
from isokit.runs.store import Store
from isokit.settings import Settings


class _Ledger:
    """Records a run's plans and replies. Earlier results give way only to a run that has a reply,
    so that a wrong key does not empty the tables."""

    def __init__(self, store: Store, plans: list[Plan]) -> None:
        self.store, self.pending, self.answered, self.open = store, plans, False, False

    def begin(self) -> None:
        adopt(self.store)
        self.open = True
        setups = {plan.group: plan.setup for plan in self.pending}
        earlier = [
            plan
            for plan in self.store.plans
            if plan.group in setups
            and digest(plan.setup) != digest(setups[plan.group])
            and any((reply := self.store.reply(t)) and not reply.error for t in plan.trials)
        ]
        for model, imported_ in dict.fromkeys((plan.model, plan.imported) for plan in earlier):
            kind = "imported results, from other prompts," if imported_ else "an earlier experiment"
            print(f"Note: this run replaces {kind} of {model} in the tables. No reply is deleted.")
        if self.answered or not earlier:
            self._commit()

    def _commit(self) -> None:
        while self.pending:
            self.store.add_plan(self.pending.pop(0))

    def link(self, trial: Trial, reply: Reply) -> None:
        self.store.link(trial, reply)
        self.answered |= not reply.error
        if self.open and self.answered:
            self._commit()


def infer(settings: Settings, work: list[Work] | None = None) -> None:
    """Ask for every reply that the store lacks, and store each as it arrives."""
    work = plan_run(settings) if work is None else work
    notices = [notice for item in work for notice in item.plan.notices]
    for notice in dict.fromkeys([*notices, *roster.retirements([item.model for item in work])]):
        print(f"Note: {notice}")
    with Store(settings.output_dir) as store:
        ledger = _Ledger(store, [item.plan for item in work])
        done = (lambda *_: None) if settings.dry_run else ledger.link
        jobs = [
            Job(trial, w.steps(trial.entry.row), {"model": w.model}, done, w.plan.setup["since"])
            for w in work
            for trial in w.plan.trials
        ]
        # Both sides of a problem go together, so that a run cut short still holds pairs.
        jobs.sort(key=lambda job: job.trial.entry.row)
        runner = Runner(store, settings, ask_again=not settings.resume)
        waiting = runner.waiting(jobs)
        twice = sum(j.trial.plan.method == "scratchpad" and bool(j.request.images) for j in waiting)
        print(
            f"{len(jobs):,} trials: {len(jobs) - len(waiting):,} already stored, "
            f"{len(waiting):,} to ask" + f", in {len(waiting) + twice:,} calls" * bool(twice) + "."
        )
        if settings.dry_run:
            print("Dry run: nothing was sent.")
            return
        runner.make_images(waiting)
        runner.start(waiting)
        ledger.begin()
        runner.run(waiting)
        if ledger.pending:
            raise RunStopped(
                f"No call succeeded, so the results in {store.output_dir} are as before."
            )
