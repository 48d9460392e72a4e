"""Draw the graphs of a connectivity, isomorphism or maximum-flow row.

A panel is at least 600 pixels wide, and larger for a larger or denser graph.
"""

import numpy as np
from numpy.linalg import norm
from PIL.Image import Image

from isokit.core import InputError

from ...tasks import Row
from ..canvas import Canvas
from ..renderings import Rendering
from .layout import LABEL_RADIUS, NODE_RADIUS, place_graph, place_network

# These hold in every palette. Other nodes are white or black, so that gray stands out too.
COLORS = {"blue": "#1f5fe0", "gray": "#787878", "green": "#17912f", "red": "#dc2020"}
TITLE_HEIGHT = 44


def draw(task: str, row: Row, rendering: Rendering) -> Image:
    drawer = {"graph_connectivity": _single, "graph_isomorphism": _pair, "graph_maxflow": _network}
    return drawer[task](row, rendering).image()


def _matrix(row: Row, field: str, directed: bool = False) -> np.ndarray:
    matrix = np.array(row.matrix(field))
    # Past these, a dense graph needs a picture several thousand pixels wide.
    nodes, largest = (12, 999) if directed else (32, 1)
    readable = len(matrix) <= nodes and matrix.max() <= largest and not matrix.trace()
    if readable and (directed or (matrix == matrix.T).all()):
        return matrix
    raise InputError(
        f'"{field}" cannot be drawn. Give the row an image, or a {"symmetric " * (not directed)}'
        f"matrix of at most {nodes} nodes, with entries up to {largest} and 0 on the diagonal."
    )


def _color(row: Row, field: str) -> str:
    name = row.colour(field).replace("grey", "gray")
    if name not in COLORS:
        raise row.bad(field, f"one of {', '.join(COLORS)}")
    return COLORS[name]


def _single(row: Row, rendering: Rendering) -> Canvas:
    matrix, color = _matrix(row, "adjacency_matrix"), _color(row, "query_nodes_color")
    marked = {row.integer(end, len(matrix)): color for end in ("query_node_1", "query_node_2")}
    pair = sorted(marked) if len(marked) == 2 else []
    side, nodes, segments, _ = place_graph(matrix, rendering.layout, pair=pair)
    canvas = Canvas(side, side, rendering)
    for segment in segments:
        canvas.line(segment)
    _paint_nodes(canvas, nodes, marked)
    return canvas


def _pair(row: Row, rendering: Rendering) -> Canvas:
    # With a seed each, not even equal matrices give twin pictures.
    layouts = [
        place_graph(_matrix(row, f"adjacency_matrix_{g}"), rendering.layout, g) for g in "GH"
    ]
    side = max(layout.side for layout in layouts)
    canvas = Canvas(2 * side, side + TITLE_HEIGHT, rendering)
    # A band, since a thin line could be taken for an edge.
    canvas.line([(side, 0), (side, side + TITLE_HEIGHT)], rendering.faint, 8)
    for panel, layout in enumerate(layouts):
        canvas.text(((panel + 0.5) * side, side + 18), "GH"[panel], 30, bold=True)
        inset = (side - layout.side) / 2
        shift = panel * side + inset, inset
        for segment in layout.segments:
            canvas.line(segment + shift)
        _paint_nodes(canvas, layout.nodes + shift, {})
    return canvas


def _network(row: Row, rendering: Rendering) -> Canvas:
    matrix, ends = _matrix(row, "adjacency_matrix", directed=True), ("source_node", "sink_node")
    marked = {row.integer(end, len(matrix)): _color(row, f"{end}_color") for end in ends}
    if len(set(marked.values())) < 2:
        raise InputError(
            "The picture could not tell the source from the sink. Make "
            '"source_node" and "sink_node" differ, and "source_node_color" and "sink_node_color".'
        )
    side, nodes, segments, labels = place_network(matrix, rendering.layout)
    canvas = Canvas(side, side, rendering)
    for head, (start, stop) in zip(nodes[matrix.nonzero()[1]], segments, strict=True):
        along = (stop - start) / norm(stop - start)
        across = along[::-1] * (-7, 7)
        # The tip rests on the rim, also for an edge that is set off to one side.
        tip = stop - along * np.sqrt((NODE_RADIUS + 1) ** 2 - sum((stop - head) ** 2))
        base = tip - 20 * along
        canvas.line([start, base + along])
        canvas.shape([tip, base + across, base - across])
    for capacity, spot in zip(map(str, matrix[matrix > 0]), labels, strict=True):
        canvas.disc(spot, LABEL_RADIUS + 2, rendering.paper)
        canvas.text(spot, capacity, 28 - 5 * len(capacity), bold=True)
    _paint_nodes(canvas, nodes, marked)
    return canvas


def _paint_nodes(canvas: Canvas, centres: np.ndarray, marked: dict[int, str]) -> None:
    for node, centre in enumerate(centres):
        canvas.disc(centre, NODE_RADIUS, marked.get(node, canvas.rendering.blank), rim=2)
        canvas.text(centre, str(node), 17, "white" if node in marked else "", bold=node in marked)
