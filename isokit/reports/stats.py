"""Intervals and tests. The unit is the problem: repeats are averaged before they get here."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special  # scipy.stats and statsmodels would take a second to import

ALPHA = 0.05
POWER = 0.8
Z = float(special.ndtri(1 - ALPHA / 2))
NOTHING = (math.nan, math.nan)


def _at_most(count: ArrayLike, tosses: ArrayLike, chance: float) -> np.ndarray:
    """The binomial distribution function, for counts from -1 to one less than the tosses."""
    count = np.asarray(count)
    return np.where(count < 0, 0, special.betainc(tosses - count, count + 1, 1 - chance))


def wilson(correct: float, total: int) -> tuple[float, float]:
    """Wilson's interval. It is on the wide side for scores between 0 and 1."""
    if not total:
        return NOTHING
    centre = (correct + Z**2 / 2) / (total + Z**2)
    margin = Z * math.sqrt(max(0, correct * (1 - correct / total)) + Z**2 / 4) / (total + Z**2)
    return max(0.0, float(centre - margin)), min(1.0, float(centre + margin))


def paired_interval(differences: ArrayLike, largest: float = 1) -> tuple[float, float]:
    """Bonett and Price's interval for a mean paired difference.

    It is the Wald interval after adding one pair each way, so it takes averaged scores too, and
    does not shrink to a point when all pairs agree. A difference of two gaps has 2 as `largest`.
    """
    given = np.asarray(differences, dtype=float)
    if not given.size:
        return NOTHING
    padded = np.append(given, [1, -1])
    margin = Z * padded.std() / math.sqrt(padded.size)
    return max(-largest, padded.mean() - margin), min(largest, padded.mean() + margin)


def paired_p(differences: ArrayLike) -> float:
    """The exact McNemar test or, with scores between 0 and 1, the sign-flip test behind it."""
    given = np.asarray(differences, dtype=float)
    if not given.size:
        return math.nan
    steps = np.rint(given * 60).astype(int)  # exact for means of up to six repeats
    steps = steps[steps != 0]
    if not steps.size:
        return 1.0
    sizes = np.abs(steps) // np.gcd.reduce(steps)
    if sizes.max() == 1:
        fewer = min((steps > 0).sum(), (steps < 0).sum())
        return min(1.0, 2 * float(_at_most(fewer, sizes.size, 0.5)))
    smaller = int(min(sizes[steps > 0].sum(), sizes[steps < 0].sum()))
    chances = np.zeros(smaller + 1)  # of each total on one side, when every sign is a coin toss
    chances[0] = 1
    for size in sizes:
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def worst_case(lowest: np.ndarray, highest: np.ndarray, largest: float = 1) -> dict[str, float]:
    """`low`, `high` and `p` for differences that are only known to lie between these ends."""
    could_be_none = lowest.sum() < 0 < highest.sum()
    return {
        "low": paired_interval(lowest, largest)[0],
        "high": paired_interval(highest, largest)[1],
        "p": 1.0 if could_be_none else max(paired_p(lowest), paired_p(highest)),
    }


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's correction over the values that are not missing."""
    adjusted = np.array(p_values, dtype=float)
    rising = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    stepped = adjusted[rising] * np.arange(rising.size, 0, -1)
    adjusted[rising] = np.minimum(1, np.maximum.accumulate(stepped))
    return adjusted


@functools.lru_cache(64)
def _rejections(pairs: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each count of pairs that differ, the most on the rarer side at which the test rejects, and
    the logarithm of the ways to choose that many pairs."""
    counts = np.arange(pairs + 1)
    critical = np.floor((counts - Z * np.sqrt(counts)) / 2)  # right, or too high by one
    critical -= _at_most(critical, counts, 0.5) >= ALPHA / 2
    critical[0] = -1
    return counts, critical, -np.log(pairs + 1) - special.betaln(pairs - counts + 1, counts + 1)


@functools.lru_cache(4096)
def detectable_gap(pairs: int, discordance: float = 0.0) -> float:
    """The smallest true gap that the exact McNemar test finds four times in five.

    `discordance` is the share of pairs whose two sides differ. Missing if no gap is large enough.
    """
    from scipy import optimize

    counts, critical, ways = _rejections(pairs)

    def shortfall(gap: float) -> float:
        differing = max(discordance, gap)
        logs = ways + special.xlogy(counts, differing) + special.xlog1py(pairs - counts, -differing)
        likely = logs > -40
        rejects = _at_most(critical[likely], counts[likely], (1 - gap / differing) / 2)
        return POWER - float(np.exp(logs[likely]) @ rejects)

    return math.nan if shortfall(1) > 0 else float(optimize.brentq(shortfall, 1e-9, 1, xtol=1e-5))


def mean_of_groups_interval(correct: Sequence[float], totals: Sequence[int]) -> tuple[float, float]:
    """Price and Bonett's interval for the unweighted mean of several groups' accuracies."""
    if not len(totals):
        return NOTHING
    groups = len(totals)
    sizes = np.asarray(totals) + 4 / groups
    shares = (np.asarray(correct) + 2 / groups) / sizes
    margin = Z * math.sqrt((shares * (1 - shares) / sizes).sum()) / groups
    return max(0.0, shares.mean() - margin), min(1.0, shares.mean() + margin)
