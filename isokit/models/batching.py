"""A model in this process that answers several requests at once."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from isokit.core import CallError, InputError, Model, Reply, Request
from isokit.functions import held_digest, source_digest
from isokit.models.threads import in_thread


def checked_size(size: Any) -> int:
    if type(size) is not int or size < 1:
        raise InputError(f"batch_size is {size!r}. Give a whole number from 1.")
    return size


class Batching(Model):
    """Requests that wait together are answered together, by a subclass's `generate`.

    That takes a list of requests, and returns a Reply or a CallError for each.
    """

    has_timeout = True  # a request may wait for many others
    first_call_alone = False
    batch_size: int
    generate: Any

    def start(self) -> None:
        self.most_in_flight = 2 * self.batch_size  # a batch of images and one of texts
        self._waiting: dict[asyncio.Future, Request] = {}

    async def ask(self, request: Request) -> Reply:
        if not self._waiting:
            self._serving = asyncio.create_task(self._serve())
        answer: asyncio.Future = asyncio.Future()
        self._waiting[answer] = request
        if isinstance(outcome := await answer, CallError):
            raise outcome
        return outcome

    async def _serve(self) -> None:
        while self._waiting:
            await asyncio.sleep(0.02)  # for those who were just answered to ask again
            # A processor takes a batch only if its prompts have the same number of images.
            kinds = {a: (len(r.images), r.max_tokens) for a, r in self._waiting.items()}
            oldest = next(iter(kinds.values()))
            batch = [answer for answer in kinds if kinds[answer] == oldest][: self.batch_size]
            outcomes = await in_thread(partial(self._answer, [self._waiting[a] for a in batch]))
            for answer, outcome in zip(batch, outcomes, strict=True):
                del self._waiting[answer]
                if not answer.cancelled():
                    answer.set_result(outcome)

    def _answer(self, requests: list[Request]) -> list[Any]:
        """A batch that fails is split, since one bad request or too little memory may be why."""
        try:
            return self.generate(requests)
        except Exception as error:
            message = f"{type(error).__name__}: {error!s:.1000}"
        if not (half := len(requests) // 2):
            return [CallError(message)]
        if "out of memory" in message:
            self.batch_size = half
        return self._answer(requests[:half]) + self._answer(requests[half:])


class _BatchedFunction(Batching):
    def __init__(self, function: Any, batch_size: int) -> None:
        self.function, self.batch_size = function, batch_size
        self.name = getattr(function, "__name__", type(function).__name__)
        self.identity = {
            "provider": "python",
            "deployment": source_digest(function) + held_digest(function),
            "model": self.name,
            "options": {},
        }

    def generate(self, requests: list[Request]) -> list[Any]:
        answers = [Reply(a) if isinstance(a, str) else a for a in self.function(requests)]
        if len(answers) == len(requests) and all(isinstance(a, Reply) for a in answers):
            return answers
        fault = CallError(f"{self.name} must return one text for each request.", "stop")
        return [fault] * len(requests)


def batched(function: Callable[[list[Request]], Sequence], batch_size: int = 8) -> Model:
    """A model from a function that takes a list of requests, and returns a text for each."""
    return _BatchedFunction(function, checked_size(batch_size))
