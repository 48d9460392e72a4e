"""Intervals and tests. The unit is the problem: repeats are averaged before they get here."""

import functools
import math
from typing import Any

import numpy as np
from scipy import special  # scipy.stats and statsmodels would take a second to import

ALPHA = 0.05
POWER = 0.8
Z = special.ndtri(1 - ALPHA / 2)


def _at_most(count: Any, tosses: Any, chance: float) -> Any:
    """The binomial distribution function, for counts from -1 to one less than the tosses."""
    return np.where(count < 0, 0, special.betainc(tosses - count, count + 1, 1 - chance))


def _known(values: Any) -> Any:
    values = np.asarray(values, float)
    return values[~np.isnan(values)]


def wilson(correct: Any, total: Any) -> tuple[Any, Any]:
    """Wilson's interval, of numbers or of Series. It is on the wide side for partial scores."""
    centre = (correct + Z**2 / 2) / (total + Z**2)
    margin = Z * (correct * (1 - correct / total) + Z**2 / 4) ** 0.5 / (total + Z**2)
    return np.round(centre - margin, 14), np.round(centre + margin, 14)


def paired_interval(differences: Any, largest: float = 1) -> tuple[float, float]:
    """Bonett and Price's interval for a mean paired difference.

    It is the Wald interval after adding one pair each way, so it takes averaged scores too, and
    does not shrink to a point when all pairs agree. A difference of two gaps has 2 as `largest`.
    """
    padded = np.append(_known(differences), [1, -1])
    margin = Z * padded.std() / padded.size**0.5 if padded.size > 2 else math.nan
    return max(padded.mean() - margin, -largest), min(padded.mean() + margin, largest)


def paired_p(differences: Any) -> float:
    """The exact McNemar test or, with scores between 0 and 1, the sign-flip test behind it."""
    steps = np.rint(_known(differences) * 60).astype(int)  # exact for means of up to six repeats
    if not steps.any():
        return 1.0 if steps.size else math.nan
    steps = steps[steps != 0] // np.gcd.reduce(steps)
    sizes, smaller = abs(steps), min(steps[steps > 0].sum(), -steps[steps < 0].sum())
    if sizes.max() == 1:
        return min(1.0, 2 * _at_most(smaller, sizes.size, 0.5))
    chances = np.zeros(smaller + 1)  # of each total on one side, when every sign is a coin toss
    chances[0] = 1
    for size in sizes:
        chances[size:] += chances[:-size]
        chances /= 2
    return min(1.0, 2 * chances.sum())


def worst_case(lowest: Any, highest: Any, *, largest: float = 1) -> tuple[float, float, float]:
    """The interval and p for differences that are only known to lie between these ends."""
    could_cancel = np.nansum(lowest) < 0 < np.nansum(highest)
    p = 1.0 if could_cancel else max(paired_p(lowest), paired_p(highest))
    return paired_interval(lowest, largest)[0], paired_interval(highest, largest)[1], p


def holm(p_values: Any) -> Any:
    """Holm's correction over the values that are not missing."""
    adjusted = np.array(p_values, float)
    rising = np.argsort(adjusted)[: _known(adjusted).size]
    stepped = adjusted[rising] * np.arange(rising.size, 0, -1)
    adjusted[rising] = np.minimum(1, np.maximum.accumulate(stepped))
    return adjusted


@functools.lru_cache(4096)
def detectable_gap(pairs: int, discordance: float = 0.0) -> float:
    """The smallest true gap that the exact McNemar test finds four times in five.

    `discordance` is the share of pairs whose two sides differ. Missing if no gap is large enough.
    """
    from scipy import optimize

    counts = np.arange(1, pairs + 1)  # of pairs that differ
    ways = -np.log(pairs + 1) - special.betaln(pairs - counts + 1, counts + 1)
    # The most pairs on the rarer side at which the test rejects. This is right, or one too high.
    critical = (counts - Z * counts**0.5) // 2
    critical -= _at_most(critical, counts, 0.5) >= ALPHA / 2

    def shortfall(gap: float) -> float:
        differing = max(discordance, gap)
        logs = ways + special.xlogy(counts, differing) + special.xlog1py(pairs - counts, -differing)
        likely = logs > -40
        rejects = _at_most(critical[likely], counts[likely], (1 - gap / differing) / 2)
        return POWER - np.exp(logs[likely]) @ rejects

    return math.nan if shortfall(1) > 0 else optimize.brentq(shortfall, 1e-9, 1, xtol=1e-5)
