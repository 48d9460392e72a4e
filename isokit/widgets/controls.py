"""The few things that every view is built from."""

import threading
import time
from collections.abc import Callable
from typing import Any

from IPython.display import display
from ipywidgets import HTML, BoundedIntText, Box, Button, Label, Text

from isokit.core import Stop
from isokit.reports.html.elements import styled, tag
from isokit.widgets.frontend import interactive

DOUBLE_CLICK_SECONDS = 0.4


def box(kind: str, *children: Any) -> Box:
    """`kind` is a class of style.css, such as `row` or `stack`."""
    return Box(children).add_class(kind)


def text_box(label: str = "", kind: type = Text, **options: Any) -> Any:
    """It sends its text at Enter, or when it is left. Key by key, a click could overtake it."""
    return kind(description=label, continuous_update=False, **options)


def visible(widget: Any, is_shown: object) -> None:
    widget.layout.display = None if is_shown else "none"


def offer(control: Any, options: dict, value: Any) -> None:
    """Set the labels and the values of a drop-down or a row of buttons, and pick one."""
    with control.hold_sync():
        control.options = options
        control.index = list(options.values()).index(value)


class Panel:
    """A view of some state. After each thing that a person does, `draws` show that state anew.

    So no control can go on showing a choice that failed. The failure itself goes to `message`.
    """

    def __init__(self) -> None:
        self.message, self.draws = HTML(), list[Callable]()
        self._lock, self._is_busy = threading.RLock(), False

    def lay_out(self, *children: Any) -> "Panel":
        self.root = box("isokit", HTML(styled()), *children)
        self.refresh()
        return self

    def show(self) -> None:
        display(self.root)

    def refresh(self, *actions: Callable) -> None:
        """Act, and draw. What that does to the controls is not taken for a person's doing."""
        with self._lock:
            if self._is_busy:
                return
            self._is_busy = True
            if actions:
                self.message.value = ""
            for step in [*actions, *self.draws]:
                try:
                    step()
                except (Exception, KeyboardInterrupt) as error:  # JupyterLab would only log it
                    said = error if isinstance(error, Stop) else repr(error)
                    self.message.value = tag("p.wrong", said)
            self._is_busy = False

    def watch(self, control: Any, action: Callable) -> Any:
        control.observe(lambda change: self.refresh(lambda: action(change.new)), "value")
        return control

    def button(self, text: str, action: Callable, once: bool = False) -> Button:
        """With `once`, a double click counts as one."""
        button, last = Button(description=text), 0.0

        @button.on_click
        def clicked(_: Any) -> None:
            nonlocal last
            if not once or time.monotonic() > last + DOUBLE_CLICK_SECONDS:
                self.refresh(action)
                last = time.monotonic()

        return button

    def pager(self, paged: Any) -> Box:
        """Previous, next and a number, for what has a `position`, a `count` and `move`."""
        number, total = self.watch(BoundedIntText(min=1), lambda n: paged.move(n - 1)), Label()
        back = self.button("Previous", lambda: paged.move(max(paged.position - 1, 0)))
        forth = self.button("Next", lambda: paged.move(min(paged.position + 1, paged.count - 1)))

        def draw() -> None:
            number.max, number.value = max(paged.count, 1), paged.position + 1
            total.value = f"of {paged.count:,}"

        self.draws.append(draw)
        return box("pager", back, number, total, forth)


class Shown:
    """Displays as the widgets of its `view` where they can be used, and else as its `html`."""

    html: Callable
    view: Any

    def _ipython_display_(self) -> None:
        if interactive():
            self.view.show()
        else:
            display({"text/html": styled(self.html())}, raw=True)
