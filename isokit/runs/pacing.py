"""How many requests may be in flight, and how long to wait before a retry."""

from __future__ import annotations

import asyncio
import random

from isokit.core import CallError

LONGEST_WAIT = 300


class Gate:
    """Starts at `most`, halves when told to slow down, and grows back by one for each round."""

    def __init__(self, most: int) -> None:
        self.most, self.limit, self.in_flight, self.round = most, float(most), 0, 0
        self._freed = asyncio.Event()

    async def __aenter__(self) -> int:
        while self.in_flight >= int(self.limit):
            self._freed.clear()
            await self._freed.wait()
        self.in_flight += 1
        return self.round

    async def __aexit__(self, *_: object) -> None:
        self.in_flight -= 1
        self._freed.set()

    def succeeded(self) -> None:
        self.limit = min(self.most, self.limit + 1 / self.limit)

    def slow_down(self, sent_in_round: int) -> None:
        # Requests that were sent together are refused together, and count as one signal.
        if sent_in_round == self.round:
            self.limit, self.round = max(1, self.limit / 2), self.round + 1


def pause(error: CallError, attempt: int) -> float:
    """The server's hint, or an exponential wait. A throttle's five waits span about a minute."""
    if error.wait is not None:
        return min(error.wait, LONGEST_WAIT) * random.uniform(1, 1.1)
    first = 2 if error.action == "slow_down" else 0.25
    return min(first * 2 ** min(attempt, 10), 60) * random.uniform(0.75, 1.25)
