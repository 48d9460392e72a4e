"""Widgets for JupyterLab."""

from collections.abc import Mapping
from typing import Any


def form(variables: Mapping[str, Any]) -> None:
    """The notebook's parameters as a form."""
