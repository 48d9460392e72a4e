"""How a run is known and stopped: its claims on what it asks, its sign of life, and interrupts."""

import _thread
import os
import signal
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from isokit.core import digest
from isokit.files import write_atomic
from isokit.runs.journal import writing

# A command puts its run's id here, for the notebooks that it starts.
RUN_VARIABLE = "ISOKIT_RUN"
DEAD_AFTER_SECONDS = 10
# A signal to a whole job reaches a kernel twice, the second time by way of the command.
SAME_SIGNAL_SECONDS = 0.1


def claim(lock_file: Any, names: list, take: bool = True) -> bool:
    """Take all of these locks or none, or free them. They keep two runs from paying for one reply.

    A name stands for one byte of the file. The system frees a dead process's locks. Where there are
    none (Windows, some network disks), every claim succeeds.
    """
    with suppress(ImportError, OSError):
        import fcntl

        how = fcntl.LOCK_EX | fcntl.LOCK_NB if take else fcntl.LOCK_UN
        try:
            for name in names:
                fcntl.lockf(lock_file, how, 1, int(digest(name)[:7], 16))
        except (BlockingIOError, PermissionError):
            claim(lock_file, names, take=False)
            return False
    return True


@contextmanager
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
            with suppress(OSError):  # the store says so itself
                os.utime(file)
                if file.stat().st_size > heeded:
                    heeded += 1
                    _thread.interrupt_main()

    with writing(folder):
        write_atomic(file, "")
    threading.Thread(target=beat, daemon=True).start()
    try:
        yield run_id
    finally:
        ended.set()
        file.unlink(missing_ok=True)


def runs_at_work(folder: Path) -> list[Path]:
    files = []
    for file in folder.glob(".running-*"):
        with suppress(OSError):  # it has just ended
            if file.stat().st_mtime > time.time() - DEAD_AFTER_SECONDS:
                files.append(file)
    return files


def request_stop(folder: Path) -> None:
    for file in runs_at_work(folder):
        with file.open("a") as requests:
            requests.write(".")


class Interrupted(KeyboardInterrupt):
    """The run has said what it saved, so there is nothing to add."""

    def _render_traceback_(self) -> list[str]:
        return []


class _InterruptedScript(Interrupted, SystemExit):
    """Python prints no traceback for a SystemExit, and takes its exit status from it."""

    code = 130


@contextmanager
def counting_interrupts() -> Iterator[list[float]]:
    """Collects the time of each Ctrl-C, kernel's interrupt or SIGTERM, and raises it at the end.

    A handler of the program's own is left in place.
    """
    times: list[float] = []

    def note(*_: object) -> None:
        if time.monotonic() > max(times, default=0) + SAME_SIGNAL_SECONDS:
            times.append(time.monotonic())

    before = {}
    with suppress(ValueError):  # only the main thread gets signals
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                before[number] = signal.signal(number, note)
    try:
        yield times
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if times:
        print("Interrupted. To go on, run again without fresh_start.", flush=True)
        shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
        raise Interrupted if shell else _InterruptedScript
