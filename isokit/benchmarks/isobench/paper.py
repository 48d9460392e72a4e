"""The IsoBench paper's two tables, from its cited numbers, with the user's models beside them."""

from pathlib import Path

import pandas as pd
from pandas import DataFrame

from isokit.benchmarks.isobench.tasks import CITATION, DOMAINS, TASKS
from isokit.registry import in_order
from isokit.reports.gaps import RUN, gap_trials
from isokit.reports.pairing import caveats
from isokit.reports.table import Table

CITED = f"The paper's numbers are cited from {CITATION}."
OURS = "† Your run, on other prompts than the paper's, so not strictly comparable."
PARTIAL = "‡ Not on all of the paper's tasks, problems and images."
ROWS = dict(zip(TASKS, (384, 256, 256, 75, 75, 128, 128, 128, 257, 200), strict=True))
_BEST_TEXT = (
    "Best text takes each domain's highest view, which flatters the text side. The paper's text "
    "averages for Mixtral (57.2) and LLaMa-2 (39.8) are shown as printed; the means of its rows "
    "are 54.7 and 40.8."
)


def cited(name: str) -> DataFrame:
    return pd.read_csv(Path(__file__).with_name("cited") / f"{name}.csv", index_col=[0, 1])


def _by_task(trials: DataFrame, column: str) -> DataFrame:
    """The `mean` in percent and the `size` for each model, task and value of `column`.

    Only problems that were scored under every value count, so that any difference is between pairs.
    """
    scores = trials.groupby([*RUN, column, "problem"]).score.mean().dropna().reset_index()
    values = scores.groupby(RUN)[column].transform("nunique")
    shared = scores[scores.groupby([*RUN, "problem"]).score.transform("size") == values]
    return shared.groupby([*RUN, column]).score.agg(["mean", "size"]).mul([100, 1]).reset_index()


def _table1_column(tasks: DataFrame) -> pd.Series:
    """As in the paper, a domain is the mean of its tasks, and the average that of the domains."""
    views = tasks.groupby([[TASKS[task].domain for task in tasks.task], "view"])
    cells = views["mean"].mean().rename({"description": "text"})
    domains = cells.unstack().reindex(DOMAINS)
    image = domains.pop("image").mean(skipna=False) if "image" in domains else float("nan")
    text = domains.max(axis=1).mean(skipna=False)
    has_same_tasks = views.task.sum().groupby(level=0).nunique().max() == 1
    averages = {"image": image, "best text": text, "gap": text - image if has_same_tasks else None}
    return pd.concat([cells, pd.concat({"Average": pd.Series(averages, dtype=float)})])


def _methods_column(tasks: DataFrame) -> pd.Series:
    return tasks.set_index(["task", "method"])["mean"]


def _beside(caption: str, name: str, trials: DataFrame, *notes: str) -> Table:
    """The cited table, with a column for each model."""
    data, is_table1 = cited(name), name == "table1"
    wanted = {*TASKS} if is_table1 else {*data.index.levels[0]}
    trials = trials[trials.task.isin(wanted)]
    tasks = _by_task(trials, "view" if is_table1 else "method")
    if is_table1:  # our default view of a graph is not in the paper
        data = data.reindex(data.index.insert(6, ("Algorithm", "matrix")))
    for model in sorted({*tasks.model}, key=in_order):
        own = tasks[tasks.model == model]
        is_whole = {*own.task} == wanted and (own["size"] >= own.task.map(ROWS)).all()
        marks = "†" if is_whole and not trials.redrawn[trials.model == model].any() else "†‡"
        data[f"{model} {marks}"] = _table1_column(own) if is_table1 else _methods_column(own)
    data = data.dropna(how="all")
    shown = data.map("{:z.1f}".format, "ignore").fillna("").reset_index()
    legend = [note for note in (OURS, PARTIAL) if note[0] in "".join(data)]
    data.attrs["caveats"] = [CITED, *legend, *caveats(trials)]
    return Table(caption, data.reset_index(), shown, notes)


def table1(results: DataFrame) -> Table:
    caption = "IsoBench accuracy by representation, in percent"
    return _beside(caption, "table1", results[results.method == "direct"], _BEST_TEXT)


def methods(results: DataFrame) -> Table:
    direct = gap_trials(results)
    others = results.query("method == 'scratchpad' or method == 'combination' and primary")
    trials = pd.concat([direct.assign(method=direct.modality), others])
    return _beside("IsoCombination and IsoScratchPad, in percent", "methods", trials)
