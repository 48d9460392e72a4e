"""Images inside the page, with true and predicted boxes over them."""

import base64
from collections.abc import Callable, Sequence

from markupsafe import Markup

from isokit.core import InputError
from isokit.loaders import images
from isokit.reports.html.elements import tag
from isokit.scorers.boxes import Box, corners

# A larger file would make a page slow, so the page gets a smaller copy of it.
MOST_BYTES, SMALLER_SIDE = 300_000, 800
MOST_BOXES = 50


def _rectangle(kind: str, box: Box) -> Markup:
    left, top, right, bottom = corners(box)
    return tag(f"rect.{kind}", x=left, y=top, width=right - left, height=bottom - top)


def picture(
    load: Callable[[], bytes] | None,
    size: Sequence[float] | None,
    truth: Sequence[Box] = (),
    predicted: Sequence[Box] = (),
) -> Markup:
    """An image that a click enlarges or, with no `load`, a blank frame for the boxes.

    Boxes are measured on an image of `size`, which is the image's own unless it is given.
    """
    image = remark = None
    if load:
        try:
            data = load()
            ready = images.prepare(
                data, SMALLER_SIDE if len(data) > MOST_BYTES else images.MAX_SIDE
            )
        except (OSError, InputError) as error:
            return tag("p.dim", f"The image is missing or damaged: {error}")
        # Browsers tell PNG from JPEG by the content.
        source = f"data:image/png;base64,{base64.b64encode(ready.data).decode()}"
        image, size = tag("img", src=source, alt="The problem's image"), size or ready.size
        remark = tag("p.dim", "This is a smaller copy.") if ready.sent != ready.size else None
    boxes = [_rectangle("true", box) for box in truth]
    boxes += [_rectangle("predicted", box) for box in predicted[:MOST_BOXES]]
    width, height = size or [1.1 * max(map(max, truth), default=1)] * 2
    drawing = tag("svg", *boxes, viewBox=f"0 0 {width} {height}") if boxes else None
    return tag("figure", tag("div.frame", image, drawing, tabindex=0), remark)
