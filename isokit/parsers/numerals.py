"""Numbers as people write them: digits, separators, fractions, powers of ten and words."""

import re
from fractions import Fraction

from isokit.parsers.markup import plain, trim

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "tenth": 10}
_HAN = {char: value for value, char in enumerate("零一二三四五六七八九")} | {"两": 2}

_DIGIT_WORD = "|".join(_SMALL.split()[1:10])
_UNDER_100 = (
    rf"(?:(?:{_TENS.replace(' ', '|')})(?:[- ](?:{_DIGIT_WORD}))?|{_SMALL.replace(' ', '|')})\b"
)
_UNDER_1000 = rf"(?:(?:{_UNDER_100}|a)\ hundred(?:\ (?:and\ )?{_UNDER_100})?|{_UNDER_100})"
_SCALE = "|".join(_SCALES)
# Digit runs are bounded and possessive: a longer one is no number at all, not a shorter number.
_DIGITS = r"(?:[1-9]\d{0,2}(?:[, ]\d{3}(?!\d)){1,20}+|\d{1,100}+)"
_DECIMAL = rf"(?:{_DIGITS}(?:\.\d{{1,100}}+)?+|\.\d{{1,100}}+)(?!\d)"

# For use inside verbose, case-blind patterns. It has no groups.
NUMBER = rf"""(?<![A-Za-z\d._^])(?:[-+]\ ?|minus\ |negative\ |负)?\$?
    (?: \d{{1,9}}\ \d{{1,9}}/\d{{1,9}}(?!\d)
      | {_DECIMAL}(?: \ ?/\ ?-?{_DECIMAL} | e[-+]?\d{{1,3}}(?!\d)
                    | \ ?[×x*·]\ ?10\^[-+]?\d{{1,3}}(?!\d) | \ (?:{_SCALE})\b )?+
      | (?:(?:{_DIGIT_WORD})[- ](?:{"|".join(_PARTS)})s?|a\ half)\b
      | {_UNDER_1000}(?:\ (?:{_SCALE})\b(?:\ (?:and\ )?{_UNDER_1000})?){{0,3}}(?:\ and\ a\ half)?
      | (?:[二三四五六七八九]?十[一二三四五六七八九]?|[零一二两三四五六七八九])(?=[个条处点.,]|$)
    )"""
_WHOLE = re.compile(NUMBER, re.VERBOSE | re.IGNORECASE)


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
    if "十" in text:
        tens, _, units = text.partition("十")
        return Fraction(10 * _HAN.get(tens, 1) + _HAN.get(units, 0))
    if text in _HAN:
        return Fraction(_HAN[text])
    if text[0].isalpha():
        return _in_words(text)
    digits, _, scale = text.rpartition(" ")
    if scale in _SCALES:
        return _unsigned(digits) * _SCALES[scale]
    above, _, below = re.sub(r"[×x*·]10\^", "e", re.sub("[, ]", "", text)).partition("/")
    return Fraction(above) / Fraction(below or 1)


def value(text: str) -> Fraction | None:
    """The exact value of a match of `NUMBER`, or None if it has none that a float can hold."""
    text = text.lower()
    negative = text.startswith(("-", "负", "minus", "negative"))
    try:
        number = _unsigned(re.sub(r"^(?:[-+负]|minus|negative)? ?\$?", "", text))
        float(number)
    except (ZeroDivisionError, OverflowError, ValueError):
        return None
    return -number if negative else number


def as_number(text: str) -> float | None:
    """The value of text that is one number and nothing else, such as `1,250`, `3¼` or `ten`."""
    text = trim(plain(text))
    number = value(text) if "$" not in text and _WHOLE.fullmatch(text) else None
    return None if number is None else float(number)
