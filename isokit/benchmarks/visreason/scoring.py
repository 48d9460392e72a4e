"""VisReason's two protocols: `reference` scores as its tool does, and `corrected` fixes that."""

import re

from isokit.benchmarks.visreason import reference_boxes
from isokit.core import Problem, Reply, Steps, Verdict
from isokit.parsers import boxed, read
from isokit.prompts import Prompts
from isokit.scorers import Scoring
from isokit.scorers.answers import ask_judge, without_answer
from isokit.scorers.boxes import box_verdict, find_boxes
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


def score_boxes(problem: Problem, reply: Reply, protocol: str, convention: Convention) -> Verdict:
    """Every reply is scored under both protocols, and the chosen one counts."""
    both = {
        "reference": reference_boxes.find(problem, reply.text),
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


def _options(question: str) -> list[str]:
    """The options written into a question as "A. text". With none, they may be in its image."""
    _, *parts = re.split(r"(?<![A-Za-z0-9])[(（]?([A-Z])[.):、．：）]", question)
    options: list[str] = []
    for letter, text in zip(parts[::2], parts[1::2], strict=True):
        if letter == "A":
            options = []
        if ord(letter) == ord("A") + len(options):
            options.append(text.strip().partition("\n")[0] or letter)
    return options if len(options) > 1 else [*"ABCDEFGH"]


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
        given, true = (
            {*(read(rf"\boxed{{{text}}}", "multi_choice", options).answer or [None])}
            for text in (answer, truth)
        )
        if given | true <= {*options}:
            return Verdict(float(given == true), answer, rule="option letters", span=reading.span)
    if same_text(answer, truth):
        return Verdict(1.0, answer, rule="exact match", span=reading.span)
    return (yield from ask_judge(problem, Verdict(None, answer, span=reading.span), prompts))
