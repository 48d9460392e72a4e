"""How far a guess gets from one cheap clue. With -s, this prints every rate."""

import math
import re
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest
from problems import LEVELS, THOROUGH, large_sample, matrix_of, published

from isokit.benchmarks.isobench.generators.formulas import read_formula
from isokit.benchmarks.isobench.generators.functions.plots import trace
from isokit.benchmarks.isobench.generators.graphs.layout import place_graph


def table(clue):
    """The best table from clue to label, learnt on each half of the rows and tried on the other."""

    def score(rows):
        pairs = [(clue(row | {"number": n}), row["label"]) for n, row in enumerate(rows)]
        halves, right = (pairs[: len(rows) // 2], pairs[len(rows) // 2 :]), 0
        for learnt, tried in (halves, halves[::-1]):
            seen = defaultdict(Counter)
            for key, label in learnt:
                seen[key][label] += 1
            usual = Counter(label for _, label in learnt)
            right += sum((seen[key] or usual).most_common(1)[0][0] == label for key, label in tried)
        return right / len(rows)

    return score


def first_power_is_odd(row):
    found = re.search(r"x(?:\*\*(\d+))?", row["code"].removeprefix("f(x)"))
    return bool(found) and int(found[1] or 1) % 2 == 1


def terms(row):
    """Each term of a sum as its coefficient and what that multiplies."""
    parts = row["code"].removeprefix("f(x) = ").replace(" - ", " + -").split(" + ")
    found = [re.fullmatch(r"(-?)([\d.]*)\*?(.*)", part).groups() for part in parts]
    return [(float(sign + (number or "1")), factor) for sign, number, factor in found]


def bends(row):
    """Each curved term as its coefficient's size, whether it is convex, and its form."""
    curved = [(a, factor) for a, factor in terms(row) if factor not in ("", "x")]
    return [(abs(a), (a > 0) != factor.startswith(("log", "sqrt")), factor) for a, factor in curved]


def fastest(row):
    growing = [b for b in bends(row) if re.match(r"exp\([^-]", b[2])] or bends(row) or [(0, 0)]
    return growing[0][1]


def plotted(task, row):
    y = trace(task, read_formula(row["code"], row["domain"])).y
    return y[np.isfinite(y)]


def peaks_and_troughs(row):
    slopes = np.sign(np.diff(plotted("math_breakpoint", row)))
    return np.count_nonzero(np.diff(slopes[slopes != 0]))


def query(row):
    return row["query_node_1"], row["query_node_2"]


def degrees(row):
    return tuple(matrix_of(row)[list(query(row))].sum(axis=1))


def apart_in_picture(row, held=True):
    """The distance between the marked nodes, in tenths of the picture's side."""
    layout = place_graph(matrix_of(row), pair=sorted(query(row)) if held else ())
    return int(10 * math.dist(*layout.nodes[list(query(row))]) / layout.side)


def end_capacity(row):
    return min(matrix_of(row)[0].sum(), matrix_of(row)[:, -1].sum())


def best_offset(rows):
    return max(Counter(end_capacity(row) - row["label"] for row in rows).values()) / len(rows)


def same(measure):
    return table(lambda row: measure(matrix_of(row, "_G")) == measure(matrix_of(row, "_H")))


def diameter(m):
    return max(max(steps.values()) for _, steps in nx.all_pairs_shortest_path_length(nx.Graph(m)))


def degrees_at_edges(m):
    return sorted(m.sum(axis=0)[np.argwhere(m)].tolist())


def degrees_around(m):
    return sorted(sorted(row) for row in (m * m.sum(axis=0)).tolist())


SHORTCUTS = {
    "math_parity": {
        "row number": table(lambda row: row["number"] % 3),
        "f(0) = 0": table(lambda row: read_formula(row["code"])(np.zeros(1))[0] == 0),
        "number of terms": table(lambda row: row["code"].count("x")),
    },
    "math_convexity": {
        "row number": table(lambda row: row["number"] % 2),
        "first sign": table(lambda row: terms(row)[0][0] > 0),
        "all signs": table(lambda row: tuple(a > 0 for a, _ in terms(row))),
        "vote of the terms": table(lambda row: np.sign(sum(2 * b[1] - 1 for b in bends(row)))),
        "largest coefficient": table(lambda row: max(bends(row), default=(0, 0))[1]),
        "fastest term": table(fastest),
        "fastest term and domain": table(lambda row: (fastest(row), str(row["domain"])[0])),
        "rising": table(lambda row: np.diff(plotted("math_convexity", row)).sum() > 0),
        "above the axis": table(lambda row: plotted("math_convexity", row).mean() > 0),
    },
    "math_breakpoint": {
        "row number": table(lambda row: row["number"] % 4),
        "peaks and troughs": table(peaks_and_troughs),
        "height": table(lambda row: np.ptp(plotted("math_breakpoint", row)) // 20),
    },
    "graph_connectivity": {
        "row number": table(lambda row: row["number"] % 2),
        "isolated query node": table(lambda row: 0 in degrees(row)),
        "query degrees": table(degrees),
        "within two steps": table(lambda r: ((m := matrix_of(r)) + m @ m)[query(r)] > 0),
        "number of edges": table(lambda row: matrix_of(row).sum()),
        "distance in the picture": table(apart_in_picture),
    },
    "graph_maxflow": {
        "row number": table(lambda row: row["number"] % 10),
        "end capacity": lambda rows: np.mean([end_capacity(r) == r["label"] for r in rows]),
        "end capacity less a constant": best_offset,
        "total capacity": table(lambda row: matrix_of(row).sum() // 10),
        "number of edges": table(lambda row: np.count_nonzero(matrix_of(row))),
    },
    "graph_isomorphism": {
        "row number": table(lambda row: row["number"] % 2),
        "number of edges": same(np.sum),
        "degree sequence": same(lambda m: sorted(m.sum(axis=0))),
        "degrees at each edge": same(degrees_at_edges),
        "triangles": same(lambda m: np.trace(m @ m @ m)),
        "diameter": same(diameter),
    },
}
# Parts of a solution, which must beat chance: each with the first level at which it does not.
PARTS = {
    "math_parity": {"first power": (table(first_power_is_odd), math.inf)},
    "math_breakpoint": {"number of pieces": (table(lambda row: row["code"].count("<=")), math.inf)},
    "graph_maxflow": {"table from the end capacity": (table(end_capacity), 2)},
    "graph_isomorphism": {"degrees around each node": (same(degrees_around), 3)},
}


def measured(task, rows, column, only=None):
    """Each rule's accuracy less that of always giving the commonest label."""
    majority = max(Counter(row["label"] for row in rows).values()) / len(rows)
    rules = SHORTCUTS[task] | {name: rule for name, (rule, _) in PARTS.get(task, {}).items()}
    rates = {name: rule(rows) for name, rule in rules.items() if not only or name in only}
    for name, rate in {"majority": majority, **rates}.items():
        print(f"\n{task} | {name} | {column} | {100 * rate:.1f}", end="")
    return {name: rate - majority for name, rate in rates.items()}


@pytest.mark.parametrize("level", LEVELS if THOROUGH else [1])
@pytest.mark.parametrize("task", SHORTCUTS)
def test_no_shortcut_scores_ten_points_above_the_commonest_label(task, level):
    gains = measured(task, large_sample(task, level), level)
    for name, (_, first_level) in PARTS.get(task, {}).items():
        if level < first_level:
            del gains[name]
    assert max(gains.values()) <= 0.1, gains


@pytest.mark.parametrize(
    ("task", "names"),
    [
        ("math_parity", ["f(0) = 0"]),
        ("math_convexity", ["vote of the terms", "largest coefficient", "fastest term"]),
        ("math_breakpoint", ["peaks and troughs"]),
        ("graph_connectivity", ["row number", "isolated query node"]),
        ("graph_maxflow", ["end capacity"]),
        ("graph_isomorphism", ["degree sequence"]),
    ],
)
def test_the_same_shortcuts_do_work_on_the_published_rows(shared, task, names):
    gains = measured(task, published(shared, task), "published", None if THOROUGH else names)
    assert min(gains[name] for name in names) > 0.25


def test_distance_would_be_a_shortcut_if_the_layout_left_the_marked_nodes_free():
    rows = large_sample("graph_connectivity", 1)
    assert table(lambda row: apart_in_picture(row, held=False))(rows) > 0.6
