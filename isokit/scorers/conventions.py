"""Coordinate conventions: declared before scoring, and never chosen by looking at the truth."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from isokit.core import InputError

Size = Sequence[float]

# The first pattern that a model's name matches gives its default.
FAMILIES = (
    (r"gemini|gemma", "0-1000 yx"),
    (r"qwen-?2[._-]5", "resized:qwen2.5"),
    (r"qwen-?[2-9]|internvl|glm", "0-1000"),
    (r"claude-(3|[a-z]+-4(?![.-][7-9]\b))", "resized:claude"),
    (r"claude", "resized:claude-large"),
)
_SCALES = (
    r"pixels|0-1|0-1000|resized:(?:qwen2\.5|claude|claude-large|[1-9]\d{0,4}(?:x[1-9]\d{0,4})?)"
)
_PATCH = 28
_QWEN_PIXELS = (4 * _PATCH**2, 16384 * _PATCH**2)
_CLAUDE = {"claude": (1568, 1568), "claude-large": (2576, 4784)}  # long edge, patches


def _qwen(size: Size) -> Size:
    rounded = [max(_PATCH, round(side / _PATCH) * _PATCH) for side in size]
    pixels = min(max(rounded[0] * rounded[1], _QWEN_PIXELS[0]), _QWEN_PIXELS[1])
    if pixels == rounded[0] * rounded[1]:
        return rounded
    scale = math.sqrt(pixels / (size[0] * size[1]))
    whole = math.floor if scale < 1 else math.ceil
    return [max(1, whole(side * scale / _PATCH)) * _PATCH for side in size]


def _within(size: Size, edge: int, patches: float = math.inf) -> Size:
    """The largest size of the same shape within a long edge and a number of patches."""
    for long in range(min(edge, int(max(size))), 1, -1):
        fitted = [max(1, round(side * long / max(size))) for side in size]
        if math.prod(math.ceil(side / _PATCH) for side in fitted) <= patches:
            return fitted
    return size


@dataclass(frozen=True)
class Convention:
    scale: str = "pixels"
    y_first: bool = False

    @classmethod
    def parse(cls, text: str) -> Convention:
        found = re.fullmatch(
            rf"({_SCALES})(?:[ ,]+(xy|yx))?", text.strip().lower().replace("–", "-")
        )
        if not found:
            raise InputError(
                f'box_convention: "{text}" is not one of pixels, 0-1, 0-1000, resized:LONG_EDGE, '
                "resized:WIDTHxHEIGHT, resized:qwen2.5, resized:claude and resized:claude-large. "
                'Add " yx" if y comes first.'
            )
        return cls(found[1], found[2] == "yx")

    @classmethod
    def of(cls, model: str, declared: str | None = None) -> Convention:
        """The declared one, or else that of the model's family."""
        usual = (text for family, text in FAMILIES if re.search(family, model, re.I))
        return cls.parse(declared or next(usual, "pixels"))

    def __str__(self) -> str:
        return f"{self.scale} yx" if self.y_first else self.scale

    def extent(self, sent: Size) -> Size:
        """The coordinates of the far corner of an image that was sent at this size."""
        rule = self.scale.removeprefix("resized:")
        if rule in ("pixels", "0-1", "0-1000"):
            return {"pixels": sent, "0-1": (1, 1), "0-1000": (1000, 1000)}[rule]
        if rule == "qwen2.5":
            return _qwen(sent)
        if "x" in rule:
            return [int(side) for side in rule.split("x")]
        return _within(sent, *_CLAUDE.get(rule) or (int(rule),))

    def x_first(self, quad: Sequence[float]) -> list[float]:
        return [quad[i] for i in ((1, 0, 3, 2) if self.y_first else range(4))]

    def to_pixels(self, quad: Sequence[float], size: Size, sent: Size | None = None) -> list[float]:
        """[x1, y1, x2, y2] on an image of `size`, which may have been sent smaller."""
        extent = self.extent(sent or size)
        return [value * size[i % 2] / extent[i % 2] for i, value in enumerate(self.x_first(quad))]

    def doubt(self, quads: Sequence[Sequence[float]], sent: Size) -> str | None:
        """Another convention that the numbers fit when they do not fit this one."""

        def fits(other: Convention) -> bool:
            extent = other.extent(sent)
            values = [(v, extent[i % 2]) for q in quads for i, v in enumerate(other.x_first(q))]
            return all(value <= 1.02 * most for value, most in values)

        if fits(Convention("0-1")):
            return None if self.scale == "0-1" or not any(map(any, quads)) else "0-1"
        if fits(self):
            return None
        others = (Convention(self.scale, not self.y_first), Convention("0-1000"), Convention())
        return " or ".join(dict.fromkeys(str(other) for other in others if fits(other))) or None
