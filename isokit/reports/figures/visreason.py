"""VisReason's figures: scores by class, cot against nocot, and boxes on their images."""

from __future__ import annotations

import io
import math
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from PIL import Image as Pillow

from isokit.reports import stats
from isokit.reports.accuracy import by_problem, class_table
from isokit.reports.figures.dots import difference_chart, dot_chart
from isokit.reports.figures.style import BLUE, RED, canvas, label, styled
from isokit.reports.formats import missing, points


def _protocols(table: pd.DataFrame) -> str:
    return (
        f"Protocol: {', '.join(filter(None, table['protocol'].dropna().unique())) or 'not judged'}."
    )


@styled
def classes(table: pd.DataFrame) -> Figure:
    """The scores of a `class_table`. A box class has a second row, for the other protocol."""
    covered = table[table["class"] == "average"].set_index(["model", "method"])["classes"]
    runs = [
        f"{model}, {method}"
        + f" ({covered[model, method]} of 10 classes)" * int(covered[model, method] < 10)
        for model, method in zip(table["model"], table["method"], strict=True)
    ]
    rows = []
    for row in table.assign(run=runs).to_dict("records"):
        rows.append(row)
        other = "corrected" if row["protocol"] == "reference" else "reference"
        if not missing(row[other]):
            low, high = stats.wilson(row[other] * row["scored"], row["scored"])
            name = f"{row['class']} ({other})"
            rows.append(row | {"class": name, "score": row[other], "low": low, "high": high})
    table = pd.DataFrame(rows)
    note = (
        f"{_protocols(table)} Bars are 95% intervals. The average is unweighted. Blank: no score."
    )
    figure = dot_chart(
        table, ("run", "class", "score"), "VisReason by class", note, "Score (percent)"
    )
    figure.axes[0].set_xlim(-2, 102)
    return figure


def cot_differences(results: pd.DataFrame) -> pd.DataFrame:
    """cot minus nocot on the questions scored under both, by class and pooled."""
    usable = class_table(results).dropna(subset="score")
    rows = []
    for model, own in usable[usable["class"] != "average"].groupby("model", sort=False):
        names = [
            name for name, count in own["class"].value_counts(sort=False).items() if count == 2
        ]
        trials = results[(results["model"] == model) & results["task"].isin(names)]
        cot, nocot = (by_problem(trials[trials["method"] == m])["score"] for m in ("cot", "nocot"))
        differences = (cot - nocot).dropna()
        tasks = differences.index.get_level_values(0)
        for name in [*names, "All"] * bool(names):
            group = differences if name == "All" else differences[tasks == name]
            rows.append((model, name, group.mean(), *stats.paired_interval(group)))
    return pd.DataFrame(rows, columns=["model", "class", "difference", "low", "high"])


@styled
def cot_against_nocot(results: pd.DataFrame) -> Figure:
    table = cot_differences(results)
    note = f"{_protocols(results)} Bars are paired 95% intervals. All pools the questions."
    title, unit = "Does reasoning in steps help?", "cot minus nocot (points)"
    return difference_chart(table, ("model", "class", "difference"), title, note, unit)


def _draw_boxes(axes: Any, trial: Any) -> None:
    given = trial.answer if isinstance(trial.answer, list) else []
    size = trial.image_size or [
        max(box[i] for box in [*trial.truth, *given, [1] * 4]) * 1.1 for i in (2, 3)
    ]
    if isinstance(trial.image, bytes) or (not missing(trial.image) and Path(trial.image).exists()):
        with Pillow.open(
            io.BytesIO(trial.image) if isinstance(trial.image, bytes) else trial.image
        ) as picture:
            picture.thumbnail((1200, 1200))
            axes.imshow(picture, extent=(0, size[0], size[1], 0))
    else:
        axes.set_xlabel("image not at hand", fontsize=7.5, color="0.4")
    halo = [withStroke(linewidth=3, foreground="white")]
    for found, colour, dashes in ((trial.truth, BLUE, "-"), (given[:50], RED, "--")):
        for x1, y1, x2, y2 in found:
            look: dict[str, Any] = {
                "edgecolor": colour,
                "linestyle": dashes,
                "linewidth": 1.5,
                "path_effects": halo,
            }
            axes.add_patch(Rectangle((x1, y1), x2 - x1, y2 - y1, fill=False, **look))
    axes.set(xlim=(0, size[0]), ylim=(size[1], 0), xticks=[], yticks=[], aspect="equal")
    axes.spines[:].set(visible=True, color="0.7")
    both = (points(score) or "–" for score in (trial.score_reference, trial.score_corrected))
    scores = "reference {}, corrected {}".format(*both)
    none = " (no box given)" * (not given)
    axes.set_title(f"{label(f'{trial.task}, {trial.problem}{none}', 40)}\n{scores}", fontsize=8)


@styled
def boxes(trials: pd.DataFrame) -> Figure:
    """Box trials of `load_results`, each on its image: true boxes solid, the model's dashed."""
    columns = 2 if len(trials) == 4 else min(3, len(trials))
    rows = math.ceil(len(trials) / columns)
    title = ", ".join([*trials["model"].unique(), *trials["method"].unique()])
    note = f"{_protocols(trials)} The model's boxes are shown as that protocol reads them."
    figure = canvas(max(6.5, 3 * columns), 1.1 + 2.5 * rows, title, note)
    panels = figure.subplots(rows, columns, squeeze=False).ravel()
    for axes, trial in zip(panels, trials.itertuples(), strict=False):
        _draw_boxes(axes, trial)
    for axes in panels[len(trials) :]:
        axes.set_axis_off()
    lines = [Line2D([], [], color=BLUE), Line2D([], [], color=RED, linestyle="--")]
    figure.legend(lines, ["True", "Model"], loc="outside right center")
    return figure
