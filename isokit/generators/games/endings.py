"""Steer a position to mate or stalemate, with both sides helping and nothing captured.

The last position is found first, by moving pieces about freely. Without captures, checks and pawn
moves, any move can be played backwards, so the game is then walked back from there.
"""

import random

import chess

# For each square with a piece: the squares that it can reach, and in how many moves.
Reach = dict[chess.Square, dict[chess.Square, int]]
# Where the piece from each of those squares stands now.
Places = dict[chess.Square, chess.Square]

TRIES = 400
LONGEST_WALK = 48


def endings(
    rng: random.Random, start: chess.Board, weak: chess.Color
) -> dict[str, list[chess.Move]] | None:
    """Moves to each of the three results, or None unless all are found."""
    reach = {
        square: _reach(start, square) for square in chess.SquareSet(start.occupied & ~start.pawns)
    }
    found = {}
    for stuck, check in ((not weak, True), (weak, False), (weak, True)):
        for _ in range(3):
            ending = _arrange(rng, start, reach, stuck, check)
            if ending and (moves := _walk_back(rng, start, reach, *ending)):
                break
        else:
            return None
        found[chess.COLOR_NAMES[not stuck].title() if check else "Draw"] = moves
    return found


def _reach(start: chess.Board, origin: chess.Square) -> dict[chess.Square, int]:
    """Distances among the pawns alone."""
    piece = start.piece_at(origin)
    assert piece is not None
    board = chess.BaseBoard(None)
    board.occupied = barred = start.pawns
    if piece.piece_type == chess.KING:
        for pawn in start.pieces(chess.PAWN, not piece.color):
            barred |= chess.BB_PAWN_ATTACKS[not piece.color][pawn]
    steps, queue = {origin: 0}, [origin]
    barred |= chess.BB_SQUARES[origin]
    for square in queue:
        board.set_piece_at(square, piece)
        fresh = board.attacks_mask(square) & ~barred
        board.remove_piece_at(square)
        barred |= fresh
        for target in chess.scan_forward(fresh):
            steps[target] = steps[square] + 1
            queue.append(target)
    return steps


def _shift(board: chess.Board, origin: chess.Square, target: chess.Square) -> None:
    board.set_piece_at(target, board.remove_piece_at(origin))


def _attacked(board: chess.Board, side: chess.Color) -> bool:
    return board.is_attacked_by(not side, chess.msb(board.kings & board.occupied_co[side]))


def _arrange(
    rng: random.Random, start: chess.Board, reach: Reach, stuck: chess.Color, check: bool
) -> tuple[chess.Board, Places] | None:
    """Hill-climb to a position in which `stuck` has no move, and is in check or is not."""
    board, places = start.copy(stack=False), {square: square for square in reach}
    board.turn, board.castling_rights, board.ep_square = stuck, 0, None
    king = chess.msb(start.kings & start.occupied_co[stuck])
    choices = {piece: list(squares) for piece, squares in reach.items()}
    pieces = list(reach)

    def miss(limit: int) -> int:
        if _attacked(board, not stuck):
            return 99
        missed = 4 * (board.is_check() != check)
        for _ in board.generate_legal_moves():
            if (missed := missed + 1) > limit:
                break
        return missed

    missed = miss(98)
    for _ in range(TRIES):
        piece = rng.choice(pieces)
        target = min(
            rng.choices(choices[piece], k=rng.choice((1, 4))),
            key=lambda square: chess.square_distance(square, places[king]),
        )
        if board.piece_type_at(target):
            continue
        _shift(board, places[piece], target)
        if (now := miss(missed + 1)) <= missed + (rng.random() < 0.1):
            missed, places[piece] = now, target
        else:
            _shift(board, target, places[piece])
        if missed == 0:
            return board, places
    return None


def _walk_back(
    rng: random.Random, start: chess.Board, reach: Reach, board: chess.Board, places: Places
) -> list[chess.Move] | None:
    """Moves from `start` to the position on `board`, which is used up."""
    side, moves, seen = not board.turn, [], set()
    teams = {c: [piece for piece in reach if start.color_at(piece) == c] for c in chess.COLORS}
    while len(moves) < LONGEST_WALK:
        left = {c: sum(reach[piece][places[piece]] for piece in teams[c]) for c in chess.COLORS}
        if not any(left.values()) and side != start.turn:
            return moves[::-1]
        # Both must get home together, so the side that is ahead loses time.
        wanted = left[not side] - (side != start.turn)
        steps = [
            (
                abs(left[side] + reach[piece][target] - reach[piece][places[piece]] - wanted),
                piece,
                target,
            )
            for piece in teams[side]
            for target in chess.scan_forward(board.attacks_mask(places[piece]) & ~board.occupied)
            if target in reach[piece]
        ]
        for _, piece, target in sorted(steps, key=lambda step: step[0] + 1.2 * rng.random()):
            # A king's move seldom mates, so as a last move it would point to a draw.
            if not moves and start.piece_type_at(piece) == chess.KING:
                continue
            _shift(board, places[piece], target)
            position = (side, *(places | {piece: target}).values())
            if position not in seen and not any(_attacked(board, c) for c in chess.COLORS):
                break
            _shift(board, target, places[piece])
        else:
            return None
        seen.add(position)
        moves.append(chess.Move(target, places[piece]))
        places[piece], side = target, not side
    return None
