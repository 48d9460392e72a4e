"""Does a multimodal model reason from what it sees? See docs/reference/python.md."""

import importlib
from typing import Any

# Each is imported on first use, so that asking a model does not wait for matplotlib.
_NAMES_BY_MODULE = {
    "benchmark": "Benchmark Selection",
    "benchmarks": "audit audit_summary class_table",
    "core": "CallError Image InputError Model Problem Reply Request RunStopped Task Verdict",
    "loaders": "load_table load_tasks",
    "loaders.images": "image_file",
    "methods": "Context Method few_shot vote",
    "models.batching": "batched",
    "models.local": "in_memory",
    "parsers": "read_answer",
    "reports.accuracy": "accuracy_table",
    "reports.contrasts": "checkpoint_table compare_models contrast",
    "reports.diagnosis": "conflict_table gap_parts level_table method_table rendering_table",
    "reports.display": "show",
    "reports.figures": "Drawing",
    "reports.gaps": "gap_table gap_trials",
    "reports.report": "Report",
    "reports.results": "load_changes load_results trials_of",
    "reports.robustness": "robustness_table survival",
    "reports.stats": "detectable_gap",
    "reports.table": "Table",
    "reports.training": "export_training",
    "reports.usage": "usage_table",
    "runs.importing": "judge",
    "runs.inference": "estimate export_requests infer",
    "runs.planning": "applicable_methods plan_run",
    "settings": "Settings notebook_settings",
    "widgets": "browse explore form live offer_folders",
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}
_MODULES = {"figures": "figures", "tables": "reports.tables", "charts": "reports.charts"}
__all__ = ["import_replies", "run"]
__all__ += [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES | _MODULES:
        raise AttributeError(f"module 'isokit' has no attribute {name!r}")
    module = importlib.import_module(f"isokit.{(_HOMES | _MODULES)[name]}")
    return module if name in _MODULES else getattr(module, name)


def __dir__() -> list[str]:
    return sorted(__all__)


def run(**parameters: Any) -> Any:
    """Ask and score in this process, and return the run's trials. It takes any parameter."""
    import isokit

    settings = isokit.Settings.check(parameters)
    asked = isokit.infer(settings)
    judged = isokit.judge(settings.narrowed(asked))
    plans = asked + judged if settings.source or not asked else asked
    return isokit.trials_of(settings.output_dir, plans)


def import_replies(source: Any, output_dir: Any, **parameters: Any) -> Any:
    """Store and score replies that were made elsewhere, and return their trials.

    `source` is the Batch output for exported requests, another tool's log, or a table with a
    column `reply`. The arguments `model`, `task` and `view` name what it does not. It also takes
    any parameter, such as `columns`.
    """
    names = {name: parameters.pop(name, None) for name in ("model", "task", "view")}
    names = {name: value for name, value in names.items() if value is not None}
    return run(source=source, output_dir=output_dir, source_names=names, **parameters)
