"""Intervals and tests. The unit is the problem: repeats are averaged before they get here."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, stats

ALPHA = 0.05
POWER = 0.8
Z = float(stats.norm.ppf(1 - ALPHA / 2))
NOTHING = (math.nan, math.nan)


def wilson(correct: float, total: int) -> tuple[float, float]:
    """Wilson's interval. It is on the wide side for scores between 0 and 1."""
    from statsmodels.stats.proportion import proportion_confint

    if not total:
        return NOTHING
    low, high = proportion_confint(correct, total, ALPHA, method="wilson")
    return max(0.0, float(low)), min(1.0, float(high))


def paired_interval(differences: ArrayLike) -> tuple[float, float]:
    """Bonett and Price's interval for a mean paired difference.

    It is the Wald interval after adding one pair each way, so it takes averaged scores too, and
    does not shrink to a point when all pairs agree.
    """
    given = np.asarray(differences, dtype=float)
    if not given.size:
        return NOTHING
    padded = np.append(given, [1, -1])
    margin = Z * padded.std() / math.sqrt(padded.size)
    return max(-1.0, padded.mean() - margin), min(1.0, padded.mean() + margin)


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
        return float(stats.binomtest(int((steps > 0).sum()), sizes.size).pvalue)
    smaller = int(min(sizes[steps > 0].sum(), sizes[steps < 0].sum()))
    chances = np.zeros(smaller + 1)  # of each total on one side, when every sign is a coin toss
    chances[0] = 1
    for size in sizes:
        chances[size:] += chances[:-size].copy()
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's correction over the values that are not missing."""
    from statsmodels.stats.multitest import multipletests

    adjusted = np.array(p_values, dtype=float)
    present = ~np.isnan(adjusted)
    if present.sum() > 1:
        adjusted[present] = multipletests(adjusted[present], method="holm")[1]
    return adjusted


def detectable_gap(pairs: int, discordance: float = 0.0) -> float:
    """The smallest true gap that the exact McNemar test finds four times in five.

    `discordance` is the share of pairs whose two sides differ. Missing if no gap is large enough.
    """
    counts = np.arange(pairs + 1)
    critical = stats.binom.ppf(ALPHA / 2, counts, 0.5) - 1

    def shortfall(gap: float) -> float:
        differing = max(discordance, gap)
        rejects = stats.binom.cdf(critical, counts, (1 - gap / differing) / 2)
        return POWER - float(stats.binom.pmf(counts, pairs, differing) @ rejects)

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
