"""IsoBench-Eval's files, in its formats. They cover the image and the default text view."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from typing import Any

import pandas as pd

from isokit.files import json_text
from isokit.loaders.caveats import caveats
from isokit.loaders.isobench_tasks import DOMAINS, TASKS
from isokit.reports.accuracy import by_problem
from isokit.reports.formats import missing, points, to_csv
from isokit.reports.gaps import sides
from isokit.reports.results import outcome
from isokit.runs.plans import Plan, Trial
from isokit.runs.store import Store

SIDES = ("text", "image")


def _label(value: Any, kind: str) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).lower() if kind == "label" else value


def _time(seconds: float) -> str:
    return datetime.datetime.fromtimestamp(seconds).isoformat()


def _entry(store: Store, trial: Trial) -> dict[str, Any]:
    problem, plan = trial.problem, trial.plan
    reply, verdict = outcome(store, trial)
    call = store.replies[reply.id]
    logged = problem.facts.get("logged") or {
        "timestamp": _time(call["time"]),
        "dataset_sample": problem.facts["sample"],
        "choices": ["no", "yes"]
        if problem.kind == "boolean"
        else [_label(o, problem.kind) for o in problem.options],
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
            "model_response": reply.text,
            "parsed_prediction": -1 if reply.error else answer,
            "ground_truth": _label(problem.truth, problem.kind),
            "is_correct": None if verdict.score is None else verdict.score == 1,
            "prompt_type": logged["prompt_type"],
        },
    }


def _count(trials: pd.DataFrame) -> dict[str, Any]:
    scores = trials["score"].dropna()
    correct = float(scores.sum())
    return {
        "total": len(scores),
        "correct": int(correct) if correct.is_integer() else correct,
        "accuracy": correct / len(scores) if len(scores) else None,
    }


def _sums(trials: pd.DataFrame) -> dict[str, Any]:
    """Each side over all of its scored trials, and the gap over pairs."""
    both = {side: trials[trials["modality"] == side] for side in SIDES}
    counts = {side: _count(group) for side, group in both.items()}
    pairs = pd.concat([by_problem(group)["score"] for group in both.values()], axis=1).dropna()
    gap = pairs.iloc[:, 0].mean() - pairs.iloc[:, 1].mean()
    return {
        **{f"{side}_accuracy": counts[side]["accuracy"] for side in SIDES},
        "gap": None if missing(gap) else gap,
        **{
            f"{name}_{side}_samples": counts[side][name]
            for name in ("total", "correct")
            for side in SIDES
        },
    }


def _summary(model: str, trials: pd.DataFrame, time: float) -> dict[str, Any]:
    def task(name: str, group: pd.DataFrame) -> dict[str, Any]:
        total = _count(group)
        return {
            "total_samples": total["total"],
            "correct_samples": total["correct"],
            "overall_accuracy": total["accuracy"],
            "modality_breakdown": {s: _count(g) for s, g in group.groupby("modality", sort=False)},
            "gap": _sums(group)["gap"],
            "log_file": f"{name}.json",
        }

    tasks, domains = dict([*trials.groupby("task")]), dict([*trials.groupby("domain")])
    return {
        "model_name": model,
        "timestamp": _time(time),
        "task_summaries": {name: task(name, tasks[name]) for name in TASKS if name in tasks},
        "macro_task_summaries": {name: _sums(domains[name]) for name in DOMAINS if name in domains},
        "overall_summary": _sums(trials),
    }


def _report_rows(summary: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "Model": summary["model_name"],
            "Task": name,
            **{f"{side.title()} Accuracy": points(sums[f"{side}_accuracy"], "%") for side in SIDES},
            "Gap (Text - Image)": points(sums["gap"], "%"),
            "Gap (Points)": points(sums["gap"]),
            **{
                f"{side.title()} {title}": sums[f"{count}_{side}_samples"]
                if sums[f"total_{side}_samples"]
                else ""
                for side in SIDES
                for title, count in (("Samples", "total"), ("Correct", "correct"))
            },
        }
        for name, sums in (
            summary["macro_task_summaries"] | {"All": summary["overall_summary"]}
        ).items()
    ]


def _breakdown_rows(summary: dict[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            "Model": summary["model_name"],
            "Task": name,
            **{
                f"{side.title()} Accuracy": points(
                    task["modality_breakdown"].get(side, {}).get("accuracy"), "%"
                )
                for side in SIDES
            },
            "Gap": points(task["gap"], "%"),
            "Total Samples": task["total_samples"],
            "Correct Samples": task["correct_samples"],
            "Overall Accuracy": points(task["overall_accuracy"], "%"),
        }
        for name, task in summary["task_summaries"].items()
    ]


def _details(model: str, trials: pd.DataFrame, entries: list[dict[str, Any]]) -> dict[str, Any]:
    count = _count(trials)
    return {
        "task": trials["task"].iloc[0],
        "modality": trials["modality"].iloc[0],
        "model_name": model,
        "accuracy": count["accuracy"],
        "total_samples": count["total"],
        "correct_samples": count["correct"],
        "predictions": [entry["evaluation"]["parsed_prediction"] for entry in entries],
        "ground_truth": [entry["evaluation"]["ground_truth"] for entry in entries],
        "details": entries,
    }


def write(
    store: Store, plans: Sequence[Plan], results: pd.DataFrame, breakdown: bool, detailed: bool
) -> None:
    """Each model's logs, summary and report, and the tables across models."""
    by_key = {(p.model, p.task, p.view): p for p in plans if p.method == "direct"}
    summaries, details = [], []
    for model, trials in sides(results[results["benchmark"] == "isobench"]).groupby("model"):
        own = []
        for task, group in trials.groupby("task", sort=False):
            entries = []
            for view, side in group.groupby("view", sort=False):
                own.append(plan := by_key[model, task, view])
                asked = [_entry(store, trial) for trial in plan.trials if store.reply(trial)]
                details.append(_details(model, side, asked))
                entries += asked
            if not plan.setup.get("in_place"):  # that file is the user's own log
                store.export(store.output_dir / plan.folder / f"{task}.json", json_text(entries))
        folder = store.output_dir / own[0].folder
        summaries.append(_summary(model, trials, max(plan.time for plan in own)))
        if notes := caveats(own):
            summaries[-1]["note"] = " ".join(notes)
        store.export(folder / "evaluation_summary.json", json_text(summaries[-1]))
        store.export(
            folder / "individual_report.csv", to_csv(pd.DataFrame(_report_rows(summaries[-1])))
        )
    if not summaries:
        return
    rows = pd.DataFrame(
        [row for summary in summaries for row in _report_rows(summary)], dtype=object
    )
    overall = rows[rows["Task"] == "All"].iloc[:, :6].drop(columns="Task")
    tasks = pd.DataFrame([row for summary in summaries for row in _breakdown_rows(summary)])
    store.export(store.output_dir / "table1_comprehensive_report.csv", to_csv(rows))
    store.export(store.output_dir / "table1_report.csv", to_csv(overall))
    for name, wanted, content in (
        ("task_breakdown_report.csv", breakdown, lambda: to_csv(tasks)),
        ("detailed_results.json", detailed, lambda: json_text(details)),
    ):
        if wanted or (store.output_dir / name).exists():  # one that is there is never left stale
            store.export(store.output_dir / name, content())
