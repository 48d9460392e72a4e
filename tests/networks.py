"""Small plans and flow problems, for the tests of methods and of a diagnosis."""

from pathlib import Path

from conftest import write_lines
from PIL import Image

import isokit


def plan(**values):
    defaults = {"models": ["m"], "base_url": "http://127.0.0.1:1/v1", "max_samples": 1}
    return isokit.plan_run(isokit.Settings.check(defaults | values))


def network(row):
    """Row n is one arrow of capacity n + 1, in a picture whose red is n."""
    ends = {"source_node": 0, "sink_node": 1, "source_node_color": "red", "sink_node_color": "blue"}
    Path("data").mkdir(exist_ok=True)
    Image.new("RGB", (40, 40), (row, 0, 0)).save(f"data/{row}.png")
    matrix = str([[0, row + 1], [0, 0]])
    return ends | {"adjacency_matrix": matrix, "label": row + 1, "image": f"{row}.png"}


def networks(count):
    write_lines("data/graph_maxflow.jsonl", map(network, range(count)))
    return {"data": "data", "tasks": ["graph_maxflow"], "max_samples": None}
