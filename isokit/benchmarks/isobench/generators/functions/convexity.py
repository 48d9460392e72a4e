"""Sums of convex and concave terms, on an interval where one kind outweighs the other."""

from random import Random

import numpy as np
from numpy import ndarray

from .printing import function_row, power, written

# By level: the curved terms; the least factor by which the winning kind outweighs the other,
# everywhere; and the least and most distance of the curve from its chord, as a share of its height.
SIZES = {
    1: (2, 1.5, 0.3, 1.0),
    2: (3, 1.4, 0.22, 0.4),
    3: (4, 1.3, 0.16, 0.25),
    4: (5, 1.2, 0.11, 0.17),
    5: (6, 1.1, 0.08, 0.12),
}
POINTS, MIDDLE = 25, 12


def make(rng: Random, label: str, level: int) -> dict:
    """One of two twins, a convex and a concave one, which differ only in the coefficients' sizes.

    On an unbounded domain the sign of the fastest-growing term would be the answer.
    """
    while True:
        start = rng.randint(2, 7) / 2
        stop = start + rng.randint(2, 4) / 2
        x = np.linspace(start, stop, POINTS)
        terms = _terms(rng, x)
        chosen = sorted(rng.sample(range(len(terms)), SIZES[level][0]))
        code, latex, values, seconds = map(np.array, zip(*(terms[i] for i in chosen), strict=True))
        if twins := _twins(rng, x, values, seconds, level):
            return function_row(
                written(twins[label], [*latex, "x", ""], True),
                written(twins[label], [*code, "x", ""], False),
                f"{start:g} < x < {stop:g}",
            )


def _terms(rng: Random, x: ndarray) -> list[tuple]:
    """The code, LaTeX, values and second derivative of each. For x > 0 none changes its bend."""
    terms = [(power(n, False), power(n, True), x**n, n * (n - 1) * x ** (n - 2)) for n in (4, 3, 2)]
    for k in (rng.randint(3, 12) / 10, -rng.randint(3, 9) / 10):
        code, latex, y = written([k], "x", False), written([k], "x", True), np.exp(k * x)
        terms.append((f"exp({code})", f"e^{{{latex}}}", y, k * k * y))
    return [
        *terms,
        ("sqrt(x)", r"\sqrt{x}", np.sqrt(x), -0.25 * x**-1.5),
        ("log(x)", r"\log{\left(x \right)}", np.log(x), -(x**-2)),
    ]


def _twins(
    rng: Random, x: ndarray, values: ndarray, seconds: ndarray, level: int
) -> dict[str, ndarray] | None:
    """For each label, the terms' coefficients and then those of x and of 1. None if they fail."""
    count, lead, least, most = SIZES[level]
    signs = [1, -1] * (count // 2) + [rng.choice((1, -1))] * (count % 2)
    rng.shuffle(signs)
    # Every term bends the middle of the curve about as much, so none can be ignored.
    weight = rng.uniform(2, 8)
    even = [sign * weight * rng.uniform(0.6, 1.4) for sign in signs] / seconds[:, MIDDLE]
    # The curve's look is chosen once for both: how far it bends, which way it runs, and where.
    bend, rising, height = rng.uniform(least, most), rng.choice((-1, 1)), rng.uniform(-20, 20)

    twins = {}
    for label, way in (("convex", 1), ("concave", -1)):
        boost = lead / _least_lead(way * even, seconds)
        curved = np.round(even * boost ** np.multiply(signs, way / 2), 2)
        if min(abs(curved)) < 0.05 or max(abs(curved)) >= 500:
            return None
        # A straight line gives the curve its look, and leaves the curvature alone.
        y = curved @ values
        sag = max(abs(np.linspace(y[0], y[-1], POINTS) - y))
        slope = round((rising * sag / bend - y[-1] + y[0]) / np.ptp(x), 2)
        y += slope * x
        # A lead of 1.05 is too clear for the bend to change between the points.
        if _least_lead(way * curved, seconds) <= 1.05 or sag / np.ptp(y) < least:
            return None
        twins[label] = np.append(curved, [slope, round(height - y[MIDDLE], 2)])
    return twins if _looks(twins["convex"]) == _looks(twins["concave"]) else None


def _least_lead(coefficients: ndarray, seconds: ndarray) -> float:
    """The least ratio of what convex terms add to the second derivative to what others take."""
    parts = coefficients * seconds.T
    return min(parts.clip(min=0).sum(1) / -parts.clip(max=0).sum(1))


def _looks(coefficients: ndarray) -> list:
    """What a glance takes from a formula: each sign, and where the extreme coefficients are."""
    sizes = abs(coefficients)
    extremes = [(part.argmin(), part.argmax()) for part in (sizes, sizes[:-2])]
    return [*(coefficients > 0), *extremes]
