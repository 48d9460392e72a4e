"""Read a judge model's true or false. Strict, since a misread verdict changes a score unseen."""

import re

from isokit.parsers import cues
from isokit.parsers.markup import plain, without_thinking
from isokit.parsers.patterns import pattern
from isokit.parsers.reading import only

_WORD = "((?P<false>false|not true|untrue|incorrect|not correct)|true|correct)"
_PUNCTUATION = r"([^\w!~¬]|_)*+"  # any that neither negates nor strikes out
_LABEL = "((the|my|final) ){0,2}(verdict|answer|judge?ment|result|grade|output|decision)"
_ALONE = pattern(
    rf"""{_PUNCTUATION}({_LABEL}(["']? ?[:=-]| is:?){_PUNCTUATION})?{_WORD}[^\w?,]*+"""
)
_ENDS_ON = pattern(rf"\b{_WORD}\W{{0,9}}$")
_JSON_FIELD = re.compile(r'(?<!\\)"verdict" ?: ?"?(true|false)"? ?[,}]', re.IGNORECASE)


def _alone(line: str) -> bool | None:
    found = _ALONE.fullmatch(plain(line))
    return not found["false"] if found else None


def read_verdict(reply: str) -> bool | None:
    """The verdict that stands alone on the first or last line, or in a JSON object.

    None when there is none, or when the reply also gives the other. A sentence that merely
    contains "true" is no verdict.
    """
    text = re.sub("```(?!true|false)[a-z]*+", "", without_thinking(reply or "") or "")
    whole = " ".join(text.split())
    if whole.startswith("{") and whole.endswith("}") and (fields := _JSON_FIELD.findall(whole)):
        return only(field.lower() == "true" for field in fields)
    lines = [line for line in text.splitlines() if re.search(r"\w", line)]
    verdict = only(found for line in set(lines) if (found := _alone(line)) is not None)
    if verdict is None or _alone(lines[-1]) is not None:
        return verdict
    if _alone(lines[0]) is None:
        return None
    # A verdict given first holds only if the explanation does not turn against it.
    ending = _ENDS_ON.search(whole[-50:])
    turns = any(cues.REVERSES.search(line) for line in lines[1:])
    return None if turns or (ending and bool(ending["false"]) == verdict) else verdict
