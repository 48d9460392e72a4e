"""Measure how many problems a second each generator makes, on one core and on all.

Usage: python timings/generating.py [--level L] [--seconds S] [--tasks TASK ...]
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial

import loky

from isokit.benchmarks.isobench.generators import GENERATED_TASKS, LEVELS, generate, write_folder

# A new seed each time, so that no run gains from a cache that an earlier one filled.
SEEDS = itertools.count()

Work = Callable[[int, int, Executor], object]


def rows(task: str, level: int, n: int, seed: int, executor: Executor) -> None:
    generate(task, n, seed, level, executor)


def pictures(task: str, level: int, n: int, seed: int, executor: Executor) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_folder(folder, [task], n, seed, level, executor)


def took(work: Work, n: int, seed: int, executor: Executor) -> float:
    start = time.perf_counter()
    work(n, seed, executor)
    return time.perf_counter() - start


def rates(work: Work, one: Executor, every: Executor, seconds: float) -> tuple[float, float]:
    """Problems a second on each pool, for the same problems. Imports are left out."""
    n = 4 * loky.cpu_count()
    for pool in (one, every):
        work(n, next(SEEDS), pool)
    while (alone := took(work, n, seed := next(SEEDS), one)) < seconds:
        n = round(n * min(10, 1.3 * seconds / alone))
    return n / alone, n / took(work, n, seed, every)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--level", type=int, choices=LEVELS, default=1)
    parser.add_argument("--seconds", type=float, default=2, help="the least time for each figure")
    parser.add_argument("--tasks", nargs="+", choices=GENERATED_TASKS, default=GENERATED_TASKS)
    arguments = parser.parse_args()

    cores = loky.cpu_count()
    print(f"Problems a second at level {arguments.level}\n")
    print(f"| Task | Rows, 1 core | {cores} cores | Ratio |", end="")
    print(f" With pictures, 1 core | {cores} cores | Ratio |\n|---|{'--:|' * 6}")
    single = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with (
        loky.ProcessPoolExecutor(1, env=single) as one,
        loky.ProcessPoolExecutor(cores, env=single) as every,
    ):
        for task in arguments.tasks:
            cells = []
            for kind in (rows, pictures):
                work = partial(kind, task, arguments.level)
                alone, together = rates(work, one, every, arguments.seconds)
                cells += [f"{alone:,.1f}", f"{together:,.1f}", f"{together / alone:.1f}"]
            print(f"| `{task}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
