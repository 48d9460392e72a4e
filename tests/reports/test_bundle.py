"""Tables, figures and the report: text stays text, and no label covers another."""

import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import need
from frames import trials
from hypothesis import given
from hypothesis import strategies as st
from legible import faults, written_figures
from loopback import Loopback, Raw
from PIL import Image
from problems import THOROUGH

import isokit
from isokit import figures, scorers
from isokit.benchmarks.isobench.generators import GENERATOR_VERSION
from isokit.benchmarks.isobench.paper import cited, table1
from isokit.benchmarks.isobench.tasks import TASKS
from isokit.reports import formats

NAMES = ["a_b&c%", '=1+1,"x"', "<img src=x onerror=document.title=1>", "x[$\\frac{$ ~^#|* 模型 é"]
CLASSES = [] if THOROUGH else ["class_1", "class_3"]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Both benchmarks and every table, under names that mean something in each format."""
    folder = tmp_path_factory.mktemp("bundle")
    with Loopback(
        lambda call: "true" if call.body["model"] == "j" else r"=SUM(1) \boxed{yes}"
    ) as server:
        usual = {"base_url": server.url, "output_dir": folder, "max_samples": 2}
        tasks = [] if THOROUGH else ["math_parity", "graph_connectivity"]  # none named means all
        isokit.run(models=NAMES, tasks=tasks, views="all", methods="direct combination", **usual)
        isokit.run(
            tasks=CLASSES,
            models=NAMES[:1],
            benchmark="visreason",
            methods=["cot", "nocot"],
            judge_model="j",
            **usual,
        )
    report = isokit.Report(isokit.Settings(output_dir=folder, paper=True, radar_plots=False))
    report.write_tables()
    report.drawn = written_figures(report)
    return report


def test_the_latex_tables_compile_and_fit_the_page(written):
    line = [need("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "report.tex"]
    done = subprocess.run(
        line, cwd=written.folder, capture_output=True, text=True, errors="replace"
    )
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull" not in done.stdout and "too large" not in done.stdout
    text = subprocess.check_output(
        [need("pdftotext"), written.folder / "report.pdf", "-"], text=True
    )
    assert "b&c%" in text and text.count("Table ") >= len(written.tables) >= 10


def test_a_latex_table_needs_only_booktabs(written):
    tables = "".join(table.to_latex() for table in list(written.tables.values())[:3])
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("one.tex").write_text(start + tables + r"\end{document}")
    line = [need("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "one.tex"]
    assert subprocess.run(line, capture_output=True).returncode == 0


def test_no_exported_cell_is_a_formula(written):
    files = list(written.folder.parent.rglob("*.csv"))
    cells = {c for f in files for row in csv.reader(io.StringIO(f.read_text())) for c in row}
    assert len(files) > 15 and "'" + NAMES[1] in cells
    for cell in cells:
        if cell.startswith(("=", "+", "-", "@")):
            float(cell.removesuffix("%"))


def test_negative_numbers_stay_numbers():
    frame = pd.DataFrame({"x": [-1.5, "-7.3%", -1e-9, "-2+3", "@a", "\t=1", " =1", "a\r=1"]})
    cells = [row[0] for row in csv.reader(io.StringIO(formats.to_csv(frame), newline=""))]
    assert cells[1:] == ["-1.5", "-7.3%", "-1e-09", "'-2+3", "'@a", "'\t=1", "' =1", "a\n=1"]


@given(st.text())
def test_any_name_stays_in_its_markdown_cell(name):
    shown = pd.DataFrame({"Model": [name], "Score": ["1.0"]})
    row = isokit.Table("", shown, shown).to_markdown().splitlines()[-1]
    assert row.replace("\\\\", "").replace("\\|", "").count("|") == 3 and "<" not in row


@pytest.mark.browser
def test_the_html_report_stands_alone_and_runs_nothing(written):
    from playwright.sync_api import sync_playwright

    alone = Path(shutil.copy(written.folder / "report.html", "alone.html")).absolute()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=need("chromium")).new_page()
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(alone.as_uri())
        widths = page.eval_on_selector_all("img", "images => images.map(i => i.naturalWidth)")
        assert len(widths) > len(written.drawn) and all(widths), "the figures, and the pairs'"
        assert page.title() == "isokit report" and fetched == [alone.as_uri()]
        assert all(name in page.text_content("body") for name in NAMES)


def test_each_figure_is_a_png_at_300_dpi_and_a_pdf(written):
    assert {"forest", "heat_map", "outcomes", "paper_radars", "contrasts"} < {*written.drawn}
    for path in (written.folder / "figures").glob("*.png"):
        assert Image.open(path).info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_the_methods_name_the_data_prompts_models_and_scorers(written):
    for part in (
        f"generator {GENERATOR_VERSION} (seed 0, level 1)",
        "short templates (version ",
        "reported as served-1",
    ):
        assert part in written.methods
    for part in (
        "generated sample in VisReason's format",
        f"scorer {scorers.VERSION}",
        "protocol corrected",
        "reader or judge j",
    ):
        assert part in written.methods
    assert any("own wording" in notice for notice in written.notices)


def test_a_table_or_figure_of_the_sample_says_so_by_itself(written):
    assert "not the benchmark" in (written.folder / "tables/visreason_models.tex").read_text()
    assert "generated" not in (written.folder / "tables/paper_table1.tex").read_text()
    line = [need("pdftotext"), written.folder / "figures/visreason_classes.pdf", "-"]
    text = " ".join(subprocess.check_output(line, text=True).split())
    assert "not the benchmark" in text and "corrected protocol" in text


def test_the_bundle_is_rebuilt_from_the_store_alone(written, report):
    shutil.copytree(written.folder.parent / "_store", "out/_store")
    again = report(paper=True)
    for file in (written.folder / "tables").glob("*.*"):
        assert (again.folder / "tables" / file.name).read_bytes() == file.read_bytes()


def test_a_table_that_no_longer_applies_is_removed_but_the_users_file_stays(run, report):
    run()
    Path(report(paper=True).folder, "tables/mine.tex").touch()
    names = {path.name for path in (report(paper=False).folder / "tables").iterdir()}
    assert "mine.tex" in names and "paper_table1.tex" not in names


def test_a_reference_tools_radar_is_drawn_again_only_if_its_data_or_its_file_has_changed(
    run, report
):
    def drawn():
        return {name for name in written_figures(report()) if name.startswith("m_")}

    run()
    assert drawn() == {"m_detailed_radar", "m_macro_radar"}
    run(models=["another"])
    assert not drawn()
    Path("out/m/m_macro_radar.png").unlink()
    assert drawn() == {"m_macro_radar"}


def every_task(*models):
    return pd.concat(
        trials(model, task, **{spec.text_view: [1, 1], "image": [1, task != "puzzle"]}).assign(
            domain=spec.domain, redrawn=False, primary=True
        )
        for model in models
        for task, spec in TASKS.items()
    )


def test_the_papers_numbers_are_cited_unchanged_and_ours_are_marked(shared):
    for name in ("table1", "methods"):
        assert cited(name).reset_index().equals(pd.read_csv(shared / f"isobench/paper/{name}.csv"))
    table = table1(every_task("m"))
    shown = table.shown.set_index(["domain", "representation"])
    assert shown.loc["Average", "GPT-4 Turbo"].tolist() == ["50.2", "68.9", "18.7"]
    assert shown.loc["Average", "m †‡"].tolist() == ["93.8", "100.0", "6.2"]
    assert any("other prompts" in note for note in table.data.attrs["caveats"])


def test_a_missing_side_gives_the_paper_table_no_gap():
    results = every_task("m").query("not (task == 'physics' and view == 'image')")
    assert table1(results).shown.iloc[-1]["m †‡"] == ""


LONG = [f"local/some-laboratory/A-Very-Long-Vision-Model-Name-{n}B-Instruct-2026" for n in range(5)]


@pytest.mark.parametrize("models", [1, 3, 4, 5] if THOROUGH else [4])
@pytest.mark.parametrize("count", [1, 3, 4, 7, 10] if THOROUGH else [4, 7, 10])
def test_no_label_of_a_radar_overlaps_another_or_the_plot(count, models):
    gaps = isokit.gap_table(every_task(*LONG[:models]))
    gaps = gaps[gaps.group.isin(list(TASKS)[-count:])]
    assert faults(figures.model_radar(gaps[gaps.model == LONG[0]])) == []
    assert faults(figures.comparison_radar(gaps)) == []


def test_no_label_of_any_other_figure_overlaps(written):
    results = every_task(*LONG[:2])
    domains = isokit.gap_table(results, "domain")
    for figure in (
        figures.model_radar(domains[domains.model == LONG[0]]),
        figures.comparison_radar(domains),
        figures.paper_radars(table1(results).data),
        figures.forest(isokit.gap_table(results)),
        figures.heat_map(isokit.accuracy_table(results)),
        figures.outcomes(results),
        figures.classes(isokit.class_table(written.results)),
        figures.cot_against_nocot(written.results),
        figures.boxes(written.results.dropna(subset="convention").head(4)),
    ):
        assert faults(figure) == []


def test_a_missing_side_is_not_drawn_at_the_centre():
    figure = figures.model_radar(isokit.gap_table(trials(latex=[1], image=["failed"])))
    image = next(line for line in figure.axes[0].lines if line.get_linestyle() == "--")
    assert np.isnan(image.get_xydata()).all()


THIN_RUNS = {
    "all failed": (Raw(400), {}),
    "one side failed": (lambda call: Raw(400) if call.images else "even", {"views": "all"}),
    "image only": ("even", {"modalities": "image"}),
    "no direct method": ("even", {"methods": "scratchpad"}),
    "visreason failed": (
        Raw(400),
        {"benchmark": "visreason", "tasks": CLASSES, "methods": "cot nocot"},
    ),
    "visreason unjudged": (r"\boxed{kitten}", {"benchmark": "visreason", "tasks": ["class_3"]}),
    "no view": ("x", {"tasks": [isokit.Task("t", [isokit.Problem("p", "What?", "x")])]}),
}


@pytest.mark.parametrize("name", THIN_RUNS)
def test_a_run_with_little_in_it_is_reported_with_blanks(run, server, report, name):
    server.respond, settings = THIN_RUNS[name]
    run(**settings, models=["a", "b"], max_samples=1, judge_model="none")
    made = report(radar_plots=name == "one side failed")
    drawn = written_figures(made)
    assert {name: found for name in drawn if (found := faults(drawn[name]))} == {}
    assert all(len(table) for table in made.tables.values())
    assert not {"gaps", "forest"} & {*made.tables, *drawn}, "nothing is paired"
    text = made.summary() + made.methods + "".join(t.to_markdown() for t in made.tables.values())
    assert not re.search(r"\b(nan|NaN|None)\b", text)
    assert not any("NaN" in path.read_text() for path in Path("out").glob("*/*.json"))
