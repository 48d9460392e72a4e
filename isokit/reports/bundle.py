"""The folder `bundle`: the files of each table and figure, and the page that gathers them.

Several notebooks add to one bundle, so each part leaves a record in `bundle/.parts`.
"""

from __future__ import annotations

import contextlib
import json
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from isokit.core import digest
from isokit.files import write_atomic
from isokit.reports import formats

# Its `kind`, `name` and `section`, the `stamp` of its results, the digests of its `files`, and its
# `title` and `html` in the page.
Part = dict[str, Any]


def mark_stale(output_dir: Path) -> None:
    """Say in the report, which may be sent to someone, that its results have changed since."""
    page, mark = output_dir / "bundle" / "report.html", "<!--current-->"
    if page.exists() and mark in (text := page.read_text("utf-8")):
        banner = '<p class="stale">This report is out of date: its results have changed since. '
        write_atomic(page, text.replace(mark, banner + "Run isokit report on its folder.</p>", 1))


class Bundle:
    """`stamp` stands for the results that this report's parts are made from."""

    def __init__(self, output_dir: Path, stamp: str) -> None:
        self.output_dir, self.folder = output_dir, output_dir / "bundle"
        self.stamp, self.loaded_at = stamp, time.time()

    def parts(self) -> list[Part]:
        """In the order in which they were added."""
        found = []
        for path in self.folder.glob(".parts/*.json"):
            with contextlib.suppress(OSError, ValueError):  # it is simply made again
                found.append(
                    {"files": {}, "added_at": 0} | json.loads(path.read_bytes()) | {"record": path}
                )
        return sorted(found, key=lambda part: part["added_at"])

    def current(self, kind: str) -> list[Part]:
        """The parts that were made from these results, with those of the standard section first."""
        parts = [
            part for part in self.parts() if part["stamp"] == self.stamp and part["kind"] == kind
        ]
        return sorted(parts, key=lambda part: part["section"] != kind)

    @property
    def is_superseded(self) -> bool:
        """Whether a report that has read other results since has written here."""
        return any(
            p["stamp"] != self.stamp and p.get("loaded_at", 0) > self.loaded_at
            for p in self.parts()
        )

    def add(self, kind: str, name: str, files: Mapping[str, str | bytes], **fields: Any) -> None:
        """`files` has the content for each suffix."""
        record = self.folder / ".parts" / f"{kind}-{name}.json"
        before = next((part for part in self.parts() if part["record"] == record), None)
        if before:
            self.remove(before)
        paths = [
            write_atomic(self.folder / kind / f"{name}.{end}", content)
            for end, content in files.items()
        ]
        digests = {
            path.relative_to(self.output_dir).as_posix(): digest(path.read_bytes())
            for path in paths
        }
        is_again = before and before["stamp"] == self.stamp
        times = {
            "loaded_at": self.loaded_at,
            "added_at": before["added_at"] if before and is_again else time.time(),
        }
        part = {
            "kind": kind,
            "name": name,
            "stamp": self.stamp,
            "files": digests,
            **times,
            **fields,
        }
        write_atomic(record, json.dumps(part))

    def remove(self, part: Part) -> None:
        """Only files in the bundle's own folders, and only as they were written."""
        for name, written in part["files"].items():
            path, is_ours = (
                self.output_dir / name,
                Path(name).parent.as_posix() in ("bundle/tables", "bundle/figures"),
            )
            if is_ours and path.is_file() and digest(path.read_bytes()) == written:
                path.unlink(missing_ok=True)
        part["record"].unlink(missing_ok=True)

    def write_page(
        self, findings: list[str], notices: list[str], methods: str, short_methods: str
    ) -> None:
        """The methods, and all the current parts as HTML and as LaTeX."""
        for suffix, escape in ((".md", formats.markdown), (".tex", formats.latex)):
            write_atomic(
                self.folder / f"methods{suffix}",
                "\n\n".join(map(escape, [methods, *notices])) + "\n",
            )
            write_atomic(self.folder / f"methods_short{suffix}", escape(short_methods) + "\n")
        parts = {kind: self.current(kind) for kind in ("tables", "figures", "pairs")}
        page = formats.TEMPLATES.get_template("report.html").render(
            parts, findings=findings, notices=notices, methods=methods, short_methods=short_methods
        )
        write_atomic(self.folder / "report.html", page)
        lines = [
            r"\documentclass{article}\usepackage[margin=15mm]{geometry}\usepackage{booktabs,graphicx}",
            r"\begin{document}\sloppy\input{methods.tex}",
            *(rf"\input{{tables/{part['name']}.tex}}\clearpage" for part in parts["tables"]),
            r"\end{document}",
        ]
        write_atomic(self.folder / "report.tex", "\n".join(lines) + "\n")
