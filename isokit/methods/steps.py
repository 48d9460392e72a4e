"""Run a method's code with care: a fault in it ends one trial, and loses no reply."""

from __future__ import annotations

import traceback
from collections.abc import Container
from dataclasses import replace
from pathlib import Path
from typing import Any

from isokit.core import Image, InputError, Reply, Request, Steps
from isokit.methods.method import Context, Method

MADE_UP = "(a made-up reply)"
# A method that asks until it is satisfied would never be, by made-up replies.
MOST_REHEARSED = 20


def _checked(value: Any, roles: Container[str]) -> Request:
    """A copy of what a method yielded, since it may go on to change its own list of parts."""
    if not isinstance(value, Request):
        raise InputError(f"it yielded {value!r:.40}. Yield an isokit.Request.")
    if isinstance(value.parts, str) or not all(isinstance(p, str | Image) for p in value.parts):
        raise InputError("a request's parts must be a list of texts and images: [reply.text].")
    if value.role not in roles:
        fix = "Set second_model." if value.role == "second" else 'Use "model" or "second".'
        raise InputError(f'it has a request with role="{value.role}". {fix}')
    return replace(value, parts=list(value.parts))


def _to_score(result: Any, replies: list[Reply]) -> Reply:
    """A text that the method wrote itself becomes a reply with no id, which cost nothing."""
    if isinstance(result, str):
        same = (reply for reply in reversed(replies) if reply.text == result)
        return next(same, Reply(result, images=replies[0].images if replies else ()))
    if not isinstance(result, Reply):
        raise InputError(
            f"it returned {result!r:.40}. End it with a reply or a text: return (yield request)"
        )
    kept = ("text", "finish", "finish_reason", "images", "error", "cause")
    return result if result in replies else Reply(**{name: getattr(result, name) for name in kept})


def guarded(method: Method, context: Context, roles: Container[str]) -> Steps[Reply]:
    """The method's steps. They return the reply to score, a failed call, or the method's fault."""
    replies: list[Any] = []
    try:
        steps = method.start(context)
        try:
            while not (replies and replies[-1].error):  # the next run goes on from a failed call
                request = steps.send(replies[-1]) if replies else next(steps)
                replies.append((yield _checked(request, roles)))
        except StopIteration as end:
            return _to_score(end.value, replies)
        return replies[-1]
    except Exception as error:
        what, cause = str(error), "bad_method"
        if not isinstance(error, InputError):
            last = traceback.extract_tb(error.__traceback__)[-1]
            what = (
                f"{type(error).__name__}: {error} ({Path(last.filename).name}, line {last.lineno})"
            )
            cause = "method_error"
        where = f"{context.task.name}, problem {context.problem.id}"
        return Reply(error=f"The method {method.name} failed on {where}: {what}", cause=cause)


def rehearse(method: Method, context: Context, roles: Container[str]) -> list[Request]:
    """The requests of one trial on made-up replies, which shows its faults before any call."""
    steps, requests = guarded(method, context, roles), list[Request]()
    try:
        while len(requests) < max(MOST_REHEARSED, method.calls or 0):
            requests.append(steps.send(Reply(MADE_UP) if requests else None))
    except StopIteration as end:
        # After the first step, it may only be that the method cannot use a made-up reply.
        if end.value.cause == "bad_method" or (end.value.error and not requests):
            raise InputError(end.value.error) from None
    return requests
