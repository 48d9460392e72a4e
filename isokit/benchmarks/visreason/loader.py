"""VisReason from a `data/` folder, from the hub, or as a generated sample."""

import math
import re
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from isokit import files
from isokit.benchmark import Selection
from isokit.benchmarks.visreason import sample
from isokit.core import Image, InputError, Problem, Task, digest, suggest
from isokit.loaders import hub, images
from isokit.loaders.rows import Record, Row, Table, convert_rows

REPOSITORY = "CASIA-IVA-Lab/VisReason"
QUESTIONS = 1505
CLASSES = tuple(f"class_{n}" for n in range(1, 11))
BOX_CLASSES = CLASSES[:2]
SAMPLE_QUESTIONS = 2
SAMPLE = "This is a generated sample in VisReason's format, not the benchmark."
KINDS = {"1": "multi_choice", "2": "text", "3": "text", "4": "boxes"}


def level(name: str) -> str:
    """The paper's level of a class. The numbering is inferred from its listing order."""
    if name not in CLASSES:
        return "Other"
    number = CLASSES.index(name) + 1
    return "Perceptual" if number <= 3 else "Structural" if number <= 7 else "Conceptual"


def _boxes(answer: Any, where: str) -> list[list[float]]:
    with suppress(TypeError, ValueError, KeyError, OverflowError):
        value = files.loads(answer) if isinstance(answer, str) else answer
        rows = [value] if value and not isinstance(value[0], list) else value
        boxes = [list(map(float, box)) for box in rows]
        if all(len(box) == 4 and math.isfinite(sum(box)) for box in boxes):
            return boxes
    raise InputError(f'{where}: "answer" is {answer!r:.60}. It must be [[x1, y1, x2, y2], ...].')


def _size(fields: Record) -> list[float] | None:
    with suppress(TypeError, ValueError, KeyError, OverflowError):
        size = [float(fields.get("width") or fields["weight"]), float(fields["height"])]
        if all(0 < side < math.inf for side in size):
            return size
    return None


def _unwrap(value: Any, where: str) -> Record:
    return files.by_field_name(value, where) if isinstance(value, dict) else {"text": value}


def problem(name: str, number: int, record: Record, where: str) -> Problem:
    """A record without its images, which is all that judging needs."""
    fields = _unwrap(record, where)
    question, truth = (
        _unwrap(fields.get(key), where).get("text") for key in ("question", "answer")
    )
    form = str(fields.get("question_type", "")).strip().removesuffix(".0")
    kind = "boxes" if name in BOX_CLASSES else KINDS.get(form, "text")
    if truth is None:
        raise InputError(f'{where}: "answer" is missing. Give {{"text": ...}} or a value.')
    if kind == "boxes":
        truth = _boxes(truth, where)
    elif not isinstance(question, str):
        raise InputError(f'{where}: "question" is missing. Give {{"text": ...}} or text.')
    elif isinstance(truth, list):
        truth = ", ".join(map(str, truth))
    ids = (fields.get("label"), fields.get("id"), f"{name}/{number}")
    label = next(str(given) for given in ids if given is not None)
    facts = {
        "type": form,
        "size": _size(fields),
        "box_class": name in BOX_CLASSES,
        "record": record,
    }
    return Problem(label, str(question or ""), truth, kind=kind, facts=facts)


def _upright(record: Record, item: Problem, image: Image) -> Record:
    """Turn the true boxes with a photo that EXIF turns, if the record is in the stored frame.

    A record shows that by giving the stored width and height. A square or a half turn looks the
    same in both frames, and is taken as upright.
    """
    (width, height), orientation = images.stored_frame(image.load())
    if orientation not in (5, 6, 7, 8) or width == height or item.facts["size"] != [width, height]:
        return record
    boxes = []
    for x1, y1, x2, y2 in item.truth:
        left, right = (height - y2, height - y1) if orientation in (6, 7) else (y1, y2)
        top, bottom = (width - x2, width - x1) if orientation in (7, 8) else (x1, x2)
        boxes.append([left, top, right, bottom])
    turned = {"answer": {"text": boxes}, "width": height, "weight": height, "height": width}
    return {key: turned.get(files.field_name(key), value) for key, value in record.items()}


def _question(name: str, base: Path, data: Path, number: int, row: Row) -> Problem:
    record, where = row.cells, row.where
    item, fields = problem(name, number, record, where), _unwrap(record, where)
    if item.facts["type"] not in KINDS or not item.question:
        raise InputError('it needs a "question", and a "question type" of "1", "2", "3" or "4".')
    names = _unwrap(fields["question"], where).get("images") or fields.get("images") or []
    names = names if isinstance(names, list) else [names]
    pictures = [images.named_image(str(image), base, data) for image in names]
    if item.kind == "boxes" and pictures and pictures[0].origin == "file":
        item = problem(name, number, _upright(record, item, pictures[0]), where)
    return replace(item, views={"image": pictures})


def _task(name: str, entry: Record, data: Path, selection: Selection) -> Task:
    def locate(key: str) -> Path:
        # Paths start above data/, which the user may have renamed.
        path, in_data = re.subn(r"(?i)^\s*(\.[\\/])?data([\\/]|$)", "./", str(entry.get(key) or ""))
        try:
            return files.inside(data if in_data else data.parent, path)
        except InputError as error:
            raise InputError(f"{data}/datasets.json, {name}: {error}") from None

    if not entry.get("json_path"):
        raise InputError(f'{data}/datasets.json: {name} needs a "json_path" to its questions.')
    file = locate("json_path")
    text, notices = files.decode(file, encoding=selection.encoding)
    records = files.split_records(text, file)
    if not (rows := [Row(where, files.as_record(where, line)) for where, line in records]):
        raise InputError(f"{file}: has no questions. Add some, or leave {name} out.")
    is_sample = (data / "SAMPLE.txt").exists()
    source = {"file": file.name, "sha256": digest(file.read_bytes()), "sample": is_sample}
    made, caveats = convert_rows(
        Table(name, rows, source),
        selection.rows(name, len(rows)),
        partial(_question, name, locate("image_path"), data),
        selection.skip_bad_rows,
    )
    if is_sample:
        caveats["generated"] = SAMPLE
        notices.append(SAMPLE)
    return Task(name, [*made.values()], "visreason", level(name), source, notices, caveats, [*made])


def _from_folder(folder: Path, selection: Selection) -> list[Task]:
    places = (files.find(folder.absolute(), f"{under}/datasets.json") for under in (".", "data"))
    if not (index := next(filter(Path.exists, places), None)):
        raise InputError(
            f"{folder}: no datasets.json here or in data/. Give VisReason's data folder, "
            '"hub", or "generated" for a small sample.'
        )
    where = str(index)
    entries = _unwrap(files.as_record(where, files.read_text(index)), where)
    names = selection.tasks or list(entries)
    if absent := [name for name in names if name not in entries]:
        raise InputError(f'{index}: no class "{absent[0]}". {suggest(absent[0], entries)}')
    return [_task(name, _unwrap(entries[name], where), index.parent, selection) for name in names]


def _sample(selection: Selection) -> list[Task]:
    source = {"generator": sample.VERSION, "seed": selection.seed, "sample": True}

    def kept(item: Any) -> Problem:
        """With its pictures in memory, since their folder goes."""
        drawn = [
            Image(digest([source, item.facts["record"], n]), partial(bytes, image.load()), "drawn")
            for n, image in enumerate(item.views["image"])
        ]
        return replace(item, views={"image": drawn})

    with tempfile.TemporaryDirectory() as folder:
        count = selection.max_samples or SAMPLE_QUESTIONS
        data = sample.write_visreason_sample(Path(folder), count, selection.seed)
        return [
            replace(task, problems=list(map(kept, task.problems)), source=source)
            for task in _from_folder(data, Selection(tasks=selection.tasks))
        ]


def is_index(path: Path) -> bool:
    return path.name == "datasets.json"


def load(selection: Selection) -> list[Task]:
    """The named classes, or every class that the data has."""
    if selection.data == "generated":
        return _sample(selection)
    if hub.is_hub(selection.data):
        folder, source = hub.snapshot(selection.data, REPOSITORY)
        return [replace(task, source=source) for task in _from_folder(folder, selection)]
    path = Path(selection.data)
    return _from_folder(path.parent if is_index(path) else path, selection)
