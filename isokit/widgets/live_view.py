"""The live view with its Stop. It belongs to the folder, so it outlasts any cell that shows it."""

import atexit
import contextlib
import os
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

import ipywidgets as w

from isokit.core import InputError
from isokit.files import write_atomic
from isokit.reports.html.elements import tag
from isokit.runs.locks import RUN_VARIABLE, request_stop, runs_at_work
from isokit.runs.store import Store
from isokit.settings import Settings
from isokit.widgets.controls import Panel, visible
from isokit.widgets.progress import LOG_FILE, Progress

PARAMS_FILE = "receipts/form.yaml"
# The view rests this many times as long as it worked, so a run beside it keeps most of the core.
REST = 9


class LiveView(Panel):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.progress, self.page = Progress(settings), w.HTML()
        self.folder, self._seen = self.progress.folder, object()
        self.stop = self.button("Stop", lambda: request_stop(self.folder), once=True)
        self.stop.layout.align_self = "flex-start"
        self.lay_out(self.stop, self.message, self.page)
        # A reloaded page drops the updates that come while it loads. It counts when it has drawn.
        self.root._view_count = 0
        self.root.observe(self._send_again, "_view_count")
        threading.Thread(target=self._follow, name="isokit live", daemon=True).start()

    def _send_again(self, _: object) -> None:
        for widget in (self.page, self.stop, self.stop.layout):
            widget.send_state()

    def _follow(self) -> None:
        while True:
            began = time.thread_time()
            self.refresh()
            time.sleep(max(1, REST * (time.thread_time() - began)))

    @property
    def _is_stopping(self) -> bool:
        with contextlib.suppress(OSError):  # the run has just ended
            return any(sign.stat().st_size for sign in runs_at_work(self.folder))
        return False

    def draw(self) -> None:
        signs, progress = runs_at_work(self.folder), self.progress
        visible(self.stop, signs)
        waiting = "Waiting for the calls in flight. Click to drop them, though they may be billed."
        self.stop.description = waiting if self._is_stopping else "Stop"
        now = (
            signs,
            progress.is_running,
            progress.run_id,
            progress.settings.only,
            Store(self.folder).stamp(),
        )
        if now != self._seen:
            self.page.value, self.message.value, self._seen = progress.html(), "", now

    def start(self, params: str) -> None:
        """`isokit run` on a params file with this text, in a process that leaves the kernel free."""
        progress = self.progress
        with self._lock:
            if progress.is_running:
                raise InputError("A run is at work in this folder. Stop it, or wait for its end.")
            progress.earlier_runs = {*Store(self.folder).merged("runs", "run")}
            progress.run_id = uuid.uuid4().hex
            file = write_atomic(self.folder / PARAMS_FILE, params)
            with (self.folder / LOG_FILE).open("wb") as log:
                progress.process = subprocess.Popen(
                    [sys.executable, "-m", "isokit", "run", file],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=os.environ | {RUN_VARIABLE: progress.run_id},
                    start_new_session=True,  # the kernel's interrupt button is not this run's
                )
            self.refresh()

    def stop_with_kernel(self) -> None:
        """SIGTERM is an orderly stop, unless it is the second."""
        if self.progress.process and not self._is_stopping:
            self.progress.process.terminate()


_views: dict[Path, LiveView] = {}


def view_of(settings: Settings) -> LiveView:
    """The one view of the settings' folder."""
    folder = Path(settings.output_dir).resolve()
    if folder not in _views:
        _views[folder] = LiveView(settings)
        atexit.register(_views[folder].stop_with_kernel)
    _views[folder].progress.settings = settings
    return _views[folder]
