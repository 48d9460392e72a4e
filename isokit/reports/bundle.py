"""The folder `bundle`: the files of each table and figure, and the page that gathers them.

Several notebooks add to one bundle, so each part leaves a record in `bundle/.parts`.
"""

import contextlib
import json
import time
from pathlib import Path
from typing import Any

from markupsafe import Markup

from isokit.core import digest
from isokit.files import write_atomic
from isokit.reports import formats
from isokit.reports.html.elements import folded, tag

# Its `kind` and `name`, its `section` and its `order` there, the `stamp` of its results, the
# `time`, the digests of its `files`, and its `title` and `html` in the page.
Part = dict[str, Any]
_CURRENT = "<!--current-->"
_HEAD = Markup("""<!doctype html><html lang=en><meta charset=utf-8><title>isokit report</title>
<meta name=viewport content="width=device-width"><link rel=icon href=data:,>
<meta http-equiv=Content-Security-Policy
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui; max-width: 68rem; margin: auto; padding: 1rem; }
.finding { font-size: 18px; }
.table { overflow: auto; margin: 1rem 0; }
.table table { border-collapse: collapse; font-size: 14px; white-space: nowrap; }
th, td { padding: .2rem .6rem; border-bottom: thin solid #ddd; }
.figure { max-width: 100%; display: block; }
.notices, .stale { background: #fff3d6; padding: .7rem 2rem; overflow-wrap: anywhere; }
.caption { display: none; }
</style>""")


def mark_stale(output_dir: Path) -> None:
    """Say in the report, which may be sent to someone, that its results have changed since."""
    page = output_dir / "bundle" / "report.html"
    if page.exists():
        words = "This report is out of date: its results have changed since. Run isokit report."
        write_atomic(page, page.read_text("utf-8").replace(_CURRENT, tag("p.stale", words)))


class Bundle:
    """`stamp` stands for the results that this report's parts are made from."""

    def __init__(self, output_dir: Path, stamp: str) -> None:
        self.folder, self.stamp = output_dir / "bundle", stamp

    def parts(self, pattern: str = "*") -> list[Part]:
        found = []
        for path in self.folder.glob(f".parts/{pattern}.json"):
            with contextlib.suppress(OSError, ValueError):  # it is simply made again
                found.append({"time": 0, "record": path} | json.loads(path.read_bytes()))
        return found

    def current(self, kind: str) -> list[Part]:
        """The parts that were made from these results, with those of the standard section first."""
        parts = [part for part in self.parts(f"{kind}-*") if part["stamp"] == self.stamp]
        return sorted(parts, key=lambda part: (part["section"] != kind, part["order"]))

    def add(self, kind: str, name: str, files: dict[str, Any], **fields: Any) -> None:
        """`files` has the content for each suffix."""
        for before in self.parts(f"{kind}-{name}"):
            self.remove(before)
        digests = {}
        for suffix, content in files.items():
            file = f"bundle/{kind}/{name}.{suffix}"
            digests[file] = digest(write_atomic(self.folder.parent / file, content).read_bytes())
        part = {"kind": kind, "name": name, "stamp": self.stamp, "time": time.time(), **fields}
        write_atomic(
            self.folder / f".parts/{kind}-{name}.json", json.dumps(part | {"files": digests})
        )

    def remove(self, part: Part) -> None:
        """Only files in the bundle's own folders, and only as they were written."""
        for file, written in part["files"].items():
            path = self.folder.parent / file
            is_ours = path.parent in (self.folder / "tables", self.folder / "figures")
            if is_ours and path.is_file() and digest(path.read_bytes()) == written:
                path.unlink(missing_ok=True)
        part["record"].unlink(missing_ok=True)

    def write_page(self, findings: list[str], notices: list[str], methods: dict[str, str]) -> None:
        """The methods by their files' names, and all the current parts as HTML and as LaTeX."""
        for name, text in methods.items():
            for suffix, escape in {"md": formats.markdown, "tex": formats.latex}.items():
                paragraphs = map(escape, text.split("\n"))
                write_atomic(self.folder / f"{name}.{suffix}", "\n\n".join(paragraphs) + "\n")
        tables, figures = self.current("tables"), self.current("figures")
        body = [
            Markup(_CURRENT),
            tag("h1", "isokit report", id="top"),
            *(tag("p.finding", sentence) for sentence in findings),
            *(Markup(part["html"]) for part in figures[:1]),
            *(tag("h2", part["title"]) + Markup(part["html"]) for part in tables[:1]),
            tag("ul.notices", *(tag("li", notice) for notice in notices)) if notices else "",
            tag("h2", "More tables and figures") if tables[1:] + figures[1:] else "",
            *(folded(part["title"], Markup(part["html"])) for part in tables[1:] + figures[1:]),
            tag("h2", "Methods"),
            tag("p", methods["methods_short"]),
            folded("In full", methods["methods"]),
            *(Markup(part["html"]) for part in self.current("pairs")),
        ]
        write_atomic(self.folder / "report.html", _HEAD + Markup("\n").join(body))
        lines = [
            r"\documentclass{article}\usepackage[margin=15mm]{geometry}",
            r"\usepackage{booktabs,graphicx}\begin{document}\sloppy\input{methods.tex}",
            *(rf"\input{{tables/{part['name']}.tex}}\clearpage" for part in tables),
            r"\end{document}",
        ]
        write_atomic(self.folder / "report.tex", "\n".join(lines))
