"""Box overlap."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

from isokit.core import Problem, Reply, Verdict
from isokit.parsers import read
from isokit.scorers.conventions import Convention, Size

Box = list[float]
THRESHOLD = 0.5


def corners(quad: Sequence[float]) -> Box:
    a, b, c, d = quad
    return [min(a, c), min(b, d), max(a, c), max(b, d)]


def area(box: Sequence[float]) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def into_first_panel(box: Box, size: Size) -> Box:
    """Move a box that lies wholly in a second panel, to the right or below, and clip it."""
    box = list(box)
    for axis, side in enumerate(size):
        if side <= box[axis] and box[axis + 2] <= 2 * side:
            box[axis] -= side
            box[axis + 2] -= side
    return [min(max(value, 0.0), size[i % 2]) for i, value in enumerate(box)]


def iou(a: Sequence[float], b: Sequence[float]) -> float:
    shared = area([max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])])
    return shared / (area(a) + area(b) - shared) if shared else 0.0


def share_found(ious: Sequence[float]) -> float | None:
    return sum(value >= THRESHOLD for value in ious) / len(ious) if ious else None


def best_assignment(truth: Sequence[Box], boxes: Sequence[Box]) -> list[float]:
    """Each true box's IoU under the matching that finds the most. Only as many boxes count as
    were asked for, the first ones, so that adding more can never help."""
    from scipy.optimize import linear_sum_assignment

    table = [[iou(true, box) for box in boxes[: len(truth)]] for true in truth]
    ious = [0.0] * len(truth)
    if truth and boxes:
        worth = [[value + len(truth) * (value >= THRESHOLD) for value in row] for row in table]
        for true, box in zip(*linear_sum_assignment(worth, maximize=True), strict=True):
            ious[true] = table[true][box]
    return ious


def find_boxes(problem: Problem, reply: Reply, convention: Convention) -> dict[str, Any]:
    """How many boxes were `found`, those `boxes` in pixels, their `ious` and the `score`."""
    reading = read(reply.text, "boxes")
    found = [quad for quad in reading.answer or [] if all(abs(value) < 1e12 for value in quad)]
    panel: Any = problem.facts.get("size")
    # The record's size can be one panel of the image, and the model's scale covers them all.
    size, sent = (
        (reply.images[0]["size"], reply.images[0]["sent"]) if reply.images else (panel, panel)
    )
    if panel and (size[0] < panel[0] or size[1] < panel[1]):
        size = panel
    if size:
        boxes = [corners(convention.to_pixels(quad, size, sent)) for quad in found]
        boxes = [into_first_panel(box, panel or size) for box in boxes]
    elif convention.scale == "pixels" or not found:
        boxes = [corners(convention.x_first(quad)) for quad in found]
    else:
        return {"found": len(found), "boxes": [], "ious": [], "score": None}
    ious = best_assignment([corners(box) for box in problem.truth], boxes)
    return {
        "found": len(found),
        "is_unread": not found
        and (not reply.text.strip() or len(re.findall(r"\d+", reply.text)) > 3),
        "boxes": [box for box in boxes if 0 < area(box) < math.inf],
        "ious": ious,
        "score": share_found(ious),
        "looks_like": convention.doubt(found, sent) if found and sent else None,
    }


def box_verdict(
    problem: Problem, by_protocol: dict[str, dict[str, Any]], protocol: str, convention: Convention
) -> Verdict:
    """The share of true boxes that are found with an IoU of at least 0.5."""
    chosen, details = by_protocol[protocol], {**by_protocol, "convention": str(convention)}
    if chosen["score"] is None:
        why = "no image size to convert by" if problem.truth else "no true box"
        return Verdict(None, details=details).unjudged(why)
    if chosen.get("is_unread"):
        return Verdict(None, details=details).unjudged("no box could be read")
    if not chosen["found"]:
        return Verdict(0.0, None, "no_answer", rule="no box", details=details)
    return Verdict(chosen["score"], chosen["boxes"], rule="box overlap", details=details)
