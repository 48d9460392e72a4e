"""What a reader must know before trusting a number. Each notice is a test and its sentence."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

import pandas as pd

from isokit.core import counted, listed
from isokit.models.endings import is_doubtful
from isokit.runs.plans import Plan

# A task gets a notice when this share of its replies with boxes fit another convention better.
ODD_BOXES = 0.25


def _of(trials: pd.DataFrame, noun: str = "reply") -> str:
    """Such as `12 replies of gpt-6-luna`."""
    models = trials["model"].unique()
    return f"{counted(len(trials), noun)} of {listed(models) if len(models) < 4 else counted(len(models), 'model')}"


def _tally(values: pd.Series) -> str:
    return ", ".join(
        f"{count:,} {value:.60}"
        for value, count in values.fillna("other").value_counts()[:4].items()
    )


def unscored(results: pd.DataFrame, folder: str) -> Iterator[str]:
    """The replies that have no score, and what settles them. A report opens with these."""
    trials = results[results["score"].isna()]
    if len(own := trials[trials["status"] == "unjudged"]):
        yield (
            f"No score for {_of(own)} that nobody has read or judged ({_tally(own['rule'])}). Intervals "
            f"allow for either outcome. To settle them: isokit rescore {shlex.quote(folder)} --judge-model MODEL"
        )
    if len(own := trials[trials["status"] == "truncated"]):
        yield (
            f"No score for {_of(own)} cut off before the answer. Intervals allow for either "
            "outcome. To settle them, run again with a higher max_tokens, which asks every trial anew."
        )
    if len(own := trials[trials["status"] == "refused"]):
        yield f"No score for {_of(own)} blocked by the provider. Intervals allow for either outcome."


def _failures(results: pd.DataFrame) -> Iterator[str]:
    failed = results[results["status"] == "failed"]
    if len(own := failed[failed["cause"] == "not_asked"]):
        yield f"Not asked yet, and so in no number: {_of(own, 'trial')}. Run again to go on."
    if len(own := failed[(failed["cause"] != "not_asked") & ~failed["imported"]]):
        yield f"Failed, and so in no number: {_of(own, 'call')} ({_tally(own['cause'])}). Run again to retry."
    if len(own := failed[failed["imported"]]):
        yield (
            f"Failed in the imported log, and so in no number of this report: {_of(own, 'call')}. "
            "A reference tool's files keep them as logged until you rescore."
        )


def _verdicts(results: pd.DataFrame) -> Iterator[str]:
    if len(own := results[(results["decided_by"] == "log") & (results["scorer"] != "log")]):
        yield f"The logged verdict stands for {_of(own)} that the rules cannot settle."
    if len(
        own := results[
            (results["score"] - results.get("score_by_rule", results["score"])).abs() > 0
        ]
    ):
        yield f"The rules would score {_of(own)} otherwise than the log does: see verdict_differences."
    reasons = [
        reason for reason in results["finish_reason"].dropna().unique() if is_doubtful(reason)
    ]
    if len(own := results[results["finish_reason"].isin(reasons)]):
        yield f"Warning: {_of(own)} ended for an unknown reason ({_tally(own['finish_reason'])}), and may not be whole."
    scored = results[results["score"].notna() & (results["method_kind"] != "transcript")]
    is_own = scored["scorer"].isin(
        [name for name in scored["scorer"].dropna().unique() if name.startswith("own:")]
    )
    scorers = (
        scored["scorer"].where(is_own, "").groupby([scored["model"], scored["task"]]).nunique()
    )
    if mixed := [task for _, task in scorers.index[scorers > 1]]:
        yield f"Warning: the trials of {listed(mixed)} had different scorers. Score them all with one."


def _labels(results: pd.DataFrame) -> Iterator[str]:
    if len(own := results.dropna(subset="flag").drop_duplicates(["task", "problem"])):
        yield (
            f"The main tables include {counted(len(own), 'problem')} with a flagged label "
            f"({_tally(own['flag'])}). The tables whose names end in _unflagged do not."
        )
    direct = results.loc[
        results["method"] == "direct", ["task", "problem", "view", "shown", "truth"]
    ].dropna()
    labels = direct.assign(truth=direct["truth"].map(str)).drop_duplicates()
    if len(own := labels[labels.duplicated(["task", "problem", "view", "shown"])]):
        yield (
            f"Warning: merged runs have other labels in {listed(own['task'])}, and are not paired. "
            "Run any model on the right data, and its labels reach them all."
        )


def _boxes(results: pd.DataFrame) -> Iterator[str]:
    trials = (
        results.dropna(subset=["convention", "answer"]) if "looks_like" in results else results[:0]
    )
    for (model, task), own in trials.groupby(["model", "task"]):
        if len(odd := own["looks_like"].dropna()) >= ODD_BOXES * len(own):
            yield (
                f"Warning: in {task}, {len(odd)} of {len(own)} replies of {model} have boxes that "
                f'look like the convention "{odd.mode()[0]}", and not "{own["convention"].iloc[0]}". '
                "If the model's documentation agrees, declare it with --box-convention."
            )


def notices(
    results: pd.DataFrame, plans: Sequence[Plan], every_plan: Sequence[Plan]
) -> Iterator[str]:
    """`plans` are those of the results, and `every_plan` also has those that do not count."""
    for find in (_failures, _verdicts, _labels, _boxes):
        yield from find(results)
    yield from (text for plan in plans for text in plan.notices)
    latest = {plan.group: plan.experiment for plan in every_plan}
    if models := [plan.model for plan in plans if plan.experiment != latest[plan.group]]:
        yield f"Warning: the latest run of {listed(models)} got no reply, so this is the run before it."
    setups = results[results["method"] == "direct"].drop_duplicates(["model", "benchmark", "setup"])
    setups = setups.assign(
        setup=setups["setup"].str.replace(r', "prompt_dir": "\w*"', "", regex=True)
    )
    mixed = setups.groupby(["model", "benchmark"])["setup"].nunique()
    if models := [model for model, _ in mixed.index[mixed > 1]]:
        yield f"The tasks of {listed(models)} were run with different settings, which a row for all of them pools."
