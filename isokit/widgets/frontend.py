"""Whether anyone can click, and what a cell leaves behind when nobody can."""

from importlib import import_module
from typing import Any

from IPython import get_ipython

from isokit.reports.html.elements import styled


def interactive() -> bool:
    """Whether a person's front end is running this cell.

    JupyterLab and VS Code offer to answer `input()` with each cell that they send, and papermill
    and nbconvert do not. The environment would not tell: papermill inherits JupyterLab's.
    """
    kernel = getattr(get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))


class Shown:
    """Displays as widgets where they can be used, and as its `html` anywhere else.

    Its widgets are the class `View` of the module that has its own module's name and `_view`.
    """

    view: Any = None

    def html(self) -> str:
        raise NotImplementedError

    def widget(self) -> Any:
        self.view = self.view or import_module(f"{self.__module__}_view").View(self)
        return self.view.root

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        bundle = (
            self.widget()._repr_mimebundle_()
            if interactive()
            else {"text/html": styled(self.html())}
        )
        return bundle | {"text/plain": f"isokit's {type(self).__name__}"}
