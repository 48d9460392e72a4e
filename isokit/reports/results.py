"""The store as one row per trial."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from isokit.core import InputError, Problem, Reply, Verdict
from isokit.loaders.caveats import GENERATED
from isokit.loaders.isobench_tasks import TASKS
from isokit.runs.plans import Plan, Trial
from isokit.runs.store import Store, verdict_of

COLUMNS = (
    *("model", "benchmark", "domain", "task", "problem", "row", "view", "modality", "method"),
    *("repeat", "status", "reply", "answer", "truth", "score", "decided_by"),
    *(
        "rule",
        "span",
        "settled",
        "error",
        "question",
        "truth_letter",
        "chance",
        "primary",
        "redrawn",
        "imported",
    ),
    *("scorer", "protocol", "helper", "input_tokens", "output_tokens", "served_by"),
    *("image", "image_size", "score_reference", "score_corrected", "convention", "looks_like"),
    *("level", "flag"),
)
_NUMBERS = (
    "score",
    "chance",
    "input_tokens",
    "output_tokens",
    "score_reference",
    "score_corrected",
)
CHANGES = (
    *("model", "task", "view", "method", "row", "repeat", "problem", "truth"),
    *("answer_before", "answer", "score_before", "score", "status_before", "status", "why", "read"),
)
NOT_ASKED = "not asked yet"


def _chance(trial: Trial) -> float:
    """What a blind guess scores. An open answer counts as 0."""
    problem, spec = trial.problem, TASKS.get(trial.plan.task)
    if trial.plan.benchmark == "isobench" and spec and spec.chance:
        generated = GENERATED in trial.plan.notices
        return (generated and spec.generated_chance) or spec.chance
    if problem.options:
        count = len(problem.options)
        return 1 / (2**count - 1 if problem.kind == "multi_choice" else count)
    return 0.5 if problem.kind == "boolean" else 0.0


def _letter(problem: Problem) -> str | None:
    listed = problem.kind == "choice" and problem.truth in problem.options
    return chr(ord("A") + problem.options.index(problem.truth)) if listed else None


def outcome(store: Store, trial: Trial) -> tuple[Reply, Verdict]:
    """A trial's reply and its verdict, with stand-ins for one not asked or not judged yet."""
    reply = store.reply(trial) or Reply(error=NOT_ASKED)
    if record := store.last_verdict(trial):
        return reply, verdict_of(record)
    return reply, Verdict(None, None, "failed" if reply.error else "unjudged", None)


def _row(store: Store, trial: Trial) -> dict[str, Any]:
    plan, problem = trial.plan, trial.problem
    reply, verdict = outcome(store, trial)
    scoring = store.last_verdict(trial)
    image = reply.images[0] if reply.images else {}
    boxes = {name: verdict.details.get(name, {}) for name in ("reference", "corrected")}
    return {
        **{name: getattr(plan, name) for name in ("model", "benchmark", "domain", "task", "view")},
        **{name: getattr(plan, name) for name in ("method", "primary", "imported")},
        **{name: getattr(trial.entry, name) for name in ("row", "modality", "redrawn")},
        **{
            name: getattr(reply, name)
            for name in ("error", "input_tokens", "output_tokens", "served_by")
        },
        **{name: scoring.get(name) for name in ("scorer", "protocol", "helper")},
        **vars(verdict),
        "problem": problem.id,
        "question": problem.question,
        "truth": problem.truth,
        "truth_letter": _letter(problem),
        "repeat": trial.repeat,
        "reply": None if reply.error else reply.text,
        "chance": _chance(trial),
        "image": str(store.image_path(image["file"])) if "file" in image else None,
        "image_size": image.get("size") or problem.facts.get("size"),
        "score_reference": boxes["reference"].get("score"),
        "score_corrected": boxes["corrected"].get("score"),
        "level": problem.facts.get("level"),
        "flag": "review" if store.review("flag", trial) else None,
        "convention": verdict.details.get("convention"),
        "looks_like": boxes["corrected"].get("looks_like"),
    }


def results_of(store: Store, plans: Sequence[Plan]) -> pd.DataFrame:
    rows = [_row(store, trial) for plan in plans for trial in plan.trials]
    # As objects, an answer of 2 stays 2 beside a missing one, and does not become 2.0.
    frame = pd.DataFrame(rows, columns=list(COLUMNS), dtype=object)
    flags = ("settled", "primary", "redrawn", "imported")
    types = {
        "row": int,
        "repeat": int,
        **dict.fromkeys(_NUMBERS, float),
        **dict.fromkeys(flags, bool),
    }
    return frame.astype(types)


def open_folder(folder: str | Path) -> tuple[Store, list[Plan]]:
    """The store and the plans of an output folder, or of one model's folder inside it."""
    path = Path(folder).expanduser().resolve()
    if (path / "_store").is_dir():
        store = Store(path)
        return store, store.plans
    store = Store(path.parent)
    if plans := [plan for plan in store.plans if plan.folder == path.name]:
        return store, plans
    raise InputError(
        f"{folder}: no isokit results here. Give the output_dir of a run, "
        "or read a reference tool's results with isokit import."
    )


def load_results(folder: str | Path) -> pd.DataFrame:
    """One row per trial of the latest experiments in `folder`. See docs/python.md."""
    return results_of(*open_folder(folder))


def changes_of(store: Store, plans: Sequence[Plan]) -> pd.DataFrame:
    """Each trial whose verdict differs from the logged one, or else from the previous one."""
    rows = []
    for trial in (trial for plan in plans for trial in plan.trials):
        earlier = [
            record for record in store.verdicts(trial)[:-1] if record["status"] != "unjudged"
        ]
        if not earlier:
            continue
        before, now = (
            earlier[0] if earlier[0]["scorer"] == "log" else earlier[-1],
            _row(store, trial),
        )
        if any(before[name] != now[name] for name in ("answer", "score", "status")):
            start, end = now["span"] or (0, 0)
            was = {f"{name}_before": before[name] for name in ("answer", "score", "status")}
            rows.append(
                now | was | {"why": now["rule"], "read": (now["reply"] or "")[start:end][:300]}
            )
    frame = pd.DataFrame(rows, columns=list(CHANGES), dtype=object)
    return frame.astype({"score": float, "score_before": float})


def load_changes(folder: str | Path) -> pd.DataFrame:
    """What the latest scoring changed, trial by trial, with the rule and the text that it read."""
    return changes_of(*open_folder(folder))
