"""Prompts and views in a notebook."""

from typing import Any

from isokit.core import Request
from isokit.loaders import images


def show(parts: Any) -> None:
    """Display a request or a view as the model gets it: its text as text, its images upright."""
    from IPython.display import Image, display

    for part in [parts.system, *parts.parts] if isinstance(parts, Request) else parts:
        if not isinstance(part, str):
            display(Image(images.prepare(part.load(), 512).data))
        elif part:
            display({"text/plain": part}, raw=True)
