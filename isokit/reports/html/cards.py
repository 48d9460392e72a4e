"""A trial's card: what was sent, what came back, and the verdict."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

from markupsafe import Markup

from isokit.core import Reply, Request, Verdict
from isokit.reports.html.elements import folded, tag
from isokit.reports.html.markup import markdown, shortened
from isokit.reports.html.pictures import picture
from isokit.reports.results import Results
from isokit.runs.journal import Record
from isokit.runs.judging import previewer
from isokit.runs.plans import Trial, from_record
from isokit.runs.store import Store
from isokit.settings import Settings

_DECIDERS = {"rule": "the rules", "log": "the imported log", "person": "a person"}


def heading(name: str, truth: object) -> Markup:
    return tag("p.heading", name, ", with the label ", tag("b", f"{truth!s:.300}"))


def exact(text: str) -> Markup:
    return tag("pre", shortened(text))


@dataclass(frozen=True)
class Card:
    """`row` is the trial's in `result` of trials.sql. The last of the `calls` has its reply."""

    store: Store
    trial: Trial
    row: Record
    calls: Sequence[Record]

    @cached_property
    def reply(self) -> Reply:
        return from_record(Reply, self.calls[-1]) if self.calls else Reply(error=self.row["error"])

    def by_rules(self, reply: Reply) -> Verdict:
        """The rules' verdict on a reply, under the options that this trial was scored with."""
        options = {name: self.row[name] for name in ("protocol", "box_convention", "tolerance")}
        return previewer(Settings.check(options))(self.trial, reply)

    def with_reply(self, request: Request, reply: Reply) -> Self:
        """The card of another call about this trial, with the rules' verdict."""
        parts = [part if isinstance(part, str) else {} for part in request.parts]
        row = self.row | vars(self.by_rules(reply))
        return replace(self, row=row, calls=[vars(reply) | {"parts": parts}])

    @cached_property
    def _reading(self) -> Verdict:
        """A log does not say where it read the answer or which boxes it took, but the rules do."""
        if self.row["scorer"] in ("log", None) and not self.reply.error:
            return self.by_rules(self.reply)
        return from_record(Verdict, self.row | {"details": self.row["details"] or {}})

    def _verdict(self) -> Iterator[Markup]:
        row, score, answer = self.row, self.row["score"], self.row["answer"]
        if score is None:
            badge = tag("b.badge", f"No score: {row['status']}")
        elif score == 1:
            badge = tag("b.badge.right", "✓ Right")
        else:
            badge = tag("b.badge.wrong", f"Partly right: {score:.2f}" if score else "✗ Wrong")
        yield tag("p", badge, " ", None if answer is None else f"{answer!s:.200}")
        decider = _DECIDERS.get(row["decided_by"], row["helper"])
        why = row["rule"] if score is None else f"Decided by {decider}: {row['rule']}."
        if self._reading.answer not in (None, answer):
            why += f" The rules read {self._reading.answer!s:.200}."
        yield tag("p.dim", why)

    def _sent(self, call: Record) -> Iterator[Markup]:
        """True and predicted boxes go on the first image, as the scoring protocol read them."""
        problem, images = self.trial.problem, iter(call.get("images") or ())
        read = self._reading.details.get(self.row["protocol"] or "corrected", {})
        boxes = (problem.truth, read.get("boxes", ())) if problem.kind == "boxes" else ()
        if boxes and call is self.calls[-1]:
            ious = ", ".join(f"{iou:.2f}" for iou in read.get("ious", ())) or "not known"
            yield tag("p.dim", f"True boxes are solid, and predicted ones dashed. IoU {ious}.")
        if self.trial.plan.imported and self.row["modality"] != "text" and not call.get("images"):
            yield tag("p.dim", "Imported results hold no images.")
            yield picture(None, problem.facts.get("size"), *boxes)
        if call.get("system"):
            yield folded("System prompt", exact(call["system"]))
        for part in call.get("parts", ()):
            if isinstance(part, str):
                yield exact(part)
            elif image := next(images, None):
                load = self.store.image_path(image["file"]).read_bytes
                yield picture(load, image["size"], *boxes)
                boxes = ()
        if call is not self.calls[-1]:
            yield folded("The reply to this step", markdown(call["text"]))

    def html(self, blind: bool = False) -> Markup:
        """With `blind`, nothing shows the verdict, the place that was read or the model."""
        reply, reading = self.reply, self._reading
        is_marked = not blind and reading.answer == self.row["answer"]
        trouble = reply.error or (reply.stop_details and f"The provider says: {reply.stop_details}")
        return tag(
            "div.card",
            *(() if blind else self._verdict()),
            tag("div.sent", *(part for call in self.calls for part in self._sent(call))),
            tag("p.wrong", trouble) if trouble else None,
            folded("Reasoning", exact(reply.reasoning)) if reply.reasoning else None,
            tag("div.reply", tag("div", markdown(reply.text, reading.span if is_marked else None))),
            folded("Exact text", exact(reply.text)),
        )


def side_by_side(titled: Iterable[tuple[str, Card]]) -> Markup:
    return tag("div.columns", *(tag("div", tag("b", title), card.html()) for title, card in titled))


@lru_cache(1)
def _calls_read(root: Path) -> dict[str, Record]:
    """By id. Finding one call reads its whole file, so the others are kept for the next page."""
    return {}


def cards_of(stored: Results, indexes: Sequence[int]) -> list[Card]:
    """The cards of some rows of the frame."""
    rows, store = stored.rows(indexes), stored.store
    ids = [[*(row["earlier"] or ()), row["reply_id"]] for row in rows]
    known = _calls_read(store.root)
    if missing := {id_ for own in ids for id_ in own if id_ and id_ not in known}:
        known |= store.calls(missing)
    return [
        Card(store, store.trial(stored.all_plans, row), row, [known[i] for i in own if i in known])
        for row, own in zip(rows, ids, strict=True)
    ]
