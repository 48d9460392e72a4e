"""What IsoBench adds to a report: the paper's tables, the radars, and its data's known flaws."""

from __future__ import annotations

from collections.abc import Iterator

from isokit.benchmarks.isobench import radars
from isokit.benchmarks.isobench.paper import paper_tables
from isokit.files import safe_name
from isokit.reports.figures import Drawing
from isokit.reports.gaps import gap_table
from isokit.reports.report import Report
from isokit.reports.table import Table
from isokit.runs.plans import Plan

FLAWS = {
    "puzzle": "most published labels are not the best move, so a low score says little",
    "winner_id": "146 of the 257 published games are unfinished, so no view fixes their label",
    "math_breakpoint": "the published formulas have small jumps from rounding, which no plot shows",
}


def _published(report: Report) -> list[Plan]:
    """Only runs on IsoBench's own problems stand beside the paper's numbers."""
    return [p for p in report.plans if p.benchmark == "isobench" and "generated" not in p.caveats]


def tables(report: Report) -> dict[str, Table]:
    published = _published(report)
    return (
        paper_tables(report.stored.of_plans(published))
        if published or report.settings.paper
        else {}
    )


def figures(report: Report) -> Iterator[Drawing]:
    """The paper's radars, and IsoBench-Eval's four plots in the places where it puts them."""
    if paper := tables(report).get("paper_table1"):
        yield Drawing("paper_radars", radars.paper_radars, paper.data)
    direct = [
        plan for plan in report.plans if (plan.benchmark, plan.method) == ("isobench", "direct")
    ]
    folders = {plan.model: plan.folder for plan in direct}
    for by, kind in (("task", "detailed"), ("domain", "macro")) if direct else ():
        gaps = gap_table(report.stored.of_plans(direct), by)[["model", "group", "text", "image"]]
        yield Drawing(kind, radars.comparison_radar, gaps, f"models_{kind}_comparison_radar.png")
        for model, rows in gaps.groupby("model"):
            place = f"{folders[model]}/{safe_name(model)}_{kind}_radar.png"
            yield Drawing(kind, radars.model_radar, rows.reset_index(drop=True), place)


def notices(report: Report) -> Iterator[str]:
    if any(plan.benchmark == "isobench" and "story" in plan.view for plan in report.plans):
        yield "The story view is isokit's own wording. The paper's is not published."
    yield from (
        f"{plan.task}: {FLAWS[plan.task]}." for plan in _published(report) if plan.task in FLAWS
    )
