"""What a release promises: its results keep opening, and its replies keep their keys."""

import json
import shutil

from conftest import ROOT, read_json

import isokit
from isokit.core import digest, plain
from isokit.models import make_model, route
from isokit.prompts import Prompts
from isokit.runs.jobs import reply_key


def test_a_store_of_format_1_opens_whole_and_its_replies_are_reused(run, server, report):
    shutil.copytree(ROOT / "tests/stores/format_1", "out")
    expected = read_json("out/expected.json")
    found = report().results[list(expected[0])]
    assert json.loads(found.to_json(orient="records")) == expected
    run(deployment="lab", max_samples=1, judge_model="none")
    assert not server.calls


def test_reply_keys_are_pinned():
    model = make_model(route("m", "http://127.0.0.1:8000/v1/"), {"temperature": 0}).identity
    request = isokit.Request(["Which?", isokit.Image.from_bytes(b"picture")], "Be brief.")
    assert reply_key(model, request, "task:p", 0, 8000)[:24] == "142ceb67520e2cdc8bd8156c"
    assert (
        reply_key(model, isokit.Request(["é"]), "task:p", 1, 8000)[:24]
        == "1cc3f0128ca4ca0f39402c6b"
    )


def test_the_built_in_prompts_are_pinned(shared):
    """If this fails, everyone who resumes a run after upgrading pays for it again."""
    rows = {
        "data": shared / "isobench/rows",
        "views": "all",
        "methods": "direct scratchpad combination",
    }
    runs = [rows | {"prompt_style": style} for style in ("short", "long", "bare")]
    runs.append({"benchmark": "visreason", "methods": "cot nocot"})
    work = [
        w
        for values in runs
        for w in isokit.plan_run(isokit.Settings(max_samples=1, first_rows=True, **values))
    ]
    requests = [
        (request.system, plain(request.parts)) for request in (w.first_request() for w in work)
    ]
    assert digest([requests, Prompts().text("judge")])[:24] == "95d389258e102ab4926b593c"
