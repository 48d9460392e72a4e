"""Write a small generated sample in VisReason's format."""

import json
from pathlib import Path
from random import Random

from isokit.core import InputError
from isokit.files import write_atomic

from .scenes import BOXES, SCENES, SIDE, Scene

# Part of each picture's id: raise it whenever a seed gives another sample.
VERSION = "1"
NOTICE = """\
This folder is a generated sample in VisReason's format. It is not the VisReason benchmark.
isokit drew its pictures and wrote its questions, so that the kit can be tried with no download.
Scores on it say nothing about scores on VisReason: do not report them as such.
"""


def write_visreason_sample(folder: Path, n: int = 2, seed: int = 0) -> Path:
    """Write `n` questions for each of the ten classes, and return `folder/data`.

    An earlier sample there is written over. Any other data there is refused.
    """
    if type(n) is not int or n < 1:
        raise InputError(f"The number of questions must be a whole number from 1 up, not {n!r}.")
    data = Path(folder, "data")
    if any(data.glob("*")) and not (data / "SAMPLE.txt").exists():
        raise InputError(f"{data} holds files that are not a sample. Choose another folder.")
    index = {}
    try:
        # First, so that not even an interrupted sample can pass for the benchmark.
        write_atomic(data / "SAMPLE.txt", NOTICE)
        for number, make in enumerate(SCENES, 1):
            name, lines = f"class_{number}", ""
            (images := data / "images" / name).mkdir(parents=True, exist_ok=True)
            for i in range(1, n + 1):
                scene = make(Random(f"visreason/s{seed}-{number}-{i}"))
                lines += json.dumps(_record(scene, images, number, i)) + "\n"
            write_atomic(data / f"{name}.jsonl", lines)
            index[name] = {"json_path": f"data/{name}.jsonl", "image_path": f"data/images/{name}"}
        write_atomic(data / "datasets.json", json.dumps(index, indent=2) + "\n")
    except OSError as error:
        raise InputError(f"Cannot write {data}: {error.strerror}. Choose another folder.") from None
    return data


def _record(scene: Scene, folder: Path, number: int, i: int) -> dict:
    """Save the scene's pictures, and describe it.

    The benchmark spells its records in several ways. The classes here take turns at them.
    """
    kind, question, answer, *pictures = scene
    images = []
    for place, picture in enumerate(pictures, 1):
        images.append(f"{i}_{place}.png")
        picture.image.save(folder / images[-1])
    record = {"label": i if number == 1 else f"{number}_{i}", "question type": kind}
    if number % 2:
        record["question"] = {"text": question, "images": images}
    else:
        record |= {"question": question, "images": images}
    record["answer"] = {"text": answer} if number % 3 else answer
    if kind == BOXES:
        record |= {"Weight" if number == 1 else "Width": SIDE, "Height": SIDE}
    return record
