"""Split a reply into sentences."""

import re
from dataclasses import dataclass
from functools import cached_property

from isokit.parsers.markup import plain
from isokit.parsers.reading import Span

# Nothing longer is read as a sentence, which bounds the cost of every pattern applied to one.
LONGEST = 700
# Counted in sentences: how far back prose is read, and what counts as the end of a reply.
LOOK_BACK = 200
CLOSING = 4

_ABBREVIATION = r"(?<![\s.])(?<!e\.g)(?<!i\.e)(?<!\bvs)(?<!\b[MD]r)(?<!\bSt)"
# As in "J. K. Rowling", and in "A. Ice, C. Sand".
_INITIAL = r"(?<!\b[A-Z]\. [A-Z])(?!(?<=\b[A-Z])\. (?:[A-Z]\.|[^.\n]{1,80}, [A-Z]\. ))"
_MOVE = r"\**(?:[KQRBN][a-h1-8]?x?[a-h][1-8]|O-O)"
_NEXT = rf"[ \t]++(?![a-z.]|Nor |It is not \w+ either|(?<=\d\. ){_MOVE})"
_STOP = rf"""(?=[.!?]){_ABBREVIATION}{_INITIAL}[.!?][*"'”’)$]{{0,4}}+(?={_NEXT})|[。！？]\**+"""
_LETTERED_LINE = r"[ *-]{0,9}+\(?[A-Z](?:[.):]\**+ [^\n]*+|\)? *+$)"
_LIST_OF_OPTIONS = rf"^{_LETTERED_LINE}(?:\n++{_LETTERED_LINE})+"
_ASIDE = r"[ *_]{0,4}+\((?:[^()\n]|\([^()\n]{0,99}+\)){20,700}+\)[*_.]*+$"
# A list never starts at "3.", but a reply that gives its answer first does.
_FIRST_NUMBER = rf"\A\s*+(?!1\.)\d\d?\.(?= (?!{_MOVE}))"
_ITEM = r"(?P<item>^[ \t#]*+(?:[-*•+] |\||\**\d{1,3}[.)]\** ))?+(?:^[ *-]*+[A-Z]\. )?+"
_PROSE = rf"{_ITEM}(?:[^\n.!?。！？]++|\.\d|(?!{_STOP})[.!?])*+(?:{_STOP})?"
_SENTENCE = re.compile(rf"(?!\n)(?:{_LIST_OF_OPTIONS}|{_ASIDE}|{_FIRST_NUMBER}|{_PROSE})", re.M)
_BULLET = re.compile(r"^(?:(?:#{1,6}|[-*•>+]|\d{1,2}[.)]) )+")
_HAS_A_WORD = re.compile(r"(?!```\w*$|</?answer>$|\\(?:begin|end)\S*$)[\W_]*?(?:[^\W_]|[∞∅?])")


@dataclass
class Sentence:
    raw: str
    span: Span
    in_list: bool

    @cached_property
    def text(self) -> str:
        """The plain text, without its bullet. A table row reads as `first cell: the others`."""
        text = _BULLET.sub("", plain(self.raw.replace("\n", " ; ")))
        return text.strip("| ").replace(" | ", ": ", 1) if text.startswith("| ") else text


def sentences(reply: str) -> list[Sentence]:
    """The sentences and lines that hold a word. A list of options, or an aside, counts as one."""
    parts = []
    for found in _SENTENCE.finditer(reply):
        raw = found[0].strip()
        if raw[:1].isalnum() or _HAS_A_WORD.match(raw):
            start = reply.index(raw[0], found.start())
            parts.append(Sentence(raw, (start, start + len(raw)), bool(found["item"])))
    return parts


def says(cue: re.Pattern[str], parts: list[Sentence]) -> bool:
    """Whether any of these sentences has the cue."""
    return any(cue.search(part.text, 0, LONGEST) for part in parts[-LOOK_BACK:])
