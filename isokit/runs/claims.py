"""Locks that keep two runs in one folder from paying for the same reply."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Collection
from pathlib import Path

from isokit.core import digest


class Claims:
    """A name stands for one byte of an empty file. The system frees a dead process's locks.

    Where there are no such locks (Windows, some network disks), every claim succeeds.
    """

    def __init__(self, root: Path) -> None:
        self._path, self._file = root / "lock", -1

    def _lock(self, name: object, take: bool) -> bool:
        if sys.platform == "win32":
            return True
        import fcntl

        try:
            if self._file < 0:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
            how = fcntl.LOCK_EX | fcntl.LOCK_NB if take else fcntl.LOCK_UN
            fcntl.lockf(self._file, how, 1, int(digest(name)[:7], 16))
        except OSError as error:
            return self._file < 0 or error.errno not in (errno.EACCES, errno.EAGAIN)
        return True

    def take(self, names: Collection[object]) -> bool:
        """All of them or none, so that two runs cannot wait for each other."""
        if all(self._lock(name, True) for name in names):
            return True
        self.release(names)
        return False

    def release(self, names: Collection[object]) -> None:
        for name in names:
            self._lock(name, False)

    def close(self) -> None:
        if self._file >= 0:
            os.close(self._file)
            self._file = -1
