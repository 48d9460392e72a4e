"""Replies to other benchmarks: made-up ones of each kind, and 4,200 published ones."""

import json
import runpy

import pytest
from conftest import ROOT
from readings import NONE, OPEN, outcome

import isokit

LINES = (ROOT / "tests/cases/more-replies.jsonl").read_text("utf-8").splitlines()
GAP = "What is the age gap between the two people?"
AREAS = [r"$5 \mathrm{~cm}^{2}$", r"$9 \mathrm{~cm}^{2}$"]


@pytest.mark.parametrize("case", [*map(json.loads, LINES)], ids=lambda case: case["id"])
def test_reported_cases(case):
    assert isokit.read_answer(case["reply"], case["kind"], case.get("options")) == case["expected"]


@pytest.mark.parametrize(
    ("reply", "question", "options", "expected"),
    [
        ("The age gap between the two people is 12 years.\nThe boy is 8.", GAP, None, 12),
        ("She is 30 and he is 20.\nSo the gap is 10.\n\nI hope this helps!", GAP, None, 10),
        ("The gap between the people is less than 5 years.", GAP, None, OPEN),
        ("The image does not provide information on their ages.", GAP, None, NONE),
        ("So the gap is 4.\n\nQuestion: How many trees?\n\nSo there are 7.", GAP, None, 4),
        ("If it rains, the level would be 3 m.", "If it rains, what is the level?", None, 3),
        ("We have a. We have b. We have c. And so far the value of x, using", GAP, None, NONE),
        (r"\boxed{9 \text{ cm}^2}", "", AREAS, AREAS[1]),
        (r"It is $\boxed{40}$. Therefore, the answer is (A).", "", AREAS, AREAS[0]),
        ("So x = 4.\nHowever, none of the options match this.", "", ["3", "5"], NONE),
        ("The slope is equal to 3.", "", ["larger than", "equal to"], OPEN),
        ("There is a big red car.", "Are there more buses than a car?", ["Yes", "No"], OPEN),
    ],
)
def test_kinds_of_reply(reply, question, options, expected):
    kind = "choice" if options else "number"
    assert outcome(reply, kind, options, question=question, wordings=()) == expected


@pytest.mark.parametrize(
    ("reply", "kind", "question", "expected"),
    [
        ("The blue bar is the tallest.", "boolean", "Is the red bar the tallest?", OPEN),
        ("The red bar is not the tallest.", "boolean", "Is the red bar the tallest?", False),
        ("There is a dog on the table.", "boolean", "Is there a cat on the table?", OPEN),
        ("18 of the 30 students passed.", "integer", "How many students passed?", 18),
        ("2x = 8, so x = 4", "number", "Find x.", 4),
        ("x = 4, since 2x = 8", "number", "Find x.", 4),
        ("The answer is 4. A common answer is 5, which forgets the border.", "integer", "", 4),
        ("Answer: B\nIncorrect answer: C", "choice", "", "dog"),
        ("The answer is B. The next best answer is C.", "choice", "", "dog"),
        ("Answer: B (C is close but wrong)", "choice", "", "dog"),
        (r"The length is $2\pi$, since the radius is $1$.", "expression", "", r"2\pi"),
        (r"Since the radius is $1$, the length is $2\pi$.", "expression", "", r"2\pi"),
        (r"The area is $4\pi$ and the radius is $2$.", "expression", "", OPEN),
        (r"\boxed{2x} or \boxed{3x}", "expression", "", "2x or 3x"),
        ("So the rope is 5 cm long.", "expression", "How long is the rope?", "5 cm"),
        ("So there are 5 in the box.", "expression", "How many are in the box?", "5"),
        ("Answer: 4\nCorrection: 5", "integer", "", 5),
        ("The answer is B. Sorry, I meant C.", "choice", "", "bird"),
        ("Answer: Paris\nWait, that is wrong. It is Lyon.", "text", "", OPEN),
        ("\\boxed{2x}\nI made a mistake. It is 3x.", "expression", "", OPEN),
        ("<thought>Answer: A</thought>B", "choice", "", "dog"),
        ("<seed:think>Answer: A</seed:think>B", "choice", "", "dog"),
        ("Selected option: C", "choice", "", "bird"),
        ("答えはBです。", "choice", "", "dog"),
        ("La respuesta es la B.", "choice", "", "dog"),
        ('{"reason": "it barks", "answer": "B"}', "choice", "", "dog"),
        ("We add. We halve. We check. The equation:\nH2 + Cl2 → 2 HCl", "choice", "", OPEN),
    ],
)
def test_the_answer_is_told_from_the_values_beside_it(reply, kind, question, expected):
    options = ["cat", "dog", "bird"] if kind == "choice" else None
    assert outcome(reply, kind, options, question=question, wordings=()) == expected


@pytest.mark.parametrize(
    ("source", "count", "least"), [("others", 4200, 4020), ("mmmu_pro", 3460, 3437)]
)
def test_the_share_of_other_benchmarks_replies_that_is_settled(shared, source, count, least):
    readings = runpy.run_path(str(ROOT / "timings/reading.py"))[f"{source}_readings"](shared)
    settled = [reading.settled for _, reading in readings]
    assert len(settled) == count and sum(settled) >= least
