"""Generated and published rows, shared between tests. ISOKIT_THOROUGH=1 checks many more."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from isokit.generators import generate

THOROUGH = bool(os.environ.get("ISOKIT_THOROUGH"))
LEVELS = (1, 2, 3, 4, 5)
MATHS = ("math_parity", "math_convexity", "math_breakpoint")
GRAPHS = ("graph_connectivity", "graph_maxflow", "graph_isomorphism")
_made = {}


def fresh(task, level, few, many=200):
    """The first rows of seed 0, made in this process so that a test keeps to one core."""
    n = many if THOROUGH else few
    if len(_made.get((task, level), ())) < n:
        with ThreadPoolExecutor(1) as here:
            _made[task, level] = generate(task, n, 0, level, here)
    return _made[task, level][:n]


def published(shared, task):
    lines = (shared / "isobench" / "rows" / f"{task}.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def matrix_of(row, suffix=""):
    return np.array(json.loads(row[f"adjacency_matrix{suffix}"]))
