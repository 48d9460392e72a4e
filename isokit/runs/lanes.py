"""A lane: the calls of one model, at its own pace, with the one layer of retries."""

import asyncio
import math
import random
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from time import monotonic, thread_time
from typing import Any

from isokit.core import CallError, Image, InputError, Model, Reply, Request, counted, digest, plain
from isokit.loaders import images
from isokit.models.endings import is_aborted
from isokit.models.pixels import longest_side
from isokit.models.prices import dollars
from isokit.runs.costs import Budget, Meter
from isokit.runs.jobs import Job, StoredReplies
from isokit.runs.journal import Record
from isokit.runs.store import Store
from isokit.settings import Settings

# After this many failed calls in a row the server is taken to be down, or the request to be wrong.
GIVE_UP_AFTER = 16
# A time-out costs ten minutes by default, so far fewer of those are waited for.
GIVE_UP_AFTER_TIMEOUTS = 3
# A server that asks for a longer wait has said, in effect, that the quota is spent.
LONGEST_WAIT = 3600
Answer = Reply | CallError
# A call as it is stored, and why it failed if it did.
Outcome = tuple[Reply, CallError | None]


class Halted(Exception):
    """The lane is stopping, and this call was not sent."""


def prepared(store: Store, job: Job) -> tuple[Any, Record]:
    """The request as it is sent, or why an image cannot be read, and what the store keeps of it."""
    request, name = job.request, str(job.model.identity.get("model"))
    sent: Record = {"role": request.role, "problem": job.trial.name, "repeat": job.trial.repeat}
    sent |= {"system": request.system, "parts": plain(request.parts), "images": []}

    def ready(image: Image) -> Image:
        fitted = images.prepare(source := store.image_bytes(image), job.max_side)
        if (side := longest_side(name, fitted.sent, len(request.images))) < max(fitted.sent):
            fitted = images.prepare(source, side)
        image = Image.from_bytes(fitted.data)
        file = image.id + (".png" if fitted.data.startswith(b"\x89PNG") else ".jpg")
        store.keep(store.image_path(file), fitted.data)
        sent["images"].append({"file": file, "size": fitted.size, "sent": fitted.sent})
        return image

    try:
        parts = [part if isinstance(part, str) else ready(part) for part in request.parts]
    except InputError as error:
        return CallError(f"{job.trial.name}: {error}", cause="bad_image"), sent
    return replace(request, parts=parts, usable=None), sent


async def timed(model: Model, request: Request, timeout: float) -> Answer:
    """One call, with its time-out and its latency."""
    began = monotonic()
    try:
        async with asyncio.timeout(None if model.has_timeout else timeout):
            reply = await model.ask(request)
    except TimeoutError:
        return CallError.timed_out(timeout)
    except CallError as error:
        return error
    return replace(reply, seconds=reply.seconds or round(monotonic() - began, 3))


def _checked(answer: Answer, limit: int | None) -> Answer:
    """A reply that says nothing about the model is a failed call."""
    if isinstance(answer, CallError):
        if (answer.wait or 0) < LONGEST_WAIT:
            return answer
        message = f"The server asks for a wait of {answer.wait:,.0f} s. {answer}"
        return CallError(message, "stop", cause="quota")
    if answer.error:
        return CallError(answer.error)
    if is_aborted(answer.finish_reason):
        return CallError.aborted(answer)
    if answer.finish == "truncated" and limit:
        message = f"max_cost allowed the reply only {limit:,} tokens. Raise it, or set max_tokens."
        return CallError(message, cause="max_cost", used=answer)
    cause = answer.cause or {"truncated": "cut_off", "refused": "refusal"}.get(answer.finish)
    if cause or answer.text.strip():
        return replace(answer, cause=cause)
    if answer.output_tokens:
        return replace(answer, cause="empty")
    # Only a server counts tokens, and only a server may answer otherwise a moment later.
    action: Any = "retry" if answer.input_tokens else "skip"
    return CallError("The reply is empty.", action, cause="empty", used=answer)


def pause(error: CallError, attempt: int) -> float:
    """The server's hint, or an exponential wait. A throttle's five waits span about a minute."""
    first = 2 if error.action == "slow_down" else 0.25
    return (error.wait or min(first * 2 ** min(attempt, 10), 60)) * random.uniform(1, 1.2)


class Lane:
    """`caller` makes the calls: the model itself, or its stand-in on a cluster.

    Once it stops, `fault` says why no call can succeed, or `shortfall` why no more are made now.
    """

    def __init__(
        self, model: Model, stored: StoredReplies, settings: Settings, budget: Budget
    ) -> None:
        self.model = self.caller = model
        self.stored, self.store, self.settings = stored, stored.store, settings
        self.meter = Meter(model, settings, budget)
        self.stopping, self._queue = asyncio.Event(), asyncio.Lock()
        self.fault = self.shortfall = self.last_error = ""
        self._has_slow_images = False
        self.failures: Counter[str] = Counter()
        self._calls: Record = {}
        self.most = self.saved = self.in_flight = 0
        # Since the last reply: the calls that were given up, and the attempts that timed out.
        self._given_up = self._timeouts = 0
        self._allowed = self._slowed_at = self._next_call = self._next_tokens = 0.0

    def start(self) -> None:
        """`most` is how many calls may be in flight. It is 0 while the model is not ready."""
        if not self.most:
            self.caller.start()
            most = self.settings.concurrency
            self._allowed = self.most = min(most, self.caller.most_in_flight or most)

    async def close(self) -> None:
        if self.most:
            self.most = 0
            await self.caller.close()

    async def take_on(self, jobs: list[Job]) -> int:
        """Get ready for these jobs. Returns how many of them are to be at work at once."""
        return min(self.most, len(jobs))

    async def rest(self, seconds: float) -> None:
        """Wait, unless the lane stops."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), seconds)
        if self.stopping.is_set():
            raise Halted

    def stop(self, fault: str = "", shortfall: str = "") -> None:
        self.fault, self.shortfall = self.fault or fault, self.shortfall or shortfall
        self.stopping.set()

    async def prepared(self, job: Job) -> tuple[Any, Record]:
        """A thread costs more than most requests do, so it is used once an image has been slow."""
        if self._has_slow_images:
            return await asyncio.to_thread(prepared, self.store, job)
        began, result = thread_time(), prepared(self.store, job)
        self._has_slow_images = thread_time() > began + 0.05
        return result

    def hold(self, key: str, request: Request, sent: Record) -> bool:
        """Whether the budget has room for a call. If no call will free any, the lane stops."""
        has_room = self.meter.hold(key, request, sent)
        if not (has_room or self.meter.budget.holders):
            cap = dollars(self.settings.max_cost or 0)
            self.stop(shortfall=f"Stopped at max_cost, {cap}. Run again to spend as much more.")
        return has_room

    def keep(self, key: str, sent: Record, answer: Answer, origin: Any = "") -> Outcome:
        """Store and charge a call. A batch reply has an `origin`, which gives it a lasting id."""
        reply, error = _checked(answer, sent.get("limit")), None
        if isinstance(reply, CallError):
            error = reply
            reply = replace(error.used or Reply(), error=str(error) or "failed", cause=error.cause)
        id_ = origin and digest(origin)[:32]
        reply = replace(reply, images=sent["images"], batch=bool(origin), id=id_)
        is_free = error and not error.used and error.cause != "timeout"
        reply = replace(reply, cost=self.meter.settle(key, None if is_free else reply))
        reply = self.store.add_reply(key, reply, model=self.model.identity, **sent)
        if not error:
            self.stored.by_key[key].append(vars(reply) | {"time": self.store.journal.now()})
            self.saved += 1
            self._given_up = self._timeouts = 0
        return reply, error

    async def ask(self, job: Job) -> Reply:
        """The reply or failure, once stored. Jobs that ask the same share a call."""
        if (key := job.key) not in self._calls:
            self._calls[key] = asyncio.ensure_future(self._with_retries(job))
        try:
            return await self._calls[key]
        finally:
            self._calls.pop(key, None)

    async def _with_retries(self, job: Job) -> Reply:
        attempt = 0
        while True:
            saved, began = self.saved, monotonic()
            reply, error = await self.attempt(job)
            if error is None:
                self._allowed = min(self.most, self._allowed + 1 / self._allowed)
                return reply
            if self._gives_up(error, attempt):
                return reply
            await self.back_off(error, pause(error, attempt), began)
            # Being throttled while others get through is no sign that this call never will.
            if error.action != "slow_down" or self.saved == saved:
                attempt += 1

    @property
    def _at_once(self) -> int:
        """The first call goes alone, so that a wrong key costs one."""
        return int(self._allowed) if self.saved or not self.model.first_call_alone else 1

    def _gives_up(self, error: CallError, attempt: int) -> bool:
        """Whether the call is left to the next run. After too many, so is every other."""
        self._timeouts += error.cause == "timeout"
        hangs = self._timeouts >= GIVE_UP_AFTER_TIMEOUTS * self._at_once
        may_pass = error.action in ("retry", "slow_down") and not hangs
        if may_pass and attempt < self.settings.max_retries:
            return False
        self.failures[error.cause] += 1
        self.last_error = str(error)
        # A request that is refused is that request's fault, once any other has been answered.
        is_its_own = error.cause in ("bad_image", "empty") or (
            error.action == "skip" and self.saved
        )
        self._given_up += not is_its_own
        if error.action == "stop":
            self.stop(f"{self.model.name}: {error}")
        elif hangs or self._given_up >= max(GIVE_UP_AFTER, 2 * self._at_once):
            self.stop(shortfall="Stopped because the calls keep failing.")
        return True

    async def back_off(self, error: CallError, seconds: float, began: float) -> None:
        """A throttle makes every call wait, and halves those in flight. They grow back."""
        if error.action == "slow_down" or error.wait:
            self._next_call = max(self._next_call, monotonic() + seconds)
            if began > self._slowed_at:  # calls that went together count as one signal
                self._allowed, self._slowed_at = max(1, self._allowed / 2), monotonic()
        is_first_timeout = error.cause == "timeout" and self._timeouts == 1
        if self.settings.verbose or is_first_timeout or seconds > 30:
            print(f"\n{self.model.name}: retry in {seconds:.0f} s. {error}", file=sys.stderr)
        await self.rest(seconds)

    def _may_send(self, key: str, request: Request, sent: Record) -> bool:
        """Whether there is a free place, and the caps on each minute and the budget allow it."""
        if self.stopping.is_set():
            raise Halted
        is_due = monotonic() >= max(self._next_call, self._next_tokens)
        return is_due and self.in_flight < self._at_once and self.hold(key, request, sent)

    async def attempt(self, job: Job) -> Outcome:
        """One call. The caps are spread evenly, since providers also count by the second."""
        request, sent = await self.prepared(job)
        if isinstance(request, CallError):
            return self.keep(job.key, sent, request)
        if not self._may_send(job.key, request, sent):
            async with self._queue:  # only the first in line keeps looking
                while not self._may_send(job.key, request, sent):
                    await asyncio.sleep(0.002)
        each_token = 60 / (self.settings.tokens_per_minute or math.inf)
        tokens = self.meter.input_tokens(request, [image["sent"] for image in sent["images"]], 3)
        self._next_call = monotonic() + 60 / (self.settings.requests_per_minute or math.inf)
        self._next_tokens = monotonic() + tokens * each_token
        self.in_flight += 1
        request = replace(request, max_tokens=sent["limit"])
        answer = await timed(self.caller, request, self.settings.timeout)
        self.in_flight -= 1
        reply, error = self.keep(job.key, sent, answer)
        used = (reply.input_tokens or tokens) + (reply.output_tokens or 0)
        self._next_tokens += (used - tokens) * each_token
        return reply, error

    def summary(self) -> str:
        cost = f", about {dollars(self.meter.cost)}" if self.meter.cost else ""
        said = (
            f"{self.model.name}: {counted(self.saved, 'new reply')} saved{cost}. {self.shortfall}"
        )
        if self.failures and not self.fault:
            causes = ", ".join(f"{count:,} {cause}" for cause, count in self.failures.items())
            said += (
                f"\nFailed calls: {causes}. Run again to retry them. The last: {self.last_error}"
            )
        return said
