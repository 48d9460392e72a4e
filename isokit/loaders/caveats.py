"""Where problems are not the published ones. Every table, figure and summary file says so."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

GENERATED = "This uses generated problems in IsoBench's style, not the published ones."
REDRAWN = "This uses images that are redrawn from the text, and are not IsoBench's own."
SAMPLE = "This is a generated sample in VisReason's format, not the benchmark."


def caveats_in(note: object) -> list[str]:
    return [caveat for caveat in (GENERATED, REDRAWN, SAMPLE) if caveat in str(note)]


def caveats(plans: Iterable[Any]) -> list[str]:
    return caveats_in(" ".join(notice for plan in plans for notice in plan.notices))
