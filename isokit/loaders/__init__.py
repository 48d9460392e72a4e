"""Benchmarks and a researcher's own files, as tasks."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

from isokit import registry
from isokit.benchmark import Benchmark, Selection
from isokit.core import InputError, Part, Problem, Task, digest, plain, suggest
from isokit.files import field_name
from isokit.loaders.embedded import embedded_image
from isokit.loaders.labels import BOOLEANS
from isokit.loaders.questions import load_table
from isokit.loaders.tables import is_in_memory, is_table
from isokit.parsers import KINDS

_TRUTHS = BOOLEANS | {"1": True, "1.0": True, "0": False, "0.0": False}
_BUILT_IN_TASK = re.compile(
    r"math_(parity|convexity|breakpoint)|graph_(connectivity|maxflow|isomorphism)"
    r"|chemistry|physics|winner_id|puzzle|class_([1-9]|10)"
)


def _distinct(task: Task) -> Task:
    """Replies are stored under a task's name and a problem's id, so neither may be another's."""
    seen: Counter[str] = Counter()
    problems = []
    for problem in task.problems:
        seen[problem.id] += 1
        count = seen[problem.id]
        problems.append(replace(problem, id=f"{problem.id}#{count}") if count > 1 else problem)
    is_taken = task.benchmark == registry.CUSTOM and _BUILT_IN_TASK.fullmatch(task.name)
    return replace(task, name=f"own_{task.name}" if is_taken else task.name, problems=problems)


def _read_from(data: Any, tasks: Sequence[Task]) -> list[Task]:
    """Made-up problems and data in memory have no origin."""
    if is_in_memory(data) or data == "generated":
        return list(tasks)
    origin = str(Path(data).resolve()) if Path(data).exists() else data.partition("@")[0]
    return [replace(task, origin=origin) for task in tasks]


def _several(parts: Any) -> Sequence[Any]:
    return parts if isinstance(parts, list | tuple) else [parts]


def _part(value: Any, where: str) -> Part:
    if isinstance(value, str):
        return value
    if image := embedded_image(value, where):
        return image
    raise InputError(
        f"{where}: {value!r:.40} is neither a text nor a picture. For a file, give "
        "isokit.image_file(PATH)."
    )


def _checked(problem: Problem, task: str) -> Problem:
    if not isinstance(problem, Problem):
        raise InputError(f"{task}: {problem!r:.40} is not an isokit.Problem.")
    where = f"{task}, problem {problem.id}"
    if problem.kind not in KINDS:
        raise InputError(f'{where}: no kind "{problem.kind}". {suggest(problem.kind, KINDS)}')
    if problem.kind in ("choice", "multi_choice", "label"):
        labels = problem.truth if problem.kind == "multi_choice" else [problem.truth]
        if (
            not isinstance(labels, list)
            or not all(isinstance(option, str) for option in problem.options)
            or not all(label in problem.options for label in labels)
        ):
            raise InputError(
                f"{where}: options must be texts, and truth one of them, "
                "or a list of them for multi_choice."
            )
    if problem.kind == "boolean" and not isinstance(problem.truth, int):
        if (truth := _TRUTHS.get(str(problem.truth).strip().lower())) is None:
            raise InputError(f"{where}: truth is {problem.truth!r:.40}. Give True or False.")
        problem = replace(problem, truth=truth)
    views = {
        name: [_part(part, f'{where}, view "{name}"') for part in _several(parts)]
        for name, parts in problem.views.items()
    }
    return replace(problem, id=str(problem.id), views=views or {"question": []})


def _selected(task: Task, selection: Selection) -> Task:
    if task.rows:  # its loader has seen to it
        return task
    rows = selection.rows(task.name, len(task.problems))
    return replace(task, problems=[task.problems[row] for row in rows], rows=rows)


def _from_python(task: Task) -> Task:
    problems = [_checked(problem, task.name) for problem in task.problems]
    if not problems:
        raise InputError(f'The task "{task.name}" has no problems.')
    content = [[p.id, p.question, p.truth, *map(plain, p.views.values())] for p in problems]
    source = {"defined_in": "Python", "sha256": digest(content), **task.source}
    return replace(task, problems=problems, source=source)


def _of_benchmark(benchmark: Benchmark, selection: Selection) -> list[Task]:
    loaded = benchmark.load(selection)
    loaded = [loaded] if isinstance(loaded, Task) else list(loaded or ())
    if not loaded or not all(isinstance(task, Task) for task in loaded):
        raise InputError(f"benchmark: the load of {benchmark.name} must return isokit.Task values.")
    names = [field_name(task.name) for task in loaded]
    if absent := [name for name in selection.tasks if name not in names]:
        raise InputError(f'tasks: no task "{absent[0]}". {suggest(absent[0], names)}')
    tasks = []
    for name, task in zip(names, loaded, strict=True):
        if selection.tasks and name not in selection.tasks:
            continue
        if not task.source:  # one that says where it is from was checked as it was read
            task = _from_python(task)
        tasks.append(_selected(replace(task, benchmark=benchmark.name), selection))
    return tasks


def load_tasks(
    benchmark: str | Benchmark = "isobench",
    data: Any = "generated",
    tasks: Sequence[str | Task] = (),
    max_samples: int | None = None,
    seed: int = 0,
    level: int | Sequence[int] = 1,
    executor: Executor | None = None,
    encoding: str | None = None,
    **more: Any,
) -> list[Task]:
    """Tasks by name, by the path of a table, or as given. None named means all.

    With a list of levels, a generated task has `max_samples` problems of each, taking turns.
    `executor` generates them, in place of this machine's cores. `more` are further fields of a
    `Selection`, such as `columns`.
    """
    for item in tasks:
        if not isinstance(item, str | Task):
            raise InputError(f"tasks: {item!r:.40} is not a task's name, a file or an isokit.Task.")
    benchmark, data = registry.resolve(benchmark), data if is_in_memory(data) else str(data)
    own = [item for item in tasks if isinstance(item, Task) or is_table(item)]
    names = list(dict.fromkeys(field_name(item) for item in tasks if item not in own))
    selection = Selection(data, names, max_samples, seed, level, executor, encoding, **more)
    unlevelled = replace(selection, level=1)
    loaded = []
    if is_table(data) and not benchmark.owns_file(Path("" if is_in_memory(data) else data)):
        loaded = _read_from(data, load_table(unlevelled))
        if absent := [name for name in names if name not in {field_name(t.name) for t in loaded}]:
            hint = "Leave tasks empty to take all that it has."
            raise InputError(f'tasks: the table in data has no task "{absent[0]}". {hint}')
    elif names or not own:
        loaded = _read_from(data, _of_benchmark(benchmark, selection))
    for item in own:
        if isinstance(item, Task):
            loaded.append(_selected(_from_python(item), unlevelled))
        else:
            loaded += _read_from(item, load_table(replace(unlevelled, data=item, tasks=())))
    loaded = [_distinct(task) for task in loaded]
    every = [(task.benchmark, task.name) for task in loaded]
    if twice := [name for name in every if every.count(name) > 1]:
        raise InputError(f'tasks: two tasks are named "{twice[0][1]}". Rename one.')
    return loaded
