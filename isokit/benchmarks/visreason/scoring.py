"""VisReason's two protocols: `reference` scores as its tool does, and `corrected` fixes that."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from isokit.benchmarks.visreason import reference_boxes
from isokit.core import Problem, Reply, Steps, Verdict
from isokit.parsers import boxed, normalise, read
from isokit.prompts import Prompts
from isokit.scorers import Scoring
from isokit.scorers.answers import ask_judge, without_answer
from isokit.scorers.boxes import Box, box_verdict, find_boxes, iou, share_found
from isokit.scorers.conventions import Convention
from isokit.scorers.equality import same_text
from isokit.scorers.reading import unless_cut_short


def score(problem: Problem, reply: Reply, scoring: Scoring) -> Steps[Verdict]:
    protocol = str(scoring.protocol)
    # The reference tool sends boxes to its judge, unless they are in a class of boxes.
    if problem.kind == "boxes" and (protocol == "corrected" or problem.facts["box_class"]):
        return score_boxes(problem, reply, protocol, scoring.convention)
    judged = reference if protocol == "reference" else corrected
    return (yield from judged(problem, reply, scoring.prompts))


def _in_order(truth: Sequence[Box], boxes: Sequence[Box]) -> list[float]:
    return [iou(true, boxes[i]) if i < len(boxes) else 0.0 for i, true in enumerate(truth)]


def _reference_boxes(problem: Problem, reply: Reply) -> dict[str, Any]:
    found = reference_boxes.quads(reply.text)
    boxes = reference_boxes.boxes(found, problem.facts.get("size"))
    ious = _in_order(problem.truth, boxes)
    return {"found": len(found), "boxes": boxes, "ious": ious, "score": share_found(ious)}


def score_boxes(problem: Problem, reply: Reply, protocol: str, convention: Convention) -> Verdict:
    """Every reply is scored under both protocols, and the chosen one counts."""
    both = {
        "reference": _reference_boxes(problem, reply),
        "corrected": find_boxes(problem, reply, convention),
    }
    return box_verdict(problem, both, protocol, convention)


def first_box(text: str) -> str:
    return next(iter(boxed(text)), "")


def reference(problem: Problem, reply: Reply, prompts: Prompts) -> Steps[Verdict]:
    """The judge sees the first box of every reply. No box is wrong."""
    answer = first_box(reply.text)
    if not answer.strip():
        return Verdict(0.0, None, "no_answer", rule="no boxed answer")
    start = reply.text.find(answer, reply.text.find("\\boxed"))
    verdict = Verdict(None, answer, span=(start, start + len(answer)))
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
    named = [set(found) for found in (by_text, by_both, bare if lettered else "") if found]
    return named[0] if named and len(by_text) < 2 and all(s == named[0] for s in named) else None


def corrected(problem: Problem, reply: Reply, prompts: Prompts) -> Steps[Verdict]:
    """The last answer counts. Choices and exact matches need no judge."""
    reading = unless_cut_short(read(reply.text, "text"), reply, "text")
    if reading.answer is None and not reading.settled:  # the judge reads it, as it ends
        return (yield from ask_judge(problem, Verdict(None, reply.text[-2000:]), prompts))
    if reading.answer is None:
        return without_answer(reading)
    answer, truth = str(reading.answer), str(problem.truth)
    if problem.kind == "multi_choice":
        options = _options(problem.question)
        given, true = _letters(answer, options), _letters(truth, options)
        if given and true:
            return Verdict(float(given == true), answer, rule="option letters", span=reading.span)
    if same_text(answer, truth):
        return Verdict(1.0, answer, rule="exact match", span=reading.span)
    return (yield from ask_judge(problem, Verdict(None, answer, span=reading.span), prompts))
