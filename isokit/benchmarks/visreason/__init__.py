"""VisReason: 1,505 visual questions in ten classes, scored by box overlap or by a judge model.

By the authors of CASIA-IVA-Lab/VisReason.
"""

from pathlib import Path

from isokit.benchmark import Benchmark, ReferenceTool
from isokit.benchmarks import deferred
from isokit.benchmarks.visreason import asking, loader, logs, scoring
from isokit.prompts import read_templates

# The paper's names, whose numbers are inferred from the order in which it lists them.
_TITLES = (
    *("1. Localized reasoning", "2. Spot the difference", "3. Pattern counting", "4. 3D spatial"),
    *("5. Board", "6. Sudoku", "7. Geolocation", "8. Cue insight", "9. Inductive reasoning"),
    "10. Deductive reasoning",
)

BENCHMARK = Benchmark(
    "visreason",
    loader.load,
    title="VisReason",
    about="The VisReason score is the unweighted mean of its classes, with Price and Bonett's "
    "95% interval.",
    tasks=loader.CLASSES,
    titles=dict(zip(loader.CLASSES, _TITLES, strict=True)),
    owns_file=loader.is_index,
    templates=read_templates(Path(__file__).with_name("prompts")),
    prompt=asking.prompt,
    methods=(asking.NOCOT, asking.COT),
    default_method="nocot",
    scorer=scoring.score,
    protocol="corrected",
    scores=deferred("visreason.report:class_table"),
    contrasts=[
        {"a": {"method": method}, "b": {"method": "nocot"}, "by": "task"}
        for method in ("cot", "dropped", "swapped")
    ],
    tables=deferred("visreason.report:tables"),
    figures=deferred("visreason.report:figures"),
    findings=deferred("visreason.report:findings"),
    notices=deferred("visreason.report:notices"),
    tool=ReferenceTool(
        task_of=logs.task_of,
        example="class_1_results.json",
        read=logs.read,
        write=deferred("visreason.files:write"),
        log_file="visreason.log",
        folder_suffix=logs.folder_suffix,
        options=asking.tool_options,
        uses_base_url=True,
    ),
)
