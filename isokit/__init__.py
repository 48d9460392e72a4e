"""Does a multimodal model reason from what it sees? docs/python.md describes these names."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from typing import Any

from isokit.core import (
    CallError,
    Image,
    InputError,
    Model,
    Problem,
    Reply,
    Request,
    RunStopped,
    Task,
    Verdict,
)

# Imported on first use, so that `import isokit` and `isokit --help` are quick.
_LAZY = {
    "Benchmark": "benchmark",
    "Context": "methods",
    "Drawing": "reports.figures",
    "Method": "methods",
    "Report": "reports.report",
    "Selection": "benchmark",
    "Settings": "settings",
    "Table": "reports.table",
    "accuracy_table": "reports.accuracy",
    "applicable_methods": "runs.planning",
    "audit": "benchmarks",
    "audit_summary": "benchmarks",
    "browse": "widgets",
    "batched": "models.batching",
    "checkpoint_table": "reports.contrasts",
    "class_table": "benchmarks",
    "compare_models": "reports.contrasts",
    "conflict_table": "reports.diagnosis",
    "contrast": "reports.contrasts",
    "detectable_gap": "reports.stats",
    "estimate": "runs.inference",
    "explore": "widgets",
    "export_requests": "runs.batch_files",
    "few_shot": "methods",
    "form": "widgets",
    "gap_parts": "reports.diagnosis",
    "gap_table": "reports.gaps",
    "gap_trials": "reports.gaps",
    "image_file": "loaders.images",
    "in_memory": "models.local",
    "infer": "runs.inference",
    "judge": "runs.sources",
    "level_table": "reports.diagnosis",
    "live": "widgets",
    "load_changes": "reports.results",
    "load_results": "reports.results",
    "load_table": "loaders",
    "load_tasks": "loaders",
    "method_table": "reports.diagnosis",
    "notebook_settings": "settings",
    "offer_folders": "widgets",
    "plan_run": "runs.planning",
    "read_answer": "parsers",
    "rendering_table": "reports.diagnosis",
    "show": "reports.display",
    "trials_of": "reports.results",
    "usage_table": "reports.usage",
    "vote": "methods",
}
_MODULES = {"figures": "figures", "tables": "reports.tables", "charts": "reports.charts"}
__all__ = [
    "CallError",
    "Image",
    "InputError",
    "Model",
    "Problem",
    "Reply",
    "Request",
    "RunStopped",
    "Task",
    "Verdict",
    "import_replies",
    "run",
]
__all__ += _LAZY
__all__ += _MODULES


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"isokit.{_MODULES[name]}")
    if name not in _LAZY:
        raise AttributeError(f"module 'isokit' has no attribute {name!r}")
    return getattr(importlib.import_module(f"isokit.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)


def run(**parameters: Any) -> Any:
    """Ask and score in this process, and return the run's trials. Takes any parameter."""
    from isokit.reports.results import trials_of
    from isokit.runs.inference import infer
    from isokit.runs.sources import judge
    from isokit.settings import Settings

    settings = Settings.check(parameters)
    plans = infer(settings)
    judged = judge(settings.narrowed(plans))
    return trials_of(
        settings.output_dir, plans + judged if settings.source is not None or not plans else plans
    )


def import_replies(
    source: Any,
    output_dir: Any,
    *,
    columns: Mapping[str, str] | None = None,
    model: str | None = None,
    task: str | None = None,
    view: str | None = None,
    **parameters: Any,
) -> Any:
    """Store and score replies that were made elsewhere, and return their trials.

    `source` is the Batch output for exported requests, another tool's log, or a table with a
    column `reply`. `model`, `task` and `view` name what it does not. Takes any judging parameter.
    """
    names = {"model": model, "task": task, "view": view}
    names = {name: value for name, value in names.items() if value is not None}
    return run(
        source=source, output_dir=output_dir, columns=columns, source_names=names, **parameters
    )
