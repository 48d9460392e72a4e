"""The store: append-only JSON Lines under `<output_dir>/_store`. docs/store.md has the format."""

from __future__ import annotations

import json
import os
import sys
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, Literal, Self

from isokit.core import Image, InputError, Reply, Verdict, digest
from isokit.files import json_text, loads, write_atomic
from isokit.runs.plans import Plan, Trial

FORMAT = 1
Record = dict[str, Any]
ReviewKind = Literal["overrule", "flag", "blind"]
_REQUIRED = {
    "replies": {"id", "key", "text"},
    "plans": {"model", "task", "method", "view", "setup", "entries"},
    "trials": {"trial", "reply"},
    "verdicts": {"trial", "reply", "score", "status"},
    "files": {"path", "sha256"},
    "reviews": {"kind", "subject"},
    "batches": {"name", "state"},
}


def _only(kind: Any, record: Mapping[str, Any]) -> Any:
    return kind(**{name: record[name] for name in kind.__dataclass_fields__ if name in record})


def verdict_of(record: Record) -> Verdict:
    return _only(Verdict, record)


def _as_stored(value: Any) -> Any:
    return loads(json.dumps(value, default=str))


class Store:
    """Nothing in it is ever changed or removed. Each Store writes to files of its own."""

    def __init__(self, output_dir: str | Path) -> None:
        self.output_dir = Path(output_dir)
        self.root = self.output_dir / "_store"
        self.damage: list[str] = []
        self._name = f"{time.strftime('%Y%m%dT%H%M%S')}-{uuid.uuid4().hex[:8]}.jsonl"
        self._files: dict[str, IO[bytes]] = {}
        self._clock = self._synced = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._files:
            with self._files.popitem()[1] as file:
                os.fsync(file.fileno())

    def now(self) -> float:
        """Later than every record read or written, even if the clock is not."""
        self._clock = max(time.time(), self._clock + 1e-6)
        return self._clock

    def _append(self, kind: str, record: Record) -> Record:
        if kind not in self._files:
            (self.root / kind).mkdir(parents=True, exist_ok=True)
            self._files[kind] = (self.root / kind / self._name).open("ab")
        record = _as_stored({**record, "format": FORMAT, "time": self.now()})
        file = self._files[kind]
        file.write(json.dumps(record).encode() + b"\n")
        file.flush()  # from here on a killed process loses nothing
        if kind == "replies" and time.monotonic() > self._synced + 1:
            os.fsync(file.fileno())
            self._synced = time.monotonic()
        return record

    def _lines(self, path: Path, required: set[str]) -> Iterator[Record]:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    record = json.loads(line)
                    newer = record["format"] > FORMAT
                    whole = newer or (required <= record.keys() and record["time"] > 0)
                except (ValueError, KeyError, TypeError):
                    newer = whole = False
                if newer:
                    raise InputError(f"{path}: written by a newer isokit. Upgrade to open it.")
                if whole:
                    yield record
                elif line.strip() and line.endswith(b"\n"):  # else torn by a kill, as expected
                    self.damage.append(f"{path}, line {number} is damaged and was skipped.")
                    print(f"Warning: {self.damage[-1]}", file=sys.stderr)

    def _read(self, kind: str) -> list[Record]:
        files = sorted((self.root / kind).glob("[!.]*.jsonl"))
        records = [record for path in files for record in self._lines(path, _REQUIRED[kind])]
        records.sort(key=lambda record: record["time"])
        self._clock = max([self._clock, *(record["time"] for record in records[-1:])])
        return records

    # Replies

    @cached_property
    def replies(self) -> dict[str, Record]:
        """Every call by its id, failures too, oldest first."""
        return {record["id"]: record for record in self._read("replies")}

    @cached_property
    def _by_key(self) -> dict[str, Record]:
        return {r["key"]: r for r in self.replies.values() if not r.get("error")}

    def stored_reply(self, key: str, since: float = 0) -> Reply | None:
        """The latest reply to a request. A failure is never one."""
        record = self._by_key.get(key)
        return _only(Reply, record) if record and record["time"] >= since else None

    def add_reply(self, key: str, reply: Reply, **context: Any) -> Reply:
        by_key, reply = self._by_key, replace(reply, id=reply.id or uuid.uuid4().hex)
        if reply.id not in self.replies:
            self.replies[reply.id] = self._append("replies", {"key": key, **context, **vars(reply)})
            if not reply.error:
                by_key[key] = self.replies[reply.id]
        return _only(Reply, self.replies[reply.id])

    def take_replies(self, other: Store) -> None:
        """Copy in another store's calls, so that none is paid for again."""
        for file in (other.root / "replies").glob("[!.]*.jsonl"):
            copy = self.root / "replies" / file.name
            if not copy.exists() or copy.stat().st_size < file.stat().st_size:
                write_atomic(copy, file.read_bytes())
                for cached in ("replies", "_by_key"):
                    vars(self).pop(cached, None)

    # Plans, and the reply that each of their trials ended with

    @cached_property
    def _plans(self) -> dict[tuple[str, str, str], dict[str, Plan]]:
        groups: dict[tuple[str, str, str], dict[str, Plan]] = {}
        for record in self._read("plans"):
            self._supersede(groups, Plan.from_record(record))
        return groups

    @staticmethod
    def _supersede(groups: dict[tuple[str, str, str], dict[str, Plan]], plan: Plan) -> None:
        views = groups.get(plan.group, {})
        same = {view: old for view, old in views.items() if old.setup == plan.setup}
        groups[plan.group] = same | {plan.view: plan}

    @property
    def plans(self) -> list[Plan]:
        """The latest experiment of each model, task and method, with each view's latest plan."""
        return [plan for views in self._plans.values() for plan in views.values()]

    def add_plan(self, plan: Plan) -> None:
        plan = Plan.from_record(_as_stored(plan.record()))
        if self._plans.get(plan.group, {}).get(plan.view) != plan:
            record = self._append("plans", plan.record() | {"isokit": version("isokit")})
            self._supersede(self._plans, Plan.from_record(record))

    @cached_property
    def _links(self) -> dict[str, tuple[str, ...]]:
        return {r["trial"]: (*r.get("earlier", ()), r["reply"]) for r in self._read("trials")}

    def link(self, trial: Trial, reply: Reply, earlier: Sequence[str] = ()) -> None:
        """`earlier` are the ids of the method's replies before the last one."""
        if self._links.get(trial.id) != (*earlier, reply.id):
            steps = {"earlier": earlier} if earlier else {}
            self._append("trials", {"trial": trial.id, "reply": reply.id, **steps})
            self._links[trial.id] = (*earlier, reply.id)

    def _reply_id(self, trial: Trial) -> str:
        return self._links.get(trial.id, ("",))[-1]

    def calls(self, trial: Trial) -> list[Record]:
        """Each call of the trial's method, in order: a Reply's fields, and what was sent."""
        return [self.replies[id_] for id_ in self._links.get(trial.id, ()) if id_ in self.replies]

    def reply(self, trial: Trial) -> Reply | None:
        """None if the trial has not been asked."""
        record = self.replies.get(self._reply_id(trial))
        return _only(Reply, record) if record else None

    # Verdicts

    @cached_property
    def _verdicts(self) -> dict[tuple[str, str], list[Record]]:
        history: dict[tuple[str, str], list[Record]] = {}
        for record in self._read("verdicts"):
            history.setdefault((record["trial"], record["reply"]), []).append(record)
        return history

    def verdicts(self, trial: Trial) -> list[Record]:
        """Every verdict on the trial's reply, oldest first."""
        return self._verdicts.get((trial.id, self._reply_id(trial)), [])

    def last_verdict(self, trial: Trial) -> Record:
        """The verdict that counts: a person's, or else the scorer's last. Empty if none."""
        history = self.verdicts(trial)
        last = history[-1] if history else {}
        if not (review := self.review("overrule", trial)):
            return last
        last = last or vars(Verdict(None))
        decided = last["status"] == "unjudged" or (
            last["status"] == "no_answer" and review["score"]
        )
        return last | {
            "score": review["score"],
            "status": "answered" if decided else last["status"],
            "decided_by": "person",
            "rule": "overruled",
            "settled": True,
        }

    def add_verdict(self, trial: Trial, verdict: Verdict, **scoring: Any) -> None:
        reply = self._reply_id(trial)
        record = _as_stored({"trial": trial.id, "reply": reply, **vars(verdict), **scoring})
        history = self._verdicts.setdefault((trial.id, reply), [])
        if not history or any(history[-1].get(name) != value for name, value in record.items()):
            history.append(self._append("verdicts", record))

    # Reviews

    @cached_property
    def _reviews(self) -> dict[tuple[str, str], Record]:
        return {(record["kind"], record["subject"]): record for record in self._read("reviews")}

    def _subject(self, kind: ReviewKind, trial: Trial) -> str:
        """A flag is about a problem's label, whoever was asked. The others are about one reply."""
        if kind == "flag":
            return f"{trial.label}:{trial.problem.truth}"
        return f"{trial.id}:{self._reply_id(trial)}"

    def review(self, kind: ReviewKind, trial: Trial) -> Record:
        """The review that stands. Empty if there is none, or it was undone."""
        record = self._reviews.get((kind, self._subject(kind, trial))) if self._reviews else None
        return record if record and not record.get("undone") else {}

    def add_review(self, kind: ReviewKind, trial: Trial, **fields: Any) -> None:
        """An `overrule` or a `blind` review has a `score`, and any a `note`. `undone=True` undoes."""
        reviews, subject = self._reviews, self._subject(kind, trial)
        reviews[kind, subject] = self._append(
            "reviews", {"kind": kind, "subject": subject, **fields}
        )

    # Images and files

    def source_bytes(self, image: Image) -> bytes:
        """A drawn or downloaded image is made once, so no later library changes it."""
        if image.origin == "file":
            return image.load()
        path = self.root / "sources" / image.id
        return (path if path.exists() else write_atomic(path, image.load())).read_bytes()

    def add_image(self, data: bytes) -> str:
        name = digest(data) + (".png" if data.startswith(b"\x89PNG") else ".jpg")
        if not self.image_path(name).exists():
            write_atomic(self.image_path(name), data)
        return name

    def image_path(self, name: str) -> Path:
        return self.root.resolve() / "images" / Path(name).name

    @cached_property
    def _ledger(self) -> set[tuple[str, str]]:
        return {(record["path"], record["sha256"]) for record in self._read("files")}

    def _entry(self, path: Path, content: bytes) -> tuple[str, str]:
        return Path(os.path.relpath(path, self.output_dir)).as_posix(), digest(content)

    def knows(self, path: Path) -> bool:
        """Whether isokit wrote this file or has imported it, apart from an editor's white space."""
        content = path.read_bytes()
        if self._entry(path, content) in self._ledger:
            return True
        try:
            return self._entry(path, json_text(json.loads(content)).encode()) in self._ledger
        except (ValueError, RecursionError):
            return False

    def remember(self, path: Path, content: bytes) -> None:
        entry = self._entry(path, content)
        if entry not in self._ledger:
            self._append("files", {"path": entry[0], "sha256": entry[1]})
            self._ledger.add(entry)

    def keep_original(self, path: Path) -> str:
        """Copy in a file that isokit did not write. Returns its digest."""
        content = path.read_bytes()
        copy = (
            self.root / "originals" / digest(content)[:16] / path.resolve().parent.name / path.name
        )
        if not copy.exists():
            write_atomic(copy, content)
        return digest(content)

    def export(self, path: Path, content: str | None) -> None:
        """Write a reference tool's file, or remove it. One from elsewhere is copied in first."""
        if path.exists() and not self.knows(path):
            self.keep_original(path)
        if content is None:
            path.unlink(missing_ok=True)
        else:
            self.remember(path, content.encode())
            write_atomic(path, content)
