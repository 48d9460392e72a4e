"""What calls cost, from the offline price list of genai-prices."""

from __future__ import annotations

from collections.abc import Sequence

from isokit.core import Model, Reply

_PROVIDERS = {"openai": "openai", "anthropic": "anthropic", "gemini": "google"}


def cost(model: Model, replies: Sequence[Reply]) -> float | None:
    """US dollars at list price. None if the price or a token count is unknown."""
    provider = _PROVIDERS.get(str(model.identity.get("provider")))
    if not provider or model.identity["deployment"] or any(not r.input_tokens for r in replies):
        return None
    from genai_prices import Usage, calc_price

    usages = (Usage(input_tokens=r.input_tokens, output_tokens=r.output_tokens) for r in replies)
    try:
        name = model.identity["model"]
        return float(sum(calc_price(u, name, provider_id=provider).total_price for u in usages))
    except LookupError:
        return None
