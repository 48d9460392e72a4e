"""The parts that every report has. Notebooks 03 and 04 make the same ones, a cell at a time."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from isokit import registry
from isokit.benchmark import Selection
from isokit.core import InputError
from isokit.files import safe_name
from isokit.loaders import images
from isokit.reports import figures, tables
from isokit.reports.figures import Drawing
from isokit.reports.table import Table

BOXES_SHOWN = 3
# The figure of each table.
_FIGURES = {
    "gaps": ("forest", figures.forest),
    "contrasts": ("contrasts", figures.contrasts),
    "accuracy": ("heat_map", figures.heat_map),
    "checkpoints": ("checkpoints", figures.checkpoints),
    "methods_and_controls": ("methods_and_controls", figures.methods),
    "gap_parts": ("gap_parts", figures.parts),
    "renderings": ("renderings", figures.renderings),
    "levels": ("levels", figures.levels),
}


def every_table(report: Any) -> dict[str, Any]:
    results = report.results
    found = {
        "gaps": tables.gaps(results),
        "contrasts": tables.contrasts(report),
        "accuracy": tables.accuracy(results),
    }
    for column in report.group_by:
        found[f"gaps_by_{column}"] = tables.gaps(results, column)
        found[f"contrasts_by_{column}"] = tables.contrasts(report, column)
        found[f"accuracy_by_{column}"] = tables.accuracy(results, column)
    return found | {
        "gaps_by_model": tables.gaps(results, "all") if results["model"].nunique() > 1 else None,
        "gaps_by_domain": tables.gaps(results, "domain")
        if results["domain"].nunique() > 1
        else None,
        "gaps_by_view": tables.gaps_by_view(results),
        "models": tables.models(results, report.settings.baseline),
        "checkpoints": tables.checkpoints(results),
        **report.benchmark_tables(),
        "methods_and_controls": tables.methods_and_controls(results),
        "conflicts": tables.conflicts(results),
        "gap_parts": tables.gap_parts(results),
        "renderings": tables.renderings(results),
        "levels": tables.levels(results),
        "gaps_unflagged": tables.without_flagged(tables.gaps, results),
        "accuracy_unflagged": tables.without_flagged(tables.accuracy, results),
        "usage": tables.usage(report),
        "rescoring": tables.rescoring(report.changes),
        "verdict_differences": tables.verdict_differences(results),
    }


def figures_of(made: Mapping[str, Table], group_by: list[str]) -> Iterator[Drawing]:
    for end in ["", *(f"_by_{column}" for column in group_by)]:
        for table, (name, draw) in _FIGURES.items():
            if table + end in made:
                yield Drawing(name + end, draw, made[table + end].data)


def _with_images(trials: pd.DataFrame, data: Any) -> pd.DataFrame:
    """An import holds no images. They come from the same questions in `data`, if that has them."""
    if not isinstance(data, str) or data == "generated" or trials["image"].notna().all():
        return trials
    try:
        tasks = registry.find(trials["benchmark"].iloc[0]).load(
            Selection(data, [*trials["task"].unique()])
        )
        views = {(t.name, p.id, p.question): p.views["image"] for t in tasks for p in t.problems}
        found = [
            views.get(key)
            for key in zip(trials["task"], trials["problem"], trials["question"], strict=True)
        ]
        ready = [parts and images.prepare(parts[0].load()) for parts in found]  # type: ignore[union-attr]
    except InputError as error:
        print(f"Note: boxes are drawn without their images. {error}")
        return trials
    return trials.assign(
        image=[own and io.BytesIO(own.data) for own in ready],
        image_size=[own and own.size for own in ready],
    )


def boxes_by_model(results: pd.DataFrame, data: Any = "generated") -> Iterator[Drawing]:
    """For each model and method, the first few box trials of each task."""
    trials = results.dropna(subset="convention") if "convention" in results else results[:0]
    for (model, method), own in trials.groupby(["model", "method"]):
        shown = _with_images(own.groupby("task").head(BOXES_SHOWN), data)
        yield Drawing(safe_name(f"boxes_{model}_{method}").replace(" ", "_"), figures.boxes, shown)


def every_figure(report: Any) -> Iterator[Drawing]:
    yield from figures_of(report.tables, report.group_by)
    yield Drawing("outcomes", figures.outcomes, report.results)
    yield from report.benchmark_figures()
    yield from boxes_by_model(report.results, report.settings.data)
