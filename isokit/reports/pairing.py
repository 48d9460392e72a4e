"""The one comparison: trials become problems, two sets of problems are paired, and a row sums up.

A trial whose reply is unread, cut off or blocked has no score. Estimates leave it out. Intervals
and tests hold whichever way it falls. A failed call says nothing, and is left out of both.
"""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from isokit import registry
from isokit.core import InputError, suggest
from isokit.parsers import normalise
from isokit.reports import stats

Columns = dict[str, np.ndarray]
SIDES = ("text", "image")
PROBLEM = ["model", "group", "task", "problem"]
# The statuses other than "answered", under the names that tables give them.
TROUBLES = {
    "no_answer": "unreadable",
    "truncated": "cut_off",
    "refused": "refused",
    "failed": "failed",
    "unjudged": "unjudged",
}
# What a table that was made by hand may lack.
_DEFAULTS = {
    **dict.fromkeys(("benchmark", "domain", "answer", "truth", "truth_letter", "reply_id")),
    **dict.fromkeys(("setup", "scorer", "protocol", "tolerance")),
    **{"status": "answered", "method": "direct", "method_kind": "method", "primary": False},
    **{"chance": math.nan, "draw": math.nan},
}
_CARRIED = ["view", "chance", "draw", "setup", "reply_id", "scorer", "protocol", "tolerance"]


def grouped(results: pd.DataFrame, by: str) -> pd.DataFrame:
    """With the column `group`, and with each task under a name that no other has."""
    trials = results.assign(**{n: v for n, v in _DEFAULTS.items() if n not in results})
    if trials["benchmark"].nunique() > 1:
        is_shared = trials.groupby("task")["benchmark"].transform("nunique") > 1
        trials["task"] = trials["task"].mask(is_shared, trials["benchmark"] + ": " + trials["task"])
    if by == "all" or trials.empty:
        return trials.assign(group="All")
    if not isinstance(by, str) or by not in trials:
        own = [name for name in trials if name.startswith(("meta_", "tag_"))]
        near = next((name for name in own if name.partition("_")[2] == by), by)
        hint = suggest(near, ["task", "domain", "all", *own])
        raise InputError(f'by: the results have no column "{by}". {hint}')
    values = trials[by]
    if by.startswith("meta_"):  # one view's table may lack a column that another's has
        values = values.fillna(
            values.groupby([trials["task"], trials["problem"]]).transform("first")
        )
    return trials.assign(group=values if by == "task" else values.astype(object).map(_group_name))


def _group_name(value: Any) -> Any:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "(none)"
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    return value if isinstance(value, str | int) else str(value)


def as_texts(values: pd.Series, form: Any = str) -> np.ndarray:
    """Each value's `form`, worked out once for each object. The results share equal ones."""
    objects = values.to_numpy(object)
    ids = np.fromiter(map(id, objects), np.uint64, len(objects))
    _, first, places = np.unique(ids, return_index=True, return_inverse=True)
    return np.array([*map(form, objects[first])], object)[places]


def _answer_form(answer: Any) -> str | None:
    if isinstance(answer, float):
        return None if math.isnan(answer) else f"{answer:.15g}"
    return None if answer is None else normalise(str(answer))


def by_problem(trials: pd.DataFrame, keys: Sequence[str] = PROBLEM) -> pd.DataFrame:
    """One row for each value of `keys`, with the mean `score` of its scored trials.

    `lowest` and `highest` count its replies with no score as wrong and as right. `min` and `max`
    count its failed calls so too, and `best` also takes a reply that gives no answer for right.
    """
    number = trials.groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()
    score, status = trials["score"].astype(float), trials["status"]
    is_failed, low, high = status.isin(["failed"]), score.fillna(0), score.fillna(1)
    scores = {"score": score, "lowest": low.mask(is_failed), "highest": high.mask(is_failed)}
    scores |= {"min": low, "max": high, "best": high.mask(status.isin(["no_answer"]), 1)}
    counts = {name: status.isin([kind]) for kind, name in TROUBLES.items()}
    first = trials.iloc[np.unique(number, return_index=True)[1]].reset_index(drop=True)
    # Options differ from problem to problem, and letters do not.
    label = first["truth_letter"].where(first["truth_letter"].notna(), as_texts(first["truth"]))
    parts = [
        first[list(dict.fromkeys([*keys, *_CARRIED]))].assign(label=label),
        pd.DataFrame(scores).groupby(number).mean(),
        pd.DataFrame(counts).groupby(number).sum(),
    ]
    return pd.concat(parts, axis=1)


def agreement(
    a: pd.DataFrame, b: pd.DataFrame, on: Sequence[str], keep: Sequence[str] = ()
) -> pd.DataFrame:
    """How often a problem has the same answer in two sets of trials. No answer agrees with nothing."""
    one, two = (
        side.loc[side["score"].notna(), [*on, *own, "answer"]].assign(
            answer=lambda trials: as_texts(trials["answer"], _answer_form)
        )
        for side, own in ((a, keep), (b, ()))
    )
    both = one.merge(two, on=list(on))
    agrees = (both["answer_x"] == both["answer_y"]) & both["answer_x"].notna()
    return (
        both.assign(agreement=agrees)
        .groupby([*on, *keep], as_index=False, sort=False)["agreement"]
        .mean()
    )


def pair(
    a: pd.DataFrame, b: pd.DataFrame, on: Sequence[str] = PROBLEM, how: str = "outer"
) -> pd.DataFrame:
    """Two tables of `by_problem` side by side, with their columns as in `a_score` and `b_score`."""
    a, b = (side.set_index(list(on)).add_prefix(f"{name}_") for name, side in (("a", a), ("b", b)))
    return a.reset_index().merge(b.reset_index(), how=how, on=list(on))


def split(frame: pd.DataFrame, keys: Sequence[str]) -> Iterator[tuple[dict[str, Any], Columns]]:
    """Each group's keys and its columns. Arrays cost a hundredth of DataFrames."""
    columns = {name: frame[name].to_numpy() for name in frame}
    groups = frame.groupby(list(keys), sort=False, dropna=False).indices.values()
    for rows in sorted(groups, key=lambda rows: rows[0]):
        yield {key: columns[key][rows[0]] for key in keys}, take(columns, rows)


def take(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def mean(values: np.ndarray) -> float:
    """Of the values that are not missing."""
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else math.nan


def baselines(tasks: np.ndarray, labels: np.ndarray, chance: np.ndarray) -> dict[str, float]:
    """What a blind guess scores, and always giving each task's commonest label."""
    counts = Counter(zip(tasks, labels, strict=True))
    commonest = {task: count for (task, _), count in reversed(counts.most_common())}
    majority = sum(commonest.values()) / counts.total() if counts else math.nan
    return {"chance": mean(chance.astype(float)), "majority": majority}


def _what_differs(pairs: Columns, is_one_model: bool) -> str:
    """The settings in which the two sides differ. Two models may differ in how they were asked."""
    names = []
    for name in ("scorer", "protocol", "tolerance", *["setup"] * is_one_model):
        for a, b in dict.fromkeys(zip(pairs[f"a_{name}"], pairs[f"b_{name}"], strict=True)):
            a, b = (None if pd.isna(value) else value for value in (a, b))
            if name == "setup" and a and b:
                a, b = json.loads(a), json.loads(b)
                # Plans of earlier releases do not say what their templates were.
                keys = (key for key in {**a, **b} if key != "prompt_dir" or key in a.keys() & b)
                names += [key for key in keys if a.get(key) != b.get(key)]
            elif str(a) != str(b) and (name != "scorer" or "own:" in f"{a}{b}"):
                names.append(name)
    return "imported" if "imported" in names else ", ".join(dict.fromkeys(names))


def difference(problems: Columns, is_one_model: bool = True, largest: float = 1) -> dict[str, Any]:
    """`a` minus `b` for some rows of `pair`. It is blank if they `differ` in anything else."""
    each = (problems["a_score"] - problems["b_score"]).round(12)
    differs = _what_differs(take(problems, ~np.isnan(each)), is_one_model)
    is_pair = ~np.isnan(each) & (not differs)
    lowest = problems["a_lowest"] - problems["b_highest"]
    highest = problems["a_highest"] - problems["b_lowest"]
    replied, estimate = ~np.isnan(lowest) & (not differs), mean(each[is_pair])
    row = stats.worst_case(lowest[replied].round(12), highest[replied].round(12), largest)
    if is_pair.any():
        row |= {"low": min(row["low"], estimate), "high": max(row["high"], estimate)}
    if not np.isnan(np.fmax(problems["a_draw"], problems["b_draw"])).all():
        row = dict.fromkeys(row, math.nan)  # they do not hold for a run that stopped when it liked
    shown = is_pair if is_pair.any() else ~is_pair
    ids = problems["a_reply_id"][replied], problems["b_reply_id"][replied]
    return row | {
        "pairs": int(is_pair.sum()),
        **{side: mean(problems[f"{side}_score"][shown]) for side in "ab"},
        "difference": estimate,
        "a_only": int((each[is_pair] > 0).sum()),
        "b_only": int((each[is_pair] < 0).sum()),
        "unpaired": int((~is_pair).sum()),
        "unjudged": int(((highest - lowest)[replied] > 1e-12).sum()),
        "same_request": int(((ids[0] == ids[1]) & pd.notna(ids[0])).sum()),
        "differs": differs,
    }


def by_name(model: object) -> str:
    """A sort key: step-200 before step-1000."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(model)) + f" {model}"


def with_holm(table: pd.DataFrame) -> pd.DataFrame:
    """With Holm's correction over all the tests of a table. Leaving rows out never lowers it."""
    names = [name for name in table if f"{name}_holm" in table]
    corrected = stats.holm(table[names].to_numpy(float).ravel()).reshape(len(table), len(names))
    holm = [f"{name}_holm" for name in names]
    corrected = np.fmax(corrected, table[holm].to_numpy(float))
    return table.assign(**dict(zip(holm, corrected.T, strict=True)))


def caveats(results: pd.DataFrame) -> list[str]:
    """What any table or figure of these trials must say, since it may travel alone."""
    found = list(results["caveats"].dropna().unique()) if "caveats" in results else []
    if "level" in results and len(levels := sorted(results["level"].dropna().unique())) > 1:
        found.append(f"The problems are of the levels {', '.join(map(str, levels))}.")
    if count := int(results["overruled"].sum()) if "overruled" in results else 0:
        found.append(f"A person changed {count:,} of the verdicts.")
    return found


def table_of(rows: Any, columns: Sequence[str], results: pd.DataFrame) -> pd.DataFrame:
    """Rows in the order of their models and groups. It carries the caveats to any figure of it."""
    rows = sorted(rows, key=lambda row: (by_name(row["model"]), registry.in_order(row["group"])))
    table = with_holm(pd.DataFrame(rows, columns=list(columns)))
    table.attrs["caveats"] = caveats(results)
    return table
