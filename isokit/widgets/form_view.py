"""The form: a field for each parameter, with the estimate, Run, and saving a params file."""

import contextlib
import io
import re
import shlex
from pathlib import Path
from typing import Any

import ipywidgets as w
import yaml

from isokit import methods, registry
from isokit.core import InputError
from isokit.files import write_atomic
from isokit.models import catalog
from isokit.reports.html.elements import tag
from isokit.runs.inference import infer
from isokit.runs.locks import runs_at_work
from isokit.runs.store import Store
from isokit.settings import Settings, parameters_in
from isokit.widgets.controls import Panel, box, text_box, visible
from isokit.widgets.live_view import PARAMS_FILE, view_of
from isokit.widgets.parameters import DEFAULTS, is_plain, parameters_of, params_file, result_folders

# The form that has every parameter folds the others away.
COMMON = (
    "output_dir",
    "models",
    "base_url",
    "benchmark",
    "data",
    "tasks",
    "max_samples",
    "max_cost",
)


def _as_text(value: Any) -> str:
    """Settings reads the text back."""
    if not is_plain(value):
        return "set in Python"
    if isinstance(value, list) and all(re.fullmatch(r"[\w./:@-]+", str(item)) for item in value):
        return ", ".join(map(str, value))
    if isinstance(value, dict | list):
        return yaml.safe_dump(value, default_flow_style=True, width=1 << 30).strip()
    return "" if value is None else str(value)


class FormView(Panel):
    def __init__(self, variables: dict[str, Any] | None) -> None:
        super().__init__()
        self.parameters = parameters_of(variables)
        self.values = self.parameters.variables
        self.fields, self.drawn = dict[str, Any](), dict[str, Any]()
        first, more = [], []
        for name in parameters_in(self.values):
            (first if variables or name in COMMON else more).append(self._field(name))
        folded = w.Accordion([box("fields", *more)], titles=["More parameters"])
        # In a later notebook, `models` are only there to read their replies.
        self.can_run = {"models", "data"} <= self.fields.keys()
        self.estimate, self.live, self.edited = w.HTML(), box("stack"), w.HTML()
        self.count = self.button("Estimate", self.count_calls)
        self.start = self.button("Run", self.run)
        self.start.button_style = "primary"
        self.path = text_box(value="params/my_run.yaml")
        self.save = self.button("Save as a params file", self.write)
        self.replace = self.button("Replace it", lambda: self.write(replace=True))
        self.reset = self.button("Reset", self.parameters.reset)
        for widget, is_shown in ((folded, more), (self.replace, False)):
            visible(widget, is_shown)
        if self.can_run:
            self._find_run()
        self.parameters.views["form"] = self.refresh
        self.lay_out(
            box("fields", *first),
            folded,
            box("row", self.edited, self.reset, self.path, self.save),
            box("row", self.message, self.replace),
            box("row", *([self.count, self.start] if self.can_run else [])),
            self.estimate,
            self.live,
        )

    def _field(self, name: str) -> Any:
        if isinstance(DEFAULTS[name], bool):
            field = w.Checkbox(description=name, indent=False)
        else:
            field = text_box(name, w.Combobox, disabled=not is_plain(self.values[name]))
        self.fields[name] = self.watch(field, lambda _: self.apply())
        about = str(Settings.model_fields[name].description).replace("`", "")
        return box("stack", field, w.HTML(tag("div.dim", about)))

    def _find_run(self) -> None:
        """A run goes on after its kernel has died, and must not go on unseen."""
        ours = [folder for folder in result_folders() if Path(folder, PARAMS_FILE).exists()]
        for folder in [*ours, self.values["output_dir"]]:
            if runs_at_work(Path(folder)):
                self.parameters.run = view_of(Settings(output_dir=folder))

    def draw(self) -> None:
        """Text that could not be applied stays in its field, to be corrected."""
        for name, field in self.fields.items():
            value = self.values[name]
            value = bool(value) if isinstance(field, w.Checkbox) else _as_text(value)
            if self.drawn.get(name) != value:
                self.drawn[name] = field.value = value
                self.estimate.value = ""
        benchmark = registry.resolve(self.values.get("benchmark") or "isobench")
        suggestions = {
            "models": catalog.DEFAULTS.values(),
            "benchmark": registry.BUILT_IN,
            "data": ["generated", "hub"],
            "tasks": benchmark.tasks,
            "methods": methods.offered(benchmark),
        }
        for name in suggestions.keys() & self.fields.keys():
            self.fields[name].options = list(suggestions[name])
        edits, run = self.parameters.edits, self.parameters.run
        self.edited.value = tag("p.dim", f"Set here: {', '.join(edits) or 'nothing yet'}.")
        self.start.disabled = not self.estimate.value
        self.live.children = [run.root] if run else []

    def apply(self) -> Settings:
        """Set the notebook's variables from the fields or, if any is wrong, none of them."""
        visible(self.replace, False)
        typed = {n: field.value for n, field in self.fields.items() if field.value != self.drawn[n]}
        settings = Settings.check({name: self.values[name] for name in self.fields} | typed, "form")
        if not self.can_run:  # else they may be the names of a run to come, as Estimate checks
            settings.check_names(Store(settings.output_dir).plans)
        for name, value in settings.model_dump(include={*typed}).items():
            self.parameters.set(name, value)
        return settings

    def _file_text(self) -> str:
        """`isokit run` begins with inference, so a later notebook's file says to ask no model."""
        values = {name: self.values[name] for name in self.fields}
        return params_file(values if self.can_run else values | {"models": []})

    def count_calls(self) -> None:
        settings = self.apply().model_copy(update={"dry_run": True})
        self.draw()
        self.message.value = tag("p.dim", "Loading the data and counting the calls…")
        with contextlib.redirect_stdout(io.StringIO()) as said:
            infer(settings)
        self.message.value, self.estimate.value = "", tag("pre", said.getvalue())

    def run(self) -> None:
        settings, text = self.apply(), self._file_text()
        if self.parameters.run and self.parameters.run.progress.is_running:
            raise InputError("The run below is still at work. Stop it first, or wait for its end.")
        self.parameters.run = view_of(settings)
        self.parameters.run.start(text)
        self.estimate.value = ""

    def write(self, replace: bool = False) -> None:
        self.apply()
        path, text = Path(self.path.value.strip()).expanduser(), self._file_text()
        if path.suffix not in (".yaml", ".yml"):
            raise InputError(f'"{path}" is not the name of a .yaml file. Try params/my_run.yaml.')
        if not replace and path.exists() and path.read_bytes() != text.encode():
            visible(self.replace, True)
            raise InputError(f"{path} is there already. Rename yours, or replace it.")
        write_atomic(path, text)
        self.message.value = tag(
            "p.right", f"Saved. To run it: isokit run {shlex.quote(str(path))}"
        )
