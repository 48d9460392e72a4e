"""One model on several servers."""

import sys
import time
from dataclasses import dataclass

from isokit.core import CallError, Model, Reply, Request
from isokit.models.hosted import Hosted

REST_SECONDS = 10


@dataclass(eq=False)
class _Replica:
    model: Hosted
    in_flight: int = 0
    failures: int = 0
    rests_until: float = 0

    def rank(self) -> tuple[int, int]:
        # One that has failed rests, and then gets one call at a time until it answers.
        is_held_back = self.in_flight or time.monotonic() < self.rests_until
        return self.failures if is_held_back else 0, self.in_flight

    async def ask(self, request: Request) -> Reply:
        self.in_flight += 1
        try:
            reply = await self.model.ask(request)
        except CallError as error:
            if error.action in ("retry", "slow_down"):
                if error.cause == "connection" and not self.failures:
                    print(f"\n{self.model.base_url} does not answer.", file=sys.stderr)
                self.rests_until = time.monotonic() + REST_SECONDS
                self.failures += 1
            raise
        finally:
            self.in_flight -= 1
        self.failures = 0
        return reply


class Replicas(Model):
    """Each call goes to the least busy server that works. All share the first one's identity."""

    has_timeout = first_call_alone = True

    def __init__(self, models: list[Hosted]) -> None:
        first, self._replicas = models[0], list(map(_Replica, models))
        self.name, self.identity, self.base_url = first.name, first.identity, first.base_url

    def start(self) -> None:
        for replica in self._replicas:
            replica.model.start()

    async def close(self) -> None:
        for replica in self._replicas:
            await replica.model.close()

    async def ask(self, request: Request) -> Reply:
        """A call that a server drops moves to the next at once, and uses up no retry."""
        *others, last = sorted(self._replicas, key=_Replica.rank)
        for replica in others:
            try:
                return await replica.ask(request)
            except CallError as error:
                if error.cause != "connection":
                    raise
        return await last.ask(request)
