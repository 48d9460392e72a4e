"""Rational functions that are even, odd or neither.

A polynomial is the array of its coefficients, with the constant first.
"""

from random import Random

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.polynomial import polyval

from .printing import function_row, power, written

# By level: the highest degree; the fewest and most terms above the line; the factors that both
# lines are then multiplied by; and the least asymmetry of a "neither", as a share of its height.
SIZES = {
    1: (10, 2, 4, 0, 1 / 7),
    2: (14, 4, 5, 0, 1 / 7),
    3: (18, 6, 7, 0, 1 / 8),
    4: (12, 4, 5, 1, 1 / 9),
    5: (14, 5, 6, 2, 1 / 10),
}


def make(rng: Random, label: str, level: int) -> dict:
    """A function with that parity and no real pole.

    An odd function passes through the origin, so all of these do. Otherwise f(0) would tell.
    """
    most_degree, fewest, most, factors, asymmetry = SIZES[level]
    # Sizes are fixed before any retry, so that they cannot come to depend on the label.
    terms = rng.randint(fewest, most)
    degree = rng.randrange(max(6, 2 * terms, most_degree - 4), most_degree + 1, 2)
    below = _denominator(rng, degree, rng.randint(fewest - 1, min(most, degree // 2) - 1))
    powers = range(2 if label == "even" else 1, degree + 1, 1 if label == "neither" else 2)
    while True:
        above = _polynomial(rng, degree, rng.sample(powers, terms))
        # From level 3 a single term breaks the symmetry.
        subtle = level < 3 or np.count_nonzero(above[1::2]) in (1, terms - 1)
        if label != "neither" or (subtle and _plainly_asymmetric(above, below, asymmetry)):
            break
    # A factor with no root and no parity leaves the function as it is, but mixes even and odd
    # powers in both lines, whatever the label.
    for _ in range(factors):
        factor = [1, rng.choice((-2, -1, 1, 2)), rng.randint(2, 4)][::-1]
        above, below = (np.convolve(line, factor).round(4) for line in (above, below))
    return function_row(
        rf"\frac{{{_written(above, True)}}}{{{_written(below, True)}}}",
        f"({_written(above, False)})/({_written(below, False)})",
    )


def _polynomial(rng: Random, degree: int, powers: list[int]) -> ndarray:
    coefficients = np.zeros(degree + 1)
    for exponent in sorted(powers, reverse=True):
        coefficients[exponent] = rng.choice((-1, 1)) * rng.randint(1, 9)
    return coefficients


def _denominator(rng: Random, degree: int, middle_terms: int) -> ndarray:
    """An even polynomial whose negative terms never come near its positive ones."""
    # Past x = 4 the leading term alone outweighs the rest: 9/16 + 9/16² + … < 1.
    x = np.arange(1, 81) / 20
    while True:
        leading = rng.randint(1, 9)
        below = _polynomial(rng, degree, rng.sample(range(2, degree, 2), middle_terms))
        below[0], below[degree] = rng.randint(100, 2000) / 100, leading
        if all(polyval(x, below) > 0.2 * polyval(x, abs(below))):
            return below


def _plainly_asymmetric(above: ndarray, below: ndarray, share: float) -> bool:
    """Whether the curve on ±3 strays far from both of its mirror images, somewhere within ±2.

    Comparing at the same x is not enough: a steep wall that is shifted by a hair would pass. So
    each point is compared with all of the mirror image that lies within 0.6 to either side.
    """
    x = np.arange(-60, 61) / 20
    y = polyval(x, above) / polyval(x, below)
    far, middle = np.ptp(y) * share, y[20:-20]
    mirrored = sliding_window_view(y[::-1], 25)[8:-8]
    return all(
        any((middle <= near.min(1) - far) | (middle >= near.max(1) + far))
        for near in (mirrored, -mirrored)
    )


def _written(polynomial: ndarray, latex: bool) -> str:
    powers = [power(exponent, latex) for exponent in range(len(polynomial))]
    return written(polynomial[::-1], powers[::-1], latex)
