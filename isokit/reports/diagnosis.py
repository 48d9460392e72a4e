"""Why there is a gap: methods and controls beside `direct`, its parts, and sweeps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from isokit.reports import stats
from isokit.reports.accuracy import BASELINES, SCORES, accuracy_by, scores
from isokit.reports.gaps import gap_pairs, sides
from isokit.reports.pairing import (
    PROBLEM,
    SIDES,
    Columns,
    agreement,
    by_problem,
    difference,
    grouped,
    mean,
    pair,
    split,
    table_of,
    take,
)

PARTS = ("misread", "reasoned_wrong", "cannot_tell", "image_only", "fails_as_text")
_VERSUS = ("", "_low", "_high", "_pairs", "_p", "_p_holm")


def _direct(trials: pd.DataFrame, text_view: str | None = None) -> dict[str, pd.DataFrame]:
    """The two sides of the gap. Of several image views, a method is compared with the first."""
    text, image = sides(trials[trials["method"] == "direct"], text_view)
    is_first = image["view"] == image.groupby(["model", "task"])["view"].transform("first")
    return {"text": text, "image": image[is_first]}


def _beside(
    problems: pd.DataFrame, key: str, others: Mapping[str, pd.DataFrame]
) -> Iterator[dict[str, Any]]:
    """For each value of `key`, its scores and its difference from each of the `others`."""
    keys = ["model", "group", key]
    versus = {
        name: split(pair(problems, by_problem(trials), how="left"), [*keys[:2], f"a_{key}"])
        for name, trials in others.items()
    }
    for names, own in split(problems, keys):
        row = names | scores(own) | {"view": ", ".join(dict.fromkeys(own["view"])), "differs": ""}
        row["same_answer"] = mean(own.get("agreement", np.array([])).astype(float))
        for side, groups in versus.items():
            found = difference(next(groups)[1])
            if names[key] not in (side, "text", "original") and (names[key], side) != (
                "image",
                "text",
            ):
                row |= {f"vs_{side}{end}": found.get(end[1:] or "difference") for end in _VERSUS}
                row["differs"] = row["differs"] or found["differs"]
        yield row


def _versus(*names: str) -> list[str]:
    return [f"vs_{name}{end}" for name in names for end in _VERSUS]


def method_table(
    results: pd.DataFrame, by: str = "task", text_view: str | None = None
) -> pd.DataFrame:
    """One row for each model, group and method, where `direct` appears as `text` and `image`.

    A method that takes both has a row for each, as in `vote_5: text`. `vs_image` and `vs_text` are
    the row's accuracy minus that side's. They are blank where the two were asked with other
    settings, which `differs` names. `same_answer` is the share with the answer that `direct` gave:
    to the text if the row shows any, and else to the image.
    """
    trials = grouped(results, by)
    direct = _direct(trials, text_view)
    others = trials[
        trials["method_kind"].isin(["method", "control"]) & (trials["method"] != "direct")
    ]
    # Of a method's views, only those that `direct` is scored in, if it has any of that task.
    used = pd.concat(direct.values()).groupby(["model", "task"])["view"].agg(set)
    views = others[["model", "task", "method", "view"]].drop_duplicates()
    fits = [
        {*view.split("+")} <= used.get((model, task), set())
        for model, task, _, view in views.to_numpy()
    ]
    best = views.assign(fits=fits).groupby(["model", "task", "method"])["fits"].transform("max")
    others = others.merge(views[best == fits])
    is_two_sided = others.groupby("method")["modality"].transform("nunique") > 1
    others["method"] = others["method"].mask(
        is_two_sided, others["method"] + ": " + others["modality"]
    )
    others = others.sort_values(["method_kind", "method"], ascending=[False, True], kind="stable")
    shows_text = others["modality"].isin(["text", "both"])
    agreed = [
        agreement(own, direct[side], PROBLEM, ["method"])
        for side, own in zip(SIDES, (others[shows_text], others[~shows_text]), strict=True)
    ]
    every = pd.concat([*(own.assign(method=side) for side, own in direct.items()), others])
    problems = by_problem(every, [*PROBLEM, "method"]).merge(pd.concat(agreed), how="left")
    columns = ["model", "group", "method", "view", *SCORES, *BASELINES, *_versus("image", "text")]
    return table_of(
        _beside(problems, "method", direct), [*columns, "same_answer", "differs"], results
    )


def rendering_table(results: pd.DataFrame, by: str = "task") -> pd.DataFrame:
    """One row for each model, group and rendering, and then their `mean` and `worst case`.

    Only problems with a reply in every rendering of their task count. The worst case takes each
    problem's lowest score. `original` is the direct image of the same problems.
    """
    trials = grouped(results, by)
    drawn, image = trials[trials["method_kind"] == "rendering"], _direct(trials)["image"]
    each = by_problem(
        drawn.assign(rendering=[view.rpartition(":")[2] for view in drawn["view"]]),
        [*PROBLEM, "rendering"],
    )
    asked = each.groupby(["model", "task"])["rendering"].transform("nunique")
    each = each[each.groupby(PROBLEM)["lowest"].transform("count") == asked]
    numbers = ["score", "lowest", "highest", "min", "max"]
    summaries = [
        each.assign(
            **each.groupby(PROBLEM)[numbers].transform(how), rendering=name
        ).drop_duplicates(PROBLEM)
        for name, how in (("mean", "mean"), ("worst case", "min"))
    ]
    summaries[1]["chance"] = np.nan  # a guesser's worst case depends on how often it guesses
    original = by_problem(image).merge(summaries[0][PROBLEM]).assign(rendering="original")
    rows = _beside(pd.concat([original, each, *summaries]), "rendering", {"image": image})
    columns = ["model", "group", "rendering", *SCORES, *BASELINES, *_versus("image"), "differs"]
    return table_of(rows, columns, results)


def level_table(results: pd.DataFrame, by: str = "task") -> pd.DataFrame:
    """One row for each model, group, method, view and level of generated problems."""
    trials = grouped(results.dropna(subset="level"), by).astype({"level": int})
    trials = trials.sort_values(["method_kind", "method", "view", "level"])
    return accuracy_by(trials, ["method", "view", "modality", "level", "method_kind"])


def _parts(problems: Columns) -> dict[str, Any]:
    """With repeats, a problem is shared out as if a trial of each kind were drawn at random."""
    row = difference(problems)
    pairs = take(problems, ~np.isnan(problems["a_score"] + problems["b_score"]))
    text, image = pairs["a_score"], pairs["b_score"]
    right, wrong = np.nan_to_num(pairs["read_right"]), np.nan_to_num(pairs["read_wrong"])
    lost = text * pairs["answered_wrong"]
    shares = [lost * wrong, lost * right, (text * (1 - image) - lost * (right + wrong)).round(12)]
    shares += [(1 - text) * image, (1 - text) * (1 - image)]
    for name, share in zip(PARTS, shares, strict=True):
        low, high = stats.wilson(share.sum(), share.size)
        row |= {name: mean(share), f"{name}_low": low, f"{name}_high": high}
    for name, weight in (("misread_if_wrong", 1 - image), ("misread_if_right", image)):
        total = (weight * (right + wrong)).sum()
        row |= {name: (weight * wrong).sum() / total if total else np.nan, f"{name}_of": total}
    return row | {
        "text": row["a"],
        "image": row["b"],
        "gap": row["difference"],
        "transcripts": (right + wrong).sum(),
    }


def _where_answered(trials: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Each problem's shares of whole replies that are right, and wrong. Only those are evidence."""
    trials = trials[trials["status"] != "failed"]
    score = trials["score"].where(trials["status"] == "answered")
    shares = {names[0]: score.fillna(0), names[1]: (1 - score).fillna(0)}
    return trials.assign(**shares).groupby(PROBLEM, as_index=False)[list(names)].mean()


def gap_parts(
    results: pd.DataFrame, by: str = "task", text_view: str | None = None
) -> pd.DataFrame:
    """The gap of each model and group of the tasks that were transcribed, in shares of its pairs.

    gap = misread + reasoned_wrong + cannot_tell - image_only, and the image's failures are the
    first three and `fails_as_text`.
    """
    trials = grouped(results, by)
    transcripts = trials[trials["method_kind"] == "transcript"]
    text, image = _direct(
        trials.merge(transcripts[["model", "task"]].drop_duplicates()), text_view
    ).values()
    both = gap_pairs(text, image).merge(
        _where_answered(transcripts, ["read_right", "read_wrong"]), how="left"
    )
    both = both.merge(
        _where_answered(image.dropna(subset="score"), ["answered_right", "answered_wrong"]),
        how="left",
    )
    columns = ["model", "group", "pairs", *SIDES, "gap", "low", "high", "unjudged", "transcripts"]
    columns += [name + end for name in PARTS for end in _VERSUS[:3]]
    columns += [f"misread_if_{side}{end}" for side in ("wrong", "right") for end in ("", "_of")]
    return table_of(
        (key | _parts(own) for key, own in split(both, ["model", "group"])), columns, results
    )


def conflict_table(results: pd.DataFrame, by: str = "task") -> pd.DataFrame:
    """The scored trials of the control `conflict`, as shares of each model's and group's `problems`.

    `neither` includes the replies that decline to answer.
    """
    trials = grouped(results[(results["method"] == "conflict") & results["score"].notna()], by)
    trials = trials.assign(
        follows_text=trials["score"], follows_image=trials.get("score_as_image", 0.0)
    )
    shares = ["follows_image", "follows_text", "neither"]
    trials["neither"] = (1 - trials["follows_text"] - trials["follows_image"]).clip(lower=0)
    groups = (
        trials.groupby(PROBLEM, sort=False)[shares].mean().groupby(["model", "group"], sort=False)
    )
    rows = groups.mean().assign(problems=groups.size()).reset_index().to_dict("records")
    return table_of(rows, ["model", "group", "problems", *shares], results)
