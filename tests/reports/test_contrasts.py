"""Any two conditions, checkpoints, and a baseline."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import stored_calls, sums
from frames import trials
from legible import faults

import isokit
from isokit.pages import page
from isokit.reports import stats


def test_a_contrast_has_a_row_for_each_model_and_uses_pairs_only():
    results = pd.concat(
        [
            trials("a", latex=[1, 1, 1, "failed"], image=[0, 0, 1, 1]),
            trials("b", latex=[1, 0, 0, 0], image=[1, 0, 0, 0]),
        ]
    )
    table = isokit.contrast(results, {"view": "latex"}, {"view": "image"})
    assert table[["model", "pairs", "a", "unpaired"]].values.tolist() == [
        ["a", 3, 1, 1],
        ["b", 4, 0.25, 0],
    ]
    gaps = isokit.gap_table(results, "all")
    for ours, theirs in (("difference", "gap"), ("low", "low"), ("p", "p")):
        assert table[ours].tolist() == pytest.approx(gaps[theirs].tolist())
    (row,) = isokit.contrast(results, {"model": "a"}, {"model": "b"}, measure="gap").itertuples()
    assert (row.model, row.pairs, row.difference) == ("a minus b", 3, pytest.approx(2 / 3))
    with pytest.raises(isokit.InputError, match=r"several views .* Name the column view"):
        isokit.contrast(results, {"model": "a"}, {"model": "b"})
    with pytest.raises(isokit.InputError, match='Did you mean "latex"'):
        isokit.contrast(results, {"view": "latx"}, {"view": "image"})


def test_a_difference_of_gaps_may_be_two():
    a, b = [1] * 30, [0] * 30
    results = pd.concat([trials("a", latex=a, image=b), trials("b", latex=b, image=a)])
    row = isokit.contrast(results, {"model": "a"}, {"model": "b"}, measure="gap").iloc[0]
    assert row.difference == 2 and 1.5 < row.low < row.high == 2


@pytest.mark.parametrize("shares", [(0.9, 0.6, 0.9, 0.8), (0.5,) * 4, (0.98, 0.95, 0.98, 0.9)])
def test_the_interval_for_a_difference_of_gaps_covers_about_95_percent_at_75_problems(shares):
    scores = np.random.default_rng(0).random((4000, 75, 4)) < shares
    signs = np.array([1, -1, -1, 1])
    ends = np.array([stats.paired_interval(each @ signs, 2) for each in scores])
    covered = (ends[:, 0] <= shares @ signs) & (shares @ signs <= ends[:, 1])
    assert 0.935 <= covered.mean() <= 0.97


def counting(count):
    problems = [
        isokit.Problem(p.id, p.question, p.truth, {**p.views, "image": [page(p.id)]}, "integer")
        for p in sums(count).problems
    ]
    return isokit.Task("sums", problems)


def test_ten_checkpoints_give_one_curve_and_a_contrast_of_gaps(report):
    sizes = []

    def checkpoint(step):
        def answer(requests):
            sizes.append(len(requests))
            numbers = [int(re.search(r"is (\d+)", request.text)[1]) for request in requests]
            pairs = zip(numbers, requests, strict=True)
            return [str(2 * n if n < step or not request.images else -1) for n, request in pairs]

        return {"model": isokit.batched(answer, 4), "name": f"s{step}", "tags": {"step": step}}

    models = [checkpoint(step) for step in np.arange(10)]
    results = isokit.run(models=models, tasks=[counting(10)], output_dir="out")
    assert max(sizes) == 4 and sum(sizes) == 200
    figure = isokit.figures.checkpoints(results)
    (gap,) = (line for line in figure.axes[0].lines if line.get_label() == "gap")
    assert gap.get_ydata() == pytest.approx(range(100, 0, -10))
    assert not faults(figure)
    row = isokit.contrast(results, {"tag_step": 9}, {"tag_step": 0}, measure="gap").iloc[0]
    assert row.difference == pytest.approx(-0.9)

    isokit.run(models=[models[0] | {"tags": {"step": -1}}], tasks=[counting(10)], output_dir="out")
    assert sum(sizes) == 200 and isokit.load_results("out").tag_step.min() == -1
    asked = [{"a": {"tag_step": 9, "view": "image"}, "b": {"tag_step": 5, "view": "image"}}]
    made = report(baseline="s0", contrasts=asked)
    assert made.tables["contrasts"].data.difference.tolist()[:3] == pytest.approx([0.4, -0.1, -0.2])
    assert (
        set(made.tables["models"].data.b) == {"s0"} and len(made.tables["checkpoints"].data) == 10
    )
    assert not faults(isokit.figures.contrasts(made.tables["contrasts"].data))


def test_a_contrast_that_names_nothing_of_the_run_stops_it_before_any_call(run, server):
    with pytest.raises(isokit.InputError, match='no run here has the method "cot"'):
        run(contrasts=[{"a": {"method": "cot"}, "b": {"method": "direct"}}])
    with pytest.raises(isokit.InputError, match='contrasts, "b": Field required'):
        run(contrasts=[{"a": {"method": "cot"}}])
    assert not server.calls


def test_visreason_compares_cot_with_nocot_but_not_in_classes_that_lack_a_judge(
    run, server, report
):
    results = run(
        benchmark="visreason", tasks=[], methods="cot nocot", max_samples=1, judge_model="none"
    )
    table = report().tables["contrasts"].data.set_index("group")
    unjudged = set(results.task[results.status == "unjudged"])
    assert unjudged and not table.pairs[list(unjudged)].any() and table.pairs["All"] >= 2
    assert (table.p[list(unjudged)] == 1).all()


@pytest.mark.local_model
def test_a_model_in_memory_is_asked_again_only_when_its_weights_change():
    transformers = pytest.importorskip("transformers")
    name = "HuggingFaceTB/SmolVLM-256M-Instruct"
    processor = transformers.AutoProcessor.from_pretrained(name, do_image_splitting=False)
    network = transformers.AutoModelForImageTextToText.from_pretrained(
        name, dtype="float32"
    ).train()

    def calls():
        model = isokit.in_memory(network, processor, max_tokens=3)
        results = isokit.run(models=[model], tasks=[sums(2)], output_dir="out")
        assert results.score.notna().all() and network.training
        return len(stored_calls())

    assert (calls(), calls()) == (2, 2)
    next(network.parameters()).data += 0.001
    assert calls() == 4


def test_a_model_is_never_compared_with_itself():
    results = pd.concat([trials(name, image=[1, 0]) for name in "abc"])
    table = isokit.contrast(results, {"view": "image"}, {"model": "b"})
    assert table.model.tolist() == ["a minus b", "c minus b"]
    with pytest.raises(isokit.InputError, match="the same trials"):
        isokit.contrast(results, {"model": "b"}, {"model": "b"})


@pytest.mark.parametrize(
    ("change", "pairs"),
    [
        ({"row": [2, 1, 0]}, 3),
        ({"question": ["Another?", "Which?", "Which?"]}, 0),
        ({"truth": ["odd", "even", "even"]}, 0),
        ({"imported": True, "question": ""}, 3),
        ({"imported": True, "truth": ["odd", "even", "even"]}, 0),
        ({"imported": True, "problem": ["x", "y", "z"]}, 3),
        ({"imported": True, "problem": ["x", "y", "z"], "question": "Another?"}, 0),
    ],
)
def test_two_models_problems_are_matched_in_one_way(change, pairs):
    a, b = (trials(m, image=[1, 0, 1]).assign(question="Which?", imported=False) for m in "ab")
    results = pd.concat([a, b.assign(**change)])
    assert isokit.contrast(results, {"model": "a"}, {"model": "b"}).pairs.tolist() == [pairs]
    assert sum(isokit.compare_models(results).get("pairs", ())) == pairs


def tagged(*tags, sizes=()):
    sizes = sizes or [4] * len(tags)
    return pd.concat(
        trials(f"m{n}", latex=[1] * size, image=[0] * size)
        .assign(**own)
        .rename(columns={name: f"tag_{name}" for name in own})
        for n, (own, size) in enumerate(zip(tags, sizes, strict=True))
    )


@pytest.mark.parametrize(
    ("steps", "name", "values", "series"),
    [
        ([1, 3, 2, 4], "run", "aabb", 2),
        ([1, 3, 2, 4], "seed", [1, 1, 2, 2], 2),
        ([1, 2, 1, 2], "seed", [1, 1, 2, 2], 2),
        ([1, 2, 3, 4], "epoch", [1, 1, 2, 2], 1),
        ([1, 2, 1, 2], "epoch", [1, 2, 1, 2], 1),
        ([1, 2, 3, 4], "loss", [3.1, 2.2, 2.4, 1.9], 1),
        ([1, 2, 3, 4], "path", "abcd", 1),
    ],
)
def test_only_a_tag_that_tells_runs_apart_makes_series(steps, name, values, series):
    results = tagged(*({"step": s, name: v} for s, v in zip(steps, values, strict=True)))
    assert isokit.checkpoint_table(results, "step").series.nunique() == series


def test_a_small_checkpoint_that_cuts_the_others_is_told_of():
    results = tagged({"step": 1}, {"step": 2}, sizes=[50, 2])
    assert (
        "Only the 2 pairs that every model has"
        in isokit.figures.checkpoints(results).get_supxlabel()
    )
    with pytest.raises(isokit.InputError, match="share no pair"):
        isokit.figures.checkpoints(results.assign(problem=results.problem + results.model))
