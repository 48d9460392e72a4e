"""Pictures of problems that have none, and fresh problems with known answers."""

from isokit.generators.drawing import DRAWN_FROM, RENDERER_VERSION, check_drawable, draw
from isokit.generators.rows import GENERATED_TASKS, GENERATOR_VERSION, generate
from isokit.generators.visreason import write_visreason_sample

__all__ = [
    "DRAWN_FROM",
    "GENERATED_TASKS",
    "GENERATOR_VERSION",
    "RENDERER_VERSION",
    "check_drawable",
    "draw",
    "generate",
    "write_visreason_sample",
]
