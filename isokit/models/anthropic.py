"""Claude, through Anthropic's SDK."""

import re
from typing import Any

from isokit.core import InputError, Request
from isokit.models.endings import ending
from isokit.models.hosted import Hosted, Json, content, count, dig, encoded, parsed

MAX_TOKENS = 16_000  # the API requires a limit, and thinking counts towards it
# Models before 4.6 take a budget of tokens in place of an effort.
_TAKES_A_BUDGET = r"claude-(3|[a-z]+-4(?![.-][6-9]\b))"
_BUDGETS = {"low": 2048, "medium": 6000, "high": 12_000, "xhigh": 24_000, "max": 32_000}
_LEAST_BUDGET = 1024


class Anthropic(Hosted):
    def effective(self, options: Json) -> Json:
        if effort := options.pop("reasoning_effort", None):
            if effort not in _BUDGETS:
                raise InputError(
                    f'reasoning_effort: {self.model} has no "{effort}". Choose from '
                    f"{', '.join(_BUDGETS)}, or leave it out for the model's own default."
                )
            options.setdefault("thinking", {"type": "adaptive"})
            options["output_config"] = {"effort": effort} | options.get("output_config", {})
        return {"max_tokens": MAX_TOKENS} | super().effective(options)

    def start(self) -> None:
        import anthropic

        # Its default transport sends TCP keep-alives, which a long, silent call needs.
        self.client = anthropic.AsyncAnthropic(
            api_key=self.key,
            base_url=self.base_url,
            max_retries=0,
            timeout=self.timeout + 5,  # later than our own, so that every time-out reads the same
            default_headers=self.headers,
        )

    def body(self, request: Request) -> Json:
        body = super().body(request)
        config, limit = dict(body.pop("output_config", {})), body["max_tokens"]
        # A budget that the user wrote is left alone, unless this call has a lower limit.
        budget = limit != self.options["max_tokens"] and dig(body, "thinking.budget_tokens")
        if dig(body, "thinking.type") == "adaptive":
            body["thinking"] = {"display": "summarized"} | body["thinking"]
            if re.search(_TAKES_A_BUDGET, self.model):
                budget = _BUDGETS.get(config.pop("effort", None), _BUDGETS["high"])
        if budget:
            if (budget := min(budget, limit * 3 // 4)) < _LEAST_BUDGET:
                raise InputError(
                    f"{self.model} needs 1,400 tokens or more to think, and has {limit}. Raise "
                    "max_tokens, or max_cost if that is what limits it."
                )
            body["thinking"] = {"type": "enabled", "budget_tokens": budget}
        if request.system:
            body["system"] = request.system
        if request.schema:
            config["format"] = {"type": "json_schema", "schema": request.schema}
        if config:
            body["output_config"] = config
        said = content(
            request.parts,
            lambda image: {"type": "image", "source": {"type": "base64"} | encoded(image)},
        )
        return body | {"model": self.model, "messages": [{"role": "user", "content": said}]}

    async def call(self, request: Request) -> Any:
        # The typed call refuses fields that older models still take, such as temperature.
        return parsed(
            await self.client.post("/v1/messages", body=self.body(request), cast_to=bytes)
        )

    @staticmethod
    def usage(response: Any) -> Json:
        # What went into the cache, or came from it, is counted apart from the other input.
        read, cached, from_cache = (
            count(response, f"usage.{kind}input_tokens")
            for kind in ("", "cache_creation_", "cache_read_")
        )
        return {
            "input_tokens": None if read is None else read + (cached or 0) + (from_cache or 0),
            "cache_write_tokens": cached,
            "output_tokens": count(response, "usage.output_tokens"),
            "reasoning_tokens": count(response, "usage.output_tokens_details.thinking_tokens"),
        }

    @staticmethod
    def read(response: Any) -> Json:
        fields = ending(response.get("stop_reason"))
        for field, kind in ("text", "text"), ("reasoning", "thinking"):
            fields[field] = "".join(block.get(kind) or "" for block in response["content"] or [])
        if category := dig(response, "stop_details.category"):
            fields["cause"] = f"refusal_{category}"  # so that a report can tally the reasons
        return fields | {
            "served_by": response.get("model"),
            "stop_details": response.get("stop_details"),
        }
