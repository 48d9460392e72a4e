"""Audits, flags and a person's verdicts, in every table and file."""

import json
from pathlib import Path

import pytest
from conftest import read_json
from records import record, results_file

import isokit
from isokit.cli import main
from isokit.reports.results import Results
from isokit.runs.store import Store
from isokit.widgets import reviews

TRUTHS = [True, 2, "-x", "even"]
AUDIT = """task,row,kind,label,computed,note
t,0,wrong_label,True,False,"a, b"
t,1,ambiguous,2,,
t,1,discontinuous,2,,
t,2,wrong_label,'-x,,
t,3,unchecked,even,,
other,,unchecked,,,no solver
"""
FLAGS = ["wrong_label", "ambiguous, discontinuous", "wrong_label", None]


@pytest.fixture
def asked(run, server):
    server.respond = "even"
    problems = [isokit.Problem(str(n), f"{n}?", t, {"text": ["x"]}) for n, t in enumerate(TRUTHS)]
    return run(tasks=[isokit.Task("t", problems)], max_samples=4, judge_model="none")


def review(kind, row=0, view="text", **fields):
    stored = Results(Store("out"))
    trials = stored.frame[(stored.frame.row == row) & (stored.frame.view == view)]
    reviews.review(stored, kind, trials.index, **fields)


def test_an_audit_flags_its_rows_however_it_was_saved(asked):
    for content in (
        AUDIT.encode(),
        ("\ufeff" + AUDIT.replace("\n", "\r\n\r\n")).encode(),
        AUDIT.upper().replace(",", ";").replace("'", "").replace(";2;;", ";2.0;;").encode("utf-16"),
        ("My audit\n" + AUDIT.replace(",", "\t").replace("t\t0", " t \t0.0")).encode(),
    ):
        Path("out/audit.csv").write_bytes(content)
        assert isokit.load_results("out").flag.tolist() == FLAGS


def test_the_main_tables_keep_flagged_rows_and_further_ones_drop_them(asked, report):
    before = report()
    assert not any("unflagged" in name for name in before.tables)
    Path("found.csv").write_text(AUDIT)
    made = report(audit="found.csv")
    assert made.tables["accuracy"].data.equals(before.tables["accuracy"].data)
    table = made.tables["accuracy_unflagged"]
    assert table.data[["problems", "score"]].values.tolist() == [[1, 1]]
    assert "left out: 2 wrong_label, 1 ambiguous, discontinuous" in table.notes[0]
    review("flag", 3)
    made = report(audit="found.csv")
    assert made.results.flag[3] == "review" and "accuracy_unflagged" not in made.tables
    assert any("4 problems with a flagged label" in notice for notice in made.notices)


def test_an_audit_of_other_data_is_warned_of(asked, report):
    Path("out/audit.csv").write_text(AUDIT.replace("True,False", "False,True"))
    made = report()
    assert made.results.flag.tolist() == [None, *FLAGS[1:]]
    assert any("row 0 of t" in text and "other data" in text for text in made.notices)


def test_a_broken_audit_stops_a_run_before_any_call_only_if_it_was_named(
    run, server, report, capsys
):
    Path("out").mkdir()
    Path("out/audit.csv").write_text("task,row,kind,label\nt,first,wrong_label,1")
    values = {"models": "m", "base_url": server.url, "tasks": "math_parity", "max_samples": 1}
    Path("p.yaml").write_text(json.dumps(values | {"audit": "out/audit.csv"}))
    assert main(["run", "p.yaml"]) == 2 and not server.calls
    assert 'audit.csv, line 2: a finding needs a "task"' in capsys.readouterr().err
    server.respond = "even"
    run()
    assert report().notices[0].startswith("Warning: the audit is not used.")


def test_an_audit_of_the_published_rows_fits_the_published_logs(shared, report):
    source = shared / "isobench/published/gpt-5-nano"
    Path("out/m").mkdir(parents=True)
    lines = ["task,row,kind,label"]
    for log in source.glob("[!e]*.json"):
        first = [entry for entry in read_json(log) if entry["sample_index"] < 3]
        Path("out/m", log.name).write_text(json.dumps(first))
        (task,) = isokit.load_tasks(
            data=str(shared / "isobench/rows"), tasks=[log.stem], max_samples=3, first_rows=True
        )
        lines += [f'{task.name},{n},ambiguous,"{task.problems[n].truth}"' for n in (1, 2)]
    Path("out/audit.csv").write_text("\n".join(lines))
    made = report()
    assert made.results.flag.notna().equals(made.results.row > 0)
    assert made.tables["gaps_unflagged"].data.pairs.tolist() == [1] * 9 + [9]
    assert not any("other data" in notice for notice in made.notices)


def test_a_persons_verdict_reaches_tables_and_files_and_is_no_rescoring(run, server, report):
    server.respond = "I cannot tell."
    run()
    review("overrule", 0, "image", score=1)
    review("overrule", 1, "image", score=0)  # which agrees with the rules
    made = report()
    assert made.tables["gaps"].data[["text", "image"]].values.tolist() == [[0, 0.5]]
    summary = read_json("out/m/evaluation_summary.json")
    assert summary["overall_summary"]["image_accuracy"] == 0.5
    assert sum(e["evaluation"]["is_correct"] for e in read_json("out/m/math_parity.json")) == 1
    for text in (made.methods, made.summary(), summary["note"], made.tables["gaps"].to_latex()):
        assert "A person changed 1 of the verdicts." in text
    assert "2 by a person" in made.methods and made.changes.empty
    isokit.judge(isokit.Settings(output_dir="out", scorer=lambda problem, reply: 0.25))
    assert isokit.load_changes("out").score.tolist() == [0.25] * 4
    assert sorted(isokit.load_results("out").score) == [0, 0.25, 0.25, 1]


def test_a_persons_verdict_on_boxes_stands_under_both_protocols(report):
    miss = record(r"\boxed{[1, 1, 5, 5]}", [[10, 10, 99, 99]], "4", Width=800, Height=400)
    results_file([miss, miss], "class_1")
    isokit.judge(isokit.Settings(output_dir="out"))
    review("overrule", view="image", score=1)
    row = report().tables["visreason_classes"].data.iloc[0]
    assert row[["score", "reference", "corrected"]].tolist() == [0.5] * 3
    first, _, last = read_json("out/class_1_judge.json")
    assert (first["judge"], first["score_by_person"], last["summary"]["Accuracy"]) == ([0], 1, 0.5)
    assert read_json("out/summary.json")["boxes"]["class_1"] == {"reference": 0.5, "corrected": 0.5}
