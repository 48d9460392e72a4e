"""Steer a position to mate or stalemate, with both sides helping and nothing captured.

The last position is found first, by moving pieces about freely. Without captures, checks and pawn
moves, any move can be played backwards, so the game is then walked back from there.

A piece is known throughout by its square in the position that is steered from.
"""

from random import Random

import chess
from chess import Board, Color, Move, Square, scan_forward

from .playing import attacks_from, king_of, ordered

ATTEMPTS, CLIMB_STEPS, WALK_STEPS, LONGEST_WALK = 12, 50, 90, 48


def endings(rng: Random, start: Board, weak: Color) -> dict | None:
    """The moves to each of the three results, or None unless all are found.

    `weak` has one piece beside its king, and no pawn that can move.
    """
    reach = {piece: _reach(start, piece) for piece in scan_forward(start.occupied & ~start.pawns)}
    found = {}
    for stuck, check in ((not weak, True), (weak, False), (weak, True)):
        for _ in range(ATTEMPTS):
            ending = _Ending(rng, start, reach, stuck)
            if ending.arrange(check) and (moves := ending.walk_back([], set())):
                break
        else:
            return None
        found["Draw" if not check else "Black" if stuck else "White"] = moves
    return found


def _reach(start: Board, piece: Square) -> dict[Square, int]:
    """The squares that a piece can reach among the pawns alone, and in how many moves."""
    barred = start.pawns
    if start.piece_type_at(piece) == chess.KING:
        for pawn in start.pieces(chess.PAWN, not start.color_at(piece)):
            barred |= start.attacks_mask(pawn)
    steps, queue = {piece: 0}, [piece]
    for square in queue:
        for to in scan_forward(attacks_from(square, start.piece_at(piece), start.pawns) & ~barred):
            if to not in steps:
                steps[to] = steps[square] + 1
                queue.append(to)
    return steps


def _rim(square: Square) -> int:
    """1 on an edge and 2 in a corner."""
    return sum(line in (0, 7) for line in divmod(square, 8))


class _Ending:
    """One attempt at a position in which `stuck` has no move, and at a way there."""

    def __init__(self, rng: Random, start: Board, reach: dict, stuck: Color) -> None:
        self.rng, self.start, self.reach, self.stuck = rng, start, reach, stuck
        self.board = Board(start.board_fen())  # with no right to castle or to take en passant
        self.board.turn = stuck
        self.places = {piece: piece for piece in reach}
        self.teams = {c: [p for p in reach if start.color_at(p) == c] for c in chess.COLORS}
        self.kings = self.king, self.enemy_king = king_of(start, stuck), king_of(start, not stuck)

    def put(self, piece: Square, square: Square) -> bool:
        """Move a piece, unless the square is taken or out of its reach."""
        if self.board.piece_type_at(square) or square not in self.reach[piece]:
            return False
        self.board.set_piece_at(square, self.board.remove_piece_at(self.places[piece]))
        self.places[piece] = square
        return True

    def arrange(self, check: bool) -> bool:
        """Give the check or the pin, then take away the moves that are left, one at a time."""
        rng, board, places = self.rng, self.board, self.places
        # A king with few squares around it is soonest caught. The other king starts in a tight
        # spot too, or the kings' squares would name the loser.
        for king in self.kings:
            room = chess.SquareSet(self.reach[king])
            tried = rng.choices(list(self.reach[king]), k=10)
            self.put(king, min(tried, key=lambda square: len(room & chess.BB_KING_ATTACKS[square])))
        if _rim(places[self.king]) > _rim(places[self.enemy_king]) and rng.random() < 0.6:
            return False
        if not (fixed := self._check() if check else self._pin()):
            return False
        free = [piece for piece in places if piece not in (*fixed, self.king)]

        def faults() -> tuple[int, list]:
            if board.is_check() != check:
                return 99, []
            moves = ordered(board.generate_legal_moves())
            return len(moves) + 2 * board.was_into_check(), moves

        missed, moves = faults()
        for _ in range(CLIMB_STEPS):
            if not missed:
                break
            piece, square = self._remedy(free, moves, check)
            before = places[piece]
            leaves_rim = piece == self.enemy_king and _rim(before) and not _rim(square)
            if not leaves_rim and self.put(piece, square):
                if (now := faults())[0] <= missed:
                    missed, moves = now
                else:
                    self.put(piece, before)
        return not missed

    def _remedy(self, free: list, moves: list[Move], check: bool) -> tuple[Square, Square]:
        """A piece and a square that may stop one of the moves."""
        choice = self.rng.choice
        piece = choice(free)
        if moves:
            move = choice(moves)
            if movers := [p for p in free if self.places[p] == move.from_square]:
                [piece] = movers
            elif check and piece in self.teams[self.stuck]:
                return piece, move.to_square
            elif guards := self._guards(piece, move.to_square):
                return piece, choice(guards)
        return piece, choice(list(self.reach[piece]))

    def _guards(self, piece: Square, target: Square) -> list[Square]:
        """The free squares within its reach from which a piece would attack the target."""
        occupied = self.board.occupied
        seen = attacks_from(target, self.start.piece_at(piece), occupied) & ~occupied
        return [square for square in scan_forward(seen) if square in self.reach[piece]]

    def _check(self) -> list[Square]:
        enemy = self.rng.choice([p for p in self.teams[not self.stuck] if p not in self.kings])
        squares = self._guards(enemy, self.places[self.king])
        return [enemy] if squares and self.put(enemy, self.rng.choice(squares)) else []

    def _pin(self) -> list[Square]:
        """Pin the one piece of the stuck side, along a line on which it cannot move."""
        [held], king = set(self.teams[self.stuck]) - {self.king}, self.places[self.king]
        along = attacks_from(king, self.start.piece_at(held), 0)
        pins = [
            (near, enemy, far)
            for enemy in self.teams[not self.stuck]
            for far in self._guards(enemy, king)
            for near in scan_forward(chess.between(king, far) & ~along)
            if near in self.reach[held]
        ]
        if not pins:
            return []
        near, enemy, far = self.rng.choice(pins)
        return [held, enemy] if self.put(held, near) and self.put(enemy, far) else []

    def walk_back(self, moves: list[Move], seen: set) -> list[Move]:
        """Moves from the start, given those from here to the end, and the positions tried.

        Empty if no way is found.
        """
        board, reach, places, teams = self.board, self.reach, self.places, self.teams
        side = self.stuck ^ (len(moves) % 2 == 0)
        ours, theirs = (sum(reach[p][places[p]] for p in teams[c]) for c in (side, not side))
        moves_second = side != self.start.turn
        if moves and moves_second and ours == theirs == 0:
            return moves
        if len(moves) == LONGEST_WALK:
            return []
        # Both sides must get home together, so the one that is ahead loses time.
        lag = ours - theirs + moves_second
        steps = sorted(
            (abs(lag + reach[p][back] - reach[p][places[p]]) + 1.2 * self.rng.random(), p, back)
            for p in teams[side]
            # A king's move seldom mates, so as the last move it would point to a draw.
            if moves or p not in self.kings
            for back in self._guards(p, places[p])
        )
        for _, piece, back in steps:
            if len(seen) > WALK_STEPS:
                break
            before = places[piece]
            self.put(piece, back)
            position = side, *places.values()
            if not (position in seen or board.is_check() or board.was_into_check()):
                seen.add(position)
                if found := self.walk_back([Move(back, before), *moves], seen):
                    return found
            self.put(piece, before)
        return []
