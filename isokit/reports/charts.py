"""The few kinds of chart that every figure is made with. They take shares, and show percent."""

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from pandas import DataFrame, Series

from isokit.reports.look import COLOURS, current, saved

# More colours than this cannot be told apart in one row of dots.
MOST_COLOURS = 4


def _values(table: DataFrame, column: str) -> list:
    return current().ordered(table.model) if column == "model" else [*table[column].unique()]


def row_names(table: DataFrame, *columns: str) -> Series:
    """A name for each row, such as `luna: image`, from those of these columns that differ."""
    differing = [name for name in columns if table[name].nunique() > 1] or columns[-1:]
    return functools.reduce(lambda a, b: a + ": " + b, (table[name].map(str) for name in differing))


def runs(table: DataFrame) -> DataFrame:
    """With the column `run`, such as `luna: image`, in the order of the report's models.

    It names the view in place of the side if a task has several views of one.
    """
    views = table.groupby(
        ["model", "method", "modality", table.get("task", table.get("group"))]
    ).view
    side = "view" if views.nunique().max() > 1 else "modality"
    table = table.set_index("model").loc[_values(table, "model")].reset_index()
    return table.assign(run=row_names(table, "model", "method", side))


def panels(names: list, height: float, least: float, margin: float = 0, **shared: Any) -> list:
    """Axes under each name, on a new figure that shows in a cell by itself.

    Each is `height` inches tall and at `least` so wide, beside a `margin` for labels on the left.
    """
    from matplotlib.figure import Figure

    look = current()
    room = look.width - margin
    rows = math.ceil(len(names) / max(1, room // least))
    columns = math.ceil(len(names) / rows)
    titles = ["" if names == ["All"] else look.label(name, room / columns - 0.25) for name in names]
    height = (
        rows * (height + look.size(titles)[1]) + (1 if look.is_paper else 3) * look.em
    )  # for the title
    figure: Any = Figure((look.width, height), layout="constrained")
    figure._repr_png_ = lambda: saved(figure, 110, "png")[0]
    # A legend goes on the subfigure, where it cannot meet the title or the small print.
    every = figure.subfigures().subplots(rows, columns, squeeze=False, **shared).ravel()
    for axes, title in itertools.zip_longest(every, titles):
        axes.set(title=title, visible=title is not None)
        axes.tick_params(labelbottom=True)
    return [*every[: len(names)]]


def legend(axes: Any) -> Any:
    """Add one for all the panels of these axes' figure, and return the figure."""
    look, figure = current(), axes.figure.figure
    handles = (handle for own in figure.axes for handle in own.get_legend_handles_labels()[0])
    found = {handle.get_label(): handle for handle in handles}
    if found:
        width, height = look.size(found)
        # It still fits if the figure is made 5 inches wide.
        columns = max(1, min(look.width, 5) // (width + 3 * look.em))
        style = {"frameon": False, "handlelength": 1.2, "columnspacing": 1.2}
        axes.figure.legend(
            found.values(), found, loc="outside upper center", ncols=columns, **style
        )
        added = math.ceil(len(found) / columns) * (height + look.em / 2)
        figure.set_figheight(figure.get_figheight() + added)
    return figure


def _row_panels(names: list, rows: Any, step: float, least: float = 1.1) -> list:
    """Panels whose rows, `step` inches apart or more, are named on the left of the figure."""
    look = current()
    labels = [*map(look.label, rows)]
    margin, tallest = look.size(labels)
    height = len(rows) * max(step, tallest + 0.04) + 3.5 * look.em
    every = panels(names, height, least, margin, sharex=True)
    for axes in every:
        shown = labels if axes.get_subplotspec().is_first_col() else []
        axes.set(yticks=range(len(shown)), yticklabels=shown, ylim=(len(rows) - 0.5, -0.5))
        axes.tick_params(left=False)
    return every


def dots(
    table: DataFrame,
    value: str,
    axis: str,
    row: str = "group",
    panel: str = "",
    colour: str = "model",
) -> Any:
    """A dot for each `value`, with a bar from `low` to `high`.

    With one row, or too many colours, each colour has a row and each row a panel.
    """
    table = table.assign(**{"": ""})  # what no colour, or no panel, stands for
    is_crowded = table[colour].nunique() > MOST_COLOURS or table[row].nunique() == 1
    if colour and is_crowded and table[panel].nunique() == 1:
        row, colour, panel = colour, "", row
    rows, colours, names = (_values(table, column) for column in (row, colour, panel))
    for axes, name in zip(_row_panels(names, rows, 0.05 + 0.1 * len(colours)), names, strict=True):
        for number, shade in enumerate(colours):
            own = table[(table[panel] == name) & (table[colour] == shade)]
            shift = 0.7 * ((number + 0.5) / len(colours) - 0.5)
            places = [rows.index(each) + shift for each in own[row]]
            mark = current().mark(shade, colours)
            axes.hlines(places, 100 * own.low, 100 * own.high, mark["color"])
            axes.plot(100 * own[value], places, ls="", **mark)
        for place in range(1, len(rows), 2):
            axes.axhspan(place - 0.5, place + 0.5, color="0.95", zorder=0)
        if rows[-1] in ("All", "mean"):  # which sums up the rows above it
            axes.axhline(len(rows) - 1.5, color="0.3", lw=0.8)
        if value != "score":
            axes.axvline(0, color="0.3", lw=0.8, zorder=1)
        axes.set_xlabel(axis)
        axes.grid(axis="x")
    return legend(axes)


def lines(table: DataFrame, x: str, axis: str, colour: str, panel: str) -> Any:
    """A line of the `score` for each `colour`, with a band from `low` to `high`."""
    names, colours = _values(table, panel), _values(table, colour)
    for axes, name in zip(panels(names, 1.9, 1.6, sharex=True, sharey=True), names, strict=True):
        for shade, own in table[table[panel] == name].sort_values(x).groupby(colour):
            mark = current().mark(shade, colours)
            axes.fill_between(own[x], 100 * own.low, 100 * own.high, fc=mark["color"], alpha=0.12)
            axes.plot(own[x], 100 * own.score, **mark)
        axes.set(xlabel=x, ylabel=axis)
        axes.locator_params("x", integer=True, nbins=4)
        axes.grid(axis="y")
    return legend(axes)


def stacked_bars(shares: DataFrame, axis: str, start: Any = 0) -> Any:
    """A bar for each row of a pivoted table, from `start` on, with a part for each column."""
    (axes,) = _row_panels([""], shares.index, 0.2)
    for name, colour, hatch in zip(shares, COLOURS, itertools.cycle(["", "", "////", "...."])):
        if (parts := 100 * shares[name].to_numpy()).any():
            style = {"color": colour, "hatch": hatch, "ec": "white", "lw": 0}
            axes.barh(range(len(parts)), parts, 0.7, start, label=name.replace("_", " "), **style)
            start = start + parts
    axes.set_xlabel(axis)
    return legend(axes)


def grid_panels(grid: DataFrame) -> Iterator:
    """Axes for a heat map of a pivoted table, each with as many of its columns as fit.

    Each has its labels set right once it has been drawn on.
    """
    look = current()
    grid = grid.rename(index=look.label, columns=look.named)
    margin, step = look.size(grid.index)
    count = math.ceil(grid.shape[1] * 1.55 * look.em / (look.width - margin - 0.1))
    height = len(grid) * (step + 0.08) + 0.7 * look.size(grid.columns)[0]
    parts = np.array_split(grid.columns, count)
    for axes, columns in zip(panels([""] * count, height, look.width), parts, strict=True):
        yield axes, grid[columns]
        axes.set_xticks(
            np.arange(len(columns)) + 0.5, columns, rotation=45, ha="right", rotation_mode="anchor"
        )
        axes.set_yticks(np.arange(len(grid)) + 0.5, grid.index, rotation=0)
        axes.set(xlabel="", ylabel="")
