"""The files of other harnesses, as one flat table of replies."""

from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT

import isokit
from isokit.loaders import replies


def read(data, **columns):
    return replies.read(isokit.Selection(data, columns=columns), {})


def test_a_reply_that_is_logged_under_two_filters_counts_once():
    log = str(ROOT / "tests/cases/new/20250101_samples_sums.jsonl")
    for more in ({}, {"filter": "strcit"}):
        with pytest.raises(isokit.InputError, match=r"flexible.*strict.*columns: \{filter: "):
            read(log, verdict="exact_match", **more)
    for name, verdict in (("strict", 0), ("flexible", 1)):
        items = read(log, verdict="exact_match", filter=name).trials
        assert [(item.reply.text, item.verdict.score) for item in items] == [
            (f"It is {n}.", verdict) for n in (3, 4, 5)
        ]


def test_a_column_named_filter_in_a_plain_table_is_metadata():
    table = pd.DataFrame({"answer": [1, 2], "reply": "1", "filter": ["blur", "noise"]})
    assert [item.problem.meta["filter"] for item in read(table).trials] == ["blur", "noise"]


@pytest.mark.parametrize(
    "cells",
    [
        *({"reply": empty} for empty in (None, float("nan"), "", " \n", [], [""])),
        {"reply": "Failed to obtain answer via API."},
        {"reply": "4", "error": "timeout"},
    ],
)
def test_an_empty_reply_or_a_logged_error_is_a_failed_call_with_no_verdict(cells):
    (item,) = read(pd.DataFrame([{"answer": 4, "verdict": 0} | cells])).trials
    assert item.reply.error and not item.reply.text and item.verdict is None


def test_options_in_numbered_columns_are_kept():
    row = {"choice_1": "cat", "choice_2": "dog", "answer": "B", "reply": "dog"}
    assert read(pd.DataFrame([row])).trials[0].problem.truth == "dog"


@pytest.mark.parametrize(
    ("file", "model", "task"),
    [
        ("llava_v1.5_7b_MMStar", "llava_v1.5_7b", "MMStar"),
        ("GPT4o_MMBench_DEV_EN", "GPT4o", "MMBench_DEV_EN"),
        ("GPT4o_MINI_MMBench_DEV_EN_V11_openai_result", "GPT4o_MINI", "MMBench_DEV_EN_V11"),
        ("GPT4o_MINI_POPE", "GPT4o_MINI", "POPE"),
        ("InternVL2_5-8B_AI2D_TEST_NO_MASK", "InternVL2_5-8B", "AI2D_TEST_NO_MASK"),
        ("Claude3-5V_Sonnet_SEEDBench2_Plus", "Claude3-5V_Sonnet", "SEEDBench2_Plus"),
        ("qwen_chat_MathVerse_MINI_Vision_Only", "qwen_chat", "MathVerse_MINI_Vision_Only"),
        ("idefics2_8b_BLINK_exact_matching_result", "idefics2_8b", "BLINK"),
        ("my_net/my_net_own_set", "my_net", "own_set"),
    ],
)
def test_the_name_of_a_vlmevalkit_file_gives_its_model_and_data_set(file, model, task):
    Path(file).parent.mkdir(exist_ok=True)
    pd.DataFrame([{"index": 0, "answer": "yes", "prediction": "no"}]).to_excel(f"{file}.xlsx")
    (item,) = read(f"{file}.xlsx").trials
    assert (item.model, item.task, item.view) == (model, task, "image")


def test_mmmu_pros_two_files_are_two_views_of_one_model_and_task(shared):
    standard, vision = (
        read(str(shared / f"others/mmmu-pro/gpt-4o_{view}_cot.jsonl")).trials
        for view in ("standard", "vision")
    )
    assert {(item.model, item.task, item.view, item.modality) for item in standard + vision} == {
        ("gpt-4o_cot", "mmmu_pro", "standard", "image"),
        ("gpt-4o_cot", "mmmu_pro", "vision", "image"),
    }
    subjects = [
        {i.problem.id: i.problem.meta["subject"] for i in own} for own in (standard, vision)
    ]
    assert subjects[0] == subjects[1] and len(subjects[0]) == 1730


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_what_inspect_left_unscored_invalidated_or_undone_has_no_verdict(suffix):
    pytest.importorskip("inspect_ai")
    from inspect_ai import log
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import Score

    def sample(name, score, epoch=1, **more):
        output = ModelOutput.from_content("m", "grey")
        asked = {"input": "Which colour?", "target": ["grey", "gray"]}
        return log.EvalSample(
            id=name, epoch=epoch, output=output, scores={"s": score}, **asked, **more
        )

    right = Score(value="C")
    samples = [
        sample("scored", right),
        sample("unscored", Score.unscored()),
        sample("invalid", right, invalidation=log.ProvenanceData(author="someone")),
        sample("scored", Score(value="I"), epoch=2),
    ]
    spec = log.EvalSpec(
        created="2026-01-01T00:00:00",
        task="colours",
        model="lab/m",
        dataset=log.EvalDataset(),
        config=log.EvalConfig(),
    )
    whole = log.EvalLog(status="cancelled", eval=spec, samples=samples, invalidated=True)
    log.write_eval_log(whole, str(Path(f"log.{suffix}").absolute()))
    found = read(f"log.{suffix}")
    outcomes = {}
    for item in found.trials:
        outcome = item.verdict.score if item.verdict else bool(item.reply.error)
        outcomes.setdefault(item.problem.id, []).append(outcome)
        assert item.problem.truth == ["grey", "gray"]
        assert (item.verdict is None) == (item.problem.id != "scored")
    assert outcomes == {"scored": [1, False], "unscored": [False, True], "invalid": [True, True]}
    assert '"cancelled"' in found.notices[0] and "invalidated" in found.notices[1]
