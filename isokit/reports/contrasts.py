"""Any two selections of trials, compared: two conditions, two models, or a run's checkpoints."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from isokit.core import InputError, counted, listed, suggest
from isokit.reports.accuracy import accuracy_by
from isokit.reports.gaps import gap_pairs, gap_table, sides
from isokit.reports.matching import matched
from isokit.reports.pairing import (
    PROBLEM,
    SIDES,
    TROUBLES,
    by_name,
    by_problem,
    difference,
    grouped,
    pair,
    split,
    table_of,
)

CONTRAST_COLUMNS = (
    *("model", "group", "pairs", "a", "b", "difference", "low", "high", "p", "p_holm"),
    *("a_only", "b_only", "unpaired", "unjudged", "same_request", "differs"),
)
Side = Mapping[str, Any]


def _selected(trials: pd.DataFrame, side: Side, name: str) -> pd.DataFrame:
    if not isinstance(side, Mapping) or not side:
        raise InputError(f'contrast: {name} maps columns to values, as in {{"method": "cot"}}.')
    for column, wanted in side.items():
        if column not in trials:
            near = f"tag_{column}" if f"tag_{column}" in trials else column
            raise InputError(f'contrast: no column "{column}". {suggest(near, trials.columns)}')
        found = trials[
            trials[column].isin(wanted if isinstance(wanted, list | tuple) else [wanted])
        ]
        if found.empty:
            known = [*map(str, trials[column].dropna().unique()[:50])]
            hint = (
                "Write it as a number, or as a text."
                if str(wanted) in known
                else suggest(wanted, known)
            )
            raise InputError(f'contrast: no trial of {name} has the {column} "{wanted}". {hint}')
        trials = found
    return trials


def _check_one(trials: pd.DataFrame, column: str, name: str) -> None:
    is_mixed = trials.groupby(PROBLEM, sort=False)[column].transform("nunique") > 1
    if len(values := trials.loc[is_mixed, column].unique()):
        raise InputError(
            f"contrast: {name} has several {column}s of one problem ({listed(values)}). "
            f'Name the column {column}, as in {{"{column}": "{values[0]}"}}.'
        )


def _problems(trials: pd.DataFrame, name: str, measure: str) -> pd.DataFrame:
    """`by_problem` of one side. For the measure `gap`, a problem's score is its gap."""
    _check_one(trials, "method", name)
    if measure == "score":
        _check_one(trials, "view", name)
        return by_problem(trials)
    text, image = sides(trials)
    _check_one(image, "view", name)
    both = gap_pairs(text, image)
    ends = (("score", "score"), ("lowest", "highest"), ("highest", "lowest"))
    gaps = {own: both[f"a_{own}"] - both[f"b_{other}"] for own, other in ends}
    if gaps["lowest"].isna().all():
        raise InputError(f"contrast: {name} has no problem that was asked as text and as image.")
    both = both.filter(regex="^(?!b_)").rename(columns=lambda column: column.removeprefix("a_"))
    return both.assign(**gaps, reply_id=None)


def _couples(a: pd.DataFrame, b: pd.DataFrame) -> list[tuple[str, str]]:
    """A model that has the same trials on both sides stays on the side where it is alone."""
    ones, others = (side.groupby("model", sort=False).groups for side in (a, b))
    shared = [model for model in ones if model in others]
    if own := [model for model in shared if not ones[model].equals(others[model])]:
        return list(zip(own, own, strict=True))
    if len(shared) == len(ones) == len(others):
        raise InputError("contrast: a and b are the same trials. Name a column that parts them.")
    if len(ones) > 1 and len(others) > 1:
        raise InputError(
            f"contrast: a has the models {listed(ones)}, and b has {listed(others)}. Name the "
            "column model, or a further tag, so that one side has one model."
        )
    return [(one, other) for one, other in itertools.product(ones, others) if one != other]


def _rows(
    a: pd.DataFrame,
    b: pd.DataFrame,
    couples: Sequence[tuple[str, str]],
    keys: Sequence[str],
    largest: int = 1,
) -> Iterator[dict[str, Any]]:
    """For each couple of models and value of `keys`, the first one's `a` minus the second's `b`."""
    models = pd.DataFrame(couples, columns=["first", "second"], dtype=object)
    a, b = (
        models.merge(a, left_on="first", right_on="model"),
        models.merge(b, left_on="second", right_on="model"),
    )
    keys = ["first", "second", *keys]
    for key, own in split(pair(a, b, [*keys, "task", "problem"]), keys):
        names = dict.fromkeys([key["first"], key["second"]])
        troubles = {
            f"{side}_{name}": own[f"{side}_{name}"] for side in "ab" for name in TROUBLES.values()
        }
        counts = {name: int(pd.Series(values).sum()) for name, values in troubles.items()}
        yield (
            counts
            | key
            | difference(own, len(names) == 1, largest)
            | {"model": " minus ".join(names)}
        )


def contrast(
    results: pd.DataFrame, a: Side, b: Side, by: str = "all", measure: str = "score"
) -> pd.DataFrame:
    """`a` minus `b`, which map columns to values, on the problems that are scored in both.

    There is a row for each group and each model that is on both sides, or else for the two
    models. With `measure="gap"` it is the difference of the two gaps. `same_request` counts the
    problems for which both sides made one and the same request. A row is blank where its sides
    differ in anything else, which `differs` names.
    """
    if measure not in ("score", "gap"):
        raise InputError(f'measure: no "{measure}". {suggest(measure, ("score", "gap"))}')
    trials = matched(grouped(results, by).reset_index(drop=True))
    one, two = _selected(trials, a, "a"), _selected(trials, b, "b")
    problems = _problems(one, "a", measure), _problems(two, "b", measure)
    rows = _rows(*problems, _couples(one, two), ["group"], 2 if measure == "gap" else 1)
    return table_of(rows, CONTRAST_COLUMNS, results)


def compare_models(
    results: pd.DataFrame,
    a: str | None = None,
    b: str | None = None,
    by: str = "all",
    baseline: str | None = None,
) -> pd.DataFrame:
    """Model `a` minus model `b`, for each method and view of the problems that both were scored on.

    With no names it compares every two models, or each with `baseline`.
    """
    models = sorted(results["model"].unique(), key=by_name)
    named = [name for name in (a, b, baseline) if name is not None]
    if absent := [name for name in named if name not in models]:
        raise InputError(f'These results have no model "{absent[0]}". {suggest(absent[0], models)}')
    couples = [two for two in itertools.combinations(models, 2) if {*named} <= {*two}]
    if (a and b) or baseline:
        couples = (
            [(a, b)]
            if a and b
            else [(model, str(baseline)) for model in models if model != baseline]
        )
    trials = matched(grouped(results, by))
    is_direct, answers = (
        trials["method"] == "direct",
        trials["method_kind"].isin(["method", "control"]),
    )
    keys = ["benchmark", "method", "modality", "group"]
    problems = by_problem(
        pd.concat([*sides(trials[is_direct]), trials[answers & ~is_direct]]),
        [*PROBLEM, *keys[:3], "view"],
    )
    problems["problem"] = problems["problem"].map(str) + problems["view"].where(
        problems.duplicated([*PROBLEM, *keys[:3]], keep=False), ""
    )
    rows = [
        row | {"score_a": row["a"], "score_b": row["b"], "a": row["first"], "b": row["second"]}
        for row in _rows(problems, problems, couples, keys)
        if row["pairs"] or row["differs"]
    ]
    troubles = [f"{side}_{name}" for side in "ab" for name in TROUBLES.values()]
    columns = [
        "a",
        "b",
        *keys,
        "score_a",
        "score_b",
        "model",
        "pairs",
        *CONTRAST_COLUMNS[5:],
        *troubles,
    ]
    return table_of(rows, columns, results)


def numeric_tags(results: pd.DataFrame) -> list[str]:
    """The columns of the tags that are numbers, and that differ between models."""
    tags = {
        name: column.dropna().unique() for name, column in results.filter(regex="^tag_").items()
    }
    return [
        name
        for name, values in tags.items()
        if len(values) > 1
        and all(isinstance(v, numbers.Real) and not isinstance(v, bool) for v in values)
    ]


def _parts_runs(tag: pd.Series, steps: pd.Series) -> bool:
    """Whether a tag tells runs apart, as a seed does. An epoch, a loss or a path does not."""
    names = tag.map(str)
    in_step_order = names.iloc[steps.argsort(kind="stable")]
    takes_turns = (in_step_order != in_step_order.shift()).sum() > names.nunique()
    shares_steps = names.groupby(steps).nunique().max() > 1
    return names.nunique() < len(names) and (takes_turns or shares_steps)


def checkpoint_table(results: pd.DataFrame, tag: str | None = None) -> pd.DataFrame:
    """Each tagged model's overall gap, with intervals for both sides, in the order of its `value`.

    `tag` is by default the first numeric one. Other tags that tell runs apart name their
    `series`. Only the problems that every model has a pair of count, so that rows compare.
    """
    known = numeric_tags(results)
    column = f"tag_{tag.removeprefix('tag_')}" if tag else next(iter(known), "")
    if column not in known:
        hint = suggest(column, known) if known else "Give models tags, as in tags: {step: 500}."
        raise InputError(f'tag: "{tag or ""}" is no number that differs between models. {hint}')
    trials = matched(grouped(results.dropna(subset=column), "all"))
    trials = pd.concat(
        sides(trials[(trials["method"] == "direct") & (trials["status"] != "failed")])
    )
    have = trials.drop_duplicates([*PROBLEM, "modality"]).groupby(["task", "problem"]).size()
    shared = have.index[have == 2 * trials["model"].nunique()]
    if trials["draw"].isna().all():
        trials = trials[pd.MultiIndex.from_frame(trials[["task", "problem"]]).isin(shared)]
    if trials.empty:
        raise InputError("The tagged models share no pair. Run them on the same data.")
    table, scores = gap_table(trials, "all"), accuracy_by(trials, ["modality"]).set_index("model")
    for side, end in itertools.product(SIDES, ("low", "high")):
        table[f"{side}_{end}"] = table["model"].map(scores.loc[scores["modality"] == side, end])
    tags = (
        trials.drop_duplicates("model").set_index("model").filter(regex="^tag_").loc[table["model"]]
    )
    others = [name for name in tags if name != column and _parts_runs(tags[name], tags[column])]
    table["series"] = [
        ", ".join(f"{name.removeprefix('tag_')} {own[name]}" for name in others)
        for _, own in tags.iterrows()
    ]
    table["tag"], table["value"] = column.removeprefix("tag_"), tags[column].to_numpy(float)
    if len(shared) < len(have):
        table.attrs["caveats"] += [
            f"Only the {counted(len(shared), 'pair')} that every model has count."
        ]
    return table.sort_values(["series", "value"], ignore_index=True)
