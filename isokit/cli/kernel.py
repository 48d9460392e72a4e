"""Run notebooks through papermill, one after another in one kernel."""

from __future__ import annotations

import contextlib
import logging
import os
import re
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from isokit.core import InputError, RunStopped, Stop

# Runs a notebook with these parameters, and writes what it prints to this log too.
Execute = Callable[[Path, Mapping[str, Any], TextIO], None]


class Echo:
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


# Run while this process imports papermill. Reports make many objects and few cycles. A scheduler's
# SIGTERM reaches the kernel too, which must outlive it: this process passes it on as an interrupt.
_WARM_UP = (
    "__import__('signal').signal(15, lambda *_: None); "
    "__import__('gc').set_threshold(100_000); __import__('isokit.settings')"
)


@contextlib.contextmanager
def _kernel() -> Iterator[Any]:
    """One kernel for all notebooks, which saves importing the same libraries for each."""
    from jupyter_client.manager import KernelManager

    clients: list[Any] = []

    class Manager(KernelManager):
        def format_kernel_cmd(self, extra_arguments: list[str] | None = None) -> list[str]:
            # This Python, whichever one the user's own "python3" kernel names.
            start = [sys.executable, "-m", "ipykernel_launcher", "-f", self.connection_file]
            quiet = ["--log-level=CRITICAL", "--HistoryManager.hist_file=:memory:"]
            return [*start, *quiet, f"--IPKernelApp.exec_lines={_WARM_UP}"]

        def client(self, **options: Any) -> Any:
            """Each notebook connects anew, and starts with no variable of the one before."""
            client = super().client(**options)
            if clients:
                clients.pop().stop_channels()
                client.execute("get_ipython().reset(new_session=True)", silent=True)
            clients.append(client)
            return client

    manager = Manager(client_class="jupyter_client.asynchronous.AsyncKernelClient")
    manager.start_kernel()
    try:
        yield manager
    finally:
        for client in clients:
            client.stop_channels()
        if manager.has_kernel:
            manager.shutdown_kernel(now=not clients)


def _execute(
    notebook: Path, parameters: Mapping[str, Any], log: TextIO, receipts: Path, **options: Any
) -> None:
    receipts.mkdir(exist_ok=True)
    receipt = receipts / notebook.name
    # jsonschema would spend two seconds on this grammar of web addresses. Notebooks need none.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    import papermill

    # papermill reads braces in a path as parameters.
    paths = [str(p.absolute()).replace("{", "{{").replace("}", "}}") for p in (notebook, receipt)]
    try:
        papermill.execute_notebook(
            *paths,
            parameters=dict(parameters),
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            coalesce_streams=True,
            stdout_file=Echo(sys.stdout, log),
            stderr_file=Echo(sys.stderr, log),
            **options,
        )
    except Exception as error:
        name, message = (
            getattr(error, "ename", type(error).__name__),
            getattr(error, "evalue", error),
        )
        log.write(f"{name}: {message}\n")
        if name in ("InputError", "RunStopped"):
            raise (InputError if name == "InputError" else RunStopped)(message) from None
        raise Stop(
            f"{notebook.stem} failed with {name}: {message}\nThe details are in {receipt}."
        ) from None


def in_one_kernel(work: Callable[[Execute], None], receipts: Path) -> None:
    """Do the work, and pass each interrupt on to the kernel, which then stops in good order."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    os.environ.pop("JPY_SESSION_NAME", None)  # set in JupyterLab's cells, but this run is headless
    failures: list[BaseException] = []
    begun, interrupted, ended = threading.Event(), threading.Event(), threading.Event()

    def before_cell(**_: Any) -> None:
        begun.set()
        if interrupted.is_set():  # between two cells, where the kernel ignores it
            raise KeyboardInterrupt

    def in_thread(kernel: Any) -> None:
        try:
            work(partial(_execute, receipts=receipts, km=kernel, on_cell_start=before_cell))
        except BaseException as error:
            failures.append(error)
        finally:
            ended.set()

    with _kernel() as kernel:
        # In the main thread, papermill would answer Ctrl-C by leaving with calls in flight.
        threading.Thread(target=in_thread, args=(kernel,), daemon=True).start()
        while not ended.is_set():
            try:
                ended.wait(0.1)
            except KeyboardInterrupt:
                interrupted.set()
                if begun.is_set():
                    kernel.interrupt_kernel()
    if interrupted.is_set():
        raise KeyboardInterrupt
    if failures:
        raise failures[0]
