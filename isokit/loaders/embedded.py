"""A table's pictures. Those that it holds in its cells wait in a temporary file, not in memory."""

import base64
import functools
import io
import re
import tempfile
import threading
from pathlib import Path
from typing import Any

from PIL import Image as Pillow

from isokit.core import Image, digest
from isokit.files import as_input_error
from isokit.loaders.cells import items_of
from isokit.loaders.images import check, named_image

# How PNG, JPEG, GIF, WebP, BMP and TIFF files begin. A file's name has a dot near its end.
BASE64 = re.compile(
    r"(?:data:image/[\w.+-]+;base64,|(?=iVBOR|/9j/|R0lGO|UklGR|Qk|SUkq|TU0A))(?=[\w+/=\n]{32})"
    r"(?![^.]{0,300}\.\w{1,5}$)"
)
_file: Any = functools.cache(tempfile.TemporaryFile)
_lock = threading.Lock()
_starts: dict[str, int] = {}


def _load(start: int, size: int) -> bytes:
    with _lock:
        _file().seek(start)
        return _file().read(size)


def embedded_image(value: Any, where: str) -> Image | None:
    """The picture that a cell's value is. None if it only names one."""
    if isinstance(value, Image):
        return value
    if isinstance(value, dict):
        value = value.get("bytes")
    if isinstance(value, Pillow.Image):
        form = "PNG" if value.mode in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16") else "TIFF"
        value.save(file := io.BytesIO(), form, exif=value.getexif())
        value = file.getvalue()
    elif isinstance(value, str) and (start := BASE64.match(value)):
        with as_input_error(f"{where}: its base64 is cut short. Write the cell again."):
            value = base64.b64decode(value[start.end() :])
    if not isinstance(value, bytes | bytearray | memoryview):
        return None
    sha256 = digest(data := bytes(value))
    with _lock:
        if sha256 not in _starts:
            end = _file().seek(0, io.SEEK_END)
            _file().write(check(data, where))
            _starts[sha256] = end
    return Image(sha256, functools.partial(_load, _starts[sha256], len(data)))


def _is_filled(item: Any) -> bool:
    if isinstance(item, dict):
        return any(item.values())
    # JSON may have NaN, a float, for an empty cell.
    return bool(item.strip()) if isinstance(item, str) else not isinstance(item, float | None)


def picture_items(value: Any) -> list[Any]:
    """The pictures in one cell, or their names."""
    items = [value] if isinstance(value, str) and BASE64.match(value) else items_of(value)
    return list(filter(_is_filled, items))


def image_of(value: Any, folder: Path | None, column: str) -> Image:
    """The picture that a value is, or that it names by a URL or by a path inside `folder`."""
    name = value.get("path") if isinstance(value, dict) else value
    return embedded_image(value, f'"{column}"') or named_image(str(name).strip(), folder)
