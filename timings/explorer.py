"""The explorer's time in the kernel, on the published replies and on ten copies of them.

Usage: python timings/explorer.py ../shared/isobench/published [COPIES ...]

Each action is a change to a real widget, timed until every widget has its new HTML.
"""

import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ipywidgets import ToggleButtons

import isokit

SEARCHES = ("therefore", "no such words", "edge", "Final Answer", "symmetr", "√", "cannot", "")


def timed(name: str, action: Callable[[int], object], times: int) -> None:
    wall, cpu = [], []
    for turn in range(times):
        began = time.perf_counter(), time.process_time()
        action(turn)
        wall.append(1000 * (time.perf_counter() - began[0]))
        cpu.append(1000 * (time.process_time() - began[1]))
    figures = (statistics.median(wall), max(wall), statistics.median(cpu), max(cpu))
    print(f"| {name} | " + " | ".join(f"{figure:,.0f}" for figure in figures) + " |", flush=True)


def widgets_in(widget: Any) -> Iterator[Any]:
    yield widget
    for child in getattr(widget, "children", ()):
        yield from widgets_in(child)


def pick(control: Any) -> Callable[[int], None]:
    return lambda turn: setattr(control, "index", (turn + 1) % len(control.options))


def measure(folder: str) -> None:
    print("| Action | Median, ms | Slowest | CPU median | CPU slowest |\n|---|---|---|---|---|")
    opened = []
    timed("Open", lambda _: opened.append(isokit.explore(folder)) or opened[0].view, 1)
    print(f"| ({len(opened[0].selection):,} replies) |")
    widgets = list(widgets_in(opened[0].view.root))
    named = {getattr(widget, "description", ""): widget for widget in widgets}
    cells = [widget for name, widget in named.items() if "/" in name]
    outcomes, verdict, _ = (widget for widget in widgets if isinstance(widget, ToggleButtons))

    timed("Filter by outcome", pick(outcomes), 2 * len(outcomes.options))
    timed("Filter by task", pick(named["Task"]), 2 * len(named["Task"].options))
    timed("Turn a page", lambda _: named["Next"].click(), 40)
    timed("Search", lambda turn: setattr(named["Search"], "value", SEARCHES[turn]), len(SEARCHES))
    timed("Click a cell", lambda turn: cells[turn].click(), len(cells))
    timed("Overrule, or undo", lambda turn: setattr(verdict, "index", 0 if turn % 2 else 2), 6)
    assert not opened[0].view.message.value


def import_copy(published: Path, number: int, output_dir: str) -> None:
    """The same replies, as those of other models."""
    with tempfile.TemporaryDirectory() as source:
        for model in filter(Path.is_dir, published.iterdir()):
            shutil.copytree(model, Path(source, f"{model.name}-{number}"))
        isokit.judge(isokit.Settings(output_dir=output_dir, source=source))


if __name__ == "__main__":
    sizes = [int(size) for size in sys.argv[2:]] or [1, 10]
    with tempfile.TemporaryDirectory() as output_dir:
        for number in range(1, max(sizes) + 1):
            import_copy(Path(sys.argv[1]), number, output_dir)
            if number in sizes:
                measure(output_dir)
