"""Read a chess move, in coordinates or in standard algebraic notation on a given board."""

import re
from functools import partial
from typing import Any

from isokit.parsers.reading import HEDGE, Reader, only
from isokit.parsers.sentences import assertions, negations

_MOVE = re.compile(
    r"""(?<![A-Za-z0-9])
        (?: [KQRBNP]?(?P<start>[a-hA-H][1-8])
            (?:\ ?(?:[-x→]|->)\ ?|\ to\ )?
            (?P<end>[a-hA-H][1-8]) (?:=?(?P<promotion>[qrbnQRBN]))?
          | (?P<san> [O0]-[O0](?:-[O0])?
                   | [KQRBN][a-h]?[1-8]?x?[a-h][1-8]
                   | (?:[a-h]x)?[a-h][1-8](?:=?[QRBN])? )
        ) (?![A-Za-z0-9]) [+\#!?]*""",
    re.VERBOSE,
)
_FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞", "KQRBNKQRBN", "♙♟")
_MOVE_NUMBER = re.compile(r"""^["'(\[{]*(?:either )?(?:\d{1,3} ?\.{1,3} ?)?(?:\.{3} ?)?""")
_ENDS_ANSWER = re.compile(
    r"""["')\]}]*(?:$|[.,;]|\ \(|\ -\ |\ (?:because|since|wins|is\ (?:the\ )?best)\b)""", re.VERBOSE
)
_OR = re.compile(r"(?: \([^()]*\))?,? or ")
_RESTATED = re.compile(r"(?: \(|,? (?:i\.e\.|which is|that is))([^)]*)")
_NAMES_THE_MOVE = re.compile(
    r"""(?: \b(?:best|first|correct|winning|strongest|key|optimal|recommended|the)\ move
          | ^move | ^uci | \bsolution | 最佳[着走]法 )
        (?:\ (?:for|in|here|to)\b[^,:;]{0,40}?)? (?:\ \([^()]{0,40}\))?
        \ ?(?:(?:is|(?:must|would|should)\ be|[是为]):?|:)\ ?
      | \b(?:should|must)\ play\ """,
    re.VERBOSE | re.IGNORECASE,
)


def _on_board(san: str, fen: str | None) -> str | None:
    """The move in UCI; as written if the board forbids it; None if there is no way to tell."""
    if not fen:
        return None
    try:
        import chess
    except ImportError:
        return None
    try:
        board = chess.Board(fen)
    except ValueError as error:
        raise ValueError(f"board is not a FEN: {error}") from None
    try:
        return str(board.parse_san(san.replace("0", "O")).uci())
    except chess.AmbiguousMoveError:
        return None
    except ValueError:
        return san


def _uci(move: re.Match[str], board: str | None) -> str | None:
    if move["san"]:
        return _on_board(move["san"], board)
    return (move["start"] + move["end"] + (move["promotion"] or "")).lower()


def _in_coordinates(text: str) -> str | None:
    """The one move in the text that is written in coordinates and not denied."""
    moves = [move for move in _MOVE.finditer(text) if not move["san"]]
    return only(_uci(move, None) for move in moves if not negations(text, move.start()))


def _leading(text: str, board: str | None, *, alone: bool) -> Any:
    """The move that `text` opens with; with `alone`, only if the clause ends there."""
    text = _MOVE_NUMBER.sub("", text.translate(_FIGURINES))
    if not (move := _MOVE.match(text)):
        return None
    found, rest = _uci(move, board), text[move.end() :]
    if (joint := _OR.match(rest)) and (other := _MOVE.match(rest, joint.end())):
        return found if found and found == _uci(other, board) else HEDGE
    if alone and not _ENDS_ANSWER.match(rest):
        return None
    # In "Qxe2 (c2e2)" the coordinates are the form that was asked for.
    if move["san"] and (aside := _RESTATED.match(rest)) and (uci := _in_coordinates(aside[1])):
        return uci if uci[2:4] in move["san"] or "-" in move["san"] else found
    # A square followed by words is where something stands: "e4 is weak".
    names_a_square = len(move[0]) == 2 and re.match(r" (?![a-h][1-8x]|is (?:the )?best)[a-z]", rest)
    return None if names_a_square and not _ENDS_ANSWER.match(rest) else found


def move_reader(board: str | None) -> Reader:
    def offered(text: str) -> Any:
        return _leading(text, board, alone=False) or _in_coordinates(text)

    def claimed(text: str) -> Any:
        for cue in _NAMES_THE_MOVE.finditer(text) if assertions(text) else ():
            if not negations(text, cue.start()) and (move := offered(text[cue.end() :])):
                return move
        return None

    return Reader(partial(_leading, board=board, alone=True), claimed, offered)
