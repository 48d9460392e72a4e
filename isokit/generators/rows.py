"""Seeded rows in IsoBench's columns, with balanced labels and no repeats."""

import random
from collections.abc import Iterator, Sequence
from typing import Any

from isokit.core import InputError
from isokit.generators import connectivity, maxflow, parity

# Raise it whenever a seed gives other rows. The tests pin a digest for each version.
GENERATOR_VERSION: str = "1"

_GENERATORS = {"math_parity": parity, "graph_connectivity": connectivity, "graph_maxflow": maxflow}
GENERATED_TASKS = tuple(_GENERATORS)
LEVELS = (1, 2, 3)


def generate(task: str, n: int, seed: int = 0, level: int = 1) -> list[dict[str, Any]]:
    """`n` rows without images. A larger `n` adds rows and leaves the earlier ones as they were."""
    if task not in _GENERATORS:
        raise InputError(f'"{task}" has no generator. Choose from {", ".join(GENERATED_TASKS)}.')
    if type(level) is not int or level not in LEVELS:
        raise InputError(f"There is no level {level!r}. Choose 1 (the published size), 2 or 3.")
    if type(n) is not int or n < 0:
        raise InputError(f"The number of problems must be a whole number from 0 up, not {n!r}.")
    if type(seed) is not int:
        raise InputError(f"The seed must be a whole number, not {seed!r}.")

    generator = _GENERATORS[task]
    name = f"{task}/s{seed}-l{level}"
    labels = _shuffled_rounds(generator.labels(level), random.Random(f"{name}/labels"))
    rows, seen = [], set()
    for number, label in zip(range(n), labels, strict=False):
        rng = random.Random(f"{name}-{number}")
        # Bounded, so that a huge n repeats the smallest problems rather than never ending.
        for _ in range(20):
            row = generator.make(rng, label, level)
            if (content := row.get("code") or row["adjacency_matrix"]) not in seen:
                break
        seen.add(content)
        rows.append({**row, "label": label, "id": f"generated/{name}-{number}"})
    return rows


def _shuffled_rounds(labels: Sequence[Any], rng: random.Random) -> Iterator[Any]:
    """Every label once a round, so that any first rows are balanced to within one."""
    while True:
        yield from rng.sample(labels, len(labels))
