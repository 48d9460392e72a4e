"""Blocking calls, awaited."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future

from isokit.core import T


async def in_thread(call: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but no pool caps the concurrency, and an exit waits for no call."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(call())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(future)
