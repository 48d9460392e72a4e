"""What a run will ask for and cost, before it makes any call."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from isokit.core import Model, Request, counted
from isokit.loaders.images import stored_frame
from isokit.methods.steps import MADE_UP
from isokit.models.limits import reply_limit
from isokit.models.pixels import is_new_gpt
from isokit.models.prices import BATCH_SHARE, dollars, price_of
from isokit.runs.budget import input_tokens
from isokit.runs.runner import Runner

ASSUMED_REPLY = 1000  # tokens, reasoning included, until the model has been heard
USUAL_IMAGE = (800, 600)


@dataclass
class Estimate:
    """One model's share of a run. `cost` is in US dollars, and None if the price is unknown.

    `guessed` is the part of it for replies like none that are stored.
    """

    model: str
    trials: int = 0
    stored: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    guessed: float = 0

    def __str__(self) -> str:
        cost = "price unknown: set prices" if self.cost is None else dollars(self.cost)
        line = (
            f"{self.model}: {counted(self.calls, 'call')}, roughly {self.input_tokens:,} tokens in "
            f"and {self.output_tokens:,} out, {cost}."
        )
        if self.guessed:
            line += f"\n  {dollars(self.guessed)} of that is a guess at the replies' length, which reasoning can multiply."
        return line


def _image_size(requests: Sequence[Request], max_side: int) -> tuple[int, int]:
    """Of a square with the mean area of a few of the images, as they would be sent."""
    few = [i for r in requests[:: len(requests) // 5 or 1] for i in r.images if i.origin == "file"]
    sizes = [stored_frame(image.load())[0] for image in few] or [USUAL_IMAGE]
    side = math.sqrt(fmean(math.prod(s) * min(1, max_side / max(s)) ** 2 for s in sizes))
    return round(side), round(side)


def estimate_of(runner: Runner, model: Model, due: Iterable[tuple[str, Request]]) -> Estimate:
    """`due` has each request with its task. Stored calls that are like them give their tokens."""
    settings, kinds, heard = runner.settings, defaultdict(list), defaultdict(list)
    for task, request in due:
        kinds[task, request.role, len(request.images)].append(request)
    for *_, call in runner.stored.by_key.values():
        if call.get("model") == model.identity and call["input_tokens"] and call["output_tokens"]:
            kind = call.get("problem", "").partition(":")[0], call.get("role"), len(call["images"])
            heard[kind].append((call["input_tokens"], call["output_tokens"]))
    price = price_of(model, settings.prices)
    share = BATCH_SHARE if model.own_settings.get("batch", settings.batch) else 1
    is_cached = is_new_gpt(str(model.identity.get("model")))
    total = Estimate(model.name, cost=0 if price or not kinds else None)
    for kind, requests in kinds.items():
        if kind in heard:
            read, written = map(fmean, zip(*heard[kind], strict=True))
        else:
            sizes = [_image_size(requests, settings.max_image_side)] * kind[2]
            written = min(ASSUMED_REPLY, reply_limit(model))
            read = fmean(
                input_tokens(model, request, sizes, 3) + request.text.count(MADE_UP) * written
                for request in requests
            )
        count = len(requests)
        total.calls += count
        total.input_tokens += round(count * read)
        total.output_tokens += round(count * written)
        if price:
            total.cost = (total.cost or 0) + count * share * price(read, written, read * is_cached)
            total.guessed += 0 if kind in heard else count * share * price(0, written)
    return total
