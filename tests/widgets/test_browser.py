"""The data browser, and what the widgets leave where nobody can click."""

import json
from pathlib import Path

import ipywidgets as w
import nbformat
from conftest import write_lines
from lab import write_notebook
from pairs import HOSTILE, run_pairs, task
from screen import Screen

import isokit

OURS = "redrawn from the text"


def test_the_browser_shows_every_view_of_any_problem_of_both_benchmarks():
    browser = isokit.browse(max_samples=2)
    screen = Screen(browser.view)
    screen.click("Next")
    assert browser.problem == isokit.load_tasks(tasks=["math_parity"], max_samples=2)[0].problems[1]
    assert all(part in screen.html for part in ("<math", "<img", browser.problem.views["code"][0]))
    screen["Task"] = "graph_maxflow"
    screen.all(w.BoundedIntText)[0].value = 99
    assert browser.position == 1 and "lorries" in screen.text and OURS not in screen.text
    screen["Benchmark"] = "visreason"
    assert screen.html.count("<rect") == len(browser.problem.truth)


def test_the_lists_go_back_when_what_was_picked_cannot_be_loaded():
    Path("q.csv").write_text("question,answer\nWhat?,x\n")
    write_lines("data/math_parity.jsonl", [{"latex": "x^2", "code": "x**2", "label": "even"}])
    screen = Screen(isokit.browse(data="data").view)
    screen["Benchmark"] = "visreason"
    assert screen["Benchmark"] == "isobench" and 'class="wrong"' in screen.html
    screen["Data: generated, hub or a path"] = "nowhere"
    assert screen["Data: generated, hub or a path"] == "data" and "no such folder" in screen.text


def test_a_picture_that_stands_in_for_the_published_one_says_so(shared):
    browser = isokit.browse(data=shared / "isobench/rows", tasks=["graph_maxflow"], max_samples=1)
    assert OURS in browser.html()


def test_the_browser_fetches_no_image_from_the_web(server):
    Path("q.csv").write_text(f"question,answer,image\nWhat?,x,{server.root}/a.png\n")
    assert "on the web" in isokit.browse(data="q.csv").html() and not server.calls


def test_papermill_started_from_jupyterlab_gets_static_output_cheaply(server, monkeypatch):
    import papermill

    run_pairs(server, tasks=[task(HOSTILE, HOSTILE)])
    monkeypatch.setenv("JPY_SESSION_NAME", "some.ipynb")
    write_notebook(
        "n.ipynb",
        "import isokit, sys\nseed, output_dir = 4, 'results/quickstart'\n"
        "isokit.offer_folders(globals())\nisokit.form(globals())\nisokit.live('out')\n"
        "assert 'ipywidgets' not in sys.modules",
        "isokit.explore('out', outcome='text_only')",
        "isokit.browse(data='q.csv')",
    )
    Path("q.csv").write_text("question,answer\nWhat is $x^2$?,y\n")
    papermill.execute_notebook("n.ipynb", "done.ipynb", progress_bar=False)
    done = nbformat.read("done.ipynb", 4)
    (form, live), (explorer,), (browser,) = ([o.data for o in c.outputs] for c in done.cells)
    assert form["text/plain"] == "{'output_dir': 'results/quickstart', 'seed': 4}"
    assert "isokit.live('out')" in live["text/plain"]
    assert "sum number 1" in explorer["text/html"] and "<script" not in explorer["text/html"]
    assert "+28.6" in explorer["text/html"]
    assert "<msup>" in browser["text/html"] and "jupyter.widget" not in json.dumps(done)
