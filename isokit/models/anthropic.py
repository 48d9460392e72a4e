"""Claude, through Anthropic's SDK."""

from __future__ import annotations

from typing import Any

from isokit.core import Reply, Request
from isokit.models.hosted import Hosted, encoded, finish_of, media_type

MAX_TOKENS = 16_000  # the API requires a cap, and thinking counts towards it


class Anthropic(Hosted):
    def effective(self, options: dict[str, Any]) -> dict[str, Any]:
        if effort := options.pop("reasoning_effort", None):
            options.setdefault("thinking", {"type": "adaptive"})
            options["output_config"] = {"effort": effort, **options.get("output_config", {})}
        return {"max_tokens": MAX_TOKENS, **super().effective(options)}

    def start(self) -> None:
        import anthropic

        self.client = anthropic.AsyncAnthropic(
            api_key=self._key, base_url=self.base_url, max_retries=0
        )

    async def close(self) -> None:
        await self.client.close()

    async def call(self, request: Request) -> Reply:
        content = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {
                "type": "image",
                "source": {"type": "base64", "media_type": media_type(part), "data": encoded(part)},
            }
            for part in request.parts
        ]
        # As extra_body, fields that the SDK has dropped (temperature) still reach older models.
        extra = {**self.options, **({"system": request.system} if request.system else {})}
        if request.schema:
            form = {"type": "json_schema", "schema": request.schema}
            extra["output_config"] = {**extra.get("output_config", {}), "format": form}
        message = await self.client.messages.create(
            model=self.model,
            max_tokens=extra.pop("max_tokens"),
            messages=[{"role": "user", "content": content}],
            extra_body=extra,
            timeout=self.timeout,  # without one, the SDK refuses a large max_tokens
        )
        return Reply(
            text="".join(block.text for block in message.content if block.type == "text"),
            finish=finish_of(message.stop_reason),
            finish_reason=message.stop_reason,
            reasoning="".join(b.thinking for b in message.content if b.type == "thinking"),
            input_tokens=getattr(message.usage, "input_tokens", None),
            output_tokens=getattr(message.usage, "output_tokens", None),
            served_by=message.model,
        )
