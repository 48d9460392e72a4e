"""How far a number may be from the truth."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from isokit.core import InputError


@dataclass(frozen=True)
class Tolerance:
    absolute: float = 0
    relative: float = 0

    @classmethod
    def parse(cls, value: object) -> Tolerance:
        """`0.01` is absolute, and `1%` is relative to the truth."""
        text = str(value or 0).strip().removeprefix("±")
        try:
            amount = float(text.removesuffix("%"))
        except ValueError:
            amount = math.nan
        if not 0 <= amount < math.inf:
            raise InputError(f'"tolerance" is {text:.40}. Write one such as 0.01, or 1%.')
        return cls(relative=amount / 100) if text.endswith("%") else cls(absolute=amount)

    def allows(self, answer: float, truth: float) -> bool:
        """Whole numbers are compared exactly, and others to nine digits."""
        given, true = Fraction(answer), Fraction(truth)
        allowed = max(Fraction(str(self.absolute)), Fraction(str(self.relative)) * abs(true))
        noise = 0 if given.denominator == true.denominator == 1 else abs(true) / 10**9
        return abs(given - true) <= allowed + noise
