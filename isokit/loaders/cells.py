"""What cells hold, however people write it: a list, a row's question, and its options."""

import ast
import json
import re
import warnings
from contextlib import suppress
from itertools import zip_longest
from string import ascii_uppercase
from typing import Any

from isokit.core import InputError
from isokit.loaders.columns import choice_columns
from isokit.loaders.rows import Row, text_of

_ITEM = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[-+]?\d*\.?\d++\.?|None|null|nan|True|False"""
# As Python, JSON or NumPy prints one. NumPy writes no commas.
PRINTED_LIST = re.compile(rf"\[\[?(?:\s*+(?:{_ITEM})(?=[\s,\]])\s*+,?)*+\s*\]?\]", re.S)
# A backslash that no printer of lists writes, or that begins a LaTeX command.
_TYPED_BY_HAND = re.compile(
    r"(?<!\\)(?:\\\\)*\\(?:(?![\\'\"/ntr]|x[0-9a-f]{2}|[uU][0-9a-fA-F]{4})"
    r"|(?:t(?:imes|heta|ext[a-z]*|an|au|o|op|frac|ilde|riangle)|n(?:u|eq?|eg|abla|ot|otin)"
    r"|r(?:ho|ight[a-z]*|m|angle|ceil|floor))(?![a-z]))"
)


def _unquoted(item: str, is_typed_by_hand: object) -> str | None:
    if item[0] not in "'\"":
        return None if item in ("None", "null", "nan") else item
    if is_typed_by_hand:
        return item[1:-1].replace("\\" + item[0], item[0])
    with suppress(ValueError):
        return json.loads(item, strict=False)
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(item.replace("\n", "\\n"))


def items_of(value: Any) -> list[Any]:
    """A list, or a cell that holds one: in brackets, or split at |, line ends or semicolons."""
    if isinstance(value, list):
        return value[0] if len(value) == 1 and isinstance(value[0], list) else value
    if not isinstance(value, str):
        return [value]
    if PRINTED_LIST.fullmatch(text := value.strip()):
        is_typed_by_hand = _TYPED_BY_HAND.search(text)
        return [_unquoted(item, is_typed_by_hand) for item in re.findall(_ITEM, text, re.S)]
    if "|" in text:
        return re.sub(r"(?s)^\|(.*)\|$", r"\1", text).split("|")
    return re.split(r"\n\s*" if "\n" in text else ";", text)


def question_of(row: Row) -> str:
    """With the row's context and hint, which are part of what is asked."""
    return "\n".join(filter(None, map(row.text, ("context", "hint", "question"))))


def labelled_options(row: Row) -> list[tuple[str, str]]:
    """Each option's label, if it has one, and its text as written. Letters say their order."""
    labels, texts = [], row.get("choices") or row.get("options")
    if not texts:
        columns = choice_columns(row.cells)
        labels, texts = [name.upper() for name in columns], list(map(row.get, columns))
    elif isinstance(texts, dict) and "text" in texts:
        labels, texts = texts.get("label") or [], texts["text"]
    elif isinstance(texts, dict):
        labels, texts = list(texts), list(texts.values())
    elif isinstance(texts, list) and all(isinstance(option, dict) for option in texts):
        labels, texts = ([option.get(key) for option in texts] for key in ("label", "text"))
    pairs = list(zip_longest(map(text_of, labels), map(text_of, items_of(texts)), fillvalue=""))
    if ascii_uppercase.startswith("".join(sorted(label.upper() or "?" for label, _ in pairs))):
        pairs.sort()
    while pairs and not pairs[-1][1]:
        pairs.pop()
    return pairs


def options_of(row: Row) -> list[str]:
    """Without the letters in front of them, if each has its own."""
    options = [text for _, text in labelled_options(row)]
    if "" in options:
        raise InputError(
            f"option {options.index('') + 1} of the choices is empty, which would shift the "
            "letters. Close the gap."
        )
    if len(options) == 1 or len(options) > 26:
        raise InputError('"choices" needs 2 to 26 options, with | between them.')
    # With no space after it, A. may begin "A.D. 100", and a: a ratio.
    lettered = [
        re.fullmatch(
            rf"(?s)(?:[(（\[【]\s*(?i:{letter})\s*[)）\]】][.:]?|(?i:{letter})[.:)](?=\s)"
            rf"|{letter}[.:)）．：、](?![A-Z]\b))\s*(.+)",
            text,
        )
        for letter, text in zip(ascii_uppercase, options, strict=False)
    ]
    return [match[1] for match in lettered if match] if all(lettered) else options


def options_in(question: str) -> list[str]:
    """The options that a question lists on lines of their own, lettered from A."""
    lines = re.findall(r"(?m)^[ \t]*(?=\([A-Z]\)|[A-Z][.:)])\(?([A-Z]).(.*)", question)
    _, first, others = "".join(letter for letter, _ in lines).rpartition("A")
    if not (first and others and ascii_uppercase.startswith(first + others)):
        return []
    return [text.strip() or f"({letter})" for letter, text in lines[-len(first + others) :]]
