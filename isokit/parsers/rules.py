"""The order in which the parts of a reply are trusted. It is the same for every kind of answer.

A box or a tag comes first, then a stated answer, then a refusal, the opening and the conclusion.
"""

from itertools import pairwise

from isokit.parsers import cues
from isokit.parsers.clauses import restates
from isokit.parsers.mentions import FIRM, Finder
from isokit.parsers.offers import Offer, boxes_in, statements_in
from isokit.parsers.patterns import pattern
from isokit.parsers.prose import CERTAIN, claims_in, from_prose
from isokit.parsers.reading import Reading, no_answer, settle, unsettled
from isokit.parsers.sentences import CLOSING, LONGEST, LOOK_BACK, Sentence, says, sentences

_TAKES_BACK = pattern(f"{cues.REVERSES.pattern}|final answer")
_ANNOUNCES = pattern(f"{cues.STATED.pattern}|{cues.CONCLUDES.pattern}|{cues.HEADING.pattern}")
# In the words before a box: it replaces an earlier one, or nothing is said of it.
_REPLACES = pattern(
    rf"{_ANNOUNCES.pattern}|(^|[=→])\W*$|\b(but|then|finally|rather|wait|actually)\b"
)


def apply_rules(reply: str, finder: Finder, asked: str) -> Reading:
    """Read a reply whose reasoning blocks are already blanked."""
    parts = _own_sentences(reply, asked)
    reading, offer = _read(reply, parts, finder, asked)
    if not offer or reading.answer is None:
        return reading
    # With the options "Solution B" and "Solution A", the letter A can mean either.
    if (namesake := finder.namesakes.get(reading.answer)) and len(offer.text) < 5:
        texts = (cues.STATED.split(part.text[:LONGEST])[0] for part in parts[-LOOK_BACK:])
        if (namesake, FIRM) in map(finder.asserted, texts):
            return unsettled("letter names two options")
    if not offer.is_remark:
        return reading

    # The answer may be that to some other question, so it is weighed against what came before.
    earlier, other = _read(reply, parts[: offer.index], finder, asked)
    if earlier.answer is None or not earlier.span:
        is_only_box = offer.rule == "last boxed answer" and earlier == unsettled()
        return (
            unsettled("answer only in a remark") if offer.is_aside and not is_only_box else reading
        )
    said, *between = _from(earlier.span[0], parts[: offer.index + 1])
    taken_back = says(_TAKES_BACK, between)
    if offer.is_aside and not taken_back and not (other and other.is_remark):
        return earlier
    only_working = earlier.rule == "closing conclusion" and finder.asserted(said.text)[1] < FIRM
    if earlier.answer == reading.answer or (not offer.is_aside and (taken_back or only_working)):
        return reading
    return unsettled("conflicting answers")


def _own_sentences(reply: str, asked: str) -> list[Sentence]:
    """The sentences up to a closing courtesy, or to a further question that the model makes up."""
    parts = sentences(reply)
    for place, (previous, part) in enumerate(pairwise(parts[:LOOK_BACK]), 1):
        is_new = part.raw.startswith(("Question:", "Q:", "问题：")) and not restates(
            asked, part.text
        )
        if is_new and says(_ANNOUNCES, [previous]):
            return parts[:place]
    while len(parts) > 1 and len(parts[-1].raw) < 100 and cues.SIGNS_OFF.match(parts[-1].text):
        parts.pop()
    return parts


def _from(position: int, parts: list[Sentence]) -> list[Sentence]:
    """The sentence that holds a position, and those after it."""
    return [part for part in parts if part.span[1] > position]


def _offered(offer: Offer, finder: Finder) -> Reading | None:
    """Text that is put forward as the answer needs only to mention one."""
    text = offer.text if len(offer.text) <= LONGEST else ""
    if (answer := finder.alone(text)) is None:
        text = cues.FILLER.sub("", text)
        # Free text may have such words as a part of its answer.
        if (declines := cues.REFUSES.search(text)) and not (
            declines.start() and finder.outside(text)
        ):
            return None if cues.GUESSES.search(text) else no_answer("refusal", offer.span)
        if (answer := finder.asserted(text)[0]) is None:
            answer = finder.outside(offer.text)
    return None if answer is None else settle(answer, offer.span, offer.rule)


def _read(
    reply: str, parts: list[Sentence], finder: Finder, asked: str
) -> tuple[Reading, Offer | None]:
    """The reading of these sentences, and the box or statement that gave it."""
    if not parts:
        return unsettled(), None
    reading, offer = _explicit(boxes_in(reply, parts), parts, finder)
    if not (reading and offer):
        return reading or from_prose(parts, finder, asked), None
    return _after_second_thoughts(reading, _from(offer.span[1] - 1, parts)[1:], finder), offer


def _explicit(
    boxes: list[Offer], parts: list[Sentence], finder: Finder
) -> tuple[Reading | None, Offer | None]:
    """A box outranks the last statement, unless it is taken back or holds none of the options."""
    boxed, box = (_from_boxes(boxes, parts, finder), boxes[0]) if boxes else (None, None)
    is_unlisted = (
        boxed and finder.options and not boxed.declines and boxed.answer not in finder.options
    )
    first = box.span[1] if boxed and box and not is_unlisted else 0
    if first and not says(_TAKES_BACK, _from(first - 1, parts)[1:]):
        return boxed, box
    for statement in statements_in(parts):
        if statement.span[0] < first:
            break
        if stated := _offered(statement, finder):
            outranks = stated.answer in finder.options if is_unlisted else stated.answer is not None
            return (stated, statement) if outranks or not boxed else (boxed, box)
        # The reply ends on an answer in words of its own. Its working is no stand-in for that.
        if not (boxed or finder.topic) and statement.span[1] == parts[-1].span[1]:
            return unsettled("unreadable stated answer"), None
    return boxed, box


def _from_boxes(boxes: list[Offer], parts: list[Sentence], finder: Finder) -> Reading | None:
    """The last box, unless it may hold only a detail: "[2] breakpoints, at [-3] and [5]"."""
    last, reading = boxes[0], _offered(boxes[0], finder)
    for box in boxes[1:2]:
        rival = finder.mentions(box.text[:LONGEST]) and _offered(box, finder)
        lead = last.lead.removeprefix(f"{box.lead} {box.text}".strip())
        replaces = _REPLACES.search(lead) and not last.is_remark
        if not rival or rival.answer in (None, reading and reading.answer) or replaces:
            break
        is_asked_for = finder.asserted(parts[box.index].text[:LONGEST]) == (rival.answer, FIRM)
        if box.index == last.index:
            return rival if is_asked_for else unsettled("several boxed answers")
        if is_asked_for and reading and finder.topic and not last.is_remark:
            return unsettled("several boxed answers")
    # A box of working, such as \boxed{f(-x) = f(x)}, leaves the answer to the words.
    is_working = "=" in last.text or last.rule == "answer tag"
    return reading or (None if is_working else unsettled("unreadable boxed answer"))


def _after_second_thoughts(reading: Reading, later: list[Sentence], finder: Finder) -> Reading:
    """An explicit answer stands unless the reply goes on to doubt it or to conclude otherwise."""
    doubted = says(cues.REVERSES, later)
    last = next(claims_in(later, finder, "", 0 if doubted else -1), None)
    if last and last.answer == reading.answer:
        return reading
    if last and doubted and says(cues.REVERSES, later[: last.index + 1]):
        if last.index >= len(later) - CLOSING and last.strength >= FIRM:
            return settle(last.answer, later[last.index].span, "corrected answer")
        return unsettled("conflicting answers")
    if says(cues.RETRACTS, later):
        return unsettled("withdrawn answer")
    if last and last.strength == CERTAIN and finder.topic and reading.rule == "stated answer":
        return unsettled("conflicting answers")
    return reading
