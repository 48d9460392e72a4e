"""Acyclic networks with a chosen maximum flow from the first node to the last."""

from itertools import combinations
from random import Random

import numpy as np

# By level: the fewest and most nodes, the most edges, and the least of the ten flows. With 3 nodes
# the only cuts are at the source and the sink, so level 1 starts at 4.
SIZES = {
    1: (4, 5, 10, 3),
    2: (6, 6, 12, 5),
    3: (7, 8, 15, 5),
    4: (9, 10, 18, 6),
    5: (11, 12, 22, 7),
}


def labels(level: int) -> range:
    return range(SIZES[level][3], SIZES[level][3] + 10)


def make(rng: Random, label: int, level: int) -> dict:
    """A network whose smallest cut is `label`.

    The smaller of the source's and the sink's total capacity comes from one band, whatever the
    label. On 5 nodes it cannot exceed the flow by more than 8, so at level 1 it exceeds it by
    1 to 7, or equals it as often as a guess would.
    """
    fewest, most, most_edges, least_flow = SIZES[level]
    if level == 1:
        slack = rng.randint(1, 7) if rng.randrange(10) else 0
    else:
        slack = rng.randint(max(label, least_flow + 8), least_flow + 12) - label
    capacities = None
    while not capacities:
        n = rng.randint(fewest, most)
        tails, heads = _edges(rng, n, most_edges)
        # A row for each cut, from the source alone to all but the sink, marks the edges it severs.
        sides = np.arange(1, 2 ** (n - 1), 2)[:, None] >> np.arange(n) & 1
        severed = 1.0 * (sides[:, tails] > sides[:, heads])
        capacities = _capacities(rng, severed, label, slack)

    # As in the published rows, an edge may lead from a higher number to a lower one.
    number = np.array([0, *rng.sample(range(1, n - 1), n - 2), n - 1])
    matrix = np.zeros((n, n), int)
    matrix[number[tails], number[heads]] = capacities
    return {
        "source_node": 0,
        "source_node_color": "red",
        "sink_node": n - 1,
        "sink_node_color": "blue",
        "adjacency_matrix": str(matrix.tolist()),
    }


def _edges(rng: Random, n: int, most: int) -> tuple[list, list]:
    """The ends of forward edges that put every node on a path from the source to the sink."""
    # Short edges make a network that runs one way and can be drawn with few crossings.
    possible = [(a, b) for a, b in combinations(range(n), 2) if b - a <= 4]
    most = min(most, len(possible))
    while True:
        edges = sorted(rng.sample(possible, rng.randint(most - most // 4, most)))
        tails, heads = map(list, zip(*edges, strict=True))
        forks = min(tails.count(0), heads.count(n - 1)) > 1
        if forks and len(set(tails)) == len(set(heads)) == n - 1:
            return tails, heads


def _capacities(rng: Random, severed: np.ndarray, flow: int, slack: int) -> list[int] | None:
    """Change one random capacity at a time towards the targets. None if they stay out of reach."""

    def miss(capacities: list[int]) -> float:
        cuts = severed @ capacities
        least = cuts.min()
        return abs(least - flow) + abs(min(cuts[0], cuts[-1]) - least - slack)

    capacities = [rng.randint(1, 9) for _ in severed[0]]
    missed = miss(capacities)
    for _ in range(40 * len(capacities)):
        if missed == 0:
            return capacities
        changed = capacities.copy()
        changed[rng.randrange(len(changed))] = rng.randint(1, 9)
        if (now := miss(changed)) <= missed:
            capacities, missed = changed, now
    return None
