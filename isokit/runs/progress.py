"""Progress bars: a widget in JupyterLab, and text anywhere else."""

from __future__ import annotations

import os
from typing import Any


def progress(label: str, **options: Any) -> Any:
    """Takes the options of tqdm."""
    if "JPY_SESSION_NAME" in os.environ:
        from tqdm.notebook import tqdm
    else:
        from tqdm import tqdm  # type: ignore[assignment]

        options |= {"mininterval": 1, "ncols": 100}
    # A widget would take the label for HTML.
    return tqdm(desc=label.rpartition("/")[2][:30].replace("<", "("), **options)
