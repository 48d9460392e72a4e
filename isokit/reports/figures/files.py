"""Figures as files. One whose data, code and files are unchanged is not drawn again."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from itertools import starmap
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image as Pillow

from isokit.core import digest
from isokit.files import write_atomic
from isokit.generators.parallel import spread
from isokit.reports.figures import style

Preview = tuple[int, bytes]
# A worker spends the time of several figures on importing seaborn.
MOST_ON_ONE_CORE = 24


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


def _write(drawing: Drawing, png: Path, pdf: Path) -> Preview:
    picture = style.render(figure := drawing.figure())
    write_atomic(png, style.png(picture, dpi=(style.DPI, style.DPI)))
    style.save(figure, pdf)
    return _preview(picture)


def _kept(png: Path) -> Preview:
    with Pillow.open(png) as picture:
        return _preview(picture)


def write_all(drawings: Mapping[Path, Drawing], folder: Path) -> dict[str, Preview]:
    """Write each PNG to its path and each PDF into `folder`, and return their previews."""
    record = folder / ".drawn"
    before = record.read_text("ascii", "replace").split() if record.exists() else []
    jobs = [(d, png.absolute(), folder.absolute() / f"{d.name}.pdf") for png, d in drawings.items()]
    recipes = {
        d.name: digest([_code(), d.name, d.note, d.data.to_csv()]) for d in drawings.values()
    }

    def state(drawing: Drawing, *files: Path) -> str:
        return digest(
            [recipes[drawing.name], *(f.exists() and digest(f.read_bytes()) for f in files)]
        )

    stale = [job for job in jobs if state(*job) not in before]
    made = spread(_write, stale) if len(stale) > MOST_ON_ONE_CORE else starmap(_write, stale)
    previews = {drawing.name: preview for (drawing, *_), preview in zip(stale, made, strict=True)}
    write_atomic(record, "\n".join(starmap(state, jobs)))
    return {d.name: previews.get(d.name) or _kept(png) for png, d in drawings.items()}
