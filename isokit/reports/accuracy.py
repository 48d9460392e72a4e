"""Accuracy with honest denominators: by view for any task, and by class for VisReason."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from isokit.loaders.isobench_tasks import DOMAINS, TASKS
from isokit.reports import stats

Columns = dict[str, np.ndarray]
# The one method whose score is not about the task's answer.
TRANSCRIBE = "transcribe"
# The statuses other than "answered", under the names that tables give them.
TROUBLES = {
    "no_answer": "unreadable",
    "truncated": "cut_off",
    "refused": "refused",
    "failed": "failed",
    "unjudged": "unjudged",
}
_SCORES = ("problems", "scored", "score", "low", "high", "min", "max", *TROUBLES.values())


def in_order(name: str) -> tuple[int, int, str]:
    """A sort key: IsoBench's tasks and domains as it lists them, and class_2 before class_10."""
    known = [*TASKS, *DOMAINS]
    return known.index(name) if name in known else len(known), len(name), name


def by_name(model: str) -> str:
    """A sort key: step-200 before step-1000."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), model) + " " + model


def troubles(trials: pd.DataFrame, prefix: str = "") -> dict[str, int]:
    counts = trials["status"].value_counts()
    return {prefix + name: int(counts.get(status, 0)) for status, name in TROUBLES.items()}


def _trial_numbers(trials: pd.DataFrame) -> pd.DataFrame:
    score = trials["score"].astype(float)
    ends = {"min": score.fillna(0), "max": score.fillna(1)}
    clear = (trials["status"] == "answered") & trials.get("settled", True)
    best = ends["max"].where(clear | (trials.get("decided_by") == "person"), 1.0)
    return pd.DataFrame({"score": score, **ends, "best": best})


def by_problem(trials: pd.DataFrame) -> pd.DataFrame:
    """Each problem's mean over its scored repeats, and how far the other trials could move it.

    `min` and `max` count every unscored trial as wrong and as right. `best` also counts as right
    those that were unreadable, cut off, refused, logged as failed, or in want of a judge.
    """
    return _trial_numbers(trials).groupby([trials["task"], trials["problem"]], sort=False).mean()


def _labels(trials: pd.DataFrame) -> pd.Series:
    labels = trials["truth"].astype(object).map(str)
    if "truth_letter" in trials:  # options differ from problem to problem, and letters do not
        labels = trials["truth_letter"].where(trials["truth_letter"].notna(), labels)
    return labels


def problem_rows(trials: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """`by_problem` for each value of `keys` at once, with each problem's troubles, its `chance`
    and its `label`. `keys` hold `task`."""
    trials = trials.reset_index(drop=True)
    keys = [*keys, "problem"]
    number = trials.groupby(keys, sort=False, dropna=False).ngroup()
    about = trials.filter([*keys, "chance", "truth", "truth_letter"])
    first, status = about[~number.duplicated()].reset_index(drop=True), trials["status"].to_numpy()
    counts = pd.DataFrame({name: status == kind for kind, name in TROUBLES.items()})
    parts = [
        first[keys].assign(chance=first.get("chance", math.nan), label=_labels(first)),
        _trial_numbers(trials).groupby(number).mean(),
        counts.groupby(number).sum(),
    ]
    return pd.concat(parts, axis=1)


def split(frame: pd.DataFrame, keys: Sequence[str]) -> Iterator[tuple[dict[str, Any], Columns]]:
    """Each group's keys and its columns, in order of appearance.

    A report of many models has thousands of groups, and arrays cost a hundredth of DataFrames.
    """
    columns = {name: frame[name].to_numpy() for name in frame}
    groups = frame.groupby(list(keys), sort=False).indices.values()
    for rows in sorted(groups, key=lambda rows: rows[0]):
        yield {key: columns[key][rows[0]] for key in keys}, take(columns, rows)


def take(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def mean(values: np.ndarray) -> float:
    """Of the values that are not missing."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else math.nan


def _baselines(problems: Columns) -> dict[str, float]:
    counts = Counter(zip(problems["task"], problems["label"], strict=True))
    commonest = {task: count for (task, _), count in reversed(counts.most_common())}
    return {
        "chance": mean(problems["chance"].astype(float)),
        "majority": sum(commonest.values()) / counts.total() if counts else math.nan,
    }


def baselines(trials: pd.DataFrame | Columns) -> dict[str, float]:
    """What a blind guess scores, and always giving each task's commonest answer.

    Takes trials, or the columns of `problem_rows`.
    """
    if isinstance(trials, dict):
        return _baselines(trials)
    problems = problem_rows(trials, ["task"])
    return _baselines({name: problems[name].to_numpy() for name in problems})


def _scores(problems: Columns) -> dict[str, Any]:
    scored = problems["score"][~np.isnan(problems["score"])]
    low, high = stats.wilson(scored.sum(), len(scored))
    return {
        **{"problems": len(problems["score"]), "scored": len(scored), "score": mean(scored)},
        **{"low": low, "high": high, "min": mean(problems["min"]), "max": mean(problems["max"])},
        **{name: int(problems[name].sum()) for name in TROUBLES.values()},
    }


def accuracy_table(results: pd.DataFrame) -> pd.DataFrame:
    """One row per model, task, method and view: the score with its Wilson interval, its bounds
    (`min`, `max`) when trials are unscored, the count of each trouble, and the baselines.

    A transcription does not answer the task, so its score has no baseline.
    """
    keys = ["model", "domain", "task", "method", "view", "modality"]
    rows = [
        key | _scores(problems) | ({} if key["method"] == TRANSCRIBE else _baselines(problems))
        for key, problems in split(problem_rows(results, keys), keys)
    ]
    rows.sort(key=lambda row: (by_name(str(row["model"])), in_order(str(row["task"]))))
    return pd.DataFrame(rows, columns=[*keys, *_SCORES, "chance", "majority"])


def _names(column: pd.Series) -> str:
    return " + ".join(sorted(column.dropna().unique()))


def _class_rows(trials: pd.DataFrame) -> list[dict[str, Any]]:
    keys = ["model", "method", "task"]
    problems = problem_rows(trials, keys)
    for name in ("reference", "corrected"):
        problems[name] = problem_rows(trials.assign(score=trials[f"score_{name}"]), keys)["score"]
    weighed = trials["convention"].notna() | trials["decided_by"].isin(["model", "log"])
    beyond_rules = {*trials.loc[weighed, keys].itertuples(index=False, name=None)}
    rows = []
    for key, own in split(problems, keys):
        row = _scores(own) | {name: mean(own[name]) for name in ("reference", "corrected")}
        if row["unjudged"] and (*key.values(),) not in beyond_rules:
            # The rules alone settle a lopsided part of a class, so its mean would mislead.
            row |= dict.fromkeys(("score", "low", "high"), math.nan)
        rows.append({"class": key.pop("task"), "classes": 1} | key | row)
    return sorted(rows, key=lambda row: in_order(row["class"]))


def _average(classes: pd.DataFrame) -> dict[str, Any]:
    scored = classes.dropna(subset="score")
    correct, totals = [*(scored["score"] * scored["scored"])], [*scored["scored"]]
    low, high = stats.mean_of_groups_interval(correct, totals)
    return {
        **classes[["problems", "scored", *TROUBLES.values()]].sum().to_dict(),
        **classes[["min", "max"]].mean().to_dict(),
        **{"class": "average", "classes": len(scored), "score": scored["score"].mean()},
        **{"low": low, "high": high},
    }


def class_table(results: pd.DataFrame) -> pd.DataFrame:
    """VisReason: one row per model, method and class, and then their unweighted `average`.

    Box classes also have their score under each protocol, as `reference` and `corrected`.
    """
    rows = []
    trials = results[results["benchmark"] == "visreason"]
    every = _class_rows(trials) if len(trials) else []
    for (model, method), run in trials.groupby(["model", "method"]):
        classes = [row for row in every if (row["model"], row["method"]) == (model, method)]
        judges = run["helper"].where(run["decided_by"] != "log", "as logged")
        about = {
            "protocol": _names(run["protocol"]),
            "judge": _names(judges[run["convention"].isna()]),
        }
        for row in [*classes, _average(pd.DataFrame(classes))]:
            rows.append({"model": model, "method": method, **about, **row})
    names = ["model", "method", "protocol", "judge", "class", "classes"]
    rows.sort(key=lambda row: by_name(row["model"]))
    return pd.DataFrame(rows, columns=[*names, *_SCORES, "reference", "corrected"])
