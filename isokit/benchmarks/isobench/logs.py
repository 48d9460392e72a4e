"""IsoBench-Eval's `<task>.json` logs."""

import importlib.util
import re
from pathlib import Path
from typing import Any

from isokit.benchmark import Import, ImportedTrial
from isokit.benchmarks.isobench.tasks import BOOLEANS, TASKS, Row, Spec
from isokit.core import InputError, Problem, Reply, Verdict
from isokit.files import read_records, safe_name
from isokit.loaders.summaries import FAILED, summary_field
from isokit.runs.plans import caveats_in

SUMMARY = "evaluation_summary.json"


def task_of(file: Path) -> str | None:
    name = file.name.lower().removesuffix(".json")
    return name if name in TASKS and file.suffix.lower() == ".json" else None


def _model(folder: Path, name: str) -> str:
    """The folder's name, with the slashes that the summary still has."""
    logged = str(summary_field(folder / SUMMARY, "model_name"))
    return logged if safe_name(logged) == name else name


def _typed(value: Any, spec: Spec) -> Any:
    """A logged label in the form that our own runs give it."""
    word = str(value).strip().casefold()
    if spec.kind == "boolean":
        return BOOLEANS.get(word, value)
    if spec.kind == "integer":
        return int(word) if re.fullmatch(r"-?\d{1,15}", word) else value
    return next((label for label in spec.labels if label.casefold() == word), value)


def _board(prompt: str) -> str | None:
    """The position after the moves in a prompt. The logs hold it nowhere else."""
    moves = re.search(r"(?<![\d.])1\. [a-hN][^\n]*", prompt)
    if not moves or importlib.util.find_spec("chess") is None:
        return None
    import chess

    board = chess.Board()
    try:
        for move in re.sub(r"\d+\.+", " ", moves[0]).split():
            board.push_san(move)
    except ValueError:
        return None
    return board.fen()


def _item(
    model: str, task: str, record: dict[str, Any], boards: dict[int, str | None]
) -> ImportedTrial:
    spec, top = TASKS[task], Row(record)
    if not isinstance(record.get("evaluation"), dict):
        raise top.bad("evaluation", "an object, as in IsoBench-Eval's logs")
    if record.get("modality") not in ("text", "image"):
        raise top.bad("modality", "text or image")
    row, logged = top.integer("sample_index"), Row(record["evaluation"])
    if logged.fields.get("is_correct", "") not in (True, False, None):
        raise logged.bad("is_correct", "true or false")
    if logged.get("ground_truth") is None:
        raise logged.bad("ground_truth", "the label")
    sample = record["dataset_sample"] if isinstance(record.get("dataset_sample"), dict) else {}
    prompt, answer = str(logged.get("input_prompt") or ""), logged.get("parsed_prediction")
    options = logged.choices() if spec.kind == "choice" else list(spec.labels)
    if spec.kind == "chess_move" and not boards.get(row):
        boards[row] = _board(prompt)
    facts = {
        "lettered": bool(options) and f"A. {options[0]}\n" in prompt,
        "fen": boards.get(row),
        "logged": {
            "timestamp": record.get("timestamp"),
            "dataset_sample": sample,
            "choices": logged.get("choices"),
            "prompt_type": logged.get("prompt_type"),
        },
    }
    truth = _typed(logged.get("ground_truth"), spec)
    problem = Problem(
        f"{task}/{row}", str(sample.get("question") or ""), truth, {}, spec.kind, options, facts
    )
    score = None if logged.get("is_correct") is None else float(logged.get("is_correct"))
    if answer == -1:  # the text beside a failed call is the previous row's reply
        reply, verdict = Reply(error=FAILED), Verdict(score, None, "failed", "log", "as logged")
    else:
        reply = Reply(str(logged.get("model_response") or ""))
        status: Any = "unjudged" if score is None else "no_answer" if answer is None else "answered"
        verdict = Verdict(score, _typed(answer, spec), status, "log", "as logged")
    view = "image" if record["modality"] == "image" else spec.text_view
    return ImportedTrial(
        model, task, view, record["modality"], problem, reply, verdict, row, prompt
    )


def read(file: Path, folder_name: str) -> Import:
    task, records = str(task_of(file)), read_records(file)
    items: dict[tuple[bool, int | None], ImportedTrial] = {}
    model = _model(file.parent, folder_name)
    boards: dict[int, str | None] = {}
    for where, record in records:
        try:
            item = _item(model, task, record, boards)
        except InputError as error:
            raise InputError(f"{where}: {error} Fix the file, or move it away.") from None
        place = (item.view == "image", item.row)
        if place not in items or not item.reply.error or items[place].reply.error:
            items[place] = item
    caveats = caveats_in(summary_field(file.parent / SUMMARY, "note"))
    notices = []
    if again := len(records) - len(items):
        notices.append(
            f"{file.name}: {again} trials are logged more than once. The last reply of each counts."
        )
    ordered = [items[place] for place in sorted(items)]
    return Import(ordered, notices, caveats, [file], "isobench", TASKS[task].domain)
