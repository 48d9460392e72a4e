"""A lane that uses a provider's batch API. The jobs that wait together go out as one wave."""

from __future__ import annotations

import asyncio
import sys
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from isokit.core import CallError, InputError, Reply, T, digest
from isokit.models.batch_apis import BatchApi, Ended
from isokit.models.prices import BATCH_SHARE
from isokit.runs.budget import Load
from isokit.runs.jobs import Job
from isokit.runs.journal import Record
from isokit.runs.lanes import Halted, Lane
from isokit.runs.pacing import pause

FIRST_POLL, LONGEST_POLL = 0.25, 60
PATIENCE = 30  # failed polls in a row: a paid batch is worth more waiting than one call


def open_batches(lane: Lane) -> list[Record]:
    """Batches of the lane's model whose results are not in the store yet."""
    model = digest(lane.model.identity)
    return [b for b in lane.store.batches if b["state"] != "ended" and b.get("model") == model]


@dataclass
class _Batch:
    items: list[Any] = field(default_factory=list)
    requests: dict[str, dict[str, Any]] = field(default_factory=dict)
    size: int = 0
    held: list[float] = field(default_factory=list)


class BatchLane(Lane):
    """With `batch` off it only collects what an earlier run sent, and asks the rest directly."""

    api: BatchApi

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._waiting: dict[str, tuple[Job, asyncio.Future[Reply]]] = {}
        self._attempts: Counter[str] = Counter()
        self._waves: asyncio.Task[None] | None = None
        self._sent: set[str] | None = None
        # The most requests in a wave, and how many of this one the provider's queue turned away.
        self._room, self._turned_away, self._refusals = sys.maxsize, 0, 0

    def width(self, jobs: int) -> int:
        return jobs if self.settings.batch else super().width(jobs)

    async def call(self, job: Job) -> Reply:
        if self._sent is None:
            self._sent = {key for batch in open_batches(self) for key in batch["requests"]}
        # The first release sent its batches with no owner in their keys.
        unowned = job.request_key in self._sent and self.store.history.knows(self.model)
        key = job.request_key if unowned else job.key
        if not self.settings.batch and key not in self._sent:
            return await super().call(job)
        answer: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting[key] = job, answer
        if self._waves is None or self._waves.done():
            self._waves = asyncio.create_task(self._run_waves())
        return await answer

    async def _run_waves(self) -> None:
        try:
            while self._waiting:
                # For the jobs that were just answered to take their next step.
                await self.rest(0.05)
                await self._wave()
        except Exception as error:
            if isinstance(error, CallError):
                self.stop(f"{self.model.name}: {error}")
            while self._waiting:
                answer = self._waiting.popitem()[1][1]
                if not answer.done():
                    answer.set_exception(Halted() if isinstance(error, CallError) else error)

    async def _wave(self) -> None:
        wanted = {k for b in open_batches(self) for k in b["requests"]} & self._waiting.keys()
        batches: list[tuple[Record, list[float]]]
        if wanted:
            batches = [(b, []) for b in open_batches(self) if wanted & b["requests"].keys()]
            print(f"{self.model.name}: going on with the batches that an earlier run sent.")
        elif self.settings.batch:
            batches = await self._submit_all()
        else:  # they were in a batch, which has ended without them
            keys, self._sent = list(self._waiting), set()
            replies = await asyncio.gather(*(self.call(self._waiting[key][0]) for key in keys))
            for key, reply in zip(keys, replies, strict=True):
                self._waiting.pop(key)[1].set_result(reply)
            return
        # Each is collected whatever becomes of the others, since all are paid for.
        errors = await asyncio.gather(*(self._collect(*b) for b in batches), return_exceptions=True)
        if error := next(filter(None, errors), None):
            raise error
        await self._fit_the_queue(sum(len(record["requests"]) for record, _ in batches))

    async def _fit_the_queue(self, sent: int) -> None:
        """Send less at a time, which uses up no retry. If not even one request fits, the queue is
        full of other work, and that is waited for."""
        turned_away, self._turned_away = self._turned_away, 0
        if not turned_away or sent > turned_away:
            self._refusals = 0
            if turned_away:
                self._room = sent - turned_away
        elif turned_away > 1:
            self._room = turned_away // 2
        elif self._refusals < PATIENCE:
            self._refusals += 1
            await self.rest(min(FIRST_POLL * 2**self._refusals, LONGEST_POLL))
        else:
            raise CallError("The provider's batch queue stays full. Run again later.", "stop")

    async def _patiently(self, call: Callable[[], Awaitable[T]], retries: int) -> T:
        attempt = 0
        while True:
            try:
                async with self.api.model.calling():
                    return await call()
            except CallError as error:
                if error.action in ("skip", "stop") or attempt >= retries:
                    raise
                await self.rest(pause(error, attempt))
            attempt += 1

    def _hold(self, load: Load) -> float | None:
        """Long and short replies even out in a batch, so twice the mean is ample."""
        forecast = self.forecast
        written = min(2 * forecast.mean, forecast.cap) if forecast.longest else forecast.worst(load)
        written = max(written, forecast.mean)  # hidden thinking may pass the cap
        held, least = (BATCH_SHARE * forecast.dollars(load, n) for n in (written, forecast.longest))
        return held if self.budget.try_hold(held, least) else None

    async def _submit_all(self) -> list[tuple[Record, list[float]]]:
        sent: list[tuple[Record, list[float]]] = []
        batch = _Batch()
        try:
            for key, (job, _) in list(self._waiting.items())[: self._room]:
                try:
                    request, context = await self.prepared(job)
                except InputError as error:
                    self._waiting.pop(key)[1].set_result(self.unsendable(job, error))
                    continue
                item, size = self.api.item(key, request)
                full = len(batch.items) >= self.api.most_requests
                if batch.items and (full or batch.size + size > self.api.most_bytes):
                    sent.append((await self._submit(batch), batch.held))
                    batch = _Batch()
                if (held := self._hold(self.load_of(request, context))) is None:
                    break
                batch.items.append(item)
                batch.held.append(held)
                batch.requests[key], batch.size = context, batch.size + size
            if batch.items:
                sent.append((await self._submit(batch), batch.held))
        except CallError as error:
            for held in batch.held:
                self.budget.settle(held, 0)
            if not sent and error.cause == "queue":
                self._turned_away = len(batch.items)
                return []
            if not sent:  # else the rest may fit the provider's limits when those have ended
                raise
        if self._waiting and not sent and not await self.budget.freed():
            self.stopping.set()
        return sent

    async def _find(self, record: Record) -> str | None:
        known = {batch["id"] for batch in self.store.batches if "id" in batch}
        return await self.api.find(record["name"], len(record["requests"]), record["time"], known)

    async def _submit(self, batch: _Batch) -> Record:
        """The batch is on disk before it is sent, so that a kill at any moment leaves a trace."""
        if self.stopping.is_set():
            raise Halted
        name, tried = f"isokit-{uuid.uuid4().hex}", False
        model = digest(self.model.identity)
        record = self.store.add_batch(name, "sending", model=model, requests=batch.requests)

        async def send() -> str:
            nonlocal tried
            found, tried = await self._find(record) if tried else None, True
            return found or await self.api.submit(name, batch.items)

        try:
            id_ = await self._patiently(send, self.settings.max_retries)
        except CallError as error:
            if error.action != "retry":  # refused, so it surely does not exist
                self.store.add_batch(name, "ended")
            raise
        self.store.add_batch(name, "sent", id=id_)
        print(f"{self.model.name}: sent {len(batch.items):,} requests as {id_}.", flush=True)
        return record

    async def _ended(self, record: Record) -> Ended | None:
        """None if the provider never got it."""
        if "id" not in record:
            if not (id_ := await self._patiently(lambda: self._find(record), PATIENCE)):
                return None
            self.store.add_batch(record["name"], "sent", id=id_)
        seconds, keys = FIRST_POLL, list(record["requests"])
        try:
            while not (
                ended := await self._patiently(lambda: self.api.poll(record["id"], keys), PATIENCE)
            ):
                await self.rest(seconds)
                seconds = min(seconds * 1.5, LONGEST_POLL)
        except CallError as error:
            if error.cause != "not_found":
                raise
            message = f"The provider does not know the batch {record['id']}: it is too old, or "
            return Ended({}, CallError(message + "another account's.", cause="batch_lost"))
        return ended

    async def _collect(self, record: Record, held: list[float]) -> None:
        cost = 0.0
        try:
            ended = await self._ended(record)
            before = self.cost
            if ended:
                self._keep_all(record, ended)
            cost = self.cost - before
            self.store.add_batch(record["name"], "ended")
        finally:
            if not held:  # an earlier run sent it
                self.budget.spent += cost
            for amount in held:
                self.budget.settle(amount, cost / len(held))

    def _keep_all(self, record: Record, ended: Ended) -> None:
        if ended.rest.cause == "queue":
            self._turned_away += len(record["requests"])
            return
        for stray in sorted(ended.outcomes.keys() - record["requests"].keys()):  # paid for, so kept
            unknown: dict[str, Any] = {"images": [], "parts": []}
            self.keep(digest(stray), unknown, ended.outcomes[stray], record["name"])
        for key, context in record["requests"].items():
            outcome = ended.outcomes.get(key, ended.rest)
            reply = self.keep(key, context, outcome, record["name"])
            if key not in self._waiting:
                continue
            if isinstance(outcome, Reply):
                self.forecast.learn(self.load_of(self._waiting[key][0].request, context), outcome)
            else:
                self._attempts[key] += 1
                again = outcome.action in ("retry", "slow_down")
                if again and self._attempts[key] <= self.settings.max_retries:
                    continue
                self.failed(outcome)
            self._waiting.pop(key)[1].set_result(reply)

    def summary(self, not_asked: int) -> str:
        running = [batch["id"] for batch in open_batches(self) if "id" in batch]
        lines = [super().summary(not_asked)]
        if running:
            lines.append(f"Still at the provider: {', '.join(running)}. Run again to collect.")
        return "\n".join(lines)
