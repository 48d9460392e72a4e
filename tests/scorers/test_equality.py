"""Equal answers: formulas, units and tolerance, and what is left to a judge."""

import json
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

import isokit
from isokit.core import Reply
from isokit.scorers.equality import same
from isokit.scorers.reading import read_reply

FILES = ("scoring", "channels", "long-integers", "interval")
LINES = [(ROOT / f"tests/cases/{name}.jsonl").read_text("utf-8").splitlines() for name in FILES]
CASES = [json.loads(line) for lines in LINES for line in lines]


@pytest.mark.parametrize(
    ("reply", "truth", "expected"),
    [
        (r"\boxed{96 \sqrt{3}}", r"96\sqrt3", True),
        (r"So the area is $96\sqrt{3}$ square cm.", r"96\sqrt3 \mathrm{~cm}^{2}", True),
        (r"Answer: \(\frac{2}{\sqrt{2}}\)", "√2", True),
        (r"\boxed{2x(36 - x^2)}", "$72 x-2 x^3$", True),
        (r"\boxed{\frac{y^2}{9}+\frac{x^2}{81}=1}", r"\frac{x^2}{81}+\frac{y^2}{9}=1", True),
        (r"\boxed{(-2, 1]}", "(-2,1]", True),
        (r"\boxed{9.4}", r"Area $=9.4 \mathrm{~cm}^{2}$", True),
        (r"\boxed{4.40 \text{ metres}}", "4.4 m", True),
        ("The side is 5 cm long.", "$r=5$", True),
        (r"\boxed{\frac{mg}{2}}", r"\frac{m g}{2}", True),
        (r"\boxed{\frac12}", r"\frac12 \mathrm{~m}", True),
        (r"\boxed{x^{10}}", "x^{10}", True),
        (r"\boxed{95\sqrt3}", r"96\sqrt3", False),
        (r"\boxed{x+2}", "x+1", False),
        (r"\boxed{2^{60}+1}", "2^{60}", False),
        (r"\boxed{2}", "2x", None),
        (r"\boxed{\frac12}", r"\frac12 mg", None),
        (r"\boxed{M+1}", "m+1", None),
        (r"\boxed{\sin 30^\circ}", r"\frac{1}{2}", None),
        ("So the side is 5 m long.", "5 cm", False),
        (r"\boxed{5 \text{ m}}", "5 cm", False),
        (r"\boxed{166.28}", r"96\sqrt3", None),
        (r"\boxed{0.13}", r"$13 \%$", True),
        (r"\boxed{5}", "5 V", True),
        (r"\boxed{2}", "$2 h$", None),
        (r"\boxed{2}", "2ab", None),
        (r"\boxed{5 \text{ dozen}}", "5", None),
        (r"\boxed{0.5 Kg}", "500 g", True),
        (r"\boxed{2000 \text{ Nm}}", "2 kJ", True),
        (r"\boxed{1,5 m}", "15 m", None),
        (r"\boxed{36 \text{ km/h}}", "10 m/s", True),
        (r"\boxed{1 \text{ m}^2}", "10000 square centimetres", True),
        (r"\boxed{2\,\text{kΩ}}", "2000 ohms", True),
        (r"\boxed{100^\circ C}", "373.15 K", True),
        (r"\boxed{5 kg}", "5 m", None),
        (r"\boxed{\frac{\pi}{2}}", "90°", None),
        ("So there are 4 apples.", "4", True),
        ("x**2", "x^2", True),
        ("Answer: x**2 + y**2", "y^2+x^2", True),
        (r"\boxed{x^3}", "x**2", False),
        (r"\boxed{2(3)}", "6", True),
        (r"\boxed{(2)(3)}", "5", False),
        (r"\boxed{\log_2(8)}", "3", True),
        (r"\boxed{Gm/r}", "GM/R", None),
        (r"\boxed{2r}", "2R", None),
        (r"\boxed{E+1}", "e+1", None),
        (r"\boxed{f'(x)+1}", "f'(x) + 1", True),
        (r"\boxed{(1, 3]}", r"1 < x \le 3", True),
        (r"\boxed{x \le 8}", r"(-\infty, 8)", None),
        (r"\boxed{96\sqrt3}", "166.28", True),
        (r"\boxed{0.251}", r"\frac14", None),
        (r"\boxed{\text{the square root of two}}", r"\sqrt2", None),
        (r"\boxed{9^{9^{9^9}}}", r"\sqrt2", None),
        (r"\boxed{__import__('pathlib').Path('ran').touch()}", r"\sqrt2", None),
    ],
)
def test_a_formula_is_right_wrong_or_left_to_a_judge(reply, truth, expected):
    answer = isokit.read_answer(reply, "expression")
    assert same(answer, isokit.Problem("p", "", truth, kind="expression")) is expected
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("answer", "truth", "expected"),
    [
        (0.33, 1 / 3, None),
        (25, 0.25, None),
        (0.33, 0.34, False),
        (0.3, 1 / 3, False),
        (3, 3.0, True),
        (1 / 3, 0.33, True),
        (0.54, 0.5, None),
        (3.14, 3.1416, None),
        (10**400 + 1, 10**400, False),
    ],
)
def test_a_number_that_may_be_rounded_or_in_percent_is_left_to_a_judge(answer, truth, expected):
    assert same(answer, isokit.Problem("p", "", truth, kind="number")) is expected


@pytest.mark.parametrize(
    ("reply", "kind", "truth", "expected"),
    [
        ("Answer: Teal", "text", ["blue-green", "teal"], True),
        ("Answer: brown", "text", ["grey", "gray"], None),
        ("So it is 0.5 kg.", "text", ["500 g", "a pound or so"], True),
        ("Answer: 4", "integer", [3, 4], True),
        ("Answer: 5", "number", [3, 4.5], False),
        ("Answer: 25", "number", [3, 0.25], None),
        (r"\boxed{1+x}", "expression", ["x-1", "x+1"], True),
        ("Answer: unknown", "text", ["nobody knows", "unknown"], True),
    ],
)
def test_any_accepted_answer_is_right(reply, kind, truth, expected):
    problem = isokit.Problem("p", "", truth, kind=kind)
    assert same(read_reply(problem, Reply(reply), ()).answer, problem) is expected


@given(st.integers(2**53, 10**400), st.integers(0, 1), st.sampled_from(["number", "expression"]))
def test_whole_numbers_are_compared_exactly(truth, error, kind):
    problem = isokit.Problem("p", "", truth, kind=kind)
    reading = read_reply(problem, Reply(f"Answer: {truth + error}"), ())
    assert same(reading.answer, problem) is (error == 0)


@given(st.permutations("ABCD"), st.sampled_from(["{}", "Answer: {}", "It is ({})."]))
def test_a_letter_among_shuffled_letters_is_read_alike_everywhere(options, form):
    facts = {"by_position": True}
    problem = isokit.Problem("p", "", "A", kind="choice", options=options, facts=facts)
    for letter, option in zip("ABCD", options, strict=True):
        reply = form.format(letter)
        assert read_reply(problem, Reply(reply), ()).answer == option
        assert isokit.read_answer(reply, "choice", options) == option


def test_letters_that_the_prompt_lists_bare_stand_for_themselves():
    problem = isokit.Problem("p", "", "A", kind="choice", options=["B", "D", "A", "C"])
    assert read_reply(problem, Reply("Answer: A"), ()).answer == "A"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["reply"][:40])
def test_a_reported_case_gets_its_score_in_a_run(case):
    row = {name: case[name] for name in ("question", "answer", "choices") if name in case}
    table = pd.DataFrame([row])
    trial = isokit.run(models=[lambda request: case["reply"]], data=table, output_dir="out").iloc[0]
    assert trial.score == case["score"] or (case.get("or_unjudged") and trial.status == "unjudged")


@given(st.integers(1, 99), st.integers(1, 99), st.integers(2, 9))
def test_a_fraction_equals_its_multiples_and_no_neighbour(above, below, factor):
    problem = isokit.Problem("p", "", rf"\frac{{{above}}}{{{below}}}", kind="expression")
    assert same(f"{above * factor}/{below * factor}", problem) is True
    assert same(f"{above + 1}/{below}", problem) is False


def scores(run, server, rows, **more):
    """Each row's question is the reply that it gets."""
    server.respond = lambda call: "true" if call.body["model"] == "j" else call.text.split("\n")[0]
    table = pd.DataFrame(rows, columns=["question", "answer", "tolerance"])
    return run(data=table, tasks=[], max_samples=None, **more)


def test_a_rows_tolerance_outranks_the_parameter_which_costs_no_call(run, server):
    rows = [("100.5", 100, None), ("101", 100, "1%"), ("100.2", 100, 0.1), ("7", 8, None)]
    assert scores(run, server, rows).score.tolist() == [0, 1, 0, 0]
    assert scores(run, server, rows, tolerance=0.5).score.tolist() == [1, 1, 0, 0]
    assert len(server.calls) == 4
    with pytest.raises(isokit.InputError, match=r'row 0: "tolerance" is about'):
        scores(run, server, [("1", 1, "about")])


def test_only_what_no_rule_decides_goes_to_the_judge(run, server):
    rows = [(rf"\boxed{{{given}}}", r"2\pi", None) for given in (r"\pi+\pi", r"3\pi", "6.28")]
    results = scores(run, server, [*rows, (r"\boxed{\sqrt{9}}", 3, None)], judge_model="j")
    assert results.score.tolist() == [1, 0, 1, 1]
    assert results.decided_by.tolist() == ["rule", "rule", "model", "rule"]


def test_a_scorer_can_hand_a_reply_back(run, server):
    def lenient(problem, reply):
        return 0.5 if "about" in reply.text else NotImplemented

    rows = [("about 3", 4, None), ("Answer: 4", 4, None), ("Answer: 5", 4, None)]
    assert scores(run, server, rows, scorer=lenient).score.tolist() == [0.5, 1, 0]


def test_a_refusal_is_right_where_the_key_says_that_nobody_can_tell(run, server):
    rows = [("Answer: unknown", "unknown", None), ("Answer: unknown", "Paris", None)]
    assert scores(run, server, rows).score.tolist() == [1, 0]
