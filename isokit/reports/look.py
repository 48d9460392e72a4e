"""How figures look: their style and width, and the names, order and colours of what they show."""

import io
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from isokit import registry
from isokit.reports.formats import one_line
from isokit.reports.pairing import by_name

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "osD^vPX"
_in_force: list[Any] = []


@dataclass(frozen=True)
class Look:
    """Figures that are drawn inside `with Look(...):` have it. `order` lists models."""

    is_paper: bool = False
    width: float = 7
    labels: Mapping[str, str] = field(default_factory=dict)
    order: Sequence[str] = ()
    colours: Mapping[str, str] = field(default_factory=dict)

    @property
    def em(self) -> float:
        """The size of its letters, in inches. A letter is about half as wide."""
        return (8 if self.is_paper else 10) / 72

    @cached_property
    def _titles(self) -> dict[str, str]:
        titles = [*(known.titles for known in registry.known()), self.labels]
        return {name: title for own in titles for name, title in own.items()}

    def named(self, name: object) -> str:
        """What people call a model, a task or a view. `a minus b` and `a: b` are named by parts."""
        text = str(name)
        parts = [text] if text in self._titles else re.split("( minus |: |, | †)", text)
        return "".join(self._titles.get(part, part) for part in parts)

    def label(self, name: object, inches: float | None = None) -> str:
        """Its name, in lines of this width. By default they fit beside a chart."""
        letters = (inches or min(0.46 * self.width, 3)) / self.em * 2.1
        return textwrap.fill(one_line(self.named(name)), int(letters))

    def height(self, labels: Iterable[str]) -> float:
        """In inches, of the tallest of these."""
        return 1.25 * self.em * max(label.count("\n") + 1 for label in labels)

    def ordered(self, models: Iterable[str]) -> list[str]:
        places = {model: place for place, model in enumerate(self.order)}
        return sorted(
            {*models}, key=lambda m: (places.get(m.split(" minus ")[0], len(places)), by_name(m))
        )

    def mark(self, name: Any, names: Sequence[Any]) -> dict[str, Any]:
        """The line style of one of these. A model has the same in every figure of a report."""
        place = (self.order if name in self.order else names).index(name)
        colour = self.colours.get(name, COLOURS[place % len(COLOURS)])
        label = self.label(name, min(self.width - 0.8, 4)) if name else None
        return {"color": colour, "marker": MARKERS[place % len(MARKERS)], "ms": 4, "label": label}

    def __enter__(self) -> Self:
        import matplotlib

        style: Any = {
            "font.family": ["STIXGeneral", "DejaVu Serif"],  # it is like Times
            "font.size": self.em * 72,
            "axes.prop_cycle": f"cycler(color={COLOURS})",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": "medium",
            "axes.axisbelow": True,
            "grid.color": "0.85",
            "legend.frameon": False,
            "lines.linewidth": 1.2,
            "text.parse_math": False,  # a dollar sign in a name is no formula
            "pdf.fonttype": 42,
        }
        _in_force.append((self, matplotlib.rc_context(style)))
        _in_force[-1][1].__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        _in_force.pop()[1].__exit__(None, None, None)


def current() -> Look:
    return _in_force[-1][0] if _in_force else Look()


def captioned(figure: Any, title: str, notes: Iterable[str] = ()) -> Any:
    """Give a figure its title and its small print, and add to any that it has.

    They are kept as the lines of its label. A paper has them in its caption, and not in the figure.
    """
    old_title, *old_notes = figure.get_label().split("\n")
    title = title or figure.get_suptitle() or old_title
    notes = dict.fromkeys([*old_notes, *notes])
    figure.set_label("\n".join(map(one_line, [title, *notes])))
    look, small_print = current(), " ".join(notes)
    if look.is_paper:
        figure.set_figwidth(look.width)
        title = small_print = ""
    # The figure grows by the lines that are added to it.
    added = len(small_print) - len(figure.get_supxlabel())
    figure.set_figheight(figure.get_figheight() + 0.008 * added / figure.get_figwidth())
    for text in (
        figure.suptitle(title, wrap=True, fontweight="bold"),
        figure.supxlabel(small_print, wrap=True, fontsize=8.5, color="0.3"),
    ):
        text.set_in_layout(bool(text.get_text()))
    return figure


def as_bytes(figure: Any, kind: str = "png", dpi: int = 300) -> bytes:
    # With no date in it, a PDF of the same figure is the same file.
    options = {"metadata": {"CreationDate": None}} if kind == "pdf" else {}
    with current():
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=dpi, **options)
    return buffer.getvalue()
