"""`<image 1>` in a question or an option: where a problem's pictures go."""

import re
import uuid
from collections.abc import Sequence
from itertools import zip_longest

from isokit.core import Image, Part

MARKER = re.compile(r"(?i)<image[ _]?0*(\d{1,3})>")
# The fact that turns markers on: the number of each picture of the problem, in order.
IMAGE_NUMBERS = "image_numbers"
# This is random, so that no text from a data set can hold it.
_SIGN = f"\0{uuid.uuid4().hex}"
SLOT = f"{_SIGN}\0"


def marked(text: str) -> str:
    """The text with its markers in a form that only `with_images` knows."""
    return MARKER.sub(rf"{_SIGN}\g<1>\0", text)


def with_images(text: str, images: Sequence[Image], numbers: Sequence[int]) -> list[Part]:
    """Each picture goes to its first marker, or else to its SLOT. Other markers become words."""
    words, *pieces = re.split(rf"{_SIGN}(\d*)\0", text)
    marks = pieces[::2]  # a marker's number, or nothing for a SLOT
    numbered = list(zip_longest(map(str, numbers[: len(images)]), images))
    unplaced = dict(numbered)
    slots = (None if number in marks else image for number, image in numbered)
    parts: list[Part] = []
    for mark, following in zip(marks, pieces[1::2], strict=True):
        picture = unplaced.pop(mark, None) if mark else next(slots)
        if mark and (not picture or marks.count(mark) > 1):
            words += f"[image {mark}]"
        if picture:
            parts += [words.strip(), picture]
            words = ""
        words += following
    return [part for part in (*parts, words.strip()) if part]
