"""The cap on what a run may spend. A call in flight holds the most that it can cost."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

from isokit.core import Model, Reply, Request
from isokit.models.limits import reply_limit
from isokit.models.pixels import Size, image_tokens
from isokit.models.prices import BATCH_SHARE, Price
from isokit.runs.journal import Record

# The limit on a reply under a cap, if the model has none of its own, and the least that is sent.
REPLY_LIMIT, SHORTEST_LIMIT = 16_000, 16


def input_tokens(model: Model, request: Request, sizes: Iterable[Size], each: float = 1) -> float:
    """With no tokenizer, at `each` bytes of text a token. No token is shorter than one."""
    name, text = str(model.identity.get("model")), request.system + request.text
    pixels = sum(image_tokens(name, size) for size in sizes)
    return len(text.encode(errors="replace")) / each + pixels + 20


@dataclass
class Budget:
    """The dollars that are neither spent nor held, and how many calls hold some."""

    left: float = math.inf
    holders: int = 0


@dataclass
class Meter:
    """What the calls of one model cost. `share` is the part of the price that they pay."""

    model: Model
    price: Price | None
    budget: Budget
    cost: float = 0
    # The most tokens of a reply so far, and the most times that a call has cost what we reckoned.
    longest: int = 0
    excess: float = 1
    # By key: the dollars that a call holds, and the most tokens that it can read.
    held: dict[str, tuple[float, float]] = field(default_factory=dict)

    def hold(self, key: str, request: Request, sent: Record, share: float = 1) -> bool:
        """Take a call's highest cost out of the budget, if that has room, and set its `limit`.

        The last calls get a lower limit, as long as the longest reply so far would fit within it.
        """
        budget, own = self.budget, reply_limit(self.model)
        limit, most, read = own, 0.0, 0.0
        if self.price and budget.left < math.inf:
            read = input_tokens(self.model, request, (image["sent"] for image in sent["images"]))
            limit = own if own < math.inf else REPLY_LIMIT
            least, most = (
                share * self.excess * self.price(read, written, read)
                for written in (0, max(limit, self.longest))
            )
            if most and most > budget.left:
                limit = most > least and (budget.left - least) / (most - least) * limit
                most = budget.left
                if budget.holders or limit < max(self.longest, SHORTEST_LIMIT):
                    return False
        sent["limit"] = int(limit) if most and limit < own else None
        self.held[key] = most, read
        budget.left -= most
        budget.holders += 1
        return True

    def settle(self, key: str, reply: Reply | None) -> float | None:
        """Free what the call held, and charge it. Returns its cost, if that is known.

        Without a `reply` it is free. One of unknown cost may have been billed in full.
        """
        self.budget.holders -= key in self.held
        held, most_read = self.held.pop(key, (0, 0))
        self.budget.left += held
        if reply is None:
            return None
        cost, read, written = reply.cost, reply.input_tokens, reply.output_tokens
        if self.price and read is not None and written is not None:
            share = BATCH_SHARE if reply.batch else 1
            if cost is None:
                cost = share * self.price(read, written, reply.cache_write_tokens or 0)
            if held and (reckoned := share * self.price(most_read, written, most_read)):
                self.excess = max(self.excess, cost / reckoned)
            self.longest = max(self.longest, written)
        self.budget.left -= held if cost is None else cost
        self.cost += cost or 0
        return cost
