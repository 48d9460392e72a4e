"""Who won a game of chess, which replies often say without naming a winner."""

from isokit.parsers.wordings import Vocabulary

_MATE = "(check)?mate"
# The words between a side and what is said of it, as in "White [appears to have just] won".
_AUXILIARIES = r"""( (\w+ly|just|already|now|then|thus|therefore|indeed|still|also|has|have|had|will
    |should|would|must|player|side|pieces|to move( and)?|(appears|seems) to
    |is (\w+ )?(going|likely|expected|favou?red|poised) to)){0,5}"""
_DEGREE = r"""( (an?|the|in|\w+ly|clear|very|most|outright|forced|already|now|much|being|declared
    |indeed|therefore|theoretical|dead)){0,4}"""
# A first thing that is said of a side: "White [has a rook more and] will win".
_AND = r"( (has|is|holds) ((?!white|black|not?\b)[\w-]+ ){1,8}and)?"
# It rules out winning a piece, and "won't".
_A_PIECE = "an?|the|back|another|two|more|white's|black's|(\\w+ )?material|significant|at least"
_THE_GAME = rf"\b(?!'t)(?! ({_A_PIECE})\b(?! (chess )?(game|match|endgame|position)))"

_PREVAILS = r" (wins?|won|prevails?|winning(?= by|\W*$))"
_IS_THE_WINNER = f"( (is|was|be|emerges|as)|(?= the )){_DEGREE} (winner|victor(ious)?|winning)"
_MATES = rf"( can)? ({_MATE}[sd]|(deliver\w*|gives|gave|forces?|achieved){_DEGREE} (\w+ )?{_MATE})"
_A_WIN = r"((decisive|overwhelming)( \w+)? (advantage|attack)|(decisive )?winning|win|victory)"
_HAS_WON = rf" (has|have|holds|secured){_DEGREE} ({_A_WIN}|{_MATE})\b(?! chances| threat)"
_WINS = f"{_AND}{_AUXILIARIES}(({_PREVAILS}|{_IS_THE_WINNER}){_THE_GAME}|{_MATES}|{_HAS_WON})"

_IS_LOST = f"(is|was|be|been|gets){_DEGREE} ({_MATE}d|(?<=in ){_MATE}|lost|losing){_THE_GAME}"
_GIVES_UP = r"resign(s|ed)|(loses|lost)(?=\W*$|[,;]| the game| by| on time)"
_LOSES = rf"(('s)? king( on \w\d)?)?{_AUXILIARIES} ({_IS_LOST}|{_GIVES_UP})"

_WINNER = r"(winner|victor|winning side)( (of|in) (this|the) (\w+ )?\w+)?"
_A_WIN_FOR = f"(win|victory|won|winning)( position| game| endgame| advantage| by {_MATE})? (for|by)"
_WON_BY = f"{_WINNER}({_AUXILIARIES} (is|was|be):?|:){_DEGREE}|{_A_WIN_FOR}|{_MATE}( delivered)? by"
_ENDS_IN = "(is|was|be|it's|end(s|ed|ing)?|result(s|ed|ing)?|leads|play)( in| as| to)?:?"
_DRAWN = f"{_ENDS_IN}{_DEGREE} (drawn?|tie|stalemated?)|1/2 ?- ?1/2|和棋|平局"
# What follows a side that is given as the answer, and not spoken of.
_AS_AN_ANSWER = r"( (has|holds) (the|an?) (\w+ ){0,2}advantage|(?![':]| (?!or|because|since|as)\w))"


def _win_of(side: str, other: str, score: str, own: str, others: str) -> str:
    """`own` and `others` are the two colours in Chinese."""
    return rf"""{side}({_WINS}|'s (victory|win)) | {other}{_LOSES} | ({_WON_BY}) {side}(?!')
        | {_MATE} against (the )?{other} | (result|score|ended|ends)\b[^,;]{{0,20}}?(?<!-){score}
        | {own}[方棋](获胜|胜|赢) | {others}[方棋](被将死|认输)"""


RESULTS = Vocabulary(
    frozenset({"white", "black"}),
    names={
        "white": f"white{_AS_AN_ANSWER}|1-0|白[方棋]",
        "black": f"black{_AS_AN_ANSWER}|0-1|黑[方棋]",
        "draw": r"drawn?|tie|stalemate|0\.5-0\.5",
    },
    claims={
        "white": _win_of("white", "black", "1-0", "白", "黑"),
        "black": _win_of("black", "white", "0-1", "黑", "白"),
        "draw": _DRAWN,
    },
    about=r"w[io]n|victor|mate|los[eit]|resign|prevail|decisive|overwhelm|draw|tie|\d-\d|[方棋局]",
    undecided=r"\d|mate|O-O|balanced|equal|even",  # a move, or "checkmate"
)
