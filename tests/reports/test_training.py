"""The export for training, and what later reports make of it."""

import datasets
import pytest

import isokit

SUMS = {"benchmark": "sums", "views": "text page", "max_samples": 9, "first_rows": True}


def ask(name, seen, **more):
    """Of the sums 1 + 1 to 1 + 9, it solves the first six as text. It sees every page as `seen`."""

    def model(request):
        return str(seen) if request.images else f"So it is {min(1 + int(request.text[12]), 7)}."

    return isokit.run(models=[{"model": model, "name": name}], output_dir="out", **SUMS, **more)


def test_each_example_is_the_images_prompt_with_the_right_text_reply():
    ask("base", 2, system="Be brief.", variants="font:mono")
    assert isokit.export_training("out", "lessons") == 5
    examples = datasets.load_from_disk("lessons")
    assert examples.column_names == ["messages", "images"]
    replies = [example["messages"][-1]["content"][0]["text"] for example in examples]
    assert replies == [f"So it is {n}." for n in range(3, 8)]
    system, user, _ = examples[0]["messages"]
    assert system["content"][0]["text"] == "Be brief." and "1 + 2" not in str(user)
    assert [part["type"] for part in user["content"]] == ["image", "text"]
    assert len({example["images"][0].tobytes() for example in examples}) == 5
    results = isokit.load_results("out")
    assert {*results.problem[results.trained_on]} == {f"1+{n}" for n in range(2, 7)}
    with pytest.raises(isokit.InputError, match="is there already"):
        isokit.export_training("out", "lessons")


def test_a_later_models_main_tables_leave_out_what_it_may_have_learnt(report):
    ask("base", 2)
    isokit.export_training("out", "lessons")
    ask("tuned", 3)
    made = report()
    assert made.tables["gaps"].data.set_index("model").pairs.to_dict() == {"base": 9, "tuned": 4}
    apart = made.tables["gaps_by_trained_on"].data.query("model == 'tuned'").set_index("group")
    assert apart.pairs.to_dict() == {"unseen": 4, "exported for training": 5}
    assert any("5 problems had been exported" in notice for notice in made.notices)
    with pytest.raises(isokit.InputError, match="name the model, one of base and tuned"):
        isokit.export_training("out", "more")
    assert isokit.export_training("out", "more", "tuned") == 5
