"""Positions from played games in which exactly one move forces the quickest mate."""

import random
from collections.abc import Iterator
from typing import Any

import chess

from isokit.generators.games.mates import checks, forces_mate, has_mate
from isokit.generators.games.playing import any_move, ordered, views

# By level: the moves to mate, and the fewest and most pieces on the board.
SIZES = {1: (1, 12, 23), 2: (1, 26, 32), 3: (2, 14, 23), 4: (2, 26, 32), 5: (3, 22, 32)}
# By moves to mate: the fewest checks on offer. A mate in one is a check, so it needs most decoys.
DECOYS = {1: 6, 2: 3, 3: 3}
LONGEST = 130

Label = tuple[str, str]


def labels(level: int) -> list[Label]:
    """The side to move and the piece that it must move. Queens have the most checks to hide in."""
    return [(side, piece) for side in "wb" for piece in "qqrrbn"]


def make(rng: random.Random, label: Label, level: int) -> dict[str, Any]:
    """A puzzle, with its first move as the label."""
    moves, fewest, most = SIZES[level]
    side, piece = label[0] == "w", chess.Piece.from_symbol(label[1]).piece_type
    quiet = moves > 1 and rng.random() < 0.5
    # Left alone, mates are captures far more often than moves in general are.
    may_capture = rng.random() < 0.3
    while True:
        for board in _positions(rng, side, piece, fewest, most):
            offered = list(checks(board))
            if len(offered) < DECOYS[moves] or hides_rights(board):
                continue
            own = board.generate_legal_moves(board.pieces_mask(piece, side))
            tries = [
                move
                for move in ordered(own)
                if (move not in offered) == quiet and (may_capture or not board.is_capture(move))
            ]
            if key := _only_key(board, tries, moves):
                return {**views(board.move_stack), "label": key.uci()}


def _only_key(board: chess.Board, tries: list[chess.Move], moves: int) -> chess.Move | None:
    """The move among `tries` that alone mates in `moves`, where nothing mates sooner."""
    if not tries or (moves > 1 and has_mate(board, moves - 1, quiet=False)):
        return None
    key = next((move for move in tries if forces_mate(board, move, moves, quiet=False)), None)
    if key is None or (moves > 1 and has_mate(board, moves - 1)):
        return None
    others = [move for move in board.legal_moves if move != key]
    # Most rivals are found by the quick search, so the exhaustive one seldom runs in vain.
    for quiet in (False, True):
        if any(forces_mate(board, move, moves, quiet) for move in others):
            return None
    return key


def hides_rights(board: chess.Board) -> bool:
    """Whether a diagram of the position leaves castling or an en passant capture in doubt."""
    guess = board.copy(stack=False)
    guess.castling_rights = chess.BB_CORNERS
    if guess.clean_castling_rights():
        return True
    rank = chess.BB_RANK_5 if board.turn == chess.WHITE else chess.BB_RANK_4
    ours, theirs = (board.pieces_mask(chess.PAWN, c) & rank for c in (board.turn, not board.turn))
    return bool(theirs & (chess.shift_left(ours) | chess.shift_right(ours)))


def _positions(
    rng: random.Random, side: chess.Color, piece: chess.PieceType, fewest: int, most: int
) -> Iterator[chess.Board]:
    """The turns of `side` in one careless game, in which the other king wanders out."""
    board = chess.Board()
    while board.ply() < LONGEST and board.halfmove_clock < 60:
        pieces = chess.popcount(board.occupied)
        if board.turn == side and pieces <= most and board.ply() > 16 and not board.is_check():
            yield board
        # The attacker keeps the piece that is to mate, and the queen, which gives most decoys.
        kept = board.occupied_co[side] & (board.queens | board.pieces_mask(piece, side))
        prey = board.occupied_co[not board.turn] & ~kept if pieces > fewest else 0
        move, luck = None, rng.random()
        if luck < (0.7 if pieces > most else 0.1):
            move = any_move(rng, board, targets=prey)
        elif luck > 0.75:
            move = any_move(
                rng,
                board,
                ~board.pawns if board.turn == side else board.kings,
                ~board.occupied & ~chess.BB_BACKRANKS & chess.BB_ALL,
            )
        move = move or any_move(rng, board, targets=~board.occupied & chess.BB_ALL)
        if move is None:
            return
        board.push(move)
