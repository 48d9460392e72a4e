"""Which problems a run asks, and what it refuses to ask."""

import io
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import isokit

SORTED = pd.DataFrame({"question": [f"Is {n} so?" for n in range(200)]}).assign(
    answer=["yes"] * 100 + ["no"] * 100
)


def test_max_samples_is_a_seeded_draw_to_which_a_larger_one_adds(run, server):
    server.respond, values = "yes", {"data": SORTED, "tasks": []}
    few, more = (run(**values, max_samples=count) for count in (20, 40))
    assert 0.25 < more.score.mean() < 0.75
    assert set(few.problem) < set(more.problem) and len(server.calls) == 40
    assert set(run(**values, max_samples=20, seed=1).problem) != set(few.problem)


def test_first_rows_takes_the_first_rows_and_every_table_says_so(run):
    results = run(data=SORTED, tasks=[], first_rows=True)
    assert results.row.tolist() == [0, 1] and "no random sample" in results.caveats[0]


def test_the_old_name_of_the_draw_gives_the_new_one(run):
    with pytest.raises(isokit.InputError, match="max_samples"):
        run(sample=2)


@pytest.mark.parametrize("question", ["What is 2 plus 2?", "Think.  WHAT is 2 plus 2? Be brief."])
@pytest.mark.parametrize("more", [{"methods": "typeset"}, {"image": "sum.png"}])
def test_an_image_trial_whose_prompt_holds_the_text_is_refused(run, server, question, more):
    Image.new("RGB", (8, 8)).save("sum.png")
    row = {
        "question": question,
        "text": "What is 2 plus 2?",
        "answer": 4,
        "image": more.get("image"),
    }
    with pytest.raises(isokit.InputError, match='holds all of its text view "text"'):
        run(data=pd.DataFrame([row]), tasks=[], methods=more.get("methods"))
    assert not server.calls and not Path("out").exists()


def test_a_short_text_that_the_question_has_by_chance_is_asked(run):
    Image.new("RGB", (8, 8)).save("red.png")
    row = {"question": "Is it red?", "text": "red", "answer": "yes", "image": "red.png"}
    assert len(run(data=pd.DataFrame([row]), tasks=[])) == 2


@pytest.mark.parametrize("pictures", [1, 2])
def test_a_few_shot_trial_shows_its_own_first_image_and_not_an_examples(run, pictures):
    def picture(width):
        Image.new("RGB", (width, 8)).save(file := io.BytesIO(), "PNG")
        return isokit.Image.from_bytes(file.getvalue())

    def problem(n):
        views = {"image": [picture(10 * n + place) for place in range(pictures)]}
        return isokit.Problem(str(n), "How wide?", n, views, "integer")

    task = isokit.Task("widths", [problem(n) for n in (1, 2, 3)])
    results = run(tasks=[task], max_samples=None, methods="few_shot_2")
    assert results.image_size.tolist() == [[10, 8], [20, 8], [30, 8]]
    assert [Image.open(path).width for path in results.image] == [10, 20, 30]


def test_two_models_of_one_run_whose_names_look_alike_get_a_folder_each(run, report):
    run(models=["a/b", "a_b"], max_samples=1)
    report()
    assert len(list(Path("out").glob("*/math_parity.json"))) == 2
