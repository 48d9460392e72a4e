"""Convexity and breakpoints: how the slope of a function changes."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import pairwise

import numpy as np

from ..generators.formulas import Formula
from .algebra import Algebra, line
from .checks import Check, Unchecked
from .functions import exact, formula_of, grid
from .intervals import Unsure, interval, shown, sign, value_at

# A decimal of 15 digits that stands for a fraction is off by far less than this share.
ROUNDING = Fraction("1e-9")
_BENDS = {"convex": 1, "concave": -1}


def _lines(formula: Formula) -> list[tuple]:
    """The start, end, slope and intercept of each piece."""
    algebra, lines = Algebra(), []
    for low, high, ratio in algebra.pieces(partial(algebra.read, formula)):
        if ratio:
            if not (straight := line(ratio)):
                raise Unchecked("a piece is not a straight line with rational coefficients")
            lines.append((low, high, *straight))
    if not lines:
        raise Unchecked("f has no value on any interval")
    return lines


def _suspects(formula: Formula, side: int) -> Iterator[list[Fraction]]:
    """Triples whose middle point seems, in floating point, to lie on that side of its chord."""
    x = grid(formula)
    x = x[np.isfinite(formula(x))]
    y = formula(x)
    for step in (512, 64, 8, 1):
        a, b, c = triples = np.add.outer([0, step, 2 * step], np.arange(len(x) - 2 * step))
        share = (x[b] - x[a]) / (x[c] - x[a])
        above = y[b] - (1 - share) * y[a] - share * y[c]
        excess = side * above / (abs(y[triples]).sum(axis=0) + 1e-300)
        for best in np.argsort(-excess)[:3]:
            if excess[best] > 1e-14:
                yield [exact(point) for point in x[triples[:, best]]]


def _crossed_chord(formula: Formula, side: int) -> str:
    for a, b, c in _suspects(formula, side):
        with suppress(Unsure):
            fa, fb, fc = values = [value_at(formula, at) for at in (a, b, c)]
            share = interval((b - a) / (c - a))
            if None not in values and sign(fb - fa - (fc - fa) * share) == side:
                where = "above" if side > 0 else "below"
                return f"f({shown(b)}) is {where} the chord from {shown(a)} to {shown(c)}"
    return ""


def convexity(check: Check) -> None:
    """A right label is tested and not proved: a very narrow or slight bend can be missed."""
    formula = formula_of(check)
    check.method = "a search for crossed chords (a right label is not proved)"
    refuted = {name: note for name in _BENDS if (note := _crossed_chord(formula, _BENDS[name]))}
    if check.label in refuted:
        left = next((name for name in _BENDS if name not in refuted), "neither")
        check.expect(left, "; ".join(refuted.values()))
    elif not refuted:
        if len({piece[2:] for piece in _lines(formula)}) > 1:
            raise Unchecked("no bend was found, and f could not be proved straight")
        check.method = "exact algebra"
        check.report("ambiguous", "f is a straight line on its domain", "convex and concave")


def breakpoints(check: Check) -> None:
    """A breakpoint is a change of slope. A join of equal slopes is none, even with a jump."""
    check.method = "exact slopes and values at each join"
    corners, jumps, gaps = [], [], []
    for (_, end, m, b), (start, _, n, c) in pairwise(_lines(formula_of(check))):
        if end != start:
            gaps.append(f"f has no value from {shown(end)} to {shown(start)}")
            continue
        if abs(m - n) > ROUNDING * abs(m):
            corners.append(shown(end))
        jump = abs((m - n) * end + b - c)
        if jump > ROUNDING * (abs(m * end) + abs(b)):
            jumps.append((jump, end))
    where = f"the slope changes at {', '.join(corners)}" if corners else "the slope never changes"
    if gaps and 0 <= check.label - len(corners) <= len(gaps):
        check.report("undeterminable", f"{gaps[0]}; elsewhere {where}")
    else:
        check.expect(len(corners), where)
    if jumps:
        size, at = max(jumps)
        note = f"f jumps at {len(jumps)} of its joins, most at {shown(at)}, by {shown(size)}"
        check.report("discontinuous", note, len(corners))
