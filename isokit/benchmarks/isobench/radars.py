"""Radar plots, as the IsoBench paper and its tool have them."""

from typing import Any

import numpy as np
import pandas as pd
from pandas import DataFrame

from isokit.benchmarks.isobench.tasks import DOMAINS, TASKS
from isokit.reports import charts
from isokit.reports.figures import titled
from isokit.reports.formats import points
from isokit.reports.look import current
from isokit.reports.pairing import SIDES

MOST_MODELS = 4
RINGS = "The centre is 0%, and each ring adds 25 points. A blank has no score."
LABELS = "Labels give text/image accuracy in percent."
CLOCKWISE = ["Math", "Science", "Game", "Algorithm"]


def _radars(titles: list[Any], scores: DataFrame, names: Any) -> list[Any]:
    """Axes with a web each. No text stands inside one, so that no line runs through a label."""
    look, is_small = current(), len(scores) == len(CLOCKWISE)
    font = 5 + look.em * 20 if len(titles) > 1 or look.is_paper else 10
    side = font / 72 * (4.6 if is_small else 7)  # the inches of a label beside the web
    columns = min(len(titles), max(1, look.width // (14 * look.em if is_small else 3.2)))
    radius = min(look.width / columns / 2 - side - 0.05, 1.8)
    height = 2.2 * radius + font / 12
    every = charts.panels(titles, height, look.width / columns - 0.01)
    spokes, circle = _spokes(len(scores)), _spokes(60)
    web = np.concatenate(
        [
            *(np.append(circle * n / 4, np.nan) for n in range(1, 5)),
            spokes.repeat(2) * np.resize([0, 1], 2 * len(spokes)),
        ]
    )
    for axes, own in zip(every, names, strict=True):
        axes.plot(web.real, web.imag, color="0.8", linewidth=0.6)
        for end, name in zip(1.1 * spokes, own, strict=False):
            across = ("right", "center", "left")[int(np.sign(round(end.real, 2))) + 1]
            up = ("top", "center", "bottom")[round(end.imag / 1.2) + 1]
            text = "\n".join(look.label(line, 0.9) for line in name)
            axes.text(
                end.real, end.imag, text, ha=across, va=up, ma="center", size=font, in_layout=False
            )
        wide, tall = 1 + side / radius, height / 2 / radius
        axes.set(xlim=(-wide, wide), ylim=(-tall, tall), aspect="equal")
        axes.set_axis_off()
    return every


def _spokes(count: int) -> np.ndarray:
    """Their ends as complex numbers, clockwise from the top, and the first one again."""
    return 1j * np.exp(-2j * np.linspace(0, np.pi, count + 1))


def _line(axes: Any, shares: pd.Series, side: str, mark: dict[str, Any]) -> None:
    corners = _spokes(len(shares)) * np.resize(shares, len(shares) + 1)
    dashes = {"ls": "--", "mfc": "white"} if side == "image" else {}
    axes.plot(corners.real, corners.imag, **mark | dashes | {"ms": 3})


def _by_model(gaps: DataFrame) -> dict[str, DataFrame]:
    spokes = [task for task in TASKS if task in {*gaps.group}]
    if len(spokes) < 3:
        spokes = CLOCKWISE if gaps.group.isin(DOMAINS).any() else [*TASKS]
    scores = gaps.drop_duplicates(["model", "group"]).set_index("group")
    return {m: scores[scores.model == m].reindex(spokes) for m in current().ordered(gaps.model)}


@titled("Accuracy as text and as image", LABELS, RINGS)
def model_radar(gaps: DataFrame) -> Any:
    """Of a `gap_table` by task or by domain, with a radar for each model."""
    scores = _by_model(gaps)
    numbers = (own[SIDES].map(lambda share: points(share) or "–") for own in scores.values())
    names = [own.agg("/".join, axis=1).items() for own in numbers]
    for axes, own in zip(
        _radars([*scores], [*scores.values()][0], names), scores.values(), strict=True
    ):
        for side in SIDES:
            _line(axes, own[side], side, current().mark(side, SIDES))
    return charts.legend(axes)


@titled("Accuracy as text (solid) and as image (dashed)", "It shows four models at most.", RINGS)
def comparison_radar(gaps: DataFrame) -> Any:
    """The first four models of a `gap_table`, on one plot."""
    scores = dict([*_by_model(gaps).items()][:MOST_MODELS])
    first = [*scores.values()][0]
    (axes,) = _radars([""], first, [[[name] for name in first.index]])
    for model, own in scores.items():
        for side in reversed(SIDES):  # the legend takes the last
            _line(axes, own[side], side, current().mark(model, [*scores]))
    return charts.legend(axes)


def by_domain(table1: DataFrame) -> DataFrame:
    """The table `paper_table1` in the form of a `gap_table`, with each domain's best text view."""
    table = table1.drop(columns="Random guess").rename(columns={"domain": "group"})
    table = table.melt(["group", "representation"], var_name="model")
    is_image = table.representation == "image"
    table = table.assign(text=table.value.mask(is_image), image=table.value.where(is_image))
    table = (table.groupby(["model", "group"], sort=False)[SIDES].max() / 100).reset_index()
    table.attrs = {"caveats": ["Text is a domain's best view.", *table1.attrs.get("caveats", ())]}
    return table


def paper_radars(table1: DataFrame) -> Any:
    """Of the table `paper_table1`."""
    return model_radar(by_domain(table1))
