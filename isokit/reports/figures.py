"""The standard figures. Each takes a DataFrame, and returns a matplotlib figure."""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any

import pandas as pd
from pandas import DataFrame

from isokit.core import InputError
from isokit.reports import charts
from isokit.reports.contrasts import checkpoint_table
from isokit.reports.diagnosis import PARTS
from isokit.reports.formats import points
from isokit.reports.look import captioned, current
from isokit.reports.pairing import ROW, SIDES, TROUBLES, caveats, plain

INTERVALS = "Bars are 95% intervals."
BANDS = "Bands are 95% intervals."
# The inches of height that a paper has for a figure. A report has three times that.
PAGE = 8.3


@dataclass(frozen=True)
class Drawing:
    """A figure that `draw(data)` will make. A reference tool's has its `place` in `output_dir`.

    It is false if its data is a table with no estimate.
    """

    name: str
    draw: Callable
    data: Any
    place: str = ""
    caption: str = ""

    def __bool__(self) -> bool:
        if not isinstance(self.data, DataFrame):
            return True
        estimates = self.data.filter(regex="^(gap|difference|score)$")
        return bool(estimates.count().sum() if estimates.size else len(self.data))

    def drawn(self, notes: list) -> Any:
        part = self.draw(self.data)
        if not hasattr(part, "figure"):
            raise InputError(f"report.add: the function of {self.name} must return its figure.")
        figure = part.figure.figure  # seaborn gives axes, or a grid
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)  # or a notebook would show it twice
        if not figure.get_layout_engine():
            figure.set_layout_engine("tight")
        return captioned(figure, self.caption, notes)

    def pages(self, notes: list) -> list:
        """Its figure or, if that is too tall, the pages of each half of its models."""
        look = current()
        models = look.ordered(getattr(self.data, "model", ()))
        whose = [f"Model: {look.named(models[0])}."] if len(models) == 1 else []
        figure = self.drawn(whose + notes)
        if len(models) < 2 or figure.get_figheight() < (PAGE if look.is_paper else 3 * PAGE):
            return [figure]
        is_first = self.data.model.isin(models[: len(models) // 2])
        parts = (replace(self, data=self.data[half]) for half in (is_first, ~is_first))
        return [page for part in parts for page in part.pages(notes)]


def titled(title: str, *notes: str) -> Callable:
    """Draw in the current look, with this title, and with the caveats of the data."""

    def decorate(draw: Callable) -> Callable:
        @wraps(draw)
        def with_words(table: DataFrame) -> Any:
            own = caveats(table) if "status" in table else table.attrs.get("caveats", ())
            with current():
                return captioned(draw(table), title, [*notes, *own])

        return with_words

    return decorate


@titled("The gap between text and image", INTERVALS, "To the right of the line, text was easier.")
def forest(gaps: DataFrame) -> Any:
    """Of a `gap_table`."""
    if gaps.duplicated(ROW).any():
        gaps = gaps.assign(group=charts.row_names(gaps, "group", "image_view"))
    return charts.dots(gaps, "gap", "Gap, in points")


@titled(
    "The gap under each variant",
    INTERVALS,
    "The mean's interval covers both problems and variants.",
)
def robustness(table: DataFrame) -> Any:
    """Of a `robustness_table`."""
    table = table.assign(panel=charts.row_names(table, "image_view", "group"))
    pairs = table.pairs[table.variant.str.contains(":")]
    counts = " to ".join(f"{count:,}" for count in sorted({pairs.min(), pairs.max()}))
    figure = charts.dots(table, "gap", "Gap, in points", "variant", "panel")
    return captioned(figure, "", [f"Each variant has {counts} problems of its own."])


@titled("", INTERVALS)
def contrasts(table: DataFrame) -> Any:
    """Of one `contrast`, or of several with a column `contrast` that names each."""
    table = table.assign(contrast=table.get("contrast", "a minus b"))
    names = table.contrast.unique()
    # Unless each contrast is of the same models, a row names its own.
    is_grid = (table.groupby("model").contrast.nunique() == len(names)).all()
    table["group"] = charts.row_names(table, "contrast", *["group"] if is_grid else ROW)
    colour = "model" if is_grid else ""
    figure = charts.dots(table, "difference", "Difference, in points", colour=colour)
    return captioned(figure, current().named(names[0]) if len(names) == 1 else "Paired differences")


@titled("Accuracy, in percent", "A blank has no score.")
def heat_map(accuracy: DataFrame) -> Any:
    """Of an `accuracy_table`."""
    import seaborn

    accuracy = charts.runs(accuracy[accuracy.method_kind != "transcript"])
    for axes, grid in charts.grid_panels(accuracy.pivot_table("score", "run", "group", sort=False)):
        seaborn.heatmap(
            100 * grid, ax=axes, cmap="cividis", vmin=0, vmax=100, annot=True, fmt=".0f", cbar=False
        )
    return axes.figure.figure


@titled("What became of the trials")
def outcomes(trials: DataFrame) -> Any:
    """Of results. A partial score is partly right and partly wrong."""
    trials = charts.runs(plain(trials))
    right = trials.score.fillna(0)
    rest = trials.status.replace("answered", "wrong")
    shares = {name: (1 - right) * (rest == name) for name in ("wrong", *TROUBLES)}
    shares = DataFrame({"right": right, **shares}).groupby(trials.run, sort=False).mean()
    return charts.stacked_bars(shares, "Percent of trials")


@titled("Text, image and gap along training", BANDS)
def checkpoints(table: DataFrame) -> Any:
    """Of a `checkpoint_table`, or of results with a numeric tag."""
    table = table if "series" in table else checkpoint_table(table)
    sides = (
        table.assign(
            line=side, score=table[side], low=table[f"{side}_low"], high=table[f"{side}_high"]
        )
        for side in SIDES
    )
    every, tag = pd.concat([*sides, table.assign(line="gap", score=table.gap)]), table.tag.iloc[0]
    figure = charts.lines(every.assign(**{tag: every.value}), tag, "Percent", "line", "series")
    return captioned(figure, "", table.attrs.get("caveats", ()))


@titled("Methods and controls", INTERVALS)
def methods(table: DataFrame) -> Any:
    """Of a `method_table`."""
    return charts.dots(table, "score", "Accuracy (%)", "method", "group")


def controls(table: DataFrame) -> Any:
    """Of a `method_table`: the controls that take the image away, or put another in its place."""
    return methods(table[table.method.str.match("image|dropped|swapped|conflict|shuffled")])


@titled("The same problems in other drawings", INTERVALS)
def renderings(table: DataFrame) -> Any:
    """Of a `rendering_table`."""
    return charts.dots(table, "score", "Accuracy (%)", "rendering", "group")


@titled("Accuracy by level", BANDS, "Each level has other problems.")
def levels(table: DataFrame) -> Any:
    """Of a `level_table`."""
    table = table.assign(
        line=charts.row_names(table, "method", "view"), panel=charts.row_names(table, *ROW)
    )
    return charts.lines(table, "level", "Accuracy (%)", "line", "panel")


@titled("The gap in parts", "The gap is the part to the right of 0, less the part to its left.")
def parts(table: DataFrame) -> Any:
    """Of `gap_parts`."""
    shares = table.set_index(charts.row_names(table, *ROW))[["image_only", *PARTS[:3]]]
    return charts.stacked_bars(shares, "Percent of pairs", -100 * shares.image_only.to_numpy())


@titled("True boxes and the model's", "The model's are shown as the scoring protocol read them.")
def boxes(trials: DataFrame) -> Any:
    """Of results with boxes. With no image they are on a blank frame."""
    from PIL import Image, ImageOps

    names = [
        f"{t.task}: {t.problem}: {points(t.score, '%') or 'no score'}" for t in trials.itertuples()
    ]
    for axes, trial in zip(charts.panels(names, 1.7, 2.2), trials.to_dict("records"), strict=True):
        kinds = ("true", "-C0", trial["truth"]), ("model's", "--C1", trial["answer"] or [])
        for name, style, own in kinds:
            for x1, y1, x2, y2 in own[:50]:
                axes.plot([x1, x2, x2, x1, x1], [y1, y1, y2, y2, y1], style, label=name)
        width, height = trial.get("image_size") or axes.dataLim.max * 1.1
        with suppress(AttributeError, OSError), Image.open(trial["image"]) as picture:
            picture.thumbnail((1200, 1200))
            axes.imshow(ImageOps.exif_transpose(picture), "gray", extent=(0, width, height, 0))
        axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal", xticks=[], yticks=[])
    return charts.legend(axes)
