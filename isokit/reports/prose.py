"""A report in words: its findings, and the methods paragraph for a paper."""

import datetime
import itertools
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import pandas as pd
from pandas import DataFrame

from isokit import registry
from isokit.core import counted, digest, listed
from isokit.reports import tables
from isokit.reports.contrasts import comparable
from isokit.reports.formats import points
from isokit.reports.gaps import gap_table
from isokit.reports.pairing import caveats
from isokit.reports.stats import ALPHA, wilson
from isokit.reports.table import interval
from isokit.runs.plans import Plan
from isokit.setting_types import several

# With more rows than this, a finding gives their range.
MOST_IN_FULL = 3
_DECIDERS = {"rule": "by rule", "model": "by a model", "log": "as logged", "person": "by a person"}
_DETAILS = {"served_by": "reported as", "helper": "reader or judge", "convention": "box convention"}
_DETAILS |= {name: name for name in ("scorer", "protocol", "tolerance")}


def _difference(row: Any, named: Callable[[Any], str]) -> str:
    """One row of a comparison, with all that a reader must know of it."""
    subject = f"For {named(row.model)}, {named(row.contrast)} is"
    if row.differs:
        return f"{subject} unknown, since the two sides also differ in {row.differs}."
    ends = (
        f"95% interval {points(row.low)} to {points(row.high)}"
        if row.low <= row.high
        else "no interval"
    )
    estimate = (
        f"{points(row.difference)} points ({ends}): {points(row.a)} against {points(row.b)} "
        f"on {counted(row.pairs, 'problem')}"
    )
    remarks = {
        f"{subject} {estimate if row.pairs else 'unknown'}.": True,
        f"The interval also allows for {counted(row.unjudged, 'problem')} with a reply that has no "
        "score, which those numbers leave out.": row.unjudged,
        f"Both sides made the same request for {row.same_request:,.0f} of them.": row.same_request
        > 0,
        "This does not show a difference.": row.low <= 0 <= row.high,
        f"Both sides are near chance, which is {points(row.chance)}%.": (
            row.pairs and wilson(max(row.a, row.b) * row.pairs, row.pairs)[0] <= row.chance > 0
        ),
    }
    return " ".join(remark for remark, applies in remarks.items() if applies)


def _range(rows: DataFrame, column: str, named: Callable[[Any], str]) -> str:
    least, most = (rows.loc[place] for place in rows.difference.agg(["idxmin", "idxmax"]))
    return (
        f"{named(least.contrast)} runs from {points(least.difference)} points "
        f"({named(least[column])}) to {points(most.difference)} ({named(most[column])}). After "
        f"Holm's correction, {(rows.p_holm < ALPHA).sum()} of the {len(rows)} differ from 0."
    )


def _comparisons(report: Any, by: str | None) -> Iterator[DataFrame]:
    """The gap and then each contrast, in a contrast's columns. Their rows are a table's."""
    gaps = (
        tables.gaps(report.results, by).data if by else comparable(gap_table(report.results, "all"))
    )
    gaps = gaps.rename(columns={"text": "a", "image": "b", "gap": "difference"})
    every = pd.concat([gaps.assign(contrast="text minus " + gaps.image_view), report.contrasts(by)])
    every = every.reset_index(drop=True).assign(
        same_request=lambda rows: rows.get("same_request", 0)
    )
    return (rows for _, rows in every.groupby("contrast", sort=False))


def findings(report: Any) -> Iterator[str]:
    """The first few overall differences, and how the first varies. Failing those, some scores."""
    named, found = report.look.named, [*_comparisons(report, None)]
    for rows in found[:MOST_IN_FULL]:
        totals = rows.drop_duplicates("model", keep="last")
        if len(known := totals.dropna(subset="difference")) > MOST_IN_FULL:
            yield f"Over the models, {_range(known, 'model', named)}"
        else:
            yield from (_difference(row, named) for row in totals[:MOST_IN_FULL].itertuples())
    for column in report.group_by.values() if found else ():
        for rows in itertools.islice(_comparisons(report, column), 1):
            groups = rows[rows.group != "All"].dropna(subset="difference")
            if len(groups) > 1 and groups.model.nunique() == 1:
                yield f"By {column.removeprefix('meta_')}, {_range(groups, 'group', named)}"
    yield from (text for benchmark in report.benchmarks for text in benchmark.findings(report))
    if not (found or any(benchmark.scores for benchmark in report.benchmarks)):
        table = tables.accuracy(report.results, "all").data.dropna(subset="score")
        for row in table[:MOST_IN_FULL].to_dict("records"):
            yield (
                f"{named(row['model'])} scores {interval(row, 'score')} percent by {row['method']} in "
                f"the view {named(row['view'])}, on the {row['scored']:,} of "
                f"{counted(row['problems'], 'problem')} that have a score."
            )


def _source(source: Mapping[str, Any]) -> str:
    if "revision" in source:
        return f"{source.get('hub')} at revision {source['revision']}"
    if "generator" in source:
        return f"isokit's generator {source['generator']} (seed {source['seed']}, level {listed(several(source.get('level', 1)))})"
    if "sha256" in source:
        return f"{source.get('file', 'Python')} (SHA-256 {source['sha256'][:12]})"
    return json.dumps(source)  # a user's own account of it


def _model(name: str, identity: Mapping[str, Any]) -> str:
    provider, options = (
        identity.get("provider", "custom"),
        json.dumps(identity.get("options") or "default"),
    )
    return f"{name} ({provider} model {identity.get('model', name)}; options {options})"


def _run(plans: Sequence[Plan], trials: DataFrame) -> Iterator[str]:
    """Of one model's plans that have the same identity."""
    first, setups = plans[0], [plan.setup for plan in plans]
    scope = "; ".join(
        f"{name}s: {listed(trials[name].unique())}" for name in ("task", "view", "method")
    )
    if first.imported:
        files = {setup["sha256"] for setup in setups} - {""}
        source = (
            f"a reference tool's logs (SHA-256 {digest(sorted(files))[:12]})"
            if files
            else "a table"
        )
        yield f"The replies of {first.model} ({scope}) were imported from {source}."
    else:
        prompts = DataFrame(setup["prompts"] for setup in setups)
        yield (
            f"{_model(first.model, first.setup['model'])} was asked ({scope}; trials of each "
            f"problem: {listed(plan.repeats for plan in plans)}) in a run begun on "
            f"{datetime.date.fromtimestamp(first.time)} with isokit {first.isokit}. The data came "
            f"from {listed(_source(setup['data']) for setup in setups)}. The prompts were "
            f"{'our own' if any(prompts.replaced) else 'isokit’s'} {listed(prompts['style'])} "
            f"templates (version {digest(sorted({*prompts.version}))[:12]})."
        )
    for setup in setups:
        if system := setup.get("system"):
            yield f'The system prompt was "{system}".'
        if second := setup.get("second"):
            yield f"The second model was {_model(second['name'], second['model'])}."
    details = "; ".join(
        f"{_DETAILS[name]} {listed(values.dropna().unique())}"
        for name, values in trials.filter(_DETAILS).items()
        if values.notna().any()
    )
    ways = (
        f"{count:,} {_DECIDERS[way]}" for way, count in trials.decided_by.value_counts().items()
    )
    yield f"Of its {counted(len(trials), 'trial')}, we scored {listed(ways) or 'none'} ({details})."


def short_methods(plans: Sequence[Plan], results: DataFrame) -> str:
    if not plans:
        return f"This report was made with isokit {version('isokit')}, from cited numbers."
    models, benchmarks = results.model.unique(), [*map(registry.find, results.benchmark.unique())]
    titles = (
        f"{own.title or own.name} ({own.citation})".removesuffix(" ()")
        if own.name != registry.CUSTOM
        else "our own data"
        for own in benchmarks
    )
    problems = len(results.drop_duplicates(["benchmark", "task", "problem"]))
    ways = listed(map(_DECIDERS.get, results.decided_by.dropna().unique()))
    failed = (results.status == "failed").sum()
    sentences = [
        f"We evaluated {listed(models) if len(models) <= MOST_IN_FULL else f'{len(models)} models'} "
        f"on {counted(problems, 'problem')} of {listed(titles)}, with isokit {version('isokit')}.",
        *caveats(results),
        f"Replies were scored {ways or 'in no way yet'}, and one that declines to answer counts as "
        f"wrong. Failed calls ({failed:,}) are left out. So are replies that were unread, cut off "
        f"or blocked ({results.score.isna().sum() - failed:,}), and intervals and tests hold "
        "whichever way those fall. Repeats are averaged within a problem, accuracies have 95% "
        "Wilson intervals, and a paired difference has Bonett and Price's 95% interval and an "
        "exact McNemar test under Holm's correction.",
        *(own.about for own in benchmarks if own.about),
    ]
    return " ".join(sentences)


def full_methods(plans: Sequence[Plan], results: DataFrame) -> str:
    """With the versions of the data, the prompts, the models and the scorers."""
    runs: dict[str, list[Plan]] = {}
    for plan in plans:
        runs.setdefault(digest([plan.model, plan.setup.get("model")]), []).append(plan)
    sentences, places = [short_methods(plans, results)], results.groupby(["model", "benchmark", "task", "method"]).indices
    for own in runs.values():
        trials = results.take(sorted({place for plan in own for place in places[plan.group]}))
        sentences += dict.fromkeys(_run(own, trials))
    sentences += dict.fromkeys(plan.known_method.about for plan in plans)
    return " ".join(filter(None, sentences))
