"""How many requests may be in flight, how many may go each minute, and how long a retry waits."""

from __future__ import annotations

import asyncio
import random
import time
from collections import deque

from isokit.core import CallError

# A server that asks for a longer wait has said, in effect, that the quota is spent.
LONGEST_WAIT = 3600


class Gate:
    """Starts at `most`, halves when told to slow down, and grows back by one for each round.

    With `alone`, calls go one at a time until one has succeeded.
    """

    def __init__(self, most: int, alone: bool = False) -> None:
        self.most, self.limit, self.alone = most, float(most), alone
        self.in_flight = self.round = self._refused = 0
        self.closed_until = 0.0
        self._queue: deque[asyncio.Future[None]] = deque()

    def _room(self) -> int:
        return (1 if self.alone else int(self.limit)) - self.in_flight

    async def __aenter__(self) -> None:
        while self._room() <= 0:
            self._queue.append(turn := asyncio.get_running_loop().create_future())
            await turn
        self.in_flight += 1

    async def __aexit__(self, *_: object) -> None:
        self.in_flight -= 1
        for _ in range(min(self._room(), len(self._queue))):  # type: ignore[assignment]
            if not (turn := self._queue.popleft()).done():
                turn.set_result(None)

    def succeeded(self) -> None:
        self.alone, self._refused = False, 0
        self.limit = min(self.most, self.limit + 1 / self.limit)

    def slow_down(self, sent_in_round: int, wait: float) -> None:
        """Refusals in a row mean that the limit is the account's, so then every call waits."""
        self._refused += 1
        if self.alone or self._refused >= 3:
            self.closed_until = max(self.closed_until, time.monotonic() + wait)
        # Requests that were sent together are refused together, and count as one signal.
        if sent_in_round == self.round and not self.alone:
            self.limit, self.round = max(1, self.limit / 2), self.round + 1


class Rate:
    """Spreads an allowance evenly over the minute, since providers also count by the second."""

    def __init__(self, per_minute: float | None) -> None:
        self._seconds_each = 60 / per_minute if per_minute else 0
        self.free_at = 0.0

    def take(self, amount: float) -> None:
        if self._seconds_each:
            self.free_at = max(self.free_at, time.monotonic()) + amount * self._seconds_each

    def correct(self, amount: float) -> None:
        """A call used this much more than was taken for it, or less."""
        self.free_at += amount * self._seconds_each


def pause(error: CallError, attempt: int) -> float:
    """The server's hint, or an exponential wait. A throttle's five waits span about a minute."""
    if error.wait is not None:
        return error.wait * random.uniform(1, 1.1)
    first = 2 if error.action == "slow_down" else 0.25
    return min(first * 2 ** min(attempt, 10), 60) * random.uniform(0.75, 1.25)
