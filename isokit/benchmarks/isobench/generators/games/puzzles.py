"""Positions from played games in which exactly one move, the key, forces the quickest mate.

At levels 1, 2 and 5 the key is always a check. At levels 3 and 4 one key in five is a threat of
mate. White and Black move equally often.
"""

from collections.abc import Iterator
from itertools import product
from random import Random

import chess
from chess import BB_ALL, BB_KING_ATTACKS, Board, Move, SquareSet

from .mates import checks, forces_mate, has_mate
from .playing import any_move, king_of, views

# By level: the moves to mate, the fewest and most pieces on the board, and the fewest checks on
# offer. If the key is a check, half that many are of its kind.
SIZES = {
    1: (1, 14, 22, 9),
    2: (1, 24, 32, 9),
    3: (2, 14, 22, 7),
    4: (2, 24, 32, 7),
    5: (3, 22, 32, 9),
}
LONGEST = 130
# The share of positions in which a check that captures or touches the king may not be the key.
# Left alone, those would be most keys.
TEMPTING_BARRED = 0.75
# The same for a capture in a mate in three, where captures are keys more often. This leaves a
# capture as good a guess as any check. Barring more would make avoiding captures a shortcut.
CAPTURES_BARRED = 5 / 6


def labels(level: int) -> list[tuple]:
    """The side to move and the kind of key. Queens have about half of the checks."""
    # A mate in one is a check, and a quiet key to a mate in three takes too long to find.
    quiet = ["quiet"] if level in (3, 4) else []
    return list(product("wb", ["queen check", "other check"] * 2 + quiet))


def make(rng: Random, label: tuple, level: int) -> dict:
    """A puzzle, with its key as the label."""
    (moves, fewest, most, fewest_checks), (side, kind) = SIZES[level], label
    while True:
        for board in _positions(rng, side == "w", fewest, most):
            around = BB_KING_ATTACKS[king_of(board, not board.turn)]
            free = SquareSet(around & ~board.occupied_co[not board.turn])
            # A king with more room is seldom mated, and the search is the costly step.
            flights = sum(not board.is_attacked_by(board.turn, square) for square in free)
            if flights > min(moves, 2) or _hides_rights(board):
                continue
            offered = list(checks(board))
            if len(offered) < fewest_checks:
                continue
            if kind == "quiet":
                tries = [m for m in board.legal_moves if m not in offered and _threatens(board, m)]
            else:
                queens, wanted = SquareSet(board.queens), kind == "queen check"
                tries = [move for move in offered if (move.from_square in queens) == wanted]
                if 2 * len(tries) < fewest_checks:
                    continue
            luck = rng.random()
            if luck < TEMPTING_BARRED:
                tempting = SquareSet(around | board.occupied)
                tries = [m for m in tries if kind == "quiet" or m.to_square not in tempting]
            elif moves == 3 and luck < CAPTURES_BARRED:
                tries = [move for move in tries if not board.is_capture(move)]
            if key := _only_key(board, tries, moves):
                return views(board.move_stack) | {"label": key.uci()}


def _threatens(board: Board, move: Move) -> bool:
    passed = board.copy(stack=False)
    passed.push(move)
    passed.push(Move.null())
    return has_mate(passed, 1)


def _only_key(board: Board, tries: list[Move], moves: int) -> Move | None:
    """The move among `tries` that alone mates in `moves`, where nothing mates sooner."""
    if not tries or (moves > 1 and has_mate(board, moves - 1, quiet=False)):
        return None
    key = next((move for move in tries if forces_mate(board, move, moves, quiet=False)), None)
    # Most rivals are found by the quick search, so the exhaustive one seldom runs in vain.
    if not key or any(
        move != key and forces_mate(board, move, moves, quiet)
        for quiet in (False, True)
        for move in board.legal_moves
    ):
        return None
    return None if moves > 1 and forces_mate(board, key, moves - 1) else key


def _hides_rights(board: Board) -> bool:
    """Whether a diagram of the position leaves castling or an en passant capture in doubt."""
    guess = board.copy(stack=False)
    guess.castling_rights = chess.BB_CORNERS
    pawns = board.pawns & (chess.BB_RANK_5 if board.turn else chess.BB_RANK_4)
    black, white = (pawns & side for side in board.occupied_co)
    beside = black & (chess.shift_left(white) | chess.shift_right(white))
    return bool(guess.clean_castling_rights() or beside)


def _positions(rng: Random, side: chess.Color, fewest: int, most: int) -> Iterator[Board]:
    """The turns of `side` in one careless game, in which the other king wanders out."""
    board = Board()
    while board.ply() < LONGEST and board.halfmove_clock < 60:
        pieces, empty = board.occupied.bit_count(), ~board.occupied
        if board.turn == side and pieces <= most and not board.is_check():
            yield board
        # The attacker loses only pawns, so that it has many checks to choose from.
        kept = board.occupied_co[side] & ~board.pawns
        prey = board.occupied_co[not board.turn] & ~kept
        move, luck = None, rng.random()
        if prey and pieces > fewest and luck < (0.7 if pieces > most else 0.1):
            move = any_move(rng, board, BB_ALL, prey)
        if not move and luck > 0.6:
            rank = chess.square_rank(king_of(board, board.turn))
            ahead, near_home = (rank + 1, rank < 3) if board.turn else (rank - 1, rank > 4)
            if board.turn == side:
                move = any_move(rng, board, kept & ~board.kings, empty & ~chess.BB_BACKRANKS)
            elif near_home:
                move = any_move(rng, board, board.kings, empty & chess.BB_RANKS[ahead])
        if not (move := move or any_move(rng, board, BB_ALL, empty)):
            return
        board.push(move)
