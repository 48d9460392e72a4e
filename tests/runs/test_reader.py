"""A model reads what the rules leave. Until one has, such a reply has no score."""

import json

import pytest
from conftest import stored_calls
from loopback import Raw, Said

import isokit
from isokit.pages import page

CHATTY = "Looking at the photo, I can see the Eiffel Tower. This was taken in Paris."
READ = json.dumps({"quote": "This was taken in Paris", "answer": "Paris"})


def cities(count=2, truth="Paris"):
    views = {"text": ["An iron tower."], "image": [page("tower")]}
    problems = [isokit.Problem(str(n), f"Where is {n}?", truth, views) for n in range(count)]
    return isokit.Task("cities", problems)


def is_to_the_reader(call):
    return CHATTY in call.text


@pytest.fixture
def chatty(run, server):
    """Runs a model that is always right, and says so at length when it sees an image."""

    def answer(read=READ, **more):
        def respond(call):
            if "true_answer" in call.text:
                return "true"
            return read if is_to_the_reader(call) else CHATTY if call.images else "Paris"

        server.respond = respond
        return run(**{"tasks": [cities()], "max_samples": None} | more)

    return answer


def test_a_served_model_reads_its_own_replies_and_a_second_run_pays_for_none(chatty, server):
    results = chatty(tasks=[cities(60)])
    assert isokit.gap_table(results)[["pairs", "gap", "p"]].values.tolist() == [[60, 0, 1]]
    assert set(results[results.view == "image"].helper) == {"m"}
    assert [call["role"] for call in stored_calls()].count("reader") == 60
    assert chatty(tasks=[cities(60)]).equals(results) and len(server.calls) == 180


def test_with_no_reader_those_replies_have_no_score_and_claim_no_gap(chatty, server):
    results = chatty(tasks=[cities(60)], judge_model="none")
    assert results.status.tolist() == ["answered"] * 60 + ["unjudged"] * 60
    (row,) = isokit.gap_table(results).itertuples()
    assert row.unjudged == 60 and not row.low > 0 and not row.p < 1 and len(server.calls) == 120


def test_the_reader_gets_the_question_and_the_reply_and_never_the_label_or_the_image(
    chatty, server
):
    results = chatty(tasks=[cities(truth="Lutetia")])
    read = [call for call in server.calls if is_to_the_reader(call)]
    assert len(read) == 2 and all("Where is" in call.text for call in read)
    assert not any(call.images or "Lutetia" in json.dumps(call.body) for call in server.calls[4:])
    # Whether Paris means Lutetia is for a judge to say, and no model judges itself.
    assert set(results.status) == {"unjudged"} and len(server.calls) == 6


def test_a_named_judge_reads_and_judges_in_place_of_the_model(chatty, server):
    results = chatty(tasks=[cities(truth="Lutetia")], judge_model="j")
    assert results.score.tolist() == [1] * 4 and set(results.helper) == {"j"}
    assert {call.body["model"] for call in server.calls[4:]} == {"j"}


def test_each_model_of_a_sweep_reads_its_own(chatty):
    results = chatty(models=["a", {"model": "b", "name": "second"}], variants="prompt:long")
    read = results[results.view == "image"]
    assert read.helper.tolist() == ["a"] * 4 + ["second"] * 4 and set(read.score) == {1}


def test_a_function_and_an_import_get_a_reader_only_if_one_is_named(chatty, server):
    import pandas as pd

    table = pd.DataFrame({"question": ["Where?"], "answer": "Paris", "reply": CHATTY})
    for values in ({"models": [lambda request: CHATTY]}, {"models": [], "source": table}):
        server.calls.clear()
        assert set(chatty(**values).status) == {"unjudged"} and not server.calls
        assert set(chatty(**values, judge_model="j", rescore=True).score) == {1}


@pytest.mark.parametrize(
    ("read", "status", "score"),
    [
        (f"```json\n{READ}\n```", "answered", [1]),
        ('{"quote": "The city is Paris", "answer": "Paris"}', "unjudged", []),
        ('{"quote": "I can see the Eiffel Tower", "answer": "Paris"}', "unjudged", []),
        ('{"answer": "Paris"}', "unjudged", []),
        ("I think Paris", "unjudged", []),
        (Raw(500), "unjudged", []),
    ],
)
def test_a_reading_counts_only_with_words_of_the_reply_that_give_it(chatty, read, status, score):
    results = chatty(read, tasks=[cities(1)], modalities=["image"])
    assert results.status.tolist() == [status] and results.score.dropna().tolist() == score


def test_a_reading_that_settles_nothing_is_not_bought_twice_and_one_that_failed_is(chatty, server):
    for read, calls in ((Raw(500), 6), ("No idea.", 8), (READ, 8)):
        assert chatty(read).score.count() == 2 and len(server.calls) == calls


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (Said("Let me think. Perhaps", cut_off=True), "truncated"),
        (Raw(200, {"choices": [{"message": {}, "finish_reason": "content_filter"}]}), "refused"),
        (Raw(200, {"choices": [{"message": {"content": ""}, "finish_reason": "stop"}]}), "failed"),
    ],
)
def test_replies_that_are_cut_off_filtered_or_empty_make_no_gap(run, server, answer, status):
    server.respond = lambda call: answer if call.images and "1?" in call.text else "Paris"
    results = run(tasks=[cities(60)], max_samples=None)
    assert results.status[results.score.isna()].tolist() == [status] * 6
    (row,) = isokit.gap_table(results).itertuples()
    assert row.gap == 0 and row.low <= 0 and len(server.calls) == 120


def test_the_cap_on_a_models_answers_is_not_on_its_readings(chatty, server):
    chatty(max_tokens=30)
    assert [call.body.get("max_tokens") for call in server.calls] == [30] * 4 + [None] * 2


def test_the_readers_calls_are_estimated_and_share_the_cap_of_the_run(chatty, server, capsys):
    a_dollar_a_call = {"m": {"input": 0, "output": 1e6 / 7}}
    values = {"tasks": [cities(10)], "prices": a_dollar_a_call, "max_cost": 25}
    chatty(**values, dry_run=True)
    assert "m, if it has to read one in 10 of the replies: 2 calls" in capsys.readouterr().out
    assert "unjudged" in set(chatty(**values).status) and 20 < len(server.calls) <= 25
    assert "Reading and judging with m: 10 calls" in capsys.readouterr().out
    assert chatty(**values).score.sum() == 20 and len(server.calls) == 30


def test_rescoring_calls_nothing_and_keeps_the_readings(chatty, server):
    chatty()
    isokit.judge(isokit.Settings(output_dir="out", rescore=True))
    assert set(isokit.load_results("out").answer) == {"Paris"} and len(server.calls) == 6


def test_a_reading_holds_under_a_label_that_another_models_run_corrected(chatty, server):
    chatty(tasks=[cities(truth="Rome")])
    chatty(models=[lambda request: "Paris"])
    assert isokit.load_results("out").score.tolist() == [1] * 8 and len(server.calls) == 6
