"""Gemini, through google-genai or through the unsupported google-generativeai."""

import re
import warnings
from typing import Any

from isokit.core import InputError, Request
from isokit.files import loads
from isokit.models.endings import ending
from isokit.models.hosted import Hosted, Json, count, dig, encoded
from isokit.models.threads import in_thread

# Gemini 2.5 takes a budget of tokens in place of a level.
_BUDGETS = {"none": 0, "minimal": 512, "low": 1024, "medium": 8192, "high": 24_576, "xhigh": 24_576}
# The models that are known to refuse a level.
_LACKS = {
    "none": r"(?!gemini-2\.5-flash)",
    "minimal": r"gemini-3(.*-pro|\.[7-9]-flash(?!-lite))",
    "xhigh": "gemini-3",
}
_THINKS_UNASKED = r"gemini-([3-9]|2\.5-(pro|flash(?!-lite)))"


def _part(part: Any) -> Json:
    if isinstance(part, str):
        return {"text": part}
    kind, data = encoded(part).values()
    return {"inline_data": {"mime_type": kind, "data": data}}


class _Google(Hosted):
    """Whichever SDK makes the call, the API's own JSON is what is read."""

    limit_name = "max_output_tokens"

    def effective(self, options: Json) -> Json:
        if "max_tokens" in options:
            options[self.limit_name] = options.pop("max_tokens")
        if self.provider == "gemini" and (effort := options.pop("reasoning_effort", None)):
            options.setdefault("thinking_config", {"thinking_level": str(effort).upper()})
        return options

    def body(self, request: Request) -> Json:
        config = super().body(request)
        if request.schema:
            config["response_mime_type"] = "application/json"
        contents = [{"role": "user", "parts": list(map(_part, request.parts))}]
        return {"contents": contents, "config": config}

    @staticmethod
    def usage(response: Any) -> Json:
        read, said, thought = (
            count(response, f"usageMetadata.{kind}TokenCount")
            for kind in ("prompt", "candidates", "thoughts")
        )
        written = (said or 0) + (thought or 0)  # the API leaves out a count of 0
        return {"input_tokens": read, "output_tokens": written, "reasoning_tokens": thought}

    @staticmethod
    def read(response: Any) -> Json:
        if dig(response, "promptFeedback.blockReason"):
            return ending("BLOCKED")
        candidate = response["candidates"][0]
        fields = {"text": "", "reasoning": "", "served_by": response.get("modelVersion")}
        for part in dig(candidate, "content.parts") or []:
            fields["reasoning" if part.get("thought") else "text"] += part.get("text") or ""
        return fields | ending(candidate.get("finishReason"))


class Gemini(_Google):
    def start(self) -> None:
        import httpx2
        from google import genai
        from pydantic import ValidationError

        try:
            genai.types.GenerateContentConfig(**self.body(Request([]))["config"])
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                f'options: "{".".join(map(str, fault["loc"]))}" does not fit Gemini '
                f"({fault['msg']}). Put a field that the SDK does not know under extra_body."
            ) from None
        extra_body = self.options.get("extra_body")
        # There they would win over a call's own limit, and be left out of its price.
        if re.search("(?i)output_?tokens|candidate_?count|service_?tier", str(extra_body)):
            raise InputError(
                "options: give max_tokens, candidate_count and service_tier outside extra_body."
            )
        address = self.base_url or "https://generativelanguage.googleapis.com"
        # Aliases and previews are not in the stable API.
        version = "v1beta" if re.search("-(latest|preview|exp)", self.model) else "v1"
        # Left to itself the SDK takes aiohttp, and on that path it retries behind our back.
        self.http = httpx2.AsyncClient(
            base_url=f"{address.rstrip('/')}/{version}",
            headers={"x-goog-api-key": self.key}
            | self.headers
            | (dig(self.options, "http_options.headers") or {}),
            timeout=None,
            limits=httpx2.Limits(max_connections=None),
        )
        options = genai.types.HttpOptions(
            base_url=address,
            api_version=version,
            timeout=int(self.timeout + 5) * 1000,  # it also tells the server how long it has
            extra_body=extra_body,
            httpx_async_client=self.http,
        )
        self.client = genai.Client(api_key=self.key, vertexai=False, http_options=options).aio

    async def close(self) -> None:
        await self.http.aclose()

    def _thinking(self, config: Json) -> Json:
        if level := str(config.get("thinking_level") or "").lower():
            known = [name for name in _BUDGETS if not re.match(_LACKS.get(name, "$"), self.model)]
            if level not in known:
                raise InputError(
                    f'reasoning_effort: {self.model} has no "{level}". '
                    f"Choose from {', '.join(known)}."
                )
            if self.model.startswith("gemini-2.5"):
                config = config | {"thinking_level": None, "thinking_budget": _BUDGETS[level]}
        if config.get("thinking_budget") == 0:
            return config
        return {"include_thoughts": True} | config

    def body(self, request: Request) -> Json:
        body = super().body(request)
        config = body["config"]
        config.pop("extra_body", None)
        if "thinking_config" in config or re.match(_THINKS_UNASKED, self.model):
            config["thinking_config"] = self._thinking(dict(config.get("thinking_config", {})))
        if request.system:
            config["system_instruction"] = request.system
        if request.schema:
            config["response_json_schema"] = request.schema
        # With these, one call is one request. Each request that the SDK added to go on with a long
        # reply would be billed for all the text so far, and lost if a later one failed.
        config["automatic_continuation"], config["should_return_http_response"] = False, True
        config["automatic_function_calling"] = {"disable": True}
        return body

    async def call(self, request: Request) -> Any:
        response = await self.client.models.generate_content(model=self.model, **self.body(request))
        return loads(response.sdk_http_response.body)


class LegacyGemini(_Google):
    """This SDK has no reasoning controls and no JSON Schema: it is asked for plain JSON."""

    def start(self) -> None:
        with warnings.catch_warnings(action="ignore"):  # its notice that support has ended
            import google.generativeai as legacy

        try:
            legacy.protos.GenerationConfig(self.options)
        except (TypeError, ValueError) as error:
            raise InputError(f"options: {error}. Use gemini/{self.model} for these.") from None
        endpoint = {"api_endpoint": self.base_url and self.base_url.rstrip("/")}
        legacy.configure(api_key=self.key, transport="rest", client_options=endpoint)
        self.client = legacy

    async def close(self) -> None:
        """This SDK keeps its connections to itself."""

    async def call(self, request: Request) -> Any:
        from google.protobuf.json_format import MessageToDict

        contents, config = self.body(request).values()
        model = self.client.GenerativeModel(
            self.model, generation_config=config, system_instruction=request.system or None
        )
        once = {"timeout": self.timeout + 5, "retry": None, "metadata": self.headers.items()}
        try:
            response = await in_thread(
                lambda: model.generate_content(contents, request_options=once)._result
            )
        except UnicodeDecodeError as error:  # it holds the body, which is paid for
            response = self.client.protos.GenerateContentResponse.from_json(
                error.object.decode(errors="replace"), ignore_unknown_fields=True
            )
        return MessageToDict(response._pb)
