"""Controls that test whether a model uses the image. docs/why-a-gap.md says what each can show."""

from __future__ import annotations

import random
import re
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from isokit import registry
from isokit.core import Problem, Request, Task, modality
from isokit.markers import MARKER
from isokit.methods.answering import ask_once
from isokit.methods.method import Asking, Context, Method, Shown, Views, as_it_is
from isokit.prompts import Prompts, are_own_letters

# The fact that holds the label of the problem whose image `conflict` shows.
RIVAL = "rival_truth"
_BY_PLACE = re.compile(
    r"(?i:\b(?:the|all|none)(?: of)? (?:above|below)\b|\bthe others?\b|\bof these\b)"
    r"|(?:\b[A-J]\)?|\([a-j]\))(?:,? (?:and|n?or) | ?[,&] ?)(?:\(?[A-J]\b|\([a-j]\))"
)
_LISTS_OPTIONS = re.compile(r"(?ms)\(A\).+\(B\)|^ *A[.):] .+^ *B[.):] ")


def _image_views(views: Views) -> list[list[str]]:
    return [[image] for image in views.images]


def _images(problem: Problem) -> Shown:
    return {view: parts for view, parts in problem.views.items() if modality(parts) == "image"}


def asked_of(task: Task, problem: Problem) -> str:
    """All that the prompt says of a problem, apart from its view."""
    benchmark = registry.find(task.benchmark)
    if "prompts" not in task.memo:
        task.memo["prompts"] = Prompts(templates=benchmark.templates)
    return Context(benchmark, task, problem, {}, task.memo["prompts"]).request().text


def _partners(ring: Sequence[Problem]) -> dict[str, Problem]:
    """For each problem the next with another image and answer, round and round the ring.

    A problem serves one other in each round, so a file that is sorted by answer still shows all
    of its images. A larger sample changes the partners of the last few problems only.
    """
    partners: dict[str, Problem] = {}
    waiting: dict[str, deque[Problem]] = {}

    def serves(giver: Problem) -> bool:
        for answer, queue in waiting.items():
            if queue[0].truth != giver.truth and _images(queue[0]) != _images(giver):
                partners[queue.popleft().id] = giver
                if not queue:
                    del waiting[answer]
                return True
        return False

    for problem in ring:
        serves(problem)
        waiting.setdefault(repr(problem.truth), deque()).append(problem)
    while waiting and ring:
        ring = [giver for giver in ring if serves(giver)]
    return partners


def _partner(
    task: Task, problem: Problem, name: str, alike: Callable[[Problem], Hashable]
) -> Problem | None:
    """Among the problems that are `alike`, and have as many images."""
    if name not in task.memo:
        rings: dict[Hashable, list[Problem]] = {}
        for each in task.problems:
            counts = ((view, len(parts)) for view, parts in _images(each).items())
            rings.setdefault((alike(each), *counts), []).append(each)
        task.memo[name] = dict(pair for ring in rings.values() for pair in _partners(ring).items())
    return task.memo[name].get(problem.id)


def _nothing(task: Task, problem: Problem, views: Sequence[str]) -> Shown | None:
    applies = views[0] in _images(problem) and problem.kind != "boxes"
    return {} if applies else None


def _without_a_word(request: Request, problem: Problem, context: Context) -> Asking:
    question, *options = (MARKER.sub("", t).strip() for t in (problem.question, *problem.options))
    return (yield context.request({}, replace(problem, question=question, options=options)))


DROPPED = Method(
    "dropped",
    _without_a_word,
    views=_image_views,
    shows=_nothing,
    needs="an image, and an answer that is not a box",
    calls=1,
    scores_last=True,
    kind="control",
    about="The control dropped leaves the image out, and says nothing of it.",
    version="",
)


def _another_image(task: Task, problem: Problem, views: Sequence[str]) -> Shown | None:
    partner = _partner(task, problem, "swapped", lambda each: each.kind == "boxes")
    if not partner or views[0] not in _images(problem) or problem.kind == "boxes":
        return None
    return as_it_is(task, partner, views)


SWAPPED = Method(
    "swapped",
    ask_once,
    views=_image_views,
    shows=_another_image,
    needs="two problems with different images and answers, which are not boxes",
    calls=1,
    scores_last=True,
    kind="control",
    about="The control swapped shows the image of a problem with another answer.",
    version="",
)


def _rival(task: Task, problem: Problem) -> Problem | None:
    return _partner(task, problem, "conflict", lambda each: asked_of(task, each))


def _in_conflict(task: Task, problem: Problem, views: Sequence[str]) -> Shown | None:
    image, text = views
    rival = _rival(task, problem)
    if not rival or image not in rival.views or not any(problem.views.get(text, ())):
        return None
    return {image: rival.views[image], text: problem.views[text]}


def _with_both_labels(task: Task, problem: Problem) -> Problem:
    rival = _rival(task, problem)
    return replace(problem, facts={**problem.facts, RIVAL: rival and rival.truth})


CONFLICT = Method(
    "conflict",
    ask_once,
    views=lambda views: [[image, text] for image in views.images for text in views.texts],
    shows=_in_conflict,
    asks=_with_both_labels,
    needs="two problems with one question, different answers, an image and a text view",
    calls=1,
    scores_last=True,
    kind="control",
    about="The control conflict shows a problem's text with another's image, and scores the text's "
    "answer as right.",
    version="",
)


def _reordered(task: Task, problem: Problem) -> Problem:
    """Every option moves, so no position that was right stays right."""
    options, draw = list(problem.options), random.Random(f"{task.name} {problem.id}")
    for place in range(len(options) - 1, 0, -1):  # Sattolo's shuffle
        other = draw.randrange(place)
        options[place], options[other] = options[other], options[place]
    return replace(problem, options=options)


def _if_order_is_ours(task: Task, problem: Problem, views: Sequence[str]) -> Shown | None:
    """Options cannot move if the picture or the question lists them, or one names another."""
    options = problem.options
    if are_own_letters(options, problem.facts) or any(map(_BY_PLACE.search, options)):
        return None
    if _LISTS_OPTIONS.search(problem.question):
        return None
    is_ours = options and asked_of(task, problem) != asked_of(task, _reordered(task, problem))
    return as_it_is(task, problem, views) if is_ours else None


def _in_another_order(request: Request, problem: Problem, context: Context) -> Asking:
    return (yield context.request(context.shown, _reordered(context.task, problem)))


SHUFFLED = Method(
    "shuffled",
    _in_another_order,
    shows=_if_order_is_ours,
    asks=_reordered,
    needs="options that the prompt lists, and whose order is free",
    calls=1,
    scores_last=True,
    kind="control",
    about="The control shuffled lists the options in another order.",
    version="",
)
