"""The one comparison: `grouped` trials are averaged `by_problem`, two selections of them are set
side by side by `pair`, and `differences` sums the pairs up.

A trial whose reply is unread, cut off or blocked has no score. Estimates leave it out. Intervals
and tests hold whichever way it falls. A failed call says nothing, and is left out of both.
"""

import json
from typing import Any

import pandas as pd
from pandas import DataFrame, Series

from isokit import methods, registry
from isokit.core import PLAIN, InputError, suggest
from isokit.parsers import normalise
from isokit.reports import stats
from isokit.variants import is_of_prompt

SIDES = ["text", "image"]
ROW = ["model", "group"]
PROBLEM = [*ROW, "task", "problem"]
# The statuses other than "answered", under the names that tables give them.
TROUBLES = {
    "no_answer": "unreadable",
    "truncated": "cut_off",
    "refused": "refused",
    "failed": "failed",
    "unjudged": "unjudged",
}
COUNTS = [*TROUBLES.values()]
BOTH_COUNTS = [f"{side}_{name}" for side in "ab" for name in COUNTS]
# `lowest` and `highest` count a reply with no score as wrong and as right. `least` and `most`
# count a failed call so too, and `best` also takes a reply that declines to answer for right.
SCORES = ["score", "lowest", "highest", "least", "most", "best"]
# Trials that differ in one of these were asked or scored in other ways, and are not paired.
CONDITIONS = ["setup", "scorer", "protocol", "tolerance"]
CARRIED = ["view", "answer", "label", "chance", "draw", "reply_id", *CONDITIONS]
_OPTIONAL = [*CARRIED, "truth_letter", "question", "shown", "imported", "reply"]
# Every table and figure says so if a larger share of one model's view has no score.
MANY_UNSCORED = 0.05


def check_has(values: Any, wanted: Any, parameter: str) -> None:
    if wanted is not None and wanted not in (known := [*dict.fromkeys(values)]):
        raise InputError(f"{parameter}: there is no {wanted!r}. {suggest(wanted, map(str, known))}")


def _completed(results: DataFrame) -> DataFrame:
    """With the columns that a table that was made by hand may lack."""
    known = registry.known()
    if "primary" not in results:
        views = {task: view for each in known for task, view in each.text_views.items()}
        results["primary"] = results.view == results.task.map(views)
    if "method_kind" not in results:
        kinds = {m.name: m.kind for each in known for m in methods.offered(each).values()}
        results["method_kind"] = results.method.map(kinds).fillna("method")
    if "variant" not in results:
        results["variant"] = PLAIN
    return results.reindex(columns=results.columns.union(_OPTIONAL, sort=False))


def _group_name(value: Any) -> Any:
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    return value if isinstance(value, str | int) else str(value)


def _groups(trials: DataFrame, by: str) -> Any:
    if by == "all" or trials.empty:
        return "All"
    check_has(["all", *trials], by, "by")
    values = trials[by].astype(object)
    if by.startswith("meta_"):  # one view's table may lack a column that another's has
        values = values.fillna(values.groupby([trials.task, trials.problem]).transform("first"))
    return values if by == "task" else values.fillna("(none)").map(_group_name)


def plain(results: DataFrame) -> DataFrame:
    return results[results.variant == PLAIN] if "variant" in results else results


def with_text(results: DataFrame) -> DataFrame:
    """With a copy of the plain text trial for each variant of a problem's image, as its pair."""
    trials = _completed(results.reset_index(drop=True))
    # Earlier releases asked a rendering by a method of its own.
    if (is_old := trials.method == "rerendered").any():
        trials.loc[is_old, ["method", "view"]] = "direct", "image"
    of_images = [name for name in trials.variant.unique() if not is_of_prompt(name)]
    asked = trials[trials.variant.isin(of_images) & (trials.variant != PLAIN)]
    asked = asked[["model", "benchmark", "task", "problem", "method", "variant"]].drop_duplicates()
    text = trials[(trials.modality == "text") & (trials.variant == PLAIN)].drop(columns="variant")
    return pd.concat([trials, text.merge(asked)], ignore_index=True)


def grouped(results: DataFrame, by: str, variants: bool = False) -> DataFrame:
    """With the columns `group`, SCORES and COUNTS, and each task under a name of its own.

    Only the plain trials are kept, unless `variants` are asked for, here or in `by`.
    """
    trials = _completed(results.reset_index(drop=True))
    if not (variants or by == "variant"):
        trials = plain(trials).copy(deep=False)
    if trials.benchmark.nunique() > 1:
        is_shared = trials.groupby("task").benchmark.transform("nunique") > 1
        trials["task"] = trials.task.mask(is_shared, trials.benchmark + ": " + trials.task)
    score, status = trials.score.astype(float), trials.status.astype("category")
    least, most = score.fillna(0), score.fillna(1)
    return trials.assign(
        group=_groups(trials, by),
        # Options differ from problem to problem, and their letters do not.
        label=trials.truth.where(trials.truth_letter.isna(), trials.truth_letter),
        score=score,
        lowest=least.mask(status == "failed"),
        highest=most.mask(status == "failed"),
        least=least,
        most=most,
        best=most.mask(status == "no_answer", 1),
        **{name: status.eq(kind).astype(int) for kind, name in TROUBLES.items()},
    )


def summed(frame: DataFrame, keys: list, **columns: list) -> DataFrame:
    """A row for each value of `keys`, with such as the `mean` or the `sum` of the named columns."""
    groups = frame.groupby(keys, sort=False)
    return pd.concat([groups[names].agg(how) for how, names in columns.items()], axis=1)


def by_problem(trials: DataFrame, keys: list = PROBLEM) -> DataFrame:
    """Each problem's repeats, averaged. With its index as columns, a row can pass for a trial."""
    carried = [name for name in CARRIED if name not in keys]
    return summed(trials, keys, mean=SCORES, sum=COUNTS, first=carried)


def majority(problems: DataFrame, keys: list, label: str = "label") -> Series:
    """For each value of `keys`, the score of always giving each task's commonest label."""
    labels = problems.assign(of_task=problems.task, label=problems[label].map(str))
    counts = labels.groupby([*keys, "of_task", "label"]).size()
    return counts.groupby([*keys, "of_task"]).max().groupby(keys).sum() / counts.groupby(keys).sum()


def _answers(trials: DataFrame) -> DataFrame:
    scored = trials[["number", "answer"]][trials.score.notna()]
    texts = scored.answer.map(str, na_action="ignore")
    forms = {text: normalise(text).removesuffix(".0") for text in texts.dropna().unique()}
    return scored.assign(answer=texts.map(forms))


def _what_differs(*sides: Any) -> str:
    """The settings in which two values of CONDITIONS differ."""
    a, b = (
        {"protocol": protocol, "tolerance": tolerance, "scorer": scorer.partition("own:")[2]}
        | json.loads(setup or "{}")
        for setup, scorer, protocol, tolerance in sides
    )
    # Plans of earlier releases do not say what their templates were.
    unknown = {"prompt_dir"} - (a.keys() & b)
    names = [name for name in a | b if a.get(name) != b.get(name) and name not in unknown]
    return "imported" if "imported" in names else ", ".join(names)


def pair(a: DataFrame, b: DataFrame, keys: list = ROW) -> DataFrame:
    """A row for each problem, with columns such as `a_score` and `b_score`, and `a` minus `b` as
    its own SCORES. `line` numbers the values of `keys`. If the sides of a line differ in anything
    else, `differs` names that, and its SCORES are missing.
    """
    on = [*keys, "task", "problem"]
    problems = pd.concat([a[on], b[on]])
    problems.index = problems.groupby(on, sort=False).ngroup()
    a, b = a.assign(number=problems.index[: len(a)]), b.assign(number=problems.index[len(a) :])
    answers = _answers(a).merge(_answers(b), on="number")
    answers["agreement"] = answers.answer_x == answers.answer_y  # no answer agrees with nothing
    both = problems[~problems.index.duplicated()].join(
        [
            by_problem(a, ["number"]).add_prefix("a_"),
            by_problem(b, ["number"]).add_prefix("b_"),
            answers.groupby("number").agreement.mean(),
        ]
    )
    both["line"] = both.groupby(keys, sort=False).ngroup()

    conditions = [f"{side}_{name}" for side in "ab" for name in CONDITIONS]
    kinds = both.loc[(both.a_score + both.b_score).notna(), ["line", *conditions]].drop_duplicates()
    rows = kinds.to_numpy(object, na_value="")
    differs = {line: text for line, *own in rows if (text := _what_differs(own[:4], own[4:]))}
    is_alike = ~both.line.isin(differs)
    # Each end of a difference takes the other side's opposite end.
    opposites = ["score", "highest", "lowest", "most", "least", "least"]
    ends = {
        name: (both[f"a_{name}"] - both[f"b_{opposite}"]).round(12)[is_alike]
        for name, opposite in zip(SCORES, opposites, strict=True)
    }
    return both.assign(**ends, differs=[differs.get(line, "") for line in both.line])


def as_trials(both: DataFrame) -> DataFrame:
    """The rows of `pair` as trials whose score is the difference, so that two can be compared."""
    carried = {f"a_{name}": name for name in CARRIED + COUNTS}
    return both.rename(columns=carried).assign(reply_id=None)


def lines_of(both: DataFrame, *columns: str) -> list:
    """For each `line`, these columns as arrays, which cost a hundredth of DataFrames."""
    values = both[[*columns]].to_numpy(float)
    return [values[rows].T for rows in both.groupby("line").indices.values()]


def differences(both: DataFrame, keys: list = ROW, largest: int = 1) -> DataFrame:
    """The rows of `pair`, summed up for each value of `keys`, which are the index."""
    is_pair = both.score.notna()
    both = both.assign(
        pairs=is_pair,
        unpaired=~is_pair,
        a=both.a_score[is_pair],
        b=both.b_score[is_pair],
        chance=both.a_chance[is_pair],
        a_only=both.score > 0,
        b_only=both.score < 0,
        unjudged=(both.a_lowest < both.a_highest) | (both.b_lowest < both.b_highest),
        same_request=(both.a_reply_id == both.b_reply_id) & both.lowest.notna(),
    )
    counts = ["pairs", "unpaired", "a_only", "b_only", "unjudged", "same_request", *BOTH_COUNTS]
    means = ["a", "b", "a_score", "b_score", "a_draw", "b_draw", "chance", "agreement", *SCORES]
    table = summed(both, ["line"], first=[*keys, "differs"], mean=means, sum=counts)
    table[BOTH_COUNTS] = table[BOTH_COUNTS].astype(int)
    tests = [stats.worst_case(*own, largest=largest) for own in lines_of(both, "lowest", "highest")]
    # They do not hold for a run that stopped when it liked.
    is_fixed = table.a_draw.isna() & table.b_draw.isna()
    table = table.join(DataFrame(tests, table.index, ["low", "high", "p"], float)[is_fixed])
    # With no pair, each side has its own accuracy.
    table = table.fillna({"a": table.a_score, "b": table.b_score})
    # The estimate is of fewer problems than the interval, and might otherwise lie outside it.
    low, high = table.low.clip(upper=table.score), table.high.clip(lower=table.score)
    return table.assign(low=low, high=high, difference=table.score).set_index(keys)


def with_holm(table: DataFrame) -> DataFrame:
    """With Holm's correction over all the tests of a table."""
    tests = table.filter(regex="^(vs_.*_)?p$")
    corrected = stats.holm(tests.to_numpy(float).ravel()).reshape(tests.shape)
    return table.assign(**dict(zip([f"{name}_holm" for name in tests], corrected.T, strict=True)))


def caveats(results: DataFrame) -> list:
    """What any table or figure of these trials must say, since it may travel alone."""
    trials = results.reindex(columns=["caveats", "level", "overruled"])
    found = [*dict.fromkeys("\n".join(trials.caveats.dropna().unique()).splitlines())]
    if len(levels := sorted(trials.level.dropna().unique())) > 1:
        found.append(f"The problems are of the levels {', '.join(map(str, levels))}.")
    if count := trials.overruled.sum():
        found.append(f"A person changed {count:,.0f} of the verdicts.")
    unscored = results.score.isna().groupby([results.model, results.method, results.view]).mean()
    if unscored.max() > MANY_UNSCORED:
        found.append(
            f"Up to {unscored.max():.0%} of a model's trials in one view have no score. "
            "Estimates leave those out, and may be far off."
        )
    return found


def table_of(rows: DataFrame, columns: list[str], results: DataFrame) -> DataFrame:
    """These columns, in the order of the models and groups, with the caveats for any figure."""
    table = rows.reset_index().reindex(columns=columns)
    table = table.sort_values(ROW, key=lambda names: names.map(registry.in_order))
    table = with_holm(table.reset_index(drop=True))
    is_varied = "variant" in columns or table.group.isin(results.get("variant", ())).any()
    table.attrs["caveats"] = caveats(results if is_varied else plain(results))
    return table
