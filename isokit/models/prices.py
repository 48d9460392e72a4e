"""What calls cost: by a price that the user set, or by the offline list of genai-prices."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any

from isokit.core import Model
from isokit.models import catalog

# US dollars for a call outside a batch, from the tokens read, the tokens written and, optionally,
# the part of those read that was written to the provider's cache.
Price = Callable[..., float]
Prices = Mapping[str, Mapping[Any, float]]  # the parameter `prices`
BATCH_SHARE = 0.5
CACHE_WRITE_EXTRA = 0.25


def own_price(rates: Mapping[str, float]) -> Price:
    """From dollars for a million tokens."""
    return lambda read, written, cached=0: (
        ((read + CACHE_WRITE_EXTRA * cached) * rates["input"] + written * rates["output"]) / 1e6
    )


def _listed(provider: str, name: str, **context: Any) -> Price | None:
    from genai_prices import Usage, calc_price

    @functools.lru_cache(1024)
    def price(read: float, written: float, cached: float = 0) -> float:
        usage = Usage(
            input_tokens=read, output_tokens=written, cache_write_tokens=min(cached, read)
        )
        found = calc_price(usage, name, provider_id=provider, price_context=context)
        return float(found.total_price)

    try:
        price(1, 1)
    except LookupError:
        return None
    return price


def states_its_cost(model: Model) -> bool:
    """Whether each reply is known to say what it cost."""
    return "openrouter" in str(getattr(model, "base_url", "")).lower()


def price_of(model: Model, prices: Prices) -> Price | None:
    """None if it is unknown. `prices` may name the model as tables do, or as its provider does.

    A listed price is that of the service tier or the speed that the model's options ask for.
    """
    provider, name = model.identity.get("provider"), str(model.identity.get("model"))
    if rates := prices.get(model.name) or prices.get(name):
        return own_price(rates)
    if provider == "local":
        return own_price({"input": 0, "output": 0})
    if states_its_cost(model) and (price := _listed("openrouter", name)):
        return price
    # A gateway resells a closed model at about its list price. Open weights have no such price.
    if provider == "server" and not re.search("(?i)oss|gemma", name):
        name = re.sub("^(openai|anthropic|google)/", "", name)
        provider = catalog.provider_of(name)
    if provider not in catalog.KEYS:
        return None
    options = model.identity.get("options", {})
    tier = str(options.get("service_tier") or options.get("serviceTier")).lower()
    speed = options.get("speed")
    standard = _listed(provider, name)
    chosen = _listed(provider, name, service_tier=tier, speed=speed)
    # Where the list has no price for a faster tier, it gives the standard one. Double is usual.
    if standard and chosen and re.search("priority|fast", f"{tier} {speed}"):
        return chosen if chosen(1, 1) > standard(1, 1) else lambda *tokens: 2 * standard(*tokens)
    return chosen


def dollars(amount: float) -> str:
    """To the cent, unless that would show a small cost as none."""
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.6f}".rstrip("0")
