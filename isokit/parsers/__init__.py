"""Read the answer out of a model's reply, by rules alone. See docs/reading-answers.md."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from isokit.parsers.boxes import read_boxes
from isokit.parsers.free_text import is_formula, read_expression, read_text
from isokit.parsers.markup import boxed, normalise, plain, without_thinking
from isokit.parsers.mentions import Finder
from isokit.parsers.moves import move_finder
from isokit.parsers.numerals import as_number, as_python
from isokit.parsers.options import Options
from isokit.parsers.phrases import boolean_finder, label_finder
from isokit.parsers.quantities import number_finder
from isokit.parsers.reading import Reading, no_answer
from isokit.parsers.rules import apply_rules
from isokit.parsers.verdicts import read_verdict
from isokit.parsers.wordings import Wording

__all__ = [
    "KINDS",
    "VERSION",
    "Reading",
    "Wording",
    "as_number",
    "boxed",
    "normalise",
    "read",
    "read_answer",
    "read_verdict",
]

# Stored with results. It changes whenever a rule reads some reply differently.
VERSION = "5"
_WITH_OPTIONS = ("choice", "multi_choice", "label")
_NUMBERS = ("integer", "number")
KINDS = (*_WITH_OPTIONS, "boolean", *_NUMBERS, "expression", "chess_move", "text", "boxes")


def read(
    reply: str,
    kind: str,
    options: Sequence[str] | None = None,
    *,
    board: str | None = None,
    lettered: bool = True,
    question: str = "",
    wordings: Sequence[Wording] | None = None,
    by_position: bool | None = None,
) -> Reading:
    """Read one reply. No reply makes this raise, and none is ever evaluated.

    `options` are the labels or the options' texts; a match is returned exactly as given there.
    `lettered` says that the prompt listed them as A, B, C, so that a letter names a position.
    `by_position` says whether it did so to options that are letters themselves. By default it
    did if they are A, B, C in some order.
    `board` is the FEN on which SAN is read. `question` helps to tell the answer from the working.
    `wordings` are the benchmark's. With None, the built-in benchmarks' are a last resort.
    """
    if kind not in KINDS:
        raise ValueError(f"no answer kind {kind!r}. The kinds are: {', '.join(KINDS)}.")
    choices = [] if options is None or isinstance(options, str) else list(options)
    if kind in _WITH_OPTIONS and not (choices and all(isinstance(o, str) for o in choices)):
        raise ValueError(f'the kind {kind!r} needs options, as a list of strings: ["A", "B"].')

    text = without_thinking(reply or "")
    if text is None or not text.strip():
        return no_answer("unfinished reasoning" if text is None else "empty reply")
    asked = _asked_in(question)
    if kind == "boxes":
        return read_boxes(text)
    if kind == "text":
        return read_text(text, asked)
    if kind == "expression":
        return read_expression(text, question, asked)
    if re.search(r"(?i)\bif\b", question):  # the question's own condition is no hedge
        text = re.sub(r"^\s*If [^,.\n]{1,200},", lambda clause: " " * len(clause[0]), text)

    def finder(words: Sequence[Wording]) -> Finder:
        if kind == "chess_move":
            return move_finder(board)
        if kind in _NUMBERS:
            return number_finder(question, asked, words, text)
        if kind == "boolean":
            return boolean_finder(asked, words, text)
        if kind == "label" and (labels := label_finder(choices, words)):
            return labels
        listed = Options(choices, question, asked, lettered and kind != "label", by_position)
        return listed.finder(kind == "multi_choice", is_open=lettered)

    # Labels say which vocabulary is theirs. Anything else is read by the general rules first.
    first = _built_in_wordings() if wordings is None and kind == "label" else wordings or ()
    reading = apply_rules(text, finder(first), asked)
    if wordings is None and kind in ("boolean", *_NUMBERS) and not reading.settled:
        reading = apply_rules(text, finder(_built_in_wordings()), asked)
    if reading.rule == "unreadable boxed answer" and kind in ("choice", *_NUMBERS):
        written = read_expression(text, question, asked)  # the scorer works out what it equals
        formula = written.answer or ""
        is_clear = is_formula(formula, kind == "choice") and not re.search(r"\([A-Z]\)", formula)
        return written if is_clear else reading
    return replace(reading, answer=_as_returned(reading.answer, kind, choices))


def _asked_in(question: str) -> str:
    """The sentence in which a question finally asks."""
    texts = re.split(r"(?<=[.?]) ", plain(re.sub(r"<image ?\d+>", "", question[-2000:])))
    return ([text for text in texts if "?" in text] or texts)[-1]


def _built_in_wordings() -> list[Wording]:
    from isokit import registry  # not at the top, so that a benchmark can import the wordings

    return [wording for name in registry.BUILT_IN for wording in registry.find(name).wordings]


def _as_returned(answer: Any, kind: str, options: list[str]) -> Any:
    if isinstance(answer, Fraction):
        return float(answer) if kind == "number" and abs(answer) < 2**53 else as_python(answer)
    if kind == "multi_choice" and answer is not None:
        picked = answer if isinstance(answer, tuple) else (answer,)
        return [option for option in dict.fromkeys([*options, *picked]) if option in picked]
    return answer


def read_answer(reply: str, kind: str, options: Sequence[str] | None = None) -> Any:
    """The reply's answer, or None when it gives none or the rules cannot tell."""
    answer = read(reply, kind, options).answer
    return None if kind in _NUMBERS and isinstance(answer, str) else answer
