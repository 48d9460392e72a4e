"""Whether two graphs are the same but for the numbers on their nodes."""

from collections import Counter

import networkx as nx

MAX_STEPS = 2_000_000  # pairs of nodes tried, times the number of nodes


def mapping(g: nx.Graph, h: nx.Graph) -> dict | None:
    """The node of `h` for each node of `g`, such that edges and each node's `role` are kept.

    None if there is no such mapping. A search that is too long, as for a union of strongly
    regular graphs, raises TimeoutError. It counts steps, and so ends alike on every machine.
    """
    matcher = _Matcher(g, h)
    return matcher.mapping if _colour(g) == _colour(h) and matcher.is_isomorphic() else None


def renumbers(marked: list, given: set, true: set) -> bool:
    """Whether other numbers would make two sets of edges one. `marked` has (node, role) pairs."""
    return (
        len(given) == len(true) and mapping(_graph(given, marked), _graph(true, marked)) is not None
    )


def _graph(edges: set, marked: list) -> nx.Graph:
    """An arrow becomes a path through two more nodes, whose roles are its capacity and its tip."""
    graph = nx.Graph()
    for tail, head, *capacity in edges:
        arrow = {(tail, head, *capacity, role): role for role in (*capacity, "tip") if capacity}
        nx.add_path(graph, [tail, *arrow, head])
        marked = [*marked, *arrow.items()]
    graph.add_nodes_from((node, {"role": role}) for node, role in marked)
    return graph


def _colour(graph: nx.Graph) -> Counter:
    """Give each node a colour that any mapping keeps, which leaves little to search. Count them."""
    for node, distances in nx.all_pairs_shortest_path_length(graph):
        data = graph.nodes[node]
        data["colour"] = str([data.get("role"), sorted(distances.values())])
    hashes = nx.weisfeiler_lehman_subgraph_hashes(graph, node_attr="colour")
    colours = {node: steps[-1] for node, steps in hashes.items()}
    nx.set_node_attributes(graph, colours, "colour")
    return Counter(colours.values())


class _Matcher(nx.isomorphism.GraphMatcher):
    steps = 0

    def syntactic_feasibility(self, g: object, h: object) -> bool:
        if self.G1.nodes[g]["colour"] != self.G2.nodes[h]["colour"]:
            return False
        self.steps += len(self.G1)
        if self.steps > MAX_STEPS:
            raise TimeoutError("the search for a mapping was too long")
        return super().syntactic_feasibility(g, h)
