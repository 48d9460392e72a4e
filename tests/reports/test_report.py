"""`report.add`: what a cell adds is in the bundle, and nothing out of date is."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure

import isokit

TABLES, HTML = Path("out/bundle/tables"), Path("out/bundle/report.html")


def opened(section="own", **values):
    return isokit.Report(isokit.Settings(output_dir="out", **values), section)


def test_a_report_of_a_reference_tools_folder_writes_only_the_store_until_it_is_told_to(shared):
    (folder := Path("out/gpt")).mkdir(parents=True)
    shutil.copy(shared / "isobench/published/gpt-5-nano/chemistry.json", folder)
    report = opened()
    assert len(report.results) == 150 and "gaps" in report.tables and report.summary()
    written = [path.name for path in Path("out").rglob("*") if "_store" not in path.parts]
    assert written == ["gpt", "chemistry.json"]


def test_a_table_a_figure_and_a_function_join_the_report_with_its_caveats(run):
    run()
    report = opened()
    report.add("mine", pd.DataFrame({"name": ["<b>=1"], "share": [0.12345]}))
    (figure := Figure((3, 2))).subplots().plot([1, 2])
    for _ in range(2):
        report.add("line", figure)
    report.add("forest", isokit.figures.forest, isokit.gap_table(report.results))
    report.add("nothing", pd.DataFrame())
    assert (TABLES / "mine.csv").read_text() == "name,share\n<b>=1,0.12345\n"
    assert "generated problems" in (TABLES / "mine.tex").read_text()
    assert figure.get_supxlabel().count("This uses") == 1
    page = HTML.read_text()
    assert "&lt;b&gt;=1" in page and ">0.123<" in page and page.count("<img") == 2
    assert {path.stem for path in TABLES.iterdir()} == {"mine"}


def test_a_part_goes_when_its_cell_does_and_leaves_the_report_when_the_results_change(run):
    run()
    table = pd.DataFrame({"a": [1]})
    opened("mine").add("dropped_cell", table)
    opened("theirs").add("other_notebook", table)
    report = opened("mine")
    report.add("kept_cell", table)
    report.finish()
    assert {path.stem for path in TABLES.iterdir()} == {"other_notebook", "kept_cell"}
    run(max_samples=3)
    report = opened("mine")
    report.add("newer", table)
    assert "Newer" in HTML.read_text() and "Other notebook" not in HTML.read_text()
    report.finish()
    assert {path.stem for path in TABLES.iterdir()} == {"newer"}


@pytest.mark.parametrize(
    ("name", "part", "message"),
    [
        ("../up", pd.DataFrame({"a": [1]}), "cannot name a file"),
        (r"a}\input{b", pd.DataFrame({"a": [1]}), "cannot name a file"),
        ("trials", pd.DataFrame({"a": [1]}), "are taken"),
        ("words", "a text", "no DataFrame"),
        ("blank", lambda data: None, "must return its figure"),
        ("no_data", isokit.figures.forest, "function with its data"),
    ],
)
def test_what_cannot_be_added_is_refused(run, name, part, message):
    results = run()
    with pytest.raises(isokit.InputError, match=message):
        opened().add(name, part, *([results] if name == "blank" else []))
    assert not HTML.exists()
