"""The forest plot of gaps, the heat map of task by view, and the chart of outcomes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import seaborn
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from isokit.reports.figures import style
from isokit.reports.figures.style import canvas, label, legend_below, look, styled


def dots(axes: Axes, table: pd.DataFrame, series: str, group: str, value: str) -> None:
    """A row for each group, and in it a dot with its interval for each series, in percent."""
    groups = list(dict.fromkeys(table[group]))
    groups.sort(key=lambda name: name in ("All", "average"))
    names = list(dict.fromkeys(table[series]))
    for place, name in enumerate(names):
        rows = table[table[series] == name].dropna(subset=value)
        y = np.array([*map(groups.index, rows[group])]) + 0.7 * ((place + 0.5) / len(names) - 0.5)
        axes.hlines(
            y, 100 * rows["low"], 100 * rows["high"], color=look(place)["color"], linewidth=1.4
        )
        axes.plot(
            100 * rows[value], y, linestyle="none", markersize=5, clip_on=False, **look(place)
        )
        if "fragile" in rows:
            weak = rows["fragile"].to_numpy(bool)
            axes.plot(
                100 * rows[value][weak],
                y[weak],
                linestyle="none",
                markersize=5,
                markerfacecolor="white",
                **look(place),
            )
    for row in range(0, len(groups), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0, linewidth=0)
    axes.set_yticks(range(len(groups)), [label(name, 30) for name in groups])
    axes.set_ylim(len(groups) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    legend_below(axes, [Line2D([], [], **look(place)) for place in range(len(names))], names)


def dots_height(table: pd.DataFrame, series: str, group: str) -> float:
    count = table[series].nunique()
    return 1.7 + 0.18 * count + table[group].nunique() * (0.2 + 0.09 * count)


@styled
def forest(gaps: pd.DataFrame) -> Figure:
    """Each gap of a `gap_table` with its interval. A group with no pair is left blank."""
    notes = ["Bars are 95% intervals, over the problems scored on both sides."]
    notes += ["Hollow: trials with no clear answer could change the conclusion."] * int(
        (gaps["fragile"] & gaps["gap"].notna()).any()
    )
    notes += ["Blank: no pairs."] * int(gaps["gap"].isna().any())
    notes += ["The best text view is optimistic."] * int(gaps["optimistic"].any())
    figure = canvas(
        6.5,
        dots_height(gaps, "model", "group"),
        "How much better is text than the image?",
        " ".join(notes),
    )
    axes = figure.subplots()
    dots(axes, gaps, "model", "group", "gap")
    axes.axvline(0, color="0.3", linewidth=0.8)
    if gaps["gap"].isna().all():
        axes.set_xlim(-100, 100)
    axes.set_xlabel("Text minus image accuracy (points)")
    return figure


@styled
def heat_map(accuracy: pd.DataFrame) -> Figure:
    """The scores of an `accuracy_table`, task by view, with a panel for each model."""
    direct = accuracy["method"] == "direct"
    table = accuracy.assign(
        view=accuracy["view"].where(direct, accuracy["method"] + ": " + accuracy["view"])
    )
    tasks = list(dict.fromkeys(table["task"]))
    views = sorted(dict.fromkeys(table["view"]), key=lambda view: (":" in view, view != "image"))
    models = list(table.groupby("model"))
    slanted = max(map(len, views)) > 11
    height = 0.8 + len(models) * (0.7 + 0.7 * slanted + 0.27 * len(tasks))
    figure = canvas(
        max(6.5, 2.8 + 0.78 * len(views) / (1 + slanted / 2)),
        height,
        "Accuracy by task and view",
        "Percent of scored problems. Blank: not run, or no trial scored.",
    )
    panels = figure.subplots(len(models), squeeze=False)[:, 0]
    for axes, (model, rows) in zip(panels, models, strict=True):
        grid = 100 * rows.pivot(index="task", columns="view", values="score").reindex(
            index=tasks, columns=views
        )
        seaborn.heatmap(
            grid.astype(float),
            ax=axes,
            vmin=0,
            vmax=100,
            cmap="cividis",
            annot=True,
            fmt=".1f",
            linewidths=1,
            cbar=False,
        )
        axes.set_xticks(
            np.arange(len(views)) + 0.5,
            map(label, views),
            rotation=35 * slanted,
            ha="right" if slanted else "center",
        )
        axes.set_yticks(
            np.arange(len(tasks)) + 0.5, [label(task, 30) for task in tasks], rotation=0
        )
        axes.set(xlabel="", ylabel="", title=label(model, 55))
        axes.tick_params(length=0)
    figure.colorbar(
        panels[0].collections[0], ax=panels, fraction=0.04, aspect=25
    ).outline.set_visible(False)
    return figure


_OUTCOMES = {
    "right": (style.BLUE, ""),
    "wrong": (style.ORANGE, ""),
    "no_answer": (style.SKY, "////"),
    "truncated": (style.PINK, "...."),
    "refused": (style.GREEN, "xxxx"),
    "failed": ("0.25", ""),
    "unjudged": ("0.8", "\\\\\\\\"),
}


@styled
def outcomes(results: pd.DataFrame) -> Figure:
    """What became of every trial, for each model and side. Part credit is split."""
    side = results["modality"].where(results["method"] == "direct", results["method"])
    right = results["score"].fillna(0)
    rest = results["status"].replace("answered", "wrong")
    shares = pd.DataFrame(
        {name: right if name == "right" else (1 - right) * (rest == name) for name in _OUTCOMES}
    )
    grouped = shares.groupby([results["model"], side])
    means, sizes = grouped.mean(), grouped.size()
    names = [
        f"{label(model, 32)}\n{label(kind)}, {size:,} trials"
        for (model, kind), size in sizes.items()
    ]
    lines = max(name.count("\n") + 1 for name in names)
    figure = canvas(6.5, 1.7 + (0.15 + 0.16 * lines) * len(means), "What became of each trial")
    axes, left = figure.subplots(), np.zeros(len(means))
    looks: dict[str, dict[str, Any]] = {
        name: {"facecolor": c, "hatch": h, "edgecolor": "white", "linewidth": 0}
        for name, (c, h) in _OUTCOMES.items()
    }
    for name, own in looks.items():
        axes.barh(range(len(means)), 100 * means[name], left=left, height=0.65, **own)
        left += 100 * means[name].to_numpy()
    axes.set_yticks(range(len(means)), names)
    axes.set(xlim=(0, 100), ylim=(len(means) - 0.5, -0.5), xlabel="Percent of trials")
    words = [{"no_answer": "unreadable", "truncated": "cut off"}.get(name, name) for name in looks]
    legend_below(axes, [Patch(**own) for own in looks.values()], words, columns=4)
    return figure
