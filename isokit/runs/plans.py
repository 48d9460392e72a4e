"""A plan: which problems one model is asked, in one view and by one method."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from isokit import methods, registry
from isokit.core import Part, Problem, digest, modality, plain
from isokit.files import safe_name
from isokit.prompts import FACTS_WITH_THE_LABEL

GROUP = ("model", "benchmark", "task", "method")
# The setup of every import of a table, so that several files add up to one experiment.
TABLE_IMPORT = {"imported": "table", "sha256": "", "in_place": False}
_POSED = ("id", "question", "truth", "views", "kind", "options", "facts")
_CAVEATS = {
    "This uses generated problems in IsoBench's style, not the published ones.": "generated",
    "This uses images that are redrawn from the text, and are not IsoBench's own.": "redrawn",
    "This is a generated sample in VisReason's format, not the benchmark.": "generated",
}


def caveats_in(text: object) -> dict[str, str]:
    """The caveats of a file that has them only as sentences: an early plan, or a summary's note."""
    return {kind: sentence for sentence, kind in _CAVEATS.items() if sentence in str(text)}


def fields_of(value: Any, names: Iterable[str] = ()) -> dict[str, Any]:
    return {name: getattr(value, name) for name in names or value.__dataclass_fields__}


def from_record(kind: Any, record: Mapping[str, Any]) -> Any:
    """A dataclass, from those of its fields that a stored record has."""
    return kind(**{name: record[name] for name in kind.__dataclass_fields__ if name in record})


@dataclass(frozen=True, slots=True)
class Entry:
    """A problem as a plan keeps it, without its views.

    `content` is the digest of the problem and the view. `shown` leaves the label out of that, and
    is empty in imports and in plans of earlier releases.
    """

    row: int
    problem: Problem
    content: str
    modality: str
    redrawn: bool = False
    shown: str = ""

    @classmethod
    def of(cls, row: int, problem: Problem, parts: Sequence[Part], redrawn: bool = False) -> Entry:
        bare, view = replace(problem, views={}, by_view={}), plain(parts)
        facts = {name: v for name, v in bare.facts.items() if name not in FACTS_WITH_THE_LABEL}
        shown = digest([bare.question, bare.options, facts, view])[:16]
        content = digest([fields_of(bare, _POSED), view])
        return cls(row, bare, content, modality(parts), redrawn, shown)

    def record(self) -> dict[str, Any]:
        return fields_of(self) | {"problem": fields_of(self.problem, (*_POSED, "meta"))}


@dataclass(frozen=True, eq=False)
class Plan:
    """`setup` holds what makes two plans one experiment: the model's identity, the prompts, a
    user's method, and `since`, the time of the last fresh start. It also names the `data`.
    An import's has `imported` instead.
    """

    model: str
    benchmark: str
    domain: str
    task: str
    method: str
    view: str
    # Where the reference tool's files go.
    folder: str
    setup: Mapping[str, Any]
    # Empty in a plan that was read from the store: see `Store.entries`.
    entries: Sequence[Entry] = ()
    repeats: int = 1
    # Whether the view is the task's default text view, or the image view that its benchmark names.
    primary: bool = False
    notices: Sequence[str] = ()
    caveats: Mapping[str, str] = field(default_factory=dict)
    tags: Mapping[str, Any] = field(default_factory=dict)
    # `at` and `seed`, if the run was to stop once its gap was known.
    stopping: Mapping[str, Any] = field(default_factory=dict)
    # What its trials' ids begin from, if it goes on from a plan on other data.
    lineage: str = ""
    # The ids of the problems whose trials in earlier plans of this view no longer count.
    dropped: Sequence[str] = ()
    # Whether it only corrects the labels, or drops problems, of an earlier plan.
    corrects: bool = False
    # The digest of the data's path, and the data's own name if another file had taken that.
    origin: str = ""
    stem: str = ""
    # The digest of the templates that pose the problem, which all methods share.
    wording: str = ""
    # Set by the store. `version` is the digest of all the rest, which earlier releases lack.
    version: str = ""
    time: float = 0
    isokit: str = ""

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Plan:
        return from_record(cls, {"caveats": caveats_in(record.get("notices")), **record})

    @property
    def group(self) -> tuple[str, ...]:
        return self.model, self.benchmark, self.task, self.method

    @property
    def imported(self) -> bool:
        return "imported" in self.setup

    @cached_property
    def experiment(self) -> str:
        """A later experiment of the group takes this one's place in the results."""
        return digest([{**self.setup, "data": None}, "generated" in self.caveats])

    @property
    def full_task(self) -> str:
        """The task's name in ids and flags."""
        is_plain = self.benchmark in ("isobench", "visreason", registry.CUSTOM, "")
        return self.task if is_plain else f"{self.benchmark}/{self.task}"

    @property
    def id_seed(self) -> str:
        return self.lineage or digest(
            [self.model, self.full_task, self.method, self.view, self.setup]
        )

    @cached_property
    def known_method(self) -> methods.Method:
        """The method itself if it is built in, and else as much as the plan says of it."""
        if method := methods.offered(registry.find(self.benchmark)).get(self.method):
            return method
        stored = self.setup.get("method", {})
        kind, about = stored.get("kind", "method"), stored.get("about", "")
        return replace(methods.DIRECT, name=self.method, kind=kind, about=about)

    @cached_property
    def trials(self) -> list[Trial]:
        """trials.sql works out the same ids."""
        seed = self.id_seed
        return [
            Trial(digest([seed, entry.content, repeat])[:32], self, entry, repeat)
            for entry in self.entries
            for repeat in range(self.repeats)
        ]


@dataclass(frozen=True, eq=False, slots=True)
class Trial:
    id: str
    plan: Plan
    entry: Entry
    repeat: int

    @property
    def problem(self) -> Problem:
        return self.entry.problem

    @property
    def name(self) -> str:
        """The problem's name in reply keys and in messages."""
        return f"{self.plan.stem or self.plan.task}:{self.problem.id}"


def label_digest(kind: str, truth: Any) -> str:
    """What a verdict is about, beside the reply."""
    return digest([kind, truth])[:16]


def draw_of(plan: Plan, problem_id: str) -> float:
    """From 0 to 1: a problem's place in the random order of a run that may stop."""
    return int(digest([plan.stopping["seed"], plan.task, problem_id])[:13], 16) / 16**13


def folder_for(plans: Iterable[Plan], model: str, benchmark: str, method: str) -> str:
    """The folder of a model's files, beside these plans. Two names that look alike get one each."""
    tool = registry.find(benchmark).tool
    name = safe_name(model) + (tool.folder_suffix(method) if tool else "")
    owners = {plan.model for plan in plans if plan.folder.casefold() == name.casefold()}
    return name if owners <= {model} else f"{name}_{digest(model)[:6]}"
