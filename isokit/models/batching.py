"""A model in this process that answers several requests at once."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from isokit.core import CallError, InputError, Model, Reply, Request
from isokit.functions import source_digest
from isokit.models.threads import in_thread


def checked_size(size: Any, where: str) -> int:
    if type(size) is not int or size < 1:
        raise InputError(f"{where} is {size!r}. Give a whole number from 1.")
    return size


class Batching(Model):
    """Requests that wait together are answered together, by `generate`."""

    batch_size: int

    def start(self) -> None:
        self.most_in_flight = 2 * self.batch_size  # a batch of images and one of texts
        self._waiting: list[tuple[Request, asyncio.Future[Reply]]] = []
        self._serving: asyncio.Task[None] | None = None

    def generate(self, requests: list[Request]) -> list[Reply | CallError]:
        raise NotImplementedError

    async def ask(self, request: Request) -> Reply:
        answer: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, answer))
        if self._serving is None or self._serving.done():
            self._serving = asyncio.create_task(self._serve())
        return await answer

    async def _serve(self) -> None:
        while self._waiting:
            await asyncio.sleep(0.02)  # for those who were just answered to ask again
            # A processor takes a batch only if its prompts have the same number of images.
            images = len(self._waiting[0][0].images)
            batch = [w for w in self._waiting if len(w[0].images) == images][: self.batch_size]
            self._waiting = [w for w in self._waiting if not any(w is b for b in batch)]
            outcomes = await in_thread(partial(self._answer, [request for request, _ in batch]))
            for (_, answer), outcome in zip(batch, outcomes, strict=True):
                if not answer.done():
                    failed = isinstance(outcome, CallError)
                    (answer.set_exception if failed else answer.set_result)(outcome)

    def _answer(self, requests: list[Request]) -> list[Any]:
        """A batch that fails is split, since one bad request or too little memory may be why."""
        try:
            return self.generate(requests)
        except Exception as error:
            message = f"{type(error).__name__}: {error}"[:1000]
        if len(requests) == 1:
            return [CallError(message)]
        half = len(requests) // 2
        if "out of memory" in message:
            self.batch_size = half
        return self._answer(requests[:half]) + self._answer(requests[half:])


class _BatchedFunction(Batching):
    has_timeout = True  # a request may wait for many others

    def __init__(self, function: Callable[[list[Request]], Sequence[Any]], size: int) -> None:
        self.function, self.batch_size = function, size
        self.name = getattr(function, "__name__", type(function).__name__)
        self.identity = {
            "provider": "python",
            "deployment": code,
            "model": self.name,
            "options": {},
        }

    def generate(self, requests: list[Request]) -> list[Reply | CallError]:
        answers = list(self.function(requests))
        if len(answers) != len(requests) or not all(isinstance(a, str | Reply) for a in answers):
            fault = CallError(f"{self.name} must return one text for each request.", "stop")
            return [fault for _ in requests]
        return [Reply(answer) if isinstance(answer, str) else answer for answer in answers]


def batched(function: Callable[[list[Request]], Sequence[Any]], batch_size: int = 8) -> Model:
    """A model from a function that takes a list of requests, and returns a text for each."""
    return _BatchedFunction(function, checked_size(batch_size, "batch_size"))
