"""Finished games whose result neither their length nor their material gives away.

In played games the side with more material nearly always gives the mate, and stalemates come
late, on an empty board. Here one opening gets three endings with the same pieces: White mates,
Black mates, and a stalemate. The label only picks among them.
"""

import re
from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from operator import or_
from random import Random

import chess
from chess import BISHOP, KNIGHT, QUEEN, ROOK, Bitboard, Board, Color, Move

from .endings import endings
from .playing import any_move, views

# By level: the fewest pieces that the stronger side keeps beside its king and pawns, the fewest
# pieces and pawns on the board, and how readily a capture is made.
SIZES = {1: (2, 6, 1.0), 2: (3, 10, 0.5), 3: (4, 13, 0.3), 4: (5, 16, 0.22), 5: (6, 18, 0.16)}
# A count of the pieces does tell the draws by insufficient material, so they are few.
DEAD_DRAWS = 0.1
PIECES = [ROOK, KNIGHT, BISHOP]


def make(rng: Random, label: str, level: int) -> dict:
    """A game with that result. Its moves carry no + or #, which would tell a mate from a draw."""
    dead = rng.random() < DEAD_DRAWS and label == "Draw"
    row = views(_dead_draw(rng, level) if dead else _game(rng, label, level))
    return row | {"pgn": re.sub("[+#]", "", row["pgn"])}


def _game(rng: Random, result: str, level: int) -> list[Move]:
    fewest, crowd, greed = SIZES[level]
    # The weaker side needs a piece to mate with. In the stalemate it is pinned or shut in.
    weak, piece = rng.random() < 0.5, rng.choice(PIECES)
    while True:
        army = rng.sample([QUEEN, *PIECES, *PIECES], rng.randint(fewest, fewest + 1))
        board = _trade_down(rng, {weak: [piece], not weak: army}, greed, weak)
        if board and board.occupied.bit_count() >= crowd and (found := endings(rng, board, weak)):
            return board.move_stack + found[result]


def _dead_draw(rng: Random, level: int) -> list[Move]:
    side = rng.random() < 0.5
    kept = {side: rng.sample([KNIGHT, BISHOP], rng.randint(0, 1)), not side: []}
    while True:
        if board := _trade_down(rng, kept, 2 * SIZES[level][2], None):
            return board.move_stack


def _trade_down(rng: Random, kept: dict, greed: float, weak: Color | None) -> Board | None:
    """Play until each side has only its `kept` pieces and pawns, and no pawn of `weak` can move.

    With no weak side every pawn goes. None if the game ends, or drags on, before that.
    """
    board = Board()
    while board.halfmove_clock < 50:
        spare = sum(
            pieces
            for side, kind in product(kept, [QUEEN, *PIECES])
            if (pieces := board.pieces_mask(kind, side)).bit_count() > kept[side].count(kind)
        )
        loose = board.pawns if weak is None else _loose_pawns(board, weak)
        unwanted, theirs, empty = spare | loose, board.occupied_co[not board.turn], ~board.occupied
        if not unwanted and not board.is_check():
            return board
        if board.is_insufficient_material():
            return None
        # No pawn is promoted, since the new piece would upset what is kept.
        movers = ~(board.pawns & (chess.BB_RANK_7 if board.turn else chess.BB_RANK_2))
        prey, move = unwanted & theirs, None
        if prey and rng.random() < (greed if spare else 1):
            hunters = _union(partial(board.attackers_mask, board.turn), prey)
            move = any_move(rng, board, movers & hunters, prey)
        if not move and rng.random() < greed:
            attacked = _union(board.attacks_mask, theirs & ~board.kings)
            move = any_move(rng, board, movers & unwanted, empty & attacked)
        for chance, origins in ((0.4, movers & loose), (0.5, spare)):
            if not move and rng.random() < chance:
                move = any_move(rng, board, origins, empty)
        if not (move := move or any_move(rng, board, movers, empty)):
            return None
        board.push(move)
    return None


def _union(squares_for: Callable, squares: Bitboard) -> Bitboard:
    return reduce(or_, map(squares_for, chess.scan_forward(squares)), 0)


def _loose_pawns(board: Board, side: Color) -> Bitboard:
    """The side's pawns that no pawn blocks, or that can take a pawn."""
    ours = board.pieces_mask(chess.PAWN, side)
    blocked = (chess.shift_down if side else chess.shift_up)(board.pawns ^ ours)
    return ours & (~blocked | chess.shift_left(blocked) | chess.shift_right(blocked))
