"""Exhaustive search for forced mates."""

from collections.abc import Iterator
from itertools import chain, filterfalse

import chess
from chess import Board, Move, Piece

from .playing import attacks_from, king_of


def checks(board: Board) -> Iterator[Move]:
    """Every legal check, several times quicker than by trying every move.

    The board may be used between two moves if it is put back.
    """
    side, occupied = board.turn, board.occupied
    king = king_of(board, not side)
    # Promotions, en passant, castling and discoveries are rare, so they are simply tried.
    unusual = board.pawns & (chess.BB_RANK_7 if side else chess.BB_RANK_2)
    unusual |= board.pawns * bool(board.ep_square) | board.kings * bool(board.castling_rights)
    screens = attacks_from(king, Piece(chess.QUEEN, side), occupied) & board.occupied_co[side]
    if board.attackers_mask(side, king, occupied ^ screens):
        unusual |= screens
    for kind in (chess.QUEEN, chess.ROOK, chess.BISHOP, chess.KNIGHT, chess.PAWN):
        if pieces := board.pieces_mask(kind, side) & ~unusual:
            targets = attacks_from(king, Piece(kind, not side), occupied)
            yield from filterfalse(
                board.is_into_check, board.generate_pseudo_legal_moves(pieces, targets)
            )
    if unusual & board.occupied_co[side]:
        yield from filter(board.gives_check, board.generate_legal_moves(unusual))


def forces_mate(board: Board, move: Move, moves: int, quiet: bool = True) -> bool:
    """Whether `move` mates within that many moves, itself included, against every defence.

    Without `quiet` the later moves must all be checks, which is much quicker and misses some.
    """
    board.push(move)
    mates = board.is_checkmate() if moves == 1 else _is_lost(board, moves - 1, quiet)
    board.pop()
    return mates


def _is_lost(board: Board, moves: int, quiet: bool) -> bool:
    # Checks and the king's moves are the likeliest refutations, so they are tried first.
    first = () if board.is_check() else checks(board)
    for defence in chain(first, *map(board.generate_legal_moves, (board.kings, ~board.kings))):
        board.push(defence)
        mated = has_mate(board, moves, quiet)
        board.pop()
        if not mated:
            return False
    return not board.is_stalemate()


def has_mate(board: Board, moves: int, quiet: bool = True) -> bool:
    """Whether the side to move can force mate within that many moves."""
    others = filterfalse(board.gives_check, board.legal_moves) if quiet and moves > 1 else ()
    return any(forces_mate(board, move, moves, quiet) for move in chain(checks(board), others))
