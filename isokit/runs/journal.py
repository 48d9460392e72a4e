"""The store's files: append-only JSON Lines, one file for each writer and kind of record."""

import functools
import json
import os
import re
import sys
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter
from pathlib import Path
from typing import Any

from isokit.core import InputError, RunStopped
from isokit.files import loads

FORMAT = 1
_LATER_FORMAT = re.compile(rb'"format": (?!1\b)')
Record = dict[str, Any]


def as_stored(value: Any) -> Any:
    """The value as it would be read back."""
    return loads(json.dumps(value, default=str))


@contextmanager
def writing(root: Path) -> Iterator[None]:
    """A disk that takes no more stops the run, since a further reply could not be kept."""
    try:
        yield
    except OSError as error:
        raise RunStopped(
            f"{root} cannot be written to ({error.strerror}). Free some space, or check its "
            "permissions, and run again: what was stored is not asked for again."
        ) from None


def signature(path: Path) -> str:
    """Changes whenever the file is written to or replaced. Empty if there is no such file."""
    with suppress(OSError):
        stat = path.stat()
        return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
    return ""


def _is_intact(line: bytes) -> bool:
    """A line ends with the checksum of all before it. Those of the first release have none."""
    if line[-20:-10] == b', "crc": "':
        return line[-10:] == b'%08x"}' % zlib.crc32(line[:-20])
    with suppress(ValueError, KeyError, TypeError):
        record = json.loads(line)
        return record["format"] > FORMAT or record["time"] > 0
    return False


@functools.lru_cache(1000)
def _values_in(path: Path, _signature: str, field: str) -> set[int]:
    """The hashes of a text field's values, without the cost of parsing the file."""
    pattern = f'"{field}": ?' + r'("(?:[^"\\]++|\\.)*+")'
    return set(map(hash, re.findall(pattern.encode(), path.read_bytes())))


class Journal:
    """Writes go to files that no one else writes to, so any number of runs can share `root`."""

    def __init__(self, root: Path) -> None:
        self.root, self._name, self._clock = root, "", 0.0
        self.damage: list[str] = []
        self._open: dict[str, int] = {}

    def now(self, after: float = 0) -> float:
        """Later than every record read or written, even if another machine's clock is ahead."""
        self._clock = max(time.time(), max(self._clock, after) + 1e-6)
        return self._clock

    def close(self) -> None:
        """On a network disk, this is when other machines are sure to see what was written."""
        while self._open:
            os.close(self._open.popitem()[1])

    def append(self, kind: str, record: Record) -> float:
        """Once this returns the record's time, a killed process loses nothing."""
        stamp = self.now()
        text = json.dumps({**record, "format": FORMAT, "time": stamp}, default=str)
        if "\\ud" in text:  # perhaps half of a surrogate pair, which DuckDB would not read
            text = json.dumps(loads(text))
        head = text.encode()[:-1]
        line = b'%s, "crc": "%08x"}\n' % (head, zlib.crc32(head))
        try:
            file = self._open.get(kind) or self._start(kind)
            while line:
                line = line[os.write(file, line) :]
        except OSError:
            self.close()
            self._name = ""  # a torn line must stay the last of its file
            with writing(self.root):
                raise
        return stamp

    def _start(self, kind: str) -> int:
        self._name = self._name or f"{time.strftime('%Y%m%dT%H%M%S')}-{uuid.uuid4().hex[:8]}.jsonl"
        (self.root / kind).mkdir(parents=True, exist_ok=True)
        self._open[kind] = os.open(
            self.root / kind / self._name, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666
        )
        return self._open[kind]

    def report(self, damage: str) -> None:
        if damage not in self.damage:
            self.damage.append(damage)
            print(f"Warning: {damage}", file=sys.stderr)

    def files(self, kind: str, **wanted: Iterable[str]) -> list[Path]:
        """The files of one kind. With `wanted`, those that have such a value of each field."""
        files = sorted((self.root / kind).glob("[!.]*.jsonl"))
        for field, values in wanted.items():
            hashes = {hash(json.dumps(value).encode()) for value in values}
            others, files = files, []
            while hashes and others:  # the latest first
                if found := hashes & _values_in(file := others.pop(), signature(file), field):
                    files.append(file)
                    if field == "id":  # which need not be found again
                        hashes -= found
        return files

    def lines(self, path: Path) -> Iterator[bytes]:
        """The lines of a file that are intact. The others are reported."""
        with path.open("rb", 1 << 20) as file:
            for number, line in enumerate(file, 1):
                if _is_intact(line.rstrip()):
                    if number == 1 and _LATER_FORMAT.search(line[-80:]):
                        raise InputError(f"{path}: written by a newer isokit. Upgrade to open it.")
                    yield line
                elif not line.endswith(b"\n"):
                    # It may be being written just now. A reply that a kill tore is asked again.
                    time.sleep(0.1)
                    if path.stat().st_size == file.tell() and path.parent.name != "replies":
                        self.report(f"{path} is damaged: it breaks off in line {number}.")
                    return
                elif line.strip():
                    self.report(f"{path}, line {number} is damaged and was skipped.")

    def read(self, kind: str, **wanted: Iterable[str]) -> list[Record]:
        """The records of the `files`, oldest first. They hold all that is wanted, and others."""
        lines = (line for file in self.files(kind, **wanted) for line in self.lines(file))
        records = sorted(map(json.loads, lines), key=itemgetter("time"))
        self.now(records[-1]["time"] if records else 0)
        return records
