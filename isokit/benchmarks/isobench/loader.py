"""IsoBench from the hub, from a folder, or freshly generated."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from isokit.benchmark import Selection
from isokit.benchmarks.isobench import generators
from isokit.benchmarks.isobench.generators import renderings
from isokit.benchmarks.isobench.generators.rows import (
    check_request,
    default_count,
    level_of,
    revised_levels,
)
from isokit.benchmarks.isobench.tasks import TASKS, Row
from isokit.core import Image, InputError, Problem, Task, digest, suggest
from isokit.files import as_input_error, find
from isokit.loaders import hub, rows, tables
from isokit.loaders.embedded import image_of, picture_items

REPOSITORY = "isobench/IsoBench"
GENERATED = "This uses generated problems in IsoBench's style, not the published ones."
SCIENCE = ("chemistry", "physics")


def is_task_file(path: Path) -> bool:
    return path.stem in TASKS and path.suffix in (".jsonl", ".parquet")


def load(selection: Selection) -> list[Task]:
    """The named tasks, or every task that the data has."""
    data, names = selection.data, selection.tasks
    if is_task_file(Path(data)):
        data, names = str(Path(data).parent), [Path(data).stem]
    if unknown := [name for name in names if name not in TASKS]:
        raise InputError(f'tasks: no task "{unknown[0]}". {suggest(unknown[0], TASKS)}')
    if data == "generated":
        names = names or generators.GENERATED_TASKS
        count = selection.max_samples or default_count(names, selection.level)
        check_request(names, count, selection.seed, selection.level)
        return [_generated(name, count, selection) for name in names]
    if hub.is_hub(data):
        folder, source = hub.snapshot(data, REPOSITORY)
        found = [_from_hub(name, folder, source) for name in names or TASKS]
    else:
        found = _from_folder(Path(data), names, selection.encoding)
    return [_task(table, selection.rows(table.name, len(table.rows)), selection) for table in found]


def _from_folder(folder: Path, names: Sequence[str], encoding: str | None) -> list[rows.Table]:
    found = []
    for name in names or TASKS:
        files = [find(folder, f"{name}.{suffix}") for suffix in ("jsonl", "parquet")]
        files = list(filter(Path.exists, files))
        if len(files) == 1:
            table = tables.read_table(Selection(files[0], encoding=encoding))
            found.append(replace(table, name=name))
        elif files or names:
            raise InputError(f"{folder}: needs {name}.jsonl or {name}.parquet, and only one.")
    if not found:
        raise InputError(
            f"{folder}: no such folder, or no <task>.jsonl or <task>.parquet in it. Give a data "
            'folder, "hub" or "generated".'
        )
    return found


def _from_hub(name: str, folder: Path, source: dict[str, str]) -> rows.Table:
    import datasets

    datasets.disable_progress_bars()
    with as_input_error(f"{REPOSITORY}: cannot load {name}. Try --data."):
        dataset = datasets.load_dataset(str(folder), name, split="validation")
    records = tables.dataset_records(dataset, set())
    return rows.Table(name, tables.numbered(f"{REPOSITORY}, {name}", records, folder), source)


def _generated(name: str, count: int, selection: Selection) -> Task:
    seed, level = selection.seed, selection.level
    records = generators.generate(name, count, seed, level, selection.executor)
    revised = revised_levels(name, level)
    source = {
        "generator": max(revised.values(), default=generators.GENERATOR_VERSION),
        "seed": seed,
        "level": level if isinstance(level, int) else list(level),
    }
    notices = [
        f"{name}: level {one} is from generator {version}. A problem that differs from "
        f"generator {generators.GENERATOR_VERSION}'s is asked anew."
        for one, version in revised.items()
    ]
    table = rows.Table(name, tables.numbered(f"generated {name}", records, Path()), source, notices)
    return _task(table, list(range(len(records))), selection)


def _drawn(name: str, row: Row, where: str, rendering: str) -> Image:
    renderings.named(rendering)
    fields = {column: row.get(column) for column in generators.DRAWN_FROM[name]}
    for column in fields:  # one recipe, however the file spells a matrix, a node or a colour
        if column.startswith("adjacency"):
            fields[column] = str(row.matrix(column))
        elif column.endswith(("_node", "_node_1", "_node_2")):
            fields[column] = row.integer(column)
        elif column.endswith("_color"):
            fields[column] = row.colour(column)

    def draw() -> bytes:
        try:
            return generators.draw(name, fields, rendering)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    recipe = {"task": name, "row": fields, "renderer": generators.RENDERER_VERSION}
    if rendering != "default":
        recipe["rendering"] = rendering
    return Image(digest(recipe), draw, "drawn", partial(_drawn, name, row, where))


def _problem(name: str, number: int, cells: rows.Row) -> Problem:
    spec, row = TASKS[name], Row(cells.cells)
    texts, facts = spec.content(row)
    options = row.choices() if spec.kind == "choice" else list(spec.labels)
    truth = spec.truth(row, options)
    views: dict[str, Any] = {view: [text] for view, text in texts.items()}
    draw = partial(_drawn, name, row, cells.where)
    is_drawable = row.get(generators.DRAWN_FROM[name][0])
    if own := picture_items(cells.get("image")):
        image = image_of(own[0], cells.folder, "image")
        views["image"] = [replace(image, rerender=draw if is_drawable else None)]
    # Published science rows have nothing to draw from. In another task that is a fault to name.
    elif is_drawable or name not in SCIENCE:
        views["image"] = [draw("default")]
    facts["sample"] = {  # as the reference tool's logs repeat it
        "label": options.index(truth) if spec.kind == "choice" else truth,
        **{
            column: row.get(column) and str(row.get(column))
            for column in ("answer", "question", "latex", "code", "domain", "description")
        },
        "image_available": "image" in views,
        "raw_sample_keys": list(row.fields),
    }
    problem_id = str(f"{name}/{number}" if row.get("id") is None else row.get("id"))
    if level := level_of(problem_id):
        facts["level"] = level
    question = row.text("question") if spec.kind == "choice" else ""
    return Problem(problem_id, question, truth, views, spec.kind, options, facts)


def _task(table: rows.Table, asked: list[int], selection: Selection) -> Task:
    name, notices = table.name, table.notices
    made, caveats = rows.convert_rows(
        table, asked, partial(_problem, name), selection.skip_bad_rows
    )
    problems = list(made.values())
    if any(problem.id.startswith("generated/") for problem in problems):
        caveats["generated"] = GENERATED
        notices.append(GENERATED)
    if bare := sum("image" not in problem.views for problem in problems):
        notices.append(
            f"{name}: {bare} of {len(problems)} problems have no image and run as text only."
        )
    domain = TASKS[name].domain
    return Task(name, problems, "isobench", domain, table.source, notices, caveats, list(made))
