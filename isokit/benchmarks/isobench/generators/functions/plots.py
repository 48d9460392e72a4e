"""Plot the function of a maths row. The range is chosen from the formula, never the label.

Published parity rows 47, 79, 202 and 368 are "neither", but lie within 10 pixels of their mirror
image in these plots.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import ndarray
from PIL.Image import Image

from isokit.core import InputError

from ...tasks import Row
from ..canvas import Canvas
from ..formulas import Formula, read_formula
from ..renderings import Rendering

LEFT, BOTTOM = 92, 58
# By layout: the right and the top of the plot, whether it has a grid, and the most steps along x
# and along y. They are the usual one, a wide one with no grid, and a tall one with a fine grid.
FRAMES = (656, 528, True, 9, 9), (836, 448, False, 6, 5), (576, 668, True, 9, 20)
_UNIT = np.arange(-600, 601) / 600  # the points to sample, from -1 to 1


class Curve(NamedTuple):
    """The points to join, with NaN for a gap, and the range of each axis."""

    x: ndarray
    y: ndarray
    x_range: tuple
    y_range: tuple


def trace(task: str, f: Formula) -> Curve:
    """Sample a function on the range that shows what the task asks about."""
    joins = f.joins()
    if task == "math_parity":
        x = _UNIT * _parity_reach(f, joins)
    elif task == "math_convexity" and len(joins) < 2:
        x = _convexity_range(f, sum(joins))
    else:
        # Every join is shown, with room for pieces that run on past the outer ones.
        first, last = min(joins, default=0), max(joins, default=0)
        room = (last - first) / 4 or max(5, abs(first) / 4)
        x = np.linspace(first - room, last + room, len(_UNIT))
    # A point close on each side of a join keeps corners sharp and lets a jump be seen.
    inner, near = np.array([join for join in joins if x[0] < join < x[-1]]), (x[1] - x[0]) / 4
    x = np.unique([*x, *inner - near, *inner + near])
    y = f(x)
    known = np.isfinite(y)
    if known.sum() < 2:
        raise InputError(
            f'"code" has no real value to plot for x from {x[0]:g} to {x[-1]:g}. '
            'Check the formula and its "domain".'
        )
    y_range = _padded(_without_poles(y[known]), 0.06)
    x_range = _padded(x if task == "math_parity" else x[known], 0.03)

    rise = abs(np.diff(y)) / np.ptp(y_range)
    at_join = inner.searchsorted(x[:-1]) < inner.searchsorted(x[1:], "right")
    # Published pieces miss each other by a rounding error, which should not show as a gap.
    gaps = np.flatnonzero(rise > np.where(at_join, 0.05, 1)) + 1
    return Curve(np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan), x_range, y_range)


def _spread(y: ndarray) -> float:
    known = y[np.isfinite(y)]
    return np.ptp(known) if known.size else 0


def _parity_reach(f: Formula, joins: list[float]) -> float:
    """The widest range on which the tails do not flatten the middle, where low powers show."""
    if joins:
        return max(3, 1.25 * max(map(abs, joins)))
    middle = _spread(f(_UNIT * 1.5))
    fitting = (r for r in (3, 2.5) if _spread(f(_UNIT * r)) <= 1.5 * middle or middle == 0)
    return next(fitting, 2)


def _convexity_range(f: Formula, centre: float) -> ndarray:
    """The first range on which the curve plainly bends, either way, or else bends the most."""

    def plainness(x: ndarray) -> float:
        y = f(x)[np.isfinite(f(x))]
        bend = _spread(y) and max(abs(y - np.linspace(y[0], y[-1], y.size))) / _spread(y)
        return np.clip(bend, 1e-6, 0.15)

    reaches = (4, 2, 10, 1, 25, 0.25, 100, 0.05, 400, 0.01)
    return max((centre + _UNIT * reach for reach in reaches), key=plainness)


def _without_poles(y: ndarray) -> ndarray:
    """Only a pole towers this far over the rest, and showing its top would hide all else."""
    most = np.percentile(y, [2, 98])
    return most if 0 < 8 * np.ptp(most) < np.ptp(y) else y


def _padded(values: ndarray, share: float) -> tuple:
    size, spread = abs(values).max(), np.ptp(values)
    room = spread * share if spread > max(1e-9 * size, 1e-200) else max(1, size / 10)
    return values.min() - room, values.max() + room


def _ticks(limits: tuple, most: int) -> list[tuple]:
    """Round values with their labels. matplotlib's locators would read rcParams."""
    low, high = limits
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * m for m in (1, 2, 5, 10, 20) if (high - low) / (power * m) <= most)
    values = [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]
    digits = max(5, math.ceil(math.log10(max(-low, high) / step)) + 1)
    return [(value, f"{value:.{digits}g}".replace("-", "−")) for value in values]


def draw(task: str, row: Row, rendering: Rendering) -> Image:
    x, y, x_range, y_range = trace(task, read_formula(row.get("code"), row.get("domain")))
    right, top, grid, x_steps, y_steps = FRAMES[rendering.layout]
    across = partial(np.interp, xp=x_range, fp=(LEFT, right))
    up = partial(np.interp, xp=y_range, fp=(BOTTOM, top))

    canvas = Canvas(right + 24, top + 32, rendering)
    rule = rendering.faint if grid else rendering.ink
    for value, label in _ticks(x_range, x_steps):
        at = across(value)
        canvas.line([(at, BOTTOM - 5), (at, top if grid else BOTTOM)], rule, 1)
        canvas.text((at, BOTTOM - 17), label, 15)
    for value, label in _ticks(y_range, y_steps):
        at = up(value)
        canvas.line([(LEFT - 5, at), (right if grid else LEFT, at)], rule, 1)
        canvas.text((LEFT - 9, at), label, 15, flush_right=True)
    if x_range[0] <= 0 <= x_range[1]:
        canvas.line([(across(0), BOTTOM), (across(0), top)], rendering.muted, 1.3)
    if y_range[0] <= 0 <= y_range[1]:
        canvas.line([(LEFT, up(0)), (right, up(0))], rendering.muted, 1.3)
    box = [(LEFT, BOTTOM), (right, BOTTOM), (right, top), (LEFT, top), (LEFT, BOTTOM)]
    canvas.line(box, width=1.3)
    canvas.text(((LEFT + right) / 2, 16), "x", 18)
    canvas.text((LEFT, top + 17), "f(x)", 18)

    # Keep one point past the frame, so that the line reaches it but does not run along it.
    y[np.convolve(y == y.clip(*y_range), np.ones(3), "same") == 0] = np.nan
    canvas.line(np.c_[across(x), up(y)], rendering.accent, 2.8)
    return canvas.image()
