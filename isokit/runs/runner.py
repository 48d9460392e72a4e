"""Drives jobs: each request is answered from the store, or else through its model's lane."""

import asyncio
import math
import os
import sys
import threading
from collections import defaultdict, deque
from typing import Any

from tqdm import auto, tqdm

from isokit.core import CallError, InputError, Model, Request, RunStopped, counted
from isokit.models.batch_apis import batch_api
from isokit.models.threads import in_thread
from isokit.runs import cluster
from isokit.runs.batches import BatchLane, open_batches
from isokit.runs.costs import Budget, Estimate
from isokit.runs.jobs import Job, StoredReplies
from isokit.runs.lanes import Halted, Lane
from isokit.runs.locks import claim, counting_interrupts
from isokit.runs.store import Store
from isokit.settings import Settings


def _is_local(model: Model) -> bool:
    return model.identity.get("provider") == "local"


class Runner:
    """Making one finishes every job that the store can answer. The others are `waiting`."""

    def __init__(self, store: Store, settings: Settings, jobs: list[Job]) -> None:
        self.store, self.settings = store, settings
        self.stored = StoredReplies(store, jobs)
        self.waiting = [job for job in jobs if job.advance(None, self.stored)]
        self.lanes: dict[Model, Lane] = {}
        self.budget = Budget(settings.max_cost or math.inf)
        # Says whether a job may start (True), must wait (False) or is no longer needed (None).
        self.may_start: Any = lambda job: True
        self._halt: BaseException | None = None

    def lane(self, model: Model) -> Lane:
        if model not in self.lanes:
            settings = self.settings.model_copy(update=model.own_settings)
            may_batch = settings.batch or open_batches(self.store, model)
            kind = BatchLane if may_batch and batch_api(model) else Lane
            self.lanes[model] = kind(model, self.stored, settings, self.budget)
            if settings.cluster and kind is Lane:
                self.lanes[model].caller = cluster.Remote(model, settings)
        return self.lanes[model]

    def estimate(self, model: Model, due: list[tuple[str, Request]]) -> Estimate:
        stored = [calls[-1] for calls in self.stored.by_key.values()]
        return self.lane(model).meter.estimate(due, stored)

    def start(self) -> None:
        """Get the models ready, so that a fault shows before any call.

        For the sake of memory, each local model under test but the first loads in its turn.
        """
        later = [*filter(_is_local, dict.fromkeys(job.lead for job in self.waiting))][1:]
        for model in {model for job in self.waiting for model in job.models.values()} - {*later}:
            self.lane(model).start()

    @property
    def faults(self) -> dict[Model, str]:
        """Why each model that was stopped can make no further call."""
        return {model: lane.fault for model, lane in self.lanes.items() if lane.fault}

    def raise_faults(self) -> None:
        if self.faults:
            raise RunStopped("\n".join([*self.faults.values(), "The run has stopped."]))

    def run(self, quiet: bool = False) -> None:
        """Make the calls, each model beside the others. It blocks, in a notebook too."""
        if not self.waiting:
            return
        self.start()
        self.store.keep(lock := self.store.root / "lock", b"")
        progress: Any = auto.tqdm if "JPY_SESSION_NAME" in os.environ else tqdm
        loop = asyncio.new_event_loop()
        task = loop.create_task(self._ask_all())
        # In a thread, since a kernel already runs an event loop.
        thread = threading.Thread(target=loop.run_until_complete, args=[task], daemon=True)
        with counting_interrupts() as interrupts, lock.open("a") as self._lock_file:
            with progress(total=len(self.waiting), disable=quiet, mininterval=1) as self._bar:
                thread.start()
                heeded = 0
                while thread.is_alive():
                    thread.join(0.02)
                    if heeded < len(interrupts):
                        heeded += 1
                        loop.call_soon_threadsafe(self._wind_down if heeded == 1 else task.cancel)
            loop.close()
            sys.stderr.flush()  # or a kernel may send what follows ahead of the bar's last line
            for lane in self.lanes.values():
                if not quiet and (lane.saved or lane.failures or lane.shortfall):
                    print(lane.summary(), flush=True)
        if self._halt:
            raise self._halt

    def _stop_all(self, error: BaseException | None = None) -> None:
        """Send nothing more. What is in flight is paid for, so it is left to land."""
        self._halt = self._halt or error
        for lane in self.lanes.values():
            lane.stop()

    def _wind_down(self) -> None:
        self._stop_all()
        calls = counted(sum(lane.in_flight for lane in self.lanes.values()), "call")
        print(f"\nWaiting for {calls} in flight. Interrupt again to leave at once.", flush=True)

    async def _ask_all(self) -> None:
        queues, self._memory = defaultdict(list), asyncio.Lock()
        for job in self.waiting:
            queues[self.lane(job.lead)].append(job)
        try:
            await asyncio.gather(
                *(self._guarded(lane, self._drive(lane, queues[lane])) for lane in queues)
            )
        except BaseException as error:
            self._stop_all(error)
            if dropped := sum(lane.in_flight for lane in self.lanes.values()):
                print(f"\nDropped {counted(dropped, 'call')} in flight, which may be billed.")
        closing = (self._guarded(lane, lane.close()) for lane in self.lanes.values())
        await asyncio.wait([*map(asyncio.create_task, closing)], timeout=1 if self._halt else None)

    async def _guarded(self, lane: Lane, work: Any) -> None:
        try:
            await work
        except Halted:  # if it was another model's lane, no trial here can be finished either
            lane.stop()
        except CallError as error:
            lane.stop(f"{lane.model.name}: {error}")
        except Exception as error:
            self._stop_all(error)

    async def _drive(self, lane: Lane, jobs: list[Job]) -> None:
        """It waits for any other run that is asking the model the same, and takes its replies."""
        model, queue = lane.model, deque(jobs)
        views = {(job.trial.plan.stem, job.trial.plan.view) for job in jobs}
        claims = [[model.identity, model.owner, view] for view in views]
        async with self._memory if _is_local(model) else asyncio.Lock():
            if not claim(self._lock_file, claims):
                print(f"Another run is asking {model.name} the same here. Waiting.", flush=True)
            while not claim(self._lock_file, claims):
                await lane.rest(0.5)
            try:
                self.stored.refresh()
                await lane.rest(0)
                await in_thread(lane.start)
                models = {model for job in jobs for model in job.models.values()}
                width = max([await self.lane(each).take_on(jobs) for each in models])
                await asyncio.gather(
                    *(self._guarded(lane, self._work(lane, queue)) for _ in range(width))
                )
            except InputError as error:
                lane.stop(str(error))
            finally:
                self.store.journal.close()
                claim(self._lock_file, claims, take=False)
            if _is_local(model):
                await lane.close()

    async def _work(self, lead: Lane, queue: deque[Job]) -> None:
        while queue and not lead.stopping.is_set():
            if (is_wanted := self.may_start(queue[0])) is False:
                await asyncio.sleep(0.01)
                continue
            job = queue.popleft()
            while is_wanted:
                reply = self.stored.to(job) or await self.lane(job.model).ask(job)
                is_wanted = job.advance(reply, self.stored)
            self._bar.update()
