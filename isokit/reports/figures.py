"""The standard figures. Each takes a DataFrame, and returns a matplotlib figure."""

import contextlib
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pandas import DataFrame

from isokit.reports import charts
from isokit.reports.contrasts import checkpoint_table
from isokit.reports.diagnosis import PARTS
from isokit.reports.formats import points
from isokit.reports.look import COLOURS, captioned, current
from isokit.reports.pairing import SIDES, TROUBLES, caveats

__all__ = ["boxes", "checkpoints", "contrasts", "controls", "forest", "heat_map", "levels"]
__all__ += ["methods", "outcomes", "parts", "renderings"]
Draw = Callable[[DataFrame], Any]
INTERVALS = "Bars are 95% intervals."
BANDS = "Bands are 95% intervals."


@dataclass(frozen=True)
class Drawing:
    """A figure that `draw(data)` will make. A reference tool's has its `place` in `output_dir`."""

    name: str
    draw: Draw
    data: Any
    place: str = ""
    caption: str = ""


def titled(title: str, *notes: str) -> Callable[[Draw], Draw]:
    """Draw in the current look, with this title, and with the caveats of the data."""

    def decorate(draw: Draw) -> Draw:
        @functools.wraps(draw)
        def with_words(table: DataFrame) -> Any:
            own = caveats(table) if "status" in table else table.attrs.get("caveats", ())
            with current():
                return captioned(draw(table), title, [*notes, *own])

        return with_words

    return decorate


@titled("The gap between text and image", INTERVALS, "To the right of the line, text was easier.")
def forest(gaps: DataFrame) -> Any:
    """Of a `gap_table`."""
    if gaps.duplicated(["model", "group"]).any():
        gaps = gaps.assign(group=charts.row_names(gaps, "group", "image_view"))
    return charts.dots(gaps, "gap", "Gap, in points")


@titled("", INTERVALS)
def contrasts(table: DataFrame) -> Any:
    """Of one `contrast`, or of several with a column `contrast` that names each."""
    table = table.assign(contrast=table.get("contrast", "a minus b"))
    names, axis = table.contrast.unique(), "Difference, in points"
    if len(names) == 1:
        title = f"Paired differences: {current().named(names[0])}"
        return captioned(charts.dots(table, "difference", axis), title)
    # Unless each contrast is of the same models, a row names its own.
    colour = "model" if table.groupby("model").contrast.nunique().min() == len(names) else ""
    rows = charts.row_names(table, "contrast", "group", colour and "contrast" or "model")
    figure = charts.dots(table.assign(group=rows), "difference", axis, colour=colour)
    return captioned(figure, "Paired differences")


@titled("Accuracy, in percent", "A blank has no score.")
def heat_map(accuracy: DataFrame) -> Any:
    """Of an `accuracy_table`."""
    import seaborn

    accuracy = charts.runs(accuracy[accuracy.method_kind != "transcript"])
    for axes, grid in charts.grid_panels(accuracy.pivot_table("score", "run", "group", sort=False)):
        options = {"cmap": "cividis", "vmin": 0, "vmax": 100, "annot": True, "fmt": ".0f"}
        seaborn.heatmap(100 * grid, ax=axes, cbar=False, **options)
    return axes.figure.figure


@titled("What became of the trials")
def outcomes(trials: DataFrame) -> Any:
    """Of results. A partial score is partly right and partly wrong."""
    trials = charts.runs(trials)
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
    line, panel = (
        charts.row_names(table, "method", "view"),
        charts.row_names(table, "model", "group"),
    )
    return charts.lines(
        table.assign(line=line, panel=panel), "level", "Accuracy (%)", "line", "panel"
    )


@titled("The gap in parts", "The gap is misread, reasoned wrong and cannot tell, less image only.")
def parts(table: DataFrame) -> Any:
    """Of `gap_parts`."""
    shares = table.set_index(charts.row_names(table, "model", "group"))[PARTS]
    return charts.stacked_bars(shares, "Percent of pairs")


@titled("True boxes and the model's", "The model's are shown as the scoring protocol read them.")
def boxes(trials: DataFrame) -> Any:
    """Of results with boxes. With no image they are on a blank frame."""
    from PIL import Image, ImageOps

    names = [
        f"{t.task}: {t.problem}: {points(t.score, '%') or 'no score'}" for t in trials.itertuples()
    ]
    for axes, trial in zip(charts.panels(names, 1.7, 2.2), trials.to_dict("records"), strict=True):
        kinds = {"true": trial["truth"], "model's": (trial["answer"] or [])[:50]}
        for (name, own), colour, dashes in zip(kinds.items(), COLOURS, ("-", "--"), strict=False):
            for x1, y1, x2, y2 in own:
                axes.plot([x1, x2, x2, x1, x1], [y1, y1, y2, y2, y1], dashes, c=colour, label=name)
        width, height = trial.get("image_size") or axes.dataLim.max * 1.1
        with contextlib.suppress(AttributeError, OSError), Image.open(trial["image"]) as picture:
            picture.thumbnail((1200, 1200))
            axes.imshow(
                ImageOps.exif_transpose(picture).convert("RGB"), extent=(0, width, height, 0)
            )
        axes.set(xlim=(0, width), ylim=(height, 0), xticks=[], yticks=[], aspect="equal")
        axes.spines[:].set(visible=True, color="0.7")
    return charts.legend(axes)
