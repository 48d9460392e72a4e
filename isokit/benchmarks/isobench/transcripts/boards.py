"""Pieces, from a list of them, a FEN or a diagram in text."""

import re

from ..tasks import pieces_of, ranks_of
from .passages import Transcript, last_word, passages

_LETTERS = {"king": "k", "queen": "q", "rook": "r", "bishop": "b", "knight": "n", "pawn": "p"}
_GLYPHS = str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟", "KQRBNPkqrbnp")
_FEN = re.compile(r"(?<![\w/])(?:[1-8KQRBNPkqrbnp]{1,12}+/){7}[1-8KQRBNPkqrbnp]{1,12}+(?![\w/])")
_RANK = re.compile(r"(?m)^(?:Rank)?([1-8]?):?([KQRBNPkqrbnp._·-]{8})[1-8]?$")
_TOKEN = re.compile(
    r"""(?i:\b(?P<colour>white|black)s?\b)
    |(?i:\b(?P<piece>king|queen|rook|bishop|knight|pawn|empty)s?\b)
    |(?P<glyph>[♔-♟])
    |\b(?P<side>[wb](?=[KQRBNP]))?(?P<letter>[KQRBNPkqrbnp])(?:\b|(?=[a-h][1-8]\b))
    |(?i:(?P<square>[a-h][1-8](?:\ ?-\ ?[a-h][1-8])?)\b)
    |(?P<word>[^\W\d_]++)""",
    re.VERBOSE,
)
_FILLER = re.compile(
    r"(?i)on|at|in|and|an?|the|is|are|has|have|there|of|with|to|located|pieces?|squares?|ranks?"
    r"|rows?|colou?r|type|position|one|two|three|four|five|six|seven|eight"
)
_ASIDE = re.compile(r"(?i)\([^()]{0,40}\b(?:square|side|check|corner)s?\)|\((?:[KQRBNP]|[♔-♟])\)")


def _fen(text: str) -> list:
    """A FEN whose ranks do not add up to eight is a slip of notation, and is not read."""
    for ranks in map(ranks_of, reversed(_FEN.findall(text))):
        if {*map(len, ranks)} == {8}:
            return pieces_of(ranks)
    return []


def _diagram(text: str) -> list:
    """The last eight lines of eight squares, which may be numbered in either direction."""
    text = re.sub(r"(?<=\|) (?=\|)", ".", text.translate(_GLYPHS))
    rows = _RANK.findall(re.sub(r"[ |,\[\]]", "", text))
    rows = [row for row in rows if row != ("", "--------")]  # a rule between the ranks
    labels, ranks = "".join(label for label, _ in rows[-8:]), [cells for _, cells in rows[-8:]]
    if len(rows) % 8 or not rows or labels not in ("", "87654321", "12345678"):
        return []
    return pieces_of(ranks[::-1] if labels == "12345678" else ranks)


def _squares(written: str) -> list[str]:
    """One square, or a run along a rank such as a2-h2. Empty for any other run."""
    first, rank, last, last_rank = list(written[:2] + written[-2:])
    return [file + rank for file in "abcdefgh" if first <= file <= last and rank == last_rank]


def _clauses(tokens: list[re.Match]) -> list[list[re.Match]]:
    """The tokens, in groups that each describe one kind of piece."""
    kinds = ["square" if t["square"] else "colour" if t["colour"] else "piece" for t in tokens]
    if kinds.count("piece") < 2 and kinds.count("colour") < 2:
        return [tokens]
    # A clause starts as the first does, or with a colour unless the colours come last.
    opener = next(kind for kind in kinds if kind != "colour")
    clauses: list[list] = [[]]
    seen: set = set()
    for token, kind in zip(tokens, kinds, strict=True):
        if {"piece", "square"} <= seen and (kind == opener or kind == "colour" != kinds[-1]):
            clauses.append([])
            seen.clear()
        clauses[-1].append(token)
        seen.add(kind)
    return clauses


def _listed(text: str) -> tuple[list, bool]:
    """The pieces of a list, and whether it has squares that could not be given to one."""
    pieces, colour, named, doubtful = [], "", "", False
    for line in re.split(r"\n|\. ", _ASIDE.sub("", text)):
        found = [*_TOKEN.finditer(line)]
        tokens = [token for token in found if not token["word"]]
        if not any(token["square"] for token in tokens):  # a heading, which holds for what follows
            if colours := {token[0][0].lower() for token in tokens if token["colour"]}:
                colour = colours.pop() if len(colours) == 1 else ""
            words = [token["piece"].lower() for token in tokens if token["piece"]]
            named = _LETTERS.get(" ".join(words), "")
            continue
        heading = line.rfind(":", 0, tokens[0].start())
        if any(t["word"] and t.start() > heading and not _FILLER.fullmatch(t[0]) for t in found):
            doubtful = True  # "the king on g8 is attacked by the queen on g7"
            continue
        for clause in _clauses(tokens):
            # A piece's side is its own mark, else the colour in force, else its letter's case.
            letter, own_side, by_case, joined, squares = named, "", "", False, []
            for token in clause:
                if token["colour"]:
                    colour = token[0][0].lower()
                elif token["piece"]:
                    letter = _LETTERS.get(token["piece"].lower(), ".")
                elif token["square"]:
                    squares += (run := _squares(token[0].lower()))
                    doubtful |= not run
                else:
                    letter = token[0][-1].translate(_GLYPHS)
                    by_case = "w" if letter.isupper() else "b"
                    own_side = by_case if token["glyph"] else token["side"]
                    joined = line[token.end() : token.end() + 1].isalpha()
            side = own_side or colour or by_case
            for square in squares:
                doubtful |= not (letter and side)
                if letter.isalpha() and side:
                    pieces.append((square, letter.upper() if side == "w" else letter.lower()))
                if joined:  # in "Ke1, Qd1, a2, b2" a square with no letter of its own holds a pawn
                    letter = "p"
    return pieces, doubtful


def _read(text: str) -> Transcript | None:
    whole = _fen(text) or _diagram(text)
    # The en passant square of a FEN is no piece.
    listed, doubtful = _listed(re.sub(r" [wb] [KQkq-]{1,4} [a-h][36]\b", "", text))
    if not (whole or listed or doubtful):
        return None
    # A list that is only a part of the board is a remark on it. A longer one was asked for.
    items = set(whole if len(listed) <= len(whole) / 2 else listed)
    return Transcript(items, doubtful or items < {*whole, *listed})


def read_board(reply: str) -> Transcript | None:
    """The pieces that a reply writes down, as (square, FEN letter). None if there are none."""
    return last_word(passages(reply), _read)
