"""MathVerse: each maths problem in six versions, from all in the text to all in the diagram.

Zhang, Jiang, Zhang, Lin, Guo, Qiu, Zhou, Lu, Chang, Gao and Li, ECCV 2024, arXiv 2403.14624.
"""

from __future__ import annotations

from dataclasses import replace

from isokit.benchmark import Benchmark, Selection
from isokit.core import Problem, Task
from isokit.loaders.benchmark_tables import joined, parts_of
from isokit.loaders.cells import options_in
from isokit.loaders.questions import tasks_of
from isokit.loaders.tables import read_table

REPOSITORY = "AI4Math/MathVerse"
PARTS = [("testmini", "testmini"), ("testmini_text_only", "testmini_text_only")]
COLUMNS = {"id": "problem_index", "view": "problem_version"}
VERSIONS = ("Text Lite", "Text Only", "Vision Intensive", "Vision Dominant", "Vision Only")
# The options are in the question already, or in the picture.
QUESTION = """{% extends style ~ ".j2" %}
{% block question %}{{ question or "Solve the problem in the image." }}
{% endblock %}"""


def _as_posed(problem: Problem) -> Problem:
    return replace(problem, kind="expression") if problem.kind == "text" else problem


def load(selection: Selection) -> list[Task]:
    selection = replace(selection, columns=COLUMNS | dict(selection.columns))
    parts = parts_of(selection, REPOSITORY, PARTS)
    table = joined("mathverse", [read_table(part, ("answer", "id", "view")) for part in parts])
    # Vision Only has its options in the picture alone, so it takes those of another version.
    listed = [(row, options_in(row.text("question"))) for row in table.rows]
    by_id = {row.text("id"): options for row, options in listed if options}
    for row, options in listed:
        if row.text("question_type") == "multi-choice":
            row.cells["choices"] = options or by_id.get(row.text("id"))
    return tasks_of(table, selection, ["view"], by_position=True, adapt=_as_posed)


BENCHMARK = Benchmark(
    "mathverse",
    load,
    title="MathVerse",
    citation="Zhang et al., ECCV 2024, arXiv 2403.14624",
    tasks=["mathverse"],
    titles={"mathverse": "MathVerse"},
    image_view="Vision Only",
    templates={"mathverse": QUESTION},
    contrasts=[
        {
            "a": {"view": version, "method": "direct"},
            "b": {"view": "Text Dominant", "method": "direct"},
        }
        for version in VERSIONS
    ],
)
