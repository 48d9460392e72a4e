"""Run the notebooks of a command in order, and keep the executed copies as receipts."""

from __future__ import annotations

import contextlib
import io
import itertools
import json
import os
import shutil
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import isokit
from isokit.cli.copies import COPIES, notebook_for
from isokit.cli.kernel import Echo, Execute, in_one_kernel
from isokit.core import InputError, digest
from isokit.files import write_atomic
from isokit.models.keys import map_header_values
from isokit.runs.journal import signature
from isokit.runs.locks import RUN_VARIABLE, running
from isokit.runs.plans import Plan
from isokit.runs.store import Store
from isokit.settings import Settings

EVERY_STEP = ("01_inference", "02_judging", "03_aggregation", "04_figures")
INFERENCE, JUDGING, REPORT = EVERY_STEP[0], EVERY_STEP[1], EVERY_STEP[2:]


def _parameters(settings: Settings) -> dict[str, Any]:
    """A notebook is saved with its parameters, so each header's value moves to the environment."""
    numbers = itertools.count()

    def as_variable(value: Any) -> Any:
        if value is None or "${" in str(value):
            return value
        os.environ[name := f"ISOKIT_HEADER_{next(numbers)}"] = str(value)
        return f"${{{name}}}"

    return map_header_values(settings.model_dump(), as_variable)


def _plans_of_run(settings: Settings) -> list[Plan]:
    """Those that this command's notebooks have asked or imported."""
    store = Store(settings.output_dir)
    runs = [run for run in store.journal.read("runs") if run["run"] == os.environ[RUN_VARIABLE]]
    times = {time for run in runs for time in (*run.get("plans", ()), *run.get("imported", ()))}
    return [plan for plan in store.plans if plan.time in times]


def _state(settings: Settings, notebooks: Sequence[Path]) -> str:
    """Of all that the report's notebooks read or write."""
    top, package = Path(settings.output_dir), Path(isokit.__file__).parent
    files = [*top.glob("[!_.]*/**/*"), *top.glob("[!.]*"), *top.glob("_store/*/*.jsonl")]
    files = [
        f
        for f in files
        if f.is_file() and not {f.suffix, f.parent.name} & {".log", "receipts", "runs"}
    ]
    kept = settings.with_kept(Store(top).keep_settings({}) | settings.for_reports)
    files += [*notebooks, *package.rglob("*.py"), *([Path(kept.audit)] if kept.audit else [])]
    return digest([_parameters(settings), {str(file): signature(file) for file in files}])


def _report(settings: Settings, execute: Execute, log: Any) -> None:
    """It is passed over if it would change nothing. A user's own code may read anything."""
    notebooks, last = (
        [*map(notebook_for, REPORT)],
        Path(settings.output_dir, "receipts", "report.json"),
    )
    is_ours = isinstance(settings.benchmark, str) and ":" not in settings.benchmark
    with contextlib.suppress(OSError, ValueError):
        state, printed = json.loads(last.read_bytes())
        if (
            is_ours
            and state == _state(settings, notebooks)
            and COPIES not in {n.parent for n in notebooks}
        ):
            return Echo(sys.stdout, log).write(f"The tables and figures are up to date.\n{printed}")
    stamp, said = Store(settings.output_dir).stamp(), io.StringIO()
    try:
        execute(
            notebooks[0], _parameters(settings) | {"figures": False}, said
        )  # the next one draws
        execute(notebooks[1], _parameters(settings), said)
    finally:
        log.write(said.getvalue())
    if stamp == Store(settings.output_dir).stamp():
        write_atomic(last, json.dumps([_state(settings, notebooks), said.getvalue()]))
    return None


def _status(settings: Settings, steps: Sequence[str]) -> int:
    """1 if a trial of the run lacks its score or, when nothing was to be scored, its reply."""
    store = Store(settings.output_dir)
    plans = _plans_of_run(settings) or [*filter(settings.selects, store.plans)]
    lacks = "is_failed" if list(steps) == [INFERENCE] else "score IS NULL"
    return int(bool(store.query(plans).rows(f"SELECT 1 FROM result WHERE {lacks} LIMIT 1")))


def run_steps(
    settings: Settings, steps: Sequence[str], judged: Mapping[str, Any] | None = None
) -> int:
    """Returns the exit status. `judged` narrows the judging step, if no inference does."""
    if settings.audit:  # the report reads it only after the calls are paid for
        from isokit.reports.audit_flags import read_audit

        read_audit(Path(settings.audit))
    if settings.dry_run and INFERENCE in steps:
        isokit.infer(settings)
        isokit.judge(settings)
        return 0
    folder, tool = Path(settings.output_dir), settings.chosen_benchmark.tool
    new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
    scope = settings.model_copy(update={"only": judged or settings.only})
    if edited := [str(path) for path in map(notebook_for, steps) if path.parent == COPIES]:
        print(f"Running your edited {', '.join(edited)}.")

    def work(execute: Execute) -> None:
        if INFERENCE in steps and settings.models:
            execute(notebook_for(INFERENCE), _parameters(settings), log)
        if JUDGING in steps and (settings.source or Store(folder).plans or INFERENCE not in steps):
            execute(
                notebook_for(JUDGING), _parameters(scope.narrowed(_plans_of_run(settings))), log
            )
        if REPORT[0] in steps:
            _report(settings, execute, log)

    try:
        with (
            running(folder) as run_id,
            (folder / (tool.log_file if tool else "isokit.log")).open(
                "a", encoding="utf-8", errors="replace"
            ) as log,
        ):
            os.environ[RUN_VARIABLE] = run_id
            log.write(f"\n{time.strftime('%Y-%m-%d %H:%M:%S')}: {', '.join(steps)}\n")
            _parameters(settings)  # a kernel gets the environment as it is when it starts
            in_one_kernel(work, folder / "receipts")
            return _status(scope, steps)
    except InputError:
        if new_folders and not (folder / "_store").exists():  # bad input leaves nothing behind
            shutil.rmtree(folder, ignore_errors=True)
            with contextlib.suppress(OSError):
                for parent in new_folders[1:]:
                    parent.rmdir()
        raise
    finally:
        os.environ.pop(RUN_VARIABLE, None)
