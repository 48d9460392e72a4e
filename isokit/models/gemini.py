"""Gemini, through google-genai or through the unsupported google-generativeai."""

from __future__ import annotations

import warnings
from typing import Any

from isokit.core import CallError, InputError, Reply, Request
from isokit.models.hosted import Hosted, finish_of, media_type
from isokit.models.threads import in_thread


def _parts(request: Request) -> list[dict[str, Any]]:
    return [
        {"text": part}
        if isinstance(part, str)
        else {"inline_data": {"mime_type": media_type(part), "data": part.load()}}
        for part in request.parts
    ]


def _reply(response: Any) -> Reply:
    """Both SDKs give a response this shape."""
    candidate = response.candidates[0] if response.candidates else None
    if candidate is None and not getattr(response.prompt_feedback, "block_reason", None):
        raise CallError("No reply in the response.", "retry")
    reason = getattr(candidate.finish_reason, "name", None) if candidate else "BLOCKED"
    parts = getattr(getattr(candidate, "content", None), "parts", None) or []
    texts = [(bool(getattr(part, "thought", False)), part.text or "") for part in parts]
    usage = response.usage_metadata
    output = [
        getattr(usage, f"{kind}_token_count", None) or 0 for kind in ("candidates", "thoughts")
    ]
    return Reply(
        text="".join(text for thought, text in texts if not thought),
        finish=finish_of(reason),
        finish_reason=reason,
        reasoning="".join(text for thought, text in texts if thought),
        input_tokens=getattr(usage, "prompt_token_count", None),
        output_tokens=sum(output) if usage else None,
        served_by=getattr(response, "model_version", None) or None,
    )


def _capped(options: dict[str, Any]) -> dict[str, Any]:
    if "max_tokens" in options:
        options["max_output_tokens"] = options.pop("max_tokens")
    return options


class Gemini(Hosted):
    def effective(self, options: dict[str, Any]) -> dict[str, Any]:
        if effort := options.pop("reasoning_effort", None):
            options.setdefault("thinking_config", {"thinking_level": str(effort).upper()})
        return _capped(options)

    def _config(self, **more: Any) -> Any:
        from google.genai import types

        options = {name: value for name, value in self.options.items() if name != "extra_body"}
        no_tools = types.AutomaticFunctionCallingConfig(disable=True)
        return types.GenerateContentConfig(**options | more, automatic_function_calling=no_tools)

    def start(self) -> None:
        from google import genai
        from pydantic import ValidationError

        try:
            self._config()
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                f'options: "{".".join(map(str, fault["loc"]))}" does not fit Gemini '
                f"({fault['msg']}). Put a field that the SDK does not know under extra_body."
            ) from None
        http = genai.types.HttpOptions(
            base_url=self.base_url,
            timeout=int(self.timeout * 1000),
            extra_body=self.options.get("extra_body"),
        )
        self.client = genai.Client(api_key=self._key, vertexai=False, http_options=http)

    async def close(self) -> None:
        await self.client.aio.aclose()

    async def call(self, request: Request) -> Reply:
        more: dict[str, Any] = {"system_instruction": request.system} if request.system else {}
        if request.schema:
            more |= {
                "response_mime_type": "application/json",
                "response_json_schema": request.schema,
            }
        contents = [{"role": "user", "parts": _parts(request)}]
        return _reply(
            await self.client.aio.models.generate_content(
                model=self.model, contents=contents, config=self._config(**more)
            )
        )


class LegacyGemini(Hosted):
    """This SDK has no reasoning controls and no JSON Schema: it is asked for plain JSON."""

    def effective(self, options: dict[str, Any]) -> dict[str, Any]:
        return _capped(options)

    def start(self) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its notice that support has ended
            import google.generativeai as legacy

        try:
            legacy.protos.GenerationConfig(**self.options)
        except (TypeError, ValueError) as error:
            raise InputError(f"options: {error}. Use gemini/{self.model} for these.") from None
        endpoint = {"api_endpoint": self.base_url.rstrip("/")} if self.base_url else None
        legacy.configure(api_key=self._key, transport="rest", client_options=endpoint)
        self.client = legacy

    async def call(self, request: Request) -> Reply:
        config = self.options | (
            {"response_mime_type": "application/json"} if request.schema else {}
        )
        model = self.client.GenerativeModel(
            self.model, generation_config=config, system_instruction=request.system or None
        )
        contents = [{"role": "user", "parts": _parts(request)}]
        once = {"timeout": self.timeout, "retry": None}
        return _reply(
            await in_thread(lambda: model.generate_content(contents, request_options=once))
        )
