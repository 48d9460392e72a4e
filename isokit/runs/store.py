"""The store: what is kept under `<output_dir>/_store`. Nothing in it is ever changed or removed."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from isokit.core import Image, Problem, Reply, Verdict, digest
from isokit.files import write_atomic
from isokit.runs.database import Database
from isokit.runs.journal import Journal, Record, as_stored, writing
from isokit.runs.plans import Entry, Plan, Trial, fields_of, from_record, label_digest

RESULT_KINDS = ("plans", "trials", "verdicts", "reviews")


class Store:
    def __init__(self, output_dir: str | Path) -> None:
        self.output_dir = Path(output_dir)
        self.root = self.output_dir / "_store"
        self.journal = Journal(self.root)
        self._entries: dict[tuple[Any, ...], list[Record]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.journal.close()

    def stamp(self) -> str:
        """Changes whenever the results may have."""
        files = (file for kind in RESULT_KINDS for file in self.journal.files(kind))
        return digest([[file.name, file.stat().st_size] for file in files])

    def query(self, plans: Sequence[Plan], texts: bool = False, narrow: bool = True) -> Database:
        """The tables of trials.sql. Their column `plan` is a position in `plans`."""
        database = Database(self.journal)
        database.load(plans, texts, narrow)
        return database

    # Plans

    @cached_property
    def plans(self) -> list[Plan]:
        """Every plan, oldest first, also those that no longer count."""
        plans = Database(self.journal).plans() if self.journal.files("plans") else []
        self.journal.now(plans[-1].time if plans else 0)
        return plans

    def entry(self, plan: Plan, place: int) -> Entry:
        if (plan.group, plan.view, plan.time) not in self._entries:
            for record in self.journal.read("plans", model=[plan.model], task=[plan.task]):
                stored = Plan.from_record(record)
                self._entries[stored.group, stored.view, stored.time] = record["entries"]
        entry = self._entries[plan.group, plan.view, plan.time][place]
        return from_record(Entry, entry | {"problem": from_record(Problem, entry["problem"])})

    def trial(self, plans: Sequence[Plan], row: Record) -> Trial:
        """The trial of a row that `query(plans)` gave."""
        plan = plans[row["plan"]]
        return Trial(row["trial"], plan, self.entry(plan, row["place"]), row["repeat"])

    def add_plans(self, plans: Iterable[Plan]) -> list[Plan]:
        """Store each one, unless it is the latest of its view already. Returns them as stored."""
        latest: dict[Any, Plan] = {}
        for plan in self.plans:
            latest[plan.group] = latest[plan.group, plan.view] = plan
        stored = []
        for plan in plans:
            record = fields_of(plan) | {"entries": [entry.record() for entry in plan.entries]}
            record |= {"version": digest(record), "isokit": version("isokit")}
            known = latest.get((plan.group, plan.view))
            is_current = known and latest[plan.group].experiment == plan.experiment
            if not (known and is_current and known.version == record["version"]):
                record["time"] = self.journal.append("plans", record)
                self.plans.append(known := Plan.from_record(as_stored(record | {"entries": ()})))
            stored.append(known)
        return stored

    # Replies, the trials that they belong to, and what is said of them

    def calls(self, ids: Collection[str]) -> dict[str, Record]:
        """By id: a Reply's fields, and what was sent."""
        return {record["id"]: record for record in self.journal.read("replies", id=ids)}

    def add_reply(self, key: str, reply: Reply, **context: Any) -> Reply:
        """A reply that comes with an id counts once, however often it is added."""
        # The text as it is read back, since a later step's key is made of it.
        reply = replace(reply, id=reply.id or os.urandom(16).hex(), text=as_stored(reply.text))
        self.journal.append("replies", {"key": key, **context, **vars(reply)})
        return reply

    def link(self, trial_id: str, reply_id: str, earlier: Sequence[str] = ()) -> None:
        """`earlier` are the method's other replies. With no reply, the trial is yet to be asked."""
        self.journal.append("trials", {"trial": trial_id, "reply": reply_id, "earlier": earlier})

    def add_verdict(self, trial: Trial, reply_id: str, verdict: Verdict, **scoring: Any) -> None:
        label = label_digest(trial.problem.kind, trial.problem.truth)
        about = {"trial": trial.id, "reply": reply_id, "label": label}
        about |= {"benchmark": trial.plan.benchmark, "content": trial.entry.content}
        self.journal.append("verdicts", about | vars(verdict) | scoring)

    def merged(self, kind: str, key: str) -> dict[str, Record]:
        """The records of a small kind, such as `batches`, as they add up for each `key`."""
        found: dict[str, Record] = {}
        for record in self.journal.read(kind):
            found.setdefault(record[key], {}).update(record)
        return found

    def keep_settings(self, given: Mapping[str, Any]) -> Record:
        """The settings of the folder's report: each as it was last given."""
        kept = {
            name: value
            for record in self.journal.read("settings")
            for name, value in record["given"].items()
        }
        if any(kept.get(name) != value for name, value in as_stored(given).items()):
            self.journal.append("settings", {"given": given})
        return kept | dict(given)

    # Images

    def keep(self, path: Path, data: bytes) -> Path:
        with writing(self.root):
            return write_atomic(path, data)

    def source_path(self, image: Image) -> Path:
        return self.root / "sources" / image.id

    def source_bytes(self, image: Image) -> bytes:
        """A drawn or downloaded image is made once, so no later library changes it."""
        if image.origin == "file":
            return image.load()
        path = self.source_path(image)
        return (path if path.exists() else self.keep(path, image.load())).read_bytes()

    def image_path(self, name: str) -> Path:
        return self.root / "images" / Path(name).name

    def add_image(self, data: bytes, sha256: str) -> str:
        name = sha256 + (".png" if data.startswith(b"\x89PNG") else ".jpg")
        if not (path := self.image_path(name)).exists():
            self.keep(path, data)
        return name
