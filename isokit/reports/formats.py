"""Values in CSV, Markdown and LaTeX. In each of them, text stays text."""

from __future__ import annotations

import csv
import functools
import io
import math
import re
import unicodedata
from typing import Any

import jinja2
import pandas as pd

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?%?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}", "†": r"\dag{}", "‡": r"\ddag{}", "–": "--", "’": "'"},
}
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("isokit.reports"), autoescape=True, trim_blocks=True
)


def missing(value: Any) -> bool:
    return value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value))


def points(share: float, suffix: str = "") -> str:
    """A share as a percentage to one decimal. Blank if it is missing."""
    return "" if missing(share) else f"{share * 100:z.1f}{suffix}"


def _cell(value: Any) -> str:
    text = "" if missing(value) else str(value).replace("\0", "")
    sign = unicodedata.normalize("NFKC", text[:50].lstrip()[:1])
    is_formula = sign in ("=", "+", "-", "@") or text.startswith(("\t", "\r"))
    if is_formula and not _NUMBER.fullmatch(text.strip()):
        text = "'" + text
    # Python before 3.13 leaves a lone carriage return unquoted, which starts a new row.
    return text.replace("\r\n", "\n").replace("\r", "\n")


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not."""
    once = functools.lru_cache(1024, typed=True)(_cell)
    columns = [
        [
            _cell(value) if isinstance(value, list | dict) else once(value)
            for value in column.tolist()
        ]
        for _, column in frame.items()
    ]
    csv.writer(buffer := io.StringIO(), lineterminator="\n").writerows(
        [map(_cell, frame.columns), *zip(*columns, strict=True)]
    )
    return buffer.getvalue()


def one_line(text: object) -> str:
    return _CONTROL.sub(" ", str(text))


def markdown(text: object) -> str:
    return re.sub(r"[\\`*\[\]|$~]|(?<!\w)_|_(?!\w)|__|[<>&]", _escape_markdown, one_line(text))


def _escape_markdown(found: re.Match[str]) -> str:
    entities = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
    return entities.get(found[0]) or "".join("\\" + sign for sign in found[0])


def latex(text: object) -> str:
    """pdfLaTeX has no glyph for most scripts: such a character is written as its code point."""

    def character(c: str) -> str:
        accented = "À" <= c <= "ÿ" and unicodedata.decomposition(c)
        return _LATEX.get(c) or (c if c.isascii() or accented or c == "ß" else f"(U+{ord(c):04X})")

    escaped = "".join(map(character, one_line(text).replace("--", "-\0-")))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped.replace("\0", "{}"))
