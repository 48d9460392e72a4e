"""A table laid out for people, as text, Markdown, LaTeX and HTML."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from isokit.reports.formats import TEMPLATES, latex, markdown, missing, one_line, points
from isokit.reports.pairing import TROUBLES, with_holm

# What fits a page of LaTeX: its rows, and the characters of a line and of one of two columns.
LATEX_ROWS, LATEX_WIDTH, LATEX_COLUMN = 45, 170, 70
_HEADINGS = {
    "p_holm": "p (Holm)",
    "unjudged": "Not scored",
    "differs": "Not paired, since they differ in",
}


def interval(row: Mapping[str, Any], value: str) -> str:
    """Such as `16.4 (14.5 to 18.3)`."""
    low, high = (row.get(f"{value}_{end}", row.get(end)) for end in ("low", "high"))
    return points(row[value]) + ("" if missing(low) else f" ({points(low)} to {points(high)})")


def issues(row: Mapping[str, Any], prefix: str = "") -> str:
    """Such as `3 no answer, 1 failed`."""
    counts = {name: row[prefix + name] for name in TROUBLES.values() if row[prefix + name]}
    words = ", ".join(f"{count:,.0f} {name}" for name, count in counts.items())
    return words.replace("unreadable", "no answer").replace("_", " ")


def _column(data: pd.DataFrame, name: str) -> tuple[str, list[str]]:
    """The heading and the cells of a column of statistics."""
    heading, rows = (
        _HEADINGS.get(name, name.replace("_", " ").capitalize()),
        data.to_dict("records"),
    )
    if name.endswith("issues"):
        return heading, [issues(row, name.removesuffix("issues")) for row in rows]
    if f"{name}_low" in data or (name in ("gap", "difference", "score") and "low" in data):
        return f"{heading} (95% CI)", [interval(row, name) for row in rows]
    if name.endswith("p_holm"):
        cells = [
            "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}" for p in data[name]
        ]
        return heading, [cell.replace("nan", "") for cell in cells]
    is_share = data[name].dtype == float and name not in ("group", "value", "transcripts")
    return heading, [points(value) if is_share else _plain(value, "g") for value in data[name]]


def _plain(value: Any, digits: str = "z.3f") -> str:
    if isinstance(value, float) and not missing(value):
        return f"{value:.2g}" if 0 < abs(value) < 0.001 else format(value, digits)
    return "" if missing(value) else str(value)


@dataclass(frozen=True)
class Table:
    """`data` has the full numbers, for CSV. `shown` has the cells as people read them."""

    caption: str
    data: pd.DataFrame
    shown: pd.DataFrame
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls, caption: str, data: pd.DataFrame | pd.Series, columns: Sequence[str] = (), *notes: str
    ) -> Table:
        """Any DataFrame to three decimals or, of a table of isokit's statistics, these `columns`.

        Those have shares in percent, each estimate with its interval, and Holm's correction over
        all rows. `issues`, or `text_issues`, counts the troubles. An empty column is left out.
        """
        frame = data.to_frame() if isinstance(data, pd.Series) else data
        has_names = any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index)
        frame = frame.reset_index(drop=not has_names, allow_duplicates=True)
        names = [name if isinstance(name, tuple) else (name,) for name in frame.columns]
        frame.columns = [" ".join(map(str, parts)).strip() for parts in names]
        if not columns:
            return cls(caption, frame, frame.astype(object).map(_plain), notes)
        frame = with_holm(frame)
        cells = dict(_column(frame, name) for name in columns)
        shown = {heading: own for heading, own in cells.items() if {*own} - {"", "0"}}
        return cls(caption, frame, pd.DataFrame(shown), notes)

    @cached_property
    def rows(self) -> list[list[str]]:
        """The headings and then the cells."""
        return [[*map(one_line, row)] for row in (self.shown.columns, *self.shown.to_numpy())]

    @cached_property
    def is_number(self) -> list[bool]:
        columns = ("".join(cells[1:]) for cells in zip(*self.rows, strict=True))
        return [
            not re.search(r"[A-Za-z]{3}", re.sub("unknown|at least", "", own)) for own in columns
        ]

    def to_text(self) -> str:
        """A name that the row above has too is left out."""
        rows = [self.rows[0], *self._without_repeats(self.rows[1:])]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        pads = [str.rjust if number else str.ljust for number in self.is_number]
        lines = (
            "  ".join(p(c, w) for p, c, w in zip(pads, row, widths, strict=True)) for row in rows
        )
        return "\n  ".join([self.caption, *map(str.rstrip, lines)])

    def _without_repeats(self, rows: list[list[str]]) -> list[list[str]]:
        is_repeat = [
            bool(n) and row[0] == rows[n - 1][0] and not self.is_number[0]
            for n, row in enumerate(rows)
        ]
        return [
            ["", *row[1:]] if repeats else row for row, repeats in zip(rows, is_repeat, strict=True)
        ]

    def to_markdown(self) -> str:
        rule = ["---:" if number else "---" for number in self.is_number]
        head, *body = ([*map(markdown, row)] for row in self.rows)
        table = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
        return (
            "\n\n".join([f"**{markdown(self.caption)}**", table, *map(markdown, self.notes)]) + "\n"
        )

    def to_latex(self, name: str = "", two_columns: bool = False) -> str:
        """`table` floats of a page at most. They need booktabs, and shrink to fit with graphicx.

        One that is too wide or too long goes on in further floats. The first has the label
        `tab:NAME`. With `two_columns`, a wide one spans both.
        """
        head, *body = self.rows
        headings = [textwrap.wrap(heading, 12) for heading in head]
        widths = [
            2 + max(map(len, [*own, *cells])) for own, *cells in zip(headings, *body, strict=True)
        ]
        parts = [[0, 1][: len(head)]]
        for column in range(2, len(head)):
            if len(parts[-1]) > 2 and sum(widths[n] for n in [*parts[-1], column]) > LATEX_WIDTH:
                parts.append([0, 1])
            parts[-1].append(column)
        pages = [
            self._without_repeats(body[n : n + LATEX_ROWS]) for n in range(0, len(body), LATEX_ROWS)
        ]
        kind = "table*" if two_columns and sum(widths) > LATEX_COLUMN else "table"
        label = rf"\label{{tab:{re.sub('[^A-Za-z0-9_]+', '-', name or self.caption).strip('-')}}}"
        stacked = [r"\shortstack{" + r"\\{}".join(map(latex, lines)) + "}" for lines in headings]
        floats: list[str] = []
        for columns, rows in itertools.product(parts, pages):
            caption = f"{self.caption} (continued)" if floats else self.caption
            short = latex(textwrap.shorten(caption, 60, placeholder="..."))
            lines = [
                rf"\begin{{{kind}}}[{'tp' if '*' in kind else 'htbp'}]",
                rf"\caption[{{{short}}}]{{{latex(caption)}}}{'' if floats else label}",
                r"\centering\scriptsize\setlength{\tabcolsep}{4pt}",
                rf"\sbox0{{\begin{{tabular}}{{{''.join('lr'[self.is_number[n]] for n in columns)}}}\toprule",
                " & ".join(stacked[n] for n in columns) + r" \\ \midrule",
                *(" & ".join(latex(row[n]) for n in columns) + r" \\" for row in rows),
                r"\bottomrule\end{tabular}}",
                r"\ifdefined\resizebox\ifdim\wd0>\linewidth",
                r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
                r"\usebox0\par\smallskip\raggedright",
                *(latex(note) + r"\par" for note in self.notes),
                rf"\end{{{kind}}}",
            ]
            floats.append("\n".join(lines) + "\n")
        # LaTeX holds only so many floats that wait for a page.
        return ("\\clearpage\n" if len(floats) > 3 else "").join(floats)

    def _repr_html_(self, links: Sequence[str] = ()) -> str:
        """With `links`, each row's gap leads to that anchor."""
        return TEMPLATES.get_template("table.html").render(table=self, links=links)
