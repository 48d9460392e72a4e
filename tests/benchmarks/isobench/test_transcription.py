"""Checking a transcript against the true structure, and when it is checked again."""

import dataclasses
import itertools
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from networks import networks, plan

import isokit
from isokit.benchmarks.isobench import isomorphisms
from isokit.benchmarks.isobench.transcription import score_transcript, to_transcribe
from isokit.core import Problem, Reply
from isokit.runs import judging


def checked(task, matrices, reply, numbered=True, finish="complete", **facts):
    problem = Problem("p", "", 0, {"matrix": ["\n".join(map(str, matrices))]}, facts=facts)
    posed = to_transcribe(task, problem, numbered)
    stored = Problem(**json.loads(json.dumps(dataclasses.asdict(posed))))
    return score_transcript(stored, Reply(reply, finish)).after(Reply(reply, finish))


def matrix_of(edges, size):
    return [[int((a, b) in edges or (b, a) in edges) for b in range(size)] for a in range(size)]


FLOW = ("graph_maxflow", [[[0, 4, 5], [0, 0, 6], [0, 0, 0]]])
ENDS = {"source_node": 0, "sink_node": 2}


def test_a_verdict_names_what_was_missed_and_what_was_invented():
    verdict = checked(*FLOW, "0 -> 1: 4\n0 -> 2: 3\n2 -> 1: 6", **ENDS)
    assert (verdict.score, verdict.status) == (0, "answered")
    assert verdict.details["missed"] == ["0->2: 5", "1->2: 6"]
    assert verdict.details["invented"] == ["0->2: 3", "2->1: 6"]
    board = checked("puzzle", [], "white king e1, white rook h8", fen="7r/8/8/8/8/8/8/4K3 w")
    assert (board.details["missed"], board.details["invented"]) == (["rh8"], ["Rh8"])


@pytest.mark.parametrize(
    ("reply", "finish", "reason"),
    [
        ("It is a network.", "complete", "no transcript"),
        ("", "complete", "no transcript"),
        ("<think>0 -> 1: 4", "complete", "no transcript"),
        ("0 -> 1: 4\n0 -> 2: 5\nand 6 is written between nodes 1 or 2", "complete", "in part"),
        ("0 -> 1: 4\n0 -> 2: 5\n1 -> 2: 6", "truncated", "cut off"),
        ("0 -> 1: 4", "refused", "blocked"),
    ],
)
def test_a_transcript_that_is_no_evidence_has_no_score(reply, finish, reason):
    verdict = checked(*FLOW, reply, finish=finish, **ENDS)
    assert (verdict.score, verdict.status) == (None, "unjudged" if finish == "complete" else finish)
    assert reason in verdict.rule


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("I'm sorry, I cannot see an image.", "no_answer"),
        ("0 -> 1: 4\n0 -> 2: 9\nand 6 is written between nodes 1 or 2", "answered"),
    ],
)
def test_declining_scores_zero_and_so_does_an_invented_edge(reply, status):
    verdict = checked(*FLOW, reply, **ENDS)
    assert (verdict.score, verdict.status) == (0, status)


def test_a_renumbering_that_takes_too_long_to_find_has_no_score(monkeypatch):
    monkeypatch.setattr(isomorphisms, "MAX_STEPS", 1)
    verdict = checked(*FLOW, "0->7: 4, 0->2: 5, 7->2: 6", numbered=False, **ENDS)
    assert (verdict.score, verdict.status) == (None, "unjudged")


def test_an_image_that_may_have_no_numbers_is_compared_up_to_renumbering():
    graph = ("graph_connectivity", [matrix_of({(0, 2), (2, 1), (3, 4)}, 6)])
    marked = {"query_node_1": 0, "query_node_2": 1}
    assert checked(*graph, "1-5, 5-0, 2-3", numbered=False, **marked).score == 1
    assert checked(*graph, "1-5, 5-0, 2-3", numbered=True, **marked).score == 0
    assert checked(*graph, "0-5, 5-2, 1-3", numbered=False, **marked).score == 0  # other answer
    assert checked(*FLOW, "0->7: 4, 0->2: 5, 7->2: 6", numbered=False, **ENDS).score == 1
    assert checked(*FLOW, "0->7: 6, 0->2: 5, 7->2: 4", numbered=False, **ENDS).score == 0
    ring = matrix_of({(n, (n + 1) % 6) for n in range(6)}, 6)
    pair = ("graph_isomorphism", [ring, matrix_of({(0, 1)}, 6)])
    assert checked(*pair, "G: 3-4\nH: 0-2-4-1-3-5-0", numbered=False).score == 1
    assert checked(*pair, "G: 0-1-2-0, 3-4-5-3\nH: 0-1", numbered=False).score == 0


EDGES = st.sets(
    st.sampled_from([(a, b) for b in range(5) for a in range(b)]), min_size=3, max_size=4
)


@given(EDGES, EDGES)
def test_renumbering_agrees_with_trying_every_numbering(true, said):
    def renumbered(order):
        return {tuple(sorted((order[a], order[b]))) for a, b in said}

    orders = (order for order in itertools.permutations(range(5)) if {*order[:2]} == {0, 1})
    reply = ", ".join(f"{a}-{b}" for a, b in said)
    marked = {"query_node_1": 0, "query_node_2": 1}
    verdict = checked("graph_connectivity", [matrix_of(true, 5)], reply, False, **marked)
    assert verdict.score == any(renumbered(order) == true for order in orders)


def test_every_published_structure_matches_its_own_text_view_and_not_the_next(shared):
    for work in plan(
        data=shared / "isobench/rows", methods="transcribe", max_samples=25, first_rows=True
    ):
        views = [p.views.get("anl") or p.views["latex"] for p in work.revision.task.problems]
        trials, preview = work.plan.trials, judging.previewer(isokit.Settings())
        assert {preview(t, Reply(views[t.entry.row][0])).score for t in trials} == {1}
        assert preview(trials[-1], Reply(views[-2][0])).rule == "differs from the image"


def test_a_verdict_is_worked_out_again_only_when_it_could_change(run, server, monkeypatch):
    server.respond = "even"
    run()
    read, score = [], isokit.scorers.read_by_rule
    monkeypatch.setattr(isokit.scorers, "read_by_rule", lambda *a: read.append(a) or score(*a))
    for changes, version, count in [({}, None, 0), ({"rescore": True}, None, 4), ({}, "new", 8)]:
        monkeypatch.setattr(isokit.scorers, "VERSION", version or isokit.scorers.VERSION)
        isokit.judge(isokit.Settings(output_dir="out", **changes))
        assert len(read) == count


def test_a_transcript_is_checked_from_the_store_alone_whatever_the_scorer(run, server):
    server.respond = "0 -> 1: 1"
    run(**networks(2), methods="transcribe")
    shutil.rmtree("data")
    isokit.judge(isokit.Settings(output_dir="out", scorer=lambda *_: 0.5, rescore=True))
    assert isokit.load_results("out").score.tolist() == [1, 0]
