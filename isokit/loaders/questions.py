"""A table's rows as problems. docs/own-data.md describes its columns."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import chain
from string import ascii_uppercase
from typing import Any

from isokit.benchmark import Selection
from isokit.core import Image, InputError, Problem, Task, digest, plain
from isokit.files import field_name
from isokit.loaders.cells import options_of, question_of
from isokit.loaders.columns import ASIDE, IMAGE, STRUCTURE, TEXT, metadata_reader, unused_columns
from isokit.loaders.embedded import BASE64, image_of, picture_items
from isokit.loaders.labels import Labels
from isokit.loaders.rows import Record, Row, Table, convert_rows
from isokit.loaders.tables import read_table
from isokit.markers import IMAGE_NUMBERS, MARKER
from isokit.tolerance import Tolerance

ALIASES = {"answerkey": "answer"}
# The parts of a text view that is all in its question.
IN_THE_QUESTION = ("",)
_TOTAL = r"(?i)((grand|sub)[ -]?)?(totals?|sum|average|mean|summe|gesamt|totale?|合计|总计):?"
_VARYING = ("question", "truth", "kind", "options", "facts", "meta")


def _pictures(row: Row, by_index: dict[str, Row]) -> dict[int, Image]:
    """By their numbers. Beside a picture in a cell, a path is only its name."""
    cells = {}
    for name in filter(IMAGE.fullmatch, row.cells):
        value = row.get(name)
        # VLMEvalKit stores a picture once, and other rows give the `index` of the row that has it.
        if isinstance(value, str | int) and (other := by_index.get(str(value))):
            value = other.get("image")
        cells[name] = picture_items(value)
    held = [
        name
        for name, items in cells.items()
        if any(not isinstance(item, str) or BASE64.match(item) for item in items)
    ]
    pictures: dict[int, Image] = {}
    for name, items in cells.items():
        first = re.sub(r"\D", "", name)
        if first or name in held or not held:
            for number, item in enumerate(items, int(first or 1)):
                free = max(pictures) + 1 if number in pictures else number
                pictures[free] = image_of(item, row.folder, name)
    return pictures


def tolerance_of(row: Row) -> Record:
    """As a problem's facts."""
    Tolerance.parse(tolerance := row.text("tolerance").replace(",", "."))
    return {"tolerance": tolerance} if tolerance else {}


def _views(row: Row, pictures: list[Image], has_views: bool) -> Record:
    views: Record = {}
    for name in row.cells:
        if (column := TEXT.fullmatch(name)) and row.text(name):
            label = column[1] or column[2]
            is_taken = label in (*views, "image") or label.isdigit()
            views[name if is_taken else label] = [row.text(name)]
    if not has_views:
        return views | {"image": pictures} if pictures else views
    if not row.text("view"):
        raise InputError('"view" is empty. Fill it in, or delete the row.')
    return {row.text("view"): [*pictures, *chain(*views.values())] or IN_THE_QUESTION}


def _image_numbers(asked: str, pictures: dict[int, Image]) -> Record:
    """As a problem's facts. With one picture, every marker means that one."""
    numbers = list(map(int, MARKER.findall(asked)))
    if len(pictures) > 1 and (absent := {*numbers} - {*pictures}):
        raise InputError(f"it refers to image {min(absent)}, which it does not have.")
    if numbers and pictures:
        return {IMAGE_NUMBERS: list(pictures) if len(pictures) > 1 else numbers[:1]}
    return {}


def _merged(views: list[Problem]) -> Problem:
    first = views[0]
    differing = [f for f in _VARYING if any(getattr(p, f) != getattr(first, f) for p in views)]
    by_view = {name: {f: getattr(p, f) for f in differing} for p in views for name in p.views}
    parts = {name: parts for problem in views for name, parts in problem.views.items()}
    return replace(first, views=parts, by_view=by_view if differing else {})


def _asked(
    table: Table, selection: Selection, used: Collection[str]
) -> dict[str, dict[int, list[int]]]:
    """For each task and the position of each problem that is asked, the places of its rows."""
    tasks: dict[str, Any] = defaultdict(lambda: defaultdict(list))
    for place, row in enumerate(table.rows):
        task = row.text("task") if "task" in used else ""
        problem = row.text("id") if "view" in used else ""
        tasks[task or table.name][problem or place].append(place)
    asked = {}
    for name, problems in tasks.items():
        if "task" not in used or not selection.tasks or field_name(name) in selection.tasks:
            groups = list(problems.values())
            asked[name] = {number: groups[number] for number in selection.rows(name, len(groups))}
    return asked


def tasks_of(
    table: Table,
    selection: Selection,
    used: Collection[str],
    by_position: bool = False,
    adapt: Callable[[Problem], Problem] = replace,
) -> list[Task]:
    """Only the rows that are asked are opened. `adapt` gets the problem of each row.

    `used` are the columns that are no metadata. Among them, `view`, `task` and `domain` count.
    With `by_position`, a letter is always an option's position.
    """
    labels, meta_of = Labels(table.rows, by_position), metadata_reader(table, used)
    has_sides = any(IMAGE.fullmatch(name) or TEXT.fullmatch(name) for name in table.columns)
    by_index = {str(row.cells["index"]): row for row in table.rows if "index" in row.cells}
    seen = set()

    def problem_of(_: int, row: Row) -> Problem:
        question, options, pictures = question_of(row), options_of(row), _pictures(row, by_index)
        if not row.text("question") and not ("view" in used and pictures):
            raise InputError('"question" is empty. Fill it in, or delete the row.')
        kind, truth = labels.of(row, options)
        if re.fullmatch(_TOTAL, question) and not pictures and not row.text("kind"):
            raise InputError(
                f'"{question}" seems to be a row of totals, not a question. '
                'Delete the row or, if it is one, give it a "kind".'
            )
        views = _views(row, list(pictures.values()), "view" in used)
        # Not the row's number: then sorting the sheet would make every reply look new.
        content = [question, plain(pictures.values()) or [*views.values()]]
        name = row.text("id") or digest(content)[:12]
        key = (row.text("task"), name, *views)
        if "view" in used and key in seen:
            raise InputError(f'the id "{name}" has the view "{key[2]}" twice. Keep one.')
        seen.add(key)
        facts = tolerance_of(row) | _image_numbers(" ".join([question, *options]), pictures)
        # Shuffled letters are shown with a letter before each, as `read_answer` takes them.
        if by_position or sorted(options) == [*ascii_uppercase[: len(options)]] != [*options]:
            facts["by_position"] = True
        # Where other rows have a picture or a text, a row with neither is on neither side.
        views = views or ({"question": []} if has_sides else {"text": IN_THE_QUESTION})
        return adapt(Problem(name, question, truth, views, kind, options, facts, meta_of(row)))

    asked = _asked(table, selection, used)
    every = [place for own in asked.values() for group in own.values() for place in group]
    made, caveats = convert_rows(table, every, problem_of, selection.skip_bad_rows)
    tasks = []
    for name, own in asked.items():
        views = {number: [made[p] for p in group if p in made] for number, group in own.items()}
        if rows := list(filter(views.get, views)):
            first = table.rows[own[rows[0]][0]]
            domain = ("domain" in used and first.text("domain")) or "Custom"
            merged = [_merged(views[number]) for number in rows]
            tasks.append(
                Task(name, merged, "custom", domain, table.source, table.notices, caveats, rows)
            )
    return tasks


def load_table(selection: Selection) -> list[Task]:
    """The table in `selection.data` as a task that is named after it, or one for each `task`."""
    table = read_table(selection, ("question", "answer"), ALIASES)
    used = {*map(field_name, selection.columns)} & {*STRUCTURE} | {*ALIASES}
    ids = [row.text("id") for row in table.rows if row.cells.get("view")]
    if all(ids) and len(set(ids)) < len(ids):
        used.add("view")
    if "view" in used and not any(ids):
        raise InputError(
            f'{table.name}: with "view", a column "id" says which rows are one problem. '
            "Name it, as in columns: {id: ITS_NAME}"
        )
    if unused := ", ".join(name.lstrip(ASIDE) for name in unused_columns(table, used)):
        table.notices.append(
            f"{table.name}: the columns {unused} are not shown to the model. Those with short "
            "values are in the results as meta_NAME. To show one, map it to text_NAME or to image "
            "with columns."
        )
    tasks = tasks_of(table, selection, used)
    if table.has_pasted_pictures and not any("image" in p.views for t in tasks for p in t.problems):
        raise InputError(
            f"{selection.data}: pictures pasted into a workbook cannot be read. "
            'Save them as files beside it, and put their paths in a column "image".'
        )
    return tasks
