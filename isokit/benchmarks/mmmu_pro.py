"""MMMU-Pro: college problems with up to ten options, typed out or as one screenshot.

Yue, Zheng, Ni, Wang, Zhang, Tong, Sun, Yu, Zhang, Sun, Su, Chen and Neubig, arXiv 2409.02813.
"""

from __future__ import annotations

from dataclasses import replace

from isokit.benchmark import Benchmark, Selection
from isokit.core import Problem, Task
from isokit.loaders import tables
from isokit.loaders.questions import tasks_of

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


def _lettered_as_in_the_screenshot(problem: Problem) -> Problem:
    """Options that are letters themselves still have a letter before them."""
    return replace(problem, facts={**problem.facts, "by_position": True})


def load(selection: Selection) -> list[Task]:
    parts = tables.of_benchmark(selection, REPOSITORY, PARTS, [("id",), ("options",), ("answer",)])
    parts = [part for part in parts if "(4 options)" not in part.rows[0].where] or parts
    table = tables.joined("mmmu_pro", parts)
    for row in table.rows:
        row.cells["view"] = "standard" if row.cells.get("question") else "vision"
    adapt = _lettered_as_in_the_screenshot
    return tasks_of(table, selection, ["view"], letters_are_positions=True, adapt=adapt)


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
