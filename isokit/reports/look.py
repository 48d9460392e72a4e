"""How figures look: their style and width, and the names, order and colours of what they show."""

import io
import re
import textwrap
from collections import ChainMap
from typing import Any, Self

from isokit import registry
from isokit.reports.formats import one_line

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "osD^vPX"
_STYLE: Any = {
    "font.family": ["STIXGeneral", "DejaVu Serif"],  # the first is like Times
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "axes.axisbelow": True,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "grid.color": "0.85",
    "text.parse_math": False,  # a dollar sign in a name is no formula
    "pdf.fonttype": 42,
}
# A quick PNG, and a PDF with no date in it, so that the same figure is the same file.
_SAVING: Any = {
    "png": {"pil_kwargs": {"compress_level": 2}},
    "pdf": {"metadata": {"CreationDate": None}},
}
_in_force: list = []


class Look:
    """Figures that are drawn inside `with Look(...):` have it. `order` lists models."""

    def __init__(self, labels: Any, colours: Any, order: Any = (), paper_width: float = 0) -> None:
        self.colours, self.order = colours, order
        self.is_paper, self.width = bool(paper_width), paper_width or 7
        # The size of its letters, in inches. A letter is about half as wide.
        self.em = (8 if paper_width else 10) / 72
        self._titles = ChainMap(labels, *(dict(known.titles) for known in registry.known()))

    def named(self, name: object) -> str:
        """What people call a model, a task or a view. `a minus b` and `a: b` are named by parts."""
        text = str(name)
        parts = [text] if text in self._titles else re.split("( minus |: |, | †)", text)
        return "".join(self._titles.get(part, part) for part in parts)

    def label(self, name: object, inches: float = 0) -> str:
        """Its name, in lines of this width. By default they fit beside a chart."""
        letters = (inches or min(0.46 * self.width, 3)) / self.em * 2.2
        return textwrap.fill(one_line(self.named(name)), int(letters))

    def size(self, labels: Any) -> tuple:
        """In inches, of the widest of these and of the tallest."""
        lines = [label.split("\n") for label in labels]
        letters = max(len(line) for own in lines for line in own)
        return letters * self.em / 2, max(map(len, lines)) * self.em * 1.2

    def ordered(self, models: Any) -> list:
        """Those of `order` come first."""
        found = dict.fromkeys(models)
        return [*dict.fromkeys(model for model in self.order if model in found) | found]

    def mark(self, name: Any, names: list) -> dict:
        """The line style of one of these. A model has the same in every figure of a report."""
        place = (self.order if name in self.order else names).index(name)
        colour = self.colours.get(name, COLOURS[place % len(COLOURS)])
        label = self.label(name, min(self.width - 0.8, 4)) if name else None
        return {"color": colour, "marker": MARKERS[place % len(MARKERS)], "label": label}

    def __enter__(self) -> Self:
        import matplotlib

        style = matplotlib.rc_context(_STYLE | {"font.size": self.em * 72})
        _in_force.append((self, style))
        style.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        _in_force.pop()[1].__exit__(*error)


def current() -> Look:
    return _in_force[-1][0] if _in_force else Look({}, {})


def captioned(figure: Any, title: str, notes: Any = ()) -> Any:
    """Give a figure its title and its small print, and add to any that it has.

    They are kept as the lines of its label. A paper has them in its caption, and not in the figure.
    """
    from matplotlib.text import Text

    old_title, *old_notes = figure.get_label().split("\n")
    title = title or figure.get_suptitle() or old_title
    notes = dict.fromkeys([*old_notes, *notes])
    figure.set_label("\n".join(map(one_line, [title, *notes])))
    if current().is_paper:
        figure.set_figwidth(current().width)
    else:
        # It still fits if the figure is made 5 inches wide.
        small_print = textwrap.fill(" ".join(notes), int(18 * min(figure.get_figwidth(), 5)))
        added = len(small_print.splitlines()) - len(figure.get_supxlabel().splitlines())
        figure.set_figheight(figure.get_figheight() + 0.14 * added)
        figure.suptitle(title, wrap=True, fontweight="bold")
        figure.supxlabel(small_print, fontsize=8.5, color="0.3")
    for text in figure.findobj(Text):
        text.set_linespacing(1.15)  # the font's own is 1.5
    return figure


def saved(figure: Any, dpi: int, *kinds: str) -> list:
    """The figure as a file of each kind. It is laid out once, where savefig would draw it twice."""
    engine, buffers = figure.get_layout_engine(), {kind: io.BytesIO() for kind in kinds}
    with current():
        figure.set_dpi(dpi)
        engine.execute(figure)
        figure.set_layout_engine(None)
        for kind, buffer in buffers.items():
            figure.savefig(buffer, format=kind, dpi=dpi, **_SAVING[kind])
    figure.set_layout_engine(engine)
    return [buffer.getvalue() for buffer in buffers.values()]
