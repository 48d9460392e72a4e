"""The methods paragraph: which data, prompts, models and scorers gave these numbers."""

from __future__ import annotations

import datetime
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import pandas as pd

from isokit.core import digest
from isokit.loaders.caveats import GENERATED, SAMPLE, caveats
from isokit.reports.cells import listed
from isokit.reports.notices import overruled, pooled
from isokit.reports.paper import CITATION
from isokit.runs.plans import Plan
from isokit.settings import several

_METHODS = {
    "blind": "The control blind asks the question with neither the image nor a text view.",
    "typeset": "The control typeset shows the text view as a picture.",
    "transcribe": "The method transcribe is scored on its transcription, and not on the task.",
    "rerendered": "The method rerendered shows the same problems in other drawings.",
}
_BENCHMARKS = {"isobench": f"IsoBench ({CITATION})", "visreason": "VisReason"}


def _data(sources: list[Mapping[str, Any]]) -> str:
    def one(source: Mapping[str, Any]) -> str:
        if "hub" in source:
            return f"{source['hub']} at revision {source['revision']}"
        if "generator" in source:
            level = f", level {listed(several(source['level']))}" if "level" in source else ""
            return f"isokit's generator {source['generator']} (seed {source['seed']}{level})"
        sample = "a generated sample, " if source.get("sample") else ""
        return f"{source.get('file', 'Python')} ({sample}SHA-256 {source['sha256'][:12]})"

    return listed(map(one, sources))


def _asked(plans: list[Plan], trials: pd.DataFrame) -> str:
    first = plans[0]
    problems = len(trials.drop_duplicates(["task", "problem"]))
    made = {GENERATED, SAMPLE} & {*caveats(plans)}
    kind = "generated problems in the style of" if made else "problems of"
    scope = (
        f"{problems:,} {kind} {_BENCHMARKS.get(first.benchmark, 'our own')}"
        f" (tasks: {listed(p.task for p in plans)}; views: {listed(p.view for p in plans)};"
        f" methods: {listed(p.method for p in plans)})"
    )
    if first.imported:
        files = digest(sorted({plan.setup["sha256"] for plan in plans}))[:12]
        return (
            f"The replies of {first.model} to {scope} were imported from the reference tool's logs "
            f"(SHA-256 {files}), with the prompts that are logged there."
        )
    identity = first.setup["model"]
    served = listed(trials["served_by"].dropna())
    about = [
        f"{identity.get('provider', 'custom')} model {identity.get('model', first.model)}",
        *[f"reported as {served}"] * bool(served),
        f"options {json.dumps(identity['options'])}"
        if identity.get("options")
        else "default options",
    ]
    prompts = [plan.setup["prompts"] for plan in plans]
    days = sorted(str(datetime.date.fromtimestamp(plan.time)) for plan in plans)
    as_given = ~trials["method"].isin(["typeset", "rerendered"])
    drawn = len(trials[trials["redrawn"] & as_given].drop_duplicates(["task", "problem"]))
    return (
        f"{first.model} ({'; '.join(about)}) was asked {scope}, with "
        f"{listed(p.repeats for p in plans)} trial(s) of each, in a run begun on {days[0]} with "
        f"isokit {listed(p.isokit for p in plans)}. The data came from "
        f"{_data([plan.setup['data'] for plan in plans])}. The prompts were "
        f"{'our own' if any(p['replaced'] for p in prompts) else 'isokit’s'} "
        f"{listed(p['style'] for p in prompts)} templates (version "
        f"{digest(sorted({p['version'] for p in prompts}))[:12]})."
        + f" The images of {drawn:,} problems were drawn by isokit."
        * bool(drawn)
    )


def _scored(trials: pd.DataFrame) -> str:
    counts = trials["decided_by"].value_counts()
    names = {"rule": "by rule", "log": "as logged", "person": "by a person"}
    names["model"] = f"by the model {listed(trials['helper'].dropna())}"
    ways = [f"{counts[way]:,} {names[way]}" for way in counts.index]
    scorers = listed(trials["scorer"].dropna()[lambda s: s != "log"])
    about = [
        f"{name} {value}"
        for name, value in (
            ("scorer version", scorers),
            ("protocol", listed(trials["protocol"].dropna())),
            ("box convention", listed(trials["convention"].dropna())),
        )
        if value
    ]
    return (
        f"Of {len(trials):,} trials, {trials['score'].isna().sum():,} are unscored"
        + f", and the others were scored: {listed(ways)}" * bool(ways)
        + f" ({'; '.join(about)})" * bool(about)
        + "."
    )


def methods_paragraph(plans: Sequence[Plan], results: pd.DataFrame) -> str:
    runs: dict[tuple[Any, ...], list[Plan]] = {}
    for plan in sorted(plans, key=lambda plan: plan.model):
        runs.setdefault((plan.model, plan.benchmark, digest(plan.setup.get("model"))), []).append(
            plan
        )
    sentences = [f"This report was made with isokit {version('isokit')}."]
    keys = pd.MultiIndex.from_frame(results[["model", "task", "method"]])
    for own in runs.values():
        trials = results[keys.isin([plan.group for plan in own])]
        sentences += [_asked(own, trials), _scored(trials), *overruled(trials)]
    if not plans:
        return f"{sentences[0]} Its numbers are cited from {CITATION}."
    sentences.append(
        "Repeats are averaged within a problem, and accuracies have 95% Wilson intervals."
    )
    sentences += pooled(results)
    sentences += [text for name, text in _METHODS.items() if (results["method"] == name).any()]
    if (results["method"] == "direct").any():
        sentences.append(
            "A gap is text minus image accuracy on the problems scored on both sides, with Bonett "
            "and Price's 95% interval and an exact McNemar test under Holm's correction."
        )
    if (results["benchmark"] == "visreason").any():
        sentences.append(
            "The VisReason score is the unweighted mean of its classes, with Price and Bonett's "
            "95% interval."
        )
    return " ".join(sentences)
