"""The pairs behind each gap, as cards for `report.html`."""

import pandas as pd

from isokit.core import digest
from isokit.reports.gaps import gap_trials
from isokit.reports.html.cards import cards_of, heading, side_by_side
from isokit.reports.html.elements import styled, tag
from isokit.reports.results import Results

MOST_OF_A_GAP, MOST_IN_ALL, MOST_BYTES = 3, 24, 8_000_000


def anchor(model: object, group: object) -> str:
    """The id of the pairs of a model's task, or of all its tasks if `group` is "All"."""
    return f"pairs-{digest([model, group])[:10]}"


def behind_gaps(stored: Results, results: pd.DataFrame) -> str:
    """A section for each gap of `results`, which shows only when a link leads to its `anchor`.

    Pairs whose sides differ come first, and gaps and models take turns. Empty if there is no pair.
    """
    gap, trials = ["model", "task"], gap_trials(results).dropna(subset="score")
    text, image = (
        trials[trials["modality"] == side].drop_duplicates([*gap, "problem"]).reset_index()
        for side in ("text", "image")
    )
    pairs = text.merge(image, on=[*gap, "problem"])
    if pairs.empty:
        return ""
    pairs = pairs.iloc[(pairs["score_x"] == pairs["score_y"]).argsort(kind="stable")].copy()
    pairs["turn"] = pairs.groupby(gap).cumcount()
    pairs["place"] = pairs.groupby(["model", "turn"]).cumcount()
    chosen = pairs[pairs["turn"] < MOST_OF_A_GAP].nsmallest(MOST_IN_ALL, ["turn", "place"])
    cards = iter(cards_of(stored, chosen[["index_x", "index_y"]].to_numpy().ravel()))
    shown, size = {}, 0
    for pair, left, right in zip(chosen.itertuples(), cards, cards, strict=False):
        if size < MOST_BYTES:
            html = heading(f"Row {pair.row_x}", pair.truth_x)
            html += side_by_side([(pair.view_x, left), (pair.view_y, right)])
            shown[pair.Index], size = html, size + len(html)
    sections = []
    for model, of_model in pairs.groupby("model"):
        tasks = []
        for task, own in of_model.groupby("task"):
            htmls = [shown[index] for index in own.index if index in shown]
            title = f"{model}, {task}: {len(htmls)} of {len(own):,} pairs "
            back = tag("a", "Back to the top", href="#top")
            tasks.append(tag("div.pairs", tag("h3", title, back), *htmls, id=anchor(model, task)))
        sections.append(tag("div.model", *tasks, id=anchor(model, "All")))
    about = "Click a gap in the table to see a few of its pairs here. 05_explore has all of them."
    return str(styled(tag("p", about), *sections))
