"""Which views and problems each method asks of a task. They are the same for every model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from isokit import methods, registry
from isokit.core import Image, InputError, Problem, Task, listed, modality, suggest
from isokit.files import field_name
from isokit.methods.method import Method, Shown, Views
from isokit.prompts import FACTS_WITH_THE_LABEL
from isokit.runs.plans import Entry
from isokit.settings import Settings


@dataclass
class Layout:
    """For each set of views that the method shows together, the problems that have them."""

    task: Task
    method: Method
    default_text: str | None
    entries: dict[tuple[str, ...], list[Entry]] = field(default_factory=dict)
    notices: Sequence[str] = ()


def _views(task: Task, settings: Settings) -> Views:
    benchmark, sides = registry.find(task.benchmark), dict[str, set[str]]()
    for problem in task.problems:
        for view, parts in problem.views.items():
            sides.setdefault(view, set()).add(modality(parts))
    texts = [view for view in sides if "text" in sides[view]]
    chosen = texts if settings.views or benchmark.asks_every_view else texts[:1]
    chosen = chosen + [view for view in sides if view not in texts]
    if settings.views and "all" not in settings.views:
        chosen = [view for view in chosen if field_name(view) in map(field_name, settings.views)]
    own = {"text": [view for view in chosen if view in texts]}
    own["image"] = [view for view in chosen if view not in texts and "image" in sides[view]]
    left_out = [view for side in own.keys() - settings.modalities for view in own[side]]
    each = [view for view in chosen if view not in left_out]
    renderings = settings.renderings or benchmark.renderings
    return Views(task, each, own["text"], own["image"], next(iter(texts), None), renderings)


def _check_needs_image(task: Task, problem: Problem, shown: Shown) -> None:
    """An image proves nothing if the question also holds the text that the image stands for."""
    question = " ".join(problem.question.split()).casefold()
    for view, parts in problem.views.items():
        text = " ".join(" ".join(map(str, parts)).split()).casefold()
        # A word or two may be in the question by chance, unless they are what was typeset.
        is_telling = text == question or text.count(" ") > 2 or (view in shown and len(text) > 2)
        if text and is_telling and text in question:
            raise InputError(
                f"{task.name}, problem {problem.id}: its question holds all of its text view "
                f'"{view}", so a model could answer the image trial without looking. Keep in the '
                "question only what both sides are told, and the rest in the text view."
            )


def entry_of(
    task: Task, method: Method, views: Sequence[str], row: int, label: Problem | None = None
) -> Entry | None:
    """None if the method passes over the problem. `label` lends it another problem's label."""
    problem = task.by_row[row].in_view(*views)
    if (shown := method.shows(task, problem, views)) is None:
        return None
    parts = [part for view in shown.values() for part in view]
    if modality(parts) == "image":
        _check_needs_image(task, problem, shown)
    # A picture of a text view stands in for no published image.
    redrawn = any(
        isinstance(part, Image) and part.origin == "drawn"
        for view, own in shown.items()
        if modality(problem.views.get(view, ())) != "text"
        for part in own
    )
    asked = method.asks(task, problem) if method.asks else problem
    if label:
        facts = {name: v for name, v in asked.facts.items() if name not in FACTS_WITH_THE_LABEL}
        facts |= {name: v for name, v in label.facts.items() if name in FACTS_WITH_THE_LABEL}
        asked = replace(asked, truth=label.truth, kind=label.kind, facts=facts)
    return Entry.of(row, asked, parts, redrawn)


def layout_of(task: Task, method: Method, settings: Settings) -> Layout:
    views, benchmark = _views(task, settings), settings.chosen_benchmark
    layout = Layout(task, method, views.default_text)
    # A benchmark's own method may rely on its prompts, which a task beside it does not have.
    is_its_own = method.name in methods.offered(benchmark) and method not in methods.GENERAL
    for names in [] if is_its_own and task.benchmark != benchmark.name else method.views(views):
        entries = (entry_of(task, method, names, row) for row in sorted(task.by_row))
        if found := list(filter(None, entries)):
            layout.entries[tuple(names)] = found
    return layout


def _check_names(tasks: Sequence[Task], settings: Settings) -> None:
    """Raises if the parameters name a view or a rendering that no task has."""
    views = sorted({view for task in tasks for problem in task.problems for view in problem.views})
    known = {"views": [*views, "all"], "renderings": settings.chosen_benchmark.renderings}
    for parameter, names in known.items():
        for name in getattr(settings, parameter):
            if field_name(name) not in map(field_name, names):
                raise InputError(
                    f'{parameter}: these tasks have no "{name}". {suggest(name, names)}'
                )
    if settings.renderings and all(m.kind != "rendering" for m in settings.chosen_methods):
        raise InputError("renderings: only the method rerendered uses them. Add it to methods.")


def lay_out(tasks: Sequence[Task], settings: Settings) -> list[Layout]:
    """With a notice for each method that some tasks cannot take. Raises if none can."""
    _check_names(tasks, settings)
    layouts = []
    for task in tasks:
        benchmark = registry.find(task.benchmark)
        chosen = settings.chosen_methods or methods.resolve([benchmark.default_method], benchmark)
        layouts += [layout_of(task, method, settings) for method in chosen]
    for layout in layouts:
        method = layout.method
        own = [each for each in layouts if each.method.name == method.name]
        lacking = [each.task.name for each in own if not each.entries]
        needs = f"{method.name} needs {method.needs}"
        if len(lacking) == len(own):
            raise InputError(
                f"methods: {needs}, and no task has that in the views and modalities asked for."
            )
        if lacking and method is not methods.DIRECT:
            layout.notices = [f"{needs}, so it passes over {listed(lacking)}."]
    return layouts
