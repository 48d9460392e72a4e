"""What a reader must know before trusting a number. Each notice is a test and its sentence."""

import shlex
from collections.abc import Iterator
from typing import Any

from pandas import DataFrame

from isokit.core import counted, listed
from isokit.models.endings import is_doubtful

# A task gets a notice when this share of its replies with boxes fit another convention better.
ODD_BOXES = 0.25


def some_models(trials: DataFrame) -> str:
    models = trials.model.unique()
    return listed(models) if len(models) < 4 else f"{len(models)} models"


def _of(trials: DataFrame, noun: str = "reply") -> str:
    """Such as `12 replies of gpt-6-luna`."""
    return f"{counted(len(trials), noun)} of {some_models(trials)}"


def _tally(values: Any) -> str:
    counts = values.fillna("other").value_counts()[:4]
    return ", ".join(f"{count:,} {value:.60}" for value, count in counts.items())


def _mixed(trials: DataFrame, column: str, ignored: str, within: str) -> DataFrame:
    """The groups in which a model has several values of a column, apart from a pattern."""
    kinds = trials[["model", within, column]].drop_duplicates()
    kinds = kinds.replace({column: ignored}, "", regex=True).drop_duplicates()
    return kinds[kinds.duplicated(["model", within])]


def unscored(report: Any) -> Iterator[str]:
    """The trials that have no score, and what settles them. A report opens with these."""
    trials = report.every[report.every.score.isna()]
    if len(own := trials[trials.status == "unjudged"]):
        reasons = _tally(own.rule.replace("", "not scored yet"))
        yield (
            f"No score for {_of(own)} that nothing has settled ({reasons}). To settle them, with "
            f"--base-url for a server: isokit rescore {shlex.quote(report.settings.output_dir)} "
            "--judge-model MODEL"
        )
    if len(own := trials[trials.status == "truncated"]):
        yield (
            f"No score for {_of(own)} cut off before the answer. To settle them, run again with a "
            "higher max_tokens, which asks every trial anew."
        )
    if len(own := trials[trials.status == "refused"]):
        yield f"No score for {_of(own)} blocked by the provider ({_tally(own.cause)})."
    if len(own := trials.query("cause == 'not_asked'")):
        yield f"Not asked yet, and so in no number: {_of(own, 'trial')}. Run again to go on."
    if len(own := trials.query("status == 'failed' and cause != 'not_asked' and not imported")):
        yield (
            f"Failed, and so in no number: {_of(own, 'call')} ({_tally(own.cause)}). "
            "Run again to retry them."
        )
    if len(own := trials.query("status == 'failed' and imported")):
        yield (
            f"Failed in the imported log, and so in no number of this report: {_of(own, 'call')}. "
            "Until they are rescored, a reference tool's files keep them as logged."
        )


def learnt(report: Any) -> Iterator[str]:
    if len(own := report.every.drop(report.unseen.index)):
        problems = counted(len(own.drop_duplicates(["task", "problem"])), "problem")
        yield (
            f"For {some_models(own)}, asked after {problems} had been exported for training, those "
            "count only in gaps_by_trained_on. The rest are no random sample: test on new problems."
        )


def _verdicts(results: DataFrame) -> Iterator[str]:
    if len(own := results.query("decided_by == 'log' and scorer != 'log'")):
        yield f"The logged verdict stands for {_of(own)} that the rules cannot settle."
    if "score_by_rule" in results and len(own := results.query("abs(score - score_by_rule) > 0")):
        yield f"The rules would score {_of(own)} otherwise than the log: see verdict_differences."
    reasons = filter(is_doubtful, results.finish_reason.dropna().unique())
    if len(own := results[results.finish_reason.isin(reasons)]):
        yield (
            f"Warning: {_of(own)} ended for an unknown reason ({_tally(own.finish_reason)}), and "
            "may not be whole."
        )
    scored = results.query("score >= 0 and method_kind != 'transcript'")
    if len(own := _mixed(scored, "scorer", "^(?!own:).*", "task")):
        yield f"Warning: the trials of {listed(own.task)} had different scorers. Use one."


def _labels(results: DataFrame) -> Iterator[str]:
    if len(own := results.dropna(subset="flag").drop_duplicates(["task", "problem"])):
        yield (
            f"The main tables include {counted(len(own), 'problem')} with a flagged label "
            f"({_tally(own.flag)}). The tables whose names end in _unflagged do not."
        )
    posed = ["task", "problem", "view", "shown"]
    direct = results.loc[results.method == "direct", [*posed, "truth"]].dropna()
    labels = direct.assign(truth=direct.truth.map(str)).drop_duplicates()
    if len(own := labels[labels.duplicated(posed)]):
        yield (
            f"Warning: merged runs have other labels in {listed(own.task)}, and are not paired. "
            "Run any model on the right data, and its labels reach them all."
        )


def _boxes(results: DataFrame) -> Iterator[str]:
    boxed = results.dropna(subset=["convention", "answer"])
    for (model, task), own in boxed.groupby(["model", "task"]):
        if len(odd := own.looks_like.dropna()) >= ODD_BOXES * len(own):
            yield (
                f"Warning: in {task}, {len(odd)} of {len(own)} replies of {model} have boxes that "
                f'look like the convention "{odd.mode()[0]}", and not "{own.convention.iloc[0]}". '
                "If the model's documentation agrees, declare it with --box-convention."
            )


def every(report: Any) -> Iterator[str]:
    """Some are empty, or come twice."""
    results, stored = report.results, report.stored
    yield from (*unscored(report), *report.store.journal.damage, stored.audit_warning)
    yield from (*report.caveats, *learnt(report), *_verdicts(results), *_labels(results))
    if "looks_like" in results:
        yield from _boxes(results)
    yield from (text for plan in report.plans for text in plan.notices)
    yield from (text for benchmark in report.benchmarks for text in benchmark.notices(report))
    if count := stored.replaced_overrules:
        yield f"Warning: newer replies have replaced {count:,} that a person had overruled."
    latest = {plan.group: plan.experiment for plan in stored.all_plans}
    if models := [plan.model for plan in report.plans if plan.experiment != latest[plan.group]]:
        yield f"Warning: the latest run of {listed(models)} got no reply. This is an earlier one."
    direct = results.query("method == 'direct'")
    if len(own := _mixed(direct, "setup", r', "prompt_dir": "\w*"', "benchmark")):
        yield f"The tasks of {listed(own.model)} had different settings, which All pools."
