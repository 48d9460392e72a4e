"""Paired comparisons: text against image, and one model against another."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from isokit.core import InputError, suggest
from isokit.loaders.isobench_tasks import TASKS
from isokit.parsers import normalise
from isokit.reports import stats
from isokit.reports.accuracy import TROUBLES, baselines, by_problem, in_order, troubles

GAP_COLUMNS = (
    *("model", "group", "pairs", "text", "image", "gap", "low", "high", "p", "p_holm"),
    *("text_only", "image_only", "agreement", "text_view", "optimistic", "gap_min", "gap_max"),
    *("fragile", "detectable", "chance", "majority"),
    *(f"{side}_{name}" for side in ("text", "image") for name in TROUBLES.values()),
)


_normalised = functools.lru_cache(4096)(normalise)


def _text_view(texts: pd.DataFrame, wanted: str | None) -> str:
    if wanted == "best":
        return str(texts.groupby("view", sort=False)["score"].mean().fillna(-1).idxmax())
    views = list(texts["view"].unique())
    spec = TASKS.get(texts["task"].iloc[0])
    marked = texts.loc[texts["primary"], "view"] if "primary" in texts else []
    return wanted or next(
        iter(marked), spec.text_view if spec and spec.text_view in views else views[0]
    )


def sides(results: pd.DataFrame, text_view: str | None = None) -> pd.DataFrame:
    """The trials that gaps are made of: the image, and one text view for each model and task."""
    direct = results[results["method"] == "direct"].reset_index(drop=True)
    keep = direct["modality"] == "image"
    for _, texts in direct[direct["modality"] == "text"].groupby(["model", "task"]):
        keep[texts.index] = texts["view"] == _text_view(texts, text_view)
    return direct[keep]


def _groups(trials: pd.DataFrame, by: str) -> Iterator[tuple[str, pd.DataFrame]]:
    if by not in ("task", "domain", "all"):
        raise InputError(f'by: no grouping "{by}". {suggest(by, ("task", "domain", "all"))}')
    groups = [("All", trials)] if by == "all" else list(trials.groupby(by, sort=False))
    yield from sorted(groups, key=lambda item: in_order(item[0]))


def _paired(differences: pd.Series) -> dict[str, Any]:
    low, high = stats.paired_interval(differences)
    return {"pairs": len(differences), "low": low, "high": high, "p": stats.paired_p(differences)}


def _same_form(answer: Any) -> str | None:
    if isinstance(answer, float):
        return None if math.isnan(answer) else f"{answer:.15g}"
    return None if answer is None else _normalised(str(answer))


def _agreement(text: pd.DataFrame, image: pd.DataFrame) -> float:
    """The share of pairs with the same answer on both sides. No answer agrees with nothing."""
    both = text.dropna(subset="score").merge(image.dropna(subset="score"), on=["task", "problem"])
    forms = zip(map(_same_form, both["answer_x"]), map(_same_form, both["answer_y"]), strict=True)
    same = pd.Series([a is not None and a == b for a, b in forms], dtype=float)
    return same.groupby([both["task"], both["problem"]]).mean().mean()


def _fragile(both: pd.DataFrame, row: dict[str, Any]) -> bool:
    """Whether the trials with no clear answer could change the gap's sign or leave its interval."""

    def sign(low: float, high: float) -> int:
        return int(low > 0) - int(high < 0)

    return any(
        sign(*stats.paired_interval(extreme)) != sign(row["low"], row["high"])
        or not row["low"] - 1e-9 <= extreme.mean() <= row["high"] + 1e-9
        for extreme in (both["best_t"] - both["min_i"], both["min_t"] - both["best_i"])
        if not extreme.equals(both["score_t"] - both["score_i"])
    )


def _gap(trials: pd.DataFrame) -> dict[str, Any]:
    text, image = (trials[trials["modality"] == side] for side in ("text", "image"))
    both = by_problem(text).add_suffix("_t").join(by_problem(image).add_suffix("_i"), how="inner")
    pairs = both.dropna(subset=["score_t", "score_i"])
    differences = (pairs["score_t"] - pairs["score_i"]).round(12)
    row = _paired(differences) | troubles(text, "text_") | troubles(image, "image_")
    if pairs.empty:
        row |= {
            "text": by_problem(text)["score"].mean(),
            "image": by_problem(image)["score"].mean(),
        }
    else:
        row |= {"text": pairs["score_t"].mean(), "image": pairs["score_i"].mean()}
        row["gap"] = row["text"] - row["image"]
        row["agreement"] = _agreement(text, image)
        row["detectable"] = stats.detectable_gap(len(pairs), (differences != 0).mean())
        trials = trials[pd.MultiIndex.from_frame(trials[["task", "problem"]]).isin(pairs.index)]
    return row | {
        **baselines(trials),
        "text_only": int((differences > 0).sum()),
        "image_only": int((differences < 0).sum()),
        "text_view": ", ".join(text["view"].unique()),
        "gap_min": (both["min_t"] - both["max_i"]).mean(),
        "gap_max": (both["max_t"] - both["min_i"]).mean(),
        "fragile": _fragile(both, row),
    }


def gap_table(
    results: pd.DataFrame, by: str = "task", text_view: str | None = None
) -> pd.DataFrame:
    """Text minus image accuracy, for each model and task, domain or all, over pairs only.

    `text_view` is a view's name, or "best" for each task's highest-scoring one, which is picked
    on the same problems and so marked `optimistic`. docs/statistics.md explains each column.
    """
    rows = []
    for model, trials in sides(results, text_view).groupby("model"):
        own = [{"model": model, "group": name} | _gap(group) for name, group in _groups(trials, by)]
        for row, p in zip(own, stats.holm([row["p"] for row in own]), strict=True):
            rows.append(row | {"p_holm": p, "optimistic": text_view == "best"})
    return pd.DataFrame(rows, columns=list(GAP_COLUMNS))


def _matched(a: pd.DataFrame, b: pd.DataFrame) -> pd.DataFrame:
    """Problems that both runs scored. An import has no ids, so there the row and label must do."""

    def problems(trials: pd.DataFrame) -> pd.DataFrame:
        known = {"imported": trials.get("imported", False), "question": trials.get("question", "")}
        scored = trials.assign(**known).dropna(subset="score")
        first = dict.fromkeys(("problem", "truth", *known), "first")
        return scored.groupby(["task", "row"]).agg({"score": "mean", **first})

    both = problems(a).add_suffix("_a").join(problems(b).add_suffix("_b"), how="inner")
    same_id = (both["problem_a"] == both["problem_b"]) | both["imported_a"] | both["imported_b"]
    same = same_id & (both["truth_a"].map(str) == both["truth_b"].map(str))
    same &= both["question_a"].str.strip() == both["question_b"].str.strip()
    return both[same.groupby(level="task").transform("all").astype(bool)]


def compare_models(
    results: pd.DataFrame, a: str | None = None, b: str | None = None, by: str = "all"
) -> pd.DataFrame:
    """Model `a` minus model `b` on the problems that both were scored on, for each method and
    side. With no names, every two models. Tasks whose problems differ are left out."""
    models = sorted(results["model"].unique())
    for name in {a, b} - {None, *models}:
        raise InputError(f'These results have no model "{name}". {suggest(name, models)}')
    trials = pd.concat([sides(results), results[results["method"] != "direct"]])
    couples = (
        [(a, b)]
        if a and b
        else [c for c in itertools.combinations(models, 2) if {a, b} <= {None, *c}]
    )
    rows = []
    for couple, (key, side) in itertools.product(
        couples, trials.groupby(["benchmark", "method", "modality"])
    ):
        for name, group in _groups(side, by):
            first, second = (group[group["model"] == model] for model in couple)
            both = _matched(first, second)
            if both.empty:
                continue
            scores = {"score_a": both["score_a"].mean(), "score_b": both["score_b"].mean()}
            differences = both["score_a"] - both["score_b"]
            rows.append(
                dict(
                    zip(("a", "b", "benchmark", "method", "modality"), (*couple, *key), strict=True)
                )
                | {
                    "group": name,
                    **scores,
                    "difference": differences.mean(),
                    **_paired(differences),
                }
                | troubles(first, "a_")
                | troubles(second, "b_")
            )
    table = pd.DataFrame(rows)
    return table.assign(p_holm=stats.holm(table["p"])) if rows else table
