"""Read the answer, by rule or else by the parser model, and compare it with the truth."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from isokit.core import Problem, Reply, Request, Steps, Verdict
from isokit.parsers import Reading, Wording, normalise
from isokit.prompts import Prompts
from isokit.scorers.equality import same
from isokit.scorers.reading import read_reply

PARSER_SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": ["string", "null"]}},
    "required": ["answer"],
    "additionalProperties": False,
}
_UNREADABLE = object()


def verdict_of(reading: Reading, problem: Problem) -> Verdict:
    """With `open` in its details, the rules read an answer and cannot tell whether it is right."""
    found = reading.answer is not None
    is_right = found and same(reading.answer, problem)
    return Verdict(
        score=float(bool(is_right)),
        answer=reading.answer,
        status="answered" if found else "no_answer",
        rule=reading.rule,
        span=reading.span,
        settled=reading.settled,
        details={"open": True} if is_right is None else {},
    )


def _parsed(reply: Reply) -> Any:
    """The parser model's answer: text, None for "no answer", or _UNREADABLE."""
    text = reply.text.rpartition("</think>")[2].strip()
    try:
        answer = json.loads(re.sub(r"^```(?:json)?|```$", "", text))["answer"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return _UNREADABLE
    if isinstance(answer, list):
        return ", ".join(map(str, answer))
    gave_none = answer is None or normalise(str(answer)) in ("", "no answer", "null")
    return None if gave_none else str(answer)


def score_answer(
    problem: Problem, reply: Reply, prompts: Prompts, wordings: Sequence[Wording]
) -> Steps[Verdict]:
    """The parser model is asked only when the rules cannot settle, and never sees the truth."""
    reading = read_reply(problem, reply, wordings)
    if reading.settled:
        return verdict_of(reading, problem)
    quoted = {"question": problem.question, "options": list(problem.options), "reply": reply.text}
    parsed = yield Request(
        [json.dumps({k: v for k, v in quoted.items() if v}, ensure_ascii=False, indent=1)],
        prompts.text("parser", kind=problem.kind, options=problem.options),
        PARSER_SCHEMA,
        "parser",
        usable=lambda stored: _parsed(stored) is not _UNREADABLE,
    )
    if parsed is None:
        return verdict_of(reading, problem)
    answer = _parsed(parsed)
    if answer is _UNREADABLE:
        return Verdict(None, None, "unjudged", None, parsed.error or "unreadable parser reply")
    if answer is not None and answer not in problem.options:
        typed = read_reply(problem, Reply(f"\\boxed{{{answer}}}"), wordings)
        answer = typed.answer if typed.settled else answer
    elif answer is not None and problem.kind == "multi_choice":
        answer = [answer]
    verdict = verdict_of(Reading(answer, True, None, "parser model"), problem)
    return replace(verdict, decided_by="model")
