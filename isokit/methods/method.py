"""A method is a value: a name, the views that it takes, and a function that yields requests."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Literal

from isokit.benchmark import Benchmark
from isokit.core import InputError, Part, Problem, Reply, Request, Task, suggest
from isokit.functions import takes_context
from isokit.prompts import PAGE_TEXT, Prompts
from isokit.scorers.reading import read_reply

# What a model is shown of a problem, by view.
Shown = Mapping[str, Sequence[Part]]
# A method is sent the reply to each request that it yields, and returns what is to be scored.
Asking = Generator[Request, Reply, Reply | str]
Kind = Literal["method", "control", "transcript"]


@dataclass(frozen=True)
class Views:
    """The names of a task's views, as far as the run's parameters choose them.

    `each` has those of every modality that is asked. `default_text` is there whatever is chosen.
    """

    task: Task
    each: Sequence[str]
    texts: Sequence[str]
    images: Sequence[str]
    default_text: str | None


@dataclass(frozen=True, slots=True)
class Context:
    """A method's third argument: the trial's task, and the means to write other requests."""

    benchmark: Benchmark
    task: Task
    problem: Problem
    shown: Shown
    prompts: Prompts
    system: str = ""

    def others(self) -> Iterator[Problem]:
        """The task's other problems, in order."""
        return (other for other in self.task.problems if other.id != self.problem.id)

    def request(
        self, view: str | Shown | None = None, problem: Problem | None = None, **values: Any
    ) -> Request:
        """What `direct` would send for a view of a problem. By default both are the trial's.

        `view` is a name, or parts of your own by name. `values` reach the templates.
        """
        if view is None and problem is None:
            view = self.shown
        problem = problem or self.problem
        if not isinstance(view, Mapping):
            names = list(self.shown) if view is None else [view]
            if absent := [name for name in names if name not in problem.views]:
                raise InputError(
                    f'{self.task.name}, problem {problem.id} has no view "{absent[0]}". '
                    + suggest(absent[0], problem.views)
                )
            view = {name: problem.views[name] for name in names}
            problem = problem.in_view(*names)
        if PAGE_TEXT in problem.facts:
            request = Request(self.prompts.parts("page", problem, view, **values))
        elif self.benchmark.prompt:
            request = self.benchmark.prompt(problem, view, self.prompts, **values)
        else:
            template = self.prompts.of_task(self.task.name)
            request = Request(self.prompts.parts(template, problem, view, **values))
        if not self.system:
            return request
        return replace(request, system=f"{self.system}\n\n{request.system}".strip())

    def answer(self, reply: Reply) -> Any:
        """What the rules read in a reply to this problem, or None."""
        return read_reply(self.problem, reply, self.benchmark.wordings).answer


def every_view(views: Views) -> list[list[str]]:
    return [[view] for view in views.each]


def as_it_is(task: Task, problem: Problem, views: Sequence[str]) -> Shown | None:
    if not set(views) <= problem.views.keys():
        return None
    return {view: problem.views[view] for view in views}


@dataclass(frozen=True, eq=False)
class Method:
    """`steps` is a generator function of `(request, problem)`, and perhaps of a `Context`.

    `request` is what `direct` would send. A plain function in `methods` becomes one of these.
    """

    name: str
    steps: Callable[..., Asking]
    _: KW_ONLY

    # The views that are shown together, for each plan of a task.
    views: Callable[[Views], Sequence[Sequence[str]]] = every_view
    # What is shown of a problem in those views. None passes over it, for want of `needs`.
    shows: Callable[[Task, Problem, Sequence[str]], Shown | None] = as_it_is
    needs: str = "a view"
    # The calls of a trial. None: as many as it makes when it is tried on made-up replies.
    calls: int | None = None

    # Whether its last reply is always the one to score, so that an import can finish a trial.
    scores_last: bool = False
    # A control is no attempt to do well. A transcript's score is no accuracy on the task.
    kind: Kind = "method"
    # One sentence for the notes of a table, and for the methods paragraph.
    about: str = ""
    # For one that asks something other than the problem's question: that problem, and its scorer.
    asks: Callable[[Task, Problem], Problem] | None = None
    scorer: Callable[..., Any] | None = None
    # Another version is another experiment. None: the code of `steps`. Empty: it never changes.
    version: str | None = None

    @cached_property
    def _takes_context(self) -> bool:
        return takes_context(self.steps)

    def start(self, context: Context) -> Asking:
        request = context.request()
        if self._takes_context:
            return self.steps(request, context.problem, context)
        return self.steps(request, context.problem)


def without_views_in_facts(problem: Problem) -> Problem:
    """A template may print a fact that is also a view, which some methods must withhold."""
    withheld = dict.fromkeys(problem.facts.keys() & problem.views.keys(), "(left out)")
    return replace(problem, facts={**problem.facts, **withheld})
