"""What the hosted models share: identity, limits, the time-out, and keeping secrets out of text."""

import asyncio
import base64
import contextlib
import os
import re
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from isokit.core import CallError, Image, InputError, Model, Part, Reply, Request
from isokit.files import loads
from isokit.models import keys, limits
from isokit.models.catalog import Route
from isokit.models.endings import ACCOUNT_DISABLED, is_aborted
from isokit.models.errors import http_error

Json = dict[str, Any]
Outcome = Reply | CallError


def dig(value: Any, path: str) -> Any:
    """The value at a path such as `choices.0.message` in JSON, or None."""
    for step in path.split("."):
        try:
            value = value[int(step) if step.isdigit() else step]
        except (TypeError, LookupError):
            return None
    return value


def count(value: Any, path: str) -> int | None:
    """The whole number at a path in JSON, if that is what the server sent."""
    found = dig(value, path)
    return found if type(found) is int and found >= 0 else None


def parsed(body: bytes) -> Any:
    """A response's JSON. A byte that is not UTF-8 must not cost the whole reply."""
    return loads(body.decode("utf-8-sig", "replace"))


def encoded(image: Image) -> Json:
    """An image's media type, and its data in base64."""
    data = image.load()
    kind = "image/png" if data.startswith(b"\x89PNG") else "image/jpeg"
    return {"media_type": kind, "data": base64.b64encode(data).decode()}


def content(parts: Sequence[Part], image_block: Callable) -> list[Json]:
    """A message's blocks. Only the form of an image differs between chat protocols."""
    return [
        {"type": "text", "text": part} if isinstance(part, str) else image_block(part)
        for part in parts
    ]


class Hosted(Model):
    """A model behind an SDK. A subclass makes the `client` in `start`, and has these:

    `call(request)` returns the JSON of one response. `usage(response)` gives the fields of a Reply
    that say what it cost, and never raises. `read(response)` gives the other fields.

    Only the options as `effective` gives them are in a reply's key. How they are then spelt for a
    model, and what only asks to see more of a reply, can change at no cost to anyone.
    """

    has_timeout = first_call_alone = True
    limit_name = "max_tokens"
    client: Any
    call: Any
    usage: Any
    read: Any

    def __init__(
        self, route: Route, options: Json, deployment: str | None, timeout: float, need_key: bool
    ) -> None:
        self.name = self.model = route.model
        self.provider, self.base_url, self.timeout = route.provider, route.base_url, timeout
        self._needed_by: Any = need_key and self.model
        self.key = keys.secret(route.keys, self.provider != "server" and self._needed_by)
        self.secrets = [self.key]
        for maker in "OPENAI", "ANTHROPIC":  # their SDKs send these headers unasked
            self.secrets += re.findall(r"[\w-]+", os.getenv(f"{maker}_CUSTOM_HEADERS", ""))
        options = self.effective(keys.map_header_values(options, self._header_value))
        # `make_model` takes the headers' values out of this.
        self.identity = {
            "provider": self.provider,
            "deployment": deployment or (self.base_url or "").rstrip("/"),
            "model": self.model,
            "options": options,
        }
        self.headers: Json = {}
        self.options: Json = {}
        for name, value in options.items():
            if name in ("model", "messages", "stream", "n"):
                raise InputError(f'options: isokit sets "{name}" itself. Remove it.')
            if keys.names_headers(name):
                self.headers |= {header: str(value[header]) for header in value}
            else:
                self.options[name] = value
        self.body(Request([]))  # an option that does not fit is refused before any call

    def _header_value(self, value: Any) -> Any:
        """The value with each `${NAME}` filled in. From now on it is one of the `secrets`."""
        if isinstance(value, str):
            value = keys.filled_in(value, self._needed_by)
            # A server may quote a part alone, such as the token after "Bearer".
            self.secrets += [value, *re.findall(r"[\w-]+", value)]
        return value

    def effective(self, options: Json) -> Json:
        """What a reply's key holds: the options, with isokit's in the provider's own terms."""
        return options.pop("extra_body", {}) | options

    def body(self, request: Request) -> Json:
        """What is sent. Here it is the options, with one limit under the provider's name for it."""
        if not (limit := limits.limit_to_send(self, request)):
            return dict(self.options)
        others = {name: value for name, value in self.options.items() if name not in limits.NAMES}
        return others | {self.limit_name: limit}

    async def close(self) -> None:
        await self.client.close()

    async def ask(self, request: Request) -> Reply:
        async with self.calling():
            if isinstance(outcome := self.outcome(await self.call(request)), CallError):
                raise outcome
        return keys.cleaned(outcome, self.secrets)

    @classmethod
    def outcome(cls, response: Any) -> Outcome:
        """What a response that came as a success holds. A failure has what it was billed for."""
        # A server that does not count tokens may send zeros, and they do not make a call free.
        usage = cls.usage(response)
        usage = usage if any(usage.values()) else {}
        try:
            reply = Reply(**usage, **cls.read(response))
        except (AttributeError, TypeError, LookupError, ValueError):
            code = count(response, "error.code") or count(response, "choices.0.error.code")
            error = http_error(min(code or 502, 599), f"No reply in the response. {response}")
            error.cause, error.used = "error_in_200", Reply(**usage) if usage else None
            return error
        if str(reply.finish_reason).lower() == ACCOUNT_DISABLED:
            message = f"The provider has limited this account ({reply.finish_reason})."
            return CallError(message, "stop", None, "account", Reply(**usage))
        return CallError.aborted(reply) if is_aborted(reply.finish_reason) else reply

    @contextlib.asynccontextmanager
    async def calling(self) -> AsyncIterator[None]:
        """Whatever goes wrong inside, or takes too long, is a CallError with no secret in it."""
        try:
            # An SDK's own time-out is for each read, so a server that trickles would never end.
            async with asyncio.timeout(self.timeout):
                yield
        except Exception as error:
            raise keys.cleaned(self._meaning(error), self.secrets) from None

    def _meaning(self, error: Any) -> CallError:
        place = f" at {self.base_url}" if self.base_url else ""
        if isinstance(error, CallError):
            return error
        if isinstance(error, InputError):
            return CallError(str(error), "stop")
        if isinstance(error, TimeoutError):
            return CallError.timed_out(self.timeout)
        if (response := getattr(error, "response", None)) is not None:
            return http_error(response.status_code, response.text + place, response.headers)
        cause = "error_in_200" if isinstance(error, ValueError) else "connection"
        while error.__cause__:  # the SDKs' own names call a refused connection a time-out
            error = error.__cause__
        return CallError(f"{type(error).__name__}{place}: {error}", "retry", cause=cause)
