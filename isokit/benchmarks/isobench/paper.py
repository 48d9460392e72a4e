"""The IsoBench paper's two tables, from its cited numbers, with the user's models beside them."""

from pathlib import Path

import pandas as pd
from pandas import DataFrame

from isokit.benchmarks.isobench.tasks import CITATION, DOMAINS, TASKS
from isokit.reports.gaps import RUN, gap_trials
from isokit.reports.pairing import caveats
from isokit.reports.table import Table

_CITED = f"The paper's numbers are cited from {CITATION}."
_LEGEND = (
    "† Your run, on other prompts than the paper's, so not strictly comparable.",
    "‡ Not on all of the paper's tasks, problems and images.",
)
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


def _beside(caption: str, data: DataFrame, trials: DataFrame, by: str) -> Table:
    """A cited table, whose rows are `by` view or method, with a column for each model."""
    wanted = {*data.index.levels[0]} & {*TASKS} or {*TASKS}
    tasks = _by_task(trials[trials.task.isin(wanted)], by)
    for model, own in tasks.groupby("model"):
        is_whole = {*own.task} == wanted and (own["size"] >= own.task.map(ROWS)).all()
        marks = "†" if is_whole and not trials.redrawn[trials.model == model].any() else "†‡"
        data[f"{model} {marks}"] = (
            _table1_column(own) if by == "view" else own.set_index(["task", by])["mean"]
        )
    data = data.dropna(how="all")
    shown = data.map("{:z.1f}".format, "ignore").fillna("").reset_index()
    legend = [note for note in _LEGEND if note[0] in "".join(data)]
    data.attrs["caveats"] = [_CITED, *legend, *caveats(trials)]
    return Table(caption, data.reset_index(), shown, [_BEST_TEXT] if by == "view" else [])


def table1(results: DataFrame) -> Table:
    data = cited("table1")
    # Our default view of a graph is not in the paper.
    data = data.reindex(data.index.insert(6, ("Algorithm", "matrix")))
    caption = "IsoBench accuracy by representation, in percent"
    return _beside(caption, data, results[results.method == "direct"], "view")


def methods(results: DataFrame) -> Table:
    direct = gap_trials(results)
    others = results.query("method == 'scratchpad' or method == 'combination' and primary")
    trials = pd.concat([direct.assign(method=direct.modality), others])
    caption = "IsoCombination and IsoScratchPad, in percent"
    return _beside(caption, cited("methods"), trials, "method")
