"""How runs in one folder know of each other: claims on what they ask, and a sign of life."""

import _thread
import contextlib
import errno
import os
import sys
import threading
import time
import uuid
from collections.abc import Collection, Iterator
from pathlib import Path

from isokit.core import digest
from isokit.files import write_atomic
from isokit.runs.journal import writing

# A command puts its run's id here, for the notebooks that it starts.
RUN_VARIABLE = "ISOKIT_RUN"
DEAD_AFTER_SECONDS = 10


class Claims:
    """Locks that keep two runs from paying for one reply. A name stands for one byte of a file.

    The system frees a dead process's locks. Where there are none (Windows, some network disks),
    every claim succeeds.
    """

    def __init__(self, root: Path) -> None:
        with writing(root):
            root.mkdir(parents=True, exist_ok=True)
            self._file = os.open(root / "lock", os.O_RDWR | os.O_CREAT, 0o666)

    def _lock(self, name: object, take: bool) -> bool:
        if sys.platform != "win32":
            import fcntl

            how = fcntl.LOCK_EX | fcntl.LOCK_NB if take else fcntl.LOCK_UN
            try:
                fcntl.lockf(self._file, how, 1, int(digest(name)[:7], 16))
            except OSError as error:
                return error.errno not in (errno.EACCES, errno.EAGAIN)
        return True

    def take(self, names: Collection[object]) -> bool:
        """All of them or none, so that two runs cannot wait for each other."""
        if not (taken := all(self._lock(name, True) for name in names)):
            self.release(names)
        return taken

    def release(self, names: Collection[object]) -> None:
        for name in names:
            self._lock(name, False)

    def close(self) -> None:
        os.close(self._file)


@contextlib.contextmanager
def running(folder: Path) -> Iterator[str]:
    """Keep touching a file named after the run, so that a kill shows. Yields the run's id.

    Each `request_stop` arrives as an interrupt, from whichever process or machine it comes.
    """
    run_id = os.environ.get(RUN_VARIABLE) or uuid.uuid4().hex
    file, ended = folder / f".running-{run_id}", threading.Event()
    if file.exists():  # its command sees to it
        yield run_id
        return

    def beat() -> None:
        heeded = 0
        while not ended.wait(0.25):
            with contextlib.suppress(OSError):  # the store says so itself
                file.touch()
                if file.stat().st_size > heeded:
                    heeded += 1
                    _thread.interrupt_main()

    with writing(folder):
        write_atomic(file, "")
    (thread := threading.Thread(target=beat, daemon=True)).start()
    try:
        yield run_id
    finally:
        ended.set()
        thread.join()
        file.unlink(missing_ok=True)


def runs_at_work(folder: Path) -> list[Path]:
    files = []
    for file in folder.glob(".running-*"):
        with contextlib.suppress(OSError):  # it has just ended
            if file.stat().st_mtime > time.time() - DEAD_AFTER_SECONDS:
                files.append(file)
    return files


def request_stop(folder: Path) -> None:
    for file in runs_at_work(folder):
        with file.open("a") as requests:
            requests.write(".")
