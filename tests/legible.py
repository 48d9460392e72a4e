"""Whether a figure can be read."""

from unittest import mock

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text


def texts(figure):
    """The labels that a figure shows."""
    FigureCanvasAgg(figure)  # so that each label is measured once
    figure.draw_without_rendering()
    unused = set(_unused(figure))
    shown = [text for text in figure.findobj(Text) if text.get_text() and text.get_visible()]
    return [text for text in dict.fromkeys(shown) if text not in unused]


def words(figure):
    return {text.get_text().replace("-\n", "-").replace("\n", " ") for text in texts(figure)}


def faults(figure):
    """Labels that overlap each other, cross the page's edge, or touch a radar's outer ring."""
    every = [(text, text.get_window_extent()) for text in texts(figure)]
    page = figure.bbox.padded(1)
    found = [text.get_text() for text, box in every if page.count_contains(box.corners()) < 4]
    # The box of a slanted label is much larger than its letters.
    labels = [(text.get_text(), box) for text, box in every if text.get_rotation() % 90 == 0]
    starts, ends = np.split(np.array([box.extents for _, box in labels]), 2, axis=1)
    meet = ((starts[:, None] < ends) & (starts < ends[:, None])).all(axis=2)
    found += [(labels[a][0], labels[b][0]) for a, b in np.argwhere(np.triu(meet, 1))]
    for axes in (axes for axes in figure.axes if axes.lines and not axes.axison):
        centre, edge = axes.transData.transform([(0, 0), (1, 0)])
        near = np.hypot(*(np.clip(centre, starts, ends) - centre).T) < edge[0] - centre[0]
        found += [labels[n][0] for n in np.flatnonzero(near)]
    return found


def _unused(figure):
    """The tick labels that matplotlib holds but does not draw."""
    for axes in figure.axes:
        for axis in axes.xaxis, axes.yaxis:
            low, high = sorted(axis.get_view_interval())
            for place, tick in enumerate(axis.majorTicks):
                spare = not axes.axison or place >= len(axis.get_majorticklocs())
                if spare or not low <= tick.get_loc() <= high:
                    yield tick.label1


def written_figures(report):
    """Write a report's figures, and return them by their files' names."""
    saved, save = {}, Figure.savefig

    def spy(figure, buffer, **options):
        save(figure, buffer, **options)
        saved[buffer.getvalue()] = figure

    with mock.patch.object(Figure, "savefig", spy):
        report.write_figures()
    files = {path.stem: path.read_bytes() for path in report.folder.parent.rglob("*.png")}
    return {name: saved[content] for name, content in files.items() if content in saved}
