"""Rewrite a formula in LaTeX, as SymPy prints one, in the form of the `code` column."""

import re

from ..generators.formulas import FUNCTIONS, MAX_LENGTH
from .checks import Unchecked

_VALUES = {"x": "x", "e": "E", r"\pi": "pi"}
_OPENERS = {
    "{": "(",
    "(": "(",
    r"\left(": "(",
    r"\left|": "Abs(",
    r"\frac": "(",
    r"\ln": "log",
    r"\operatorname{atan}": "atan",
    **{f"\\{name}": name for name in FUNCTIONS},
}
_CLOSERS = ("}", ")", r"\right)", r"\right|")
_SIGNS = {
    "^": "**",
    r"\cdot": "*",
    r"\leq": "<=",
    r"\le": "<=",
    r"\geq": ">=",
    r"\ge": ">=",
    r"\wedge": ")&(",
    r"\vee": ")|(",
    r"\text{otherwise}": "True",
}
_TOKEN = re.compile(
    r"\\(?:left|right)[(|)]|\\(?:operatorname|text)\{\w+\}|\\[a-zA-Z]+|\d+(?:\.\d+)?|\S"
)
_CASES = re.compile(r"\\begin\{cases\}(.*)\\end\{cases\}", re.DOTALL)
_FILLER = re.compile(r"\\text\{ ?(?:for|if) ?\}|\\[:,;!]")


def to_code(latex: str) -> str:
    """Raises Unchecked for what it does not know. read_formula must still check the result."""
    if len(latex) > 3 * MAX_LENGTH:
        raise Unchecked("the LaTeX is too long")
    body = _FILLER.sub(" ", latex.strip("$ \n").split("=", 1)[-1]).strip()
    if cases := _CASES.fullmatch(body):
        rows = [row.partition("&") for row in cases[1].split("\\\\") if row.strip()]
        pieces = [f"({_expression(value)}, ({_expression(when)}))" for value, _, when in rows]
        return f"Piecewise({', '.join(pieces)})"
    return _expression(body)


def _expression(latex: str) -> str:
    # "x^23" and "2 \frac{1}{2}" are not read alike by all readers.
    if re.search(r"\^\s*(?:\d[\d.]|[-+])|\d\s*\\frac\{\d+\}\{\d+\}|\d\s+\d", latex):
        raise Unchecked("the LaTeX can be read in two ways")
    code, after_value = "", False
    endings: list[str] = []  # how each open group ends
    coming: list[str] = []  # the same, for the groups that must follow at once
    for token in _TOKEN.findall(latex):
        if coming and token != "{":
            raise Unchecked(r"the LaTeX has a \frac without its two groups")
        if token in _CLOSERS and endings:
            ending = endings.pop()
            code, after_value = code + ending, ending != ")/"
            coming = [] if after_value else ["))"]
        elif token in _SIGNS or token in "+-<>":
            code, after_value = code + _SIGNS.get(token, token), False
        elif token in _OPENERS:
            times = "*" if after_value else ""
            code, after_value = code + times + _OPENERS[token], False
            if token == r"\frac":
                coming = [")/"]
            elif code.endswith("("):
                endings.append(coming.pop() if coming else ")")
        elif token in _VALUES or token[0].isdigit():
            code, after_value = f"{code}{'*' * after_value} {_VALUES.get(token, token)}", True
        else:
            raise Unchecked(f'the LaTeX has "{token[:30]}", which is not read')
    return code
