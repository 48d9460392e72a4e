"""What the chess generators share: moves in a fixed order, attacks, and a game as a row."""

from collections.abc import Iterable
from operator import attrgetter
from random import Random

from chess import KING, BaseBoard, Bitboard, Board, Color, Move, Piece, Square, msb, scan_forward


def ordered(moves: Iterable[Move]) -> list[Move]:
    """python-chess does not promise an order, and a seed must give the same game in any version."""
    return sorted(moves, key=attrgetter("from_square", "to_square", "promotion"))


def king_of(board: Board, side: Color) -> Square:
    """Unlike `board.king`, never None."""
    return msb(board.pieces_mask(KING, side))


def attacks_from(square: Square, piece: Piece | None, occupied: Bitboard) -> Bitboard:
    """What the piece would attack from that square, with these squares in its way."""
    board = BaseBoard(None)
    board.set_piece_at(square, piece)
    board.occupied |= occupied
    return board.attacks_mask(square)


def any_move(rng: Random, board: Board, origins: Bitboard, targets: Bitboard) -> Move | None:
    """A legal move between those squares, if there is one.

    Choosing the piece first spares listing every move, and keeps the queen from making most.
    """
    for square in _shuffled(rng, list(scan_forward(origins & board.occupied_co[board.turn]))):
        for move in _shuffled(
            rng, ordered(board.generate_pseudo_legal_moves(1 << square, targets))
        ):
            if not board.is_into_check(move):
                return move
    return None


def _shuffled(rng: Random, items: list) -> Iterable:
    """Unlike `rng.shuffle`, it draws no more numbers than the items that are taken."""
    while items:
        yield items.pop(rng.randrange(len(items)))


def views(moves: list[Move]) -> dict[str, str]:
    """The three text views of a game from the start, spelt as in IsoBench."""
    board = Board()
    for move in moves:
        board.push(move)
    return {"anl": str(board), "pgn": Board().variation_san(moves), "fen": board.fen()}
