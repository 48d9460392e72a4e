"""Replies from elsewhere: exported requests, tables, and other harnesses' logs."""

import ast
import dataclasses
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from conftest import command, stored_calls, sums, write_lines
from scipy import stats

import isokit

RUN = {"models": ["org/open-model"], "tasks": [sums(6)], "output_dir": "out"}


def lines(path="requests.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def answered(request, text=r"\boxed{4}"):
    body = {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
    return {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}}


def test_shuffled_failed_and_repeated_output_is_stored_once_and_only_failures_go_again():
    assert isokit.export_requests("requests.jsonl", **RUN) == 6
    requests = lines()
    assert {request["body"]["model"] for request in requests} == {"org/open-model"}
    expired = {"response": None, "error": {"code": "batch_expired", "message": "Too late."}}
    from_vllm = {"response": {"status_code": 400, "body": None}, "error": "Too long."}
    output = [answered(r) for r in requests[2:] + requests[4:]] + [requests[5] | expired]
    output += [requests[0] | expired, requests[1] | from_vllm]
    random.Random(0).shuffle(output)
    write_lines("a.jsonl", output[:4])
    Path("b.jsonl").write_text(write_lines("b.jsonl", output[4:]).read_text() + '{"custom_id": "')
    for file in ("a.jsonl", "b.jsonl", "a.jsonl"):
        results = isokit.import_replies(file, "out")
    assert results.status.tolist() == ["failed"] * 2 + ["answered"] * 4
    assert results.score.sum() == 1 and "Too long" in results.error[1]
    assert sum(not call["error"] for call in stored_calls()) == 4
    assert isokit.export_requests("requests.jsonl", **RUN) == 2 and lines() == requests[:2]
    with pytest.raises(isokit.InputError, match="none of its requests was exported from other"):
        isokit.import_replies("a.jsonl", "other")
    with pytest.raises(isokit.InputError, match="holds no requests"):
        isokit.export_requests("a.jsonl", **RUN)


def test_two_steps_go_in_two_waves():
    def check_again(request, problem):
        first = yield request
        return (yield dataclasses.replace(request, parts=[first.text, "Sure?"]))

    waves = []
    while count := isokit.export_requests("requests.jsonl", **RUN, methods=[check_again]):
        waves.append(count)
        text = rf"\boxed{{{2 * len(waves)}}}"
        isokit.import_replies(write_lines("o.jsonl", [answered(r, text) for r in lines()]), "out")
    assert waves == [6, 6] and isokit.load_results("out").answer.tolist() == [4] * 6


def test_the_commands_export_and_import_and_a_later_run_pays_nothing(server):
    Path("run.yaml").write_text(
        f"models: [m]\nbase_url: {server.url}\ntasks: [math_parity]\nmax_samples: 2\n"
        "output_dir: out\nradar_plots: false\n"
    )
    assert "Wrote 4 requests" in command("export", "run.yaml", "--to", "requests.jsonl").stdout
    write_lines("o.jsonl", [answered(request, "even") for request in lines()])
    done = command("import", "o.jsonl", "--output-dir", "out", "--no-radar-plots")
    assert done.returncode == 0 and "Report:" in done.stdout, done.stderr
    values = {"tasks": "math_parity", "max_samples": 2, "output_dir": "out"}
    assert isokit.run(models=["m"], base_url=server.url, **values).score.notna().all()
    assert not server.calls


def test_mmmu_pro_imports_as_published_and_its_contrast_agrees_with_scipy(shared, report):
    for view in ("standard", "vision"):
        file = shared / f"others/mmmu-pro/gpt-4o_{view}_cot.jsonl"
        names = {"model": "gpt-4o", "task": "mmmu_pro", "view": view}
        trials = isokit.import_replies(file, "out", columns={"verdict": "if_right"}, **names)
        rows = pd.read_json(file, lines=True)
        assert trials.problem.tolist() == rows.id.tolist()
        for truth, options, letter in zip(trials.truth, rows.options, rows.answer, strict=True):
            listed = ast.literal_eval(options)
            listed = listed[0] if len(listed) == 1 else listed
            assert listed["ABCDEFGHIJKL".index(letter)].strip().endswith(truth)
    results = isokit.load_results("out")
    assert results.groupby("view").score.sum().tolist() == [952, 866]
    row = isokit.contrast(results, {"view": "standard"}, {"view": "vision"}).iloc[0]
    assert (row.pairs, row.a_only, row.b_only) == (1730, 256, 170)
    assert row.p == pytest.approx(stats.binomtest(256, 426).pvalue)
    both = results.pivot(index="problem", columns="view", values="score")
    paired = stats.ttest_rel(both.standard, both.vision).confidence_interval()
    assert (row.low, row.high) == pytest.approx(tuple(paired), abs=2e-4)
    differing = report().tables["verdict_differences"].data
    assert 0 < len(differing) < 60


def test_a_plain_table_is_scored_and_imports_with_one_id_are_one_problem():
    rows = {"id": [1, 2, 3], "answer": [2, 4, 6], "subject": ["a", "a", "b"]}
    text = pd.DataFrame(rows | {"reply": ["2", "It is 4.", None]})
    image = pd.DataFrame(rows | {"reply": ["2", "5", "6"]})[::-1]
    isokit.import_replies(text, "out", model="m", task="t", view="text")
    for shard in (image[:1], image[1:]):
        isokit.import_replies(shard, "out", model="m", task="t", view="image")
    results = isokit.load_results("out")
    assert results.status.tolist() == ["answered"] * 2 + ["failed"] + ["answered"] * 3
    gaps = isokit.gap_table(results, "meta_subject")
    assert gaps.pairs.tolist() == [2, 0] and gaps.gap[0] == 0.5
    with pytest.raises(isokit.InputError, match='the id "1" has 2 replies'):
        isokit.import_replies(pd.concat([text, text[:1]]), "out")


def test_verdicts_count_only_where_they_are_named_and_until_a_rescore():
    table = pd.DataFrame({"answer": [1, 2], "reply": ["1", "2"], "hit": [True, False]})
    assert isokit.import_replies(table, "a").score.tolist() == [1, 1]
    logged = isokit.import_replies(table, "b", columns={"verdict": "hit"})
    assert logged[["score", "score_by_rule"]].values.tolist() == [[1, 1], [0, 1]]
    isokit.judge(isokit.Settings(output_dir="b", rescore=True))
    assert isokit.load_results("b").score.tolist() == [1, 1] and len(isokit.load_changes("b")) == 1


def test_the_files_of_lmms_eval_and_vlmevalkit_name_their_model_and_task():
    prompt = "Which?\nA. cat\nB. dog\nAnswer with a letter."
    samples = [
        {"doc_id": 0, "target": "B", "input": prompt, "filtered_resps": "dog", "exact_match": 0},
        {"doc_id": 1, "target": "A", "input": prompt, "filtered_resps": ["B"], "exact_match": 0},
    ]
    write_lines("logs/org__model/20260101_samples_pets.jsonl", samples)
    results = isokit.import_replies("logs", "out")
    assert results[["model", "task", "score"]].values.tolist() == [
        ["org/model", "pets", 1],
        ["org/model", "pets", 0],
    ]
    rows = {"index": [7, 8], "question": "Which?", "A": "cat", "B": "dog", "answer": "A"}
    predictions = ["A. cat", "Failed to obtain answer via API."]
    pd.DataFrame(rows | {"prediction": predictions}).to_excel("Model_Pets_DEV.xlsx", index=False)
    results = isokit.import_replies("Model_Pets_DEV.xlsx", "out")
    assert results[["model", "task", "problem", "status"]].values.tolist() == [
        ["Model", "Pets_DEV", "7", "answered"],
        ["Model", "Pets_DEV", "8", "failed"],
    ]
    assert set(isokit.load_results("out").modality) == {"image"}


def test_a_real_log_of_inspect_imports_with_its_scores(server, monkeypatch):
    pytest.importorskip("inspect_ai")
    server.respond = lambda call: "ANSWER: B" if "second" in call.text else "I would say (A)."
    code = f"""if True:
        from inspect_ai import Task, eval
        from inspect_ai.dataset import Sample
        from inspect_ai.scorer import choice
        from inspect_ai.solver import multiple_choice

        samples = [
            Sample(f"The {{word}} one?", ["x", "y"], target, word, {{"Topic": "t"}})
            for word, target in (("first", "A"), ("second", "B"))
        ]
        task = Task(samples, solver=multiple_choice(), scorer=choice(), name="order", epochs=2)
        eval(task, model="openai-api/lab/m", model_base_url={server.url!r}, display="none")
    """
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(Path("inspect").absolute()))
    monkeypatch.setenv("LAB_API_KEY", "none")
    subprocess.run([sys.executable, "-c", code], check=True)
    results = isokit.import_replies(next(Path("logs").glob("*.eval")), "out")
    assert results.error.isna().all(), results.error[0]
    assert results[["problem", "repeat", "score"]].values.tolist() == [
        ["first", 0, 0],
        ["first", 1, 0],
        ["second", 0, 1],
        ["second", 1, 1],
    ]
    assert set(results.task + results.meta_topic + results.decided_by) == {"ordertlog"}
    assert results.score_by_rule.iloc[-1] == 1


def imported(**columns):
    table = pd.DataFrame({"id": [1, 2], "answer": [2, 4], "reply": ["2", "4"]} | columns)
    return isokit.import_replies(table, "out", model="m", task="t")


def test_one_id_with_two_answers_is_no_repeat():
    with pytest.raises(isokit.InputError, match="two questions or answers"):
        imported(id=[1, 1])


def test_a_further_import_adds_to_the_first_and_replaces_the_ids_that_it_has_again():
    imported(id=[1, 1], answer=[2, 2])
    imported(id=[2, 3])
    imported(id=[3, 4], answer=[5, 4])
    results = isokit.load_results("out")
    assert results.problem.tolist() == ["1", "1", "2", "3", "4"]
    assert results.score.tolist() == [1, 0, 1, 0, 1]


def test_failed_calls_in_an_imported_table_make_no_gap():
    rows = {"id": range(60), "answer": 2}
    text = pd.DataFrame(rows | {"reply": "2", "verdict": True})
    image = pd.DataFrame(rows | {"reply": ["2", None] * 30, "verdict": [True, False] * 30})
    for view, table in (("text", text), ("image", image)):
        isokit.import_replies(table, "out", model="m", task="t", view=view)
    results = isokit.load_results("out")
    assert results.score.isna().tolist() == (results.status == "failed").tolist()
    assert isokit.gap_table(results, "all")[["pairs", "gap", "p"]].values.tolist() == [[30, 0, 1]]


def test_failed_calls_in_a_published_log_have_no_score_with_a_rescore_or_without(shared):
    Path("theirs").mkdir()
    for file in (shared / "isobench/published/gemini-2.5-flash-lite").glob("math_[cp]*.json"):
        shutil.copy(file, "theirs")
    failed = []
    for rescore in (False, True):
        isokit.import_replies("theirs", "out", rescore=rescore)
        results = isokit.load_results("out")
        failed.append(results.index[results.status == "failed"].tolist())
        assert results.score[failed[-1]].isna().all()
        assert rescore or set(results.decided_by.drop(failed[-1])) == {"log"}
    assert failed[0] == failed[1] != []


@pytest.mark.parametrize("error", [False, 0, None, "None"])
def test_a_column_that_says_there_was_no_error_fails_no_call(error):
    assert imported(error=[error, "timeout"]).status.tolist() == ["answered", "failed"]


def test_the_name_of_a_view_says_its_side(report):
    assert imported(view=["no_image", "img"]).modality.tolist() == ["text", "image"]
    imported(view="board")
    assert any('"board" counts as a text' in notice for notice in report().notices)
