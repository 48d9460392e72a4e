"""The gap: the comparison of a problem's text with its image."""

import re
from typing import Any

import numpy as np
from pandas import DataFrame

from isokit.reports import stats
from isokit.reports.corrected import CORRECTED, with_corrected
from isokit.reports.pairing import (
    COUNTS,
    ROW,
    SIDES,
    check_has,
    differences,
    grouped,
    lines_of,
    majority,
    pair,
    table_of,
    with_text,
)
from isokit.sequential import ConfidenceSequence

GAP_COLUMNS = [
    *(*ROW, "text_view", "image_view", "pairs", *SIDES, "gap", "low", "high", "p", "p_holm"),
    *("unjudged", "text_only", "image_only", "agreement", "optimistic", "gap_min", "gap_max"),
    *("fragile", "detectable", "chance", "majority", "differs", "text_length", "image_length"),
    *(f"{side}_{name}" for side in SIDES for name in COUNTS),
]
RUN = ["model", "task"]


def sides(
    trials: DataFrame,
    text_view: str | None = None,
    image_view: str | None = None,
    method: str = "direct",
) -> tuple[Any, Any]:
    """Of each model's `grouped` trials of a task, those of the text view and of the image view.

    The text view is the named one, the `best`, or else the default. The image view is the named
    one, or the one that the benchmark names. Failing that, each is set `apart` under its name,
    with a copy of the text side.
    """
    trials = trials[trials.method == method]
    groups = trials.groupby([*RUN, "modality", "view"], sort=False)
    views = groups[["score", "primary"]].mean().reset_index().reset_index(names="view_number")
    text, image = (views[views.modality == side] for side in SIDES)
    check_has(image.view, image_view, "image_view")
    if text_view not in (None, "best"):
        check_has(text.view, text_view, "text_view")
        text = text[text.view == text_view]
    rank = "score" if text_view == "best" else "primary"
    text = text.sort_values(rank, ascending=False, kind="stable").drop_duplicates(RUN)
    rank = image.primary.mask(image.view == image_view, 2)
    image = image[rank == rank.groupby([image.model, image.task]).transform("max")]
    image = image.assign(apart=image.view.where(image.duplicated(RUN, keep=False), ""))
    text = text.merge(image[[*RUN, "apart"]], how="left").fillna({"apart": ""})
    trials = trials.assign(view_number=groups.ngroup())
    return tuple(trials.merge(own[["view_number", "apart"]]) for own in (text, image))


def gap_trials(
    results: DataFrame, text_view: str | None = None, image_view: str | None = None
) -> DataFrame:
    """The trials that gaps are made of: `direct`, in each task's text view and image view."""
    trials = grouped(results, "all").reset_index(names="place")
    text, image = sides(trials, text_view, image_view)
    return results.take(np.union1d(text.place, image.place))


def _is_fragile(row: Any, worst: Any, best: Any) -> bool:
    """Whether the trials with no clear answer could change the gap's sign or leave its interval."""
    if np.isnan(row.low) or np.nansum(best - worst) == 0:
        return False
    intervals = [(row.low, row.high), *map(stats.paired_interval, (worst, best))]
    changes = len({(low > 0, high < 0) for low, high in intervals}) > 1
    return changes or np.nanmean(worst) < row.low or np.nanmean(best) > row.high


def _detectable(row: Any) -> float:
    if not row.pairs or np.isnan(row.p):
        return np.nan
    return stats.detectable_gap(row.pairs, (row.a_only + row.b_only) / row.pairs)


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
    Where a problem has several image views and none is named, each has a row. A side's
    `length` is that of its replies, in characters.
    """
    check_has(["direct", *results.method.unique()], method, "method")
    keys = [*ROW, "apart"]
    trials = grouped(with_text(results) if by == "variant" else results, by)
    text, image = sides(trials, text_view, image_view, method)
    both = pair(text, image, keys)
    table = with_corrected(differences(both, keys), results, text, image)
    for name, side in {"a_length": text, "b_length": image}.items():
        lengths = side.reply.map(len, "ignore").astype(float)
        table[name] = side.assign(length=lengths).groupby(keys).length.mean()
    # A run that could stop early has an interval only for a row with all of its pairs.
    for _, own in both.dropna(subset=["a_draw", "lowest"]).groupby(["model", "apart"]):
        if own.line.nunique() == 1:
            ends = own.sort_values("a_draw")[["lowest", "highest"]].to_numpy()
            sequence = ConfidenceSequence(ends)
            table.loc[table.index[own.line[:1]], ["low", "high"]] = sequence.interval

    rows = [*table.itertuples()]
    extremes = lines_of(both.assign(worst=both.a_least - both.b_best), "worst", "best")
    table["fragile"] = [_is_fragile(row, *own) for row, own in zip(rows, extremes, strict=True)]
    table["detectable"] = [*map(_detectable, rows)]
    table["majority"] = majority(both[both.score.notna()], keys, "a_label")
    table["optimistic"] = text_view == "best"
    for column in ("a_view", "b_view"):
        views = both[[*keys, column]].dropna().drop_duplicates()
        table[column] = views.groupby(keys)[column].agg(", ".join)
    table = table.assign(gap=table.difference, gap_min=table.least, gap_max=table.most)
    table.columns = [
        re.sub("^a(?=_|$)", "text", re.sub("^b(?=_|$)", "image", name)) for name in table
    ]
    return table_of(
        table, [*GAP_COLUMNS, *table.filter(CORRECTED)], results[results.method == method]
    )
