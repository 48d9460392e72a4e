"""OpenAI, and any server that speaks its chat-completions protocol."""

import math
import os
import re
from typing import Any

from pydantic_core import to_json

from isokit.core import CallError, Image, Reply, Request
from isokit.models.endings import ending
from isokit.models.hosted import Hosted, Json, content, count, dig, encoded, parsed
from isokit.models.keys import is_openais

_OLD_NAME, _NEW_NAME = "max_tokens", "max_completion_tokens"
_NAME_REFUSED = f"(?is)(?=.*{_NEW_NAME}).*(unsupported|not (supported|permitted)|unknown|unrecog)"
_TELEMETRY = ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")


def _image(image: Image) -> Json:
    url = "data:{media_type};base64,{data}".format_map(encoded(image))
    return {"type": "image_url", "image_url": {"url": url}}


def _text(said: Any) -> str:
    if isinstance(said, list):  # some servers answer in parts
        return "".join(dig(part, "text") or "" for part in said)
    return str(said or "")


class OpenAI(Hosted):
    def effective(self, options: Json) -> Json:
        is_own = self.provider == "openai"
        if is_own and _OLD_NAME in options:
            options[_NEW_NAME] = options.pop(_OLD_NAME)
        options = super().effective(options)
        is_openai_or_azure = re.search(r"openai\.com|\.azure\.|/openai/v1/?$", str(self.base_url))
        if is_own or is_openai_or_azure or _NEW_NAME in options:
            self.limit_name = _NEW_NAME
        return options

    def start(self) -> None:
        import openai

        # Headers are much of the SDK's work, and these only describe this machine.
        unwanted = [f"X-Stainless-{name}" for name in _TELEMETRY]
        if not is_openais(self.base_url):  # the SDK takes these from the environment for any URL
            custom = re.findall(r"(?m)^\s*(.+?)\s*:", os.getenv("OPENAI_CUSTOM_HEADERS", ""))
            unwanted += ["OpenAI-Organization", "OpenAI-Project", *custom]
            self.headers = {"Authorization": f"Bearer {self.key}"} | self.headers
        self.client = openai.AsyncOpenAI(
            api_key=self.key,
            base_url=self.base_url,
            max_retries=0,
            timeout=openai.Timeout(None, connect=15),
            http_client=openai.DefaultAioHttpClient(),  # about half the CPU of the default one
            default_headers=dict.fromkeys(unwanted, openai.omit) | self.headers,  # type: ignore[arg-type]
        )
        self._url = str(self.client.base_url.join("chat/completions"))

    def body(self, request: Request) -> Json:
        system = [{"role": "system", "content": request.system}] if request.system else []
        said = content(request.parts, _image) if request.images else request.text
        messages = [*system, {"role": "user", "content": said}]
        body = {"model": self.model, "messages": messages} | super().body(request)
        if request.schema:
            schema = {"name": "answer", "schema": request.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    async def ask(self, request: Request) -> Reply:
        """A server that refuses one name of the limit gets the other, from then on."""
        other = _NEW_NAME if self.limit_name == _OLD_NAME else _OLD_NAME
        try:
            return await super().ask(request)
        except CallError as error:
            if error.cause != "bad_request" or not re.match(_NAME_REFUSED, str(error)):
                raise
        self.limit_name = other
        return await super().ask(request)

    async def call(self, request: Request) -> Any:
        # The typed call would walk every message to check it, and costs more than the request.
        # The SDK's own encoder takes twice as long over an image.
        return parsed(
            await self.client.post(self._url, content=to_json(self.body(request)), cast_to=bytes)
        )

    @staticmethod
    def usage(response: Any) -> Json:
        read, written, total = (
            count(response, f"usage.{kind}_tokens") for kind in ("prompt", "completion", "total")
        )
        thought = count(response, "usage.completion_tokens_details.reasoning_tokens")
        # Some servers count thinking only in the total.
        if total and read is not None and (hidden := total - read - (written or 0)) > 0:
            thought, written = thought or hidden, total - read
        costs = [dig(response, "usage.cost")]
        if dig(response, "usage.is_byok"):  # with one's own key, OpenRouter's cost is only its fee
            costs.append(dig(response, "usage.cost_details.upstream_inference_cost"))
        is_stated = all(type(cost) in (int, float) and 0 <= cost < math.inf for cost in costs)
        return {
            "input_tokens": read,
            "output_tokens": written,
            "reasoning_tokens": thought,
            "cache_write_tokens": count(response, "usage.prompt_tokens_details.cache_write_tokens"),
            "cost": float(sum(costs)) if is_stated else None,
        }

    @staticmethod
    def read(response: Any) -> Json:
        message = dig(response, "choices.0.message")
        reason = dig(response, "choices.0.finish_reason")
        if reason == "error":  # the response has the error's code, which says what helps
            raise ValueError
        refusal = message.get("refusal")
        return ending("refusal" if refusal else reason) | {
            "text": _text(message.get("content") or refusal),
            "reasoning": _text(message.get("reasoning") or message.get("reasoning_content")),
            "served_by": response.get("model"),
        }
