"""The IsoBench authors' published runs: imported, rescored and written out again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from conftest import command, read_json
from problems import THOROUGH

import isokit
from isokit.files import write_atomic

MODELS = ("gemini-2.5-flash-lite", "gpt-5-nano")


def imported(source, **more):
    isokit.judge(isokit.Settings(output_dir="out", source=source, **more))
    return isokit.load_results("out")


def test_an_import_recomputes_the_published_tables_from_the_replies(shared, report):
    """Through the real command with ISOKIT_THOROUGH=1, which also draws every figure."""
    published = shared / "isobench/published"
    for model in MODELS:  # the replies alone, so that no table can be copied
        shutil.copytree(
            published / model, f"logs/{model}", ignore=shutil.ignore_patterns("*.csv", "eval*")
        )
    if THOROUGH:
        done = command("import", "logs", "--output-dir", "out")
        assert done.returncode == 1, done.stderr
        assert "Failed in the imported log" in done.stdout
        assert len(list(Path("out").rglob("*_radar.png"))) == 6
        made = isokit.Report(isokit.Settings(output_dir="out"))  # writes over none of its files
    else:
        isokit.judge(isokit.Settings(output_dir="out", source="logs"))
        made = report()
    assert "3 calls of gemini-2.5-flash-lite" in made.findings[0] and "usage" not in made.tables
    tables = [path.relative_to(published) for path in published.rglob("*.csv")]
    assert len(tables) == 4
    for name in tables:
        assert Path("out", name).read_bytes() == (published / name).read_bytes()
    for model in MODELS:
        ours, theirs = (
            read_json(top / model / "evaluation_summary.json") for top in (Path("out"), published)
        )
        assert ours.keys() == theirs.keys()
        ours, theirs = (
            pd.json_normalize(s).drop(columns="timestamp").iloc[0].to_dict() for s in (ours, theirs)
        )
        assert ours == pytest.approx(theirs)
    for log in (published / "gpt-5-nano").glob("[!e]*.json"):
        assert read_json(f"out/gpt-5-nano/{log.name}") == read_json(log)

    results = made.results.query("model == 'gpt-5-nano'")
    overall = isokit.gap_table(results, "all").iloc[0]
    assert (overall.pairs, overall.text_only, overall.image_only) == (1687, 298, 21)
    assert [round(100 * overall[name], 1) for name in ("gap", "low", "high")] == [16.4, 14.5, 18.3]
    chemistry = isokit.gap_table(results).set_index("group").loc["chemistry"]
    assert (chemistry.text_only, chemistry.image_only, round(chemistry.p, 2)) == (7, 2, 0.18)


def test_a_rescore_settles_most_replies_as_the_key_does_and_says_what_changed(shared):
    """On every reply with ISOKIT_THOROUGH=1, and otherwise on every fifteenth problem."""
    step, replies, settled = (1, 6748, 96.1) if THOROUGH else (15, 468, 93)
    source, index = Path("logs"), ["model", "task", "modality", "row"]
    for log in shared.glob("isobench/published/*/[!e]*.json"):
        some = [entry for entry in read_json(log) if entry["sample_index"] % step == 0]
        write_atomic(source / log.parent.name / log.name, json.dumps(some))
    logged = imported(source).set_index(index)
    results = imported(source, rescore=True).set_index(index)
    key = logged.score.copy()
    for line in map(json.loads, (shared / "isobench/corrections.jsonl").read_text().splitlines()):
        place = (line["model"], line["task"], line["modality"], line["sample_index"])
        if place not in key.index:
            continue
        truth = {True: "yes", False: "no"} if line["task"] == "graph_connectivity" else {}
        right = (
            str(line["answer"]).lower()
            == str(truth.get(logged.truth[place], logged.truth[place])).lower()
        )
        key[place] = None if line["kind"] in ("ambiguous", "api_error") else float(right)
    by_rule = results.decided_by == "rule"
    assert len(results) == replies and round(100 * by_rule.mean(), 1) >= settled
    assert (results.score == key)[by_rule & key.notna()].all()
    kept = results.decided_by == "log"
    assert kept.equals(~by_rule & (logged.status != "failed")) and kept.any()
    assert results.score[kept].equals(logged.score[kept])

    changes = isokit.load_changes("out")
    assert (changes.score != changes.score_before).sum() == (results.score != logged.score).sum()
    zero = changes.query(
        "model == 'gpt-5-nano' and task == 'math_breakpoint' and view == 'latex' and row == 15"
    )
    assert (
        zero[["answer_before", "answer"]].values.tolist() == [[2, 0]] and "0" in zero.read.iloc[0]
    )
    assert imported(source).set_index(index).score.equals(logged.score)


def test_failed_calls_are_not_an_image_accuracy_of_zero(shared, report):
    done = command(
        "import", shared / "isobench/published-with-errors", "--output-dir", "out", "--rescore"
    )
    assert done.returncode == 1 and "247 calls of" in done.stdout
    results = isokit.load_results("out")
    failed = results[results.status == "failed"]
    assert len(failed) == 247 and failed.score.isna().all() and failed.reply.isna().all()
    assert isokit.gap_table(results)[["image", "gap"]].isna().all(axis=None)
    assert Path("out/table1_report.csv").read_text().splitlines()[1].endswith("%,,,")
    assert len(list(Path("out").rglob("*_radar.png"))) == 4
    report(radar_plots=False).write_figures()  # they could outlive their results
    assert not list(Path("out").rglob("*_radar.*"))


def test_judge_gives_every_value_of_visreasons_own_judge_with_no_key(shared):
    Path("boxes").mkdir()
    shutil.copyfile(shared / "visreason/boxes/class_1_results.json", "boxes/class_1_results.json")
    done = command("judge", "any-name", "boxes")
    assert done.returncode == 0, done.stderr
    expected = read_json(shared / "visreason/boxes/expected.json")
    *entries, last = read_json("boxes/class_1_judge.json")
    assert last["summary"] == pytest.approx(expected["summary"], abs=1e-12)
    assert {e["id"]: pytest.approx(e["judge"], abs=1e-12) for e in entries} == expected["ious"]
    summary = read_json("boxes/summary.json")
    assert (
        summary["class_1"] == summary["average"] == pytest.approx(expected["summary"]["Accuracy"])
    )


def test_our_own_logs_import_with_the_same_verdicts(run, server, report, shared):
    server.respond = r"\boxed{B}"
    ours = run(
        data=shared / "isobench/rows", tasks=["chemistry"], max_samples=9, output_dir="first"
    )
    report(output_dir="first")
    assert imported("first", rescore=True).score.tolist() == ours.score.tolist()
    assert 0 < ours.score.sum() < 9


def test_a_broken_log_is_named_and_nothing_is_imported():
    Path("logs").mkdir()
    Path("logs/puzzle.json").write_text('[{"sample_index": 0, "modality": "text"}]')
    with pytest.raises(isokit.InputError, match=r'puzzle\.json, record 1: "evaluation" is missing'):
        imported("logs")
    assert not Path("out").exists()
