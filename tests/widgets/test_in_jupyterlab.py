"""The widgets in a real JupyterLab, in Chromium. One server serves all of these tests."""

import json
import threading
import time
from pathlib import Path

import psutil
import pytest
from conftest import need
from lab import PATIENCE, jupyterlab, press, until, write_notebook
from loopback import Raw
from pairs import HOSTILE, run_boxes, run_pairs, task
from playwright.sync_api import expect

import isokit
from isokit.runs.locks import runs_at_work
from isokit.runs.store import Store
from isokit.settings import read_params

pytestmark = pytest.mark.browser

# Controls and pictures that stick out of their widget, or that lie over one another.
MISFITS = """root => {
    const frame = root.getBoundingClientRect();
    const boxes = [...root.querySelectorAll("button, select, input, img, label")]
        .filter(e => e.offsetParent && !e.closest(".overview, .widget-checkbox"))
        .map(e => [e.textContent || e.placeholder || e.tagName, e.getBoundingClientRect()])
        .filter(([, b]) => b.width > 1);
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 2
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    return boxes.filter(([, a], n) => a.right > frame.right + 1
        || boxes.slice(0, n).some(([, b]) => meet(a, b))).map(([name]) => name.slice(0, 30));
}"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with jupyterlab(folder, need("chromium")) as lab:
        yield folder, lab


@pytest.fixture
def lab(served, monkeypatch):
    folder, lab = served
    monkeypatch.chdir(folder)
    yield lab
    lab.close_all()
    assert lab.outside == [] and lab.page.evaluate("window.ran") is None


@pytest.fixture
def held(server):
    """The server answers three calls, and holds the others until this is set."""
    go_on = threading.Event()
    server.respond = lambda _: (len(server.calls) <= 3 or go_on.wait(PATIENCE)) and "even"
    yield go_on
    go_on.set()


def enter(within, **values):
    for name, text in values.items():
        within.get_by_label(name, exact=True).fill(text)
        within.page.keyboard.press("Enter")


def start(form):
    press(form, "Estimate")
    press(form, "Run")


def write_form(name, server, **values):
    values = {
        "models": ["m"],
        "base_url": server.url,
        "data": "generated",
        "output_dir": name,
    } | values
    cell = "\n".join(f"{name} = {value!r}" for name, value in values.items())
    usual = "tasks, concurrency, figures, judge_model = ['math_parity'], 1, False, 'none'"
    write_notebook(f"{name}.ipynb", f"{cell}\n{usual}", "import isokit\nisokit.form(globals())")
    return f"{name}.ipynb"


def test_a_run_from_the_tour_outlasts_run_all_and_a_reload_and_goes_on_after_stop(
    lab, server, held
):
    lab.open("notebooks/00_tour.ipynb")
    expect(lab.page.get_by_alt_text("A network of arrows")).to_be_in_viewport()
    lab.run_all()
    form = lab.output("isokit.form()")
    enter(form, base_url=server.url, models="mine", tasks="math_parity", max_samples="10")
    press(form, "Estimate")
    expect(form).to_contain_text("mine: 20 calls")
    press(form, "Run")
    until(lambda: len(server.calls) == 3 + 8, "eight calls in flight")
    lab.run_all(wait=True)
    expect(form.get_by_label("models", exact=True)).to_have_value("[mine]")
    expect(form).to_contain_text("3 of 20 trials have a reply")
    start(form)
    expect(form).to_contain_text("A run is at work in this folder")
    lab.reload()
    form.get_by_role("button", name="Stop").dblclick()
    log = Path("results/my_run/receipts/form.log")
    until(lambda: "Waiting for 8 calls" in log.read_text(), "the run to wind down")
    held.set()
    expect(form).to_contain_text("Stopped before its end")
    expect(form).to_contain_text("11 of 20 trials have a reply, 0 failed, and 9 are not asked")
    start(form)
    expect(form).to_contain_text("Finished")
    expect(form.locator("table").last).to_contain_text("math_parity")
    assert len({json.dumps(call.body) for call in server.calls}) == len(server.calls) == 20
    press(form, "Save as a params file")
    expect(form).to_contain_text("isokit run params/my_run.yaml")
    assert read_params(Path("params/my_run.yaml"))["models"] == ["mine"]


def test_a_run_ends_with_its_kernel_and_is_found_again_if_that_is_killed(lab, server, held):
    lab.open(write_form("ended", server, max_samples=10))
    lab.run_all()
    form = lab.output("isokit.form(")
    enter(form, output_dir="typed")
    start(form)
    until(lambda: len(server.calls) == 4, "a call in flight")
    lab.close_all()
    until(lambda: "Waiting for 1 call" in Path("typed/receipts/form.log").read_text(), "the stop")
    held.set()
    until(lambda: not runs_at_work(Path("typed")), "the run to end")
    assert isokit.load_results("typed").reply.count() == len(server.calls) == 4

    held.clear()
    lab.open("ended.ipynb")
    lab.run_all(wait=True)
    enter(form, output_dir="typed")
    start(form)
    until(lambda: len(server.calls) == 5, "a call in flight")
    psutil.Process(int(lab.evaluate("__import__('os').getpid()"))).kill()
    lab.close_all()
    lab.open("ended.ipynb")
    lab.run_all(wait=True)
    expect(form).to_contain_text("Running in typed")
    press(form, "Stop")
    until(lambda: "Waiting for 1 call" in Path("typed/receipts/form.log").read_text(), "the stop")
    held.set()
    expect(form).to_contain_text("5 of 20 trials have a reply")
    expect(form).to_contain_text("Stopped before its end")


def test_the_status_says_that_the_cap_was_reached_or_the_key_refused(lab, server):
    prices = {"m": {"input": 0, "output": 10_000}}  # 7 cents for each reply
    lab.open(write_form("capped", server, max_samples=20, max_cost=1, max_tokens=7, prices=prices))
    lab.run_all()
    form = lab.output("isokit.form(")
    start(form)
    expect(form.locator("p.wrong")).to_contain_text("Stopped at max_cost, $1.00")
    expect(form).to_contain_text(f"{len(server.calls)} of 40 trials have a reply, 0 failed")
    server.respond = Raw(401)
    enter(form, models="other", prices="{other: {input: 0, output: 1}}")
    start(form)
    expect(form).to_contain_text("0 of 40 trials have a reply, 1 failed, and 39 are not asked")
    expect(form.locator("p.wrong").first).to_contain_text("401")
    expect(form).not_to_contain_text("Finished")


def test_values_set_in_a_form_survive_run_all_until_the_cell_is_edited(lab, server):
    run_pairs(server, output_dir="results/older", models=["steady"], max_samples=2)
    run_pairs(server, output_dir="results/newer", models=["shaky"], max_samples=1)
    lab.open("notebooks/04_figures.ipynb")
    lab.run_all(wait=True)
    form = lab.output("isokit.form(")
    expect(form.get_by_label("output_dir")).to_have_value("results/newer")
    enter(form, output_dir="results/older", figure_style="paper", labels="{steady: Ours}")
    expect(form.locator("select")).to_have_value("results/older")
    for _ in range(2):
        lab.run_all(wait=True)
        kept = "output_dir, report.settings.figure_style, report.settings.labels"
        assert lab.evaluate(kept) == "('results/older', 'paper', {'steady': 'Ours'})"
    assert "Ours" in Path("results/older/bundle/report.html").read_text()
    lab.edit("figure_style = None", "figure_style = 'report'")
    lab.run_all(wait=True)
    assert lab.evaluate("figure_style, labels") == "('report', {'steady': 'Ours'})"
    expect(form.get_by_label("figure_style")).to_have_value("report")

    lab.close_all()
    lab.open("notebooks/05_explore.ipynb")
    lab.run_all()
    explorer = lab.output("isokit.explore(").locator(".overview")
    expect(explorer).to_contain_text("steady")
    lab.page.get_by_label("Results, the latest first").select_option("results/newer")
    expect(explorer).to_contain_text("shaky")


def test_the_live_view_follows_and_stops_a_run_in_the_cell_below(lab, server, held):
    write_notebook(
        "live.ipynb",
        f"import isokit\nsettings = isokit.Settings(base_url='{server.url}', models=['m'], "
        "tasks=['math_parity'], max_samples=3, concurrency=1, output_dir='watched')\n"
        "isokit.live(settings)",
        "isokit.infer(settings)",
    )
    lab.open("live.ipynb")
    lab.run_all()
    live = lab.output("isokit.live(")
    expect(live).to_contain_text("3 of 6 trials have a reply")
    until(lambda: len(server.calls) == 4, "a call in flight")
    lab.command("notebook:interrupt-kernel")
    expect(lab.page.get_by_text("Waiting for 1 call")).to_be_visible()
    held.set()
    expect(live).to_contain_text("Stopped before its end")
    held.clear()
    lab.run_all()
    until(lambda: len(server.calls) == 5, "the run to go on")
    lab.reload()
    with lab.slow_widgets():
        held.set()
    expect(live).to_contain_text("Finished")
    assert len(server.calls) == 6


def review_in_a_hurry(lab, explorer):
    cell, image = (
        explorer.locator(".overview button").last,
        explorer.locator(".columns > div").nth(1),
    )
    cell.click()
    press(explorer, "Right as text, wrong as image · 3")
    press(explorer, "Next")
    expect(explorer.locator(".heading").first).to_contain_text("Row 2")
    expect(image.locator("img")).to_have_js_property("naturalWidth", 42)
    expect(image.locator("mark")).to_have_text("2")
    image.get_by_placeholder("Note").press_sequentially("I read a 7.", delay=20)
    image.get_by_role("button", name="Mark right").dblclick()
    expect(cell).to_contain_text("71.4 / 57.1")
    expect(image).to_contain_text("Decided by a person")
    explorer.get_by_placeholder("Note").first.fill("Only a note.")
    press(explorer, "Next")
    expect(explorer.get_by_placeholder("Note").first).to_have_value("")
    press(explorer, "Previous")
    expect(explorer.get_by_placeholder("Note").first).to_have_value("Only a note.")
    assert isokit.load_results("out").note.dropna().tolist() == ["Only a note.", "I read a 7."]
    press(image, "As scored")
    expect(cell).to_contain_text("71.4 / 42.9")


def review_blind(explorer):
    explorer.get_by_text("Blind review").click()
    enter(explorer, **{"Sample size": "2"})
    right = explorer.get_by_role("button", name="Right", exact=True)
    expect(explorer).to_contain_text("0 of 2 reviewed")
    right.dblclick()
    expect(explorer).to_contain_text("1 of 2 reviewed")
    expect(explorer.locator(".overview")).to_be_hidden()
    press(explorer, "Right")
    spot = right.bounding_box()
    expect(explorer).to_contain_text("Wilson")
    time.sleep(0.5)
    explorer.page.mouse.click(spot["x"] + 5, spot["y"] + 5)
    explorer.get_by_text("Trials", exact=True).click()
    press(explorer, "Next")
    expect(explorer.locator(".heading").first).to_contain_text("Row 6")
    reviews = [r for r in Store("out").journal.read("reviews") if r["kind"] == "blind"]
    assert [review["score"] for review in reviews] == [1, 1]


def zoom_with_boxes(explorer):
    image, drawing = explorer.locator("img"), explorer.locator("svg")
    expect(explorer).to_contain_text("IoU 0.75")
    expect(image).to_have_js_property("naturalWidth", 400)
    assert image.bounding_box()["height"] < 300
    for _ in range(2):
        frame, box = image.bounding_box(), drawing.locator(".true").bounding_box()
        scale = frame["width"] / 400
        assert abs(box["x"] - frame["x"] - 10 * scale) < 4 and abs(box["width"] - 20 * scale) < 7
        drawing.click()
    assert frame["height"] == 300
    expect(drawing.locator(".predicted")).to_be_visible()


def test_a_researcher_explores_reviews_and_browses(lab, server):
    run_pairs(server)
    run_boxes(server, "boxes", size=(400, 300))
    server.respond = f"{HOSTILE} {'word ' * 200_000} \\boxed{{1}}"
    hostile = {"models": [{"model": "m", "name": HOSTILE}], "tasks": [task(HOSTILE, HOSTILE)]}
    isokit.run(base_url=server.url, max_samples=1, output_dir="hostile", **hostile)
    write_notebook(
        "all.ipynb",
        "import isokit\nisokit.explore('out')",
        "isokit.explore('boxes')",
        "isokit.explore('hostile')",
        "from IPython.display import HTML\nfrom isokit.reports.html.elements import styled\n"
        "static = isokit.explore(\"hostile\").html()\nHTML(f'{styled(static)}<p>$x^2$</p>')",
        "isokit.form()",
        "isokit.browse(max_samples=2)",
    )
    lab.open("all.ipynb")
    lab.run_all(wait=True)
    review_in_a_hurry(lab, lab.output("'out'"))
    review_blind(lab.output("'out'"))
    zoom_with_boxes(lab.output("'boxes'"))

    explorer, server.respond = lab.output("'hostile'"), f"A new {HOSTILE}"
    expect(explorer.locator(".reply").first).to_contain_text("<script>window.ran = 1</script>")
    expect(explorer).to_contain_text("characters are not shown")
    explorer.locator(".heading").click()  # JupyterLab may scroll a tall cell at its first click
    press(explorer.locator(".columns > div").last, "Playground")
    explorer.get_by_label("Prompt", exact=True).fill("[image 1] and words after it")
    press(explorer, "Ask")
    expect(explorer).to_contain_text("A new <script>")
    assert len(server.calls[-1].images) == 1 and "words after it" in server.calls[-1].text
    # MathJax has been over the static output, and took only the formula that follows it.
    expect(lab.output("static").locator("mjx-container")).to_have_count(1)
    expect(lab.output("static").locator(".reply")).to_have_count(2)
    alien = ".isokit :is(a, script, mjx-container, img:not([src^='data:']))"
    expect(lab.page.locator(alien)).to_have_count(0)

    browser = lab.output("browse")
    expect(browser.locator("math").last).to_be_visible()
    enter(browser, **{"Data: generated, hub or a path": "nowhere"})
    expect(browser.locator("input[type=text]")).to_have_value("generated")
    browser.get_by_label("Benchmark").select_option(label="SEAM")  # which needs the hub
    expect(browser.locator("p.wrong")).not_to_contain_text("nowhere")
    expect(browser.get_by_label("Benchmark")).to_have_value("IsoBench")
    for width in (1280, 800):
        lab.page.set_viewport_size({"width": width, "height": 1600})
        lab.page.wait_for_timeout(1000)
        for widget in lab.page.locator(".isokit.widget-box:visible").all():
            assert widget.evaluate(MISFITS) == [], width


@pytest.mark.parametrize(
    ("notebook", "folder", "table"),
    [("06_diagnose", "why/diagnose", "gap_parts"), ("08_robustness", "holds", "robustness")],
)
def test_a_diagnosis_and_a_robustness_check_start_from_their_forms(
    lab, server, notebook, folder, table
):
    server.respond = r"\boxed{7}"
    lab.open(f"notebooks/{notebook}.ipynb")
    for cell in json.loads(Path(f"notebooks/{notebook}.ipynb").read_text())["cells"]:
        lab.command("notebook:run-cell-and-select-next")
        if "isokit.form(" in "".join(cell["source"]):
            break
    form = lab.output("isokit.form(")
    enter(form, output_dir=folder.partition("/")[0], base_url=server.url, models="m")
    start(form)
    expect(form).to_contain_text(f"Finished. The results are in {folder}.")
    assert Path(folder, f"bundle/tables/{table}.csv").is_file()
    calls = len(server.calls)
    lab.run_all(wait=True)
    assert calls == len(server.calls) > 20
