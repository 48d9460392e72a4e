import itertools
import json
import random
import shutil
import statistics
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import networkx as nx
import pytest
import sympy
from conftest import write_lines
from hypothesis import given, settings
from hypothesis import strategies as st

from isokit.audits import audit, summary
from isokit.core import InputError
from isokit.generators import GENERATED_TASKS

chess = pytest.importorskip("chess")
from chess.engine import Cp, Mate  # noqa: E402

from isokit.audits import engines, graphs  # noqa: E402

STOCKFISH = shutil.which("stockfish") or shutil.which("/usr/games/stockfish")
needs_stockfish = pytest.mark.skipif(not STOCKFISH, reason="Stockfish is not installed")
UNREAD = r"\text{no LaTeX to compare}"


@pytest.fixture(autouse=True)
def no_engine(monkeypatch):
    monkeypatch.setenv("ISOKIT_ENGINE", "no-such-engine")


def audited(task, *rows, **options):
    write_lines(f"data/{task}.jsonl", rows)
    findings = audit("data", [task], **options)
    assert not findings.note.str.contains("solver failed").any(), list(findings.note)
    return findings


def found(findings):
    return list(zip(findings.row, findings.kind, findings.computed, strict=True))


def rows_of(findings, task, kind):
    return list(findings.row[(findings.task == task) & (findings.kind == kind)])


def function(code, label, domain=None, latex=UNREAD):
    return {"code": code and f"f(x) = {code}", "latex": latex, "domain": domain, "label": label}


def published(shared, task):
    lines = (shared / "isobench/rows" / f"{task}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def wrong_but(right, labels):
    """The findings for one problem, given once with each label."""
    return [(row, "wrong_label", str(right)) for row, label in enumerate(labels) if label != right]


# Published and generated rows


def test_the_published_rows_have_their_known_flaws_and_no_others(shared):
    findings = audit(shared / "isobench/rows")
    assert list(findings.columns) == ["task", "row", "kind", "label", "computed", "note"]
    assert findings[findings.task != "puzzle"].groupby(["task", "kind"]).size().to_dict() == {
        ("math_parity", "wrong_label"): 5,
        ("math_parity", "ambiguous"): 1,
        ("math_convexity", "ambiguous"): 1,
        ("math_breakpoint", "discontinuous"): 256,
        ("winner_id", "undeterminable"): 146,
        ("winner_id", "not_in_picture"): 4,
    }
    assert rows_of(findings, "math_parity", "wrong_label") == [57, 71, 94, 164, 268]
    assert rows_of(findings, "math_parity", "ambiguous") == [311]
    assert rows_of(findings, "math_convexity", "ambiguous") == [188]
    jumps = [float(note.split()[-1]) for note in findings.note[findings.kind == "discontinuous"]]
    assert round(statistics.median(jumps), 2) == 0.23
    assert "views_disagree" not in set(findings.kind)

    text = summary(findings)
    assert "chemistry: 0 of 75 labels checked\n  NOT checked, every row: this task has no" in text
    assert (
        "graph_maxflow: 128 of 128 labels checked\n  128 by minimum cut\n  found: nothing" in text
    )
    assert "no engine was found" in text
    assert "LaTeX could not be read" not in text


@pytest.mark.parametrize(
    ("task", "labels"),
    [
        ("math_parity", ["even", "odd", "neither"]),
        ("math_convexity", ["convex", "concave"]),
        ("math_breakpoint", range(6)),
        ("graph_connectivity", [True, False]),
        ("graph_isomorphism", [True, False]),
        ("graph_maxflow", range(30)),
        ("winner_id", ["White", "Black", "Draw"]),
    ],
)
def test_changed_labels_are_found_and_the_old_ones_computed(shared, task, labels):
    rng, rows, expected = random.Random(task), published(shared, task)[:24], []
    for number, row in enumerate(rows):
        if rng.random() < 0.5 and (task != "winner_id" or row["pgn"].endswith("#")):
            expected.append((number, "wrong_label", str(row["label"])))
            row["label"] = rng.choice([label for label in labels if label != row["label"]])
    findings = audited(task, *rows)
    assert found(findings[findings.kind == "wrong_label"]) == expected != []


@pytest.mark.parametrize(
    ("level", "domains"), [(1, ("math", "graph", "winner", "puzzle")), (5, ("math", "graph"))]
)
def test_generated_problems_have_no_findings(level, domains):
    tasks = [task for task in GENERATED_TASKS if task.startswith(domains)]
    findings = audit("generated", tasks, max_samples=3, level=level)
    assert found(findings) == []
    assert "LaTeX could not be read" not in summary(findings)


# Formulas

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
    "(x + sin(x) + cos(x) + exp(x) + atan(x) + 1)**100",
    "exp(exp(exp(exp(exp(x**2 + 9))))) + x",
    "x**(x - x + 1e200)",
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


# Graphs


def matrices(values):
    row = st.lists(st.sampled_from(values), min_size=5, max_size=5)
    return st.lists(row, min_size=5, max_size=5)


def edges(matrix, names=range(5)):
    pairs = itertools.product(range(5), repeat=2)
    return {frozenset((names[a], names[b])) for a, b in pairs if matrix[a][b]}


def pair(g, h, label):
    return {"adjacency_matrix_G": str(g), "adjacency_matrix_H": str(h), "label": label}


def shuffled(graph):
    order = random.Random(len(graph.edges)).sample(list(graph), len(graph))
    return nx.to_numpy_array(graph, order, dtype=int).tolist()


@settings(max_examples=30)
@given(matrices([0, 0, 0, 0, 1, 4]), st.integers(0, 8), st.booleans())
def test_flow_and_connectivity_agree_with_trying_every_cut(matrix, flow, joined):
    sides = [{0, *rest} for n in range(4) for rest in itertools.combinations((1, 2, 3), n)]
    cuts = [[(a, b) for a in side for b in set(range(5)) - side] for side in sides]
    smallest = min(sum(matrix[a][b] for a, b in cut) for cut in cuts)
    crossed = all(any(matrix[a][b] or matrix[b][a] for a, b in cut) for cut in cuts)
    row = {"adjacency_matrix": matrix, "source_node": 0, "sink_node": 4}
    row |= {"query_node_1": 0, "query_node_2": 4}
    row |= {f"{name}_color": "red" for name in ("source_node", "sink_node", "query_nodes")}
    assert found(audited("graph_maxflow", row | {"label": flow})) == wrong_but(smallest, [flow])
    findings = audited("graph_connectivity", row | {"label": joined})
    assert found(findings) == wrong_but(crossed, [joined])


@settings(max_examples=30)
@given(matrices([0, 0, 0, 1]), st.permutations(range(5)), st.permutations(range(5)))
def test_isomorphism_agrees_with_trying_every_mapping(g, rows, columns):
    for order in (rows, columns):
        h = [[g[a][b] for b in order] for a in rows]
        right = any(edges(g, names) == edges(h) for names in itertools.permutations(range(5)))
        findings = audited("graph_isomorphism", pair(g, h, True), pair(g, h, False))
        assert found(findings) == wrong_but(right, [True, False])


def test_a_hard_isomorphism_is_solved_or_left_unchecked_but_never_guessed(monkeypatch):
    # No count of neighbours or of distances tells the rook's graph from Shrikhande's.
    rook = nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4))
    shrikhande = nx.grid_2d_graph(4, 4, periodic=True)
    shrikhande.add_edges_from(((a, b), ((a + 1) % 4, (b + 1) % 4)) for a, b in list(shrikhande))
    assert found(
        audited("graph_isomorphism", pair(shuffled(rook), shuffled(shrikhande), True))
    ) == [(0, "wrong_label", "False")]
    monkeypatch.setattr(graphs, "MAX_STEPS", graphs.MAX_STEPS // 10)
    g, h = (shuffled(nx.disjoint_union_all([rook] * 5 + [last])) for last in (rook, shrikhande))
    assert found(audited("graph_isomorphism", pair(g, h, False))) == [(0, "unchecked", "")]


# Chess

FOOLS_MATE = "1. f3 e5 2. g4 Qh4#"
HANGING_QUEEN = "1. e4 e5 2. Nf3 Qh4"
LEGAL_TRAP = "1. e4 e5 2. Nf3 d6 3. Bc4 Bg4 4. Nc3 g6 5. Nxe5 Bxd1"  # Bxf7+ mates in two


def game(moves, label, start=chess.STARTING_FEN):
    board = chess.Board(start)
    for move in moves.split():
        if not move.endswith("."):
            board.push_san(move)
    pgn = f'[FEN "{start}"]\n\n' * (start != chess.STARTING_FEN) + moves
    return {"pgn": pgn, "fen": board.fen(), "anl": str(board), "label": label}


@pytest.mark.parametrize(
    ("moves", "start", "right", "also"),
    [
        (FOOLS_MATE, chess.STARTING_FEN, "Black", ""),
        ("1. Ra8#", "6k1/8/6K1/8/8/8/8/R7 w - - 99 1", "White", ""),
        ("1. Qf7", "7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", "Draw", ""),
        ("1. Kxb2", "7k/8/8/8/8/8/1r6/K6N w - - 0 1", "Draw", ""),
        ("Nf3 Nf6 Ng1 Ng8 " * 2, chess.STARTING_FEN, "Draw", "not_in_picture"),
        ("1. Ra2", "6k1/8/6K1/8/8/8/8/R7 w - - 99 1", "Draw", "not_in_picture"),
        ("Nf3 Nf6 Ng1 Ng8 Nf3 Nf6 Ng1", chess.STARTING_FEN, None, "undeterminable"),
    ],
)
def test_a_winner_is_wrong_only_where_the_rules_end_the_game(moves, start, right, also):
    labels = ["White", "Black", "Draw"]
    findings = audited("winner_id", *(game(moves, label, start) for label in labels))
    assert found(findings[findings.kind != also]) == (wrong_but(right, labels) if right else [])
    assert (findings.kind == also).sum() == 3 * bool(also)


def test_chess_views_that_differ_and_impossible_boards_are_reported():
    row = game(FOOLS_MATE, "Black")
    changes = [{"pgn": "1. e4"}, {"pgn": "1. e5"}, {"anl": "K"}, {"fen": "8/8/8/8/8/8/8/8 w"}]
    findings = audited("winner_id", *(row | change for change in changes))
    assert list(findings.kind) == ["views_disagree"] * 3 + ["unchecked"]


def test_without_an_engine_the_rules_still_check_a_puzzle():
    findings = audited(
        "puzzle",
        game(HANGING_QUEEN, "e4e5"),
        game("1. f3 e5 2. g4", "d8g5"),
        game("1. f3 e5 2. g4", "d8h4"),
        game("", "a1a8", "7k/6pp/8/8/8/8/8/RR4K1 w - - 0 1"),
        game(HANGING_QUEEN, "a2a3"),
    )
    assert found(findings) == [
        (0, "wrong_label", ""),
        (1, "wrong_label", "d8h4"),
        (3, "ambiguous", "a1a8 or b1b8"),
    ]
    assert "NOT checked, row 4: the move is legal, but no engine was found" in summary(findings)
    assert summary(findings).endswith(
        "2 of 5 labels. 1 were NOT checked, and may be right or wrong."
    )


def test_without_python_chess_the_summary_says_so(monkeypatch):
    rows = [game(FOOLS_MATE, "White")]
    monkeypatch.delattr("isokit.audits.engines")
    monkeypatch.delitem(sys.modules, "isokit.audits.engines")
    monkeypatch.setitem(sys.modules, "chess", None)
    assert "NOT checked, every row: python-chess is missing" in summary(audited("winner_id", *rows))


@needs_stockfish
def test_an_engine_shows_a_large_loss_and_repeats_itself(monkeypatch):
    monkeypatch.delenv("ISOKIT_ENGINE")
    monkeypatch.setattr(engines, "DEPTH", 10)
    rows = [game(HANGING_QUEEN, "a2a3"), game(HANGING_QUEEN, "f3h4"), game(LEGAL_TRAP, "c4f7")]
    findings = audited("puzzle", *rows, game(LEGAL_TRAP, "c3d1"), rows[0])
    assert found(findings) == [
        (0, "wrong_label", "f3h4"),
        (3, "wrong_label", "c4f7"),
        (4, "wrong_label", "f3h4"),
    ]
    first, mate, again = findings.note
    assert first == again
    assert "a loss of" in first
    assert "mates in 2" in mate


@pytest.mark.parametrize(
    ("best", "label", "kinds"),
    [
        (Cp(20), Cp(-130), ["wrong_label"]),
        (Cp(20), Cp(-129), ["ambiguous"]),
        (Cp(20), Cp(40), ["ambiguous"]),
        (Cp(20), Cp(400), []),
        (Cp(900), Cp(600), ["ambiguous"]),
        (Cp(-100), Mate(-4), ["wrong_label"]),
        (Mate(-3), Mate(-1), ["ambiguous"]),
        (Mate(2), Mate(3), ["wrong_label"]),
        (Mate(2), Cp(900), ["wrong_label"]),
        (Mate(2), Mate(2), ["ambiguous"]),
        (Mate(4), Mate(3), []),
        (Mate(12), Cp(900), ["ambiguous"]),
    ],
)
def test_a_move_is_wrong_only_if_it_changes_the_result_or_misses_a_short_mate(best, label, kinds):
    assert [finding.kind for finding in engines.weigh("e2e4", best, label)] == kinds


@pytest.mark.parametrize(
    "search",
    [
        "exit 1",
        ":",
        "echo bestmove a1a1",
        "echo info depth 1 score cp 900 pv f3h4; echo bestmove f3h4",
        "echo info depth 99 score cp 900 pv f3h4; echo bestmove f3h4",  # ignores searchmoves
    ],
)
def test_a_broken_engine_costs_no_other_finding(tmp_path, monkeypatch, search):
    monkeypatch.setattr(engines, "SECONDS", 0.5 if search == ":" else 30)
    monkeypatch.setattr(engines, "MAX_FAILURES", 2)
    engine = tmp_path / "engine"
    answers = f"uci) echo uciok;; isready) echo readyok;; go*) {search};;"
    engine.write_text(f"#!/bin/sh\nwhile read line; do case $line in {answers} esac; done\n")
    engine.chmod(0o755)
    rows = [game(HANGING_QUEEN, "a2a3")] * 3 + [game(HANGING_QUEEN, "e4e5")]
    findings = audited("puzzle", *rows, engine=engine)
    assert found(findings) == [(0, "unchecked", ""), (1, "unchecked", ""), (3, "wrong_label", "")]
    assert "row 2: the move is legal, but the engine failed" in summary(findings)
    for thread in threading.enumerate():  # one that lived on would keep Python from exiting
        if str(engine) in thread.name or "SimpleEngine" in thread.name:
            thread.join(10)
            assert not thread.is_alive()


def test_findings_without_their_coverage_get_no_summary():
    findings = audited("winner_id", game(FOOLS_MATE, "Black"))
    findings.attrs.clear()
    with pytest.raises(InputError, match="what was checked"):
        summary(findings)
