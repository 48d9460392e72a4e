"""Read an answer, by rule or else by a reader, and compare it, by rule or else by a judge."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from isokit.core import Problem, Reply, Request, Steps, Verdict
from isokit.parsers import Reading, normalise, read_verdict
from isokit.prompts import Prompts
from isokit.scorers.equality import same
from isokit.scorers.reading import read_reply

READER_SCHEMA = {
    "type": "object",
    "properties": {"quote": {"type": "string"}, "answer": {"type": ["string", "null"]}},
    "required": ["quote", "answer"],
    "additionalProperties": False,
}
# Words that decline or hedge have one of these. A weak reader often finds no answer in others.
_DOUBT = re.compile(
    r"(?i)\b(no|not|none|neither|nor|or|both|cannot|un\w+|im(poss|prec)\w+|insufficient|missing"
    r"|sorry|need|please|hard|difficult|depends|pass|refuse|decline|maybe|perhaps)\b|n[’']t|[不无没]"
)


def _quoted(**fields: Any) -> list[str]:
    """As one JSON object, so that a helper can tell the data from its instructions."""
    return [json.dumps(fields, ensure_ascii=False, indent=1)]


def without_answer(reading: Reading) -> Verdict:
    """Only a model that declines or hedges in its own words scores 0 for giving no answer."""
    verdict = Verdict(0.0, None, "no_answer", rule=reading.rule, span=reading.span)
    return verdict if reading.settled and reading.declines else verdict.unjudged(reading.rule)


def _compared(verdict: Verdict, problem: Problem) -> Verdict:
    is_right = same(verdict.answer, problem)
    if is_right is None:
        return verdict.unjudged(verdict.rule)
    return replace(verdict, score=float(is_right))


def read_by_rule(problem: Problem, reply: Reply, wordings: Sequence[Any]) -> Verdict:
    reading = read_reply(problem, reply, wordings)
    if reading.answer is None:
        return without_answer(reading)
    return _compared(Verdict(None, reading.answer, rule=reading.rule, span=reading.span), problem)


def _quote_and_answer(reply: Reply) -> tuple[str, str | None]:
    """The quote is empty if the reader's reply is not in the form that it was asked for."""
    text = reply.text.rpartition("</think>")[2]
    try:
        found = json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0]
        quote, answer = found["quote"].strip(), found["answer"]
    except (ValueError, KeyError, AttributeError, RecursionError):
        return "", None
    answer = ", ".join(map(str, answer)) if isinstance(answer, list) else answer
    is_none = answer is None or normalise(str(answer)) in ("", "no answer", "null")
    return quote, None if is_none else str(answer)


def ask_reader(
    problem: Problem, reply: Reply, unread: Verdict, prompts: Prompts, wordings: Sequence[Any]
) -> Steps[Verdict]:
    """The reader never sees the label or the image, and must quote the words that it went by."""
    asked = {"question": problem.question, "options": list(problem.options), "reply": reply.text}
    system = prompts.text("reader", kind=problem.kind, options=problem.options)
    parts = _quoted(**{name: value for name, value in asked.items() if value})
    if (read := (yield Request(parts, system, READER_SCHEMA, "reader"))) is None:
        return unread
    quote, stated = _quote_and_answer(read)
    found = quote and re.search(r"\s+".join(map(re.escape, quote.split())), reply.text, re.I)
    if not found:
        return unread.unjudged(read.error or "the reader quoted no words of the reply")
    details = {"quote": quote, "answer": stated}
    verdict = Verdict(0.0, None, "no_answer", "model", "reader", found.span(), details)
    by_rule = read_reply(problem, Reply(quote), wordings).answer
    if stated is None:
        declines = _DOUBT.search(quote) and (by_rule is None or problem.kind == "text")
        return verdict if declines else unread.unjudged("the reader found no answer")
    answer = read_reply(problem, Reply(f"\\boxed{{{stated}}}"), wordings).answer
    if answer is None or (stated in problem.options and problem.kind != "multi_choice"):
        answer = stated
    # A reader may solve the problem itself, so its answer must agree with its quote. Only an
    # option, a yes or a no may be there in other words. A letter or a number has no others.
    if problem.options or problem.kind == "boolean":
        signs = re.findall(r"\w+", re.sub(r"\\\w+", "", str(answer)))
        has_words = any(len(sign) > 1 and sign.isalpha() for sign in signs)
        agrees = by_rule is None and (has_words or {*signs} <= {*re.findall(r"\w+", quote)})
    else:
        agrees = bool(
            re.search(rf"(?<![\w.]){re.escape(normalise(stated))}(?!\.?\d)", normalise(quote))
        )
    if not (agrees or by_rule == answer):
        return unread.unjudged("the reader's answer is not in its quote")
    return _compared(replace(verdict, answer=answer, status="answered"), problem)


def _passed(reply: Reply) -> bool | None:
    return read_verdict(reply.text) if reply.finish == "complete" else None


def ask_judge(problem: Problem, verdict: Verdict, prompts: Prompts) -> Steps[Verdict]:
    """Have the judge say whether `verdict.answer` means the same as the label."""
    parts = _quoted(
        question=problem.question, true_answer=str(problem.truth), given_answer=verdict.answer
    )
    system = prompts.text("judge")
    reply = yield Request(parts, system, role="judge", usable=lambda r: _passed(r) is not None)
    verdict = replace(verdict, details={**verdict.details, "judged": verdict.answer})
    if reply is None:
        return verdict.unjudged("no judge model")
    if (passed := _passed(reply)) is None:
        return verdict.unjudged(reply.error or "unreadable verdict")
    return replace(
        verdict, score=float(passed), status="answered", decided_by="model", rule="judge"
    )
