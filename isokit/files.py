"""Text and JSON as people save them; paths from data; atomic writes."""

import functools
import importlib.util
import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chardet
import pydantic_core

from isokit.core import InputError, digest

MAX_FILE_BYTES = 1 << 30
MAX_SETTINGS_BYTES = 1 << 20
MAX_NESTING = 50
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
TOO_DEEP = f"nested over {MAX_NESTING} levels deep. Flatten it."
_print_once = functools.cache(print)


@contextmanager
def as_input_error(message: str) -> Iterator[None]:
    """Whatever a library raises about a user's input becomes this message, with the cause."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{message} ({error!s:.300})") from None


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A regular file's bytes. One that is over the limit is refused unread."""
    with as_input_error(f"{path}: cannot be read."):
        if not path.is_file():
            raise InputError(f"{path}: no such file. Check the path.")
        if path.stat().st_size > limit:
            raise InputError(f"{path}: over the limit of {limit >> 20:,} MB. Make it smaller.")
        return path.read_bytes()


def _first_bad_line(data: bytes, encoding: str) -> int | None:
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        return len(data[: error.start + 1].splitlines())
    return None


def decode(
    path: Path, limit: int = MAX_FILE_BYTES, encoding: str | None = None
) -> tuple[str, list[str]]:
    """A file's text, with no BOM and with Unix line ends, and a notice if it may be garbled."""
    data = read_bytes(path, limit)
    found = (
        encoding
        or chardet.detect(data, max_bytes=len(data) or 1, include_encodings=ENCODINGS)["encoding"]
        or "utf-8"
    )
    fix = "save the file as UTF-8, or name a data file's encoding, as in encoding: cp1253."
    if line := _first_bad_line(data, found):
        raise InputError(f"{path}, line {line}: not text in the encoding {found}, so {fix}")
    # Fixed-width exports pad with NULs, and DOS ends a file with \x1a.
    text = re.sub(r"\r+\n?", "\n", data.decode(found).replace("\0", ""))
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    if found != "Windows-1252" or encoding or not (line := _first_bad_line(data, "utf-8")):
        return text, []
    # Windows-1252 reads nearly any bytes, so only a person can tell whether it read them right.
    first = next(re.finditer(r"[^\0-\x7f]", text)).start()
    shown = text[max(0, first - 60) : first + 60]
    return text, [
        f"{path.name} is not UTF-8 at line {line}, so it was read as Windows-1252, which gives "
        f"{shown!r}. If that is garbled, {fix}"
    ]


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """For a file whose notices belong to no task: they are printed."""
    text, notices = decode(path, limit)
    for notice in notices:
        _print_once(f"Note: {notice}")
    return text


def check_shape(value: Any, where: str, most_values: float = MAX_FILE_BYTES) -> Any:
    """Return `value`, unless it is nested too deep or its YAML aliases expand too far."""
    level, seen = [value], 0
    for _ in range(MAX_NESTING + 1):
        if not (nested := [item for item in level if isinstance(item, dict | list)]):
            return value
        seen += sum(map(len, nested))
        if seen > most_values:
            raise InputError(f"{where}: expands to over {most_values:,} values. Use fewer aliases.")
        level = [v for item in nested for v in (item.values() if isinstance(item, dict) else item)]
    raise InputError(f"{where}: {TOO_DEEP}")


def loads(text: str) -> Any:
    """Parse JSON, and replace each lone half of a surrogate pair, which no file could hold."""
    value = json.loads(text, strict=False)
    if not re.search(r"\\u[dD][89a-fA-F]", text):
        return value
    return json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False)))


def json_text(value: Any) -> str:
    """JSON as isokit exports it."""
    return pydantic_core.to_json(value, indent=2).decode()  # ten times as fast as json.dumps


def parse_json(text: str, where: str) -> Any:
    try:
        value = loads(text)
    except RecursionError:
        raise InputError(f"{where}: {TOO_DEEP}") from None
    except ValueError as error:
        raise InputError(f"{where}: not valid JSON ({error}). Fix it there.") from None
    return check_shape(value, where)


def field_name(name: object) -> str:
    """One spelling for `Max Samples`, `max-samples` and `max_samples`."""
    return re.sub(r"[\s_-]+", "_", str(name).strip().casefold())


def by_field_name(record: dict[Any, Any], where: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in record.items():
        if fields.setdefault(field_name(name), value) is not value:
            raise InputError(f'{where}: "{name}" is given twice. Keep one.')
    return fields


def find(base: Path, relative: str) -> Path:
    """`base / relative`, with either slash, and in any letter case if that is unambiguous."""
    path = base / relative.strip().replace("\\", "/")
    if os.path.lexists(path) or path == path.parent:
        return path
    parent = find(base, str(path.parent.absolute()))
    names = parent.iterdir() if os.path.isdir(parent) else ()  # noqa: PTH112 (never raises)
    same = [entry for entry in names if entry.name.casefold() == path.name.casefold()]
    return same[0] if len(same) == 1 else path


def safe_name(name: str) -> str:
    """A name as one file name that is valid on any system: `a/b` becomes `a_b`."""
    safe = re.sub(r'[\x00-\x1f/\\:*?"<>|]|^[.]|[. ]$', "_", name) or "_"
    if safe.casefold() in {"_store", "receipts", "bundle"}:
        safe += "_"
    return safe if len(safe.encode()) <= 150 else f"{safe[:35]}_{digest(name)[:8]}"


def write_atomic(path: Path, content: str | bytes) -> Path:
    """Write a whole file or nothing, so that a reader never sees half of one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        temporary.write_bytes(content.encode() if isinstance(content, str) else content)
        return temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def shipped(name: str) -> Path:
    """`notebooks` or `params`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def require(module: str, extra: str, user: str) -> None:
    if importlib.util.find_spec(module) is None:
        raise InputError(
            f'{user} needs the extra {extra}. Run pip install "isokit[{extra}]" or, in a clone of '
            f'isokit, pip install -e ".[{extra}]"'
        )


def inside(base: Path, relative: str, *more_roots: Path) -> Path:
    """The file that a data set names. Raises if it lies, or links, outside `base` and the roots."""
    if not re.search(r"^\s*([A-Za-z]:[\\/]|\\\\)|\0", relative):
        path = find(base, relative)
        real = Path(os.path.realpath(path))
        # In the hub's cache each file of a snapshot is a link to a blob beside it.
        caches = [up.parents[1] for up in base.resolve().parents if up.name == "snapshots"]
        if "blobs" in real.parts and any(map(real.is_relative_to, caches)):
            real = path.parent.resolve()
        if any(real.is_relative_to(root.resolve()) for root in (base, *more_roots)):
            return path
    raise InputError(
        f'"{relative}" is outside the data set\'s folder, {base}. '
        "Copy the file into that folder and give a relative path."
    )


def split_records(text: str, path: Path) -> list[tuple[str, Any]]:
    """The items of one JSON list, or the unparsed lines of JSON Lines, each with its place."""
    if text.lstrip().startswith("["):
        values = parse_json(text, str(path))
        return [(f"{path}, record {n}", value) for n, value in enumerate(values, 1)]
    # Not splitlines: U+2028 and its like may stand inside a JSON string.
    lines = (line.strip().lstrip("\ufeff") for line in text.split("\n"))
    return [(f"{path}, line {n}", line) for n, line in enumerate(lines, 1) if line]


def as_record(where: str, value: Any, allow_null: bool = False) -> Any:
    """An item of `split_records` as a dict."""
    record = parse_json(value, where) if isinstance(value, str) else value
    if isinstance(record, dict) or (allow_null and record is None):
        return record
    raise InputError(f"{where}: expected an object such as {{...}}, not {record!r:.40}.")


def read_records(path: Path, allow_null: bool = False) -> list[tuple[str, Any]]:
    """The objects of a JSON Lines file or of one JSON list, each with its place for messages."""
    records = split_records(read_text(path), path)
    return [(where, as_record(where, value, allow_null)) for where, value in records]
