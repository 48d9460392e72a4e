"""Read a reply that neither boxes nor announces its answer, from how it opens and concludes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from isokit.parsers import cues
from isokit.parsers.clauses import assertions, restates
from isokit.parsers.mentions import FIRM, PLAIN, Finder
from isokit.parsers.patterns import pattern
from isokit.parsers.reading import HEDGE, Reading, no_answer, settle, unsettled
from isokit.parsers.sentences import CLOSING, LONGEST, LOOK_BACK, Sentence, says

# The strength of a firm mention that is set off as the answer. No claim is stronger.
CERTAIN = FIRM + 1
_LEADS_IN = pattern(
    r"#|(sure|certainly|of course|okay|I can help|I see the)\b|.*(\?|answer.*:)\W*$"
)
_EXPLAINS = pattern(r"\b(because|since)\b|, as\b|^(reason|explanation|(here's )?why)")
_MAY_BE_BARE = pattern(rf"yes,|no,|\(?[a-z][.)] |\S+( \S+){{0,2}}$|{cues.FILLER.pattern}")
_IS_FINISHED = pattern(r"([.!?。][\W_]{0,4}|[$*`>]|\\[)\]])$")


@dataclass(frozen=True)
class Claim:
    """A sentence that asserts an answer."""

    answer: Any
    index: int
    weight: int
    # Set off as the answer: by a heading, by "therefore", by its reasons, or by standing alone.
    marked: bool

    @property
    def strength(self) -> int:
        return self.weight + self.marked


def _claim(
    parts: list[Sentence], index: int, finder: Finder, asked: str, opens: bool = False
) -> Claim | None:
    part, is_last = parts[index], index == len(parts) - 1
    if len(part.raw) > LONGEST or part.text.endswith("?"):
        return None
    previous = parts[index - 1].text if index else ""
    text = cues.HEADING.sub("", part.text)
    headed = text != part.text or bool(cues.HEADING.fullmatch(previous))
    # After a question in the working, a lone "Yes" answers only that question.
    ends = is_last and not (part.in_list or previous.endswith("?"))
    may_be_bare = ends and _MAY_BE_BARE.match(text)
    if (opens or headed or may_be_bare) and (answer := finder.alone(text)) is not None:
        # "Point A: ..." is only a title, if another option has one too.
        has_name = finder.options and not headed and not str(answer)[:1].isdigit()
        nearby = parts[max(0, index - 8) : index + 9] if has_name else []
        if all(finder.alone(other.text[:LONGEST]) in (None, answer) for other in nearby):
            return Claim(answer, index, FIRM, marked=True)
    if not pattern(finder.topic).search(text):
        return None
    answer, weight = finder.asserted(text)
    if answer is None or not weight or (answer is HEDGE and not (is_last and weight > 1)):
        return None
    marked = headed or bool(cues.CONCLUDES.search(text))
    if weight >= PLAIN and (opens or is_last or marked) and restates(asked, text):
        marked, weight = marked or (opens and weight == FIRM), FIRM
    if opens:  # an answer that comes first is known by the reasons that follow it, or by none
        is_all = is_last and bool(finder.topic)
        marked |= is_all or (weight >= PLAIN and says(_EXPLAINS, parts[index : index + 2]))
    # A step of the working may be an item of a list, or a value that is no option.
    is_unlisted = finder.options and answer not in (*finder.options, HEDGE)
    if weight < FIRM and not marked and (is_unlisted or (part.in_list and not finder.options)):
        return None
    return Claim(answer, index, weight, marked)


def claims_in(parts: list[Sentence], finder: Finder, asked: str, first: int) -> Iterator[Claim]:
    """The claims from the sentence at `first` on, the last one first."""
    # With no topic to look for, almost any sentence has a mention, so fewer are weighed.
    for index in reversed(range(len(parts))[first:][-(LOOK_BACK if finder.topic else 20) :]):
        may_claim = index >= len(parts) - CLOSING or pattern(finder.topic).search(parts[index].raw)
        if may_claim and (claim := _claim(parts, index, finder, asked)):
            yield claim


def _opening(parts: list[Sentence], finder: Finder, asked: str) -> Claim | None:
    """The answer that a reply gives before it explains, after at most a title or a greeting."""
    for index, part in enumerate(parts[:3]):
        # The first item of a list is a step or a candidate, and so is that of a checklist.
        is_checked = index and parts[3:] and parts[2].text.endswith("?")
        if is_checked or (part.in_list and any(other.in_list for other in parts[index + 1 : 9])):
            break
        claim = _claim(parts, index, finder, asked, opens=True)
        if claim or not _LEADS_IN.match(part.raw, 0, LONGEST):
            return claim
    return None


def refusal(parts: list[Sentence]) -> Sentence | None:
    """The sentence with which a reply ends or opens by declining."""
    for part in [*parts[:-3:-1], *parts[:2]]:
        found = cues.REFUSES.search(part.text, 0, LONGEST)
        if found and not cues.NOT_ITS_VIEW.search(part.text, 0, found.start()):
            return part
    return None


def _guesses_anyway(part: Sentence) -> bool:
    text = cues.REFUSES.split(part.text[:LONGEST])[-1]
    return bool(cues.GUESSES.search(text) and assertions(text))


def from_prose(parts: list[Sentence], finder: Finder, asked: str) -> Reading:
    opening = _opening(parts, finder, asked)
    sure = [opening.answer] if opening and opening.strength == CERTAIN else []
    claims = []
    for claim in claims_in(parts, finder, asked, opening.index + 1 if opening else 0):
        claims.append(claim)
        if claim.strength == CERTAIN or claim.answer in sure:
            break  # no earlier sentence of the working could outweigh it
    claims += [opening] if opening else []
    if not sure and (declined := refusal(parts)):
        place = parts.index(declined)
        # It has the last word if it is the conclusion, or if it finds that no option fits.
        is_final = cues.CONCLUDES.match(declined.text) or re.search("option|choice", declined.text)
        if place and place >= len(parts) - 2 and is_final and "?" not in declined.text:
            return no_answer("refusal", declined.span)
        if not (opening and opening.index <= place and opening.weight >= PLAIN):
            answers = any(claim.strength >= FIRM for claim in claims)
            # A long reply that only ends with a request may have answered in words of its own.
            asks = place > 1 and "?" in declined.text
            if answers or asks or any(map(_guesses_anyway, parts[-LOOK_BACK:])):
                return unsettled("declines, yet may answer")
            return no_answer("refusal", declined.span)
    # A reply with no full stop may still end on its answer.
    ends_on_it = claims and claims[0].index == len(parts) - 1 and parts[-1].raw[-1].isalnum()
    if not ends_on_it and all(claim.weight < FIRM for claim in claims) and _breaks_off(parts):
        return no_answer("broken-off working", parts[-1].span)
    return _strongest(claims, opening, parts, finder) if claims else unsettled()


def _breaks_off(parts: list[Sentence]) -> bool:
    """Whether a reply that ends its other sentences stops in the middle of one."""
    if sum(part.raw.endswith(".") for part in parts) < 3 or _IS_FINISHED.search(parts[-1].raw[-9:]):
        return False
    # An item of a list, or a line that is displayed, needs no full stop.
    is_displayed = parts[-1].in_list or parts[-2].text.endswith(":") or " | " in parts[-1].raw
    return not (is_displayed or says(cues.CONCLUDES, parts[-1:]))


def _strongest(
    claims: list[Claim], opening: Claim | None, parts: list[Sentence], finder: Finder
) -> Reading:
    """The last of the strongest claims, unless another puts it in doubt. They come last first."""
    final, closing = len(parts) - 1, len(parts) - CLOSING
    # After "Wait, ..." the reply starts anew.
    other = next((claim for claim in claims if claim.answer != claims[0].answer), None)
    if other and says(cues.REVERSES, parts[other.index + 1 : claims[0].index + 1]):
        claims = claims[: claims.index(other)]
    best = max(claims, key=lambda claim: claim.strength)
    rivals = [claim for claim in claims if claim.answer != best.answer]
    last = next(claim.index for claim in claims if claim.answer == best.answer)
    rest = parts[last + 1 :]

    def contests(rival: Claim) -> bool:
        if rival.answer in finder.options and best.answer not in finder.options:
            return rival.index >= closing or rival.index > last
        if rival.index < last:  # only a conclusion sets its equal aside
            ends_working = last == final and not finder.options and rival is not opening
            concludes = best.marked and last >= closing and best.weight >= rival.weight
            is_equal = rival.strength == best.strength or best.strength < FIRM
            # An explanation compares too, so it does not overturn the verdict that it follows.
            is_equal |= rival is opening and rival.weight >= PLAIN and not best.marked
            return is_equal and not (concludes or ends_working)
        if best is opening and best.strength == CERTAIN:
            return rival.index == final and rival.strength >= FIRM
        # The reasons that follow an opening answer speak of the other options too.
        return rival.marked or rival.weight >= (best.strength if best is opening else best.weight)

    # Where a reply weighs several answers, a conclusion that cannot be read may pick any.
    ends_unread = rivals and claims[0].index < final and says(cues.CONCLUDES, parts[-1:])
    if any(map(contests, rivals)) or (ends_unread and not best.marked):
        return unsettled("conflicting answers")
    if says(cues.RETRACTS, rest):
        return unsettled("withdrawn answer")
    opens = opening in claims and opening not in rivals
    if best.weight == FIRM:
        is_clear = opens or last >= closing or not (rivals or parts[last].in_list)
    elif best.weight < PLAIN and finder.options:  # it only describes
        is_clear = False
    elif best.marked:  # it may be a step, if the calculation goes on
        is_clear = not rest or ((opens or last >= closing) and not says(pattern("="), rest))
    else:
        is_explained = opens and bool(finder.options) and not says(pattern(r"[=\d]"), rest)
        is_clear = best.weight == PLAIN and (not rest or is_explained)
    if not is_clear:
        return unsettled("no clear conclusion")
    if opening and opens:
        return settle(best.answer, parts[opening.index].span, "opening answer")
    return settle(best.answer, parts[best.index].span, "closing conclusion")
