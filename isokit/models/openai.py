"""OpenAI, and any server that speaks its chat-completions protocol."""

from __future__ import annotations

from typing import Any

from isokit.core import CallError, Reply, Request
from isokit.models.hosted import Hosted, encoded, finish_of, media_type


def _text(content: Any) -> str:
    if isinstance(content, list):  # some servers answer in parts
        return "".join(part.get("text", "") for part in content if isinstance(part, dict))
    return "" if content is None else str(content)


class OpenAI(Hosted):
    def effective(self, options: dict[str, Any]) -> dict[str, Any]:
        if self.provider == "openai" and "max_tokens" in options:
            options["max_completion_tokens"] = options.pop("max_tokens")
        return super().effective(options)

    def start(self) -> None:
        import openai

        self.client = openai.AsyncOpenAI(
            api_key=self._key, base_url=self.base_url, max_retries=0, timeout=self.timeout
        )

    async def close(self) -> None:
        await self.client.close()

    async def call(self, request: Request) -> Reply:
        content: Any = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {
                "type": "image_url",
                "image_url": {"url": f"data:{media_type(part)};base64,{encoded(part)}"},
            }
            for part in request.parts
        ]
        system = [{"role": "system", "content": request.system}] if request.system else []
        user = {"role": "user", "content": content if request.images else request.text}
        body = {"model": self.model, "messages": [*system, user], **self.options}
        if request.schema:
            schema = {"name": "answer", "schema": request.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        # The typed call would walk every message to check it, and costs more than the request.
        answer = await self.client.post("/chat/completions", body=body, cast_to=object)
        return self._reply(answer)

    def _reply(self, answer: Any) -> Reply:
        choice = (answer.get("choices") or [{}])[0] if isinstance(answer, dict) else {}
        message, reason = choice.get("message"), choice.get("finish_reason")
        if not isinstance(message, dict) or reason == "error":  # an error inside HTTP 200
            error = choice.get("error") or (answer.get("error") if isinstance(answer, dict) else 0)
            code = error.get("code") if isinstance(error, dict) else None
            failure = self.http_error(code if isinstance(code, int) else 502, str(answer), {})
            raise CallError(f"No reply in the response. {failure}", failure.action, failure.wait)
        usage = answer.get("usage") or {}
        return Reply(
            text=_text(message.get("content")) or _text(message.get("refusal")),
            finish="refused" if message.get("refusal") else finish_of(reason),
            finish_reason=reason,
            reasoning=_text(message.get("reasoning") or message.get("reasoning_content")),
            input_tokens=usage.get("prompt_tokens"),
            output_tokens=usage.get("completion_tokens"),
            served_by=answer.get("model"),
        )
