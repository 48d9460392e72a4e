"""Blind review: a random sample of verdicts, and how often a person agrees with them."""

from functools import partial

import ipywidgets as w

from isokit.reports.formats import points
from isokit.reports.html.cards import heading
from isokit.reports.html.elements import tag
from isokit.reports.stats import wilson
from isokit.runs.journal import Record
from isokit.widgets import reviews
from isokit.widgets.controls import Panel, box
from isokit.widgets.explorer import Explorer

SOURCES = {
    "All verdicts": "all",
    "The rules": "rule",
    "The reader": "reader",
    "The judge": "judge",
    "An imported log": "log",
}
# The machine's own verdicts of right or wrong, whatever has overruled them. Boxes are measured, and
# not judged. A sample is the start of this order, so a larger one holds the smaller.
_DRAW = """SELECT entry, result.trial, reply_id, result.label, v.score FROM result
    JOIN chosen USING (entry) JOIN verdict AS v ON v.rowid = chosen.verdict
    WHERE NOT (is_failed OR is_unknown) AND kind <> 'boxes' AND v.score IN (0, 1) AND $1 IN ('all',
        if(v.decided_by = 'model', if(json_exists(v.details, 'judged'), 'judge', 'reader'), v.decided_by))
    ORDER BY sha256($2 || ':' || result.trial)"""


class BlindView(Panel):
    """Nothing here shows a verdict until the sample is done."""

    def __init__(self, explorer: Explorer) -> None:
        super().__init__()
        self.explorer, self.page, self.count = explorer, w.HTML(), w.HTML()
        self.sample: list[Record] = []
        self.source = w.Dropdown(description="Verdicts of", options=SOURCES)
        self.size = w.BoundedIntText(30, min=1, max=100_000, description="Sample size")
        self.seed = w.IntText(description="Seed")
        choices = [self.watch(each, self.open) for each in (self.source, self.size, self.seed)]
        self.right = self.button("Right", partial(self.mark, 1.0), once=True)
        self.wrong = self.button("Wrong", partial(self.mark, 0.0), once=True)
        self.undo = self.button("Undo the last", partial(self.mark, None), once=True)
        marks = box("row", self.right, self.wrong, self.count, self.undo)
        self.root = box("stack", box("row", *choices), marks, self.message, self.page)

    def open(self, *_: object) -> None:
        """Draw the sample. A review that was made for another sample does not count in this one."""
        self.stored = self.explorer.stored
        self.draw_of = {"seed": self.seed.value, "source": self.source.value}
        self.population = self.stored.database.rows(_DRAW, self.source.value, str(self.seed.value))
        self.sample = self.population[: self.size.value]
        marks = {}
        for record in self.stored.store.journal.read("reviews"):
            record.setdefault("source", record.get("population"))  # as earlier releases named it
            if record["kind"] == "blind" and self.draw_of.items() <= record.items():
                marks[record["subject"], record.get("label")] = record.get("score")
        for row in self.sample:
            row["mark"] = marks.get((f"{row['trial']}:{row['reply_id']}", row["label"]))

    def mark(self, score: float | None) -> None:
        """Mark the trial in view or, with None, take back the last mark."""
        for row in self.done[-1:] if score is None else self.left[:1]:
            fields = {"score": score, "undone": score is None, "random": True}
            reviews.append(self.stored, "blind", row, **fields, **self.draw_of)
            row["mark"] = score

    def draw(self) -> None:
        self.done = [row for row in self.sample if row["mark"] is not None]
        self.left = [row for row in self.sample if row["mark"] is None]
        # The buttons keep their places, so that one click too many does nothing.
        self.right.disabled = self.wrong.disabled = not self.left
        self.undo.disabled, total = not self.done, len(self.sample)
        self.count.value = tag("p", f"{len(self.done):,} of {total:,} reviewed")
        if self.left:
            entries = self.stored.places["entry"]
            (card,) = self.explorer.cards(list(entries.index[entries == self.left[0]["entry"]]))
            self.page.value = heading("Is this reply right?", card.row["truth"]) + card.html(
                blind=True
            )
        elif total:
            agreed = sum(row["mark"] == row["score"] for row in self.sample)
            lenient = sum(row["mark"] < row["score"] for row in self.sample)
            low, high = map(points, wilson(agreed, total))
            self.page.value = tag(
                "p.heading",
                f"You agree on {agreed:,} of {total:,} verdicts, drawn from {len(self.population):,}: "
                f"{points(agreed / total)}% (95% Wilson interval {low} to {high}). You found "
                f"{lenient:,} too lenient and {total - agreed - lenient:,} too harsh.",
            )
        else:
            self.page.value = tag("p", "These results have no such verdict of right or wrong.")
