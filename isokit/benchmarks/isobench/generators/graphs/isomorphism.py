"""Pairs of connected graphs that agree in all that is quick to count, isomorphic or not."""

from itertools import permutations
from random import Random

import networkx as nx

# By level: the fewest and most nodes, and the most independent cycles. Few cycles keep a picture
# clear enough to compare.
SIZES = {1: (8, 11, 2), 2: (11, 13, 3), 3: (13, 15, 3), 4: (15, 17, 4), 5: (18, 20, 4)}
MOST_DEGREE = 4


def make(rng: Random, label: bool, level: int) -> dict:
    """A graph and a look-alike are made without regard to the label. Then both are renumbered."""
    fewest, most, cycles = SIZES[level]
    n = rng.randint(fewest, most)
    twins = None
    while not twins:
        twins = _look_alikes(rng, _edges(rng, n, rng.randint(cycles - 1, cycles)), level >= 3)
    g, h = rng.sample(twins, 2)
    return {
        "adjacency_matrix_G": _renumbered(rng, g),
        "adjacency_matrix_H": _renumbered(rng, g if label else h),
    }


def _edges(rng: Random, n: int, cycles: int) -> list[tuple]:
    while True:
        # Joining each node to a recent one makes long branches rather than a hub.
        edges = [(rng.randrange(max(0, node - 4), node), node) for node in range(1, n)]
        while len(edges) < n - 1 + cycles:
            a, b = sorted(rng.sample(range(n), 2))
            if (a, b) not in edges:
                edges.append((a, b))
        if max(degree for _, degree in nx.Graph(edges).degree) <= MOST_DEGREE:
            return edges


def _look_alikes(rng: Random, edges: list[tuple], alike_around: bool) -> list[nx.Graph]:
    """The graph, and another in which a-b and c-d have become a-d and c-b. Empty if none fits.

    b and d have one degree, so every edge keeps the degrees at its ends. With `alike_around` a and
    c have one as well, and every node keeps the degrees of its neighbours.
    """
    graph = nx.Graph(edges)
    degree = dict(graph.degree)
    swaps = [
        (a, b, c, d)
        for (a, b), (c, d) in permutations(edges + [edge[::-1] for edge in edges], 2)
        if a < c
        and degree[b] == degree[d] > 1
        and (degree[a] == degree[c] or not alike_around)
        and d not in (a, *graph[a])
        and b not in (c, *graph[c])
    ]
    outline = _outline(graph)
    for a, b, c, d in rng.sample(swaps, min(len(swaps), 12)):
        other = nx.Graph([*edges, (a, d), (c, b)])
        other.remove_edges_from([(a, b), (c, d)])
        alike = nx.is_connected(other) and _outline(other) == outline
        if alike and not nx.vf2pp_is_isomorphic(graph, other):
            return [graph, other]
    return []


def _outline(graph: nx.Graph) -> tuple:
    return sum(nx.triangles(graph).values()), nx.diameter(graph)


def _renumbered(rng: Random, graph: nx.Graph) -> str:
    number = rng.sample(range(len(graph)), len(graph))
    return str(nx.to_numpy_array(graph, sorted(graph, key=number.__getitem__), int).tolist())
