"""Place a graph's nodes and edge labels so that nothing can be misread. All sizes are pixels.

Points are rows of (x, y), and a segment is a pair of points. Edges are in the matrix's order.
"""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray
from numpy.linalg import norm
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

NODE_RADIUS = 17
LABEL_RADIUS = 12
MARGIN = 40
# The least distances from a node's centre to another's, and to an edge that is not its own.
NODE_GAP = 2 * NODE_RADIUS + 14
EDGE_GAP = NODE_RADIUS + 9
# At a smaller angle, an arrowhead would touch the next edge and seem to belong to both.
ARROW_ANGLE = math.radians(22)


class Layout(NamedTuple):
    """On a square of this side: the nodes' centres, each edge's ends and, in a network, labels."""

    side: int
    nodes: ndarray
    segments: ndarray
    labels: Any = ()


def place_graph(matrix: ndarray, variant: int = 0, seed: str = "", pair: Sequence = ()) -> Layout:
    """Lay out an undirected graph, with no node on another node or on a stranger's edge.

    The two nodes of `pair` are set a random distance apart, so that it says nothing of a path.
    """
    n, matrix = len(matrix), np.triu(matrix)
    side = 600 if n <= 15 else 700 if n <= 24 else 800
    nodes = next(_arrangements(matrix, side, seed + "+" * variant, 1.25, 0, pair), None)
    if nodes is None:
        side, nodes = _circle(n, side, variant)
    return Layout(side, nodes, nodes[np.argwhere(matrix)])


def place_network(matrix: ndarray, variant: int = 0) -> Layout:
    """Lay out a directed graph so that each label also touches no edge but its own."""
    n = len(matrix)
    side = 600 if n <= 6 else 700 if n <= 9 else 800
    if n > 5:
        for nodes in _arrangements(matrix, side, "+" * variant, 2, ARROW_ANGLE):
            if layout := _labelled(matrix, side, nodes):
                return layout
    while True:  # a large enough circle has room for any graph
        side, nodes = _circle(n, side, variant)
        if layout := _labelled(matrix, side, nodes):
            return layout
        side += side // 8


def _circle(n: int, side: int, variant: int) -> tuple[int, ndarray]:
    """A side of at least this length, and the nodes on a circle that fills it."""
    # The closest shave is the edge between a node's two neighbours.
    side = max(side, math.ceil(2 * (EDGE_GAP / (1 - math.cos(math.tau / max(n, 3))) + MARGIN)))
    order = Random(f"circle/{variant}").sample(range(n), n) if variant else range(n)
    angles = np.pi - math.tau * np.array(order) / n + variant * np.pi / 2
    return side, _centred(np.c_[np.cos(angles), np.sin(angles)]) * (side / 2 - MARGIN) + side / 2


def _centred(points: ndarray) -> ndarray:
    return points - (points.min(0) + points.max(0)) / 2


def _arrangements(
    matrix: ndarray, side: int, seed: str, room: float, angle: float, pair: Sequence = ()
) -> Iterator[ndarray]:
    """Placings that keep the gaps, those with the fewest crossings first."""
    rng, ends = Random(f"layout/{seed}"), np.argwhere(matrix)
    share = Random(f"{seed}/{ends.tolist()}").uniform(0.35, 0.85)
    for _ in range(3):
        starts = [[complex(rng.random(), rng.random()) for _ in matrix] for _ in range(6)]
        relaxed = _relax(np.array(starts), matrix, pair, share)
        for nodes in map(_centred, sorted(relaxed, key=lambda nodes: _crossings(nodes[ends]))):
            fitted = nodes / abs(nodes).max(0, initial=0.5) * (side / 2 - MARGIN) + side / 2
            yield from _separated(fitted, matrix, side, room, angle)


def _relax(points: ndarray, matrix: ndarray, pair: Sequence, share: float) -> ndarray:
    """Stress majorisation from several starts, in complex numbers: distances come to match paths.

    The spring layout of networkx throws separate components apart and shrinks each to a knot.
    A stiff spring holds the nodes of `pair` apart by `share` of the picture's side.
    """
    hops = shortest_path(matrix, directed=False, unweighted=True)
    hops[np.isinf(hops)] = 0.75 * math.sqrt(len(hops))
    weights = (hops > 0) / hops.clip(1) ** 2
    weights[pair, pair[::-1]] = 5
    solve = np.linalg.pinv(np.diag(weights.sum(1)) - weights, 1e-9)
    lengths = np.array([hops for _ in points])
    for step in range(60):
        apart = points[:, :, None] - points[:, None]
        if pair and step > 5:
            gap = apart[:, *pair]
            width, height = np.ptp([points.real, points.imag], -1).clip(1)
            now = np.hypot(gap.real / width, gap.imag / height) + 1e-9
            lengths[:, pair, pair[::-1]] = (abs(gap) * share / now)[:, None]
        points = (weights * lengths * apart / (abs(apart) + 1e-9)).sum(2) @ solve
    return np.dstack([points.real, points.imag])


def _crossings(segments: ndarray) -> int:
    """Twice the number of pairs of segments that cross."""
    starts, stops = segments.transpose(1, 2, 0)[..., None, None]
    (dx, dy), (x, y) = stops - starts, segments.transpose(2, 0, 1)[:, None] - starts
    straddles = (dx * y - dy * x).prod(-1) < -1e-9
    return (straddles & straddles.T).sum()


def _offsets(points: ndarray, segments: ndarray) -> ndarray:
    """The shortest vector from each segment to each point, indexed [point, segment]."""
    along = segments[:, 1] - segments[:, 0]
    towards = points[:, None] - segments[:, 0]
    share = (towards * along).sum(-1) / ((along**2).sum(-1) + 1e-9)
    return towards - share.clip(0, 1)[..., None] * along


def _separated(
    nodes: ndarray, matrix: ndarray, side: int, room: float, angle: float
) -> list[ndarray]:
    """Push nodes until they have `room` times the least gaps, and edges meet at `angle` or more.

    The list holds the result, or is empty if that fails.
    """
    ends, joined, itself = np.argwhere(matrix), matrix + matrix.T > 0, np.eye(len(nodes))
    own = itself[:, ends].sum(-1)
    for _ in range(40):
        apart, off = nodes[:, None] - nodes, _offsets(nodes, nodes[ends])
        to_node = norm(apart, axis=-1) + itself * side + 1e-9
        to_edge = norm(off, axis=-1) + own * side + 1e-9
        wedge = math.sin(angle) * (joined * to_node)[:, ends].max(-1)
        edge_gap = wedge.clip(room * EDGE_GAP)
        if to_node.min() >= room * NODE_GAP and (to_edge >= edge_gap).all():
            return [nodes]
        # Aiming past the gap gets there in a few steps rather than in the limit.
        from_nodes = apart * (1.2 * room * NODE_GAP / to_node - 1).clip(0)[..., None]
        from_edges = off * (1.2 * edge_gap / to_edge - 1).clip(0)[..., None]
        push = from_nodes.sum(1) + from_edges.sum(1) - own @ from_edges.sum(0) / 2
        nodes = (nodes + push / 2).clip(MARGIN, side - MARGIN)
    return []


def _labelled(matrix: ndarray, side: int, nodes: ndarray) -> Layout | None:
    """Put each label at a clear spot near its edge's middle, if every edge has one."""
    segments = nodes[np.argwhere(matrix)]
    # Opposite edges run side by side, like the lanes of a road.
    for lane in np.flatnonzero(matrix.T[matrix > 0]):
        dx, dy = segments[lane, 1] - segments[lane, 0]
        segments[lane] += np.array([dy, -dx]) / math.hypot(dx, dy) * (LABEL_RADIUS - 1)

    shares, labels = np.linspace(0.1, 0.9, 41), np.empty((0, 2))
    for index, (start, stop) in enumerate(segments):
        spots = start + shares[:, None] * (stop - start)
        clearance = np.hstack(
            [
                norm(_offsets(spots, np.delete(segments, index, 0)), axis=-1) - LABEL_RADIUS,
                cdist(spots, labels) - 2 * LABEL_RADIUS,
                cdist(spots, nodes) - NODE_RADIUS - LABEL_RADIUS - 16,  # 16 for an arrowhead
            ]
        ).min(1, initial=50)
        clear = clearance >= 8
        if not any(clear):
            return None
        merit = clearance - 50 * abs(shares - 0.5)
        labels = np.vstack([labels, spots[clear][merit[clear].argmax()]])
    return Layout(side, nodes, segments, labels)
