"""The store: what is kept under `<output_dir>/_store`. Nothing in it is ever changed or removed.

DuckDB reads its JSON Lines, and trials.sql says which trials count.
"""

import glob
import json
import os
import re
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any, Self

import duckdb
import pyarrow as pa

from isokit.core import Image, Reply, digest
from isokit.files import write_atomic
from isokit.models.endings import ABORTED
from isokit.runs.journal import Journal, Record, as_stored, signature, writing
from isokit.runs.plans import NO_PLAN, Entry, Plan, Trial, fields_of, label_digest

# A plan's problems are most of its line, and are not parsed if a checksum vouches for them.
_ENTRIES = re.compile(rb'(?s)"entries": \[\{"row".*\], (?="repeats".*"crc")')
_DRAWING = Lock()  # matplotlib is not safe in threads
# For each kind of record, the field and the values that lead to it from some plans.
_WANTED = {
    "plans": ("model", "SELECT model FROM plans"),
    "trials": ("trial", "SELECT trial FROM planned"),
    "replies": ("id", "SELECT unnest(list_append(earlier, reply)) FROM any_link"),
    "verdicts": ("reply", "SELECT reply FROM link"),
}


@lru_cache(1000)
def _plans_in(file: Path, _signature: str) -> list[Plan]:
    plans = []
    for line in (journal := Journal(file)).lines(file):
        try:
            plans.append(Plan.from_record(json.loads(_ENTRIES.sub(b"", line, 1))))
        except (KeyError, TypeError):
            journal.report(f"{file} has a damaged plan, which was skipped.")
    return plans


def _plan_table(plans: Sequence[Plan]) -> pa.Table:
    """A group and a series go by the number of their first plan."""
    rows, first = [], dict[Any, int]()
    for number, plan in enumerate(plans or [NO_PLAN]):
        row = fields_of(
            plan, "model", "benchmark", "task", "full_task", "method", "view", "repeats"
        )
        row |= fields_of(
            plan, "experiment", "data", "is_editable", "corrects", "id_seed", "version"
        )
        row |= {"plan": number, "time": plan.time, "stops": bool(plan.stopping)}
        row["grouping"] = first.setdefault(plan.group, number)
        row["series"] = first.setdefault(plan.series, number)
        rows.append(row)
    return pa.Table.from_pylist(rows)


class Database:
    """The tables of trials.sql for some plans. Their column `plan` is a position in `plans`.

    With `texts` they have the questions and the replies. It writes nothing into the folder.
    """

    def __init__(self, store: "Store", plans: Sequence[Plan], texts: bool, last: str) -> None:
        self._journal, self._scratch = store.journal, TemporaryDirectory()
        options: Record = {
            "autoinstall_known_extensions": False,
            "temp_directory": self._scratch.name,
        }
        self._db = db = duckdb.connect(config=options | {"threads": 1, "memory_limit": "750MB"})
        db.register("plans", _plan_table(plans))
        digest_of = cache(lambda kind, truth: label_digest(kind, json.loads(truth)))
        db.create_function("label_digest", digest_of, ["TEXT", "TEXT"], "TEXT")
        db.create_function("as_text", cache(lambda value: str(json.loads(value))), ["TEXT"], "TEXT")
        given = {
            "texts": texts,
            "aborted": list(ABORTED),
            "images": f"{store.root.resolve()}/images/",
        }
        db.execute("SET VARIABLE given = ?", [given])
        self._use([])
        for statement in db.extract_statements(Path(__file__).with_name("trials.sql").read_text()):
            for kind in re.findall(r"records\('(\w+)'", statement.query):
                wanted = {}
                if plans is not store.plans and kind in _WANTED:
                    field, query = _WANTED[kind]
                    wanted[field] = self.table(query)[0].to_pylist()
                self._use(store.journal.files(kind, **wanted))
            db.execute(statement)
            if f"CREATE TABLE {last} " in statement.query:
                break
        # What is written next must come after these, even if another machine's clock is ahead.
        (latest,) = self.rows(f"SELECT max(time) AS time FROM {last or 'verdict'}")
        store.journal.now(latest["time"] or 0)

    def _use(self, files: list[Path]) -> None:
        """DuckDB knows no checksum, so it gets a damaged file as a copy of the intact lines."""
        paths, longest = [os.devnull], 1 << 20
        for file in files:
            lengths = [0, *map(len, self._journal.lines(file))]
            longest = max(longest, *lengths)
            if sum(lengths) < file.stat().st_size:
                intact = b"".join(self._journal.lines(file))
                file = write_atomic(Path(self._scratch.name, file.name), intact)
            paths.append(glob.escape(str(file.absolute())))
        self._db.execute("SET VARIABLE files = ?", [{"paths": paths, "longest_line": longest}])

    def table(self, query: str) -> pa.Table:
        return self._db.sql(query).to_arrow_table()

    def rows(self, query: str, *values: Any) -> list[Record]:
        """With the values of JSON columns parsed."""
        cursor = self._db.execute(query, values)
        columns = [(name, str(kind) == "JSON") for name, kind, *_ in cursor.description]
        return [
            {
                name: json.loads(value) if is_json and value else value
                for (name, is_json), value in zip(columns, row, strict=True)
            }
            for row in cursor.fetchall()
        ]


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
        kinds = "plans", "trials", "verdicts", "reviews", "exports"
        return digest([file.stat().st_size for kind in kinds for file in self.journal.files(kind)])

    def query(self, plans: Sequence[Plan], texts: bool = False, last: str = "") -> Database:
        """Unless these are all of its plans, only the files that bear on them are read.

        To save time, no table after the one named `last` is made.
        """
        return Database(self, plans, texts, last)

    @cached_property
    def plans(self) -> list[Plan]:
        """Every plan, oldest first, also those that no longer count."""
        files = self.journal.files("plans")
        plans = [plan for file in files for plan in _plans_in(file, signature(file))]
        plans.sort(key=lambda plan: plan.time)
        self.journal.now(plans[-1].time if plans else 0)
        return plans

    def trial(self, plans: Sequence[Plan], row: Record) -> Trial:
        """The trial of a row that `query(plans)` gave."""
        plan = plans[row["plan"]]
        if (plan.model, plan.time) not in self._entries:
            for found in self.journal.read("plans", model=[plan.model], task=[plan.task]):
                self._entries[found["model"], found["time"]] = found["entries"]
        entry = Entry.from_record(self._entries[plan.model, plan.time][row["place"]])
        return Trial(row["trial"], plan, entry, row["repeat"])

    def add_plans(self, plans: Iterable[Plan]) -> list[Plan]:
        """Store each one, unless it is the latest of its series already. Returns them as stored."""
        asked, stored = [plan for plan in self.plans if not plan.corrects], []
        experiments = {plan.group: plan.experiment for plan in asked}
        latest = {plan.series: plan for plan in asked if plan.experiment == experiments[plan.group]}
        for plan in plans:
            record = fields_of(plan) | {"entries": [entry.record() for entry in plan.entries]}
            record["version"] = digest(record)
            if (known := latest.get(plan.series, plan)).version != record["version"]:
                record["isokit"] = version("isokit")
                record |= {"time": self.journal.append("plans", record), "entries": ()}
                self.plans.append(known := Plan.from_record(record))
            stored.append(known)
        return stored

    def calls(self, ids: Iterable[str]) -> dict[str, Record]:
        """By id: a Reply's fields, and what was sent."""
        return {record["id"]: record for record in self.journal.read("replies", id=ids)}

    def add_reply(self, key: str, reply: Reply, **context: Any) -> Reply:
        """A reply that comes with an id counts once, however often it is added."""
        # The text as it is read back, since a later step's key is made of it.
        reply = replace(reply, id=reply.id or uuid.uuid4().hex, text=as_stored(reply.text))
        self.journal.append("replies", {"key": key, **context, **vars(reply)})
        return reply

    def link(self, trial_id: str, reply_id: str | None = "", earlier: Sequence[str] = ()) -> None:
        """`earlier` are the method's other replies. With no reply, the trial is withdrawn."""
        self.journal.append("trials", {"trial": trial_id, "reply": reply_id, "earlier": earlier})

    def add_verdict(self, trial: Trial, reply_id: str, verdict: Record) -> None:
        """`verdict` has a Verdict's fields, and those of its scoring."""
        about = {"trial": trial.id, "reply": reply_id, "benchmark": trial.plan.benchmark}
        about["label"] = label_digest(trial.problem.kind, trial.problem.truth)
        self.journal.append("verdicts", about | verdict)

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

    def keep(self, path: Path, content: bytes) -> None:
        """For a file whose name says what it holds: one that is there already stays."""
        with writing(self.root):
            if not path.exists():
                write_atomic(path, content)

    def image_bytes(self, image: Image) -> bytes:
        """A drawn or downloaded image is made once, so no later library changes it."""
        if image.origin == "file":
            return image.load()
        path = self.root / "sources" / image.id
        with _DRAWING:
            if not path.exists():
                self.keep(path, image.load())
        return path.read_bytes()

    def image_path(self, name: str) -> Path:
        return self.root / "images" / Path(name).name
