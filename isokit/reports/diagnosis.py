"""Why there is a gap: methods and controls, its parts, and sweeps of levels and renderings."""

from __future__ import annotations

import pandas as pd

from isokit.reports.formats import Table


def tables(results: pd.DataFrame) -> dict[str, Table]:
    """Each table of a diagnosis that these results can fill, by its file name."""
    return {}
