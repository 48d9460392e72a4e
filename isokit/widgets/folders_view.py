"""The list of result folders."""

from typing import Any

import ipywidgets as w

from isokit.reports.html.elements import tag
from isokit.settings import notebook_settings
from isokit.widgets.controls import Panel, offer
from isokit.widgets.explorer import Explorer
from isokit.widgets.parameters import DEFAULTS, parameters_of, result_folders


class FoldersView(Panel):
    def __init__(self, variables: dict[str, Any]) -> None:
        super().__init__()
        self.variables, self.parameters = variables, parameters_of(variables)
        self.folders = result_folders()
        is_set = "output_dir" in self.parameters.edits
        if self.folders and not is_set and variables["output_dir"] == DEFAULTS["output_dir"]:
            self.parameters.set("output_dir", self.folders[0])
        self.picker = self.watch(w.Dropdown(description="Results, the latest first"), self.pick)
        self.parameters.views["folders"] = self.refresh
        self.lay_out(self.picker, self.message)

    def pick(self, folder: str) -> None:
        self.parameters.set("output_dir", folder)
        for value in list(self.variables.values()):
            if isinstance(value, Explorer) and value.settings.output_dir != folder:
                value.open(notebook_settings(self.variables))
        self.message.value = tag("p.dim", "The cells below use this folder when they next run.")

    def draw(self) -> None:
        chosen = str(self.variables["output_dir"])
        offer(self.picker, {folder: folder for folder in [*self.folders, chosen]}, chosen)
