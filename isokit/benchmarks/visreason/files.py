"""The three kinds of file that VisReason's tool writes, in its formats."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from isokit.benchmarks.visreason.scores import class_table, incomplete
from isokit.core import Reply, Verdict
from isokit.files import json_text
from isokit.reports.formats import missing
from isokit.reports.report import Report
from isokit.runs.plans import Plan, Trial, from_record
from isokit.runs.tool_files import ToolFiles
from isokit.scorers.boxes import THRESHOLD


def _record(trial: Trial, call: dict[str, Any], verdict: Verdict) -> dict[str, Any] | None:
    if verdict.status == "failed":
        return None
    reply = from_record(Reply, call)
    record = trial.problem.facts["record"] | {"response": reply.text}
    if trial.plan.imported:
        return record
    tokens = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
    known = [count for count in tokens.values() if count is not None]
    reasons = {"complete": "stop", "truncated": "length", "refused": "content_filter"}
    record["finish_reason"] = reasons[reply.finish]
    record["usage"] = tokens | {"total_tokens": sum(known)} if len(known) == 2 else None
    if trial.problem.kind == "boxes" and reply.images:
        sizes = {name: reply.images[0][name] for name in ("size", "sent")}
        if not sizes["size"] == sizes["sent"] == trial.problem.facts["size"]:
            record["image_sizes"] = sizes  # so that a copy of this file is judged the same
    return record


def _box_summary(truths: list[int], boxes: list[dict[str, Any]]) -> dict[str, Any]:
    total, given = sum(truths), sum(len(found["boxes"]) for found in boxes)
    hits = sum(iou >= THRESHOLD for found in boxes for iou in found["ious"])
    scores = [found["score"] for found in boxes if found["score"] is not None]
    accuracy = sum(scores) / len(scores) if scores else None
    return {
        "IoU": THRESHOLD,
        "Total": total,
        "Pred": given,
        "TP": hits,
        "Recall": hits / total if total else 0.0,
        "Precision": hits / given if given else 0.0,
        "ACC-AVG": accuracy,
        "Accuracy": accuracy,
        "NumSamples": len(boxes),
        "NumQuestionsWithGT": sum(count > 0 for count in truths),
        "NumParseFailNoBbox": sum(not found["found"] for found in boxes),
        "NumParsedButClippedAll": sum(
            bool(found["found"] and not found["boxes"]) for found in boxes
        ),
    }


def _word(verdict: Verdict) -> str:
    return "unjudged" if verdict.score is None else "true" if verdict.score == 1 else "false"


def _judged(outcomes: Sequence[Any], protocols: pd.Series) -> list[dict[str, Any]]:
    """The judge file, without the failed calls, as in the reference tool."""
    entries, truths, boxes = [], [], []
    for (trial, call, verdict), protocol in zip(outcomes, protocols, strict=True):
        if record := _record(trial, call, verdict):
            found = verdict.details.get(protocol)
            entries.append(record | {"judge": found["ious"] if found else _word(verdict)})
            if verdict.decided_by == "person":  # the overlaps stay as they were measured
                entries[-1]["score_by_person"] = verdict.score
                found = found and found | {"score": verdict.score}
            if found:
                truths.append(len(trial.problem.truth))
                boxes.append(found)
    return [*entries, {"summary": _box_summary(truths, boxes)}] if boxes else entries


def _summary(classes: pd.DataFrame) -> dict[str, Any]:
    scores = {
        row["class"]: row["score"] for _, row in classes.iterrows() if not missing(row["score"])
    }
    boxes = classes.dropna(subset="reference").set_index("class")[["reference", "corrected"]]
    return {
        **scores,
        "average": scores.get("average"),
        "protocol": classes["protocol"].iloc[0],
        "judge": classes["judge"].iloc[0] or None,
        "boxes": json.loads(boxes.to_json(orient="index", double_precision=15)),
    }


def _class_files(
    report: Report, plans: Sequence[Plan], trials: pd.DataFrame
) -> dict[Path, str | None]:
    folder, files = report.store.output_dir / plans[0].folder, dict[Path, str | None]()
    for plan in plans:
        own = trials[trials["task"] == plan.task]
        outcomes = report.stored.outcomes(own.index)
        if not plan.setup.get("in_place"):  # that file is the user's own
            files[folder / f"{plan.task}_results.json"] = json_text(
                [_record(*each) for each in outcomes]
            )
        is_judged = own["scorer"].notna().any()
        files[folder / f"{plan.task}_judge.json"] = (
            json_text(_judged(outcomes, own["protocol"])) if is_judged else None
        )
    return files


def write(report: Report) -> None:
    """A judge file or a summary that no longer matches the replies is removed."""
    files, models = ToolFiles(report.store), {plan.model for plan in report.plans}
    plans = [
        plan
        for plan in report.stored.plans
        if plan.benchmark == "visreason" and plan.model in models
    ]
    every = report.stored.of_plans(plans).assign(score=report.stored.places["tool_score"])
    for (model, method), trials in every.groupby(["model", "method"]):
        own, classes = (
            [p for p in plans if (p.model, p.method) == (model, method)],
            class_table(trials),
        )
        source = trials[
            [
                "model",
                "method",
                "reply_id",
                "score",
                "answer",
                "truth",
                "scorer",
                "protocol",
                "decided_by",
            ]
        ]
        files.write_all(source.to_csv(index=False), partial(_class_files, report, own, trials))
        summary = _summary(classes)
        if method not in ("cot", "nocot"):  # the tool tells those two by the folder's name
            summary["method"] = method
        notes = [
            *(text for plan in own for text in plan.notices),
            *classes.attrs["caveats"],
            *incomplete(classes),
        ]
        if notes:
            summary["note"] = " ".join(dict.fromkeys(notes))
        path = report.store.output_dir / own[0].folder / "summary.json"
        files.write(path, json_text(summary) if trials["scorer"].notna().any() else None)
