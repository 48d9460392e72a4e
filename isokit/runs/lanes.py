"""A lane: the calls of one model, at its own pace, with the one layer of retries."""

from __future__ import annotations

import asyncio
import contextlib
import sys
import time
from collections import Counter
from dataclasses import replace
from typing import Any

from isokit.core import CallError, Image, InputError, Model, Reply, Request, counted, digest, plain
from isokit.loaders import images
from isokit.models.endings import is_aborted
from isokit.models.pixels import longest_side
from isokit.models.prices import dollars, price_of
from isokit.runs.budget import Budget, Ceiling, input_tokens
from isokit.runs.jobs import Job, StoredReplies
from isokit.runs.pacing import LONGEST_WAIT, Gate, Rate, pause
from isokit.settings import Settings

# After this many failed calls in a row the server is taken to be down, or the request to be wrong.
GIVE_UP_AFTER = 16
# A time-out costs ten minutes by default, so far fewer of those are waited for.
GIVE_UP_AFTER_TIMEOUTS = 3
_QUICK_IMAGE_BYTES = 300_000
# What the store keeps about a request.
Sent = dict[str, Any]


class Halted(Exception):
    """The lane is stopping, and this call was not sent."""


async def timed(model: Model, request: Request, timeout: float) -> Reply:
    """One call, with its time-out and its latency."""
    began = time.monotonic()
    try:
        async with asyncio.timeout(None if model.has_timeout else timeout):
            reply = await model.ask(request)
    except TimeoutError:
        raise CallError.timed_out(timeout) from None
    return replace(reply, seconds=reply.seconds or round(time.monotonic() - began, 3))


def checked(outcome: Reply | CallError, sent: Sent) -> Reply | CallError:
    """A reply that says nothing about the model is a failed call."""
    if isinstance(outcome, CallError):
        return outcome
    if outcome.error:
        return CallError(outcome.error)
    if is_aborted(outcome.finish_reason):
        return CallError.aborted(outcome)
    if outcome.finish == "truncated" and sent.get("limit"):
        message = (
            f"The reply passed the {sent['limit']:,} tokens that max_cost allowed it. Raise "
            "max_cost, or set max_tokens."
        )
        return CallError(message, cause="max_cost", used=outcome)
    causes = {"truncated": "cut_off", "refused": "refusal"}
    cause = outcome.cause or causes.get(outcome.finish, None if outcome.text.strip() else "empty")
    if cause == "empty" and not outcome.output_tokens:
        # Only a server counts tokens, and only a server may answer otherwise a moment later.
        action: Any = "skip" if outcome.input_tokens is None else "retry"
        return CallError("The reply is empty.", action, cause=cause, used=outcome)
    return replace(outcome, cause=cause)


class Lane:
    """`caller` makes the calls: the model itself, or its stand-in on a cluster."""

    def __init__(
        self, model: Model, stored: StoredReplies, settings: Settings, budget: Budget
    ) -> None:
        self.model = self.caller = model
        self.stored, self.store, self.budget = stored, stored.store, budget
        self.settings = settings.model_copy(update=model.own_settings)
        self.ceiling = Ceiling(model, price_of(model, settings.prices))
        self.started = self.gave_up = False
        self.stopping = asyncio.Event()
        self.fault: str | None = None  # why no further call can succeed
        self.failures: Counter[str] = Counter()
        self.last_error, self.cost = "", 0.0
        self.saved = self.in_flight = self._failed_in_a_row = self._timeouts_in_a_row = 0
        self._written = 0  # tokens of the last reply
        self._calls: dict[str, asyncio.Future[Reply]] = {}
        self._requests = Rate(self.settings.requests_per_minute)
        self._tokens = Rate(self.settings.tokens_per_minute)

    def start(self) -> None:
        if not self.started:
            self.caller.start()
            most = min(self.settings.concurrency, self.caller.most_in_flight or sys.maxsize)
            self.gate, self.started = Gate(most, self.model.first_call_alone), True

    async def close(self) -> None:
        if self.started:
            self.started = False
            await self.caller.close()

    def width(self, jobs: int) -> int:
        """How many jobs are at work at once."""
        return min(self.gate.most, jobs)

    async def rest(self, seconds: float) -> None:
        """Wait, unless the lane stops."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), seconds)
        if self.stopping.is_set():
            raise Halted

    def stop(self, fault: str) -> None:
        self.fault = self.fault or fault
        self.stopping.set()

    async def ask(self, job: Job) -> Reply:
        """The reply or failure, once stored. Jobs that ask the same share a call."""
        if (key := job.key) not in self._calls:
            self._calls[key] = asyncio.ensure_future(self.call(job))
        try:
            return await self._calls[key]
        finally:
            self._calls.pop(key, None)

    async def prepared(self, job: Job) -> tuple[Request | CallError, Sent]:
        """The request as it is sent, or why one of its images can no longer be read."""
        request, name = job.request, str(self.model.identity.get("model"))
        sent: Sent = {"role": request.role, "problem": job.trial.name, "repeat": job.trial.repeat}
        sent |= {"system": request.system, "parts": plain(request.parts), "images": []}
        parts = list(request.parts)
        for place, part in enumerate(parts):
            if isinstance(part, str):
                continue
            try:
                data = self.store.source_bytes(part)
                is_small = len(data) < _QUICK_IMAGE_BYTES
                ready = images.unchanged(data, job.max_side) if is_small else None
                ready = ready or await asyncio.to_thread(images.prepare, data, job.max_side)
            except InputError as error:
                return CallError(f"{job.trial.name}: {error}", cause="bad_image"), sent
            if (side := longest_side(name, ready.sent, len(request.images))) < max(ready.sent):
                ready = await asyncio.to_thread(images.prepare, data, side)
            parts[place] = image = Image.from_bytes(ready.data)
            file = self.store.add_image(ready.data, image.id)
            sent["images"].append({"file": file, "size": ready.size, "sent": ready.sent})
        return replace(request, parts=parts, usable=None), sent

    def tokens_in(self, request: Request, sent: Sent, bytes_each: float = 1) -> float:
        sizes = (image["sent"] for image in sent["images"])
        return input_tokens(self.model, request, sizes, bytes_each)

    def keep(self, key: str, sent: Sent, outcome: Reply | CallError, batch: str = "") -> Reply:
        """Store what came of a call. A batch's reply has one id, however often it is fetched."""
        if isinstance(outcome, CallError):
            error = str(outcome) or "failed"
            outcome = replace(outcome.used or Reply(), error=error, cause=outcome.cause)
        reply = replace(outcome, images=sent["images"], batch=bool(batch))
        cost = self.ceiling.cost_of(reply)
        reply = replace(reply, cost=cost, id=digest([batch, key])[:32] if batch else "")
        reply = self.store.add_reply(key, reply, model=self.model.identity, **sent)
        self.cost += cost or 0
        if not reply.error:
            self.stored.add(key, reply)
            self.saved, self._failed_in_a_row = self.saved + 1, 0
        return reply

    def give_up_on(self, error: CallError) -> None:
        """Count a call that will not be tried again in this run."""
        self.failures[error.cause] += 1
        self.last_error = str(error)
        if error.action == "stop":
            self.stop(f"{self.model.name}: {error}")
        # A request that is refused is that request's fault, once any other has been answered.
        is_the_servers = error.action != "skip" or not (self.saved or error.cause == "bad_image")
        self._failed_in_a_row += is_the_servers
        at_once = 1 if self.gate.alone else self.gate.most
        hangs = self._timeouts_in_a_row >= GIVE_UP_AFTER_TIMEOUTS * at_once
        if hangs or self._failed_in_a_row >= max(GIVE_UP_AFTER, 2 * at_once):
            self.gave_up = True
            self.stopping.set()

    async def call(self, job: Job) -> Reply:
        request, sent = await self.prepared(job)
        if isinstance(request, CallError):
            self.give_up_on(request)
            return self.keep(job.key, sent, request)
        attempt = 0
        while True:
            saved = self.saved
            async with self.gate:  # which holds until the end, so that no other call slips out
                outcome = await self._attempt(request, sent, attempt)
                if isinstance(outcome, Reply):
                    return self.keep(job.key, sent, outcome)
                if (outcome.wait or 0) > LONGEST_WAIT:
                    message = f"The server asks for a wait of {outcome.wait:,.0f} s. {outcome}"
                    outcome = CallError(message, "stop", cause="quota")
                at_once = 1 if self.gate.alone else self.gate.most
                hangs = self._timeouts_in_a_row >= GIVE_UP_AFTER_TIMEOUTS * at_once
                is_last = hangs or attempt >= self.settings.max_retries
                if is_last or outcome.action in ("skip", "stop"):
                    self.give_up_on(outcome)
                    return self.keep(job.key, sent, outcome)
                if outcome.used:  # so that the usage table has what it cost
                    self.keep(job.key, sent, outcome)
            seconds = pause(outcome, attempt)
            is_news = self._timeouts_in_a_row == 1 or (seconds > 30 and not self.in_flight)
            if self.settings.verbose or is_news:
                print(f"\n{self.model.name}: retry in {seconds:.0f} s. {outcome}", file=sys.stderr)
            await self.rest(seconds)
            # Being throttled while others get through is no sign that this call never will.
            attempt += not (outcome.action == "slow_down" and self.saved > saved)

    async def _turn(self, most_read: float) -> tuple[float, int | None]:
        """Wait for the caps and the budget. Returns the dollars held, and the reply's limit."""
        while not self.stopping.is_set():
            free_at = max(self.gate.closed_until, self._requests.free_at, self._tokens.free_at)
            if (wait := free_at - time.monotonic()) > 0:
                await self.rest(min(wait, 1))  # a reply may give tokens back in the meantime
            elif held := self.ceiling.hold(self.budget, most_read):
                return held
            elif not await self.budget.freed():
                self.stopping.set()
        raise Halted

    async def _attempt(self, request: Request, sent: Sent, attempt: int) -> Reply | CallError:
        most_read = self.tokens_in(request, sent)
        held, sent["limit"] = await self._turn(most_read)
        self._requests.take(1)
        self._tokens.take(tokens := self.tokens_in(request, sent, 3) + self._written)
        # A call of unknown cost may have been billed in full.
        sent_in_round, cost = self.gate.round, held
        self.in_flight += 1
        try:
            request = replace(request, max_tokens=sent["limit"])
            try:
                outcome = checked(await timed(self.caller, request, self.settings.timeout), sent)
            except CallError as error:
                outcome = error
            cause = outcome.cause if isinstance(outcome, CallError) else None
            self._timeouts_in_a_row = (self._timeouts_in_a_row + 1) * (cause == "timeout")
            if isinstance(outcome, Reply):
                self.gate.succeeded()
            elif outcome.action == "slow_down" or outcome.wait:
                self.gate.slow_down(sent_in_round, pause(outcome, attempt))
            if used := outcome if isinstance(outcome, Reply) else outcome.used:
                self.ceiling.learn(most_read, used)
                known = self.ceiling.cost_of(used)
                cost, self._written = held if known is None else known, used.output_tokens or 0
                self._tokens.correct((used.input_tokens or tokens) + self._written - tokens)
            elif cause not in ("timeout", "aborted"):
                cost = 0
                self._tokens.correct(-tokens)
            return outcome
        finally:
            self.in_flight -= 1
            self.budget.settle(held, cost)

    def summary(self) -> str:
        cost = f", about {dollars(self.cost)}" if self.cost else ""
        said = f"{self.model.name}: {counted(self.saved, 'new reply')} saved{cost}."
        if self.failures and not self.fault:
            causes = ", ".join(f"{n:,} {cause}" for cause, n in self.failures.most_common())
            said += (
                f"\n{counted(self.failures.total(), 'call')} failed ({causes}); "
                f"run again to retry them. The last: {self.last_error}"
            )
        return said
