import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from loopback import Loopback

import isokit
from isokit.models.catalog import BASE_URLS
from isokit.models.keys import KEY_NAMES

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=100,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parent.parent
KEY = "sk-made-up-for-tests-0123456789"


def skip_or_fail(reason):
    """Skip on a developer's machine. CI must have everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def read_json(path):
    return json.loads(Path(path).read_text("utf-8"))


def write_lines(path, records):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def command(*arguments, **more):
    """The real command, in a process of its own."""
    line = [sys.executable, "-m", "isokit", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=600, **more)


@pytest.fixture(scope="session")
def shared():
    """The folder of published data beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "isobench").is_dir():
        skip_or_fail("the published data is not in ../shared")
    return folder


@pytest.fixture(autouse=True)
def clean_slate(tmp_path, monkeypatch):
    """Each test starts in an empty folder, with no key and no server but its own."""
    monkeypatch.chdir(tmp_path)
    for name in (*KEY_NAMES, *BASE_URLS.values(), "BASE_URL", "JPY_SESSION_NAME"):
        monkeypatch.setenv(name, "")  # so that it is restored even if a command sets it
        monkeypatch.delenv(name)


@pytest.fixture
def server(monkeypatch):
    """A loopback server, with every SDK pointed at it."""
    with Loopback() as loopback:
        for provider, name in BASE_URLS.items():
            monkeypatch.setenv(name, loopback.url if provider == "openai" else loopback.root)
        yield loopback


@pytest.fixture
def run(server):
    """`isokit.run` against the server: by default two parity problems, on both sides."""
    defaults = {
        "models": ["m"],
        "base_url": server.url,
        "output_dir": "out",
        "tasks": ["math_parity"],
        "max_samples": 2,
        "max_retries": 0,
    }
    return lambda **changes: isokit.run(**defaults | changes)


@pytest.fixture
def report():
    def written(**changes):
        made = isokit.Report(isokit.Settings.check({"output_dir": "out"} | changes))
        made.write_tables()
        return made

    return written
