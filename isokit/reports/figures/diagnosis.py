"""The figures of a diagnosis."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def figures(results: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    """Each figure of a diagnosis that these results can fill, by its file name."""
    yield from ()
