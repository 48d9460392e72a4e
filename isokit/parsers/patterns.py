"""Regular expressions that can be laid out on several lines, and still read as English."""

import functools
import re

_LAYOUT = re.compile(r"(?:  # .*)?\n\s*(?:(\|) )?| (\|) ")
_GROUP = re.compile(r"(\\.|\[(?:\\.|[^]\\])+\]|\(\?)|\(")


@functools.lru_cache(1000)
def pattern(source: str) -> re.Pattern[str]:
    """Compile an expression that ignores case, and in which only named groups capture.

    A space is a space. Only layout is dropped: a line break with its indentation, a comment
    that follows two spaces, and the spaces in ` | `.
    """
    source = _GROUP.sub(lambda found: found[1] or "(?:", _LAYOUT.sub(r"\1\2", source))
    return re.compile(source, re.IGNORECASE)
