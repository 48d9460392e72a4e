"""MMMU-Pro: college problems with up to ten options, typed out or as one screenshot.

Yue, Zheng, Ni, Wang, Zhang, Tong, Sun, Yu, Zhang, Sun, Su, Chen and Neubig, arXiv 2409.02813.
"""

from __future__ import annotations

from isokit.benchmark import Benchmark, Selection
from isokit.core import Task
from isokit.loaders.benchmark_tables import joined, parts_of
from isokit.loaders.questions import tasks_of
from isokit.loaders.tables import read_table

REPOSITORY = "MMMU/MMMU_Pro"
PARTS = [("standard (10 options)", "test"), ("vision", "test")]
QUESTION = """{% extends style ~ ".j2" %}
{% block question %}
{% if question %}
{{ question }}

Options:
{{ options | lettered }}
{% else %}
The image shows a problem and its options. Solve it.
{% endif %}
{% endblock %}"""


def load(selection: Selection) -> list[Task]:
    parts = parts_of(selection, REPOSITORY, PARTS)
    parts = [part for part in parts if "(4 options)" not in str(part.data)] or parts
    table = joined("mmmu_pro", [read_table(part, ("id", "options", "answer")) for part in parts])
    for row in table.rows:
        row.cells["view"] = "standard" if row.text("question") else "vision"
    # Options that are letters themselves have a letter before them, as in the screenshots.
    return tasks_of(table, selection, ["view"], by_position=True)


BENCHMARK = Benchmark(
    "mmmu_pro",
    load,
    title="MMMU-Pro",
    citation="Yue et al., arXiv 2409.02813",
    tasks=["mmmu_pro"],
    titles={"mmmu_pro": "MMMU-Pro"},
    image_view="vision",
    templates={"mmmu_pro": QUESTION},
    contrasts=[
        {"a": {"view": "standard", "method": "direct"}, "b": {"view": "vision", "method": "direct"}}
    ],
)
