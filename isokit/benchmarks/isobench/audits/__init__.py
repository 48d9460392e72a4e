"""Recompute the labels that a solver can, and say which ones were not checked."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import pandas as pd

from isokit.core import InputError, Problem, Task
from isokit.loaders import load_tasks

from ..generators.rows import Levels
from . import graphs, parity, slopes
from .checks import Check, Unchecked

COLUMNS = ["task", "row", "kind", "label", "computed", "note"]


def audit(
    data: str | Path,
    tasks: Sequence[str | Task] = (),
    max_samples: int | None = None,
    seed: int = 0,
    level: Levels = 1,
    engine: str | Path | None = None,
) -> pd.DataFrame:
    """One line for each finding. A row with none may not have been checked: see `audit_summary`."""
    solvers: dict = {
        "math_parity": parity.parity,
        "math_convexity": slopes.convexity,
        "math_breakpoint": slopes.breakpoints,
        "graph_connectivity": graphs.connectivity,
        "graph_maxflow": graphs.maxflow,
        "graph_isomorphism": graphs.isomorphism,
    }
    lines, summary, total, unchecked = [], [], 0, 0
    with ExitStack() as stack:
        with suppress(ImportError):  # python-chess is an extra
            from . import engines, games

            running = engines.Engine(engine)
            stack.callback(running.close)
            solvers |= {"winner_id": games.winner, "puzzle": partial(games.puzzle, running)}
        for task in load_tasks("isobench", str(data), tasks, max_samples, seed, level):
            solve = solvers.get(task.name, _no_solver)
            checks = {row: _checked(problem, solve) for row, problem in task.by_row.items()}
            lines += [(task.name, row, *found) for row in checks for found in checks[row].findings]
            summary += _coverage(task.name, checks)
            total += len(checks)
            unchecked += sum(not check.method for check in checks.values())
    findings = pd.DataFrame(lines, columns=COLUMNS).astype({"row": int})
    wrong = sum(findings["kind"] == "wrong_label")
    end = f" {unchecked} were NOT checked, and may be right or wrong." if unchecked else ""
    summary += ["", f"Shown to be wrong: {wrong} of {total} labels.{end}"]
    findings.attrs["summary"] = "\n".join(summary)
    return findings


def audit_summary(findings: pd.DataFrame) -> str:
    """For each task: what was checked and how, what was found, and what was not checked."""
    if "summary" not in findings.attrs:
        raise InputError("These findings do not say what was checked. Pass what audit() returned.")
    return findings.attrs["summary"]


summary = audit_summary


def _no_solver(check: Check) -> None:
    missing = 'python-chess is missing (pip install "isokit[chess]")'
    check.omitted = missing if "fen" in check.facts else "this task has no solver"


def _checked(problem: Problem, solve: Callable) -> Check:
    check = Check(problem)
    try:
        solve(check)
    except Exception as error:  # one odd row must not cost the other findings
        foreseen = isinstance(error, Unchecked | InputError | TimeoutError)
        check.report("unchecked", str(error) if foreseen else f"the solver failed: {error!r:.200}")
        check.method, check.omitted = "", "the reason is in the row's note"
    return check


def _coverage(task: str, checks: dict[int, Check]) -> list[str]:
    methods = Counter(check.method for check in checks.values() if check.method)
    kinds = Counter(kind for check in checks.values() for kind, *_ in check.findings)
    lines = [f"{task}: {methods.total()} of {len(checks)} labels checked"]
    lines += [f"  {count} by {method}" for method, count in methods.items()]
    if kinds or methods:
        counts = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
        lines.append(f"  found: {counts or 'nothing'}")
    omitted = defaultdict(list)
    for row, check in checks.items():
        if check.omitted:
            omitted[check.omitted].append(str(row))
    for reason, rows in omitted.items():
        more = f" and {len(rows) - 8} more" if rows[8:] else ""
        which = f"row{'s' * (len(rows) > 1)} {', '.join(rows[:8])}{more}"
        lines.append(
            f"  NOT checked, {'every row' if len(rows) == len(checks) else which}: {reason}"
        )
    return lines
