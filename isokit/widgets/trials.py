"""The explorer's state: the filters, the trials that pass them, and the two that are in view.

A case is one model on one problem. The explorer steps through the cases that the selection has.
"""

from typing import Any

from pandas import DataFrame, Series

from isokit import registry
from isokit.core import PLAIN, InputError, suggest
from isokit.reports.accuracy import accuracy_table
from isokit.reports.formats import points
from isokit.reports.gaps import gap_table, gap_trials
from isokit.reports.matching import matched
from isokit.reports.pairing import grouped, plain
from isokit.reports.results import Results, open_folder
from isokit.reports.stats import ALPHA
from isokit.reports.table import interval
from isokit.runs.store import Store
from isokit.settings import Settings
from isokit.widgets import reviews

FIELDS = ("model", "task", "method", "view", "status")


def overview(trials: DataFrame) -> DataFrame:
    """A row for each model and method, and a column for "All" and for each task.

    A cell is empty, or has a text, an interval and whether it is shaded. It is of the gap, or else
    of the benchmark's own score for a class, or of accuracy in each view.
    """
    trials = plain(trials)
    tables = [accuracy_table(trials)]
    for name, own in trials.groupby("benchmark"):
        scores = registry.find(name).scores
        if scores and "class" in (table := scores(own)):
            tables.append(table.assign(group=table["class"].replace("average", "All"), view=""))
    tables += [
        gap_table(trials, by).query("pairs > 0").assign(method="direct") for by in ("task", "all")
    ]
    cells: dict = {"All": {}}
    for table in tables:
        for (group, model, method), own in table.groupby(["group", "model", "method"]):
            rows, value = own.to_dict("records"), "gap" if "gap" in own else "score"
            cells.setdefault(group, {})[model, method] = (
                "\n".join(map(_text, rows)),
                "\n".join(interval(row, value) for row in rows),
                rows[0].get("p_holm", 1) < ALPHA,
            )
    return DataFrame(cells).sort_index()[["All", *sorted(list(cells)[1:], key=registry.in_order)]]


def _text(row: dict) -> str:
    star = " *" if row["unjudged"] or row.get("scored") != row.get("problems") else ""
    if "gap" in row:
        return f"{100 * row['gap']:+z.1f}{star}\n{points(row['text'])} / {points(row['image'])}"
    return f"{points(row['score']) or 'no score'}{star} {row['view']}"


def _outcomes(trials: DataFrame) -> DataFrame:
    """Whether each trial has each outcome. Repeats are averaged, as in the tables."""
    means = trials.groupby(["case", "method", "view"]).score.transform("mean").round(12)
    is_text = trials.in_gap & (trials.modality == "text")
    text = means.where(is_text).groupby(trials.case).transform("first")
    image = means.where(trials.in_gap & ~is_text)
    outcomes = DataFrame().assign(
        text_only=text > image,
        image_only=text < image,
        both_wrong=text + image == 0,
        both_right=text + image == 2,
    )
    outcomes[is_text] = outcomes.groupby(trials.case).transform("any")
    verdicts = means.groupby([trials.problem, trials.method, trials["view"]]).transform("nunique")
    return outcomes.assign(
        wrong=trials.score < 1,
        right=trials.score == 1,
        disagree=(verdicts > 1) & means.notna(),
        overruled=trials.decided_by == "person",
        flagged=trials.flag.notna(),
    )


class Trials:
    """`passes` says which rows of `trials` pass the `filters`, and `sides` which are in view."""

    def __init__(self, settings: Settings) -> None:
        self.selected: Any = lambda: None  # a view redraws itself here
        self.open(settings)

    def open(self, settings: Settings) -> None:
        """Read a folder, and clear the filters."""
        try:
            store, plans = open_folder(settings.output_dir)
        except InputError:
            store, plans = Store(settings.output_dir), []
        if settings.only:
            settings.check_names(store.plans)
            plans = list(filter(settings.selects, plans or store.plans))
        self.settings, self.stored = settings, Results(store, plans)
        frame = self.stored.frame
        # Here a problem has one number, whichever models were asked it and under whichever ids.
        trials = grouped(frame, "all", variants=True)
        is_plain = trials.variant == PLAIN  # a variant is shown as a view of its own
        trials["view"] = trials.view.where(is_plain, trials.view + ", " + trials.variant)
        trials = matched(trials)
        trials["problem"] = trials.groupby(["task", "problem"]).ngroup()
        self.trials = trials.assign(
            case=trials.groupby(["model", "problem"], sort=False).ngroup(),
            in_gap=trials.index.isin(gap_trials(frame).index),
            words=frame.error.fillna(frame.reply).map(str.casefold),
        )
        self.outcomes, self.overview = _outcomes(self.trials), overview(frame)
        self.select()

    def select(self, **filters: Any) -> DataFrame:
        """Set the filters, clearing those that are not named, and return the selection."""
        known = {name: self.trials[name].unique() for name in FIELDS} | {"outcome": self.outcomes}
        filters = {name: value for name, value in filters.items() if value not in (None, "")}
        passes = Series(True, self.trials.index)
        for name, value in filters.items():
            if name == "search":
                passes &= self.trials.words.str.contains(value.casefold(), regex=False)
            elif name == "row":
                passes &= self.trials.row.astype(str) == str(value).strip()
            elif name not in known:
                raise InputError(f'No filter "{name}". {suggest(name, [*known, "row", "search"])}')
            elif value not in known[name]:
                raise InputError(f'{name}: no "{value}" here. {suggest(value, known[name])}')
            elif name != "outcome":
                passes &= self.trials[name] == value
        self.filters, self.narrowed = filters, passes
        self.passes = passes & self.outcomes.get(filters.get("outcome"), True)
        self.cases = sorted({*self.trials.case[self.passes]})
        self.count = len(self.cases)
        self.move(0)
        self.selected()
        return self.selection

    @property
    def selection(self) -> DataFrame:
        """One row for each trial that passes the filters, as `load_results` gives it."""
        return self.stored.frame[self.passes].reset_index(drop=True)

    def of_problem(self, index: int) -> DataFrame:
        """Every trial of this one's problem, by any model."""
        return self.trials[self.trials.problem == self.trials.problem[index]]

    def move(self, position: int) -> None:
        """Put in view the one or two trials that show why this case is in the selection."""
        self.position, self.sides = position, list[int]()
        if not self.count:
            return
        own = self.trials[self.trials.case == self.cases[position]]
        outcome = self.filters.get("outcome")
        # Of repeats, take the best of the side that won and the worst of the side that lost.
        has_lost = (own.modality == "text") != (outcome == "text_only")
        own = own.assign(passes=self.passes, merit=own.score.mask(has_lost, -own.score))
        own = own.sort_values(["passes", "in_gap", "merit"], ascending=False)
        first = own.iloc[0]
        others = own[own.modality != first.modality]
        if outcome == "disagree":
            alike = "method == @first.method and view == @first['view']"
            others = self.of_problem(first.name).query(f"{alike} and abs(score - @first.score) > 0")
        sides = [first.name, *others.index, *own.index[1:]][:2]
        self.sides = sorted(sides, key=lambda index: self.trials.modality[index] != "text")

    def review(self, kind: str, index: int, **fields: Any) -> None:
        """The selection stays as it is until a filter changes, so that undo is at hand."""
        of_problem = self.of_problem(index).index
        reviews.review(self.stored, kind, of_problem if kind == "flag" else [index], **fields)
        reviews.update(self.stored, of_problem)  # other trials may have the same reply
        frame = self.stored.frame
        if not frame.score.equals(self.trials.score):
            self.overview = overview(frame)
        self.trials = self.trials.assign(**frame[["score", "status", "decided_by", "flag"]])
        self.outcomes = _outcomes(self.trials)
