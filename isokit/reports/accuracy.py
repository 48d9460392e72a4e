"""Accuracy with honest denominators: by view for any task, and by class for VisReason."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd

from isokit.loaders.isobench_tasks import DOMAINS, TASKS
from isokit.reports import stats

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


def troubles(trials: pd.DataFrame, prefix: str = "") -> dict[str, int]:
    counts = trials["status"].value_counts()
    return {prefix + name: int(counts.get(status, 0)) for status, name in TROUBLES.items()}


def by_problem(trials: pd.DataFrame) -> pd.DataFrame:
    """Each problem's mean over its scored repeats, and how far the other trials could move it.

    `min` and `max` count every unscored trial as wrong and as right. `best` also counts as right
    those that were unreadable, cut off, refused, logged as failed, or in want of a judge.
    """
    score = trials["score"].astype(float)
    ends = {"min": score.fillna(0), "max": score.fillna(1)}
    clear = (trials["status"] == "answered") & trials.get("settled", True)
    best = ends["max"].where(clear, 1.0)
    frame = pd.DataFrame({"score": score, **ends, "best": best})
    return frame.groupby([trials["task"], trials["problem"]], sort=False).mean()


def baselines(trials: pd.DataFrame) -> dict[str, float]:
    """What a blind guess scores, and always giving each task's commonest answer."""
    problems = trials.drop_duplicates(["task", "problem"])
    if problems.empty:
        return {"chance": math.nan, "majority": math.nan}
    labels = problems["truth"].map(str)
    if "truth_letter" in problems:  # options differ from problem to problem, and letters do not
        labels = problems["truth_letter"].fillna(labels)
    counts = problems.groupby(["task", labels]).size()
    return {
        "chance": problems["chance"].mean() if "chance" in problems else math.nan,
        "majority": counts.groupby(level=0).max().sum() / len(problems),
    }


def _scores(trials: pd.DataFrame) -> dict[str, Any]:
    problems = by_problem(trials)
    scored = problems["score"].dropna()
    low, high = stats.wilson(scored.sum(), len(scored))
    return {
        **{"problems": len(problems), "scored": len(scored), "score": scored.mean()},
        **{"low": low, "high": high, "min": problems["min"].mean(), "max": problems["max"].mean()},
        **troubles(trials),
    }


def accuracy_table(results: pd.DataFrame) -> pd.DataFrame:
    """One row per model, task, method and view: the score with its Wilson interval, its bounds
    (`min`, `max`) when trials are unscored, the count of each trouble, and the baselines."""
    keys = ["model", "domain", "task", "method", "view", "modality"]
    rows = [
        dict(zip(keys, key, strict=True)) | _scores(trials) | baselines(trials)
        for key, trials in results.groupby(keys, sort=False)
    ]
    rows.sort(key=lambda row: (row["model"], in_order(str(row["task"]))))
    return pd.DataFrame(rows, columns=[*keys, *_SCORES, "chance", "majority"])


def _names(column: pd.Series) -> str:
    return " + ".join(sorted(column.dropna().unique()))


def _class_row(trials: pd.DataFrame) -> dict[str, Any]:
    row = _scores(trials)
    boxes = trials["convention"].notna().any()
    if row["unjudged"] and not boxes and not trials["decided_by"].isin(["model", "log"]).any():
        # The rules alone settle a lopsided part of a class, so its mean would mislead.
        row |= dict.fromkeys(("score", "low", "high"), math.nan)
    for name in ("reference", "corrected"):
        row[name] = by_problem(trials.assign(score=trials[f"score_{name}"]))["score"].mean()
    return row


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
    runs = results[results["benchmark"] == "visreason"].groupby(["model", "method"])
    for (model, method), run in runs:
        by_class = sorted(run.groupby("task"), key=lambda item: in_order(item[0]))
        classes = [{"class": name, "classes": 1} | _class_row(trials) for name, trials in by_class]
        judges = run["helper"].where(run["decided_by"] != "log", "as logged")
        about = {
            "protocol": _names(run["protocol"]),
            "judge": _names(judges[run["convention"].isna()]),
        }
        for row in [*classes, _average(pd.DataFrame(classes))]:
            rows.append({"model": model, "method": method, **about, **row})
    names = ["model", "method", "protocol", "judge", "class", "classes"]
    return pd.DataFrame(rows, columns=[*names, *_SCORES, "reference", "corrected"])
