"""Widgets for JupyterLab. docs/explorer.md describes them.

ipywidgets is imported only where someone can click, so a headless notebook pays nothing for it.
"""

import os
from typing import Any

from isokit.settings import Settings, notebook_settings, parameters_in
from isokit.widgets.frontend import interactive

Folder = Settings | str | os.PathLike[str]


def _settings(folder: Folder) -> Settings:
    return folder if isinstance(folder, Settings) else Settings.check({"output_dir": folder})


def form(variables: dict[str, Any] | None = None) -> None:
    """Show the parameters in a notebook's `globals()` as a form, which sets them as it is edited.

    With none it has every parameter. A form that has `models` and `data` can start the run.
    """
    if variables is not None:
        notebook_settings(variables)
    if interactive():
        from isokit.widgets.form_view import FormView

        FormView(variables).show()
    elif variables:
        print(
            *(f"{name} = {variables[name]!r:.200}" for name in parameters_in(variables)), sep="\n"
        )


def offer_folders(variables: dict[str, Any]) -> None:
    """In JupyterLab, offer the result folders, and take the latest if `output_dir` is not set."""
    if interactive():
        from isokit.widgets.folders_view import FoldersView

        FoldersView(variables).show()


def live(folder: Folder) -> None:
    """Show how the run in an output folder is going, and keep that up to date."""
    settings = _settings(folder)
    if interactive():
        from isokit.widgets.live_view import view_of

        view_of(settings).show()
    # JupyterLab may be unable to restore a busy kernel's widgets, but it restores printed text.
    print(f"To watch this run from any notebook, call isokit.live({settings.output_dir!r}).")


def browse(settings: Settings | None = None, **parameters: Any) -> Any:
    """A `Browser` of the problems that the settings name. `parameters` replace theirs."""
    from isokit.widgets.browser import Browser

    return Browser(Settings.check(dict(settings or ()) | parameters))


def explore(folder: Folder, **filters: Any) -> Any:
    """The `Explorer` of an output folder. `filters` are those of its `select`."""
    from isokit.widgets.explorer import Explorer

    explorer = Explorer(_settings(folder))
    explorer.select(**filters)
    return explorer
