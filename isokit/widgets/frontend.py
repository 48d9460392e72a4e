"""Whether anyone can click."""

from IPython import get_ipython


def interactive() -> bool:
    """Whether a person's front end is running this cell.

    JupyterLab and VS Code offer to answer `input()` with each cell that they send, and papermill
    and nbconvert do not. The environment would not tell: papermill inherits JupyterLab's.
    """
    kernel = getattr(get_ipython(), "kernel", None)
    return bool(kernel and kernel.get_parent().get("content", {}).get("allow_stdin"))
