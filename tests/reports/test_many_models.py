"""One report of many models, and of every method."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import need, solve, sums
from frames import trials
from legible import faults, words
from loopback import Raw, Said

import isokit
from isokit import figures, tables
from isokit.benchmarks.isobench.paper import table1
from isokit.benchmarks.isobench.tasks import TASKS

NAMES = [
    "m (long)",
    "m (short)",
    *(f"local/some-laboratory/A-Very-Long-Vision-Model-Name-{n}B-Instruct-2026" for n in range(10)),
    *(f"checkpoint-{n}000" for n in range(21)),
]


def sweep(count, tasks=("math_parity", "graph_maxflow", "puzzle"), size=12):
    """The first model is always right, and every call of the second failed."""
    rng = np.random.default_rng(0)

    def scores(place, share):
        return [[1] * size, ["failed"] * size, (rng.random(size) < share).tolist()][min(place, 2)]

    return pd.concat(
        [
            trials(
                model, task, **{TASKS[task].text_view: scores(n, 0.8), "image": scores(n, 0.5)}
            ).assign(domain=TASKS[task].domain, redrawn=False, primary=True)
            for n, model in enumerate(NAMES[:count])
            for task in tasks
        ],
        ignore_index=True,
    )


@pytest.fixture(scope="module")
def many():
    return sweep(33)


def test_each_of_many_models_has_a_named_row_and_no_label_overlaps(many):
    results = many[many.model.isin(NAMES[:12])]
    for figure in (
        figures.forest(isokit.gap_table(results)),
        figures.heat_map(isokit.accuracy_table(results)),
        figures.outcomes(results),
    ):
        shown = " ".join(words(figure))
        assert faults(figure) == [] and all(name in shown for name in NAMES[2:12])


def test_a_dot_stands_in_its_own_models_row(many):
    gaps = isokit.gap_table(many[many.model.isin(NAMES[:6])], "all")
    (axes,) = figures.forest(gaps).axes
    names = [text.get_text().replace("\n", "") for text in axes.get_yticklabels()]
    drawn = {names[int(y)]: x / 100 for x, y in axes.lines[0].get_xydata() if x == x}
    assert drawn == pytest.approx(gaps.set_index("model").gap.dropna().to_dict())


def test_pages_hold_every_model_once(many, run, report):
    run()
    made = report(figure_style="paper")
    with made.look:
        pages = isokit.Drawing("forest", figures.forest, isokit.gap_table(many, "all")).pages([])
        tall = figures.forest(isokit.gap_table(many, "all")).get_figheight()
    shown = [
        text.get_text().replace("\n", "")
        for page in pages
        for text in page.axes[0].get_yticklabels()
    ]
    assert tall > 8.5 > max(page.get_figheight() for page in pages)
    assert sorted(shown) == sorted(NAMES)
    made.add("forest", figures.forest, isokit.gap_table(many, "all"))
    assert (made.folder / f"figures/forest_page{len(pages)}.pdf").exists()


def test_many_models_are_shown_against_the_leader(run, server, report):
    server.respond = lambda call: solve(call) if call.body["model"] == "c" else "0.5"
    run(models=[*"abcde"], tasks=[sums(6)], max_samples=None, judge_model="none")
    table = report().tables["models"]
    assert table.data[["a", "b", "difference"]].values.tolist() == [[m, "c", -0.5] for m in "abde"]
    assert "flatters" in table.to_markdown() and table.data.p_holm.tolist() == [1] * 4


def test_wide_and_long_latex_tables_break_and_stay_legible(many):
    models = isokit.compare_models(many, baseline=NAMES[2])
    made = {
        "gaps": tables.gaps(many),
        "models": isokit.Table.of_shares(
            "Models", models.drop(columns="model"), also=["score_a", "score_b"]
        ),
        "paper": table1(many),
    }
    long = tables.accuracy(trials(**{f"view{n}": [1] for n in range(150)}))
    start = (
        r"\documentclass{article}\usepackage[margin=15mm]{geometry}\usepackage{booktabs,graphicx}"
    )
    body = r"\clearpage".join(table.to_latex() for table in (*made.values(), long))
    measured = body.replace(r"\ifdefined", r"\typeout{WIDTH \the\wd0}\ifdefined")
    Path("t.tex").write_text(rf"{start}\begin{{document}}{measured}\end{{document}}")
    line = [need("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "t.tex"]
    log = subprocess.check_output(line, text=True, errors="replace")
    assert "Overfull" not in log and "too large" not in log
    assert max(map(float, re.findall(r"WIDTH ([\d.]+)", log))) < 529 / 0.7  # points in a line
    text = subprocess.check_output([need("pdftotext"), "t.pdf", "-"], text=True)
    assert {*re.findall(r"view(\d+)", text)} == {*map(str, range(150))}
    assert all(name in text for name in (NAMES[0], *NAMES[12:])) and "9B-Instruct-2026" in text


def test_the_troubles_of_many_models_are_summed_and_checkpoints_stand_in_order(run, server, report):
    models = [f"step-{n}" for n in (5, 20, 100, 1000, 3000)]
    server.respond = lambda call: Raw(400) if call.body["model"] == "step-5" else Said("so", True)
    run(models=models, max_samples=1, modalities="text")
    made = report()
    assert made.tables["accuracy"].data.model.tolist() == models
    cut_off, failed = made.findings
    assert "4 replies of 4 models cut off" in cut_off
    assert "1 call of step-5 (1 bad_request)" in failed


def test_controls_and_transcriptions_change_no_gap_and_levels_are_said_to_be_pooled(
    run, server, report
):
    server.respond = "yes"
    usual = {
        "tasks": "graph_connectivity",
        "level": [1, 2],
        "max_samples": 1,
        "judge_model": "none",
    }
    run(**usual)
    before = report().tables["gaps"].data, Path("out/m/evaluation_summary.json").read_text()
    run(**usual, methods="direct blind typeset transcribe", variants="rendering:dark")
    made = report()
    assert made.tables["gaps"].data.equals(before[0])
    assert Path("out/m/evaluation_summary.json").read_text() == before[1]
    assert {*made.tables["accuracy"].data.method} == {"direct", "blind", "typeset"}
    note = "The problems are of the levels 1, 2."
    assert note in made.tables["gaps"].notes
    assert note in before[1] and note in made.methods


def test_the_flaws_of_published_labels_are_not_told_of_generated_ones(run, report, shared):
    def told(**data):
        run(tasks="puzzle", modalities="text", max_samples=1, **data)
        return any("published labels are not the best move" in n for n in report().notices)

    assert told(data=shared / "isobench/rows") and not told()
