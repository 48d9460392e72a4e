"""A job is a method or a scorer at work on one trial. The store answers its requests if it can."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from isokit.core import Model, Reply, Request, Steps, digest, plain
from isokit.loaders import images
from isokit.models.endings import is_aborted
from isokit.runs.journal import Record
from isokit.runs.plans import Trial, from_record
from isokit.runs.store import Store


def reply_key(identity: Any, request: Request, problem: str, repeat: int, max_side: int) -> str:
    """What a reply is stored under. Changing this would make people pay for theirs again."""
    return digest(
        {
            "model": identity,
            "system": request.system,
            "parts": plain(request.parts),
            "schema": request.schema,
            "images": [images.RECIPE_VERSION, max_side] if request.images else None,
            "problem": problem,
            "repeat": repeat,
        }
    )


def _owned_key(model: Model, key: str) -> str:
    """The key under which this model's new reply is stored: see `Model.owner`."""
    if model.owner and not model.declared:
        return digest([key, model.owner, model.variant])
    return digest([key, model.variant]) if model.variant else key


def name_without_style(name: str) -> str:
    """A sweep of prompt styles adds the style to each model's name."""
    return re.sub(r" \((auto|short|long|bare)\)$", "", name)


@dataclass(eq=False, slots=True)
class Job:
    """`done` gets the job and what its steps return. A reply from before `since` does not count."""

    trial: Trial
    steps: Steps[Any]
    models: Mapping[str, Model]
    done: Callable[[Job, Any], None]
    max_side: int
    since: float = 0
    # The request that it waits on, and those before it with their replies.
    request: Request = field(init=False)
    request_key: str = ""
    earlier: tuple[tuple[Request, Reply], ...] = ()

    @property
    def model(self) -> Model:
        return self.models[self.request.role]

    @property
    def lead(self) -> Model:
        """The model in whose queue the job stands."""
        return self.models.get("model") or self.model

    @property
    def key(self) -> str:
        return _owned_key(self.model, self.request_key)

    def key_for(self, identity: Any) -> str:
        """A request that a method makes again is a new sample."""
        request, trial = self.request, self.trial
        key = reply_key(identity, request, trial.name, trial.repeat, self.max_side)
        sample = sum(
            (before.system, before.schema, before.parts)
            == (request.system, request.schema, request.parts)
            and self.models[before.role].identity == self.model.identity
            for before, _ in (self.earlier if "model" in self.models else ())
        )
        return digest([key, sample]) if sample else key

    def possible_keys(self) -> Iterator[str]:
        """Those under which this release or an earlier one may have sent its request."""
        for key in (self.request_key, *map(self.key_for, self.model.former_identities)):
            yield from (_owned_key(self.model, key), key)

    def advance(self, reply: Reply | None, stored: StoredReplies) -> bool:
        """Go on until a call is needed (True) or the job is done (False)."""
        while True:
            if reply:
                self.earlier += ((self.request, reply),)
            try:
                self.request = self.steps.send(reply)
            except StopIteration as end:
                self.done(self, end.value)
                self.earlier = ()  # a long run keeps its finished jobs
                return False
            reply = None
            if self.request.role in self.models:
                self.request_key = self.key_for(self.model.identity)
                if (reply := stored.to(self, stored.since)) is None:
                    return True


def is_reply(call: Record) -> bool:
    """Earlier releases stored broken-off and empty replies as if they had succeeded."""
    is_empty = call.get("cause") == "empty" and not call.get("output_tokens")
    return not (call.get("error") or is_empty or is_aborted(call.get("finish_reason")))


class StoredReplies:
    """The replies that the store has for some jobs, by key. Those before `since` are passed over."""

    def __init__(self, store: Store, jobs: Sequence[Job], ask_again: bool = False) -> None:
        self.store, self._wanted = store, {"problem": {job.trial.name for job in jobs}}
        names = {model.identity.get("model") for job in jobs for model in job.models.values()}
        if all(isinstance(name, str) for name in names):
            self._wanted["model"] = names  # type: ignore[assignment]
        self.refresh()
        self.since = store.journal.now() if ask_again else 0

    def refresh(self) -> None:
        """Take in what other runs have stored."""
        self.calls = [*filter(is_reply, self.store.journal.read("replies", **self._wanted))]
        self._by_key: dict[str, list[Record]] = defaultdict(list)
        for call in self.calls:
            self._by_key[call["key"]].append(call)

    def add(self, key: str, reply: Reply) -> None:
        self._by_key[key].append(vars(reply) | {"time": self.store.journal.now()})

    def _candidates(self, job: Job) -> Iterator[Record]:
        model = job.model
        for key in (job.request_key, *map(job.key_for, model.former_identities)):
            yield from reversed(self._by_key.get(own := _owned_key(model, key), ()))
            if model.declared:  # what its name bought before the deployment was declared
                yield from reversed(self._by_key.get(digest([key, model.owner, ""]), ()))
            if own != key and not model.variant:
                for call in reversed(self._by_key.get(key, ())):
                    if self._buyers.get(call["id"], model.owner) == model.owner:
                        yield call

    @cached_property
    def _buyers(self) -> dict[str, str]:
        """The first release left the owner out of its keys. That is the name that used a reply."""
        uses = self.store.query(self.store.plans, narrow=False).rows(
            """SELECT unnest(list_append(earlier, reply)) AS id, model, any_link.time FROM any_link
            JOIN planned USING (trial) JOIN plan ON number = plan ORDER BY any_link.time DESC"""
        )
        return {use["id"]: name_without_style(use["model"]) for use in uses}

    def to(self, job: Job, since: float = 0) -> Reply | None:
        """The latest reply to the request that the job waits on."""
        since, usable = max(since, job.since), job.request.usable
        call = next((call for call in self._candidates(job) if call["time"] >= since), None)
        reply = call and from_record(Reply, call)
        return reply if reply and (usable is None or usable(reply)) else None
