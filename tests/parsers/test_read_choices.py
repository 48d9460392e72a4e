"""Made-up replies that pick options, by letter and by text."""

import json

import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st
from readings import NONE, OPEN, outcome

# Model-written and model-labelled. Where `expected` is null, the reply picks no option.
LINES = (ROOT / "tests/cases/prose-replies.jsonl").read_text("utf-8").splitlines()
PROSE = [json.loads(line) for line in LINES]
LETTERS = ["A", "B", "C", "D"]
MATTER = ["an elementary substance", "a compound", "a mixture"]
SOLUTIONS = ["Solution B", "neither; their concentrations are the same", "Solution A"]
FORCES = [
    "The magnetic force is weaker in Pair 2.",
    "The magnetic force is weaker in Pair 1.",
    "The strength of the magnetic force is the same in both pairs.",
]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("B", "a compound"),
        (" b.", "a compound"),
        ("(C)", "a mixture"),
        ("B. a compound", "a compound"),
        ("B) A compound, since it has two elements", "a compound"),
        ("B a compound", "a compound"),
        ("A compound.", "a compound"),
        ("Answer: A mixture", "a mixture"),
        ("Answer: compound", "a compound"),
        ("The answer is a mixture.", "a mixture"),
        ("The correct option is **(B)**.", "a compound"),
        ("The correct answer is:\n\n**C. a mixture**", "a mixture"),
        ("Option B is correct.", "a compound"),
        ("I would choose B.", "a compound"),
        ("Water is a compound, not a mixture.", "a compound"),
        ("\\boxed{\\text{(A) an elementary substance}}", "an elementary substance"),
        ("\\boxed{B: \\text{a compound}}", "a compound"),
        ("答案：Ｂ", "a compound"),
        ("故选C。", "a mixture"),
        ("Answer: E", "E"),
        ("\\boxed{plasma}", "plasma"),
        ("\\boxed{an element}", OPEN),
        ("B. a mixture", OPEN),
        ("Answer: B. a mixture", OPEN),
        ("Answer: A or B", NONE),
        ("Answer: A, B", NONE),
        ("The answer is not B.", OPEN),
        ("A. an elementary substance\nB. a compound\nC. a mixture", OPEN),
        ("A. an elementary substance\nB. a compound\nC. a mixture\nAnswer: C", "a mixture"),
        ("A. It has one kind of atom.\nB. It has bonds.\nC. It can be parted.", OPEN),
        ("A molecule is shown.", OPEN),
        ("I see two atoms.", OPEN),
        ("Answer: I don't know", NONE),
        ("Answer: None of the above", "None of the above"),
    ],
)
def test_lettered_options(reply, expected):
    assert outcome(reply, "choice", MATTER) == expected


@pytest.mark.parametrize(
    ("options", "reply", "expected"),
    [
        (["C", "A", "B"], "Answer: A", "C"),
        (["Fe", "Al", "Al (3+)"], "The agent is $Al^{3+}$.", "Al (3+)"),
        (["yes", "no"], "(A) No", OPEN),
        (["Point A", "Point B"], "The match is Point A (B).", OPEN),
        (["W", "X", "Y", "Z"], "Answer: Y", "Y"),
        (LETTERS, "The answer is B because A is too small.", "B"),
        (LETTERS, "Answer: B, A is wrong", "B"),
        (LETTERS, "The answer is a bit unclear.", OPEN),
        (LETTERS, "A is wrong. C is correct.", "C"),
        (LETTERS, "Answer choices: A, B, C, D", OPEN),
        (LETTERS, "If the answer is A, the lid would be open.", OPEN),
        (LETTERS, "The answer is B. Many think the answer is C.", "B"),
        (["4", "5", "6", "7"], "Answer: C", "6"),
        (["4", "5", "6", "7"], "There are six carbons.", "6"),
        (["4", "5", "6", "7"], "\\boxed{9}", "9"),
        (["-5", "5"], "\\boxed{5}", "5"),
        (["-5 m", "5 m"], "The answer is -5 m.", "-5 m"),
        (["CO", "Co"], "\\boxed{Co}", "Co"),
        (["C", "C++", "Java"], "Answer: C++", "C++"),
        (["H2S", "H2SN", "He2S2"], "The formula is H₂S.", "H2S"),
        (["H2S", "H2SN", "He2S2"], "\\boxed{\\mathrm{H_{2}SN}}", "H2SN"),
        (["red", "dark red"], "The answer is dark red.", "dark red"),
        (["5 cm", "cannot be determined"], "Answer: cannot be determined", "cannot be determined"),
        (["Yes, it is balanced.", "No, it is not."], "No. One side is short.", "No, it is not."),
        (SOLUTIONS, "Answer: A", "Solution B"),
        (SOLUTIONS, "Answer: Solution A", "Solution A"),
    ],
)
def test_other_option_lists(options, reply, expected):
    assert outcome(reply, "choice", options) == expected


@pytest.mark.parametrize(
    ("options", "reply", "expected"),
    [
        (SOLUTIONS, "Answer: A", "Solution A"),
        (SOLUTIONS, "Answer: C", OPEN),
        (SOLUTIONS, "Solution A has a higher concentration than Solution B.", "Solution A"),
        (SOLUTIONS, "Solution A has a lower concentration than Solution B.", "Solution B"),
        (SOLUTIONS, "Both solutions have the same concentration.", SOLUTIONS[1]),
        (SOLUTIONS, "Both solutions have the same volume.", OPEN),
        (SOLUTIONS, "Solution B has 4 particles.", OPEN),
        (FORCES, "So the force is stronger in Pair 1 than in Pair 2.", FORCES[0]),
        (FORCES, "The gap is smaller in Pair 1.", OPEN),
        (MATTER, "Answer: B", OPEN),
        (["wool", "metal"], "\\boxed{steel}", OPEN),
        (["attract", "repel"], "Like poles face each other, so the magnets will repel.", "repel"),
        (["attract", "repel"], "Opposite poles attract and like poles repel.", OPEN),
        (["attract", "repel"], "They will not attract.", OPEN),
    ],
)
def test_options_that_the_model_never_saw(options, reply, expected):
    question = "Which solution has a higher concentration?" if options is SOLUTIONS else ""
    assert outcome(reply, "choice", options, lettered=False, question=question) == expected


@pytest.mark.parametrize(
    ("options", "reply", "expected"),
    [
        (LETTERS, "\\boxed{DB}", ["B", "D"]),
        (LETTERS, "\\boxed{A}, \\boxed{C}", ["A", "C"]),
        (LETTERS, "\\boxed{\\{A, C\\}}", ["A", "C"]),
        (LETTERS, "The correct options are (A) and (D).", ["A", "D"]),
        (LETTERS, "A and C are correct.", ["A", "C"]),
        (LETTERS, "答案：A、C", ["A", "C"]),
        (LETTERS, "B", ["B"]),
        (LETTERS, "a, c", ["A", "C"]),
        (LETTERS, "Answer: A, F", ["A", "F"]),
        (LETTERS, "Answer: A or C", NONE),
        (LETTERS, "Answer:\n- A\n- C", ["A", "C"]),
        (LETTERS, "A is correct. B is wrong. C is correct.", OPEN),
        (MATTER, "Answer: a mixture and a compound", ["a compound", "a mixture"]),
        (MATTER, "Answer:\nB. a compound\nC. a mixture", ["a compound", "a mixture"]),
        (MATTER, "Answer: B. a compound, C. a mixture", ["a compound", "a mixture"]),
        (LETTERS, "Answer: A. Ice, C. Sand", ["A", "C"]),
    ],
)
def test_several_options(options, reply, expected):
    assert outcome(reply, "multi_choice", options) == expected


def prose_outcome(case):
    return outcome(case["reply"], "choice", case["options"], question=case["question"], wordings=())


@pytest.mark.parametrize("case", PROSE, ids=lambda case: case["reply"][:50])
def test_a_reply_in_prose_is_never_misread(case):
    assert prose_outcome(case) in (case["expected"] or NONE, OPEN)


def test_nine_in_ten_replies_that_pick_an_option_in_prose_are_settled():
    outcomes = [prose_outcome(case) for case in PROSE if case["expected"]]
    assert outcomes.count(OPEN) <= 0.1 * len(outcomes)


@given(
    st.permutations(["Clip A", "Clip B", "Clip C"]),
    st.sampled_from(["looks sharper", "wins", "stands out", "holds up best", "sounds cleaner"]),
    st.sampled_from(["is blurry", "has noise", "shows a street", "is not as clear"]),
)
def test_the_option_that_opens_a_reply_is_read_with_any_verb(clips, verdict, remark):
    reply = f"{clips[0]} {verdict}, since it is steady. {clips[1]} {remark}."
    assert outcome(reply, "choice", sorted(clips)) == clips[0]
