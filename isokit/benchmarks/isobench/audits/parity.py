"""Even, odd or neither. A label is wrong only by an identity or by a counter-example.

An identity such as that of log(x + sqrt(x**2 + 1)) is beyond the algebra. Then "even" or "odd"
passes on sample points, and "neither" is left unchecked.
"""

import ast
from contextlib import suppress
from fractions import Fraction

import numpy as np

from ..generators.formulas import Formula
from .algebra import Algebra, Ratio, X, constant, inside, negative
from .checks import Check, Unchecked
from .functions import exact, formula_of, grid, nearest
from .intervals import Unsure, shown, sign, value_at

MAX_POINTS = 200
_POINTS = [exact(point) for point in (1.1, 0.37, 2.3, 0.013, 4.7, 9.1, 23.3, 137.9)]
_MIRRORS = {"even": 1, "odd": -1}


def _one_sided(formula: Formula) -> str:
    """A point that has a value while its mirror image has none, in words."""
    x = grid(formula) * 1.000123  # off the round numbers, where single points go missing
    for at in nearest(x[np.isfinite(formula(x)) & np.isnan(formula(-x))]):
        with suppress(Unsure):
            if value_at(formula, at) is not None and value_at(formula, -at) is None:
                return f"f has a value at {shown(at)} and none at {shown(-at)}"
    return ""


def _symmetries(formula: Formula) -> tuple[list[str], list[Fraction]]:
    """The symmetries that are identities, and a point in and at the start of each piece."""
    algebra = Algebra()

    def both(at: Fraction, x: Ratio = X) -> tuple:
        return algebra.read(formula, at, x), algebra.read(formula, at, negative(x))

    pieces = algebra.pieces(both, Fraction(0))
    pairs = [pair for _, _, pair in pieces]
    if any(isinstance(node, ast.Compare) for node in ast.walk(formula.expression)):
        pairs += [both(low, constant(low)) for low, _, _ in pieces]
    pairs = list(filter(any, pairs))
    proved = [
        name
        for name, factor in _MIRRORS.items()
        if pairs and all(a and b and algebra.same(a, (b[0] * factor, b[1])) for a, b in pairs)
    ]
    shares = (1, exact(0.37), 0)
    return proved, [a + (inside(a, b) - a) * share for share in shares for a, b, _ in pieces]


def _counter_example(formula: Formula, symmetry: str, points: list[Fraction]) -> str:
    for at in points[:MAX_POINTS]:
        with suppress(Unsure):
            a, b = value_at(formula, at), value_at(formula, -at)
            if None not in (a, b) and sign(a - _MIRRORS[symmetry] * b):
                return f"f({shown(at)}) = {shown(a)} and f({shown(-at)}) = {shown(b)}"
    return ""


def parity(check: Check) -> None:
    formula, label = formula_of(check), check.label
    check.method = "exact algebra and counter-examples"
    # The text views do not show the domain, so a one-sided domain alone makes no label wrong.
    if one_sided := _one_sided(formula):
        formula = Formula(formula.expression, ast.Constant(True))
        if note := _one_sided(formula):
            check.expect("neither", note)
            return
    try:
        proved, points = _symmetries(formula)
    except Unchecked:
        proved, points = [], []
    refuted = {
        name: note
        for name in _MIRRORS
        if name not in proved and (note := _counter_example(formula, name, _POINTS + points))
    }
    left = [name for name in _MIRRORS if name not in refuted]

    if not left:
        check.expect("neither", refuted.get(label, ""))
    elif not refuted and not (proved and np.isfinite(formula(grid(formula))).any()):
        raise Unchecked("no symmetry could be proved or refuted")
    elif one_sided:
        kind = "wrong_label" if label in refuted else "ambiguous"
        check.report(kind, one_sided, " or ".join([*left, "neither"]))
    elif len(proved) == 2:
        for kind in ["wrong_label", "ambiguous"] if label == "neither" else ["ambiguous"]:
            check.report(kind, "f(x) = 0 for all x", "even and odd")
    elif proved and label not in left:
        check.expect(proved[0], f"f(-x) = {'-' * (proved == ['odd'])}f(x) for all x")
    elif label == "neither":
        raise Unchecked(f"f is {left[0]} at each point tried, but that could not be proved")
    elif label not in proved:
        check.method = "values at sample points (a right label is not proved)"
        if label in refuted:
            check.expect(left[0], refuted[label])
