"""Every figure function. Each takes a DataFrame and returns a matplotlib figure."""

from typing import Any

from isokit import benchmarks
from isokit.reports import figures


def __getattr__(name: str) -> Any:
    return getattr(benchmarks if name in benchmarks.FIGURES else figures, name)
