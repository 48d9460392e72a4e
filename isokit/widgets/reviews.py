"""What a person says of a reply or a label, as records in the store."""

from pathlib import Path
from typing import Any

from isokit.reports import results
from isokit.reports.bundle import mark_stale
from isokit.reports.results import Results

_CHANGED = [
    "score",
    "status",
    "decided_by",
    "rule",
    "overruled",
    "note",
    "score_reference",
    "score_corrected",
]


def subject(stored: Results, kind: str, row: dict) -> str:
    """A flag is about a problem's label, whoever was asked. The others are about one reply."""
    if kind == "flag":
        return f"{stored.all_plans[row['plan']].full_task}:{row['problem']}:{row['truth_text']}"
    return f"{row['trial']}:{row['reply_id']}"


def append(stored: Results, kind: str, row: dict, **fields: Any) -> None:
    """Store a review of a row of `result`, and let the tables of trials.sql know of it."""
    record = {"kind": kind, "subject": subject(stored, kind, row), "label": row["label"], **fields}
    with stored.store as store:
        store.journal.read("reviews")  # so that this one is the latest, whatever the clocks say
        record["time"] = store.journal.append("reviews", record)
    record |= {"label": ""} if kind == "flag" else {"subject": row["reply_id"]}
    names = "kind, subject, label, score, note, undone, time"
    values = map(record.get, names.split(", "))
    stored.database.rows(f"INSERT INTO review ({names}) VALUES (?, ?, ?, ?, ?, ?, ?)", *values)
    mark_stale(store.output_dir)


def review(stored: Results, kind: str, indexes: Any, **fields: Any) -> None:
    """Overrule one trial of the frame, or flag the label of some."""
    # An import may know the problem by another id, and each id needs a flag.
    for row in {subject(stored, kind, row): row for row in stored.rows(indexes)}.values():
        append(stored, kind, row, **fields)


def update(stored: Results, indexes: Any) -> None:
    """Bring these rows of the frame up to date with the reviews, without loading it again."""
    query = Path(results.__file__).with_suffix(".sql").read_text("utf-8")
    frame, index_of = stored.frame, dict(zip(stored.places.entry[indexes], indexes, strict=True))
    for row in stored.database.rows(f"FROM ({query}) WHERE entry IN ?", list(index_of)):
        index = index_of[row["entry"]]
        for name in frame.columns.intersection(_CHANGED):
            frame.at[index, name] = row[name]
        of_audit = (frame.flag[index] or "").removesuffix("review")
        frame.at[index, "flag"] = f"{of_audit.strip(', ')}, {row['flag'] or ''}".strip(", ") or None
