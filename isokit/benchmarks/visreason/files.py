"""The three kinds of file that VisReason's tool writes, in its formats."""

from functools import partial
from typing import Any

from pandas import DataFrame

from isokit.benchmarks.visreason.report import PROTOCOLS, RUN, class_table, incomplete
from isokit.files import json_text
from isokit.scorers.boxes import THRESHOLD

_FINISH_REASONS = {"complete": "stop", "truncated": "length", "refused": "content_filter"}


def _record(trial: Any, call: dict, verdict: Any) -> dict | None:
    if verdict.status == "failed":
        return None
    record = trial.problem.facts["record"] | {"response": call["text"]}
    if trial.plan.imported:
        return record
    sent, got = call["input_tokens"], call["output_tokens"]
    record |= {"finish_reason": _FINISH_REASONS[call["finish"]], "usage": None}
    if None not in (sent, got):
        record["usage"] = {
            "prompt_tokens": sent,
            "completion_tokens": got,
            "total_tokens": sent + got,
        }
    if trial.problem.kind == "boxes" and call["images"]:
        sizes = {name: call["images"][0][name] for name in ("size", "sent")}
        if not sizes["size"] == sizes["sent"] == trial.problem.facts["size"]:
            record["image_sizes"] = sizes  # so that a copy of this file is judged the same
    return record


def _box_summary(boxes: DataFrame) -> dict:
    given = boxes.boxes.map(len)
    total, hits = sum(boxes.truths), sum(iou >= THRESHOLD for iou in boxes.ious.sum())
    accuracy = boxes.score.mean() if boxes.score.count() else None
    return {
        "IoU": THRESHOLD,
        "Total": total,
        "Pred": sum(given),
        "TP": hits,
        "Recall": hits / max(total, 1),
        "Precision": hits / max(sum(given), 1),
        "ACC-AVG": accuracy,
        "Accuracy": accuracy,
        "NumSamples": len(boxes),
        "NumQuestionsWithGT": sum(boxes.truths > 0),
        "NumParseFailNoBbox": sum(boxes.found == 0),
        "NumParsedButClippedAll": sum((boxes.found > 0) & (given == 0)),
    }


def _judged(outcomes: list, protocols: Any) -> list:
    """The judge file, without the failed calls, as in the reference tool."""
    entries, boxes = [], []
    for (trial, call, verdict), protocol in zip(outcomes, protocols, strict=True):
        if record := _record(trial, call, verdict):
            record["judge"] = {None: "unjudged", 1: "true"}.get(verdict.score, "false")
            if found := verdict.details.get(protocol):
                record["judge"] = found["ious"]  # as they were measured, whatever a person said
                boxes.append(found | {"score": verdict.score, "truths": len(trial.problem.truth)})
            if verdict.decided_by == "person":
                record["score_by_person"] = verdict.score
            entries.append(record)
    return [*entries, {"summary": _box_summary(DataFrame(boxes))}] if boxes else entries


def _class_files(report: Any, plans: list, trials: DataFrame) -> dict:
    files: dict = {}
    for plan in plans:
        own, folder = trials[trials.task == plan.task], report.store.output_dir / plan.folder
        outcomes = report.stored.outcomes(own.index)
        if not plan.setup.get("in_place"):  # that file is the user's own
            records = [_record(*outcome) for outcome in outcomes]
            files[folder / f"{plan.task}_results.json"] = json_text(records)
        judged = json_text(_judged(outcomes, own.protocol)) if own.scorer.count() else None
        files[folder / f"{plan.task}_judge.json"] = judged
    return files


def write(report: Any) -> None:
    """A judge file or a summary that no longer matches the replies is removed."""
    files = report.tool_files
    plans, every = report.for_tool("visreason")
    for (model, method), trials in every.groupby(RUN):
        own = [plan for plan in plans if (plan.model, plan.method) == (model, method)]
        source = trials.filter(regex="^(model|method|reply_id|score|answer|truth|protocol|decided)")
        files.write_all(source.to_csv(index=False), partial(_class_files, report, own, trials))
        table = class_table(trials)
        classes = table.set_index("class")
        summary = classes.score.dropna().to_dict()
        boxes = classes[PROTOCOLS].dropna(how="all").replace(float("nan"), None)
        summary |= {
            "average": summary.get("average"),
            "protocol": classes.protocol["average"],
            "judge": classes.judge["average"] or None,
            "boxes": boxes.to_dict("index"),
        }
        if method not in ("cot", "nocot"):  # the tool tells those two by the folder's name
            summary["method"] = method
        notes = [text for plan in own for text in plan.notices]
        if notes := [*notes, *table.attrs["caveats"], *incomplete(table)]:
            summary["note"] = " ".join(dict.fromkeys(notes))
        path = report.store.output_dir / own[0].folder / "summary.json"
        files.write(path, json_text(summary) if trials.scorer.count() else None)
