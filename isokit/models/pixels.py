"""What an image costs with each family of models, and how large a one each takes."""

import math
import re
from collections.abc import Sequence

Size = Sequence[int]
MOST_GPT_PATCHES = 30_000
# With more images than this in one request, Claude takes no side over 2,000 pixels.
MANY_FOR_CLAUDE = 20


def is_new_gpt(name: str) -> bool:
    """From GPT-5.6 an image keeps its size, and writing a prompt to the cache costs extra."""
    return bool(re.search(r"(?i)\bgpt-(5\.([6-9]|[1-9]\d)|[6-9](?!\d))", name))


def _patches(size: Size, side: int, scale: float = 1) -> int:
    return math.prod(math.ceil(length * scale / side) for length in size)


def _gpt_tokens(name: str, size: Size) -> float:
    if is_new_gpt(name):
        return 1.2 * min(_patches(size, 32), MOST_GPT_PATCHES)
    if re.search("mini|nano", name) and "4o" not in name:
        return (2.46 if "nano" in name else 1.62) * min(_patches(size, 32), 1536)
    tokens = 85 + 170 * _patches(size, 512, min(1, 2048 / max(size), 768 / min(size)))
    return tokens * 100 / 3 if "4o-mini" in name else tokens


def image_tokens(name: str, size: Size) -> float:
    """By the name of the model. Open models mostly spend a token on a patch of 28 pixels."""
    name = name.lower()
    if re.search(r"\bgpt-\d|chatgpt|(^|/)o\d", name):
        return _gpt_tokens(name, size)
    if "claude" in name:
        is_older = re.search(r"claude-(3|[a-z]+-4(?![.-][7-9]\b))", name)
        edge, most = (1568, 1568) if is_older else (2576, 4784)
        return min(_patches(size, 28, min(1, edge / max(size))), most)
    if re.search(r"gemini-[12]", name):
        return 258 if max(size) <= 384 else 258 * _patches(size, 768)
    if "gemini" in name:
        return 1120
    return min(_patches(size, 28), 16_384)


def longest_side(name: str, size: Size, images: int) -> int:
    """Of the largest copy of an image that the model takes, as one of so many `images`."""
    side = max(size)
    if "claude" in name.lower() and images > MANY_FOR_CLAUDE:
        return min(side, 2000)
    while is_new_gpt(name) and _patches(size, 32, side / max(size)) > MOST_GPT_PATCHES:
        side = (side - 1) // 32 * 32
    return side
