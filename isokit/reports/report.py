"""A report: the results of an output folder, and the tables and figures that are added to it."""

from __future__ import annotations

import base64
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import Image, display
from markupsafe import Markup

from isokit import registry
from isokit.benchmark import Benchmark
from isokit.core import InputError, digest
from isokit.files import write_atomic
from isokit.reports import formats, notices, prose, standard, tables
from isokit.reports.bundle import Bundle, mark_stale
from isokit.reports.figures import Drawing

anchor = lambda *a: ""
behind_gaps = lambda *a: ""
from isokit.reports.look import Look, as_bytes, captioned
from isokit.reports.pairing import by_name, caveats
from isokit.reports.results import Results
from isokit.reports.table import Table
from isokit.runs.importing import adopt
from isokit.runs.store import Store
from isokit.runs.tool_files import ToolFiles
from isokit.settings import Settings

# Whatever changes one of these in a trial puts the tables and figures out of date.
_STAMPED = [
    "model",
    "task",
    "reply_id",
    "score",
    "status",
    "decided_by",
    "flag",
    "primary",
    "cost",
    "note",
]
_FIGURE = Markup(
    '<img class="figure" alt="{}" width="{:.0f}" src="data:image/png;base64,{}"><p><small>{}</small></p>'
)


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
                    f"{settings.output_dir}: no results here. Run inference, or an import, first."
                )
            settings.check_names(self.store.plans)
            self.settings = settings.with_kept(self.store.keep_settings(settings.for_reports))
        self._opened_at = self.store.stamp()
        self.stored = Results(self.store, audit=self.settings.audit, prices=self.settings.prices)
        self.plans = [plan for plan in self.stored.plans if settings.selects(plan)]
        self.results = self.stored.of_plans(self.plans)
        is_chosen = self.results["view"] == self.settings.image_view  # every table then takes it
        has_it = is_chosen.groupby([self.results["model"], self.results["task"]]).transform("any")
        self.results["primary"] = self.results["primary"].mask(
            has_it & (self.results["modality"] == "image"), is_chosen
        )
        stamp = digest(pd.util.hash_pandas_object(self.results[_STAMPED]).to_numpy().tobytes())
        self._bundle, self._added = Bundle(self.store.output_dir, stamp), set[tuple[str, str]]()
        self.folder = self._bundle.folder

    # What the results give

    @property
    def group_by(self) -> list[str]:
        """The columns of that parameter. `subject` stands for `meta_subject`."""
        names = [
            name if name in self.results else f"meta_{name}"
            for name in self.settings.group_by or ()
        ]
        return [name for name in names if name in self.results]

    @cached_property
    def changes(self) -> pd.DataFrame:
        return self.stored.changes[self.stored.changes.index.isin(self.results.index)]

    @cached_property
    def benchmarks(self) -> list[Benchmark]:
        """Those that have results here, and the one that the settings name."""
        names = {plan.benchmark for plan in self.plans} | {self.settings.chosen_benchmark.name}
        return [registry.find(name) for name in sorted(names)]

    def benchmark_tables(self) -> dict[str, Any]:
        """The tables that the benchmarks bring, by name."""
        made: dict[str, Any] = {}
        for benchmark in self.benchmarks:
            trials = self.results[self.results["benchmark"] == benchmark.name]
            if not (own := benchmark.tables(self)) and benchmark.scores and len(trials):
                own = {f"{benchmark.name}_scores": benchmark.scores(trials)}
            made |= own
        return made

    def benchmark_figures(self) -> list[Drawing]:
        """The figures that the benchmarks bring, with a reference tool's if `radar_plots` is on."""
        every = [drawing for benchmark in self.benchmarks for drawing in benchmark.figures(self)]
        return [drawing for drawing in every if self.settings.radar_plots or not drawing.place]

    @cached_property
    def tables(self) -> dict[str, Table]:
        """Every standard table that these results can fill, by its file name."""
        made = {name: self._table(name, part) for name, part in standard.every_table(self).items()}
        return {name: table for name, table in made.items() if table}

    @cached_property
    def findings(self) -> list[str]:
        """The replies that have no score, and then the main differences, each in a sentence."""
        named, found = self.look.named, []
        gaps, differences = tables.gaps(self.results, "all"), tables.contrasts(self, "all")
        found += (
            prose.differences(gaps.data, "gap", "text minus image accuracy", named) if gaps else ()
        )
        for title, rows in list(
            differences.data.groupby("contrast", sort=False) if differences else ()
        )[: prose.MOST_IN_FULL]:
            found += prose.differences(rows, "difference", named(title), named)
        for column in self.group_by if len(found) == 1 else ():
            split = tables.gaps(self.results, column) if gaps else tables.contrasts(self, column)
            found += (
                prose.spread(split.data, "gap" if gaps else "difference", column, named)
                if split
                else ()
            )
        unscored = notices.unscored(self.results, self.settings.output_dir)
        return [*unscored, *(found or prose.scores(self.results, named))]

    @cached_property
    def notices(self) -> list[str]:
        found = [*self.store.journal.damage, self.stored.audit_warning, *self.caveats]
        found += notices.notices(self.results, self.plans, self.stored.all_plans)
        found += [str(text) for benchmark in self.benchmarks for text in benchmark.notices(self)]
        if count := self.stored.replaced_overrules:
            found.append(
                f"Warning: newer replies have replaced {count:,} that a person had overruled."
            )
        unscored = notices.unscored(self.results, self.settings.output_dir)
        return list(filter(None, dict.fromkeys([*unscored, *found])))

    @cached_property
    def caveats(self) -> list[str]:
        """What each table and figure must say by itself, since it may travel alone."""
        return caveats(self.results)

    @cached_property
    def methods(self) -> str:
        return prose.full_methods(self.plans, self.results)

    @cached_property
    def look(self) -> Look:
        """How its figures are drawn. In a cell, `with report.look:` draws any figure so."""
        own: Any = self.settings
        order = tuple(
            dict.fromkeys([*own.model_order, *sorted({p.model for p in self.plans}, key=by_name)])
        )
        return Look(own.figure_style, own.figure_width, own.labels, order, own.colours)

    # Adding to the bundle

    def add(self, name: str, part: Any, data: Any = None, caption: str = "") -> None:
        """Put a table or a figure into the bundle and the report, and in a notebook show it.

        `part` is a DataFrame, a Table, a figure, or a function that draws `data`. None, or a table
        with no row, adds nothing.
        """
        if not (
            isinstance(name, str)
            and re.fullmatch(r"(?!(changed_)?trials$)\w[\w.+@=,-]{0,199}", name)
        ):
            raise InputError(
                f"report.add: {name!r:.60} cannot name a file of the bundle. Use letters, digits "
                'and _, as in "my_table". The names trials and changed_trials are taken.'
            )
        if part is None or isinstance(part, Table | pd.DataFrame | pd.Series):
            shown = self._add_table(name, self._table(caption or name, part), self.section)
        elif callable(part) or hasattr(part, "figure"):
            draw = part if callable(part) else lambda _: part
            shown = self._add_figure(
                Drawing(name, draw, data if callable(part) else ...), self.section, caption
            )
        else:
            raise InputError(
                f"report.add: {name} is no DataFrame, no figure, and no function with its data."
            )
        if shown:
            self._write_page()
        if shown and get_ipython():
            display(shown)

    def add_all(self, parts: Mapping[str, Any] | Iterable[Drawing]) -> None:
        """`add` for tables by their names, or for Drawings."""
        if isinstance(parts, Mapping):
            for name, part in parts.items():
                self.add(name, part)
            return
        for shown in [self._add_figure(drawing, self.section) for drawing in parts]:
            if shown and get_ipython():
                display(shown)

    def _table(self, name: str, part: Any) -> Table | None:
        """With the report's names for things, and its caveats."""
        if isinstance(part, pd.DataFrame | pd.Series):
            part = Table.of(name.replace("_", " "), part)
        if part is None or part.data.empty:
            return None
        shown = part.shown.map(self.look.named).rename(columns=self.look.named)
        return replace(part, shown=shown, notes=list(dict.fromkeys([*part.notes, *self.caveats])))

    def _keep(self, kind: str, name: str, files: Mapping[str, str | bytes], **fields: Any) -> None:
        self._added.add((kind, name))
        if self._bundle.is_superseded:
            print(
                f"{name} is not saved: it is of earlier results. Make the report anew.",
                file=sys.stderr,
            )
        else:
            self._bundle.add(kind, name, files, **fields)

    def _add_table(self, name: str, table: Table | None, section: str) -> Table | None:
        if table:
            links = (
                [*map(anchor, table.data["model"], table.data["group"])] if name == "gaps" else []
            )
            files = {
                "csv": formats.to_csv(table.data),
                "md": table.to_markdown(),
                "tex": table.to_latex(name, self.look.is_paper),
            }
            about = {
                "title": table.caption,
                "html": table._repr_html_(links),
                "text": table.to_text(),
            }
            self._keep("tables", name, files, section=section, **about)
        return table

    def _drawn(self, drawing: Drawing, caption: str = "") -> Any:
        figure = getattr(
            drawing.draw(drawing.data), "figure", None
        )  # seaborn gives axes, or a grid
        if figure is None:
            raise InputError(f"report.add: the function of {drawing.name} must return its figure.")
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close(figure)  # or a notebook would show it twice
        if figure.get_layout_engine() is None:
            figure.set_layout_engine("tight")
        return captioned(figure, caption, self.caveats)

    def _add_figure(self, drawing: Drawing, section: str, caption: str = "") -> Image | None:
        data = drawing.data.data if isinstance(drawing.data, Table) else drawing.data
        if not self.settings.figures or data is None or getattr(data, "empty", False):
            return None
        if drawing.place:  # a reference tool's plot keeps its own look
            with self.store, replace(self.look, style="report"):
                path, source = (
                    self.store.output_dir / drawing.place,
                    [drawing.place, data.to_csv(), self.caveats],
                )
                source += [self.settings.labels, self.settings.colours]
                ToolFiles(self.store).write_all(
                    source, lambda: {path: as_bytes(self._drawn(drawing), "png")}
                )
            return None
        with self.look:
            figure = self._drawn(replace(drawing, data=data), caption)
            files: dict[str, Any] = {"png": as_bytes(figure, "png")}
            figure.set_layout_engine("none")  # it is laid out now
            files["pdf"] = as_bytes(figure, "pdf")
        title, *notes = figure.get_label().split("\n")
        words = (
            " ".join([f"{title}." if title else "", *notes]).strip() if self.look.is_paper else ""
        )
        if self.look.is_paper:
            files["caption.tex"] = formats.latex(words) + "\n"
        width = figure.get_figwidth() * (150 if self.look.is_paper else 100)
        html = _FIGURE.format(drawing.name, width, base64.b64encode(files["png"]).decode(), words)
        self._keep(
            "figures", drawing.name, files, section=section, title=title or drawing.name, html=html
        )
        return Image(files["png"], width=round(width))

    @cached_property
    def _short_methods(self) -> str:
        return prose.short_methods(self.plans, self.results)

    def _write_page(self) -> None:
        if not self._bundle.is_superseded:
            others = [text for text in self.notices if text not in self.findings]
            self._bundle.write_page(self.findings, others, self.methods, self._short_methods)
            if self.store.stamp() != self._opened_at:
                mark_stale(self.store.output_dir)

    def finish(self, section: str | None = None) -> None:
        """Remove the parts of earlier results, and those that this section has not added again.

        The standard tables, and figures if there were any, are then made anew where they are missing.
        """
        section, bundle = section or self.section, self._bundle
        if bundle.is_superseded:
            return
        had_figures = any(part.get("section") == "figures" for part in bundle.parts())
        for part in bundle.parts():
            if part["stamp"] != bundle.stamp or (
                part["section"] == section and (part["kind"], part["name"]) not in self._added
            ):
                bundle.remove(part)
        if section == "figures" and not bundle.current("tables"):
            self._write_tables()
        if section == "tables" and had_figures and not bundle.current("figures"):
            self._write_figures()
        if not bundle.current("pairs") and (html := behind_gaps(self.stored, self.results)):
            bundle.add("pairs", "all", {}, section="pairs", html=html)
        self._write_page()

    def write_trials(self) -> None:
        """trials.csv and, if a rescoring changed any, changed_trials.csv."""
        for name, trials in (
            ("trials", self.results.drop(columns="image")),
            ("changed_trials", self.changes),
        ):
            path = self.folder / "tables" / f"{name}.csv"
            write_atomic(path, formats.to_csv(trials)) if len(trials) else path.unlink(
                missing_ok=True
            )

    def write_reference_files(self) -> None:
        """The files of the reference tools. Those of one model always cover all of its tasks."""
        with self.store:
            for benchmark in self.benchmarks:
                if benchmark.tool and any(plan.benchmark == benchmark.name for plan in self.plans):
                    benchmark.tool.write(self)

    def _write_tables(self) -> None:
        for name, table in self.tables.items():
            self._add_table(name, table, "tables")
        self.write_trials()

    def _write_figures(self) -> None:
        for drawing in standard.every_figure(self) if self.settings.figures else ():
            self._add_figure(drawing, "figures")

    def write_tables(self) -> None:
        """Each standard table, as CSV, Markdown and LaTeX, and the reference tools' files."""
        self._write_tables()
        self.write_reference_files()
        self.finish("tables")

    def write_figures(self) -> None:
        """Each standard figure, as PNG and as PDF."""
        self._write_figures()
        self.finish("figures")

    def summary(self) -> str:
        """The findings, the main table, the notices and where the files are, as plain text."""
        texts = {part["name"]: part["text"] for part in self._bundle.current("tables")}
        is_long = texts.get("gaps", "").count("\n") > 40
        main = texts.get("gaps_by_model") if is_long else None

        def filled(text: str, start: str = "") -> str:
            return textwrap.fill(
                formats.one_line(text),
                100,
                initial_indent=start,
                subsequent_indent=" " * len(start),
                break_on_hyphens=False,
                break_long_words=False,
            )

        others = [filled(text, "- ") for text in self.notices if text not in self.findings]
        blocks = [
            *map(filled, self.findings),
            main or next(iter(texts.values()), ""),
            "\n".join(others),
        ]
        return "\n" + "\n\n".join(filter(None, [*blocks, f"Report: {self.folder / 'report.html'}"]))
