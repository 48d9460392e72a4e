"""Which problems of different models are the same ones, so that they may be paired."""

from collections import defaultdict
from typing import Any

from pandas import DataFrame, Series

_FACTS = ["problem", "method", "view", "failed", "label", "content", "shown"]


def _ids_by_row(trials: DataFrame) -> Series:
    """An import with ids of its own takes another model's by row, if the problems agree."""
    first = trials.sort_values("imported", kind="stable").groupby(["task", "row"])
    first = first[["problem", "content"]].transform("first").sort_index()
    is_taken = (trials.task + trials.problem).isin(trials.task + first.problem)
    agrees = (trials.content == first.content) | (trials.failed > 0)
    fits = trials.imported & agrees & ((trials.problem == first.problem) | ~is_taken)
    return trials.problem.mask(
        fits.groupby([trials.task, trials.model]).transform("all"), first.problem
    )


def matched(trials: DataFrame) -> DataFrame:
    """`grouped` trials, with each `problem` under an id that means one problem for every model.

    If two models have another label, question or picture under one id, they share no problem of
    that task: each such edition of a task has ids of its own.
    """
    if trials.model.nunique() < 2:
        return trials
    facts = trials.assign(
        problem=trials.problem.map(str),
        label=trials.label.map(str),
        content=trials.truth.map(str) + trials.question.map(str).str.strip(),
        imported=trials.imported.isin([True]),
    )
    facts["problem"] = _ids_by_row(facts)
    # An import may lack the question, or have a whole prompt in its place.
    facts["content"] = facts.content.mask(facts.imported)
    editions: Any = defaultdict(list)
    for (task, _), run in facts.groupby(["task", "model"], sort=False)[_FACTS]:
        own = {
            (problem, method, view, kind): value
            for problem, method, view, failed, *values in run.to_numpy()
            for kind, value in enumerate(values)
            if isinstance(value, str) and not failed
        }
        known = editions[task]
        known.append({})  # a new edition, which agrees with any run
        number = next(n for n, edition in enumerate(known) if edition | own == own | edition)
        known[number] |= own
        if number:
            facts.loc[run.index, "problem"] += f"\t{number}"
    return trials.assign(problem=facts.problem)
