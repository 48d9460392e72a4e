"""Seeded rows in IsoBench's columns, with balanced labels and no repeats.

A generator is a module whose `make(rng, label, level)` returns a row with that label. Where the
task has no fixed labels, its `labels(level)` gives those that come equally often. A "label" in the
row replaces the one that was asked for.

Replies are stored under what a row says, so a seed must give the same row for ever. The order of
the calls to `rng` is part of that, in every generator.
"""

import re
from collections.abc import Sequence
from concurrent.futures import Executor
from importlib import import_module
from random import Random
from typing import Any

from isokit.core import InputError
from isokit.parallel import spread

from ..tasks import TASKS
from .catalog import DRAWN_FROM, look_up

# Raise it whenever a seed gives other rows. The tests pin a digest for each version.
GENERATOR_VERSION = "1"
# The version of a task's level that has changed alone, so that other runs keep their source.
_REVISED = {("puzzle", 5): "1.1"}
LEVELS = (1, 2, 3, 4, 5)
DEFAULT_TOTAL = 20
# A choice's label is the position of the right option.
_LABELS_OF_KIND = {"boolean": (True, False), "choice": range(4)}

Levels = int | Sequence[int]


def generate(
    task: str, n: int, seed: int = 0, level: Levels = 1, executor: Executor | None = None
) -> list[dict]:
    """`n` rows without images, or `n` of each level in a list, with the levels taking turns.

    A larger `n` adds rows and leaves the earlier ones as they were. Long work runs on every core,
    or else on `executor`. The rows are the same wherever they are made.
    """
    check_request([task], n, seed, level)
    columns = [_of_level(task, n, seed, one, executor) for one in _listed(level)]
    return [row for turn in zip(*columns, strict=True) for row in turn]


def check_request(tasks: Sequence[str], n: int, seed: int, level: Levels) -> None:
    """Raise the InputError that generating any of these tasks would raise."""
    for task in tasks:
        look_up(task)
    _listed(level)
    if type(n) is not int or n < 0:
        raise InputError(f"The number of problems must be a whole number from 0 up, not {n!r}.")
    if type(seed) is not int:
        raise InputError(f"The seed must be a whole number, not {seed!r}.")


def default_count(tasks: Sequence[str], level: Levels) -> int:
    """The `n` that gives about `DEFAULT_TOTAL` problems over all tasks and levels."""
    return -(-DEFAULT_TOTAL // (len(tasks) * len(_listed(level))))


def level_of(problem_id: str) -> int | None:
    """The level of a generated problem. Its id carries it, so a row needs no further column."""
    found = re.fullmatch(r"generated/\w+/s-?\d+-l(\d)-\d+", problem_id)
    return int(found[1]) if found else None


def revised_levels(task: str, level: Levels) -> dict[int, str]:
    """Those of these levels that have a later version than `GENERATOR_VERSION`, with it."""
    return {one: _REVISED[task, one] for one in _listed(level) if (task, one) in _REVISED}


def _listed(level: Any) -> list[int]:
    levels = level if isinstance(level, list | tuple | range) and level else [level]
    for one in levels:
        if type(one) is not int or one not in LEVELS:
            raise InputError(f"There is no level {one!r}. Choose from 1 (the published size) to 5.")
    return list(dict.fromkeys(levels))


def _of_level(task: str, n: int, seed: int, level: int, executor: Executor | None) -> list[dict]:
    name, spec = f"{task}/s{seed}-l{level}", TASKS[task]
    labels: Any = spec.labels or _LABELS_OF_KIND.get(spec.kind) or _generator(task).labels(level)
    # Every label comes once a round, so that any first rows are balanced to within one.
    rng = Random(f"{name}/labels")
    wanted = [label for _ in range(0, n, len(labels)) for label in rng.sample(labels, len(labels))]
    jobs = [(task, f"{name}-{number}", wanted[number], level) for number in range(n)]
    rows, seen = [], set()
    for number, row in enumerate(spread(_make, jobs, executor)):
        # Repeats are replaced here and in order, so that a row depends only on those before it.
        # Bounded, so that a huge n repeats the smallest problems rather than never ending.
        for attempt in range(1, 20):
            if _content(task, row) not in seen:
                break
            row = _make(task, f"{name}-{number}/{attempt}", wanted[number], level)
        seen.add(_content(task, row))
        rows.append(row | {"id": f"generated/{name}-{number}"})
    return rows


def _generator(task: str) -> Any:
    return import_module(look_up(task).generator, __package__)


def _make(task: str, seed: str, label: Any, level: int) -> dict:
    row = _generator(task).make(Random(seed), label, level)
    row.setdefault("label", label)
    return row


def _content(task: str, row: dict) -> tuple:
    return tuple(map(row.get, [*DRAWN_FROM[task], "question"]))
