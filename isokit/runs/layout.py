"""Which views and problems each method asks of a task. They are the same for every model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from isokit import methods, registry
from isokit.core import PAGE, PLAIN, Image, InputError, Problem, Task, listed, modality, suggest
from isokit.files import field_name
from isokit.methods.method import Method, Shown, Views
from isokit.prompts import FACTS_WITH_THE_LABEL, PAGE_TEXT
from isokit.runs.plans import Entry
from isokit.settings import Settings
from isokit.variants import drawn_for, varied

_VARIANTS_NEED = {
    **dict.fromkeys(["font", "page"], "a page, as in views: [text, page]"),
    "damage": "an image",
    "rendering": "an image that isokit can draw",
    "prompt": "a view",
}


@dataclass
class Layout:
    """For each set of views that the method shows together, the problems that have them.

    `varied` has the same for each variant and its views.
    """

    task: Task
    method: Method
    default_text: str | None
    entries: dict[tuple[str, ...], list[Entry]] = field(default_factory=dict)
    varied: dict[tuple[str, tuple[str, ...]], list[Entry]] = field(default_factory=dict)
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
        named = [*map(field_name, settings.views)]
        if "text" in named and "text" not in sides:  # it stands for the default text view
            named += map(field_name, texts[:1])
        chosen = [view for view in chosen if field_name(view) in named]
    own = {"text": [view for view in chosen if view in texts]}
    own["image"] = [view for view in chosen if view not in texts and "image" in sides[view]]
    left_out = [view for side in own.keys() - settings.modalities for view in own[side]]
    each = [view for view in chosen if view not in left_out]
    return Views(task, each, own["text"], own["image"], next(iter(texts), None))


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
    task: Task,
    method: Method,
    views: Sequence[str],
    row: int,
    variant: str = PLAIN,
    label: Problem | None = None,
) -> Entry | None:
    """None if the method passes over the problem. `label` lends it another problem's label."""
    problem = varied(task.by_row[row], views, variant)
    if problem is None or (shown := method.shows(task, problem, views)) is None:
        return None
    parts, is_page = [part for view in shown.values() for part in view], PAGE_TEXT in problem.facts
    if modality(parts) == "image" and not is_page:
        _check_needs_image(task, problem, shown)
    # Neither a picture of a text nor a damaged one stands in for a published image.
    undamaged = task.by_row[row].views if variant.startswith("damage:") else shown
    redrawn = not is_page and any(
        isinstance(part, Image) and part.origin == "drawn"
        for view in shown
        if modality(problem.views.get(view, ())) != "text"
        for part in undamaged[view]
    )
    asked = method.asks(task, problem) if method.asks else problem
    if label:
        facts = {name: v for name, v in asked.facts.items() if name not in FACTS_WITH_THE_LABEL}
        facts |= {name: v for name, v in label.facts.items() if name in FACTS_WITH_THE_LABEL}
        asked = replace(asked, truth=label.truth, kind=label.kind, facts=facts)
    return Entry.of(row, asked, parts, redrawn)


def _add_variants(layout: Layout, views: Views, settings: Settings) -> None:
    """A variant of the prompt is asked on both sides, and any other on the image side alone."""
    task, variants = layout.task, settings.chosen_variants
    text = [layout.default_text] if layout.default_text in views.texts else views.texts[:1]
    asked = [names for names in layout.entries if names[0] not in views.texts or names[0] in text]
    for row in sorted(task.by_row):
        found = {
            (variant, names): entry
            for variant in variants
            for names in asked
            if (entry := entry_of(task, layout.method, names, row, variant))
        }
        possible = [*{variant for variant, _ in found}]
        own = drawn_for(row, possible, settings.variants_each, f"{settings.seed} {task.name}")
        for key in (key for key in found if key[0] in own):
            layout.varied.setdefault(key, []).append(found[key])


def layout_of(task: Task, method: Method, settings: Settings) -> Layout:
    views, benchmark = _views(task, settings), registry.find(task.benchmark)
    layout = Layout(task, method, views.default_text)
    # A benchmark's own method may rely on its prompts, which a task beside it does not have.
    if method.name in methods.offered(settings.chosen_benchmark):
        if method.name not in (known := methods.offered(benchmark)):
            return layout
        layout.method = method = known[method.name]
    for names in method.views(views):
        entries = (entry_of(task, method, names, row) for row in sorted(task.by_row))
        if found := list(filter(None, entries)):
            layout.entries[tuple(names)] = found
    if settings.variants and method.name == benchmark.default_method:
        _add_variants(layout, views, settings)
    return layout


def _check_names(tasks: Sequence[Task], settings: Settings) -> None:
    """Raises if the parameters name a view that no task has."""
    views = {
        view: parts for task in tasks for p in task.problems for view, parts in p.views.items()
    }
    has_text = "text" in map(modality, views.values())
    names = sorted({*views, "all", *(["text", PAGE] if has_text else [])})
    for name in settings.views:
        if field_name(name) not in map(field_name, names):
            raise InputError(f'views: these tasks have no "{name}". {suggest(name, names)}')


def _check_variants(layouts: Sequence[Layout], settings: Settings) -> None:
    """Raises if one that is named can change nothing. A rare one may be drawn for no problem."""
    every = settings.model_copy(update={"variants_each": "all"})
    found = {variant for layout in layouts for variant, _ in layout.varied}
    if not found >= {*settings.chosen_variants}:
        found = {v for own in layouts for v, _ in layout_of(own.task, own.method, every).varied}
    for variant in (name for name in settings.chosen_variants if name not in found):
        needs = _VARIANTS_NEED[variant.partition(":")[0]]
        raise InputError(
            f"variants: {variant} needs {needs}, and the method "
            f"{settings.chosen_benchmark.default_method}. No task of this run has both."
        )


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
    _check_variants(layouts, settings)
    return layouts
