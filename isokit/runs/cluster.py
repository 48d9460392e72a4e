"""Dask: calls and drawings run on workers, and only this process writes to the store."""

from __future__ import annotations

import asyncio
import atexit
import functools
import logging
import os
import re
import signal
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import Any

from isokit.core import CallError, InputError, Model, Reply, Request
from isokit.files import require
from isokit.runs.lanes import timed
from isokit.settings import Settings

CONNECT_SECONDS, WORKER_SECONDS = 15, 600


async def _greet(address: str) -> None:
    """Dask's client waits for ever on a port that is open but not Dask's, such as its dashboard."""
    from distributed import Security, comm

    async with asyncio.timeout(CONNECT_SECONDS):
        line = await comm.connect(address, **Security().get_connection_args("client"))
        await line.close()


def _ignore_interrupts() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


@functools.cache
def _connect(address: str) -> Any:
    from distributed import Client, LocalCluster

    if local := re.fullmatch(r"local(?::(\d+))?", address):
        servers = LocalCluster(
            n_workers=int(local[1] or min(os.cpu_count() or 1, 4)),
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            # Even with no dashboard there is an HTTP server, by default on every interface.
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
        atexit.register(servers.close)
    try:
        if not local:
            asyncio.run_coroutine_threadsafe(_greet(address), _loop()).result()
        client = Client(
            servers if local else address, timeout=CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"cluster: no Dask scheduler answers at {address} ({str(error) or 'timed out'}). "
            "Start one, check the port, or use local."
        ) from None
    atexit.register(client.close)
    if local:  # a signal to the whole job must leave its workers to finish their calls
        client.run(_ignore_interrupts)
    return client


def connect(address: str) -> Any:
    """One client for each address and process, with at least one worker."""
    require("distributed", "cluster", "A cluster")
    if _connect(address).status != "running":
        _connect.cache_clear()
    client = _connect(address)
    if not client.nthreads():
        print(f"Waiting for a worker to join {address}.", flush=True)
        try:
            client.wait_for_workers(1, WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"cluster: no worker has joined {address}. Start one.") from None
    return client


def executor(settings: Settings) -> Executor | None:
    """For work that spreads over the cluster, if there is one."""
    if not settings.cluster or settings.dry_run:
        return None
    return connect(settings.cluster).get_executor(pure=False)


# On a worker

_models: dict[str, Model] = {}
_loading = threading.Lock()


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _load(name: str, recipe: Callable[[], Model]) -> tuple[Model, asyncio.AbstractEventLoop]:
    with _loading:
        if name not in _models:
            model = recipe()
            model.start()
            _models[name] = model
        return _models[name], _loop()


def _ready(name: str, recipe: Callable[[], Model]) -> int | str | None:
    """How many calls the worker takes at once, or why it can take none."""
    try:
        return _load(name, recipe)[0].most_in_flight
    except InputError as error:
        return str(error)


def _ask(name: str, recipe: Callable[[], Model], request: Request, timeout: float) -> Any:
    from distributed import secede

    secede()  # waiting for a reply takes none of the worker's threads
    try:
        model, loop = _load(name, recipe)
        return asyncio.run_coroutine_threadsafe(timed(model, request, timeout), loop).result()
    except InputError as error:
        return CallError(str(error), "stop")
    except CallError as error:  # returned, or Dask would log it as a crash
        return error


async def _unload(name: str) -> None:
    if model := _models.pop(name, None):
        await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(model.close(), _loop()))


# Here


class Remote(Model):
    """Stands in for a model. Each worker makes its own from the recipe, with its own key."""

    has_timeout = True

    def __init__(self, model: Model, settings: Settings) -> None:
        self.name, self.identity, self._settings = model.name, model.identity, settings
        self._recipe = model.recipe or (lambda: model)
        self._id = uuid.uuid4().hex
        self._each: int | None = None  # calls that one worker takes at once
        self._busy: Counter[str] = Counter()
        self._landed = asyncio.Event()

    def start(self) -> None:
        self._client = connect(str(self._settings.cluster))
        self._workers, self._listed = list(self._client.nthreads()), time.monotonic()
        asked = {w: self._on(w).submit(_ready, self._id, self._recipe) for w in self._workers}
        for worker, answer in asked.items():
            try:
                said = answer.result()
            except Exception as error:
                said = f"{type(error).__name__}: {error}. Install the same isokit there."
            if isinstance(said, str):
                raise InputError(f"On the worker {worker}: {said}")
            self._each = said
        room = (self._each or 1) * len(self._workers)
        if self.identity.get("provider") == "local" and room > self._settings.concurrency:
            print(f"Note: the workers have room for a concurrency of {room}.")

    def _on(self, worker: str) -> Executor:
        """If that worker is lost, Dask gives its calls to another."""
        return self._client.get_executor(pure=False, workers=[worker], allow_other_workers=True)

    async def _least_busy(self) -> str:
        while True:
            if time.monotonic() > self._listed + 1:  # workers come and go
                self._listed = time.monotonic()
                self._workers = (
                    list(await asyncio.to_thread(self._client.nthreads)) or self._workers
                )
            worker = min(self._workers, key=self._busy.__getitem__)
            if self._each is None or self._busy[worker] < self._each:
                return worker
            self._landed.clear()
            await self._landed.wait()

    async def ask(self, request: Request) -> Reply:
        worker = None
        try:
            self._busy[worker := await self._least_busy()] += 1
            call = partial(_ask, self._id, self._recipe, request, self._settings.timeout)
            outcome = await asyncio.wrap_future(self._on(worker).submit(call))
        except (Exception, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            lost = self._client.status != "running"
            message = f"The cluster {'is gone' if lost else 'lost this call'}: {error!r}"[:1000]
            raise CallError(message, "stop" if lost else "retry", cause="cluster") from None
        finally:
            if worker:
                self._busy[worker] -= 1
                self._landed.set()
        if isinstance(outcome, CallError):
            raise outcome
        return outcome

    async def close(self) -> None:
        if self._client.status == "running":
            await asyncio.to_thread(self._client.run, _unload, self._id, on_error="ignore")
