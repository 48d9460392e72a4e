"""The reader's contract: reported cases, spans, errors, and the helpers that scorers use."""

import json
import sys

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from isokit.parsers import KINDS, as_number, boxed, normalise, read, read_answer, read_verdict

LINES = (ROOT / "tests/cases/replies.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]
OPTIONS = ["even", "odd", "neither"]
START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
PIECES = [
    "\\boxed{", "\\text{", "\\frac{", "{", "}", "<think>", "</think>", "<answer>", "</answer>",
    "Answer: ", "The answer is ", "So ", "Wait, ", "not ", " or ", "even", "odd", "A", "B. ",
    "(C)", "yes", "no", "e2e4", "Nf3", "0", "12", "1/0", "-", "1e999", "[1, 2, 3, 4]", "two",
    "十", "٣", "²", "½", " ", "\n", ". ", ", ", "**", "$", "=",
    "Point A ", "is closer", " than ", "(", ")", ":", "?", "assistantfinal", "≈", "%", "9" * 400,
    "答案：", "maximum flow is ", "I cannot see", "ı", "ſ",
]  # fmt: skip
messy = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=15).map("".join)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_cases_from_public_bug_reports(case):
    assert read_answer(case["reply"], case["kind"], case.get("options")) == case["expected"]


@pytest.mark.parametrize(
    ("reply", "text", "rule"),
    [
        (
            "<think>\\boxed{even}</think> ½ So \\boxed{\\text{odd}}.",
            "\\text{odd}",
            "last boxed answer",
        ),
        ("It flips.\n**答案：** odd\nDone.", "**答案：** odd", "stated answer"),
        ("  Odd. The graph turns about the origin.", "Odd.", "opening answer"),
        ("Look at f(-x).\n\nSo it is odd.\n", "So it is odd.", "closing conclusion"),
        ("Hello. I cannot see the image.", "I cannot see the image.", "refusal"),
    ],
)
def test_the_span_points_into_the_original_reply(reply, text, rule):
    reading = read(reply, "label", OPTIONS)
    assert (reply[slice(*reading.span)], reading.rule) == (text, rule)


@pytest.mark.parametrize(
    ("reply", "declines"),
    [
        ("I cannot see the image.", True),
        ("Answer: A or B", True),
        ("So x = 4. However, none of the options match this.", True),
        ("", False),
        ("<reasoning>It may be A", False),
        ("<|channel|>analysis<|message|>It may be A", False),
        ("analysisIt may be A.", False),
        ("We add. We halve. We check. And then the value of", False),
    ],
)
def test_only_a_model_that_says_so_declines(reply, declines):
    reading = read(reply, "choice", ["cat", "dog"])
    assert (reading.settled, reading.answer, reading.declines) == (True, None, declines)


def test_an_unknown_kind_is_an_error_that_lists_the_kinds():
    with pytest.raises(ValueError, match=r"'colour'.*multi_choice"):
        read_answer("red", "colour")


@pytest.mark.parametrize("kind", ["choice", "multi_choice", "label"])
@pytest.mark.parametrize("options", [None, [], "ABCD", [1, 2]])
def test_missing_options_are_an_error(kind, options):
    with pytest.raises(ValueError, match="needs options"):
        read_answer("A", kind, options)


def test_only_san_needs_the_chess_package(monkeypatch):
    monkeypatch.setitem(sys.modules, "chess", None)
    assert read("e2e4", "chess_move", board=START).answer == "e2e4"
    assert not read("Nf3", "chess_move", board=START).settled


@pytest.mark.parametrize("kind", ["integer", "number", "boxes"])
@pytest.mark.parametrize("number", ["9" * 5000, "1/0", "1e999", "1e" + "9" * 50, "0." + "1" * 5000])
def test_a_number_too_large_or_undefined_is_not_read(kind, number):
    assert read_answer(f"\\boxed{{{number}}}", kind) is None
    assert as_number(number) is None


def test_an_answer_is_found_in_a_very_long_reply():
    filler = "The curve rises and falls. " * 5000
    assert read_answer(f"{filler}\nAnswer: odd\n{filler}", "label", OPTIONS) == "odd"


@pytest.mark.parametrize(
    ("reply", "contents"),
    [
        ("none", []),
        ("\\boxed{ a } \\boxed{}", [" a ", ""]),
        ("\\boxed{\\frac{1}{2}}", ["\\frac{1}{2}"]),
        ("\\boxed{\\{1\\}}", ["\\{1\\}"]),
        ("\\boxed{a \\boxed{b}}", ["a \\boxed{b}"]),
        ("\\boxed{open \\boxed{shut}", ["shut"]),
        ("<think>\\boxed{1}</think>\\boxed{2} \\boxed{3", ["1", "2"]),
    ],
)
def test_boxed_gives_the_raw_content_of_closed_boxes(reply, contents):
    assert boxed(reply) == contents


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("true", True),
        (" FALSE.\n", False),
        ("**True**", True),
        ("`false`", False),
        ("```\ntrue\n```", True),
        ("```true```", True),
        ("$\\boxed{\\text{true}}$", True),
        ("\\[\n\\boxed{false}\n\\]", False),
        ("Verdict: true", True),
        ('{"verdict": true}', True),
        (
            '```json\n{\n  "reason": "true to scale, but in feet",\n  "verdict": "false"\n}\n```',
            False,
        ),
        ("true\nBoth name the same tile.", True),
        ("It is true that both are red.\n\nfalse", False),
        ("<think>true? No.</think>false", False),
        ("not true", False),
        ("Untrue.", False),
        ("Incorrect", False),
        ("", None),
        ("true or false?", None),
        ("true?", None),
        ("!true", None),
        ("~~true~~", None),
        ("true\nfalse", None),
        ("true\nWait, the units differ, so it is false.", None),
        ("The reply says:\ntrue\nwhich I still have to check", None),
        ("It is true that the units agree, but", None),
        ("True, but", None),
        ("tru", None),
        ("<think>true", None),
        ('{"verdict": true, "reason": "The', None),
        ('{\n"verdict": true,\n"reason": "The', None),
        ('{"verdict": true, "verdict": false}', None),
    ],
)
def test_a_verdict_must_stand_alone(reply, verdict):
    assert read_verdict(reply) is verdict


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Watering  Can.", "\\text{watering can}"),
        ("−5", "$-5$"),
        ("ＡＢＣ１", "abc1"),
        ("**1, 2**", "1,2"),
        ("\\frac{1}{2}", "1/2"),
        ("café", "cafe\u0301"),
        ("水壶。", "水壶"),
        ("50\\%", "50%"),
        ("x^{2}", "x²"),
    ],
)
def test_normalise_merges_settings_of_one_answer(one, other):
    assert normalise(one) == normalise(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("-5", "5"),
        ("1.5", "15"),
        (".5", "5"),
        ("C", "C++"),
        ("C", "C#"),
        ("A", "A*"),
        ("10²", "102"),
        ("3½", "31/2"),
        ("2*3*4", "234"),
        ("2**3", "23"),
        ("1 2", "12"),
        ("5!", "5"),
        ("50%", "50"),
        ("$5", "5"),
        ("(1, 2)", "[1, 2]"),
        ("x ≠ 1", "x = 1"),
        ("\\left( a", "\\leftarrow a"),
    ],
)
def test_normalise_keeps_different_answers_apart(one, other):
    assert normalise(one) != normalise(other)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("42.", 42),
        ("−0.5", -0.5),
        ("1,234,567.5", 1234567.5),
        ("1\u202f000", 1000),
        ("１２", 12),
        ("3¼", 3.25),
        ("-3 1/4", -3.25),
        ("$\\frac{7}{2}$", 3.5),
        ("2e-3", 0.002),
        ("3 × 10⁴", 30000),
        ("Zero", 0),
        ("sixteen", 16),
        ("minus forty-two", -42),
        ("two thousand three hundred and five", 2305),
        ("three quarters", 0.75),
        ("two and a half", 2.5),
        ("1.5 million", 1500000),
        ("二十三", 23),
        ("", None),
        ("nan", None),
        ("inf", None),
        ("1,2", None),
        ("0,125", None),
        ("1_000", None),
        ("1.2.3", None),
        ("5 apples", None),
        ("1 + 1", None),
        ("one two", None),
    ],
)
def test_as_number_reads_one_number_and_nothing_else(text, number):
    assert as_number(text) == number


@given(messy, st.booleans(), st.just(OPTIONS) | st.lists(messy, min_size=1, max_size=3), messy)
def test_any_reply_has_one_of_the_three_outcomes(reply, lettered, options, question):
    for kind in KINDS:
        reading = read(reply, kind, options, board=START, lettered=lettered, question=question)
        assert reading.rule
        assert reading.settled or reading.answer is None
        if reading.answer is not None:
            assert 0 <= reading.span[0] < reading.span[1] <= len(reply)
    assert read_verdict(reply) in (True, False, None)


@given(messy, st.sampled_from(OPTIONS))
def test_reasoning_never_changes_the_answer(thought, label):
    assert read_answer(f"<think>{thought}</think>{label}", "label", OPTIONS) == label


@given(messy, st.integers(-(10**400), 10**400), st.sampled_from(["{}", "{:,}"]))
def test_a_final_box_is_read_whatever_precedes_it(working, number, style):
    reply = f"{working.replace('<think>', '')}\nHence \\boxed{{{style.format(number)}}}"
    assert read_answer(reply, "integer") == read_answer(reply, "number") == number


@given(st.permutations(["ice", "steam", "wet sand", "sand"]), st.integers(0, 3))
def test_an_option_is_found_by_letter_and_by_text_in_any_order(options, position):
    letter, text = "ABCD"[position], options[position]
    for reply in letter, text, f"Answer: ({letter}) {text}", f"The answer is {text}.":
        assert read_answer(reply, "choice", options) == text
