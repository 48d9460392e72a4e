"""Why there is a gap: methods and controls, its parts, and sweeps of levels and renderings.

docs/diagnosis.md explains each column.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from isokit.reports import stats
from isokit.reports.accuracy import (
    TRANSCRIBE,
    TROUBLES,
    Columns,
    baselines,
    in_order,
    mean,
    problem_rows,
    split,
    take,
)
from isokit.reports.formats import Table
from isokit.reports.gaps import SIDES, grouped, paired, sides
from isokit.reports.tables.diagnosis import laid_out

# `text` and `image` are the two sides of the method `direct`.
CONDITIONS = ("text", "image", "combination", "scratchpad", "typeset", "blind")
PARTS = ("misread", "reasoned_wrong", "cannot_tell", "image_only", "fails_as_text")
ORIGINAL, MEAN, WORST = "original", "mean", "worst case"
_PROBLEM = ["model", "task", "problem"]
_SCORES = ("problems", "scored", "score", "low", "high", "chance", "majority", *TROUBLES.values())
_DIFFERENCE = ("", "_low", "_high", "_pairs", "_p", "_p_holm")


def _share(name: str, values: np.ndarray) -> dict[str, float]:
    known = values[~np.isnan(values)]
    low, high = stats.wilson(known.sum(), known.size)
    return {name: mean(known), f"{name}_low": low, f"{name}_high": high}


def _scores(problems: Columns) -> dict[str, Any]:
    scored = take(problems, ~np.isnan(problems["score"]))
    return {
        **{"problems": problems["score"].size, "scored": scored["score"].size},
        **dict(zip(("score", "low", "high"), _share("", scored["score"]).values(), strict=True)),
        **baselines(scored if scored["score"].size else problems),
        **{name: int(problems[name].sum()) for name in TROUBLES.values()},
    }


def _difference(name: str, one: np.ndarray, other: np.ndarray) -> dict[str, Any]:
    differences = (one - other)[~np.isnan(one - other)].round(12)
    return {name: mean(differences)} | {f"{name}_{k}": v for k, v in paired(differences).items()}


def _beside(problems: pd.DataFrame, trials: pd.DataFrame, name: str) -> pd.DataFrame:
    """With the column `name`: each problem's mean score in `trials`."""
    scores = trials.groupby(_PROBLEM)["score"].mean().rename(name).reset_index()
    return problems.merge(scores, how="left", on=_PROBLEM).astype({name: float})


def _frame(
    rows: Iterable[dict[str, Any]], columns: Sequence[str], then: Callable[[Any], Any] = len
) -> pd.DataFrame:
    """Rows by model and group, with Holm's correction over each model's tests of one kind."""
    ordered = sorted(rows, key=lambda row: (row["model"], in_order(row["group"]), then(row)))
    frame = pd.DataFrame(ordered, columns=list(columns))
    for name in (name for name in columns if name.endswith("_holm") and ordered):
        tests = frame[name.removesuffix("_holm")].astype(float)
        frame[name] = tests.groupby(frame["model"]).transform(stats.holm)
    return frame


def _conditions(results: pd.DataFrame, text_view: str | None) -> pd.DataFrame:
    """Each condition's trials. One that shows a text view shows the one that `text` does."""
    direct = sides(results, text_view)
    texts = direct[direct["modality"] == "text"].groupby(["model", "task"])["view"].first()
    kept = [direct.assign(method=direct["modality"])]
    others = results[results["method"].isin(CONDITIONS)]
    for (model, task, method), trials in others.groupby(["model", "task", "method"]):
        if method in ("combination", "typeset"):
            views = trials["view"].map(lambda view: view.rpartition("+")[2])
            default = [*views[trials["primary"]], *views][0]
            trials = trials[views == texts.get((model, task), text_view or default)]
        kept.append(trials)
    return pd.concat(kept, ignore_index=True)


def method_table(
    results: pd.DataFrame, by: str = "task", text_view: str | None = None
) -> pd.DataFrame:
    """One row per model, group and method, where `direct` appears as `text` and `image`.

    `vs_image` and `vs_text` are the row's accuracy minus that side's, on the problems that were
    scored in both. They are missing where there is no such pair.
    """
    trials = _conditions(results, text_view)
    problems = problem_rows(trials, ["model", "domain", "task", "method"])
    views = trials.groupby(["model", "task", "method"])["view"].first().reset_index()
    problems = problems.merge(views, on=["model", "task", "method"])
    for side in SIDES:
        problems = _beside(problems, trials[trials["method"] == side], side)
    rows = []
    for key, own in split(grouped(problems, by), ["model", "group", "method"]):
        row = key | {"view": ", ".join(dict.fromkeys(own["view"]))} | _scores(own)
        for side in SIDES:
            if key["method"] != side and (key["method"], side) != ("image", "text"):
                row |= _difference(f"vs_{side}", own["score"], own[side])
        rows.append(row)
    differences = [f"vs_{side}{end}" for side in ("image", "text") for end in _DIFFERENCE]
    columns = ["model", "group", "method", "view", *_SCORES, *differences]
    return _frame(rows, columns, lambda row: CONDITIONS.index(row["method"]))


def _parts(pairs: Columns) -> dict[str, Any]:
    """With repeats, a problem is shared out as if a trial of each kind were drawn at random."""
    text, image = pairs["text"], pairs["image"]
    right, wrong = (np.nan_to_num(pairs[name]) for name in ("read_right", "read_wrong"))
    lost = text * pairs["clearly_wrong"]
    shares = {
        "misread": lost * wrong,
        "reasoned_wrong": lost * right,
        "cannot_tell": (text * (1 - image) - lost * (right + wrong)).round(12),
        "image_only": (1 - text) * image,
        "fails_as_text": (1 - text) * (1 - image),
    }
    row = {"text": mean(text), "image": mean(image), "gap": mean(text - image)}
    row |= paired((text - image).round(12))
    for name, share in shares.items():
        row |= _share(name, share)
    for name, weight in (("misread_if_wrong", 1 - image), ("misread_if_right", image)):
        total = (weight * (right + wrong)).sum()
        row[name] = (weight * wrong).sum() / total if total else np.nan
        row[f"{name}_of"] = total
    return row | {"transcripts": (right + wrong).sum()}


def gap_parts(
    results: pd.DataFrame, by: str = "task", text_view: str | None = None
) -> pd.DataFrame:
    """The gap of each model and group of the tasks that were transcribed, in shares of its pairs.

    gap = misread + reasoned_wrong + cannot_tell - image_only, and the image's failures are the
    first three and `fails_as_text`.
    """
    asked = results[results["method"] == TRANSCRIBE]
    direct = sides(results, text_view)
    image = direct[direct["modality"] == "image"]
    problems = asked[["model", "domain", "task"]].drop_duplicates()
    problems = problems.merge(direct[_PROBLEM].drop_duplicates(), on=["model", "task"])
    # Only a whole reply that says something is evidence, of the answer or of the picture.
    clear, read = (trials["status"] == "answered" for trials in (image, asked))
    for name, trials in {
        "text": direct[direct["modality"] == "text"],
        "image": image,
        "clearly_wrong": image.assign(score=(1 - image["score"]) * clear),
        "read_right": asked.assign(score=asked["score"] * read),
        "read_wrong": asked.assign(score=(1 - asked["score"]) * read),
    }.items():
        problems = _beside(problems, trials, name)
    rows = [
        key | _parts(take(own, ~np.isnan(own["text"] + own["image"])))
        for key, own in split(grouped(problems, by), ["model", "group"])
    ]
    parts = [name + end for name in PARTS for end in _DIFFERENCE[:3]]
    rates = [f"misread_if_{side}{end}" for side in ("wrong", "right") for end in ("", "_of")]
    columns = ["model", "group", "pairs", *SIDES, "gap", "low", "high", "transcripts"]
    return _frame(rows, [*columns, *parts, *rates])


def level_table(results: pd.DataFrame, by: str = "task") -> pd.DataFrame:
    """One row per model, group, method, view and level of generated problems.

    A transcript that is no evidence of what the model saw is not scored here.
    """
    trials = results[results["level"].notna()].astype({"level": int})
    unread = (trials["method"] == TRANSCRIBE) & (trials["status"] != "answered")
    trials = trials.assign(score=trials["score"].mask(unread))
    keys = ["method", "view", "modality", "level"]
    problems = problem_rows(trials, ["model", "domain", "task", *keys])
    rows = []
    for key, own in split(grouped(problems, by), ["model", "group", *keys]):
        no_baseline = dict.fromkeys(("chance", "majority") * (key["method"] == TRANSCRIBE), np.nan)
        rows.append(key | _scores(own) | no_baseline)
    columns = ["model", "group", *keys, *_SCORES]
    return _frame(rows, columns, lambda r: (r["method"] != "direct", *(r[key] for key in keys)))


def rendering_table(results: pd.DataFrame, by: str = "task") -> pd.DataFrame:
    """One row per model, group and rendering, then their `mean` and `worst case`.

    Only problems that were scored in every rendering of their task count. The worst case takes
    each problem's lowest score. `original` is the direct image of the same problems, to compare.
    """
    trials = results[results["method"] == "rerendered"]
    trials = trials.assign(rendering=[view.rpartition(":")[2] for view in trials["view"]])
    keys = ["model", "domain", "task"]
    each = problem_rows(trials, [*keys, "rendering"])
    asked = each.groupby(["model", "task"])["rendering"].transform("nunique")
    whole = each.groupby(_PROBLEM)["score"].transform("count") == asked
    each = each.assign(score=each["score"].where(whole))
    how = dict.fromkeys(("chance", "label"), "first") | dict.fromkeys(TROUBLES.values(), "sum")
    summaries = [
        each.groupby([*keys, "problem"]).agg({"score": way, **how}).assign(rendering=name)
        for name, way in ((MEAN, "mean"), (WORST, "min"))
    ]
    direct = results[(results["method"] == "direct") & (results["modality"] == "image")]
    counted = summaries[0]["score"].notna().rename("counted").reset_index()
    original = problem_rows(direct, keys).merge(counted, on=[*keys, "problem"])
    original = original.assign(
        rendering=ORIGINAL, score=original["score"].where(original["counted"])
    )
    problems = pd.concat([original, each, *(s.reset_index() for s in summaries)], ignore_index=True)
    problems = _beside(problems.astype({"score": float}), direct, "image")
    rows = []
    for key, own in split(grouped(problems, by), ["model", "group", "rendering"]):
        row = key | _scores(own)
        if key["rendering"] == WORST:  # a guesser's worst case depends on how often it repeats
            row |= {"chance": np.nan, "majority": np.nan}
        elif key["rendering"] != ORIGINAL:
            row |= _difference("vs_image", own["score"], own["image"])
        rows.append(row)
    order = [*dict.fromkeys(problems["rendering"])]
    columns = ["model", "group", "rendering", *_SCORES, *(f"vs_image{e}" for e in _DIFFERENCE)]
    return _frame(rows, columns, lambda row: order.index(row["rendering"]))


def _with_all(make: Callable[..., pd.DataFrame], results: pd.DataFrame) -> pd.DataFrame:
    tasks = make(results)
    several = tasks.groupby("model")["group"].nunique()[lambda count: count > 1].index
    if several.empty:
        return tasks
    pooled = make(results[results["model"].isin(several)], "all")
    return pd.concat([tasks, pooled]).sort_values("model", kind="stable", ignore_index=True)


def frames(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The numbers behind each table and figure that these results can fill."""

    def of_runs(rows: pd.Series) -> pd.DataFrame:
        runs = results.loc[rows, ["model", "task"]].drop_duplicates()
        return results.merge(runs, on=["model", "task"])

    method, made = results["method"], {}
    for name, make, wanted in (
        ("methods_and_controls", method_table, CONDITIONS),
        ("gap_parts", gap_parts, [TRANSCRIBE]),
        ("renderings", rendering_table, ["rerendered"]),
    ):
        if (rows := method.isin(wanted)).any():
            made[name] = _with_all(make, of_runs(rows))
    if results["level"].nunique() > 1:
        swept = results.groupby(["model", "task"])["level"].transform("nunique") > 1
        made["levels"] = level_table(results[swept])
    return {name: frame for name, frame in made.items() if len(frame)}


def tables(results: pd.DataFrame) -> dict[str, Table]:
    """Each table of a diagnosis that these results can fill, by its file name."""
    return laid_out(frames(results))
