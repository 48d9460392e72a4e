"""VisReason's scores: one for each class, and their unweighted mean."""

from __future__ import annotations

import math
from typing import Any

import pandas as pd

from isokit.benchmarks.visreason.loader import CLASSES, QUESTIONS
from isokit.core import counted
from isokit.reports import stats
from isokit.reports.accuracy import SCORES, accuracy_by
from isokit.reports.formats import points
from isokit.reports.pairing import TROUBLES, caveats, grouped

PROTOCOLS = ("reference", "corrected")


def _names(column: pd.Series) -> str:
    return " + ".join(sorted(column.dropna().unique()))


def _average(classes: pd.DataFrame) -> dict[str, Any]:
    """Its interval holds whichever way the replies with no score fall."""
    scored = classes.dropna(subset="score")
    replied = scored["problems"] * (1 - scored["failed_share"])
    low = stats.mean_of_groups_interval(scored["min"] * scored["problems"], replied)[0]
    high = stats.mean_of_groups_interval(
        (scored["max"] - scored["failed_share"]) * scored["problems"], replied
    )[1]
    return {
        **classes[["problems", "scored", *TROUBLES.values()]].sum().to_dict(),
        **classes[["min", "max"]].mean().to_dict(),
        **{
            "class": "average",
            "classes": len(scored),
            "score": scored["score"].mean(),
            "low": low,
            "high": high,
        },
    }


def class_table(results: pd.DataFrame) -> pd.DataFrame:
    """VisReason: one row for each model, method and class, and then their unweighted `average`.

    Box classes also have their score under each protocol, as `reference` and `corrected`.
    """
    trials = grouped(results[results["benchmark"] == "visreason"], "task")
    trials = trials.assign(
        **{f"score_{name}": trials.get(f"score_{name}", math.nan) for name in PROTOCOLS}
    )
    rows = []
    for (model, method), classes in accuracy_by(trials, ["method"]).groupby(
        ["model", "method"], sort=False
    ):
        run, classes = (
            trials[(trials["model"] == model) & (trials["method"] == method)],
            classes.set_index("group"),
        )
        has_boxes, tasks = run["score_corrected"].notna(), run["task"]
        classes[list(PROTOCOLS)] = run.groupby("task")[
            [f"score_{name}" for name in PROTOCOLS]
        ].mean()
        classes["failed_share"] = (run["status"] == "failed").groupby(tasks).mean()
        # The rules alone settle a lopsided part of a class, so its mean would mislead.
        is_weighed = (has_boxes | run["decided_by"].isin(["model", "log"])).groupby(tasks).any()
        classes.loc[(classes["unjudged"] > 0) & ~is_weighed, "score"] = math.nan
        judges = run["helper"].where(run["decided_by"] != "log", "as logged")[~has_boxes]
        about = {
            "model": model,
            "method": method,
            "protocol": _names(run["protocol"]),
            "judge": _names(judges),
        }
        each = classes.assign(classes=1).reset_index(names="class").to_dict("records")
        rows += [row | about for row in [*each, _average(classes)]]
    table = pd.DataFrame(
        rows,
        columns=["model", "method", "protocol", "judge", "class", "classes", *SCORES, *PROTOCOLS],
    )
    table.attrs["caveats"] = caveats(trials)
    return table


def incomplete(classes: pd.DataFrame) -> list[str]:
    """What one run's VisReason average lacks. `classes` is that run's part of the class table."""
    mean, notes = classes.iloc[-1], []
    scored = {*classes.dropna(subset="score")["class"]}
    if absent := [name for name in CLASSES if name not in scored]:
        notes.append(
            f"The average covers {mean['classes']} of 10 classes and does not compare with "
            f"published ones. Missing: {', '.join(absent)}."
        )
    elif mean["problems"] != QUESTIONS:
        notes.append(
            f"It has {counted(mean['problems'], 'question')}, and the benchmark {QUESTIONS:,}."
        )
    if mean["scored"] < mean["problems"]:
        notes.append(
            f"{mean['problems'] - mean['scored']} of {mean['problems']} questions are missing from "
            f"the scores ({counted(mean['failed'], 'failed call')}, {mean['unjudged']} unjudged). "
            f"With them, the mean of these classes lies between {points(mean['min'], '%')} "
            f"and {points(mean['max'], '%')}."
        )
    return notes
