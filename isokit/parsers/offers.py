"""Find the texts that a reply puts forward as its answer: in a box, in a tag, or after a cue."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from isokit.parsers import cues
from isokit.parsers.clauses import INFERENCE, INVERTED_CONDITION
from isokit.parsers.markup import box_spans, plain, tag_spans, trim
from isokit.parsers.patterns import pattern
from isokit.parsers.reading import Span
from isokit.parsers.sentences import LONGEST, LOOK_BACK, Sentence

BETWEEN_BOXES = re.compile(
    r"\}(?:\\[()]|[\s$\\)])*+(,?\s?(?:and|or)|[,、和或])[\s$()]*+\\(?:[( ]\\)?boxed ?\{"
)
_BRACELESS_BOX = re.compile(
    r"(?m)\\boxed ?(-?\d[\d.]*(?<!\.)|(?<= )[A-Z])(?= ?(?:\$|\\[)\]]|\.?$))"
)
# A second answer that is offered beside a box, and not in one. The box is cut out.
_OR = re.compile(r"(?:: |is |either )\(?([A-Z]|-?[\d.]+)\)? or\0|\0or \(?([A-Z]|-?\d+)\)?\.?$")
# What a model leaves when it copies the instruction's box instead of filling it.
_PLACEHOLDER = pattern(r"[.… ]*|<?((your|the|final) ){0,2}answer( here)?>?")
_CONDITION = pattern(
    rf"""\b((?<!even )if|unless|only when|suppos(e|ing)|assuming|provided that|otherwise
          |alternatively|in (that|which) case|instead|conventions?|interpretations?)\b
      | {INVERTED_CONDITION} | 如果|假如|否则|若"""
)
_WOULD = pattern(r"\b((?<!\bI )(?<!\bwe )would|could|might)\b")
_NARROWS = pattern(r"(^|[(,;] ?|\bbut )(under|with(out)?|for|when|(not )?\w+ing the|(in )?some)\b")
# A short "(Answer: B)" is no aside.
_ASIDE = pattern(
    r"^\W*((side ?)?note|n\.?b\.?|p\.?s\.?|caveat|注意?):|(?<!\w)\(([^()\s]+ ){3}[^()]*$"
)


@dataclass(frozen=True)
class Offer:
    """Plain text that is put forward as the answer, with the words on either side of it."""

    text: str
    span: Span
    rule: str
    # The position in the reply of the sentence that leads up to it.
    index: int
    lead: str
    rest: str

    def _has(self, cue: re.Pattern[str]) -> bool:
        """Whether the clause that gives the answer has the cue, apart from its reasons."""
        rest = re.split(r"[(;]|\b(?:because|since|as|but)\b", self.rest)[0]
        return bool(cue.search(f"{INFERENCE.split(self.lead)[-1].strip()} {rest}"))

    @property
    def is_aside(self) -> bool:
        """Whether it answers another question: in brackets, in a note, or as a counterfactual."""
        return bool(_ASIDE.search(self.lead)) or (self._has(_WOULD) and self._has(_CONDITION))

    @property
    def is_remark(self) -> bool:
        """Whether it may do so, as in "With the endpoints, the answer is 5"."""
        is_qualified = any(map(self._has, (_CONDITION, _WOULD, _NARROWS)))
        return is_qualified or any(cue.search(self.lead) for cue in (_CONDITION, _ASIDE))


def without_cue(text: str) -> str:
    return text[cue.end() :] or text if (cue := cues.STATED.match(text)) else text


def boxes_in(reply: str, parts: list[Sentence]) -> list[Offer]:
    """The last 26 filled boxes, else answer tags, last first. "[A] or [B]" counts as one."""
    boxes = box_spans(reply) or [box.span(1) for box in _BRACELESS_BOX.finditer(reply)]
    found: list[Offer] = []
    spans = [span for span in boxes or tag_spans(reply) if span[0] <= parts[-1].span[1]]
    for start, end in reversed(spans[-26:]):
        text = without_cue(plain(reply[start:end]))
        if _PLACEHOLDER.fullmatch(text):
            continue
        if re.fullmatch(r"1?\d!", text):  # in prose it would only exclaim
            text = str(math.factorial(int(text[:-1])))
        if found and (joint := BETWEEN_BOXES.fullmatch(reply, end, found[-1].span[0])):
            later = found.pop()
            end = later.span[1]
            if text != later.text:
                text = f"{text} {plain(joint[1])} {later.text}".replace(" ,", ",")
        index = max(0, sum(part.span[0] <= start for part in parts) - 1)
        rest = plain(reply[end + 1 : parts[index].span[1]][:LONGEST])
        # A colon carries the words before a box on to the next line.
        if index and parts[index - 1].raw.endswith(":"):
            index -= 1
        lead = plain(reply[parts[index].span[0] : start][-LONGEST:]).strip("$ ")
        if other := _OR.search(f"{lead}\0{rest.lstrip('$ ')}"):
            text += f" or {other[1] or other[2]}"
        rule = "last boxed answer" if boxes else "answer tag"
        found.append(Offer(text, (start, end), rule, index, lead, rest))
    return found


def statements_in(parts: list[Sentence]) -> Iterator[Offer]:
    """The text after each cue such as "Answer:", last first."""
    places = reversed(range(len(parts)))
    cued = (index for index in places if cues.STATED_WORD.search(parts[index].raw.lower()))
    for index in islice(cued, LOOK_BACK):
        part = parts[index]
        for cue in [*cues.STATED.finditer(part.text)][:-4:-1]:
            lead, text = part.text[: cue.end()][-LONGEST:], part.text[cue.end() :]
            start, end = part.span
            # A heading or a colon puts the answer on the next line.
            for following in parts[index + 1 : index + 3]:
                if (trim(text) and not text.endswith(":")) or cues.STATED.search(following.text):
                    break
                text, end = following.text, following.span[1]
            # JSON closes after its last field. Japanese and Korean put "is" after the answer.
            text = re.sub(r" ?\}$" if part.raw[0] == "{" else r"(です|입니다)\W*$", "", text)
            offer = Offer(text, (start, end), "stated answer", index, lead, text[:LONGEST])
            # In "The answer is 3, but with the endpoints the answer is 5" the first cue counts.
            lead = lead.removesuffix(cue[0])
            is_second = cues.STATED.search(lead) and offer.is_remark
            if trim(text) and not (is_second or text[-1] == "?" or cues.NOT_ITS_VIEW.search(lead)):
                yield offer
