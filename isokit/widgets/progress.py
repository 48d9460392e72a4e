"""How far the run in a folder has got, and how it ended, from its store and its sign of life."""

import re
import subprocess
import time
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from isokit.core import Reply, counted
from isokit.models.prices import dollars
from isokit.reports import tables
from isokit.reports.formats import points
from isokit.reports.html.elements import table, tag
from isokit.reports.results import Results
from isokit.runs.journal import Record
from isokit.runs.judging import previewer
from isokit.runs.locks import runs_at_work
from isokit.runs.plans import from_record
from isokit.runs.store import Store
from isokit.settings import Settings

LOG_FILE = "receipts/form.log"


def _tally(trials: pd.DataFrame) -> list[object]:
    """The rules settle a lopsided part of what needs a judge, so only bounds are honest."""
    scores = trials.loc[trials["status"] != "failed", "score"]
    bounds = dict.fromkeys(points(scores.fillna(end).mean()) for end in (0, 1))
    costs = trials.loc[trials["calls"] > 0, "cost"]
    cost = dollars(costs.sum()) if costs.notna().all() else "price unknown"
    bar = tag("progress", value=len(scores), max=len(trials))
    return [bar + f" {len(scores):,} of {len(trials):,}", " to ".join(bounds), cost]


class Progress:
    """`process` is the command that a form has started here, if any, and `run_id` is its run's."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.folder = settings, Path(settings.output_dir).absolute()
        self.process: subprocess.Popen[bytes] | None = None
        self.run_id, self.earlier_runs = "", set[str]()
        self._previews: dict[str, float | None] = {}

    @property
    def is_running(self) -> bool:
        return bool(runs_at_work(self.folder) or (self.process and self.process.poll() is None))

    def _runs(self, store: Store) -> list[Record]:
        """Those at work, or else the latest one that asked for replies."""
        runs = [run for run in store.merged("runs", "run").values() if "plans" in run]
        if signs := "".join(sign.name for sign in runs_at_work(self.folder)):
            return [run for run in runs if run["run"] in signs]
        return [run for run in runs if run["run"] not in self.earlier_runs][-1:]

    def _with_previews(self, stored: Results) -> pd.DataFrame:
        """A reply with no verdict yet gets the rules' score. Each is read only once."""
        trials, preview = stored.frame, previewer(self.settings)
        waiting = trials.loc[trials["scorer"].isna() & (trials["status"] != "failed"), "reply_id"]
        new = [index for index, id_ in waiting.items() if id_ not in self._previews]
        for trial, call, _ in stored.outcomes(new) if new else ():
            self._previews[call["id"]] = preview(trial, from_record(Reply, call)).score
        return trials.assign(
            score=trials["score"].fillna(waiting.map(self._previews).astype(float))
        )

    def _ending(self, runs: list[Record]) -> str:
        """Why the run is not whole. A run that was killed has left no word on that."""
        ending = runs[-1].get("ending", "Stopped before its end.") if runs else ""
        if not self.process or (runs and runs[-1]["run"] != self.run_id):
            return ending
        # The command may also have been stopped before its first call, or after its last.
        log = (self.folder / LOG_FILE).read_text("utf-8", "replace") if self.folder.exists() else ""
        said = re.search(r"(?ms)^(Interrupted|isokit: ).*", log)
        if said or self.process.returncode not in (0, 1):
            return said[0].strip() if said else f"Stopped before its end. {LOG_FILE} says more."
        return ending

    def html(self) -> Markup:
        is_running = self.is_running  # first, or a run that ends just now would seem killed
        runs = self._runs(store := Store(self.folder))
        ending = "" if is_running else self._ending(runs)
        times = {time for run in runs for time in run["plans"]}
        plans = [plan for plan in store.plans if plan.time in times and self.settings.selects(plan)]
        if not plans:
            state = "Running." if is_running else f"Waiting for a run in {self.folder.name}."
            return tag("p.wrong", ending) if ending else tag("p.badge", state)
        stored = Results(store, plans, replies=False)
        trials = self._with_previews(stored)
        errors = trials.loc[trials["cause"] != "not_asked", "error"].dropna()
        left = (trials["cause"] == "not_asked").sum()
        counts = (
            f"Of {counted(len(trials), 'trial')} in {self.folder.name}, "
            f"{len(trials) - left - len(errors):,} have a reply, {len(errors):,} failed and "
            f"{left:,} are not asked yet."
        )
        began = runs[0]["time"]
        if is_running:
            state = tag("p.badge", "Running.")
            if left and (done := len(stored.database.rows("FROM link WHERE time > ?", began))):
                counts += f" At this pace that takes {left / done * (time.time() - began) / 60:,.1f} minutes."
        elif ending or len(errors):
            state = tag(
                "p.wrong", ending or "Ended with failed calls, which the next run asks again."
            )
        else:
            state = tag("p.right", "Finished.")
        reasons = errors.str[:300].value_counts().head(2).items()
        side = trials["view"].mask(trials["primary"], trials["modality"])
        rows = [[*key, *_tally(own)] for key, own in trials.groupby(["model", "method", side])]
        parts = [
            state,
            tag("p", counts),
            *(tag("p.wrong", f"{number:,} × {error}") for error, number in reasons),
            table(["Model", "Method", "View", "Replies", "Accuracy so far", "Cost"], rows),
        ]
        if not is_running and trials["scorer"].notna().any():
            result = tables.gaps(stored.frame) or tables.accuracy(stored.frame)
            parts.append(Markup(result._repr_html_() if result else ""))
        return tag("div", *parts)
