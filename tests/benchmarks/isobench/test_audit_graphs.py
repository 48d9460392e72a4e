"""The audit of graph labels."""

import itertools
import random

import networkx as nx
from auditing import audited, found, wrong_but
from hypothesis import given, settings
from hypothesis import strategies as st

from isokit.benchmarks.isobench import isomorphisms


def matrices(values):
    row = st.lists(st.sampled_from(values), min_size=5, max_size=5)
    return st.lists(row, min_size=5, max_size=5)


def edges(matrix, names=range(5)):
    pairs = itertools.product(range(5), repeat=2)
    return {frozenset((names[a], names[b])) for a, b in pairs if matrix[a][b]}


def pair(g, h, label):
    return {"adjacency_matrix_G": str(g), "adjacency_matrix_H": str(h), "label": label}


def shuffled(graph):
    order = random.Random(len(graph.edges)).sample(list(graph), len(graph))
    return nx.to_numpy_array(graph, order, dtype=int).tolist()


@settings(max_examples=30)
@given(matrices([0, 0, 0, 0, 1, 4]), st.integers(0, 8), st.booleans())
def test_flow_and_connectivity_agree_with_trying_every_cut(matrix, flow, joined):
    sides = [{0, *rest} for n in range(4) for rest in itertools.combinations((1, 2, 3), n)]
    cuts = [[(a, b) for a in side for b in set(range(5)) - side] for side in sides]
    smallest = min(sum(matrix[a][b] for a, b in cut) for cut in cuts)
    crossed = all(any(matrix[a][b] or matrix[b][a] for a, b in cut) for cut in cuts)
    row = {"adjacency_matrix": matrix, "source_node": 0, "sink_node": 4}
    row |= {"query_node_1": 0, "query_node_2": 4}
    row |= {f"{name}_color": "red" for name in ("source_node", "sink_node", "query_nodes")}
    assert found(audited("graph_maxflow", row | {"label": flow})) == wrong_but(smallest, [flow])
    findings = audited("graph_connectivity", row | {"label": joined})
    assert found(findings) == wrong_but(crossed, [joined])


@settings(max_examples=30)
@given(matrices([0, 0, 0, 1]), st.permutations(range(5)), st.permutations(range(5)))
def test_isomorphism_agrees_with_trying_every_mapping(g, rows, columns):
    for order in (rows, columns):
        h = [[g[a][b] for b in order] for a in rows]
        right = any(edges(g, names) == edges(h) for names in itertools.permutations(range(5)))
        findings = audited("graph_isomorphism", pair(g, h, True), pair(g, h, False))
        assert found(findings) == wrong_but(right, [True, False])


def test_a_hard_isomorphism_is_solved_or_left_unchecked_but_never_guessed(monkeypatch):
    # No count of neighbours or of distances tells the rook's graph from Shrikhande's.
    rook = nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4))
    shrikhande = nx.grid_2d_graph(4, 4, periodic=True)
    shrikhande.add_edges_from(((a, b), ((a + 1) % 4, (b + 1) % 4)) for a, b in list(shrikhande))
    assert found(
        audited("graph_isomorphism", pair(shuffled(rook), shuffled(shrikhande), True))
    ) == [(0, "wrong_label", "False")]
    monkeypatch.setattr(isomorphisms, "MAX_STEPS", isomorphisms.MAX_STEPS // 10)
    g, h = (shuffled(nx.disjoint_union_all([rook] * 5 + [last])) for last in (rook, shrikhande))
    assert found(audited("graph_isomorphism", pair(g, h, False))) == [(0, "unchecked", "")]
