"""The audit of parity, convexity and breakpoints."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest
import sympy
from auditing import audited, found, rows_of, wrong_but
from hypothesis import given, settings
from hypothesis import strategies as st

from isokit.benchmarks.isobench.audits import summary

UNREAD = r"\text{no LaTeX to compare}"


def function(code, label, domain=None, latex=UNREAD):
    return {"code": code and f"f(x) = {code}", "latex": latex, "domain": domain, "label": label}


PARITIES = ["even", "odd", "neither"]
BENDS = ["convex", "concave"]


@pytest.mark.parametrize(
    ("code", "right"),
    [
        ("(x**3 + x**2)/(x + 1)", "even"),
        ("(x + 0.1)**2 - 0.2*x", "even"),
        ("x**2 + 1e-30*x", "neither"),
        ("1/x", "odd"),
        ("x*Abs(x)", "odd"),
        ("Abs(x - 1) + Abs(x + 1)", "even"),
        ("Abs(x - 500) + x", "neither"),
        ("x*sin(pi*x) + cos(2*x)", "even"),
        ("atan(x) + tanh(x) - sinh(x**3)*cosh(x) + tan(x)", "odd"),
        ("(exp(x) - 1)/(E**x + 1)", "odd"),
        ("2**x + 2**(-x)", "even"),
        ("sqrt(1 - x**2)", "even"),
        ("exp(x**9)", "neither"),
        ("log(x)", "neither"),
        ("Piecewise((x**2, x > 0), (-x**2, True))", "odd"),
        ("Piecewise((1, x >= 0), (-1, True))", "neither"),
        ("Piecewise((1, (x > 3.001) & (x < 3.002)), (x**2, True))", "neither"),
    ],
)
def test_only_the_right_parity_passes(code, right):
    findings = audited("math_parity", *(function(code, label) for label in PARITIES))
    assert found(findings) == wrong_but(right, PARITIES)


@pytest.mark.parametrize(
    ("code", "domain", "kinds"),
    [
        ("x - x", None, [(0, "ambiguous"), (1, "ambiguous"), (2, "wrong_label"), (2, "ambiguous")]),
        ("x**2", "x > 0", [(0, "ambiguous"), (1, "wrong_label"), (2, "ambiguous")]),
        ("log(x + sqrt(x**2 + 1))", None, [(0, "wrong_label"), (2, "unchecked")]),  # it is odd
        ("x**x", None, [(0, "unchecked"), (1, "unchecked"), (2, "unchecked")]),
        ("x**(1/3)", None, [(0, "unchecked"), (1, "unchecked"), (2, "unchecked")]),
        ("sqrt(-1 - x**2)", None, [(0, "unchecked"), (1, "unchecked"), (2, "unchecked")]),
    ],
)
def test_a_parity_in_doubt_is_not_called_wrong(code, domain, kinds):
    findings = audited("math_parity", *(function(code, label, domain) for label in PARITIES))
    assert [line[:2] for line in found(findings)] == kinds


def polynomial(coefficients):
    return " + ".join(f"({c})*x**{n}" for n, c in coefficients.items())


hundredths = st.integers(-999, 999).filter(bool).map(lambda n: n / 100)
terms = st.dictionaries(st.integers(0, 12), hundredths, min_size=1, max_size=4)


@settings(max_examples=15)
@given(terms, terms)
def test_parity_is_that_of_the_powers_whatever_factor_hides_it(powers, factor):
    right = {(0,): "even", (1,): "odd"}.get(tuple({n % 2 for n in powers}), "neither")
    code = f"({polynomial(powers)})*({polynomial(factor)})/({polynomial(factor)})"
    findings = audited("math_parity", *(function(code, label) for label in PARITIES))
    assert found(findings) == wrong_but(right, PARITIES)


@pytest.mark.parametrize(
    ("code", "domain", "right"),
    [
        ("x**3", "x > 0", "convex"),
        ("x**3", "x < 0", "concave"),
        ("x**3", None, "neither"),
        ("-2*Abs(x - 300)", None, "concave"),
        ("x**4 - 0.0001*x**2", None, "neither"),
        ("x**2 - 1e-9*x**4", None, "neither"),
        ("x**2 + 0.01*log(x)", "x > 0", "neither"),
        ("1e9 + 1e-6*x**2 - 1e3*x", None, "convex"),
        ("(x + 1e4)**2 - 2e4*x - 1e8", None, "convex"),  # rounding makes it ragged near 0
        ("sin(x)", "(x > 0) & (x < 3.14)", "concave"),
        ("sin(x)", "0 < x < 3.16", "neither"),
        ("exp(-x**2)", "Abs(x) < 0.7", "concave"),
        ("sqrt(1 - x**2)", None, "concave"),
        ("x**2.5 + 1/x", "x > 0", "convex"),
        ("log(1 + exp(x))", None, "convex"),
        ("x**x - x", None, "convex"),  # its values at the negative whole numbers do not count
    ],
)
def test_only_the_right_convexity_on_the_domain_passes(code, domain, right):
    findings = audited("math_convexity", *(function(code, label, domain) for label in BENDS))
    assert found(findings) == wrong_but(right, BENDS)


def test_a_line_is_both_convex_and_concave_but_only_when_that_is_proved():
    rows = function("3*Abs(x) + 1", "concave", "x > 0"), function("log(exp(x))", "convex")
    assert found(audited("math_convexity", *rows)) == [
        (0, "ambiguous", "convex and concave"),
        (1, "unchecked", ""),
    ]


@settings(max_examples=20)
@given(hundredths, st.integers(-40, 40), st.integers(-40, 40), st.integers(1, 30))
def test_a_cubic_bends_as_its_inflection_lies_to_the_domain(a, inflection, start, width):
    side = (inflection <= start) - (inflection >= start + width)
    right = "neither" if not side else "convex" if side * a > 0 else "concave"
    code, domain = f"{a}*(x - {inflection})**3 + x", f"{start} < x < {start + width}"
    findings = audited("math_convexity", *(function(code, label, domain) for label in BENDS))
    assert found(findings) == wrong_but(right, BENDS)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from([-2.3, 0, 0.1]), st.sampled_from([0, 0, 1])), max_size=5))
def test_breakpoints_are_changes_of_slope_and_a_jump_is_its_own_finding(joins):
    pieces, slope, intercept = [], Fraction("0.1"), Fraction(0)
    for number, (new, jump) in enumerate(joins):
        at = Fraction(7 * number - 11, 10)
        pieces.append(f"({float(slope)}*x + {float(intercept)}, x <= {float(at)})")
        intercept += (slope - Fraction(str(new))) * at + Fraction(jump, 100)
        slope = Fraction(str(new))
    code = f"Piecewise({', '.join([*pieces, f'({float(slope)}*x + {float(intercept)}, True)'])})"
    changes = len(list(itertools.groupby([0.1, *(new for new, _ in joins)]))) - 1
    labels = [changes, len(joins), changes + 1]

    findings = audited("math_breakpoint", *(function(code, label) for label in labels))
    jumps = findings.kind == "discontinuous"
    assert found(findings[~jumps]) == wrong_but(changes, labels)
    assert jumps.sum() == 3 * any(jump for _, jump in joins)
    assert all(note.endswith("by 0.01") for note in findings.note[jumps])


@pytest.mark.parametrize(
    ("code", "label", "domain", "expected"),
    [
        ("Abs(Abs(x) - 1)", 3, None, []),
        ("Abs(Abs(x) - 1)", 3, "x > 0", [(0, "wrong_label", "1")]),
        ("Piecewise((0, x > 5), (x, x > 7), (5 - x, True))", 1, None, []),
        ("Piecewise((x/3, x < 3), (0.333333333333333*x, True))", 0, None, []),
        ("Piecewise((x, x < 0), (-x, x > 1))", 1, None, [(0, "undeterminable", "")]),
        ("Piecewise((x, x < 0), (-x, x > 1))", 2, None, [(0, "wrong_label", "0")]),
        ("Piecewise((x, x < 0), (x**2, True))", 1, None, [(0, "unchecked", "")]),
        ("Piecewise((x, x**2 < 2), (1, True))", 2, None, [(0, "unchecked", "")]),
    ],
)
def test_breakpoints_belong_to_the_function_and_not_to_its_spelling(code, label, domain, expected):
    assert found(audited("math_breakpoint", function(code, label, domain))) == expected


def test_latex_as_sympy_prints_it_is_the_same_function_until_a_number_changes():
    x = sympy.Symbol("x")
    shapes = [
        -x * (3 - 7 * x**2) / (x**4 + 1),
        7 * sympy.exp(-x / 2) * sympy.sqrt(x) - sympy.log(x) ** 2,
        sympy.Abs(7 - sympy.Abs(x)) * sympy.sin(sympy.pi * x) + sympy.atan(x),
        sympy.Piecewise((7 * x, (x > -1) & (x <= 2)), (x / 3, (x > 4) | (x < -3)), (1, True)),
    ]
    rows = [
        function(str(f), "neither", latex=f"$$f(x) = {sympy.latex(f)}$$".replace("7", digits))
        for f in shapes
        for digits in ("7", "7.01")
    ]
    findings = audited("math_parity", *rows)
    assert rows_of(findings, "math_parity", "views_disagree") == [1, 3, 5, 7]
    assert "could not be read" not in summary(findings)


def test_latex_is_checked_where_there_is_no_code_and_unread_latex_is_owned_up_to():
    findings = audited(
        "math_parity",
        function(None, "odd", latex=r"$f(x) = \frac{1}{x^{2} + 1}$"),
        function(None, "odd", latex="x^23"),
        function("x", "odd", latex=r"\Gamma(x)"),
    )
    assert found(findings) == [(0, "wrong_label", "even"), (1, "unchecked", "")]
    assert "2 of 3 labels checked" in summary(findings)
    assert "NOT checked, row 2: the LaTeX could not be read" in summary(findings)


HOSTILE = [
    "9**9**9",
    "x**1000000",
    "((x**100)**100)**100 + (((9**99)**99)**99)**99",
    "(x + sin(x) + cos(x) + exp(x) + atan(x) + 1e9)**100",
    "exp(exp(exp(exp(exp(x**2 + 9))))) + x",
    "(x + 1)**(x - x + 1e200)",
    "__import__('pathlib').Path('ran').touch()",
    "(" * 500 + "x" + ")" * 500,
    "x + " * 10_000 + "x",
    "1/0",
]


@pytest.mark.parametrize(
    ("task", "label"),
    [("math_parity", "odd"), ("math_convexity", "convex"), ("math_breakpoint", 2)],
)
def test_hostile_formulas_are_unchecked_even_in_a_thread(tmp_path, task, label):
    with ThreadPoolExecutor() as pool:
        rows = [function(code, label, latex=code) for code in HOSTILE]
        findings = pool.submit(audited, task, *rows).result()
    assert found(findings) == [(row, "unchecked", "") for row in range(len(HOSTILE))]
    assert f"0 of {len(HOSTILE)} labels checked" in summary(findings)
    assert not (tmp_path / "ran").exists()
