"""A bundle keeps its settings, and never shows old numbers as current ones."""

import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from conftest import ROOT, command
from jupyter_client.manager import start_new_kernel
from legible import faults, words
from pairs import run_pairs
from PIL import Image

import isokit
from isokit.reports.results import Results
from isokit.runs.store import Store
from isokit.widgets.reviews import review

PAGE, BANNER = Path("out/bundle/report.html"), "out of date"


def bundle(folder="out"):
    files = Path(folder, "bundle").glob("[tf]*/*")
    return {path.name: path.read_bytes() for path in files}


def test_aggregate_and_report_keep_a_papers_files_and_make_no_call(server):
    server.respond = lambda call: "1" if call.images or call.body["model"] == "a" else "2"
    Image.new("RGB", (30, 30)).save("p.png")
    rows = [f"Which is {n}?,1,p.png,Words,{'xy'[n % 2]}" for n in range(4)]
    Path("q.csv").write_text("\n".join(["question,answer,image,text_words,subject", *rows]))
    values = {"models": ["a", "b"], "base_url": server.url, "data": "q.csv", "output_dir": "out"}
    values |= {
        "figure_style": "paper",
        "labels": {"a": "Ours"},
        "baseline": "b",
        "group_by": "subject",
    }
    Path("p.yaml").write_text(json.dumps(values))
    assert command("run", "p.yaml").returncode == 0
    before, calls = bundle(), len(server.calls)
    assert {"forest.caption.tex", "gaps_by_meta_subject.tex", "contrasts.pdf"} <= before.keys()
    assert (
        b"Ours" in before["gaps.tex"] and Image.open("out/bundle/figures/forest.png").width == 975
    )

    assert command("aggregate", "--output-dir", "out").returncode == 0
    assert bundle() == before
    Path("p.yaml").write_text(json.dumps(values | {"figure_width": 5, "temperature": 1}))
    assert command("report", "p.yaml").returncode == 0
    assert bundle().keys() == before.keys() and len(server.calls) == calls
    assert Image.open("out/bundle/figures/forest.png").width == 1500


@pytest.fixture
def kernel():
    """Runs cells in a real kernel, and returns what they print."""
    manager, client = start_new_kernel()

    def execute(*cells):
        printed = []
        for cell in cells:
            reply = client.execute_interactive(
                cell, output_hook=lambda message: printed.append(message["content"].get("text", ""))
            )
            assert reply["content"]["status"] == "ok", reply["content"].get("evalue")
        return "".join(printed)

    yield execute
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def cells(name):
    notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4)
    code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    return [source.replace("results/quickstart", "out") for source in code]


def overrule():
    """One of steady's four wrong replies to an image is right after all."""
    stored = Results(Store("out"))
    wrong = stored.frame.query("view == 'image' and score == 0")
    review(stored, "overrule", wrong.index[:1], score=1)


def image_accuracy():
    return pd.read_csv("out/bundle/tables/gaps.csv").image[0] * 7


def test_after_an_overrule_no_cell_passes_old_numbers_off_as_current(server, kernel):
    run_pairs(server, models=["steady"])
    figures = cells("04_figures")
    (forest,) = (cell for cell in figures if "figures.forest" in cell)
    kernel(*figures)
    assert BANNER not in PAGE.read_text() and image_accuracy() == pytest.approx(3)

    overrule()
    kernel(forest)
    assert BANNER in PAGE.read_text()

    assert command("aggregate", "--output-dir", "out").returncode == 0
    current, page = bundle(), PAGE.read_text()
    assert BANNER not in page and image_accuracy() == pytest.approx(4)
    assert "not saved" in kernel(forest, figures[-1])
    assert bundle() == current and PAGE.read_text() == page

    overrule()
    kernel(*cells("03_aggregation"))
    page = PAGE.read_text()
    assert BANNER not in page and image_accuracy() == pytest.approx(5)
    assert bundle().keys() == current.keys() and bundle()["forest.pdf"] != current["forest.pdf"]
    assert page.count('class="figure"') == 3


def test_the_papers_radars_are_legible_in_one_column_and_when_resized(report):
    made = report(paper=True, figure_style="paper", labels={"PaLM-2": "Theirs"})
    table = made.tables["paper_table1"].data
    with made.look:
        narrow = isokit.figures.paper_radars(table)
    assert narrow.get_figwidth() == 3.25 and not faults(narrow)
    assert "Theirs" in words(narrow) and "PaLM-2" not in words(narrow)
    usual = isokit.figures.paper_radars(table)
    usual.set_figwidth(5)
    assert not faults(usual) and "Fu et al." in usual.get_supxlabel()


def test_no_file_of_the_last_releases_bundle_outlives_its_results(server, code_of, report):
    values = {"models": ["m"], "base_url": server.url, "tasks": ["math_parity"], "max_samples": 2}
    code = f"""import isokit
isokit.run(**{values!r}, output_dir="out")
isokit.Report(isokit.Settings(output_dir="out")).write_tables()"""
    environment = os.environ | {"PYTHONPATH": str(code_of("841151a"))}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    assert "pairs.csv" in bundle()
    made = report()
    assert {Path(name).stem for name in bundle()} == {*made.tables, "trials"}
