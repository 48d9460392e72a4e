"""Widgets for JupyterLab. docs/explorer.md describes them.

Each is imported when it is first shown, so a headless notebook pays nothing for them.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from IPython.display import Pretty, display

from isokit.settings import Settings, notebook_settings, parameters_in
from isokit.widgets.frontend import interactive


def _settings(folder: Settings | str | Path) -> Settings:
    return folder if isinstance(folder, Settings) else Settings.check({"output_dir": folder})


def form(variables: dict | None = None, run_of: Callable[[Settings], dict] | None = None) -> None:
    """Show the parameters in a notebook's `globals()` as a form, which sets them as it is edited.

    With none it has every parameter. A form that has `models` and `data` can start the run.
    `run_of` turns the settings into that run's parameters, if they are not simply the same.
    """
    notebook_settings(variables or {})  # which checks them, and may move to the project's folder
    if interactive():
        from isokit.widgets.forms import form_view

        form_view(variables, run_of).show()
    elif variables:
        display({name: variables[name] for name in parameters_in(variables)})


def offer_folders(variables: dict) -> None:
    """In JupyterLab, offer the result folders, and take the latest if `output_dir` is not set."""
    notebook_settings(variables)
    if interactive():
        from isokit.widgets.forms import folders_view

        folders_view(variables).show()


def live(folder: Settings | str | Path) -> None:
    """Show how the run in an output folder is going, and keep that up to date."""
    settings = _settings(folder)
    if interactive():
        from isokit.widgets.progress import live_view

        live_view(settings).show()
    # A reloaded page may be unable to restore a busy kernel's widgets, but it restores text.
    display(Pretty(f"isokit.live({settings.output_dir!r}) shows this run in any notebook."))


def browse(settings: Settings | None = None, **parameters: Any) -> Any:
    """A `Browser` of the problems that the settings name. `parameters` replace theirs."""
    from isokit.widgets.browser import Browser

    return Browser(Settings.check(dict(settings or ()) | parameters))


def explore(folder: Settings | str | Path, **filters: Any) -> Any:
    """The `Explorer` of an output folder. `filters` are those of its `select`."""
    from isokit.widgets.explorer import Explorer

    explorer = Explorer(_settings(folder))
    explorer.select(**filters)
    return explorer
