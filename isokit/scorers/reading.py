"""Read a reply as the answer to one problem."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from isokit.core import Problem, Reply
from isokit.parsers import Reading, Wording, as_number, cues, read
from isokit.parsers.free_text import is_formula
from isokit.parsers.markup import plain, trim
from isokit.parsers.offers import without_cue
from isokit.scorers.equality import accepted

# Rules that find an answer which the reply gives as its answer, not a step of its working.
_EXPLICIT = (
    "last boxed answer",
    "answer tag",
    "stated answer",
    "corrected answer",
    "opening answer",
)


def read_reply(problem: Problem, reply: Reply, wordings: Sequence[Wording]) -> Reading:
    """Read a reply by rules. The truth only tells what sort of answer to look for."""
    kind, facts, truths = problem.kind, problem.facts, accepted(problem)
    if kind == "multi_choice" and not problem.options:  # they are in the question's own text
        kind = "text"
    elif kind == "text" and any(map(is_formula, truths)):
        kind = "expression"
    read_it = partial(
        read,
        reply.text,
        kind,
        [str(option) for option in problem.options],
        lettered=facts.get("lettered", True),
        by_position=facts.get("by_position", False),
        question=problem.question,
        wordings=wordings,
    )
    try:
        reading = read_it(board=facts.get("fen"))
    except ValueError:  # a faulty FEN must not keep a paid run from being scored
        reading = read_it()
    said = reply.text[slice(*reading.span or (0, 0))]
    if reading.rule == "refusal" and kind == "text" and any(map(cues.REFUSES.search, truths)):
        # The truth is itself such as "unknown".
        reading = replace(reading, answer=trim(without_cue(plain(said))), rule="short reply")
    if isinstance(reading.answer, float) and reading.answer not in map(as_number, truths):
        # A number keeps its percent sign, since the truth may be a share.
        digits = f"{reading.answer:.15g}"
        if re.search(rf"(?<![\d.]){re.escape(digits)}\.?0* ?(%|per ?cent)", plain(said)):
            reading = replace(reading, answer=f"{digits}%")
    return unless_cut_short(reading, reply, problem.kind)


def unless_cut_short(reading: Reading, reply: Reply, kind: str) -> Reading:
    """A cut-off reply counts only an answer that it gave as such, and gave whole."""
    if reply.finish != "truncated":
        return reading
    at_the_cut = reading.span and reading.span[1] >= len(reply.text) and reply.text[-1].isalnum()
    if reading.rule in _EXPLICIT and not (at_the_cut and kind not in ("label", "boolean")):
        return reading
    return Reading(None, True, None, "cut off before an answer")
