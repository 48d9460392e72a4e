"""A report: the results of an output folder, and the tables and figures that are added to it.

The notebooks are the one definition of the standard parts: `parts_of` runs their cells.
"""

import json
import re
import textwrap
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import pandas as pd
from IPython import display, get_ipython

from isokit import registry
from isokit.core import PAGE, PLAIN, InputError, digest
from isokit.files import shipped, write_atomic
from isokit.reports import formats, notices, prose
from isokit.reports.bundle import Bundle
from isokit.reports.figures import Drawing
from isokit.reports.html.pairs import anchor, behind_gaps
from isokit.reports.look import Look, saved
from isokit.reports.pairing import caveats, plain
from isokit.reports.results import Results, repriced
from isokit.reports.robustness import robustness_table, survival
from isokit.reports.table import Table
from isokit.runs.importing import adopt
from isokit.runs.store import Store
from isokit.runs.tool_files import ToolFiles

# Whatever changes one of these in a trial puts the tables and figures out of date.
_STAMPED = ["model", "task", "reply_id", "score", "decided_by", "flag", "primary", "cost", "note"]
_STAMPED += ["score_blind", "trained_on"]


class Report:
    """The results in `output_dir`, narrowed by `only`, under the settings that the folder keeps.

    `every` has all its trials, and `unseen` those whose model cannot have been trained on their
    problem. `results`, which the main tables are made of, has the plain ones among those.

    `section` names the notebook or script whose parts these are: see `finish`.
    """

    def __init__(self, settings: Any, section: str = "own") -> None:
        with Store(settings.output_dir) as store:
            adopt(store)
            if not (store.plans or settings.paper):
                raise InputError(f"{store.output_dir}: no results here. Run or import some first.")
            settings.check_names(store.plans)
            settings = settings.with_kept(store.keep_settings(settings.for_reports))
        self.settings, self.section, self.store = settings, section, store
        self._bundle = Bundle(store)
        self.folder, self.tool_files = self._bundle.folder, ToolFiles(store)
        self.stored = Results(store, audit=settings.audit, prices=settings.prices)
        self.plans = [*filter(settings.selects, self.stored.plans)]
        self.every = results = self.stored.of_plans(self.plans)
        if settings.image_view:  # every table then takes it
            results.loc[results.modality == "image", "primary"] = (
                results.view == settings.image_view
            )
        self._bundle.stamp = digest(pd.util.hash_pandas_object(results.filter(_STAMPED)).sum())
        self.unseen = results[~self.stored.may_be_learnt] if self.stored.exports else results
        self.results = plain(self.unseen)

        # The columns of that parameter, by how their files' names end. `subject` is `meta_subject`.
        columns = (name if name in results else f"meta_{name}" for name in settings.group_by)
        self.group_by = {re.sub(r"\W", "_", f"_by_{n}"): n for n in columns if n in results}
        # The benchmarks that have results here, and the one that the settings name.
        names = {*results.benchmark, settings.chosen_benchmark.name}
        self.benchmarks = [*map(registry.find, sorted(names))]
        # What each table and figure must say by itself, since it may travel alone.
        self.caveats = caveats(self.results)
        # In a cell, `with report.look:` draws any figure in the report's way.
        order = [
            *dict.fromkeys(settings.model_order + sorted({*results.model}, key=registry.in_order))
        ]
        width = settings.figure_width if settings.figure_style == "paper" else 0
        self.look = Look(settings.labels, settings.colours, order, width)
        self._left_out = [*notices.learnt(self)]
        self._collections: list = []
        # The standard notebooks add so many parts that their page waits for `finish`.
        self._is_building = section in ("tables", "figures")

    # What the results give

    @cached_property
    def changes(self) -> pd.DataFrame:
        """The verdicts that the latest scoring changed."""
        return self.stored.changes.filter(self.every.index, axis=0)

    def calls(self) -> pd.DataFrame:
        """Every call that was ever paid for in the folder, once, with its `role` and its `cost`."""
        query = """SELECT * EXCLUDE (text) FROM call WHERE billed AND model IS NOT NULL
            ORDER BY role <> 'model', role, model"""
        calls = self.stored.database.table(query).to_pandas()
        names = {p.setup.get("model", {}).get("model"): p.model for p in self.store.plans}
        return calls.assign(cost=repriced(calls, calls.model.map(names), self.settings.prices))

    def for_tool(self, benchmark: str) -> tuple:
        """All the plans and trials of this report's models, with a reference tool's scores."""
        models = {*self.results.model}
        plans = [p for p in self.stored.plans if p.benchmark == benchmark and p.model in models]
        plans = [plan for plan in plans if plan.variant == PLAIN and plan.view != PAGE]
        trials = self.stored.of_plans(plans)
        return plans, trials.assign(score=self.stored.places.tool_score[trials.index])

    @cached_property
    def findings(self) -> list[str]:
        """The trials that have no score, and then the main differences, each in a sentence."""
        return [*notices.unscored(self), *prose.findings(self), *self.survival]

    @cached_property
    def notices(self) -> list[str]:
        """What a reader must know before trusting a number."""
        return [*filter(None, dict.fromkeys(notices.every(self)))]

    @cached_property
    def methods(self) -> str:
        """The methods paragraph for a paper, with the versions of the data, prompts and models."""
        methods = prose.full_methods(self.plans, self.every)
        return " ".join([methods, *self.survival])

    @cached_property
    def survival(self) -> list[str]:
        """For each gap that has variants, whether it holds over them."""
        if len(self.unseen) == len(self.results):
            return []
        return [*survival(robustness_table(self.unseen), self.look.named)]

    def parts_of(self, notebook: str, kind: type, tag: str = "report") -> dict:
        """The Tables or the Drawings that an installed notebook's cells with this tag add.

        The cells run on this report, and nothing is shown or written.
        """
        path = shipped("notebooks") / f"{notebook}.ipynb"
        variables = {"report": self, "results": self.results}
        self._collections.append([])
        try:
            for cell in json.loads(path.read_bytes())["cells"]:
                if tag in cell["metadata"].get("tags", ()):
                    exec("".join(cell["source"]), variables)
        finally:
            parts = self._collections.pop()
        return {name: part for name, part in parts if isinstance(part, kind)}

    @cached_property
    def comparisons(self) -> dict[str, Table]:
        """The tables of gaps and of contrasts, which the findings put into words."""
        return self.parts_of("03_aggregation", Table, "comparisons")

    @cached_property
    def tables(self) -> dict[str, Table]:
        """Every standard table that these results can fill, by its file's name."""
        made = self.parts_of("03_aggregation", Table)
        return {name: self._labelled(table) for name, table in made.items()}

    def summary(self) -> str:
        """The findings, the first short table, the notices and where the files are, as text."""
        fill = partial(textwrap.fill, width=100, break_on_hyphens=False, break_long_words=False)
        texts = (part["text"] for part in self._bundle.current("tables"))
        blocks = [
            *map(fill, self.findings),
            next((text for text in texts if text.count("\n") < 45), ""),
            "\n".join(fill(f"- {text}") for text in self.notices if text not in self.findings),
            f"Report: {self.folder / 'report.html'}",
        ]
        return "\n" + "\n\n".join(filter(None, blocks))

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
        if part and self._collections:
            self._collections[-1].append((name, part))
        elif part:
            if isinstance(part, Table):
                shown = self._save_table(name, self._labelled(part), self.section)
            else:
                shown = self._save_figure(name, part, self.section)
            if get_ipython():
                display.display(*shown)
            if not self._is_building:
                self._bundle.write_page(self)

    def _caveats_of(self, part: Any) -> list[str]:
        return [*getattr(part.data, "attrs", {}).get("caveats", self.caveats), *self._left_out]

    def _labelled(self, table: Table) -> Table:
        shown = table.shown.map(self.look.named).rename(columns=self.look.named)
        return replace(table, shown=shown, notes=[*table.notes, *self._caveats_of(table)])

    def _save_table(self, name: str, table: Table, section: str) -> list:
        rows = table.data.itertuples() if name == "gaps" and "gap" in table.data else ()
        html = table._repr_html_([anchor(row.model, row.group) for row in rows])
        tex = table.to_latex(name, self.look.is_paper)
        files = {"csv": formats.to_csv(table.data), "md": table.to_markdown(), "tex": tex}
        about = {"title": table.caption, "html": html, "text": table.to_text()}
        self._bundle.add("tables", name, section, files, **about)
        return [table]

    def _save_figure(self, name: str, drawing: Drawing, section: str) -> list:
        notes, settings, shown = self._caveats_of(drawing), self.settings, list[Any]()
        if drawing.place:  # a reference tool's plot keeps its own look
            path, look = (
                self.store.output_dir / drawing.place,
                Look(settings.labels, settings.colours),
            )
            data = drawing.data.to_csv(index=False)
            source = [drawing.place, data, notes, settings.labels, settings.colours]
            with self.store, look:
                if settings.figures and settings.radar_plots:
                    self.tool_files.write_all(
                        source, lambda: {path: saved(drawing.drawn(notes), 200, "png")[0]}
                    )
                else:  # or it could outlive its results
                    self.tool_files.write(path, None)
        elif settings.figures:
            with self.look:
                for number, figure in enumerate(drawing.pages(notes), 1):
                    page = f"{name}_page{number}" if shown else name
                    shown.append(self._bundle.add_figure(page, section, figure))
        return shown

    def finish(self, section: str = "") -> None:
        """Remove the parts of earlier results, and those that this section has not added again.

        The other standard section is made anew if it was of earlier results. The section `tables`
        also has the files of trials, and those of the reference tools.
        """
        section, bundle = section or self.section, self._bundle
        if bundle.is_superseded:
            return
        # With `figures` off, those that are current stay.
        outdated = bundle.prune(section if self.settings.figures or section != "figures" else "")
        if section == "tables":
            files = {"trials": self.every.drop(columns="image"), "changed_trials": self.changes}
            for name, trials in files.items():
                path = write_atomic(self.folder / f"tables/{name}.csv", formats.to_csv(trials))
                if trials.empty:
                    path.unlink()
            self.write_reference_files()
            if "figures" in outdated and self.settings.figures:
                self.write_figures()
        elif section == "figures" and not bundle.current("tables"):
            self.write_tables()
        if not bundle.current("pairs"):
            bundle.add("pairs", "all", "pairs", {}, html=behind_gaps(self.stored, self.results))
        self._is_building = False
        bundle.write_page(self)

    def write_reference_files(self) -> None:
        """The files of the reference tools. Those of one model always cover all of its tasks."""
        with self.store:
            for benchmark in self.benchmarks:
                if benchmark.tool:
                    benchmark.tool.write(self)

    def write_tables(self) -> None:
        """Each standard table, as CSV, Markdown and LaTeX, and the reference tools' files."""
        for name, table in self.tables.items():
            self._save_table(name, table, "tables")
        self.finish("tables")

    def write_figures(self) -> None:
        """Each standard figure, as PNG and as PDF."""
        for name, drawing in self.parts_of("04_figures", Drawing).items():
            self._save_figure(name, drawing, "figures")
        self.finish("figures")
