"""The tables of a report, laid out for people."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from isokit.reports.accuracy import TROUBLES, accuracy_table, class_table, in_order
from isokit.reports.formats import Table, missing, points
from isokit.reports.gaps import compare_models, gap_table

Row = Mapping[str, Any]
PAIRS = (
    "Accuracy in percent, on the problems scored on both sides; with no such pair, each side's "
    "own. "
    "Unreadable, cut-off and refused replies count as wrong unless they give the answer. "
    "Failed and unjudged trials are left out. Issues counts all five."
)
FRAGILE = "! The trials with no clear answer could change this conclusion."


def interval(row: Row, value: str) -> str:
    """Such as `16.4 (14.5 to 18.3)`."""
    if missing(row[value]):
        return ""
    return f"{points(row[value])} ({points(row['low'])} to {points(row['high'])})"


def bounds(low: float, high: float) -> str:
    return f"{points(low)} to {points(high)}" if high - low > 1e-12 else ""


def p_value(p: float) -> str:
    return "" if missing(p) else "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def trouble(row: Row, prefix: str = "") -> str:
    """Such as `3 unreadable, 1 failed`."""
    counts = [(int(row[prefix + name]), name.replace("_", " ")) for name in TROUBLES.values()]
    return ", ".join(f"{count} {name}" for count, name in counts if count) or "0"


def _table(caption: str, data: pd.DataFrame, cells: Callable[[Row], Row], *notes: str) -> Table:
    shown = pd.DataFrame([cells(row) for row in data.to_dict("records")])
    used = [name for name in shown if name not in ("Bounds", "Gap bounds") or shown[name].any()]
    return Table(caption, data, shown[used], [note for note in notes if note])


def _troubles(row: Row) -> Row:
    return {"Text issues": trouble(row, "text_"), "Image issues": trouble(row, "image_")}


def _gap_cells(row: Row) -> Row:
    return {
        "Model": row["model"],
        "Task": row["group"] + " !" * row["fragile"],
        "Pairs": row["pairs"],
        "Text": points(row["text"]),
        "Image": points(row["image"]),
        "Chance": points(row["chance"]),
        "Gap (95% CI)": interval(row, "gap"),
        "p (Holm)": p_value(row["p_holm"]),
        "Gap bounds": bounds(row["gap_min"], row["gap_max"]),
        **_troubles(row),
    }


def _pair_cells(row: Row) -> Row:
    counts = {"Text only": row["text_only"], "Image only": row["image_only"]}
    return {
        "Model": row["model"],
        "Task": row["group"],
        **{name: count if row["pairs"] else "" for name, count in counts.items()},
        "p": p_value(row["p"]),
        "Same answer": points(row["agreement"]),
        "Detectable gap": points(row["detectable"]),
        "Majority": points(row["majority"]),
        **_troubles(row),
    }


def _gaps(caption: str, data: pd.DataFrame, *notes: str) -> Table:
    test = "p is the exact McNemar test, with Holm's correction over a model's rows other than All."
    ends = "Bounds count every unscored trial as right, then as wrong."
    unscored = (data["gap_max"] - data["gap_min"] > 1e-12).any()
    return _table(
        caption,
        data,
        _gap_cells,
        *notes,
        PAIRS,
        test,
        ends * int(unscored),
        FRAGILE * int(data["fragile"].any()),
    )


def _with_all(results: pd.DataFrame, by: str, text_view: str | None = None) -> pd.DataFrame:
    groups, overall = gap_table(results, by, text_view), gap_table(results, "all", text_view)
    several = overall["model"].map(groups["model"].value_counts()) > 1
    return pd.concat([groups, overall[several]]).sort_values(
        "model", kind="stable", ignore_index=True
    )


def gap_tables(results: pd.DataFrame) -> dict[str, Table]:
    tasks = _with_all(results, "task")
    if tasks.empty:
        return {}
    named = tasks[(tasks["group"] != "All") & (tasks["text_view"] != "")].drop_duplicates(
        ["group", "text_view"]
    )
    views = [f"{view} ({', '.join(group)})" for view, group in named.groupby("text_view")["group"]]
    note = f"Text is the view {'; '.join(views)}." * bool(views)
    tables = {"gaps": _gaps("The gap between text and image, by task", tasks, note)}
    direct = results[results["method"] == "direct"]
    if direct["domain"].nunique() > 1:
        table = _gaps("The gap between text and image, by domain", _with_all(results, "domain"))
        tables["gaps_by_domain"] = replace(
            table, shown=table.shown.rename(columns={"Task": "Domain"})
        )
    tables["pairs"] = _table(
        "What the pairs show, and what they could show",
        tasks,
        _pair_cells,
        "Text only and image only count the problems that were right on that side alone. The "
        "detectable gap is the smallest that this many pairs find four times in five; blank if "
        "none. Majority is the score of always giving a task's commonest answer.",
    )
    texts = direct[direct["modality"] == "text"]
    if (texts.groupby(["model", "task"])["view"].nunique() > 1).any():
        each = pd.concat(
            gap_table(direct[direct["task"].isin(group["task"])], "task", str(view))
            for view, group in texts.groupby("view", sort=False)
        )
        each = each[each["text_view"] != ""].sort_values(["model", "group"], kind="stable")
        each["group"] += ", " + each["text_view"]
        tables["gaps_by_view"] = _gaps(
            "The gap for each text view", each, "Holm's correction is within a view."
        )
        best = _with_all(results, "task", "best")
        best["group"] += (", " + best["text_view"]).where(best["group"] != "All", "")
        tables["gaps_best_text"] = _gaps(
            "The gap at the best text view (optimistic)",
            best,
            "Each view was picked for its score on these same problems, which flatters the text "
            "side. The intervals and p do not allow for that.",
        )
    return tables


def _score_cells(row: Row) -> Row:
    return {
        "Scored": f"{row['scored']:.0f} of {row['problems']:.0f}",
        "Score (95% CI)": interval(row, "score"),
        "Bounds": bounds(row["min"], row["max"]),
    }


def accuracy_tables(results: pd.DataFrame) -> dict[str, Table]:
    data = accuracy_table(results[results["benchmark"] != "visreason"])

    def cells(row: Row) -> Row:
        view = row["view"] if row["method"] == "direct" else f"{row['method']}: {row['view']}"
        base = {"Chance": points(row["chance"]), "Majority": points(row["majority"])}
        names = {"Model": row["model"], "Task": row["task"], "View": view}
        return {**names, **_score_cells(row), **base, "Issues": trouble(row)}

    note = "Percent of the scored problems, with Wilson's interval. Repeats are averaged first."
    return {} if data.empty else {"accuracy": _table("Accuracy by view", data, cells, note)}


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
    for _, run in data.groupby(["model", "method"]):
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
            "VisReason: models by class", pd.DataFrame(wide), pd.DataFrame(shown), [note, brackets]
        ),
        "visreason_classes": _table("VisReason: each class", data, cells, note),
    }


def comparison_tables(results: pd.DataFrame) -> dict[str, Table]:
    def cells(row: Row) -> Row:
        side = row["modality"] if row["method"] == "direct" else row["method"]
        return {
            "Models": f"A: {row['a']}, B: {row['b']}",
            "Side": f"{row['benchmark']}, {side}",
            "Pairs": row["pairs"],
            "A": points(row["score_a"]),
            "B": points(row["score_b"]),
            "Difference (95% CI)": interval(row, "difference"),
            "p (Holm)": p_value(row["p_holm"]),
            "A issues": trouble(row, "a_"),
            "B issues": trouble(row, "b_"),
        }

    data = compare_models(results)
    note = (
        "All problems that both models were scored on, pooled. Holm's correction is over this "
        "table."
    )
    return {} if data.empty else {"models": _table("Models compared in pairs", data, cells, note)}


def change_tables(changes: pd.DataFrame) -> dict[str, Table]:
    before, after = changes["score_before"], changes["score"]
    counts = changes.assign(
        changed=True,
        now_right=after > before,
        now_wrong=after < before,
        now_unscored=after.isna() & before.notna(),
    )
    columns = ["changed", "now_right", "now_wrong", "now_unscored"]
    data = counts.groupby(["model", "task", "why"])[columns].sum().reset_index()

    def cells(row: Row) -> Row:
        return {name.replace("_", " ").capitalize(): value for name, value in row.items()}

    note = (
        "Against the logged verdict for an import, else the one before. changed_trials.csv "
        "lists each."
    )
    return {} if data.empty else {"rescoring": _table("What rescoring changed", data, cells, note)}
