"""Any two selections of trials, compared: two conditions, two models, or a run's checkpoints."""

import itertools

import pandas as pd
from pandas import DataFrame, Series

from isokit.core import InputError, listed
from isokit.registry import in_order
from isokit.reports.accuracy import scores
from isokit.reports.gaps import gap_table, sides
from isokit.reports.matching import matched
from isokit.reports.pairing import (
    BOTH_COUNTS,
    PROBLEM,
    ROW,
    SIDES,
    as_trials,
    caveats,
    check_has,
    differences,
    grouped,
    pair,
    plain,
    table_of,
    with_text,
)
from isokit.setting_types import several

DIFFERENCE = ["difference", "low", "high", "p", "p_holm", "a_only", "b_only", "unpaired"]
DIFFERENCE += ["unjudged", "same_request", "differs", *BOTH_COUNTS]


def _selected(trials: DataFrame, side: dict, name: str, by: str) -> DataFrame:
    if not (side and isinstance(side, dict)):
        raise InputError(f'contrast: {name} maps columns to values, as in {{"method": "cot"}}.')
    if "variant" not in (*side, by):
        trials = plain(trials)
    for column, wanted in side.items():
        check_has(trials.columns, column, f"contrast: the columns of {name}")
        values = several(wanted)
        check_has(trials[column], values[0], f"contrast: the {column} of {name}")
        trials = trials[trials[column].isin(values)]
    return trials


def _check_one(trials: DataFrame, column: str, name: str) -> None:
    is_mixed = trials.groupby(PROBLEM)[column].transform("nunique") > 1
    if len(values := trials[column][is_mixed].unique()):
        raise InputError(
            f"contrast: {name} has several {column}s of one problem ({listed(values)}). "
            f'Name the column {column}, as in {{"{column}": "{values[0]}"}}.'
        )


def _measured(trials: DataFrame, name: str, measure: str) -> DataFrame:
    """One side's trials or, for the measure `gap`, a trial for each problem that scores its gap."""
    _check_one(trials, "method", name)
    _check_one(trials, "variant", name)
    if measure == "score":
        _check_one(trials, "view", name)
        return trials
    text, image = sides(trials.assign(method="direct"))
    _check_one(image, "view", name)
    both = pair(text, image)
    if both.lowest.isna().all():
        raise InputError(f"contrast: {name} has no problem that was asked as text and as image.")
    return as_trials(both)


def _coupled(a: DataFrame, b: DataFrame, couples: list) -> tuple[DataFrame, DataFrame]:
    """Both sides, with each couple of models under one name. Two may be asked in other ways."""
    names = DataFrame(couples, columns=["one", "other"], dtype=object)
    names["model"] = names.one + " minus " + names.other
    a, b = a.rename(columns={"model": "one"}), b.rename(columns={"model": "other"})
    return a.merge(names).assign(setup=None), b.merge(names).assign(setup=None)


def contrast(
    results: DataFrame,
    a: dict,
    b: dict,
    by: str = "all",
    measure: str = "score",
) -> DataFrame:
    """`a` minus `b`, which map columns to values, on the problems that are scored in both.

    There is a row for each group and each model that is on both sides, or else for the two
    models. With `measure="gap"` it is the difference of the two gaps. `same_request` counts the
    problems for which both sides made one and the same request. A row is blank where its sides
    differ in anything else, which `differs` names.
    """
    check_has(["score", "gap"], measure, "measure")
    named = [by, *(column for side in (a, b) if isinstance(side, dict) for column in side)]
    variants = "variant" in named
    trials = grouped(with_text(results) if variants else results, by, variants)
    one, two = _selected(trials, a, "a", by), _selected(trials, b, "b", by)
    ones, others = (side.groupby("model").groups for side in (one, two))
    # A model that has the same trials on both sides stays on the side where it is alone.
    shared = [model for model in ones if model in others and not ones[model].equals(others[model])]
    if shared:
        one, two = (side[side.model.isin(shared)] for side in (one, two))
    elif one.index.equals(two.index):
        raise InputError("contrast: a and b are the same trials. Name a column that parts them.")
    elif len(ones) > 1 and len(others) > 1:
        raise InputError(
            f"contrast: a has the models {listed(ones)}, and b has {listed(others)}. Name the "
            "column model, or a further tag, so that one side has one model."
        )
    else:
        trials = matched(trials)
        couples = [(x, y) for x in ones for y in others if x != y]
        one, two = _coupled(trials.loc[one.index], trials.loc[two.index], couples)
    pairs = pair(_measured(one, "a", measure), _measured(two, "b", measure))
    table = differences(pairs, ROW, 2 if measure == "gap" else 1)
    return table_of(table, [*ROW, "pairs", "a", "b", *DIFFERENCE], results)


def compare_models(
    results: DataFrame,
    a: str | None = None,
    b: str | None = None,
    by: str = "all",
    baseline: str | None = None,
) -> DataFrame:
    """Model `a` minus model `b`, for each method and side of the problems that both have.

    With no names it compares every two models, or each with `baseline`. `view` is blank unless a
    side has several.
    """
    models, b = sorted({*results.model}, key=in_order), b or baseline
    for name in (a, b):
        check_has(models, name, "compare_models")
    every = itertools.permutations(models, 2) if a or b else itertools.combinations(models, 2)
    couples = [(x, y) for x, y in every if a in (x, None) and b in (y, None)]
    trials = matched(grouped(results, by))
    others = trials.query("method != 'direct' and method_kind in ['method', 'control']")
    trials = pd.concat([*sides(trials), others], ignore_index=True)
    has_several = trials.groupby(["task", "method", "modality"]).view.transform("nunique") > 1
    trials["view"] = trials.view.where(has_several, "")
    keys = [*ROW, "one", "other", "benchmark", "method", "modality", "view"]
    table = differences(pair(*_coupled(trials, trials, couples), keys), keys).reset_index()
    table = table.rename(columns={"a": "score_a", "b": "score_b", "one": "a", "other": "b"})
    columns = ["a", "b", *ROW, *keys[4:], "pairs", "score_a", "score_b", *DIFFERENCE]
    return table_of(comparable(table), columns, results)


def comparable(table: DataFrame) -> DataFrame:
    """The rows of a comparison in which some problem has a reply on both sides."""
    return table[(table.pairs > 0) | table.low.notna() | (table.differs != "")]


def _parts_runs(tag: Series, steps: Series) -> bool:
    """Whether a tag tells runs apart, as a seed does. An epoch, a loss or a path does not."""
    names = tag.map(str)
    in_step_order = names[steps.sort_values(kind="stable").index]
    takes_turns = (in_step_order != in_step_order.shift()).sum() > names.nunique()
    shares_steps = names.groupby(steps).nunique().max() > 1
    return names.nunique() < len(names) and (takes_turns or shares_steps)


def checkpoint_table(results: DataFrame, tag: str | None = None) -> DataFrame:
    """Each tagged model's overall gap, with intervals for both sides, in the order of its `value`.

    `tag` is by default the first numeric one. Other tags that tell runs apart name their
    `series`. Only the problems that every model has a pair of count, so that rows compare.
    """
    tags = results.drop_duplicates("model").set_index("model").filter(regex="^tag_")
    tags = tags.rename(columns=lambda name: name.removeprefix("tag_")).infer_objects()
    known = [name for name in tags.select_dtypes("number") if tags[name].nunique() > 1]
    if not known:
        raise InputError("No numeric tag differs between the models. Give some, as in {step: 500}.")
    tag = (tag or known[0]).removeprefix("tag_")
    check_has(known, tag, "tag")
    tags = tags.dropna(subset=tag)
    trials = matched(grouped(results[results.model.isin(tags.index)], "all"))
    trials = pd.concat(sides(trials[trials.failed == 0]), ignore_index=True)
    problems = trials.assign(side=trials.model + trials.modality).groupby(["task", "problem"])
    is_shared = problems.side.transform("nunique") == 2 * trials.model.nunique()
    is_shared |= trials.draw.notna()  # a run that stops early has problems of its own
    if not is_shared.any():
        raise InputError("The tagged models share no pair. Run them on the same data.")
    trials = trials[is_shared]
    table = gap_table(trials, "all")
    for side in SIDES:
        ends = scores(trials[trials.modality == side], ["model"])[["low", "high"]]
        table = table.join(ends.add_prefix(f"{side}_"), on="model")
    runs = [name for name in tags if name != tag and _parts_runs(tags[name], tags[tag])]
    series = {model: listed(f"{n} {tags[n][model]}" for n in runs) for model in tags.index}
    table = table.assign(series=table.model.map(series), tag=tag, value=table.model.map(tags[tag]))
    table.attrs["caveats"] = caveats(trials)
    if not is_shared.all():
        table.attrs["caveats"] += [
            f"Only the {table.pairs.max():,} pairs that every model has count."
        ]
    return table.sort_values(["series", "value"], ignore_index=True)
