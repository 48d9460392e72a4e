"""DuckDB over the store's JSON Lines: it reads them, and trials.sql says which trials count."""

from __future__ import annotations

import glob
import json
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from isokit.core import digest
from isokit.models.endings import ABORTED
from isokit.runs.journal import Journal, Record
from isokit.runs.plans import Plan, label_digest

# A path is no pattern and names no column, and a plan of any size is one line.
_READ = """CREATE MACRO records(kind, fields) AS TABLE FROM read_json(
    getvariable(kind), columns = fields, format = 'newline_delimited', ignore_errors = true,
    hive_partitioning = false, maximum_object_size = getvariable('longest_line'))"""
# For each kind of record, the field and the values that lead to it from the trials that are wanted.
_WANTED = {
    "plans": ("model", "SELECT DISTINCT model FROM plan"),
    "trials": ("trial", "SELECT trial FROM planned"),
    "replies": ("id", "SELECT unnest(list_append(earlier, reply)) FROM any_link"),
    "verdicts": ("reply", "SELECT reply FROM link"),
}


class Database:
    """It lives in memory, and writes nothing into the folder that it reads."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._scratch = journal, tempfile.TemporaryDirectory()
        options = {"autoinstall_known_extensions": False, "temp_directory": self._scratch.name}
        self._db = duckdb.connect(config={**options, "threads": 1, "memory_limit": "1GB"})
        self._db.execute("SET enable_progress_bar = false; SET arrow_large_buffer_size = true")
        self._db.execute(_READ)

    def table(self, query: str, *values: Any) -> pa.Table:
        return self._db.sql(query, params=values).to_arrow_table()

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

    def _set(self, **variables: Any) -> None:
        for name, value in variables.items():
            self._db.execute(f"SET VARIABLE {name} = ?", [value])

    def _use(self, kind: str, files: Sequence[Path]) -> None:
        """DuckDB knows no checksum, so it gets a damaged file as a copy of the intact lines."""
        paths, longest = [os.devnull], 1 << 24
        for file in files:
            lengths = [*map(len, self._journal.lines(file))]
            longest = max(longest, max(lengths, default=0) + 1)
            if sum(lengths) < file.stat().st_size:
                copy = Path(self._scratch.name, kind + file.name)
                with copy.open("wb") as intact:
                    intact.writelines(self._journal.lines(file))
                file = copy
            paths.append(glob.escape(str(file.absolute())))
        self._set(longest_line=longest, **{kind: paths})

    def plans(self) -> list[Plan]:
        """Every plan, oldest first, without its entries."""
        self._use("plans", self._journal.files("plans"))
        fields = dict.fromkeys(Plan.__dataclass_fields__.keys() - {"entries"}, "JSON")
        found = self.rows(f"FROM records('plans', {fields}) WHERE setup IS NOT NULL")
        records = ({name: v for name, v in row.items() if v is not None} for row in found)
        return sorted(map(Plan.from_record, records), key=lambda plan: plan.time)

    def load(self, plans: Sequence[Plan], texts: bool, narrow: bool) -> None:
        """Run trials.sql for these plans. With `narrow`, only the files about them are read."""
        self._db.register("given", _plan_table(plans))
        self._db.execute("CREATE TABLE plan AS FROM given")
        self._db.create_function("label_digest", _label_digest)
        self._db.create_function("as_text", _as_text)
        has_early_plans = any(not plan.version for plan in plans)
        self._set(texts=texts, aborted=sorted(ABORTED), has_early_plans=has_early_plans)
        script = Path(__file__).with_name("trials.sql").read_text("utf-8")
        for statement in self._db.extract_statements(script):
            for kind in re.findall(r"records\('(\w+)'", statement.query):
                wanted = {}
                if narrow and kind in _WANTED:
                    field, query = _WANTED[kind]
                    wanted[field] = self.table(query)[0].to_pylist()
                self._use(kind, self._journal.files(kind, **wanted))
            self._db.execute(statement)
        latest = "SELECT max(time) FROM (SELECT time FROM link UNION ALL SELECT time FROM verdict)"
        self._journal.now(self.table(latest)[0][0].as_py() or 0)


def _label_digest(kind: str, truth: str) -> str:
    return label_digest(kind, json.loads(truth))


def _as_text(value: str) -> str:
    return str(json.loads(value))


def _plan_table(plans: Sequence[Plan]) -> pa.Table:
    groups, series = dict[Any, int](), dict[Any, int]()
    numbers = {
        "number": range(len(plans)),
        "grouping": [groups.setdefault(plan.group, len(groups)) for plan in plans],
        "series": [series.setdefault((plan.group, plan.view), len(series)) for plan in plans],
        "repeats": [plan.repeats for plan in plans],
    }
    names = (
        "model",
        "benchmark",
        "task",
        "full_task",
        "method",
        "view",
        "experiment",
        "id_seed",
        "version",
    )
    return pa.table(
        {
            **{name: pa.array([getattr(p, name) for p in plans], pa.string()) for name in names},
            **{name: pa.array(values, pa.int32()) for name, values in numbers.items()},
            "time": pa.array([p.time for p in plans], pa.float64()),
            "stops": pa.array([bool(p.stopping) for p in plans], pa.bool_()),
            "data": pa.array([digest(p.setup.get("data")) for p in plans], pa.string()),
            "dropped": pa.array([p.dropped for p in plans], pa.list_(pa.string())),
        }
    )
