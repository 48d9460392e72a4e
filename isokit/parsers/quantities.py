"""Find a numerical answer, and tell it from the other numbers in a sentence."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from isokit.parsers.clauses import restates
from isokit.parsers.markup import trim
from isokit.parsers.mentions import FIRM, MOST, PLAIN, Finder, Mention, apart
from isokit.parsers.numerals import NUMBER, value
from isokit.parsers.patterns import pattern
from isokit.parsers.reading import HEDGE
from isokit.parsers.units import SHORT_UNIT
from isokit.parsers.wordings import NOTHING, Quantity, Wording

_ROUGHLY = r"""((exactly|precisely|about|approximately|roughly|around|indeed|only|just|also|still
    |either|equal to|a total of|therefore|thus|likely|probably|[≈~€£¥₹]) ?){0,3}"""
# One side of an equation, up to its equals sign. It holds no words.
_SIDE = r"((?![a-z]{4}|\b(at|if|for|and|as|so|is|or)\b)[^=≈,;]|, ?\d){1,120}?[=≈] ?(?=.)"
_CALCULATION = pattern(rf"({_SIDE})*+{_ROUGHLY}(?P<number>{NUMBER})")
# The words that give a value, and what may stand between them and its first digit.
_IS = r"(\b(is|are|was|were|be|equals?|remains|becomes|totals?|gives|gets?)\b ?:?|[=:≈是为])"
_UP_TO_IT = rf" ?{_ROUGHLY}([^\d ]{{0,6}}|[^\W\d]\S{{0,9}} ?[=≈] ?)$"
_LINKED = pattern(rf"({_IS}|\b(ha[sd]|have|contains|shows|see|count)\b|[有共]){_UP_TO_IT}")
_OPENS = pattern(rf"\S{{0,9}}?({_SIDE})?{_ROUGHLY}")
_IN_A_FORMULA = pattern(r"(\\\w+|[a-z]\(|[{√/^*+])\(? ?$")
_ALTERNATIVE = pattern(rf"(( [a-z]+)?,? (or|to) (maybe )?|-| ?或 ?)(?P<number>{NUMBER})(?!.*=)")
# The number is only the start of something: 2^10, 3x + 1, 5 - 2, 1:30, 1,5 or 2nd.
_GOES_ON = r"(?! - [a-z]{2}) ?([-+*×·/^<>→√π\\÷|万亿千百]|x ?\d)|[:,.]\d|[(x}]|(,|,? and) -?\d"
# A multiplier or a variable, where a unit would be harmless: 12k, 2ab, 3 dozen.
_LETTERS = rf"(?!(?-i:{SHORT_UNIT})\b)[a-z]{{1,2}}\b|[mshl]\b|e[-+]?\d"
_TIMES = r" ((?-i:k)|bn|dozen|hundred|trillion|lakh|crore|squared|cubed|factorial|the)\b"
_CONTINUES = pattern(f"{_GOES_ON}|{_LETTERS}|{_TIMES}")
# A calculation in words, with any words that bring its result: "4 segments minus 1, or".
_OPERATOR = r"(minus|plus|less|times|(divided|multiplied) by|(less|fewer|more) than|[-+×*/÷])"
_RESULT = r"(=|or|i\.e\.,?|so|giving|making|leaving|(which |that )?(is|equals|gives|makes))"
_WORDS = "( [a-z]+){0,2}?"
_STEPS = pattern(rf"({_WORDS} {_OPERATOR} {NUMBER})++(?P<result>{_WORDS},? {_RESULT} )?")
_ROUNDED = re.compile(r"(-?(?:\d+ )?\d+/\d+) ?[≈=] ?-?\d*\.(\d{1,30})$")
# Before a number that names a thing, or is a bound or a part of a range.
_NAMES = r"nodes?|vertex|source|sink|step|figure|row|column|No\.|first|last|other|each|the|these"
_BOUNDS = r"least|(?<!can \w{4} at )most|than|out of|(from|between)( (?!is|be)\w+){0,5}"
_NO_AMOUNT = pattern(rf"(\b({_NAMES}|{_BOUNDS})|[→>≤≥<]|节点) ?$")
_OF_A_PART = r"through (this|that)|(along|on|through|for|of|via) (\w+ ){0,2}(path|edge)"
_NOT_THE_WHOLE = pattern(rf"\b(bound\w*|exceed\w*|so far|out of|into|{_OF_A_PART})\b|[≤≥<>]")
UNIT = r"[^\s,;(]*( (?!(is|are|has|have|exist|and|or)\b)[^\s\d,;:=][^\s,;:=]*){0,3}?"
_NO_NUMBER = pattern(r"(?-i:\(?[A-J]\)?)|infinity|∞|undefined|no solution|.{0,4}none of the above")


def _value_at(text: str, start: int) -> tuple[Any, int]:
    """The value that starts here, following a calculation to its result, and where that ends."""
    if not (found := _CALCULATION.match(text, start)):
        return None, start + 1
    number, end = value(found["number"]), found.end()
    if steps := _STEPS.match(text, end):
        return _value_at(text, steps.end()) if steps["result"] else (None, steps.end())
    if other := _ALTERNATIVE.match(text, end):
        return number if value(other["number"]) == number else HEDGE, other.end()
    # "1/3 ≈ 0.33" gives the fraction.
    if number and (rounded := _ROUNDED.search(found[0])) and (exact := value(rounded[1])):
        number = exact if abs(exact - number) * 10 ** len(rounded[2]) < 1 else number
    return None if _CONTINUES.match(text, end) else number, end


def _amounts(text: str) -> list[Mention]:
    """Every number that measures something, with each calculation as its result."""
    found: list[Mention] = []
    end = 0
    while len(found) <= MOST and (number := pattern(NUMBER).search(text, end)):
        start, end = number.span()
        if not _NO_AMOUNT.search(text, max(0, start - 50), start):
            # One that opens the text takes in its "x =" or "about".
            opens = not found and _OPENS.fullmatch(text, 0, start)
            answer, end = _value_at(text, start)
            if _IN_A_FORMULA.search(text, 0, start) and not re.search("[=≈]", text[start:end]):
                answer = None
            found.append(Mention(answer, 0 if opens else start, end))
    return found


def _is_measure_of(name: str, text: str, amount: Mention) -> bool:
    """Whether the amount is given as in "the <name> ... is 3"."""
    between = pattern(name).split(text[: amount.start])[1:]
    is_first = between and not pattern(rf"{_IS} ?{NUMBER}").search(between[-1])
    is_linked = is_first and pattern(rf"({_IS}|^( value)? of|^){_UP_TO_IT}").search(between[-1])
    return bool(is_linked and not _NOT_THE_WHOLE.search(between[-1]))


def _is_count_of(things: str, text: str, amount: Mention) -> bool:
    """Whether it is given as in "3 <things>", or in "the number of <things> is 3"."""
    adjectives = r"( ?个| (of the )?((?!(of|is|are|as|an?|the|and|other|more)\b)[a-z]+ ){0,2})"
    if pattern(rf"{adjectives}({things})").match(text, amount.end):
        # "One root is at x = 2" starts a list.
        lead = text[: amount.start] or text
        return not pattern(r"^one .{20}|(?<!there )\b(is|as) $").search(lead)
    how_many = rf"(number|count) of (\w+ )?({things})|({things})( count|的?[个数][数量])"
    return _is_measure_of(f"{how_many}|^({things})(?= ?[:=] $| is $)", text, amount)


def _of_quantity(quantity: Quantity, text: str) -> list[Mention]:
    is_it = _is_count_of if quantity.counted else _is_measure_of
    found = []
    for amount in _amounts(text):
        if is_it(quantity.name, text, amount):
            amount.weight = FIRM
        elif is_it(quantity.loosely, text, amount):
            amount.weight = PLAIN
        # Where points are counted, "x = 5" says where one lies, and not how many there are.
        if quantity.counted and re.search(r"x ?[=≈]", text[: amount.end]):
            continue
        if amount.weight or not amount.start or _LINKED.search(text, 0, amount.start):
            found.append(amount)
    return found or (_none_of(quantity.name, text) if quantity.counted else [])


def _none_of(things: str, text: str) -> list[Mention]:
    none = rf"\bno (?!other|more|additional)(\w+ )?({things})(?!s? (at|t?here|between|within)\b)"
    return [Mention(Fraction(0), *found.span(), FIRM) for found in pattern(none).finditer(text)]


def _of_any_quantity(given: set[Any], asked: str, text: str) -> list[Mention]:
    """The count that is asked for, else a number that is linked to a verb, else a new one.

    `given` are the numbers of the question.
    """
    amounts = _amounts(text)
    counted = re.search(r"(?i)how many ([a-z]{3,30}?)s?\b", asked)
    things = f"{counted[1]}s?" if counted else NOTHING
    new = [amount for amount in amounts if amount.answer not in given]
    found = [amount for amount in amounts if _LINKED.search(text, 0, amount.start)]
    # An equation that the question has is no answer to it.
    found = [a for a in found if a in new or not text.endswith(("=", "= "), 0, a.start)]
    if restates(asked, text):
        found = found or [a for a in new if not a.start or text[a.end - 1].isdigit()]
    elif found:  # earlier numbers only say what is measured: "the sum of 2 and 3 is 5"
        later = [amount for amount in new if amount.start > found[-1].start]
        found += [amount for amount in later if not text.startswith(" decimal", amount.end)]
    found = [a for a in amounts if _is_count_of(things, text, a)] or _none_of(things, text) or found
    found += [amount for amount in amounts if text.endswith("total of ", 0, amount.start)]
    for amount in found:
        amount.weight = PLAIN
    return apart(found + [amount for amount in amounts if not amount.start])


def _outside(text: str) -> Any:
    if (text := trim(text)).lower() == "none":
        return Fraction(0)
    return text if _NO_NUMBER.fullmatch(text) else None


def number_finder(
    question: str, asked: str, wordings: Sequence[Wording] = (), reply: str = ""
) -> Finder:
    """Its answers are exact fractions."""
    subject = asked if "how many" in asked.lower() else f"{question} {reply}"
    for quantity in wordings:
        if isinstance(quantity, Quantity) and pattern(quantity.name).search(subject):
            topic = f"{quantity.name}|{quantity.loosely}"
            return Finder(partial(_of_quantity, quantity), outside=_outside, tail=UNIT, topic=topic)
    given = {*map(value, pattern(NUMBER).findall(question[-2000:]))}
    return Finder(partial(_of_any_quantity, given, asked), outside=_outside, tail=UNIT)
