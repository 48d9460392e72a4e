"""IsoBench: ten tasks, each problem posed as an image and as text with the same facts.

Fu, Guo, Khalighinejad, Liu, Dhingra, Yogatama, Jia and Neiswanger, COLM 2024, arXiv 2404.01266.
"""

from pathlib import Path
from typing import Any

from isokit import methods
from isokit.benchmark import Benchmark, ReferenceTool
from isokit.benchmarks import deferred
from isokit.benchmarks.isobench import loader, logs
from isokit.benchmarks.isobench.generators import RENDERINGS
from isokit.benchmarks.isobench.tasks import CITATION, DOMAINS, TASKS
from isokit.benchmarks.isobench.transcription import TRANSCRIBE
from isokit.benchmarks.isobench.wordings import WORDINGS
from isokit.prompts import read_templates

REDRAWN = "This uses images that are redrawn from the text, and are not IsoBench's own."


def _chance(plan: Any) -> float | None:
    if plan.task not in TASKS:
        return None
    spec = TASKS[plan.task]
    return spec.generated_chance if "generated" in plan.caveats else spec.chance


BENCHMARK = Benchmark(
    "isobench",
    loader.load,
    title="IsoBench",
    citation=CITATION,
    tasks=tuple(TASKS),
    domains=DOMAINS,
    titles={
        "math_parity": "Parity",
        "math_convexity": "Convexity",
        "math_breakpoint": "Breakpoints",
        "chemistry": "Chemistry",
        "physics": "Physics",
        "graph_connectivity": "Connectivity",
        "graph_maxflow": "Maximum flow",
        "graph_isomorphism": "Isomorphism",
        "winner_id": "Chess winner",
        "puzzle": "Chess puzzle",
    },
    text_views={name: task.text_view for name, task in TASKS.items()},
    owns_file=loader.is_task_file,
    asks_every_view=False,
    renderings=RENDERINGS,
    redrawn=REDRAWN,
    templates=read_templates(Path(__file__).with_name("prompts")),
    methods=(
        *(methods.DIRECT, methods.COMBINATION, methods.SCRATCHPAD),
        *(methods.BLIND, methods.TYPESET, TRANSCRIBE),
    ),
    wordings=WORDINGS,
    chance=_chance,
    tables=deferred("isobench.report:tables"),
    figures=deferred("isobench.report:figures"),
    notices=deferred("isobench.report:notices"),
    tool=ReferenceTool(
        task_of=logs.task_of,
        example="math_parity.json",
        read=logs.read,
        write=deferred("isobench.files:write"),
        log_file="isobench_evaluation.log",
    ),
)
