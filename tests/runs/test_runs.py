"""The runner and the store: no reply is lost, and none is paid for twice."""

import json
import shutil
import threading
import time
from pathlib import Path

import pandas as pd
import pytest
from conftest import write_lines
from loopback import Loopback, Raw, Said

import isokit
from isokit.benchmarks.isobench import generators


def stored_texts():
    lines = [x for f in Path("out/_store/replies").iterdir() for x in f.read_text().splitlines()]
    return [json.loads(line)["text"] for line in lines]


def test_a_second_run_makes_no_call_and_writes_nothing(run, server):
    first = run()
    files = {path: path.stat().st_size for path in Path("out").rglob("*")}
    pd.testing.assert_frame_equal(run(concurrency=1, timeout=9), first)
    assert len(server.calls) == 4
    assert {path: path.stat().st_size for path in Path("out").rglob("*")} == files


def test_a_larger_run_asks_only_for_the_new_problems(run, server):
    run()
    assert len(run(max_samples=3)) == len(server.calls) == 6


@pytest.mark.parametrize(
    "change", [{"temperature": 0.8}, {"prompt_style": "long"}, {"deployment": "other"}]
)
def test_another_experiment_makes_new_calls_and_replaces_the_first_in_tables(run, server, change):
    run(temperature=0)
    server.respond = "odd"
    run(**{"temperature": 0} | change)
    assert isokit.load_results("out").answer.tolist() == ["odd"] * 4
    assert run(temperature=0).answer.tolist() == ["even"] * 4
    assert len(server.calls) == 8


def test_the_two_sides_can_be_run_apart_but_not_across_experiments(run):
    run(modalities=["text"])
    assert isokit.gap_table(run(modalities=["image"])).pairs.tolist() == [2]
    assert run(modalities=["image"], prompt_style="long").view.tolist() == ["image"] * 2


def test_a_failed_call_has_no_score_and_is_asked_again(run, server):
    server.respond = lambda call: Raw(500) if call.images else "even"
    failed = run().query("view == 'image'")
    assert failed.status.tolist() == ["failed"] * 2 and failed.score.isna().all()
    server.respond = "even"
    assert run().score.notna().all() and len(server.calls) == 6


def test_no_resume_asks_again_and_an_old_reply_stands_where_that_fails(run, server):
    run()
    server.respond = lambda call: Raw(500) if call.images else "odd"
    assert run(resume=False).answer.tolist() == ["odd", "odd", "even", "even"]
    assert stored_texts().count(r"\boxed{even}") == 4


def test_a_fresh_start_counts_no_earlier_reply_and_can_be_resumed(run, server):
    run()
    server.respond = lambda call: Raw(500) if call.images else "odd"
    assert run(fresh_start=True).status.tolist() == ["answered"] * 2 + ["failed"] * 2
    server.respond = "odd"
    assert run().answer.tolist() == ["odd"] * 4
    assert len(server.calls) == 10 and stored_texts().count(r"\boxed{even}") == 4


@pytest.mark.parametrize("status", [400, 401])
@pytest.mark.parametrize("change", [{"fresh_start": True}, {"temperature": 1}])
def test_a_run_that_gets_no_reply_leaves_the_earlier_results_standing(run, server, status, change):
    before = run()
    server.respond = Raw(status)
    with pytest.raises(isokit.RunStopped):
        run(**change)
    calls = len(server.calls)
    assert isokit.load_results("out").equals(before) and run().equals(before)
    assert len(server.calls) == calls


def test_tasks_run_under_different_set_ups_are_warned_of(run, report):
    run()
    run(tasks=["graph_maxflow"])
    assert not any("different settings" in notice for notice in report().notices)
    run(tasks=["graph_maxflow"], temperature=1)
    assert any("different settings" in notice for notice in report().notices)


def test_an_export_that_an_editor_saved_again_is_still_ours(run, report):
    run()
    report()
    log = Path("out/m/math_parity.json")
    log.write_bytes(log.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert not report().results.imported.any()


def test_generated_problems_are_never_passed_off_as_the_published_ones(run, report):
    rows = generators.generate("graph_maxflow", 100)
    write_lines("d/graph_maxflow.jsonl", rows)
    results = run(data="d/graph_maxflow.jsonl", tasks=[])
    assert set(results.chance) == {1 / len({row["label"] for row in rows})}
    first = report()
    isokit.judge(isokit.Settings(source="out", output_dir="again"))
    for made in first, report(output_dir="again"):
        assert "generated problems" in made.methods and "generated problems" in str(made.notices)
        assert "paper_table1" not in made.tables


def test_a_dry_run_counts_both_calls_of_a_scratchpad(run, capsys):
    run(methods="scratchpad", dry_run=True)
    assert "m: 4 calls" in capsys.readouterr().out


def test_repeats_are_calls_of_their_own(run, server):
    assert run(repeats=3, max_samples=1).repeat.tolist() == [0, 1, 2] * 2
    assert len(server.calls) == 6


def test_a_dry_run_counts_the_calls_needs_no_key_and_writes_nothing(run, server, capsys):
    run(models=["openai/a"], base_url=None, dry_run=True)
    assert "4 to ask" in capsys.readouterr().out
    assert not server.calls and not Path("out").exists()


def test_concurrency_is_reached_at_once_and_never_passed(run, server):
    together = threading.Barrier(5, timeout=60)
    server.respond = lambda call: (len(server.calls) == 1 or together.wait(), "even")[1]
    assert run(max_samples=16, modalities=["text"], concurrency=5).score.notna().all()
    assert server.most_in_flight == 5


def test_a_throttled_run_slows_down_and_loses_no_trial(run, server):
    def two_at_a_time(call):
        if server.in_flight > 2:
            return Raw(429, headers={"retry-after": "0.05"})
        time.sleep(0.02)
        return "even"

    server.respond = two_at_a_time
    assert (
        run(max_samples=60, modalities=["text"], concurrency=16, max_retries=5).score.notna().all()
    )
    assert len(server.calls) < 150


def test_replies_in_flight_are_kept_when_the_run_is_stopped(run, server):
    together = threading.Barrier(4, timeout=60)

    def one_refusal(call):
        if len(server.calls) == 1:
            return "odd"
        if together.wait() == 0:
            return Raw(401)
        time.sleep(1)
        return "even"

    server.respond = one_refusal
    with pytest.raises(isokit.RunStopped):
        run(max_samples=9, modalities=["text"], concurrency=4)
    assert stored_texts().count("even") == 3 and len(server.calls) == 5


def test_a_dead_server_is_given_up_on_and_the_next_run_starts_with_the_rest(run, server):
    server.respond = Raw(503)
    assert run(max_samples=40, modalities=["text"], concurrency=1).score.isna().all()
    assert len(server.calls) == 16
    run(max_samples=40, modalities=["text"], concurrency=1)
    assert len({call.text for call in server.calls}) == 32


def test_replicas_share_replies_through_a_deployment_name(run):
    run(deployment="lab")
    with Loopback() as replica:
        assert run(deployment="lab", base_url=replica.url).score.notna().all()
        assert not replica.calls


def test_a_deployment_name_also_covers_the_url_in_the_environment(run, server, monkeypatch):
    sample = {"benchmark": "visreason", "tasks": ["class_1"], "deployment": "lab", "base_url": None}
    monkeypatch.setenv("BASE_URL", server.url)
    run(**sample)
    monkeypatch.setenv("BASE_URL", server.url + "/replica")
    assert len(run(**sample)) == len(server.calls) == 2


def test_a_drawn_image_is_kept_and_not_drawn_again(run, server, monkeypatch):
    run()
    monkeypatch.setattr(generators, "draw", None)
    run(models=["another"])
    sent = [data for call in server.calls for data in call.image_bytes]
    assert len(sent) == 4 and len(set(sent)) == len(list(Path("out/_store/images").iterdir())) == 2


def test_two_folders_merge_by_copying(run, server):
    run()
    run(models=["other"], output_dir="there")
    shutil.copytree("there/_store", "out/_store", dirs_exist_ok=True)
    assert len(run(models=["m", "other"])) == len(server.calls) == 8


def test_a_torn_last_line_is_skipped_and_other_damage_is_reported(run, server, report):
    run()
    (file,) = Path("out/_store/replies").iterdir()
    lines = file.read_bytes().splitlines(True)
    file.write_bytes(b"".join(lines) + lines[0][:-20])  # a kill, before its trial was linked
    assert not report().store.journal.damage
    file.write_bytes(b"".join([lines[0], b'{"half\n', *lines[2:]]))
    assert any(f"{file}, line 2 is damaged" in notice for notice in report().notices)
    assert run().score.notna().all() and len(server.calls) == 5


def test_a_store_from_a_later_release_is_not_misread(run):
    run()
    Path("out/_store/plans/later.jsonl").write_text('{"format": 99}\n')
    with pytest.raises(isokit.InputError, match="newer isokit"):
        isokit.load_results("out")


def test_any_text_survives_the_store_and_the_reports(run, server, report):
    server.respond = "a\u2028b\r\x00\ud83d 答案 \\boxed{even}"
    assert set(run().reply) == {"a\u2028b\r\x00\ufffd 答案 \\boxed{even}"}
    assert len(pd.read_csv(report().folder / "tables" / "trials.csv")) == 4


def test_a_scratchpad_solves_from_the_description_alone(run, server):
    server.respond = lambda call: "It looks like {{ 7*7 }} hills." if call.images else "even"
    values = {"methods": ["scratchpad", "combination"], "max_samples": 1, "judge_model": "none"}
    results = run(**values, concurrency=1)
    describe, solve, both = server.calls
    assert describe.images and "odd" not in describe.text
    assert not solve.images and "{{ 7*7 }} hills" in solve.text and "f(x)" not in solve.text
    assert both.images and "f(x)" in both.text
    assert results.modality.tolist() == ["image", "both"]
    run(**values)
    assert len(server.calls) == 3


def test_a_run_never_writes_over_the_reference_tools_replies(run, report, shared):
    log = shared / "isobench/published/gpt-5-nano/math_parity.json"
    Path("out/m").mkdir(parents=True)
    shutil.copyfile(log, "out/m/math_parity.json")
    run()
    assert len(report().results) == 4
    assert [f.read_bytes() for f in Path("out/_store/originals").glob("*/m/*")] == [
        log.read_bytes()
    ]


def test_names_that_look_alike_get_a_folder_each_and_stay_inside(run, report):
    for name in ("a/b", "a_b", "../up", "_store"):
        run(models=[name], max_samples=1)
    report()
    assert len(list(Path("out").glob("*/math_parity.json"))) == 4
    assert [path.name for path in Path().iterdir()] == ["out"]
    assert not Path("out/_store/math_parity.json").exists()


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        (r"\boxed{7}. To check this, take the", 7),
        ("Answer: 1", None),
        ("Let us add up the paths. So the flow is 3. Next we", None),
        ("", None),
    ],
)
def test_a_cut_off_reply_counts_only_a_whole_stated_answer(run, server, text, answer):
    server.respond = Said(text, cut_off=True)
    (trial,) = run(tasks=["graph_maxflow"], modalities=["text"], max_samples=1).itertuples()
    assert (trial.status, trial.answer) == ("truncated", answer)


def test_a_task_a_model_and_a_scorer_can_come_from_a_module():
    Path("my_parts.py").write_text(
        "import isokit\n"
        "task = isokit.Task('echo', [isokit.Problem('p', 'Say it.', 'x', {'note': 'four'})])\n"
        "def model(request): return request.text.split()[0]\n"
        "def scorer(problem, reply): return len(reply.text) / 8\n"
    )
    parts = {"tasks": "my_parts:task", "models": "my_parts:model", "scorer": "my_parts:scorer"}
    assert isokit.run(output_dir="out", **parts)[["reply", "score"]].values.tolist() == [
        ["four", 0.5]
    ]
    isokit.judge(isokit.Settings(output_dir="out"))
    assert isokit.load_results("out").score.tolist() == [0.5]
