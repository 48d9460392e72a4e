"""MathVerse, MMMU-Pro and SEAM."""

import io
import json
import re
from pathlib import Path

import pandas as pd
from PIL import Image

import isokit


def picture(red):
    Image.new("RGB", (30, 30), (red, 0, 0)).save(buffer := io.BytesIO(), "PNG")
    return {"bytes": buffer.getvalue(), "path": None}


def test_mathverse_runs_in_six_views_each_against_text_dominant(shared, run, server, report):
    server.respond = lambda call: r"\boxed{B}" if call.images else r"\boxed{121\pi\text{ cm}^2}"
    data = shared / "others/mathverse"
    results = run(benchmark="mathverse", data=data, tasks=[], max_samples=None)
    assert results.groupby("view").size().tolist() == [61] * 6
    right = results[results.score == 1].groupby("view").problem.agg(set)
    assert right["Text Only"] == {"63"} and right["Vision Only"] == right["Text Lite"] >= {"43"}
    assert all(
        call.text.count("Choices:") <= 1 and "Options:" not in call.text for call in server.calls
    )
    gap = isokit.gap_table(results, "meta_subject", image_view="Vision Only")
    assert (gap.pairs + gap.unjudged).sum() == 61 and set(gap.text_view) == {"Text Only"}
    tables = report(benchmark="mathverse").tables
    assert tables["gaps"].data.image_view.tolist() == ["Vision Only"]
    assert tables["contrasts"].data.contrast.iloc[-1] == "Vision Only minus Text Dominant"


def test_mathverse_reads_every_published_text_only_row(shared):
    file = shared / "others/mathverse/testmini_text_only.json"
    (task,) = isokit.load_tasks("mathverse", str(file))
    kinds = pd.Series([problem.kind for problem in task.problems]).value_counts()
    assert kinds["choice"] + kinds["multi_choice"] == 436 and kinds.sum() == 788


def test_mmmu_pro_pairs_its_two_configs_and_letters_are_positions(shared, run, server, report):
    lines = (shared / "others/mmmu-pro/gpt-4o_standard_cot.jsonl").read_text().splitlines()
    rows = pd.DataFrame(map(json.loads, lines)).drop(
        columns=["response", "pred_indexs", "if_right"]
    )
    rows = rows[rows.options.str.fullmatch(r"\['[B-Z]'(, '[A-Z]')+\]")][:6]
    for name in ("standard (10 options)", "standard (4 options)", "vision"):
        Path("pro", name).mkdir(parents=True)
        table = rows.assign(image_1=[picture(1)] * 6, image_2=None)
        if name == "vision":
            table = rows[["id", "options", "answer", "subject"]].assign(image=[picture(2)] * 6)
        table.to_parquet(f"pro/{name}/test-0.parquet")
    server.respond = "Answer: A"
    results = run(benchmark="mmmu_pro", data="pro", tasks=[], max_samples=None)
    assert results.score.tolist() == (rows.answer == "A").tolist() * 2 and results.score.any()
    assert sum("Options:\nA. " in call.text for call in server.calls) == 6
    row = report().tables["contrasts"].data.iloc[0]
    assert (row.contrast, row.pairs) == ("standard minus vision", 6)


def test_seam_runs_in_three_views_with_a_task_for_each_split(run, server, report):
    rows = [
        {"task": task, "domain": domain, "index": n, "question_type": "q", "question": "How many?"}
        | {"notation": f"count {n}", "notation_type": "FEN", "correct_answer": str(n)}
        | {f"option_{letter}": str(place) for place, letter in enumerate("abcd")}
        | {"correct_idx": n, "image": picture(n)}
        for task, domain in (("puzzle", "chess"), ("notes", "music"))
        for n in range(4)
    ]
    pd.DataFrame(rows).to_parquet("seam.parquet")
    server.respond = lambda call: "ABCD"[int((re.search(r"count (\d)", call.text) or "00")[1])]
    results = run(benchmark="seam", data="seam.parquet", tasks=[], max_samples=None)
    assert results.groupby("view").score.mean().to_dict() == {
        "both": 1,
        "image": 0.25,
        "notation": 1,
    }
    assert [name for name in results if name.startswith("meta_")] == [
        "meta_question_type",
        "meta_notation_type",
    ]
    gaps = isokit.gap_table(results, "domain")
    assert gaps[["group", "gap", "agreement"]].values.tolist() == [
        ["chess", 0.75, 0.25],
        ["music", 0.75, 0.25],
    ]
    assert report().tables["contrasts"].data.difference.tolist() == [0] * 3 + [0.75] * 3
    assert set(run(benchmark="seam", data="seam.parquet", tasks="notes").task) == {"notes"}
