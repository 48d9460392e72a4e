"""A verdict belongs to a reply and a label, and lasts as long as they do."""

import shutil
from pathlib import Path

import pytest
from conftest import ROOT, overrule, solve, sums

import isokit

ROWS = "question,answer,text\n" + "".join(f"Word {n}?,tree,It is an oak.\n" for n in range(3))
OVERRULE = """
from isokit.runs.store import Store
with Store("out") as store:
    for trial in store.plans[0].trials:
        store.add_review("overrule", trial, score=1.0)
"""


@pytest.fixture
def words(server):
    server.respond = lambda call: "true" if "true_answer" in call.text else "oak"
    Path("words.csv").write_text(ROWS)
    return {"data": "words.csv", "models": ["m"], "base_url": server.url, "output_dir": "out"}


def append_a_row():
    Path("words.csv").write_text(ROWS + "Another?,elm,It is an oak.\n")
    return {}


def change_line_ends():
    Path("words.csv").write_bytes(ROWS.replace("\n", "\r\n").encode())
    return {}


def space_a_template():
    Path("own").mkdir()
    shutil.copy(ROOT / "isokit/prompts/short.j2", "own")
    Path("own/short.j2").write_text(Path("own/short.j2").read_text() + "\n\n")
    return {"prompt_dir": "own"}


@pytest.mark.parametrize("change", [append_a_row, change_line_ends, space_a_template])
@pytest.mark.parametrize("by", ["person", "model"])
def test_verdicts_outlast_a_change_that_leaves_reply_and_label_alone(words, change, by):
    isokit.run(**words, judge_model="j" if by == "model" else None)
    if by == "person":
        overrule(score=1.0)
    results = isokit.run(**words | change())[:3]
    assert list(results.score) == [1, 1, 1] and set(results.decided_by) == {by}


@pytest.mark.parametrize("by", ["person", "model"])
def test_the_release_s_verdicts_are_kept_and_go_with_their_label(
    words, server, in_each_release, by
):
    judged = words | {"judge_model": "j" if by == "model" else None}
    in_each_release(f"isokit.run(**{judged})" + (OVERRULE if by == "person" else ""))
    calls = len(server.calls)
    assert list(isokit.load_results("out").decided_by) == [by] * 3
    assert list(isokit.run(**judged).score) == [1, 1, 1]
    Path("words.csv").write_text(ROWS.replace("0?,tree", "0?,bush"))
    results = isokit.run(**words)
    assert list(results.status) == ["unjudged", "answered", "answered"]
    assert list(results.decided_by) == [None, by, by]
    assert len(server.calls) == calls


def test_rescore_goes_back_from_an_own_scorer_to_the_built_in_one(run, server):
    server.respond = solve
    assert list(run(tasks=[sums(2)], scorer=lambda problem, reply: 0.5).score) == [0.5, 0.5]
    assert list(run(tasks=[sums(2)]).score) == [0.5, 0.5]
    results = run(tasks=[sums(2)], rescore=True)
    assert list(results.score) == [1, 0] and not results.scorer.str.contains("own").any()


def test_new_trials_are_scored_with_the_tolerance_of_those_beside_them(run, server):
    server.respond = "1.04"
    task = isokit.Task("t", [isokit.Problem(str(n), f"{n}?", 1.0, kind="number") for n in range(4)])
    assert list(run(tasks=[task], tolerance="5%").score) == [1, 1]
    assert list(run(tasks=[task], max_samples=4).score) == [1] * 4


def test_two_scorers_in_one_task_are_said_by_the_report(run, server, report):
    server.respond = solve
    run(tasks=[sums(4)], scorer=lambda problem, reply: 0.5)
    run(tasks=[sums(4)], max_samples=4)
    assert any("different scorers" in notice for notice in report().notices)


def test_overrules_that_a_merge_leaves_without_their_reply_are_counted(words, report):
    isokit.run(**words)
    overrule(score=1.0)
    isokit.run(**words | {"output_dir": "later"})
    shutil.copytree("later/_store", "out/_store", dirs_exist_ok=True)
    assert any("replaced 3" in notice for notice in report().notices)
