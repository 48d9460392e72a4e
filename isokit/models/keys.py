"""API keys and headers' values: from the environment or `.env`, and out of all that is saved."""

import io
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from dotenv import dotenv_values

from isokit.core import CallError, InputError
from isokit.files import MAX_SETTINGS_BYTES, decode


def environment() -> dict[str, str]:
    """The environment, over the `.env` of the working folder. Empty values count as unset."""
    file = Path(".env")
    # The notice of a doubtful encoding is dropped, since it might quote a key.
    text = decode(file, MAX_SETTINGS_BYTES)[0] if file.is_file() else ""
    text = re.sub(r"(?im)^[ \t]*(set[ \t]+|\$env:)", "", re.sub("[“”‘’]", '"', text))
    saved = dotenv_values(stream=io.StringIO(text), interpolate=False)
    pairs = [*((name.upper(), value) for name, value in saved.items()), *os.environ.items()]
    return {name: value.strip() for name, value in pairs if value and value.strip()}


def secret(names: Sequence[str], needed_by: str | Literal[False]) -> str:
    """The first of these variables that is set. With none, a placeholder, unless it is needed."""
    variables = environment()
    for name in names:
        if value := variables.get(name) or variables.get(name.upper()):  # `.env` takes any case
            if not (value.isascii() and value.isprintable()):
                raise InputError(f"{name} holds characters that no API key has. Paste it again.")
            return value
    if needed_by:
        raise InputError(f"{needed_by} needs a key. Set {names[0]} in the environment or in .env.")
    return "none"


def is_openais(url: str | None) -> bool:
    """Whether OpenAI's key, and the rest of its settings in the environment, may go to a URL."""
    if not url or re.match(r"https://(\w+\.)?api\.openai\.com(/|$)", url):
        return True
    return url.rstrip("/") == environment().get("OPENAI_BASE_URL", "").rstrip("/")


def names_headers(name: object) -> bool:
    """Whether an option holds headers, as `extra_headers` and `http_options.headers` do."""
    return str(name).lower().endswith("headers")


def map_header_values(value: Any, change: Callable, in_headers: bool = False) -> Any:
    """A copy of options, or of any parameters, with `change` applied to each header's value."""
    if isinstance(value, dict):
        return {
            name: map_header_values(item, change, in_headers or names_headers(name))
            for name, item in value.items()
        }
    if isinstance(value, list):
        return [map_header_values(item, change, in_headers) for item in value]
    return change(value) if in_headers else value


def filled_in(value: Any, needed_by: str | Literal[False] = False) -> Any:
    """A header's value, with each `${NAME}` as that variable has it."""
    if not isinstance(value, str):
        return value
    return re.sub(r"\$\{(\w+)}", lambda name: secret([name[1]], needed_by), value)


def without_header_values(options: Any) -> Any:
    """A copy that may be saved: it has the headers' names, and None for their values."""
    return map_header_values(options, lambda _: None)


def cleaned(outcome: Any, secrets: Sequence[str]) -> Any:
    """A Reply or a CallError as it may be saved: with no secret, and with a short message."""

    def clean(text: str, shortest: int) -> str:
        for each in secrets:
            if len(each) >= shortest:
                text = text.replace(each, "[API key]")
        return text

    # Servers quote a refused key back. A very short one is a placeholder, and a common word.
    if isinstance(outcome, CallError):
        outcome.args = (clean(str(outcome), 8)[:1200],)
        return outcome
    # A reply's own words must not be taken for one, such as "not-needed". A real key is longer.
    return replace(outcome, text=clean(outcome.text, 16), reasoning=clean(outcome.reasoning, 16))
