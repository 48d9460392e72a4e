"""Undirected graphs in which two marked nodes are joined by a path, or are not."""

from random import Random

import networkx as nx

# By level: the fewest and most nodes, and the fewest steps between query nodes that are joined.
SIZES = {1: (8, 15, 3), 2: (15, 19, 4), 3: (19, 23, 5), 4: (24, 28, 7), 5: (29, 32, 9)}


def make(rng: Random, label: bool, level: int) -> dict:
    """A graph of two components, made without regard to the label.

    Each component offers a pair of distant nodes. A "yes" asks about one pair and a "no" about
    one node of each, so that the query nodes have the same degrees either way.
    """
    fewest, most, steps = SIZES[level]
    n = rng.randint(fewest, most)
    nodes = rng.sample(range(n), n)
    smallest = max(steps + 1, n // 3)
    split = rng.randint(smallest, n - smallest)
    graph = nx.union(_component(rng, nodes[:split], steps), _component(rng, nodes[split:], steps))
    return {
        "query_nodes_color": rng.choice(("blue", "gray", "green", "red")),
        "adjacency_matrix": str(nx.to_numpy_array(graph, range(n), int).tolist()),
        "query_node_1": nodes[0],
        "query_node_2": nodes[steps if label else split + steps],
    }


def _component(rng: Random, nodes: list[int], steps: int) -> nx.Graph:
    """A path of `steps` edges from the first node, with branches and cycles that spare no step."""
    graph = nx.path_graph(nodes[: steps + 1])
    for place in range(steps + 1, len(nodes)):
        graph.add_edge(rng.choice(nodes[:place]), nodes[place])
    for _ in range(rng.randint(0, 5)):
        graph.add_edge(*(edge := rng.sample(nodes, 2)))
        if nx.shortest_path_length(graph, nodes[0], nodes[steps]) < steps:
            graph.remove_edge(*edge)
    return graph
