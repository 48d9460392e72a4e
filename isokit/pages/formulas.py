"""LaTeX maths as a tree that page.typ can set. It goes by way of MathML, and holds no code."""

import html
import re
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

_ACCENTS = {
    "^": "\u0302",
    "~": "\u0303",
    "˙": "\u0307",
    "¨": "\u0308",
    "→": "\u20d7",
    "↔": "\u20e1",
}
_LINES = {"―": "line", "¯": "line", "_": "line", "⏞": "brace", "⏟": "brace"}
_SCRIPTS = {
    "msub": "b",
    "msup": "t",
    "msubsup": "bt",
    "munder": "b",
    "mover": "t",
    "munderover": "bt",
}
_KINDS = {"msqrt": "sqrt", "mroot": "root", "mfrac": "frac", "menclose": "boxed"}
# Signs that the converter passes on as commands.
_SIGNS = {r"\degree": "°", r"\euro": "€", r"\textdollar": "$", r"\allowbreak": ""}


def _text(element: Element) -> str:
    text = html.unescape(element.text or "")
    if re.search(r"\\[A-Za-z]", text := _SIGNS.get(text, text)):
        raise ValueError(f"unknown command {text}")
    return text


def _scripted(element: Element) -> Any:
    base, *scripts = element
    mark, is_stacked = _text(scripts[0]), element.tag.startswith(("munder", "mover"))
    if is_stacked and mark in _LINES:
        return [element.tag[1:] + _LINES[mark], _node(base)]
    if element.tag == "mover" and mark in _ACCENTS:
        return ["accent", _node(base), _ACCENTS[mark]]
    placed = dict(zip(_SCRIPTS[element.tag], map(_node, scripts), strict=True))
    return [
        "attach",
        ["limits" if is_stacked else "row", _node(base)],
        placed.get("b"),
        placed.get("t"),
    ]


def _node(element: Element) -> Any:
    tag, text = element.tag, _text(element)
    if tag in _SCRIPTS:
        return _scripted(element)
    if tag == "mtable":
        rows = [[*map(_node, row)] for row in element]
        return ["matrix", *(row + [""] * (max(map(len, rows)) - len(row)) for row in rows)]
    if tag in ("mspace", "mphantom"):
        return "" if element.get("width", "").startswith(("-", "neg")) else " "
    if tag in ("mi", "mo") and len(text) > 1 and text.isalpha():
        return ["op", text]
    if tag in ("mi", "mo"):
        return ["upright" if element.get("mathvariant") == "normal" else "row", ["symbol", text]]
    is_fenced = any(part.get("fence") for part in element)
    kind = (
        "stack"
        if element.get("linethickness") == "0"
        else _KINDS.get(tag, "fenced" if is_fenced else "row")
    )
    parts = [*map(_node, element)]
    if tag in ("mfrac", "mroot") and len(parts) != 2:
        raise ValueError("an argument is missing")
    # A matrix's brackets are its neighbours, and grow to its height only if grouped with it.
    for place in reversed(range(1, len(parts))):
        if parts[place][:1] in (["matrix"], ["stack"]) and element[place - 1].tag == "mo":
            end = place + 1 + (place + 1 < len(element) and _text(element[place + 1]) in [*")]}|‖"])
            parts[place - 1 : end] = [["fenced", *parts[place - 1 : end]]]
    return [kind, *parts] if parts else text


def formula(latex: str, block: bool = False) -> list:
    """One that cannot be set faithfully is shown as its source, which changes no question."""
    source = re.sub(r"\\(begin|end)\{align(ed)?\}", r"\\\1{align*}", latex)
    try:
        if re.search(r"\\(\w*(command|environment)|[egx]?def|cancel|not)\b", latex):
            raise ValueError("a macro can expand without end, and a stroke would be lost")
        tree = convert_to_element(re.sub(r"(?<!\\)%", r"\\%", source))
        return ["display" if block else "inline", _node(tree)]
    except Exception:  # the converter has no one type for LaTeX that it cannot read
        return ["code", latex]
