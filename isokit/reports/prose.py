"""A report in words: its findings, and the methods paragraph for a paper."""

from __future__ import annotations

import datetime
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import pandas as pd

from isokit import registry
from isokit.core import counted, digest, listed
from isokit.reports.accuracy import accuracy_table
from isokit.reports.formats import missing, points
from isokit.reports.pairing import caveats
from isokit.runs.plans import Plan
from isokit.setting_types import several

# With more rows than this, a finding gives their range.
MOST_IN_FULL = 3
_DECIDERS = {"rule": "by rule", "model": "by a model", "log": "as logged", "person": "by a person"}


def _estimate(row: Any, value: str) -> str:
    if row["differs"]:
        return f"unknown, since the two sides also differ in {row['differs']}."
    text = (
        "unknown"
        if missing(row[value])
        else f"{points(row[value])} points on {counted(row['pairs'], 'problem')}"
    )
    if missing(row["low"]):
        return f"{text}."
    unscored = (
        f", whichever way {counted(row['unjudged'], 'problem')} with no score fall"
        if row["unjudged"]
        else ""
    )
    text += f" (95% interval {points(row['low'])} to {points(row['high'])}{unscored})."
    return (
        f"{text} These problems do not show a difference."
        if row["low"] <= 0 <= row["high"]
        else text
    )


def differences(
    table: pd.DataFrame, value: str, what: str, named: Callable[[Any], Any]
) -> Iterator[str]:
    """Each model's overall difference or, of many, their range. The table may have groups too."""
    is_single = table.groupby("model")["group"].transform("nunique") == 1
    totals = table[(table["group"] == "All") | is_single]
    if len(known := totals.dropna(subset=value).sort_values(value)) > MOST_IN_FULL:
        least, most = known.iloc[0], known.iloc[-1]
        yield (
            f"Over {len(known)} rows, {what} runs from {points(least[value])} points ({named(least['model'])}) "
            f"to {points(most[value])} ({named(most['model'])}). Its 95% interval is above 0 for {(known['low'] > 0).sum()}."
        )
        return
    for _, row in totals.iterrows():
        a, b = (points(row[side], "%") for side in (("text", "image") if value == "gap" else "ab"))
        view = (
            f" in the view {named(row['image_view'])}"
            if value == "gap" and totals["model"].duplicated().any()
            else ""
        )
        scores = f" ({a} against {b})" if row["pairs"] and "gap minus" not in what else ""
        yield f"For {named(row['model'])}, {what}{view}{scores} is {_estimate(row, value)}"


def spread(
    table: pd.DataFrame, value: str, column: str, named: Callable[[Any], Any]
) -> Iterator[str]:
    """How one difference varies over the groups of a column."""
    groups = table[table["group"] != "All"].dropna(subset=value).sort_values(value)
    if len(groups) > 1 and not groups["group"].duplicated().any():
        least, most = groups.iloc[0], groups.iloc[-1]
        yield (
            f"By {column.removeprefix('meta_')}, it runs from {points(least[value])} points ({named(least['group'])}) to "
            f"{points(most[value])} ({named(most['group'])}). After Holm's correction, "
            f"{(groups['p_holm'] < 0.05).sum()} of the {len(groups)} differ from 0."
        )


def scores(results: pd.DataFrame, named: Callable[[Any], Any]) -> Iterator[str]:
    """For results with nothing to compare."""
    table = accuracy_table(results[results["method"] == "direct"], "all").dropna(subset="score")
    for row in table[:MOST_IN_FULL].itertuples():
        ends = f"95% interval {points(row.low)} to {points(row.high)}"
        yield f"{named(row.model)} scores {points(row.score)}% on {counted(row.scored, 'problem')} in the view {named(row.view)} ({ends})."


def _source(source: Mapping[str, Any]) -> str:
    if "revision" in source:
        return f"{source.get('hub')} at revision {source['revision']}"
    if "generator" in source:
        return f"isokit's generator {source['generator']} (seed {source['seed']}, level {listed(several(source.get('level', 1)))})"
    if "sha256" in source:
        return f"{source.get('file', 'Python')} (SHA-256 {source['sha256'][:12]})"
    return json.dumps(source)  # a user's own account of it


def _model(name: str, identity: Mapping[str, Any]) -> str:
    options = (
        f"options {json.dumps(identity['options'])}"
        if identity.get("options")
        else "default options"
    )
    return f"{name} ({identity.get('provider', 'custom')} model {identity.get('model', name)}; {options})"


def _run(plans: Sequence[Plan], trials: pd.DataFrame) -> Iterator[str]:
    """Of one model's plans that have the same identity."""
    first = plans[0]
    scope = "; ".join(
        f"{name}s: {listed(getattr(plan, name) for plan in plans)}"
        for name in ("task", "view", "method")
    )
    if first.imported:
        files = digest(sorted({plan.setup["sha256"] for plan in plans}))[:12]
        source = (
            "a table"
            if first.setup["imported"] == "table"
            else f"a reference tool's logs (SHA-256 {files})"
        )
        yield f"The replies of {first.model} ({scope}) were made elsewhere, and imported from {source}."
    else:
        prompts = [plan.setup["prompts"] for plan in plans]
        yield (
            f"{_model(first.model, first.setup['model'])} was asked ({scope}; trials of each problem: "
            f"{listed(plan.repeats for plan in plans)}) in a run begun on {datetime.date.fromtimestamp(first.time)} "
            f"with isokit {listed(plan.isokit for plan in plans)}. The data came from "
            f"{listed(_source(plan.setup['data']) for plan in plans)}. The prompts were "
            f"{'our own' if any(own['replaced'] for own in prompts) else 'isokit’s'} {listed(own['style'] for own in prompts)} "
            f"templates (version {digest(sorted({own['version'] for own in prompts}))[:12]})."
        )
    for plan in plans:
        if system := plan.setup.get("system"):
            yield f'The system prompt was "{system}".'
        if second := plan.setup.get("second"):
            yield f"The second model of {plan.method} was {_model(second['name'], second['model'])}."
    titles = {
        "served_by": "reported as",
        "scorer": "scorer",
        "helper": "reader or judge",
        "protocol": "protocol",
    }
    titles |= {"tolerance": "tolerance", "convention": "box convention"}
    about = {
        title: listed(trials[name].dropna().unique())
        for name, title in titles.items()
        if name in trials
    }
    counts = [
        f"{count:,} {_DECIDERS[way]}" for way, count in trials["decided_by"].value_counts().items()
    ]
    details = "; ".join(f"{title} {value}" for title, value in about.items() if value)
    yield f"Of its {counted(len(trials), 'trial')}, these were scored: {listed(counts) or 'none'} ({details})."


def short_methods(plans: Sequence[Plan], results: pd.DataFrame) -> str:
    if not plans:
        return f"This report was made with isokit {version('isokit')}, from cited numbers."
    models = results["model"].unique()
    benchmarks = [registry.find(name) for name in results["benchmark"].unique()]
    titles = [
        "our own data"
        if own.name == registry.CUSTOM
        else f"{own.title or own.name} ({own.citation})".removesuffix(" ()")
        for own in benchmarks
    ]
    problems = counted(len(results.drop_duplicates(["benchmark", "task", "problem"])), "problem")
    decided = listed(_DECIDERS[way] for way in results["decided_by"].value_counts().index)
    failed = (results["status"] == "failed").sum()
    sentences = [
        f"We evaluated {listed(models) if len(models) <= MOST_IN_FULL else counted(len(models), 'model')} on "
        f"{problems} of {listed(titles)}, with isokit {version('isokit')}.",
        *caveats(results),
        f"Replies were scored {decided or 'in no way yet'}, and one that declines to answer counts as wrong. Failed "
        f"calls ({failed:,}) are left out. So are replies that were unread, cut off or blocked "
        f"({results['score'].isna().sum() - failed:,}), and intervals and tests hold whichever way those fall.",
        "Repeats are averaged within a problem, accuracies have 95% Wilson intervals, and a paired difference has "
        "Bonett and Price's 95% interval and an exact McNemar test under Holm's correction.",
        "stop_at" in results
        and "Where a run could stop early, the gap has Waudby-Smith and Ramdas's confidence sequence.",
        *(own.about for own in benchmarks),
    ]
    return " ".join(filter(None, sentences))  # type: ignore[arg-type]


def full_methods(plans: Sequence[Plan], results: pd.DataFrame) -> str:
    """With the versions of the data, the prompts, the models and the scorers."""
    runs: dict[tuple[str, str], list[Plan]] = {}
    for plan in plans:
        runs.setdefault((plan.model, digest(plan.setup.get("model"))), []).append(plan)
    sentences, by_group = (
        [short_methods(plans, results)],
        results.groupby(["model", "benchmark", "task", "method"]).indices,
    )
    for own in runs.values():
        places = [place for group in {plan.group for plan in own} for place in by_group[group]]
        sentences += dict.fromkeys(_run(own, results.iloc[sorted(places)]))
    return " ".join(
        filter(None, [*sentences, *dict.fromkeys(plan.known_method.about for plan in plans)])
    )
