"""What a UCI engine shows about a puzzle's label.

The engine searches on one thread with a cleared hash, so one version always gives one result. If
its move is not the label, the label is searched alone to the same depth. This is evidence and not
proof, and when the label is the engine's move, no equally good move is looked for.
"""

import os
import shutil
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Timer
from typing import Any

from chess import Board, Move
from chess.engine import EngineError, Limit, Score, SimpleEngine

from .checks import Check, Unchecked

DEPTH = 14
LOSS = 150  # centipawns
DECIDED = 500  # beyond this, a larger score is no better a result
SHORT_MATE = 5  # moves, which a search of DEPTH plies covers
SECONDS = 30  # an engine that takes so long over one search is stopped
MAX_FAILURES = 3


class Engine:
    """Starts when it is first needed and again after a crash, and gives up after a few."""

    _process: Any = None
    _failures = 0
    _trouble = ""

    def __init__(self, path: str | Path | None) -> None:
        named = path or os.environ.get("ISOKIT_ENGINE")
        self._path = (
            shutil.which(named or shutil.which("stockfish") or "/usr/games/stockfish") or ""
        )
        if not self._path:
            fix = (
                f'"{named}" is not a program' if named else "install Stockfish or set ISOKIT_ENGINE"
            )
            self._trouble = f"no engine was found ({fix})"

    def judge(self, check: Check, board: Board, label: Move) -> None:
        """Check a legal label, where no move mates at once."""
        if self._trouble:
            check.method, check.omitted = "", f"the move is legal, but {self._trouble}"
            return
        try:
            self._process = self._process or SimpleEngine.popen_uci(self._path, timeout=SECONDS)
            check.method = f"{self._process.id.get('name', 'an engine')} at depth {DEPTH}"
            best, score = self._search(board, None)
            if best != label:
                weigh(check, best, score, self._search(board, [label])[1])
        except (EngineError, CancelledError, OSError) as error:  # a time-out is an OSError
            self.close()
            self._failures += 1
            reason = f"the engine failed ({str(error) or 'it did not answer'})"
            if self._failures == MAX_FAILURES:
                self._trouble = reason
            raise Unchecked(reason) from None

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def _search(self, board: Board, moves: list[Move] | None) -> tuple[Move, Score]:
        # python-chess's own time-out leaves a thread behind, which keeps Python from exiting.
        watchdog = Timer(SECONDS, self._process.close)
        watchdog.start()
        try:
            # A new game clears the hash, so that no row's result depends on the rows before it.
            found = self._process.analyse(
                board.copy(stack=False),
                Limit(depth=DEPTH),
                game=object(),
                root_moves=moves,
                options={"Threads": 1} if "Threads" in self._process.options else {},
            )
        finally:
            watchdog.cancel()
        line, score = found.get("pv"), found.get("score")
        if not (line and score) or (moves and line[0] not in moves):
            raise EngineError("it gave no score, or did not search the move that it was given")
        if found.get("depth", 0) < DEPTH and not score.is_mate():
            raise EngineError(f"it did not reach depth {DEPTH}")
        return line[0], score.relative


def weigh(check: Check, best: Move, score: Score, labelled: Score) -> None:
    """Report what follows from the score of the engine's move and that of another, the label.

    The label is wrong if it misses a short mate, or loses LOSS without the game being DECIDED
    either way. It is right if it proves the better move, and otherwise ambiguous.
    """
    ours, theirs = (each.score(mate_score=100_000) for each in (score, labelled))
    loss, mates = ours - theirs, score.is_mate() or labelled.is_mate()
    if loss <= -LOSS or (mates and loss < 0):
        return
    note = f"{best} {_worth(score)} and the label {_worth(labelled)}"
    if not mates:
        note += f", a loss of {max(loss, 0) / 100:.2f} pawns"
    misses_mate = loss > 0 and 0 < (score.mate() or 0) <= SHORT_MATE
    wrong = misses_mate or (loss >= LOSS and theirs < DECIDED and ours > -DECIDED)
    check.report("wrong_label" if wrong else "ambiguous", note, best)


def _worth(score: Score) -> str:
    if (moves := score.mate()) is None:
        return f"scores {score.score(mate_score=0) / 100:+.2f}"
    return f"mates in {moves}" if moves > 0 else f"is mated in {-moves}"
