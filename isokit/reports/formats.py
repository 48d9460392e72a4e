"""One table as CSV, Markdown, LaTeX and HTML. In each of them, text stays text."""

from __future__ import annotations

import csv
import io
import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import pandas as pd

LATEX_ROWS = 60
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
    sign = unicodedata.normalize("NFKC", text.lstrip()[:1])
    formula = sign in ("=", "+", "-", "@") or text.startswith(("\t", "\r"))
    return "'" + text if formula and not _NUMBER.fullmatch(text.strip()) else text


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    for row in (frame.columns, *frame.itertuples(index=False)):
        # Python before 3.13 leaves a lone carriage return unquoted, which starts a new row.
        writer.writerow(re.sub(r"\r\n?", "\n", _cell(value)) for value in row)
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


@dataclass(frozen=True)
class Table:
    """`data` has the full numbers, for CSV. `shown` has the cells as people read them.

    With `sections`, the first column becomes a heading over its rows, to save width.
    """

    caption: str
    data: pd.DataFrame
    shown: pd.DataFrame
    notes: Sequence[str] = ()
    sections: bool = True

    @property
    def header(self) -> list[str]:
        return [str(name) for name in self.shown.columns[self.sections :]]

    @property
    def blocks(self) -> list[tuple[str | None, list[list[str]]]]:
        blocks: dict[str | None, list[list[str]]] = {}
        for row in self.shown.itertuples(index=False):
            cells = [one_line(cell) for cell in row]
            blocks.setdefault(cells[0] if self.sections else None, []).append(
                cells[self.sections :]
            )
        return list(blocks.items())

    @property
    def numeric(self) -> list[bool]:
        columns = zip(*(row for _, rows in self.blocks for row in rows), strict=True)
        return [
            not re.search(r"[A-Za-z]{3}", "".join(column).replace(" to ", "")) for column in columns
        ]

    def to_text(self) -> str:
        rows = [self.header, *(row for _, rows in self.blocks for row in rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.rjust if number else str.ljust for number in self.numeric]

        def line(row: list[str]) -> str:
            return (
                "  "
                + "  ".join(p(c, w) for p, c, w in zip(pads, row, widths, strict=True)).rstrip()
            )

        lines = [self.caption]
        for heading, body in self.blocks:
            lines += ["", *filter(None, [heading]), line(self.header), *map(line, body)]
        return "\n".join(lines)

    def to_markdown(self) -> str:
        rule = ["---"] * self.sections + ["---:" if number else "---" for number in self.numeric]
        rows = [[markdown(c) for c in row] for row in (self.shown.columns, *self.shown.to_numpy())]
        table = "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))
        return (
            "\n\n".join([f"**{markdown(self.caption)}**", table, *map(markdown, self.notes)]) + "\n"
        )

    def to_latex(self) -> str:
        """`table` floats of a page at most. They need booktabs, and shrink to fit with graphicx."""
        pages: list[list[str]] = [[]]
        for title, rows in self.blocks:
            lines = [r"\midrule"]
            if title is not None:
                lines.append(
                    rf"\multicolumn{{{len(self.header)}}}{{l}}{{\textbf{{{latex(title)}}}}} \\"
                )
            lines += [" & ".join(map(latex, row)) + r" \\" for row in rows]
            if pages[-1] and len(pages[-1]) + len(lines) > LATEX_ROWS:
                pages.append([])
            pages[-1] += lines
        return "".join(self._float(page, " (continued)" * bool(n)) for n, page in enumerate(pages))

    def _float(self, body: list[str], suffix: str) -> str:
        def heading(name: str) -> str:
            lines = r" \\ ".join(map(latex, textwrap.wrap(name, 11)))
            return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{lines}\end{{tabular}}"

        columns = "".join("r" if number else "l" for number in self.numeric)
        lines = [
            r"\begin{table}[htbp]",
            rf"\caption{{{latex(self.caption + suffix)}}}",
            r"\centering\scriptsize\setlength{\tabcolsep}{4pt}",
            rf"\sbox0{{\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(heading, self.header)) + r" \\",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth",
            r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\usebox0\par\smallskip\raggedright",
            *(latex(note) + r"\par" for note in self.notes),
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _repr_html_(self) -> str:
        return TEMPLATES.get_template("table.html").render(table=self)
