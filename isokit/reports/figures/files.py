"""Figures as files. One whose data, code and files are unchanged is not drawn again."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image as Pillow

from isokit.core import digest
from isokit.files import write_atomic
from isokit.reports.figures import style

Preview = tuple[int, bytes]


@dataclass(frozen=True)
class Drawing:
    """A figure yet to be drawn from `data` alone. `by_level`: it pools no levels."""

    name: str
    draw: Callable[[pd.DataFrame], Figure]
    data: pd.DataFrame
    note: str = ""
    by_level: bool = False

    def figure(self) -> Figure:
        return style.with_note(self.draw(self.data), self.note)


@functools.cache
def _code() -> str:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    libraries = [version(name) for name in ("isokit", "matplotlib", "seaborn")]
    return digest([libraries, [digest(path.read_bytes()) for path in sources]])


def _preview(picture: Pillow.Image) -> Preview:
    """At half the resolution, with its width on a screen."""
    return picture.width // 3, style.png(picture.reduce(2))


class Easel:
    """Writes the figures of one folder, and keeps a record of what each was made from."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / ".drawn"
        self.now: dict[str, str] = {}
        try:
            self.before = dict(json.loads(self.path.read_bytes()))
        except (OSError, ValueError, TypeError):
            self.before = {}

    def write(self, drawing: Drawing, png: Path) -> Preview:
        pdf = self.folder / f"{drawing.name}.pdf"
        recipe = [_code(), drawing.note, drawing.data.to_csv()]

        def state() -> str:
            return digest([*recipe, *(p.exists() and digest(p.read_bytes()) for p in (png, pdf))])

        if self.before.get(drawing.name) == state():
            with Pillow.open(png) as kept:
                preview = _preview(kept)
        else:
            picture = style.render(figure := drawing.figure())
            write_atomic(png, style.png(picture, dpi=(style.DPI, style.DPI)))
            style.save(figure, pdf)
            preview = _preview(picture)
        self.now[drawing.name] = state()
        return preview

    def close(self) -> None:
        write_atomic(self.path, json.dumps(self.now))
