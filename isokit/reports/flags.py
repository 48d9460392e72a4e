"""Labels in doubt: those that an audit found, and those that a person flagged."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from isokit.core import InputError, digest
from isokit.files import find
from isokit.loaders.sheets import read_sheet
from isokit.runs.plans import Entry, Plan

REVIEW = "review"
_NEEDED = ("task", "row", "kind", "label")


def _plain(value: object) -> str:
    """One spelling for a cell before and after a spreadsheet: TRUE and True, 2.0 and 2."""
    text = " ".join(str("" if value is None else value).split()).removeprefix("'")
    with contextlib.suppress(ValueError):
        return f"{float(text):.12g}"
    return text.casefold()


@dataclass(frozen=True)
class Audit:
    """The label and the kind of each finding, by task and row. `fault`: why there are none."""

    path: Path
    findings: Mapping[tuple[str, int], list[tuple[str, str]]] = field(default_factory=dict)
    fault: str = ""

    @property
    def version(self) -> str:
        return digest(sorted(self.findings.items()))

    def _at(self, plan: Plan, entry: Entry) -> list[tuple[str, str]]:
        return self.findings.get((plan.task.casefold(), entry.row), [])

    def kinds(self, plan: Plan, entry: Entry) -> list[str]:
        """What was found in this problem. A finding about another label is of other data."""
        found = self._at(plan, entry)
        return sorted({kind for label, kind in found if label == _plain(entry.problem.truth)})

    def warnings(self, plans: Sequence[Plan]) -> list[str]:
        if self.fault:
            return [f"Warning: the audit is not used. {self.fault}"]
        others = {
            (plan.task, entry.row)
            for plan in (plans if self.findings else ())
            for entry in plan.entries
            if self._at(plan, entry) and not self.kinds(plan, entry)
        }
        if not others:
            return []
        task, row = min(others)
        return [
            f"Warning: in {len(others):,} rows, such as row {row} of {task}, {self.path.name} has "
            "another label than these results, so it seems to be of other data. Those rows are "
            "not flagged, and others may be flagged by coincidence. Audit this run's own data."
        ]


def _lacks(names: list[str]) -> str:
    return "" if set(_NEEDED) <= set(names) else 'It needs "task", "row", "kind" and "label".'


def read_audit(path: Path) -> Audit:
    """An `audit.csv`, however it was saved. What was not checked is no finding."""
    findings: dict[tuple[str, int], list[tuple[str, str]]] = {}
    for line in read_sheet(path, _lacks).rows:
        where = line.where
        if line.fault:
            raise InputError(f"{where}: {line.fault}")
        task, row, kind, label = (_plain(line.get(name)) for name in _NEEDED)
        if kind == "unchecked":
            continue
        if not (task and kind and row.isdecimal()):
            raise InputError(
                f'{where}: a finding needs a "task", a "kind" and a "row" counted from 0. '
                "Fix the line, or remove it."
            )
        findings.setdefault((task, int(row)), []).append((label, kind))
    return Audit(path, findings)


def audit_of(output_dir: str | Path, named: str | None = None) -> Audit:
    """The named audit, or else the one in `output_dir`. One that nobody named stops nothing."""
    if named:
        return read_audit(Path(named))
    path = find(Path(output_dir), "audit.csv")
    try:
        return read_audit(path) if path.exists() else Audit(path)
    except InputError as error:
        return Audit(path, fault=str(error))
