"""Give every stored reply a verdict: by rule, and where the rules cannot tell, with a model."""

import inspect
import json
import math
import numbers
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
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
from isokit.runs.plans import Plan, Trial, fields_of, from_record
from isokit.runs.runner import Runner
from isokit.runs.store import Store
from isokit.scorers.conventions import Convention
from isokit.settings import Settings

_OPTIONS = ("protocol", "box_convention", "tolerance")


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
        self.version = scorers.VERSION
        if "benchmark" in plan.setup or (method.scorer and "method" in plan.setup):
            self.version += f"+{fingerprint(usual)}"
        if "benchmark" in plan.setup and not registry.is_known(plan.benchmark):
            self.version = ""
        # A method with a scorer asks another question.
        self.own = None if method.scorer else settings.own_scorer
        if self.own:
            self.version = f"own:{getattr(self.own, '__name__', type(self.own).__name__)}"
        if plan.setup.get("method", {}).get("has_scorer") and not method.scorer:
            self.version = ""
        # Each may hand a reply on to the next.
        self.chain = [(f, takes_context(f)) for f in (self.own, usual, scorers.score) if f]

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
        if score is None or (isinstance(score, float) and math.isnan(score)):
            return verdict.unjudged(verdict.rule).after(reply)
        if not (isinstance(score, numbers.Real) or score in (0, 1)) or not 0 <= float(score) <= 1:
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
    """A function that gives the rules' verdict under these settings. It calls and stores nothing."""
    scorer_of = cache(lambda plan: _Scorer(plan, settings))

    def preview(trial: Trial, reply: Reply) -> Verdict:
        if not (scorer := scorer_of(trial.plan)).version:
            return Verdict(None).unjudged("its scorer is not at hand")
        return _without_calls(scorer.steps(trial, reply, fields_of(settings, _OPTIONS)))[0]

    return preview


def _decided_before(verdict: Verdict, history: Sequence[Record], judge: Model | None) -> Record:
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


def _verdict(
    steps: Callable[[], Steps[Verdict]],
    history: list[Record],
    read: Record,
    models: Mapping[str, Model],
) -> Steps[tuple[Verdict, str | None]]:
    """With the name of the model that helped. `read` is a reader's verdict under any label."""
    judge = models.get("judge")
    reading = Reply(json.dumps(read["details"])) if read and not judge else None
    verdict, wants_model = _without_calls(steps(), reading)
    helper = read.get("helper")
    if verdict.score is None and (before := _decided_before(verdict, history, judge)):
        return from_record(Verdict, before), before["helper"]
    if wants_model and models:
        verdict, helper = (yield from steps()), models["reader"].name
    return verdict, helper if verdict.decided_by == "model" else None


def _is_due(row: Record, last: Record, scoring: Record, has_helper: bool) -> bool:
    """Whether scoring a trial again could give another verdict than its `last` one."""
    if last["scorer"] == "log" or _is_own(last["scorer"]):
        return _is_own(scoring["scorer"])
    return (
        scoring["scorer"] != scorers.VERSION
        or any(last[name] != value for name, value in scoring.items())
        or last["trial"] != row["trial"]  # a scorer reads the problem's facts too
        or (has_helper and last["decided_by"] != "rule")
    )


def _jobs(store: Store, settings: Settings, plans: Sequence[Plan], groups: set[Any]) -> list[Job]:
    """One for each trial that is to be scored. Outside `groups`, those with no verdict."""
    database, history, latest = store.query(plans), defaultdict(list), {}
    for verdict in database.rows(
        """SELECT entry, grouping, v.*, v.label = t.label AND coalesce(v.benchmark, t.benchmark) = t.benchmark AS holds
        FROM counted AS t JOIN verdict AS v USING (reply) ORDER BY v.time"""
    ):
        history[verdict["entry"]].append(verdict)
        latest[verdict["grouping"]] = verdict
    rows = database.rows(
        """SELECT entry, grouping, plan, place, repeat, trial, reply_id FROM result
        WHERE NOT is_failed OR tool_score IS NOT NULL"""
    )
    scorer_of = [_Scorer(plan, settings) for plan in plans]
    if names := [plan.task for plan, own in zip(plans, scorer_of, strict=True) if not own.version]:
        print(f"Note: to score {listed(names)}, give benchmark and methods as its run did.")
    helpers = cache(lambda name: model_specs.helpers(settings, name_without_style(name)))
    calls = cache(lambda: store.calls(row["reply_id"] for row in rows))

    def job_for(row: Record) -> Job | None:
        plan, scorer, every = plans[row["plan"]], scorer_of[row["plan"]], history[row["entry"]]
        verdicts = [verdict for verdict in every if verdict["holds"]]
        last, is_selected = verdicts[-1] if verdicts else {}, plan.group in groups
        if not scorer.version or (last and not is_selected):
            return None
        # What is not set stays as it was, and a new trial is scored as its neighbours were.
        before = last or latest.get(row["grouping"], {})
        if settings.rescore and before.get("scorer") == "log":
            before = {}
        given = fields_of(settings, _OPTIONS) if is_selected else {}
        scoring = {name: given.get(name) or before.get(name) for name in _OPTIONS}
        protocol = None if scorer.own else scorer.benchmark.protocol
        scoring |= {
            "scorer": scorer.version,
            "protocol": protocol and (scoring["protocol"] or protocol),
        }
        models = helpers(plan.model)
        if last and not (settings.rescore or _is_due(row, last, scoring, bool(models))):
            return None
        trial, reply = store.trial(plans, row), from_record(Reply, calls()[row["reply_id"]])

        def done(_: Job, result: tuple[Verdict, str | None]) -> None:
            verdict = Verdict(None, None, "failed", None) if reply.error else result[0]
            record = vars(verdict) | scoring | {"helper": result[1]}
            if not last or last | as_stored(record) != last:
                store.add_verdict(trial, reply.id, record)

        # A reader never sees the label, so what it read holds under a corrected one too.
        read = next((v for v in reversed(every) if "quote" in v["details"]), {})
        steps = _verdict(
            lambda: scorer.steps(trial, reply, scoring),
            [] if scorer.own else verdicts,
            read,
            models,
        )
        return Job(trial, steps, models, done, settings.max_image_side)

    return list(filter(None, map(job_for, rows)))


def score(store: Store, settings: Settings, chosen: Sequence[Plan]) -> None:
    """Score the replies of these plans' groups, and those of their tasks with a corrected label."""
    groups, tasks = {plan.group for plan in chosen}, {plan.task for plan in chosen}
    corrected = {plan.group for plan in store.plans if plan.corrects and plan.task in tasks}
    plans = [plan for plan in store.plans if plan.group in groups or plan.group in corrected]
    runner = Runner(store, settings, _jobs(store, settings, plans, groups))
    for model in dict.fromkeys(job.model for job in runner.waiting):
        due = [(job.trial.plan.stem, job.request) for job in runner.waiting if job.model is model]
        print(f"Reading and judging with {estimate_of(runner, model, due)}")
    # It has what the inference before it left of the cap.
    for run in store.merged("runs", "run").values() if settings.max_cost else ():
        is_of_these = any(plan.time in run.get("plans", ()) for plan in chosen)
        if is_of_these and run["max_cost"] == settings.max_cost and run.get("left") is not None:
            runner.budget.left = run["left"]
            store.journal.append("runs", {"run": run["run"], "left": None})
    runner.run()
    runner.raise_faults()
