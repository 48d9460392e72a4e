"""A job is a method or a scorer at work on one trial. The store answers its requests if it can."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from isokit.core import Model, Reply, Request, Steps, digest, plain
from isokit.loaders.images import RECIPE_VERSION
from isokit.models.endings import is_aborted
from isokit.runs.journal import Record, signature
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
            "images": [RECIPE_VERSION, max_side] if request.images else None,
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
    """In earlier releases, a sweep of prompt styles added the style to each model's name."""
    return re.sub(r" \((auto|short|long|bare)\)$", "", name)


def is_reply(call: Record) -> bool:
    """Earlier releases stored broken-off and empty replies as if they had succeeded."""
    is_empty = call.get("cause") == "empty" and not call.get("output_tokens")
    return not (call.get("error") or is_empty or is_aborted(call.get("finish_reason")))


@dataclass(eq=False)
class Job:
    """`done` gets the job and what its steps return. A reply from before `since` does not count.

    While it waits on a `request`, `key` is what the reply will be stored under. `keys` are those of
    the request alone, under the model's identity and under its former ones.
    """

    trial: Trial
    steps: Steps
    models: dict[str, Model]
    done: Callable
    max_side: int
    since: float = 0
    # The ids of the replies so far, and the keys of their requests.
    earlier: list[str] = field(default_factory=list)
    _asked: list[str] = field(default_factory=list)

    @property
    def model(self) -> Model:
        return self.models[self.request.role]

    @property
    def lead(self) -> Model:
        """The model in whose queue the job stands."""
        return self.models.get("model") or self.model

    def _set_keys(self) -> None:
        """A request that a method makes again is a new sample."""
        model, about = self.model, (self.request, self.trial.name, self.trial.repeat, self.max_side)
        keys = [reply_key(own, *about) for own in (model.identity, *model.former_identities)]
        sample = self._asked.count(keys[0]) if "model" in self.models else 0
        self._asked.append(keys[0])
        self.keys = [digest([key, sample]) if sample else key for key in keys]
        self.key = _owned_key(model, self.keys[0])

    def advance(self, reply: Reply | None, stored: StoredReplies) -> bool:
        """Go on until a call is needed (True) or the job is done (False)."""
        while True:
            if reply:
                self.earlier.append(reply.id)
            try:
                self.request = self.steps.send(reply)
            except StopIteration as end:
                self.done(self, end.value)
                return False
            reply = None  # which is what a scorer gets for a role that no model has
            if self.request.role in self.models:
                self._set_keys()
                if not (reply := stored.to(self)):
                    return True


class StoredReplies:
    """The replies that the store has for some jobs."""

    def __init__(self, store: Store, jobs: list[Job]) -> None:
        self.store, self._wanted = store, {"problem": {job.trial.name for job in jobs}}
        names: Any = {model.identity.get("model") for job in jobs for model in job.models.values()}
        if all(isinstance(name, str) for name in names):
            self._wanted = {"model": names, **self._wanted}
        self.by_key: dict[str, list[Record]] = defaultdict(list)
        self._seen: set = set()
        self.refresh()

    def refresh(self) -> None:
        """Take in what other runs have stored."""
        journal = self.store.journal
        for file in journal.files("replies", **self._wanted):
            if (state := (file, signature(file))) not in self._seen:
                self._seen.add(state)
                for call in filter(is_reply, map(json.loads, journal.lines(file))):
                    self.by_key[call["key"]].append(call)

    def _calls(self, job: Job) -> Iterator[Record]:
        model = job.model
        for key in job.keys:
            yield from self.by_key.get(own := _owned_key(model, key), ())
            if model.declared:  # what its name bought before the deployment was declared
                yield from self.by_key.get(digest([key, model.owner, ""]), ())
            if own != key and not model.variant:
                for call in self.by_key.get(key, ()):
                    if self._buyers.get(call["id"], model.owner) == model.owner:
                        yield call

    @cached_property
    def _buyers(self) -> dict[str, str]:
        """The first release left the owner out of its keys: it is who first used the reply."""
        uses = self.store.query(self.store.plans).rows(
            """SELECT unnest(list_append(earlier, reply)) AS id, model FROM any_link
            JOIN planned USING (trial) JOIN plans USING (plan) ORDER BY any_link.time DESC"""
        )
        return {use["id"]: name_without_style(use["model"]) for use in uses}

    def to(self, job: Job) -> Reply | None:
        """The latest reply to the request that the job waits on."""
        call = max(self._calls(job), key=lambda call: call["time"], default=None)
        if not call or call["time"] < job.since:
            return None
        reply, usable = from_record(Reply, call), job.request.usable
        return reply if usable is None or usable(reply) else None
