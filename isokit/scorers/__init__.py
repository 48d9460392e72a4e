"""From a reply to a verdict. A scorer that needs a model yields a request, as a method does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from isokit.core import Problem, Reply, Steps, Verdict
from isokit.parsers import VERSION as _READER
from isokit.parsers.wordings import Wording
from isokit.prompts import Prompts
from isokit.scorers.answers import ask_judge, ask_reader, read_by_rule
from isokit.scorers.boxes import box_verdict, find_boxes
from isokit.scorers.conventions import Convention

# Stored with every verdict. Raise the first part when a scorer changes any score.
VERSION = f"3.{_READER}"


@dataclass(frozen=True)
class Scoring:
    """A scorer's third argument: the run's templates and parameters, and the benchmark's words."""

    prompts: Prompts
    wordings: Sequence[Wording]
    protocol: str | None
    convention: Convention


def score(problem: Problem, reply: Reply, scoring: Scoring) -> Steps[Verdict]:
    """The general scorer, by the problem's kind."""
    if problem.kind == "boxes":
        found = {"corrected": find_boxes(problem, reply, scoring.convention)}
        return box_verdict(problem, found, "corrected", scoring.convention)
    verdict = read_by_rule(problem, reply, scoring.wordings)
    # In a whole sentence of free text, the rules cannot tell which words are the answer.
    is_unread = verdict.answer is None or len(str(verdict.answer).split()) > 2
    if verdict.score is None and is_unread and reply.text.strip() and reply.finish == "complete":
        verdict = yield from ask_reader(problem, reply, verdict, scoring.prompts, scoring.wordings)
    if verdict.score is None and verdict.answer is not None:
        verdict = yield from ask_judge(problem, verdict, scoring.prompts)
    return verdict
