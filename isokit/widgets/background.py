"""Slow work for a widget, done off the kernel's thread and never while a cell runs.

Drawing and importing use global state, so work beside a cell could spoil that cell's images.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from isokit.widgets.frontend import shell


class _Turns:
    """Cells and background jobs take turns."""

    def __init__(self) -> None:
        self.lock, self._held, self._hooked = threading.Lock(), False, False

    def hook(self) -> None:
        if shell() and not self._hooked:
            shell().events.register("pre_run_cell", self._before)
            shell().events.register("post_run_cell", self._after)
            self._hooked = True

    def _before(self, _: Any) -> None:
        self._held = self._held or self.lock.acquire()

    def _after(self, _: Any) -> None:
        if self._held:
            self._held = False
            self.lock.release()


_TURNS = _Turns()


class Debounced:
    """Runs only the latest job, once no other has come for `delay` seconds."""

    def __init__(self) -> None:
        self.timer: threading.Timer | None = None
        _TURNS.hook()

    def cancel(self) -> None:
        if self.timer:
            self.timer.cancel()

    def submit(self, job: Callable[[Callable[[], bool]], None], delay: float) -> None:
        """The job is given a function that says whether its result is still wanted."""

        def wanted() -> bool:
            return not timer.finished.is_set()

        def run() -> None:
            with _TURNS.lock:
                if wanted():
                    job(wanted)

        self.cancel()
        self.timer = timer = threading.Timer(delay, run)
        timer.daemon = True
        timer.start()
