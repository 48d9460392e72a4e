"""Labels and questions as published data sets write them."""

import json
from pathlib import Path

import datasets
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import ROOT, write_lines
from hypothesis import given
from hypothesis import strategies as st

import isokit

CASES = ROOT / "tests/cases/new"
PETS = ["cat", "dog", "eel"]


def problems(data, **more):
    data = str(data) if isinstance(data, Path) else data
    return isokit.load_tasks(data=data, **more)[0].problems


def table(answers, **columns):
    rows = [{"question": f"{n}?", "answer": a, **columns} for n, a in enumerate(answers)]
    return write_lines("q.jsonl", rows)


def truths(data):
    return [problem.truth for problem in problems(data)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("digit-keys", ["green", "4"]),
        ("long-integers", [3**39, 3**38]),
        ("several-references", [["teal", "blue-green"], "oak", ["grey", "gray"]]),
        ("worked-labels", [24, 7]),
    ],
)
def test_each_reported_file_gives_its_labels(name, expected):
    assert truths(CASES / f"{name}.jsonl") == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [("nan-label", 'line 2: "answer" is empty'), ("withheld-labels", "seem to be withheld")],
)
def test_a_file_without_its_labels_is_refused(name, message):
    with pytest.raises(isokit.InputError, match=rf"{name}\.jsonl.*{message}"):
        problems(CASES / f"{name}.jsonl")


@pytest.mark.parametrize("label", ["?", "N/A", "<HIDDEN>", "unknown", "xxx", -1, "", None, "[]"])
def test_any_placeholder_for_all_labels_is_refused_even_if_bad_rows_are_skipped(label):
    with pytest.raises(isokit.InputError, match="seem to be withheld"):
        problems(table([label] * 3), skip_bad_rows=True)


def test_lines_that_cannot_be_read_are_not_taken_for_withheld_labels():
    Path("q.jsonl").write_text("question: One?\nanswer: 1\n")
    with pytest.raises(isokit.InputError, match="line 1: not valid JSON"):
        problems("q.jsonl")


def test_a_long_run_of_zeros_is_no_key_to_choices():
    with pytest.raises(isokit.InputError, match="seem to be withheld"):
        problems(table([0] * 20, choices=PETS))


def test_a_table_may_honestly_have_one_answer_throughout():
    assert truths(table(["yes"] * 4)) == [True] * 4
    assert truths(table(["B"] * 4, choices=PETS)) == ["dog"] * 4
    assert truths(table([0] * 20)) == [0] * 20
    assert truths(table(["hidden", "in sight"])) == ["hidden", "in sight"]
    assert truths(table(["unknown"] * 4, kind="text")) == ["unknown"] * 4


@pytest.mark.parametrize(
    ("label", "kind", "truth"),
    [
        ("So 2*600=1200.\n#### 1,200", "number", 1200),
        ("It falls. #### -3", "number", -3),
        (r"First $\boxed{1}$, and in all $\boxed{12}$.", "number", 12),
        (
            r"So $x = \boxed{\frac{\sqrt{3}}{2^{n}}}$, as {shown}.",
            "text",
            r"\frac{\sqrt{3}}{2^{n}}",
        ),
        (r"The roots are $\boxed{1,3}$.", "text", "1,3"),
        (r"It is $\boxed{\left\{ x \right.}$", "text", r"\left\{ x \right."),
        (r"That gives $\boxed 9$.", "number", 9),
        (["teal", "teal", " teal "], "text", "teal"),
        (["yes", "Yes"], "boolean", True),
        (["yes", "no"], "text", ["yes", "no"]),
        ([2, "2.0", 2.5], "number", [2, 2.5]),
        (["2", "two"], "text", ["2", "two"]),
        ('["a|b", "c"]', "text", ["a|b", "c"]),
        ("[0, 1]", "text", "[0, 1]"),
    ],
)
def test_a_label_may_be_a_worked_solution_or_the_answers_that_are_accepted(label, kind, truth):
    (problem,) = problems(table([label]))
    assert (problem.kind, problem.truth) == (kind, truth)


def test_the_kind_text_keeps_a_label_as_it_is_written():
    labels = ["['a', 'b']", "Notes\n#### Title"]
    assert truths(table(labels, kind="text")) == labels
    assert truths(table([["x+1", "1+x"]], kind="expression")) == [["x+1", "1+x"]]


@given(st.integers(-(10**60), 10**60))
def test_a_whole_number_is_exact_however_long(number):
    assert truths(table([number, str(number), f"{number:,}", f"{number}.0"])) == [number] * 4


def test_a_long_whole_number_is_exact_in_every_format_even_beside_a_gap():
    columns = {"question": ["?", "!"], "answer": [3**39, None]}
    frame, arrow = pd.DataFrame(columns, dtype=object), pa.table(columns)
    pq.write_table(arrow, "q.parquet")
    frame.to_csv("q.csv", index=False)
    frame.astype("string").to_excel("q.xlsx", index=False)
    in_memory = (frame, frame.astype({"answer": "Int64"}), arrow, datasets.Dataset(arrow))
    for data in ("q.parquet", "q.csv", "q.xlsx", *in_memory):
        assert [problem.truth for problem in problems(data, skip_bad_rows=True)] == [3**39]


def test_a_number_that_has_lost_its_last_digits_is_refused():
    book = openpyxl.Workbook()
    book.active.append(["question", "answer"])
    book.active.append(["?", 3**39])
    book.save("q.xlsx")
    frame = pd.DataFrame({"question": ["?"], "answer": [float(3**39)]})
    for data in ("q.xlsx", frame, table(["4.05255515301897E+18"])):
        with pytest.raises(isokit.InputError, match="has lost digits"):
            problems(data)
    for data in (table([6.022e23]), frame.assign(answer=6.022e23)):
        assert truths(data) == [6022 * 10**20]


@given(st.lists(st.integers(0, 2), min_size=1, max_size=8), st.sampled_from([0, 1]))
def test_a_position_is_read_rightly_if_its_base_is_certain_and_is_else_refused(places, base):
    data = table([place + base for place in places], choices=PETS)
    if 2 * base in places:  # the first option from 0, or the last from 1
        assert truths(data) == [PETS[place] for place in places]
    else:
        with pytest.raises(isokit.InputError, match="Write each as a letter"):
            problems(data)


def test_a_position_is_not_taken_for_the_option_that_it_spells():
    rows = [(PETS, 0), (PETS, 2), (["4", "2", "1"], 1), (PETS, None)]
    frame = pd.DataFrame(rows, columns=["choices", "answer"]).assign(question=[*"abcd"])
    assert [p.truth for p in problems(frame, skip_bad_rows=True)] == ["cat", "eel", "2"]
    assert truths(table([1, 2, 3], choices=["3", "2", "1"])) == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("answers", "choices"), [([0, 3], PETS), ([1, 2, 2, 1, 0], ["1", "2", "3"])]
)
def test_a_slip_among_the_answers_shifts_no_key(answers, choices):
    with pytest.raises(isokit.InputError, match="Write each as a letter"):
        problems(table(answers, choices=choices), skip_bad_rows=True)


def test_gsm8k_mmlu_mmlu_pro_arc_and_scienceqa_need_no_mapping():
    def only(row, **features):
        data = datasets.Dataset.from_list([{"question": "?"} | row])
        for name, feature in features.items():
            data = data.cast_column(name, feature)
        (problem,) = problems(data)
        return problem.truth, *problem.views

    letters = datasets.ClassLabel(names=[*"ABCD"])
    labelled = {"text": PETS, "label": ["1", "2", "3"]}
    assert only({"answer": "2+3=<<2+3=5>>5\n#### 5"}) == (5, "text")
    assert only({"choices": PETS, "answer": 1, "subject": "s"}, answer=letters) == ("dog", "text")
    assert only({"options": PETS, "answer": "B", "answer_index": 1}) == ("dog", "text")
    assert only({"id": "a", "choices": labelled, "answerKey": "2"}) == ("dog", "text")
    assert only({"choices": PETS, "answer": 0, "hint": "", "text": "t"}) == ("cat", "text")


@pytest.mark.parametrize("column", ["hint", "Context"])
def test_a_hint_is_shown_with_the_question_in_every_view(run, server, column):
    row = json.loads((CASES / "hint.jsonl").read_text())
    row[column] = row.pop("hint")
    results = run(data=write_lines("q.jsonl", [row | {"text": "A red bar."}]), tasks=[])
    assert results.view.tolist() == ["text", "image"] and len(server.calls) == 2
    assert all("red means a loss.\nWhat does the chart" in call.text for call in server.calls)


@pytest.mark.parametrize("style", ["short", "long", "bare"])
def test_a_table_of_questions_alone_has_the_view_text_and_sends_nothing_more(run, server, style):
    results = run(data=table([4]), tasks=[], prompt_style=style, judge_model="none")
    assert results[["view", "modality"]].values.tolist() == [["text", "text"]]
    bare = isokit.Task("bare", [isokit.Problem("1", "0?", 4, {"nothing": []}, "number")])
    run(tasks=[bare], prompt_style=style, output_dir="bare")
    assert server.calls[0].text == server.calls[1].text


def test_a_row_that_lacks_the_text_which_others_have_is_not_on_the_text_side():
    frame = pd.DataFrame({"question": ["?", "!"], "answer": [1, 2], "text": ["One.", None]})
    assert [problem.views for problem in problems(frame)] == [{"text": ["One."]}, {"question": []}]
