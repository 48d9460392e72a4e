"""Numbers as people write them: digits, separators, fractions, powers of ten and words."""

import re
from fractions import Fraction

from isokit.parsers.markup import plain, trim
from isokit.parsers.patterns import pattern

_SMALL = "zero|one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_VALUES = [*range(20), *range(20, 100, 10)]
_WORDS = dict(zip(f"{_SMALL}|{_TEENS}|{_TENS}".split("|"), _VALUES, strict=True))
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
_HAN = {char: value for value, char in enumerate("零一二三四五六七八九")} | {"两": 2}

_UNDER_100 = rf"(({_TENS})([- ]({_SMALL}))?|{_TEENS}|{_SMALL})\b"
_UNDER_1000 = rf"(({_UNDER_100}|a) hundred( (and )?{_UNDER_100})?|{_UNDER_100})"
_SCALE = "|".join(_SCALES)
# Digit runs are possessive, so a longer one is no number at all, not a shorter number. Python
# turns no more than 4,300 digits into an integer.
_DIGITS = r"([1-9]\d{0,2}([, ]\d{3}(?!\d)){1,1300}+|\d{1,4000}+)"
_DECIMAL = rf"({_DIGITS}(\.\d{{1,100}}+)?+|\.\d{{1,100}}+)(?!\d)"

_SIGN = r"([-+] ?|minus |negative |负)?\$?"
_MIXED = r"\d{1,9} \d{1,9}/\d{1,9}(?!\d)"
_SCALED = rf"{_DECIMAL}( ?/ ?-?{_DECIMAL}|(e| ?[×x*·] ?10\^)[-+]?\d{{1,3}}(?!\d)| ({_SCALE})\b)?+"
_PART = rf"(({_SMALL})[- ]({'|'.join(_PARTS)})s?|a half)\b"
_SPELLED = rf"{_UNDER_1000}( ({_SCALE})\b( (and )?{_UNDER_1000})?){{0,3}}( and a half)?"
_CHINESE = "([二三四五六七八九]?十[一二三四五六七八九]?|[零一二两三四五六七八九])(?=[个条处点.,]|$)"
# For use inside `pattern`.
NUMBER = rf"(?<![a-z\d._^])(?! ){_SIGN}({_MIXED}|{_SCALED}|{_PART}|{_SPELLED}|{_CHINESE})"


def _in_words(text: str) -> Fraction:
    if text.endswith("a half"):
        return Fraction(1, 2) + _in_words(text.removesuffix("a half"))
    total = group = Fraction(0)
    for word in re.findall("[a-z]+", text):
        if word in _SCALES:
            total, group = total + group * _SCALES[word], Fraction(0)
        elif word == "hundred":
            group = (group or Fraction(1)) * 100
        elif part := _PARTS.get(word.rstrip("s")):
            group /= part
        else:
            group += _WORDS.get(word, 0)
    return total + group


def _unsigned(text: str) -> Fraction:
    if mixed := re.fullmatch(r"(\d+) (\d+/\d+)", text):
        return int(mixed[1]) + Fraction(mixed[2])
    tens, ten, units = text.rpartition("十")
    if ten or units in _HAN:
        return Fraction(10 * len(ten) * _HAN.get(tens, 1) + _HAN.get(units, 0))
    if text[0].isalpha():
        return _in_words(text)
    digits, _, scale = text.rpartition(" ")
    if scale in _SCALES:
        return _unsigned(digits) * _SCALES[scale]
    above, _, below = re.sub(r"[×x*·]10\^", "e", re.sub("[, ]", "", text)).partition("/")
    return Fraction(above) / Fraction(below or 1)


def value(text: str) -> Fraction | None:
    """The exact value of a match of `NUMBER`, or None if it has none.

    A whole number that is written out may be of any size. Any other must fit a float.
    """
    text = text.lower()
    try:
        number = _unsigned(re.sub(r"^([-+负]|minus|negative)? ?\$?", "", text))
        if not re.fullmatch(r"[-+\d, ]+", text):
            float(number)
    except (ZeroDivisionError, OverflowError, ValueError):
        return None
    return -number if re.match("[-负]|minus|negative", text) else number


def as_python(number: Fraction) -> int | float:
    """A whole number stays exact."""
    return int(number) if number.denominator == 1 else float(number)


def as_number(text: str) -> int | float | None:
    """The value of text that is one number and nothing else, such as `1,250`, `3¼` or `ten`."""
    text = trim(plain(text))
    number = value(text) if "$" not in text and pattern(NUMBER).fullmatch(text) else None
    return None if number is None else as_python(number)
