"""The providers' batch APIs, behind one shape."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from isokit.core import CallError, InputError, Model, Request
from isokit.models.errors import http_error
from isokit.models.hosted import Hosted, Json, Outcome, count, dig, parsed
from isokit.models.keys import cleaned
from isokit.models.openai import OpenAI

CLOCK_SKEW = 600  # between this machine and the provider, in seconds
_QUEUE_IS_FULL = "(?i)token_limit_exceeded|enqueued.?token"
# Anthropic's words, and Gemini's codes, for a request that would fail again.
_BAD_REQUEST = r"invalid_request|too_large|'code': (3|9|400)\b"
_CHAT = "/v1/chat/completions"


@dataclass(frozen=True)
class Ended:
    """What came of each request, by its key. `rest` is what became of those that are not there."""

    outcomes: dict[str, Outcome]
    rest: CallError


def _failure(result: Json) -> CallError:
    return http_error(400 if re.search(_BAD_REQUEST, str(result)) else 500, result)


def _unanswered(state: str, why: object = None) -> CallError:
    """A cancelled batch is not wanted again, and a failed one would fail again."""
    message = f"The batch ended as {state}, with no reply to this. {why or ''}"
    if re.search(_QUEUE_IS_FULL, message):
        return CallError(message, cause="queue")
    if (error := http_error(400, message)).action == "stop":
        return error
    if state in ("failed", "cancelled"):
        return CallError(message, cause=f"batch_{state}")
    return CallError(message, "retry", cause="expired")


def read_batch_line(line: Json, secrets: Sequence[str] = ()) -> Outcome:
    """The reply or the failure in a line of OpenAI's Batch output."""
    if state := re.search("cancelled|expired", str(dig(line, "error.code"))):
        return _unanswered(state[0])
    body = dig(line, "response.body") or line  # vLLM puts an error beside the response
    status = count(line, "response.status_code") or 200
    return cleaned(OpenAI.outcome(body) if status == 200 else http_error(status, body), secrets)


class BatchApi:
    """Calls are made inside `model.calling()`. A subclass has these:

    `most_requests` and `most_bytes` are the limits of one batch.
    `item(key, request)` gives a request as a batch holds it, and its size in bytes.
    `find(name, size, since, known)` gives the id of a batch whose receipt was lost, if it arrived.
    `poll(id_, keys)` gives what came of a batch, or None while it runs.

    A full queue is a CallError with the cause `queue`, from `submit` or as the `rest` of `poll`.
    """

    most_requests: int
    most_bytes: int
    item: Any
    find: Any
    poll: Any
    _create: Any

    def __init__(self, model: Any) -> None:
        self.model = model

    async def submit(self, name: str, items: Sequence) -> str:
        """Sends a batch, and returns the provider's id."""
        try:
            async with self.model.calling():
                return await self._create(name, items)
        except CallError as error:
            # Only OpenAI has words for it. The others answer as they do to any throttle.
            if error.cause == "rate_limit" or re.search(_QUEUE_IS_FULL, str(error)):
                error.cause, error.action = "queue", "skip"
            raise

    def _ended(self, outcomes: Json, rest: CallError) -> Ended:
        secrets = self.model.secrets
        return Ended({k: cleaned(v, secrets) for k, v in outcomes.items()}, cleaned(rest, secrets))


class OpenAIBatches(BatchApi):
    most_requests, most_bytes = 50_000, 200_000_000

    def item(self, key: str, request: Request) -> tuple[Any, int]:
        """The item is a line of OpenAI's Batch input. Making it needs no key and no `start`."""
        line = {"custom_id": key, "method": "POST", "url": _CHAT, "body": self.model.body(request)}
        data = json.dumps(line).encode() + b"\n"
        return data, len(data)

    async def _create(self, name: str, items: Sequence) -> str:
        client = self.model.client
        file = await client.files.create(file=(f"{name}.jsonl", b"".join(items)), purpose="batch")
        batch = await client.batches.create(
            input_file_id=file.id,
            endpoint=_CHAT,
            completion_window="24h",
            metadata={"isokit": name},
        )
        return batch.id

    async def find(self, name: str, *_: Any) -> str | None:
        batches = self.model.client.batches.list(limit=100)
        return await anext((b.id async for b in batches if dig(b.metadata, "isokit") == name), None)

    async def poll(self, id_: str, keys: Sequence[str]) -> Ended | None:
        client = self.model.client
        batch = await client.batches.retrieve(id_)
        if batch.status not in ("completed", "failed", "expired", "cancelled"):
            return None
        outcomes = {}
        for file in filter(None, (batch.error_file_id, batch.output_file_id)):
            lines = (await client.files.content(file)).content.splitlines()
            for line in map(parsed, filter(bytes.strip, lines)):
                outcomes[line["custom_id"]] = read_batch_line(line, self.model.secrets)
        return self._ended(outcomes, _unanswered(batch.status, batch.errors))


class AnthropicBatches(BatchApi):
    most_requests, most_bytes = 100_000, 255_000_000

    def item(self, key: str, request: Request) -> tuple[Any, int]:
        item = {"custom_id": key, "params": self.model.body(request)}
        return item, len(json.dumps(item)) + 1

    async def _create(self, name: str, items: Sequence) -> str:
        return (await self.model.client.messages.batches.create(requests=items)).id

    async def find(self, name: str, size: int, since: float, known: Collection) -> str | None:
        """These batches have no names. One that fits but is not ours answers none of our keys."""
        async for batch in self.model.client.messages.batches.list(limit=100):
            if batch.created_at.timestamp() < since - CLOCK_SKEW:  # the newest come first
                break
            if batch.id not in known and sum(batch.request_counts.to_dict().values()) == size:
                return batch.id
        return None

    async def poll(self, id_: str, keys: Sequence[str]) -> Ended | None:
        batches = self.model.client.messages.batches
        if (await batches.retrieve(id_)).processing_status != "ended":
            return None
        outcomes, state = {}, "expired"
        async for line in await batches.results(id_):
            result = line.result.to_dict(warnings=False)
            if "message" in result:
                outcomes[line.custom_id] = self.model.outcome(result["message"])
            elif "error" in result:
                outcomes[line.custom_id] = _failure(result)
            elif result["type"] == "canceled":
                state = "cancelled"
        return self._ended(outcomes, _unanswered(state))


class GeminiBatches(BatchApi):
    """Requests go inline, which the SDK converts for us. A file would need its wire format."""

    most_requests, most_bytes = 50_000, 19_000_000

    def item(self, key: str, request: Request) -> tuple[Any, int]:
        item = self.model.body(request) | {"metadata": {"key": key}}
        return item, len(json.dumps(item, default=str)) + 100

    async def _create(self, name: str, items: Sequence) -> str:
        batch = await self.model.client.batches.create(
            model=self.model.model, src=list(items), config={"display_name": name}
        )
        return batch.name

    async def find(self, name: str, *_: Any) -> str | None:
        batches = await self.model.client.batches.list(config={"page_size": 100})
        return await anext((b.name async for b in batches if b.display_name == name), None)

    async def poll(self, id_: str, keys: Sequence[str]) -> Ended | None:
        # The SDK's types would drop some of this JSON, and refuse some.
        job = parsed((await self.model.http.get(id_)).raise_for_status().content)
        state = str(dig(job, "metadata.state")).rpartition("_")[2].lower()
        if state not in ("succeeded", "failed", "cancelled", "expired"):
            return None
        output = dig(job, "metadata.output") or job.get("response")
        outcomes = {}
        for place, line in enumerate(dig(output, "inlinedResponses.inlinedResponses") or []):
            # Their order is not to be trusted. One with no key is kept, and not scored.
            keyless = keys[0] if len(keys) == 1 else f"{id_}, response {place}"
            outcome = self.model.outcome(line["response"]) if "response" in line else _failure(line)
            outcomes[dig(line, "metadata.key") or keyless] = outcome
        if outcomes.keys() - keys:
            message = "The batch's responses have no keys, so none is scored. Turn batch off."
            return self._ended(outcomes, CallError(message, "stop", cause="batch_unmatched"))
        return self._ended(outcomes, _unanswered(state, job.get("error")))


_APIS = {
    "openai": OpenAIBatches,
    "server": OpenAIBatches,
    "anthropic": AnthropicBatches,
    "gemini": GeminiBatches,
}


def batch_api(model: Model) -> BatchApi | None:
    """None for a model that has none."""
    if not (api := _APIS.get(model.provider if isinstance(model, Hosted) else "")):
        return None
    if dig(model.identity, "options.extra_body"):
        raise InputError("batch: Gemini's batch API takes no extra_body. Remove one of them.")
    return api(model)
