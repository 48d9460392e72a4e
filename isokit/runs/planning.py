"""Check a run's input, and make its plans. Nothing here calls a model or writes a file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from isokit import methods, registry
from isokit.core import InputError, Model, Request, Task, digest, suggest
from isokit.functions import fingerprint, imported
from isokit.loaders import load_tasks
from isokit.methods import Context, Method
from isokit.methods.steps import rehearse
from isokit.models import catalog
from isokit.prompts import Prompts, check_folder
from isokit.runs import cluster, model_specs
from isokit.runs.layout import Layout, check_names, lay_out, passed_over
from isokit.runs.plans import Plan, folder_for
from isokit.runs.revisions import Revision
from isokit.runs.store import Store
from isokit.scorers.conventions import Convention
from isokit.setting_types import several
from isokit.settings import Settings

MAX_TRIALS = 5_000_000
Y_FIRST = (
    "Boxes are asked for with y first, as they are read. Scores that read x first do not apply."
)
STOPPED = (
    "A run with stop_at ends when its gap is known. So only its overall gap has an interval, it "
    "has no p, and the estimate of the gap tends to be too large."
)
FIRST_ROWS = "These are the first rows of each task, which are no random sample of it."


@dataclass(frozen=True)
class Work:
    """A plan, with all that is needed to carry it out.

    `models` are by role. `rehearsed` holds the requests of its first trial, on made-up replies.
    """

    plan: Plan
    models: Mapping[str, Model]
    method: Method
    revision: Revision
    prompts: Prompts
    system: str
    rehearsed: Sequence[Request] = ()

    @property
    def model(self) -> Model:
        return self.models["model"]

    @property
    def task(self) -> Task:
        return self.revision.task

    def context(self, row: int) -> Context:
        task, views = self.task, self.plan.view.split("+")
        problem = task.by_row[row].in_view(*views)
        shown = self.method.shows(task, problem, views) or {}
        benchmark = registry.find(task.benchmark)
        return Context(benchmark, task, problem, shown, self.prompts, self.system)

    def first_request(self) -> Request:
        """The first thing that the model is asked."""
        return self.rehearsed[0] if self.rehearsed else Request([])


def tasks_of(settings: Settings) -> list[Task]:
    many = settings.generates and (settings.max_samples or 0) > 1
    names = {"max_samples", "seed", "level", "encoding", "first_rows"}
    names |= {"columns", "config", "split", "skip_bad_rows"}
    return load_tasks(
        settings.chosen_benchmark,
        settings.data,
        [imported(task) for task in settings.tasks],
        executor=cluster.executor(settings) if many else None,
        **settings.model_dump(include=names),
    )


def _whole_task(settings: Settings, task: Task) -> Task:
    if not settings.max_samples:
        return task
    every = tasks_of(settings.model_copy(update={"max_samples": None, "skip_bad_rows": True}))
    return next(own for own in every if (own.benchmark, own.name) == (task.benchmark, task.name))


def applicable_methods(settings: Settings) -> list[str]:
    """Every method with a name that one of these settings' tasks can take."""
    tasks, usable = tasks_of(settings), []
    for name in methods.offered(settings.chosen_benchmark):
        with_it = settings.model_copy(update={"methods": [name]})
        try:
            usable += [name for task in tasks if lay_out(task, with_it)[0].entries][:1]
        except InputError:
            continue
    return usable


def _setup(work: Work, settings: Settings, since: float) -> dict[str, Any]:
    """A part that a run does not use is left out, so that adding one changes no earlier setup."""
    model, method, benchmark = work.model, work.method, registry.find(work.task.benchmark)
    style = method.name if benchmark.prompt else work.prompts.style
    prompts = {
        "style": style,
        "version": work.prompts.version,
        "replaced": bool(settings.prompt_dir),
    }
    setup = {"model": model.identity, "prompts": prompts, "data": work.task.source}
    setup |= {"max_image_side": settings.max_image_side, "since": since}
    optional: dict[str, Any] = {"variant": model.variant, "system": work.system}
    if second := work.models.get("second"):
        optional["second"] = {
            "name": second.name,
            "model": second.identity,
            "variant": second.variant,
        }
    if method.version != "":
        optional["method"] = {
            "version": method.version or fingerprint(method.steps),
            "kind": method.kind,
            "about": method.about,
            "has_scorer": bool(method.scorer),
        }
    if benchmark.name not in registry.BUILT_IN:
        optional["benchmark"] = (benchmark.scorer or benchmark.wordings) and {"has_scorer": True}
        prompts |= {"function": fingerprint(benchmark.prompt)} if benchmark.prompt else {}
    return setup | {name: value for name, value in optional.items() if value}


def _asks_y_first(task: Task, model: Model, settings: Settings, earlier: Sequence[Plan]) -> bool:
    """The reference protocol reads x first. A run that was begun under it goes on under it."""
    if registry.find(task.benchmark).protocol:
        began_x_first = earlier and not any("y first" in text for text in earlier[-1].notices)
        if settings.protocol == "reference" or (began_x_first and not settings.protocol):
            return False
    convention = Convention.of(str(model.identity.get("model")), settings.box_convention)
    return convention.y_first and any(problem.kind == "boxes" for problem in task.problems)


def _caveats(task: Task, layout: Layout, settings: Settings) -> dict[str, str]:
    is_redrawn = any(entry.redrawn for entries in layout.entries.values() for entry in entries)
    is_made_up = "generated" in task.caveats
    caveats = {
        "redrawn": is_redrawn and not is_made_up and registry.find(task.benchmark).redrawn,
        "first_rows": settings.first_rows
        and settings.max_samples
        and not is_made_up
        and FIRST_ROWS,
        "stopped": settings.stop_at and STOPPED,
    }
    return {**task.caveats, **{kind: str(text) for kind, text in caveats.items() if text}}


def _work(
    settings: Settings, models: Mapping[str, Model], style: str, layout: Layout, revision: Revision
) -> Iterator[Work]:
    task, method, model, stored = layout.task, layout.method, models["model"], revision.store
    benchmark = registry.find(task.benchmark)
    # In a sweep of styles each one is a row of its own in the tables.
    name = f"{model.name} ({style})" if isinstance(settings.prompt_style, list) else model.name
    if style == "auto":
        style = "bare" if catalog.is_tiny(str(model.identity.get("model"))) else "short"
    group = name, task.benchmark, revision.name, method.name
    earlier = [plan for plan in stored.plans if plan.group == group and not plan.imported]
    since = earlier[-1].setup["since"] if earlier else 0
    since = stored.journal.now() if settings.fresh_start else since
    y_first = _asks_y_first(task, model, settings, earlier)
    prompts = Prompts(style, settings.prompt_dir, benchmark.templates, y_first)
    caveats, drafts, wording = _caveats(task, layout, settings), [], ""
    for views, entries in layout.entries.items():
        plan = Plan(
            model=name,
            benchmark=task.benchmark,
            domain=task.domain,
            task=revision.name,
            method=method.name,
            view="+".join(views),
            folder=folder_for(stored.plans, name, task.benchmark, method.name),
            setup={},
            entries=entries,
            repeats=settings.repeats,
            primary=views[-1] in (layout.default_text, benchmark.image_view),
            notices=[*task.notices, *layout.notices, *[Y_FIRST] * y_first],
            caveats=caveats,
            tags=model.tags,
            stopping={"at": settings.stop_at, "seed": settings.seed} if settings.stop_at else {},
            origin=revision.origin,
            stem=task.name,
        )
        work = Work(plan, models, method, revision, prompts, settings.system or "")
        # These read the templates, whose version is part of the setup.
        work.context(entries[0].row).request()
        wording = wording or prompts.version
        drafts.append(
            replace(work, rehearsed=rehearse(method, work.context(entries[0].row), models))
        )
    if method.calls and all(r.role == "model" for work in drafts for r in work.rehearsed):
        models = {"model": model}
    for work in (replace(work, models=models) for work in drafts):
        plan = replace(work.plan, setup=_setup(work, settings, since), wording=wording)
        # If only the data differs, unchanged problems keep their trials. Not so with a user's
        # method, which may use the task's other problems.
        alike = [
            old for old in earlier if (old.view, old.experiment) == (plan.view, plan.experiment)
        ]
        if alike and ("method" not in plan.setup or digest(alike[-1].setup) == digest(plan.setup)):
            plan = replace(plan, lineage=alike[-1].id_seed)
        yield replace(work, plan=replace(plan, lineage=plan.id_seed))


def _check_names(settings: Settings, plans: Sequence[Plan], work: Sequence[Work]) -> None:
    """What the report is to compare, group by or rename must be there."""
    settings.check_names(plans)
    columns = {
        f"meta_{n}" for item in work for entry in item.plan.entries for n in entry.problem.meta
    }
    for column in (*(settings.group_by or ()), *(each.by for each in settings.contrasts or ())):
        if column.startswith("meta_") and column not in columns:
            raise InputError(
                f'group_by: the data has no "{column}". {suggest(column, sorted(columns))}'
            )
    owners: dict[str, str] = {}
    for plan in (item.plan for item in work):
        if owners.setdefault(plan.folder.casefold(), plan.model) != plan.model:
            raise InputError(f"models: two would share the folder {plan.folder}. Give one a name.")


def plan_run(settings: Settings, offline: bool = False) -> list[Work]:
    """Check all input and lay out the run.

    With `offline` its requests are for a file, so a model needs no server.
    """
    if not settings.models:
        return []
    under_test, others = model_specs.under_test(settings, offline), {}
    if settings.second_model:
        others["second"] = model_specs.model_of(settings.second_model, "second", settings, offline)
    if settings.judge:  # its faults, too, come before any call
        model_specs.model_of(settings.judge, "judge", settings)
    tasks = tasks_of(settings)
    check_names(tasks, settings)
    check_folder(settings.prompt_dir, [task.name for task in tasks])
    layouts = passed_over(
        [layout for task in tasks for layout in lay_out(task, settings)], settings
    )
    styles = several(settings.prompt_style)
    problems = sum(len(entries) for layout in layouts for entries in layout.entries.values())
    if (count := problems * len(under_test) * settings.repeats * len(styles)) > MAX_TRIALS:
        raise InputError(
            f"This run has {count:,} trials, which is over the limit of {MAX_TRIALS:,}. "
            "Lower repeats or max_samples, or run fewer models at a time."
        )
    store = Store(settings.output_dir)
    revisions = {id(t): Revision(store, t, partial(_whole_task, settings, t)) for t in tasks}
    work = [
        item
        for model in under_test
        for style in styles
        for layout in layouts
        for item in _work(
            settings, {"model": model, **others}, style, layout, revisions[id(layout.task)]
        )
    ]
    if not work:
        raise InputError("No problem has the views and modalities asked for. Widen them.")
    _check_names(settings, [*store.plans, *(item.plan for item in work)], work)
    return work
