"""Which figures a report has. Models that would crowd one figure go on to further pages."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from isokit.core import Image, InputError, digest
from isokit.files import safe_name
from isokit.loaders import images, visreason
from isokit.reports import figures
from isokit.reports.accuracy import by_name
from isokit.reports.figures import diagnosis
from isokit.reports.figures.files import Drawing
from isokit.reports.figures.visreason import cot_differences
from isokit.reports.gaps import gaps_of, side_by_side
from isokit.runs.plans import Plan

BOXES_SHOWN = 3
# The most models in one figure, where each has a row, a panel or a colour.
ROWS, PANELS, COLOURS = 30, 15, 6
_OUTCOME = ["model", "method", "modality", "status", "score"]


def _pages(models: Iterable[str], most: int) -> Iterator[tuple[str, list[str]]]:
    """Even shares of the models, each with the end of its file's name."""
    names = np.array([*dict.fromkeys(models)], dtype=object)
    for n, page in enumerate(np.array_split(names, math.ceil(names.size / most) or 1), 1):
        if page.size:
            yield f"_page{n}" * (n > 1), [*page]


def _share(models: Sequence[str], total: int) -> str:
    return f"This page has {len(models)} of {total} models." * (len(models) < total)


def _paged(
    name: str, draw: Callable[[pd.DataFrame], Figure], data: pd.DataFrame, most: int = ROWS
) -> Iterator[Drawing]:
    total = data["model"].nunique()
    for end, models in _pages(sorted(data["model"].unique(), key=by_name), most):
        yield Drawing(name + end, draw, data[data["model"].isin(models)], _share(models, total))


def _with_images(trials: pd.DataFrame, data: str) -> pd.DataFrame:
    """An import holds no images. With `data`, they come from the same questions there."""
    if data == "generated" or trials["image"].notna().all():
        return trials
    names, rows = [*trials["task"].unique()], trials["row"].max() + 1
    try:
        pictures = {
            (task.name, problem.id, problem.question): images.prepare(part.load())
            for task in visreason.load(data, names, rows)
            for problem in task.problems
            for part in problem.views["image"][:1]
            if isinstance(part, Image)
        }
    except InputError as error:
        print(f"Note: boxes are drawn without their images. {error}")
        return trials
    found = [
        pictures.get(key)
        for key in zip(trials["task"], trials["problem"], trials["question"], strict=True)
    ]
    sizes = [p.size if p else size for p, size in zip(found, trials["image_size"], strict=True)]
    return trials.assign(image=[p and p.data for p in found], image_size=sizes)


def of_tables(
    tables: Mapping[str, pd.DataFrame], results: pd.DataFrame, data: str
) -> Iterator[Drawing]:
    """`data` is where an import's images may be found."""
    if "gaps" in tables:
        yield from _paged("forest", figures.forest, tables["gaps"])
    if "accuracy" in tables:  # the renderings have a figure of their own
        views = tables["accuracy"].query("method != 'rerendered'")
        yield from _paged("heat_map", figures.heat_map, views)
    if "visreason_classes" in tables:
        classes = tables["visreason_classes"]
        most = ROWS // classes["method"].nunique()
        yield from _paged("visreason_classes", figures.classes, classes, most)
    if "paper_table1" in tables:
        table = tables["paper_table1"].drop(columns="Random guess")
        for end, models in _pages(table.columns[2:], PANELS):
            page = table[[*table.columns[:2], *models]]
            yield Drawing(f"paper_radars{end}", figures.paper_radars, page)
    yield from _paged("outcomes", figures.outcomes, results[_OUTCOME])
    if "visreason_classes" in tables:
        in_both = results["model"].isin(cot_differences(results)["model"])
        yield from _paged("cot_against_nocot", figures.cot_against_nocot, results[in_both])
    boxes = results[results["convention"].notna()]
    for (model, method), trials in boxes.groupby(["model", "method"]):
        shown = _with_images(trials.groupby("task").head(BOXES_SHOWN), data)
        yield Drawing(f"boxes_{_file_name(model, boxes)}_{method}", figures.boxes, shown)


def _file_name(model: str, results: pd.DataFrame) -> str:
    """`a/b` and `a:b` have the same safe name, and each needs a file."""
    name = safe_name(model)
    alike = [m for m in results["model"].unique() if safe_name(m).casefold() == name.casefold()]
    return name if len(alike) == 1 else f"{name}_{digest(model)[:6]}"


def _made(figure: Figure, _: pd.DataFrame) -> Figure:
    return figure


def of_diagnosis(results: pd.DataFrame) -> Iterator[Drawing]:
    total = results["model"].nunique()
    for end, models in _pages(sorted(results["model"].unique(), key=by_name), COLOURS):
        own = results[results["model"].isin(models)]
        for name, figure in diagnosis.figures(own):
            data, note = own.drop(columns=["reply", "question"]), _share(models, total)
            yield Drawing(name + end, partial(_made, figure), data, note, name == "levels")


def radars(
    results: pd.DataFrame, plans: Sequence[Plan], top: Path
) -> Iterator[tuple[Path, Drawing]]:
    """IsoBench-Eval's four plots, each with the place where that tool puts it."""
    folders = {
        p.model: p.folder for p in plans if (p.benchmark, p.method) == ("isobench", "direct")
    }
    both = side_by_side(results[results["benchmark"] == "isobench"])
    for by, kind in (("task", "detailed"), ("domain", "macro")) * bool(folders):
        gaps = gaps_of(both, by)
        for page in _paged(
            f"models_{kind}_comparison_radar", figures.comparison_radar, gaps, PANELS
        ):
            yield top / f"{page.name}.png", page
        for model, rows in gaps.groupby("model"):
            drawing = Drawing(f"{_file_name(model, gaps)}_{kind}_radar", figures.model_radar, rows)
            yield top / folders[model] / f"{safe_name(model)}_{kind}_radar.png", drawing
