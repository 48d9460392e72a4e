"""What IsoBench adds to a report: the paper's tables, the radars, and its data's known flaws."""

from collections.abc import Iterator
from typing import Any

from isokit.benchmarks.isobench import paper, radars
from isokit.core import PAGE
from isokit.files import safe_name
from isokit.reports.figures import Drawing
from isokit.reports.gaps import gap_table
from isokit.reports.pairing import caveats

FLAWS = {
    "puzzle": "most published labels are not the best move, so a low score says little",
    "winner_id": "146 of the 257 published games are unfinished, so no view fixes their label",
    "math_breakpoint": "the published formulas have small jumps from rounding, which no plot shows",
}


def _published(report: Any) -> Any:
    """Only runs on IsoBench's own problems stand beside the paper's numbers."""
    plans = [p for p in report.plans if p.benchmark == "isobench" and "generated" not in p.caveats]
    trials = report.stored.of_plans(plans)
    return trials[trials.index.isin(report.results.index) & (trials.view != PAGE)]


def tables(report: Any) -> dict:
    if len(trials := _published(report)) or report.settings.paper:
        return {"paper_table1": paper.table1(trials), "paper_methods": paper.methods(trials)}
    return {}


def figures(report: Any) -> Iterator:
    """The paper's radars, and IsoBench-Eval's four plots in the places where it puts them."""
    if len(trials := _published(report)) or report.settings.paper:
        scores = radars.by_domain(paper.table1(trials).data)
        yield Drawing("paper_radars", radars.model_radar, scores)
    trials = report.results.query(
        "benchmark == 'isobench' and method == 'direct' and view != @PAGE"
    )
    folders = {plan.model: plan.folder for plan in report.plans if plan.benchmark == "isobench"}
    notes = {model: caveats(own) for model, own in trials.groupby("model")}
    for by, kind in {"task": "detailed", "domain": "macro"}.items() if notes else ():
        gaps = gap_table(trials, by)[["model", "group", "text", "image"]]
        yield Drawing(kind, radars.comparison_radar, gaps, f"models_{kind}_comparison_radar.png")
        for number, (model, rows) in enumerate(gaps.groupby("model")):
            rows.attrs = {"caveats": notes[model]}
            place = f"{folders[model]}/{safe_name(model)}_{kind}_radar.png"
            yield Drawing(f"{kind}_{number}", radars.model_radar, rows, place)


def notices(report: Any) -> Iterator:
    if any(plan.benchmark == "isobench" and "story" in plan.view for plan in report.plans):
        yield "The story view is isokit's own wording. The paper's is not published."
    for task in sorted({*_published(report).task} & {*FLAWS}):
        yield f"{task}: {FLAWS[task]}."
