"""The rules against the replies that the IsoBench authors published, and a model-labelled key."""

import json
import runpy

import pytest
from conftest import ROOT

from isokit.parsers import read

BENCHMARK = runpy.run_path(str(ROOT / "timings/reading.py"))


@pytest.fixture(scope="module")
def counts(shared):
    return BENCHMARK["tally"](BENCHMARK["trials"](shared))


def test_the_rules_settle_and_agree_with_the_key_as_often_as_the_docs_say(counts):
    assert counts["replies"] == 6748
    assert counts["settled"] >= 6490
    assert counts["agree"] == counts["compared"] >= 6481


def test_a_puzzle_reply_that_opens_with_a_move_is_read_as_that_move(shared):
    log = shared / "isobench/published-with-errors/gpt-5-nano/puzzle.json"
    checked = 0
    for entry in json.loads(log.read_text(encoding="utf-8")):
        reply = entry["evaluation"]["model_response"]
        if entry["evaluation"]["parsed_prediction"] == -1 or "answer" in reply.lower():
            continue
        if len(move := reply.partition("\n")[0].strip()) == 4 and move[1::2].isdigit():
            assert read(reply, "chess_move").answer == move.lower()
            checked += 1
    assert checked > 20
