"""A row's true answer, and its kind."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from string import ascii_uppercase
from typing import Any

from isokit.core import InputError, suggest
from isokit.loaders.cells import PRINTED_LIST, items_of, labelled_options, options_of
from isokit.loaders.rows import Row, WholeFloat, text_of
from isokit.parsers import as_number, normalise

KINDS = ("choice", "multi_choice", "boolean", "number", "expression", "text")
BOOLEANS = {"yes": True, "true": True, "no": False, "false": False}
_NO_VALUE = r"(?i:n/?a|<na>|null|none|=.+|\\N|[-–—?.]+|tb[dc])"
_PLACEHOLDER = (
    rf"(?i){_NO_VALUE}|-1|-100|nan|x{{3,}}|\W*(hidden|withheld|redacted|masked|private|unknown"
    r"|unlabell?ed|placeholder|dummy|todo|not.(available|given|provided|public|released))?\W*"
)
_FORMULA_ERROR = r"#(N/A|NV|[A-Z/0_]{3,12}[!?])|#{3,}|Err:\d{3}"
# A whole number of which a float, or Excel, has kept only the first digits.
_ROUNDED = r"(?i)-?\d\.\d{12,16}e\+?(1[6-9]|[2-9]\d)"
# Not finite, or negative as accountants write it.
_NEARLY_A_NUMBER = (
    r"(?i)[-+]?(nan|inf)|[$€£]? ?\( ?[$€£]? ?\d+(,\d{3})*(\.\d+)? ?\)|[$€£]?\d[\d.,]* ?[-−]"
)


def _by_letter(text: str, options: list[str]) -> str | None:
    """The option that `B`, `(b)` or `B. its text` names."""
    found = re.fullmatch(r"(?s)\(?([A-Za-z])[.):]?(?:(?<=[.):])\s+(.+))?", text)
    if not found or (place := ascii_uppercase.index(found[1].upper())) >= len(options):
        return None
    fits = not found[2] or normalise(options[place]) == normalise(found[2])
    return options[place] if fits else None


def _by_text(text: str, options: list[str]) -> str | None:
    if text in options:
        return text
    alike = {option for option in options if normalise(option) == normalise(text)}
    return alike.pop() if len(alike) == 1 else None


def _could_be_position(text: str, options: list[str]) -> bool:
    return text in map(str, range(len(options) + 1))


def _final_answer(label: str) -> str:
    """What a worked solution ends in: the words after GSM8K's ####, or MATH's last box."""
    if found := re.fullmatch(r"(?s).*####\s*([^#\n]+)|.*\\boxed (\w+)[^\\]*", label):
        return found[1] or found[2]
    if found := re.fullmatch(r"(?s).*\\(?:boxed|fbox) ?\{(.*)", label):
        depth = 1
        for brace in re.finditer(r"\\.|[{}]", found[1]):
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                return found[1][: brace.start()].strip() or label
    return label


def _accepted(row: Row, options: list[str], kind: str) -> list[str]:
    """The texts of a row's answers: one, or those of a list. `[0, 1]` in a text is an interval."""
    value, text = row.get("answer"), row.text("answer")
    as_written = kind == "text" or text in options
    if not as_written and re.match(r"\[\s*['\"\]]", text) and PRINTED_LIST.fullmatch(text):
        value = items_of(value)
    texts = filter(None, map(text_of, value if isinstance(value, list) else [value]))
    return list(texts if as_written else map(_final_answer, texts))


def _typed(text: str, kind: str) -> tuple[str, Any]:
    """The kind and the value of an answer that is no choice."""
    if kind in ("text", "expression"):
        return kind, text
    if normalise(text) in BOOLEANS:
        return "boolean", BOOLEANS[normalise(text)]
    is_code = re.fullmatch(r"0\d+", text) and kind != "number"
    number = as_number(text) if re.fullmatch(r"[^%]*\d[^%]*", text) and not is_code else None
    if number is None:
        return "text", text
    if number != int(number):
        return "number", number
    # A float has the first 16 digits of a whole number, and its text has all of them.
    written = re.fullmatch(r"\$?(-?[\d, ]+)(\.0*)?\$?", text)
    return "number", int(Decimal(re.sub("[, ]", "", written[1]) if written else str(number)))


def _forms_of(row: Row) -> Iterator[str]:
    """What a row's answer tells about how its table writes them."""
    text, options = row.text("answer"), options_of(row)
    if not options:
        if re.search(r"\d", text) and as_number(text.replace(",", "")) is not None:
            yield "number"
        elif normalise(text) not in BOOLEANS:
            yield "text"
        return
    lettered, spelt = _by_letter(text, options), _by_text(text, options)
    if lettered and spelt in (None, lettered):
        yield "letter"
    elif spelt and not lettered:
        yield "option's text"
    if not _could_be_position(text, options):
        yield "no position"
    elif not spelt:
        yield "position"
    yield {"0": "counts from 0", str(len(options)): "counts from 1"}.get(text, "either base")


class Labels:
    """Reads the answers of one table. Where one is in doubt, the table's other rows decide.

    With `by_position`, a letter is known to be a position. Raises if the answers are withheld.
    """

    def __init__(self, rows: list[Row], by_position: bool = False) -> None:
        self.rows, self.by_position = [row for row in rows if not row.fault], by_position
        answers = [str(row.cells.get("answer")) for row in self.rows]
        if len(answers) < 2 or len(set(answers)) > 1 or rows[0].text("kind"):
            return
        # A few keys may all be the first option, but many are a filler.
        is_filler = answers[0] == "0" and len(answers) >= 10 and labelled_options(rows[0])
        if is_filler or re.fullmatch(_PLACEHOLDER, answers[0]):
            raise InputError(
                f'{rows[0].where} and all others have the "answer" {answers[0]!r}, so the labels '
                'seem to be withheld. Use a split that has them or, if it is meant, set "kind".'
            )

    @cached_property
    def _forms(self) -> Counter[str]:
        forms: Counter[str] = Counter()
        for row in self.rows:
            with suppress(InputError):
                forms.update(_forms_of(row))
        return forms

    @property
    def are_letters(self) -> bool:
        """Whether the table gives its choices by letter, so that a letter is a position."""
        return self.by_position or self._forms["letter"] > 9 * self._forms["option's text"]

    def _at_position(self, text: str, options: list[str]) -> str:
        """The base is certain if some answer is 0, or some is its row's last option, not both."""
        forms = self._forms
        from_0, from_1 = forms["counts from 0"] > 0, forms["counts from 1"] > 0
        # Where most answers are also an option's text, the few that are not may be slips.
        if from_0 == from_1 or forms["option's text"] > 2 * forms["position"]:
            raise InputError(
                f'"answer" is {text}. The answers seem to be positions, but the table does not '
                "show whether they count from 0 or from 1. Write each as a letter."
            )
        return options[int(text) - from_1]

    def _chosen(self, text: str, options: list[str], labels: list[str]) -> set[str]:
        if text in labels:
            return {options[labels.index(text)]}
        lettered, spelt = _by_letter(text, options), _by_text(text, options)
        if lettered and spelt and lettered != spelt and not self.are_letters:
            raise InputError(
                f'"answer" is "{text}", which is the text of one choice and the letter of '
                f'another. Write the letter and the text, as in "{text[0].upper()}. {lettered}".'
            )
        is_small = _could_be_position(text, options)
        if is_small and self._forms["position"] > self._forms["no position"]:
            return {self._at_position(text, options)}
        if option := lettered or spelt:
            return {option}
        parts = [part for part in re.split(r"\s*[|;,\n]\s*(?:and\s+)?|\s+and\s+", text) if part]
        if len(parts) > 1:
            return {option for part in parts for option in self._chosen(part, options, labels)}
        raise InputError(
            f'"answer" is "{text:.60}", which is not among the choices. '
            "Write a choice's text or its letter."
        )

    def _as_meant(self, row: Row) -> str:
        """Undo a decimal comma, and refuse what a spreadsheet leaves where a number should be."""
        text, decimal_comma = row.text("answer"), row.decimal_comma
        if isinstance(value := row.get("answer"), WholeFloat) and abs(value) >= 10**16:
            text = str(float(value))
        if decimal_comma and re.fullmatch(r"[-+]?[1-9]\d{0,2}[,.]\d{3}", text):
            raise InputError(
                f'in a file with semicolons, the "answer" {text} may be a decimal or a number of '
                "thousands. Drop the separator, or add a 0 after the decimals."
            )
        dotted = text.replace(",", ".") if decimal_comma else text
        if re.fullmatch(r"[-+]?\d+\.\d+", dotted):
            return dotted
        if re.fullmatch(r"[-+]?\d+,\d{1,2}", text):
            raise InputError(
                f'the "answer" {text} may be a decimal or a list. '
                f"Write {text.replace(',', '.')} or {text.replace(',', ', ')}."
            )
        if re.fullmatch(_ROUNDED, dotted):
            raise InputError(f'the "answer" {text} has lost digits. Store the column as text.')
        if (
            re.fullmatch(_FORMULA_ERROR, text)
            or (re.fullmatch(_NEARLY_A_NUMBER, dotted) and self._forms["number"])
            or (
                re.fullmatch(_NO_VALUE, text)
                and self._forms["number"] >= max(2, self._forms["text"])
            )
        ):
            raise InputError(
                f'the "answer" is {dotted}, which is not a number that can be read. Write one '
                'such as -15.75, delete the row or, if that text is meant, set "kind" to text.'
            )
        return text

    def of(self, row: Row, options: list[str]) -> tuple[str, Any]:
        """The kind and the truth. Without options, a list holds the answers that are accepted."""
        asked = row.text("kind").lower()
        if asked not in ("", *KINDS):
            raise InputError(f'no kind "{asked}". {suggest(asked, KINDS)}')
        if not (texts := _accepted(row, options, asked)):
            raise InputError('"answer" is empty. Fill it in, or delete the row.')
        is_read = asked not in ("text", "expression")
        if is_read and options:
            labels = [label for label, _ in labelled_options(row)]
            chosen = self._chosen("|".join(texts), options, labels)
            truths = sorted(chosen, key=options.index)
            kind = "multi_choice" if len(truths) > 1 or asked == "multi_choice" else "choice"
        else:
            if is_read and texts == [row.text("answer")]:
                texts = [self._as_meant(row)]
            kinds, values = zip(*(_typed(text, asked) for text in texts), strict=True)
            kind, truths = kinds[0], list(dict.fromkeys(values))
            if len(truths) > 1 and is_read and set(kinds) != {"number"}:
                kind, truths = "text", list(dict.fromkeys(texts))
        if asked not in ("", kind):
            raise InputError(f'"kind" is {asked}, but the "answer" is a {kind}. Fix one.')
        return kind, truths if len(truths) > 1 or kind == "multi_choice" else truths[0]
