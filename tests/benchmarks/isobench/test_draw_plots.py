"""A function's plot shows what its formula says."""

import numpy as np
import pytest
import sympy
from drawn import ROWS, pixels
from hypothesis import example, given, settings
from hypothesis import strategies as st
from problems import LEVELS, THOROUGH, fresh, published
from scipy import ndimage
from scipy.spatial import KDTree

from isokit.benchmarks.isobench.generators import draw
from isokit.benchmarks.isobench.generators.formulas import read_formula
from isokit.benchmarks.isobench.generators.functions import plots
from isokit.core import InputError


def traced(task, code, domain=None):
    return plots.trace(task, read_formula(code, domain))


def points(curve, frame=plots.FRAMES[0]):
    """The curve in pixels from the point (0, 0), which may lie off the plot."""
    across = (frame[0] - plots.LEFT) / np.ptp(curve.x_range)
    up = (frame[1] - plots.BOTTOM) / np.ptp(curve.y_range)
    return np.column_stack([curve.x * across, curve.y * up])[np.isfinite(curve.y)]


def mirror_misses(code):
    """How far the plotted curve strays from its even and from its odd mirror image, in pixels."""
    curve = points(traced("math_parity", code))
    return [KDTree(curve).query(curve * flip)[0].max() for flip in ((-1, 1), (-1, -1))]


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
def test_any_formula_is_drawn_or_refused_in_plain_words(task, code):
    try:
        assert draw(task, {"code": code}).startswith(b"\x89PNG")
    except InputError as error:
        assert '"code"' in str(error)


def test_a_formula_is_never_executed(tmp_path):
    with pytest.raises(InputError, match='"code"'):
        draw("math_parity", {"code": f"f(x) = open({str(tmp_path / 'made')!r}, 'w')"})
    assert not list(tmp_path.iterdir())
