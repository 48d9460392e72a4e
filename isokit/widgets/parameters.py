"""A notebook's parameters as widgets set them, and as a params file."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import yaml
from IPython import get_ipython

from isokit.core import InputError
from isokit.models.keys import map_header_values
from isokit.settings import Settings, notebook_settings

DEFAULTS = Settings().model_dump()


class Parameters:
    """What is set here outlasts Run All, until the parameters cell gives another value than before.

    `edits` has the cell's value and the widget's, by name. `views` are drawn after each change.
    """

    def __init__(self, variables: dict[str, Any]) -> None:
        notebook_settings(variables)  # which may move to the project's folder
        self.variables = variables
        self.edits: dict[str, tuple[Any, Any]] = {}
        self.views: dict[str, Callable[[], None]] = {}
        self.run: Any = None  # the live view of the run that its form started
        if shell := get_ipython():
            shell.events.register("post_run_cell", self._restore)

    def set(self, name: str, value: Any) -> None:
        of_cell = self.edits[name][0] if name in self.edits else self.variables[name]
        self.edits[name], self.variables[name] = (of_cell, value), value
        self._restore()

    def reset(self) -> None:
        self.variables |= {name: of_cell for name, (of_cell, _) in self.edits.items()}
        self.edits = {}
        self._restore()

    def _restore(self, *_: Any) -> None:
        for name, (of_cell, value) in list(self.edits.items()):
            if self.variables.get(name) is value or repr(self.variables.get(name)) == repr(of_cell):
                self.variables[name] = value
            else:
                del self.edits[name]
        for refresh in self.views.values():
            refresh()


# The parameters of a form that belongs to no parameters cell.
_OWN = DEFAULTS | {"output_dir": "results/my_run"}


def parameters_of(variables: dict[str, Any] | None) -> Parameters:
    """The same one each time, since it is kept among the variables."""
    variables = _OWN if variables is None else variables
    if "_isokit_parameters" not in variables:
        variables["_isokit_parameters"] = Parameters(variables)
    return variables["_isokit_parameters"]


def result_folders() -> list[str]:
    """Those under the working folder, the latest first."""

    def changed(store: Path) -> float:
        return max((file.stat().st_mtime for file in store.glob("*/*.jsonl")), default=0)

    stores = (store for depth in range(4) for store in Path().glob("[!.]*/" * depth + "_store"))
    return [store.parent.as_posix() for store in sorted(stores, key=changed, reverse=True)]


def is_plain(value: Any) -> bool:
    """Whether a file can hold the value, as it cannot hold a function or a Task from a cell."""
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True


def _refuse_header(value: Any) -> None:
    if value and "${" not in str(value):
        raise InputError("A header may hold a key. Put it in .env, and write ${NAME} in its place.")


def params_file(values: dict[str, Any], always: Sequence[str] = ("output_dir", "models")) -> str:
    """The text of a file with those values that are not the default."""
    for name, value in values.items():
        if not is_plain(value):
            raise InputError(
                f"{name} holds a Python object, and a file cannot. Run the cells below, or put it "
                "in a module and write module:attribute."
            )
    map_header_values(values, _refuse_header)
    given = {name: v for name, v in values.items() if name in always or v != DEFAULTS[name]}
    return yaml.safe_dump(json.loads(json.dumps(given)), sort_keys=False, allow_unicode=True)
