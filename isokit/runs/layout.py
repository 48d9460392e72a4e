"""Which views and problems each method asks of a task. They are the same for every model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from isokit import methods, registry
from isokit.core import Image, InputError, Problem, Task, listed, modality, suggest
from isokit.files import field_name
from isokit.methods import Method, Views
from isokit.methods.method import Shown
from isokit.prompts import FACTS_WITH_THE_LABEL
from isokit.runs.plans import Entry
from isokit.settings import Settings


@dataclass(frozen=True)
class Layout:
    """For each set of views that the method shows together, the problems that have them."""

    task: Task
    method: Method
    entries: dict[tuple[str, ...], list[Entry]]
    default_text: str | None
    notices: Sequence[str] = ()


def _view_names(task: Task, wanted: str | None = None) -> list[str]:
    names = (
        name
        for problem in task.problems
        for name, parts in problem.views.items()
        if wanted is None or modality(parts) == wanted
    )
    return list(dict.fromkeys(names))


def _views(task: Task, settings: Settings) -> Views:
    benchmark = registry.find(task.benchmark)
    texts = _view_names(task, "text")
    default_text = next(iter(texts), None)
    others = [view for view in _view_names(task) if view not in texts]
    if settings.views and "all" not in settings.views:
        named = {*map(field_name, settings.views)}
        texts = [view for view in texts if field_name(view) in named]
        others = [view for view in others if field_name(view) in named]
    elif not settings.views and not benchmark.asks_every_view:
        texts = texts[:1]
    pictured = _view_names(task, "image")
    images = [view for view in others if view in pictured]
    each = texts + others
    for side, views in (("text", texts), ("image", images)):
        if side not in settings.modalities:
            each = [view for view in each if view not in views]
    renderings = list(dict.fromkeys(settings.renderings or benchmark.renderings))
    return Views(task, each, texts, images, default_text, renderings)


def _check_shows_more(task: Task, problem: Problem, shown: Shown) -> None:
    """An image proves nothing if the question also holds the text that the image stands for."""
    question = " ".join(problem.question.split()).casefold()
    for view, parts in problem.views.items():
        text = " ".join(" ".join(map(str, parts)).split()).casefold()
        is_pictured = view in shown and len(text) > 2
        is_telling = text == question or text.count(" ") > 2 or is_pictured
        if modality(parts) == "text" and text and is_telling and text in question:
            raise InputError(
                f"{task.name}, problem {problem.id}: its question holds all of its text view "
                f'"{view}", so a model could answer the image trial without looking. Keep in the '
                "question only what both sides are told, and the rest in the text view."
            )


def entry_of(
    task: Task, method: Method, views: Sequence[str], row: int, label: Problem | None = None
) -> Entry | None:
    """None if the method passes over the problem. `label` lends it another label."""
    problem = task.by_row[row].in_view(*views)
    if (shown := method.shows(task, problem, views)) is None:
        return None
    parts = [part for view in shown.values() for part in view]
    if modality(parts) == "image":
        _check_shows_more(task, problem, shown)
    # A picture of a text view stands in for no published image.
    redrawn = any(
        isinstance(part, Image) and part.origin == "drawn"
        for view, own in shown.items()
        if modality(problem.views.get(view, ())) != "text"
        for part in own
    )
    asked = method.asks(task, problem) if method.asks else problem
    if label:
        facts = {name: label.facts[name] for name in label.facts.keys() & FACTS_WITH_THE_LABEL}
        asked = replace(asked, truth=label.truth, kind=label.kind, facts={**asked.facts, **facts})
    return Entry.of(row, asked, parts, redrawn)


def _entries(task: Task, method: Method, views: Sequence[str]) -> list[Entry]:
    return list(filter(None, (entry_of(task, method, views, row) for row in sorted(task.by_row))))


def _is_anothers(method: Method, task: Task, settings: Settings) -> bool:
    """A benchmark's own method may rely on its prompts, which a task beside it does not have."""
    benchmark = settings.chosen_benchmark
    own = method.name in methods.offered(benchmark) and method not in methods.GENERAL
    return own and task.benchmark != benchmark.name


def lay_out(task: Task, settings: Settings) -> list[Layout]:
    benchmark, views = registry.find(task.benchmark), _views(task, settings)
    layouts = []
    for method in settings.chosen_methods or methods.resolve([benchmark.default_method], benchmark):
        view_sets = [] if _is_anothers(method, task, settings) else method.views(views)
        entries = {tuple(names): _entries(task, method, names) for names in view_sets}
        entries = {names: found for names, found in entries.items() if found}
        layouts.append(Layout(task, method, entries, views.default_text))
    return layouts


def check_names(tasks: Sequence[Task], settings: Settings) -> None:
    """Raises if the parameters name a view or a rendering that no task has."""
    views = list(dict.fromkeys(["all", *(view for task in tasks for view in _view_names(task))]))
    if unknown := [
        view for view in settings.views if field_name(view) not in map(field_name, views)
    ]:
        hint = suggest(unknown[0], views)
        raise InputError(f'views: these tasks have no view "{unknown[0]}". {hint}')
    renderings = settings.chosen_benchmark.renderings
    if unknown := [name for name in settings.renderings if name not in renderings]:
        hint = suggest(unknown[0], renderings) if renderings else "This benchmark has none."
        raise InputError(f'renderings: no rendering "{unknown[0]}". {hint}')
    if settings.renderings and all(m.kind != "rendering" for m in settings.chosen_methods):
        raise InputError("renderings: only the method rerendered uses them. Add it to methods.")


def passed_over(layouts: Sequence[Layout], settings: Settings) -> list[Layout]:
    """With a notice for each method that some tasks cannot take. Raises if none can."""
    notes = {}
    for method in settings.chosen_methods:
        own = [layout for layout in layouts if layout.method.name == method.name]
        lacking = [layout.task.name for layout in own if not layout.entries]
        if not lacking or method is methods.DIRECT:
            continue
        needs = f"{method.name} needs {method.needs}"
        if len(lacking) == len(own):
            fix = "other tasks or views" if settings.views else "other tasks"
            raise InputError(f"methods: {needs}, and no task has that. Drop it, or choose {fix}.")
        notes[method.name] = [f"{needs}, so it passes over {listed(lacking)}."]
    return [replace(layout, notices=notes.get(layout.method.name, ())) for layout in layouts]
