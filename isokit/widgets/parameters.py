"""A notebook's parameters as widgets set them, and as a params file."""

import json
from collections.abc import Callable
from typing import Any

import yaml
from IPython import get_ipython

from isokit.core import InputError
from isokit.models.keys import map_header_values
from isokit.settings import Settings

DEFAULTS = Settings().model_dump()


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


def parameters_of(variables: dict) -> Parameters:
    """The same one each time, since it is kept among the variables."""
    if "_isokit_parameters" not in variables:
        variables["_isokit_parameters"] = Parameters(variables)
    return variables["_isokit_parameters"]


def is_plain(value: Any) -> bool:
    """Whether a file can hold the value, as it cannot hold a function or a Task from a cell."""
    try:
        json.dumps(value)
    except TypeError:
        return False
    return True


def _refuse_header(value: Any) -> None:
    if value and "${" not in str(value):
        raise InputError("A header may hold a key. Put it in .env, and write ${NAME} in its place.")


def params_file(values: dict) -> str:
    """The text of a file with the folder, and the values that are not the default."""
    for name, value in values.items():
        if not is_plain(value):
            raise InputError(
                f"{name} holds a Python object, and a file cannot. Run the cells below, or put it "
                "in a module and write module:attribute."
            )
    map_header_values(values, _refuse_header)
    given = {n: value for n, value in values.items() if n == "output_dir" or value != DEFAULTS[n]}
    return yaml.safe_dump(given, sort_keys=False, allow_unicode=True)
