"""A lane that uses a provider's batch API. The jobs that wait together go out as one wave."""

import asyncio
import sys
import uuid
from dataclasses import replace
from typing import Any

from isokit.core import CallError, Model, digest
from isokit.models.batch_apis import Ended, batch_api
from isokit.runs.jobs import Job
from isokit.runs.journal import Record
from isokit.runs.lanes import Lane, Outcome, pause
from isokit.runs.store import Store

FIRST_POLL, LONGEST_POLL = 0.25, 60
PATIENCE = 30  # failed polls in a row: a paid batch is worth more waiting than one call


def open_batches(store: Store, model: Model) -> list[Record]:
    """The model's batches whose results are not in the store yet."""
    names = [*map(digest, [model.identity, *model.former_identities])]
    batches = store.merged("batches", "name").values()
    return [batch for batch in batches if batch["state"] != "ended" and batch.get("model") in names]


class BatchLane(Lane):
    """With `batch` off it only collects what an earlier run sent, and asks the rest directly."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.api: Any = batch_api(self.model)
        # By key, a job and the future of its outcome.
        self._waiting: Record = {}
        self._waves: Any = None
        # The most requests in a wave, and how many of this one the provider's queue turned away.
        self._room, self._turned_away = sys.maxsize, 0

    async def take_on(self, jobs: list[Job]) -> int:
        """First it waits for the batches that an earlier run sent about these problems."""
        names = {job.trial.name for job in jobs}
        for batch in open_batches(self.store, self.model):
            if any(sent["problem"] in names for sent in batch["requests"].values()):
                print(f"{self.model.name}: going on with a batch that an earlier run sent.")
                await self._collect(batch)
        return len(jobs) if self.settings.batch else await super().take_on(jobs)

    async def attempt(self, job: Job) -> Outcome:
        if not self.settings.batch:
            return await super().attempt(job)
        self._waiting[job.key] = job, (outcome := asyncio.Future[Outcome]())
        if self._waves is None or self._waves.done():
            self._waves = asyncio.create_task(self._run_waves())
        return await outcome

    async def back_off(self, *arguments: Any) -> None:
        """A request that goes again does not wait, or it would miss the next wave."""
        if not self.settings.batch:
            await super().back_off(*arguments)

    def _note(self, batch: Record, state: str, **fields: Any) -> None:
        record = {"name": batch["name"], "state": state, **fields}
        batch |= record | {"time": self.store.journal.append("batches", record)}

    def _hand_over(self, key: str, outcome: Outcome) -> None:
        if key in self._waiting:
            self._waiting.pop(key)[1].set_result(outcome)

    async def _run_waves(self) -> None:
        """A full queue uses up no retry. Less is sent at a time, and then it is waited for."""
        refusals = 0
        try:
            while self._waiting:
                # The shortest wait lets the jobs that were just answered take their next step.
                await self.rest(min(0.05 * 2**refusals, LONGEST_POLL))
                self._turned_away = 0
                batches = await self._submit_all()
                for batch in batches:
                    await self._collect(batch)
                if self._turned_away:
                    self._room = min(self._room, self._turned_away) // 2 or 1
                refusals = refusals + 1 if self._turned_away == self._room == 1 else 0
                if refusals > PATIENCE:
                    raise CallError("The provider's batch queue stays full. Run again later.")
        except Exception as error:
            while self._waiting:
                self._waiting.popitem()[1][1].set_exception(error)

    async def _patiently(self, call: Any, retries: int = PATIENCE) -> Any:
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

    async def _submit_all(self) -> list[Record]:
        """As many of the waiting requests as the budget and the provider's queue have room for."""
        batches, requests, items, size = list[Record](), Record(), list[Any](), 0
        try:
            for key, (job, _) in list(self._waiting.items())[: self._room]:
                request, sent = await self.prepared(job)
                if isinstance(request, CallError):
                    self._hand_over(key, self.keep(key, sent, request))
                    continue
                if not self.hold(key, request, sent):
                    break
                item, length = self.api.item(key, replace(request, max_tokens=sent["limit"]))
                is_full = (
                    len(items) >= self.api.most_requests or size + length > self.api.most_bytes
                )
                if items and is_full:
                    batches.append(await self._submit(requests, items))
                    requests, items, size = {}, [], 0
                requests[key], size = sent, size + length
                items.append(item)
            if items:
                batches.append(await self._submit(requests, items))
        except CallError as error:
            for key in self.meter.held.keys() - {k for batch in batches for k in batch["requests"]}:
                self.meter.settle(key)
            if not batches and error.cause != "queue":
                raise
            self._turned_away = len(items)  # they may fit when the others have ended
        return batches

    async def _find(self, batch: Record) -> str | None:
        known = {other.get("id") for other in self.store.merged("batches", "name").values()}
        return await self.api.find(batch["name"], len(batch["requests"]), batch["time"], known)

    async def _submit(self, requests: Record, items: list) -> Record:
        """The batch is on disk before it is sent, so that a kill at any moment leaves a trace."""
        await self.rest(0)
        batch, tried = {"name": f"isokit-{uuid.uuid4().hex}"}, False
        self._note(batch, "sending", model=digest(self.model.identity), requests=requests)

        async def send() -> str:
            nonlocal tried
            found = tried and await self._find(batch)
            tried = True
            return found or await self.api.submit(batch["name"], items)

        try:
            id_ = await self._patiently(send, self.settings.max_retries)
        except CallError as error:
            if error.action != "retry":  # refused, so it surely does not exist
                self._note(batch, "ended")
            raise
        print(f"{self.model.name}: sent {len(items):,} requests as {id_}. A rerun collects them.")
        self._note(batch, "sent", id=id_)
        return batch

    async def _ended(self, batch: Record) -> Ended:
        id_ = batch["id"] = batch.get("id") or await self._patiently(lambda: self._find(batch))
        seconds, keys = FIRST_POLL, list(batch["requests"])
        try:
            while id_:
                if ended := await self._patiently(lambda: self.api.poll(id_, keys)):
                    return ended
                await self.rest(seconds)
                seconds = min(seconds * 1.5, LONGEST_POLL)
        except CallError as error:
            if error.cause != "not_found":
                raise
        message = (
            f"The provider does not know the batch {id_}: it is too old, or another account's."
        )
        return Ended({}, CallError(message, cause="batch_lost"))

    async def _collect(self, batch: Record) -> None:
        ended, requests = await self._ended(batch), batch["requests"]
        # A reply that comes back under no key of ours was paid for too, so it is kept.
        for key in {**requests, **ended.outcomes}:
            sent = requests.get(key, {"images": []})
            if ended.rest.cause == "queue":
                self._turned_away += 1
                self.meter.settle(key)
            else:
                answer = ended.outcomes.get(key, ended.rest)
                self._hand_over(key, self.keep(key, sent, answer, [batch["name"], key]))
        self._note(batch, "ended", id=batch["id"])
