"""Blocking calls, awaited."""

from collections.abc import Callable

import anyio

from isokit.core import T


async def in_thread(call: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but no pool caps the concurrency, and an exit waits for no call."""
    own_limiter = anyio.CapacityLimiter(1)
    return await anyio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=own_limiter)
