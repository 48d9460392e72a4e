"""Connectivity, maximum flow and isomorphism, from the matrices."""

import networkx as nx
import numpy as np

from ..isomorphisms import mapping
from ..tasks import matrices_of
from .checks import Check


def _graphs(check: Check, kind: type = nx.Graph) -> list[nx.Graph]:
    """As in the story view, an entry on either side of the diagonal is an undirected edge."""
    return [kind(np.array(matrix)) for matrix in matrices_of(check.problem)]


def connectivity(check: Check) -> None:
    check.method = "breadth-first search"
    [graph] = _graphs(check)
    start, end = check.facts["query_node_1"], check.facts["query_node_2"]
    paths = nx.shortest_path(graph, start)
    if start == end and not graph[start]:
        check.report("ambiguous", f"both query nodes are {start}, which has no edge")
    elif end in paths:
        check.expect(True, f"a path is {paths[end]}")
    else:
        check.expect(False, f"node {start} reaches only {sorted(paths)}")


def maxflow(check: Check) -> None:
    check.method = "minimum cut"
    [graph] = _graphs(check, nx.DiGraph)
    source, sink = check.facts["source_node"], check.facts["sink_node"]
    if source == sink:
        check.report("undeterminable", f"node {sink} is both the source and the sink")
    else:
        flow, (near, _) = nx.minimum_cut(graph, source, sink, "weight")
        check.expect(flow, f"a smallest cut parts {sorted(near)} from the rest")


def isomorphism(check: Check) -> None:
    check.method = "colour refinement and VF2"
    if (found := mapping(*_graphs(check))) is None:
        check.expect(False, "no mapping of the nodes keeps the edges")
    else:
        check.expect(True, f"the nodes of G map to those of H by {found}")
