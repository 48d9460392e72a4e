"""Pictures of problems that have none, and fresh problems with known answers."""

from isokit.generators.drawing import DRAWN_FROM, RENDERER_VERSION, check_drawable, draw
from isokit.generators.folders import write_folder
from isokit.generators.renderings import RENDERINGS, Rendering
from isokit.generators.rows import GENERATED_TASKS, GENERATOR_VERSION, LEVELS, generate
from isokit.generators.visreason import write_visreason_sample

__all__ = [
    "DRAWN_FROM",
    "GENERATED_TASKS",
    "GENERATOR_VERSION",
    "LEVELS",
    "RENDERER_VERSION",
    "RENDERINGS",
    "Rendering",
    "check_drawable",
    "draw",
    "generate",
    "write_folder",
    "write_visreason_sample",
]
