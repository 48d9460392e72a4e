"""What the logs of both reference tools share."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from isokit.core import InputError
from isokit.files import parse_json, read_text

FAILED = "the call failed in the imported run"


def summary_field(file: Path, name: str) -> Any:
    """One field of a summary beside the logs, or None. Nothing depends on there being one."""
    try:
        return parse_json(read_text(file), str(file))[name]
    except (InputError, KeyError, TypeError):
        return None
