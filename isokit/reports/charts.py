"""The few kinds of chart that every figure is made with. They take shares, and show percent."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pandas import DataFrame, Series

from isokit.reports.look import COLOURS, as_bytes, current

__all__ = ["dots", "grid_panels", "legend", "lines", "panels", "row_names", "runs", "stacked_bars"]
# More colours than this cannot be told apart in one row of dots.
MOST_COLOURS = 4


def _values(table: DataFrame, column: str) -> list[Any]:
    return current().ordered(table.model) if column == "model" else [*table[column].unique()]


def row_names(table: DataFrame, *columns: str) -> Series:
    """A name for each row, such as `luna: image`, from those of these columns that differ."""
    first, *others = [name for name in columns if table[name].nunique() > 1] or columns[-1:]
    names = table[first].map(str)
    for name in others:
        names = names + ": " + table[name].map(str)
    return names


def runs(table: DataFrame) -> DataFrame:
    """With the column `run`, such as `luna: image`, in the order of the report's models.

    It names the view in place of the side if a task has several views of one.
    """
    views = table.groupby(["model", "method", "modality", "group" if "group" in table else "task"])
    side = "view" if views.view.nunique().max() > 1 else "modality"
    order = current().ordered(table.model)
    table = table.sort_values("model", key=lambda models: models.map(order.index), kind="stable")
    return table.assign(run=row_names(table, "model", "method", side))


def panels(
    names: Sequence[Any], height: float, least: float = 2.5, margin: float = 0, **shared: Any
) -> list[Any]:
    """Axes under each name, on a new figure that shows in a cell by itself.

    Each is `height` inches tall and at `least` so wide, beside a `margin` for labels on the left.
    """
    from matplotlib.figure import Figure

    look = current()
    rows = math.ceil(len(names) / max(1, (look.width - margin) // least))
    columns = math.ceil(len(names) / rows)
    room = (look.width - margin) / columns - 0.25
    titles = ["" if name == "All" else look.label(name, room) for name in names]
    size = look.width, rows * (height + look.height(titles)) + 2 * look.em
    figure: Any = Figure(size, layout="constrained")
    figure._repr_png_ = lambda: as_bytes(figure, dpi=110)
    # A legend goes on the subfigure, where it cannot meet the title or the small print.
    grid = figure.subfigures().add_gridspec(rows, columns)
    every = [figure.subfigs[0].add_subplot(grid[n], title=title) for n, title in enumerate(titles)]
    for axes in every[1:]:
        for name in shared:
            getattr(axes, name)(every[0])
    return every


def legend(axes: Any) -> Any:
    """Add one for all the panels of these axes' figure, and return the figure."""
    look, figure, found = current(), axes.figure.figure, {}
    for own in figure.axes:
        found |= {
            text: handle for handle, text in zip(*own.get_legend_handles_labels(), strict=True)
        }
    if found:
        # It still fits if the figure is made 5 inches wide.
        columns = max(1, min(look.width, 5) // (look.em * (3 + max(map(len, found)) / 2)))
        options = {"ncols": columns, "handlelength": 1.2, "columnspacing": 1.2, "borderpad": 0}
        axes.figure.legend(found.values(), found, loc="outside upper center", **options)
        lines = math.ceil(len(found) / columns) * (look.height(found) + look.em / 2)
        figure.set_figheight(figure.get_figheight() + lines)
    return figure


def _row_panels(names: Sequence[Any], rows: Sequence[Any], least_height: float) -> list[Any]:
    """Panels whose rows are named on the left of the figure."""
    look = current()
    labels = [*map(look.label, rows)]
    margin = look.em / 2 * max(map(len, "\n".join(labels).split("\n")))
    height = len(rows) * max(least_height, look.height(labels) + 0.04) + 3.5 * look.em
    every = panels(names, height, 1.1, margin, sharex=True)
    for axes in every:
        shown = labels if axes.get_subplotspec().is_first_col() else []
        axes.set_yticks(range(len(shown)), shown)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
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
            own, mark = (
                table[(table[panel] == name) & (table[colour] == shade)],
                current().mark(shade, colours),
            )
            places = own[row].map(rows.index) + 0.8 * ((number + 0.5) / len(colours) - 0.5)
            axes.hlines(places, 100 * own.low, 100 * own.high, mark["color"])
            axes.plot(100 * own[value], places, ls="", clip_on=False, **mark)
        stripes = np.arange(len(rows) + 1)
        across = axes.get_yaxis_transform()
        axes.fill_betweenx(
            stripes - 0.5, stripes % 2, step="post", transform=across, fc="0.95", zorder=0
        )
        if value != "score":
            axes.axvline(0, color="0.3", linewidth=0.8, zorder=1)
        axes.set_xlabel(axis)
        axes.grid(axis="x")
    return legend(axes)


def lines(table: DataFrame, x: str, axis: str, colour: str, panel: str) -> Any:
    """A line of the `score` for each `colour`, with a band from `low` to `high`."""
    names, colours = _values(table, panel), _values(table, colour)
    for axes, name in zip(panels(names, 2.1, 2.2, sharex=True, sharey=True), names, strict=True):
        for shade, own in table[table[panel] == name].sort_values(x).groupby(colour):
            mark = current().mark(shade, colours)
            axes.fill_between(own[x], 100 * own.low, 100 * own.high, fc=mark["color"], alpha=0.12)
            axes.plot(own[x], 100 * own.score, **mark)
        axes.set(xlabel=x, ylabel=axis)
        axes.locator_params("x", integer=True, nbins=4)
        axes.grid(axis="y")
    return legend(axes)


def stacked_bars(shares: DataFrame, axis: str) -> Any:
    """A bar for each row of a pivoted table, with a part for each column."""
    (axes,) = _row_panels([""], shares.index, 0.2)
    starts = shares.cumsum(axis=1) - shares
    for number, name in enumerate(shares):
        parts = 100 * shares[name].reset_index(drop=True)
        if len(parts := parts[parts > 0]):
            hatch = ("", "", "////", "....", "xxxx", "\\\\\\\\")[number % 6]
            look = {"color": COLOURS[number % len(COLOURS)], "hatch": hatch, "ec": "white", "lw": 0}
            left = 100 * starts[name].iloc[parts.index]
            axes.barh(parts.index, parts, 0.7, left, label=name.replace("_", " "), **look)
    axes.set_xlabel(axis)
    return legend(axes)


def grid_panels(grid: DataFrame) -> Iterator[tuple[Any, DataFrame]]:
    """Axes for a heat map of a pivoted table, each with as many of its columns as fit.

    The axes have their labels, which replace any that are drawn on them meanwhile.
    """
    look = current()
    rows, columns = [*map(look.label, grid.index)], [look.label(name, 9) for name in grid]
    margin = look.em / 2 * max(map(len, "\n".join(rows).split("\n")))
    count = math.ceil(len(columns) * 1.5 * look.em / (look.width - margin - 0.1))
    row_height = look.height(rows) + 0.08
    height = len(rows) * row_height + look.em * (1 + 0.35 * max(map(len, columns)))
    parts = np.array_split(range(len(columns)), count)
    for axes, part in zip(panels([""] * count, height, look.width), parts, strict=True):
        yield axes, grid.iloc[:, part]
        places, names = np.arange(len(part)) + 0.5, [columns[n] for n in part]
        axes.set_xticks(places, names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(np.arange(len(rows)) + 0.5, rows, rotation=0)
        axes.tick_params(length=0)
        axes.set(xlabel="", ylabel="")
