"""A graph's picture is legible, and shows its matrix."""

import math
from itertools import combinations

import numpy as np
import pytest
from drawn import pixels
from hypothesis import example, given, settings
from hypothesis import strategies as st
from problems import LEVELS, THOROUGH, fresh, matrix_of, published
from scipy import ndimage

from isokit.benchmarks.isobench.generators.graphs.layout import (
    LABEL_RADIUS,
    NODE_RADIUS,
    place_graph,
    place_network,
)


def distance(point, start, stop):
    point, start, stop = (complex(*p) for p in (point, start, stop))
    turned = (point - start) / (stop - start)
    if 0 <= turned.real <= 1:
        return abs(turned.imag * (stop - start))
    return min(abs(point - start), abs(point - stop))


def assert_legible(matrix, directed, variant=0, **more):
    edges = np.argwhere(matrix if directed else np.triu(matrix)).tolist()
    layout = (place_network if directed else place_graph)(1 * matrix, variant, **more)
    assert NODE_RADIUS < layout.nodes.min() <= layout.nodes.max() < layout.side - NODE_RADIUS
    for a, b in combinations(layout.nodes, 2):
        assert math.dist(a, b) > 2 * NODE_RADIUS + 8
    for edge, segment in zip(edges, layout.segments, strict=True):
        for node in set(range(len(matrix))) - set(edge):
            assert distance(layout.nodes[node], *segment) > NODE_RADIUS + 4
    assert len(layout.labels) == (len(edges) if directed else 0)
    for own, label in enumerate(layout.labels):
        for index, segment in enumerate(layout.segments):
            gap = distance(label, *segment)
            assert gap < 0.01 if index == own else gap > LABEL_RADIUS + 6
        for other in [*layout.nodes, *layout.labels[:own]]:
            assert math.dist(label, other) > 2 * LABEL_RADIUS + 6
    return layout


def legible_layouts(task, row, variant=0):
    if task == "graph_isomorphism":
        return [assert_legible(matrix_of(row, f"_{g}"), False, variant, seed=g) for g in "GH"]
    if task == "graph_maxflow":
        return [assert_legible(matrix_of(row), True, variant)]
    pair = sorted({row["query_node_1"], row["query_node_2"]})
    return [assert_legible(matrix_of(row), False, variant, pair=pair)]


@pytest.mark.parametrize("task", ["graph_connectivity", "graph_maxflow", "graph_isomorphism"])
def test_published_graphs_are_legible(shared, task):
    for row in published(shared, task)[:: 1 if THOROUGH else 3]:
        legible_layouts(task, row)


@pytest.mark.parametrize("task", ["graph_connectivity", "graph_maxflow", "graph_isomorphism"])
@pytest.mark.parametrize("level", LEVELS)
def test_generated_graphs_are_legible_at_an_ordinary_size_in_every_layout(task, level):
    for number, row in enumerate(fresh(task, level, 6)):
        for variant in range(3) if THOROUGH else [number % 3]:
            assert max(layout.side for layout in legible_layouts(task, row, variant)) <= 900


@settings(max_examples=25)
@given(st.integers(1, 9), st.floats(0, 1), st.integers(0, 999), st.booleans())
@example(18, 1, 0, False)
@example(7, 1, 0, True)
def test_any_graph_is_legible(n, density, seed, directed):
    matrix = np.random.default_rng(seed).random((n, n)) < density
    np.fill_diagonal(matrix, False)
    assert_legible(matrix, directed)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=25)
@given(st.integers(2, 9), st.floats(0, 1), st.integers(0, 999), st.integers(0, 2))
def test_any_graph_with_marked_nodes_is_legible(n, density, seed, variant):
    matrix = np.random.default_rng(seed).random((n, n)) < density
    np.fill_diagonal(matrix, False)
    assert_legible(matrix, False, variant, pair=[0, n - 1])


@pytest.mark.parametrize("rendering", ["default", "dark", "grey"])
@pytest.mark.parametrize("color", ["red", "green", "blue", "gray"])
def test_only_the_query_nodes_have_the_named_color(color, rendering):
    picture = pixels("graph_connectivity", rendering, query_nodes_color=color, query_node_2=1)[::-1]
    layout = place_graph(np.eye(3, k=1), pair=[0, 1])
    first, second, other = (picture[round(y) + 12, round(x)] for x, y in layout.nodes)
    assert (first == second).all()
    assert (other == (0 if rendering == "dark" else 255)).all()
    if color == "gray":
        assert 90 < first.min() == first.max() < 160
    else:
        assert first.argmax() == ["red", "green", "blue"].index(color)


@pytest.mark.parametrize(("matrix", "head"), [("[[0, 5], [0, 0]]", 2), ("[[0, 0], [5, 0]]", 0)])
def test_an_arrowhead_is_at_the_node_that_the_edge_enters(matrix, head):
    picture = pixels("graph_maxflow", adjacency_matrix=matrix, sink_node=1)
    channel = picture[..., head]
    node = np.argwhere(channel - picture[..., 2 - head] > 150).mean(axis=0)
    solid = ndimage.binary_erosion(picture.max(axis=-1) < 60, np.ones((7, 7)))
    assert math.dist(np.argwhere(solid).mean(axis=0), node) < 45


def test_each_capacity_is_written_on_its_own_edge():
    changed = pixels("graph_maxflow", adjacency_matrix="[[0, 6, 8], [0, 0, 1], [0, 0, 0]]")
    spot = np.argwhere((changed != pixels("graph_maxflow")).any(axis=-1)).mean(axis=0)
    tint = changed[..., 0] - changed[..., 2]
    source, sink = (np.argwhere(sign * tint > 150).mean(axis=0) for sign in (1, -1))
    assert distance(spot, source, sink) < 5


def test_equal_graphs_do_not_give_twin_panels_and_h_is_on_the_right():
    picture = pixels("graph_isomorphism")
    left, right = np.split(picture[60:], 2, axis=1)
    assert (left[:, 10:-10] != right[:, 10:-10]).any()
    changed = pixels("graph_isomorphism", adjacency_matrix_H="[[0]]")
    assert np.argwhere(changed != picture)[:, 1].min() > picture.shape[1] / 2
