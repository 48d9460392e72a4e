"""What every drawing keeps to: its input checks, its renderings, and the boards."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from drawn import ROWS, pixels
from PIL import Image
from problems import EXHAUSTIVE, published
from scipy import ndimage

from isokit.benchmarks.isobench.generators import DRAWN_FROM, RENDERINGS, draw
from isokit.core import InputError


def test_loading_the_published_rows_imports_no_slow_library(shared):
    rows = str(shared / "isobench/rows")
    code = f"import sys, isokit; isokit.load_tasks(data={rows!r}); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"sympy", "matplotlib", "networkx", "chess", "rdkit", "loky", "pandas"} & set(loaded)


@pytest.mark.parametrize("task", ROWS)
def test_published_rows_are_drawable(shared, task):
    rows = published(shared, task)
    for row in rows[:: 1 if EXHAUSTIVE else 40]:
        image = Image.open(io.BytesIO(draw(task, row)))
        assert image.format == "PNG"
        assert 500 <= image.height <= 900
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


@pytest.mark.parametrize(
    ("task", "field", "value", "advice"),
    [
        ("math_parity", "code", None, "missing"),
        ("math_parity", "code", "f(x) = 2x +", "well-formed"),
        ("math_parity", "code", "f(x) = x^2", "(not ^)"),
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
        ("graph_maxflow", "adjacency_matrix", "[[0, 1000], [0, 0]]", "up to 999"),
        ("graph_maxflow", "sink_node_color", "red", "differ"),
        ("winner_id", "fen", "k7/8/8", "Write it like"),
        ("puzzle", "fen", "k7/8/8/8/8/8/8/7K", "whose move"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_field_is_named_with_its_fix(task, field, value, advice):
    with pytest.raises(InputError, match=f'"{field}"') as error:
        draw(task, ROWS[task] | {field: value})
    assert advice in str(error.value)


@pytest.mark.parametrize(("task", "column"), [("physics", "netlist"), ("chemistry", "smiles")])
def test_published_science_rows_cannot_be_drawn(shared, task, column):
    with pytest.raises(InputError, match=f'"{column}" is missing'):
        draw(task, published(shared, task)[0])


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
        draw("puzzle", ROWS["puzzle"])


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
