"""Acyclic networks with a chosen maximum flow from the first node to the last."""

import json
import random
from itertools import combinations, product
from typing import Any

import numpy as np

Edge = tuple[int, int]

# By level: the fewest and most nodes, the most edges, and the flows. With 3 nodes the only
# cuts are at the source and the sink, so level 1 starts at 4.
SIZES = {
    1: (4, 5, 10, range(3, 13)),
    2: (6, 7, 14, range(5, 15)),
    3: (8, 10, 19, range(7, 17)),
}


def labels(level: int) -> range:
    return SIZES[level][3]


def make(rng: random.Random, label: int, level: int) -> dict[str, Any]:
    """A network whose smallest cut is `label`.

    The smaller of the source's and the sink's total capacity equals that as often as a guess
    would, and otherwise exceeds it by 1 to 7. A fixed excess would itself be a shortcut.
    """
    fewest, most, most_edges, flows = SIZES[level]
    slack = rng.randint(1, 7) if rng.randrange(len(flows)) else 0
    capacities = None
    while capacities is None:
        n = rng.randint(fewest, most)
        edges = _edges(rng, n, most_edges)
        capacities = _capacities(rng, n, edges, label, slack)

    # As in the published rows, an edge may lead from a higher number to a lower one.
    number = [0, *rng.sample(range(1, n - 1), n - 2), n - 1]
    matrix = [[0] * n for _ in range(n)]
    for (tail, head), capacity in zip(edges, capacities, strict=True):
        matrix[number[tail]][number[head]] = capacity
    return {
        "source_node": 0,
        "source_node_color": "red",
        "sink_node": n - 1,
        "sink_node_color": "blue",
        "adjacency_matrix": json.dumps(matrix),
    }


def _edges(rng: random.Random, n: int, most: int) -> list[Edge]:
    """Forward edges that put every node on a path from the source to the sink."""
    possible = list(combinations(range(n), 2))
    most = min(most, len(possible))
    while True:
        edges = sorted(rng.sample(possible, rng.randint(most - most // 4, most)))
        tails, heads = zip(*edges, strict=True)
        if len(set(tails)) == len(set(heads)) == n - 1:
            return edges


def _capacities(
    rng: random.Random, n: int, edges: list[Edge], flow: int, slack: int
) -> list[int] | None:
    """Change one random capacity at a time towards the targets. None if they stay out of reach."""
    # One row for each cut, from the source alone to all but the sink, marking the edges it severs.
    sides = np.array([(True, *inner, False) for inner in product((False, True), repeat=n - 2)])
    tails, heads = np.array(edges).T
    severed = (sides[:, tails] & ~sides[:, heads]).astype(int)

    def miss(capacities: list[int]) -> int:
        cuts = (severed @ capacities).tolist()
        least = min(cuts)
        return abs(least - flow) + abs(min(cuts[0], cuts[-1]) - least - slack)

    capacities = [rng.randint(1, 9) for _ in edges]
    missed = miss(capacities)
    for _ in range(40 * len(edges)):
        if missed == 0:
            return capacities
        changed = capacities.copy()
        changed[rng.randrange(len(edges))] = rng.randint(1, 9)
        if (now := miss(changed)) <= missed:
            capacities, missed = changed, now
    return None
