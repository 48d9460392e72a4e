"""The store's files: append-only JSON Lines, one file for each writer and kind of record."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import sys
import threading
import time
import uuid
import zlib
from collections.abc import Collection, Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

from isokit.core import InputError, RunStopped
from isokit.files import loads

FORMAT = 1
Record = dict[str, Any]


def as_stored(value: Any) -> Any:
    """The value as it would be read back."""
    return loads(json.dumps(value, default=str))


@contextlib.contextmanager
def writing(root: Path) -> Iterator[None]:
    """A disk that takes no more stops the run, since a further reply could not be kept."""
    try:
        yield
    except OSError as error:
        raise RunStopped(
            f"{root} cannot be written to ({error.strerror or error}). Free some space, or check "
            "its permissions, and run again: what was stored is not asked for again."
        ) from None


def signature(path: Path) -> str:
    """Changes whenever the file is written to or replaced. Empty if there is no such file."""
    with contextlib.suppress(OSError):
        stat = path.stat()
        return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"
    return ""


def _is_intact(line: bytes) -> bool:
    """A line ends with the checksum of all before it. Those of the first release have none."""
    head, mark, end = line.rpartition(b', "crc": "')
    if mark and len(end.rstrip()) == len(b'12345678"}'):
        return end[:8] == b"%08x" % zlib.crc32(head)
    try:
        return json.loads(line)["time"] > 0
    except (ValueError, KeyError, TypeError):
        return False


def _values(lines: Iterable[bytes], field: str) -> Iterator[str]:
    """Each line's value of a text field, without the cost of parsing the line."""
    name = f'"{field}":'.encode()
    value = re.compile(name + rb' ?("(?:[^"\\]++|\\.)*+")')
    for line in lines:
        # A reply's id follows its long text, so it is looked for from the end.
        found = value.search(line, line.rfind(name) if field == "id" else 0)
        yield found[1].decode(errors="replace") if found else ""


@functools.lru_cache(1000)
def _values_in(path: Path, _signature: str, field: str) -> frozenset[int]:
    with path.open("rb", buffering=1 << 20) as file:
        return frozenset(map(hash, _values(file, field)))


def _sync_and_close(descriptor: int) -> None:
    with contextlib.suppress(OSError):
        os.fsync(descriptor)
    os.close(descriptor)


class Journal:
    """Writes go to files that no one else writes to, so any number of runs can share `root`."""

    def __init__(self, root: Path) -> None:
        self.root, self.damage = root, list[str]()
        self._open: dict[str, int] = {}
        self._name = ""
        self._clock = self._synced = 0.0

    def now(self, after: float = 0) -> float:
        """Later than every record read or written, even if another machine's clock is ahead."""
        self._clock = max(time.time(), self._clock + 1e-6, after + 1e-6)
        return self._clock

    def close(self) -> None:
        while self._open:
            _sync_and_close(self._open.popitem()[1])

    def append(self, kind: str, record: Record) -> float:
        """Once this returns the record's time, a killed process loses nothing."""
        stamp = self.now()
        text = json.dumps({**record, "format": FORMAT, "time": stamp}, default=str)
        head = (json.dumps(loads(text)) if "\\ud" in text else text).encode()[:-1]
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
        # Against a power cut, and in a thread, since a slow disk must not hold up the calls.
        if kind == "batches":
            _sync_and_close(os.dup(file))
        elif kind == "replies" and time.monotonic() > self._synced + 1:
            self._synced = time.monotonic()
            threading.Thread(target=_sync_and_close, args=[os.dup(file)], daemon=True).start()
        return stamp

    def _start(self, kind: str) -> int:
        self._name = self._name or f"{time.strftime('%Y%m%dT%H%M%S')}-{uuid.uuid4().hex[:8]}.jsonl"
        (self.root / kind).mkdir(parents=True, exist_ok=True)
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
        self._open[kind] = os.open(self.root / kind / self._name, flags, 0o666)
        return self._open[kind]

    def report(self, damage: str) -> None:
        if damage not in self.damage:
            self.damage.append(damage)
            print(f"Warning: {damage}", file=sys.stderr)

    def files(self, kind: str, **wanted: Collection[str]) -> list[Path]:
        """The files of one kind. With `wanted`, those that have such a value of each field."""
        files = sorted((self.root / kind).glob("[!.]*.jsonl"))
        for field, values in wanted.items():
            hashes = {hash(json.dumps(value)) for value in values}
            files = [file for file in files if hashes & _values_in(file, signature(file), field)]
        return files

    def lines(self, path: Path) -> Iterator[bytes]:
        """The lines of a file that are intact. The others are reported."""
        with path.open("rb", buffering=1 << 20) as file:
            for number, line in enumerate(file, 1):
                if _is_intact(line):
                    if number == 1 and json.loads(line).get("format", FORMAT) > FORMAT:
                        raise InputError(f"{path}: written by a newer isokit. Upgrade to open it.")
                    yield line
                elif not line.endswith(b"\n"):
                    time.sleep(0.1)  # it may be being written just now
                    if path.stat().st_size == file.tell() and path.parent.name != "replies":
                        self.report(f"{path} is damaged: it breaks off in line {number}.")
                    return
                elif line.strip():
                    self.report(f"{path}, line {number} is damaged and was skipped.")

    def read(self, kind: str, **wanted: Collection[str]) -> list[Record]:
        """The records of the `files`, oldest first. They hold all that is wanted, and others."""
        lines = (line for path in self.files(kind, **wanted) for line in self.lines(path))
        records = sorted(map(json.loads, lines), key=itemgetter("time"))
        self.now(records[-1]["time"] if records else 0)
        return records
