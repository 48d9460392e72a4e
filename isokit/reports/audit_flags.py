"""The labels that an audit has put in doubt."""

import contextlib
from collections import defaultdict
from pathlib import Path

from pandas import DataFrame, Series

from isokit.core import InputError
from isokit.files import find
from isokit.loaders.sheets import read_sheet

_NEEDED = ("task", "row", "kind", "label")


def _plain(value: object) -> str:
    """One spelling for a cell before and after a spreadsheet: TRUE and True, 2.0 and 2."""
    text = " ".join(str("" if value is None else value).split()).removeprefix("'")
    with contextlib.suppress(ValueError):
        return f"{float(text):.12g}"
    return text.casefold()


def read_audit(path: Path) -> dict:
    """The label and the kind of each finding, by task and row. What was not checked is none."""
    findings = defaultdict(list)
    lacks = 'It needs "task", "row", "kind" and "label".'
    for line in read_sheet(path, lambda names: "" if {*_NEEDED} <= {*names} else lacks).rows:
        task, row, kind, label = (_plain(line.get(name)) for name in _NEEDED)
        if kind == "unchecked":
            continue
        if line.fault or not (task and kind and row.isdecimal()):
            fault = line.fault or 'a finding needs a "task", a "kind" and a "row" counted from 0.'
            raise InputError(f"{line.where}: {fault} Fix the line, or remove it.")
        findings[task, int(row)].append((label, kind))
    return findings


def audit_flags(results: DataFrame, output_dir: Path, named: str | None) -> tuple[Series, str]:
    """The kinds of finding for each trial that has any, and a warning if the audit is unfit.

    The audit is the named one, or else the one in `output_dir`, which stops nothing.
    """
    path, flags, warning = Path(named or find(output_dir, "audit.csv")), {}, ""
    try:
        findings = read_audit(path) if named or path.exists() else {}
    except InputError as error:
        if named:
            raise
        findings, warning = {}, f"Warning: the audit is not used. {error}"
    for trial in results[results.row.isin(row for _, row in findings)].itertuples():
        found = findings.get((trial.task.casefold(), trial.row), [])
        if kinds := {kind for label, kind in found if label == _plain(trial.truth)}:
            flags[trial.Index] = ", ".join(sorted(kinds))
        elif found:
            warning = (
                f"Warning: in row {trial.row} of {trial.task}, {path.name} has another label than "
                "these results, so it seems to be of other data. Audit this run's own data."
            )
    return Series(flags), warning
