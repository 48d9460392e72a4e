"""What the rules made of one reply."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

Span = tuple[int, int]

# Stands in for the answer of a text that offers several where one is wanted.
HEDGE = object()


@dataclass(frozen=True)
class Reading:
    """An answer, a settled lack of one (`answer` is None), or a reply left unsettled.

    `span` indexes the original reply. `rule` says in plain words what decided.
    """

    answer: Any
    settled: bool
    span: Span | None
    rule: str

    @property
    def declines(self) -> bool:
        """Whether the model refuses, hedges or finds that no option fits, in its own words.

        A reply that is empty, or that stops before its answer, does not decline.
        """
        return self.rule in ("refusal", "hedge")


def unsettled(rule: str = "no rule applies") -> Reading:
    return Reading(None, False, None, rule)


def no_answer(rule: str, span: Span | None = None) -> Reading:
    return Reading(None, True, span, rule)


def settle(answer: Any, span: Span, rule: str) -> Reading:
    return no_answer("hedge", span) if answer is HEDGE else Reading(answer, True, span, rule)


def only(answers: Iterable[Any]) -> Any:
    """The one distinct answer, or None when there are none or several."""
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None
