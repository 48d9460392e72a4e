"""IsoBench-Eval's files, in its formats. They cover the image and the default text view."""

from datetime import datetime
from functools import partial
from typing import Any

from pandas import DataFrame

from isokit.benchmarks.isobench.tasks import DOMAINS, TASKS
from isokit.files import json_text
from isokit.reports.formats import points, to_csv
from isokit.reports.gaps import gap_trials
from isokit.reports.pairing import SIDES, caveats


def _label(value: Any, kind: str) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).lower() if kind == "label" else value


def _entry(trial: Any, call: dict, verdict: Any) -> dict:
    problem, plan = trial.problem, trial.plan
    choices = [False, True] if problem.kind == "boolean" else problem.options
    logged = problem.facts.get("logged") or {
        "timestamp": datetime.fromtimestamp(call["time"]),
        "dataset_sample": problem.facts["sample"],
        "choices": [_label(choice, problem.kind) for choice in choices],
        "prompt_type": plan.setup["prompts"]["style"],
    }
    answer = None if verdict.answer is None else str(_label(verdict.answer, problem.kind))
    return {
        "sample_index": trial.entry.row,
        "task_name": plan.task,
        "modality": trial.entry.modality,
        "timestamp": logged["timestamp"],
        "dataset_sample": logged["dataset_sample"],
        "evaluation": {
            "choices": logged["choices"],
            "input_prompt": "\n".join(part for part in call["parts"] if isinstance(part, str)),
            "model_response": call["text"],
            "parsed_prediction": -1 if verdict.status == "failed" else answer,
            "ground_truth": _label(problem.truth, problem.kind),
            "is_correct": None if verdict.score is None else verdict.score == 1,
            "prompt_type": logged["prompt_type"],
        },
    }


def _entries(report: Any, trials: DataFrame) -> list:
    return [_entry(*outcome) for outcome in report.stored.outcomes(trials.index) if outcome[1]]


def _count(scores: Any, *names: str) -> dict:
    """The scored trials, the right ones and their share, under these three names."""
    total, correct = int(scores.count()), scores.sum()
    numbers = total, correct if correct % 1 else int(correct), correct / total if total else None
    return dict(zip(names, numbers, strict=True))


def _gap(trials: DataFrame) -> Any:
    return trials.gap.mean() if trials.gap.count() else None


def _task_summary(trials: DataFrame) -> dict:
    sides = trials.score.groupby(trials.modality, sort=False)
    return _count(trials.score, "total_samples", "correct_samples", "overall_accuracy") | {
        "modality_breakdown": {s: _count(own, "total", "correct", "accuracy") for s, own in sides},
        "gap": _gap(trials),
        "log_file": f"{trials.task.iloc[0]}.json",
    }


def _sums(trials: DataFrame) -> dict:
    """Each side over all of its scored trials, and the gap over pairs."""
    sums = {"gap": _gap(trials)}
    for side in SIDES:
        names = f"total_{side}_samples", f"correct_{side}_samples", f"{side}_accuracy"
        sums |= _count(trials.score[trials.modality == side], *names)
    return sums


def _each(trials: DataFrame, column: str, names: Any, summary: Any) -> dict:
    groups = dict([*trials.groupby(column)[["task", "modality", "score", "gap"]]])
    return {name: summary(groups[name]) for name in names if name in groups}


def _report_row(model: str, name: str, sums: dict) -> dict:
    row = {"Model": model, "Task": name}
    row |= {f"{side.title()} Accuracy": points(sums[f"{side}_accuracy"], "%") for side in SIDES}
    row |= {"Gap (Text - Image)": points(sums["gap"], "%"), "Gap (Points)": points(sums["gap"])}
    for side in SIDES:
        total, correct = sums[f"total_{side}_samples"], sums[f"correct_{side}_samples"]
        row[f"{side.title()} Samples"] = total or ""
        row[f"{side.title()} Correct"] = correct if total else ""
    return row


def _breakdown_row(model: str, name: str, task: dict) -> dict:
    sides = task["modality_breakdown"]
    return {
        "Model": model,
        "Task": name,
        **{f"{s.title()} Accuracy": points(sides.get(s, {}).get("accuracy"), "%") for s in SIDES},
        "Gap": points(task["gap"], "%"),
        "Total Samples": task["total_samples"],
        "Correct Samples": task["correct_samples"],
        "Overall Accuracy": points(task["overall_accuracy"], "%"),
    }


def _details(report: Any, trials: DataFrame) -> dict:
    entries, first = _entries(report, trials), trials.iloc[0]
    return {
        "task": first.task,
        "modality": first.modality,
        "model_name": first.model,
        **_count(trials.score, "total_samples", "correct_samples", "accuracy"),
        "predictions": [entry["evaluation"]["parsed_prediction"] for entry in entries],
        "ground_truth": [entry["evaluation"]["ground_truth"] for entry in entries],
        "details": entries,
    }


def _logs(report: Any, paths: dict, trials: DataFrame) -> dict[Any, str]:
    entries = _entries(report, trials)
    return {
        path: json_text([entry for entry in entries if entry["task_name"] == task])
        for task, path in paths.items()
    }


def write(report: Any) -> None:
    """Each model's logs, summary and report, and the tables across models."""
    files, top = report.tool_files, report.store.output_dir
    plans, every = report.for_tool("isobench")
    if (every := gap_trials(every)).empty:
        return
    problem = ["model", "task", "problem"]
    pairs = every.pivot_table("score", problem, "modality").reindex(columns=SIDES)
    every = every.join((pairs.text - pairs.image).rename("gap"), on=problem)
    every["gap"] = every.gap.mask(every.duplicated(problem))  # each problem counts once
    rows, breakdown = [], []
    for model, trials in every.groupby("model"):
        own = [plan for plan in plans if plan.model == model and plan.method == "direct"]
        folder = top / own[0].folder
        # An import that lies in `output_dir` is the user's own log, and stays as it is.
        paths = {p.task: folder / f"{p.task}.json" for p in own if not p.setup.get("in_place")}
        source = trials[["model", "row", "reply_id", "score", "answer", "truth"]].to_csv(
            index=False
        )
        files.write_all(source, partial(_logs, report, paths, trials))
        tasks, overall = _each(trials, "task", TASKS, _task_summary), _sums(trials)
        domains = _each(trials, "domain", DOMAINS, _sums)
        summary = {
            "model_name": model,
            "timestamp": datetime.fromtimestamp(max(plan.time for plan in own)),
            "task_summaries": tasks,
            "macro_task_summaries": domains,
            "overall_summary": overall,
        }
        if notes := caveats(trials):
            summary["note"] = " ".join(notes)
        files.write(folder / "evaluation_summary.json", json_text(summary))
        individual = [_report_row(model, *item) for item in (domains | {"All": overall}).items()]
        files.write(folder / "individual_report.csv", to_csv(DataFrame(individual)))
        rows += individual
        breakdown += [_breakdown_row(model, *item) for item in tasks.items()]
    table = DataFrame(rows, dtype=object)
    files.write(top / "table1_comprehensive_report.csv", to_csv(table))
    table = table[table.Task == "All"].iloc[:, :6].drop(columns="Task")
    files.write(top / "table1_report.csv", to_csv(table))
    # One that is there is never left stale.
    if (path := top / "task_breakdown_report.csv").exists() or report.settings.task_breakdown:
        files.write(path, to_csv(DataFrame(breakdown)))
    if (path := top / "detailed_results.json").exists() or report.settings.save_detailed_results:
        sides = every.groupby(["model", "task", "view"], sort=False)
        files.write(path, json_text([_details(report, trials) for _, trials in sides]))
