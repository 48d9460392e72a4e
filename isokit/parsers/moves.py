"""Find a chess move, in coordinates or in standard algebraic notation on a given board."""

import re

from isokit.parsers.mentions import FIRM, NAMED, Finder, Mention
from isokit.parsers.patterns import pattern

_MOVE_NUMBER = r"(?:\d{0,3} ?\.{1,3} ?)?"
_SQUARE = "[a-hA-H][1-8]"
_COORDINATES = rf"[KQRBNP]?({_SQUARE})(?: ?(?:[-x→]|->) ?| to )?({_SQUARE})(?:=?([qrbnQRBN]))?"
# A square followed by words is where something stands: "e4 is weak".
_PAWN = "(?:[a-h]x)?[a-h][1-8](?:=?[QRBN]|(?! (?!because|since|wins|or|is (?:the )?best)[a-z]{2}))"
_SAN = rf"([O0]-[O0](?:-[O0])?|[KQRBN][a-h]?[1-8]?x?[a-h][1-8]|{_PAWN})"
_MOVE = re.compile(rf"(?<![A-Za-z0-9]){_MOVE_NUMBER}(?:{_COORDINATES}|{_SAN})(?![^\W_])[+#!?]*")
_FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞", "KQRBNKQRBN")
_THE_MOVE = r"\b(best|first|correct|winning|strongest|key|optimal|the) move|^move|^uci|solution"
_IS = r"( (for|in|here|to)\b[^,:;]{0,40}?)? ?((is|(must|would|should) be|[是为]):?|:)"
_NAMES_THE_MOVE = pattern(rf"(({_THE_MOVE}|最佳[着走]法){_IS}|(should|must) play) ?$")
# In "Qxe2 (c2e2)" the coordinates are the form that was asked for.
_RESTATED = re.compile(r"\S*([a-h][1-8])\S*(?: \(|,? (?:i\.e\.|which is) )([a-h][1-8]\1[qrbn]?)")


def _on_board(san: str, fen: str) -> str | None:
    """The move in UCI; as written if the board forbids it; None if there is no way to tell."""
    try:
        import chess
    except ImportError:
        return None
    board = chess.Board(fen)
    try:
        return str(board.parse_san(san.replace("0", "O")).uci())
    except chess.AmbiguousMoveError:
        return None
    except ValueError:
        return san


def move_finder(board: str | None) -> Finder:
    def mentions(text: str) -> list[Mention]:
        found = []
        for move in _MOVE.finditer(text.translate(_FIGURINES)):
            *coordinates, san = move.groups("")
            lead = text[: move.start()]
            weight = FIRM if _NAMES_THE_MOVE.search(lead) else NAMED
            if not san or weight or not lead or lead.endswith(" or "):
                uci = board and _on_board(san, board) if san else "".join(coordinates).lower()
                found.append(Mention(uci or None, *move.span(), weight))
        return found

    def exact(text: str) -> str | None:
        return both[2] if (both := _RESTATED.match(text)) else None

    return Finder(mentions, exact, tail=" wins| is (the )?best( move)?")
