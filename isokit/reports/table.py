"""A table laid out for people, as text, Markdown, LaTeX and HTML."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, product
from typing import Any, Self

import pandas as pd

from isokit.reports.corrected import about_reviews
from isokit.reports.formats import latex, markdown, one_line, points
from isokit.reports.html.elements import tag
from isokit.reports.pairing import COUNTS, ROW, with_holm

# What fits a page of LaTeX: its rows, and the characters of a line and of one of two columns.
LATEX_ROWS, LATEX_WIDTH, LATEX_COLUMN = 45, 165, 65
# The columns of isokit's statistics that people are shown.
SHOWN = (
    *("contrast", *ROW, "method", "view", "image_view", "variant", "rendering", "level"),
    *("pairs", "scored", "shift", "corrected", "reviews"),
    *("text", "image", "gap", "a", "b", "difference", "score", "vs_image", "vs_text", "p_holm"),
    *("unjudged", "same_request", "chance", "issues", "differs"),
)
PAIRED = (
    "In percent, on the problems that are scored on both sides. Intervals and tests hold whichever "
    "way the replies with no score fall. Holm's correction is over all rows."
)
_HEADINGS = {"p_holm": "p (Holm)", "unjudged": "Not scored", "differs": "Unpaired: they differ in"}


def interval(row: Any, value: str) -> str:
    """Such as `16.4 (14.5 to 18.3)`."""
    low, high = (row.get(f"{value}_{end}", row.get(end)) for end in ("low", "high"))
    return points(row[value]) + ("" if pd.isna(low) else f" ({points(low)} to {points(high)})")


def _issues(row: Any) -> str:
    """Such as `3 no answer, 1 failed`."""
    words = ", ".join(f"{row[name]:,.0f} {name}" for name in COUNTS if row[name])
    return words.replace("unreadable", "no answer").replace("_", " ")


def _plain(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.2g}" if 0 < abs(value) < 0.001 else f"{value:z.3f}"
    return str(value)


def _stacked(lines: list, side: str) -> str:
    text = r"\\".join(map(latex, lines))
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}" if lines[1:] else text


def _column(data: pd.DataFrame, name: str) -> tuple:
    """The heading and the cells of a column of statistics."""
    heading, values = _HEADINGS.get(name, name.replace("_", " ").capitalize()), data[name]
    if f"{name}_low" in data or name in ("gap", "difference", "score"):
        return f"{heading} (95% CI)", [interval(row, name) for row in data.to_dict("records")]
    if name == "p_holm":
        return heading, values.map("{:.3f}".format, "ignore").mask(values < 0.001, "<0.001")
    is_share = values.dtype == float and name != "group"
    return heading, values.map(points if is_share else str, "ignore")


@dataclass(frozen=True)
class Table:
    """`data` has the full numbers, for CSV. `shown` has the cells as people read them."""

    caption: str
    data: pd.DataFrame
    shown: pd.DataFrame
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, caption: str, data: Any) -> Self:
        """Any DataFrame, to three decimals."""
        frame = pd.DataFrame(data)
        has_names = any(frame.index.names) or frame.index.dtype != int
        frame = frame.reset_index(drop=not has_names, allow_duplicates=True)
        if frame.columns.nlevels > 1:
            frame.columns = [" ".join(map(str, parts)).strip() for parts in frame.columns]
        return cls(caption, frame, frame.astype(object).map(_plain, "ignore").fillna(""))

    @classmethod
    def of_shares(
        cls, caption: str, data: pd.DataFrame, *notes: str, also: Sequence[str] = ()
    ) -> Self:
        """A table of isokit's statistics, in percent, with Holm's correction over all its rows.

        It shows the usual columns and `also` these, each estimate with its interval. A column
        that says nothing is left out.
        """
        data = rows = with_holm(data.reset_index(drop=True))
        if "failed" in data:
            rows = data.drop(columns=COUNTS).assign(issues=[*map(_issues, data.to_dict("records"))])
        cells = dict(_column(rows, name) for name in rows if name in (*SHOWN, *also))
        shown = pd.DataFrame(cells, dtype=object).fillna("")
        shown = shown.loc[:, ~shown.isin(["", "0", "All", "direct", "image"]).all()]
        notes = (*([PAIRED] if "differs" in data else []), *about_reviews(data), *notes)
        return cls(caption, data, shown, notes)

    def __len__(self) -> int:
        return len(self.data)

    @cached_property
    def aligned(self) -> list[str]:
        """For each column: left if it has words, and else right."""
        texts = (re.sub("to|unknown|at least", "", str([*own])) for own in self.shown.to_numpy().T)
        return ["left" if re.search(r"[^\W\d]", text) else "right" for text in texts]

    def rows(self, page: slice = slice(None)) -> list:
        """The headings and then the cells. A first cell that repeats the one above is left out."""
        body = [[*map(one_line, row)] for row in self.shown.to_numpy()[page]]
        for above, row in reversed([*pairwise(body)]):
            if row[0] == above[0] and self.aligned[0] == "left":
                row[0] = ""
        return [[*map(one_line, self.shown.columns)], *body]

    def to_text(self) -> str:
        head, *body = self.rows()
        return f"{self.caption}\n{pd.DataFrame(body).to_string(index=False, header=head)}"

    def to_markdown(self) -> str:
        head, *body = (map(markdown, row) for row in self.rows())
        rule = ["---:" if side == "right" else "---" for side in self.aligned]
        table = "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
        caption = f"**{markdown(self.caption)}**"
        return "\n\n".join([caption, table, *map(markdown, self.notes)]) + "\n"

    def to_latex(self, name: str = "", two_columns: bool = False) -> str:
        """`table` floats of a page at most. They need booktabs, and shrink to fit with graphicx.

        One that is too wide or too long goes on in further floats. The first has the label
        `tab:NAME`. With `two_columns`, a wide one spans both.
        """

        def wrapped(page: slice) -> list:
            head, *body = self.rows(page)
            cells = ([textwrap.wrap(cell, 36) for cell in row] for row in body)
            return [[textwrap.wrap(name, 25 if "CI" in name else 10) for name in head], *cells]

        every = wrapped(slice(None))
        widths = [2 + max(map(len, chain([""], *cells))) for cells in zip(*every, strict=True)]
        length = LATEX_ROWS // max(1, *map(len, chain(*every[1:])))
        parts: list = [[]]
        for column, width in enumerate(widths):
            if sum(widths[n] for n in parts[-1]) + width > LATEX_WIDTH:
                parts.append([0, 1])  # these say what a row is of
            parts[-1].append(column)
        kind = "table*" if two_columns and sum(widths) > LATEX_COLUMN else "table"
        caption, label = self.caption, rf"\label{{tab:{re.sub('[^A-Za-z0-9_]+', '-', name)}}}"
        floats = []
        for columns, start in product(parts, range(0, len(self.shown), length)):
            head, *body = (
                " & ".join(_stacked(row[n], self.aligned[n][0]) for n in columns) + r" \\"
                for row in wrapped(slice(start, start + length))
            )
            lines = [
                rf"\begin{{{kind}}}[!htbp]\caption{{{latex(caption)}}}{label}",
                r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
                rf"\sbox0{{\begin{{tabular}}{{{''.join(self.aligned[n][0] for n in columns)}}}",
                rf"\toprule {head} \midrule",
                *body,
                r"\bottomrule\end{tabular}}\ifdefined\resizebox\ifdim\wd0>\linewidth",
                r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
                rf"\usebox0\par\smallskip\raggedright\scriptsize {latex(' '.join(self.notes))}",
                rf"\end{{{kind}}}",
            ]
            floats.append("\n".join(lines) + "\n")
            caption, label = f"{self.caption} (continued)", ""
        # LaTeX holds only so many floats that wait for a page.
        return ("\\clearpage\n" if len(floats) > 3 else "").join(floats)

    def _repr_html_(self, links: Sequence[str] = ()) -> str:
        """With `links`, each row's gap leads to that anchor."""
        head, *body = self.rows()
        for link, row in zip(links, body, strict=False):
            place = head.index("Gap (95% CI)")
            row[place] = tag("a", row[place], href=f"#{link}")
        styles = [f"text-align: {side}" for side in self.aligned]
        rows = (
            tag("tr", *(tag(kind, cell, style=own) for cell, own in zip(row, styles, strict=True)))
            for kind, row in [("th", head), *(("td", row) for row in body)]
        )
        # The two classes keep a notebook from typesetting the dollar signs of a name.
        return tag(
            "div.table.tex2jax_ignore.mathjax_ignore",
            tag("b", self.caption),
            tag("table", *rows),
            tag("small", " ".join(self.notes)),
        )
