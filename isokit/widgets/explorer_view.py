"""The explorer's widgets: the overview, the filters, and two trials with the means to review them."""

from functools import cache, partial
from typing import Any

import ipywidgets as w

from isokit.core import InputError
from isokit.reports.html.cards import Card
from isokit.reports.html.elements import tag
from isokit.widgets.blind_view import BlindView
from isokit.widgets.controls import Pager, Panel, box, offer, text_box, visible
from isokit.widgets.explorer import FIELDS, OUTCOMES, Explorer
from isokit.widgets.overview import ALL
from isokit.widgets.playground_view import PlaygroundView
from isokit.widgets.reviews import flag_subject


class Side:
    """One of the two trials in view."""

    def __init__(self, view: "View", number: int) -> None:
        self.explorer, self.number = view.explorer, number
        self.picker, self.page = view.watch(w.Dropdown(), self.pick), w.HTML()
        self.note = view.watch(text_box(placeholder="Note"), lambda _: self.mark(self.score))
        self.right = view.button("Mark right", partial(self.mark, 1.0))
        self.wrong = view.button("Mark wrong", partial(self.mark, 0.0))
        self.undo = view.button("Undo", partial(self.mark, None))
        self.play = view.button("Playground", lambda: view.toggle_playground(self.card))
        self.marks = box("row", self.note, self.right, self.wrong, self.undo)
        self.root = box("stack", box("row", self.picker, self.play), self.page, self.marks)

    def pick(self, index: int) -> None:
        self.explorer.sides[self.number] = index

    def mark(self, score: float | None) -> None:
        """A note may stand without a score, and then changes no verdict."""
        note, index = self.note.value.strip(), self.explorer.sides[self.number]
        self.explorer.review(
            "overrule", index, score=score, note=note, undone=score is None and not note
        )

    def draw(self, card: Card) -> None:
        index, row = self.explorer.sides[self.number], card.row
        trials = self.explorer.of_problem(index).itertuples()
        names = {f"{t.view} · {t.model} · {t.method} · repeat {t.repeat}": t.Index for t in trials}
        offer(self.picker, names, index)
        self.card, self.score = card, row["score"] if row["is_reviewed"] else None
        self.page.value, self.note.value = card.html(), row["note"] or ""
        self.right.disabled, self.wrong.disabled = row["score"] == 1, row["score"] == 0
        self.undo.disabled, self.play.disabled = self.score is None, not card.calls
        visible(self.marks, not row["is_failed"])


class View(Panel):
    def __init__(self, explorer: Explorer) -> None:
        super().__init__()
        self.explorer, self.overview = explorer, box("overview")
        self.legend, self.heading = w.HTML(), w.HTML()
        # A widget costs messages to the page, so each is made once.
        self.cell, self.label = cache(self._cell), cache(lambda *text: w.HTML(tag("div", text[-1])))
        self.filters = {name: w.Dropdown(description=name.title()) for name in FIELDS}
        self.filters |= {"row": text_box("Row"), "search": text_box("Search the replies")}
        clear = self.button("Clear", lambda: explorer.narrow({}))
        filters = box("row", *self.filters.values(), clear)
        self.filters["outcome"] = w.ToggleButtons()
        for name, control in self.filters.items():
            self.watch(control, partial(self.narrow, name))
        self.pager, self.sides = Pager(self, explorer.move), [Side(self, 0), Side(self, 1)]
        self.note = self.watch(
            text_box(placeholder="What is wrong with the label?"), lambda _: self.flag()
        )
        self.flag_it = self.button("Flag the label", self.flag)
        self.unflag = self.button("Undo the flag", partial(self.flag, undone=True))
        self.playground, self.playgrounds = box("stack"), dict[str, PlaygroundView]()
        self.case = box(
            "stack",
            box("columns", *(side.root for side in self.sides)),
            self.playground,
            box("row", self.note, self.flag_it, self.unflag),
        )
        top = box("row", self.heading, self.pager.root)
        trials = box(
            "stack", self.overview, self.legend, filters, self.filters["outcome"], top, self.case
        )
        self.blind = BlindView(explorer)
        self.tabs = w.Tab([trials, self.blind.root], titles=["Trials", "Blind review"])
        self.tabs.observe(lambda _: self.blind.refresh(self.blind.open), "selected_index")
        self.folder = w.HTML()
        reload = self.button("Reload", lambda: explorer.open(explorer.settings))
        self.lay_out(box("row", self.folder, reload), self.tabs, self.message)

    def _cell(self, model: str, method: str, task: str) -> Any:
        filters = {"model": model, "method": method, "task": None if task == ALL else task}
        return self.button("", lambda: self.explorer.narrow(filters))

    def narrow(self, name: str, value: Any) -> None:
        if name == "row" and value:
            if not value.strip().isdecimal():
                raise InputError("A row is a whole number, counted from 0.")
            value = int(value)
        self.explorer.narrow(self.explorer.filters | {name: value})

    def flag(self, undone: bool = False) -> None:
        self.explorer.review(
            "flag", self.explorer.sides[0], note=self.note.value.strip(), undone=undone
        )

    def toggle_playground(self, card: Card) -> None:
        """Each trial has its own, which keeps its edits and gets its reply."""
        if card.trial.id not in self.playgrounds:
            self.playgrounds[card.trial.id] = PlaygroundView(card, self.explorer.settings)
        root = self.playgrounds[card.trial.id].root
        self.playground.children = [] if root in self.playground.children else [root]

    def _draw_overview(self) -> None:
        explorer, (runs, tasks) = self.explorer, self.explorer.layout()
        chosen = (
            *map(explorer.filters.get, ["model", "method"]),
            explorer.filters.get("task", ALL),
        )
        grid = [self.label(text.replace("_", " ")) for text in ["", *tasks]]
        for run in runs:
            grid.append(self.label(", ".join(run).removesuffix(", direct")))
            for key in ((*run, task) for task in tasks):
                grid.append(button := self.cell(*key))
                cell = explorer.cells.get(key)
                button.description, button.tooltip = (cell.text, cell.detail) if cell else ("–", "")
                button.button_style = "warning" if cell and cell.is_significant else ""
                (button.add_class if key == chosen else button.remove_class)("chosen")
        self.overview.children = grid
        self.overview.layout.grid_template_columns = f"9em repeat({len(tasks)}, minmax(6em, 10em))"
        detail = explorer.cells[chosen].detail if chosen in explorer.cells else None
        self.legend.value = explorer.legend() + tag("p", detail)

    def draw(self) -> None:
        explorer, wanted = self.explorer, self.explorer.filters
        self.folder.value = tag("p.heading", explorer.settings.output_dir)
        self._draw_overview()
        for name in FIELDS:
            values = {value: value for value in [*explorer.values(name), wanted.get(name)] if value}
            offer(self.filters[name], {"(any)": None} | values, wanted.get(name))
        for name in ("row", "search"):
            self.filters[name].value = str(wanted.get(name, ""))
        outcomes = {
            f"{OUTCOMES.get(name or '', 'All')} · {count:,}": name
            for name, count in explorer.counts().items()
            if count or name in (None, wanted.get("outcome"))
        }
        offer(self.filters["outcome"], outcomes, wanted.get("outcome"))
        self.heading.value, cards = explorer.heading(), explorer.cards(explorer.sides)
        for widget in (self.pager.root, self.case):
            visible(widget, cards)
        visible(self.sides[1].root, cards[1:])
        if not cards:
            return
        self.pager.draw(explorer.position, len(explorer.cases))
        for side, card in zip(self.sides, cards, strict=False):
            side.draw(card)
        own = [self.playgrounds[c.trial.id].root for c in cards if c.trial.id in self.playgrounds]
        self.playground.children = [root for root in self.playground.children if root in own]
        flags = explorer.stored.database.rows(
            "FROM last_review WHERE kind = 'flag' AND subject = ?",
            flag_subject(explorer.stored, cards[0].row),
        )
        self.note.value = (flags[0]["note"] or "") if flags else ""
        self.flag_it.disabled, self.unflag.disabled = bool(flags), not flags
