"""All that isokit knows about model names: defaults, providers and habits."""

import re
from dataclasses import dataclass

# tests/models/test_models.py checks the hosted ones against the installed SDKs' lists.
DEFAULTS = {"openai": "gpt-6.2-sol", "anthropic": "claude-opus-5-5", "gemini": "gemini-3.8-flash"}
DEFAULT_MODEL = DEFAULTS["openai"]
DEFAULT_PARSER = "gpt-6-luna"
QUICKSTART_MODEL = "local/HuggingFaceTB/SmolVLM-256M-Instruct"

KEYS = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "gemini-legacy": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "local": (),
}
BASE_URLS = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "gemini": "GOOGLE_GEMINI_BASE_URL",
    "gemini-legacy": "GOOGLE_GEMINI_BASE_URL",
}
_BARE = {"openai": r"gpt-|chatgpt-|ft:|o\d", "anthropic": r"claude-", "gemini": r"gemini-|gemma-"}


@dataclass(frozen=True)
class Route:
    """Where a model's calls go, and the variables that may hold its key."""

    provider: str
    model: str
    base_url: str | None
    keys: tuple[str, ...]
    replicas: tuple[str, ...] = ()


def split(model: str) -> tuple[str | None, str]:
    """`provider/name` as its two parts. A name with no such prefix has the provider None."""
    prefix, slash, name = model.partition("/")
    return (prefix.lower(), name) if slash and prefix.lower() in KEYS else (None, model)


def provider_of(name: str) -> str | None:
    return next((p for p, start in _BARE.items() if re.match(start, name, re.I)), None)


def is_tiny(name: str) -> bool:
    """Whether the model needs the bare prompt style."""
    return bool(re.search(r"smolvlm2?-(256|500)m", name, re.I))


def style_for(name: str, style: str) -> str:
    """The prompt style that the parameter `prompt_style` means for this model."""
    return style if style != "auto" else "bare" if is_tiny(name) else "short"
