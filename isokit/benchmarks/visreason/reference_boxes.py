"""Boxes as VisReason's own judge reads them, faults included, so that the scores compare."""

import math
import re
from typing import Any

from isokit.core import Problem
from isokit.parsers import boxed
from isokit.scorers.boxes import Box, area, corners, into_first_panel, iou, share_found

_NUMBER = r"-?\d++(?:\.\d++)?"


def _fours(numbers: list) -> list:
    return [[*map(float, numbers[i : i + 4])] for i in range(0, len(numbers) - 3, 4)]


def _lists(text: str, opening: str, count: int, closing: str) -> list:
    """The numbers of every bracketed list that has exactly `count` of them."""
    pattern = rf"\{opening}\s*+" + r"\s*+,\s*+".join([f"({_NUMBER})"] * count) + rf"\s*+\{closing}"
    return [number for found in re.findall(pattern, text) for number in found]


def _quads(reply: str) -> list:
    """Groups of four numbers from all boxes, or from the whole reply, in the first form found."""
    text = " ".join(boxed(reply)) or reply
    blocks = [block for block in re.findall(r"\[([^\[\]]*+)\]", text) if ";" in block]
    points = _lists(text, "[", 2, "]") + _lists(text, "(", 2, ")")
    return (
        _fours(_lists(text, "[", 4, "]"))
        or [quad for block in blocks for quad in _fours(re.findall(_NUMBER, block))]
        or (_fours(points) if len(points) % 4 == 0 else [])
        or _fours(re.findall(_NUMBER, text))
    )


def _rating(box: Box, size: Any) -> float:
    if area(box) == 0:
        return -math.inf
    share = area(box) / (size[0] * size[1])
    penalty = 4 if share > 2 else 2 if share > 1 else 1 if share < 1e-4 else 0
    return 3 * sum(0 <= value <= size[i % 2] for i, value in enumerate(box)) - penalty


def _likeliest(quad: Box, size: Any) -> Box:
    x, y, width, height = quad
    if width > 0 and height > 0:
        centred = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
        other = max(centred, [x, y, x + width, y + height], key=lambda box: _rating(box, size))
        if _rating(other, size) >= _rating(corners(quad), size) + 3.5:
            return other
    return corners(quad)


def find(problem: Problem, reply: str) -> dict:
    """As `find_boxes`. The boxes are matched with the true ones in order."""
    found, size = _quads(reply), problem.facts.get("size")
    placed = (into_first_panel(_likeliest(q, size), size) if size else corners(q) for q in found)
    boxes = [box for box in placed if 0 < area(box) < math.inf]
    ious = [iou(true, boxes[i]) if i < len(boxes) else 0.0 for i, true in enumerate(problem.truth)]
    return {"found": len(found), "boxes": boxes, "ious": ious, "score": share_found(ious)}
