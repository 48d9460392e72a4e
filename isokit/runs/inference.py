"""Plan a run, and ask for the replies that the store lacks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from isokit import methods
from isokit.core import (
    InputError,
    Model,
    Problem,
    Reply,
    Request,
    RunStopped,
    Steps,
    Task,
    digest,
    modality,
    suggest,
)
from isokit.loaders import load_tasks
from isokit.loaders.caveats import GENERATED, REDRAWN
from isokit.models import catalog
from isokit.prompts import Prompts
from isokit.runs import roster
from isokit.runs.imports import adopt, folder_for
from isokit.runs.judging import own_scorer
from isokit.runs.plans import Entry, Plan, Trial
from isokit.runs.runner import Job, Runner
from isokit.runs.store import Store
from isokit.settings import Settings, imported


@dataclass(frozen=True)
class Work:
    """A plan, with all that is needed to carry it out."""

    plan: Plan
    model: Model
    task: Task
    views: list[str]
    prompts: Prompts

    def steps(self, row: int) -> Steps[Reply | None]:
        problem = self.task.problems[row]
        return methods.steps(self.plan.method, self.task, problem, self.views, self.prompts)

    def first_request(self) -> Request:
        """The first thing that the model is asked."""
        return next(self.steps(self.plan.entries[0].row))


def tasks_of(settings: Settings) -> list[Task]:
    s = settings
    return load_tasks(
        s.benchmark, s.data, [*map(imported, s.tasks)], s.max_samples, s.seed, s.level
    )


def _view_sets(task: Task, method: str, settings: Settings) -> list[list[str]]:
    """The views that each plan of a method shows together."""
    if task.benchmark == "visreason":
        return [["image"]]
    texts = methods.text_views(task)
    every = list(dict.fromkeys(view for problem in task.problems for view in problem.views))
    others = [view for view in every if view not in texts]
    if "all" not in settings.views and settings.views:
        texts, others = ([v for v in views if v in settings.views] for views in (texts, others))
    elif not settings.views and task.benchmark == "isobench":
        texts = texts[:1]
    pictures = [
        v for v in others if any(modality(p.views.get(v, ())) == "image" for p in task.problems)
    ]
    if method == "combination":
        return [[picture, text] for picture in pictures for text in texts]
    if method == "scratchpad":
        return [[picture] for picture in pictures]
    sides = {"text": texts, "image": pictures}
    dropped = [
        view for side, views in sides.items() if side not in settings.modalities for view in views
    ]
    return [[view] for view in texts + others if view not in dropped]


def _entries(task: Task, views: list[str]) -> list[Entry]:
    def entry(row: int, problem: Problem) -> Entry:
        return Entry.of(row, problem, [part for view in views for part in problem.views[view]])

    return [entry(row, p) for row, p in enumerate(task.problems) if {*views} <= p.views.keys()]


def _redrawn(task: Task, entries: list[Entry]) -> bool:
    published = task.benchmark == "isobench" and GENERATED not in task.notices
    return published and any(entry.redrawn for entry in entries)


def _since(store: Store, group: tuple[str, str, str], settings: Settings) -> float:
    if settings.fresh_start:
        return store.now()
    return max((p.setup.get("since", 0) for p in store.plans if p.group == group), default=0)


def _work(store: Store, settings: Settings, model: Model, task: Task) -> Iterator[Work]:
    style: str = settings.prompt_style
    if style == "auto":
        style = "bare" if catalog.is_tiny(str(model.identity.get("model"))) else "short"
    known = methods.METHODS["visreason" if task.benchmark == "visreason" else "isobench"]
    if stray := [method for method in settings.methods if method not in known]:
        raise InputError(f'methods: {task.name} has no "{stray[0]}". {suggest(stray[0], known)}')
    for method in dict.fromkeys(settings.methods or known[:1]):
        prompts = Prompts(style, settings.prompt_dir)
        shown = [
            (v, entries)
            for v in _view_sets(task, method, settings)
            if (entries := _entries(task, v))
        ]
        for views, entries in shown:  # a template's fault shows now, and its text gets known
            next(methods.steps(method, task, task.problems[entries[0].row], views, prompts))
        setup: dict[str, Any] = {
            "model": model.identity,
            "prompts": {
                "style": method if task.benchmark == "visreason" else style,
                "version": prompts.version,
                "replaced": bool(settings.prompt_dir),
            },
            "data": task.source,
            "max_image_side": settings.max_image_side,
            "since": _since(store, (model.name, task.name, method), settings),
        }
        for views, entries in shown:
            plan = Plan(
                model=model.name,
                benchmark=task.benchmark,
                domain=task.domain,
                task=task.name,
                method=method,
                view="+".join(views),
                folder=folder_for(store, model.name, method),
                setup=setup,
                entries=entries,
                repeats=settings.repeats,
                primary=views[-1:] == methods.text_views(task)[:1],
                notices=[*task.notices, *[REDRAWN] * _redrawn(task, entries)],
            )
            yield Work(plan, model, task, views, prompts)


def plan_run(settings: Settings) -> list[Work]:
    """Check all input and lay out the run. Calls no model and writes nothing."""
    if not settings.models:
        return []
    models = roster.under_test(settings)
    roster.helpers(settings), own_scorer(settings)  # their faults, too, come before any call
    tasks = tasks_of(settings)
    views = {"all": None} | {view: None for t in tasks for p in t.problems for view in p.views}
    for view in set(settings.views) - views.keys():
        raise InputError(f'views: these tasks have no view "{view}". {suggest(view, views)}')
    store = Store(settings.output_dir)
    work = [w for model in models for task in tasks for w in _work(store, settings, model, task)]
    if not work:
        raise InputError("No problem has the views and modalities asked for. Widen them.")
    settings.check_only([*store.plans, *(item.plan for item in work)])
    folders: dict[str, tuple[str, bool]] = {}
    for plan in (item.plan for item in work):
        owner = (plan.model, plan.method == "cot")
        if folders.setdefault(plan.folder.casefold(), owner) != owner:
            raise InputError(f"models: two would share the folder {plan.folder}. Give one a name.")
    return work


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


def scope(work: list[Work]) -> dict[str, list[str]]:
    """The value of `only` that covers this run, and leaves others in its folder as they are."""
    names = ("model", "task", "method") if work else ()
    return {name: [*dict.fromkeys(getattr(item.plan, name) for item in work)] for name in names}
