"""The built-in benchmarks. Each module or folder here defines one, as `BENCHMARK`.

These are the functions of theirs that `isokit` and `isokit.figures` offer by name.
"""

from pkgutil import resolve_name
from typing import Any

FIGURES = dict.fromkeys(["model_radar", "comparison_radar", "paper_radars"], "isobench.radars")
FIGURES |= dict.fromkeys(["classes", "cot_against_nocot"], "visreason.report")
_HOMES = FIGURES | dict.fromkeys(["audit", "audit_summary"], "isobench.audits")
_HOMES["class_table"] = "visreason.report"


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return resolve_name(f"{__name__}.{_HOMES[name]}:{name}")


def deferred(path: str) -> Any:
    """The function `module:name` of a benchmark, imported when it is first called.

    Reports need pandas and matplotlib, and asking a model should not wait for those.
    """
    return lambda argument: resolve_name(f"{__name__}.{path}")(argument)
