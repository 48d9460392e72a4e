"""Drives jobs: each request is answered from the store, or else through its model's lane."""

from __future__ import annotations

import asyncio
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from isokit.core import InputError, Model, RunStopped, counted, digest
from isokit.models.batch_apis import batch_api
from isokit.models.prices import dollars
from isokit.models.threads import in_thread
from isokit.runs import cluster
from isokit.runs.batches import BatchLane, open_batches
from isokit.runs.budget import Budget
from isokit.runs.interrupts import counting_interrupts, interrupted
from isokit.runs.jobs import Job, StoredReplies
from isokit.runs.journal import writing
from isokit.runs.lanes import Halted, Lane
from isokit.runs.locks import Claims
from isokit.runs.progress import progress
from isokit.runs.store import Store
from isokit.settings import Settings


def _is_local(model: Model) -> bool:
    return model.identity.get("provider") == "local"


def _seconds(jobs: Iterable[Job]) -> set[Model]:
    return {job.models["second"] for job in jobs if "second" in job.models}


class Runner:
    """Making one finishes every job that the store can answer. The others are `waiting`.

    `ask_again` passes over the replies that were stored before, unless the new call fails.
    """

    def __init__(
        self, store: Store, settings: Settings, jobs: Sequence[Job], ask_again: bool = False
    ) -> None:
        self.store, self.settings = store, settings
        self.stored = StoredReplies(store, jobs, ask_again)
        jobs = progress("Looking for stored replies", iterable=jobs, delay=3)
        self.waiting = [job for job in jobs if job.advance(None, self.stored)]
        self.lanes: dict[Model, Lane] = {}
        self.budget = Budget(settings.max_cost)
        # Says whether a job may start (True), must wait (False) or is no longer needed (None).
        self.may_start: Callable[[Job], bool | None] = lambda job: True
        self._unfinished = 0
        self._halt: BaseException | None = None

    def make_images(self, jobs: Sequence[Job]) -> None:
        """Draw or download what is missing now, so that a fault shows before any call."""
        made = {i: None for job in jobs for i in job.request.images if i.origin != "file"}
        missing = [image for image in made if not self.store.source_path(image).exists()]
        spread = cluster.executor(self.settings) if missing else None
        pictures = (spread.map if spread else map)(lambda image: image.load(), missing)
        bar = progress("Preparing images", iterable=missing, delay=2)
        for image, data in zip(bar, pictures, strict=True):
            self.store.keep(self.store.source_path(image), data)

    def lane(self, model: Model) -> Lane:
        if model not in self.lanes:
            batch = model.own_settings.get("batch", self.settings.batch)
            in_batches = (batch or open_batches(self.store, model)) and batch_api(model)
            kind = BatchLane if in_batches else Lane
            self.lanes[model] = lane = kind(model, self.stored, self.settings, self.budget)
            if self.settings.cluster and not in_batches:
                lane.caller = cluster.Remote(model, lane.settings)
        return self.lanes[model]

    def start(self) -> None:
        """Get the models ready, so that a fault shows before any call.

        For the sake of memory, each local model after the first loads in its turn.
        """
        models = list(dict.fromkeys(job.lead for job in self.waiting))
        later = [*filter(_is_local, models)][1:]
        for model in [model for model in models if model not in later] + [*_seconds(self.waiting)]:
            self.lane(model).start()

    @property
    def faults(self) -> dict[Model, str]:
        """Why each model that was stopped can make no further call."""
        return {model: lane.fault for model, lane in self.lanes.items() if lane.fault}

    def raise_faults(self) -> None:
        if self.faults:
            raise RunStopped("\n".join([*self.faults.values(), "The run has stopped."]))

    @property
    def shortfall(self) -> str:
        """Why jobs were left, if there is no fault to say so."""
        left = f"{counted(self._unfinished, 'trial')} not asked"
        if self._unfinished and self.budget.reached:
            cap = dollars(self.budget.limit or 0)
            return f"Stopped at max_cost, {cap}, with {left}. Run again to spend as much more."
        if self._unfinished and any(lane.gave_up for lane in self.lanes.values()):
            return f"Stopped because the calls keep failing, with {left}."
        return ""

    def run(self, quiet: bool = False) -> None:
        """Make the calls, each model beside the others. It blocks, in a notebook too."""
        if not self.waiting:
            return
        self.start()
        with writing(self.store.root):
            self._claims = Claims(self.store.root)
        loop, ended = asyncio.new_event_loop(), threading.Event()
        task = loop.create_task(self._ask_all(quiet))

        def work() -> None:  # in a thread, since a kernel already runs an event loop
            try:
                loop.run_until_complete(task)
            except BaseException as error:
                self._halt = self._halt or error
            finally:
                ended.set()

        with counting_interrupts() as interrupts:
            threading.Thread(target=work, daemon=True).start()
            heeded = 0
            while not ended.wait(0.02):
                if heeded < len(interrupts):
                    heeded += 1
                    loop.call_soon_threadsafe(self._wind_down if heeded == 1 else task.cancel)
        loop.close()
        self._claims.close()
        sys.stderr.flush()  # or a kernel may send what follows ahead of the bar's last line
        if not quiet:
            summaries = [lane.summary() for lane in self.lanes.values()]
            print("\n".join([*summaries, self.shortfall]).strip(), flush=True)
        if interrupts:
            dropped = " The calls in flight were dropped." if len(interrupts) > 1 else ""
            without = " without fresh_start" if self.settings.fresh_start else ""
            print(f"Interrupted.{dropped} Run again{without} to go on.", flush=True)
            raise interrupted()
        if self._halt:
            raise self._halt

    def _stop_all(self) -> None:
        for lane in self.lanes.values():
            lane.stopping.set()

    def _wind_down(self) -> None:
        """Send nothing more. What is in flight is paid for, however long it takes."""
        self._stop_all()
        calls = counted(sum(lane.in_flight for lane in self.lanes.values()), "call")
        message = f"\nStopping. Waiting for {calls} in flight; interrupt again to leave at once."
        print(message, file=sys.stderr, flush=True)

    async def _ask_all(self, quiet: bool) -> None:
        queues: dict[Model, deque[Job]] = {}
        for job in self.waiting:
            queues.setdefault(job.lead, deque()).append(job)
        self._unfinished, in_memory = len(self.waiting), asyncio.Lock()
        label = self.waiting[0].lead.name if len(queues) == 1 else f"{len(queues)} models"
        try:
            with progress(label, total=len(self.waiting), disable=quiet) as bar:
                async with asyncio.TaskGroup() as group:
                    for model, queue in queues.items():
                        turn = in_memory if _is_local(model) else asyncio.Lock()
                        group.create_task(self._drive(self.lane(model), queue, turn, bar))
        finally:
            for lane in self.lanes.values():
                await lane.close()

    async def _claim(self, lane: Lane, names: set[str]) -> None:
        """Wait for any other run that is asking the model the same, and take in its replies."""
        if not self._claims.take(names):
            print(f"Another run is asking {lane.model.name} the same here. Waiting.", flush=True)
            while not self._claims.take(names):
                await lane.rest(0.5)
        self.stored.refresh()

    async def _drive(self, lane: Lane, queue: deque[Job], turn: asyncio.Lock, bar: Any) -> None:
        async def worker() -> None:
            while queue and not lane.stopping.is_set():
                if (may_start := self.may_start(queue[0])) is False:
                    await asyncio.sleep(0.01)
                    continue
                job = queue.popleft()
                if may_start is None or await self._finish(job, lane):
                    self._unfinished -= 1
                    bar.update(bool(may_start))

        plans = {(job.trial.plan.task, job.trial.plan.method, job.trial.plan.view) for job in queue}
        names = {digest([lane.model.identity, lane.model.owner, plan]) for plan in plans}
        async with turn:
            try:
                await self._claim(lane, names)
                if not lane.stopping.is_set():
                    await in_thread(lane.start)
                    lanes = [lane, *map(self.lane, _seconds(queue))]
                    width = max(each.width(len(queue)) for each in lanes)
                    await asyncio.gather(*(worker() for _ in range(width)))
            except InputError as error:
                lane.stop(str(error))
            except Halted:
                pass
            self._claims.release(names)
            if _is_local(lane.model):
                await lane.close()

    async def _finish(self, job: Job, lead: Lane) -> bool:
        """False if it was cut short."""
        try:
            while not self._halt:
                if (reply := self.stored.to(job, self.stored.since)) is None:
                    lane = self.lane(job.model)
                    lane.start()
                    reply = await lane.ask(job)
                if not job.advance((reply.error and self.stored.to(job)) or reply, self.stored):
                    return True
        except Halted:  # if it was another model's lane, no trial here can be finished either
            lead.stopping.set()
        except Exception as error:  # the calls in flight are paid for, so let them land
            self._halt = self._halt or error
            self._stop_all()
        return False
