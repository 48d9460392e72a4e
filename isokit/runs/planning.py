"""Check a run's input, and make its plans. Nothing here calls a model or writes a file."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

from isokit import methods, registry
from isokit.core import PAGE, PLAIN, InputError, Model, Request, Task, digest, suggest
from isokit.functions import fingerprint, imported
from isokit.loaders import load_tasks
from isokit.methods import Context, Method
from isokit.methods.on_pages import with_pages
from isokit.methods.steps import rehearse
from isokit.models import catalog
from isokit.prompts import Prompts, check_folder
from isokit.runs import cluster, model_specs
from isokit.runs.journal import Record
from isokit.runs.layout import Layout, lay_out, layout_of
from isokit.runs.plans import Plan, fields_of, folder_for
from isokit.runs.revisions import Revision
from isokit.runs.store import Store
from isokit.scorers.conventions import Convention
from isokit.settings import Settings
from isokit.variants import is_of_prompt, varied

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

    `models` are by role. `context` gives the method's third argument for a row of the task.
    `rehearsed` holds the requests of its first trial, on made-up replies.
    """

    plan: Plan
    models: dict[str, Model]
    method: Method
    revision: Revision
    context: Callable[[int], Context]
    rehearsed: list[Request]

    @property
    def model(self) -> Model:
        return self.models["model"]

    def first_request(self) -> Request:
        """The first thing that the model is asked."""
        return next(iter(self.rehearsed), Request([]))


def tasks_of(settings: Settings) -> list[Task]:
    options = fields_of(settings, "max_samples", "first_rows", "seed", "level", "encoding")
    options |= fields_of(settings, "columns", "config", "split", "skip_bad_rows")
    tasks = load_tasks(
        settings.chosen_benchmark,
        settings.data,
        [imported(task) for task in settings.tasks],
        executor=cluster.executor(settings) if settings.generates else None,
        **options,
    )
    if PAGE not in settings.views:
        return tasks
    how = settings.prompt_style, settings.prompt_dir, settings.skip_bad_rows
    return [with_pages(task, *how) for task in tasks]


def applicable_methods(settings: Settings) -> list[str]:
    """Every method with a name that one of these settings' tasks can take."""
    tasks, usable = tasks_of(settings), []
    for name, method in methods.offered(settings.chosen_benchmark).items():
        with suppress(InputError):
            if any(layout_of(task, method, settings).entries for task in tasks):
                usable.append(name)
    return usable


def _setup(
    settings: Settings, layout: Layout, models: dict[str, Model], prompts: Prompts
) -> Record:
    """A part that a run does not use is left out, so that adding one changes no earlier setup."""
    model, method, benchmark = models["model"], layout.method, registry.find(layout.task.benchmark)
    style = method.name if benchmark.prompt else prompts.style
    wording = {"style": style, "version": prompts.version, "replaced": bool(settings.prompt_dir)}
    optional: Record = {"variant": model.variant, "system": settings.system}
    if second := models.get("second"):
        optional["second"] = fields_of(second, "name", "variant") | {"model": second.identity}
    if method.version != "":
        optional["method"] = fields_of(method, "kind", "about") | {
            "version": method.version or fingerprint(method.steps),
            "has_scorer": bool(method.scorer),
        }
    if benchmark.name not in registry.BUILT_IN:
        optional["benchmark"] = (benchmark.scorer or benchmark.wordings) and {"has_scorer": True}
        if benchmark.prompt:
            wording["function"] = fingerprint(benchmark.prompt)
    setup: Record = {"model": model.identity, "prompts": wording, "data": layout.task.source}
    setup["max_image_side"] = settings.max_image_side
    return setup | {name: value for name, value in optional.items() if value}


def _asks_y_first(task: Task, model: Model, settings: Settings, earlier: list[Plan]) -> bool:
    """The reference protocol reads x first. A run that was begun under it goes on under it."""
    began_x_first = earlier and "y first" not in str(earlier[-1].notices)
    is_reference = settings.protocol == "reference" if settings.protocol else began_x_first
    if is_reference and registry.find(task.benchmark).protocol:
        return False
    convention = Convention.of(str(model.identity.get("model")), settings.box_convention)
    return convention.y_first and any(problem.kind == "boxes" for problem in task.problems)


def _caveats(layout: Layout, variant: str, settings: Settings) -> dict[str, str]:
    caveats = dict(layout.task.caveats)
    if "generated" not in caveats:
        redrawn = registry.find(layout.task.benchmark).redrawn
        is_drawn = any(entry.redrawn for own in layout.entries.values() for entry in own)
        if redrawn and (is_drawn or variant.startswith("rendering:")):
            caveats["redrawn"] = redrawn
        if settings.first_rows and settings.max_samples:
            caveats["first_rows"] = FIRST_ROWS
    if settings.stop_at:
        caveats["stopped"] = STOPPED
    return caveats


class _Planner:
    """`known` has the plans of the store, and then those of this run."""

    def __init__(self, settings: Settings, tasks: list[Task]) -> None:
        self.settings, store = settings, Store(settings.output_dir)
        self.known, self.now = list(store.plans), store.journal.now()
        self.failed_starts = {run.get("failed_start") for run in store.journal.read("runs")}
        self.revisions = {id(t): Revision(store, t, partial(self._whole, t)) for t in tasks}

    def _whole(self, task: Task) -> Task:
        """With all its rows, and with pages if any run has asked for them."""
        views = [*{view for plan in self.known for view in plan.view.split("+")}]
        if not (self.settings.max_samples or PAGE in views):
            return task
        changes = {"max_samples": None, "skip_bad_rows": True, "views": views}
        every = self.settings.model_copy(update=changes)
        return next(own for own in tasks_of(every) if own.name == task.name)

    def work(self, layout: Layout, models: dict[str, Model]) -> Iterator[Work]:
        settings, task, method, model = self.settings, layout.task, layout.method, models["model"]
        benchmark, revision = registry.find(task.benchmark), self.revisions[id(task)]
        name, options = model.name, model.identity.get("options", {})
        is_greedy = not (options.get("temperature") or options.get("do_sample"))
        if (
            method.name.startswith("vote_")
            and model.identity.get("provider") == "local"
            and is_greedy
        ):
            raise InputError(f"methods: {name} gives every vote the same reply. Set temperature.")
        style = catalog.style_for(str(model.identity.get("model")), settings.prompt_style)
        group = name, task.benchmark, revision.name, method.name
        earlier = [p for p in self.known if p.group == group and not (p.imported or p.corrects)]
        y_first = _asks_y_first(task, model, settings, earlier)
        prompts = Prompts(style, settings.prompt_dir, benchmark.templates, y_first)

        def context(views: tuple, variant: str, row: int) -> Context:
            problem: Any = varied(task.by_row[row], views, variant)
            shown = method.shows(task, problem, views) or {}
            return Context(benchmark, task, problem, shown, prompts, settings.system or "")

        # These read the templates, whose version is part of the setup.
        asked = {(PLAIN, views): entries for views, entries in layout.entries.items()}
        firsts = {key: context(key[1], PLAIN, own[0].row) for key, own in asked.items()}
        for (_, views), first in firsts.items():
            first.request()
            if PAGE in views:  # as the text side does, which may be asked in another run
                first.request({}, task.problems[0])
        wording = prompts.version
        rehearsed = {key: rehearse(method, first, models) for key, first in firsts.items()}
        if method.calls and all(r.role == "model" for own in rehearsed.values() for r in own):
            models = {"model": model}
        starts = {plan.setup["since"] for plan in earlier} - self.failed_starts
        since = self.now if settings.fresh_start else max(starts, default=0)
        stopping = {"at": settings.stop_at, "seed": settings.seed} if settings.stop_at else {}
        setup = _setup(settings, layout, models, prompts) | {"since": since}
        for (variant, views), entries in (asked | layout.varied).items():
            context_of = partial(context, views, variant)
            requests = rehearsed.get((variant, views)) or [context_of(entries[0].row).request()]
            if is_of_prompt(variant) and requests == [
                context(views, PLAIN, entries[0].row).request()
            ]:
                raise InputError(
                    f"variants: {variant} changes nothing in {task.name}. That is its plain "
                    "prompt already, or its prompt does not extend a style. Leave it out."
                )
            plan = Plan(
                *group,
                task.domain,
                "+".join(views),
                folder_for(self.known, name, task.benchmark, method.name),
                setup,
                variant=variant,
                entries=entries,
                repeats=settings.repeats,
                primary=views[-1] in (layout.default_text, benchmark.image_view),
                notices=[*task.notices, *layout.notices, *([Y_FIRST] if y_first else [])],
                caveats=_caveats(layout, variant, settings),
                tags=model.tags,
                stopping=stopping,
                origin=revision.origin,
                stem=task.name,
                wording=wording,
            )
            # The data is no part of a trial's id, so unchanged problems keep their trials.
            self.known.append(plan := replace(plan, lineage=digest([plan.series, plan.experiment])))
            yield Work(plan, models, method, revision, context_of, requests)
        if earlier:
            model_specs.note_if_moved(model, earlier[-1].setup["model"])


def plan_run(settings: Settings, offline: bool = False) -> list[Work]:
    """Check all input and lay out the run.

    With `offline` its requests are for a file, so a model needs no server.
    """
    if not settings.models:
        return []
    under_test, others = model_specs.under_test(settings, offline), {}
    if settings.second_model:
        others["second"] = model_specs.model_of(settings.second_model, "second", settings, offline)
    model_specs.helpers(settings, "")  # a judge's faults, too, come before any call
    tasks = tasks_of(settings)
    check_folder(settings.prompt_dir, [task.name for task in tasks])
    layouts = lay_out(tasks, settings)
    each = (
        own for layout in layouts for own in [*layout.entries.values(), *layout.varied.values()]
    )
    if (trials := sum(map(len, each)) * len(under_test) * settings.repeats) > MAX_TRIALS:
        raise InputError(
            f"This run has {trials:,} trials, which is over the limit of {MAX_TRIALS:,}. "
            "Lower max_samples or repeats, or run fewer models at once."
        )
    planner, work = _Planner(settings, tasks), list[Work]()
    for model, layout in product(under_test, layouts):
        work += planner.work(layout, {"model": model, **others})
    # What the report is to compare, rename or group by must be there.
    settings.check_names(planner.known)
    columns = {f"meta_{name}" for task in tasks for p in task.problems for name in p.meta}
    for column in (*(settings.group_by or ()), *(each.by for each in settings.contrasts or ())):
        if column.startswith("meta_") and column not in columns:
            raise InputError(f'group_by: the data has no "{column}". {suggest(column, columns)}')
    return work
