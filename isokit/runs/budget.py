"""What a call may use, and the cap on what a run may spend."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Iterable
from dataclasses import dataclass

from isokit.core import Model, Reply, Request
from isokit.models.limits import reply_limit
from isokit.models.pixels import Size, image_tokens
from isokit.models.prices import BATCH_SHARE, Price

# The limit on a reply under a cap, if the model has none of its own.
REPLY_LIMIT = 16_000
SHORTEST_LIMIT = 16


def input_tokens(model: Model, request: Request, sizes: Iterable[Size], each: float) -> float:
    """With no tokenizer, at `each` bytes of text a token. No token is shorter than one."""
    name, text = str(model.identity.get("model")), request.system + request.text
    return (
        len(text.encode(errors="replace")) / each + 20 + sum(image_tokens(name, s) for s in sizes)
    )


class Budget:
    """A call in flight holds the most that it can cost, until its real cost is known."""

    def __init__(self, limit: float | None, spent: float = 0) -> None:
        self.limit, self.spent, self.reached = limit, spent, False
        self.held: list[float] = []
        self._freed = asyncio.Event()

    @property
    def left(self) -> float:
        return (self.limit or math.inf) - self.spent - sum(self.held)

    async def freed(self) -> bool:
        """Wait until a call lands. False if none is in flight, so that no more can be paid for."""
        self.reached |= not self.held
        self._freed.clear()
        return bool(self.held) and await self._freed.wait()

    def settle(self, held: float, cost: float) -> None:
        self.held.remove(held)
        self.spent += cost
        self._freed.set()


@dataclass
class Ceiling:
    """The most that a model's call can cost. It rises if a reply shows that it was too low."""

    model: Model
    price: Price | None
    # The most tokens of a reply so far, and the most times that a reply has exceeded our count of
    # its input, or the listed price.
    longest: int = 0
    input_excess: float = 1
    price_excess: float = 1

    def cost_of(self, reply: Reply) -> float | None:
        """What the reply says that it cost, or else what its tokens do."""
        read, written = reply.input_tokens, reply.output_tokens
        if reply.cost is not None or self.price is None or read is None or written is None:
            return reply.cost
        return self.price(read, written, reply.cache_write_tokens or 0) * (
            BATCH_SHARE if reply.batch else 1
        )

    def learn(self, counted: float, reply: Reply) -> None:
        read, written = reply.input_tokens or 0, reply.output_tokens or 0
        self.longest = max(self.longest, written)
        self.input_excess = max(self.input_excess, read / counted)
        if reply.cost and self.price and (listed := self.price(read, written, read)):
            self.price_excess = max(self.price_excess, reply.cost / listed)

    def hold(
        self, budget: Budget, counted: float, share: float = 1
    ) -> tuple[float, int | None] | None:
        """Take a call's highest cost out of the budget. Returns that, and the limit on its reply.

        The last calls get a lower limit, as long as the longest reply so far would fit within it.
        None if the budget has no room.
        """
        read, own = counted * self.input_excess, reply_limit(self.model)
        limit = int(own) if own < math.inf else REPLY_LIMIT
        least = most = 0.0
        if budget.limit and self.price:
            least, most = (
                share * self.price_excess * self.price(read, written, read)
                for written in (0, max(limit, self.longest))
            )
        if most > budget.left:
            limit = int(limit * (budget.left - least) / (most - least)) if most > least else 0
            if budget.held or limit < max(self.longest, SHORTEST_LIMIT):
                return None
            most = budget.left
        budget.held.append(most)
        return most, limit if most and limit < own else None
