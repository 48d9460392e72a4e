"""Blind review: a random sample of verdicts, and how often a person agrees with them."""

from functools import partial

from ipywidgets import HTML, BoundedIntText, Dropdown, IntText

from isokit.reports.formats import points
from isokit.reports.html.cards import cards_of, heading
from isokit.reports.html.elements import tag
from isokit.reports.stats import wilson
from isokit.widgets import reviews
from isokit.widgets.controls import Panel, box
from isokit.widgets.trials import Trials

# A sample is the start of this order, so a larger one holds the smaller.
_DRAW = """SELECT entry, trial, reply_id, label, score_machine AS score FROM result
    WHERE score_machine IS NOT NULL AND ? IN ('all', grader)
    ORDER BY sha256(? || ':' || trial) LIMIT ?"""


def blind_view(trials: Trials) -> tuple:
    """The view, which shows no verdict until the sample is done, and the function that opens it."""
    panel, page, count = Panel(), HTML(), HTML()
    done: list[dict] = []
    left: list[dict] = []

    def draw_sample(*_: object) -> None:
        """A review that was made for another sample does not count in this one."""
        stored, marks = trials.stored, {}
        for record in stored.store.journal.read("reviews"):
            drawn_from = record.get("source", record.get("population"))  # its name in old stores
            if (drawn_from, record.get("seed")) == (source.value, seed.value):
                marks[record["subject"], record.get("label")] = record.get("score")
        done[:] = left[:] = []
        for row in stored.database.rows(_DRAW, source.value, str(seed.value), size.value):
            row["mark"] = marks.get((reviews.subject(stored, "blind", row), row["label"]))
            (left if row["mark"] is None else done).append(row)

    def mark(score: float | None) -> None:
        """Mark the trial in view or, with None, take back the last mark."""
        for row in done[-1:] if score is None else left[:1]:
            drawn = {"seed": seed.value, "source": source.value}
            reviews.append(trials.stored, "blind", row, score=score, undone=score is None, **drawn)
        draw_sample()

    def draw() -> None:
        # The buttons keep their places, so that one click too many does nothing.
        right.disabled = wrong.disabled = not left
        count.value, page.value = f"{len(done):,} of {len(done + left):,} reviewed", ""
        if left:
            entries = trials.stored.places.entry
            (card,) = cards_of(trials.stored, entries.index[entries == left[0]["entry"]])
            page.value = heading("A reply to judge", card.row["truth"]) + card.html(blind=True)
        elif done:
            agreed = sum(row["mark"] == row["score"] for row in done)
            low, high = map(points, wilson(agreed, len(done)))
            page.value = tag(
                "p.heading",
                f"You agree on {agreed:,} of {len(done):,} verdicts: {points(agreed / len(done))}% "
                f"(95% Wilson interval {low} to {high}).",
            )

    source = Dropdown(description="Verdicts by", options=["all", "rule", "reader", "judge", "log"])
    size = BoundedIntText(30, min=1, max=100_000, description="Sample size")
    seed = IntText(description="Seed")
    choices = box("row", *(panel.watch(each, draw_sample) for each in (source, size, seed)))
    right, wrong, undo = (
        panel.button(text, partial(mark, score), once=True)
        for text, score in {"Right": 1.0, "Wrong": 0.0, "Undo the last": None}.items()
    )
    panel.draws.append(draw)
    root = box("stack", choices, box("row", right, wrong, count, undo), panel.message, page)
    return root, lambda _: panel.refresh(draw_sample)
