"""IsoBench-Eval's files, in its formats. They cover the image and the default text view."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from isokit.benchmarks.isobench.tasks import DOMAINS, TASKS
from isokit.core import Verdict
from isokit.files import json_text
from isokit.reports.formats import points, to_csv
from isokit.reports.gaps import gap_trials
from isokit.reports.pairing import SIDES, caveats
from isokit.reports.report import Report
from isokit.runs.journal import Record
from isokit.runs.plans import Plan, Trial
from isokit.runs.tool_files import ToolFiles


def _label(value: Any, kind: str) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).lower() if kind == "label" else value


def _time(seconds: float) -> str:
    return datetime.datetime.fromtimestamp(seconds).isoformat()


def _entry(trial: Trial, call: Record, verdict: Verdict) -> Record:
    problem, plan = trial.problem, trial.plan
    choices = [False, True] if problem.kind == "boolean" else problem.options
    logged = problem.facts.get("logged") or {
        "timestamp": _time(call["time"]),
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


def _entries(report: Report, trials: pd.DataFrame) -> list[Record]:
    return [_entry(*outcome) for outcome in report.stored.outcomes(trials.index) if outcome[1]]


def _count(scores: pd.Series) -> Record:
    total, correct = int(scores.count()), float(scores.sum())
    return {
        "total": total,
        "correct": int(correct) if correct.is_integer() else correct,
        "accuracy": correct / total if total else None,
    }


def _summary(model: str, trials: pd.DataFrame, time: float) -> Record:
    """Each side over all of its scored trials, and the gap over pairs."""
    scores = trials.set_index(["model", "domain", "task", "problem", "modality"])["score"]
    pairs = scores.groupby(scores.index.names).mean().unstack().reindex(columns=SIDES).dropna()

    def groups(level: str, names: Any) -> list[tuple[str, pd.Series, dict[str, Record], Any]]:
        means, found = pairs.groupby(level=level).mean(), dict(list(scores.groupby(level=level)))
        gaps = (means["text"] - means["image"]).to_dict()
        sides = {
            name: {s: _count(v) for s, v in own.groupby(level="modality", sort=False)}
            for name, own in found.items()
        }
        return [(name, found[name], sides[name], gaps.get(name)) for name in names if name in found]

    def sums(sides: dict[str, Record], gap: Any) -> Record:
        sides = dict.fromkeys(SIDES, _count(scores[:0])) | sides
        counts = {
            f"{n}_{side}_samples": sides[side][n] for n in ("total", "correct") for side in SIDES
        }
        return (
            {f"{side}_accuracy": sides[side]["accuracy"] for side in SIDES} | {"gap": gap} | counts
        )

    tasks = {
        name: dict(
            zip(
                ("total_samples", "correct_samples", "overall_accuracy"),
                _count(own).values(),
                strict=True,
            )
        )
        | {"modality_breakdown": sides, "gap": gap, "log_file": f"{name}.json"}
        for name, own, sides, gap in groups("task", TASKS)
    }
    return {
        "model_name": model,
        "timestamp": _time(time),
        "task_summaries": tasks,
        "macro_task_summaries": {name: sums(*rest) for name, _, *rest in groups("domain", DOMAINS)},
        "overall_summary": sums(*groups("model", [model])[0][2:]),
    }


def _report_rows(summary: Record) -> list[Record]:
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


def _breakdown_rows(summary: Record) -> list[Record]:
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


def _details(report: Report, trials: pd.DataFrame) -> Record:
    count, entries, first = _count(trials["score"]), _entries(report, trials), trials.iloc[0]
    return {
        "task": first["task"],
        "modality": first["modality"],
        "model_name": first["model"],
        "accuracy": count["accuracy"],
        "total_samples": count["total"],
        "correct_samples": count["correct"],
        "predictions": [entry["evaluation"]["parsed_prediction"] for entry in entries],
        "ground_truth": [entry["evaluation"]["ground_truth"] for entry in entries],
        "details": entries,
    }


def _logs(report: Report, plans: Sequence[Plan], trials: pd.DataFrame) -> dict[Path, str]:
    """An import that lies in `output_dir` is the user's own log, and stays as it is."""
    entries, folder = _entries(report, trials), report.store.output_dir / plans[0].folder
    return {
        folder / f"{task}.json": json_text(
            [entry for entry in entries if entry["task_name"] == task]
        )
        for task in {plan.task for plan in plans if not plan.setup.get("in_place")}
    }


def write(report: Report) -> None:
    """Each model's logs, summary and report, and the tables across models."""
    files, top, models = (
        ToolFiles(report.store),
        report.store.output_dir,
        {p.model for p in report.plans},
    )
    plans = [
        p
        for p in report.stored.plans
        if (p.benchmark, p.method) == ("isobench", "direct") and p.model in models
    ]
    every = gap_trials(report.stored.of_plans(plans)).assign(
        score=report.stored.places["tool_score"]
    )
    summaries = []
    for model, trials in every.groupby("model"):
        own = [plan for plan in plans if plan.model == model]
        source = trials[["model", "row", "reply_id", "score", "answer", "truth"]].to_csv(
            index=False
        )
        files.write_all(source, partial(_logs, report, own, trials))
        summaries.append(summary := _summary(model, trials, max(plan.time for plan in own)))
        if notes := caveats(trials):
            summary["note"] = " ".join(notes)
        files.write(top / own[0].folder / "evaluation_summary.json", json_text(summary))
        files.write(
            top / own[0].folder / "individual_report.csv",
            to_csv(pd.DataFrame(_report_rows(summary))),
        )
    if not summaries:
        return
    rows = pd.DataFrame(
        [row for summary in summaries for row in _report_rows(summary)], dtype=object
    )
    files.write(top / "table1_comprehensive_report.csv", to_csv(rows))
    files.write(
        top / "table1_report.csv",
        to_csv(rows[rows["Task"] == "All"].iloc[:, :6].drop(columns="Task")),
    )
    # One that is there is never left stale.
    if (path := top / "task_breakdown_report.csv").exists() or report.settings.task_breakdown:
        files.write(
            path, to_csv(pd.DataFrame([row for own in summaries for row in _breakdown_rows(own)]))
        )
    if (path := top / "detailed_results.json").exists() or report.settings.save_detailed_results:
        sides = every.groupby(["model", "task", "view"], sort=False)
        files.write(path, json_text([_details(report, trials) for _, trials in sides]))
