"""A real JupyterLab on 127.0.0.1, with a configuration of its own, driven in Chromium."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil

PATIENCE = 180  # seconds; a loaded machine is slow, and a wait ends as soon as it can
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "docmanager-extension/plugin": {"autosave": False},
}
SERVER = {
    "ServerApp": {"ip": "127.0.0.1", "port": 0, "allow_root": True, "terminals_enabled": False},
    "LanguageServerManager": {"autodetect": False},
    "LabApp": {
        "open_browser": False,
        "expose_app_in_browser": True,
        "extension_manager": "readonly",
        "news_url": "",
        "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    },
}
CHROMIUM = ("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync")


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"no {what() if callable(what) else what}"
        time.sleep(0.05)
    return value


def press(within, name):
    """As a person would: not so soon after the last click that it is a double one."""
    within.page.wait_for_timeout(500)
    within.get_by_role("button", name=name, exact=True).click()


def write_notebook(path, *cells):
    """Each cell is code, or a cell as nbformat has it."""
    cells = [nbformat.v4.new_code_cell(c) if isinstance(c, str) else c for c in cells]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


@contextlib.contextmanager
def _server(folder):
    """Yields the server's address and its token."""
    home = Path(folder) / ".jupyter"
    for name, values in SETTINGS.items():
        file = home / f"lab/user-settings/@jupyterlab/{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    names = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    variables = os.environ | dict.fromkeys(names, str(home))
    variables |= {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
    (home / "jupyter_lab_config.json").write_text(json.dumps(SERVER))
    line = [sys.executable, "-m", "isokit", "lab"]
    with (home / "log").open("w") as log:
        process = subprocess.Popen(line, cwd=folder, env=variables, stdout=log, stderr=log)

    def started():
        assert process.poll() is None, (home / "log").read_text()
        with contextlib.suppress(StopIteration, ValueError):
            return json.loads(next(home.glob("jpserver-*.json")).read_text())

    try:
        about = until(started, "JupyterLab")
        yield f"http://127.0.0.1:{about['port']}", about["token"]
    finally:
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
        for member in family:
            member.terminate()
        psutil.wait_procs(family, PATIENCE)


class Lab:
    """`outside` lists each request that was meant for another origin. None of them is sent."""

    def __init__(self, page, origin):
        self.page, self.origin, self.outside = page, origin, []
        page.route(lambda url: not url.startswith(f"{origin}/"), self._refuse)

    def _refuse(self, route):
        self.outside.append(route.request.url)
        route.abort()

    def command(self, name, **arguments):
        call = "async ([name, given]) => { await jupyterapp.commands.execute(name, given) }"
        self.page.evaluate(call, [name, arguments])

    def open(self, notebook):
        self.command("docmanager:open", path=notebook)
        session = "jupyterapp.shell.currentWidget?.sessionContext"
        self.page.wait_for_function(
            f"path => {session}?.path == path && {session}.session?.kernel?.status == 'idle'",
            arg=notebook,
        )

    def reload(self):
        """As a person who saves the notebook and presses F5."""
        self.command("docmanager:save")
        self.page.wait_for_timeout(2000)  # JupyterLab saves which tabs are open after a pause
        self.page.reload()
        self.page.wait_for_function("window.jupyterapp")

    @contextlib.contextmanager
    def slow_widgets(self):
        """As on a slow line: a reloaded page gets the widgets' state well before their scripts."""
        scripts, held = "**/jupyterlab-manager/static/*", []
        self.page.route(scripts, lambda route: held.append(route))
        yield
        self.page.wait_for_timeout(5000)  # for the kernel to send what has changed
        for route in held:
            route.continue_()
        self.page.unroute(scripts)

    def run_all(self, wait=False):
        if wait:
            self.command("notebook:run-all-cells")
            assert not self.page.locator(".jp-OutputArea [data-mime-type$=error]").count()
        else:
            self.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")

    def output(self, code):
        """Of the cell that has this code."""
        editor = self.page.locator(".jp-InputArea", has_text=code)
        return self.page.locator(".jp-CodeCell", has=editor).locator(".jp-OutputArea")

    def edit(self, old, new):
        self.page.evaluate(
            """([old, now]) => jupyterapp.shell.currentWidget.content.widgets
                .map(cell => cell.model.sharedModel).filter(cell => cell.getSource().includes(old))
                .forEach(cell => cell.setSource(cell.getSource().replace(old, now)))""",
            [old, new],
        )

    def evaluate(self, expression):
        """Its value in the open notebook's kernel, as text."""
        return self.page.evaluate(
            """async value => {
                const kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
                const asked = {code: "", silent: true, user_expressions: {value}};
                const reply = await kernel.requestExecute(asked).done;
                return reply.content.user_expressions.value.data["text/plain"];
            }""",
            expression,
        )

    def close_all(self):
        """Close the notebooks without saving them, and shut their kernels down."""
        self.page.evaluate(
            """async () => {
                [...jupyterapp.shell.widgets("main")].forEach(widget => widget.dispose());
                await jupyterapp.serviceManager.sessions.shutdownAll();
            }"""
        )


@contextlib.contextmanager
def jupyterlab(folder, chromium, **page_options):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE * 1000)
    with _server(folder) as (origin, token), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM)
        page = browser.new_page(**{"viewport": {"width": 1366, "height": 900}} | page_options)
        page.set_default_timeout(PATIENCE * 1000)
        lab = Lab(page, origin)
        page.goto(f"{origin}/lab?reset&token={token}")
        page.wait_for_function("window.jupyterapp")
        page.evaluate("async () => { await jupyterapp.restored }")
        yield lab
        browser.close()
