"""The data browser: one problem at a time, with all its views side by side."""

from collections.abc import Iterator
from typing import Any

from markupsafe import Markup

from isokit import registry
from isokit.core import Image, Problem, Task
from isokit.loaders import hub
from isokit.methods.image_use import asked_of
from isokit.reports.html.cards import exact, heading
from isokit.reports.html.elements import tag
from isokit.reports.html.markup import typeset
from isokit.reports.html.pictures import picture
from isokit.runs.planning import tasks_of
from isokit.settings import Settings
from isokit.widgets.frontend import Shown

GENERATED_ROWS = 10


def _load(settings: Settings, tasks: list[Any]) -> dict[str, Task]:
    rows = settings.max_samples or (
        GENERATED_ROWS if settings.generates and not settings.tasks else None
    )
    changes = {"tasks": tasks, "max_samples": rows, "cluster": None}
    return {task.name: task for task in tasks_of(settings.model_copy(update=changes))}


def _view(task: Task, problem: Problem, view: str) -> Iterator[Markup]:
    truth = problem.truth if problem.kind == "boxes" else ()
    yield tag("b", view)
    if (question := problem.in_view(view).question) != problem.question:
        yield tag("p", typeset(question))
    for part in problem.views[view]:
        if not isinstance(part, Image):
            if view == "latex":
                yield typeset(part if "$" in part or "\\[" in part else f"$${part}$$")
            yield exact(part)
        elif part.origin == "url":
            yield tag("p.dim", "This image is on the web. A run fetches it; browsing does not.")
        else:
            yield picture(part.load, truth)
            truth = ()  # boxes are on the first image
            if part.origin == "drawn" and "generated" not in task.caveats:
                yield tag("p.dim", registry.find(task.benchmark).redrawn)


class Browser(Shown):
    """`problem` is the one in view, at `position` in its `task`."""

    def __init__(self, settings: Settings) -> None:
        self.open(settings)

    def open(self, settings: Settings) -> None:
        """Generated and hub tasks load one by one as they are picked. A fault changes nothing."""
        known = settings.chosen_benchmark.tasks
        is_lazy = known and not settings.tasks and (settings.generates or hub.is_hub(settings.data))
        self._tasks = _load(settings, list(known[:1]) if is_lazy else settings.tasks)
        self.settings, self.names = settings, list(known if is_lazy else self._tasks)
        self.go(self.names[0])

    def go(self, task: str, position: int = 0) -> None:
        if task not in self._tasks:
            self._tasks |= _load(self.settings, [task])
        self.task, self.position = self._tasks[task], position

    @property
    def problem(self) -> Problem:
        return self.task.problems[self.position]

    def html(self) -> Markup:
        task, problem = self.task, self.problem
        return tag(
            "div",
            heading(problem.id, problem.truth),
            tag("pre", typeset(problem.question or asked_of(task, problem))),
            tag("ol", *(tag("li", typeset(option)) for option in problem.options), type="A"),
            tag(
                "div.columns", *(tag("div", *_view(task, problem, view)) for view in problem.views)
            ),
            tag("p.dim", " ".join(dict.fromkeys([*task.notices, *task.caveats.values()]))),
        )
