"""How figures look: their style and width, and the names, order and colours of what they show."""

from __future__ import annotations

import contextlib
import io
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from isokit import registry
from isokit.reports.formats import one_line
from isokit.reports.pairing import by_name

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "osD^vP*X"
_STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # a dollar sign in a name is no formula
    "pdf.fonttype": 42,
}
_in_force: list[tuple[Look, contextlib.ExitStack]] = []


@dataclass(frozen=True)
class Look:
    """Figures that are drawn inside `with Look(...):` have it. `order` lists models."""

    style: str = "report"
    width: float = 3.25
    labels: Mapping[str, str] = field(default_factory=dict)
    order: Sequence[str] = ()
    colours: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_paper(self) -> bool:
        return self.style == "paper"

    def named(self, name: Any) -> Any:
        """What people call a model, a task or a view. `a minus b` and `a: b` are named by parts."""
        for titles in (self.labels, *(known.titles for known in registry.known())):
            if isinstance(name, str) and name in titles:
                return titles[name]
        joints = [joint for joint in (" minus ", ": ", ", ") if joint in str(name)]
        return (
            joints[0].join(map(self.named, name.split(joints[0])))
            if joints and isinstance(name, str)
            else name
        )

    def label(self, name: object, width: int = 30) -> str:
        """Its name, in lines that fit a figure."""
        narrow = self.is_paper and self.width < 5
        return textwrap.fill(
            one_line(self.named(name)), width * 2 // 3 if narrow else width, max_lines=3
        )

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A pivoted table with the names of its rows and columns as a figure shows them."""
        return table.rename(index=self.label, columns=self.label)

    def ordered(self, models: Iterable[str]) -> list[str]:
        places = {model: place for place, model in enumerate(self.order)}
        return sorted(
            {*models},
            key=lambda m: (places.get(m.partition(" minus ")[0], len(places)), by_name(m)),
        )

    def marks(self, names: Sequence[Any]) -> dict[Any, dict[str, Any]]:
        """A colour and a marker for each. A model has the same ones in every figure of a report."""
        known = list(self.order) if {*names} <= {*self.order} else list(names)
        places = {name: known.index(name) % len(COLOURS) for name in names}
        return {
            n: {"color": self.colours.get(n, COLOURS[p]), "marker": MARKERS[p]}
            for n, p in places.items()
        }

    def __enter__(self) -> Self:
        import matplotlib

        style = _STYLE | {"font.size": 7 if self.is_paper else 9}
        style["axes.prop_cycle"] = matplotlib.rcsetup.cycler(color=COLOURS)
        _in_force.append((self, stack := contextlib.ExitStack()))
        stack.enter_context(matplotlib.rc_context(style))
        return self

    def __exit__(self, *_: object) -> None:
        _in_force.pop()[1].close()


def current() -> Look:
    return _in_force[-1][0] if _in_force else Look()


def canvas(width: float, height: float) -> Any:
    """A figure that shows in a cell by itself. For a paper it has the paper's width."""
    from matplotlib.figure import Figure

    figure = Figure(
        (current().width if current().is_paper else width, height), layout="constrained"
    )
    figure._repr_png_ = lambda: as_bytes(figure, "png", 110)  # type: ignore[attr-defined]
    return figure


def captioned(figure: Any, title: str, notes: Iterable[str] = ()) -> Any:
    """Give a figure its title and its small print, and add to any that it has.

    They are kept as the figure's label. A paper has them in its caption, and not in the figure.
    """
    old_title, *old_notes = figure.get_label().split("\n")
    title, notes = (
        figure.get_suptitle() or title or old_title,
        [*dict.fromkeys([*old_notes, *notes])],
    )
    figure.set_label("\n".join(map(one_line, [title, *notes])))
    small_print = " ".join(filter(None, notes))
    if current().is_paper:
        figure.set_figwidth(current().width)
        title = small_print = ""
    elif small_print:
        added = len(small_print) - len(figure.get_supxlabel())
        figure.set_figheight(figure.get_figheight() + 0.008 * added / figure.get_figwidth())
    if title or figure.get_suptitle():
        figure.suptitle(title, wrap=True, fontweight="bold").set_visible(bool(title))
    if small_print or figure.get_supxlabel():
        figure.supxlabel(small_print, wrap=True, fontsize=7.5, color="0.3").set_visible(
            bool(small_print)
        )
    return figure


def as_bytes(figure: Any, kind: str, dpi: int = 300) -> bytes:
    with current():
        # With no date in it, a PDF of the same figure is the same file.
        more = {"metadata": {"CreationDate": None}} if kind == "pdf" else {}
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=dpi, **more)
    return buffer.getvalue()
