"""The output of exported requests, in the format of OpenAI's Batch API, brought into the store."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from isokit.core import CallError, InputError, Model, Reply, counted, digest
from isokit.files import loads, read_text
from isokit.models.batch_apis import read_batch_line
from isokit.runs.budget import Budget
from isokit.runs.journal import Record
from isokit.runs.lanes import Lane
from isokit.runs.plans import Plan
from isokit.runs.store import Store
from isokit.settings import Settings

EXPORTED = "exported"


def is_output(path: Path) -> bool:
    if not path.is_file() or path.suffix.lower() not in (".jsonl", ".json", ".txt", ""):
        return False
    with path.open("rb") as file:
        start = file.read(100_000).replace(b"\0", b"")
    return b'"custom_id"' in start and (b'"response":' in start or b'"error":' in start)


def _exports(store: Store) -> dict[str, Record]:
    """The latest export of each request."""
    batches = (batch for batch in store.batches if batch["state"] == EXPORTED)
    return {key: batch for batch in batches for key in batch["requests"]}


def read(path: Path, store: Store) -> list[dict[str, Any]]:
    """A crash may leave half a line at the end, which costs none of the others."""
    lines, known, strangers = [], _exports(store), 0
    for number, text in enumerate(read_text(path).split("\n"), 1):
        try:
            line = loads(text) if text.strip() else None
            if line is not None and line["custom_id"] in known:
                lines.append(line)
            elif line is not None:
                strangers += 1
        except (ValueError, KeyError, TypeError):
            print(f"Warning: {path}, line {number} is not a whole line of Batch output. Skipped.")
    if strangers and not lines:
        raise InputError(
            f"{path}: none of its requests was exported from {store.output_dir}. Give the "
            "output_dir that the export had."
        )
    if strangers:
        print(f"Warning: {path} has {counted(strangers, 'line')} of another folder's export.")
    return lines


def _lane(store: Store, batch: Record, settings: Settings) -> Lane:
    model = Model()
    model.name, model.identity = batch["label"], batch["identity"]
    return Lane(model, store, settings, Budget(None))


def add(store: Store, lines: Sequence[dict[str, Any]], settings: Settings) -> list[Plan]:
    """Store each reply once, and give it to its trials if it is their last."""
    if not lines:
        return []
    exports, lanes, counts = _exports(store), dict[str, Lane](), Counter[str]()
    trials = {trial.id: trial for plan in store.plans for trial in plan.trials}
    plans: dict[int, Plan] = {}
    results: dict[str, Reply] = {}
    for line in lines:
        batch = exports[key := line["custom_id"]]
        if batch["name"] not in lanes:
            lanes[batch["name"]] = _lane(store, batch, settings)
        lane, context = lanes[batch["name"]], batch["requests"][key]
        outcome = read_batch_line(line)
        origin = digest([batch["name"], json.dumps(line.get("response")), line.get("error")])
        if answered := store.stored_replies(key, batch["time"]):
            results[key] = answered[-1]
            if isinstance(outcome, Reply) and outcome.text != answered[-1].text:
                lane.keep(digest([key, "again"]), context, outcome, origin)  # paid for, so kept
            counts["already stored"] += not isinstance(outcome, CallError)
        else:
            results[key] = lane.keep(key, context, outcome, origin)
    for key, reply in results.items():
        for waiting in exports[key]["trials"][key]:
            if not (trial := trials.get(waiting["trial"])):
                continue
            plans[id(trial.plan)] = trial.plan
            if reply.error or waiting["is_last"]:
                store.link(trial, reply, waiting["earlier"])
            counts["failed"] += bool(reply.error)
            counts["waiting for a method's next step"] += not (reply.error or waiting["is_last"])
    saved = counted(sum(lane.saved for lane in lanes.values()), "new reply")
    print(
        ", ".join([f"{saved} saved", *(f"{n:,} {what}" for what, n in counts.items() if n)]) + "."
    )
    if counts.total() > counts["already stored"]:
        print("Export again to go on.")
    return list(plans.values())
