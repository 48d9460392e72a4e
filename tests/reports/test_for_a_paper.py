"""Figures and tables in the paper style, in a two-column LaTeX paper."""

import random
import re
import subprocess
import zlib
from pathlib import Path

import pytest
from conftest import need
from legible import faults, texts, words, written_figures
from problems import THOROUGH

import isokit

FIGURES = ("forest", "heat_map", "outcomes", "checkpoints", "contrasts")
TABLES = ("gaps_by_domain", "contrasts", "checkpoints")
TASKS = ["math_parity", "math_convexity", "graph_connectivity"]
PAPER = r"""\documentclass[twocolumn]{article}
\usepackage[textwidth=6.75in,columnsep=0.25in,textheight=9in]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
\input{methods_short.tex} See Table~\ref{tab:contrasts}.
%s
\end{document}
"""
FIGURE = r"""\begin{figure}[htbp]\includegraphics{figures/%s.pdf}
\caption[A figure]{\input{figures/%s.caption.tex}}\end{figure}"""


def guess(call):
    luck = random.Random(zlib.crc32(str(call.body).encode()))
    options = re.findall("even|odd|convex|concave|yes|no", call.text)
    return rf"\boxed{{{luck.choice(options)}}}"


@pytest.mark.parametrize("count", [2, 12] if THOROUGH else [12])
def test_a_two_column_paper_takes_them_as_they_are(run, server, report, count):
    server.respond = guess
    models = [
        {"model": f"m{n}", "name": f"Some-VL-8B-step-{n}00", "tags": {"step": 100 * n}}
        for n in range(1, count + 1)
    ]
    run(models=models, tasks=TASKS, max_samples=6)
    contrasts = [{"a": {"modality": "text"}, "b": {"modality": "image"}}]
    made = report(figure_style="paper", contrasts=contrasts, radar_plots=False)
    made.write_figures()
    parts = [FIGURE % (name, name) for name in FIGURES]
    parts += [rf"\input{{tables/{name}.tex}}" for name in TABLES]
    (made.folder / "paper.tex").write_text(PAPER % "\n".join(parts))
    for _ in range(2):
        line = [need("pdflatex"), "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
        done = subprocess.run(line, cwd=made.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall("Overfull.*|Float too large.*|.*undefined.*", done.stdout)
    for name in FIGURES:
        pdf = made.folder / f"figures/{name}.pdf"
        assert "size:       234 x" in subprocess.check_output([need("pdfinfo"), pdf], text=True)
        fonts = subprocess.check_output([need("pdffonts"), pdf], text=True).splitlines()[2:]
        assert fonts and all("Type 3" not in font and font.split()[-5] == "yes" for font in fonts)
    assert 4 <= len(re.findall(r"\.( |$)", Path(made.folder / "methods_short.md").read_text())) <= 8


def test_text_is_eight_points_and_a_model_keeps_its_colour_and_label(run, server, report):
    server.respond = guess
    results = run(models=["a", "b", "c"], tasks=TASKS[:2])
    look = {"labels": {"c": "Ours"}, "colours": {"c": "#123456"}, "model_order": ["c"]}
    with report(figure_style="paper", **look).look:
        every, some = (
            isokit.figures.checkpoints(
                isokit.checkpoint_table(results.assign(tag_step=results.model.map(ord)))
            ),
            isokit.figures.forest(isokit.gap_table(results[results.model != "a"])),
        )
    for figure in (every, some):
        assert {text.get_fontsize() for text in texts(figure)} == {8}
        assert figure.get_figwidth() == 3.25
    assert "Ours" in words(some)
    assert "#123456" in [line.get_color() for axes in some.axes for line in axes.lines]
    assert "generated problems" in some.get_label() and some._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("count", [3, 12] if THOROUGH else [3])
def test_long_names_print_over_nothing(run, server, report, count):
    server.respond = guess
    name = "some-laboratory/Some-VL-72B-Instruct-sft-lr1e-5-step-{}00".format
    models = [{"model": f"m{n}", "name": name(n)} for n in range(1, count + 1)]
    run(models=models, tasks=TASKS[:2], methods="direct dropped")
    contrasts = [{"a": {"modality": "text"}, "b": {"modality": "image", "method": "direct"}}]
    values = {"baseline": name(1), "contrasts": contrasts, "radar_plots": False}
    made = report(figure_style="paper", labels={name(2): "Ours"}, **values)
    figures = written_figures(made)
    assert {name: found for name in figures if (found := faults(figures[name]))} == {}
    assert max(figure.get_figheight() for figure in figures.values()) < 8.5
    assert any("Ours" in words(figure) for name, figure in figures.items() if "forest" in name)
    assert "Ours" in made.tables["gaps"].to_latex() and name(2) not in made.tables["gaps"].to_text()
