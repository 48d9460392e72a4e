"""A lane that uses a provider's batch API. The jobs that wait together go out as one wave."""

from __future__ import annotations

import asyncio
import sys
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from typing import Any

from isokit.core import CallError, Model, Reply, T, digest
from isokit.models.batch_apis import Ended, batch_api
from isokit.models.prices import BATCH_SHARE
from isokit.runs.jobs import Job
from isokit.runs.journal import Record
from isokit.runs.lanes import Halted, Lane, Sent, checked
from isokit.runs.pacing import pause
from isokit.runs.store import Store

FIRST_POLL, LONGEST_POLL = 0.25, 60
PATIENCE = 30  # failed polls in a row: a paid batch is worth more waiting than one call


def open_batches(store: Store, model: Model) -> list[Record]:
    """The model's batches whose results are not in the store yet."""
    names = {*map(digest, (model.identity, *model.former_identities))}
    batches = store.merged("batches", "name").values()
    return [batch for batch in batches if batch["state"] != "ended" and batch.get("model") in names]


@dataclass
class _Batch:
    items: list[Any] = field(default_factory=list)
    requests: dict[str, Sent] = field(default_factory=dict)
    held: list[float] = field(default_factory=list)
    size: int = 0


class BatchLane(Lane):
    """With `batch` off it only collects what an earlier run sent, and asks the rest directly."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.api: Any = batch_api(self.model)
        self._waiting: dict[str, tuple[Job, asyncio.Future[Reply]]] = {}
        self._attempts: Counter[str] = Counter()
        self._waves: asyncio.Task[None] | None = None
        self._sent: set[str] | None = None
        # The most requests in a wave, and how many of this one the provider's queue turned away.
        self._room, self._turned_away, self._refusals = sys.maxsize, 0, 0

    def width(self, jobs: int) -> int:
        return jobs if self.settings.batch else super().width(jobs)

    def _open(self) -> list[Record]:
        return open_batches(self.store, self.model)

    def _note(self, name: str, state: str, **fields: Any) -> Record:
        record = {"name": name, "state": state, **fields}
        return record | {"time": self.store.journal.append("batches", record)}

    async def call(self, job: Job) -> Reply:
        if self._sent is None:
            self._sent = {key for batch in self._open() for key in batch["requests"]}
        key = next((key for key in job.possible_keys() if key in self._sent), job.key)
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
                await self.rest(
                    0.05
                )  # for the jobs that were just answered to take their next step
                await self._wave()
        except Exception as error:
            if isinstance(error, CallError):
                self.stop(f"{self.model.name}: {error}")
            while self._waiting:
                answer = self._waiting.popitem()[1][1]
                if not answer.done():
                    answer.set_exception(Halted() if isinstance(error, CallError) else error)

    async def _wave(self) -> None:
        batches: list[tuple[Record, list[float]]]
        if batches := [(b, []) for b in self._open() if self._waiting.keys() & b["requests"]]:
            print(f"{self.model.name}: going on with the batches that an earlier run sent.")
        elif self.settings.batch:
            batches = await self._submit_all()
        else:  # they were in a batch, which has ended without them
            keys, self._sent = list(self._waiting), set()
            replies = await asyncio.gather(*(self.call(self._waiting[key][0]) for key in keys))
            for key, reply in zip(keys, replies, strict=True):
                self._waiting.pop(key)[1].set_result(reply)
        # Each is collected whatever becomes of the others, since all are paid for.
        errors = await asyncio.gather(*(self._collect(*b) for b in batches), return_exceptions=True)
        if error := next(filter(None, errors), None):
            raise error
        await self._fit_the_queue(sum(len(record["requests"]) for record, _ in batches))

    async def _fit_the_queue(self, sent: int) -> None:
        """Send less at a time, which uses up no retry. If not even one request fits, the queue is
        full of other work, and that is waited for."""
        turned_away, self._turned_away = self._turned_away, 0
        if turned_away:
            self._room = sent - turned_away if sent > turned_away else max(1, turned_away // 2)
        self._refusals = self._refusals + 1 if sent <= turned_away == 1 else 0
        if self._refusals > PATIENCE:
            raise CallError("The provider's batch queue stays full. Run again later.", "stop")
        if self._refusals:
            await self.rest(min(FIRST_POLL * 2**self._refusals, LONGEST_POLL))

    async def _patiently(self, call: Callable[[], Awaitable[T]], retries: int = PATIENCE) -> T:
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

    async def _submit_all(self) -> list[tuple[Record, list[float]]]:
        submitted: list[tuple[Record, list[float]]] = []
        batch = _Batch()
        try:
            for key, (job, _) in list(self._waiting.items())[: self._room]:
                request, sent = await self.prepared(job)
                if isinstance(request, CallError):
                    self.give_up_on(request)
                    self._waiting.pop(key)[1].set_result(self.keep(key, sent, request))
                    continue
                is_full = len(batch.items) >= self.api.most_requests
                size = self.api.item(key, request)[1] + 50  # with room for a limit on the reply
                if batch.items and (is_full or batch.size + size > self.api.most_bytes):
                    submitted.append((await self._submit(batch), batch.held))
                    batch = _Batch()
                held = self.ceiling.hold(self.budget, self.tokens_in(request, sent), BATCH_SHARE)
                if held is None:
                    break
                batch.items.append(self.api.item(key, replace(request, max_tokens=held[1]))[0])
                batch.held.append(held[0])
                batch.requests[key], batch.size = sent | {"limit": held[1]}, batch.size + size
            if batch.items:
                submitted.append((await self._submit(batch), batch.held))
        except CallError as error:
            for amount in batch.held:
                self.budget.settle(amount, 0)
            if not submitted and error.cause == "queue":
                self._turned_away = len(batch.items)
                return []
            if not submitted:  # else the rest may fit the provider's limits when those have ended
                raise
        if self._waiting and not submitted and not await self.budget.freed():
            self.stopping.set()
        return submitted

    async def _find(self, record: Record) -> str | None:
        known = {batch.get("id") for batch in self.store.merged("batches", "name").values()}
        return await self.api.find(record["name"], len(record["requests"]), record["time"], known)

    async def _submit(self, batch: _Batch) -> Record:
        """The batch is on disk before it is sent, so that a kill at any moment leaves a trace."""
        if self.stopping.is_set():
            raise Halted
        name, tried = f"isokit-{uuid.uuid4().hex}", False
        about = {"model": digest(self.model.identity), "requests": batch.requests}
        record = self._note(name, "sending", **about)

        async def send() -> str:
            nonlocal tried
            found, tried = await self._find(record) if tried else None, True
            return found or await self.api.submit(name, batch.items)

        try:
            id_ = await self._patiently(send, self.settings.max_retries)
        except CallError as error:
            if error.action != "retry":  # refused, so it surely does not exist
                self._note(name, "ended")
            raise
        print(f"{self.model.name}: sent {len(batch.items):,} requests as {id_}.", flush=True)
        return record | self._note(name, "sent", id=id_)

    async def _ended(self, record: Record) -> Ended | None:
        """None if the provider never got it."""
        if "id" not in record:
            if not (id_ := await self._patiently(lambda: self._find(record))):
                return None
            record |= self._note(record["name"], "sent", id=id_)
        seconds, keys = FIRST_POLL, list(record["requests"])
        try:
            while not (ended := await self._patiently(lambda: self.api.poll(record["id"], keys))):
                await self.rest(seconds)
                seconds = min(seconds * 1.5, LONGEST_POLL)
        except CallError as error:
            if error.cause != "not_found":
                raise
            message = f"The provider does not know the batch {record['id']}: it is too old, or "
            return Ended({}, CallError(message + "another account's.", cause="batch_lost"))
        return ended

    async def _collect(self, record: Record, held: list[float]) -> None:
        ended = await self._ended(record)
        before = self.cost
        if ended and ended.rest.cause == "queue":
            self._turned_away += len(record["requests"])
        elif ended:
            self._keep_all(record, ended)
        self._note(record["name"], "ended")
        self.budget.spent += self.cost - before
        for amount in held:
            self.budget.settle(amount, 0)

    def _keep_all(self, record: Record, ended: Ended) -> None:
        for stray in sorted(ended.outcomes.keys() - record["requests"].keys()):  # paid for, so kept
            self.keep(digest(stray), {"images": []}, ended.outcomes[stray], record["name"])
        for key, sent in record["requests"].items():
            outcome = checked(ended.outcomes.get(key, ended.rest), sent)
            reply = self.keep(key, sent, outcome, record["name"])
            if key not in self._waiting:
                continue
            self.ceiling.learn(self.tokens_in(self._waiting[key][0].request, sent), reply)
            if isinstance(outcome, CallError):
                self._attempts[key] += 1
                may_pass = outcome.action in ("retry", "slow_down")
                if may_pass and self._attempts[key] <= self.settings.max_retries:
                    continue
                self.give_up_on(outcome)
            self._waiting.pop(key)[1].set_result(reply)

    def summary(self) -> str:
        running = ", ".join(batch["id"] for batch in self._open() if "id" in batch)
        note = f"\nStill at the provider: {running}. Run again to collect." if running else ""
        return super().summary() + note
