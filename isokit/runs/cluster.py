"""Dask: calls and drawings run on workers, and only this process writes to the store."""

import asyncio
import atexit
import logging
import math
import os
import re
import signal
import threading
import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import cache
from typing import Any

from isokit.core import CallError, InputError, Model, Reply, Request
from isokit.files import as_input_error, require
from isokit.runs.lanes import timed
from isokit.settings import Settings

CONNECT_SECONDS, WORKER_SECONDS = 15, 600


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def _begin(coroutine: Any) -> Future[Any]:
    """Run it in this process's own event loop, beside Dask's."""
    return asyncio.run_coroutine_threadsafe(coroutine, _loop())


def _ignore_interrupts() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


@cache
def _connect(address: str) -> Any:
    from distributed import Client, Security, comm

    if local := re.fullmatch(r"(?i)local(?::(\d+))?", address):
        client = Client(
            n_workers=int(local[1] or min(os.cpu_count() or 1, 4)),
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            # Even with no dashboard there is an HTTP server, by default on every interface.
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
            set_as_default=False,
        )
        client.run(_ignore_interrupts)  # a signal to the whole job must let its calls finish
    else:
        try:
            # The client would wait for ever on a port that is not Dask's, such as its dashboard.
            greeting = comm.connect(address, **Security().get_connection_args("client"))
            _begin(asyncio.wait_for(greeting, CONNECT_SECONDS)).result().abort()
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"cluster: no Dask scheduler answers at {address} ({error!r}). Start one, check "
                "the port, or use local."
            ) from None
    atexit.register(client.close)
    return client


def connect(address: Any) -> Any:
    """One client for each address and process, with at least one worker."""
    require("distributed", "cluster", "A cluster")
    if _connect(address).status != "running":
        _connect.cache_clear()
    if not (client := _connect(address)).nthreads():
        print(f"Waiting for a worker to join {address}.", flush=True)
        with as_input_error(f"cluster: no worker has joined {address}. Start one."):
            client.wait_for_workers(1, WORKER_SECONDS)
    return client


def executor(settings: Settings) -> Executor | None:
    """For work that spreads over the cluster, if there is one."""
    if not settings.cluster or settings.dry_run:
        return None
    return connect(settings.cluster).get_executor(pure=False)


# On a worker

_models: dict[str, Model] = {}
_loading = threading.Lock()


def _load(name: str, recipe: Callable[[], Model]) -> int | str | None:
    """How many calls the worker takes at once, or why it can take none."""
    try:
        with _loading:
            if name not in _models:
                (model := recipe()).start()
                _models[name] = model
    except InputError as error:
        return str(error)
    return _models[name].most_in_flight


def _ask(name: str, recipe: Callable[[], Model], request: Request, timeout: float) -> Any:
    """A failure is returned, or Dask would log it as a crash."""
    from distributed import secede

    secede()  # waiting for a reply takes none of the worker's threads
    if isinstance(fault := _load(name, recipe), str):
        return CallError(fault, "stop")
    return _begin(timed(_models[name], request, timeout)).result()


def _unload(name: str) -> None:
    _begin(_models.pop(name).close())


# Here


class Remote(Model):
    """Stands in for a model. Each worker makes its own from the recipe, with its own key."""

    has_timeout = True

    def __init__(self, model: Model, settings: Settings) -> None:
        self._settings, self._busy = settings, Counter[str]()
        self._model = uuid.uuid4().hex, model.recipe or (lambda: model)

    def start(self) -> None:
        self._client = connect(self._settings.cluster)
        with as_input_error(
            "cluster: a worker cannot load the model. Install the same isokit there."
        ):
            loading = {w: self._submit(w, _load) for w in self._client.nthreads()}
            for worker, future in loading.items():
                if isinstance(said := future.result(), str):
                    raise InputError(f"On the worker {worker}: {said}")
                self._each = said or math.inf  # calls that one worker takes at once

    def _submit(self, worker: str, function: Any, *arguments: Any) -> Future[Any]:
        """If that worker is lost, Dask gives its calls to another."""
        on_it = self._client.get_executor(pure=False, workers=[worker], allow_other_workers=True)
        return on_it.submit(function, *self._model, *arguments)

    async def _least_busy(self) -> str:
        while True:
            workers = await asyncio.to_thread(self._client.nthreads)  # they come and go
            worker = min(workers, key=self._busy.__getitem__, default="")
            if worker and self._busy[worker] < self._each:
                self._busy[worker] += 1
                return worker
            await asyncio.sleep(0.1)

    async def ask(self, request: Request) -> Reply:
        worker = ""
        try:
            worker = await self._least_busy()
            answer = await asyncio.wrap_future(
                self._submit(worker, _ask, request, self._settings.timeout)
            )
        except (Exception, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            action: Any = "retry" if self._client.status == "running" else "stop"
            answer = CallError(
                f"The cluster lost this call: {error!r:.999}", action, cause="cluster"
            )
        self._busy[worker] -= 1
        if isinstance(answer, CallError):
            raise answer
        return answer

    async def close(self) -> None:
        if self._client.status == "running":
            await asyncio.to_thread(self._client.run, _unload, self._model[0], on_error="ignore")
