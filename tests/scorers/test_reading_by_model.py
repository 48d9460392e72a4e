"""What the rules cannot read has no score, until a model reads it."""

import json

import pandas as pd
import pytest
from conftest import stored_calls
from PIL import Image

import isokit

PROSE = "Looking at the photo, I can see the Eiffel Tower. This was taken in Paris. What a view!"
TABLE = pd.DataFrame(
    {"question": f"Which city is number {n}?", "answer": "Paris", "text": "A tall iron tower."}
    | {"image": Image.new("RGB", (30 + n, 30))}
    for n in range(6)
)


def in_prose(request):
    return PROSE if request.images else "Paris"


@pytest.fixture
def cities(run, server):
    def ask(quote="taken in Paris", answer="Paris", **more):
        def respond(call):
            if "true_answer" in call.text:
                return "true"
            is_reader = "which final answer" in call.text
            return json.dumps({"quote": quote, "answer": answer}) if is_reader else in_prose(call)

        server.respond = respond
        results = run(**{"data": TABLE, "tasks": [], "max_samples": None} | more)
        return results[results.modality == "image"]

    return ask


def test_a_served_model_reads_its_own_prose_and_there_is_no_gap(cities, server):
    seen = cities()
    assert seen.score.tolist() == [1] * 6 and set(seen.decided_by) == {"model"}
    assert isokit.gap_table(isokit.load_results("out")).gap.tolist() == [0]
    assert len(stored_calls()) == len(server.calls) == 18
    cities()
    assert len(server.calls) == 18


def test_the_reader_sees_neither_the_label_nor_the_image(cities, server):
    cities(data=TABLE.assign(answer="Lutetia"))
    readings = [call for call in server.calls if "which final answer" in call.text]
    assert len(readings) == 6
    assert not any(call.images or "Lutetia" in call.text for call in readings)


@pytest.mark.parametrize(
    ("quote", "answer"),
    [
        ("It is Paris", "Paris"),
        ("", "Paris"),
        ("the Eiffel Tower", "Paris"),
        ("taken in Paris", None),
    ],
)
def test_a_reading_that_the_reply_does_not_bear_out_is_no_verdict(cities, quote, answer):
    seen = cities(quote, answer)
    assert set(seen.status) == {"unjudged"} and seen.score.isna().all()


def test_no_model_grades_itself(cities, server):
    other_words = TABLE.assign(answer="The French capital")
    assert set(cities(data=other_words).status) == {"unjudged"}
    assert not any("true_answer" in call.text for call in server.calls)
    assert cities(data=other_words, judge_model="j").score.tolist() == [1] * 6
    assert {call.body["model"] for call in server.calls if "true_answer" in call.text} == {"j"}


@pytest.mark.parametrize("values", [{"models": [in_prose]}, {"judge_model": "none"}])
def test_with_no_reader_unread_replies_claim_no_gap(cities, values):
    assert set(cities(**values).status) == {"unjudged"}
    (row,) = isokit.gap_table(isokit.load_results("out")).itertuples()
    assert row.unjudged == 6 and row.low < 0 < row.high and row.p == 1


def test_a_run_and_read_answer_agree_on_options_that_are_shuffled_letters():
    options = ["B", "D", "A", "C"]
    table = pd.DataFrame([{"question": "Which point?", "choices": options, "answer": "(C) A"}])
    for reply in ("Answer: C", "Answer: (C) A", "B", "The answer is (D)."):
        results = isokit.run(data=table, models=[lambda _, reply=reply: reply], output_dir="out")
        assert results.answer.tolist() == [isokit.read_answer(reply, "choice", options)]


@pytest.mark.parametrize(("choices", "score"), [("Paris|Rome", 1), ("12|15", None), ("X|Y", None)])
def test_an_option_that_is_a_letter_or_a_number_must_be_in_the_quote(cities, choices, score):
    first = choices.partition("|")[0]
    data = TABLE.assign(choices=choices, answer=first, question=TABLE.question + " Choose.")
    seen = cities("What a view", first, data=data)
    assert seen.score.notna().sum() == (6 if score else 0)
