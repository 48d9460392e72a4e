"""The installed notebooks, and a user's copies. An edited copy runs in place of the original."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from isokit.core import InputError, digest
from isokit.files import shipped, write_atomic

COPIES = Path("notebooks")


def _read(notebook: Path) -> dict[str, Any]:
    try:
        content = json.loads(notebook.read_bytes())
        _fingerprint(content)
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{notebook} is not a whole notebook. Fix it, or remove it to use the installed one."
        ) from None
    return content


def _fingerprint(content: dict[str, Any]) -> str:
    """Of the cells' text alone: running a notebook and saving it is no edit."""
    texts = ["".join(cell["source"]).strip() for cell in content["cells"]]
    return digest([text for text in texts if text])[:16]


def copy_out(notebook: Path, copy: Path) -> None:
    """The copy records what it was, so that a later version can tell whether it was edited."""
    content = _read(notebook)
    content["metadata"]["isokit"] = {"copied": _fingerprint(content)}
    write_atomic(copy, json.dumps(content, indent=1, ensure_ascii=False) + "\n")


def notebook_for(name: str) -> Path:
    """The user's copy if it is edited, and else the installed notebook."""
    installed, copy = shipped("notebooks") / f"{name}.ipynb", COPIES / f"{name}.ipynb"
    content = _read(copy if copy.is_file() else installed)
    mark = content.get("metadata", {}).get("isokit", {}).get("copied")
    is_ours = mark or "notebook_settings(" in json.dumps(content["cells"])  # not just of that name
    is_edited = _fingerprint(content) not in (mark, _fingerprint(_read(installed)))
    return copy if is_ours and is_edited else installed
