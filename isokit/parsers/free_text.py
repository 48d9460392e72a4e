"""Read free text and formulas, where there are no candidates to look for. Nothing is evaluated."""

import re
from dataclasses import replace
from fractions import Fraction

from isokit.parsers import cues
from isokit.parsers.clauses import INFERENCE, assertions
from isokit.parsers.markup import POWER, plain, trim
from isokit.parsers.mentions import Finder
from isokit.parsers.numerals import as_python
from isokit.parsers.offers import BETWEEN_BOXES
from isokit.parsers.patterns import pattern
from isokit.parsers.quantities import number_finder
from isokit.parsers.reading import Reading, settle, unsettled
from isokit.parsers.rules import apply_rules
from isokit.parsers.sentences import LONGEST, sentences
from isokit.parsers.units import SHORT_UNIT, value_and_unit

_UNFINISHED = pattern(r"([:?,]| (and|but|the|is|because))$|^let( me|'s)\b")
_RESULT = re.compile(
    r"(?:\b(?:is|are|equals|be):?|:)\s+((?:\$\$?[^$]+\$\$?|\\[(\[].+\\[)\]])[^$\\]*)$"
)
_REASON = re.compile(
    r"(?i)^\W*(?:because|since|as|given)\b[^,]*,|,? \(?(?:because|since|where|as the) .*"
)
_FUNCTIONS = r"\\[A-Za-z]+|\b(?:sin|cos|tan|log|exp|sqrt)\b"
_CODE = re.compile(r"0\d+|\d+([-/.:]\d+){2,}|\d+[-:]\d+|[A-Za-z]+-?\d[\w-]*")
_MATHEMATICS = re.compile(r"[\d\\π√]|[\w)] ?[+*/^=<>] ?\w|^\w ?- ?\w$")
_UNIT_WORD = rf"(?!in \w)(?:{SHORT_UNIT}|\w{{3,}}s|feet|foot|inch|min)\b[\w/^]*"
_UNIT_IN_PROSE = rf" ?(%|°[CF]?|(?:square |cubic )?{_UNIT_WORD})"


def read_text(reply: str, asked: str) -> Reading:
    """Whatever is boxed or stated, else a reply of one short sentence."""
    reading = apply_rules(reply, Finder(lambda text: [], outside=trim), asked)
    if reading.rule == "broken-off working":  # its last words may be the answer
        return unsettled()
    if reading == unsettled() and "\\boxed" not in reply and len(parts := sentences(reply)) == 1:
        text = trim(parts[0].text)
        if 0 < len(text) <= 100 and len(text.split()) <= 12 and not _UNFINISHED.search(text):
            return settle(text, parts[0].span, "short reply")
    return reading


def is_formula(text: str, variables: bool = True) -> bool:
    """Whether a text is mathematics, and not words, a date, a time or a code such as 007."""
    value = value_and_unit(text)[0]
    word = r"[^\W\d_π]{3}|\b(?:is|or|to|of)\b" if variables else r"[^\W\d_π]"
    has_words = re.search(word, re.sub(_FUNCTIONS, " ", value))
    return bool(_MATHEMATICS.search(value) and not has_words and not _CODE.fullmatch(value))


def _formula_in(written: str) -> str | None:
    """The formula that a sentence gives, as written and without reasons. None if it gives two."""
    written = cues.STATED.split(re.sub(POWER, "^", written).replace("**", ""))[-1].strip()
    if len(written) <= LONGEST:
        inference = INFERENCE.split(written)[-1]
        written = _REASON.sub("", inference if _RESULT.search(inference) else written)
        results = [*filter(None, map(_RESULT.search, re.split(" (?:and|while|but) ", written)))]
        if results[1:]:
            return None
        written = result[1] if (result := _RESULT.search(written)) else written
    return re.sub(r"\\[()\[\]]|(?<!\\)\$|<\|\w+\|>|</s>", "", written).strip(" .\n")


def read_expression(reply: str, question: str, asked: str) -> Reading:
    """LaTeX as written, with any unit. A plain number in prose is an expression too."""
    reading = read_text(reply, asked)
    if reading.answer is not None and reading.span:
        formula = _formula_in(BETWEEN_BOXES.sub(r" \1 ", reply[slice(*reading.span)]))
        reading = replace(reading, answer=formula) if formula else unsettled("several formulas")
        if not formula or is_formula(formula) or reading.rule == "last boxed answer":
            return reading
    elif reading != unsettled():
        return reading
    for last in () if reading.settled else sentences(reply)[-1:]:
        is_result = len(last.raw) <= LONGEST and _RESULT.search(last.raw) and assertions(last.text)
        if is_result and is_formula(formula := _formula_in(last.raw) or ""):
            return settle(formula, last.span, "closing conclusion")
    number = apply_rules(reply, number_finder(question, asked), asked)
    if not (isinstance(number.answer, Fraction) and number.span):
        return reading
    digits, sentence = str(as_python(number.answer)), plain(reply[slice(*number.span)][-LONGEST:])
    unit = re.findall(
        rf"(?<![\d.]){re.escape(digits)}\.?0*{_UNIT_IN_PROSE}", sentence.replace(",", "")
    )[-1:]
    return replace(number, answer=" ".join([digits, *unit]))
