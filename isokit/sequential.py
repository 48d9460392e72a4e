"""An interval for a gap that holds however often it is looked at.

It is the hedged capital process of Waudby-Smith and Ramdas, "Estimating means of bounded random
variables by betting", 2024. Against each possible gap we bet, pair by pair, that the truth is
above it, and apart from that, below it. A gap is ruled out once either bet has paid enough.
"""

import math
from collections.abc import Iterable

import numpy as np

# A bet that ever multiplies its capital by 50 wins by luck once in 50 at most. There are two, so
# the interval is 95% with a little to spare.
ENOUGH = math.log(50)
# The largest share of the capital that one pair can lose.
MOST_AT_STAKE = 0.5
_MEANS = np.linspace(0, 1, 2001)  # of differences that are scaled to run from 0 to 1
with np.errstate(divide="ignore"):
    _MOST_ON_ABOVE, _MOST_ON_BELOW = MOST_AT_STAKE / _MEANS, MOST_AT_STAKE / (1 - _MEANS)


class ConfidenceSequence:
    def __init__(self, differences: Iterable[tuple[float, float]] = ()) -> None:
        self.pairs = 0
        self._totals, self._squares = np.full(2, 0.5), np.full(2, 0.25)
        self._above, self._below = np.zeros(_MEANS.size), np.zeros(_MEANS.size)  # logarithms
        self._low, self._high = 0.0, 1.0
        for lowest, highest in differences:
            self.add(lowest, highest)

    def add(self, lowest: float, highest: float) -> None:
        """The next pair's text score minus its image score, at its least and at its most.

        Each bet is settled on the end that is worse for it, so the interval holds for any value
        in between.
        """
        self.pairs += 1
        values = (np.array([lowest, highest]) + 1) / 2
        # Any bet that is fixed before the pair is seen is valid. The paper's shrinks a little
        # faster, which suits runs of millions, where ours have hundreds.
        bets = np.sqrt(ENOUGH / self._squares)
        self._above += np.log1p(np.minimum(bets[0], _MOST_ON_ABOVE) * (values[0] - _MEANS))
        self._below += np.log1p(np.minimum(bets[1], _MOST_ON_BELOW) * (_MEANS - values[1]))
        self._low = max(self._low, _MEANS[self._above >= ENOUGH].max(initial=0))
        self._high = min(self._high, _MEANS[self._below >= ENOUGH].min(initial=1))
        self._totals += values
        self._squares += (values - self._totals / (self.pairs + 1)) ** 2

    @property
    def interval(self) -> tuple[float, float]:
        """Between the gaps that were ever ruled out, and wide enough to hold the estimates."""
        lowest, highest = (self._totals - 0.5) / self.pairs if self.pairs else (0.5, 0.5)
        low, high = min(self._low, lowest), max(self._high, highest)
        return round(2 * float(low) - 1, 9), round(2 * float(high) - 1, 9)

    def knows(self, goal: str | float) -> bool:
        """Whether the gap's `sign` is known, or its size to within this half-width."""
        low, high = self.interval
        return low > 0 or high < 0 if isinstance(goal, str) else high - low <= 2 * goal + 1e-9
