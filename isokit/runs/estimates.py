"""What a run will ask for and cost, before it makes any call."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from isokit.core import Model, Request, counted
from isokit.loaders import images
from isokit.methods.steps import MADE_UP
from isokit.models.limits import reply_limit
from isokit.models.pixels import is_new_gpt
from isokit.models.prices import BATCH_SHARE, dollars, price_of
from isokit.runs.budget import input_tokens
from isokit.runs.journal import Record
from isokit.settings import Settings

ASSUMED_REPLY = 1000  # tokens, reasoning included, until the model has been heard
USUAL_IMAGE = (800, 600)


@dataclass
class Estimate:
    """One model's share of a run. `cost` is in US dollars, and None if the price is unknown.

    `guessed` is the part of it for replies like none that are stored, and `of_images` for pixels.
    """

    model: str
    trials: int = 0
    stored: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    guessed: float = 0
    of_images: float = 0

    def __str__(self) -> str:
        cost = "price unknown: set prices" if self.cost is None else dollars(self.cost)
        line = (
            f"{self.model}: {counted(self.calls, 'call')}, roughly {self.input_tokens:,} tokens in "
            f"and {self.output_tokens:,} out, {cost}."
        )
        if self.guessed:
            line += (
                f"\n  {dollars(self.guessed)} of that is a guess at the replies' length, which "
                "reasoning can multiply.\n  Run a few problems first, and theirs set it."
            )
        if self.of_images > (self.cost or 0) / 2:
            line += (
                f"\n  Most of it, {dollars(self.of_images)}, is for the images' pixels. A "
                "lower max_image_side costs less."
            )
        return line


def _image_size(requests: Sequence[Request], max_side: int) -> tuple[int, int]:
    """Of a square with the mean area of a few of the images, as they would be sent."""
    few = [i for r in requests[:: len(requests) // 5 or 1] for i in r.images if i.origin == "file"]
    sizes = [images.stored_frame(image.load())[0] for image in few] or [USUAL_IMAGE]
    area = fmean(math.prod(size) * min(1, max_side / max(size)) ** 2 for size in sizes)
    return (math.ceil(math.sqrt(area)),) * 2


def estimate_of(
    model: Model, due: Iterable[tuple[str, Request]], stored: Sequence[Record], settings: Settings
) -> Estimate:
    """`due` has each request with its task. Stored calls that are like them give their tokens."""
    kinds: Mapping[tuple[str, str, int], list[Request]] = defaultdict(list)
    for task, request in due:
        kinds[task, request.role, len(request.images)].append(request)
    heard: Mapping[tuple[str, str, int], list[tuple[int, int]]] = defaultdict(list)
    for call in stored:
        if call.get("model") == model.identity and call["input_tokens"] and call["output_tokens"]:
            kind = call["problem"].partition(":")[0], call["role"], len(call["images"])
            heard[kind].append((call["input_tokens"], call["output_tokens"]))
    price = price_of(model, settings.prices)
    share = BATCH_SHARE if model.own_settings.get("batch", settings.batch) else 1
    cached = is_new_gpt(str(model.identity.get("model")))
    total = Estimate(model.name, cost=0 if price or not kinds else None)
    for kind, requests in kinds.items():
        sizes = [_image_size(requests, settings.max_image_side)] * kind[2]
        written = float(min(ASSUMED_REPLY, reply_limit(model)))
        read = fmean(
            input_tokens(model, request, sizes, 3) + request.text.count(MADE_UP) * written
            for request in requests
        )
        if kind in heard:
            read, written = (fmean(tokens) for tokens in zip(*heard[kind], strict=True))
        total.calls += len(requests)
        total.input_tokens += round(len(requests) * read)
        total.output_tokens += round(len(requests) * written)
        if price and total.cost is not None:
            pixels = min(read, input_tokens(model, Request([]), sizes, 1)) if sizes else 0
            total.cost += len(requests) * share * price(read, written, read * cached)
            total.of_images += len(requests) * share * price(pixels, 0, pixels * cached)
            total.guessed += len(requests) * share * price(0, written) * (kind not in heard)
    return total
