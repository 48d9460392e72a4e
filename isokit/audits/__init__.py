"""Recompute the labels that a solver can, and say which ones were not checked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from isokit.core import Task

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("task", "row", "kind", "label", "computed", "note")


def audit(
    data: str,
    tasks: Sequence[str | Task] = (),
    max_samples: int | None = None,
    seed: int = 0,
    level: int = 1,
    engine: str | None = None,
) -> pd.DataFrame:
    """One line for each finding."""
    raise NotImplementedError


def summary(findings: pd.DataFrame) -> str:
    """What was checked, what was found, and what was not checked."""
    raise NotImplementedError
