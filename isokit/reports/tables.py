"""The standard tables of a report, laid out for people. Each is None if it would have no row."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from isokit import registry
from isokit.core import InputError, counted
from isokit.reports import diagnosis
from isokit.reports import usage as _usage
from isokit.reports.accuracy import accuracy_table
from isokit.reports.contrasts import checkpoint_table, compare_models, contrast, numeric_tags
from isokit.reports.formats import missing
from isokit.reports.gaps import gap_table
from isokit.reports.pairing import with_holm
from isokit.reports.table import Table
from isokit.settings import Contrast

PAIRED = (
    "In percent, on the problems that are scored on both sides. Intervals and tests hold whichever "
    "way the replies with no score fall. Holm's correction is over all rows."
)
GAPS = (
    "model",
    "group",
    "pairs",
    "text",
    "image",
    "gap",
    "p_holm",
    "unjudged",
    "chance",
    "differs",
)
DIFFERENCES = (
    "model",
    "group",
    "pairs",
    "a",
    "b",
    "difference",
    "p_holm",
    "unjudged",
    "same_request",
    "differs",
)


def _table(
    caption: str, data: pd.DataFrame, columns: Sequence[str] = (), *notes: str
) -> Table | None:
    return None if data.empty else Table.of(caption, data, columns, *notes)


def with_total(make: Callable[[str], pd.DataFrame], by: str) -> pd.DataFrame:
    """The rows by a column and, for each model that has several, its row for all problems."""
    rows = make(by)
    totals = make("all") if rows["group"].nunique() > 1 else rows[:0]
    places = {model: place for place, model in enumerate(rows["model"].unique())}
    both = pd.concat([rows, totals]).sort_values(
        "model", key=lambda names: names.map(places), kind="stable"
    )
    return with_holm(both.reset_index(drop=True))


def with_both_sides(gaps: pd.DataFrame) -> pd.DataFrame:
    """The rows of a `gap_table` in which some problem has a reply as text and as an image."""
    return gaps[(gaps["pairs"] + gaps["unjudged"] > 0) | (gaps["differs"] != "")]


def gaps(results: pd.DataFrame, by: str = "task") -> Table | None:
    data = with_both_sides(with_total(lambda by: gap_table(results, by), by))
    views = ["image_view"] if data.duplicated(["model", "group"]).any() else []
    return _table(
        "The gap between text and image" + f" by {by}" * (by != "all"),
        data,
        [*GAPS[:2], *views, *GAPS[2:]],
        PAIRED,
    )


def gaps_by_view(results: pd.DataFrame) -> Table | None:
    """The gap for each text view, and for the best one, where a task has several."""
    texts = results[(results["modality"] == "text") & (results["method"] == "direct")]
    if not (texts.groupby(["model", "task"])["view"].nunique() > 1).any():
        return None
    data = pd.concat(gap_table(results, "task", view) for view in [*texts["view"].unique(), "best"])
    data["text_view"] = data["text_view"].mask(data["optimistic"], "best: " + data["text_view"])
    note = "The best view is picked on the same problems, which flatters the text side."
    return _table(
        "The gap for each text view",
        with_both_sides(data),
        [*GAPS[:2], "text_view", *GAPS[2:]],
        PAIRED,
        note,
    )


def accuracy(results: pd.DataFrame, by: str = "task") -> Table | None:
    """A transcript is no answer to the task, and is left out."""
    data = accuracy_table(results[results["method_kind"] != "transcript"], by)
    columns = [
        "model",
        "group",
        "method",
        "view",
        "scored",
        "problems",
        "score",
        "chance",
        "majority",
        "issues",
    ]
    return _table(f"Accuracy in each view by {by}, in percent", data, columns)


def models(results: pd.DataFrame, baseline: str | None = None) -> Table | None:
    """Every two models or, of more than four, each against the leading one."""
    scores = results.groupby("model")["score"].mean().fillna(0)
    if len(scores) < 2:
        return None
    leader = scores.idxmax() if len(scores) > 4 else None
    data = compare_models(results, baseline=baseline if baseline in scores else leader)
    columns = [
        "model",
        "benchmark",
        "method",
        "modality",
        "pairs",
        "score_a",
        "score_b",
        *DIFFERENCES[5:],
    ]
    note = (
        [f"{leader} leads on these same problems, which flatters it."]
        if leader and not baseline
        else []
    )
    return _table("One model against another", data, columns, PAIRED, *note)


def _title(asked: Contrast) -> str:
    """What the two sides share goes without saying."""
    a, b = (
        ", ".join(
            value if isinstance(value, str) else f"{name.removeprefix('tag_')} {value}"
            for name, value in side.items()
            if asked.a.get(name) != asked.b.get(name)
        )
        for side in (asked.a, asked.b)
    )
    return asked.name or f"{'gap: ' if asked.measure == 'gap' else ''}{a} minus {b}"


def usual_contrasts(results: pd.DataFrame, baseline: str | None = None) -> Iterator[Contrast]:
    """Each benchmark's own, each gap against the baseline's and, with no gap, each view against the first."""
    for name, trials in results.groupby("benchmark"):
        known, direct = registry.find(name).contrasts, trials[trials["method"] == "direct"]
        if not known and direct["modality"].nunique() == 1:
            first, *others = direct["view"].unique()
            known = [
                {"a": {"view": first, "method": "direct"}, "b": {"view": view, "method": "direct"}}
                for view in others
            ]
        for fields in known:
            yield Contrast(
                **{**fields, **{side: {**fields[side], "benchmark": name} for side in "ab"}}
            )
    if others := [model for model in results["model"].unique() if baseline and model != baseline]:
        a, b = ({"model": names, "method": "direct"} for names in (others, baseline))
        yield Contrast(a=a, b=b, measure="gap", name=f"gap minus that of {baseline}")


def contrasts(report: Any, by: str | None = None) -> Table | None:
    """Those of the parameter `contrasts`, and the usual ones that the report's results can fill."""
    parts, notes, results = [], [PAIRED], report.results
    for asked in [*report.settings.contrasts, *usual_contrasts(results, report.settings.baseline)]:
        try:
            rows = with_total(
                lambda by, c=asked: contrast(results, c.a, c.b, by, c.measure), by or asked.by
            )  # type: ignore[misc]
            parts.append(rows.assign(contrast=_title(asked)))
        except InputError as error:  # the replies are paid for, so the rest of the report goes on
            if asked in report.settings.contrasts:
                notes.append(f"Warning: {_title(asked)} is left out. {error}")
                print(notes[-1])
    if not parts:
        return None
    data = with_both_sides(pd.concat(parts)).drop_duplicates(["contrast", "model", "group"])
    if data["same_request"].any():
        notes.append(
            "Same request: problems for which both sides sent the same, and so cannot differ."
        )
    return _table(
        "Paired differences" + f" by {by}" * bool(by), data, ["contrast", *DIFFERENCES], *notes
    )


def checkpoints(results: pd.DataFrame) -> Table | None:
    try:
        data = checkpoint_table(results) if numeric_tags(results) else results[:0]
    except InputError as error:
        return print(f"Warning: the table of checkpoints is left out. {error}")  # type: ignore[func-returns-value]
    columns = ["model", "series", "value", "pairs", "text", "image", "gap", "unjudged"]
    return _table("The gap along training", data, columns, PAIRED, *data.attrs.get("caveats", ()))


def methods_and_controls(results: pd.DataFrame) -> Table | None:
    names = results.loc[results["method_kind"].isin(["method", "control"]), "method"].unique()
    if len(names) < 2 or "direct" not in names:
        return None
    columns = [
        "model",
        "group",
        "method",
        "scored",
        "score",
        "vs_image",
        "vs_text",
        "same_answer",
        "issues",
        "differs",
    ]
    return _table("Methods and controls", diagnosis.method_table(results), columns, PAIRED)


def conflicts(results: pd.DataFrame) -> Table | None:
    data = diagnosis.conflict_table(results)
    return _table("When the image and the text disagree, in percent", data, list(data))


def gap_parts(results: pd.DataFrame) -> Table | None:
    if "transcript" not in {*results["method_kind"].unique()}:
        return None
    columns = [
        "model",
        "group",
        "pairs",
        "gap",
        *diagnosis.PARTS,
        "misread_if_wrong",
        "misread_if_right",
    ]
    return _table(
        "The gap in parts, in percent of pairs",
        diagnosis.gap_parts(results).query("pairs > 0"),
        columns,
    )


def renderings(results: pd.DataFrame) -> Table | None:
    if "rendering" not in {*results["method_kind"].unique()}:
        return None
    columns = ["model", "group", "rendering", "scored", "score", "vs_image", "issues", "differs"]
    return _table(
        "The same problems in other drawings", diagnosis.rendering_table(results), columns, PAIRED
    )


def levels(results: pd.DataFrame) -> Table | None:
    if results["level"].nunique() < 2:
        return None
    columns = ["model", "group", "method", "view", "level", "scored", "score", "issues"]
    return _table("Accuracy by level, in percent", diagnosis.level_table(results), columns)


def without_flagged(
    make: Callable[[pd.DataFrame], Table | None], results: pd.DataFrame
) -> Table | None:
    """The same table without the problems whose label an audit or a person has put in doubt."""
    flagged = results.dropna(subset="flag").drop_duplicates(["task", "problem"])
    if flagged.empty or not (table := make(results[results["flag"].isna()])) or table.data.empty:
        return None
    kinds = ", ".join(f"{count} {kind}" for kind, count in flagged["flag"].value_counts().items())
    note = f"Left out: {counted(len(flagged), 'problem')} ({kinds}). This is not the benchmark as published."
    return replace(
        table, caption=f"{table.caption}, without flagged labels", notes=[*table.notes, note]
    )


def usage(report: Any) -> Table | None:
    """A `usage_table`, and then every call that was ever made in the report's folder."""
    parts = [
        _usage.usage_table(report.results),
        _usage.whole_store(report.stored, report.settings.prices),
    ]
    if (data := pd.concat(parts, ignore_index=True)).empty:
        return None
    shown = data[["model", "method", "view", "calls"]].copy()
    for name in _usage.SUMMED:
        known = data[f"{name}_at_least"].map(("{:,.4f}" if name == "cost" else "{:,.0f}").format)
        partly = ("at least " + known).mask(data[f"{name}_at_least"] == 0, "unknown")
        shown[name] = known.mask(data[f"{name}_unknown"] > 0, partly)
    shown["median_seconds"] = [
        "" if missing(value) else f"{value:.2f}" for value in data["seconds_median"]
    ]
    note = (
        "Output tokens include reasoning tokens. The whole store counts each call that was ever "
        "made in this folder once. Where a cost is unknown, set the parameter prices."
    )
    headings = {name: name.replace("_", " ").capitalize() for name in shown}
    return Table("Tokens, US dollars and latency", data, shown.rename(columns=headings), [note])


def rescoring(changes: pd.DataFrame) -> Table | None:
    lean = changes["score"] - changes["score_before"]
    kinds = {
        "now_higher": lean > 0,
        "now_lower": lean < 0,
        "same_score": lean == 0,
        "score_gained_or_lost": lean.isna(),
    }
    counts = (
        changes.assign(**kinds)
        .groupby(["model", "task"], sort=False)[list(kinds)]
        .sum()
        .reset_index()
    )
    return _table(
        "Verdicts that the latest scoring changed",
        counts,
        list(counts),
        "changed_trials.csv lists them.",
    )


def verdict_differences(results: pd.DataFrame) -> Table | None:
    """The imported replies whose logged verdict is not the one that the rules give."""
    differs = (results["score"] - results.get("score_by_rule", results["score"])).abs() > 0
    columns = [
        "model",
        "task",
        "view",
        "problem",
        "truth",
        "answer",
        "score",
        "score_by_rule",
        "rule",
    ]
    note = "At most 50 are shown, and the CSV has all. The logged verdicts count until you rescore."
    table = _table(
        "Where the rules differ from the log", results[differs].filter(columns), (), note
    )
    return table and replace(table, shown=table.shown[:50].map(lambda text: text[:40]))
