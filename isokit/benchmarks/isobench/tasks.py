"""The ten IsoBench tasks, and how a row of each becomes a problem with its views."""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import inf
from typing import Any

from isokit.core import InputError, Problem

Matrix = list[list[int]]
MAX_NODES = 200
CITATION = "Fu et al., IsoBench, COLM 2024, arXiv 2404.01266"


@dataclass(frozen=True)
class Row:
    """A data row whose getters check their field, and name it when it is wrong."""

    fields: dict

    def get(self, name: str) -> Any:
        return self.fields.get(name.lower())

    def bad(self, name: str, wanted: str) -> InputError:
        found = "missing" if self.get(name) is None else f"{self.get(name)!r:.60}"
        return InputError(f'"{name}" is {found}. It must be {wanted}.')

    def text(self, name: str) -> str:
        value = self.get(name)
        if not isinstance(value, str) or not value.strip():
            raise self.bad(name, "text")
        return value.strip()

    def colour(self, name: str) -> str:
        return self.text(name).lower()

    def texts(self, first: str, *others: str) -> dict:
        """The default view, which must be there, and each other one that is."""
        return {name: self.text(name) for name in (first, *filter(self.get, others))}

    def integer(self, name: str, below: float = inf) -> int:
        whole = re.fullmatch(r"\s*(\d{1,15})(\.0*)?\s*", str(self.get(name)))
        if whole and int(whole[1]) < below:
            return int(whole[1])
        raise self.bad(
            name, "a whole number" if below == inf else f"a whole number from 0 to {below - 1}"
        )

    def matrix(self, name: str) -> Matrix:
        value = self.get(name)
        with suppress(Exception):  # whatever the cell holds, the advice is the same
            rows = json.loads(value) if isinstance(value, str) else value
            whole = [[abs(int(entry)) for entry in row] for row in rows]
            square = set(map(len, rows)) == {len(rows)}
            if square and len(rows) <= MAX_NODES and whole == list(map(list, rows)):
                return whole
        raise self.bad(name, f"a square matrix of whole numbers, of at most {MAX_NODES} rows")

    def choices(self) -> list[str]:
        value = self.get("choices")
        with suppress(
            Exception
        ):  # it is a list already, or else the check below says what is wrong
            value = ast.literal_eval(value.strip())
        if not isinstance(value, list | tuple) or not 2 <= len(value) <= 26:
            raise self.bad("choices", "a list of 2 to 26 options, such as ['solid', 'gas']")
        return [str(option) for option in value]


# Text views, the reference tool's first, and the facts that every view's prompt gets.
Content = tuple[dict[str, str], dict]


def _function(row: Row) -> Content:
    return row.texts("latex", "code"), {"domain": row.get("domain") or None}


def _latex(matrix: Matrix) -> str:
    rows = " \\\\\n".join(" & ".join(map(str, row)) for row in matrix)
    return f"\\begin{{bmatrix}}\n{rows}\n\\end{{bmatrix}}"


def arcs_of(matrix: Matrix) -> list[tuple]:
    """The tail, head and capacity of each arrow."""
    return [(a, b, load) for a, row in enumerate(matrix) for b, load in enumerate(row) if load]


def edges_of(matrix: Matrix) -> list[tuple]:
    """Undirected edges, lower node first, from the entries on either side of the diagonal."""
    return sorted({(min(a, b), max(a, b)) for a, b, _ in arcs_of(matrix)})


def _roads(matrix: Matrix) -> str:
    roads = [f"A road joins town {a} and town {b}." for a, b in edges_of(matrix)]
    end = "Every road runs both ways, and there are no others." if roads else "It has no roads."
    return " ".join([f"has {len(matrix)} towns, numbered 0 to {len(matrix) - 1}.", *roads, end])


def _connectivity(row: Row) -> Content:
    matrix = row.matrix("adjacency_matrix")
    views = {"matrix": str(matrix), "latex": _latex(matrix), "story": f"A county {_roads(matrix)}"}
    nodes = {name: row.integer(name, len(matrix)) for name in ("query_node_1", "query_node_2")}
    return views, {**nodes, "query_nodes_color": row.colour("query_nodes_color")}


def _isomorphism(row: Row) -> Content:
    g, h = row.matrix("adjacency_matrix_G"), row.matrix("adjacency_matrix_H")
    return {
        "matrix": f"G: {g}\nH: {h}",
        "latex": f"G = {_latex(g)}\nH = {_latex(h)}",
        "story": f"County G {_roads(g)}\nCounty H {_roads(h)}",
    }, {}


def _maxflow(row: Row) -> Content:
    matrix = row.matrix("adjacency_matrix")
    roads = [
        f"A one-way road from town {a} to town {b} can carry {load} "
        f"{'lorry' if load == 1 else 'lorries'} an hour."
        for a, b, load in arcs_of(matrix)
    ]
    towns = f"A county has {len(matrix)} towns, numbered 0 to {len(matrix) - 1}."
    story = " ".join([towns, *roads, "There are no other roads."])
    facts: dict = {}
    for end in ("source_node", "sink_node"):
        facts |= {end: row.integer(end, len(matrix)), f"{end}_color": row.colour(f"{end}_color")}
    return {"matrix": str(matrix), "latex": _latex(matrix), "story": story}, facts


def matrices_of(problem: Problem) -> list[Matrix]:
    """The one or two matrices of a graph problem, read back from its `matrix` view."""
    return list(map(json.loads, re.findall(r"\[.*", str(problem.views["matrix"][0]))))


def ranks_of(fen: str) -> list[str]:
    """From the eighth to the first, with a dot for each empty square."""
    return re.sub(r"\d", lambda empty: "." * int(empty[0]), fen.split()[0]).split("/")


def pieces_of(ranks: list[str]) -> list[tuple]:
    """The square and the FEN letter of each piece on these ranks."""
    cells = zip(product("87654321", "abcdefgh"), "".join(ranks), strict=True)
    return [(file + rank, cell) for (rank, file), cell in cells if cell.isalpha()]


def _chess(row: Row) -> Content:
    fen = re.fullmatch(
        r"(?:[1-8pnbrqkPNBRQK]+/){7}[1-8pnbrqkPNBRQK]+ ([wb])( .*)?", row.text("fen")
    )
    if not fen or {len(rank) for rank in ranks_of(fen[0])} != {8}:
        raise row.bad("fen", "a position in FEN, with the side to move")
    facts = {"fen": fen[0], "to_move": "White" if fen[1] == "w" else "Black"}
    return row.texts("pgn", "anl", "fen"), facts


def _science(row: Row) -> Content:
    return row.texts("description"), {}


@dataclass(frozen=True)
class Spec:
    """`chance` is given where there are no options: one over the number of labels that occur.

    A generator has as many labels at every level, so one `generated_chance` serves them all.
    """

    domain: str
    kind: str
    text_view: str
    content: Callable
    labels: tuple[str, ...] = ()
    chance: float | None = None
    generated_chance: float | None = None

    def truth(self, row: Row, options: list[str]) -> Any:
        word = str(row.get("label")).strip().casefold()
        if self.kind == "choice":
            return options[row.integer("label", len(options))]
        if self.kind == "integer":
            return row.integer("label")
        if self.kind == "chess_move":
            if not re.fullmatch(r"([a-h][1-8]){2}[qrbn]?", word):
                raise row.bad("label", "a move in UCI, such as e2e4")
            return word
        known: dict = {label.casefold(): label for label in self.labels} or BOOLEANS
        if word not in known:
            raise row.bad("label", " or ".join(self.labels or ("true", "false")))
        return known[word]


BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
TASKS = {
    "math_parity": Spec("Math", "label", "latex", _function, ("even", "odd", "neither")),
    "math_convexity": Spec("Math", "label", "latex", _function, ("convex", "concave")),
    "math_breakpoint": Spec(
        "Math", "integer", "latex", _function, chance=1 / 2, generated_chance=1 / 4
    ),
    "chemistry": Spec("Science", "choice", "description", _science),
    "physics": Spec("Science", "choice", "description", _science),
    "graph_connectivity": Spec("Algorithm", "boolean", "matrix", _connectivity),
    "graph_maxflow": Spec(
        "Algorithm", "integer", "matrix", _maxflow, chance=1 / 25, generated_chance=1 / 10
    ),
    "graph_isomorphism": Spec("Algorithm", "boolean", "matrix", _isomorphism),
    "winner_id": Spec("Game", "label", "pgn", _chess, ("White", "Black", "Draw")),
    "puzzle": Spec("Game", "chess_move", "pgn", _chess),
}
DOMAINS = ("Math", "Science", "Algorithm", "Game")
