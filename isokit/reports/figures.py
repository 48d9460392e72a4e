"""The standard figures. Each takes a DataFrame, and returns a matplotlib figure."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from isokit.reports import charts
from isokit.reports.contrasts import checkpoint_table
from isokit.reports.diagnosis import PARTS
from isokit.reports.formats import points
from isokit.reports.look import captioned, current
from isokit.reports.pairing import SIDES, TROUBLES, caveats

Draw = Callable[[Any], Any]
INTERVALS = "Bars are 95% intervals."
OUTCOMES = ("right", "wrong", "partly right", *TROUBLES)


@dataclass(frozen=True)
class Drawing:
    """A figure that `draw(data)` will make. A reference tool's has its `place` in `output_dir`."""

    name: str
    draw: Draw
    data: Any
    place: str = ""


def titled(title: str, *notes: str) -> Callable[[Draw], Draw]:
    """Draw in the current look, with this title, and with the caveats of the data."""

    def decorate(draw: Draw) -> Draw:
        @functools.wraps(draw)
        def with_words(table: Any) -> Any:
            table = table if isinstance(table, pd.DataFrame) else table.data
            with current():
                return captioned(
                    draw(table), title, [*notes, *table.attrs.get("caveats", caveats(table))]
                )

        return with_words

    return decorate


@titled("The gap between text and image", INTERVALS, "To the right of the line, text was easier.")
def forest(gaps: pd.DataFrame) -> Any:
    """Of a `gap_table`."""
    is_apart = gaps.duplicated(["model", "group"], keep=False)
    groups = gaps["group"].mask(is_apart, gaps["group"].map(str) + ": " + gaps["image_view"])
    return charts.dots(gaps.assign(group=groups), "gap", axis="Text minus image, in points")


@titled("Paired differences", INTERVALS)
def contrasts(table: pd.DataFrame) -> Any:
    """Of one `contrast`, or of several with a column `contrast` that names each."""
    if "contrast" not in table or table["contrast"].nunique() == 1:
        name = current().named(table["contrast"].iloc[0]) if "contrast" in table else "a minus b"
        return charts.dots(table, "difference", axis=f"{name}, in points")
    return charts.dots(
        table.assign(group=charts.row_names(table, "group", "contrast")),
        "difference",
        axis="Points",
    )


@titled("Accuracy in each view, in percent", "A blank has no score.")
def heat_map(accuracy: pd.DataFrame) -> Any:
    """Of an `accuracy_table`."""
    accuracy = accuracy[accuracy["method_kind"] != "transcript"]
    rows = charts.row_names(accuracy, "model", "method", "modality")
    grid = accuracy.pivot_table("score", "group", rows, sort=False)
    return charts.heat_map(grid if len(grid) >= grid.shape[1] else grid.T)


@titled("What became of the trials")
def outcomes(trials: pd.DataFrame) -> Any:
    """Of results."""
    by_score = pd.cut(trials["score"], [-1, 0, 0.999, 1], labels=["wrong", "partly right", "right"])
    outcome = trials["status"].mask(
        (trials["status"] == "answered") | (trials["score"] > 0), by_score
    )
    runs = charts.row_names(trials, "model", "method", "modality")
    shares = pd.crosstab(runs, outcome, normalize="index").reindex(runs.unique())
    return charts.stacked_bars(shares.reindex(columns=OUTCOMES, fill_value=0), "Percent of trials")


@titled("Text, image and gap along training", "Bands are 95% intervals.")
def checkpoints(table: pd.DataFrame) -> Any:
    """Of a `checkpoint_table`, or of results with a numeric tag."""
    table = table if "series" in table else checkpoint_table(table)
    tag = table["tag"].iloc[0]
    parts = [
        table.assign(
            line=side, share=table[side], low=table[f"{side}_low"], high=table[f"{side}_high"]
        )
        for side in SIDES
    ]
    every = pd.concat([*parts, table.assign(line="gap", share=table["gap"])])
    return charts.lines(
        every.assign(**{tag: every["value"]}), tag, "share", "line", "series", "Percent"
    )


def _scores(table: pd.DataFrame, row: str) -> Any:
    return charts.dots(table, "score", row, panel="group", axis="Accuracy, in percent", zero=False)


@titled("Methods and controls", INTERVALS)
def methods(table: pd.DataFrame) -> Any:
    """Of a `method_table`."""
    return _scores(table, "method")


@titled(
    "Is the image used?",
    INTERVALS,
    "A model that looks scores lower when it is dropped or swapped.",
)
def controls(table: pd.DataFrame) -> Any:
    """Of a `method_table`: the controls that take the image away, or put another in its place."""
    return _scores(
        table[table["method"].str.match("image|dropped|swapped|conflict|shuffled")], "method"
    )


@titled("The same problems in other drawings", INTERVALS)
def renderings(table: pd.DataFrame) -> Any:
    """Of a `rendering_table`."""
    return _scores(table, "rendering")


@titled("Accuracy by level", "Bands are 95% intervals. Each level has other problems.")
def levels(table: pd.DataFrame) -> Any:
    """Of a `level_table`."""
    table = table.assign(
        line=charts.row_names(table, "method", "view"),
        panel=charts.row_names(table, "model", "group"),
    )
    return charts.lines(table, "level", "score", "line", "panel", "Accuracy, in percent")


@titled("The gap in parts", "The gap is the first three parts less the fourth.")
def parts(table: pd.DataFrame) -> Any:
    """Of `gap_parts`."""
    shares = table.set_index(charts.row_names(table, "model", "group"))[list(PARTS)]
    return charts.stacked_bars(shares, "Percent of pairs")


@titled("True boxes and the model's", "The model's are shown as the scoring protocol read them.")
def boxes(trials: pd.DataFrame) -> Any:
    """Of results with boxes."""
    names = trials["task"] + ", " + trials["problem"].map(str)
    for axes, name, (_, trial) in zip(
        charts.panels([*names], 2.3, 2.9), names, trials.iterrows(), strict=True
    ):
        given = trial["answer"] if isinstance(trial["answer"], list) else []
        charts.boxes_on_image(axes, trial["image"], trial.get("image_size"), trial["truth"], given)
        axes.set_title(f"{current().label(name)}\nscore {points(trial['score']) or 'unknown'}")
    return charts.legend(axes)
