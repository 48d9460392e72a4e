"""Models by tasks. Each number comes from the function that the tables use."""

from pandas import DataFrame

from isokit import registry
from isokit.reports.accuracy import accuracy_table
from isokit.reports.formats import points
from isokit.reports.gaps import gap_table
from isokit.reports.stats import ALPHA
from isokit.reports.table import interval

LEGEND = (
    "A signed number is the gap in points, above the text and image accuracies. It is shaded where "
    "p is below 0.05 after Holm's correction. Any other number is a score. A star means that some "
    "replies have no score. Point at a cell for its 95% interval."
)


def overview(trials: DataFrame) -> DataFrame:
    """A row for each model and method, and a column for "All" and for each task.

    A cell is empty, or has a text, an interval and whether it is shaded. It is of the gap, or else
    of the benchmark's own score for a class, or of accuracy in each view.
    """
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
    star = " *" if row["unjudged"] else ""
    if "gap" in row:
        return f"{100 * row['gap']:+z.1f}{star}\n{points(row['text'])} / {points(row['image'])}"
    return f"{points(row['score']) or 'no score'}{star} {row['view']}"
