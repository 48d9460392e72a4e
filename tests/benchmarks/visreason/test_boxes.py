"""Box scores under both protocols, and coordinate conventions."""

import itertools
import json
from pathlib import Path

import pytest
from conftest import command, read_json
from hypothesis import given
from hypothesis import strategies as st
from legible import written_figures
from PIL import Image
from records import data_folder, record, results_file

import isokit
from isokit.benchmarks.visreason.scoring import score_boxes
from isokit.scorers.boxes import best_assignment, iou, share_found
from isokit.scorers.conventions import Convention


def scored(reply, truth, size=(800, 400), convention="pixels", protocol="corrected", images=()):
    problem = isokit.Problem("p", "", truth, kind="boxes", facts={"size": size})
    return score_boxes(
        problem, isokit.Reply(reply, images=images), protocol, Convention.parse(convention)
    )


@pytest.mark.parametrize(
    ("reply", "convention", "size", "pixels"),
    [
        ("(100,200),(500,600)", "0-1000", (800, 400), [80, 80, 400, 240]),
        ("[10, 20, 50, 60]", "resized:1120", (2240, 1120), [20, 40, 100, 120]),
        ("[10, 20, 50, 60]", "resized:1120x560", (2240, 1120), [20, 40, 100, 120]),
        ("[200, 100, 600, 500]", "0-1000 yx", (800, 400), [80, 80, 400, 240]),
        ("[0.1, 0.2, 0.5, 0.6]", "0-1", (800, 400), [80, 80, 400, 240]),
        ("[0, 0, 406, 196]", "resized:qwen2.5", (800, 400), [0, 0, 400, 200]),  # seen at 812 x 392
        ("[10, 20, 50, 60]", "resized:claude", (3136, 1568), [20, 40, 100, 120]),
        ("[10, 20, 50, 60]", "resized:claude", (2184, 2184), [20, 40, 100, 120]),  # 39 x 39 patches
        ("[10, 20, 50, 60]", "resized:claude-large", (1900, 1900), [10, 20, 50, 60]),
    ],
)
def test_a_declared_convention_gives_pixels(reply, convention, size, pixels):
    verdict = scored(reply, [pixels], size, convention)
    assert verdict.answer == [pytest.approx(pixels)] and verdict.score == 1


def test_pixels_of_an_image_that_we_scaled_down_are_scaled_back():
    images = [{"size": (2240, 1120), "sent": (1120, 560)}]
    assert scored("[10, 20, 50, 60]", [[0, 0, 1, 1]], (2240, 1120), images=images).answer == [
        [20, 40, 100, 120]
    ]


def test_the_declared_convention_counts_even_when_another_would_hit():
    assert scored("[100, 200, 500, 380]", [[100, 200, 500, 380]], convention="0-1000").score == 0


@pytest.mark.parametrize(
    ("model", "convention"),
    [
        ("gemini/gemini-3.8-flash", "0-1000 yx"),
        ("Qwen/Qwen2-VL-7B", "0-1000"),
        ("Qwen/Qwen2.5-VL-7B", "resized:qwen2.5"),
        ("qwen3-vl-235b", "0-1000"),
        ("InternVL3", "0-1000"),
        ("GLM-4.5V", "0-1000"),
        ("claude-3-opus", "resized:claude"),
        ("claude-sonnet-4-6", "resized:claude"),
        ("claude-opus-4-7", "resized:claude-large"),
        ("claude-opus-5-6", "resized:claude-large"),
        ("gpt-4o", "pixels"),
    ],
)
def test_each_model_family_has_its_convention(model, convention):
    assert str(Convention.of(model)) == convention


A, B = [10, 10, 110, 110], [300, 100, 400, 200]


@pytest.mark.parametrize(
    ("reply", "reference", "corrected"),
    [
        (rf"\boxed{{{A}; {B}}}", 1, 1),
        (rf"\boxed{{{B}; {A}}}", 0, 1),
        (rf"\boxed{{{A}; {A}}}", 0.5, 0.5),
        (rf"\boxed{{[1, 1, 5, 5]}} No: \boxed{{{A}; {B}}}", 0, 1),
        (rf"\boxed{{[1, 1, 5, 5]; [2, 2, 6, 6]; {A}; {B}}}", 0, 0),
        ("I cannot find them.", 0, 0),
    ],
)
def test_both_protocols_score_every_reply(reply, reference, corrected):
    details = scored(reply, [A, B]).details
    assert (details["reference"]["score"], details["corrected"]["score"]) == (reference, corrected)


def test_a_scale_with_no_image_size_is_unjudged_and_not_wrong():
    assert scored(str(A), [A], None, "0-1000").status == "unjudged"
    assert scored(str(A), [A], None).score == 1


box = st.tuples(*[st.integers(0, 6)] * 2, *[st.integers(3, 9)] * 2).map(
    lambda b: [b[0], b[1], b[0] + b[2], b[1] + b[3]]
)


@given(box, box)
def test_iou_is_the_share_of_shared_cells(a, b):
    one, two = ({*itertools.product(range(x[0], x[2]), range(x[1], x[3]))} for x in (a, b))
    assert iou(a, b) == pytest.approx(len(one & two) / len(one | two))


@given(st.lists(st.tuples(box, box), min_size=1, max_size=4), st.lists(box, max_size=6))
def test_the_assignment_finds_the_most_and_extra_boxes_never_help(pairs, extra):
    truth, boxes = [true for true, _ in pairs], [given for _, given in pairs]
    most = max(
        sum(iou(a, b) >= 0.5 for a, b in zip(truth, order, strict=True))
        for order in itertools.permutations(boxes)
    )
    assert share_found(best_assignment(truth, boxes + extra)) == most / len(truth)


@given(
    st.lists(st.sampled_from([*"[](),; -.", "\\boxed{", "}", "7", "250", "9" * 400]), max_size=40)
)
def test_no_reply_breaks_the_scorer_or_its_record(pieces):
    for protocol, size in itertools.product(("reference", "corrected"), (None, (800, 400))):
        verdict = scored("".join(pieces), [A], size, protocol=protocol)
        assert verdict.score in (0, 1, None) and json.dumps(verdict.details, allow_nan=False)


@pytest.mark.parametrize(
    ("reply", "looks_like"),
    [("[0.1, 0.2, 0.5, 0.6]", '"0-1"'), ("[100, 700, 900, 950]", '"0-1000"'), (str(A), None)],
)
def test_boxes_that_fit_another_convention_are_warned_of(report, reply, looks_like):
    results_file([record(reply, [A], "4", Width=800, Height=400)], "class_1")
    isokit.judge(isokit.Settings(output_dir="out"))
    warnings = [notice for notice in report().notices if "look like" in notice]
    assert [looks_like in warning for warning in warnings] == [True] * bool(looks_like)
    shown = Path("out/bundle/tables/visreason_classes.md").read_text()
    assert "Reference | Corrected" in shown and "| corrected |" in shown


@pytest.mark.parametrize(
    ("model", "reply"),
    [("Qwen/Qwen3-VL-8B", "[100, 200, 500, 600]"), ("gemini-3-pro", "[200, 100, 600, 500]")],
)
def test_by_default_thousandths_are_converted_and_the_reference_score_stands_beside(
    run, server, report, model, reply
):
    Image.new("RGB", (800, 400)).save("p.png")
    question = record(None, [[80, 80, 400, 240]], "4", images=["p.png"], Width=800, Height=400)
    data_folder([question], "class_1")
    server.respond = rf"\boxed{{{reply}}}"
    results = run(benchmark="visreason", data="data", tasks=[], models=[model])
    assert results[["score", "protocol"]].values.tolist() == [[1, "corrected"]]
    made = report()
    row = made.tables["visreason_classes"].data.iloc[0]
    assert row[["score", "corrected", "reference"]].tolist() == [1, 1, 0]
    assert "scores 100.0" in made.findings[0] and "corrected protocol" in made.findings[0]


def test_the_reference_tools_commands_keep_its_protocol(server):
    Image.new("RGB", (800, 400)).save("p.png")
    question = record(None, [[80, 80, 400, 240]], "4", images=["p.png"], Width=800, Height=400)
    data_folder([question], "class_1")
    server.respond = r"\boxed{[100, 200, 500, 600]}"
    assert command("infer", "qwen3-vl", "--base-url", server.url).returncode == 0
    assert command("judge", "any-name", "results/qwen3-vl").returncode == 0
    summary = read_json("results/qwen3-vl/summary.json")
    assert (summary["protocol"], summary["class_1"]) == ("reference", 0)
    assert summary["boxes"] == {"class_1": {"reference": 0, "corrected": 1}}


def test_an_imports_boxes_are_drawn_on_the_images_of_the_data_that_is_named(report):
    question = record(None, [A], "4", images=["p.png"], Width=800, Height=400)
    data_folder([question], "class_1")
    Image.new("RGB", (800, 400)).save("p.png")
    results_file([question | {"response": str(B)}], "class_1", "out/m")
    isokit.judge(isokit.Settings(output_dir="out"))
    for data, images in (("generated", 0), ("data", 1), ("nowhere", 0)):
        (axes,) = written_figures(report(data=data))["boxes_m_nocot"].axes
        assert (len(axes.images), len(axes.lines)) == (images, 2)
