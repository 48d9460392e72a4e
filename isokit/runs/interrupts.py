"""Ctrl-C, a kernel's interrupt button and a scheduler's SIGTERM: each asks for an orderly stop."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator

# A signal to a whole job reaches a kernel twice, the second time by way of the command.
SAME_SIGNAL_SECONDS = 0.1


class Interrupted(KeyboardInterrupt):
    """The run has said what it saved, so there is nothing to add."""

    def _render_traceback_(self) -> list[str]:
        return []


class _InterruptedScript(Interrupted, SystemExit):
    """Python prints no traceback for a SystemExit, and takes its exit status from it."""

    code = 130


def interrupted() -> Interrupted:
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return Interrupted() if shell else _InterruptedScript()


@contextlib.contextmanager
def counting_interrupts() -> Iterator[list[float]]:
    """Collects the time of each interrupt. A handler of the program's own is left in place."""
    times: list[float] = []

    def note(*_: object) -> None:
        if not times or time.monotonic() > times[-1] + SAME_SIGNAL_SECONDS:
            times.append(time.monotonic())

    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                before[number] = signal.signal(number, note)
    try:
        yield times
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
