"""Run the pipeline's notebooks through papermill, and keep the executed copies as receipts."""

from __future__ import annotations

import contextlib
import json
import logging
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO

import isokit
from isokit.core import InputError, RunStopped, Stop
from isokit.settings import Settings

INFERENCE, JUDGING, AGGREGATION, FIGURES = (
    "01_inference",
    "02_judging",
    "03_aggregation",
    "04_figures",
)


def shipped(name: str) -> Path:
    """`notebooks` or `params`: inside the package in a wheel, beside it in a checkout."""
    package = Path(isokit.__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def parameter_names(notebook: Path) -> list[str]:
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    lines = next(c["source"] for c in cells if "parameters" in c["metadata"].get("tags", ()))
    return [name for line in lines if (name := line.partition(" ")[0]) in Settings.model_fields]


class _Echo:
    """What a notebook prints goes to the terminal and to the log. A progress bar is not logged."""

    def __init__(self, stream: TextIO, log: TextIO) -> None:
        self.stream, self.log = stream, log

    def write(self, text: str) -> None:
        with contextlib.suppress(BrokenPipeError):  # a closed pager must not end a paid run
            self.stream.write(text)
            self.stream.flush()
        self.log.write(re.sub(r"\r[^\r\n]*%\|[^\r\n]*", "", text))

    def flush(self) -> None:
        self.log.flush()


def _execute(notebook: Path, receipt: Path, parameters: Mapping[str, Any], log: TextIO) -> None:
    import papermill
    from jupyter_client.manager import AsyncKernelManager

    managers: list[Any] = []
    failures: list[Exception] = []
    ended = threading.Event()

    class Manager(AsyncKernelManager):
        def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
            managers.append(self)
            # This Python, whichever one the user's own "python3" kernel names.
            start = [sys.executable, "-m", "ipykernel_launcher", "-f", self.connection_file]
            return [*start, "--log-level=CRITICAL", *(extra_arguments or [])]

    def work() -> None:
        try:
            # papermill reads braces in a path as parameters.
            paths = [
                str(p.absolute()).replace("{", "{{").replace("}", "}}") for p in (notebook, receipt)
            ]
            papermill.execute_notebook(
                *paths,
                parameters=dict(parameters),
                kernel_name="python3",
                kernel_manager_class=Manager,
                progress_bar=False,
                request_save_on_cell_execute=False,
                coalesce_streams=True,
                stdout_file=_Echo(sys.stdout, log),
                stderr_file=_Echo(sys.stderr, log),
            )
        except Exception as error:
            failures.append(error)
        finally:
            ended.set()

    # In the main thread, papermill would answer Ctrl-C by killing the kernel with calls in flight.
    threading.Thread(target=work, daemon=True).start()
    interrupted = False
    while not ended.is_set():
        try:
            ended.wait(0.1)
        except KeyboardInterrupt:
            interrupted = True
            if not (managers and managers[0].has_kernel and managers[0].ready.done()):
                raise
            with contextlib.suppress(ProcessLookupError):
                os.kill(managers[0].provisioner.pid, signal.SIGINT)
    if interrupted:
        raise KeyboardInterrupt
    for error in failures:
        name, message = (
            getattr(error, "ename", type(error).__name__),
            getattr(error, "evalue", error),
        )
        log.write(f"{name}: {message}\n")
        if name in ("InputError", "RunStopped"):
            raise (InputError if name == "InputError" else RunStopped)(message)
        raise Stop(f"{notebook.stem} failed with {name}: {message}\nThe details are in {receipt}.")


def run_notebooks(
    names: Sequence[str], settings: Settings, only: Mapping[str, Any] | None = None
) -> None:
    """`only` narrows judging to one run. Reports cover all that the settings select."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    os.environ.pop("JPY_SESSION_NAME", None)  # set in JupyterLab's cells, but this run is headless
    folder, stamp = Path(settings.output_dir), time.strftime("%Y-%m-%d %H:%M:%S")
    (folder / "receipts").mkdir(parents=True, exist_ok=True)
    log_name = "visreason.log" if settings.benchmark == "visreason" else "isobench_evaluation.log"
    with (folder / log_name).open("a", encoding="utf-8", errors="replace") as log:
        log.write(f"\n{stamp}: {', '.join(names)}\n")
        for name in names:
            notebook = shipped("notebooks") / f"{name}.ipynb"
            values = {key: getattr(settings, key) for key in parameter_names(notebook)}
            if name == JUDGING and only:
                values["only"] = dict(only)
            _execute(notebook, folder / "receipts" / notebook.name, values, log)
