"""What the rules made of one reply, and what each kind of answer must supply to them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

Span = tuple[int, int]

# Returned in place of an answer by text that offers several where one is wanted.
HEDGE = object()


@dataclass(frozen=True)
class Reading:
    declines = property(
        lambda s: (
            s.rule
            not in (
                "empty reply",
                "unfinished reasoning",
                "broken-off working",
                "cut off before an answer",
            )
        )
    )

    """An answer, a settled lack of one (`answer` is None), or a reply left unsettled.

    `span` indexes the original reply. `rule` says in plain words what decided.
    """

    answer: Any
    settled: bool
    span: Span | None
    rule: str


def nothing(text: str) -> None:
    return None


@dataclass(frozen=True)
class Reader:
    """Ways to read one kind of answer. Each gives an answer, `HEDGE` or None."""

    # Text that is an answer and little else: "Even.", "B. a compound", "3 breakpoints".
    bare: Callable[[str], Any]
    # A sentence of prose that may assert an answer: "So the function is even."
    claimed: Callable[[str], Any] = nothing
    # Text that the reply offers as its answer, so that a mere mention is enough.
    offered: Callable[[str], Any] = nothing
    # Offered text that nothing else could read: is it plainly outside the label set?
    outside: Callable[[str], Any] = nothing
    # A sentence that asserts an answer only if it is the reply's last: "Total: 7".
    closing: Callable[[str], Any] = nothing
    # Whether `claimed` also fires on steps of the working, and so needs more support.
    loose: bool = False
    # What the reply could pick from, if it had options.
    options: Sequence[str] = ()
    # Whether a sentence says the question over again, as one that answers it does.
    restates: Callable[[str], bool] = lambda text: False


def unsettled(rule: str = "no rule applies") -> Reading:
    return Reading(None, False, None, rule)


def no_answer(rule: str, span: Span | None = None) -> Reading:
    return Reading(None, True, span, rule)


def settle(answer: Any, span: Span, rule: str) -> Reading:
    return no_answer("hedge", span) if answer is HEDGE else Reading(answer, True, span, rule)


def first(text: str, *ways: Callable[[str], Any]) -> Any:
    """The first result that is not None. False and 0 are results."""
    return next((found for way in ways if (found := way(text)) is not None), None)


def only(answers: Iterable[Any]) -> Any:
    """The one distinct answer, or None when there are none or several."""
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None
