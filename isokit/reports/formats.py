"""One table as CSV, Markdown, LaTeX and HTML. In each of them, text stays text."""

from __future__ import annotations

import csv
import functools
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

LATEX_ROWS = 68
# In characters: a line of small print, and the widest table that stays legible when it is shrunk.
_LATEX_LINE, _LATEX_WIDEST = 125, 170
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
    if isinstance(value, str):
        return _text_cell(value)
    if isinstance(value, float):
        return "" if math.isnan(value) else str(value)
    return "" if missing(value) else _text_cell(str(value))


@functools.lru_cache(1024)
def _text_cell(text: str) -> str:
    text = text.replace("\0", "")
    sign = unicodedata.normalize("NFKC", text.lstrip()[:1])
    formula = sign in ("=", "+", "-", "@") or text.startswith(("\t", "\r"))
    guard = "'" * (formula and not _NUMBER.fullmatch(text.strip()))
    # Python before 3.13 leaves a lone carriage return unquoted, which starts a new row.
    return guard + text.replace("\r\n", "\n").replace("\r", "\n")


def to_csv(frame: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not."""
    buffer = io.StringIO()
    rows = (frame.columns, *frame.itertuples(index=False, name=None))
    csv.writer(buffer, lineterminator="\n").writerows(map(_cell, row) for row in rows)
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


def _stacked(heading: str) -> list[str]:
    return textwrap.wrap(heading, 11) or [""]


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

    @functools.cached_property
    def blocks(self) -> list[tuple[str | None, list[list[str]]]]:
        blocks: dict[str | None, list[list[str]]] = {}
        for row in self.shown.itertuples(index=False):
            cells = [one_line(cell) for cell in row]
            blocks.setdefault(cells[0] if self.sections else None, []).append(
                cells[self.sections :]
            )
        return list(blocks.items())

    @functools.cached_property
    def numeric(self) -> list[bool]:
        columns = zip(*(row for _, rows in self.blocks for row in rows), strict=True)
        return [
            not re.search(r"[A-Za-z]{3}", re.sub(" to |unknown|at least", "", "".join(column)))
            for column in columns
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
        """`table` floats of a page at most. They need booktabs, and shrink to fit with graphicx.

        A table that is too wide or too long goes on in further floats, under the same header.
        """
        notes = [latex(note) + r"\par" for note in self.notes]
        small_print = sum(1 + len(note) // _LATEX_LINE for note in self.notes)
        apart = small_print > LATEX_ROWS // 3  # as running text, which can break across pages
        header = max(len(_stacked(name)) for name in self.header)
        room = max(LATEX_ROWS // 3, LATEX_ROWS - header - small_print * (not apart))
        parts = [(own, page) for own in self._columns() for page in self._pages(own, room)]
        floats = [
            self._float(*part, bool(n), ["Notes follow the table."] if apart else notes)
            for n, part in enumerate(parts)
        ]
        after = "\n".join(["\\clearpage{\\scriptsize\\raggedright", *notes, "}\n"]) * apart
        # LaTeX holds only so many floats that wait for a page.
        return ("\\clearpage\n" * (len(floats) > 3)).join(floats) + after

    def _columns(self) -> list[list[int]]:
        """The columns in runs that fit a line, each after the first column, which names a row."""
        rows = [row for _, rows in self.blocks for row in rows]
        widths = [
            2 + max(map(len, [*_stacked(name), *(row[n] for row in rows)]))
            for n, name in enumerate(self.header)
        ]
        runs = [[0]]
        for n in range(1, len(widths)):
            if len(runs[-1]) > 2 and sum(widths[c] for c in [*runs[-1], n]) > _LATEX_WIDEST:
                runs.append([0])
            runs[-1].append(n)
        return runs

    def _pages(self, columns: list[int], room: int) -> list[list[str]]:
        pages: list[list[str]] = [[]]
        for title, rows in self.blocks:
            head = [r"\midrule"]
            for line in textwrap.wrap(title or "", _LATEX_LINE):
                head.append(rf"\multicolumn{{{len(columns)}}}{{l}}{{\textbf{{{latex(line)}}}}} \\")
            lines = [" & ".join(latex(row[n]) for n in columns) + r" \\" for row in rows]
            step = max(1, room - len(head))
            for start in range(0, len(lines), step):
                block = head + lines[start : start + step]
                if pages[-1] and len(pages[-1]) + len(block) > room:
                    pages.append([])
                pages[-1] += block
        return pages

    def _float(self, columns: list[int], body: list[str], later: bool, notes: list[str]) -> str:
        def heading(name: str) -> str:
            lines = r" \\ ".join(map(latex, _stacked(name)))
            return rf"\begin{{tabular}}[b]{{@{{}}c@{{}}}}{lines}\end{{tabular}}"

        aligned = "".join("r" if self.numeric[n] else "l" for n in columns)
        lines = [
            r"\begin{table}[htbp]",
            rf"\caption{{{latex(self.caption + ' (continued)' * later)}}}",
            r"\centering\scriptsize\setlength{\tabcolsep}{4pt}",
            rf"\sbox0{{\begin{{tabular}}{{{aligned}}}",
            r"\toprule",
            " & ".join(heading(self.header[n]) for n in columns) + r" \\",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth",
            r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\usebox0\par\smallskip\raggedright",
            *notes,
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _repr_html_(self) -> str:
        return TEMPLATES.get_template("table.html").render(table=self)
