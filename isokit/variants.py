"""A variant is the same problem with one thing changed: its page, its picture or its prompt."""

import io
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from PIL import Image as Pillow
from PIL import ImageEnhance, ImageFilter

from isokit import pages
from isokit.benchmark import Benchmark
from isokit.core import PLAIN, Image, InputError, Part, Problem, digest, modality, suggest
from isokit.loaders.images import upright
from isokit.prompts import PAGE_TEXT, STYLES, WORDING

# Part of a damaged image's id: raise it whenever the same damage would look different.
VERSION = 1
TURN = math.radians(4)


def _jpeg(picture: Pillow.Image) -> Pillow.Image:
    picture.save(file := io.BytesIO(), "JPEG", quality=15)
    return Pillow.open(file)


def _noise(picture: Pillow.Image) -> Pillow.Image:
    noise = np.random.RandomState(0).normal(0, 25, (picture.height, picture.width, 1))
    return Pillow.fromarray((np.asarray(picture) + noise).clip(0, 255).astype(np.uint8))


def _low_resolution(picture: Pillow.Image) -> Pillow.Image:
    return picture.reduce(2).resize(picture.size)


def _turn(width: int, height: int) -> np.ndarray:
    """The matrix of a turn about the centre, which shrinks the picture until its corners fit."""
    cos, sin, centre = math.cos(TURN), math.sin(TURN), np.array([width, height]) / 2
    linear = np.array([[cos, sin], [-sin, cos]]) / (cos + sin * centre.max() / centre.min())
    return np.vstack([np.column_stack([linear, centre - linear @ centre]), [0, 0, 1]])


def _turned(picture: Pillow.Image) -> Pillow.Image:
    back = tuple(np.linalg.inv(_turn(*picture.size)).ravel()[:6])
    how = Pillow.Transform.AFFINE, back, Pillow.Resampling.BICUBIC
    return picture.transform(picture.size, *how, fillcolor=picture.getpixel((0, 0)))


# Each is mild, so that the picture still shows the same problem, and keeps the picture's size.
DAMAGE: dict[str, Callable[[Pillow.Image], Pillow.Image]] = {
    "damage:jpeg": _jpeg,
    "damage:blur": lambda picture: picture.filter(ImageFilter.GaussianBlur(1)),
    "damage:noise": _noise,
    "damage:low_resolution": _low_resolution,
    "damage:low_contrast": lambda picture: ImageEnhance.Contrast(picture).enhance(0.3),
    "damage:turned": _turned,
}


def _damaged(image: Image, variant: str) -> Image:
    def draw() -> bytes:
        DAMAGE[variant](upright(image.load())).save(file := io.BytesIO(), "PNG", compress_level=3)
        return file.getvalue()

    return Image(digest([image.id, variant, VERSION]), draw, "drawn")


def _with_turned_boxes(problem: Problem, image: Image) -> Problem | None:
    """Each is the upright box around the turned one. None if the image has several panels."""
    size = upright(image.load()).size
    if tuple(problem.facts.get("size") or size) != size:
        return None
    boxes = []
    for x1, y1, x2, y2 in problem.truth:
        corners = np.array([*product((x1, x2), (y1, y2), [1])]) @ _turn(*size)[:2].T
        boxes.append(np.round([*corners.min(axis=0), *corners.max(axis=0)], 1).tolist())
    return replace(problem, truth=boxes)


def _redrawn(part: Part, variant: str, is_page: bool) -> Part | None:
    if isinstance(part, str):
        return part
    if variant in DAMAGE:
        return _damaged(part, variant)
    if part.rerender and is_page == (variant in pages.STYLES):
        return part.rerender(variant.removeprefix("rendering:"))
    return None


def is_of_prompt(variant: str) -> bool:
    return variant.startswith("prompt:")


def varied(problem: Problem, views: Sequence[str], variant: str = PLAIN) -> Problem | None:
    """The problem as these views pose it under a variant. None if the variant cannot change it."""
    problem = problem.in_view(*views)
    if variant == PLAIN:
        return problem
    if is_of_prompt(variant):
        return replace(problem, facts={**problem.facts, WORDING: variant.partition(":")[2]})
    (view,) = views
    before = problem.views.get(view, ())
    parts: list = [_redrawn(part, variant, PAGE_TEXT in problem.facts) for part in before]
    if None in parts or modality(parts) in ("text", "none"):
        return None
    problem = replace(problem, views={**problem.views, view: parts})
    if variant == "damage:turned" and problem.kind == "boxes":
        return _with_turned_boxes(problem, next(p for p in before if isinstance(p, Image)))
    return problem


def resolve(names: Sequence[str], benchmark: Benchmark) -> list[str]:
    """Each variant once. A family stands for its members, and a wording for itself."""
    members = [*pages.STYLES, *DAMAGE, *(f"rendering:{name}" for name in benchmark.renderings)]
    members += [f"prompt:{number}" for number in range(1, 5)]
    known = {name: [name] for name in members + [f"prompt:{style}" for style in STYLES]}
    for name in members:
        known.setdefault(name.partition(":")[0], []).append(name)
    found = []
    for name in names:
        is_wording = is_of_prompt(name) and " " in name
        if not (is_wording or name.lower() in known):
            raise InputError(f'variants: there is no "{name}". {suggest(name, known)}')
        found += [name] if is_wording else known[name.lower()]
    return [*dict.fromkeys(found)]


def drawn_for(row: int, variants: Sequence[str], count: int | str, seed: str) -> list[str]:
    """A row's own `count` of them, at random. A larger count adds to a smaller one.

    Each block of as many rows as variants takes turns along one random order, so that over a whole
    task every variant gets about as many problems.
    """
    block, turn = divmod(row, len(variants) or 1)
    order = sorted(variants, key=lambda variant: digest([seed, block, variant]))
    return (order[turn:] + order[:turn])[: count if isinstance(count, int) else None]
