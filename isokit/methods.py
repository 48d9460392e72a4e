"""Ways to put a problem to a model. Each yields requests and returns the reply to score."""

from __future__ import annotations

from isokit.core import Problem, Reply, Request, Steps, Task, modality
from isokit.prompts import Prompts

METHODS = {
    "isobench": (
        "direct",
        "combination",
        "scratchpad",
        "blind",
        "typeset",
        "transcribe",
        "rerendered",
    ),
    "visreason": ("nocot", "cot"),
}
# The calls that a trial takes. Only the first of scratchpad's two holds an image.
CALLS = {method: 1 + (method == "scratchpad") for known in METHODS.values() for method in known}


def text_views(task: Task) -> list[str]:
    """The task's text views, the default first."""
    views = (
        view for p in task.problems for view, parts in p.views.items() if modality(parts) == "text"
    )
    return list(dict.fromkeys(views))


def steps(
    method: str, task: Task, problem: Problem, views: list[str], prompts: Prompts
) -> Steps[Reply | None]:
    """`direct` shows one view and `combination` several. `scratchpad` has the model describe the
    image, and then solve from that description alone. `cot` and `nocot` are VisReason's."""
    shown = {view: problem.views[view] for view in views}
    if method in METHODS["visreason"]:
        system = prompts.text("visreason", type=problem.facts["type"], method=method)
        return (yield Request([problem.question, *shown["image"]], system))
    template = (
        task.name if task.benchmark == "isobench" and task.domain != "Science" else "question"
    )
    if method == "scratchpad":
        prompts.parts(template, problem, {"scratchpad": ["-"]})  # fail before paying for step one
        description = yield Request(prompts.parts("scratchpad", problem, shown))
        if description is None or description.error or description.finish == "refused":
            return description
        if not description.text.strip():
            return description
        shown = {"scratchpad": [description.text]}
    return (yield Request(prompts.parts(template, problem, shown)))
