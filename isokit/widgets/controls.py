"""The few things that every view is built from."""

import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import ipywidgets as w
from IPython.display import display

from isokit.core import Stop
from isokit.reports.html.elements import STYLE, tag

DOUBLE_CLICK_SECONDS = 0.4
_STYLE = f"<style>{STYLE}{Path(__file__).with_name('widgets.css').read_text('utf-8')}</style>"


def box(kind: str, *children: Any) -> Any:
    """`kind` is a class of widgets.css, such as `row` or `stack`."""
    return w.Box(children).add_class(kind)


def text_box(label: str = "", kind: Any = w.Text, **options: Any) -> Any:
    """It sends its text at Enter, or when it is left. Key by key, a click could overtake it."""
    return kind(description=label, continuous_update=False, **options)


def visible(widget: Any, is_shown: object) -> None:
    widget.layout.display = None if is_shown else "none"


def offer(control: Any, options: Mapping[str, Any], value: Any) -> None:
    """Set the labels and the values of a drop-down or a row of buttons, and pick one."""
    with control.hold_sync():
        control.options = tuple(options.items())
        control.index = list(options.values()).index(value)


class Panel:
    """A view of some state. After each thing that a person does, `draw` shows that state anew.

    So no control can go on showing a choice that failed. The failure itself goes to `message`.
    """

    def __init__(self) -> None:
        self.message, self.root = w.HTML(), box("isokit")
        self._lock, self._is_busy, self._deaf_until = threading.RLock(), False, 0.0

    def lay_out(self, *children: Any) -> None:
        self.root.children = [w.HTML(_STYLE).add_class("style"), *children]
        self.refresh()

    def show(self) -> None:
        display(self.root)

    def draw(self) -> None:
        raise NotImplementedError

    def refresh(self, action: Callable[[], object] | None = None) -> None:
        """Act, and draw. What that does to the controls is not taken for a person's doing."""
        with self._lock:
            if self._is_busy:
                return
            self._is_busy = True
            try:
                try:
                    if action:
                        self.message.value = ""
                        action()
                finally:
                    self.draw()
            except Exception as error:  # JupyterLab would hide it in its log
                self.message.value = tag(
                    "p.wrong", error if isinstance(error, Stop) else repr(error)
                )
            finally:
                self._is_busy = False

    def watch(self, control: Any, action: Callable[[Any], object]) -> Any:
        control.observe(lambda change: self.refresh(lambda: action(change.new)), "value")
        return control

    def button(self, text: str, action: Callable[[], object], once: bool = False) -> Any:
        """With `once`, a double click counts as one."""

        def clicked(_: Any) -> None:
            if not once or time.monotonic() > self._deaf_until:
                self.refresh(action)
                self._deaf_until = time.monotonic() + once * DOUBLE_CLICK_SECONDS

        button = w.Button(description=text)
        button.on_click(clicked)
        return button


class Pager:
    """Previous, next, and a number to type. `go` gets a position that is counted from 0."""

    def __init__(self, panel: Panel, go: Callable[[int], object]) -> None:
        self.number = panel.watch(w.BoundedIntText(1, min=1), lambda number: go(number - 1))
        self.back = panel.button("Previous", lambda: go(max(self.number.value - 2, 0)))
        self.forth = panel.button("Next", lambda: go(min(self.number.value, self.number.max - 1)))
        self.total = w.Label()
        self.root = box("pager", self.back, self.number, self.total, self.forth)

    def draw(self, position: int, count: int) -> None:
        self.number.max, self.number.value, self.total.value = count, position + 1, f"of {count:,}"
