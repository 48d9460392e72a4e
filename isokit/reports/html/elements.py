"""HTML elements, in which any text is escaped unless it is `Markup` already."""

from pathlib import Path
from typing import Any

from markupsafe import Markup

STYLE = Path(__file__).with_name("style.css").read_text("utf-8")


def tag(name: str, *children: Any, **attributes: object) -> Markup:
    """Its `name` may end with classes, as in `p.dim`. A child that is None is left out."""
    name, *classes = name.split(".")
    attributes["class"] = " ".join(classes)
    written = Markup().join(Markup(' {}="{}"').format(*pair) for pair in attributes.items())
    content = Markup().join(child for child in children if child is not None)
    return Markup("<{0}{1}>{2}</{0}>").format(name, written, content)


def folded(summary: str, *children: object) -> Markup:
    return tag("details", tag("summary", summary), *children)


def styled(*children: object) -> Markup:
    """With the style sheet. The other two classes keep a notebook's MathJax away from the text."""
    return tag("div.isokit.tex2jax_ignore.mathjax_ignore", tag("style", Markup(STYLE)), *children)
