"""The labels that an audit has put in doubt."""

import contextlib
from pathlib import Path

import pandas as pd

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


def _lacks(names: list[str]) -> str:
    return "" if set(_NEEDED) <= set(names) else 'It needs "task", "row", "kind" and "label".'


def read_audit(path: Path) -> dict[tuple[str, int], list[tuple[str, str]]]:
    """The label and the kind of each finding, by task and row. What was not checked is none."""
    findings: dict[tuple[str, int], list[tuple[str, str]]] = {}
    for line in read_sheet(path, _lacks).rows:
        if line.fault:
            raise InputError(f"{line.where}: {line.fault}")
        task, row, kind, label = (_plain(line.get(name)) for name in _NEEDED)
        if kind == "unchecked":
            continue
        if not (task and kind and row.isdecimal()):
            raise InputError(
                f'{line.where}: a finding needs a "task", a "kind" and a "row" counted from 0. '
                "Fix the line, or remove it."
            )
        findings.setdefault((task, int(row)), []).append((label, kind))
    return findings


def audit_flags(
    results: pd.DataFrame, output_dir: Path, named: str | None
) -> tuple[pd.Series, str]:
    """The kinds of finding for each trial that has any, and a warning if the audit is unfit.

    The audit is the named one, or else the one in `output_dir`, which stops nothing.
    """
    path, flags, others = Path(named) if named else find(output_dir, "audit.csv"), {}, set()
    try:
        findings = read_audit(path) if named or path.exists() else {}
    except InputError as error:
        if named:
            raise
        return pd.Series(flags), f"Warning: the audit is not used. {error}"
    suspects = results.loc[
        results["row"].isin([row for _, row in findings]), ["task", "row", "truth"]
    ]
    for index, task, row, truth in suspects.itertuples():
        found = findings.get((task.casefold(), row), [])
        if kinds := sorted({kind for label, kind in found if label == _plain(truth)}):
            flags[index] = ", ".join(kinds)
        elif found:
            others.add((task, row))
    if not others:
        return pd.Series(flags), ""
    return pd.Series(flags), (
        f"Warning: in {len(others):,} rows, such as row {min(others)[1]} of {min(others)[0]}, "
        f"{path.name} has another label than these results, so it seems to be of other data. "
        "Audit this run's own data."
    )
