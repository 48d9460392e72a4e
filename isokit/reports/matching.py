"""Which problems of different models are the same ones, so that they may be paired."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from isokit.reports.pairing import Columns, as_texts, split


def _agree(known: Mapping[Any, Any], new: Mapping[Any, Any]) -> bool:
    return all(known.get(key, value) == value for key, value in new.items())


@dataclass
class _Edition:
    """A task as some of the models had it."""

    facts: dict[Any, Any] = field(default_factory=dict)
    ids: dict[int, str] = field(default_factory=dict)
    contents: dict[int, Any] = field(default_factory=dict)

    def take(self, run: Columns) -> np.ndarray | None:
        """The ids that a model's trials have here, or None if its problems are others."""
        ids, rows, replied = run["problem"], run["row"], run["replied"]
        contents = dict(zip(rows[replied], run["content"][replied], strict=True))
        is_imported = run["imported"].all()
        if is_imported and {*ids}.isdisjoint(self.ids.values()) and _agree(self.contents, contents):
            ids = np.array([*map(self.ids.get, rows, ids)], object)
        # An import may lack the question, or have a whole prompt in its place.
        facts = {
            (name, id_, how): value
            for name in (["label"] if is_imported else ["content", "shown", "label"])
            for id_, how, value in zip(
                ids[replied], run["how"][replied], run[name][replied], strict=True
            )
            if isinstance(value, str)
        }
        if not _agree(self.facts, facts):
            return None
        self.facts |= facts
        self.ids = dict(zip(rows, ids, strict=True)) | self.ids
        self.contents = contents | self.contents
        return ids


def matched(trials: pd.DataFrame) -> pd.DataFrame:
    """With each `problem` under an id that means the same problem for every model.

    If two models have another label, question or picture under one id, they share no problem of
    that task. An import with ids of its own is matched by row.
    """
    if trials["model"].nunique() < 2:
        return trials
    truths = as_texts(trials["truth"])
    needed = trials[["model", "task", "problem"]].assign(
        row=trials.get("row", -1),
        how=trials.groupby(["method", "view"]).ngroup(),
        label=trials["truth_letter"].where(trials["truth_letter"].notna(), truths),
        content=truths
        + (
            as_texts(trials["question"], lambda text: str(text).strip())
            if "question" in trials
            else ""
        ),
        shown=trials.get("shown"),
        imported=trials.get("imported", False),
        replied=trials["status"] != "failed",
        place=np.arange(len(trials)),
    )
    problems = trials["problem"].to_numpy(object, copy=True)
    editions: dict[str, list[_Edition]] = {}
    for key, run in split(needed.sort_values("imported", kind="stable"), ["task", "model"]):
        known = editions.setdefault(key["task"], [])
        for number, edition in enumerate([*known, _Edition()]):
            if (ids := edition.take(run)) is not None:
                problems[run["place"]] = [f"{id_}\0{number}" for id_ in ids] if number else ids
                known[number : number + 1] = [edition]
                break
    return trials.assign(problem=problems)
