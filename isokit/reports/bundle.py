"""The folder `bundle`: the files of each table and figure, and the page that gathers them.

Several notebooks add to one bundle, so each part leaves a record in `bundle/.parts`.
"""

import base64
import contextlib
import json
import time
from pathlib import Path
from typing import Any

from IPython.display import Image
from markupsafe import Markup

from isokit.files import write_atomic
from isokit.reports import formats, prose
from isokit.reports.html.elements import folded, tag
from isokit.reports.look import current, saved

# Its `name`, its `section` and its `order` there, the `stamp` of its results, the
# `time`, its `files`, and its `title` and `html` in the page.
Part = dict
_BLANK: Part = {"section": "", "time": 0, "files": []}  # what an earlier release may not have said
_HEAD = Markup("""<!doctype html><meta charset=utf-8><title>isokit report</title>
<meta name=viewport content="width=device-width">
<meta http-equiv=Content-Security-Policy
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 14px/1.5 system-ui; max-width: 68rem; margin: auto; padding: 1rem; }
.finding { font-size: large; }
.table { overflow: auto; margin: 1rem 0; }
.table table { border-collapse: collapse; white-space: nowrap; }
th, td { padding: .2rem .6rem; border-bottom: thin solid #ddd; }
.figure { max-width: 100%; }
.notices, .stale { background: #fff3d6; padding: .7rem 2rem; overflow-wrap: anywhere; }
</style><!--current-->""")


def mark_stale(output_dir: Path) -> None:
    """Say in the report, which may be sent to someone, that its results have changed since."""
    page = output_dir / "bundle" / "report.html"
    if page.exists():
        words = "This report is out of date: its results have changed since. Run isokit report."
        write_atomic(page, page.read_text("utf-8").replace("<!--current-->", tag("p.stale", words)))


class Bundle:
    """One report's view of it. `stamp` stands for the results that its parts are made from."""

    stamp = ""

    def __init__(self, store: Any) -> None:
        self.store, self.folder = store, store.output_dir / "bundle"
        self._store_stamp, self._opened = store.stamp(), time.time()
        self._added: dict = {}

    def _parts(self, pattern: str = "*") -> list:
        found = []
        for path in self.folder.glob(f".parts/{pattern}.json"):
            with contextlib.suppress(OSError, ValueError):  # it is simply made again
                found.append(_BLANK | json.loads(path.read_bytes()) | {"record": path})
        return found

    def current(self, kind: str) -> list:
        """The parts that were made from these results, with those of the standard section first."""
        parts = (part for part in self._parts(f"{kind}-*") if part["stamp"] == self.stamp)
        return sorted(parts, key=lambda part: (part["section"] != kind, part["order"]))

    @property
    def is_superseded(self) -> bool:
        """Whether the results have changed, and another report has since written the new ones."""
        return self.store.stamp() != self._store_stamp and any(
            part["stamp"] != self.stamp and part["time"] > self._opened for part in self._parts()
        )

    def add(self, kind: str, name: str, section: str, files: Part, **part: Any) -> None:
        """`files` has the content for each suffix."""
        if self.is_superseded:
            print(f"{name} is not saved: the results have changed. Run the notebook from the top.")
            return
        for before in self._parts(f"{kind}-{name}"):
            self._remove(before)
        files = {f"bundle/{kind}/{name}.{suffix}": content for suffix, content in files.items()}
        for file, content in files.items():
            write_atomic(self.folder.parent / file, content)
        record = self.folder / f".parts/{kind}-{name}.json"
        part |= {"section": section, "order": self._added.setdefault(record, len(self._added))}
        part |= {"name": name, "stamp": self.stamp, "time": time.time(), "files": [*files]}
        write_atomic(record, json.dumps(part))

    def add_figure(self, name: str, section: str, figure: Any) -> Image:
        """Returns what a notebook shows of it."""
        png, pdf = saved(figure, 300, "png", "pdf")
        files: Part = {"png": png, "pdf": pdf}
        title, _, notes = figure.get_label().partition("\n")
        words = f"{title}. {notes}".lstrip(". ") if current().is_paper else ""
        if words:
            files["caption.tex"] = formats.latex(words)
        source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
        width = int(figure.get_figwidth() * 120)
        html = tag("img.figure", src=source, alt=title, width=width) + tag("p", words)
        self.add("figures", name, section, files, title=f"Figure: {title or name}", html=html)
        return Image(png, width=width)

    def _remove(self, part: Part) -> None:
        for path in map(self.folder.parent.joinpath, part["files"]):
            # A record may come with someone else's folder, so it can remove nothing outside.
            if path.parent in (self.folder / "tables", self.folder / "figures"):
                path.unlink(missing_ok=True)
        part["record"].unlink(missing_ok=True)

    def prune(self, section: str) -> set:
        """Remove this section's parts that were not added again, and any of other results.

        Returns the sections of those that are gone.
        """
        gone = set()
        for part in self._parts():
            is_dropped = part["section"] == section and part["record"] not in self._added
            if is_dropped or part["stamp"] != self.stamp:
                gone.add(part["section"])
                self._remove(part)
        return gone

    def write_page(self, report: Any) -> None:
        """A report's methods, and all the current parts as HTML and as LaTeX."""
        if self.is_superseded:
            return
        short = prose.short_methods(report.unseen)
        for suffix, escape in {"md": formats.markdown, "tex": formats.latex}.items():
            paragraphs = map(escape, [report.methods, *report.notices])
            write_atomic(self.folder / f"methods.{suffix}", "\n\n".join(paragraphs))
            write_atomic(self.folder / f"methods_short.{suffix}", escape(short))
        tables, figures = self.current("tables"), self.current("figures")
        figures.sort(key=lambda part: part["name"] != "robustness")  # it has the plain gap too
        notices = [tag("li", text) for text in report.notices if text not in report.findings]
        body = [
            tag("h1", "isokit report", id="top"),
            *(tag("p.finding", sentence) for sentence in report.findings),
            *(Markup(part["html"]) for part in figures[:1] + tables[:1]),
            tag("ul.notices", *notices) if notices else "",
            *(folded(part["title"], Markup(part["html"])) for part in tables[1:] + figures[1:]),
            tag("h2", "Methods"),
            tag("p", short),
            folded("In full", report.methods),
            *(Markup(part["html"]) for part in self.current("pairs")),
        ]
        write_atomic(self.folder / "report.html", _HEAD + Markup().join(body))
        if self.store.stamp() != self._store_stamp:
            mark_stale(self.store.output_dir)
        lines = [
            r"\documentclass{article}\usepackage[margin=15mm]{geometry}",
            r"\usepackage{booktabs,graphicx}\begin{document}\sloppy\input{methods.tex}",
            *(rf"\input{{tables/{part['name']}.tex}}\clearpage" for part in tables),
            r"\end{document}",
        ]
        write_atomic(self.folder / "report.tex", "\n".join(lines))
