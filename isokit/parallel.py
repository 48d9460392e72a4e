"""Spread independent jobs over an executor, or over every core once they have taken a while."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from multiprocessing import current_process

# A worker takes about a second to start and import its libraries, so short work is done here.
SECONDS_HERE = 2
# Jobs differ in length, so many chunks keep every worker busy to the end.
CHUNKS = 256


def spread(function: Callable, jobs: Iterable[tuple], executor: Executor | None = None) -> Iterator:
    """`function(*job)` for each job, in order.

    loky's workers neither fork nor import `__main__`, so this is safe in a kernel and in a bare
    script. A daemon, such as another pool's worker, may start no processes and does it all itself.
    """
    waiting, deadline = deque(jobs), time.monotonic() + SECONDS_HERE
    while waiting and not executor and (time.monotonic() < deadline or current_process().daemon):
        yield function(*waiting.popleft())
    if waiting:
        import loky

        pool = executor or loky.get_reusable_executor(env={"OMP_NUM_THREADS": "1"})
        columns = zip(*waiting, strict=True)
        yield from pool.map(function, *columns, chunksize=len(waiting) // CHUNKS + 1)
