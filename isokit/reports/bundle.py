"""A report: every table, figure and reference file of an output folder, from its store alone."""

from __future__ import annotations

import base64
import io
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from PIL import Image as Pillow

from isokit.core import Image, InputError
from isokit.files import safe_name, write_atomic
from isokit.loaders import images, visreason
from isokit.loaders.caveats import GENERATED, caveats
from isokit.reports import formats, isobench_files, tables, visreason_files
from isokit.reports.formats import Table
from isokit.reports.gaps import gap_table
from isokit.reports.notices import notices
from isokit.reports.paper import paper_tables
from isokit.reports.provenance import methods_paragraph
from isokit.reports.results import changes_of, results_of
from isokit.runs.imports import adopt
from isokit.runs.plans import Plan
from isokit.runs.store import Store
from isokit.settings import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BOXES_SHOWN = 3


class Report:
    """The results in `output_dir`, narrowed by `only`, and all that is made from them."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.folder = settings, Path(settings.output_dir) / "bundle"
        with Store(settings.output_dir) as self.store:
            adopt(self.store)
        if not self.store.plans and not settings.paper:
            raise InputError(
                f"{settings.output_dir}: no results here. Run inference, or an import, first."
            )
        settings.check_only(self.store.plans)
        self.plans = [plan for plan in self.store.plans if settings.selects(plan)]
        self.results = results_of(self.store, self.plans)
        # Only runs on IsoBench's own problems stand beside the paper's numbers.
        self._published = [
            p for p in self.plans if p.benchmark == "isobench" and GENERATED not in p.notices
        ]
        self.figures: dict[str, Path] = {}

    def _results_of(self, plans: list[Plan]) -> pd.DataFrame:
        return self.results if plans == self.plans else results_of(self.store, plans)

    def _caveats(self, name: str) -> list[str]:
        return caveats(self._published if name.startswith("paper_") else self.plans)

    @cached_property
    def changes(self) -> pd.DataFrame:
        return changes_of(self.store, self.plans)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """Every table that these results can fill, by its file name."""
        results = self.results
        with_paper = self._published or self.settings.paper
        made = {
            **tables.gap_tables(results),
            **tables.accuracy_tables(results),
            **tables.class_tables(results),
            **tables.comparison_tables(results),
            **tables.change_tables(self.changes),
            **(paper_tables(self._results_of(self._published)) if with_paper else {}),
        }
        return {
            name: replace(t, notes=[*t.notes, *self._caveats(name)]) for name, t in made.items()
        }

    @cached_property
    def notices(self) -> list[str]:
        gaps = self.tables["gaps"].data if "gaps" in self.tables else None
        return [*self.store.damage, *notices(self.plans, self.results, gaps)]

    @cached_property
    def methods(self) -> str:
        return methods_paragraph(self.plans, self.results)

    def write_reference_files(self) -> None:
        """The files of both reference tools. Those of one model always cover all of its tasks."""
        models = {plan.model for plan in self.plans}
        plans = [plan for plan in self.store.plans if plan.model in models]
        results = self._results_of(plans)
        with self.store as store:
            wanted = self.settings.task_breakdown, self.settings.save_detailed_results
            isobench_files.write(store, plans, results, *wanted)
            visreason_files.write(store, plans, results)

    def _replace(self, kind: str, written: list[Path]) -> None:
        """Remove what an earlier report wrote and this one did not: it would be out of date."""
        index = self.folder / kind / ".written"
        names = [path.name for path in written]
        for name in set(index.read_text("utf-8").split("\n") if index.exists() else ()) - {
            "",
            *names,
        }:
            (index.parent / Path(name).name).unlink(missing_ok=True)
        write_atomic(index, "\n".join(names))

    def write_tables(self) -> None:
        """The reference tools' files, each table as CSV, Markdown and LaTeX, and the methods."""
        self.write_reference_files()
        files = {"trials.csv": formats.to_csv(self.results.drop(columns="image"))}
        if len(self.changes):
            files["changed_trials.csv"] = formats.to_csv(self.changes)
        for name, table in self.tables.items():
            files[f"{name}.csv"] = formats.to_csv(table.data)
            files |= {f"{name}.md": table.to_markdown(), f"{name}.tex": table.to_latex()}
        self._replace(
            "tables", [write_atomic(self.folder / "tables" / n, t) for n, t in files.items()]
        )
        paragraphs = [self.methods, *self.notices]
        for suffix, escape in ((".md", formats.markdown), (".tex", formats.latex)):
            write_atomic(
                self.folder / f"methods{suffix}", "\n\n".join(map(escape, paragraphs)) + "\n"
            )

    def _with_images(self, trials: pd.DataFrame) -> pd.DataFrame:
        """An import holds no images. With `data`, they come from the same questions there."""
        if self.settings.data == "generated" or trials["image"].notna().all():
            return trials
        names, rows = [*trials["task"].unique()], trials["row"].max() + 1
        try:
            pictures = {
                (task.name, problem.id, problem.question): images.prepare(part.load())
                for task in visreason.load(self.settings.data, names, rows)
                for problem in task.problems
                for part in problem.views["image"][:1]
                if isinstance(part, Image)
            }
        except InputError as error:
            print(f"Note: boxes are drawn without their images. {error}")
            return trials
        found = [
            pictures.get(key)
            for key in zip(trials["task"], trials["problem"], trials["question"], strict=True)
        ]
        sizes = [p.size if p else size for p, size in zip(found, trials["image_size"], strict=True)]
        return trials.assign(image=[p and p.data for p in found], image_size=sizes)

    def _figures(self) -> Iterator[tuple[str, Figure]]:
        from isokit.reports import figures
        from isokit.reports.figures.visreason import cot_differences

        data = {name: table.data for name, table in self.tables.items()}
        for table, name, draw in (
            ("gaps", "forest", figures.forest),
            ("accuracy", "heat_map", figures.heat_map),
            ("visreason_classes", "visreason_classes", figures.classes),
            ("paper_table1", "paper_radars", figures.paper_radars),
        ):
            if table in data:
                yield name, draw(data[table])
        if len(self.results):
            yield "outcomes", figures.outcomes(self.results)
        if len(cot_differences(self.results)):
            yield "cot_against_nocot", figures.cot_against_nocot(self.results)
        boxes = self.results[self.results["convention"].notna()]
        for (model, method), trials in boxes.groupby(["model", "method"]):
            shown = self._with_images(trials.groupby("task").head(BOXES_SHOWN))
            yield f"boxes_{safe_name(model)}_{method}", figures.boxes(shown)

    def _radars(self) -> Iterator[tuple[Path, Callable[[], Figure]]]:
        from isokit.reports import figures

        top = Path(self.settings.output_dir)
        folders = {
            p.model: top / p.folder
            for p in self.plans
            if (p.benchmark, p.method) == ("isobench", "direct")
        }
        for by, kind in (("task", "detailed"), ("domain", "macro")) * bool(folders):
            gaps = gap_table(self.results[self.results["benchmark"] == "isobench"], by)
            yield (
                top / f"models_{kind}_comparison_radar.png",
                partial(figures.comparison_radar, gaps),
            )
            for model, rows in gaps.groupby("model"):
                yield (
                    folders[model] / f"{safe_name(model)}_{kind}_radar.png",
                    partial(figures.model_radar, rows),
                )

    def write_figures(self) -> None:
        """Each figure as PNG and PDF, and then the whole report as HTML and as LaTeX."""
        from isokit.reports.figures.style import save, styled, with_note

        def noted(figure: Figure, name: str = "") -> Figure:
            note = " ".join(self._caveats(name))
            return styled(with_note)(figure, note) if note else figure

        folder, written = self.folder / "figures", []
        for name, figure in self._figures():
            self.figures[name] = save(noted(figure, name), folder / f"{name}.png")
            written += [self.figures[name], save(figure, folder / f"{name}.pdf")]
        for path, draw in self._radars():
            pdf = folder / f"{path.stem}.pdf"
            if self.settings.radar_plots:
                self.figures[path.stem] = save(figure := noted(draw()), path)
                written.append(save(figure, pdf))
            elif pdf.exists():  # so we drew it, for results that may since have changed
                path.unlink(missing_ok=True)
        self._replace("figures", written)
        page = formats.TEMPLATES.get_template("report.html").render(
            notices=self.notices,
            tables=self.tables.values(),
            methods=self.methods,
            figures=[
                (name, w, base64.b64encode(png).decode())
                for name, (w, png) in self._previews.items()
            ],
        )
        write_atomic(self.folder / "report.html", page)
        inputs = [rf"\input{{tables/{name}.tex}}\clearpage" for name in self.tables]
        head = [
            r"\documentclass{article}",
            r"\usepackage[margin=15mm]{geometry}",
            r"\usepackage{booktabs,graphicx}",
        ]
        body = [r"\begin{document}\sloppy", r"\input{methods.tex}", *inputs, "\\end{document}\n"]
        write_atomic(self.folder / "report.tex", "\n".join(head + body))

    @cached_property
    def _previews(self) -> dict[str, tuple[int, bytes]]:
        """Each figure at half its resolution, with its width on a screen."""
        previews = {}
        for name, path in self.figures.items():
            with Pillow.open(path) as picture:
                picture.convert("RGB").reduce(2).save(buffer := io.BytesIO(), "PNG")
                previews[name] = (picture.width // 3, buffer.getvalue())
        return previews

    def show(self, *names: str) -> None:
        """In a notebook, display the tables and the written figures whose names contain these."""
        from IPython.display import Image as Shown
        from IPython.display import display

        figures: dict[str, Any] = (
            {n: Shown(png, width=w) for n, (w, png) in self._previews.items()}
            if self.figures
            else {}
        )
        for name, item in (figures or self.tables).items():
            if any(part in name for part in names):
                display(item)

    def summary(self) -> str:
        """The main tables, the notices and where the files are, as plain text."""
        main = [name for name in ("gaps", "visreason_classes", "rescoring") if name in self.tables]
        parts = [self.tables[name].to_text() for name in main or [*self.tables][:1]]
        wrapped = [
            textwrap.fill(formats.one_line(n), 100, initial_indent="- ", subsequent_indent="  ")
            for n in self.notices
        ]
        names = {"Figures:": "figures", "Tables: ": "tables", "Report: ": "report.html"}
        places = "\n".join(f"{title} {self.folder / name}" for title, name in names.items())
        return "\n" + "\n\n".join(filter(None, [*parts, "\n".join(wrapped), places]))
