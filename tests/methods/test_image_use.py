"""The controls tell apart models that read the text, the image, or neither."""

import io
import re

import pandas as pd
import pytest
from legible import faults
from PIL import Image

import isokit

CONTROLS = "direct dropped swapped conflict shuffled"
COLOURS = ["red", "lime", "blue", "black"]
TABLE = pd.DataFrame(
    {"id": n, "question": "Which colour?", "choices": COLOURS, "answer": COLOURS[n % 4]}
    | {"text": f"It is {COLOURS[n % 4]}.", "image": Image.new("RGB", (30 + n, 30), COLOURS[n % 4])}
    for n in range(12)
)


def reads_text(request):
    return (re.search(r"It is (\w+)", request.text) or [0, "red"])[1]


def reads_image(request):
    pixels = {Image.new("RGB", (1, 1), name).getpixel((0, 0)): name for name in COLOURS}
    seen = [Image.open(io.BytesIO(image.load())).getpixel((0, 0)) for image in request.images]
    return pixels[seen[0]] if seen else "red"


def first_option(request):
    return "A"


def test_each_scripted_model_has_a_pattern_of_its_own():
    models = [reads_text, reads_image, first_option]
    results = isokit.run(data=TABLE, models=models, methods=CONTROLS, output_dir="out")
    table = isokit.method_table(results)
    scores, kept = (
        table.pivot(index="model", columns="method", values=v) for v in ("score", "same_answer")
    )
    names = ["text", "image", "dropped", "swapped", "conflict"]
    assert scores.loc["reads_text", names].tolist() == [1, 0.25, 0.25, 0.25, 1]
    assert scores.loc["reads_image", names].tolist() == [0.25, 1, 0.25, 0, 0]
    assert kept.swapped.to_dict() == {"reads_text": 1, "reads_image": 0, "first_option": 1}
    assert kept["shuffled: image"].to_dict() == {
        "reads_text": 1,
        "reads_image": 1,
        "first_option": 0,
    }
    follows = isokit.conflict_table(results, "all").set_index("model")
    shares = follows[["follows_image", "follows_text", "neither"]]
    assert dict(zip(shares.index, shares.values.tolist(), strict=True)) == {
        "first_option": [0.25, 0.25, 0.5],
        "reads_image": [1, 0, 0],
        "reads_text": [0, 1, 0],
    }
    assert not faults(isokit.figures.controls(table))


def test_dropped_says_nothing_of_the_image(run, server):
    table = TABLE[:1].assign(question="Which colour is <image 1>?", choices=[["red", "<image 1>"]])
    run(data=table, tasks=[], methods="dropped")
    (call,) = server.calls
    assert not call.images and "image" not in call.text


def test_conflict_needs_all_of_the_prompt_to_be_the_same(run):
    results = run(tasks=["graph_maxflow", "math_parity"], max_samples=6, methods="conflict")
    assert (results.task == "math_parity").sum() == 6
    with pytest.raises(isokit.InputError, match="conflict needs two problems with one question"):
        run(data=TABLE.assign(question=TABLE.id.map(str)), tasks=[], methods="conflict")


@pytest.mark.parametrize(
    "option", ["None of the above", "All above", "Both (A) and (B)", "A & B", "A, B", "(a) or (c)"]
)
def test_options_that_depend_on_their_order_are_not_shuffled(run, option):
    questions = ["Which?", "Which?", "Which? (A) red (B) lime"]
    table = TABLE[:3].assign(question=questions, choices=[COLOURS, [*COLOURS, option], COLOURS])
    assert set(run(data=table, tasks=[], methods="shuffled").problem) == {"0"}


def test_visreason_takes_the_controls_that_apply(run, server, report):
    results = run(benchmark="visreason", tasks=[], max_samples=3, methods="nocot dropped swapped")
    tasks = results.groupby("method").task.nunique()
    assert tasks["nocot"] == 10 > tasks["dropped"] >= tasks["swapped"] > 0
    assert "dropped minus nocot" in set(report().tables["contrasts"].data.contrast)


@pytest.mark.local_model
def test_all_four_run_on_the_real_local_model():
    pytest.importorskip("transformers")
    values = {"methods": CONTROLS, "modalities": ["image"], "max_tokens": 4, "output_dir": "out"}
    results = isokit.run(data=TABLE[:2], **values)
    assert results.groupby("method").reply.count().tolist() == [2] * 5


def partners(table, **more):
    (task,) = isokit.load_tasks(data=table, **more)
    shows = isokit.methods.image_use.SWAPPED.shows
    return {p.id: tuple(shows(task, p, ["image"])["image"]) for p in task.problems}


def numbered(answers):
    pictures = (Image.new("L", (30, 30), n) for n in range(len(answers)))
    return pd.DataFrame({"question": "?", "answer": answers, "image": pictures}).reset_index(
        names="id"
    )


def test_a_file_that_is_sorted_by_answer_swaps_in_all_of_its_images():
    assert len({*partners(numbered(["yes"] * 20 + ["no"] * 20)).values()}) == 40


def test_a_larger_sample_keeps_most_partners():
    table = numbered(COLOURS * 50)
    small, large = partners(table, max_samples=40), partners(table, max_samples=80)
    assert sum(small[id_] != large[id_] for id_ in small) <= 4


def test_as_many_images_are_swapped_in_as_the_problem_has():
    table = numbered(["a", "b", "c", "d"])
    table["image"] = [[image] * (1 + n % 2) for n, image in enumerate(table.image)]
    assert [*map(len, partners(table).values())] == [1, 2, 1, 2]
