"""A notebook's parameters, and the two views that set them: the form and the list of folders."""

import contextlib
import io
import json
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml
from IPython import get_ipython
from ipywidgets import HTML, Accordion, Box, Checkbox, Dropdown

from isokit.core import InputError
from isokit.files import write_atomic
from isokit.models.keys import map_header_values
from isokit.reports.html.elements import tag
from isokit.runs.inference import infer
from isokit.runs.locks import runs_at_work
from isokit.runs.store import Store
from isokit.settings import Settings, notebook_settings, parameters_in
from isokit.widgets.controls import Panel, box, offer, text_box
from isokit.widgets.explorer import Explorer
from isokit.widgets.progress import live_view

DEFAULTS = Settings().model_dump()
# The variables of the form that has every parameter. It folds away all but the common ones.
_EVERY_PARAMETER = DEFAULTS | {"output_dir": "results/my_run"}
_COMMON = ("output_dir", "models", "base_url", "data", "tasks", "max_samples", "max_cost")


class Parameters:
    """What is set here outlasts Run All, until the parameters cell gives another value than before.

    `edits` has the cell's value and the widget's, by name. `views` are called after each change.
    `runs` has the live view of each run that the form has started or found.
    """

    def __init__(self, variables: dict) -> None:
        self.variables = variables
        self.edits: dict[str, tuple] = {}
        self.views: dict[str, Callable] = {}
        self.runs: set = set()
        if shell := get_ipython():
            shell.events.register("post_run_cell", self._restore)

    def set(self, name: str, value: Any) -> None:
        of_cell = self.edits[name][0] if name in self.edits else self.variables[name]
        self.edits[name], self.variables[name] = (of_cell, value), value
        self._restore()

    def _restore(self, *_: Any) -> None:
        for name, (of_cell, value) in list(self.edits.items()):
            now = self.variables.get(name)
            if now is value or repr(now) == repr(of_cell):
                self.variables[name] = value
            else:
                del self.edits[name]
        for refresh in self.views.values():
            refresh()


def _parameters_of(variables: dict) -> Parameters:
    """The same one each time, since it is kept among the variables."""
    if "_isokit_parameters" not in variables:
        variables["_isokit_parameters"] = Parameters(variables)
    return variables["_isokit_parameters"]


def _is_plain(value: Any) -> bool:
    """Whether a file can hold the value, as it cannot hold a function or a Task from a cell."""
    try:
        json.dumps(value)
    except TypeError:
        return False
    return True


def _refuse_header(value: Any) -> None:
    if value and "${" not in str(value):
        raise InputError("A header may hold a key. Put it in .env, and write ${NAME} in its place.")


def _params_file(values: dict) -> str:
    """The text of a file with the folder, and the values that are not the default."""
    for name, value in values.items():
        if not _is_plain(value):
            raise InputError(
                f"{name} holds a Python object, and a file cannot. Run the cells below, or put it "
                "in a module and write module:attribute."
            )
    map_header_values(values, _refuse_header)
    given = {n: value for n, value in values.items() if n == "output_dir" or value != DEFAULTS[n]}
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True)


def _result_folders() -> list[str]:
    """Those under the working folder, the latest first."""
    patterns = ("[!.]*/" * depth + "_store/*/*.jsonl" for depth in range(4))
    files = [file for pattern in patterns for file in Path().glob(pattern)]
    files.sort(key=lambda file: -file.stat().st_mtime)
    return list(dict.fromkeys(file.parents[2].as_posix() for file in files))


def folders_view(variables: dict) -> Panel:
    """An explorer among the variables follows the folder that is picked."""
    panel, parameters, folders = Panel(), _parameters_of(variables), _result_folders()
    is_set = "output_dir" in parameters.edits or variables["output_dir"] != DEFAULTS["output_dir"]
    if folders and not is_set:
        parameters.set("output_dir", folders[0])

    def pick(folder: str) -> None:
        parameters.set("output_dir", folder)
        for value in variables.values():
            if isinstance(value, Explorer):
                value.open(notebook_settings(variables))

    def draw() -> None:
        chosen = str(variables["output_dir"])
        offer(picker, {folder: folder for folder in [*folders, chosen]}, chosen)

    picker = panel.watch(Dropdown(description="Results, the latest first"), pick)
    panel.draws.append(draw)
    parameters.views["folders"] = panel.refresh
    return panel.lay_out(picker, panel.message)


def _in_field(value: Any) -> str | bool:
    """Settings reads this back."""
    if not _is_plain(value):
        return "set in Python"
    if isinstance(value, dict | list):
        return yaml.safe_dump(value, default_flow_style=True).strip() if value else ""
    return "" if value is None else str(value)


class Form(Panel):
    """`drawn` is what each field was given. Text that cannot be applied stays, to be corrected."""

    def __init__(self, variables: dict, run_of: Callable | None = None) -> None:
        super().__init__()
        self.run_of = run_of or (lambda _: self.values())
        self.variables, self.parameters = variables, _parameters_of(variables)
        self.fields: dict = {}
        self.drawn: dict = {}
        # In a later notebook, `models` are only there to read their replies.
        self.can_run = "models" in variables and "data" in variables
        self.estimate, self.live, self.in_the_way = HTML(), box("stack"), Path()
        self.path = text_box("Params file", value="params/my_run.yaml")
        self.start = self.button("Run", self.run)
        self.draws.append(self.draw)
        self.parameters.views["form"] = self.refresh

    def field(self, name: str) -> Box:
        if isinstance(DEFAULTS[name], bool):
            control = Checkbox(description=name, indent=False)
        else:
            control = text_box(name, disabled=not _is_plain(self.variables[name]))
        self.fields[name] = self.watch(control, self.apply)
        about = str(Settings.model_fields[name].description).replace("`", "")
        return box("field", control, HTML(tag("div.dim", about)))

    def draw(self) -> None:
        for name, field in self.fields.items():
            value = (bool if isinstance(field, Checkbox) else _in_field)(self.variables[name])
            if self.drawn.get(name) != value:
                self.drawn[name] = field.value = value
                self.estimate.value = ""
        self.start.disabled = not self.estimate.value
        self.live.children = [view.root for view in self.parameters.runs]

    def values(self) -> dict:
        return {name: self.variables[name] for name in self.fields}

    def apply(self, *_: Any) -> Settings:
        """Set the notebook's variables from the fields or, if any is wrong, none of them."""
        typed = {n: field.value for n, field in self.fields.items() if field.value != self.drawn[n]}
        settings = Settings.check(self.values() | typed, "form")
        if not self.can_run:  # else they may be the names of a run to come, as Estimate checks
            settings.check_names(Store(settings.output_dir).plans)
        for name, value in settings.model_dump(include={*typed}).items():
            self.parameters.set(name, value)
        return settings

    def count_calls(self) -> None:
        settings = Settings.check(self.run_of(self.apply()) | {"dry_run": True})
        self.message.value = "Loading the data and counting the calls…"
        with contextlib.redirect_stdout(io.StringIO()) as said:
            infer(settings)
        self.message.value, self.estimate.value = "", tag("pre", said.getvalue())

    def run(self) -> None:
        view = live_view(Settings.check(values := self.run_of(self.apply())))
        self.parameters.runs.add(view)
        view.start(_params_file(values))
        self.estimate.value = ""

    def save(self) -> None:
        """`isokit run` begins with inference, so a later notebook's file says to ask no model."""
        text = _params_file(self.run_of(self.apply()) | ({} if self.can_run else {"models": []}))
        path = Path(self.path.value).expanduser()
        if path.exists() and path != self.in_the_way:
            self.in_the_way = path
            raise InputError(f"{path} is there already. Rename yours, or save again to replace it.")
        write_atomic(path, text)
        self.message.value = tag("p.right", f"Saved. Run it: isokit run {shlex.quote(str(path))}")


def form_view(variables: dict | None, run_of: Callable | None = None) -> Panel:
    form = Form(variables or _EVERY_PARAMETER, run_of)
    fields = {name: form.field(name) for name in parameters_in(form.variables)}
    parts = [box("fields", *map(fields.pop, list(fields) if variables else _COMMON))]
    if fields:
        parts.append(Accordion([box("fields", *fields.values())], titles=["More parameters"]))
    buttons = [form.path, form.button("Save as a params file", form.save, once=True)]
    if form.can_run:
        buttons[:0] = form.button("Estimate", form.count_calls), form.start
        # A run goes on after its kernel has died, and must not go on unseen.
        for folder in [form.variables["output_dir"], *_result_folders()]:
            if runs_at_work(Path(folder)):
                form.parameters.runs.add(live_view(Settings(output_dir=folder)))
    return form.lay_out(*parts, box("row", *buttons), form.message, form.estimate, form.live)
