"""The types that every part of isokit shares."""

from __future__ import annotations

import difflib
import hashlib
import itertools
import json
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

Status = Literal["answered", "no_answer", "truncated", "refused", "failed", "unjudged"]
Finish = Literal["complete", "truncated", "refused"]
# The variant of an ordinary trial, and the view that shows a whole question as a picture.
PLAIN, PAGE = "plain", "page"
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), default=str)


class Stop(Exception):
    """An expected stop. The message is all that the user needs, so no traceback is shown."""

    def _render_traceback_(self) -> list[str]:
        return [f"{type(self).__name__}: {self}"]


class InputError(Stop, ValueError):
    """Bad input, found before any call. The message says what, where and how to fix it."""


class RunStopped(Stop):
    """Further calls cannot succeed: a refused key, an unknown model, a spent quota."""


def suggest(name: object, known: Iterable[str]) -> str:
    """The end of an error message: the nearest known name, or else all of them."""
    known = list(known)
    near = difflib.get_close_matches(str(name).lower(), known, n=1)
    return f'Did you mean "{near[0]}"?' if near else f"Choose from: {', '.join(known)}."


def counted(number: int, noun: str) -> str:
    """Such as `1 reply` or `1,200 replies`."""
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def listed(items: Iterable[object]) -> str:
    """Such as `a, b and c`, each once."""
    names = list(dict.fromkeys(map(str, items)))
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def digest(value: Any) -> str:
    """SHA-256 of bytes, or of a JSON value in canonical form. Stored keys depend on it."""
    if not isinstance(value, bytes):
        value = _CANONICAL.encode(value).encode()
    return hashlib.sha256(value).hexdigest()


@dataclass(frozen=True, slots=True)
class Image:
    """A picture, loaded only when it is sent.

    `id` is the digest of its bytes or, for one that is drawn or downloaded, of its recipe.
    Those two are made once and then kept in the store. `rerender`, where the problem can be
    drawn, gives the same problem in a named rendering.
    """

    id: str
    load: Callable[[], bytes] = field(compare=False, repr=False)
    origin: Literal["file", "drawn", "url"] = "file"
    rerender: Callable[[str], Image] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def from_bytes(cls, data: bytes) -> Image:
        """Of an image file's content."""
        return cls(digest(data), lambda: data)


Part = str | Image


def plain(parts: Iterable[Part]) -> list[Any]:
    """Parts as JSON values, each image by its id."""
    return [part if isinstance(part, str) else {"image": part.id} for part in parts]


def modality(parts: Sequence[Part]) -> str:
    """`image`, `text`, `both` or `none`."""
    kinds = {"text" if isinstance(part, str) else "image" for part in parts}
    return "both" if len(kinds) == 2 else next(iter(kinds), "none")


@dataclass(frozen=True, slots=True)
class Problem:
    """A question, its named views (each an ordered list of parts) and its true answer.

    `kind` is a kind of `read_answer`. With `options`, the truth is one of them. `facts` are
    JSON values that prompts and scorers can use. `meta` becomes columns of the results, and no
    model sees it. `by_view` has, for each view, the fields in which the views differ.
    """

    id: str
    question: str
    truth: Any
    views: Mapping[str, Sequence[Part]] = field(default_factory=dict)
    kind: str = "text"
    options: Sequence[str] = ()
    facts: Mapping[str, Any] = field(default_factory=dict)
    meta: Mapping[str, Any] = field(default_factory=dict)
    by_view: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def in_view(self, *views: str) -> Problem:
        """The problem as the last of these views poses it."""
        own = [self.by_view[view] for view in views if view in self.by_view]
        return replace(self, **own[-1]) if own else self


@dataclass(frozen=True)
class Task:
    """Problems in order. The first text view of its problems is the task's default one.

    `notices` are said once, by the run and by the report. `caveats` are said by every table and
    figure, since one may travel alone. Each has a kind: `generated` marks made-up problems.
    `rows` are the problems' positions in the whole task, if they are not simply its first.
    `origin` is the file or the repository that it was read from, whatever that held at the time.
    """

    name: str
    problems: Sequence[Problem]
    benchmark: str = "custom"
    domain: str = "Custom"
    source: Mapping[str, Any] = field(default_factory=dict)
    notices: Sequence[str] = ()
    caveats: Mapping[str, str] = field(default_factory=dict)
    rows: Sequence[int] = ()
    origin: str = ""

    @cached_property
    def memo(self) -> dict[str, Any]:
        """For a method to keep what it works out once about the whole task."""
        return {}

    @cached_property
    def by_row(self) -> dict[int, Problem]:
        return dict(zip(self.rows or itertools.count(), self.problems, strict=False))


@dataclass(frozen=True)
class Reply:
    """What one call returned. With an `error` the call failed, and there is no text.

    `images` holds, for each image of the request, its `file` in the store, its upright `size`
    and the size at which it was `sent`. `output_tokens` include `reasoning_tokens`. `cost` is in
    US dollars. `cause` is one word for why a call failed, or why its reply is not a whole one,
    and `stop_details` are a provider's own words on that. `input_tokens` include
    `cache_write_tokens`.
    """

    text: str = ""
    finish: Finish = "complete"
    finish_reason: str | None = None
    reasoning: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    served_by: str | None = None
    error: str | None = None
    images: Sequence[Mapping[str, Any]] = ()
    id: str = ""
    reasoning_tokens: int | None = None
    seconds: float | None = None
    cost: float | None = None
    batch: bool = False
    cause: str | None = None
    cache_write_tokens: int | None = None
    stop_details: Mapping[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Request:
    """One message to the model under test, the second model, the judge or the reader.

    A stored reply that fails `usable` stays in the store, and the next run asks again.
    `max_tokens` is a limit for this one call, which is in no reply's key.
    """

    parts: Sequence[Part]
    system: str = ""
    schema: Mapping[str, Any] | None = None
    role: Literal["model", "second", "judge", "reader", "playground"] = "model"
    usable: Callable[[Reply], bool] | None = field(default=None, compare=False, repr=False)
    max_tokens: int | None = None

    @property
    def text(self) -> str:
        """The prompt, without its images."""
        return "\n".join(part for part in self.parts if isinstance(part, str))

    @property
    def images(self) -> list[Image]:
        """In order. `load()` gives the bytes of each."""
        return [part for part in self.parts if isinstance(part, Image)]


@dataclass(frozen=True)
class Verdict:
    """The score of one reply, and how it was reached. A score that is not known is None."""

    score: float | None
    answer: Any = None
    status: Status = "answered"
    decided_by: Literal["rule", "model", "person", "log"] | None = "rule"
    rule: str = ""
    span: Sequence[int] | None = None
    details: Mapping[str, Any] = field(default_factory=dict)

    def unjudged(self, why: str) -> Verdict:
        """The same reading, with no score."""
        return replace(self, score=None, status="unjudged", decided_by=None, rule=why)

    def after(self, reply: Reply) -> Verdict:
        """A reply that was cut off or blocked says so, unless its answer only awaits a judge."""
        if reply.finish == "complete" or (self.score is None and self.answer is not None):
            return self
        return replace(self, status=reply.finish)


T = TypeVar("T")
# Methods and scorers never call a model. They yield requests and are sent replies, or None
# when the run has no model in the role that they ask for.
Steps = Generator[Request, Reply | None, T]


class CallError(Exception):
    """A call failed. `action` says what helps; `wait` is the server's own hint in seconds.

    `used` has the tokens and the cost of a call that was billed all the same.
    """

    def __init__(
        self,
        message: str,
        action: Literal["retry", "slow_down", "skip", "stop"] = "skip",
        wait: float | None = None,
        cause: str = "error",
        used: Reply | None = None,
    ) -> None:
        super().__init__(message)
        self.action, self.wait, self.cause, self.used = action, wait, cause, used

    @classmethod
    def timed_out(cls, seconds: float) -> CallError:
        message = f"No reply within {seconds:g} s. If the model needs longer, raise timeout."
        return cls(message, "retry", cause="timeout")

    @classmethod
    def aborted(cls, reply: Reply) -> CallError:
        message = f'The server broke the reply off, with the finish reason "{reply.finish_reason}".'
        return cls(message, "retry", cause="aborted", used=replace(reply, text="", reasoning=""))

    def __reduce__(self) -> tuple[Any, ...]:  # it crosses from a cluster's workers
        return CallError, (str(self), self.action, self.wait, self.cause, self.used)


class Model:
    """Something that answers requests.

    `name` labels it in tables. `identity` is all that decides its replies, apart from the
    request: it is stored, and goes into each reply's key, so it never holds an API key.
    """

    name: str
    identity: Mapping[str, Any]
    # A function or a server cannot say which weights are behind it. So the `owner` of its replies
    # is its name, unless a deployment is `declared`. `variant` sums up a function's state.
    owner: str = ""
    variant: str = ""
    declared = False
    # The identities that earlier releases gave it. Their replies are this model's too.
    former_identities: Sequence[Mapping[str, Any]] = ()
    # Whether calls go one at a time until one has succeeded, so that a wrong key costs one call.
    first_call_alone = True
    most_in_flight: int | None = None
    # Whether `ask` gives up by itself. If not, the runner ends it after `timeout`.
    has_timeout = False
    # Parameters that differ for this model, such as its `concurrency`.
    own_settings: Mapping[str, Any] = {}
    # What a run says of it before its first call.
    note = ""
    # Columns of its results, such as a checkpoint's step. They are in no key.
    tags: Mapping[str, Any] = {}
    # Makes this model anew on a cluster's worker. Without it the model itself is sent there.
    recipe: Callable[[], Model] | None = None

    def start(self) -> None:
        """Get ready, before the run's first call. Raises InputError if that is impossible."""

    async def ask(self, request: Request) -> Reply:
        """Make one call, with no retry. Raises CallError."""
        raise NotImplementedError

    async def close(self) -> None:
        """Release what `start` took."""
