"""report.html, from disk, in Chromium."""

from pathlib import Path

import pytest
from conftest import need
from pairs import HOSTILE, run_boxes, task

import isokit


@pytest.fixture
def opened():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=need("chromium")).new_page()
        fetched = []
        page.on("request", lambda request: fetched.append(request.url.partition("#")[0]))
        file = Path("out/bundle/report.html").absolute()
        yield lambda: page.goto(file.as_uri()) and page
        assert set(fetched) == {file.as_uri()}


@pytest.mark.browser
def test_the_published_replies_give_a_short_page_with_a_reply_one_click_away(
    shared, report, opened
):
    isokit.judge(isokit.Settings(output_dir="out", source=str(shared / "isobench/published")))
    made = report(radar_plots=False)
    made.write_figures()
    assert len(made.results) == 6748 and (made.folder / "report.html").stat().st_size < 15e6
    page = opened()
    assert "16.4 points" in " ".join(page.locator(".finding").all_inner_texts())
    assert page.evaluate("document.body.scrollHeight") < 5000
    assert not page.locator(".reply:visible").count()
    page.locator("table a:visible").first.click()
    sides = page.locator(".columns:visible").first.locator(".card")
    assert sides.count() == 2 and all(side.locator(".reply").count() for side in sides.all())


@pytest.mark.browser
def test_a_reply_that_holds_a_script_stays_text(run, server, report, opened):
    server.respond = rf"{HOSTILE} \boxed{{7}}"
    run(tasks=[task(HOSTILE, HOSTILE)])
    report()
    page = opened()
    page.locator("table a:visible").first.click()
    pair = page.locator(".columns:visible").first
    assert "<script>window.ran = 1</script>" in pair.inner_text() and pair.locator("img").count()
    assert page.evaluate("window.ran") is None and not page.locator("script").count()


@pytest.mark.browser
def test_a_pairs_image_has_its_boxes_and_a_click_enlarges_it(server, report, opened):
    run_boxes(server, "out", size=(400, 300), text=["A teal spot."])
    report()
    page = opened()
    page.locator("table a:visible").first.click()
    image, box = page.locator(".card img:visible"), page.locator("rect.true:visible")
    assert image.evaluate("image => image.naturalWidth") == 400
    assert image.bounding_box()["height"] < 300 and page.locator("rect.predicted:visible").count()
    page.locator(".frame:visible").click()
    frame, true = image.bounding_box(), box.bounding_box()
    assert frame["height"] == 300 and true["width"] == pytest.approx(20, abs=7)
    assert (true["x"] - frame["x"], true["y"] - frame["y"]) == pytest.approx((10, 5), abs=4)
