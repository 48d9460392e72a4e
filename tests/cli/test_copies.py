"""`isokit run` and the notebooks that `isokit init` copied out."""

import shutil
from pathlib import Path

import nbformat
import pytest
from conftest import ROOT

import isokit
from isokit.cli import main
from isokit.cli.copies import copy_out, notebook_for

COPY = Path("notebooks/03_aggregation.ipynb")
SECOND_MODEL = 'isokit.infer(settings.model_copy(update={"models": ["added"]}))'


def edit(path, change):
    notebook = nbformat.read(path, 4)
    change(notebook.cells)
    nbformat.write(notebook, path)


@pytest.fixture
def study(server):
    assert main(["init", "."]) == 0
    Path("run.yaml").write_text(
        f"models: [m]\nbase_url: {server.url}\ntasks: [math_parity]\nmax_samples: 2\n"
        "radar_plots: false\n"
    )


def test_a_cell_added_to_a_copy_puts_its_table_into_the_bundle(study, capsys, report):
    cell = 'report.add("lengths", results.reply.str.len().groupby(results.view).mean())'
    edit(COPY, lambda cells: cells.append(nbformat.v4.new_code_cell(cell)))
    assert main(["run", "run.yaml"]) == 0
    assert f"Running your edited {COPY}." in capsys.readouterr().out
    bundle = Path("results/run/bundle")
    assert (bundle / "tables/lengths.csv").read_text() == "view,reply\nimage,12.0\nlatex,12.0\n"
    page = (bundle / "report.html").read_text()
    assert page.index("The gap between") < page.index(">Lengths<")

    COPY.unlink()
    assert main(["run", "run.yaml"]) == 0
    assert "edited" not in capsys.readouterr().out and not (bundle / "tables/lengths.csv").exists()

    # The notebooks make the same parts as a script does.
    shutil.copytree("results/run/_store", "out/_store")
    report(radar_plots=False).write_figures()
    for file in ("report.html", "report.tex"):
        assert Path("out/bundle", file).read_text() == (bundle / file).read_text()


def test_only_an_edit_of_a_cell_makes_a_copy_run(study, released):
    def used():
        return notebook_for(COPY.stem)

    def as_if_run(cells):
        cells[2].execution_count = 1
        cells.append(nbformat.v4.new_code_cell(""))

    edit(COPY, as_if_run)
    assert used() == ROOT / COPY
    copy_out(released / COPY, COPY)  # an earlier version's, which nobody has edited
    assert used() == ROOT / COPY
    edit(COPY, lambda cells: cells.append(nbformat.v4.new_code_cell("1")))
    assert used() == COPY
    COPY.write_text(COPY.read_text()[:500])
    with pytest.raises(isokit.InputError, match="not a whole notebook"):
        used()


def test_a_model_that_a_copy_of_01_adds_is_scored_too(study):
    def add_a_model(cells):
        cells.append(nbformat.v4.new_code_cell(SECOND_MODEL))

    edit(COPY.with_name("01_inference.ipynb"), add_a_model)
    assert main(["run", "run.yaml", "-p", "figures", "false"]) == 0
    scores = isokit.load_results("results/run").groupby("model").score.count()
    assert scores.to_dict() == {"m": 4, "added": 4}
