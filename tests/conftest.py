import functools
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
import time
import zlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from loopback import Loopback

import isokit
from isokit.models.catalog import BASE_URLS, KEYS
from isokit.runs.journal import Journal
from isokit.runs.store import Store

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
RELEASES = ("bffa680", "841151a")
KEY = "sk-made-up-for-tests-0123456789"
KEY_NAMES = ("API_KEY", *(name for names in KEYS.values() for name in names))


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


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stored_calls(folder="out"):
    records = Journal(Path(folder) / "_store").read("replies")
    return list({record["id"]: record for record in records}.values())


def overrule(folder="out", where="true", **fields):
    """Review the trials that meet an SQL condition, as the explorer would."""
    with Store(folder) as store:
        for row in store.query(store.plans).rows(f"FROM result WHERE {where}"):
            about = {"subject": f"{row['trial']}:{row['reply_id']}", "label": row["label"]}
            store.journal.append("reviews", {"kind": "overrule", **about, **fields})


def files_with(text, folder="out"):
    return [p for p in Path(folder).rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


def sums(count, name="sums"):
    """A task in text alone, which takes no time to make. `solve` gets every other one right."""
    problems = [
        isokit.Problem(str(n), f"What is {n} plus {n}?", 2 * n, {"text": ["Add."]}, "integer")
        for n in range(count)
    ]
    return isokit.Task(name, problems)


def solve(call):
    number = int(re.search(r"What is (\d+) plus", call.text)[1])
    return rf"\boxed{{{2 * number + number % 2}}}"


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
def ask(run, monkeypatch):
    """`run` for one model by its provider's own route: by default one problem, as an image."""
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    usual = {"base_url": None, "max_samples": 1, "modalities": ["image"]}
    return lambda model, **more: run(models=[model], **usual | more)


@pytest.fixture
def report():
    def written(**changes):
        made = isokit.Report(isokit.Settings.check({"output_dir": "out"} | changes))
        made.write_tables()
        return made

    return written


@pytest.fixture(scope="session")
def code_of(tmp_path_factory):
    """A function that gives the folder of a release's own code, from this repository's history."""

    @functools.cache
    def unpack(commit):
        archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True)
        if archive.returncode:
            pytest.skip(f"this copy's history does not go back to the release {commit}")
        folder = tmp_path_factory.mktemp("release")
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        return folder

    return unpack


def _execute(folder, code):
    check = f"import isokit; assert isokit.__file__.startswith({str(folder)!r})\n"
    done = subprocess.run(
        [sys.executable, "-c", check + textwrap.dedent(code)],
        env=os.environ | {"PYTHONPATH": str(folder)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="session")
def released(code_of):
    """The folder of the first release's code."""
    return code_of(RELEASES[0])


@pytest.fixture
def in_release(released):
    """Runs Python code, which may use `isokit`, as the first release would."""
    return functools.partial(_execute, released)


@pytest.fixture(params=RELEASES)
def in_each_release(request, code_of):
    """The same, for each release in turn."""
    return functools.partial(_execute, code_of(request.param))


def need(program):
    return shutil.which(program) or skip_or_fail(f"{program} is not on the PATH")


OUTCOME = ["problem", "status", "reply", "answer", "score"]


def varied(call):
    return rf"\boxed{{{zlib.crc32(call.text.encode()) % 9}}}"


def in_form(call):
    """An answer of the kind that the prompt asks for, so that the rules settle it."""
    wanted = call.text.rpartition("around your answer: ")[2]
    forms = {"letter": "A", "number": "1", "UCI": "e2e4", "": re.match(r"\w*", wanted)[0]}
    return next(rf"\boxed{{{answer}}}" for words, answer in forms.items() if words in wanted)
