"""A report in words: its findings, and the methods paragraph for a paper."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from importlib.metadata import version
from typing import Any

from pandas import DataFrame

from isokit import registry
from isokit.core import PLAIN, counted, digest, listed
from isokit.reports.formats import points
from isokit.reports.notices import some_models
from isokit.reports.pairing import caveats
from isokit.reports.stats import ALPHA, wilson
from isokit.reports.table import interval
from isokit.reports.tables import accuracy

# With more rows than this, a finding gives their range.
MOST_IN_FULL = 3
_DECIDERS = {"rule": "by rule", "model": "by a model", "log": "as logged", "person": "by a person"}
_DETAILS = {"served_by": "reported as", "helper": "reader or judge", "convention": "box convention"}
_DETAILS |= {name: name for name in ("scorer", "protocol", "tolerance")}
_VARIED = (
    "Problems were asked again under variants. The interval of the mean gap takes problems and "
    "variants as crossed random effects, with Satterthwaite's degrees of freedom."
)
_CORRECTED = (
    "Corrected estimates add the mean of person minus grader over a random blind sample of "
    "verdicts (prediction-powered inference)."
)


def _difference(row: Any, named: Any) -> Iterator[str]:
    """One row of a comparison, with all that a reader must know of it."""
    subject = f"For {named(row.model)}, {named(row.contrast)} is"
    if row.differs:
        yield f"{subject} unknown, since the two sides also differ in {row.differs}."
    elif not row.pairs:
        yield f"{subject} unknown, since no problem has a score on both sides."
    else:
        ends = (
            f" (95% interval {points(row.low)} to {points(row.high)})" if row.low < row.high else ""
        )
        yield (
            f"{subject} {points(row.difference)} points{ends}: {points(row.a)} against "
            f"{points(row.b)}, on {counted(row.pairs, 'problem')}."
        )
        if row.unjudged:
            yield (
                f"The interval also allows for {counted(row.unjudged, 'problem')} with a reply "
                "that has no score, which the other numbers leave out."
            )
        if getattr(row, "corrected", math.nan) >= -1:
            yield (
                f"Corrected by {counted(row.reviews, 'blind review')}, it is "
                f"{interval(row._asdict(), 'corrected')}."
            )
        if row.same_request:
            yield f"Both sides made the same request for {row.same_request:,} of them."
        if row.low <= 0 <= row.high:
            yield "This does not show a difference."
        if wilson(max(row.a, row.b, 0) * row.pairs, row.pairs)[0] < getattr(row, "chance", 0):
            yield f"Both sides are near chance or below, and chance is {points(row.chance)}%."


def _range(rows: DataFrame, column: str, named: Any) -> str:
    least, *_, most = rows.dropna(subset="difference").sort_values("difference").to_dict("records")
    return (
        f"{named(least['contrast'])} runs from {points(least['difference'])} points "
        f"({named(least[column])}) to {points(most['difference'])} ({named(most[column])}). After "
        "Holm's correction, and allowing for any replies with no score, "
        f"{sum(rows.p_holm < ALPHA)} of the {len(rows)} differ from 0."
    )


def findings(report: Any) -> Iterator[str]:
    """The first few overall differences, and how the first varies. Failing those, some scores."""
    for benchmark in report.benchmarks:
        yield from benchmark.findings(report)
    named = report.look.named
    found: dict = defaultdict(list)
    for name, table in report.comparisons.items():
        rows = table.data.rename(columns={"text": "a", "image": "b", "gap": "difference"})
        if "image_view" in rows:
            rows = rows.assign(contrast="text minus " + rows.image_view, same_request=0)
        found[name.partition("_by_")[2]] += [own for _, own in rows.groupby("contrast", sort=False)]
    overall = found.pop("", [])
    for rows in overall[:MOST_IN_FULL]:
        totals = rows.drop_duplicates("model", keep="last")
        if totals.difference.count() > MOST_IN_FULL:
            yield f"Over the models, {_range(totals, 'model', named)}"
        else:
            yield from (" ".join(_difference(row, named)) for row in totals.itertuples())
    for column, (rows, *_) in found.items():
        if rows.difference.count() > 2 and rows.model.nunique() == 1:
            yield f"By {column.removeprefix('meta_')}, {_range(rows[:-1], 'group', named)}"
    if not (overall or any(benchmark.scores for benchmark in report.benchmarks)):
        scored = accuracy(report.results, "all").data.query("scored > 0")
        for _, row in scored[:MOST_IN_FULL].iterrows():
            yield (
                f"{named(row.model)} scores {interval(row, 'score')} percent by {row.method} in "
                f"the view {named(row['view'])}, on the {row.scored:,} of its {row.problems:,} "
                "problems that have a score."
            )


def _source(source: Any) -> str:
    if "revision" in source:
        return f"{source.get('hub')} at revision {source['revision']}"
    if "generator" in source:
        return (
            f"isokit's generator {source['generator']} "
            f"(seed {source['seed']}, level {source.get('level', 1)})"
        )
    if "sha256" in source:
        return f"{source.get('file', 'Python')} (SHA-256 {source['sha256'][:12]})"
    return json.dumps(source)  # a user's own account of it


def _model(name: str, identity: Any) -> str:
    return (
        f"{name} ({identity.get('provider', 'custom')} model {identity.get('model', name)}; "
        f"options {json.dumps(identity.get('options', {}))})"
    )


def _run(plans: list, trials: DataFrame) -> Iterator[str]:
    """Of one model's plans that have the same identity."""
    first, setups = plans[0], [plan.setup for plan in plans]
    scope = "; ".join(
        f"{name}s: {listed(getattr(plan, name) for plan in plans)}"
        for name in ("task", "view", "method")
    )
    if variants := sorted({plan.variant for plan in plans} - {PLAIN}):
        scope += f"; variants: {listed(variants)}"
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
            f"{date.fromtimestamp(first.time)} with isokit {first.isokit}. The data came "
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
        if values.count()
    )
    ways = (
        f"{count:,} {_DECIDERS[way]}" for way, count in trials.decided_by.value_counts().items()
    )
    yield f"Of its {counted(len(trials), 'trial')}, we scored {listed(ways) or 'none'} ({details})."


def short_methods(results: DataFrame) -> str:
    if results.empty:
        return f"This report was made with isokit {version('isokit')}, from cited numbers."
    benchmarks = [*map(registry.find, results.benchmark.unique())]
    titles = (
        f"{own.title or own.name} ({own.citation})".removesuffix(" ()")
        if own.name != registry.CUSTOM
        else "our own data"
        for own in benchmarks
    )
    problems = len(results.drop_duplicates(["benchmark", "task", "problem"]))
    ways = listed(map(_DECIDERS.get, results.decided_by.dropna()))
    failed = (results.status == "failed").sum()
    sentences = [
        f"We evaluated {some_models(results)} on {counted(problems, 'problem')} of "
        f"{listed(titles)}, with isokit {version('isokit')}.",
        *caveats(results),
        f"Replies were scored {ways or 'in no way yet'}, and one that declines to answer counts as "
        f"wrong. Failed calls ({failed:,}) are left out. So are replies that were unread, cut off "
        f"or blocked ({results.score.isna().sum() - failed:,}), and intervals and tests hold "
        "whichever way those fall. Repeats are averaged within a problem, accuracies have 95% "
        "Wilson intervals, and a paired difference has Bonett and Price's 95% interval and an "
        "exact McNemar test under Holm's correction.",
        *([_VARIED] if results.variant.nunique() > 1 else []),
        *([_CORRECTED] if "score_blind" in results else []),
        *(own.about for own in benchmarks if own.about),
    ]
    return " ".join(sentences)


def full_methods(plans: list, results: DataFrame) -> str:
    """With the versions of the data, the prompts, the models and the scorers."""
    runs: Any = defaultdict(list)
    for plan in plans:
        runs[plan.model, digest(plan.setup.get("model"))].append(plan)
    sentences = [short_methods(results)]
    places = results.groupby(["model", "benchmark", "task", "method"]).indices
    for own in runs.values():
        trials = results.take(sorted({place for plan in own for place in places[plan.group]}))
        sentences += dict.fromkeys(_run(own, trials))
    sentences += dict.fromkeys(plan.known_method.about for plan in plans)
    return " ".join(filter(None, sentences))
