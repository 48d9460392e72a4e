"""Whether an answer is the truth: True, False, or None where only a judge can tell."""

import functools
import math
import re
from collections.abc import Iterable
from typing import Any

from isokit.core import Problem
from isokit.parsers import as_number, normalise
from isokit.parsers.free_text import is_formula
from isokit.parsers.units import SHORT_UNIT, value_and_unit
from isokit.scorers import algebra
from isokit.tolerance import Tolerance

# A decimal this near to a value may be a fair rounding of it.
NEARLY = 0.0101  # just over 1%, which is 0.33 for a third
_ASKS_TO_ROUND = re.compile(r"(?i)decimal|nearest|\bround|significant")
# In LaTeX, letters that are not set upright may be variables: half of mg, say.
_UNIT_OR_VARIABLE = re.compile(r"(?:\\[a-z].{0,200}[\d}] ?mg|[$\\].{0,200}[\d}π] [A-Za-z])\W*$")
# math-verify drops degrees.
_IN_DEGREES = re.compile(r"(?s)(?=.*(?:sin|cos|tan|cot|sec|csc|\\pi|π)).*(?:°|circ|deg)")
# Spellings that pint does not know, or takes for another unit.
_SPELLINGS = {r"\bNm\b": "N m", r"\bK(?=[gm])": "k", "° ": "°", r"(\w+ )?units?\S*": "count"}


def accepted(problem: Problem) -> list[str]:
    """Each answer that counts as right, as text."""
    return [*map(str, problem.truth if isinstance(problem.truth, list) else [problem.truth])]


def _any(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return True in found or (None if None in found else False)


def _written(value: Any) -> str:
    """Normalised, and with no thousands separator and no space between a number and its unit."""
    return re.sub(r"(?<=\d),(?=\d{3}(?!\d))|(?<=\d) (?=[a-z%°])", "", normalise(str(value)))


def same_text(answer: Any, truth: Any) -> bool:
    """As they are written, or as two plain numbers."""
    given, true = as_number(str(answer)), as_number(str(truth))
    if given is not None and true is not None:
        return Tolerance().allows(given, true)
    return _written(answer) == _written(truth)


@functools.cache
def _units() -> Any:
    import pint  # slow to load, and most answers need no conversion

    return pint.UnitRegistry()


def _converted(number: float, *units: str) -> Any:
    """From one unit to another, if pint can. It is given names and small powers, and no number."""
    for spelling, name in _SPELLINGS.items():
        units = tuple(re.sub(spelling, name, unit) for unit in units)
    if not re.fullmatch(r"(?:[^\W\d]|[ /°%]|\^-?\d(?![\d^]))+", " ".join(units)):
        return None
    try:
        return _units().convert(number, *map(_units().parse_units, units))
    except Exception:  # pint raises many kinds for what it cannot read or convert
        return None


def _places(written: str) -> int:
    """How many decimals a plain number is written with. A float's closing ".0" is none."""
    found = re.fullmatch(r"-?[\d,]*\.(?!0$)(\d+)", written)
    return len(found[1]) if found else 0


def _same_number(
    answer: float, truth: float, written: tuple[str, str], problem: Problem
) -> bool | None:
    tolerance = Tolerance.parse(problem.facts.get("tolerance"))
    if tolerance.allows(answer, truth):
        return True
    if tolerance != Tolerance() or max(abs(answer), abs(truth)) > 1e15:
        return False
    places, true_places = map(_places, written)
    is_near, gap = math.isclose(answer, truth, rel_tol=NEARLY), abs(answer - truth)
    if true_places and gap <= 0.500001 / 10**true_places:
        # 3.1416 is right for 3.14. A label such as 0.5 may not be rounded at all.
        return (
            (is_near and true_places > 1) or bool(_ASKS_TO_ROUND.search(problem.question)) or None
        )
    is_exact = as_number(written[1]) is None or "/" in written[1] or "frac" in written[1]
    is_rounded = places and is_near and (is_exact or (places < true_places and gap < 0.1**places))
    is_in_percent = 0 < truth < 1 and math.isclose(answer, 100 * truth)
    return None if is_rounded or is_in_percent else False


def _same_formula(answer: str, truth: str, problem: Problem) -> bool | None:
    """Either side may leave the unit out."""
    (given, unit), (true, true_unit) = value_and_unit(answer), value_and_unit(truth)
    converts = unit and true_unit and unit != true_unit
    # A word on one side only may be a variable or a multiplier, and no unit.
    if extra := "" if unit and true_unit else unit + true_unit:
        is_unit = re.fullmatch(rf"{SHORT_UNIT}|[%°]|\w{{3,}}s", extra) or _converted(
            1, extra, extra
        )
        if not is_unit or any(map(_UNIT_OR_VARIABLE.search, (answer[-300:], truth[-300:]))):
            return None
    if given.replace(" ", "") == true.replace(" ", "") and not converts:
        return True
    numbers: Any = as_number(given), as_number(true)
    if None in numbers:
        numbers = None if _IN_DEGREES.match(answer + truth) else algebra.compare(given, true)
        if not isinstance(numbers, tuple):
            return None if converts else numbers
    values = [_converted(numbers[0], unit, true_unit) if converts else numbers[0]]
    if extra in ("%", "percent"):
        values.append(_converted(numbers[0], unit or "count", true_unit or "count"))
    if None in values:
        return None
    return _any(_same_number(value, numbers[1], (given, true), problem) for value in values)


def _same_value(answer: str, truth: str, problem: Problem) -> bool | None:
    is_maths = is_formula(answer) and (problem.kind != "text" or is_formula(truth))
    # Letter case tells variables and units apart, but not "3 PM" from "3 pm".
    has_case = (
        problem.kind != "text" or re.search(r"[-+*/^=\\$]", truth) or value_and_unit(truth)[1]
    )
    if _written(answer) == _written(truth) and not (is_maths and has_case):
        return True
    if is_maths:
        return _same_formula(answer, truth, problem)
    return same_text(answer, truth) if problem.kind in ("integer", "number") else None


def same(answer: Any, problem: Problem) -> bool | None:
    """True if the answer is an accepted one, False if it is none of them, and else None."""
    truth, kind = problem.truth, problem.kind
    if kind in ("text", "expression", "integer", "number"):
        return _any(_same_value(str(answer), true, problem) for true in accepted(problem))
    if kind == "multi_choice":
        return isinstance(answer, list) and set(answer) == set(truth)
    is_unlisted = kind == "choice" and answer not in problem.options
    if is_unlisted and is_formula(str(answer)) and is_formula(str(truth)):
        return _same_formula(str(answer), str(truth), problem)
    return bool(answer == truth)
