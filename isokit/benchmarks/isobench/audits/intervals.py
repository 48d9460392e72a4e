"""A formula's value at a point, as a 256-bit interval that is sure to hold it.

Two values whose intervals do not meet are different, whatever the rounding.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from mpmath.ctx_iv import MPIntervalContext

from ..generators.formulas import Arithmetic, Formula, Undefined

_iv = MPIntervalContext()  # our own, as mpmath's shared precision is the user's
_iv.prec = 256

Interval = Any
# mpmath has the other functions under their own names.
_FUNCTIONS: dict = {
    "abs": abs,
    "atan": lambda u: _iv.atan2(u, 1),
    "sinh": lambda u: (_iv.exp(u) - _iv.exp(-u)) / 2,
    "cosh": lambda u: (_iv.exp(u) + _iv.exp(-u)) / 2,
    "tanh": lambda u: 1 - 2 / (_iv.exp(2 * u) + 1),
}


class Unsure(Exception):
    """This point shows nothing. Another one may."""


def value_at(formula: Formula, x: Fraction) -> Interval:
    """None if there is certainly no value. Raises Unsure if that is not clear."""
    return _Intervals(interval(x)).evaluate(formula)


def interval(number: Fraction) -> Interval:
    return _iv.mpf(number.numerator) / number.denominator


def sign(value: Interval) -> int:
    """1 or -1 when that is certain, and otherwise 0."""
    return (value.a > 0) - (value.b < 0)


def shown(value: Interval | Fraction) -> str:
    return "undefined" if value is None else f"{float(getattr(value, 'mid', value)):.8g}"


def _within(limit: float, value: Interval) -> Interval:
    """A divisor that may be zero gives an endless interval. Large arguments take long."""
    if abs(value).b < limit:
        return value
    raise Unsure


class _Intervals(Arithmetic):
    def number(self, written: float) -> Interval:
        return interval(Fraction(str(+written)))

    def sign(self, value: Interval) -> int:
        if sign(value) or value == 0:
            return sign(value)
        raise Unsure

    def operate(self, operation: Callable, left: Interval, right: Interval) -> Interval:
        return _within(1e300, operation(left, right))

    def power(self, base: Interval, exponent: Interval, varies: bool) -> Interval:
        # Conventions differ on (-8)**(1/3), and on x**x at -2, so they are evidence of nothing.
        if (_iv.isint(_within(1e4, exponent)) and not varies) or sign(base) > 0:
            return self.operate(pow, base, exponent)
        raise Unsure

    def call(self, function: str, argument: Interval) -> Interval:
        if function in ("log", "sqrt") and sign(argument) < 1:
            raise Undefined if sign(argument) else Unsure
        if function in ("exp", "sinh", "cosh", "tanh"):
            _within(1e4, argument)
        return _within(1e300, (_FUNCTIONS.get(function) or getattr(_iv, function))(argument))
