"""A plan: which problems one model is asked, in one view and by one method."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from isokit import methods, registry
from isokit.core import PLAIN, Part, Problem, Request, digest, modality, plain
from isokit.files import safe_name
from isokit.prompts import FACTS_WITH_THE_LABEL
from isokit.runs.journal import Record

_POSED = ("id", "question", "truth", "views", "kind", "options", "facts")
_CAVEATS = {
    "This uses generated problems in IsoBench's style, not the published ones.": "generated",
    "This uses images that are redrawn from the text, and are not IsoBench's own.": "redrawn",
    "This is a generated sample in VisReason's format, not the benchmark.": "generated",
}


def caveats_in(text: object) -> dict[str, str]:
    """The caveats of a file that has them only as sentences: an early plan, or a summary's note."""
    return {kind: sentence for sentence, kind in _CAVEATS.items() if sentence in str(text)}


def fields_of(value: Any, *names: str) -> Record:
    return {name: getattr(value, name) for name in names or value.__dataclass_fields__}


def from_record(kind: Any, record: Record) -> Any:
    """A dataclass, from those of its fields that a stored record has."""
    return kind(**{name: record[name] for name in kind.__dataclass_fields__ if name in record})


@dataclass(frozen=True, slots=True)
class Entry:
    """A problem as a plan keeps it, without its views.

    `content` is the digest of the problem and the view. `shown` leaves the label out of that, and
    `pictures` counts the view's images. Plans of earlier releases lack those two.
    """

    row: int
    problem: Problem
    content: str
    modality: str
    redrawn: bool = False
    shown: str | None = None
    pictures: int | None = None

    @classmethod
    def of(cls, row: int, problem: Problem, parts: Sequence[Part], redrawn: bool = False) -> Entry:
        bare, view = replace(problem, views={}, by_view={}), plain(parts)
        facts = {name: v for name, v in bare.facts.items() if name not in FACTS_WITH_THE_LABEL}
        shown = digest([bare.question, bare.options, facts, view])[:16]
        content = digest([fields_of(bare, *_POSED), view])
        return cls(row, bare, content, modality(parts), redrawn, shown, len(Request(parts).images))

    @classmethod
    def from_record(cls, record: Record) -> Entry:
        return from_record(cls, record | {"problem": Problem(**record["problem"])})

    def record(self) -> Record:
        return fields_of(self) | {"problem": fields_of(self.problem, *_POSED, "meta")}


@dataclass(frozen=True, eq=False)
class Plan:
    """`setup` holds what makes two plans one experiment: the model's identity, the prompts, a
    user's method, and `since`, the time of the last fresh start. It also names the `data`.
    An import's has `imported` instead.
    """

    model: str
    benchmark: str
    task: str
    method: str
    domain: str
    view: str
    # Where the reference tool's files go.
    folder: str
    setup: Record
    # A plan from the store need not have them: see `Store.trial`.
    entries: Sequence[Entry] = ()
    repeats: int = 1
    # A variant has the setup of its plain trials, and so stands for as long as they do.
    variant: str = PLAIN
    # Whether the view is the task's default text view, or the image view that its benchmark names.
    primary: bool = False
    notices: Sequence[str] = ()
    caveats: Mapping[str, str] = field(default_factory=dict)
    tags: Mapping[str, Any] = field(default_factory=dict)
    # `at` and `seed`, if the run was to stop once its gap was known.
    stopping: Record = field(default_factory=dict)
    # What its trials' ids begin from. Imports and plans of earlier releases may lack it.
    lineage: str = ""
    # Whether it only gives some problems of an earlier plan their corrected labels.
    corrects: bool = False
    # The digest of the data's path, and the data's own name, which another file may have taken.
    origin: str = ""
    stem: str = ""
    # The digest of the templates that pose the problem, which all methods share.
    wording: str = ""
    # Set by the store. `version` is the digest of all the rest, which earlier releases lack.
    version: str = ""
    time: float = 0
    isokit: str = ""

    @classmethod
    def from_record(cls, record: Record) -> Plan:
        """Raises KeyError or TypeError if the record is damaged."""
        lacking: Record = {"caveats": caveats_in(record["notices"]), "stem": record["task"]}
        entries = [*map(Entry.from_record, record.get("entries", ()))]
        if record["method"] == "rerendered":  # what earlier releases had in place of variants
            lacking["variant"] = f"rendering:{record['view'].rpartition(':')[2]}"
        return from_record(cls, lacking | record | {"entries": entries})

    @property
    def group(self) -> tuple:
        """A later experiment of a group takes the place of an earlier one in the results."""
        return self.model, self.benchmark, self.task, self.method

    @property
    def series(self) -> tuple:
        """The plans of a series add up, and each of their problems counts once."""
        return *self.group, self.view, *([] if self.variant == PLAIN else [self.variant])

    @property
    def imported(self) -> bool:
        return "imported" in self.setup

    @cached_property
    def experiment(self) -> str:
        return digest([self.group, {**self.setup, "data": None}, "generated" in self.caveats])

    @cached_property
    def data(self) -> str | None:
        """The version of the data. An import has none."""
        return digest(self.setup["data"]) if "data" in self.setup else None

    @property
    def is_editable(self) -> bool:
        """Whether its problems come from data that a person may edit, or split into shards."""
        return bool(self.data) and "generator" not in self.setup["data"]

    @property
    def full_task(self) -> str:
        """The task's name in ids and flags."""
        is_plain = self.benchmark in ("isobench", "visreason", registry.CUSTOM)
        return self.task if is_plain else f"{self.benchmark}/{self.task}"

    @cached_property
    def id_seed(self) -> str:
        return self.lineage or digest(
            [self.model, self.full_task, self.method, self.view, self.setup]
        )

    @cached_property
    def known_method(self) -> methods.Method:
        """The method itself if it is built in, and else as much as the plan says of it."""
        stored = {"kind": "method", "about": ""} | self.setup.get("method", {})
        stand_in = replace(methods.DIRECT, kind=stored["kind"], about=stored["about"])
        return methods.offered(registry.find(self.benchmark)).get(self.method, stand_in)

    @cached_property
    def trials(self) -> list[Trial]:
        """trials.sql works out the same ids."""
        return [
            Trial(digest([self.id_seed, entry.content, repeat])[:32], self, entry, repeat)
            for entry in self.entries
            for repeat in range(self.repeats)
        ]

    def draw(self, problem_id: str) -> float:
        """From 0 to 1: a problem's place in the random order of a run that may stop."""
        return int(digest([self.stopping["seed"], self.task, problem_id])[:13], 16) / 16**13


# It stands in where there is none, so that an empty table still has its columns.
NO_PLAN = Plan("", "", "", "", "", "", "", {})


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
        return f"{self.plan.stem}:{self.problem.id}"

    @property
    def draw(self) -> float:
        return self.plan.draw(self.problem.id)


def label_digest(kind: str, truth: Any) -> str:
    """What a verdict is about, beside the reply."""
    return digest([kind, truth])[:16]


def folder_for(plans: list[Plan], model: str, benchmark: str, method: str) -> str:
    """The folder of a model's files, beside these plans. Two names that look alike get one each."""
    tool = registry.find(benchmark).tool
    name = safe_name(model) + (tool.folder_suffix(method) if tool else "")
    owners = {plan.model for plan in plans if plan.folder.casefold() == name.casefold()}
    return name if owners <= {model} else f"{name}_{digest(model)[:6]}"
