"""Every notebook under plain papermill, and the real local model."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from conftest import ROOT, command, read_json, stored_calls

import isokit
from isokit.models.catalog import QUICKSTART_MODEL


def papermill(name, *parameters):
    line = [sys.executable, "-m", "papermill", ROOT / f"notebooks/{name}.ipynb", f"{name}.ipynb"]
    return subprocess.run([*line, *parameters], capture_output=True, text=True, timeout=600)


def outputs(name):
    return [o for cell in nbformat.read(f"{name}.ipynb", 4).cells for o in cell.get("outputs", ())]


@pytest.mark.local_model
def test_every_notebook_runs_in_order_on_the_real_local_model(server):
    smaller = {
        "01_inference": "{tasks: [math_parity, chemistry, graph_maxflow], max_tokens: 16}",
        # test_methods.py puts every method to the real model.
        "06_diagnose": f"{{models: [m], base_url: '{server.url}'}}",
    }
    for notebook in sorted((ROOT / "notebooks").glob("*.ipynb")):
        done = papermill(
            notebook.stem, "-p", "max_samples", "1", "-y", smaller.get(notebook.stem, "{}")
        )
        assert done.returncode == 0, done.stderr[-3000:]
    results = isokit.load_results("results/quickstart")
    assert len(results) == 6 and set(results.model) == {QUICKSTART_MODEL}
    assert results.score.notna().all() and (results.status == "answered").sum() >= 4
    assert sum("image/png" in output.get("data", {}) for output in outputs("04_figures")) >= 3
    printed = "".join(output.get("text", "") for output in outputs("04_figures"))
    assert "Chance" in printed and "results/quickstart/bundle/report.html" in printed
    own = isokit.load_results("results/quickstart/extend").groupby("model").score
    assert own.count().to_dict() == {"blob_counter": 16, QUICKSTART_MODEL: 8}
    assert own.mean()["blob_counter"] == 1
    diagnosed = isokit.load_results("results/quickstart/diagnose")
    assert set(diagnosed.method) == {
        *("direct", "combination", "scratchpad", "transcribe"),
        *("blind", "typeset", "dropped"),
    }
    assert not diagnosed.error.any() and diagnosed.variant.nunique() == 3
    assert isokit.load_results("results/robustness").variant.nunique() == 3


@pytest.mark.local_model
def test_the_local_model_sees_each_image_of_a_batch_and_answers_as_it_does_alone():
    from PIL import Image

    for colour in ("red", "blue"):
        Image.new("RGB", (64, 64), colour).save(f"{colour}.png")
    rows = ["What colour is this image?,red,red.png", "Look well. What colour is it?,blue,blue.png"]
    Path("q.csv").write_text("\n".join(["question,answer,image", *rows]))
    results = isokit.run(data="q.csv", output_dir="out")
    assert results.served_by.str.fullmatch("revision [0-9a-f]{40}").all()
    assert [truth in reply.lower() for truth, reply in results[["truth", "reply"]].values] == [
        True
    ] * 2
    assert len({call["seconds"] for call in stored_calls()}) == 1, "they were one batch"
    alone = isokit.run(data="q.csv", output_dir="alone", options={"batch_size": 1})
    assert alone.reply.equals(results.reply) and alone.input_tokens.equals(results.input_tokens)


@pytest.mark.local_model
def test_the_visreason_sample_runs_to_figures_on_the_local_model_with_a_judge(server):
    server.respond = "false"
    changes = {
        "tasks": "class_1 class_8",
        "max_samples": 1,
        "max_tokens": 8,
        "judge_model": "openai/j",
    }
    flags = [word for name, value in changes.items() for word in ("-p", name, value)]
    Path(".env").write_text("OPENAI_API_KEY=made-up")
    done = command("run", ROOT / "params/visreason_sample.yaml", *flags)
    assert "not the benchmark" in done.stdout, done.stderr
    results = isokit.load_results(top := Path("results/visreason_sample"))
    # A reply that the cap of 8 tokens cuts off has no score.
    assert not results.error.any() and done.returncode == results.score.isna().any()
    assert [read_json(path)["protocol"] for path in top.glob("*/summary.json")] == ["corrected"] * 2
    drawn = sorted(path.stem.partition("_local")[0] for path in top.glob("bundle/figures/*.png"))
    boxes = ["boxes"] * results.dropna(subset=["convention", "score"]).method.nunique()
    assert drawn == [*boxes, "contrasts", "heat_map", "outcomes", "visreason_classes"]


@pytest.mark.local_model
def test_a_local_model_that_does_not_load_is_bad_input():
    Path("empty").mkdir()
    with pytest.raises(isokit.InputError, match="local/empty cannot be loaded"):
        isokit.run(models=["local/empty"], max_samples=1, modalities=["text"], output_dir="out")


def test_a_misspelt_parameter_stops_the_notebook_before_any_call(server):
    done = papermill("01_inference", "-p", "base_url", server.url, "-p", "limt", "5")
    assert done.returncode and not server.calls
    (error,) = (output for output in outputs("01_inference") if output.output_type == "error")
    assert len(error.traceback) == 1 and 'Did you mean "max_samples"' in error.traceback[0]


def test_a_notebook_gives_the_same_result_as_a_script(server, run):
    values = {"base_url": server.url, "models": "m", "tasks": "math_parity", "max_samples": "2"}
    flags = [word for name, value in values.items() for word in ("-p", name, value)]
    for name in ("01_inference", "02_judging"):
        assert papermill(name, *flags).returncode == 0
    ours, theirs = isokit.load_results("results/quickstart"), run()
    own = ["image", "seconds", "reply_id"]
    pd.testing.assert_frame_equal(ours.drop(columns=own), theirs.drop(columns=own))
