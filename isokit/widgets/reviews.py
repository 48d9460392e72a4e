"""What a person says of a reply or a label, as records in the store."""

from pathlib import Path
from typing import Any

from isokit.reports import results
from isokit.reports.bundle import mark_stale
from isokit.reports.results import Results
from isokit.runs.journal import Record

# The columns of the results that an overruled verdict changes.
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


def flag_subject(stored: Results, row: Record) -> str:
    """A flag is about a problem's label, whoever was asked."""
    return f"{stored.all_plans[row['plan']].full_task}:{row['problem']}:{row['truth_text']}"


def append(stored: Results, kind: str, row: Record, **fields: Any) -> None:
    """Store a review of a row of `result`, and let the tables of trials.sql know of it."""
    is_flag = kind == "flag"
    subject = flag_subject(stored, row) if is_flag else f"{row['trial']}:{row['reply_id']}"
    with stored.store as store:
        store.journal.read("reviews")  # so that this one is the latest, whatever the clocks say
        about = {"kind": kind, "subject": subject, "label": row["label"]}
        time = store.journal.append("reviews", about | fields)
    stored.database.rows(
        """INSERT INTO review (kind, subject, label, score, note, undone, time)
        VALUES (?, ?, ?, ?, ?, ?, ?)""",
        kind,
        *([subject, ""] if is_flag else [row["reply_id"], row["label"]]),
        *map(fields.get, ["score", "note", "undone"]),
        time,
    )
    mark_stale(store.output_dir)


def review(stored: Results, kind: str, indexes: list[int], **fields: Any) -> None:
    """Overrule one trial of the frame, or flag the label of some. The frame is then up to date."""
    # An import may know the problem by another id, and each id needs a flag.
    for row in {flag_subject(stored, row): row for row in stored.rows(indexes)}.values():
        append(stored, kind, row, **fields)
    query = Path(results.__file__).with_suffix(".sql").read_text("utf-8")
    frame, entries = stored.frame, stored.places["entry"]
    for row in stored.database.rows(
        f"FROM ({query}\n) WHERE problem IN ?", [*frame.loc[indexes, "problem"]]
    ):
        index = entries.index[entries == row["entry"]][0]
        for name in frame.columns.intersection(_CHANGED):
            frame.at[index, name] = row[name]
        of_audit = (frame.at[index, "flag"] or "").removesuffix("review").removesuffix(", ")
        frame.at[index, "flag"] = ", ".join(filter(None, [of_audit, row["flag"]])) or None
