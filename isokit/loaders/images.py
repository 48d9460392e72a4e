"""The one place where images are checked and made fit to send."""

import io
import urllib.request
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, ImageOps
from PIL import Image as Pillow

from isokit.core import Image, InputError, digest
from isokit.files import as_input_error, inside, read_bytes

# Part of every reply's key: raise it only when the same file would look different when sent.
RECIPE_VERSION = 1
MAX_IMAGE_BYTES = 200 << 20
MAX_PIXELS = 150_000_000
# Every provider accepts this much, so every model is sent the same bytes.
MAX_SIDE = 8000
MAX_SENT_BYTES = 5_000_000
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")


@dataclass(frozen=True)
class Prepared:
    data: bytes
    size: tuple[int, int]
    sent: tuple[int, int]


@contextmanager
def _opened(data: bytes, where: str = "image") -> Iterator[Pillow.Image]:
    too_large = f"over the limit of {MAX_PIXELS:,} pixels or {MAX_IMAGE_BYTES >> 20} MB"
    # Pillow itself raises for a picture that is far too large.
    with as_input_error(f"{where}: damaged, not an image, or {too_large}. Save it again as PNG."):
        with warnings.catch_warnings(action="ignore"):
            picture = Pillow.open(io.BytesIO(data), formats=FORMATS)
        if picture.width * picture.height > MAX_PIXELS or len(data) > MAX_IMAGE_BYTES:
            raise InputError(f"{where}: {too_large}. Scale it down.")
        yield picture


def check(data: bytes, where: str) -> bytes:
    """Return `data` if it is a whole image within the limits, without a full decode."""
    with _opened(data, where) as picture:
        if picture.format == "PNG":
            picture.verify()
        else:
            picture.draft(None, (1, 1))
            picture.load()
    return data


def stored_frame(data: bytes) -> tuple[tuple[int, int], int]:
    """The size as stored, and the EXIF orientation (1 is upright)."""
    with _opened(data) as picture:
        # Pillow decodes a whole PNG to look for EXIF behind its pixels, so see if there is any.
        marks = (b"eXIf", b"Raw profile type exif", b"XML:com.adobe.xmp")
        if picture.format == "PNG" and not any(mark in data for mark in marks):
            return picture.size, 1
        return picture.size, picture.getexif().get(ExifTags.Base.Orientation, 1)


def image_file(path: str | Path) -> Image:
    """A checked image file. Its content decides its format, whatever its name says."""
    sha256 = digest(check(read_bytes(Path(path), MAX_IMAGE_BYTES), str(path)))

    def load() -> bytes:
        # Replies are stored under the digest, so no other picture may be sent in its place.
        if digest(data := read_bytes(Path(path))) != sha256:
            raise InputError(
                f"{path}: changed or damaged since it was first read. Restore it, or run again to "
                "ask about it as it is now."
            )
        return data

    return Image(sha256, load)


def named_image(name: str, folder: Path | None, *more_roots: Path) -> Image:
    """The image at a URL, or at a path that stays inside `folder`, if there is one."""

    def download() -> bytes:
        request = urllib.request.Request(name, headers={"User-Agent": "isokit"})
        failure = f"{name}: cannot be downloaded. Save it beside the data and give its path."
        with as_input_error(failure), urllib.request.urlopen(request, timeout=60) as response:
            return check(response.read(MAX_IMAGE_BYTES + 1), name)

    if name.lower().startswith(("http://", "https://")):
        return Image(digest({"url": name}), download, "url")
    return image_file(inside(folder, name, *more_roots) if folder else name)


def _as_rgb(picture: Pillow.Image) -> Pillow.Image:
    if picture.mode.startswith("I") or picture.mode == "F":
        # Pillow would clip these at 255, which turns most 16-bit images white.
        values = np.nan_to_num(np.asarray(picture, dtype=np.float32))
        top = values.max()
        full = 65535 if picture.mode.startswith("I;16") or top > 255 else 255 if top > 1 else 1
        grey = np.clip(values / max(full, top) * 255, 0, 255).round().astype(np.uint8)
        return Pillow.fromarray(grey).convert("RGB")
    if picture.has_transparency_data:
        white = Pillow.new("RGBA", picture.size, "white")
        return Pillow.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    return picture.convert("RGB")


def upright(data: bytes) -> Pillow.Image:
    """The picture as people see it, in RGB."""
    with _opened(data) as original:
        picture = _as_rgb(ImageOps.exif_transpose(original))
    picture.info.clear()
    return picture


def unchanged(data: bytes, max_side: int = MAX_SIDE) -> Prepared | None:
    """The file itself, if it is fit to send as it is. This is quick."""
    with _opened(data) as original:
        fit = (
            # Pillow hides a PNG's depth, which is in its 25th byte.
            (original.format == "JPEG" or (original.format == "PNG" and data[24] != 16))
            and original.mode == "RGB"
            and not original.has_transparency_data
            and not getattr(original, "is_animated", False)
            and max(original.size) <= max_side
            and len(data) <= MAX_SENT_BYTES
            and stored_frame(data)[1] == 1
        )
        return Prepared(data, original.size, original.size) if fit else None


def prepare(data: bytes, max_side: int = MAX_SIDE) -> Prepared:
    """An upright, opaque, 8-bit RGB PNG or JPEG within every provider's limits.

    A file that is all that already is passed on byte for byte.
    """
    if same := unchanged(data, max_side):
        return same
    picture = upright(data)
    size, side = picture.size, min(max_side, max(picture.size))
    while True:
        picture.thumbnail((side, side), Pillow.Resampling.LANCZOS)
        for form in ["JPEG"] if data.startswith(b"\xff\xd8") else ["PNG", "JPEG"]:
            picture.save(file := io.BytesIO(), form, quality=92)
            if file.tell() <= MAX_SENT_BYTES:
                return Prepared(file.getvalue(), size, picture.size)
        side = side * 3 // 4
