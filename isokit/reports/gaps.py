"""The gap: the comparison of a problem's text with its image."""

from typing import Any

import numpy as np
from pandas import DataFrame

from isokit.core import InputError, suggest
from isokit.reports import stats
from isokit.reports.pairing import (
    COUNTS,
    ROW,
    SIDES,
    differences,
    grouped,
    majority,
    pair,
    summed,
    table_of,
)
from isokit.sequential import ConfidenceSequence

GAP_COLUMNS = [
    *(*ROW, "text_view", "image_view", "pairs", *SIDES, "gap", "low", "high", "p", "p_holm"),
    *("unjudged", "text_only", "image_only", "agreement", "optimistic", "gap_min", "gap_max"),
    *("fragile", "detectable", "chance", "majority", "differs"),
    *(f"{side}_{name}" for side in SIDES for name in COUNTS),
]
RUN = ["model", "task"]


def check_has(results: DataFrame, column: str, wanted: Any, parameter: str) -> None:
    if wanted is not None and wanted not in (known := list(results[column].unique())):
        raise InputError(f'{parameter}: these results have no "{wanted}". {suggest(wanted, known)}')


def sides(
    trials: DataFrame,
    text_view: str | None = None,
    image_view: str | None = None,
    method: str = "direct",
) -> tuple[DataFrame, DataFrame]:
    """Of each model's `grouped` trials of a task, those of the text view and of the image view.

    The text view is the named one, the `best`, or else the default. The image view is the named
    one, or the one that the benchmark names. Failing that, each is set `apart` under its name,
    with a copy of the text side.
    """
    trials = trials[trials.method == method]
    groups = trials.groupby([*RUN, "modality", "view"], sort=False)
    views = groups[["score", "primary"]].mean().reset_index().reset_index(names="view_number")
    text, image = (views[views.modality == side] for side in SIDES)
    check_has(image, "view", image_view, "image_view")
    if text_view not in (None, "best"):
        check_has(text, "view", text_view, "text_view")
        text = text[text.view == text_view]
    rank = "score" if text_view == "best" else "primary"
    text = text.sort_values(rank, ascending=False, kind="stable").drop_duplicates(RUN)
    image = image.assign(rank=image.primary.mask(image.view == image_view, 2))
    image = image[image["rank"] == image.groupby(RUN)["rank"].transform("max")]
    image = image.assign(apart=image.view.where(image.duplicated(RUN, keep=False), ""))
    text = text.merge(image[[*RUN, "apart"]], how="left").fillna({"apart": ""})
    trials = trials.assign(view_number=groups.ngroup())
    return tuple(trials.merge(own[["view_number", "apart"]]) for own in (text, image))


def gap_trials(
    results: DataFrame, text_view: str | None = None, image_view: str | None = None
) -> DataFrame:
    """The trials that gaps are made of: `direct`, in each task's text view and image view."""
    trials = grouped(results, "all").assign(place=range(len(results)))
    text, image = sides(trials, text_view, image_view)
    return results.take(np.union1d(text.place, image.place))


def _sign(low: Any, high: Any) -> Any:
    return np.sign(low) + np.sign(high)


def gap_table(
    results: DataFrame,
    by: str = "task",
    text_view: str | None = None,
    image_view: str | None = None,
    method: str = "direct",
) -> DataFrame:
    """Text minus image accuracy for each model and group, on the problems scored both ways.

    `by` is task, domain, all, or any column. `text_view` is a view's name, or "best" for each
    task's highest-scoring one, which is picked on the same problems and so marked `optimistic`.
    Where a problem has several image views and none is named, each has a row.
    """
    check_has(results, "method", None if method == "direct" else method, "method")
    keys = [*ROW, "apart"]
    both = pair(*sides(grouped(results, by), text_view, image_view, method), keys)
    table, pairs = differences(both, keys), both[both.score.notna()]

    # A run that could stop early has an interval only for the row with all of its pairs.
    drawn = both.dropna(subset=["a_draw", "lowest"]).sort_values("a_draw")
    for (model, apart), own in drawn.groupby(["model", "apart"]):
        rows = table.xs((model, apart), level=["model", "apart"], drop_level=False)
        if len(rows) == 1 and rows.pairs.sum() == own.score.count():
            sequence = ConfidenceSequence(zip(own.lowest, own.highest, strict=True))
            table.loc[rows.index, ["low", "high"]] = sequence.interval

    # The gap is fragile if the trials with no clear answer could change what it shows.
    both["worst"] = both.a_least - both.b_best
    groups, is_fragile = both.groupby(keys, sort=False), False
    for extreme in (groups.worst, groups.best):
        signs = extreme.agg(lambda values: _sign(*stats.paired_interval(values)))
        is_fragile |= signs != _sign(table.low, table.high)
        is_fragile |= ~extreme.mean().between(table.low, table.high)

    table = table.assign(
        **{f"{side}_view": groups[f"{side}_view"].unique().map(_names) for side in "ab"},
        gap=table.difference,
        gap_min=table.least,
        gap_max=table.most,
        optimistic=text_view == "best",
        fragile=is_fragile & table.low.notna() & (groups.worst.sum() < groups.best.sum()),
        chance=summed(pairs, keys, mean=["a_chance"]).a_chance,
        majority=majority(pairs, keys, pairs.a_label),
        detectable=[
            stats.detectable_gap(row.pairs, (row.a_only + row.b_only) / row.pairs)
            if row.pairs and row.p >= 0
            else np.nan
            for row in table.itertuples()
        ],
    )
    table.columns = table.columns.str.replace(r"^a(?=_|$)", "text", regex=True)
    table.columns = table.columns.str.replace(r"^b(?=_|$)", "image", regex=True)
    return table_of(table, GAP_COLUMNS, results)


def _names(views: Any) -> str:
    return ", ".join(view for view in views if isinstance(view, str))
