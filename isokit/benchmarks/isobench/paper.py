"""The IsoBench paper's two tables, from its cited numbers, with the user's models beside them."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
import pandas as pd

from isokit.benchmarks.isobench.tasks import CITATION, DOMAINS, TASKS
from isokit.reports.formats import missing
from isokit.reports.gaps import gap_trials
from isokit.reports.pairing import by_name
from isokit.reports.table import Table

OURS = "† Your run, on other prompts than the paper's, so not strictly comparable."
PARTIAL = "‡ Not on all of the paper's tasks and problems."
ROWS = dict(zip(TASKS, (384, 256, 256, 75, 75, 128, 128, 128, 257, 200), strict=True))


def cited(name: str) -> pd.DataFrame:
    table = pd.read_csv(Path(__file__).with_name("cited") / f"{name}.csv")
    return table.set_index(list(table.columns[:2]))


def _by_task(trials: pd.DataFrame, column: str) -> pd.DataFrame:
    """Percent right, and problems counted, for each task and value of `column`. Only problems
    that were scored under every value count, so that any difference is between pairs."""
    rows = []
    scored = trials.dropna(subset="score")
    means = scored.groupby(["task", "problem", column])["score"].mean().unstack(column)
    redrawn = {*scored.loc[scored["redrawn"], "task"]}
    for task, group in means.groupby(level="task"):
        asked = group.notna().to_numpy().any(axis=0)
        scores = group.to_numpy()[:, asked]
        scores = scores[~np.isnan(scores).any(axis=1)]
        whole = len(scores) >= ROWS[str(task)] and task not in redrawn
        if len(scores):
            values = zip(group.columns[asked], scores.mean(axis=0), strict=True)
            rows += [(task, value, 100 * mean, whole) for value, mean in values]
    return pd.DataFrame(rows, columns=["task", column, "score", "whole"])


def _table1_column(trials: pd.DataFrame) -> dict[tuple[str, str], tuple[float, bool]]:
    """As in the paper, a domain is the mean of its tasks, and the average that of the domains."""
    tasks = _by_task(trials[trials["method"] == "direct"], "view")
    tasks["domain"] = [TASKS[task].domain for task in tasks["task"]]
    cells, paired = {}, []
    for domain, group in tasks.groupby("domain"):
        size = sum(spec.domain == domain for spec in TASKS.values())
        for view, own in group.replace({"view": {"description": "text"}}).groupby("view"):
            cells[domain, view] = (own["score"].mean(), own["whole"].sum() == size)
        paired.append(group.groupby("view")["task"].agg(frozenset).nunique() == 1)
    images = [cells.get((domain, "image")) for domain in DOMAINS]
    texts = [
        max(
            (cell for (d, view), cell in cells.items() if d == domain and view != "image"),
            default=None,
        )
        for domain in DOMAINS
    ]
    for name, side in (("image", images), ("best text", texts)):
        if len(present := [cell for cell in side if cell]) == len(DOMAINS):
            cells["Average", name] = (sum(s for s, _ in present) / 4, all(w for _, w in present))
    if all(images) and all(texts) and all(paired):
        (text, whole), (image, also) = cells["Average", "best text"], cells["Average", "image"]
        cells["Average", "gap"] = (text - image, whole and also)
    return cells


def _methods_column(trials: pd.DataFrame) -> dict[tuple[str, str], tuple[float, bool]]:
    direct = gap_trials(trials)
    others = trials[
        (trials["method"] == "scratchpad")
        | ((trials["method"] == "combination") & trials["primary"])
    ]
    tasks = _by_task(pd.concat([direct.assign(method=direct["modality"]), others]), "method")
    return {
        (task, method): (score, whole)
        for task, method, score, whole in tasks.itertuples(index=False)
    }


def _beside(name: str, results: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The cited table with a column for each model, the same as text, and notes on those."""
    data, notes = cited(name), []
    marks: dict[tuple[tuple[str, str], str], str] = {}
    column = _table1_column if name == "table1" else _methods_column
    papers = results["method"].isin(["direct", "combination", "scratchpad"])
    runs = results[papers].groupby("model")
    for model, trials in sorted(runs, key=lambda run: by_name(run[0])):
        cells = column(trials)
        if ("Algorithm", "matrix") in cells and ("Algorithm", "matrix") not in data.index:
            keys = list(data.index)
            keys.insert(keys.index(("Algorithm", "latex")), ("Algorithm", "matrix"))
            data = data.reindex(keys)
        if shared := {key: cell for key, cell in cells.items() if key in data.index}:
            partial = [key for key, (_, whole) in shared.items() if not whole]
            title = f"{model} †‡" if partial else f"{model} †"
            data[title] = [shared.get(key, (math.nan,))[0] for key in data.index]
            marks |= {(key, title): "‡" for key in partial}
            if unscored := trials["score"].isna().sum():
                notes.append(
                    f"{model}: {unscored:,} of {len(trials):,} trials have no score, and are left out."
                )
    shown = pd.DataFrame(
        {
            model: [
                "" if missing(x) else f"{x:z.1f}" + marks.get((key, model), "")
                for key, x in scores.items()
            ]
            for model, scores in data.items()
        },
        index=data.index,
    )
    legend = [f"Cited from {CITATION}."]
    if any("†" in name for name in data):
        legend.append(OURS)
    if marks:
        legend.append(PARTIAL)
    return data.reset_index(), shown.reset_index(), [*legend, *notes]


def paper_tables(results: pd.DataFrame) -> dict[str, Table]:
    data, shown, notes = _beside("table1", results)
    shown = shown.replace({"representation": {"best text": "best text (optimistic)"}})
    notes.append(
        "Best text takes each domain's highest view, which flatters the text side. The paper's "
        "text averages for Mixtral (57.2) and LLaMa-2 (39.8) are shown as printed; the means of "
        "its rows are 54.7 and 40.8."
    )
    return {
        "paper_table1": Table(
            "IsoBench accuracy by representation, in percent", data, shown, notes
        ),
        "paper_methods": Table(
            "IsoCombination and IsoScratchPad, in percent", *_beside("methods", results)
        ),
    }
