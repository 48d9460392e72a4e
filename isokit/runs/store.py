"""The store: what is kept under `<output_dir>/_store`. Nothing in it is ever changed or removed."""

import json
import re
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from isokit.core import Image, Reply, digest
from isokit.files import write_atomic
from isokit.runs.database import Database
from isokit.runs.journal import Journal, Record, as_stored, writing
from isokit.runs.plans import Entry, Plan, Trial, fields_of, label_digest

# A plan's problems are most of its line. They are left unparsed if a checksum vouches for them.
_ENTRIES = re.compile(rb'(?s)"entries": \[\{"row".*\], (?="repeats".*"crc")')


class Store:
    def __init__(self, output_dir: str | Path) -> None:
        self.output_dir = Path(output_dir)
        self.root = self.output_dir / "_store"
        self.journal = Journal(self.root)
        self._entries: dict[Any, list[Record]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.journal.close()

    def stamp(self) -> str:
        """Changes whenever the results may have."""
        kinds = "plans", "trials", "verdicts", "reviews"
        return digest([file.stat().st_size for kind in kinds for file in self.journal.files(kind)])

    def query(self, plans: Sequence[Plan], texts: bool = False) -> Database:
        """The tables of trials.sql. Their column `plan` is a position in `plans`."""
        return Database(self.journal, plans, texts, narrow=plans is not self.plans)

    # Plans

    @cached_property
    def plans(self) -> list[Plan]:
        """Every plan, oldest first, also those that no longer count."""
        plans = []
        for file in self.journal.files("plans"):
            for line in self.journal.lines(file):
                try:
                    plans.append(Plan.from_record(json.loads(_ENTRIES.sub(b"", line, 1))))
                except (KeyError, TypeError):
                    self.journal.report(f"{file} has a damaged plan, which was skipped.")
        self.journal.now(max((plan.time for plan in plans), default=0))
        return sorted(plans, key=lambda plan: plan.time)

    def trial(self, plans: Sequence[Plan], row: Record) -> Trial:
        """The trial of a row that `query(plans)` gave."""
        plan = plans[row["plan"]]
        key = plan.model, plan.task, plan.view, plan.time
        if key not in self._entries:
            for found in self.journal.read("plans", model=[plan.model], task=[plan.task]):
                own = tuple(map(found.get, ("model", "task", "view", "time")))
                self._entries[own] = found.get("entries", [])
        entry = Entry.from_record(self._entries[key][row["place"]])
        return Trial(row["trial"], plan, entry, row["repeat"])

    def add_plans(self, plans: Iterable[Plan]) -> list[Plan]:
        """Store each one, unless it is the latest of its series already. Returns them as stored."""
        latest, stored = dict[Any, Plan](), []
        for plan in self.plans:
            if not plan.corrects:
                latest[plan.group] = latest[plan.series] = plan
        for plan in plans:
            record = fields_of(plan) | {"entries": [entry.record() for entry in plan.entries]}
            record |= {"version": digest(record), "isokit": version("isokit")}
            known = latest.get(plan.series, plan)
            if (
                known.version != record["version"]
                or latest[plan.group].experiment != plan.experiment
            ):
                record |= {"time": self.journal.append("plans", record), "entries": ()}
                self.plans.append(known := Plan.from_record(as_stored(record)))
            stored.append(known)
        return stored

    # Replies, the trials that they belong to, and what is said of them

    def calls(self, ids: Iterable[str]) -> dict[str, Record]:
        """By id: a Reply's fields, and what was sent."""
        return {record["id"]: record for record in self.journal.read("replies", id=ids)}

    def add_reply(self, key: str, reply: Reply, **context: Any) -> Reply:
        """A reply that comes with an id counts once, however often it is added."""
        # The text as it is read back, since a later step's key is made of it.
        reply = replace(reply, id=reply.id or uuid.uuid4().hex, text=as_stored(reply.text))
        self.journal.append("replies", {"key": key, **context, **vars(reply)})
        return reply

    def link(self, trial_id: str, reply_id: str = "", earlier: Sequence[str] | None = None) -> None:
        """`earlier` are the method's other replies. With no reply, the trial is withdrawn."""
        self.journal.append(
            "trials", {"trial": trial_id, "reply": reply_id, "earlier": earlier or []}
        )

    def add_verdict(self, trial: Trial, reply_id: str, verdict: Record) -> None:
        """`verdict` has a Verdict's fields, and those of its scoring."""
        label = label_digest(trial.problem.kind, trial.problem.truth)
        about = {"trial": trial.id, "reply": reply_id, "label": label}
        self.journal.append("verdicts", about | {"benchmark": trial.plan.benchmark} | verdict)

    def merged(self, kind: str, key: str) -> dict[str, Record]:
        """The records of a small kind, such as `batches`, as they add up for each `key`."""
        found: dict[str, Record] = {}
        for record in self.journal.read(kind):
            found.setdefault(record[key], {}).update(record)
        return found

    def keep_settings(self, given: Record) -> Record:
        """The settings of the folder's report: each as it was last given."""
        kept: Record = {}
        for record in self.journal.read("settings"):
            kept |= record["given"]
        if kept | as_stored(given) != kept:
            self.journal.append("settings", {"given": given})
        return kept | given

    # Images

    def keep(self, path: Path, content: bytes) -> Path:
        """For a file whose name says what it holds: one that is there already stays."""
        with writing(self.root):
            return path if path.exists() else write_atomic(path, content)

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
