"""Prompts and views in a notebook."""

from collections.abc import Sequence

from isokit.core import Part, Request
from isokit.loaders import images


def show(parts: Request | Sequence[Part]) -> None:
    """Display a request or a view as the model gets it: its text as text, its images upright."""
    from IPython.display import Image, display

    for part in [parts.system, *parts.parts] if isinstance(parts, Request) else parts:
        if not isinstance(part, str):
            display(Image(images.prepare(part.load(), 512).data))
        elif part:
            display({"text/plain": part}, raw=True)
