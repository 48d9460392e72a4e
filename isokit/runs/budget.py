"""What a call is likely to use, and the cap on what a run may spend."""

from __future__ import annotations

import asyncio
import math

from isokit.core import Model, Reply, Request

ASSUMED_REPLY = 1000  # tokens, reasoning included, until the model has been heard
USUAL_IMAGE = (800, 600)
_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens")


def reply_cap(model: Model) -> float:
    options = model.identity.get("options", {})
    return next((options[n] for n in _CAPS if isinstance(options.get(n), int)), math.inf)


def input_tokens(request: Request, image_size: tuple[int, int] = USUAL_IMAGE) -> float:
    """A rough count, with no tokenizer. Formulas and matrices take more tokens than prose, and
    providers charge about one for 750 pixels, between a floor and a ceiling."""
    image = min(max(math.prod(image_size) / 750, 250), 2500)
    return (len(request.text) + len(request.system)) / 3 + image * len(request.images) + 10


class Forecast:
    """The tokens of a model's next call, learnt from its replies so far."""

    def __init__(self, model: Model) -> None:
        self.cap = reply_cap(model)
        self._scale: dict[bool, float] = {}
        self._count = self._total = 0
        self.longest: float = 0

    def learn(self, request: Request, reply: Reply) -> None:
        if reply.input_tokens is not None:
            kind, scale = bool(request.images), reply.input_tokens / input_tokens(request)
            self._scale[kind] = max(scale, self._scale.get(kind, 0))
        if reply.output_tokens is not None:
            self._count, self._total = self._count + 1, self._total + reply.output_tokens
        heard = self.mean if reply.output_tokens is None else reply.output_tokens
        self.longest = max(self.longest, heard)

    def read(self, request: Request) -> float:
        kind = bool(request.images)
        return input_tokens(request) * self._scale.get(kind, self._scale.get(not kind, 1))

    @property
    def mean(self) -> float:
        return self._total / self._count if self._count else min(ASSUMED_REPLY, self.cap)

    @property
    def worst(self) -> float:
        """The cap on a reply. With none, twice the longest so far, or many times the assumed."""
        if self.cap < math.inf:
            return self.cap
        return 2 * self.longest if self._count else 8 * ASSUMED_REPLY


class Budget:
    """A call in flight holds the most that it may cost, until its real cost is known."""

    def __init__(self, limit: float | None, spent: float = 0) -> None:
        self.limit, self.spent, self.reached = limit, spent, False
        self._held, self._holders = 0.0, 0
        self._freed = asyncio.Event()

    def hold(self, amount: float) -> None:
        self._held, self._holders = self._held + amount, self._holders + 1

    def try_hold(self, most: float, least: float) -> bool:
        """Near the limit calls go one at a time, for as long as one that costs `least` fits."""
        needed = self._held + most if self._holders else least
        if fits := self.limit is None or self.spent + needed <= self.limit * (1 + 1e-9):
            self.hold(most)
        return fits

    async def freed(self) -> bool:
        """Wait until a call lands. False if none is in flight, so that no more can be paid for."""
        if not self._holders:
            self.reached = True
            return False
        self._freed.clear()
        return await self._freed.wait()

    def settle(self, held: float, cost: float) -> None:
        self._holders -= 1
        self._held, self.spent = self._held - held if self._holders else 0, self.spent + cost
        self._freed.set()
