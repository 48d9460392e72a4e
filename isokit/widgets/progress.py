"""The live view: how far a folder's run has got, how it ended, and its Stop."""

import atexit
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

from ipywidgets import HTML
from markupsafe import Markup
from pandas import DataFrame, Series

from isokit.core import InputError, Reply
from isokit.files import write_atomic
from isokit.models.prices import dollars
from isokit.reports import tables
from isokit.reports.formats import points
from isokit.reports.html.elements import tag
from isokit.reports.results import Results
from isokit.runs.judging import previewer
from isokit.runs.locks import request_stop, runs_at_work
from isokit.runs.plans import from_record
from isokit.runs.store import Store
from isokit.settings import Settings
from isokit.widgets.controls import Panel, box, visible

# The view rests this many times as long as it worked, so a run beside it keeps most of the core.
REST = 9


def _tally(trials: DataFrame) -> Series:
    """The rules settle a lopsided part of what needs a judge, so only bounds are honest."""
    scores = trials.score[trials.error.isna()]
    bounds = dict.fromkeys(points(scores.fillna(end).mean()) for end in (0, 1))
    costs = trials.cost[trials.calls > 0]
    cost = dollars(costs.sum()) if costs.notna().all() else "price unknown"
    return Series({"replies": len(scores), "accuracy so far": " to ".join(bounds), "cost": cost})


class LiveView(Panel):
    """`process` is the command that a form started here, if any, at the time `since`."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        super().__init__()
        self.settings = settings  # how replies with no verdict yet are scored
        self.folder, self.log = folder, folder / "receipts" / "form.log"
        self.process: subprocess.Popen | None = None
        self.since, self.seen = 0.0, object()
        self.previews: dict = {}
        self.page, self.stop = HTML(), self.button("Stop", self.request_stop, once=True)
        self.draws.append(self.draw)
        self.lay_out(self.page, box("row", self.stop), self.message)
        # A reloaded page drops the updates that come while it loads. It counts when it has drawn.
        self.root._view_count = 0
        self.root.observe(lambda _: [each.send_state() for each in (self.page, self.stop.layout)])
        threading.Thread(target=self.follow, daemon=True).start()

    def follow(self) -> None:
        while True:
            began = time.thread_time()
            self.refresh()
            time.sleep(max(1, REST * (time.thread_time() - began)))

    def is_running(self) -> bool:
        return bool(runs_at_work(self.folder) or (self.process and self.process.poll() is None))

    def start(self, params: str) -> None:
        """`isokit run` on a params file with this text, in a process of its own."""
        if self.is_running():
            raise InputError("A run is at work in this folder. Stop it, or wait for its end.")
        file, self.since = write_atomic(self.log.with_suffix(".yaml"), params), time.time()
        with self.log.open("wb") as log:
            # In a session of its own, since the kernel's interrupt button is not this run's.
            command = [sys.executable, "-m", "isokit", "run", str(file)]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)
        atexit.register(self.process.terminate)  # an orderly stop when the kernel is shut down
        self.refresh()

    def request_stop(self) -> None:
        if self.process:  # a second request would drop the calls in flight
            atexit.unregister(self.process.terminate)
        request_stop(self.folder)
        self.message.value = "Waiting for the calls in flight. Stop again to drop them."

    def draw(self) -> None:
        # Signs of life first, or a run that ends just now would seem to have been killed.
        signs = "".join(sign.name for sign in runs_at_work(self.folder))
        is_running, store = self.is_running(), Store(self.folder)
        visible(self.stop, signs)
        if self.seen == (now := (signs, is_running, self.since, store.stamp())):
            return
        runs = [
            run
            for run in store.merged("runs", "run").values()
            if "plans" in run and run["time"] > self.since and (not signs or run["run"] in signs)
        ]
        run: dict = runs[-1] if runs else {"plans": [], "ending": "No run has begun yet."}
        ending = run.get("ending", "Stopped before its end.")
        if not is_running and self.process and self.process.returncode and len(runs) < 2:
            # Only the command knows why it ended before its first call, or after its last.
            log = self.log.read_text("utf-8", "replace")
            said = "\n".join(re.findall(r"(?m)^Interrupted.*|^isokit: (?!interrupted)(?s:.*)", log))
            ending = (said if ending in said else f"{ending}\n{said}").strip()
        plans = [plan for plan in store.plans if plan.time in run["plans"]]
        self.page.value = self.html(Results(store, plans, replies=False), run, is_running, ending)
        self.seen = now
        if not is_running:
            self.message.value = ""

    def html(self, stored: Results, run: dict, is_running: bool, ending: str) -> str:
        trials, preview = stored.frame, previewer(self.settings)
        left = (trials.cause == "not_asked").sum()
        errors = trials.error[trials.cause != "not_asked"].dropna()
        if is_running or trials.empty:
            state = tag(
                "p.badge", f"Running in {self.settings.output_dir}." if is_running else ending
            )
        elif ending or len(errors):
            state = tag("p.wrong", ending or "Ended with failed calls, which the next run retries.")
        else:
            state = tag("p.right", f"Finished. The results are in {self.settings.output_dir}.")
        if trials.empty:
            return state
        counts = (
            f"{trials.error.isna().sum():,} of {len(trials):,} trials have a reply, "
            f"{len(errors):,} failed, and {left:,} are not asked yet."
        )
        done = len(stored.database.rows("FROM link WHERE time > ?", run["time"]))
        if is_running and left and done:
            counts += f" Minutes left: {left / done * (time.time() - run['time']) / 60:,.1f}."
        reasons = [tag("p.wrong", error[:300]) for error in errors.value_counts().index[:2]]
        # A reply with no verdict yet gets the rules' score. Each is read only once.
        waiting = trials.reply_id[trials.scorer.isna() & trials.error.isna()]
        for trial, call, _ in stored.outcomes(waiting.index[~waiting.isin(self.previews)]):
            self.previews[call["id"]] = preview(trial, from_record(Reply, call)).score
        so_far = trials.assign(score=trials.score.fillna(waiting.map(self.previews)))
        tallies = so_far.groupby(["model", "method", "modality"], as_index=False).apply(_tally)
        page = tag("div", state, tag("p", counts), *reasons)
        page += Markup(tallies.to_html(index=False, border=0))
        if not is_running and waiting.empty and len((gaps := tables.gaps(trials)).data):
            page += Markup(gaps._repr_html_())
        return page


_views: dict[Path, LiveView] = {}


def live_view(settings: Settings) -> LiveView:
    """A folder has one view, which outlasts any cell or form that shows it."""
    folder = Path(settings.output_dir).resolve()
    view = _views[folder] = _views.get(folder) or LiveView(folder, settings)
    view.settings = settings
    return view
