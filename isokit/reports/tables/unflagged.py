"""The main tables again, without the problems whose labels are in doubt."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from isokit.reports.cells import listed, tally
from isokit.reports.formats import Table
from isokit.reports.gaps import side_by_side
from isokit.reports.tables.gaps import by_task
from isokit.reports.tables.scores import accuracy_tables, class_tables


def flagged(results: pd.DataFrame) -> str:
    """Such as `7 problems with a flagged label (5 wrong_label, 2 review)`. Blank if none."""
    flags = results.dropna(subset="flag").drop_duplicates(["task", "row", "flag"])
    kinds = flags.assign(flag=flags["flag"].map(lambda kinds: kinds.split(", "))).explode("flag")
    kinds = kinds.drop_duplicates(["task", "row", "flag"])["flag"]
    count = len(flags.drop_duplicates(["task", "row"]))
    overlap = "; some are of several kinds" * (len(kinds) > count)
    noun = "problem" + "s" * (count > 1)
    return f"{count:,} {noun} with a flagged label ({tally(kinds)}{overlap})" if count else ""


def vanished(results: pd.DataFrame) -> str:
    """A sentence on the tasks that have no problem without a flag. Blank if none."""
    left = results["flag"].isna().groupby([results["task"], results["model"]], sort=False).any()
    tasks = listed(task for task, _ in left.index[~left])
    return f"Every problem of {tasks} is flagged, so none of it is left." if tasks else ""


def unflagged_tables(results: pd.DataFrame) -> dict[str, Table]:
    tables = {}
    for _, own in results.groupby(results["benchmark"] == "visreason"):
        if not (left_out := flagged(own)):
            continue
        kept = own[own["flag"].isna()]
        both = side_by_side(kept)
        made = {"gaps": by_task(both)} if len(both) else {}
        note = f"Left out: {left_out}. This is not the benchmark as published. {vanished(own)}"
        for name, table in (made | accuracy_tables(kept) | class_tables(kept)).items():
            tables[f"{name}_unflagged"] = replace(
                table,
                caption=f"{table.caption}, without flagged labels",
                notes=[note.strip(), *table.notes],
            )
    return tables
