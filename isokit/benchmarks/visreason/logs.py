"""The `class_X_results.json` files of VisReason's tool, and the verdicts beside them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from isokit.benchmark import Import, ImportedTrial
from isokit.benchmarks.visreason import loader
from isokit.benchmarks.visreason.scoring import first_box, score_boxes
from isokit.core import InputError, Problem, Reply, Verdict
from isokit.files import find, read_records, safe_name
from isokit.loaders.summaries import FAILED, summary_field
from isokit.models.endings import finish_of
from isokit.parsers import read_answer
from isokit.runs.plans import caveats_in
from isokit.scorers.boxes import share_found
from isokit.scorers.conventions import Convention


def task_of(file: Path) -> str | None:
    found = re.fullmatch(r"(class_\d+)_results\.jsonl?", file.name.lower())
    return found[1] if found else None


def folder_suffix(method: str) -> str:
    return "" if method == "nocot" else f"_{safe_name(method)}"


def _reply(record: dict[str, Any]) -> Reply:
    usage = record["usage"] if isinstance(record.get("usage"), dict) else {}
    sizes = record.get("image_sizes")
    return Reply(
        text=record["response"] if isinstance(record["response"], str) else "",
        finish=finish_of(record.get("finish_reason")),
        finish_reason=record.get("finish_reason"),
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        images=[sizes] if isinstance(sizes, dict) and {"size", "sent"} <= sizes.keys() else [],
    )


def _verdict(
    problem: Problem, reply: Reply, logged: Any, model: str, protocol: str
) -> Verdict | None:
    if logged in (None, "unjudged"):
        return None
    if problem.facts["box_class"]:
        verdict = score_boxes(problem, reply, protocol, Convention.of(model))
        if isinstance(logged, list) and logged and all(isinstance(x, int | float) for x in logged):
            as_logged = verdict.details[protocol] | {"ious": logged, "score": share_found(logged)}
            details = {**verdict.details, protocol: as_logged}
            verdict = replace(verdict, score=as_logged["score"], decided_by="log", details=details)
    else:
        last = read_answer(reply.text, "text") or ""
        answer, text = first_box(reply.text) if protocol == "reference" else last, str(logged)
        details = {"judged": answer, "judge_reply": text}
        passed = "true" in text.lower()  # as the reference tool counts it
        status: Any = "answered" if answer.strip() else "no_answer"
        verdict = Verdict(
            float(passed), answer or None, status, "log", "as logged", details=details
        )
    return verdict.after(reply)


def _judgements(file: Path, answered: list[dict[str, Any]]) -> list[Any] | None:
    """One logged verdict for each reply, or None if the file is of other replies."""
    entries = [
        r for _, r in read_records(file, allow_null=True) if not r or r.keys() != {"summary"}
    ]
    if len(entries) != len(answered):  # the tool drops failed calls here; other writers keep them
        entries = [entry for entry in entries if entry]
    if len(entries) != len(answered):
        return None
    pairs = list(zip(entries, answered, strict=True))
    if any(entry and entry.get("response") != record.get("response") for entry, record in pairs):
        return None
    return [entry.get("judge") if entry else "" for entry in entries]


def read(file: Path, folder_name: str) -> Import:
    task, records = str(task_of(file)), read_records(file, allow_null=True)
    model = folder_name.removesuffix("_cot")
    method = "nocot" if model == folder_name else "cot"
    if named := summary_field(file.parent / "summary.json", "method"):  # only isokit states one
        model, method = folder_name.removesuffix(folder_suffix(str(named))), str(named)
    files, logged = [file], iter(())
    caveats = caveats_in(summary_field(file.parent / "summary.json", "note"))
    notices = []
    stated = summary_field(file.parent / "summary.json", "protocol")  # only isokit states one
    protocol = "corrected" if stated == "corrected" else "reference"
    if (judge_file := find(file.parent, f"{task}_judge.json")).exists():
        files.append(judge_file)
        judgements = _judgements(judge_file, [record for _, record in records if record])
        logged = iter(judgements or ())
        if judgements is None and not stated:
            notices.append(
                f"{judge_file.name} is not of the replies in {file.name}, and is not used."
            )
    items, seen = [], set()
    for row, (where, record) in enumerate(records):
        if not record:
            lost = Problem(
                f"{task}/{row}", "", None, facts={"box_class": task in loader.BOX_CLASSES}
            )
            items.append(
                ImportedTrial(model, task, "image", "image", lost, Reply(error=FAILED), None, row)
            )
            continue
        if "response" not in record:
            raise InputError(f'{where}: "response" is missing. A failed call is written as null.')
        question = {name: value for name, value in record.items() if name != "response"}
        problem, reply = loader.problem(task, row, question, where), _reply(record)
        if problem.id in seen:
            problem = replace(problem, id=f"{problem.id}#{row}")
        seen.add(problem.id)
        verdict = _verdict(problem, reply, next(logged, None), model, protocol)
        items.append(ImportedTrial(model, task, "image", "image", problem, reply, verdict, row))
    return Import(items, notices, caveats, files, "visreason", loader.level(task), method, protocol)
