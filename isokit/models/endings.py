"""What the providers' finish reasons mean. They are compared in lower case."""

from typing import Any

from isokit.core import Finish

ACCOUNT_DISABLED = "pup_limited_disabled"
_COMPLETE = {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete"}
_CUT_OFF = {
    "length",
    "max_tokens",
    "model_length",
    "model_context_window_exceeded",
    "continuation",
    "repetition",
}
_BLOCKED = {
    "content_filter",
    "safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
    "image_safety",
    "image_prohibited_content",
    "model_armor",
    "blocked",
    "language",
    "escalation",
}
# The server's doing and not the model's, so the text is no evidence about the model.
_ABORTED = {
    "abort",
    "aborted",
    "cancelled",
    "canceled",
    "error",
    "network_error",
    "timeout",
    "insufficient_system_resource",
    "malformed_response",
    "other",
    ACCOUNT_DISABLED,
}


def is_aborted(reason: object) -> bool:
    return str(reason).lower() in _ABORTED


def is_doubtful(reason: object) -> bool:
    """Whether a reply that is scored as a whole one may not be. Some servers give no reason."""
    return bool(reason) and str(reason).lower() not in _COMPLETE and finish_of(reason) == "complete"


def finish_of(reason: object) -> Finish:
    word = str(reason).lower()
    if word in _CUT_OFF:
        return "truncated"
    return "refused" if word == "refusal" or word in _BLOCKED else "complete"


def ending(reason: str | None) -> dict[str, Any]:
    """A Reply's fields for a finish reason. A filter's block is not the model's own refusal."""
    cause = "blocked" if str(reason).lower() in _BLOCKED else None
    return {"finish_reason": reason, "finish": finish_of(reason), "cause": cause}
