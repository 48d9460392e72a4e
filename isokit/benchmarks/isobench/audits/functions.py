"""What the maths checks share: reading a row, comparing its views, and where to look."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from isokit.core import InputError

from ..generators.formulas import Formula, read_formula
from .checks import Check, Unchecked
from .intervals import Unsure, shown, sign, value_at
from .latex import to_code

_SPREAD = np.array([float(f"{step:.3g}") for step in np.geomspace(1e-6, 1e6, 601)])


def formula_of(check: Check) -> Formula:
    """The row's code, or its LaTeX if it has no code. A difference between the two is reported."""
    domain, latex = check.facts.get("domain"), check.text("latex")
    formula = read_formula(check.text("code") or to_code(latex), domain)
    try:
        _compare(check, formula, read_formula(to_code(latex), domain))
    except (Unchecked, InputError):
        check.omitted = "the LaTeX could not be read, so only the code was checked"
    return formula


def grid(*formulas: Formula) -> np.ndarray:
    """Dense near the origin and near and between the joins, and reaching a million either way."""
    joins = np.unique([join for formula in formulas for join in formula.joins()])
    near = np.add.outer(joins, [*-_SPREAD[::10], 0, *_SPREAD[::10]])
    between = np.linspace(joins[:-1], joins[1:], 2000 // (len(joins) or 1))
    middle = np.arange(-2000, 2001) / 100
    return np.unique(np.concatenate([middle, -_SPREAD, _SPREAD, near, between], axis=None))


def exact(x: float) -> Fraction:
    return Fraction(str(x))


def nearest(x: np.ndarray) -> list[Fraction]:
    """A few of the points, those nearest to 1 first, as they read best in a note."""
    return [exact(point) for point in x[np.argsort(abs(x - 1))][:: len(x) // 5 + 1]]


def _compare(check: Check, code: Formula, latex: Formula) -> None:
    x = grid(code, latex)
    for at in nearest(x[~np.isclose(code(x), latex(x), 1e-7, 0, equal_nan=True)]):
        with suppress(Unsure):
            a, b = value_at(code, at), value_at(latex, at)
            if a is not b and (None in (a, b) or sign(abs(a - b) - (abs(a) + 1) * 1e-9) > 0):
                note = f"f({shown(at)}) is {shown(a)} in the code and {shown(b)} in the LaTeX"
                check.report("views_disagree", note)
                return
