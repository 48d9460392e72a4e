"""Where a text mentions a candidate answer, and whether it gives that as its own.

Each kind of answer supplies a `Finder`. What is made of its mentions is the same for every kind.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from isokit.parsers import cues
from isokit.parsers.clauses import NEGATION, assertions, before, without_asides
from isokit.parsers.patterns import pattern
from isokit.parsers.reading import HEDGE, only

# A mention's weight says how far the words around it make it the answer.
NAMED = 0  # only if the text is offered as the answer: "White", in prose about a game
PASSING = 1  # "Point A lies on the wall."
PLAIN = 2  # "The side is 5." It may be the answer, or a step of the working.
FIRM = 3  # "Point A is closer." "The function is odd."
# A sentence with more mentions is a model caught in a loop, and costly to weigh.
MOST = 30

_OPENER = pattern(r"""["'(\[{]*((either|both|only|an?|the|strictly|not) )?["']?""")
_ENDING = r"""(["')\]}]*($|[.,;:!(]| [-(]| (because|since|as|only\W*$|at|which)(?!\w))|(?<=\)))"""
_OR = r"( [a-z]+)?,? ?(?P<or>\bor|/|或)( maybe| possibly| perhaps)?"
_JOINT = pattern(rf"""["')]?( ?[,;&+和]?( ?(?P<and>and|-))?|{_OR})( an?| the)? ?["'(]?""")


@dataclass
class Mention:
    """`answer` is None for one that cannot be read, and a tuple for a list of several."""

    answer: Any
    start: int
    end: int
    weight: int = NAMED
    # What it means after a negation. Only a yes or a no has an opposite.
    opposite: Any = None

    def absorb(self, other: "Mention", is_hedge: bool) -> None:
        """Make one mention of two that stand in a list."""
        earlier = self.answer if isinstance(self.answer, tuple) else (self.answer,)
        if None in (*earlier, other.answer):
            self.answer = None
        elif other.answer not in earlier:
            self.answer = HEDGE if is_hedge else (*earlier, other.answer)
        self.end, self.weight = other.end, max(self.weight, other.weight)


def apart(mentions: list[Mention]) -> list[Mention]:
    """In order. Of two that overlap, the earlier or else the longer counts."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


@dataclass(frozen=True)
class Finder:
    """How to find the candidate answers of one problem in plain text."""

    mentions: Callable[[str], list[Mention]]
    # The answer that a whole text spells out, whatever words it has.
    exact: Callable[[str], Any] = lambda text: None
    # An offered text that mentions no candidate, if it plainly is some other answer.
    outside: Callable[[str], Any] = lambda text: None
    # The pattern of what may trail a mention that stands alone, such as a unit.
    tail: str = ""
    # The pattern of a word that a sentence of prose must have. It spares most of them all else.
    topic: str = ""
    options: Sequence[str] = ()
    several: bool = False
    # For an option whose letter is in the name of another, that other one.
    namesakes: Mapping[str, str] = field(default_factory=dict)

    def _said(self, text: str) -> list[Mention]:
        """The mentions that are not denied. Those in one list, as in "A, B or C", count as one."""
        found: list[Mention] = []
        mentions, list_is_open = self.mentions(text), True
        for mention in mentions if len(mentions) <= MOST else ():
            if negations := NEGATION.findall(before(text, mention.start)):
                # Two negations may cancel or may add up, so they decide nothing.
                if mention.opposite is None or len(negations) > 1:
                    continue
                mention.answer = mention.opposite
            joint = _JOINT.fullmatch(text, found[-1].end, mention.start) if found else None
            if (joint and (list_is_open or joint.lastgroup)) or (found and self.several):
                found[-1].absorb(mention, is_hedge=bool(joint and joint["or"]))
            else:
                found.append(mention)
            list_is_open = not (joint and joint.lastgroup)
        return found

    def alone(self, text: str) -> Any:
        """The answer of a text that is little else: "Even.", "B, since ...", "3 corners"."""
        if " ; " in text and not self.several:  # lettered lines, which go through the options
            return self.exact(text)
        short = without_asides(cues.FILLER.sub("", text))
        if not (answer := self.exact(text) or (short != text and self.exact(short))):
            found = self._said(short)
            if not found or not _OPENER.fullmatch(short, 0, found[0].start):
                return None
            answer, end = found[0].answer, found[0].end
            # "2 paths, so the flow is 6" goes on to another answer.
            goes_on = (
                found[1:] and cues.CONCLUDES.search(short) and self.asserted(short)[0] != answer
            )
            if goes_on or not pattern(f"({self.tail})?{_ENDING}").match(short, end):
                return None
        if isinstance(answer, tuple) and not self.several:
            # A list of all the options is the question's, copied out or gone through.
            return HEDGE if len(answer) < len(self.options) else None
        return answer

    def asserted(self, text: str) -> tuple[Any, int]:
        """The answer that a sentence asserts, if it singles one out, and with what weight."""
        for is_premise, clause in enumerate(assertions(text)):
            if found := self._said(clause):
                weight = max(mention.weight for mention in found)
                least = FIRM if weight == FIRM else min(weight, PASSING)
                answer = only(mention.answer for mention in found if mention.weight >= least)
                if isinstance(answer, tuple) and not self.several:
                    break
                # What is inferred from a premise may be any other answer, unless it is firm.
                return answer, NAMED if is_premise and weight < FIRM else weight
        return None, NAMED
