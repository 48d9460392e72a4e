"""Exact algebra on a checked formula, within a fixed budget of work.

A formula becomes a ratio of integer polynomials in x and in atoms such as exp(2*x). Equal ratios
are equal functions. SymPy's simplifiers know more identities, but nothing bounds their time.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise
from operator import mul, truediv
from typing import Any

from sympy import ZZ, ring

from ..generators.formulas import Arithmetic, Formula, Undefined
from .checks import Unchecked

MAX_BITS = 8000
MAX_WORK = 300_000  # in products of two terms: about a second
FAR = Fraction(10**400)  # stands for infinity, beyond every cut

RING, _X, *_ATOMS = ring("x, a:24", ZZ)
Ratio = tuple[Any, Any]  # a numerator and a denominator
X = _X, RING.one
_ODD = ("sin", "tan", "atan", "sinh", "tanh")


def constant(number: Fraction) -> Ratio:
    return RING(number.numerator), RING(number.denominator)


def negative(ratio: Ratio) -> Ratio:
    return -ratio[0], ratio[1]


def line(ratio: Ratio) -> tuple[Fraction, Fraction] | None:
    """The slope and the intercept, if this is a straight line with rational coefficients."""
    top, bottom = ratio
    slope, intercept = top.coeff(_X), top.const()
    if bottom.is_ground and top == slope * _X + intercept:
        return Fraction(int(slope), int(bottom.LC)), Fraction(int(intercept), int(bottom.LC))
    return None


def inside(low: Fraction, high: Fraction) -> Fraction:
    """A point of ordinary size between the two."""
    if low == -FAR:
        return Fraction(0) if high == FAR else high - 1
    return low + 1 if high == FAR else (low + high) / 2


class Algebra(Arithmetic):
    """Reads formulas into ratios that share their atoms and one budget."""

    def __init__(self) -> None:
        self._atoms: list[tuple[str, Ratio]] = []
        self._cuts: set[Fraction] = set()  # where the conditions that were tested change
        self._work = 0

    def read(self, formula: Formula, at: Fraction, x: Ratio = X) -> Ratio | None:
        """f(x) on the piece that holds `at`, or None if no piece does."""
        self._at, self.x = at, x
        return self.evaluate(formula)

    def pieces(self, read: Callable, start: Fraction = -FAR) -> list[tuple]:
        """Open intervals from `start` up, each with the one result that `read` gives on it."""
        done, waiting = [], [(start, FAR)]
        while waiting:
            low, high = waiting.pop(0)
            self._cuts.clear()
            result = read(inside(low, high))
            if cuts := sorted(cut for cut in self._cuts if low < cut < high):
                waiting[:0] = pairwise([low, *cuts, high])
            else:
                done.append((low, high, result))
        return done

    def same(self, a: Ratio, b: Ratio) -> bool:
        return self._product(a[0], b[1]) == self._product(b[0], a[1])

    def number(self, written: float) -> Ratio:
        return constant(Fraction(str(+written)))  # the decimal as it was written

    def sign(self, value: Ratio) -> Fraction:
        if not (straight := line(value)):
            raise Unchecked("a condition is not linear in x, so its piece's ends are not known")
        slope, intercept = straight
        if slope:
            self._cuts.add(-intercept / slope)
        return slope * self._at + intercept

    def operate(self, operation: Callable, left: Ratio, right: Ratio) -> Ratio:
        if operation is truediv:
            operation, right = mul, _inverse(right)
        (a, b), (c, d) = left, right
        if operation is mul:
            return self._product(a, c), self._product(b, d)
        if b == d:
            self._work += 3
            return operation(a, c), b
        return operation(self._product(a, d), self._product(c, b)), self._product(b, d)

    def power(self, base: Ratio, exponent: Ratio, varies: bool) -> Ratio:
        slope, n = line(exponent) or (1, 0)
        if slope or n % 1:
            return self.call("exp", self.operate(mul, exponent, self._atom("log of base", base)))
        result = self.number(1)
        for digit in f"{abs(int(n)):b}":
            result = self.operate(mul, result, result)
            if digit == "1":
                result = self.operate(mul, result, base)
        return result if n >= 0 else _inverse(result)

    def call(self, function: str, argument: Ratio) -> Ratio:
        """u and -u share an atom wherever the function relates the two."""
        top, bottom = argument
        if function == "abs" and line(argument):
            return negative(argument) if self.sign(argument) < 0 else argument
        if function in ("log", "sqrt") or top.LC * bottom.LC > 0:
            return self._atom(function, argument)
        if not top:
            return self.number(function in ("cos", "cosh", "exp"))
        atom = self._atom(function, negative(argument))
        return _inverse(atom) if function == "exp" else negative(atom) if function in _ODD else atom

    def _atom(self, function: str, argument: Ratio) -> Ratio:
        for place, atom in enumerate(_ATOMS):
            if place == len(self._atoms):
                self._atoms.append((function, argument))
            known, its_argument = self._atoms[place]
            if known == function and self.same(argument, its_argument):
                return atom, RING.one
        raise Unchecked("the formula calls too many functions to work with exactly")

    def _product(self, p: Any, q: Any) -> Any:
        bits = sum(int(factor.max_norm()).bit_length() for factor in (p, q))
        self._work += 1 + len(p) * len(q) * (1 + bits // 500)
        if self._work > MAX_WORK or bits > MAX_BITS:
            raise Unchecked("the formula is too large to work with exactly")
        return p * q


def _inverse(ratio: Ratio) -> Ratio:
    if not ratio[0]:
        raise Undefined
    return ratio[::-1]
