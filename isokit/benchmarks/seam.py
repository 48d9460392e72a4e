"""SEAM: chess, chemistry, music and graphs, each in its standard notation and as a picture.

Tang, Jiao, Yang and Anderson, COLM 2025, arXiv 2508.18179.
"""

from __future__ import annotations

from dataclasses import replace
from string import ascii_uppercase

from isokit.benchmark import Benchmark, Selection
from isokit.core import InputError, Problem, Task, suggest
from isokit.loaders.benchmark_tables import joined, parts_of
from isokit.loaders.questions import tasks_of
from isokit.loaders.tables import read_table

REPOSITORY = "lilvjosephtang/SEAM-Benchmark"
TASKS = (
    *("fork", "legal", "puzzle", "eval", "carbon", "hydrogen", "weight", "caption"),
    *("notes", "measures", "forms", "rhythm"),
    *("path_counting", "path_existence", "shortest_path", "bfs_traversal"),
)
NEEDED = ("task", "question", "notation", "correct_idx")
# These give the answer away, or are used already, so they are no metadata.
USED = ["task", "domain", "index", "notation", "correct_answer", "correct_idx"]


def _with_both(problem: Problem) -> Problem:
    views = dict(problem.views)
    if "image" in views:
        views["both"] = [*views["image"], *views["notation"]]
    return replace(problem, views=views)


def load(selection: Selection) -> list[Task]:
    if unknown := [name for name in selection.tasks if name not in TASKS]:
        raise InputError(f'tasks: no task "{unknown[0]}". {suggest(unknown[0], TASKS)}')
    splits = [("default", name) for name in selection.tasks or TASKS]
    parts = parts_of(selection, REPOSITORY, splits)
    table = joined("seam", [read_table(part, NEEDED) for part in parts])
    letters = {str(place): letter for place, letter in enumerate(ascii_uppercase)}
    for row in table.rows:
        notation = (row.text("notation_type") or "notation").replace("_", " ")
        row.cells["text_notation"] = f"{notation}:\n{row.get('notation')}"
        row.cells["id"] = row.get("index")
        row.cells["answer"] = letters.get(row.text("correct_idx"), row.get("correct_idx"))
    return tasks_of(table, selection, USED, by_position=True, adapt=_with_both)


BENCHMARK = Benchmark(
    "seam",
    load,
    title="SEAM",
    citation="Tang et al., COLM 2025, arXiv 2508.18179",
    tasks=TASKS,
    titles={name: name.replace("_", " ").capitalize() for name in TASKS if name != "puzzle"},
    contrasts=[
        {
            "a": {"view": "both", "method": "direct"},
            "b": {"view": view, "method": "direct"},
            "by": "domain",
        }
        for view in ("notation", "image")
    ],
)
