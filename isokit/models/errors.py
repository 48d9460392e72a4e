"""What a provider's error means for a run, and how long it asks us to wait."""

import re
import time
from collections.abc import Mapping
from typing import Any

from dateutil.parser import parse

from isokit.core import CallError

_SPENT = (
    "insufficient_quota|billing_not_active|spend_limit_reached|PerDay|usage limits"
    "|credit balance|prepayment credits|spend(ing)? cap"
)
# The first pattern that fits a status and its body gives the error's cause, and what helps.
_MEANINGS: dict[str, Any] = {
    "429.*(dashscope|aliyun)": ("rate_limit", "slow_down"),  # its "insufficient_quota" passes
    f"402|(400|403|429).*({_SPENT})": ("quota", "stop"),
    "403.*(moderation|flagged)|400.*content_filter": ("blocked", "skip"),
    "401|403|400.*API.key.(invalid|not valid|expired)": ("key", "stop"),
    "404|400.*(model_not_found|(invalid|not a valid|unknown) model)": ("not_found", "stop"),
    "429": ("rate_limit", "slow_down"),
    "529": ("overloaded", "slow_down"),
    "408": ("timeout", "retry"),
    "409|5": ("server_error", "retry"),
    "": ("bad_request", "skip"),
}
_ADVICE = {
    "quota": "The quota or credit is spent. Top it up. ",
    "key": "The API key was refused. Check it. To give a server at a base_url its key, set API_KEY "
    "in the environment or in .env. ",
    "not_found": "Unknown model or URL. Check both. ",
}
_NUMBER = r"\d{1,15}(?:\.\d{1,9})?"
_SPAN = f"({_NUMBER}) ?(ms|s|m|h)"
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def _seconds(text: str) -> float | None:
    """Seconds from now, given as a number, as in 6m30s, or as a moment in any usual form."""
    if spans := re.findall(_SPAN, text):
        return sum(float(number) * _UNITS[unit] for number, unit in spans)
    try:
        number = float(text) if re.fullmatch(_NUMBER, text) else parse(text).timestamp()
    except (ValueError, ArithmeticError, OSError):
        return None
    # A large number counts seconds, or milliseconds, since 1970.
    number = number / 1000 if number > 1e12 else number
    return max(0, number - time.time() if number > 1e9 or ":" in text else number)


def wait_hint(headers: Mapping[str, str], body: str) -> float | None:
    """The most direct hint that a response holds."""
    said = re.search(rf"(?:retry_?delay\W+|(?:try again|retry) (?:in|after) )((?:{_SPAN})+)", body)
    hints = headers.get("retry-after-ms", "") + "ms", headers.get("retry-after"), said and said[1]
    for hint in hints:
        if hint and (seconds := _seconds(hint)) is not None:
            return seconds
    # Every response says when each allowance is whole again. Only a spent one is a hint.
    resets = [
        seconds
        for name, value in headers.items()
        if re.search("ratelimit.*reset", name)
        and headers.get(name.replace("reset", "remaining"), "0") == "0"
        and (seconds := _seconds(value)) is not None
    ]
    return max(resets, default=None)


def http_error(status: int, body: object, headers: Mapping[str, str] = {}) -> CallError:
    """The message holds the whole body, with any key that the server quoted."""
    said = f"{status}: {body}"
    pattern = next(pattern for pattern in _MEANINGS if re.match(f"(?is){pattern}", said))
    cause, action = _MEANINGS[pattern]
    wait = wait_hint(headers, said.lower()) if action in ("retry", "slow_down") else None
    return CallError(f"{_ADVICE.get(cause, '')}HTTP {said}", action, wait, cause)
