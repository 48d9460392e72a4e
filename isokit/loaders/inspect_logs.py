"""A log of Inspect AI as a table of replies, through Inspect's own reader."""

import re
from pathlib import Path
from typing import Any

from isokit.core import InputError, digest, suggest
from isokit.files import as_input_error, by_field_name, require
from isokit.loaders.columns import ASIDE
from isokit.loaders.rows import Row, Table


def is_log(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return path.suffix.lower() == ".eval"
    with path.open("rb") as file:
        return bool(re.search(rb'(?s)"version".*"status".*"eval"', file.read(300)))


def _cells(sample: Any, scorer: str | None) -> dict[str, Any]:
    asked = [m.text for m in sample.input if getattr(m, "role", None) == "user"] or [sample.input]
    parts = [part for message in sample.messages for part in message.content_list]
    error = sample.error and sample.error.message
    metadata = by_field_name(sample.metadata, f"sample {sample.id}")
    return {ASIDE + name: value for name, value in metadata.items()} | {
        "id": sample.id,
        "question": asked[-1],
        "choices": sample.choices,
        "answer": sample.target,
        "image": any(part.type == "image" for part in parts) or None,
        "reply": sample.output.completion,
        "finish_reason": sample.output.stop_reason if sample.output.choices else None,
        "error": "invalidated in Inspect" if sample.invalidation else error,
        # An unscored sample has NaN, which is no verdict.
        "verdict": getattr((sample.scores or {}).get(scorer), "value", None),
    }


def read(path: Path, scorer: str | None = None) -> Table:
    """The verdicts are those of `scorer`, or else of the first one.

    An invalidated sample is a failed call, and so is an epoch that a cancelled run did not reach.
    """
    require("inspect_ai", "inspect", f"{path}, a log of Inspect,")
    from inspect_ai.log import read_eval_log

    with as_input_error(f"{path}: Inspect cannot read this log."):
        log = read_eval_log(str(path.absolute()), resolve_attachments=True)
    if not log.samples:
        raise InputError(f"{path}: has no samples. Run the evaluation with log_samples on.")
    scorers = {name: None for sample in log.samples for name in sample.scores or ()}
    if scorer and scorer not in scorers:
        raise InputError(f'{path}: no scorer "{scorer}". {suggest(scorer, scorers)}')
    names = {"model": log.eval.model, "task": log.eval.task.rpartition("/")[2]}
    logged = {(s.epoch, s.id): _cells(s, scorer or next(iter(scorers), None)) for s in log.samples}
    unreached = {name: cells | {"reply": None} for (_, name), cells in logged.items()}
    rows = [
        Row(f"{path}, sample {name}", logged.get((epoch, name), cells))
        for epoch in sorted({epoch for epoch, _ in logged})
        for name, cells in unreached.items()
    ]
    table = Table(path.stem, rows, {"file": path.name, "sha256": digest(path.read_bytes())} | names)
    if log.status != "success":
        table.notices.append(f'{path.name} may lack samples: its status is "{log.status}".')
    if log.invalidated:
        table.notices.append(f"{path.name} has invalidated samples, which count as failed calls.")
    return table
