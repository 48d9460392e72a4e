"""Give every stored reply a verdict: by rule, and where the rules cannot tell, with a model."""

import inspect
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from numbers import Real
from typing import Any

from isokit import registry, scorers
from isokit.core import InputError, Model, Reply, Steps, Verdict, listed
from isokit.functions import fingerprint, takes_context
from isokit.parsers import normalise, read_verdict
from isokit.prompts import Prompts
from isokit.runs import model_specs
from isokit.runs.jobs import Job, is_reply, name_without_style
from isokit.runs.journal import Record, as_stored
from isokit.runs.plans import Plan, Trial, fields_of, from_record
from isokit.runs.runner import Runner
from isokit.runs.store import Store
from isokit.scorers.conventions import Convention
from isokit.settings import Settings

_OPTIONS = ("protocol", "box_convention", "tolerance")
# Each trial that has something to score, with the verdicts on its reply. Those with none come last.
_TO_SCORE = """SELECT plan, place, repeat, t.trial, t.label, id, grouping,
        coalesce(list(v ORDER BY v.time) FILTER (v.time > 0), [])::JSON AS history
    FROM counted AS t JOIN call ON id = t.reply
    LEFT JOIN verdict AS v ON v.reply = id AND coalesce(v.benchmark, t.benchmark) = t.benchmark
    WHERE answered OR v.time > 0 GROUP BY ALL ORDER BY max(v.time)"""


def _is_own(version: object) -> bool:
    """Whether this is the version of a scorer that was given as the parameter `scorer`."""
    return str(version).startswith("own:")


class _Scorer:
    """What scores a plan: its method's scorer, else the run's own, else the benchmark's.

    `version` is stored with each verdict. It is empty if a user's method or benchmark has a scorer
    that is not at hand.
    """

    def __init__(self, plan: Plan, settings: Settings) -> None:
        self.benchmark = benchmark = registry.find(plan.benchmark)
        self.prompts = Prompts(folder=settings.prompt_dir, templates=benchmark.templates)
        self.model = str(plan.setup.get("model", {}).get("model", plan.model))
        method = {m.name: m for m in settings.chosen_methods}.get(plan.method, plan.known_method)
        usual = method.scorer or benchmark.scorer or scorers.score
        # A method with a scorer asks another question.
        self.own = None if method.scorer else settings.own_scorer
        self.version = scorers.VERSION
        if "benchmark" in plan.setup or (method.scorer and "method" in plan.setup):
            is_at_hand = method.scorer or registry.is_known(plan.benchmark)
            self.version = f"{self.version}+{fingerprint(usual)}" if is_at_hand else ""
        if plan.setup.get("method", {}).get("has_scorer") and not method.scorer:
            self.version = ""
        elif self.own:
            self.version = f"own:{getattr(self.own, '__name__', 'object')}"
        # Each may hand a reply on to the next.
        self.chain: list = [(f, takes_context(f)) for f in (self.own, usual, scorers.score) if f]

    def steps(self, trial: Trial, reply: Reply, options: Record) -> Steps[Verdict]:
        problem, benchmark = trial.problem, self.benchmark
        if options["tolerance"]:
            problem = replace(problem, facts={"tolerance": options["tolerance"], **problem.facts})
        convention = Convention.of(self.model, options["box_convention"])
        protocol = options["protocol"] or benchmark.protocol
        context = scorers.Scoring(self.prompts, benchmark.wordings, protocol, convention)
        for function, wants_context in self.chain:
            is_withheld = reply.finish == "refused" and function is not self.own
            given = problem, replace(reply, text="") if is_withheld else reply
            result = function(*given, context) if wants_context else function(*given)
            if inspect.isgenerator(result):
                result = yield from result
            if result is not NotImplemented:
                break
        verdict = result if isinstance(result, Verdict) else Verdict(result, rule="own scorer")
        score: Any = verdict.score
        if score is None or score != score:  # NaN
            return verdict.unjudged(verdict.rule).after(reply)
        if not (score in (0, 1) or (isinstance(score, Real) and 0 < float(score) < 1)):
            raise InputError(
                f"scorer: it gave {score!r:.60} for {trial.name}. Return 0 to 1, None, or "
                "NotImplemented to hand the reply back."
            )
        return replace(verdict, score=float(score)).after(reply)


def _without_calls(steps: Steps[Verdict], reading: Reply | None = None) -> tuple[Verdict, bool]:
    """The verdict with no model to ask but a past `reading`, and whether the scorer wanted one."""
    wants_model, reply = False, None
    try:
        while True:
            reply = reading if steps.send(reply).role == "reader" else None
            wants_model |= reply is None
    except StopIteration as end:
        return end.value, wants_model


def previewer(settings: Settings) -> Callable[[Trial, Reply], Verdict]:
    """Its function gives the rules' verdict under these settings. It calls and stores nothing."""
    scorer_of = cache(lambda plan: _Scorer(plan, settings))

    def preview(trial: Trial, reply: Reply) -> Verdict:
        if not (scorer := scorer_of(trial.plan)).version:
            return Verdict(None).unjudged("its scorer is not at hand")
        return _without_calls(scorer.steps(trial, reply, fields_of(settings, *_OPTIONS)))[0]

    return preview


def _decided_before(verdict: Verdict, history: list[Record], judge: Model | None) -> Record:
    """What a log or a model said of the same answer. A named `judge` overrules any other."""
    for record in reversed(history):
        details = record["details"]
        answers = {normalise(str(d["judged"])) for d in (details, verdict.details) if "judged" in d}
        by_other = record["decided_by"] in ("model", "log") and not _is_own(record["scorer"])
        if by_other and len(answers) < 2 and (not judge or record["helper"] == judge.name):
            if "judge_reply" not in details:
                return record
            # A reference tool passes any verdict that holds the word "true".
            if (passed := read_verdict(details["judge_reply"])) is not None:
                return record | {"score": float(passed), "rule": "logged verdict, read strictly"}
    return {}


def _is_due(trial_id: str, last: Record, scoring: Record, has_helper: bool) -> bool:
    """Whether scoring a trial again could give another verdict than its `last` one."""
    if last["scorer"] == "log" or _is_own(last["scorer"]):
        return _is_own(scoring["scorer"])
    return (
        scoring["scorer"] != scorers.VERSION
        or last | scoring != last
        or last["trial"] != trial_id  # a scorer reads the problem's facts too
        or (has_helper and last["decided_by"] != "rule")
    )


def _scoring(scorer: _Scorer, given: Record, before: Record) -> Record:
    """What is stored with a verdict. An option that is not `given` stays as it was `before`."""
    scoring = {name: given.get(name) or before.get(name) for name in _OPTIONS}
    usual = None if scorer.own else scorer.benchmark.protocol
    return scoring | {
        "scorer": scorer.version,
        "protocol": usual and (scoring["protocol"] or usual),
    }


def _judged(
    scorer: _Scorer, trial: Trial, reply: Reply, row: Record, scoring: Record, models: dict
) -> Steps[Record]:
    """The record of the trial's new verdict."""
    if not is_reply(vars(reply)):  # which a log or an earlier release had scored
        return vars(Verdict(None, status="failed", decided_by=None)) | scoring
    judge, helper, reading = models.get("judge"), None, None
    # A reader never sees the label, so what it read holds under a corrected one too.
    for before in row["history"]:
        if "quote" in before["details"] and not judge:
            helper, reading = before["helper"], Reply(json.dumps(before["details"]))
    verdict, wants_model = _without_calls(scorer.steps(trial, reply, scoring), reading)
    is_open = verdict.score is None and not scorer.own
    if is_open and (before := _decided_before(verdict, row["verdicts"], judge)):
        verdict, helper = from_record(Verdict, before), before["helper"]
    elif wants_model and models:
        verdict, helper = (yield from scorer.steps(trial, reply, scoring)), models["reader"].name
    return vars(verdict) | scoring | {"helper": helper if verdict.decided_by == "model" else None}


def _jobs(store: Store, settings: Settings, plans: list[Plan], groups: set) -> Iterator[Job]:
    """One for each trial that is to be scored. Outside `groups`, only those with no verdict."""
    scorer_of = [_Scorer(plan, settings) for plan in plans]
    if names := [plan.task for plan, own in zip(plans, scorer_of, strict=True) if not own.version]:
        print(f"Note: to score {listed(names)}, give benchmark and methods as its run did.")
    rows, latest = store.query(plans).rows(_TO_SCORE), dict[int, Record]()
    given = fields_of(settings, *_OPTIONS)
    helpers = cache(lambda name: model_specs.helpers(settings, name_without_style(name)))
    calls = cache(lambda: store.calls(row["id"] for row in rows))

    def keep(last: Record, reply_id: str, job: Job, verdict: Record) -> None:
        if last | as_stored(verdict) != last:
            store.add_verdict(job.trial, reply_id, verdict)

    for row in rows:
        plan, scorer = plans[row["plan"]], scorer_of[row["plan"]]
        row["verdicts"] = [each for each in row["history"] if each["label"] == row["label"]]
        last, is_chosen = (row["verdicts"] or [{}])[-1], plan.group in groups
        # A new trial is scored as its neighbours were.
        before = latest[row["grouping"]] = (row["history"] or [latest.get(row["grouping"], {})])[-1]
        if not scorer.version or (last and not is_chosen):
            continue
        if settings.rescore and before.get("scorer") == "log":
            before = {}
        scoring = _scoring(scorer, given if is_chosen else {}, before)
        models = helpers(plan.model)
        if settings.rescore or not last or _is_due(row["trial"], last, scoring, bool(models)):
            trial, reply = store.trial(plans, row), from_record(Reply, calls()[row["id"]])
            steps = _judged(scorer, trial, reply, row, scoring, models)
            yield Job(trial, steps, models, partial(keep, last, reply.id), settings.max_image_side)


def score(store: Store, settings: Settings, chosen: list[Plan]) -> None:
    """Score the replies of these plans' groups, and those of their tasks with a corrected label."""
    groups, tasks = {plan.group for plan in chosen}, {plan.task for plan in chosen}
    corrected = {plan.group for plan in store.plans if plan.corrects and plan.task in tasks}
    plans = [plan for plan in store.plans if plan.group in groups or plan.group in corrected]
    runner = Runner(store, settings, [*_jobs(store, settings, plans, groups)])
    for model in dict.fromkeys(job.model for job in runner.waiting):
        due = [(job.trial.plan.stem, job.request) for job in runner.waiting if job.model is model]
        print(f"Reading and judging with {runner.estimate(model, due)}")
    # It has what the inference before it left of the cap.
    for run in store.merged("runs", "run").values() if settings.max_cost else ():
        is_of_these = any(plan.time in run.get("plans", ()) for plan in chosen)
        if is_of_these and run["max_cost"] == settings.max_cost and run.get("left") is not None:
            runner.budget.left = run["left"]
            store.journal.append("runs", {"run": run["run"], "left": None})
    runner.run()
    runner.raise_faults()
