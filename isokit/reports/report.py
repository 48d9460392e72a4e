"""A report: the results of an output folder, and the tables and figures that are added to it.

The notebooks are the one definition of the standard parts. `parts_of` runs their cells.
"""

import base64
import json
import math
import re
import sys
import textwrap
import time
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import Image, display

from isokit import registry
from isokit.benchmark import Benchmark
from isokit.core import InputError, digest
from isokit.files import shipped, write_atomic
from isokit.reports import formats, notices, prose, usage
from isokit.reports.bundle import Bundle, mark_stale
from isokit.reports.figures import Drawing
from isokit.reports.html.elements import tag
from isokit.reports.html.pairs import anchor, behind_gaps
from isokit.reports.look import Look, as_bytes, captioned
from isokit.reports.pairing import by_name, caveats
from isokit.reports.results import Results
from isokit.reports.table import Table
from isokit.reports.tables import contrast_rows
from isokit.runs.importing import adopt
from isokit.runs.store import Store
from isokit.runs.tool_files import ToolFiles
from isokit.settings import Settings

# Whatever changes one of these in a trial puts the tables and figures out of date.
_STAMPED = ["model", "task", "reply_id", "score", "decided_by", "flag", "primary", "cost", "note"]
# A taller figure is split by models: for a paper at a page, in inches, and otherwise at three.
PAGE = 8.3


class Report:
    """The results in `output_dir`, narrowed by `only`, under the settings that the folder keeps.

    `section` names the notebook or script whose parts these are: see `finish`.
    """

    def __init__(self, settings: Settings, section: str = "own") -> None:
        self.section, self.store = section, Store(settings.output_dir)
        with self.store:
            adopt(self.store)
            if not self.store.plans and not settings.paper:
                raise InputError(
                    f"{settings.output_dir}: no results here. Run or import some first."
                )
            settings.check_names(self.store.plans)
            own: Any = settings.with_kept(self.store.keep_settings(settings.for_reports))
        self.settings, self._store_stamp, self._opened = own, self.store.stamp(), time.time()
        self.stored = Results(self.store, audit=own.audit, prices=own.prices)
        self.plans = [*filter(settings.selects, self.stored.plans)]
        self.results = results = self.stored.of_plans(self.plans)
        if own.image_view:  # every table then takes it
            is_chosen = results.view == own.image_view
            has_it = is_chosen.groupby([results.model, results.task]).transform("any")
            results.loc[has_it & (results.modality == "image"), "primary"] = is_chosen
        # The columns of that parameter, by how their files' names end. `subject` is `meta_subject`.
        columns = (name if name in results else f"meta_{name}" for name in own.group_by)
        self.group_by = {re.sub(r"\W", "_", f"_by_{n}"): n for n in columns if n in results}
        # The benchmarks that have results here, and the one that the settings name.
        names = {*results.benchmark.unique(), own.chosen_benchmark.name}
        self.benchmarks: list[Benchmark] = [*map(registry.find, sorted(names))]
        # Of a column or None: the parameter `contrasts`, and those that the results suggest.
        self.contrasts = cache(partial(contrast_rows, results, own))
        # What each table and figure must say by itself, since it may travel alone.
        self.caveats = caveats(results)
        # In a cell, `with report.look:` draws any figure in the report's way.
        is_paper = own.figure_style == "paper"
        order = [*dict.fromkeys([*own.model_order, *sorted({*results.model}, key=by_name)])]
        self.look = Look(
            is_paper, own.figure_width if is_paper else 7, own.labels, order, own.colours
        )

        stamp = digest(pd.util.hash_pandas_object(results[_STAMPED]).to_numpy().tobytes())
        self._bundle = Bundle(self.store.output_dir, stamp)
        self.folder = self._bundle.folder
        self._added: dict[tuple[str, str], int] = {}
        self._collections: list[list[Any]] = []
        self._awaits_finish = section in ("tables", "figures")

    # What the results give

    @cached_property
    def changes(self) -> pd.DataFrame:
        """The verdicts that the latest scoring changed."""
        return self.stored.changes.filter(self.results.index, axis=0)

    def usage(self) -> pd.DataFrame:
        """A `usage_table`, and then every call that was ever made in the folder."""
        whole = usage.whole_store(self.stored, self.settings.prices)
        return pd.concat([usage.usage_table(self.results), whole], ignore_index=True)

    @cached_property
    def findings(self) -> list[str]:
        """The trials that have no score, and then the main differences, each in a sentence."""
        return [*self._unscored, *prose.findings(self)]

    @cached_property
    def _unscored(self) -> list[str]:
        return [*notices.unscored(self.results, self.settings.output_dir)]

    @cached_property
    def notices(self) -> list[str]:
        return [*self._unscored, *self._other_notices]

    @cached_property
    def _other_notices(self) -> list[str]:
        return [*filter(None, dict.fromkeys(notices.of_report(self)))]

    @cached_property
    def methods(self) -> str:
        return prose.full_methods(self.plans, self.results)

    def parts_of(self, notebook: str, kind: type) -> dict[str, Any]:
        """The Tables or the Drawings that an installed notebook's cells with the tag `report` add.

        The cells run on this report, and nothing is shown or written.
        """
        path, variables = (
            shipped("notebooks") / f"{notebook}.ipynb",
            {"report": self, "results": self.results},
        )
        self._collections.append(parts := [])
        try:
            for cell in json.loads(path.read_bytes())["cells"]:
                if "report" in cell["metadata"].get("tags", ()):
                    exec("".join(cell["source"]), variables)
        finally:
            self._collections.pop()
        return {name: part for name, part in parts if isinstance(part, kind)}

    @cached_property
    def tables(self) -> dict[str, Table]:
        """Every standard table that these results can fill, by its file's name."""
        return {
            name: self._labelled(own)
            for name, own in self.parts_of("03_aggregation", Table).items()
        }

    def for_tool(self, benchmark: str) -> tuple[list[Any], pd.DataFrame]:
        """All the plans and trials of this report's models, with a reference tool's scores."""
        plans = [
            p for p in self.stored.plans if p.benchmark == benchmark and p.model in self.look.order
        ]
        trials = self.stored.of_plans(plans)
        return plans, trials.assign(score=self.stored.places.tool_score[trials.index])

    # Adding to the bundle

    def add(self, name: str, part: Any, data: Any = None, caption: str = "") -> None:
        """Put a table or a figure into the bundle and the report, and in a notebook show it.

        `part` is a DataFrame, a Table, a figure, a Drawing, or a function that draws `data`.
        None adds nothing, and nor does a table with no row or a figure with no estimate.
        """
        if not re.fullmatch(r"(?!(changed_)?trials$)\w[\w.+@=,-]{0,199}", str(name)):
            raise InputError(
                f"report.add: {name!r:.60} cannot name a file of the bundle. Use letters, digits "
                'and _, as in "my_table". The names trials and changed_trials are taken.'
            )
        if isinstance(part, pd.DataFrame | pd.Series):
            part = Table.of(caption or name.replace("_", " ").capitalize(), part)
        elif hasattr(part, "figure"):
            part = Drawing(name, lambda figure: figure, part, caption=caption)
        elif callable(part) and data is not None:
            part = Drawing(name, part, data, caption=caption)
        elif not isinstance(part, Table | Drawing | None):
            raise InputError(
                f"report.add: {name} is no DataFrame, figure, or function with its data."
            )
        if part is None or _is_blank(part):
            return
        if self._collections:
            self._collections[-1].append((name, part))
            return
        part = self._labelled(part) if isinstance(part, Table) else part
        for shown in self._save(name, part, self.section):
            if get_ipython():
                display(shown)
        if not self._awaits_finish:
            self._write_page()

    def _labelled(self, table: Table) -> Table:
        shown = table.shown.map(self.look.named).rename(columns=self.look.named)
        return replace(table, shown=shown, notes=[*table.notes, *self._caveats_of(table)])

    def _caveats_of(self, part: Table | Drawing) -> list[str]:
        return getattr(part.data, "attrs", {}).get("caveats", self.caveats)

    @property
    def _is_stale(self) -> bool:
        return self.store.stamp() != self._store_stamp

    @property
    def _is_superseded(self) -> bool:
        """Whether the results have changed, and another report has since written the new ones."""
        return self._is_stale and any(
            part["stamp"] != self._bundle.stamp and part["time"] > self._opened
            for part in self._bundle.parts()
        )

    def _save(self, name: str, part: Table | Drawing, section: str) -> list[Any]:
        """Returns what a notebook shows of it."""
        if self._is_superseded:
            print(f"{name} is not saved: the results have changed. Run the notebook from the top.")
            return []

        def keep(kind: str, name: str, files: dict[str, Any], **fields: Any) -> None:
            order = self._added.setdefault((kind, name), len(self._added))
            self._bundle.add(kind, name, files, section=section, order=order, **fields)

        if isinstance(part, Table):
            rows = part.data.itertuples() if name == "gaps" and "gap" in part.data else ()
            html = part._repr_html_([anchor(row.model, row.group) for row in rows])
            files = {"csv": formats.to_csv(part.data), "md": part.to_markdown()}
            files["tex"] = part.to_latex(name, self.look.is_paper)
            keep("tables", name, files, title=part.caption, html=html, text=part.to_text())
            return [part]
        if part.place:
            self._save_in_place(part)
            return []
        shown: list[Image] = []
        with self.look:
            for figure in self._pages(part) if self.settings.figures else ():
                images: dict[str, Any] = {"png": as_bytes(figure)}
                figure.set_layout_engine("none")  # it is laid out now
                images["pdf"] = as_bytes(figure, "pdf")
                title, _, notes = figure.get_label().partition("\n")
                words = f"{title}. {notes}".lstrip(". ") if self.look.is_paper else ""
                if words:
                    images["caption.tex"] = formats.latex(words) + "\n"
                width = round(figure.get_figwidth() * 14 / self.look.em / 72 * 8)
                source = f"data:image/png;base64,{base64.b64encode(images['png']).decode()}"
                html = tag("img.figure", src=source, alt=title, width=width) + tag("small", words)
                page = f"{name}_page{len(shown) + 1}" if shown else name
                keep("figures", page, images, title=f"Figure: {title or name}", html=html)
                shown.append(Image(images["png"], width=width))
        return shown

    def _drawn(self, drawing: Drawing, data: Any) -> Any:
        drawn = drawing.draw(data)
        if not hasattr(drawn, "figure"):
            raise InputError(f"report.add: the function of {drawing.name} must return its figure.")
        figure = drawn.figure.figure  # seaborn gives axes, or a grid
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)  # or a notebook would show it twice
        if figure.get_layout_engine() is None:
            figure.set_layout_engine("tight")
        return captioned(figure, drawing.caption, self._caveats_of(drawing))

    def _pages(self, drawing: Drawing) -> list[Any]:
        data, most = drawing.data, PAGE if self.look.is_paper else 3 * PAGE
        figures = [self._drawn(drawing, data)]
        models = self.look.ordered(getattr(data, "model", ()))
        while (tallest := max(f.get_figheight() for f in figures)) > most and len(figures) < len(
            models
        ):
            count = min(len(models), math.ceil(len(figures) * tallest / most))
            parts = np.array_split(models, count)
            figures = [self._drawn(drawing, data[data.model.isin(own)]) for own in parts]
        return figures

    def _save_in_place(self, drawing: Drawing) -> None:
        """A reference tool's plot keeps its own look. One that is not drawn could be out of date."""
        path, look = (
            self.store.output_dir / drawing.place,
            Look(labels=self.look.labels, colours=self.look.colours),
        )
        source = [
            drawing.place,
            drawing.data.to_csv(index=False),
            self._caveats_of(drawing),
            repr(look),
        ]
        with self.store, look:
            if self.settings.figures and self.settings.radar_plots:
                self.tool_files.write_all(
                    source, lambda: {path: as_bytes(self._drawn(drawing, drawing.data))}
                )
            else:
                self.tool_files.write(path, None)

    @cached_property
    def tool_files(self) -> ToolFiles:
        return ToolFiles(self.store)

    def _write_page(self) -> None:
        if not self._is_superseded:
            methods = {"methods": "\n".join([self.methods, *self.notices])}
            methods["methods_short"] = prose.short_methods(self.plans, self.results)
            self._bundle.write_page(self.findings, self._other_notices, methods)
            if self._is_stale:
                mark_stale(self.store.output_dir)

    def finish(self, section: str = "") -> None:
        """Remove the parts of earlier results, and those that this section has not added again.

        The other standard section is made anew if it was of earlier results. The section `tables`
        also has the files of trials, and those of the reference tools.
        """
        section, bundle, outdated = section or self.section, self._bundle, set()
        if self._is_superseded:
            return
        for part in bundle.parts():
            is_dropped = (
                part["section"] == section and (part["kind"], part["name"]) not in self._added
            )
            if part["stamp"] != bundle.stamp:
                outdated.add(part["section"])
                bundle.remove(part)
            elif is_dropped and (self.settings.figures or part["kind"] != "figures"):
                bundle.remove(part)
        if section == "tables":
            self._write_trials()
            self.write_reference_files()
        if section == "figures" and not bundle.current("tables"):
            self.write_tables()
        if section == "tables" and "figures" in outdated and self.settings.figures:
            self.write_figures()
        if not bundle.current("pairs"):
            bundle.add(
                "pairs",
                "all",
                {},
                section="pairs",
                order=0,
                html=behind_gaps(self.stored, self.results),
            )
        self._awaits_finish = False
        self._write_page()

    def _write_trials(self) -> None:
        files = {"trials": self.results.drop(columns="image"), "changed_trials": self.changes}
        for name, trials in files.items():
            path = write_atomic(self.folder / f"tables/{name}.csv", formats.to_csv(trials))
            if trials.empty:
                path.unlink()

    def write_reference_files(self) -> None:
        """The files of the reference tools. Those of one model always cover all of its tasks."""
        with self.store:
            for benchmark in self.benchmarks:
                if benchmark.tool:
                    benchmark.tool.write(self)

    def write_tables(self) -> None:
        """Each standard table, as CSV, Markdown and LaTeX, and the reference tools' files."""
        for name, table in self.tables.items():
            self._save(name, table, "tables")
        self.finish("tables")

    def write_figures(self) -> None:
        """Each standard figure, as PNG and as PDF."""
        for name, drawing in self.parts_of("04_figures", Drawing).items():
            self._save(name, drawing, "figures")
        self.finish("figures")

    def summary(self) -> str:
        """The findings, the first short table, the notices and where the files are, as text."""
        fill = partial(textwrap.fill, width=100, break_on_hyphens=False, break_long_words=False)
        texts = [part["text"] for part in self._bundle.current("tables")]
        blocks = [
            *map(fill, self.findings),
            next((text for text in texts if text.count("\n") < 45), ""),
            "\n".join(fill(f"- {text}", subsequent_indent="  ") for text in self._other_notices),
            f"Report: {self.folder / 'report.html'}",
        ]
        return "\n" + "\n\n".join(filter(None, blocks))


def _is_blank(part: Table | Drawing) -> bool:
    """Whether a table has no row, or a figure's data no estimate."""
    if not isinstance(part.data, pd.DataFrame):
        return False
    estimates = part.data.filter(
        ["gap", "difference", "score"] if isinstance(part, Drawing) else []
    )
    return part.data.empty or (estimates.size > 0 and estimates.isna().all(axis=None))
