"""Lines, shapes and text on matplotlib's renderer, in pixels from the bottom left.

A figure reads dozens of rcParams, and `rc_context` would change them under the notebook's own
thread. The renderer needs neither, and is several times quicker.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import get_data_path
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import IdentityTransform
from numpy.typing import ArrayLike
from PIL import Image, ImageColor

from .renderings import Rendering

FONTS = f"{get_data_path()}/fonts/ttf"


@lru_cache(1024)
def _outline(text: str, size: int, bold: bool) -> Any:
    font = FontProperties(fname=f"{FONTS}/DejaVuSans{'-Bold' * bold}.ttf")
    return TextPath((0, 0), text, size, font)


class Canvas:
    """A picture on which later marks cover earlier ones. A mark with no colour is in ink.

    Sizes are the default rendering's, and another scale multiplies them all.
    """

    def __init__(self, width: int, height: int, rendering: Rendering) -> None:
        self.rendering, scale = rendering, rendering.scale
        # At 72 dots an inch a point is a pixel.
        self._renderer = RendererAgg(round(width * scale), round(height * scale), 72)
        np.asarray(self._renderer.buffer_rgba())[:] = ImageColor.getcolor(rendering.paper, "RGBA")

    def line(self, points: ArrayLike, color: str = "", width: float = 2) -> None:
        """Join the points in order. A point with a NaN leaves a gap."""
        self.shape(points, "none", color, width)

    def disc(self, centre: ArrayLike, radius: float, color: str, rim: float = 0) -> None:
        unit: Any = Path.unit_circle()
        self.shape(unit.vertices * radius + centre, color, "", rim, unit.codes)

    def text(
        self,
        at: ArrayLike,
        text: str,
        size: int,
        color: str = "",
        bold: bool = False,
        flush_right: bool = False,
    ) -> None:
        """Write text that is centred on a point, or that ends there."""
        outline = _outline(text, size, bold)
        inked = outline.vertices[outline.codes != Path.CLOSEPOLY]
        low, high = inked.min(0), inked.max(0)
        centred = outline.vertices - (low + high) / 2
        centred[:, 0] -= flush_right * (high - low)[0] / 2
        self.shape(centred + at, color, codes=outline.codes)

    def shape(
        self, points: Any, fill: str = "", stroke: str = "", width: float = 0, codes: Any = None
    ) -> None:
        """A filled polygon, or with matplotlib's path `codes` any outline."""
        ink, scale = self.rendering.ink, self.rendering.scale
        path, pen = Path(np.multiply(points, scale), codes), self._renderer.new_gc()
        path.should_simplify = False
        pen.set_foreground(stroke or ink)
        pen.set_linewidth(width * scale)
        pen.set_snap(False)
        self._renderer.draw_path(pen, path, IdentityTransform(), to_rgba(fill or ink))

    def image(self) -> Image.Image:
        return Image.fromarray(np.array(self._renderer.buffer_rgba()))
