"""What calls cost: by a price that the user set, or by the offline list of genai-prices."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any

from isokit.core import Model
from isokit.models import catalog

# US dollars for a call's input and output tokens, when it is not in a batch.
Price = Callable[[float, float], float]
Prices = Mapping[str, Mapping[Any, float]]  # the parameter `prices`
BATCH_SHARE = 0.5
_LISTS = {
    "openai": "openai",
    "anthropic": "anthropic",
    "gemini": "google",
    "gemini-legacy": "google",
}


def own_price(rates: Mapping[str, float]) -> Price:
    """From dollars for a million tokens."""
    return lambda read, written: (read * rates["input"] + written * rates["output"]) / 1e6


def _listed(provider: str, name: str) -> Price | None:
    from genai_prices import Usage, calc_price

    @functools.lru_cache(1024)
    def price(read: float, written: float) -> float:
        usage = Usage(input_tokens=round(read), output_tokens=round(written))
        return float(calc_price(usage, name, provider_id=provider).total_price)

    try:
        price(1, 1)
    except LookupError:
        return None
    return price


def price_of(model: Model, prices: Prices) -> Price | None:
    """None if it is unknown. `prices` may name the model as tables do, or as its provider does."""
    provider, name = model.identity.get("provider"), str(model.identity.get("model"))
    if rates := prices.get(model.name) or prices.get(name):
        return own_price(rates)
    if provider == "local":
        return own_price({"input": 0, "output": 0})
    # A gateway resells a closed model at about its list price. Open weights have no such price.
    if provider == "server" and not re.search("oss|gemma", name, re.I):
        provider = catalog.provider_of(name)
    return _listed(_LISTS[provider], name) if provider in _LISTS else None


def dollars(amount: float) -> str:
    """To the cent, unless that would show a small cost as none."""
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.6f}".rstrip("0")
