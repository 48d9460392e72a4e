"""How many tokens a call may write, reasoning included."""

import math

from isokit.core import Model, Request

NAMES = (
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxOutputTokens",
    "max_new_tokens",
)
# With these, one call writes several replies. Each is paid for, and the first is kept.
_COUNTS = ("n", "best_of", "candidate_count", "candidateCount")


def _numbers(model: Model, names: tuple) -> list[float]:
    values = map(model.identity.get("options", {}).get, names)
    return [value for value in values if isinstance(value, int | float) and value > 0]


def reply_limit(model: Model) -> float:
    """The most tokens that one call can write under the model's own options, or inf."""
    return min(_numbers(model, NAMES), default=math.inf) * math.prod(_numbers(model, _COUNTS))


def limit_to_send(model: Model, request: Request) -> int | None:
    """The limit on each reply that keeps a call within the request's limit and the model's own."""
    limit = min(reply_limit(model), request.max_tokens or math.inf)
    if limit == math.inf:
        return None
    return int(limit / math.prod(_numbers(model, _COUNTS))) or 1
