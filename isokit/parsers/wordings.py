"""The words of one benchmark's answers. They steer the reading of its replies, and of no others.

Each pattern is a regular expression as `isokit.parsers.patterns.pattern` takes it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

NOTHING = "(?!)"


@dataclass(frozen=True)
class Vocabulary:
    """Other ways to give each answer, of problems whose answers include all of `labels`.

    The answers are labels in lower case, or True and False.
    """

    labels: frozenset[str | bool]
    # An answer's names. In prose one needs a verb, as in "it is concave up".
    names: Mapping[str | bool, str] = field(default_factory=dict)
    # Phrases that assert an answer by themselves, such as "Black is checkmated". Where there are
    # any, a name counts only in text that is offered as the answer.
    claims: Mapping[str | bool, str] = field(default_factory=dict)
    # Words that the question, or else the reply, must have.
    about: str = ""
    # Words that show that a clause is about something else, or is only a step of the working.
    elsewhere: str = NOTHING
    # Short answers that name no label, and yet may mean one.
    undecided: str = NOTHING


@dataclass(frozen=True)
class Quantity:
    """The number that is asked for. A reply that has its `name` is read for that number alone.

    One that is `counted` is given as "3 corners", and any other as "the flow is 3".
    """

    name: str
    counted: bool = False
    # Looser names for it, which are trusted only where a reply ends.
    loosely: str = NOTHING


Wording = Vocabulary | Quantity
