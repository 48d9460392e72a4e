"""DuckDB over the store's JSON Lines: it reads them, and trials.sql says which trials count."""

import glob
import json
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pyarrow as pa

from isokit.models.endings import ABORTED
from isokit.runs.journal import Journal, Record
from isokit.runs.plans import NO_PLAN, Plan, fields_of, label_digest

_OF_A_PLAN = "model benchmark task full_task method view experiment data corrects"
_OF_A_PLAN += " id_seed repeats version time"
# For each kind of record, the field and the values that lead to it from the plans.
_WANTED = {
    "plans": ("model", "SELECT model FROM plans"),
    "trials": ("trial", "SELECT trial FROM planned"),
    "replies": ("id", "SELECT unnest(list_append(earlier, reply)) FROM any_link"),
    "verdicts": ("reply", "SELECT reply FROM link"),
}


def _plan_table(plans: Sequence[Plan]) -> pa.Table:
    """A group and a series get the number of their first plan."""
    rows, first = [], dict[Any, int]()
    for number, plan in enumerate(plans or [NO_PLAN]):
        row = fields_of(plan, _OF_A_PLAN.split()) | {"plan": number, "stops": bool(plan.stopping)}
        row["id_is_enough"] = plan.imported or "generator" in plan.setup.get("data", ())
        row["grouping"] = first.setdefault(plan.group, number)
        row["series"] = first.setdefault(plan.series, number)
        rows.append(row)
    return pa.Table.from_pylist(rows)


class Database:
    """The tables of trials.sql for some plans. It writes nothing into the folder that it reads.

    With `narrow`, only the files that bear on those plans are read. With `texts`, the tables have
    the questions and the replies.
    """

    def __init__(self, journal: Journal, plans: Sequence[Plan], texts: bool, narrow: bool) -> None:
        self._journal, self._scratch = journal, TemporaryDirectory()
        options = {"autoinstall_known_extensions": False, "temp_directory": self._scratch.name}
        self._db = db = duckdb.connect(config={**options, "threads": 1, "memory_limit": "1GB"})
        db.register("plans", _plan_table(plans))
        digest_of = cache(lambda kind, truth: label_digest(kind, json.loads(truth)))
        db.create_function("label_digest", digest_of, ["TEXT", "TEXT"], "TEXT")
        db.create_function("as_text", cache(lambda value: str(json.loads(value))), ["TEXT"], "TEXT")
        self._set(texts=texts, aborted=list(ABORTED), files=[os.devnull], longest_line=1)
        script = Path(__file__).with_name("trials.sql").read_text("utf-8")
        for statement in db.extract_statements(script):
            for kind in re.findall(r"records\('(\w+)'", statement.query):
                wanted = {}
                if narrow and kind in _WANTED:
                    field, query = _WANTED[kind]
                    wanted[field] = self.table(query)[0].to_pylist()
                self._use(journal.files(kind, **wanted))
            db.execute(statement)
        latest = "SELECT max(time) FROM (FROM link UNION ALL BY NAME FROM verdict)"
        journal.now(self.table(latest)[0][0].as_py() or 0)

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

    def _use(self, files: Sequence[Path]) -> None:
        """DuckDB knows no checksum, so it gets a damaged file as a copy of the intact lines."""
        paths, longest = [os.devnull], 1 << 20
        for file in files:
            lengths = [0, *map(len, self._journal.lines(file))]
            longest = max(longest, *lengths)
            if sum(lengths) < file.stat().st_size:
                intact = b"".join(self._journal.lines(file))
                file = Path(self._scratch.name, file.name)
                file.write_bytes(intact)
            paths.append(glob.escape(str(file.absolute())))
        self._set(files=paths, longest_line=longest + 1)
