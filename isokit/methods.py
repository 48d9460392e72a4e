"""Ways to put a problem to a model. Each yields requests and returns the reply to score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from isokit.core import InputError, Part, Problem, Reply, Request, Steps, Task, modality
from isokit.prompts import Prompts

METHODS = {
    "isobench": (
        *("direct", "combination", "scratchpad"),
        *("blind", "typeset", "transcribe", "rerendered"),
    ),
    "visreason": ("nocot", "cot"),
}
# The calls that a trial takes. Only the first of scratchpad's two holds an image.
CALLS = {method: 1 + (method == "scratchpad") for known in METHODS.values() for method in known}
# What a task must have for a method to apply to it.
NEEDS = {
    "combination": "an image and a text view",
    "scratchpad": "an image",
    "blind": "a view to leave out",
    "typeset": "a text view",
    "transcribe": "an image of a graph or a chess board",
    "rerendered": "an image that isokit can draw",
}
NO_VIEW = "none"


def text_views(task: Task) -> list[str]:
    """The task's text views, the default first."""
    views = (
        view for p in task.problems for view, parts in p.views.items() if modality(parts) == "text"
    )
    return list(dict.fromkeys(views))


def _typeset(task: Task, problem: Problem, view: str) -> Sequence[Part]:
    from isokit.generators.typeset import typeset

    try:
        return [typeset("\n".join(map(str, problem.views[view])))]
    except InputError as error:
        where = f'typeset: the view "{view}" of {task.name}, problem {problem.id}'
        raise InputError(f"{where}: {error}") from None


def shown(
    method: str, task: Task, problem: Problem, views: list[str]
) -> dict[str, Sequence[Part]] | None:
    """What a method shows of a problem, by view. None if the problem lacks what that takes."""
    if method == "blind":
        return {} if any(problem.views.values()) else None
    if method == "rerendered":
        view, _, rendering = views[0].rpartition(":")
        parts = problem.views.get(view, ())
        drawn = [p.rerender(rendering) for p in parts if not isinstance(p, str) and p.rerender]
        return {view: drawn} if parts and len(drawn) == len(parts) else None
    if not {*views} <= problem.views.keys():
        return None
    if method == "typeset":
        is_text = modality(problem.views[views[0]]) == "text"
        return {views[0]: _typeset(task, problem, views[0])} if is_text else None
    return {view: problem.views[view] for view in views}


def _once(request: Request) -> Steps[Reply | None]:
    """Every waiting trial holds one of these, so it keeps nothing but its request."""
    return (yield request)


def _scratchpad(
    template: str, problem: Problem, given: dict[str, Sequence[Part]], prompts: Prompts
) -> Steps[Reply | None]:
    prompts.parts(template, problem, {"scratchpad": ["-"]})  # fail before paying for step one
    description = yield Request(prompts.parts("scratchpad", problem, given))
    if description is None or description.error or description.finish == "refused":
        return description
    if not description.text.strip():
        return description
    return (yield Request(prompts.parts(template, problem, {"scratchpad": [description.text]})))


def steps(
    method: str, task: Task, problem: Problem, views: list[str], prompts: Prompts
) -> Steps[Reply | None]:
    """docs/diagnosis.md says what each method asks. `cot` and `nocot` are VisReason's."""
    given = shown(method, task, problem, views) or {}
    if method in METHODS["visreason"]:
        system = prompts.text("visreason", type=problem.facts["type"], method=method)
        return _once(Request([problem.question, *given["image"]], system))
    if method in ("blind", "transcribe") and "fen" in problem.facts:
        # A template of the user's may print the position, which is what these two withhold.
        problem = replace(problem, facts={**problem.facts, "fen": "(left out)"})
    if method == "transcribe":
        return _once(Request(prompts.parts("transcribe", problem, given, task=task.name)))
    template = (
        task.name if task.benchmark == "isobench" and task.domain != "Science" else "question"
    )
    if method == "blind":
        given = {NO_VIEW: [prompts.text("blind")]}
    if method == "scratchpad":
        return _scratchpad(template, problem, given, prompts)
    return _once(Request(prompts.parts(template, problem, given)))
