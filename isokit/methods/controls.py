"""Methods that change what is shown, to learn what the score depends on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from isokit.core import InputError, Problem, Request, Task, digest, modality
from isokit.methods.answering import ask_once
from isokit.methods.method import Asking, Context, Method, Shown, Views, without_views_in_facts
from isokit.pages import page

NO_VIEW = "none"


def _guess(request: Request, problem: Problem, context: Context) -> Asking:
    in_its_place = {NO_VIEW: [context.prompts.text("blind")]}
    return (yield context.request(in_its_place, without_views_in_facts(problem)))


BLIND = Method(
    "blind",
    _guess,
    views=lambda views: [[NO_VIEW]],
    shows=lambda task, problem, views: {} if any(problem.views.values()) else None,
    needs="a view to leave out",
    calls=1,
    scores_last=True,
    kind="control",
    about="The control blind shows neither the image nor a text view, so it scores a guess.",
    version="",
)


def _text_views(views: Views) -> list[list[str]]:
    if views.texts:
        return [[text] for text in views.texts]
    return [[views.default_text]] if views.default_text else []


def _as_a_picture(task: Task, problem: Problem, views: Sequence[str]) -> Shown | None:
    (view,) = views
    if modality(parts := problem.views.get(view, ())) != "text" or not any(parts):
        return None
    text = "\n".join(map(str, parts))
    try:
        # Stores know these pictures, and the replies to them, by this id.
        return {view: [replace(page(text), id=digest({"typeset": 1, "text": text}))]}
    except InputError as error:
        where = f'typeset: the view "{view}" of {task.name}, problem {problem.id}'
        raise InputError(f"{where}: {error}") from None


TYPESET = Method(
    "typeset",
    ask_once,
    views=_text_views,
    shows=_as_a_picture,
    needs="a text view",
    calls=1,
    scores_last=True,
    kind="control",
    about="The control typeset shows the text view as a picture.",
    version="",
)
