"""Radar plots, as the IsoBench paper and its tool have them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from isokit.benchmarks.isobench.paper import OURS, PARTIAL
from isokit.benchmarks.isobench.tasks import CITATION, DOMAINS, TASKS
from isokit.reports import charts
from isokit.reports.figures import titled
from isokit.reports.formats import points
from isokit.reports.look import COLOURS, captioned, current

MOST_MODELS = 4
RINGS = "The centre is 0%, and each ring adds 25 points. A blank has no score."
LABELS = "Labels give text / image accuracy in percent."
CLOCKWISE = ("Math", "Science", "Game", "Algorithm")
_SIDES: dict[str, Any] = {
    "text": {"color": COLOURS[1], "marker": "s", "linestyle": "-"},
    "image": {"color": COLOURS[0], "marker": "o", "linestyle": "--"},
}


def _radar(
    axes: Any, names: Sequence[str], lines: Sequence[tuple[pd.Series, dict[str, Any]]]
) -> None:
    """No text stands inside it, so that no line runs through a label."""
    spokes, circle = (
        np.exp(1j * np.pi * (0.5 - 2 * np.arange(len(names)) / len(names))),
        np.exp(2j * np.linspace(0, np.pi)),
    )
    web = np.concatenate(
        [[*(circle * ring), np.nan] for ring in (0.25, 0.5, 0.75, 1)] + [[0, end] for end in spokes]
    )
    axes.plot(web.real, web.imag, color="0.8", linewidth=0.6)
    for end, name in zip(spokes, names, strict=True):
        across = "center" if abs(end.real) < 0.1 else "left" if end.real > 0 else "right"
        up = "center" if abs(end.imag) < 0.5 else "bottom" if end.imag > 0 else "top"
        axes.text(
            1.07 * end.real, 1.07 * end.imag, name, ha=across, va=up, ma="center", in_layout=False
        )
    for shares, style in lines:
        corners = np.resize(spokes * shares.to_numpy(float), len(names) + 1)
        axes.plot(corners.real, corners.imag, markersize=3, **style)
    axes.set(xlim=(-2.2, 2.2), ylim=(-1.6, 1.6), aspect="equal")
    axes.set_axis_off()


def _one_each(scores: Mapping[str, pd.DataFrame]) -> Any:
    """A radar for each model, from its `text` and `image` shares."""
    width = (
        5.5 if len(scores) == 1 else 3.3 if max(map(len, scores.values())) > len(CLOCKWISE) else 2.4
    )
    width = min(width, current().width - 0.1) if current().is_paper else width
    for axes, (model, own) in zip(
        charts.panels([*scores], 0.75 * width, width), scores.items(), strict=True
    ):
        numbers = own[[*_SIDES]].map(lambda share: points(share) or "–").agg(" / ".join, axis=1)
        names = [f"{current().label(name)}\n{text}" for name, text in numbers.items()]
        _radar(
            axes,
            names,
            [(own[side], {"label": side.title(), **style}) for side, style in _SIDES.items()],
        )
        axes.set_title(current().label(model), fontweight="bold")
    return charts.legend(axes)


def _by_model(gaps: pd.DataFrame) -> dict[str, pd.DataFrame]:
    tasks = [task for task in TASKS if task in {*gaps["group"]}]
    spokes = CLOCKWISE if gaps["group"].isin(DOMAINS).all() else tasks if len(tasks) > 2 else TASKS
    scores = gaps.drop_duplicates(["model", "group"]).set_index("group")
    return {
        model: scores[scores["model"] == model].reindex([*spokes])
        for model in current().ordered(gaps["model"])
    }


@titled("Accuracy as text and as image", LABELS, RINGS)
def model_radar(gaps: pd.DataFrame) -> Any:
    """Of a `gap_table` by task or by domain, with a radar for each model."""
    return _one_each(_by_model(gaps))


@titled("Accuracy as text (solid) and as image (dashed)", RINGS)
def comparison_radar(gaps: pd.DataFrame) -> Any:
    """The first four models of a `gap_table`, on one plot."""
    look, scores = current(), dict(list(_by_model(gaps).items())[:MOST_MODELS])
    (axes,), marks, lines = charts.panels([None], 4.2), look.marks([*scores]), []
    for model, own in scores.items():
        lines += [(own["text"], {"label": look.label(model, 45), **marks[model]})]
        lines += [(own["image"], {"linestyle": "--", "markerfacecolor": "white", **marks[model]})]
    _radar(axes, [*map(look.label, own.index)], lines)
    return charts.legend(axes)


@titled(
    "IsoBench: the image and the best text view",
    LABELS,
    RINGS,
    f"The paper's models are cited from {CITATION}.",
)
def paper_radars(table1: pd.DataFrame) -> Any:
    """Of the table `paper_table1`."""
    table = (
        table1.set_index(["domain", "representation"]).drop(columns="Random guess", errors="ignore")
        / 100
    )
    is_image = table.index.get_level_values(1) == "image"
    text, image = (
        table[rows].groupby(level=0).max().reindex(CLOCKWISE) for rows in (~is_image, is_image)
    )
    figure = _one_each(
        {model: pd.DataFrame({"text": text[model], "image": image[model]}) for model in table}
    )
    return captioned(
        figure, "", [note for note in (OURS, PARTIAL) if any(note[0] in model for model in table)]
    )
