"""Any text benchmark as a test of seeing."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import isokit
from isokit import pages
from isokit.methods.on_pages import score_transcript

QUESTIONS = pd.DataFrame(
    {"question": [f"What is {n} plus {n}?" for n in range(6)], "answer": range(0, 12, 2)}
)


def pixels(text, variant="plain"):
    return np.asarray(Image.open(io.BytesIO(pages.page(text, variant).load())).convert("L"))


def reads(request):
    """It is right as text, and cannot see."""
    found = re.search(r"What is (\d+)", request.text)
    return rf"\boxed{{{2 * int(found[1]) if found else 99}}}"


def ask(model=reads, data=QUESTIONS, **more):
    return isokit.run(models=[model], data=data, output_dir="out", **more)


def test_a_page_is_asked_only_when_named_and_is_all_that_the_model_gets(server):
    Path("q.csv").write_text("question,choices,answer\nWhich is a fish?,trout|oak|wren,trout")
    values = {"models": ["m"], "base_url": server.url, "data": "q.csv", "output_dir": "out"}
    server.respond = r"\boxed{A}"
    for views in ([], ["all"]):
        assert [*isokit.run(**values, views=views).view] == ["text"]
    assert [*isokit.run(**values, views="text page").score] == [1, 1]
    _, call = server.calls
    assert len(call.images) == 1 and not re.search("fish|trout|oak", call.text)


def test_a_model_that_ignores_images_has_the_whole_gap_also_when_the_sides_are_asked_apart():
    ask(views="page"), ask()
    (row,) = isokit.gap_table(isokit.load_results("out")).itertuples()
    assert (row.image_view, row.pairs, row.gap, row.differs) == ("page", 6, 1, "")
    assert (row.text_length, row.image_length) == (pytest.approx(55 / 6), 10)


def test_a_label_that_is_corrected_in_a_run_without_pages_reaches_them_too():
    QUESTIONS.to_csv("q.csv", index=False)
    ask(data="q.csv", views="text page")
    QUESTIONS.assign(answer=[99, *QUESTIONS.answer[1:]]).to_csv("q.csv", index=False)
    ask(data="q.csv")
    scores = isokit.load_results("out").groupby("view").score
    assert scores.size().to_dict() == {"page": 6, "text": 6}
    assert scores.sum().to_dict() == {"page": 1, "text": 5}


def test_a_benchmark_has_pages_of_its_default_text_view_which_stay_out_of_its_tools_files(run):
    results = run(views="text page")
    assert {*results.view} == {"latex", "page"} and not results.redrawn.any()
    (_, page) = isokit.plan_run(
        isokit.Settings(models=[reads], tasks="math_parity", views="text page")
    )
    text = page.plan.entries[0].problem.facts["page_text"]
    assert text.startswith("$$f(x)") and text.endswith("even, odd or neither?")
    report = isokit.Report(isokit.Settings(output_dir="out"))
    assert {*report.for_tool("isobench")[1].view} == {"latex"}


def test_a_character_that_no_font_has_is_refused_before_any_call(run, server):
    data = QUESTIONS.assign(question=["Is \U0010fffd odd?", *QUESTIONS.question[1:]])
    values = {"data": data, "tasks": [], "max_samples": None, "views": "text page"}
    with pytest.raises(isokit.InputError, match=r"cannot be set as a page.*U\+10FFFD"):
        run(**values)
    assert not server.calls
    assert run(**values, skip_bad_rows=True).view.value_counts().to_dict() == {"text": 6, "page": 5}


def test_each_style_draws_another_picture():
    drawn = [pixels("What is $x^2$ for x = 3?", style) for style in ("plain", *pages.STYLES)]
    assert len({picture.tobytes() for picture in drawn}) == len(drawn)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It costs $5 and $8 more.", "It costs $5 and $8 more."),
        (r"Find $\frac{1}{2}3 \le \alpha$.", "Find 123≤α."),
        ('#read("page.typ") *bold* @ref <label>', '#read("page.typ") *bold* @ref <label>'),
        (r"$\nosuchcommand{x}$", r"\nosuchcommand{x}"),
        (r"$\frac{a$ costs 2 €", r"\frac{a costs 2 €"),
        ("| a | b |\n|---|---|\n| 1 | $x$ |", "ab1x"),
    ],
)
def test_maths_is_set_as_maths_and_all_else_stays_text(text, shown):
    assert pages.characters(text) == shown and pixels(text).min() < 100


PIECES = [*"$\\{}^_&|#`[]()\n ", r"\frac", r"\sqrt", r"\begin{matrix}", r"\end{matrix}", "x", "12"]


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*PIECES, "#panic()", "W" * 90]), max_size=14).map("".join))
def test_any_text_is_drawn_and_no_ink_reaches_the_edge(text):
    page = pixels(text)
    assert min(page[0].min(), page[-1].min(), page[:, 0].min(), page[:, -1].min()) == 255


def test_published_questions_are_set_whole(shared):
    lines = (shared / "others/replies.jsonl").read_text("utf-8").splitlines()
    questions = sorted({record.get("question") or "" for record in map(json.loads, lines)})
    # Chinese needs a font that a machine may lack.
    questions = [text for text in questions if max(text, default="") < "\u2e80"]
    assert len(questions) > 200
    for question in questions[:: len(questions) // 200]:
        page = pixels(question)
        assert min(page[-1].min(), page[:, -1].min()) == 255, question


@pytest.mark.parametrize(
    ("reply", "score"),
    [
        (r"The image says: “Is \(\dfrac{1}{2} \leq 0.75\)?” That is all.", 1),
        ("is 1/2 ≤ 0.75", 1),
        ("Is 1/2 ≤ 0.76?", 8 / 9),
        ("Is 1/2 ≤ 075?", 8 / 9),
        ("", 0),
    ],
)
def test_a_transcript_scores_one_minus_its_character_error_rate(reply, score):
    problem = isokit.Problem("1", "", r"Is $\frac{1}{2} \le 0.75$?")
    assert score_transcript(problem, isokit.Reply(reply)).score == pytest.approx(score)


def test_transcripts_split_a_gap_into_misreading_and_reasoning():
    number_of = {pages.page(text).load(): n for n, text in enumerate(QUESTIONS.question)}
    number_of = {isokit.loaders.images.prepare(data).data: n for data, n in number_of.items()}

    def misreads_two(request):
        if "Copy out" not in request.text:
            return reads(request)
        number = number_of[request.images[0].load()]
        return f"What is {number} plus {number + (number < 2)}?"

    results = ask(misreads_two, views="text page", methods="direct transcribe")
    (row,) = isokit.gap_parts(results).itertuples()
    assert (row.misread, row.reasoned_wrong) == pytest.approx((2 / 6, 4 / 6))
