"""Part a short answer into its value and its unit."""

import re

from isokit.parsers.markup import POWER

# Other short runs of letters are variables, as in "2 ab". So is one letter with no space before it.
SHORT_UNIT = (
    "[cmknμµ]?[mgs]|[cdm]?[lL]|[kKMGmμµ]?(?:[VAWJNΩ]|Pa|Hz|eV)|K[gm]?|Nm|hr?|in|ft|yd|mi|lb|oz"
)
_WORD = rf"(?:{SHORT_UNIT}|(?!sin|cos|tan|log|exp|sqrt)[A-Za-z]{{3,}})\b"
# \0 encloses upright text, which is a unit whatever it says.
_FIRST = rf"\s*(?:°\s*[CF]\b|[°%]|\0[^\0\d]{{1,30}}\0)|(?:\s+|(?=\w\w))(?:square |cubic )?{_WORD}"
_POWER = r"(?:\^-?\d)?"
_UNIT = re.compile(
    rf"(?:(?<=[\d)}}π])|(?<=pi))(?:{_FIRST}){_POWER}(?: ?[/\0][\0 ]*\w+\0?{_POWER})*$"
)
_SETTING = [
    (r"\\[()\[\]]|\\?\$|\\(?:left|right|displaystyle)(?![a-z])", ""),
    (POWER, "^"),
    (r"(?:\\[,;:! ]|[~\s])+", " "),
    (r"\s*\^\s*\{?\s*\\circ\s*\}?|\*?\\degree", "°"),
    (r"\\(?=%)|\*\*", ""),
    (r"\\Omega\b", "Ω"),
    (r"\s*\^\{(-?\d)\}", r"^\1"),
    ("²", "^2"),
    ("³", "^3"),
    (r"\\(?:text|mathrm|mbox)\s*\{\s*([^{}^]*?)\s*(\^-?\d)?\}", "\0\\1\0\\2"),
]


def value_and_unit(text: str) -> tuple[str, str]:
    r"""Such as `9.4` and `cm^2` for `Area = $9.4 \mathrm{~cm}^{2}$`. The value stays LaTeX."""
    for setting, replacement in _SETTING:
        text = re.sub(setting, replacement, text)
    text = re.sub(r"^(?:[A-Za-z][A-Za-z. ]{2,40})?=\s*", "", text.strip().rstrip(". "))
    end = found.start() if (found := _UNIT.search(text, max(0, len(text) - 60))) else len(text)
    return text[:end].replace("\0", " ").strip(), text[end:].replace("\0", "").strip()
