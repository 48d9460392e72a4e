"""What a task's data, as it is now, means for the trials that are stored under its name.

Trials stay in the results until their problem changes. A corrected label reaches every model. Other
data under the same name is another task.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from isokit import registry
from isokit.core import Task, digest
from isokit.runs.layout import entry_of
from isokit.runs.plans import Entry, Plan
from isokit.runs.store import Store


@dataclass(frozen=True)
class _Compared:
    """A stored problem. `now` has the same id in the data. It `is_same` but for its label."""

    plan: Plan
    stored: Entry
    now: Entry | None
    is_same: bool


class Revision:
    """`load_whole` gives the task with all of its rows. It is called only if the data is new."""

    def __init__(self, store: Store, task: Task, load_whole: Callable[[], Task]) -> None:
        self.store, self.task, self._whole = store, task, cache(load_whole)
        self.origin = digest(task.origin)[:16] if task.origin else ""
        self._plans = [
            plan
            for plan in store.plans
            if (plan.benchmark, plan.stem or plan.task) == (task.benchmark, task.name)
            and not plan.imported
        ]

    def _is_current(self, plan: Plan) -> bool:
        return digest(plan.setup["data"]) == digest(self.task.source)

    @cached_property
    def _compared(self) -> list[_Compared]:
        """Each problem that counts, and was read from other data. A generator's never change."""
        stale = {
            plan.group
            for plan in self._plans
            if not self._is_current(plan) and "generator" not in plan.setup["data"]
        }
        if not stale or "generator" in self.task.source:
            return []
        plans = [plan for plan in self._plans if plan.group in stale]
        whole = self._whole()
        rows = {problem.id: row for row, problem in whole.by_row.items()}
        compared = []
        for trial in self.store.query(plans).rows("SELECT DISTINCT plan, place FROM result"):
            plan = plans[trial["plan"]]
            if self._is_current(plan):
                continue
            stored, method = self.store.entry(plan, trial["place"]), plan.known_method
            row, views = rows.get(stored.problem.id), plan.view.split("+")
            now = None if row is None else entry_of(whole, method, views, row)
            # An earlier release's entry has only the digest that includes the label.
            as_before = row is not None and entry_of(whole, method, views, row, stored.problem)
            is_same = bool(as_before and as_before.content == stored.content)
            is_same = now is not None and (now.shown == stored.shown if stored.shown else is_same)
            compared.append(_Compared(plan, stored, now, is_same))
        return compared

    @cached_property
    def name(self) -> str:
        """The task's name in the tables. A file whose name is taken gets its folder's before it."""
        if self.task.benchmark != registry.CUSTOM or not (self.origin and self._plans):
            return self.task.name
        for plan in self._plans:
            if self._is_current(plan) or plan.origin == self.origin:
                return plan.task
        moved = [each.plan.task for each in self._compared if each.is_same]
        of_unknown_file = [plan.task for plan in self._plans if not plan.origin]
        name = f"{Path(self.task.origin).parent.name}/{self.task.name}"
        is_taken = any(plan.task == name for plan in self._plans)
        return [*moved, *of_unknown_file, f"{name} {self.origin[:4]}" if is_taken else name][0]

    def _gone(self, compared: list[_Compared], is_known: bool) -> list[_Compared]:
        """Of the problems of one version of the data, those that its edits have done away with."""
        whole, first = self._whole(), compared[0].plan
        changed = [each for each in compared if not each.is_same]
        shares_problems = len(changed) < len(compared)
        if self.origin:  # data that `is_known` and shares nothing was merged in beside it
            is_edit = shares_problems or (first.origin in ("", self.origin) and not is_known)
            return changed if is_edit else []
        # Data in memory may be a part of what was asked, or a further part of it.
        ids = {each.stored.problem.id for each in compared}
        has_new = any(problem.id not in ids for problem in whole.problems)
        in_place = [(whole.by_row.get(each.stored.row), each.stored.problem) for each in compared]
        is_reworded = all(now and now.truth == before.truth for now, before in in_place)
        is_edit = has_new and (shares_problems or is_reworded)
        return [each for each in changed if is_edit or each.now]

    def plans(self, models: Collection[str]) -> Iterator[Plan]:
        """Plans that correct every model's labels, and drop the changed problems of `models`."""
        versions: dict[tuple[str, str], list[_Compared]] = defaultdict(list)
        corrected: dict[Plan, list[Entry]] = defaultdict(list)
        dropped: dict[Plan, list[str]] = defaultdict(list)
        for each in (each for each in self._compared if each.plan.task == self.name):
            versions[each.plan.model, digest(each.plan.setup["data"])].append(each)
            if each.now and each.is_same and each.now.problem.truth != each.stored.problem.truth:
                # With its content, the trial keeps its id and so its reply.
                corrected[each.plan].append(replace(each.now, content=each.stored.content))
        current = [plan for plan in self._plans if self._is_current(plan) and not plan.corrects]
        for (model, _), compared in versions.items():
            is_known = any(plan.model == model for plan in current)
            for each in self._gone(compared, is_known) if model in models else ():
                dropped[each.plan].append(each.stored.problem.id)
        for plan in sorted({*corrected, *dropped}, key=lambda plan: plan.time):
            yield replace(
                plan,
                setup={**plan.setup, "data": self.task.source},
                lineage=plan.id_seed,
                entries=corrected[plan],
                dropped=dropped[plan],
                corrects=True,
            )
