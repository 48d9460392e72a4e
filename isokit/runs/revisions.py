"""What a task's data, as it is now, means for the trials that are stored under its name.

Trials stay in the results until their problem changes. A corrected label reaches every model. Other
data under the same name is another task.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from isokit import registry
from isokit.core import Task, digest
from isokit.methods import DIRECT
from isokit.runs.journal import Record
from isokit.runs.layout import entry_of
from isokit.runs.plans import Entry, Plan, Trial
from isokit.runs.store import Store

# Each trial that is not withdrawn, in the latest plan that has it.
_TRIALS = """SELECT DISTINCT ON (trial) plan, place, repeat, link.*, trial FROM planned
    LEFT JOIN link USING (trial) WHERE reply IS NOT NULL OR time IS NULL ORDER BY plan DESC"""


@dataclass(frozen=True)
class _Stale:
    """A trial from other data. `now` is its problem in this data, if at most its label differs."""

    trial: Trial
    link: Record
    now: Entry | None


class Revision:
    """`load_whole` gives the task with all of its rows. It is called only if the data is new."""

    def __init__(self, store: Store, task: Task, load_whole: Callable) -> None:
        self.task, self._data = task, digest(task.source)
        self.origin = task.origin and digest(task.origin)[:16]
        self._plans = [
            plan
            for plan in store.plans
            if (plan.benchmark, plan.stem) == (task.benchmark, task.name) and plan.is_editable
        ]
        self._stale: list[_Stale] = []
        self._models_with_this_data = set()
        if "generator" in task.source or all(map(self._is_current, self._plans)):
            return
        self._whole = load_whole()
        self._rows = {problem.id: row for row, problem in self._whole.by_row.items()}
        for link in store.query(self._plans, last="link").rows(_TRIALS):
            if self._is_current(plan := self._plans[link["plan"]]):
                self._models_with_this_data.add(plan.model)
            else:
                trial = store.trial(self._plans, link)
                self._stale.append(_Stale(trial, link, self._now(trial)))

    def _is_current(self, plan: Plan) -> bool:
        """Earlier releases asked a table of questions alone in the view `question`, now `text`."""
        return plan.data == self._data and (plan.view != "question" or bool(plan.version))

    def _now(self, trial: Trial) -> Entry | None:
        if (row := self._rows.get(trial.problem.id)) is None:
            return None
        whole, method, views = self._whole, trial.plan.known_method, trial.plan.view.split("+")
        if trial.plan.method == "rerendered":
            method, views = DIRECT, ["image"]
        problem, before = whole.by_row[row], trial.problem
        if views == ["question"] and "question" not in problem.views:
            is_same = (problem.question, [*problem.options]) == (before.question, before.options)
            return entry_of(whole, method, ["text"], row) if is_same else None
        where = whole, method, views, row, trial.plan.variant
        as_before = entry_of(*where, trial.problem)
        return entry_of(*where) if as_before and as_before.content == trial.entry.content else None

    @cached_property
    def name(self) -> str:
        """The task's name in the tables. A file whose name is taken gets its folder's before it."""
        task, plans = self.task, self._plans
        if task.benchmark != registry.CUSTOM or not (self.origin and plans):
            return task.name
        own = [plan for plan in plans if plan.data == self._data or plan.origin == self.origin]
        own += [each.trial.plan for each in self._stale if each.now]  # it has moved
        name = f"{Path(task.origin).parent.name}/{task.name}"
        if any(plan.task == name for plan in plans):
            name += f" {self.origin[:4]}"
        return own[0].task if own else name

    def _gone(self, version: list[_Stale]) -> list[Trial]:
        """Of one model's trials from one version of the data, those whose problem is no more."""
        changed, plan = [each.trial for each in version if not each.now], version[0].trial.plan
        shares_problems = len(changed) < len(version)
        if plan.model in self._models_with_this_data and not shares_problems:
            return []  # it is a shard, merged in beside this data
        # Plans of earlier releases do not say which file they came from.
        if self.origin and (plan.origin == self.origin or (shares_problems and not plan.origin)):
            return changed
        # A table in memory may be a part of the data, so a missing problem need not be gone. But
        # if each has a new one with its label in its row, then they were reworded.
        ids = {each.trial.problem.id for each in version}
        is_reworded = all(
            (now := self._whole.by_row.get(trial.entry.row))
            and now.id not in ids
            and now.truth == trial.problem.truth
            for trial in changed
        )
        return [trial for trial in changed if is_reworded or trial.problem.id in self._rows]

    def apply(self, store: Store, models: set[str]) -> None:
        """Correct the labels of every model, and withdraw the changed problems of `models`."""
        versions = defaultdict(list)
        corrected: dict = defaultdict(list)
        for each in self._stale:
            store.journal.now(each.link["time"] or 0)  # another machine's clock may be ahead
            if (plan := each.trial.plan).task == self.name:
                versions[plan.model, plan.data].append(each)
                if each.now and each.now.content != each.trial.entry.content:
                    corrected[plan].append(each)
        for (model, _), version in versions.items():
            for trial in self._gone(version) if model in models else ():
                store.link(trial.id)
        for plan, stale in corrected.items():
            entries = {each.trial.problem.id: each.now for each in stale if each.now}
            setup = {**plan.setup, "data": self.task.source}
            plan = replace(
                plan, setup=setup, lineage=plan.id_seed, entries=[*entries.values()], corrects=True
            )
            if plan.view == "question" and plan.entries[0].modality == "text":
                plan = replace(plan, view="text", primary=True)
            store.add_plans([plan])
            ids = {(trial.problem.id, trial.repeat): trial.id for trial in plan.trials}
            for each in stale:
                new_id = ids[each.trial.problem.id, each.trial.repeat]
                store.link(new_id, each.link["reply"], each.link["earlier"])
                store.link(each.trial.id)
