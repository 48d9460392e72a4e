"""Every figure function. Each takes a DataFrame and returns a matplotlib figure."""

from typing import Any

from isokit import benchmarks
from isokit.reports import figures

__all__ = [
    *(
        "boxes",
        "boxes_by_model",
        "checkpoints",
        "contrasts",
        "controls",
        "forest",
        "heat_map",
        "levels",
    ),
    *("methods", "outcomes", "parts", "renderings", *benchmarks.FIGURES),
]


def __getattr__(name: str) -> Any:
    return getattr(benchmarks if name in benchmarks.FIGURES else figures, name)
