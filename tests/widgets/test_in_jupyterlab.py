"""The widgets in a real JupyterLab, in Chromium. One test, so that one server serves it all."""

import shutil
import threading
from pathlib import Path

import nbformat
import pytest
from conftest import ROOT, skip_or_fail
from lab import PATIENCE, jupyterlab, press, write_notebook
from pairs import HOSTILE, run_boxes, run_pairs, task

import isokit
from isokit.settings import read_params


def set_and_save_the_form(form, expect):
    form.locator(".ik-field-tasks select").select_option("math_convexity")
    samples = form.locator(".ik-field-max_samples")
    samples.locator("input").fill("0")
    samples.locator("input").press("Enter")
    expect(samples).to_contain_text("greater than or equal to 1")
    samples.locator("input").fill("3")
    samples.locator("input").press("Enter")
    expect(form.locator(".ik-estimate")).to_contain_text("12 trials, 2 stored")
    press(form, "Save as a params file")
    expect(form).to_contain_text("isokit run params/my_run.yaml")
    saved = read_params(Path("params/my_run.yaml"))
    assert (saved["tasks"], saved["max_samples"]) == (["math_parity", "math_convexity"], 3)


def filter_page_and_overrule(explorer, expect):
    place, title = explorer.locator(".ik-place"), explorer.locator(".ik-title").first
    expect(place).to_have_text("1 of 14")
    press(explorer, "»")
    expect(place).to_have_text("6 of 14")
    cell = explorer.locator(".ik-cell").last
    expect(cell).to_contain_text("71.4 / 42.9")
    cell.click(force=True)  # on what the user sees, which the clear button must lie over
    expect(place).to_have_text("1 of 7")
    press(explorer, "Right as text, wrong as image · 3")
    expect(place).to_have_text("1 of 3")
    explorer.locator(".ik-line").nth(2).click(force=True)
    expect(title).to_contain_text("row 2")
    image = explorer.locator(".ik-side").nth(1)
    expect(image.locator("img")).to_have_js_property("naturalWidth", 42)
    expect(image.locator(".ik-read")).to_have_text("2")
    image.get_by_placeholder("Note").fill("I read a 7.")
    press(image, "Mark right")
    expect(cell).to_contain_text("71.4 / 57.1")
    expect(image).to_contain_text("Decided by a person")
    assert isokit.gap_table(isokit.load_results("out")).image.tolist() == [4 / 7, 4 / 7]
    press(image, "Undo")
    expect(cell).to_contain_text("71.4 / 42.9")
    explorer.get_by_placeholder("Search the replies").fill("zebras")
    explorer.page.keyboard.press("Enter")
    expect(place).to_have_text("1 of 1")
    press(explorer, "Blind review")
    expect(explorer.get_by_text("0 of 28 reviewed")).to_be_visible()
    expect(cell).to_be_hidden()


def view_boxes(explorer, expect):
    expect(explorer).to_contain_text("IoU 0.75")
    expect(explorer.locator("img")).to_have_js_property("naturalWidth", 40)
    image, over = (explorer.locator(name).bounding_box() for name in ("img", "svg"))
    assert (over["x"], over["width"], over["height"]) == (image["x"], 40, 30)
    expect(explorer.locator("rect.ik-predicted")).to_be_visible()


def open_a_hostile_reply(explorer, expect):
    side = explorer.locator(".ik-side").first
    expect(side.locator(".ik-reply").first).to_contain_text("<script>window.ran = 1</script>")
    expect(side).to_contain_text("characters are not shown")
    side.get_by_placeholder("Note").fill(HOSTILE)
    press(side, "Mark right")
    expect(side.locator(".ik-said")).to_contain_text('onerror="window.ran = 1"')
    press(side, "Playground")
    press(explorer, "Ask")
    expect(explorer.locator(".ik-playground .ik-side").nth(1)).to_contain_text("A new <script>")


@pytest.mark.browser
def test_a_researcher_runs_explores_and_reviews_in_jupyterlab(server, tmp_path):
    from playwright.sync_api import expect

    chromium = shutil.which("chromium") or skip_or_fail("chromium is not on the PATH")
    run_pairs(server)
    run_boxes(server, "boxes")
    server.respond = f"{HOSTILE} {'word ' * 200_000} \\boxed{{1}}"
    hostile = {"models": [{"model": "m", "name": HOSTILE}], "tasks": [task(HOSTILE, HOSTILE)]}
    isokit.run(base_url=server.url, max_samples=1, output_dir="hostile", **hostile)

    go_on, calls = threading.Event(), []

    def respond(call):
        calls.append(call)
        if len(calls) == 2:
            go_on.wait(PATIENCE)
        return f"A new {HOSTILE}" if call.body["model"] == "m" else r"\boxed{even}"

    server.respond = respond
    cells = nbformat.read(ROOT / "notebooks/05_explore.ipynb", 4).cells
    write_notebook(
        "all.ipynb",
        f"import isokit\nbase_url = '{server.url}'\n"
        f"models = [{{'model': 'n', 'name': {HOSTILE!r}}}]\n"
        "tasks, max_samples, concurrency, output_dir = ['math_parity'], 1, 1, 'new'",
        "settings = isokit.notebook_settings(globals())\nisokit.form(globals())",
        "isokit.live(settings)",
        "isokit.infer(settings)",
        "output_dir = 'out'",
        *(cell for cell in cells[2:] if cell.cell_type == "code"),
        "isokit.explore('boxes')",
        "isokit.explore('hostile')",
        "from IPython.display import HTML\nfrom isokit.reports.html.pages import render\n"
        "static = render('common.static', isokit.explore('hostile').html())\n"
        "HTML(f'{static}<p>$x^2$</p>')",
        "isokit.browse(max_samples=2)",
    )
    with jupyterlab(tmp_path, chromium) as lab:
        lab.open("all.ipynb")
        lab.run_all()
        page = lab.page
        try:  # the run is held at its second call, so the kernel is busy
            expect(page.locator(".ik-live .ik-big").first).to_have_text("1")
        finally:
            go_on.set()
        expect(page.locator(".ik-live")).to_contain_text("every trial has been asked")
        browser, explorers = page.locator(".ik-browser"), page.locator(".ik-explorer")
        expect(browser.locator("math").last).to_be_visible()
        press(browser, "›")
        expect(browser.locator(".ik-number input")).to_have_value("1")
        set_and_save_the_form(page.locator(".ik-form"), expect)
        filter_page_and_overrule(explorers.nth(0), expect)
        view_boxes(explorers.nth(1), expect)
        open_a_hostile_reply(explorers.nth(2), expect)
        # MathJax has been over the static output, and took only the formula that follows it.
        expect(page.locator(".ik-static ~ p mjx-container")).to_have_count(1)
        expect(
            page.locator(".ik-root :is(a, script, mjx-container, img:not([src^='data:']))")
        ).to_have_count(0)
        assert page.evaluate("window.ran") is None and lab.outside == []
