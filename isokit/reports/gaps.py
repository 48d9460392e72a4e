"""The gap: the comparison of a problem's text with its image."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from isokit.core import InputError, suggest
from isokit.reports import stats
from isokit.reports.pairing import (
    PROBLEM,
    SIDES,
    TROUBLES,
    Columns,
    agreement,
    baselines,
    by_problem,
    difference,
    grouped,
    mean,
    pair,
    split,
    table_of,
    take,
)
from isokit.sequential import ConfidenceSequence

GAP_COLUMNS = (
    *("model", "group", "pairs", "text", "image", "gap", "low", "high", "p", "p_holm", "unjudged"),
    *("text_only", "image_only", "agreement", "text_view", "image_view", "optimistic", "gap_min"),
    *("gap_max", "fragile", "detectable", "chance", "majority", "differs"),
    *(f"{side}_{name}" for side in SIDES for name in TROUBLES.values()),
)
_RUN = ["model", "task"]


def _check_has(trials: pd.DataFrame, column: str, wanted: str | None, parameter: str) -> None:
    if wanted and wanted not in (known := list(trials[column].unique())):
        raise InputError(f'{parameter}: these results have no "{wanted}". {suggest(wanted, known)}')


def sides(
    trials: pd.DataFrame, text_view: str | None = None, image_view: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of each model's trials of a task, those of one text view, and those of its image views.

    The text view is the named one, the `best`, or else the default. The image view is the named
    one, or else the one that the benchmark names, or else each.
    """
    text, image = (trials[trials["modality"].isin([side])] for side in SIDES)
    _check_has(image, "view", image_view, "image_view")
    views = text.groupby([*_RUN, "view"], sort=False)[["score", "primary"]].mean().reset_index()
    if text_view and text_view != "best":
        views = views[views["view"] == text_view]
    views = views.sort_values(
        "score" if text_view == "best" else "primary", ascending=False, kind="stable"
    )
    chosen = pd.MultiIndex.from_frame(views.drop_duplicates(_RUN)[[*_RUN, "view"]])
    rank = image["primary"].astype(int) + 2 * (image["view"] == image_view)
    is_named = rank == rank.groupby([image[name] for name in _RUN]).transform("max")
    return text[pd.MultiIndex.from_frame(text[[*_RUN, "view"]]).isin(chosen)], image[is_named]


def gap_trials(
    results: pd.DataFrame, text_view: str | None = None, image_view: str | None = None
) -> pd.DataFrame:
    """The trials that gaps are made of: `direct`, in the text view and the image view of each task."""
    trials = grouped(results, "all").drop(columns="group")
    return pd.concat(
        sides(trials[trials["method"] == "direct"], text_view, image_view)
    ).sort_index()


def gap_pairs(text: pd.DataFrame, image: pd.DataFrame) -> pd.DataFrame:
    """`pair` for the two `sides`. Where a problem has several images, each is `apart` by its view."""
    images = by_problem(image, [*PROBLEM, "view"])
    has_several = (
        images.duplicated(PROBLEM).groupby([images[name] for name in _RUN]).transform("any")
    )
    images["apart"] = images["view"].where(has_several, "")
    slots = images[[*_RUN, "apart"]].drop_duplicates()
    texts = by_problem(text).merge(slots, how="left", on=_RUN).fillna({"apart": ""})
    agreed = agreement(image, text, PROBLEM, ["view"]).rename(columns={"view": "b_view"})
    return pair(texts, images, [*PROBLEM, "apart"]).merge(
        agreed, how="left", on=[*PROBLEM, "b_view"]
    )


def _is_fragile(both: Columns, row: dict[str, Any]) -> bool:
    """Whether the trials with no clear answer could change the gap's sign or leave its interval."""
    extremes = both["a_best"] - both["b_min"], both["a_min"] - both["b_best"]
    intervals = [stats.paired_interval(extreme) for extreme in extremes]
    signs = {int(low > 0) - int(high < 0) for low, high in [*intervals, (row["low"], row["high"])]}
    leaves = any(not row["low"] - 1e-9 <= mean(own) <= row["high"] + 1e-9 for own in extremes)
    return not np.array_equal(*extremes) and (len(signs) > 1 or leaves)


def gap_row(problems: Columns, all_pairs: int = 0) -> dict[str, Any]:
    """A run that could stop early has an interval only in a row with `all_pairs` of its model."""
    row = difference(problems)
    both = take(problems, ~np.isnan(problems["a_min"] + problems["b_min"]))
    replied = take(both, ~np.isnan(both["a_lowest"] + both["b_lowest"]))
    if row["pairs"] == all_pairs > 0 and not np.isnan(replied["a_draw"]).any():
        replied = take(replied, np.argsort(replied["a_draw"]))
        ends = (
            replied["a_lowest"] - replied["b_highest"],
            replied["a_highest"] - replied["b_lowest"],
        )
        row["low"], row["high"] = ConfidenceSequence(zip(*ends, strict=True)).interval
    if row["pairs"] and not math.isnan(row["p"]):
        row["detectable"] = stats.detectable_gap(
            row["pairs"], (row["a_only"] + row["b_only"]) / row["pairs"]
        )
    pairs = take(both, ~np.isnan(both["a_score"] + both["b_score"]))
    for side, letter in zip(SIDES, "ab", strict=True):
        views = problems[f"{letter}_view"][~np.isnan(problems[f"{letter}_min"])]
        row |= {side: row[letter], f"{side}_only": row[f"{letter}_only"]}
        row[f"{side}_view"] = ", ".join(dict.fromkeys(views))
        row |= {f"{side}_{n}": int(np.nansum(problems[f"{letter}_{n}"])) for n in TROUBLES.values()}
    return row | {
        **baselines(pairs["task"], pairs["a_label"], pairs["a_chance"]),
        "gap": row["difference"],
        "agreement": mean(pairs["agreement"].astype(float)),
        "gap_min": mean(both["a_min"] - both["b_max"]),
        "gap_max": mean(both["a_max"] - both["b_min"]),
        "fragile": bool(len(both["task"])) and _is_fragile(both, row),
    }


def gap_table(
    results: pd.DataFrame,
    by: str = "task",
    text_view: str | None = None,
    image_view: str | None = None,
    method: str = "direct",
) -> pd.DataFrame:
    """Text minus image accuracy by `method`, for each model and group, on the problems scored both ways.

    `by` is task, domain, all, or any column. `text_view` is a view's name, or "best" for each
    task's highest-scoring one, which is picked on the same problems and so marked `optimistic`.
    Where a problem has several image views and none is named, each has a row.
    """
    _check_has(results, "method", method if method != "direct" else None, "method")
    trials = grouped(results, by)
    both = gap_pairs(*sides(trials[trials["method"] == method], text_view, image_view))
    is_pair = both["a_score"].notna() & both["b_score"].notna()
    totals = is_pair.groupby([both["model"], both["apart"]]).sum()
    rows = [
        key | gap_row(own, totals[key["model"], key["apart"]]) | {"optimistic": text_view == "best"}
        for key, own in split(both, ["model", "group", "apart"])
    ]
    return table_of(rows, GAP_COLUMNS, results)
