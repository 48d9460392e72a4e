"""The audit of games and puzzles, with and without an engine."""

import shutil
import sys
import threading

import pytest
from auditing import (
    audited,
    found,
    no_engine,  # noqa: F401
    wrong_but,
)

from isokit.benchmarks.isobench.audits import summary
from isokit.benchmarks.isobench.audits.checks import Check
from isokit.core import InputError, Problem

chess = pytest.importorskip("chess")
from chess.engine import Cp, Mate  # noqa: E402

from isokit.benchmarks.isobench.audits import engines  # noqa: E402

STOCKFISH = shutil.which("stockfish") or shutil.which("/usr/games/stockfish")
needs_stockfish = pytest.mark.skipif(not STOCKFISH, reason="Stockfish is not installed")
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
    monkeypatch.delattr("isokit.benchmarks.isobench.audits.engines")
    monkeypatch.delitem(sys.modules, "isokit.benchmarks.isobench.audits.engines")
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
    check = Check(Problem("p", "", "a2a3"))
    engines.weigh(check, chess.Move.from_uci("e2e4"), best, label)
    assert [kind for kind, *_ in check.findings] == kinds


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
