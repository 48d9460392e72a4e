"""A benchmark is a value: how to load its tasks, and whatever differs from the defaults."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, Literal

from isokit.core import Problem, Reply, Request, Task, Verdict


@dataclass(frozen=True)
class Selection:
    """The problems that a run asks for, by the parameters of these names.

    A loader may ignore `tasks` and `max_samples`, which are applied to what it returns. With a
    list of levels, `max_samples` counts for each. `executor` is a cluster to generate on.
    """

    data: Any = "generated"
    tasks: Sequence[str] = ()
    max_samples: int | None = None
    seed: int = 0
    level: int | Sequence[int] = 1
    executor: Executor | None = None
    encoding: str | None = None
    _: KW_ONLY
    first_rows: bool = False
    columns: Mapping[str, str] = field(default_factory=dict)
    config: str | None = None
    split: str | None = None
    skip_bad_rows: bool = False

    def rows(self, task: str, count: int) -> list[int]:
        """The positions to ask, of a task with `count` problems.

        A larger sample begins with a smaller one, and rows that are appended displace few.
        """
        levels = 1 if isinstance(self.level, int) else len(self.level)
        wanted = self.max_samples * levels if self.max_samples else count
        if self.first_rows or wanted >= count:
            return list(range(count)[:wanted])
        draw = random.Random(f"{self.seed} {task}")
        lots = [draw.random() for _ in range(count)]
        return sorted(range(count), key=lots.__getitem__)[:wanted]


@dataclass(frozen=True)
class ImportedTrial:
    """A reply that was made elsewhere, with the verdict that was logged for it, if any.

    With no `row`, its problem is placed after those that its task already has.
    """

    model: str
    task: str
    view: str
    modality: str
    problem: Problem
    reply: Reply
    verdict: Verdict | None = None
    row: int | None = None
    prompt: str = ""


@dataclass(frozen=True)
class Import:
    """Replies from elsewhere. `files` are those of a reference tool, of which a copy is kept."""

    trials: Sequence[ImportedTrial]
    notices: Sequence[str] = ()
    caveats: Mapping[str, str] = field(default_factory=dict)
    files: Sequence[Path] = ()
    benchmark: str = ""
    domain: str = "Custom"
    method: str = "direct"
    protocol: str | None = None


@dataclass(frozen=True, kw_only=True)
class ReferenceTool:
    """The tool that a benchmark came with, whose files isokit reads and writes."""

    # The task that a file holds the replies to, if it is one of the tool's, and such a file's name.
    task_of: Callable[[Path], str | None]
    example: str
    # Reads that file, given the name of the model's folder.
    read: Callable[[Path, str], Import]
    # Writes the tool's files for a `Report`.
    write: Callable[[Any], None]
    log_file: str
    # What follows the model's name in the folder of a method's files.
    folder_suffix: Callable[[str], str] = lambda method: ""
    # The request options that it sends, by provider, model and whether the server is one's own.
    # Any further mappings are what earlier releases sent, whose replies are used too.
    options: Callable[[str, str, bool], Sequence[Mapping[str, Any]]] = lambda *_: [{}]
    # Whether it sends a bare model name to the server in BASE_URL.
    uses_base_url: bool = False


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Only `name` and `load` are needed."""

    name: str
    load: Callable[[Selection], Sequence[Task]]
    _: KW_ONLY

    # For the methods paragraph: its name in prose, its source, and how its score is summed up.
    title: str = ""
    citation: str = ""
    about: str = ""

    # Its problems. Tables list these tasks and domains in this order.
    tasks: Sequence[str] = ()
    domains: Sequence[str] = ()
    # What figures call its tasks.
    titles: Mapping[str, str] = field(default_factory=dict)
    # Each task's default text view, for results that do not say which it was.
    text_views: Mapping[str, str] = field(default_factory=dict)
    # The image side of its gaps, where its problems have several image views.
    image_view: str | None = None
    # Whether a table given as `data` is its own. If not, that is a task by itself.
    owns_file: Callable[[Path], bool] = lambda path: True
    # Whether a run that names no view asks every text view, or only each task's first.
    asks_every_view: bool = True
    # The drawings that its images' `rerender` knows.
    renderings: Sequence[str] = ()
    # The caveat for when drawn images stand in for the published ones.
    redrawn: str = ""

    # Asking. Templates by name replace the general ones, and one named after a task is its prompt.
    templates: Mapping[str, str] = field(default_factory=dict)
    # In place of the templates' styles: (problem, parts by view, prompts, **values) to a request.
    prompt: Callable[..., Request] | None = None
    # Methods or plain functions that can be asked for by name, beside the general ones.
    methods: Sequence[Any] = ()
    default_method: str = "direct"

    # Scoring. The scorer is a function like the parameter of that name.
    scorer: Callable[..., Any] | None = None
    # The `parsers.Wording` values of its answers.
    wordings: Sequence[Any] = ()
    # The default `protocol`, if its scorer has the two.
    protocol: Literal["reference", "corrected"] | None = None
    # What a guess scores in a plan (see its `task` and `caveats`), where the options do not tell.
    chance: Callable[[Any], float | None] = lambda plan: None

    # Reporting. `scores` is a function of the results that stands in place of the accuracy table.
    scores: Callable[[Any], Any] | None = None
    # The comparisons that it is known for, as entries of the parameter `contrasts`.
    contrasts: Sequence[Mapping[str, Any]] = ()
    # Functions of the `Report`, which give tables by name, `Drawing` values, and sentences.
    tables: Callable[[Any], Mapping[str, Any]] = lambda report: {}
    figures: Callable[[Any], Iterable[Any]] = lambda report: ()
    findings: Callable[[Any], Iterable[str]] = lambda report: ()
    notices: Callable[[Any], Iterable[str]] = lambda report: ()

    tool: ReferenceTool | None = None
