"""Real widgets with no browser, used as a person would: by what they say."""

import html
import re

import ipywidgets as w
from lab import until

from isokit.widgets import controls


class Screen:
    def __init__(self, panel):
        self.root = panel.root

    def _shown(self, widget):
        if widget.layout.display != "none":
            yield widget
            children = getattr(widget, "children", ())
            if isinstance(widget, w.Tab):
                children = [children[widget.selected_index]]
            for child in children:
                yield from self._shown(child)

    def all(self, kind=w.Widget):
        return [widget for widget in self._shown(self.root) if isinstance(widget, kind)]

    def named(self, name):
        def names(widget):
            return getattr(widget, "description", None), getattr(widget, "placeholder", None)

        return [widget for widget in self.all() if name in names(widget)]

    def __getitem__(self, name):
        return self.named(name)[0].value

    def __setitem__(self, name, value):
        self.named(name)[0].value = value

    def click(self, name, nth=0):
        """Not so soon after the last click that it is a double one."""
        pause, controls.DOUBLE_CLICK_SECONDS = controls.DOUBLE_CLICK_SECONDS, 0
        try:
            self.named(name)[nth].click()
        finally:
            controls.DOUBLE_CLICK_SECONDS = pause

    def choose(self, label, nth=0):
        """Pick from the nth list or row of buttons that has this label."""
        lists = self.all(w.ToggleButtons | w.Dropdown)
        [each for each in lists if label in each._options_labels][nth].label = label

    def tab(self, title):
        (tabs,) = self.all(w.Tab)
        tabs.selected_index = tabs.titles.index(title)

    @property
    def html(self):
        pages = " ".join(widget.value for widget in self.all(w.HTML | w.Label))
        return re.sub(r"(?s)<style.*?</style>", "", pages)

    @property
    def text(self):
        buttons = [button.description for button in self.all(w.Button)]
        words = html.unescape(re.sub(r"<[^>]+>", " ", self.html))
        return " ".join(" ".join([words, *buttons]).split())

    def wait_for(self, words):
        until(lambda: words in self.text, lambda: f"{words!r} in {self.text[-800:]!r}")
        return self.text
