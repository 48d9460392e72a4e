"""The ways to draw one problem. Each shows all that the answer depends on."""

from typing import NamedTuple

from isokit.core import InputError, suggest


class Rendering(NamedTuple):
    """`layout` 0 is the usual arrangement. `scale` multiplies the picture's sides.

    These colours carry no meaning. One that a prompt names is the same in every rendering.
    """

    palette: str = "default"
    paper: str = "#ffffff"
    ink: str = "#111111"
    muted: str = "#555555"
    faint: str = "#dddddd"
    accent: str = "#1f5fbf"
    # The fill of an unmarked node. It is never grey, since a prompt may call the marked ones so.
    blank: str = "#ffffff"
    layout: int = 0
    scale: float = 1


# Each differs from the default in one respect, so that a loss of accuracy has one cause.
_NAMED = {
    "default": Rendering(),
    "layout_1": Rendering(layout=1),
    "layout_2": Rendering(layout=2),
    "dark": Rendering("dark", "#14171c", "#f0f0f0", "#a8adb5", "#3a3f47", "#ffc94d", "#000000"),
    "grey": Rendering("grey", "#dcdcdc", "#3c3c3c", "#858585", "#bdbdbd", "#3c3c3c"),
    "low_res": Rendering(scale=0.6),
    "high_res": Rendering(scale=2),
}
RENDERINGS = tuple(_NAMED)[1:]


def named(name: str) -> Rendering:
    if name not in _NAMED:
        raise InputError(f'There is no rendering "{name}". {suggest(name, _NAMED)}')
    return _NAMED[name]
