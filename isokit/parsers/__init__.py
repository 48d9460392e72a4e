"""Read the answer out of a model's reply, by rules alone. See docs/reading-answers.md."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from isokit.parsers.booleans import boolean_reader
from isokit.parsers.boxes import read_boxes
from isokit.parsers.choices import choice_reader, letter_may_be_a_name
from isokit.parsers.free_text import read_text
from isokit.parsers.labels import label_reader
from isokit.parsers.markup import boxed, normalise, without_thinking
from isokit.parsers.moves import move_reader
from isokit.parsers.numerals import as_number
from isokit.parsers.quantities import number_reader
from isokit.parsers.reading import Reading, no_answer, unsettled
from isokit.parsers.rules import apply_rules
from isokit.parsers.verdicts import read_verdict

__all__ = [
    "KINDS",
    "VERSION",
    "Reading",
    "as_number",
    "boxed",
    "normalise",
    "read",
    "read_answer",
    "read_verdict",
]

# Stored with results. It changes whenever a rule reads some reply differently.
VERSION: str = "1"
KINDS = (
    "choice",
    "multi_choice",
    "label",
    "boolean",
    "integer",
    "number",
    "chess_move",
    "text",
    "boxes",
)
_NEED_OPTIONS = ("choice", "multi_choice", "label")


def read(
    reply: str,
    kind: str,
    options: Sequence[str] | None = None,
    *,
    board: str | None = None,
    lettered: bool = True,
    question: str = "",
) -> Reading:
    """Read one reply. No reply makes this raise, and none is ever evaluated.

    `options` are the labels or the options' texts; a match is returned exactly as given there.
    `lettered` says that the prompt listed them as A, B, C, so that a letter names a position.
    `board` is the FEN on which SAN is read. `question` helps to tell the answer from the working.
    """
    if kind not in KINDS:
        raise ValueError(f"no answer kind {kind!r}. The kinds are: {', '.join(KINDS)}.")
    choices = [] if options is None or isinstance(options, str) else list(options)
    if kind in _NEED_OPTIONS and not (choices and all(isinstance(o, str) for o in choices)):
        raise ValueError(f'the kind {kind!r} needs options, as a list of strings: ["A", "B"].')

    text = without_thinking(reply or "")
    if text is None:
        return no_answer("unfinished reasoning")
    if not text.strip():
        return no_answer("empty reply")
    if kind == "text":
        return read_text(text)
    if kind == "boxes":
        return read_boxes(text)

    if kind == "label":
        reader = label_reader(choices, text)
    elif kind == "boolean":
        reader = boolean_reader(text, question)
    elif kind == "chess_move":
        reader = move_reader(board)
    elif kind in ("integer", "number"):
        reader = number_reader(text, question)
    else:
        several = kind == "multi_choice"
        reader = choice_reader(choices, text, question, lettered=lettered, several=several)
    reading = apply_rules(text, reader)
    if kind == "choice" and lettered and letter_may_be_a_name(reading, choices, text, question):
        return unsettled("letter names two options")
    return replace(reading, answer=_as_returned(reading.answer, kind))


def _as_returned(answer: Any, kind: str) -> Any:
    if isinstance(answer, Fraction):
        return int(answer) if kind == "integer" and answer.denominator == 1 else float(answer)
    return list(answer) if isinstance(answer, tuple) else answer


def read_answer(reply: str, kind: str, options: Sequence[str] | None = None) -> Any:
    """The reply's answer, or None when it gives none or the rules cannot tell."""
    return read(reply, kind, options).answer
