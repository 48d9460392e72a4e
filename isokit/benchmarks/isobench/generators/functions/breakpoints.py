"""Continuous piecewise linear functions, with a corner that can be seen at every join."""

import math
from random import Random

import numpy as np
from numpy import ndarray

from .printing import function_row, written

# By level: the fewest breakpoints, and the gentlest corner in degrees on the default plot.
SIZES = {1: (1, 35), 2: (3, 32), 3: (5, 29), 4: (7, 26), 5: (9, 23)}
# About the height of the curve on that plot, over its width.
ASPECT = 0.79


def labels(level: int) -> range:
    return range(SIZES[level][0], SIZES[level][0] + 4)


def make(rng: Random, label: int, level: int) -> dict:
    """Joins and slopes are whole tenths, so the printed pieces meet exactly.

    The extent and the number of peaks and troughs are chosen without regard to the label.
    """
    fewest, gentlest = SIZES[level]
    left = -rng.randint(90, 150)
    width = rng.randint(90, 150) - left
    height, turns = rng.randint(100, 180), rng.randint((fewest + 1) // 2, fewest)
    while True:
        # No piece is under half as wide as another.
        marks = np.cumsum([0, *(rng.randint(100, 200) for _ in range(label + 1))])
        joins = left + width * marks // marks[-1]
        steep = _slopes(rng, label, turns, gentlest)
        slopes = np.round(steep * 100 * height / np.ptp(_rises(joins, steep))).astype(int)
        rises = _rises(joins, slopes)
        angles = np.degrees(np.arctan(slopes * ASPECT * width / np.ptp(rises)))
        if all(slopes) and min(abs(np.diff(angles))) >= gentlest:
            break
    heights = rises + rng.randint(-10_000 - min(rises), 10_000 - max(rises))
    code, latex = [], []
    for piece, slope in enumerate(slopes):
        line = slope / 10, (heights[piece] - slope * joins[piece]) / 100
        low, high = (f"{join / 10:g}" for join in joins[piece : piece + 2])
        code.append(f"({written(line, ['x', ''], False)}, (x <= {high}) & (x > {low}))")
        latex.append(
            rf"{written(line, ['x', ''], True)} & \text{{for}}\: x \leq {high} \wedge x > {low}"
        )
    cases = r" \\".join(latex)
    return function_row(rf"\begin{{cases}} {cases} \end{{cases}}", f"Piecewise({', '.join(code)})")


def _slopes(rng: Random, breakpoints: int, turns: int, gentlest: int) -> ndarray:
    """Slopes in thousandths, which change sign `turns` times."""
    turning = rng.sample(range(1, breakpoints + 1), turns)
    sign, degrees, slopes = rng.choice((-1, 1)), rng.randint(8, 80), []
    for piece in range(breakpoints + 1):
        if piece in turning:
            sign, degrees = -sign, rng.randint(8, 80)
        elif piece:
            degrees = rng.choice([d for d in range(8, 81) if abs(d - degrees) > gentlest])
        slopes.append(round(sign * 1000 * math.tan(math.radians(degrees))))
    return np.array(slopes)


def _rises(joins: ndarray, slopes: ndarray) -> ndarray:
    """The height of each end and join above the first."""
    return np.cumsum([0, *slopes * np.diff(joins)])
