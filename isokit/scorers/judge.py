"""Answers that a judge model compares with the truth, under VisReason's two protocols."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from string import ascii_uppercase

from isokit.core import Problem, Reply, Request, Steps, Verdict
from isokit.parsers import boxed, normalise, read, read_verdict
from isokit.prompts import Prompts
from isokit.scorers.exact import same, unless_cut_short


def _strict(reply: Reply) -> bool | None:
    return read_verdict(reply.text) if reply.finish == "complete" else None


def ask_judge(problem: Problem, verdict: Verdict, prompts: Prompts) -> Steps[Verdict]:
    """Have `verdict.answer` judged. With no judge at hand, `verdict` comes back unsettled."""
    quoted = {
        "question": problem.question,
        "true_answer": str(problem.truth),
        "given_answer": verdict.answer,
    }
    reply = yield Request(
        [json.dumps(quoted, ensure_ascii=False, indent=1)],
        prompts.text("judge"),
        role="judge",
        usable=lambda stored: _strict(stored) is not None,
    )
    verdict = replace(verdict, details={"judged": verdict.answer})
    if reply is None:
        return replace(verdict, settled=False)
    passed = _strict(reply)
    if passed is None:
        why = reply.error or "unreadable verdict"
        return replace(verdict, score=None, status="unjudged", decided_by=None, rule=why)
    return replace(
        verdict, score=float(passed), status="answered", decided_by="model", rule="judge"
    )


def first_box(text: str) -> str:
    return next(iter(boxed(text)), "")


def _awaiting(answer: str) -> Verdict:
    return Verdict(None, answer, "unjudged", None, "no judge model")


def reference(problem: Problem, reply: Reply, prompts: Prompts) -> Steps[Verdict]:
    """The judge sees the first box of every reply. No box is wrong."""
    answer = first_box(reply.text)
    if not answer.strip():
        return Verdict(0.0, None, "no_answer", rule="no boxed answer")
    start = reply.text.find(answer, reply.text.find("\\boxed"))
    verdict = replace(_awaiting(answer), span=(start, start + len(answer)))
    return (yield from ask_judge(problem, verdict, prompts))


def _options(question: str) -> dict[str, str]:
    """The options written into a question as "A. text", by letter. Empty if there are none."""
    marks: list[re.Match[str]] = []
    for mark in re.finditer(r"(?<![A-Za-z0-9])[(（]?([A-Z])[.):、．：）]", question):
        if mark[1] == "A":
            marks = [mark]
        elif marks and mark[1] == ascii_uppercase[len(marks) % 26]:
            marks.append(mark)
    ends = [mark.start() for mark in marks[1:]] + [len(question)]
    texts = [
        question[m.end() : end].strip().partition("\n")[0]
        for m, end in zip(marks, ends, strict=False)
    ]
    return {m[1]: text for m, text in zip(marks, texts, strict=True)} if len(marks) > 1 else {}


def _letters(text: str, options: dict[str, str]) -> set[str] | None:
    """The options that a short answer names beyond doubt, or None."""
    by_text = [
        a for a, option in options.items() if option and normalise(option) == normalise(text)
    ]
    by_both = [
        a
        for a, option in options.items()
        if re.fullmatch(rf"\(?{a}[.):]? ?{re.escape(normalise(option))}", normalise(text), re.I)
    ]
    bare = re.sub(r"(?i)\b(?:and|options?)\b|[\s,;/&().、，和]", "", text)
    # Lower case is taken only one letter at a time: "bad" and "face" are words.
    if re.search(r"[A-Za-z]{2}", text) is None:
        bare = bare.upper()
    lettered = (
        "/" not in text and len(set(bare)) == len(bare) and set(bare) <= set(options or "ABCDEFGH")
    )
    named = [set(found) for found in (by_text, by_both, bare * lettered) if found]
    return named[0] if named and len(by_text) < 2 and all(s == named[0] for s in named) else None


def corrected(problem: Problem, reply: Reply, prompts: Prompts) -> Steps[Verdict]:
    """The last answer counts. Choices and exact matches need no judge."""
    reading = unless_cut_short(read(reply.text, "text"), reply, "text")
    if reading.answer is None:
        return Verdict(0.0, None, "no_answer", rule=reading.rule, span=reading.span)
    answer, truth = str(reading.answer), str(problem.truth)
    if problem.kind == "multi_choice":
        options = _options(problem.question)
        given, true = _letters(answer, options), _letters(truth, options)
        if given and true:
            return Verdict(float(given == true), answer, rule="option letters", span=reading.span)
    if same(answer, truth, "text"):
        return Verdict(1.0, answer, rule="exact match", span=reading.span)
    return (yield from ask_judge(problem, replace(_awaiting(answer), span=reading.span), prompts))
