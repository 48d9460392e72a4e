"""Who won, and the best move, by the rules of chess and by an engine."""

import io

import chess.pgn
from chess import Board

from ..generators.games.mates import forces_mate
from .checks import Check, Unchecked
from .engines import Engine

MAX_PGN = 50_000


def _board(check: Check) -> Board:
    """The FEN's position, with the PGN's moves if they lead to it. Differences are reported."""
    check.method = "the rules of chess"
    board = Board(check.facts["fen"])
    board.castling_rights = board.clean_castling_rights()
    if not board.is_valid():
        raise Unchecked("the FEN is not a legal position")
    if check.text("anl").split() not in ([], str(board).split()):
        check.report("views_disagree", "the ANL board is not the FEN's")
    try:
        pgn = io.StringIO(check.text("pgn")[:MAX_PGN])
        played = chess.pgn.read_game(pgn, Visitor=chess.pgn.BoardBuilder)
        if type(played) is not Board or played.chess960:
            raise ValueError("it is not a game of standard chess")
        # Castling rights are not compared, as a FEN may leave them out.
        if (played.board_fen(), played.turn) == (board.board_fen(), board.turn):
            return played
        check.report("views_disagree", f"the PGN leads to {played.fen()}, and not to the FEN")
    except ValueError as error:
        check.report("views_disagree", f"the PGN cannot be played: {error}")
    return board


def winner(check: Check) -> None:
    """A draw that can be claimed is taken as claimed."""
    board = _board(check)
    if board.is_checkmate():
        check.expect("Black" if board.turn else "White", "checkmate")
    elif board.is_stalemate():
        check.expect("Draw", "stalemate")
    elif board.is_insufficient_material():
        check.expect("Draw", "too little material to mate")
    elif board.is_repetition() or board.is_fifty_moves():
        rule = "the fifty-move rule" if board.is_fifty_moves() else "threefold repetition"
        check.expect("Draw", rule)
        check.report("not_in_picture", f"drawn by {rule}, which no picture shows", "Draw")
    else:
        note = "the game is unfinished, so the position does not fix the result"
        check.report("undeterminable", note)


def puzzle(engine: Engine, check: Check) -> None:
    board = _board(check)
    moves = list(board.legal_moves)
    mates = [move for move in moves if forces_mate(board, move, 1)]
    best = " or ".join(sorted(move.uci() for move in mates))
    try:
        label = board.parse_uci(check.label)
    except ValueError:
        check.report("wrong_label", "the move is not legal", best)
        return
    if mates and label not in mates:
        check.report("wrong_label", "the move misses a mate in one", best)
    elif len(mates) > 1:
        check.report("ambiguous", f"{len(mates)} moves mate at once", best)
    elif not mates and len(moves) > 1:
        engine.judge(check, board, label)
