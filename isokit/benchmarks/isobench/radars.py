"""Radar plots, as the IsoBench paper and its tool have them."""

from typing import Any

import numpy as np
from pandas import DataFrame

from isokit.benchmarks.isobench.tasks import DOMAINS, TASKS
from isokit.reports import charts
from isokit.reports.figures import titled
from isokit.reports.formats import points
from isokit.reports.look import current
from isokit.reports.pairing import SIDES

RINGS = "The centre is 0%, and each ring adds 25 points. A blank has no score."
LABELS = "Labels give text/image accuracy in percent."
CLOCKWISE = ["Math", "Science", "Game", "Algorithm"]


def _spokes(count: int) -> Any:
    """Their ends as complex numbers, clockwise from the top, and the first one again."""
    return 1j * np.exp(-2j * np.linspace(0, np.pi, count + 1))


def _radars(titles: list, spokes: int) -> list:
    """Axes with a web each, and with room around it for labels."""
    look = current()
    least, side = (14.5 * look.em, 4.3 * look.em) if spokes == len(DOMAINS) else (3.2, 0.75)
    radius = (least if len(titles) > 1 else min(look.width, 4.8)) / 2 - side
    every = charts.panels(titles, 2.2 * radius + 5.4 * look.em, least)
    wide, tall = 1 + side / radius, 1.1 + 2.6 * look.em / radius
    for axes in every:
        for web in (np.outer(_spokes(60), [0.25, 0.5, 0.75, 1]), np.outer([0, 1], _spokes(spokes))):
            axes.plot(web.real, web.imag, color="0.8", linewidth=0.6)
        axes.set(xlim=(-wide, wide), ylim=(-tall, tall), aspect="equal")
        axes.set_axis_off()
        axes.title.set_fontweight("bold")
    return every


def _draw(axes: Any, scores: DataFrame, labels: Any, marks: list, size: Any = None) -> None:
    """No text stands inside the web, so that no line runs through a label."""
    ends = _spokes(len(scores))
    for side, mark, dashes in zip(SIDES, marks, ({}, {"ls": "--", "mfc": "white"}), strict=True):
        corners = ends * np.resize(scores[side], len(ends))
        axes.plot(corners.real, corners.imag, ms=3, **mark, **dashes)
    for end, label in zip(1.1 * ends, labels, strict=False):
        across = ("center", "left", "right")[int(np.sign(round(end.real, 2)))]
        up = ("center", "bottom", "top")[round(end.imag / 1.2)]
        axes.text(
            end.real, end.imag, label, ha=across, va=up, ma="center", size=size, in_layout=False
        )


def _by_model(gaps: DataFrame) -> tuple[list, dict]:
    """The names of the spokes, and each model's rows along them."""
    spokes = [task for task in TASKS if task in {*gaps.group}]
    if len(spokes) < 3:
        spokes = CLOCKWISE if gaps.group.isin(DOMAINS).any() else [*TASKS]
    rows, look = gaps.set_index("group"), current()
    scores = {
        model: rows[rows.model == model].reindex(spokes) for model in look.ordered(gaps.model)
    }
    return [look.label(name, 1) for name in spokes], scores


@titled("Accuracy as text and as image", LABELS, RINGS)
def model_radar(gaps: DataFrame) -> Any:
    """Of a `gap_table` by task or by domain, with a radar for each model."""
    names, scores = _by_model(gaps)
    marks = [current().mark(side, SIDES) for side in SIDES]
    for axes, own in zip(_radars([*scores], len(names)), scores.values(), strict=True):
        numbers = own[SIDES].map(points).replace("", "–").to_numpy()
        labels = map("{}\n{}/{}".format, names, *numbers.T)
        _draw(axes, own, labels, marks, 7 if len(scores) > 1 else None)
    return charts.legend(axes)


@titled("Accuracy as text (solid) and as image (dashed)", "It shows four models at most.", RINGS)
def comparison_radar(gaps: DataFrame) -> Any:
    """The first four models of a `gap_table`, on one plot."""
    names, scores = _by_model(gaps)
    (axes,) = _radars([""], len(names))
    for model in [*scores][:4]:
        mark = current().mark(model, [*scores])
        _draw(axes, scores[model], names, [mark, mark | {"label": None}])
        names = []  # once is enough
    return charts.legend(axes)


def by_domain(table1: DataFrame) -> DataFrame:
    """The table `paper_table1` in the form of a `gap_table`, with each domain's best text view."""
    cells = table1.drop(columns="Random guess").melt(["domain", "representation"], var_name="model")
    sides = np.where(cells.representation == "image", "image", "text")
    best = cells.pivot_table("value", ["model", "domain"], sides, "max", sort=False) / 100
    table = best.reset_index(names=["model", "group"])
    table.attrs = {"caveats": ["Text is a domain's best view.", *table1.attrs.get("caveats", ())]}
    return table


def paper_radars(table1: DataFrame) -> Any:
    """Of the table `paper_table1`."""
    return model_radar(by_domain(table1))
