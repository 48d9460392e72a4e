"""Read the answer, by rule or else by the parser model, and compare it with the truth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from isokit.core import Problem, Reply
from isokit.parsers import Reading, cues, read
from isokit.parsers.expressions import is_formula
from isokit.parsers.markup import plain, trim
from isokit.parsers.rules import without_cue
from isokit.parsers.wordings import Wording

PARSER_SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": ["string", "null"]}},
    "required": ["answer"],
    "additionalProperties": False,
}
# Rules that find an answer which the reply gives as its answer, not a step of its working.
_EXPLICIT = (
    "last boxed answer",
    "answer tag",
    "stated answer",
    "corrected answer",
    "opening answer",
)
_UNREADABLE = object()


def _read(problem: Problem, text: str, wordings: Sequence[Wording]) -> Reading:
    options = [str(option) for option in problem.options]
    kind = problem.kind
    if kind == "multi_choice" and not options:  # they are in the question's own text
        kind = "text"
    elif kind == "text" and is_formula(str(problem.truth)):
        kind = "expression"
    context = {
        "lettered": problem.facts.get("lettered", True),
        "by_position": problem.facts.get("by_position", False),
        "question": problem.question,
    }
    try:
        return read(
            text, kind, options, board=problem.facts.get("fen"), wordings=wordings, **context
        )
    except ValueError:  # a faulty FEN must not keep a paid run from being scored
        return read(text, kind, options, wordings=wordings, **context)


def read_reply(problem: Problem, reply: Reply, wordings: Sequence[Wording]) -> Reading:
    reading = _read(problem, reply.text, wordings)
    declines = problem.kind == "text" and reading.rule == "refusal"
    if declines and reading.span and cues.REFUSES.search(str(problem.truth)):  # such as "unknown"
        said = without_cue(plain(reply.text[slice(*reading.span)]))
        reading = replace(reading, answer=trim(said), rule="short reply")
    return unless_cut_short(reading, reply, problem.kind)


def unless_cut_short(reading: Reading, reply: Reply, kind: str) -> Reading:
    """A cut-off reply counts only an answer that it gave as such, and gave whole."""
    if reply.finish != "truncated":
        return reading
    at_the_cut = bool(
        reading.span and reading.span[1] >= len(reply.text) and reply.text[-1].isalnum()
    )
    if reading.rule in _EXPLICIT and not (at_the_cut and kind not in ("label", "boolean")):
        return reading
    return Reading(None, True, None, "cut off before an answer")
