"""Undirected graphs in which two marked nodes are joined by a path, or are not."""

import json
import random
from itertools import combinations
from typing import Any

Edge = tuple[int, int]

# By level: the fewest and most nodes, and the fewest steps between query nodes that are joined.
SIZES = {1: (8, 15, 3), 2: (16, 22, 4), 3: (23, 30, 5)}
COLORS = ("blue", "gray", "green", "red")


def labels(level: int) -> tuple[bool, ...]:
    return (True, False)


def make(rng: random.Random, label: bool, level: int) -> dict[str, Any]:
    """A graph of two components, made without regard to the label.

    Each component offers a pair of distant nodes. A "yes" asks about one pair and a "no" about
    one node of each, so that the query nodes have the same degrees either way.
    """
    fewest, most, steps = SIZES[level]
    n = rng.randint(fewest, most)
    nodes = rng.sample(range(n), n)
    smallest = max(steps + 1, n // 3)
    split = rng.randint(smallest, n - smallest)
    edges, (first, joined) = _component(rng, nodes[:split], steps)
    other_edges, (_, apart) = _component(rng, nodes[split:], steps)

    matrix = [[0] * n for _ in range(n)]
    for a, b in edges + other_edges:
        matrix[a][b] = matrix[b][a] = 1
    return {
        "query_nodes_color": rng.choice(COLORS),
        "adjacency_matrix": json.dumps(matrix),
        "query_node_1": first,
        "query_node_2": joined if label else apart,
    }


def _component(rng: random.Random, nodes: list[int], steps: int) -> tuple[list[Edge], Edge]:
    """A tree with some more edges, and two of its nodes at least `steps` apart."""
    while True:
        edges = [(rng.choice(nodes[:i]), nodes[i]) for i in range(1, len(nodes))]
        spare = [edge for edge in combinations(nodes, 2) if edge not in edges]
        edges += rng.sample(spare, rng.randint(0, min(5, len(nodes) - steps)))
        near = {node: {node} for node in nodes}
        for _ in range(steps - 1):
            before = {node: set(reached) for node, reached in near.items()}
            for a, b in edges:
                near[a] |= before[b]
                near[b] |= before[a]
        if distant := [(a, b) for a in nodes for b in nodes if b not in near[a]]:
            return edges, rng.choice(distant)
