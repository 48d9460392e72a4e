"""The store as a DataFrame, with one row for each trial that counts."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from isokit import registry
from isokit.core import InputError, Problem, Verdict, counted, digest
from isokit.models.prices import BATCH_SHARE, Prices, own_price
from isokit.reports.audit_flags import audit_flags
from isokit.runs.journal import Record
from isokit.runs.plans import Plan, Trial, draw_of, from_record
from isokit.runs.store import Store
from isokit.scorers.equality import same

AMOUNTS = ("input_tokens", "output_tokens", "reasoning_tokens", "cost", "seconds")
COLUMNS = (
    *("model", "benchmark", "domain", "task", "problem", "row", "view", "modality", "method"),
    *("repeat", "status", "reply", "answer", "truth", "score", "decided_by", "rule", "span"),
    *("question", "truth_letter", "chance", "level", "flag", "note", "overruled", "caveats"),
    *("method_kind", "primary", "redrawn", "imported", "setup", "shown", "reply_id"),
    *("scorer", "protocol", "helper", "error", "cause", "finish_reason", "served_by", "image"),
    *("calls", *AMOUNTS),
)
# These are there only if a trial has a value.
OPTIONAL = (
    *("tolerance", "score_by_rule", "score_as_image", "stop_at", "draw", "image_size"),
    *("score_reference", "score_corrected", "convention", "looks_like"),
)
_JSON = ("answer", "truth", "span", "level", "tolerance", "image_size", "meta", "rival_truth")
_QUERY = Path(__file__).with_name("results.sql")


def _series(column: pa.ChunkedArray, order: np.ndarray, is_json: bool) -> pd.Series:
    """Equal values are one object, and an answer of 2 stays 2 beside a missing one."""
    if not pa.types.is_large_string(column.type):
        return pd.Series(column.to_numpy()[order], copy=False)
    encoded = column.dictionary_encode().combine_chunks()
    values = encoded.dictionary.to_pylist()
    distinct = pd.Series(
        [*map(json.loads, values), None] if is_json else [*values, None], dtype=object
    )
    codes = encoded.indices.fill_null(-1).to_numpy()[order]
    return pd.Series(distinct.to_numpy()[codes], dtype=object, copy=False)


def _setup(plan: Plan) -> str:
    """How a model was asked, apart from its method and its view."""
    model, prompts = plan.setup.get("model", {}), plan.setup.get("prompts", {})
    setup = {"imported": plan.imported, **model.get("options", {})}
    setup |= {"weights": digest([{**model, "options": None}, plan.setup.get("variant")])[:8]}
    setup |= {name: plan.setup.get(name) for name in ("system", "max_image_side")}
    setup |= {"prompt_style": None if prompts.get("style") == plan.method else prompts.get("style")}
    return json.dumps(setup | ({"prompt_dir": plan.wording} if plan.wording else {}))


def _of_plan(plan: Plan) -> Record:
    names = ("model", "benchmark", "domain", "task", "view", "method", "primary", "imported")
    return {name: getattr(plan, name) for name in names} | {
        "method_kind": plan.known_method.kind,
        "setup": _setup(plan),
        "caveats": " ".join(plan.caveats.values()) or None,
        "stop_at": plan.stopping.get("at"),
        "chance": registry.find(plan.benchmark).chance(plan),
    }


def repriced(calls: pd.DataFrame, names: pd.Series, prices: Prices) -> pd.Series:
    """The calls' costs at `prices`, which name a model as the tables do or as its provider does."""
    cost = calls["cost"]
    for name, rates in prices.items():
        is_named = (calls["model"] == name) | ((names == name) & (calls["role"] == "model"))
        cached = calls["cache_write_tokens"].fillna(0)
        full = own_price(rates)(calls["input_tokens"], calls["output_tokens"], cached)
        cost = cost.mask(is_named, full * np.where(calls["batch"].eq(True), BATCH_SHARE, 1))
    return cost


class Results:
    """The trials of a store, or of some of its plans. `frame` is what `load_results` returns.

    The other methods take values of its index.
    """

    def __init__(
        self,
        store: Store,
        plans: Sequence[Plan] | None = None,
        replies: bool = True,
        audit: str | None = None,
        prices: Prices | None = None,
    ) -> None:
        self.store, self.all_plans = store, store.plans if plans is None else plans
        self.database = store.query(self.all_plans, replies, narrow=plans is not None)
        table = self.database.table(_QUERY.read_text("utf-8"))
        order = np.lexsort(
            [table[name].to_numpy() for name in ("repeat", "row", "series", "grouping")]
        )
        columns = {}
        for name in table.column_names:
            columns[name], table = (
                _series(table[name], order, name in _JSON),
                table.drop_columns(name),
            )
        frame = pd.DataFrame(columns, copy=False)
        # Where the store has each trial.
        self.places = frame[["entry", "plan", "place", "tool_score"]]
        numbers = frame["plan"].to_numpy()
        self.plans = [self.all_plans[number] for number in np.unique(numbers)]
        frame = self._with_plans(frame, numbers)
        found, self.audit_warning = audit_flags(frame, store.output_dir, audit)
        if len(found):
            by_person = frame["flag"][found.index].map(lambda flag: f", {flag}" if flag else "")
            frame.loc[found.index, "flag"] = found + by_person
        if prices:
            calls = self.database.table("FROM paid_call").to_pandas()
            names = calls["entry"].map(frame.set_index("entry")["model"])
            costs = repriced(calls, names, prices).groupby(calls["entry"]).sum(skipna=False)
            frame["cost"] = frame["entry"].map(costs)
        if lost := int((frame["cause"] == "lost").sum()):
            store.journal.report(
                f"{store.root / 'replies'} is damaged, cut short or missing: the replies of "
                f"{counted(lost, 'trial')} are not in it. Copy it again, or run again to pay anew."
            )
        own = [name for name in frame if name.startswith(("meta_", "tag_")) or name in OPTIONAL]
        usual = [name for name in COLUMNS if replies or name not in ("reply", "question")]
        self.frame = frame[usual + [name for name in own if frame[name].notna().any()]]

    def _with_plans(self, frame: pd.DataFrame, numbers: np.ndarray) -> pd.DataFrame:
        plans = pd.DataFrame(
            [*map(_of_plan, self.all_plans)], columns=[*_of_plan(_NO_PLAN)], dtype=object
        )
        plans = plans.astype({"primary": bool, "imported": bool, "chance": float})
        tags = pd.DataFrame([plan.tags for plan in self.all_plans]).add_prefix("tag_")
        of_plan = pd.concat([plans, tags], axis=1).take(numbers).reset_index(drop=True)
        chance = of_plan.pop("chance").fillna(frame["chance"])
        meta = pd.DataFrame(frame["meta"].dropna().tolist(), frame["meta"].dropna().index)
        frame = pd.concat([frame, of_plan, meta.add_prefix("meta_").reindex(frame.index)], axis=1)
        frame["chance"] = chance.mask(frame["method_kind"] == "transcript")
        stopped = frame.loc[frame["stop_at"].notna(), ["plan", "problem"]]
        frame["draw"] = pd.Series(
            [draw_of(self.all_plans[plan], id_) for plan, id_ in stopped.to_numpy()],
            stopped.index,
            float,
        )
        # The score of the control `conflict` against the label of the image that it showed.
        rivals = frame[frame["rival_truth"].notna() & frame["score"].notna()]
        follows = [
            not trial.score
            and trial.answer is not None
            and bool(same(trial.answer, Problem("", "", trial.rival_truth, kind=trial.kind)))
            for trial in rivals.itertuples()
        ]
        frame["score_as_image"] = pd.Series(follows, rivals.index, float)
        files = frame["image"].dropna().unique()
        paths = {name: str(self.store.image_path(name).resolve()) for name in files}
        frame["image"] = pd.Series([*map(paths.get, frame["image"].to_numpy())], dtype=object)
        return frame

    def of_plans(self, plans: Sequence[Plan]) -> pd.DataFrame:
        """The rows of `frame` that belong to these plans."""
        wanted = {*plans}
        numbers = [number for number, plan in enumerate(self.all_plans) if plan in wanted]
        return self.frame[self.places["plan"].isin(numbers)]

    @property
    def replaced_overrules(self) -> int:
        """How many trials were overruled, and have since got another reply."""
        query = """SELECT count(*) FROM last_review JOIN result USING (trial)
            WHERE last_review.kind = 'overrule' AND subject <> reply_id AND NOT is_reviewed"""
        return self.database.table(query)[0][0].as_py()

    def rows(self, indexes: Any) -> list[Record]:
        """The rows of `result` in trials.sql, which has more than the frame."""
        entries = self.places["entry"].loc[indexes].tolist()
        found = self.database.rows("FROM result WHERE entry IN (SELECT unnest(?::INT[]))", entries)
        by_entry = {row["entry"]: row for row in found}
        return [by_entry[entry] for entry in entries]

    def outcomes(self, indexes: Any) -> list[tuple[Trial, Record, Verdict]]:
        """Each trial with its stored call, which is empty if there is none, and its verdict.

        The verdict has the score that a reference tool's files get.
        """
        rows = self.rows(indexes)
        calls = self.store.calls({row["reply_id"] for row in rows})
        return [
            (
                self.store.trial(self.all_plans, row),
                calls.get(row["reply_id"], {}),
                from_record(
                    Verdict, row | {"score": row["tool_score"], "details": row["details"] or {}}
                ),
            )
            for row in rows
        ]

    @cached_property
    def changes(self) -> pd.DataFrame:
        """Each verdict that differs from the logged one, or else from the one before it."""
        found = self.database.rows(
            """SELECT entry, list(v ORDER BY v.time)::JSON AS history
            FROM chosen JOIN link ON link.rowid = chosen.link
            JOIN verdict AS v ON v.reply = link.reply AND v.label = chosen.label
            GROUP BY entry HAVING count(DISTINCT (v.answer, v.score, v.status)) > 1"""
        )
        indexes = pd.Series(self.frame.index, self.places["entry"])
        changes, compared = {}, ("answer", "score", "status")
        for row in found:
            *earlier, now = row["history"]
            earlier = [verdict for verdict in earlier if verdict["status"] != "unjudged"] or [now]
            before = earlier[0] if earlier[0]["scorer"] == "log" else earlier[-1]
            if any(before[name] != now[name] for name in compared):
                index, (start, end) = indexes[row["entry"]], now["span"] or (0, 0)
                changes[index] = {
                    **{f"{name}_before": before[name] for name in compared},
                    **{name: now[name] for name in compared},
                    "why": now["rule"],
                    "read": (self.frame.at[index, "reply"] or "")[start:end][:300],
                }
        names = [name + end for name in compared for end in ("_before", "")] + ["why", "read"]
        found_frame = pd.DataFrame(
            list(changes.values()), list(changes), names, object
        ).sort_index()
        about = self.frame[["model", "task", "view", "method", "row", "repeat", "problem", "truth"]]
        return about.join(found_frame, how="inner").astype({"score": float, "score_before": float})


_NO_PLAN = Plan("", "", "", "", "", "", "", {})


def open_folder(folder: str | Path) -> tuple[Store, list[Plan] | None]:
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


def trials_of(folder: str | Path, plans: Sequence[Plan]) -> pd.DataFrame:
    """The trials of these plans alone, such as those that `infer` returns."""
    return Results(Store(folder), plans).frame
