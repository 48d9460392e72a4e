"""The explorer on screen: the overview, the filters, and two trials to review."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import Any

from ipywidgets import HTML, Button, Checkbox, Dropdown, Tab, ToggleButtons
from markupsafe import Markup

from isokit.reports.html.cards import cards_of, heading
from isokit.reports.html.elements import tag
from isokit.reports.pairing import caveats
from isokit.widgets.blind import blind_view
from isokit.widgets.controls import Panel, Shown, box, offer, text_box, visible
from isokit.widgets.playground import playground_view
from isokit.widgets.reviews import subject
from isokit.widgets.trials import FIELDS, Trials

LEGEND = (
    "A signed number is the gap in points, above the text and image accuracies. It is shaded where "
    "p is below 0.05 after Holm's correction. Any other number is a score. A star means that some "
    "trials have no score. Point at a cell for its 95% interval."
)
OUTCOMES = {
    "text_only": "Right as text, wrong as image",
    "image_only": "Wrong as text, right as image",
}
VERDICTS = {"As scored": None, "Mark right": 1.0, "Mark wrong": 0.0}


class Explorer(Trials, Shown):
    """The trials of an output folder. `selection` holds those that pass the filters."""

    def legend(self) -> str:
        if self.trials.empty:
            return tag("p", f"{self.settings.output_dir} has no results yet. Run 01_inference.")
        return tag("p.dim", " ".join([LEGEND, *caveats(self.stored.frame)]))

    def heading(self) -> str:
        if not self.sides:
            return tag("p", "No trial passes these filters.")
        trial = self.trials.loc[self.sides[0]]
        flag = f" (flagged: {trial.flag})" if trial.flag else ""
        return heading(f"Row {trial.row} of {trial.task}{flag}", trial.truth)

    def html(self) -> str:
        numbers = self.overview.map(lambda cell: cell[0].replace("\n", " · "), na_action="ignore")
        cards = tag("div.columns", *(card.html() for card in cards_of(self.stored, self.sides)))
        return Markup(numbers.to_html(na_rep="")) + self.legend() + self.heading() + cards

    @cached_property
    def view(self) -> Panel:
        panel = Panel()
        self.selected = panel.refresh
        trials = box("stack", *_overview(self, panel), *_filters(self, panel), *_case(self, panel))
        blind, draw_sample = blind_view(self)
        tabs = Tab([trials, blind], titles=["Trials", "Blind review"])
        tabs.observe(draw_sample, "selected_index")
        return panel.lay_out(panel.message, tabs)


def _overview(explorer: Explorer, panel: Panel) -> list:
    grid, legend, drawn = box("overview"), HTML(), None

    def button(model: str, method: str, task: str, cell: Any) -> Button:
        task = "" if task == "All" else task
        narrow = partial(explorer.select, model=model, method=method, task=task)
        text, interval, is_shaded = cell if isinstance(cell, tuple) else ("–", "", False)
        made = panel.button(text, narrow)
        made.tooltip = interval
        return made.add_class("shaded") if is_shaded else made

    def draw() -> None:
        nonlocal drawn
        if drawn is explorer.overview:
            return
        drawn, legend.value = explorer.overview, explorer.legend()
        children = [HTML(tag("div", task.replace("_", " "))) for task in ["", *drawn]]
        for run, cells in drawn.iterrows():
            children.append(HTML(tag("b", ", ".join(run).removesuffix(", direct"))))
            children += [button(*run, *cell) for cell in cells.items()]
        grid.children = children
        grid.layout.grid_template_columns = f"7em repeat({drawn.shape[1]}, minmax(5.6em, 10em))"

    button = cache(button)  # each widget costs messages to the page
    panel.draws.append(draw)
    return [grid, legend]


def _filters(explorer: Explorer, panel: Panel) -> list:
    controls = {name: Dropdown(description=name.title()) for name in FIELDS}
    controls |= {name: text_box(name.title()) for name in ("row", "search")}
    reload = panel.button("Reload", lambda: explorer.open(explorer.settings))
    row = box("row", *controls.values(), panel.button("Clear", explorer.select), reload)
    controls["outcome"] = outcomes = ToggleButtons()
    for control in controls.values():
        panel.watch(control, lambda _: explorer.select(**{n: c.value for n, c in controls.items()}))

    def draw() -> None:
        wanted, cases = explorer.filters, explorer.trials.case[explorer.narrowed]
        for name in FIELDS:
            values = filter(None, [*explorer.trials[name].unique(), wanted.get(name)])
            offer(controls[name], {"(any)": None} | {v: v for v in values}, wanted.get(name))
        for name in ("row", "search"):
            controls[name].value = str(wanted.get(name, ""))
        options: dict = {f"All · {cases.nunique():,}": None}
        for name, has_it in explorer.outcomes.items():
            if (count := cases[has_it].nunique()) or name == wanted.get("outcome"):
                title = OUTCOMES.get(name, name.replace("_", " ").capitalize())
                options[f"{title} · {count:,}"] = name
        offer(outcomes, options, wanted.get("outcome"))

    panel.draws.append(draw)
    return [row, outcomes]


def _side(explorer: Explorer, panel: Panel, number: int, play: Callable) -> tuple:
    """One of the two trials in view, and the function that draws a card there."""

    def pick(index: int) -> None:
        explorer.sides[number] = index

    def overrule(_: Any) -> None:
        """A note may stand without a score, and then changes no verdict."""
        fields = {"score": verdict.value, "note": note.value.strip()}
        undone = fields == {"score": None, "note": ""}
        explorer.review("overrule", explorer.sides[number], **fields, undone=undone)

    def draw(card: Any) -> None:
        index, row = explorer.sides[number], card.row
        trials = explorer.of_problem(index).itertuples()
        names = {f"{t.view} · {t.model} · {t.method} · repeat {t.repeat}": t.Index for t in trials}
        offer(picker, names, index)
        page.value, note.value = card.html(), row["note"] or ""
        offer(verdict, VERDICTS, row["score"] if row["is_reviewed"] else None)
        visible(marks, not row["is_failed"])

    picker, page = panel.watch(Dropdown(), pick), HTML()
    verdict = panel.watch(ToggleButtons(), overrule)
    note = panel.watch(text_box(placeholder="Note"), overrule)
    marks = box("row", note, verdict)
    top = box("row", picker, panel.button("Playground", partial(play, number)))
    return box("stack", top, page, marks), draw


def _case(explorer: Explorer, panel: Panel) -> list:
    def flag(typed: object) -> None:
        """Typing a note flags the label too."""
        is_flagged = flagged.value or typed
        explorer.review("flag", explorer.sides[0], note=note.value.strip(), undone=not is_flagged)

    def play(number: int) -> None:
        """Open or close. Each trial has its own, which keeps its edits and gets its reply."""
        card = cards_of(explorer.stored, explorer.sides)[number]
        if card.trial.id not in playgrounds:
            playgrounds[card.trial.id] = playground_view(card, explorer.settings)
        own = playgrounds[card.trial.id]
        playground.children = [] if own in playground.children else [own]

    def draw() -> None:
        title.value, cards = explorer.heading(), cards_of(explorer.stored, explorer.sides)
        visible(case, cards)
        visible(right, cards[1:])
        for draw_side, card in zip([draw_left, draw_right], cards, strict=False):
            draw_side(card)
        own = [playgrounds.get(card.trial.id) for card in cards]
        playground.children = [child for child in playground.children if child in own]
        if cards:
            stored, query = explorer.stored, "FROM last_review WHERE subject = ?"
            flags = stored.database.rows(query, subject(stored, "flag", cards[0].row))
            flagged.value, note.value = bool(flags), "".join(f["note"] or "" for f in flags)

    title, playground = HTML(), box("stack")
    playgrounds: dict = {}
    left, draw_left = _side(explorer, panel, 0, play)
    right, draw_right = _side(explorer, panel, 1, play)
    flagged = panel.watch(Checkbox(description="Flag the label", indent=False), flag)
    note = panel.watch(text_box(placeholder="What is wrong with the label?"), flag)
    case = box("stack", playground, box("columns", left, right), box("row", flagged, note))
    panel.draws.append(draw)
    return [box("row", title, panel.pager(explorer)), case]
