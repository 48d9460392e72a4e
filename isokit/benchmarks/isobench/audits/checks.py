"""What a solver notes down about one row."""

from typing import Any

from isokit.core import Problem


class Unchecked(Exception):
    """The row is beyond its solver. The message says why."""


class Check:
    """A solver fills this in, so what it has found is kept even if it then gives up.

    `method` is empty if the label was not checked. `omitted` says what was left out, and why.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.label, self.facts = problem, problem.truth, problem.facts
        self.method = self.omitted = ""
        self.findings: list = []

    def text(self, view: str) -> str:
        """A text view, or "" if the problem lacks it."""
        return str(self.problem.views.get(view, [""])[0])

    def report(self, kind: str, note: str, computed: Any = "") -> None:
        self.findings.append((kind, str(self.label), str(computed), note))

    def expect(self, answer: Any, note: str) -> None:
        """Report a wrong label, unless it is this answer."""
        if self.label != answer:
            self.report("wrong_label", note, answer)
