"""Bring a table of replies into the store. A further import of the same task adds to it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from isokit import registry
from isokit.core import InputError, Reply, Verdict, counted, digest
from isokit.loaders.replies import ImportedReply, Replies
from isokit.models.endings import ending, is_aborted
from isokit.runs.plans import TABLE_IMPORT, Entry, Plan, Trial, folder_for
from isokit.runs.store import Store

Preview = Callable[[Trial, Reply], Verdict]


def _benchmark_of(task: str) -> str:
    """One with a reference tool needs more of a problem than a table has."""
    owners = (known.name for known in registry.known() if task in known.tasks and not known.tool)
    return next(owners, registry.CUSTOM)


def _plan(store: Store, items: Sequence[ImportedReply], replies: Replies) -> Plan:
    first, benchmark = items[0], _benchmark_of(items[0].task)
    siblings = [
        plan for plan in store.plans if (plan.benchmark, plan.task) == (benchmark, first.task)
    ]
    rows = {entry.problem.id: entry.row for plan in siblings for entry in plan.entries}
    own = [plan for plan in siblings if plan.model == first.model and plan.setup == TABLE_IMPORT]
    before = next((plan for plan in own if plan.view == first.view), None)
    entries = {entry.problem.id: entry for entry in before.entries} if before else {}
    counts = Counter(item.problem.id for item in items)
    repeats = max(counts.values())
    if before and before.repeats != repeats and entries.keys() - counts.keys():
        raise InputError(
            f"{first.model} has {counted(before.repeats, 'reply')} to each problem of "
            f"{first.task}, and this import has {repeats}. Import all of them as one table."
        )
    free = max(rows.values(), default=-1) + 1
    for item in items:
        if item.problem.id not in rows:
            rows[item.problem.id], free = free, free + 1
        entry = Entry.of(rows[item.problem.id], item.problem, [])
        entries[item.problem.id] = replace(entry, modality=item.modality)
    has_text = any(plan.primary for plan in own if plan is not before)
    return Plan(
        model=first.model,
        benchmark=benchmark,
        domain=siblings[0].domain if siblings else "Custom",
        task=first.task,
        method="direct",
        view=first.view,
        folder=folder_for(store.plans, first.model, benchmark, "direct"),
        setup=TABLE_IMPORT,
        entries=sorted(entries.values(), key=lambda entry: entry.row),
        repeats=repeats,
        primary=first.modality == "text" and not has_text,
        notices=list(dict.fromkeys([*(before.notices if before else ()), *replies.notices])),
        caveats=replies.caveats,
    )


def _keep(store: Store, trial: Trial, item: ImportedReply, preview: Preview) -> None:
    reply = item.reply
    if is_aborted(reply.finish_reason):
        reply = Reply(error="the server broke the reply off", cause="aborted")
    elif not reply.error:
        reply = replace(reply, **ending(reply.finish_reason))
    # A reply that comes without its verdict this time must not keep the one that it had.
    key = digest([trial.id, vars(reply), item.verdict])
    context = {"problem": trial.label, "role": "model", "parts": [item.problem.question]}
    reply = store.add_reply(key, replace(reply, id=key[:32]), **context)
    store.link(trial, reply)
    if item.verdict is not None and not reply.error:
        ours = preview(trial, reply)
        logged = replace(
            ours,
            score=item.verdict,
            status="answered" if item.verdict and ours.status == "no_answer" else ours.status,
            decided_by="log",
            settled=True,
            details=dict(ours.details) | {"score_by_rule": ours.score if ours.settled else None},
        )
        store.add_verdict(trial, logged, scorer="log", protocol=None)


def add(store: Store, replies: Replies, preview: Preview) -> list[Plan]:
    """`preview` is the rules' verdict, which is kept beside a logged one."""
    groups: dict[tuple[str, str, str], list[ImportedReply]] = {}
    for item in replies.items:
        groups.setdefault((item.model, item.task, item.view), []).append(item)
    plans = []
    for items in groups.values():
        plans.append(plan := _plan(store, items, replies))
        if any(old.group == plan.group and old.setup != TABLE_IMPORT for old in store.plans):
            print(
                f"Note: this import replaces the run of {plan.model} on {plan.task} in the tables."
            )
        trials = {(trial.problem.id, trial.repeat): trial for trial in plan.trials}
        repeats: Counter[str] = Counter()
        for item in items:
            _keep(store, trials[item.problem.id, repeats[item.problem.id]], item, preview)
            repeats[item.problem.id] += 1
        store.add_plans([plan])
    return plans
