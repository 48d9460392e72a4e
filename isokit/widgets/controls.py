"""The few kinds of control that every view is built from."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import ipywidgets as w

from isokit.core import Stop
from isokit.widgets.pages import note, render


def styled(widget: Any, classes: str) -> Any:
    for name in classes.split():
        widget.add_class(f"ik-{name}")
    return widget


def box(classes: str, *children: Any) -> Any:
    return styled(w.Box(children), classes)


def html(classes: str = "", value: str = "") -> Any:
    return styled(w.HTML(value), f"html {classes}")


def root(name: str, *children: Any) -> Any:
    return box(f"root column {name}", html("style", render("common.style")), *children)


def labelled(label: str, control: Any, classes: str = "") -> Any:
    """The label is HTML of ours: a widget's own description would be typeset by MathJax."""
    return box(f"field column {classes}", html("", render("common.label", label)), control)


def visible(widget: Any, shown: object) -> None:
    (widget.remove_class if shown else widget.add_class)("ik-hidden")


def offer(control: Any, options: Sequence[tuple[str, Any]], value: Any) -> None:
    """Set the options of a drop-down or a row of buttons, and pick a value if it is there."""
    values = [item for _, item in options]
    with control.hold_sync():
        if tuple(options) != control.options:
            control.options = tuple(options)
        control.index = values.index(value) if value in values else None


class Panel:
    """A view whose handlers report a failure in `message`, where the user is looking."""

    def __init__(self) -> None:
        self.message, self._drawing = html("message"), False

    @contextlib.contextmanager
    def drawing(self) -> Iterator[None]:
        """Changes that the view makes to its own controls are not the user's."""
        before, self._drawing = self._drawing, True
        try:
            yield
        finally:
            self._drawing = before

    @contextlib.contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            expected = isinstance(error, Stop)
            self.message.value = note(
                error if expected else f"{type(error).__name__}: {error}", "bad"
            )

    def _handle(self, action: Callable[..., object], *values: Any) -> None:
        if not self._drawing:
            self.message.value = ""
            with self.reporting():
                action(*values)

    def watch(self, control: Any, action: Callable[[Any], object], trait: str = "value") -> Any:
        control.observe(lambda change: self._handle(action, change["new"]), trait)
        return control

    def button(
        self, text: str, action: Callable[[], object], classes: str = "", tip: str = ""
    ) -> Any:
        button = styled(w.Button(description=text, tooltip=tip or text), classes)
        button.on_click(lambda _: self._handle(action))
        return button


class Clickable:
    """HTML whose cells can be clicked: one widget of clear buttons lies over it, on the same grid.

    That takes two widgets however many cells there are, and the keyboard reaches each cell.
    """

    def __init__(self, panel: Panel, name: str, action: Callable[[Any], object]) -> None:
        self.face = html()
        self.buttons = panel.watch(styled(w.ToggleButtons(), "overlay"), action)
        self.root = box(f"clickable {name}", self.face, self.buttons)

    def show(self, face: str, cells: Sequence[tuple[str, Any]], chosen: Any) -> None:
        self.face.value = face
        offer(self.buttons, cells, chosen)
