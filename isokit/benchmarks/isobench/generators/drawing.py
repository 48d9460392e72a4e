"""Send a row to the code that draws its task.

A drawer is a module whose `draw(task, row, rendering)` checks the row and returns a PIL image.
"""

import io
from collections.abc import Mapping
from importlib import import_module

from isokit.core import InputError

from ..tasks import Row
from .catalog import look_up
from .renderings import named

# Drawings are cached under this version: raise it whenever a picture changes.
RENDERER_VERSION = "1"


def draw(task: str, row: Mapping, rendering: str = "default") -> bytes:
    """A PNG of the row, made only from its `DRAWN_FROM` columns. Safe in any thread."""
    entry = look_up(task)
    for name in entry.columns:
        if row.get(name) is None and name != "domain":
            raise InputError(f'"{name}" is missing. Fill it in, or give the row an image.')
    # Withholding the other columns keeps the label out of the picture and the cache key honest.
    shown = Row({name.lower(): row.get(name) for name in entry.columns})
    image = import_module(entry.drawer, __package__).draw(task, shown, named(rendering))
    file = io.BytesIO()
    image.convert("RGB").save(file, "PNG", compress_level=3)
    return file.getvalue()
