"""The store as a DataFrame, with one row for each trial that counts."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from isokit import registry
from isokit.core import InputError, Problem, Verdict, digest, listed
from isokit.models.prices import BATCH_SHARE, own_price
from isokit.reports.audit_flags import audit_flags
from isokit.runs.plans import NO_PLAN, Plan, fields_of, from_record
from isokit.runs.store import Store
from isokit.scorers.equality import same

AMOUNTS = ("input_tokens", "output_tokens", "reasoning_tokens", "cost", "seconds")
# The columns that hold JSON, and those that are there only if a trial has a value, by their start.
_JSON = ("answer", "span", "level", "tolerance", "image_size", "meta", "rival")
_OPTIONAL = "^(meta_|tag_|score_|tolerance|stop_at|draw|image_size|convention|looks_like)"
# Each verdict that a blind review could draw, its chance of having been drawn, and the person's
# mark. Old stores call the `source` of a sample its `population`.
_BLIND = """SELECT entry, score_machine, mark.score AS score_blind,
        avg(if(drawn_from = 'all', 1, 0)) OVER ()
        + avg(if(drawn_from = grader, 1, 0)) OVER (PARTITION BY grader) AS blind_chance
    FROM result LEFT JOIN (
        SELECT subject, label, score, coalesce(source, population) AS drawn_from
        FROM last_review WHERE kind = 'blind') AS mark
    ON subject = reply_id AND mark.label = result.label AND drawn_from IN ('all', grader)
    WHERE score_machine IS NOT NULL"""


def _frame(table: Any) -> pd.DataFrame:
    """Equal texts are one object, and an answer of 2 stays 2 beside a missing one."""
    columns = {}
    for name in table.column_names:
        column, table = table[name], table.drop_columns(name)  # for the sake of memory
        if column.type == "large_string" and len(column):
            coded = column.dictionary_encode().combine_chunks()
            texts = coded.dictionary.to_pylist()
            values = map(json.loads, texts) if name.startswith(_JSON) or name == "truth" else texts
            column = np.fromiter([*values, None], object)[coded.indices.fill_null(-1)]
        columns[name] = pd.Series(column := np.array(column), dtype=column.dtype, copy=False)
    return pd.DataFrame(columns, copy=False)


def _of_plan(plan: Plan) -> dict:
    """The column `setup` says how the model was asked, apart from the method and the view."""
    model, style = plan.setup.get("model", {}), plan.setup.get("prompts", {}).get("style")
    setup = {
        **model.get("options", {}),
        **{name: plan.setup.get(name) for name in ("system", "max_image_side")},
        "imported": plan.imported,
        "weights": digest([model | {"options": None}, plan.setup.get("variant")])[:8],
        "prompt_style": None if style == plan.method else style,
    }
    if plan.wording:
        setup["prompt_dir"] = plan.wording
    return {
        **fields_of(plan, "model", "benchmark", "domain", "task", "view", "method", "variant"),
        **fields_of(plan, "primary", "imported"),
        "method_kind": plan.known_method.kind,
        "setup": json.dumps(setup),
        "caveats": "\n".join(plan.caveats.values()) or None,
        "stop_at": plan.stopping.get("at"),
        "own_chance": registry.find(plan.benchmark).chance(plan),
    }


def _follows_image(trial: Any) -> bool:
    """For the control `conflict`: whether the answer is the label of the image that was shown."""
    rival = Problem("", "", trial.rival_truth, kind=trial.kind)
    return not trial.score and trial.answer is not None and bool(same(trial.answer, rival))


def repriced(calls: pd.DataFrame, names: pd.Series, prices: Any) -> pd.Series:
    """The calls' costs at `prices`, which name a model as the tables do or as its provider does."""
    cost, share = calls.cost, np.where(calls.batch.eq(True), BATCH_SHARE, 1)
    tokens = calls.input_tokens, calls.output_tokens, calls.cache_write_tokens.fillna(0)
    for name, rates in prices.items():
        is_named = calls.model.eq(name) | (names.eq(name) & calls.role.eq("model"))
        cost = cost.mask(is_named, own_price(rates)(*tokens) * share)
    return cost


class Results:
    """The trials of a store, or of some of its plans. `frame` is what `load_results` returns.

    The other methods take values of its index. `places` says where the store has each trial.
    """

    def __init__(
        self,
        store: Store,
        plans: Any = None,
        replies: bool = True,
        audit: str | None = None,
        prices: Any = None,
    ) -> None:
        self.store, self.all_plans = store, store.plans if plans is None else plans
        self.database = store.query(self.all_plans, replies)
        frame = self._trials(self.all_plans or [NO_PLAN])
        self.places = frame[["entry", "plan", "place", "tool_score"]]
        self.plans = [self.all_plans[number] for number in np.unique(frame.plan)]
        found, self.audit_warning = audit_flags(frame, store.output_dir, audit)
        for index, kinds in found.items():
            frame.at[index, "flag"] = f"{kinds}, review" if frame.flag[index] else kinds
        if self.database.rows("FROM last_review WHERE kind = 'blind' LIMIT 1"):
            frame = frame.join(self.database.table(_BLIND).to_pandas().set_index("entry"), "entry")
        self.exports = store.journal.read("exports")
        if problems := [tuple(each) for export in self.exports for each in export["problems"]]:
            problem = pd.MultiIndex.from_frame(frame[["benchmark", "task", "problem"]])
            frame["trained_on"] = problem.isin(problems)
        if prices:
            calls = self.database.table("FROM paid_call").to_pandas()
            costs = repriced(calls, calls.entry.map(frame.set_index("entry").model), prices)
            totals = costs.fillna(np.inf).groupby(calls.entry).sum()  # one unknown part is enough
            frame["cost"] = frame.entry.map(totals.replace(np.inf, np.nan))
        # A run writes a reply and its link to files of the same name.
        if lost := store.journal.files("trials", reply=frame.reply_id[frame.cause == "lost"]):
            store.journal.report(
                f"{store.root / 'replies'} is damaged: replies of {listed(f.name for f in lost)} "
                "are missing. Copy it again, or run again to pay for new ones."
            )
        unwanted = [name for name in frame.filter(regex=_OPTIONAL) if frame[name].isna().all()]
        unwanted += [] if replies else ["reply", "question"]
        self.frame = frame.drop(columns=[*unwanted, *frame.loc[:, "own_chance":"meta"]])

    def _trials(self, plans: list[Plan]) -> pd.DataFrame:
        frame = _frame(self.database.table(Path(__file__).with_suffix(".sql").read_text()))
        of_plans = pd.DataFrame(map(_of_plan, plans), dtype=object)
        of_plans = of_plans.astype({"primary": bool, "imported": bool, "own_chance": float})
        frame = of_plans.take(frame.plan).reset_index(drop=True).join(frame)
        frame["chance"] = frame.own_chance.fillna(frame.chance).mask(
            frame.method_kind == "transcript"
        )
        stopped = frame.dropna(subset="stop_at")
        draws = [plans[trial.plan].draw(trial.problem) for trial in stopped.itertuples()]
        frame["draw"] = pd.Series(draws, stopped.index, float)
        rivals = frame.dropna(subset=["rival_truth", "score"])
        follows = map(_follows_image, rivals.itertuples())
        frame["score_as_image"] = pd.Series(follows, rivals.index, float)
        meta, tags = frame.meta.dropna(), pd.DataFrame(plan.tags for plan in plans)
        frame = frame.join(pd.DataFrame(list(meta), meta.index).add_prefix("meta_"))
        return frame.join(tags.add_prefix("tag_"), "plan")

    def of_plans(self, plans: list[Plan]) -> pd.DataFrame:
        """The rows of `frame` that belong to these plans."""
        return self.frame[pd.Index(self.all_plans).isin(plans)[self.places.plan]]

    @cached_property
    def may_be_learnt(self) -> pd.Series:
        """Whether a trial's problem had been exported for training when its experiment began."""
        began = {plan.experiment: plan.time for plan in reversed(self.store.plans)}
        times = self.places.plan.map(pd.Series(began[p.experiment] for p in self.all_plans))
        exported = {tuple(p): e["time"] for e in reversed(self.exports) for p in e["problems"]}
        problems = zip(self.frame.benchmark, self.frame.task, self.frame.problem, strict=True)
        return times > [exported.get(problem, np.inf) for problem in problems]

    @property
    def replaced_overrules(self) -> int:
        """How many trials were overruled, and have since got another reply."""
        query = """FROM last_review SEMI JOIN result ON result.trial = last_review.trial
            AND subject <> reply_id AND NOT is_reviewed
            WHERE kind = 'overrule' AND score IS NOT NULL"""
        return len(self.database.rows(query))

    def rows(self, indexes: Any) -> list[dict]:
        """The rows of `result` in trials.sql, which has more than the frame."""
        query = """SELECT result.* FROM unnest(?::INT[]) WITH ORDINALITY AS wanted(entry, number)
            JOIN result USING (entry) ORDER BY number"""
        return self.database.rows(query, self.places.entry[indexes].tolist())

    def outcomes(self, indexes: Any) -> list[tuple]:
        """Each Trial with its stored call, which is empty if there is none, and its Verdict.

        The verdict has the score that a reference tool's files get.
        """
        rows, outcomes = self.rows(indexes), []
        calls = self.store.calls(row["reply_id"] for row in rows)
        for row in rows:
            row |= {"score": row["tool_score"], "details": row["details"] or {}}
            trial = self.store.trial(self.all_plans, row)
            outcomes.append((trial, calls.get(row["reply_id"], {}), from_record(Verdict, row)))
        return outcomes

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Each verdict that differs from the logged one, or else from the one before it."""
        query = """SELECT entry, old.answer AS answer_before, new.answer, old.score AS score_before,
                new.score, old.status AS status_before, new.status, new.rule AS why,
                left(text[new.span[0]::INT + 1 : new.span[1]::INT], 300) AS read
            FROM counted JOIN call ON id = reply JOIN verdict AS new ON new.rowid = counted.verdict
            JOIN verdict AS old ON old.reply = id AND old.label = new.label
            WHERE old.time < new.time AND old.status <> 'unjudged'
            QUALIFY row_number() OVER (
                    PARTITION BY entry ORDER BY old.scorer = 'log' DESC, old.time DESC) = 1
                AND (old.answer, old.score, old.status)
                    IS DISTINCT FROM (new.answer, new.score, new.status)"""
        found = _frame(self.database.table(query)).set_index("entry")
        about = self.frame[["model", "task", "view", "method", "row", "repeat", "problem", "truth"]]
        both = about.assign(entry=self.places.entry).join(found, "entry", "inner")
        return both.drop(columns="entry")


def open_folder(folder: str | Path) -> tuple[Store, Any]:
    """The store of an output folder, or that and the plans of one model's folder inside it."""
    path = Path(folder).expanduser().resolve()
    if (path / "_store").is_dir():
        return Store(path), None
    store = Store(path.parent)
    if plans := [plan for plan in store.plans if plan.folder == path.name]:
        return store, plans
    raise InputError(
        f"{folder}: no isokit results here. Give the output_dir of a run, "
        "or read a reference tool's results with isokit import."
    )


def load_results(folder: str | Path, replies: bool = True) -> pd.DataFrame:
    """One row for each trial that counts. With `replies` false it has no `reply` or `question`."""
    return Results(*open_folder(folder), replies=replies).frame


def load_changes(folder: str | Path) -> pd.DataFrame:
    """What the latest scoring changed, trial by trial, with the rule and the text that it read."""
    return Results(*open_folder(folder)).changes.reset_index(drop=True)


def trials_of(folder: str | Path, plans: list[Plan]) -> pd.DataFrame:
    """The trials of a run's plans, with those of any other view that was asked in the same way."""
    store, own = Store(folder), {plan.series for plan in plans}
    alike = {(plan.experiment, plan.data) for plan in plans if plan.data}
    others = [p for p in store.plans if (p.experiment, p.data) in alike and p.series not in own]
    # The first release's verdicts can be placed only by its plans.
    early = [p for p in store.plans if not p.version and p.series in own]
    return Results(store, early + others + plans).frame
