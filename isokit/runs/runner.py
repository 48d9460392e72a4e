"""Drives methods and scorers: a request is answered from the store, or else by a model."""

from __future__ import annotations

import asyncio
import contextlib
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from isokit.core import CallError, Image, Model, Reply, Request, RunStopped, Steps, digest, plain
from isokit.loaders import images
from isokit.models.prices import cost
from isokit.runs.pacing import Gate, pause
from isokit.runs.plans import Trial
from isokit.runs.store import Store
from isokit.settings import Settings

GRACE_SECONDS = 10
# After this many calls in a row have used up their retries, the server is taken to be down.
GIVE_UP_AFTER = 16


def reply_key(model: Model, request: Request, problem: str, repeat: int, max_side: int) -> str:
    """What a reply is stored under. Changing this would make people pay for theirs again."""
    return digest(
        {
            "model": model.identity,
            "system": request.system,
            "parts": plain(request.parts),
            "schema": request.schema,
            "images": [images.RECIPE_VERSION, max_side] if request.images else None,
            "problem": problem,
            "repeat": repeat,
        }
    )


@dataclass(eq=False)
class Job:
    """A method or a scorer at work on one trial. `done` gets what it returns."""

    trial: Trial
    steps: Steps[Any]
    models: Mapping[str, Model]
    done: Callable[[Trial, Any], None]
    since: float = 0
    request: Request = field(init=False)
    key: str = field(init=False)

    @property
    def model(self) -> Model:
        return self.models[self.request.role]


def progress(total: int, label: str) -> Any:
    """A widget in JupyterLab, and text anywhere else."""
    if "JPY_SESSION_NAME" in os.environ:
        from tqdm.notebook import tqdm as widget

        return widget(total=total, desc=label)
    from tqdm import tqdm

    return tqdm(total=total, desc=label.rpartition("/")[2][:30], mininterval=1, ncols=100)


class Runner:
    """`ask_again` passes over stored replies, unless the new call fails."""

    def __init__(self, store: Store, settings: Settings, ask_again: bool = False) -> None:
        self.store, self.settings, self.ask_again = store, settings, ask_again
        self.saved = 0
        self._started: list[Model] = []
        self._halt: BaseException | None = None

    def waiting(self, jobs: Sequence[Job]) -> list[Job]:
        """Finish every job that the store can answer. Returns the others."""
        return [job for job in jobs if self._advance(job, None)]

    def _advance(self, job: Job, reply: Reply | None) -> bool:
        """Run a job until it needs a call (True) or is done (False)."""
        while True:
            try:
                job.request = job.steps.send(reply)
            except StopIteration as end:
                job.done(job.trial, end.value)
                return False
            reply = None
            if job.request.role in job.models:
                trial, side = job.trial, self.settings.max_image_side
                job.key = reply_key(job.model, job.request, trial.label, trial.repeat, side)
                reply = None if self.ask_again else self._stored(job)
                if reply is None:
                    return True

    def _stored(self, job: Job) -> Reply | None:
        reply, usable = self.store.stored_reply(job.key, job.since), job.request.usable
        return reply if reply and (usable is None or usable(reply)) else None

    def make_images(self, jobs: Sequence[Job]) -> None:
        """Draw or download what is missing now, so that a fault shows before any call."""
        early_rows_first = sorted(jobs, key=lambda job: job.trial.entry.row)
        made = {i: None for j in early_rows_first for i in j.request.images if i.origin != "file"}
        with (
            progress(len(made), "Preparing images")
            if len(made) > 100
            else contextlib.nullcontext() as bar
        ):
            for image in made:
                self.store.source_bytes(image)
                if bar is not None:
                    bar.update()

    def start(self, jobs: Sequence[Job]) -> list[Model]:
        """Get the jobs' models ready, so that a fault shows before any call. Returns their order.

        Local models go first, since they fail for free. For the sake of memory, each one after
        the first loads in its turn.
        """
        models = list(dict.fromkeys(job.model for job in jobs))
        local = [model for model in models if model.identity.get("provider") == "local"]
        others = [model for model in models if model not in local]
        for model in local[:1] + others:
            self._start(model)
        return local + others

    def run(self, jobs: Sequence[Job]) -> None:
        """Make the calls of waiting jobs, one model after another. Blocks, in a notebook too."""
        queues = [(m, [job for job in jobs if job.model is m]) for m in self.start(jobs)]
        for model, queue in queues:
            self._start(model)
            self._in_own_thread(model, queue)

    def _start(self, model: Model) -> None:
        if model not in self._started:
            model.start()
            self._started.append(model)

    def _in_own_thread(self, model: Model, jobs: list[Job]) -> None:
        """A kernel already runs an event loop, so ours gets a thread."""
        loop, ended = asyncio.new_event_loop(), threading.Event()
        self._stopping = asyncio.Event()
        task = loop.create_task(self._ask_all(model, jobs))

        def work() -> None:
            try:
                loop.run_until_complete(task)
            except BaseException as error:
                self._halt = self._halt or error
            finally:
                ended.set()

        threading.Thread(target=work, daemon=True).start()
        try:
            while not ended.wait(0.1):
                pass
        except KeyboardInterrupt as interrupt:
            self._halt = interrupt
            loop.call_soon_threadsafe(self._stopping.set)
            with contextlib.suppress(KeyboardInterrupt):
                print(
                    f"\nWaiting up to {GRACE_SECONDS} s for the calls in flight.", file=sys.stderr
                )
                ended.wait(GRACE_SECONDS)
            loop.call_soon_threadsafe(task.cancel)
            ended.wait()
            without = " without --fresh-start" * self.settings.fresh_start
            print(
                f"Interrupted. {self.saved} new replies are saved; run again{without} to go on.",
                flush=True,
            )
        loop.close()
        if self._halt:
            raise self._halt

    async def _ask_all(self, model: Model, jobs: list[Job]) -> None:
        most = min(self.settings.concurrency, model.most_in_flight or self.settings.concurrency)
        self._gate, self._failures_in_a_row = Gate(most), 0
        self._calls: dict[str, asyncio.Task[Reply]] = {}
        self._paid: list[Reply] = []
        # Trials that failed before go last, so that they cannot hold up the rest for ever.
        queue = deque(sorted(jobs, key=lambda job: self.store.reply(job.trial) is not None))

        async def worker() -> None:
            while queue and not self._stopping.is_set():
                await self._finish(queue.popleft())
                bar.update()
                if self._failures_in_a_row >= max(GIVE_UP_AFTER, 2 * most):
                    self._stopping.set()

        try:
            with progress(len(jobs), model.name) as bar:
                async with asyncio.TaskGroup() as workers:
                    for _ in range(min(most, len(jobs))):
                        workers.create_task(worker())
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        finally:
            for used in {m for job in jobs for m in job.models.values()} & {*self._started}:
                self._started.remove(used)
                await used.close()
        if not self._halt:
            self._report(model, len(queue))

    async def _finish(self, job: Job) -> None:
        try:
            while not self._stopping.is_set():
                # Two trials can put the same question to a judge. One call serves both.
                if job.key not in self._calls:
                    self._calls[job.key] = asyncio.create_task(self._call(job))
                reply = await self._calls[job.key]
                if not self._advance(job, (reply.error and self._stored(job)) or reply):
                    return
        except _Halted:
            pass
        except Exception as error:  # the calls in flight are paid for, so let them land
            self._halt = self._halt or error
            self._stopping.set()

    def _prepared(self, request: Request) -> tuple[Request, list[dict[str, Any]]]:
        parts, facts = list(request.parts), []
        for place, part in enumerate(parts):
            if isinstance(part, Image):
                ready = images.prepare(self.store.source_bytes(part), self.settings.max_image_side)
                parts[place] = Image.from_bytes(ready.data)
                file = self.store.add_image(ready.data)
                facts.append({"file": file, "size": ready.size, "sent": ready.sent})
        return replace(request, parts=parts), facts

    async def _call(self, job: Job) -> Reply:
        model, request = job.model, job.request
        sent: list[dict[str, Any]] = []
        self._start(model)
        if request.images:
            request, sent = await asyncio.to_thread(self._prepared, request)
        try:
            reply, error = await self._with_retries(model, request), None
        except CallError as failure:
            reply, error = Reply(error=str(failure) or "the call failed"), failure
        reply = self.store.add_reply(
            job.key,
            replace(reply, images=sent, id=""),
            model=model.identity,
            role=request.role,
            problem=job.trial.label,
            repeat=job.trial.repeat,
            system=request.system,
            parts=plain(job.request.parts),
        )
        self._paid.append(reply)
        if error is None:
            self.saved, self._failures_in_a_row = self.saved + 1, 0
        elif error.action == "stop":
            raise RunStopped(f"{model.name}: {error}\nThe run has stopped. Every reply is saved.")
        elif error.action != "skip":
            self._failures_in_a_row += 1
        return reply

    async def _with_retries(self, model: Model, request: Request) -> Reply:
        attempt = 0
        while True:
            saved = self.saved
            async with self._gate as sent_in_round:
                if self._stopping.is_set():
                    raise _Halted
                try:
                    reply = await model.ask(request)
                except CallError as failure:
                    error = failure
                else:
                    self._gate.succeeded()
                    return reply
                if error.action == "slow_down":
                    self._gate.slow_down(sent_in_round)
            if self.settings.verbose:
                print(f"{model.name}, attempt {attempt + 1}: {error}", file=sys.stderr)
            if error.action in ("skip", "stop") or attempt >= self.settings.max_retries:
                raise error
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), pause(error, attempt))
            # Being throttled while others get through is no sign that this call never will.
            attempt += not (error.action == "slow_down" and self.saved > saved)

    def _report(self, model: Model, not_asked: int) -> None:
        sys.stderr.flush()  # or a kernel may send what follows ahead of the bar's last line
        replies = [reply for reply in self._paid if not reply.error]
        errors = [reply.error for reply in self._paid if reply.error]
        dollars = cost(model, replies) if replies else None
        price = f", about ${dollars:,.2f} at list price" if dollars is not None else ""
        print(f"{model.name}: {len(replies):,} new replies saved{price}.")
        if errors:
            print(f"{len(errors):,} calls failed; run again to retry them. The last: {errors[-1]}")
        if not_asked:
            print(f"The server keeps failing, so {not_asked:,} more were not asked.")


class _Halted(Exception):
    """The run is stopping, and this call was not sent."""
