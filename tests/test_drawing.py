import io
import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import matplotlib
import numpy as np
import pytest
import sympy
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PIL import Image
from problems import LEVELS, THOROUGH, fresh, matrix_of, published
from scipy import ndimage
from scipy.spatial import KDTree

from isokit.core import InputError
from isokit.generators import DRAWN_FROM, RENDERINGS, check_drawable, draw
from isokit.generators.formulas import read_formula
from isokit.generators.functions import plots
from isokit.generators.graphs.layout import LABEL_RADIUS, NODE_RADIUS, place_graph, place_network

PATH = "[[0, 1, 0], [1, 0, 1], [0, 1, 0]]"
ROWS = {
    "math_parity": {"code": "f(x) = x**3/(x**4 + 1)", "domain": None},
    "math_convexity": {"code": "f(x) = exp(0.5*x) - log(x)", "domain": "x > 0"},
    "math_breakpoint": {"code": "f(x) = Piecewise((x, x <= 1), (2 - x, True))", "domain": None},
    "graph_connectivity": {
        "adjacency_matrix": PATH,
        "query_node_1": 0,
        "query_node_2": 2,
        "query_nodes_color": "gray",
    },
    "graph_maxflow": {
        "adjacency_matrix": "[[0, 6, 5], [0, 0, 1], [0, 0, 0]]",
        "source_node": 0,
        "sink_node": 2,
        "source_node_color": "red",
        "sink_node_color": "blue",
    },
    "graph_isomorphism": {"adjacency_matrix_G": PATH, "adjacency_matrix_H": PATH},
    "winner_id": {"fen": "k7/8/8/8/8/8/8/7K w - - 0 1"},
    "puzzle": {"fen": "k7/8/8/8/8/8/8/7K w - - 0 1"},
}


def pixels(task, rendering="default", **changes):
    png = draw(task, ROWS[task] | changes, rendering)
    return np.asarray(Image.open(io.BytesIO(png))).astype(int)


def traced(task, code, domain=None):
    return plots.trace(task, read_formula(code, domain))


def points(curve, frame=plots.FRAMES[0]):
    """The curve in pixels from the point (0, 0), which may lie off the plot."""
    across = (frame.right - plots.LEFT) / np.ptp(curve.x_range)
    up = (frame.top - plots.BOTTOM) / np.ptp(curve.y_range)
    return np.column_stack([curve.x * across, curve.y * up])[np.isfinite(curve.y)]


def mirror_misses(code):
    """How far the plotted curve strays from its even and from its odd mirror image, in pixels."""
    curve = points(traced("math_parity", code))
    return [KDTree(curve).query(curve * flip)[0].max() for flip in ((-1, 1), (-1, -1))]


def distance(point, start, stop):
    point, start, stop = (complex(*p) for p in (point, start, stop))
    turned = (point - start) / (stop - start)
    if 0 <= turned.real <= 1:
        return abs(turned.imag * (stop - start))
    return min(abs(point - start), abs(point - stop))


def assert_legible(matrix, directed, variant=0, **more):
    edges = np.argwhere(matrix if directed else np.triu(matrix)).tolist()
    layout = (place_network if directed else place_graph)(len(matrix), edges, variant, **more)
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


def test_loading_the_published_rows_imports_no_slow_library(shared):
    rows = str(shared / "isobench/rows")
    code = f"import sys, isokit; isokit.load_tasks(data={rows!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sympy", "matplotlib", "networkx", "chess", "rdkit", "loky", "pandas"} & set(loaded)


@pytest.mark.parametrize("task", ROWS)
def test_published_rows_are_drawable(shared, task):
    rows = published(shared, task)
    for row in rows:
        check_drawable(task, row)
    for row in rows[::200]:
        image = Image.open(io.BytesIO(draw(task, row)))
        assert image.format == "PNG"
        assert 500 <= image.height <= 700
    assert draw(task, {name: row[name] for name in DRAWN_FROM[task]}) == draw(task, row)


@pytest.mark.parametrize("task", ["math_parity", "graph_maxflow", "graph_isomorphism", "puzzle"])
def test_a_picture_ignores_the_label_the_users_style_and_the_thread(task):
    style = {
        "figure.autolayout": True,
        "figure.dpi": 200,
        "figure.facecolor": "black",
        "font.size": 30,
        "hatch.color": "red",
        "patch.antialiased": False,
        "path.sketch": (2, 100, 2),
        "savefig.bbox": "tight",
        "text.usetex": True,
    }
    with matplotlib.rc_context(style), ThreadPoolExecutor(3) as pool:
        styled = set(pool.map(lambda label: draw(task, ROWS[task] | {"label": label}), "abc"))
        assert matplotlib.rcParams["font.size"] == 30
    assert styled == {draw(task, ROWS[task])}


@pytest.mark.parametrize("task", ["math_parity", "math_convexity", "math_breakpoint"])
def test_formulas_evaluate_as_in_sympy(shared, task):
    xs = np.array([0.3, 1.1, 2.7, 6.5])
    for row in published(shared, task)[::40]:
        expression = sympy.sympify(row["code"].removeprefix("f(x) = "))
        expected = [float(expression.subs("x", x)) for x in xs]
        assert read_formula(row["code"])(xs) == pytest.approx(expected)


def test_the_drawn_curve_is_the_function_with_up_and_right_positive():
    red, _, blue = np.moveaxis(pixels("math_parity"), -1, 0)
    rows, columns = np.nonzero(blue - red > 100)
    x = np.interp(columns, (columns.min(), columns.max()), (-3, 3))
    assert np.corrcoef(-rows, x**3 / (x**4 + 1))[0, 1] > 0.999


def test_published_parities_show_in_their_plots(shared):
    faint = []
    for number, row in list(enumerate(published(shared, "math_parity")))[:: 1 if THOROUGH else 4]:
        from_even, from_odd = mirror_misses(row["code"])
        if row["label"] != "neither":
            assert (from_even if row["label"] == "even" else from_odd) < 0.01
        elif min(from_even, from_odd) < 10:
            faint.append(number)
    mislabelled = {57, 71, 94, 164, 268}
    assert set(faint) - mislabelled <= {47, 79, 202, 368}


@pytest.mark.parametrize("level", LEVELS)
def test_generated_functions_look_as_symmetric_as_they_are(level):
    for row in fresh("math_parity", level, 30):
        from_even, from_odd = mirror_misses(row["code"])
        assert (from_even < 0.01, from_odd < 0.01) == (
            row["label"] == "even",
            row["label"] == "odd",
        )
        assert row["label"] != "neither" or min(from_even, from_odd) > (45 if level < 3 else 30)


def sag(row, frame=plots.FRAMES[0]):
    """How far the plotted curve leaves its chord on the side that its label says, in pixels."""
    x, y = points(traced("math_convexity", row["code"], row["domain"]), frame).T
    below_chord = np.interp(x, x[[0, -1]], y[[0, -1]]) - y
    return (below_chord * (1 if row["label"] == "convex" else -1)).max()


@pytest.mark.parametrize("level", LEVELS)
def test_generated_curves_visibly_bend_their_way_in_every_layout(level):
    for row in fresh("math_convexity", level, 20):
        assert min(sag(row, frame) for frame in plots.FRAMES) > 25


@pytest.mark.parametrize("level", LEVELS)
def test_every_generated_breakpoint_is_a_visible_corner_in_every_layout(level):
    for row in fresh("math_breakpoint", level, 20):
        curve = traced("math_breakpoint", row["code"])
        assert np.isfinite(curve.x).all()
        for frame in plots.FRAMES:
            line = points(curve, frame) @ (1, 1j)
            # Turns are measured over a few pixels, since sampling rounds each corner off.
            turns = np.degrees(np.abs(np.diff(np.angle(np.diff(line)))))
            corners, count = ndimage.label(np.convolve(turns, np.ones(5), "same") > 13)
            assert count == row["label"]
            at = [line[place.start].real for (place,) in ndimage.find_objects(corners)]
            assert np.diff([line[0].real, *at, line[-1].real]).min() > 15


def test_published_convex_and_concave_functions_visibly_bend_their_way(shared):
    rows = published(shared, "math_convexity")
    del rows[188]  # A straight line.
    for row in rows:
        assert sag(row) > 50
        x, _ = points(traced("math_convexity", row["code"], row["domain"])).T
        assert (x.min() > 0) == (row["domain"] == "x > 0")


def test_published_piecewise_functions_show_every_piece_in_one_line(shared):
    for row in published(shared, "math_breakpoint"):
        curve = traced("math_breakpoint", row["code"])
        assert np.isfinite(curve.x).all()
        slopes = np.sign(np.diff(points(curve)[:, 1]))
        assert np.count_nonzero(np.diff(slopes[slopes != 0])) == row["label"]


@pytest.mark.parametrize("code", ["1/(x - 0.0013)", "Piecewise((0, x < 0.0013), (1, True))"])
def test_poles_and_jumps_are_not_bridged(code):
    curve = traced("math_parity", code)
    left, right = np.flatnonzero(curve.x < 0.0013)[-1], np.flatnonzero(curve.x > 0.0013)[0]
    assert np.isnan(curve.y[left:right]).any()


expressions = st.recursive(
    st.sampled_from(["x", "0", "2", "0.5", "1e-200", "1e200", "pi"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "/", "**"]), inner),
        st.builds("{}({})".format, st.sampled_from(["exp", "log", "tan", "sqrt", "-"]), inner),
        st.builds("Piecewise(({}, x < {}), ({}, True))".format, inner, inner, inner),
    ),
    max_leaves=6,
)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=25)
@given(st.sampled_from(list(ROWS)[:3]), expressions)
@example("math_convexity", "exp(exp(exp(x)))")
@example("math_parity", "1e12 + x*1e-3")
def test_a_formula_that_passes_the_check_can_be_drawn(task, code):
    try:
        check_drawable(task, {"code": code})
    except InputError:
        return
    assert draw(task, {"code": code}).startswith(b"\x89PNG")


def test_a_formula_is_never_executed(tmp_path):
    with pytest.raises(InputError, match='"code"'):
        draw("math_parity", {"code": f"f(x) = open({str(tmp_path / 'made')!r}, 'w')"})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("task", "field", "value", "advice"),
    [
        ("math_parity", "code", None, "missing"),
        ("math_parity", "code", "f(x) = 2x +", "well-formed"),
        ("math_parity", "code", "f(x) = x^2", "not ^"),
        ("math_parity", "code", "f(x) = t + 1", '"t" is none of'),
        ("math_parity", "code", "f(x) = x.real", '"x.real" is none of'),
        ("math_parity", "code", "f(x) = 9**9**9**9", "exponent"),
        ("math_parity", "code", "f(x) = " + "-" * 500 + "x", "nested"),
        ("math_parity", "code", "f(x) = " + "x + " * 900 + "x", "longer"),
        ("math_parity", "code", "f(x) = sqrt(-1 - x**2)", "no real value"),
        ("math_breakpoint", "code", "f(x) = Piecewise(x)", "pair"),
        ("math_convexity", "domain", "positive", "x > 0"),
        ("graph_connectivity", "query_nodes_color", "pink", "blue, gray, green, red"),
        ("graph_connectivity", "query_node_2", 3, "0 to 2"),
        ("graph_connectivity", "adjacency_matrix", "[[0, 1], [1]]", "square"),
        ("graph_isomorphism", "adjacency_matrix_H", "[[0, 1], [0, 0]]", "symmetric"),
        ("graph_isomorphism", "adjacency_matrix_G", "[[1]]", "diagonal"),
        ("graph_isomorphism", "adjacency_matrix_G", str([[0] * 33] * 33), "at most 32"),
        ("graph_maxflow", "adjacency_matrix", "[[0, 0.5], [0, 0]]", "whole"),
        ("graph_maxflow", "sink_node_color", "red", "differ"),
        ("winner_id", "fen", "k7/8/8", "Write it like"),
        ("puzzle", "fen", "k7/8/8/8/8/8/8/7K", "whose move"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_field_is_named_with_its_fix(task, field, value, advice):
    with pytest.raises(InputError, match=f'"{field}"') as error:
        check_drawable(task, ROWS[task] | {field: value})
    assert advice in str(error.value)


@pytest.mark.parametrize(("task", "column"), [("physics", "netlist"), ("chemistry", "smiles")])
def test_published_science_rows_cannot_be_drawn(shared, task, column):
    with pytest.raises(InputError, match=f'"{column}" is missing'):
        check_drawable(task, published(shared, task)[0])


@pytest.mark.parametrize("task", list(ROWS)[:6])
def test_each_rendering_changes_the_picture_in_the_way_that_its_name_says(task):
    usual = pixels(task)
    others = {name: pixels(task, name) for name in RENDERINGS}
    assert len({picture.tobytes() for picture in (usual, *others.values())}) == 7
    assert np.median(others["dark"]) < 40 < 200 < np.median(others["grey"]) < np.median(usual)
    for name, scale in (("low_res", 0.6), ("high_res", 2)):
        assert others[name].shape[:2] == tuple(round(side * scale) for side in usual.shape[:2])
        resized = Image.fromarray(others[name].astype("uint8")).resize(usual.shape[1::-1])
        assert np.corrcoef(np.ravel(resized), usual.ravel())[0, 1] > 0.8


def test_an_unknown_rendering_is_named_with_the_nearest():
    with pytest.raises(InputError, match='Did you mean "grey"'):
        draw("math_parity", ROWS["math_parity"], "gray")


@pytest.mark.parametrize("module", ["chess", "resvg_py"])
def test_a_missing_extra_names_its_install_command(monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r'pip install -e "\.\[chess\]"'):
        check_drawable("puzzle", ROWS["puzzle"])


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
    layout = place_graph(3, [(0, 1), (1, 2)], pair=[0, 1])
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


def test_a_board_has_white_at_the_bottom_and_coordinates():
    empty = pixels("winner_id", fen="8/8/8/8/8/8/8/8 w - - 0 1")
    king_on_h1 = pixels("winner_id", fen="8/8/8/8/8/8/8/7K w - - 0 1")
    assert np.argwhere((empty != king_on_h1).any(axis=-1)).min() > 0.8 * len(empty)
    for margin in (empty[-18:, 20:-20], empty[20:-20, :18]):
        assert ndimage.label(margin.min(axis=-1) > 100, np.ones((3, 3)))[1] == 8


@pytest.mark.parametrize(("task", "shown"), [("puzzle", True), ("winner_id", False)])
def test_only_a_puzzle_shows_whose_move_it_is(task, shown):
    black = pixels(task, fen=ROWS[task]["fen"].replace(" w ", " b "))
    assert (black != pixels(task)).any() == shown
