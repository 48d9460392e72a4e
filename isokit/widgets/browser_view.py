"""The data browser's widgets."""

import ipywidgets as w

from isokit import registry
from isokit.settings import Settings
from isokit.widgets.browser import Browser
from isokit.widgets.controls import Pager, Panel, box, offer, text_box


class View(Panel):
    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self.browser, self.page = browser, w.HTML()
        self.benchmark = self.watch(w.Dropdown(description="Benchmark"), self.open)
        self.data = self.watch(text_box("Data: generated, hub or a path"), self.open)
        self.task = self.watch(w.Dropdown(description="Task"), browser.go)
        self.pager = Pager(self, lambda position: browser.go(browser.task.name, position))
        controls = box("row", self.benchmark, self.data, self.task, self.pager.root)
        self.lay_out(controls, self.message, self.page)

    def open(self, _: object) -> None:
        kept = self.browser.settings.model_dump(include={"max_samples", "seed", "level", "columns"})
        picked = {"benchmark": registry.find(self.benchmark.value), "data": self.data.value}
        self.browser.open(Settings.check(kept | picked, "Data"))

    def draw(self) -> None:
        browser, settings = self.browser, self.browser.settings
        benchmarks = {known.title or known.name: known.name for known in registry.known()}
        offer(self.benchmark, benchmarks, settings.chosen_benchmark.name)
        self.data.value = settings.data if isinstance(settings.data, str) else ""
        offer(self.task, {name: name for name in browser.names}, browser.task.name)
        self.pager.draw(browser.position, len(browser.task.problems))
        self.page.value = browser.html()
