"""Stores that the earlier releases' own code wrote, from git, open whole and cost nothing again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from conftest import files_with, read_json, solve
from records import record, results_file

import isokit

KEYS = ["model", "benchmark", "task", "method", "view", "row"]
SAVE = """
isokit.load_results("out").to_json("before.json", orient="records")
"""


def before_and_now():
    now = json.loads(isokit.load_results("out").to_json(orient="records"))
    both = (
        pd.DataFrame(rows).set_index(KEYS).sort_index() for rows in (read_json("before.json"), now)
    )
    return tuple(both)


def assert_opens_whole():
    """Only a reply that nobody could read loses its score of 0."""
    before, now = before_and_now()
    is_unread = before.settled.eq(False) & before.score.eq(0)
    assert now.score[is_unread].isna().all() and set(now.status[is_unread]) <= {"unjudged"}
    pd.testing.assert_series_equal(now.reply, before.reply)
    for column in ("score", "status", "answer", "truth", "decided_by", "input_tokens", "flag"):
        assert (
            now[column][~is_unread].astype(object).fillna("").tolist()
            == before[column][~is_unread].astype(object).fillna("").tolist()
        )
    return now


def test_every_method_and_benchmark_runs_again_with_no_call(server, in_each_release, report):
    server.respond = lambda call: (
        "true" if call.body["model"] == "judge" else rf"\boxed{{{len(call.text) % 4}}} odd, yes"
    )
    Path("q.csv").write_text("question,answer,text_notes,text_latex\nHow many?,1,One.,1\n")
    every = "direct combination scratchpad blind typeset transcribe rerendered"
    shared = {"models": ["m"], "base_url": server.url, "output_dir": "out", "max_samples": 1}
    runs = [
        shared | {"methods": every, "views": "all", "renderings": ["dark"]},
        shared | {"benchmark": "visreason", "methods": "cot nocot", "judge_model": "judge"},
        shared | {"tasks": ["q.csv"], "methods": "direct blind typeset"},
    ]
    in_each_release(f"[isokit.run(**values) for values in {runs!r}]{SAVE}")
    before, now = before_and_now()
    assert before.index.get_level_values("method").nunique() == 9 and before.score.nunique() > 1
    assert now.reply.equals(before.reply) and now.score.dropna().equals(
        before.score[now.score.notna()]
    )
    server.calls.clear()
    runs[0] = shared | {"methods": every.removesuffix(" rerendered"), "views": "all"}
    for values in runs:
        isokit.run(**{"judge_model": "none"} | values)
    assert not server.calls and before_and_now()[1].reply.equals(before.reply)
    assert "gaps" in report().tables


def test_reviews_rescoring_readings_imports_and_damage_open_as_they_were(server, in_each_release):
    vague = "The curve has a mirror. It also has bumps."
    server.respond = lambda call: (
        '{"answer": "odd"}' if vague in call.text else vague if call.images else "even"
    )
    results_file([record("cat", judge="true"), record("dog")], folder="theirs/v_cot")
    values = {
        "base_url": server.url,
        "output_dir": "out",
        "tasks": ["math_parity"],
        "max_samples": 4,
    }
    in_each_release(f"""
        from isokit.runs.store import Store
        isokit.run(models=["m"], temperature=1, **{values})
        isokit.run(models=["m"], parser_model="p", **{values})
        isokit.run(models=["unread"], **{values})
        isokit.run(models=["own"], **{values})
        own = dict(scorer=lambda problem, reply: 0.25, only=dict(model=["own"]), rescore=True)
        isokit.judge(isokit.Settings(output_dir="out", **own))
        isokit.judge(isokit.Settings(output_dir="out", source="theirs"))
        with Store("out") as store:
            first, second, third, _ = store.plans[0].trials
            store.add_review("overrule", first, score=0.5, note="Half right.")
            store.add_review("overrule", second, score=0.5)
            store.add_review("overrule", second, undone=True)
            store.add_review("flag", third, note="Is it?")
        with min(store.root.glob("verdicts/*")).open("a") as file:
            file.write('{{"half\\n')
        {SAVE.strip()}
    """)
    now = assert_opens_whole()
    assert set(now.decided_by.dropna()) >= {"rule", "model", "person"}
    assert set(now.note.dropna()) == {"Half right.", "Is it?"} and 0.25 in set(now.score)
    server.calls.clear()
    isokit.run(models=["m"], **values)
    assert not server.calls
    assert_opens_whole()


def test_the_published_results_that_a_release_imported_keep_their_verdicts(shared, in_each_release):
    Path("theirs").mkdir()
    for task in ("math_parity", "graph_maxflow"):
        shutil.copy(shared / f"isobench/published/gemini-2.5-flash-lite/{task}.json", "theirs")
    in_each_release(f"isokit.judge(isokit.Settings(output_dir='out', source='theirs')){SAVE}")
    for _ in range(2):  # and when they are imported again
        before, now = before_and_now()
        assert now.score.fillna(-1).equals(before.score.mask(before.error.notna(), -1))
        isokit.import_replies("theirs", "out")


# The templates of the first release were others, so a run on its folder is a new experiment.
@pytest.mark.parametrize(
    ("in_each_release", "again"),
    [("bffa680", {}), ("841151a", {}), ("841151a", {"max_samples": 1})],
    indirect=["in_each_release"],
)
def test_a_run_on_a_releases_folder_shows_each_of_its_trials_once(server, in_each_release, again):
    server.respond = solve
    Path("q.csv").write_text(
        "question,answer\n" + "".join(f"What is {n} plus {n}?,{2 * n}\n" for n in range(6))
    )
    values = {"models": ["m"], "base_url": server.url, "output_dir": "out", "data": "q.csv"}
    in_each_release(f"isokit.run(**{values})")
    isokit.run(**values | again)
    assert isokit.load_results("out").score.tolist() == [1, 0] * 3 and len(server.calls) == 6


def test_no_headers_value_is_saved_and_a_releases_replies_are_still_found(server, in_each_release):
    secret = "made-up-for-this-test"
    values = {"models": ["m"], "base_url": server.url, "tasks": ["math_parity"], "max_samples": 1}
    values["options"] = {"extra_headers": {"X-Lab": secret}}
    in_each_release(f"isokit.run(output_dir='old', **{values})")
    saved = files_with(secret, "old")
    isokit.run(output_dir="old", **values)
    assert len(server.calls) == 2 and files_with(secret, "old") == saved
    server.respond = "Hills, and a valley."  # which goes to the reader too
    isokit.run(output_dir="out", **values)
    assert server.calls[-1].headers["x-lab"] == secret and not files_with(secret)
