"""Pictures of problems that have none, and fresh problems with known answers."""

from .catalog import DRAWN_FROM, GENERATED_TASKS
from .drawing import RENDERER_VERSION, draw
from .folders import write_folder
from .renderings import RENDERINGS
from .rows import GENERATOR_VERSION, LEVELS, generate

__all__ = [
    "DRAWN_FROM",
    "GENERATED_TASKS",
    "GENERATOR_VERSION",
    "LEVELS",
    "RENDERER_VERSION",
    "RENDERINGS",
    "draw",
    "generate",
    "write_folder",
]
