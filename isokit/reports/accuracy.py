"""Accuracy with honest denominators, beside what guessing would earn."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from isokit.reports import stats
from isokit.reports.pairing import (
    TROUBLES,
    Columns,
    baselines,
    by_problem,
    grouped,
    mean,
    split,
    table_of,
)

SCORES = ("problems", "scored", "score", "low", "high", "min", "max", *TROUBLES.values())
BASELINES = ("chance", "majority")


def scores(problems: Columns) -> dict[str, Any]:
    """The `SCORES` and `BASELINES` of some rows of `by_problem`."""
    replied, score = ~np.isnan(problems["lowest"]), mean(problems["score"])
    low = stats.wilson(problems["lowest"][replied].sum(), replied.sum())[0]
    high = stats.wilson(problems["highest"][replied].sum(), replied.sum())[1]
    could_stop = not np.isnan(problems["draw"]).all()
    guessing = baselines(problems["task"], problems["label"], problems["chance"])
    return {
        "problems": len(replied),
        "scored": int((~np.isnan(problems["score"])).sum()),
        "score": score,
        "low": math.nan if could_stop else min(low, score),
        "high": math.nan if could_stop else max(high, score),
        **{name: mean(problems[name]) for name in ("min", "max")},
        **{name: int(problems[name].sum()) for name in TROUBLES.values()},
        # A transcript does not answer the task, and has no chance.
        **({} if math.isnan(guessing["chance"]) else guessing),
    }


def accuracy_by(trials: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """A row for each model, group and value of `keys`, from `grouped` trials."""
    keys = ["model", "group", *keys]
    problems = by_problem(trials, list(dict.fromkeys([*keys, "task", "problem"])))
    rows = [key | scores(own) for key, own in split(problems, keys)]
    return table_of(rows, [*keys, *SCORES, *BASELINES], trials)


def accuracy_table(results: pd.DataFrame, by: str = "task") -> pd.DataFrame:
    """The score of each model, group, method and view, with Wilson's 95% interval.

    The interval holds whichever way the replies with no score fall. `min` and `max` are the score
    if those and the failed calls were all wrong, or all right.
    """
    of_task = ["domain", "task"] if by == "task" else []
    return accuracy_by(
        grouped(results, by), [*of_task, "method", "view", "modality", "method_kind"]
    )
