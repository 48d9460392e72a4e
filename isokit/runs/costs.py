"""What calls will cost and have cost, and the cap on what a run may spend."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

from isokit.core import Model, Reply, Request, counted
from isokit.loaders.images import stored_frame
from isokit.methods.steps import MADE_UP
from isokit.models.limits import reply_limit
from isokit.models.pixels import image_tokens
from isokit.models.prices import BATCH_SHARE, dollars, price_of
from isokit.runs.journal import Record
from isokit.settings import Settings

# The limit on a reply under a cap, if the model has none of its own, and the least that is sent.
REPLY_LIMIT, SHORTEST_LIMIT = 16_000, 16
ASSUMED_REPLY = 1000  # tokens, reasoning included, until the model has been heard
USUAL_IMAGE = (800, 600)


@dataclass
class Estimate:
    """One model's share of a run. `cost` is in US dollars, and None if the price is unknown."""

    model: str
    trials: int = 0
    stored: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    is_a_guess: bool = False

    def __str__(self) -> str:
        cost = "price unknown: set prices" if self.cost is None else dollars(self.cost)
        guess = " The replies' length is a guess, which reasoning can multiply."
        return (
            f"{self.model}: {counted(self.calls, 'call')}, roughly {self.input_tokens:,} tokens in "
            f"and {self.output_tokens:,} out, {cost}.{guess if self.is_a_guess else ''}"
        )


@dataclass
class Budget:
    """The dollars of a run that are neither spent nor held, and how many calls hold some."""

    left: float
    holders: int = 0


class Meter:
    """The costs of one model. A call in flight holds the most that it can cost."""

    def __init__(self, model: Model, settings: Settings, budget: Budget) -> None:
        self.model, self.budget, self.max_side = model, budget, settings.max_image_side
        self.price = price_of(model, settings.prices)
        self.share = BATCH_SHARE if settings.batch else 1
        # The most tokens of a reply so far, and the most times that a call cost what we reckoned.
        self.cost, self.longest, self.excess = 0.0, 0, 1.0
        # By key: the dollars that a call holds, and the most tokens that it can read.
        self.held: Record = {}

    def input_tokens(self, request: Request, sizes: list, bytes_each: float) -> float:
        """With no tokenizer. No token is shorter than a byte, and most have about three."""
        name, text = str(self.model.identity.get("model")), request.system + request.text
        pixels = sum(image_tokens(name, size) for size in sizes)
        return len(text.encode(errors="replace")) / bytes_each + pixels + 20

    def hold(self, key: str, request: Request, sent: Record) -> bool:
        """Take a call's highest cost out of the budget, if that has room, and set its `limit`.

        The last calls get a lower limit, as long as the longest reply so far would fit within it.
        """
        budget, own, most, read = self.budget, reply_limit(self.model), 0.0, 0.0
        limit = own if own < math.inf else REPLY_LIMIT
        if self.price and budget.left < math.inf:
            read = self.input_tokens(request, [image["sent"] for image in sent["images"]], 1)
            least, most = (
                self.share * self.excess * self.price(read, written, read)
                for written in (0, max(limit, self.longest))
            )
        if most > max(budget.left, 0):
            limit = most > least and limit * (budget.left - least) / (most - least)
            most = budget.left
            if budget.holders or limit < max(self.longest, SHORTEST_LIMIT):
                return False
        sent["limit"] = int(limit) if most and limit < own else None
        self.held[key] = most, read
        budget.left -= most
        budget.holders += 1
        return True

    def settle(self, key: str, reply: Reply | None = None) -> float | None:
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
            if cost is None:
                cost = self.price(read, written, reply.cache_write_tokens or 0)
                cost *= BATCH_SHARE if reply.batch else 1
            if held and (reckoned := self.share * self.price(most_read, written, most_read)):
                self.excess = max(self.excess, cost / reckoned)
            self.longest = max(self.longest, written)
        self.budget.left -= held if cost is None else cost
        self.cost += cost or 0
        return cost

    def _guess(self, requests: list[Request]) -> tuple[float, float]:
        """The tokens in and out of such a call, going by a few of them."""
        written, read = min(ASSUMED_REPLY, reply_limit(self.model)), []
        for request in requests[:: len(requests) // 10 + 1]:
            sizes = []
            for image in request.images:
                size = stored_frame(image.load())[0] if image.origin == "file" else USUAL_IMAGE
                sizes.append([round(side * min(1, self.max_side / max(size))) for side in size])
            read.append(
                self.input_tokens(request, sizes, 3) + request.text.count(MADE_UP) * written
            )
        return fmean(read), written

    def estimate(self, due: list[tuple[str, Request]], stored: list[Record]) -> Estimate:
        """`due` has each request with its task. Stored calls like them give their tokens."""
        kinds, heard = defaultdict(list), defaultdict(list)
        for task, request in due:
            kinds[task, request.role, len(request.images)].append(request)
        for call in stored:
            tokens = call["input_tokens"], call["output_tokens"]
            if call.get("model") == self.model.identity and all(tokens) and "role" in call:
                heard[call["problem"].partition(":")[0], call["role"], len(call["images"])].append(
                    tokens
                )
        total = Estimate(self.model.name, calls=len(due), is_a_guess=bool(kinds.keys() - heard))
        cost = 0.0
        for kind, requests in kinds.items():
            read, written = map(fmean, zip(*heard[kind] or [self._guess(requests)], strict=True))
            total.input_tokens += round(len(requests) * read)
            total.output_tokens += round(len(requests) * written)
            cost += len(requests) * self.share * self.price(read, written) if self.price else 0
        total.cost = cost if self.price or not due else None
        return total
