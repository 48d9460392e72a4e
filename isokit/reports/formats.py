"""Values in CSV, Markdown and LaTeX. In each of them, text stays text."""

import html
import re
import unicodedata

import pandas as pd

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?%?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: "{" + sign + "}" for sign in "[]*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"},
}


def points(share: float, suffix: str = "") -> str:
    """A share as a percentage to one decimal. Blank if it is missing."""
    return "" if pd.isna(share) else f"{share * 100:z.1f}{suffix}"


def _cell(value: object) -> str:
    text = str(value).replace("\0", "")
    sign = unicodedata.normalize("NFKC", text[:50].lstrip()[:1])
    is_formula = sign in ("=", "+", "-", "@") or text.startswith(("\t", "\r"))
    if is_formula and not _NUMBER.fullmatch(text.strip()):
        text = "'" + text
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return '"' + text.replace('"', '""') + '"' if re.search('[",\n]', text) else text


def _cells(column: pd.Series) -> list:
    texts = [*map(str, column.astype(object).where(column.notna(), "").tolist())]
    cells = {text: _cell(text) for text in {*texts}}  # most columns have few values
    return [*map(cells.__getitem__, texts)]


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not."""
    rows = zip(*(_cells(column) for _, column in frame.items()), strict=True)
    # The module csv would take four times as long over a large table of replies.
    return "".join(",".join(row) + "\n" for row in [map(_cell, frame), *rows])


def one_line(text: object) -> str:
    return _CONTROL.sub(" ", str(text))


def markdown(text: object) -> str:
    escaped = re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
    return html.escape(escaped, quote=False)


def latex(text: object) -> str:
    """pdfLaTeX has no glyph for most scripts: such a character is written as its code point."""
    special = r"[\\&%$#_{}[\]*~^<>|`]|[^ -~À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ†‡–’]"
    escaped = re.sub(special, lambda c: _LATEX.get(c[0], f"(U+{ord(c[0]):04X})"), one_line(text))
    # A dash before a number is a minus sign, and two dashes stay two.
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped).replace("--", "-{}-")
