"""The tables of accuracy by view, and of VisReason by class."""

from __future__ import annotations

import math

import pandas as pd

from isokit.reports.accuracy import TRANSCRIBE, TROUBLES, accuracy_table, class_table, in_order
from isokit.reports.cells import Row, bounds, interval, laid_out, trouble, view_name
from isokit.reports.formats import Table, points

# With more runs than this, names stand beside the rows, so that a column can be read down.
MOST_HEADED = 6
CONTROLS = {
    "blind": "blind shows neither the image nor a text view, so its score is what guessing earns.",
    "typeset": "typeset shows the text view as a picture.",
}


def _score_cells(row: Row) -> Row:
    return {
        "Scored": f"{row['scored']:.0f} of {row['problems']:.0f}",
        "Score (95% CI)": interval(row, "score"),
        "Bounds": bounds(row["min"], row["max"]),
    }


def accuracy_tables(results: pd.DataFrame) -> dict[str, Table]:
    answers = (results["benchmark"] != "visreason") & (results["method"] != TRANSCRIBE)
    data = accuracy_table(results[answers])

    def cells(row: Row) -> Row:
        base = {"Chance": points(row["chance"]), "Majority": points(row["majority"])}
        names = {"Model": row["model"], "Task": row["task"], "View": view_name(row)}
        return {**names, **_score_cells(row), **base, "Issues": trouble(row)}

    note = "Percent of the scored problems, with Wilson's interval. Repeats are averaged first."
    controls = [
        f"The control {text}" for name, text in CONTROLS.items() if name in {*data["method"]}
    ]
    if data.empty:
        return {}
    return {"accuracy": laid_out("Accuracy by view", data, cells, note, *controls)}


def _run(row: Row) -> str:
    judge = f", judge {row['judge']}" if row["judge"] else ""
    return f"{row['model']}, {row['method']} ({row['protocol'] or 'no'} protocol{judge})"


def class_tables(results: pd.DataFrame) -> dict[str, Table]:
    data = class_table(results)
    if data.empty:
        return {}

    def cells(row: Row) -> Row:
        partial = row["class"] == "average" and row["classes"] < 10
        return {
            "Model": _run(row),
            "Class": f"average of {row['classes']}, not 10" if partial else row["class"],
            **_score_cells(row),
            "Boxes: reference": points(row["reference"]),
            "Boxes: corrected": points(row["corrected"]),
            "Issues": trouble(row),
        }

    note = "Percent. The average is the unweighted mean of the classes that have a score."
    names = sorted({*data["class"]} - {"average"}, key=in_order)
    wide, shown = [], []
    for _, run in data.groupby(["model", "method"], sort=False):
        by_class = run.set_index("class")
        mean = by_class.loc["average"].to_dict()
        scores = {name: by_class["score"].get(name, math.nan) for name in names}
        both = {
            f"{n}_{p}": by_class[p].get(n)
            for p in ("reference", "corrected")
            for n in names
            if by_class[p].notna().get(n)
        }
        about = {name: mean[name] for name in ("model", "method", "protocol", "judge", "classes")}
        counts = {name: mean[name] for name in ("low", "high", *TROUBLES.values())}
        wide.append(about | scores | {"average": mean["score"]} | counts | both)
        other = "corrected" if mean["protocol"] == "reference" else "reference"
        shown.append(
            {"Model": _run(mean)}
            | {
                name.removeprefix("class_"): points(score)
                + (f" ({points(both[f'{name}_{other}'])})" if f"{name}_{other}" in both else "")
                for name, score in scores.items()
            }
            | {
                "Average (95% CI)": interval(mean, "score"),
                "Classes": mean["classes"],
                "Issues": trouble(mean),
            }
        )
    brackets = "After a box class, in brackets, is its score under the other protocol."
    return {
        "visreason_models": Table(
            "VisReason: models by class",
            pd.DataFrame(wide),
            pd.DataFrame(shown),
            [note, brackets],
            sections=len(wide) <= MOST_HEADED,
        ),
        "visreason_classes": laid_out("VisReason: each class", data, cells, note),
    }
