"""IsoBench-Eval's `<task>.json` logs."""

import contextlib
import re
from pathlib import Path
from typing import Any

from isokit.benchmark import Import, ImportedTrial
from isokit.benchmarks.isobench.tasks import TASKS, Row, Spec
from isokit.core import InputError, Problem, Reply, Verdict
from isokit.files import read_records, safe_name
from isokit.loaders.summaries import FAILED, summary_field
from isokit.runs.plans import caveats_in

SUMMARY = "evaluation_summary.json"


def task_of(file: Path) -> str | None:
    return next((task for task in TASKS if file.name.lower() == f"{task}.json"), None)


def _typed(value: Any, spec: Spec) -> Any:
    """A logged label in the form that our own runs give it."""
    with contextlib.suppress(InputError):
        return value if spec.kind == "choice" else spec.truth(Row({"label": value}), [])
    return value


def _board(prompt: str) -> str | None:
    """The position after the moves in a prompt. The logs hold it nowhere else."""
    with contextlib.suppress(ImportError, IndexError, ValueError):
        import chess

        board, moves = chess.Board(), re.findall(r"(?<![\d.])1\. [a-hN].*", prompt)[0]
        for move in re.sub(r"\d+\.+", " ", moves).split():
            board.push_san(move)
        return board.fen()
    return None


def _item(model: str, task: str, top: Row, boards: dict) -> ImportedTrial:
    spec, side, row = TASKS[task], top.get("modality"), top.integer("sample_index")
    if not isinstance(top.get("evaluation"), dict):
        raise top.bad("evaluation", "an object, as in IsoBench-Eval's logs")
    if side not in ("text", "image"):
        raise top.bad("modality", "text or image")
    logged = Row(top.get("evaluation"))
    if (score := logged.fields.get("is_correct", "")) not in (True, False, None):
        raise logged.bad("is_correct", "true or false")
    if (truth := logged.get("ground_truth")) is None:
        raise logged.bad("ground_truth", "the label")
    sample = top.get("dataset_sample") if isinstance(top.get("dataset_sample"), dict) else {}
    prompt, answer = str(logged.get("input_prompt") or ""), logged.get("parsed_prediction")
    options = logged.choices() if spec.kind == "choice" else list(spec.labels)
    if spec.kind == "chess_move" and not boards.get(row):
        boards[row] = _board(prompt)
    facts = {
        "lettered": bool(options) and f"A. {options[0]}\n" in prompt,
        "fen": boards.get(row),
        "logged": {"timestamp": top.get("timestamp"), "dataset_sample": sample}
        | {name: logged.get(name) for name in ("choices", "prompt_type")},
    }
    question = str(sample.get("question") or "")
    problem = Problem(f"{task}/{row}", question, _typed(truth, spec), {}, spec.kind, options, facts)
    reply = Reply(str(logged.get("model_response") or ""))
    status: Any = "no_answer" if answer is None else "answered"
    if answer == -1:  # the text beside a failed call is the previous row's reply
        reply, answer, status = Reply(error=FAILED), None, "failed"
    elif score is None:
        status = "unjudged"
    score = None if score is None else float(score)
    verdict = Verdict(score, _typed(answer, spec), status, "log", "as logged")
    view = spec.text_view if side == "text" else side
    return ImportedTrial(model, task, view, side, problem, reply, verdict, row, prompt)


def read(file: Path, folder_name: str) -> Import:
    task, records, summary = str(task_of(file)), read_records(file), file.with_name(SUMMARY)
    # The summary still has the slashes of a model's name.
    name = str(summary_field(summary, "model_name"))
    model = name if safe_name(name) == folder_name else folder_name
    items: dict[Any, ImportedTrial] = {}
    boards: dict = {}
    for where, record in records:
        try:
            item = _item(model, task, Row(record), boards)
        except InputError as error:
            raise InputError(f"{where}: {error} Fix the file, or move it away.") from None
        place = (item.view == "image", item.row)
        if place not in items or not item.reply.error or items[place].reply.error:
            items[place] = item
    again = len(records) - len(items)
    notices = [f"{file.name}: {again} trials are logged more than once. The last reply counts."]
    trials, caveats = (
        [items[place] for place in sorted(items)],
        caveats_in(summary_field(summary, "note")),
    )
    return Import(trials, notices if again else [], caveats, [file], "isobench", TASKS[task].domain)
