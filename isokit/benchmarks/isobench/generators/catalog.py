"""Which modules make and draw each task. They are imported on first use, as that is slow."""

from typing import NamedTuple

from isokit.core import InputError, suggest
from isokit.files import require


class Entry(NamedTuple):
    """`columns` are all that a picture shows. `packages` are those beyond the base install."""

    generator: str
    drawer: str
    columns: tuple[str, ...]
    packages: tuple[str, ...] = ()


_PLOT = ".functions.plots", ("code", "domain")
_BOARD = ".games.boards", ("fen",), ("chess", "resvg_py")
_ENTRIES = {
    "math_parity": Entry(".functions.parity", *_PLOT),
    "math_convexity": Entry(".functions.convexity", *_PLOT),
    "math_breakpoint": Entry(".functions.breakpoints", *_PLOT),
    "chemistry": Entry(".science.molecules", ".science.skeletons", ("smiles",), ("rdkit",)),
    "physics": Entry(
        ".science.circuits", ".science.schematics", ("netlist",), ("schemdraw", "resvg_py")
    ),
    "graph_connectivity": Entry(
        ".graphs.connectivity",
        ".graphs.diagrams",
        ("adjacency_matrix", "query_node_1", "query_node_2", "query_nodes_color"),
    ),
    "graph_maxflow": Entry(
        ".graphs.maxflow",
        ".graphs.diagrams",
        ("adjacency_matrix", "source_node", "sink_node", "source_node_color", "sink_node_color"),
    ),
    "graph_isomorphism": Entry(
        ".graphs.isomorphism", ".graphs.diagrams", ("adjacency_matrix_G", "adjacency_matrix_H")
    ),
    "winner_id": Entry(".games.winners", *_BOARD),
    "puzzle": Entry(".games.puzzles", *_BOARD),
}
GENERATED_TASKS = tuple(_ENTRIES)
DRAWN_FROM = {task: entry.columns for task, entry in _ENTRIES.items()}


def look_up(task: str) -> Entry:
    """Raises InputError if the task has no generator, or if a package that it needs is missing."""
    if task not in _ENTRIES:
        raise InputError(f'"{task}" cannot be generated or drawn. {suggest(task, _ENTRIES)}')
    packages = _ENTRIES[task].packages
    for package in packages:
        require(package, "chess" if "chess" in packages else "generate", task)
    return _ENTRIES[task]
