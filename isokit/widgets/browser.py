"""The data browser: one problem at a time, with all its views side by side."""

from collections.abc import Iterator
from functools import cached_property

from ipywidgets import HTML, Dropdown

from isokit import registry
from isokit.core import PAGE, PLAIN, Problem, Task
from isokit.loaders import hub
from isokit.methods import Context
from isokit.methods.image_use import asked_of
from isokit.models import catalog
from isokit.prompts import Prompts
from isokit.reports.html.cards import exact, heading
from isokit.reports.html.elements import tag
from isokit.reports.html.markup import typeset
from isokit.reports.html.pictures import picture
from isokit.runs.planning import tasks_of
from isokit.settings import Settings
from isokit.variants import DAMAGE, is_of_prompt, varied
from isokit.widgets.controls import Panel, Shown, box, offer, text_box


def _load(settings: Settings, tasks: list) -> dict[str, Task]:
    found = tasks_of(settings.model_copy(update={"tasks": tasks}))
    return {task.name: task for task in found}


class Browser(Shown):
    """`problem` is the one in view, at `position` among the `count` of its `task`."""

    def __init__(self, settings: Settings) -> None:
        self.open(settings)

    def open(self, settings: Settings) -> None:
        """Generated and hub tasks load one by one as they are picked. A fault changes nothing."""
        known = list(settings.chosen_benchmark.tasks)
        is_lazy = known and not settings.tasks and (settings.generates or hub.is_hub(settings.data))
        self.tasks = _load(settings, known[:1] if is_lazy else settings.tasks)
        self.settings, self.names = settings, known if is_lazy else list(self.tasks)
        self.pick(self.names[0])

    def pick(self, name: str) -> None:
        if name not in self.tasks:
            self.tasks |= _load(self.settings, [name])
        self.task = self.tasks[name]
        self.count = len(self.task.problems)
        self.move(0)

    def move(self, position: int) -> None:
        self.position, self.problem = position, self.task.problems[position]

    def _parts(self, problem: Problem, view: str, variant: str = PLAIN) -> Iterator[str]:
        task = self.task
        truth = problem.truth if problem.kind == "boxes" else ()
        if (question := problem.in_view(view).question) != self.problem.question:
            yield tag("p", typeset(question))
        for part in problem.views[view]:
            if isinstance(part, str):
                if view == "latex":
                    yield typeset(part if "$" in part else f"$${part}$$")
                yield exact(part)
            elif part.origin == "url":
                yield tag("p.dim", "This image is on the web. A run fetches it; browsing does not.")
            else:
                yield picture(part.load, None, truth)
                truth = ()  # boxes are on the first image
                is_ours = part.origin == "drawn" and view != PAGE and variant not in DAMAGE
                if is_ours and "generated" not in task.caveats:
                    yield tag("p.dim", registry.find(task.benchmark).redrawn)

    def _variants(self) -> Iterator[str]:
        """Each variant of the settings that can change this problem. A run draws a few of them."""
        for variant in self.settings.chosen_variants:
            for view in self.problem.views:
                if problem := varied(self.problem, [view], variant):
                    if is_of_prompt(variant):
                        yield tag("div", tag("b", variant), exact(self._prompt(problem)))
                        break
                    parts = self._parts(problem, view, variant)
                    yield tag("div", tag("b", f"{view}, {variant}"), *parts)

    def _prompt(self, problem: Problem) -> str:
        benchmark, settings = registry.find(self.task.benchmark), self.settings
        model = str(next(iter(settings.models), ""))
        style = catalog.style_for(model, settings.prompt_style)
        prompts = Prompts(style, settings.prompt_dir, benchmark.templates)
        return Context(benchmark, self.task, problem, {}, prompts).request().text

    def html(self) -> str:
        task, problem = self.task, self.problem
        views = (tag("div", tag("b", view), *self._parts(problem, view)) for view in problem.views)
        return tag(
            "div",
            heading(problem.id, problem.truth),
            tag("p.text", typeset(problem.question or asked_of(task, problem))),
            tag("ul", *(tag("li", typeset(option)) for option in problem.options)),
            tag("div.columns", *views),
            tag("div.columns", *self._variants()),
            tag("p.dim", " ".join(task.notices)),
        )

    @cached_property
    def view(self) -> Panel:
        def open_data(_: object) -> None:
            kept = self.settings.model_dump(include={"max_samples", "seed", "level", "columns"})
            picked = {"benchmark": registry.find(benchmark.value), "data": data.value}
            self.open(Settings.check(kept | picked, "Data"))

        def draw() -> None:
            titles = {known.title or known.name: known.name for known in registry.known()}
            offer(benchmark, titles, self.settings.chosen_benchmark.name)
            data.value = self.settings.data if isinstance(self.settings.data, str) else ""
            offer(task, {name: name for name in self.names}, self.task.name)
            page.value = self.html()

        panel, page = Panel(), HTML()
        benchmark = panel.watch(Dropdown(description="Benchmark"), open_data)
        data = panel.watch(text_box("Data: generated, hub or a path"), open_data)
        task = panel.watch(Dropdown(description="Task"), self.pick)
        panel.draws.append(draw)
        return panel.lay_out(
            box("row", benchmark, data, task, panel.pager(self)), panel.message, page
        )
