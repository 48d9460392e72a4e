"""The built-in benchmarks. Each module or folder here defines one, as `BENCHMARK`.

These are the functions of theirs that `isokit` and `isokit.figures` offer by name.
"""

import importlib
from typing import Any

FIGURES = {
    "model_radar": "isobench.radars",
    "comparison_radar": "isobench.radars",
    "paper_radars": "isobench.radars",
    "classes": "visreason.report",
    "cot_against_nocot": "visreason.report",
}
_FUNCTIONS = {
    "audit": "isobench.audits",
    "audit_summary": "isobench.audits",
    "class_table": "visreason.scores",
    **FIGURES,
}


def __getattr__(name: str) -> Any:
    if name not in _FUNCTIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_FUNCTIONS[name]}"), name)


def deferred(path: str) -> Any:
    """The function `module:name` of a benchmark, imported when it is first called.

    Reports need pandas and matplotlib, and asking a model should not wait for those.
    """
    module, _, name = path.partition(":")

    def call(*arguments: Any) -> Any:
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)(*arguments)

    return call
