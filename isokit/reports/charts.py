"""The few kinds of chart that every figure is made with. They take shares, and show percent."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from isokit.reports.formats import missing
from isokit.reports.look import COLOURS, canvas, current

# More colours than this cannot be told apart in one row of dots.
MOST_COLOURS = 4


def _values(table: pd.DataFrame, column: str | None) -> list[Any]:
    if column is None:
        return [None]
    return current().ordered(table[column]) if column == "model" else list(table[column].unique())


def _where(table: pd.DataFrame, column: str | None, value: Any) -> pd.DataFrame:
    return table if column is None else table[table[column] == value]


def row_names(table: pd.DataFrame, *columns: str) -> pd.Series:
    """A name for each row, such as `luna: image`, from those of these columns that differ.

    `view` stands in for `modality` where a task has several views of one side.
    """
    if (
        "modality" in columns
        and (
            table.groupby(["model", "method", "modality", table.get("task", table.get("group"))])[
                "view"
            ].nunique()
            > 1
        ).any()
    ):
        columns = (*columns[:-1], "view")
    first, *others = [name for name in columns if table[name].nunique() > 1] or columns[-1:]
    return (
        table[first].astype(str).str.cat([table[name].astype(str) for name in others], ": ")
        if others
        else table[first].astype(str)
    )


def panels(names: Sequence[Any], height: float, width: float = 2.4, **shared: Any) -> Iterator[Any]:
    """Axes for each name, on one new figure. `width` is the least that one of them needs."""
    look = current()
    columns = max(1, min(len(names), int(((look.width if look.is_paper else 11) - 1) / width)))
    rows = math.ceil(len(names) / columns)
    figure = canvas(max(6.5, 1.5 + width * columns), 0.6 + rows * (height + 0.3))
    for place, axes in enumerate(figure.subplots(rows, columns, squeeze=False, **shared).ravel()):
        if place < len(names):
            axes.set_title("" if len(names) == 1 else look.label(names[place]))
            axes.tick_params(labelbottom=True)
            yield axes
        else:
            axes.set_axis_off()


def legend(axes: Any) -> Any:
    """One for all panels, above them. Returns the figure."""
    found = {
        n: h
        for own in axes.figure.axes
        for h, n in zip(*own.get_legend_handles_labels(), strict=True)
    }
    if len(found) > 1:
        room = int(
            axes.figure.get_figwidth() * 13 / (8 + max(len(n.partition("\n")[0]) for n in found))
        )
        columns = max(1, min(len(found), room))
        axes.figure.legend(found.values(), found, loc="outside lower center", ncols=columns)
        axes.figure.set_figheight(
            axes.figure.get_figheight() + 0.2 * math.ceil(len(found) / columns)
        )
    return axes.figure


def dots(
    table: pd.DataFrame,
    value: str,
    row: str = "group",
    colour: str | None = "model",
    panel: str | None = None,
    axis: str = "",
    zero: bool = True,
) -> Any:
    """A dot for each `value`, with a bar from `low` to `high`. With many colours, each is a row."""
    look = current()
    if colour and table[colour].nunique() > MOST_COLOURS and not panel:
        row, colour, panel = colour, None, row
    rows, colours, names = (_values(table, column) for column in (row, colour, panel))
    marks, labels = look.marks(colours), [look.label(name) for name in rows]
    lines = max(
        0.1 * len(colours) + 0.1, 0.14 * max(label.count("\n") + 1 for label in labels) + 0.04
    )
    each = panels(names, 0.3 + lines * len(rows), sharex=True, sharey=True)
    for axes, name in zip(each, names, strict=True):
        for number, shade in enumerate(colours):
            own = _where(_where(table, panel, name), colour, shade)
            places = own[row].map(rows.index) + 0.7 * ((number + 0.5) / len(colours) - 0.5)
            axes.hlines(
                places,
                100 * own["low"],
                100 * own["high"],
                color=marks[shade]["color"],
                linewidth=1.2,
            )
            axes.plot(
                100 * own[value], places, ls="", ms=4, label=look.label(shade, 45), **marks[shade]
            )
        if zero:
            axes.axvline(0, color="0.3", linewidth=0.8)
        axes.set(
            yticks=range(len(rows)), yticklabels=labels, ylim=(len(rows) - 0.5, -0.5), xlabel=axis
        )
        axes.grid(axis="x", color="0.9")
    return legend(axes)


def lines(table: pd.DataFrame, x: str, y: str, colour: str, panel: str, axis: str = "") -> Any:
    """A line for each `colour`, with a band from `low` to `high`."""
    look, names = current(), _values(table, panel)
    marks = look.marks(_values(table, colour))
    for axes, name in zip(panels(names, 2, 2.8, sharex=True, sharey=True), names, strict=True):
        for shade, own in _where(table, panel, name).sort_values(x).groupby(colour):
            low, high = (100 * own[end].astype(float) for end in ("low", "high"))
            axes.fill_between(own[x], low, high, color=marks[shade]["color"], alpha=0.12, lw=0)
            axes.plot(own[x], 100 * own[y], ms=4, label=look.label(shade, 45), **marks[shade])
        axes.set(xlabel=x, ylabel=axis)
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.grid(axis="y", color="0.9")
    return legend(axes)


def heat_map(grid: pd.DataFrame) -> Any:
    """A pivoted table of shares. A missing one is blank, and never 0."""
    grid = current().labelled(grid)
    axes = canvas(max(6.5, 3 + 0.55 * grid.shape[1]), 1.6 + 0.28 * len(grid)).subplots()
    axes.imshow(grid.to_numpy(float), cmap="cividis", vmin=0, vmax=1, aspect="auto")
    for (y, x), share in np.ndenumerate(grid.to_numpy(float)):
        text = "" if missing(share) else f"{100 * share:.0f}"
        axes.text(
            x,
            y,
            text,
            ha="center",
            va="center",
            color="white" if share < 0.55 else "black",
            in_layout=False,
        )
    axes.set_xticks(range(grid.shape[1]), grid.columns, rotation=45, ha="right")
    axes.set_yticks(range(len(grid)), grid.index)
    return axes.figure


def stacked_bars(shares: pd.DataFrame, axis: str) -> Any:
    """A bar for each row of a pivoted table, with a part for each column."""
    shares = 100 * current().labelled(shares)
    axes = canvas(7, 1 + 0.3 * len(shares)).subplots()
    starts = shares.cumsum(axis=1) - shares
    for number, name in enumerate(shares):
        if shares[name].any():
            look = {
                "color": COLOURS[number % 8],
                "hatch": ("", "//", "..", "xx")[number % 4],
                "ec": "white",
            }
            axes.barh(
                range(len(shares)),
                shares[name],
                left=starts[name],
                label=name.replace("_", " "),
                **look,
            )
    axes.set(
        yticks=range(len(shares)),
        yticklabels=shares.index,
        ylim=(len(shares) - 0.5, -0.5),
        xlabel=axis,
    )
    return legend(axes)


def boxes_on_image(axes: Any, image: Any, size: Any, truth: Any, given: Any) -> None:
    """True boxes solid, and given ones dashed. With no image they are on a blank frame."""
    from matplotlib.patches import Rectangle
    from PIL import Image

    size = size or [1.1 * max(box[side] for box in [*truth, *given, [1] * 4]) for side in (2, 3)]
    if image is not None and (not isinstance(image, str) or Path(image).exists()):
        with Image.open(image) as picture:
            picture.thumbnail((1200, 1200))
            axes.imshow(picture, extent=(0, size[0], size[1], 0))
    for name, boxes, colour, dashes in (
        ("True", truth, COLOURS[0], "-"),
        ("Model", given[:50], COLOURS[1], "--"),
    ):
        for x1, y1, x2, y2 in boxes:
            axes.add_patch(
                Rectangle(
                    (x1, y1), x2 - x1, y2 - y1, fill=False, ec=colour, ls=dashes, lw=1.5, label=name
                )
            )
    axes.set(xlim=(0, size[0]), ylim=(size[1], 0), xticks=[], yticks=[], aspect="equal")
    axes.spines[:].set(visible=True, color="0.7")
