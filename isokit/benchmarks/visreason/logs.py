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


def _reply(record: dict) -> Reply:
    text, reason, usage, sizes = map(
        record.get, ("response", "finish_reason", "usage", "image_sizes")
    )
    usage = usage if isinstance(usage, dict) else {}
    return Reply(
        text if isinstance(text, str) else "",
        finish_of(reason),
        reason,
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        images=[sizes] if isinstance(sizes, dict) and {"size", "sent"} <= {*sizes} else [],
    )


def _verdict(problem: Problem, reply: Reply, logged: Any, model: str, protocol: str) -> Verdict:
    if problem.facts["box_class"]:
        verdict = score_boxes(problem, reply, protocol, Convention.of(model))
        if isinstance(logged, list) and logged and all(isinstance(x, int | float) for x in logged):
            verdict = replace(verdict, score=share_found(logged), decided_by="log")
            verdict.details[protocol].update(ious=logged, score=verdict.score)
        return verdict
    answer = first_box(reply.text) if protocol == "reference" else read_answer(reply.text, "text")
    details = {"judged": answer or "", "judge_reply": str(logged)}
    passed = "true" in str(logged).lower()  # as the reference tool counts it
    status: Any = "answered" if answer else "no_answer"
    return Verdict(float(passed), answer or None, status, "log", "as logged", details=details)


def _judgements(file: Path, answered: list) -> list:
    """One logged verdict for each reply, or none if the file is of other replies."""
    entries = [r for _, r in read_records(file, allow_null=True) if not r or [*r] != ["summary"]]
    if len(entries) != len(answered):  # the tool drops failed calls here; other writers keep them
        entries = [*filter(None, entries)]
    pairs = zip(entries, answered, strict=False)
    differs = any(entry and entry.get("response") != own.get("response") for entry, own in pairs)
    if differs or len(entries) != len(answered):
        return []
    return [entry.get("judge") if entry else "" for entry in entries]


def read(file: Path, folder_name: str) -> Import:
    task, records = str(task_of(file)), read_records(file, allow_null=True)
    # Only isokit's own summaries state these.
    method, stated, note = (
        summary_field(file.parent / "summary.json", name) for name in ("method", "protocol", "note")
    )
    method = str(method or ("cot" if folder_name.endswith("_cot") else "nocot"))
    model = folder_name.removesuffix(folder_suffix(method))
    protocol = "corrected" if stated == "corrected" else "reference"
    files, logged, notices = [file], [], []
    if (judge_file := find(file.parent, f"{task}_judge.json")).exists():
        files.append(judge_file)
        logged = _judgements(judge_file, [record for _, record in records if record])
        if not (logged or stated):
            notices = [f"{judge_file.name} is not of the replies in {file.name}, and is not used."]
    items: dict[str, ImportedTrial] = {}
    for row, (where, record) in enumerate(records):
        problem = Problem(
            f"{task}/{row}", "", None, facts={"box_class": task in loader.BOX_CLASSES}
        )
        reply, verdict = Reply(error=FAILED), None
        if record:
            if "response" not in record:
                raise InputError(f'{where}: "response" is missing. Write a failed call as null.')
            reply = _reply(record)
            del record["response"]
            problem = loader.problem(task, row, record, where)
            if logged and (said := logged.pop(0)) not in (None, "unjudged"):
                verdict = _verdict(problem, reply, said, model, protocol).after(reply)
        if problem.id in items:
            problem = replace(problem, id=f"{problem.id}#{row}")
        items[problem.id] = ImportedTrial(
            model, task, "image", "image", problem, reply, verdict, row
        )
    about = "visreason", loader.level(task), method, protocol
    return Import([*items.values()], notices, caveats_in(note), files, *about)
