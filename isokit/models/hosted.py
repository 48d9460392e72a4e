"""What the hosted models share: identity, time-outs and the meaning of an HTTP error."""

from __future__ import annotations

import base64
import email.utils
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from isokit.core import CallError, Finish, Image, InputError, Model, Reply, Request
from isokit.models.keys import without_keys

_SPENT = re.compile(
    r"insufficient_quota|billing_not_active|enforced_spend_limit_reached|PerDay|usage limits"
    r"|credit balance"
)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key not valid")
_REFUSALS = {
    *("content_filter", "refusal", "safety", "recitation", "blocklist", "prohibited_content"),
    *("spii", "image_safety", "image_prohibited_content", "model_armor", "blocked"),
}


def finish_of(reason: str | None) -> Finish:
    """Any provider's finish reason in our terms. An unknown one is taken as complete."""
    word = str(reason).lower()
    if word in ("length", "max_tokens", "model_context_window_exceeded", "continuation"):
        return "truncated"
    return "refused" if word in _REFUSALS else "complete"


def media_type(image: Image) -> str:
    return "image/png" if image.load().startswith(b"\x89PNG") else "image/jpeg"


def encoded(image: Image) -> str:
    return base64.b64encode(image.load()).decode()


def _wait(headers: Mapping[str, str], body: str) -> float | None:
    if delay := re.search(r"retry_?[dD]elay\W+(\d+(\.\d+)?)s", body):
        return float(delay[1])
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) / per_second
    date = email.utils.parsedate_tz(headers.get("retry-after", ""))
    return max(0, email.utils.mktime_tz(date) - time.time()) if date else None


class Hosted(Model):
    """A model behind an SDK. Subclasses make the `client` and one `call`."""

    reserved: tuple[str, ...] = ("model", "messages", "stream", "n")

    def __init__(
        self,
        provider: str,
        model: str,
        options: dict[str, Any],
        base_url: str | None,
        deployment: str | None,
        key: str,
        timeout: float,
    ) -> None:
        self.name = self.model = model
        self.provider, self.base_url, self.timeout = provider, base_url, timeout
        self._key = key
        self.options = self.effective(dict(options))
        for name in set(self.reserved) & self.options.keys():
            raise InputError(f'options: isokit sets "{name}" itself. Remove it.')
        self.identity = {
            "provider": provider,
            "deployment": deployment or (base_url or "").rstrip("/"),
            "model": model,
            "options": self.options,
        }
        self.client: Any = None

    def effective(self, options: dict[str, Any]) -> dict[str, Any]:
        """The fields to send, with isokit's common options in the provider's own terms."""
        return {**options.pop("extra_body", {}), **options}

    async def call(self, request: Request) -> Reply:
        raise NotImplementedError

    async def ask(self, request: Request) -> Reply:
        try:
            reply = await self.call(request)
        except CallError:
            raise
        except Exception as error:
            status = getattr(error, "status_code", None) or getattr(error, "code", None)
            headers = getattr(getattr(error, "response", None), "headers", None) or {}
            if isinstance(status, int):
                # An SDK's message can leave out the fields that say whether a quota is spent.
                fields = getattr(error, "body", None) or getattr(error, "details", None) or ""
                body = str(error) if str(fields) in str(error) else f"{error} {fields}"
                raise self.http_error(int(status), body, headers) from None
            # A dropped connection, a time-out or a body that is not the protocol's.
            place = f" at {self.base_url}" if self.base_url else ""
            message = without_keys(f"{type(error).__name__}{place}: {error}", [self._key])
            raise CallError(message[:1000], "retry") from None
        return replace(reply, text=without_keys(reply.text, [self._key] * (len(self._key) >= 16)))

    def http_error(self, status: int, body: str, headers: Mapping[str, str]) -> CallError:
        message = f"HTTP {status}: {without_keys(body, [self._key])[:1000]}"
        # DashScope says insufficient_quota for a passing throttle.
        throttle = status == 429 and re.search("dashscope|aliyun", f"{self.base_url} {body}")
        if status == 402 or (status in (400, 403, 429) and _SPENT.search(body) and not throttle):
            return CallError(f"The quota or credit is spent. Top it up. {message}", "stop")
        if status == 403 and re.search("moderation|flagged", body, re.I):
            return CallError(message, "skip")
        if status in (401, 403) or (status == 400 and _BAD_KEY.search(body)):
            return CallError(f"The API key was refused. Check it. {message}", "stop")
        if status == 404:
            return CallError(f"Unknown model or URL. Check both. {message}", "stop")
        if status in (429, 529):
            return CallError(message, "slow_down", _wait(headers, body))
        if status in (408, 409) or status >= 500:
            return CallError(message, "retry", _wait(headers, body))
        return CallError(message, "skip")
