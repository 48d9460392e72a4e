"""Find the passage of a reply that is its transcript, among drafts and remarks."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from isokit.parsers import without_thinking


class Transcript(NamedTuple):
    """Edges as (tail, head) or (tail, head, capacity), or pieces as (square, FEN letter).

    `doubtful` says that the reply has more which looks like a transcript and was not taken in,
    so what `items` lacks may yet have been seen.
    """

    items: set[tuple]
    doubtful: bool


_SIGNS = str.maketrans(
    dict.fromkeys("−–—‐‑‒─↔⟷", "-")
    | dict.fromkeys("→⟶⇒➔➝↦", "->")
    | dict.fromkeys("←⟵", "<-")
    | dict.fromkeys("*$\"'“”‘’\r\ufe0e\ufe0f\ufeff")
    | {"，": ",", "、": ",", "：": ":", "；": ";", "（": "(", "）": ")", "\xa0": " ", "\t": " "}
)
_REWRITES = [
    (r"\\\\", "\n"),
    (r"\\x(?:right)arrow\{(\d{1,9})\}", r" -\1-> "),
    (r"\\(?:to|(?:long|Long)?[rR]ightarrow)(?![a-z])", "->"),
    (r"\\leftrightarrow|<-{1,3}>", "-"),
    (r"\\(?:begin|end)\{\w{1,12}\}(?:\{[lcr|]{1,80}\})?", "\n"),
    (r"\\[A-Za-z]++|\\[()\[\],; ]|\\(?=[{}])|</?[a-z_]{3,16}>|<\|\w{1,30}\|>", " "),
    (r" ++", " "),
    (r"(?m)^ ?(?:[-•+#]{1,6} |\d{1,3}\. |\d{1,3}\) )", ""),
]
_TURN = re.compile(r"(```[a-z]{0,12}(?=\s)|```)|(?i:\b(?:final|corrected|revised|in summary)\b)")


def rewritten(text: str, rewrites: list) -> str:
    for pattern, replacement in rewrites:
        text = re.sub(pattern, replacement, text)
    return text


def passages(reply: str) -> Iterator[tuple[str, bool]]:
    """The reply without its reasoning and markup, cut at code fences and at "final" or the like.

    Each passage comes with whether it is inside a fence.
    """
    text = (without_thinking(reply) or "").replace("\\boxed", " final ").translate(_SIGNS)
    pieces, fenced = iter(_TURN.split(rewritten(text, _REWRITES))), False
    for passage in pieces:  # after each comes a fence, or None for a word
        yield passage.replace("`", ""), fenced
        fenced ^= bool(next(pieces, None))


def last_word(found: Iterable, read: Callable) -> Transcript | None:
    """The last transcript in a code fence, or else the last one. None if there is none.

    `read` gives a passage's transcript, or None.
    """
    readings = [(fenced, got) for text, fenced in found if (got := read(text))]
    if not readings:
        return None
    _, (items, _) = max(readings[::-1], key=lambda reading: (bool(reading[1].items), reading[0]))
    doubtful = any(got.doubtful or got.items - items for _, got in readings)
    return None if doubtful and not items else Transcript(items, doubtful)
