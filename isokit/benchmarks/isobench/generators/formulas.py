"""Read a formula in SymPy's printed form through a checked syntax tree. Nothing is executed.

A formula may use x, numbers, + - * / **, pi, E, Piecewise and the names in FUNCTIONS. A condition
or a domain is made of comparisons, which & and | may join.
"""

import ast
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from isokit.core import InputError

MAX_LENGTH = 2000
MAX_DEPTH = 60
MAX_EXPONENT = 100

FUNCTIONS = ("abs", "exp", "log", "sqrt", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh")
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_CONNECTIVES = {ast.BitAnd: operator.and_, ast.BitOr: operator.or_}
_COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Undefined(Exception):
    """The function has no real value here."""


class _Unreadable(Exception):
    """Carries the reason, for the caller to put beside the field's name."""


@dataclass(frozen=True)
class Formula:
    """A function of an array x. It is NaN wherever it has no real, finite value."""

    expression: ast.expr
    domain: ast.expr

    @np.errstate(all="ignore")
    def __call__(self, x: np.ndarray) -> np.ndarray:
        floats = _Floats(x)
        y = np.broadcast_to(floats.value(self.expression), x.shape)
        # The bound leaves room to take differences of values without overflow.
        return np.where(floats.holds(self.domain) & (abs(y) < 1e300), y, np.nan)

    @np.errstate(all="ignore")
    def joins(self) -> list[float]:
        """The numbers that x is compared with: where pieces and the domain begin and end."""
        sides = [
            _TRIAL.value(side)
            for node in (*ast.walk(self.expression), *ast.walk(self.domain))
            if isinstance(node, ast.Compare)
            for side in (node.left, *node.comparators)
        ]
        return sorted({float(side) for side in sides if np.ndim(side) == 0 and abs(side) < 1e100})


@dataclass
class Arithmetic:
    """Works a formula out for `x`, in the kind of number that a subclass supplies.

    Plots use arrays of floats. The audit uses ratios of polynomials, and intervals.
    """

    x: Any

    def number(self, written: float) -> Any:
        raise NotImplementedError

    def call(self, function: str, argument: Any) -> Any:
        raise NotImplementedError

    def power(self, base: Any, exponent: Any, varies: bool) -> Any:
        """`varies` says that the exponent may depend on x."""
        raise NotImplementedError

    def sign(self, value: Any) -> Any:
        """Something that compares with 0 as the value does."""
        return value

    def operate(self, operation: Callable, left: Any, right: Any) -> Any:
        return operation(left, right)

    def piecewise(self, pieces: list) -> Any:
        for value, condition in pieces:
            if self.holds(condition):
                return self.value(value)
        raise Undefined

    def evaluate(self, formula: Formula) -> Any:
        """The value at one point, or None if there is certainly none."""
        with suppress(Undefined):
            return self.piecewise([(formula.expression, formula.domain)])

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int(number) | float(number)) if abs(number) < 1e300:
                return self.number(number)
            case ast.Name("x"):
                return self.x
            case ast.Name("E"):
                return self.call("exp", self.number(1))
            case ast.Name("pi"):
                return self.operate(operator.mul, self.number(4), self.call("atan", self.number(1)))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.value(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return self.operate(operator.mul, self.number(-1), self.value(operand))
            case ast.BinOp(ast.Name("E"), ast.Pow(), exponent):
                return self.call("exp", self.value(exponent))
            case ast.BinOp(base, ast.Pow(), exponent):
                return self.power(
                    self.value(base), self.value(exponent), "x" in ast.unparse(exponent)
                )
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return self.operate(_OPERATORS[type(op)], self.value(left), self.value(right))
            case ast.Call(ast.Name("Piecewise"), pieces, []) if pieces:
                return self.piecewise([_pair(piece) for piece in pieces])
            case ast.Call(ast.Name(name), [argument], []) if name.lower() in FUNCTIONS:
                return self.call(name.lower(), self.value(argument))
        raise _Unreadable(
            f'"{ast.unparse(node):.40}" is none of x, a number, pi, E, + - * / ** (not ^), '
            f"{', '.join(FUNCTIONS)} or Piecewise"
        )

    def holds(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(True):
                return True
            case ast.BinOp(left, op, right) if type(op) in _CONNECTIVES:
                return _CONNECTIVES[type(op)](self.holds(left), self.holds(right))
            case ast.Compare(left, ops, others) if all(type(op) in _COMPARISONS for op in ops):
                truth, sides = True, pairwise(map(self.value, [left, *others]))
                for comparison, pair in zip(ops, sides, strict=True):
                    difference = self.operate(operator.sub, *pair)
                    truth = truth & _COMPARISONS[type(comparison)](self.sign(difference), 0)
                return truth
        raise _Unreadable(f'"{ast.unparse(node):.40}" is not a comparison with <, <=, > or >=')


def _pair(piece: ast.expr) -> list[ast.expr]:
    if isinstance(piece, ast.Tuple) and len(piece.elts) == 2:
        return piece.elts
    raise _Unreadable("each piece must be a (value, condition) pair")


class _Floats(Arithmetic):
    """All points of an array at once. It visits every node, even of a piece that no point is in."""

    number: Any = np.float64

    def call(self, function: str, argument: Any) -> Any:
        return getattr(np, function)(argument)

    def power(self, base: Any, exponent: Any, varies: bool) -> Any:
        if np.ndim(exponent) == 0 and abs(exponent) > MAX_EXPONENT:
            raise _Unreadable(f"it has an exponent beyond {MAX_EXPONENT}")
        return np.power(base, exponent)

    def piecewise(self, pieces: list) -> Any:
        y: Any = np.nan
        for value, condition in reversed(pieces):
            y = np.where(self.holds(condition), self.value(value), y)
        return y


_TRIAL = _Floats(np.zeros(1))


def read_formula(code: Any, domain: Any = None) -> Formula:
    """Read the `code` and `domain` columns, or raise InputError."""
    # Tables give an empty cell as None, NaN or "".
    if str(domain).strip() in ("None", "nan", ""):
        domain = "True"
    body = re.sub(r"^\s*(f *\( *x *\)|y) *=", "", str(code))
    return Formula(
        _checked("code", body, _TRIAL.value, "f(x) = 2*x**3 - exp(x)"),
        _checked("domain", str(domain), _TRIAL.holds, "x > 0"),
    )


@np.errstate(all="ignore")
def _checked(field: str, text: str, trial: Callable, example: str) -> ast.expr:
    try:
        if len(text) > MAX_LENGTH:
            raise _Unreadable(f"it is longer than {MAX_LENGTH} characters")
        tree = ast.parse(text.strip(), mode="eval").body
        level: list = [tree]
        for _ in range(MAX_DEPTH):
            level = [child for node in level for child in ast.iter_child_nodes(node)]
        if level:
            raise _Unreadable(f"it is nested more than {MAX_DEPTH} deep")
        trial(tree)
        return tree
    except _Unreadable as error:
        reason = str(error)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        reason = "it is not a well-formed expression"
    raise InputError(f'"{field}" cannot be read: {reason}. Write it like {example}')
