"""Give every stored reply a verdict: by rule, and where the rules cannot tell, with a model."""

from __future__ import annotations

import inspect
import json
import math
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

from isokit import registry, scorers
from isokit.core import InputError, Model, Reply, Steps, Verdict, listed
from isokit.functions import fingerprint, takes_context
from isokit.parsers import normalise, read_verdict
from isokit.prompts import Prompts
from isokit.runs import model_specs
from isokit.runs.estimates import estimate_of
from isokit.runs.jobs import Job, name_without_style
from isokit.runs.journal import Record, as_stored
from isokit.runs.plans import Plan, Trial, from_record
from isokit.runs.runner import Runner
from isokit.runs.store import Store
from isokit.scorers.conventions import Convention
from isokit.settings import Settings

_OPTIONS = ("protocol", "box_convention", "tolerance")


@dataclass(frozen=True)
class _Scorer:
    """What scores one plan. `version` is stored with each verdict."""

    function: Callable[..., Any]
    version: str
    prompts: Prompts
    # For the replies that a user's scorer hands back.
    otherwise: _Scorer | None = None

    @cached_property
    def wants_context(self) -> bool:
        return takes_context(self.function)

    def steps(self, trial: Trial, reply: Reply, options: Record) -> Steps[Verdict]:
        plan, problem = trial.plan, trial.problem
        if options["tolerance"]:
            problem = replace(problem, facts={"tolerance": options["tolerance"], **problem.facts})
        is_withheld = reply.finish == "refused" and not _is_own(self.version)
        arguments: list[Any] = [problem, replace(reply, text="") if is_withheld else reply]
        if self.wants_context:
            model, benchmark = plan.setup.get("model", {}), registry.find(plan.benchmark)
            convention = Convention.of(
                str(model.get("model", plan.model)), options["box_convention"]
            )
            protocol = options["protocol"] or benchmark.protocol
            arguments.append(
                scorers.Scoring(self.prompts, benchmark.wordings, protocol, convention)
            )
        result = self.function(*arguments)
        if inspect.isgenerator(result):
            result = yield from result
        if result is NotImplemented:
            usual = self.otherwise or _Scorer(scorers.score, scorers.VERSION, self.prompts)
            return (yield from usual.steps(trial, reply, options))
        verdict = result if isinstance(result, Verdict) else Verdict(result, rule="own scorer")
        score: Any = verdict.score
        if score is None or (isinstance(score, float) and math.isnan(score)):
            return verdict.unjudged(verdict.rule).after(reply)
        if not (isinstance(score, numbers.Real) or score in (0, 1)) or not 0 <= float(score) <= 1:
            raise InputError(
                f"scorer: it gave {score!r:.60} for {trial.name}. Return 0 to 1, None, or "
                "NotImplemented to hand the reply back."
            )
        return replace(verdict, score=float(score)).after(reply)


def _is_own(version: object) -> bool:
    """Whether this is the version of a scorer that was given as the parameter `scorer`."""
    return str(version).startswith("own:")


def _scorer_of(plan: Plan, settings: Settings) -> _Scorer | None:
    """The method's, else the run's own, else the benchmark's, else the general one.

    None if it is a user's method's or benchmark's, and that is not at hand.
    """
    benchmark, own = registry.find(plan.benchmark), settings.own_scorer
    method = next((m for m in settings.chosen_methods if m.name == plan.method), plan.known_method)
    prompts, usual = Prompts(folder=settings.prompt_dir, templates=benchmark.templates), None
    if plan.setup.get("method", {}).get("has_scorer") and not method.scorer:
        return None
    if "benchmark" not in plan.setup or registry.is_known(plan.benchmark):
        function = method.scorer or benchmark.scorer or scorers.score
        is_users = "benchmark" in plan.setup or (method.scorer and "method" in plan.setup)
        ending = f"+{fingerprint(function)}" if is_users else ""
        usual = _Scorer(function, scorers.VERSION + ending, prompts)
    if own and not method.scorer:  # a method with a scorer asks another question
        return _Scorer(own, f"own:{getattr(own, '__name__', type(own).__name__)}", prompts, usual)
    return usual


def _without_calls(steps: Steps[Verdict], reading: Reply | None = None) -> tuple[Verdict, set[str]]:
    """The verdict with no model to ask, and the roles that the scorer would have asked."""
    roles, reply = set[str](), None
    try:
        while True:
            role = steps.send(reply).role
            reply = reading if role == "reader" else None
            roles |= set() if reply else {role}
    except StopIteration as end:
        return end.value, roles


def previewer(settings: Settings) -> Callable[[Trial, Reply], Verdict]:
    """A function that gives the rules' verdict under these settings. It calls and stores nothing."""
    scorer_of = cache(lambda plan: _scorer_of(plan, settings))
    options = settings.model_dump(include={*_OPTIONS})

    def preview(trial: Trial, reply: Reply) -> Verdict:
        if (scorer := scorer_of(trial.plan)) is None:
            return Verdict(None).unjudged("its scorer is not at hand")
        return _without_calls(scorer.steps(trial, reply, options))[0]

    return preview


def _decided_before(verdict: Verdict, history: Sequence[Record], judge: Any) -> Record | None:
    """What a log or a model said of the same answer. A named `judge` overrules any other."""
    for record in reversed(history):
        answers = {
            normalise(str(d["judged"]))
            for d in (record["details"], verdict.details)
            if "judged" in d
        }
        by_other = record["decided_by"] in ("model", "log") and not _is_own(record["scorer"])
        if by_other and len(answers) < 2 and (not judge or record["helper"] == judge().name):
            if "judge_reply" not in record["details"]:
                return record
            # A reference tool passes any verdict that holds the word "true".
            if (passed := read_verdict(record["details"]["judge_reply"])) is not None:
                return record | {"score": float(passed), "rule": "logged verdict, read strictly"}
    return None


class _Judging:
    """The scoring of the trials that count in some plans."""

    def __init__(self, store: Store, settings: Settings, plans: Sequence[Plan]) -> None:
        self.store, self.settings, self.plans = store, settings, plans
        self.scorers = [_scorer_of(plan, settings) for plan in plans]
        self.helpers: Callable[[str], Mapping[str, Model]] = cache(
            partial(model_specs.helpers, settings)
        )
        database = store.query(plans)
        self.rows = database.rows(
            """SELECT plan, place, repeat, trial, reply_id, label FROM result
            WHERE NOT is_failed OR tool_score IS NOT NULL"""
        )
        self.history: dict[str, list[Record]] = defaultdict(list)
        for verdict in database.rows("FROM verdict ORDER BY time"):
            self.history[verdict["reply"]].append(verdict)
        # What is not set stays as it was, and a new trial is scored as its neighbours were.
        self.neighbours: dict[Any, Record] = {}
        for row in self.rows:
            group = plans[row["plan"]].group
            known = [self.neighbours.get(group, {"time": 0}), *self.history[row["reply_id"]]]
            self.neighbours[group] = max(known, key=lambda verdict: verdict["time"])

    def _verdicts(self, row: Record) -> list[Record]:
        wanted = {(row["label"], name) for name in (None, self.plans[row["plan"]].benchmark)}
        return [v for v in self.history[row["reply_id"]] if (v["label"], v["benchmark"]) in wanted]

    def _options(self, plan: Plan, scorer: _Scorer, last: Record) -> Record:
        """A plan of another run is here only for its corrected labels, and keeps its options."""
        before = last or self.neighbours[plan.group]
        if before.get("scorer") == "log" and self.settings.rescore:
            before = {}
        given = self.settings if self.settings.selects(plan) else None
        options = {name: getattr(given, name, None) or before.get(name) for name in _OPTIONS}
        protocol = not _is_own(scorer.version) and registry.find(plan.benchmark).protocol
        options["protocol"] = (options["protocol"] or protocol) if protocol else None
        return options | {"scorer": scorer.version}

    def _is_due(self, row: Record, scorer: _Scorer) -> bool:
        """Whether scoring the trial again could give another verdict than the one that it has."""
        plan, settings = self.plans[row["plan"]], self.settings
        if not (verdicts := self._verdicts(row)):
            return settings.selects(plan) or bool(self.history[row["reply_id"]])
        if not settings.selects(plan) or settings.rescore:
            return settings.selects(plan)
        last = verdicts[-1]
        if last["scorer"] == "log" or _is_own(last["scorer"]):
            return _is_own(scorer.version)
        options = self._options(plan, scorer, last)
        return (
            scorer.version != scorers.VERSION
            or any(last[name] != value for name, value in options.items())
            or last["trial"] != row["trial"]  # a scorer reads the problem's facts too
            or last["status"] == "unjudged"
            or bool(settings.judge and last["decided_by"] != "rule")
        )

    def _store(self, row: Record, trial: Trial, verdict: Verdict, **scoring: Any) -> None:
        last = (self._verdicts(row) or [{}])[-1]
        record = vars(verdict) | scoring
        if not last or any(last[name] != value for name, value in as_stored(record).items()):
            self.store.add_verdict(trial, row["reply_id"], verdict, **scoring)

    def _job(self, row: Record, scorer: _Scorer, reply: Reply) -> Job | None:
        """Score the trial now, unless a model is needed and at hand."""
        trial, verdicts = self.store.trial(self.plans, row), self._verdicts(row)
        options = self._options(trial.plan, scorer, verdicts[-1] if verdicts else {})
        if reply.error:  # which its log had scored
            return self._store(
                row, trial, Verdict(None, None, "failed", None, "failed call"), **options
            )
        name = name_without_style(trial.plan.model)
        judge = self.settings.judge and (lambda: self.helpers(name)["judge"])
        # A reader never sees the label, so what it read holds under a corrected one too.
        read = [v for v in self.history[reply.id] if "quote" in v["details"] and not judge]
        reading = Reply(json.dumps(read[-1]["details"])) if read else None
        verdict, roles = _without_calls(scorer.steps(trial, reply, options), reading)
        helper = read[-1]["helper"] if read and verdict.decided_by == "model" else None
        is_open = verdict.score is None and not _is_own(scorer.version)
        if is_open and (before := _decided_before(verdict, verdicts, judge)):
            verdict, helper = from_record(Verdict, before), before["helper"]
        elif roles and roles & (models := self.helpers(name)).keys():

            def done(_: Job, verdict: Verdict) -> None:
                helper = models["reader"].name if verdict.decided_by == "model" else None
                self._store(row, trial, verdict, **options, helper=helper)

            steps = scorer.steps(trial, reply, options)
            return Job(trial, steps, models, done, self.settings.max_image_side)
        return self._store(row, trial, verdict, **options, helper=helper)

    def jobs(self) -> Iterator[Job]:
        scorable = ((row, self.scorers[row["plan"]]) for row in self.rows)
        due = [(row, scorer) for row, scorer in scorable if scorer and self._is_due(row, scorer)]
        calls = self.store.calls({row["reply_id"] for row, _ in due})
        for row, scorer in due:
            if job := self._job(row, scorer, from_record(Reply, calls[row["reply_id"]])):
                yield job


def score(store: Store, settings: Settings) -> None:
    """Score the replies of the plans that `only` selects, and any whose labels a run corrected."""
    tasks = {(plan.benchmark, plan.task) for plan in store.plans if settings.selects(plan)}
    corrected = (p for p in store.plans if p.corrects and (p.benchmark, p.task) in tasks)
    groups = {plan.group for plan in (*filter(settings.selects, store.plans), *corrected)}
    if not (plans := [plan for plan in store.plans if plan.group in groups]):
        return
    judging = _Judging(store, settings, plans)
    if names := [plan.task for plan, own in zip(plans, judging.scorers, strict=True) if not own]:
        print(
            f"Note: {listed(names)} is left as it is, since its scorer is your own. To score it, "
            "give benchmark and methods as its run did."
        )
    if not (jobs := list(judging.jobs())):
        return
    runner = Runner(store, settings, jobs)
    for model in dict.fromkeys(job.model for job in runner.waiting):
        due = [("", job.request) for job in runner.waiting if job.model is model]
        print(
            f"Reading and judging with {replace(estimate_of(model, due, [], settings), guessed=0)}"
        )
    # Judging shares the cap of the inference before it.
    runs = store.merged("runs", "run").values()
    before = [run for run in runs if settings.max_cost and run.get("max_cost") == settings.max_cost]
    runner.budget.spent = before[-1].get("spent", 0) if before else 0
    runner.run()
    if before:
        store.journal.append("runs", {"run": before[-1]["run"], "spent": 0})
    runner.raise_faults()
