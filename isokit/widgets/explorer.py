"""The explorer's state: the filters, the trials that pass them, and the two that are in view.

A case is one model on one problem. The explorer steps through the cases that the selection has.
"""

from functools import cached_property
from typing import Any

import pandas as pd
from markupsafe import Markup

from isokit import registry
from isokit.core import InputError, suggest
from isokit.reports.gaps import gap_trials
from isokit.reports.html.cards import Card, cards_of, heading
from isokit.reports.html.elements import table, tag
from isokit.reports.matching import matched
from isokit.reports.pairing import caveats, grouped
from isokit.reports.results import Results, open_folder
from isokit.runs.store import Store
from isokit.settings import Settings
from isokit.widgets import reviews
from isokit.widgets.frontend import Shown
from isokit.widgets.overview import ALL, LEGEND, overview

FIELDS = ("model", "task", "method", "view", "status")
OUTCOMES = {
    "text_only": "Right as text, wrong as image",
    "image_only": "Wrong as text, right as image",
    "both_wrong": "Both wrong",
    "both_right": "Both right",
    "wrong": "Wrong",
    "right": "Right",
    "disagree": "Models disagree",
    "overruled": "Overruled",
    "flagged": "Flagged",
}


def _outcomes(trials: pd.DataFrame) -> pd.DataFrame:
    """Whether each trial has each of the OUTCOMES. Repeats are averaged, as in the tables."""
    means = trials.groupby(["case", "method", "view"])["score"].transform("mean").round(12)
    is_text = trials["in_gap"] & (trials["modality"] == "text")
    text = means.where(is_text).groupby(trials["case"]).transform("first")
    image = means.where(trials["in_gap"] & ~is_text)
    of_images = {
        "text_only": text > image,
        "image_only": text < image,
        "both_wrong": (text == 0) & (image == 0),
        "both_right": (text == 1) & (image == 1),
    }
    outcomes = pd.DataFrame(of_images)
    outcomes[is_text] = outcomes.groupby(trials["case"]).transform("any")
    of_all_models = means.groupby([trials[name] for name in ("problem", "method", "view")])
    return outcomes.assign(
        wrong=trials["score"] < 1,
        right=trials["score"] == 1,
        disagree=(of_all_models.transform("nunique") > 1) & trials["score"].notna(),
        overruled=trials["decided_by"] == "person",
        flagged=trials["flag"].notna(),
    )


class Explorer(Shown):
    """The trials of an output folder. `selection` holds those that pass the `filters`."""

    def __init__(self, settings: Settings) -> None:
        self.open(settings)

    def open(self, settings: Settings) -> None:
        """Read a folder, and clear the filters."""
        try:
            store, plans = open_folder(settings.output_dir)
        except InputError:
            store, plans = Store(settings.output_dir), []
        if settings.only:
            settings.check_names(store.plans)
            plans = [plan for plan in plans or store.plans if settings.selects(plan)]
        self.settings, self.stored, self.calls = settings, Results(store, plans), dict[str, Any]()
        # Here a problem has one number, whichever models were asked it and under whichever ids.
        trials = matched(grouped(self.stored.frame, "all"))
        trials["problem"] = trials.groupby(["task", "problem"], sort=False).ngroup()
        trials["case"] = trials.groupby(["model", "problem"], sort=False).ngroup()
        self.trials = trials.assign(in_gap=trials.index.isin(gap_trials(self.stored.frame).index))
        self.outcomes, self.cells = _outcomes(self.trials), overview(self.stored.frame)
        self.__dict__.pop("_texts", None)
        self.select()

    @cached_property
    def _texts(self) -> list[str]:
        texts = self.trials["reply"].where(self.trials["error"].isna(), self.trials["error"])
        return [str(text).casefold() for text in texts]

    def values(self, name: str) -> list[str]:
        return list(OUTCOMES if name == "outcome" else self.trials[name].unique())

    def select(self, **filters: Any) -> pd.DataFrame:
        """Set the filters, clearing those that are not named, and return the selection."""
        known = [*FIELDS, "outcome", "row", "search"]
        for name, value in filters.items():
            if name not in known:
                raise InputError(f'There is no filter "{name}". {suggest(name, known)}')
            if name not in ("row", "search") and value not in (None, *self.values(name)):
                hint = suggest(value, self.values(name))
                raise InputError(f'{name}: these results have no "{value}". {hint}')
        self.narrow(filters)
        if self.view:
            self.view.refresh()
        return self.selection

    def narrow(self, filters: dict[str, Any]) -> None:
        self.filters = {name: value for name, value in filters.items() if value not in (None, "")}
        passes = pd.Series(True, self.trials.index)
        for name, value in self.filters.items():
            if name == "search":
                passes &= pd.Series([value.casefold() in text for text in self._texts], dtype=bool)
            elif name != "outcome":
                passes &= self.trials[name] == value
        self._before_outcome = passes
        if outcome := self.filters.get("outcome"):
            passes = passes & self.outcomes[outcome]
        self._passes, self.cases = passes, self.trials["case"][passes].unique()
        self.move(0)

    @property
    def selection(self) -> pd.DataFrame:
        """One row for each trial that passes the filters, as `load_results` gives it."""
        return self.stored.frame[self._passes].reset_index(drop=True)

    def counts(self) -> dict[str | None, int]:
        """How many cases each outcome would leave, and None."""
        passes, cases = self._before_outcome, self.trials["case"]
        counts = {name: cases[passes & has_it].nunique() for name, has_it in self.outcomes.items()}
        return {None: cases[passes].nunique()} | counts

    def of_problem(self, index: int) -> pd.DataFrame:
        """Every trial of this one's problem, by any model."""
        return self.trials[self.trials["problem"] == self.trials.at[index, "problem"]]

    def move(self, position: int) -> None:
        """Put in view the one or two trials that show why this case is in the selection."""
        self.position, self.sides = position, list[int]()
        if not len(self.cases):
            return
        own, outcome = (
            self.trials[self.trials["case"] == self.cases[position]],
            self.filters.get("outcome"),
        )
        # Of repeats, take the best of the side that won and the worst of the side that lost.
        has_lost = (own["modality"] == "text") != (outcome == "text_only")
        own = own.assign(passes=self._passes, merit=own["score"].mask(has_lost, -own["score"]))
        own = own.sort_values(["passes", "in_gap", "merit"], ascending=False)
        first, others = own.iloc[0], own[1:]
        if outcome == "disagree":
            others = self.of_problem(own.index[0]).dropna(subset="score")
            others = others[
                (others["method"] == first["method"]) & (others["view"] == first["view"])
            ]
            fits = (others["model"] != first["model"]) & (others["score"] != first["score"])
        else:
            fits = others["modality"] != first["modality"]
        sides = [own.index[0], *others.index[fits], *others.index][:2]
        self.sides = sorted(sides, key=lambda index: self.trials.at[index, "modality"] != "text")

    def cards(self, indexes: list[int]) -> list[Card]:
        return cards_of(self.stored, indexes, self.calls)

    def review(self, kind: str, index: int, **fields: Any) -> None:
        """The selection stays as it is until a filter changes, so that undo is at hand."""
        indexes = list(self.of_problem(index).index) if kind == "flag" else [index]
        reviews.review(self.stored, kind, indexes, **fields)
        frame, before = self.stored.frame, self.trials["score"]
        self.trials = self.trials.assign(**frame[["score", "status", "decided_by", "flag"]])
        self.outcomes = _outcomes(self.trials)
        if not before.equals(frame["score"]):
            self.cells = overview(frame)

    def layout(self) -> tuple[list[tuple[str, str]], list[str]]:
        """The overview's rows, as model and method, and its columns."""
        tasks = sorted({task for *_, task in self.cells} - {ALL}, key=registry.in_order)
        return sorted({key[:2] for key in self.cells}), [ALL, *tasks]

    def legend(self) -> Markup:
        if self.trials.empty:
            return tag("p", f"{self.settings.output_dir} has no results yet. Run 01_inference.")
        notes = [LEGEND, *caveats(self.stored.frame), *self.stored.store.journal.damage[:3]]
        return tag("p.dim", " ".join(notes))

    def heading(self) -> Markup:
        if not self.sides:
            return tag("p", "No trial passes these filters.")
        trial = self.trials.loc[self.sides[0]]
        flag = tag("p.wrong", f"The label is flagged: {trial['flag']}.") if trial["flag"] else ""
        return heading(f"Row {trial['row']} of {trial['task']}", trial["truth"]) + flag

    def html(self) -> Markup:
        runs, tasks = self.layout()
        texts = {key: tag("pre", cell.text) for key, cell in self.cells.items()}
        rows = [[*run, *(texts.get((*run, task)) for task in tasks)] for run in runs]
        sides = tag("div.columns", *(card.html() for card in self.cards(self.sides)))
        return table(["Model", "Method", *tasks], rows) + self.legend() + self.heading() + sides
