"""The commands as a user runs them: a real process, papermill and a real kernel."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from conftest import KEY, ROOT, command, files_with, in_form, read_json
from loopback import Raw
from problems import THOROUGH, published

import isokit
from isokit.cli import main


def test_eval_runs_the_real_problems_and_a_second_run_makes_no_call(shared, server):
    """All 1,887 with ISOKIT_THOROUGH=1. Drawing them takes minutes."""
    rows, calls = (384, 2 * 1887 - 150) if THOROUGH else (10, 2 * 100 - 20)  # science has no image
    even = sum(row["label"] == "even" for row in published(shared, "math_parity")[:rows])
    out, server.respond = Path("results {a} b"), in_form
    line = [
        "eval",
        "--data",
        shared / "isobench/rows",
        "--base-url",
        server.url,
        "--model",
        "org/m",
    ]
    line += ["--api-key", KEY, "--output-dir", out, "--long-prompts", "--save-detailed-results"]
    line += ["--max-samples", rows]
    done = command(*line)
    assert done.returncode == 0, done.stderr
    assert len(server.calls) == calls
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}" and not files_with(KEY, out)
    assert re.search(rf"Parity +{rows}( +{100 * even / rows:.1f}){{2}}", done.stdout)
    assert {path.name for path in out.iterdir()} >= {
        *("table1_report.csv", "table1_comprehensive_report.csv", "task_breakdown_report.csv"),
        *("models_detailed_comparison_radar.png", "models_macro_comparison_radar.png"),
        *("isobench_evaluation.log", "detailed_results.json"),
    }
    assert {path.name for path in (out / "org_m").iterdir()} == {
        *(path.with_suffix(".json").name for path in (shared / "isobench/rows").iterdir()),
        *("evaluation_summary.json", "individual_report.csv"),
        *("org_m_detailed_radar.png", "org_m_macro_radar.png"),
    }
    ours = read_json(out / "org_m/math_parity.json")[0]
    theirs = read_json(shared / "isobench/published/gpt-5-nano/math_parity.json")[0]
    assert list(pd.json_normalize(ours)) == list(pd.json_normalize(theirs))
    assert ours["evaluation"]["prompt_type"] == "long" and len([*out.glob("receipts/*.ipynb")]) == 4
    assert command(*line, "--no-radar-plots").returncode == 0 and len(server.calls) == calls


def test_run_takes_changes_exits_1_on_a_failed_call_and_saves_no_key(server):
    Path("p.yaml").write_text(
        f"models: [claude-x]\napi_key: {KEY}\nmax_retries: 0\nradar_plots: no"
    )
    server.respond = lambda call: Raw(400, {"error": {"message": KEY}}) if call.images else "even"
    done = command("run", "p.yaml", "-p", "tasks", "[math_parity]", "-p", "max_samples", "2")
    assert done.returncode == 1 and "Failed, and so in no number: 2 calls" in done.stdout
    assert KEY in str(server.calls[0].headers)
    assert not files_with(KEY, "results/p") and KEY not in done.stdout + done.stderr


def test_a_command_takes_every_method_that_generated_problems_allow(server):
    values = {"models": ["m"], "base_url": server.url, "max_samples": 4, "figures": False}
    values |= {"tasks": ["math_parity", "chemistry"]}
    server.respond = in_form
    usable = isokit.applicable_methods(isokit.Settings(**values))
    assert {"swapped", "conflict", "shuffled"} <= set(usable)
    Path("p.yaml").write_text(json.dumps(values | {"methods": usable}))
    done = command("run", "p.yaml")
    assert done.returncode == 0, done.stderr
    results = isokit.load_results("results/p")
    assert set(results.method) == set(usable) and results.score.notna().all()


def test_a_refused_key_gets_one_message_and_no_table(server):
    server.respond = Raw(401)
    done = command("eval", "--data", "generated", "--base-url", server.url)
    assert done.returncode == 1 and "API key was refused" in done.stderr
    assert "Traceback" not in done.stderr and not list(Path().rglob("*.csv"))


def test_aggregate_reads_a_folder_of_the_reference_tool_in_place(shared):
    log = (shared / "isobench/published/gpt-5-nano/chemistry.json").read_bytes()
    for model in "ab":
        Path("isobench_results", model).mkdir(parents=True)
        Path("isobench_results", model, "chemistry.json").write_bytes(log)
    done = command("aggregate", "--models", "b", "--include-task-breakdown", "--no-radar-plots")
    assert done.returncode == 0, done.stderr
    assert Path("isobench_results/task_breakdown_report.csv").read_text().splitlines() == [
        "Model,Task,Text Accuracy,Image Accuracy,Gap,Total Samples,Correct Samples,Overall "
        "Accuracy",
        "b,chemistry,97.3%,90.7%,6.7%,150,141,94.0%",
    ]
    assert Path("isobench_results/b/chemistry.json").read_bytes() == log
    assert not list(Path().rglob("*_radar.png"))


def test_infer_and_judge_work_as_the_reference_tools_do(server, monkeypatch):
    assert main(["generate", "--tasks", "visreason", "--n", "1", "--output-dir", "."]) == 0
    server.respond = lambda call: "true" if call.body["model"] == "j" else r"\boxed{[1, 2, 30, 40]}"
    done = command("infer", "m", "cot", "--host", "127.0.0.1", "--port", server.server_port)
    assert done.returncode == 0, done.stderr
    assert len(list(Path("results/m_cot").iterdir())) == len(server.calls) == 10
    monkeypatch.setenv("BASE_URL", server.url)
    done = command("judge", "j", "results/m_cot")
    assert done.returncode == 0 and "under the reference protocol" in done.stdout
    assert read_json("results/m_cot/summary.json")["average"] == pytest.approx(0.8)
    assert len(isokit.load_results("results/m_cot")) == 10 and len(server.calls) == 18


def test_one_params_file_rebuilds_the_papers_figures_with_no_key():
    done = command(
        "run", ROOT / "params/paper_figures.yaml", env=os.environ | {"HF_HUB_OFFLINE": "1"}
    )
    assert done.returncode == 0 and "50.2" in done.stdout, done.stderr
    for name in ("figures/paper_radars.pdf", "tables/paper_table1.tex", "tables/paper_methods.md"):
        assert Path("results/paper/bundle", name).stat().st_size


def test_generate_writes_a_data_folder_and_never_over_another():
    line = ["generate", "--tasks", "graph_maxflow", "--n", "3", "--level", "2", "--output-dir", "d"]
    assert [main([*line, "--seed", seed]) for seed in "445"] == [0, 0, 2]
    (saved,), (fresh,) = (
        isokit.load_tasks(data="d"),
        isokit.load_tasks(tasks=["graph_maxflow"], max_samples=3, seed=4, level=2),
    )
    for ours, theirs in zip(saved.problems, fresh.problems, strict=True):
        assert replace(ours, views={}, facts={}) == replace(theirs, views={}, facts={})
        assert {**ours.facts, "sample": None} == {**theirs.facts, "sample": None}
        assert ours.views["image"][0].load() == theirs.views["image"][0].load()
        assert {**ours.views, "image": None} == {**theirs.views, "image": None}


def test_init_copies_the_notebooks_and_keeps_edited_ones():
    Path("study/params").mkdir(parents=True)
    Path("study/params/quickstart.yaml").write_text("mine")
    assert main(["init", "study"]) == 0
    assert Path("study/params/quickstart.yaml").read_text() == "mine"
    assert json.loads(Path("study/notebooks/01_inference.ipynb").read_text())["cells"]


def test_importing_isokit_loads_no_heavy_library():
    code = "import sys, isokit, isokit.cli.commands; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {
        "openai",
        "anthropic",
        "google.genai",
        "torch",
        "pandas",
        "datasets",
        "matplotlib",
    }


def test_no_headers_value_reaches_a_receipt(server):
    options = {"extra_headers": {"X-Team": "made-up-team-secret"}}
    values = {"models": ["m"], "base_url": server.url, "tasks": ["math_parity"], "max_samples": 1}
    Path("p.yaml").write_text(json.dumps(values | {"options": options, "figures": False}))
    assert command("run", "p.yaml").returncode == 0
    assert server.calls[0].headers["x-team"] == "made-up-team-secret"
    assert not files_with("made-up-team-secret", "results/p")


@pytest.mark.parametrize(("flags", "is_first"), [([], True), (["--random-rows"], False)])
def test_eval_takes_the_first_rows_as_the_reference_tool_does(shared, server, flags, is_first):
    line = ["eval", "--data", str(shared / "isobench/rows"), "--tasks", "chemistry", *flags]
    assert main([*line, "--base-url", server.url, "--max-samples", "3", "--no-figures"]) < 2
    assert (set(isokit.load_results("isobench_results").row) == {0, 1, 2}) == is_first
