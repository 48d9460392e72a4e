"""Read bounding boxes as they are written. Scale and axis order are the caller's business."""

import re

from isokit.parsers.markup import box_spans, plain, tag_spans
from isokit.parsers.prose import refusal
from isokit.parsers.reading import Reading, no_answer, settle, unsettled
from isokit.parsers.sentences import sentences

_N = r"(?<![\w.])-?(?:\d{1,15}+(?:\.\d{1,30}+)?+|\.\d{1,30}+)(?:e[-+]?\d{1,2})?+(?!\d)"
_NUMBER = re.compile(_N, re.ASCII)
_PAIR = rf"[(\[]\ ?{_N}(?:\ ?,\ ?|\ ){_N}\ ?[)\]]"
_IS = r'"?\ ?[:=]\ ?"?'
_NEXT = r'"?,?\ ?"?'
_FORMS = re.compile(
    rf"""# a list of four or more
         (?:[(\[{{]|<box>)\ ?{_N}(?:(?:\ ?[,;]\ ?|\ ){_N}){{3,}}+[\ ,;]{{0,3}}(?:[)\]}}]|</box>)
         # two corners
       | {_PAIR}\ ?(?:,|-|to|and|→)?\ ?{_PAIR}
         # named coordinates, in the usual order
       | (?:x1|x_?min|left){_IS}{_N}{_NEXT}(?:y1|y_?min|top){_IS}{_N}
         {_NEXT}(?:x2|x_?max|right){_IS}{_N}{_NEXT}(?:y2|y_?max|bottom){_IS}{_N}""",
    re.VERBOSE | re.ASCII,
)
_KEYED = re.compile(r"""["'](?:b?box(?:_2d)?|bounding_box)["'] ?: ?(\[[^"'{}]*+)""")
_ONLY_NUMBERS = re.compile(r"[-\d.,; ()\[\]{}]*")
# A list that opens and holds only digits up to the end of the reply, or a JSON object left open.
_BROKEN_OFF = re.compile(r"""[(\[][\d., -]{0,80}$|\{ ?"[^{}]{0,200}$""")


def _fours(text: str) -> list[list[float]] | None:
    numbers = [int(n) if n.lstrip("-").isdigit() else float(n) for n in _NUMBER.findall(text)]
    if not numbers or len(numbers) % 4:
        return None
    return [numbers[i : i + 4] for i in range(0, len(numbers), 4)]


def _boxes_in(text: str) -> list[list[float]] | None:
    """All the boxes, or None if any list has numbers left over."""
    text = " ".join(_KEYED.findall(text)) or text
    groups = [found[0] for found in _FORMS.finditer(text)]
    if _ONLY_NUMBERS.fullmatch(text):
        # A point or a short list among the boxes would shift every number after it.
        if not groups:
            groups = [] if re.search(r"[(\[]", text) else [g for g in text.split(";") if g.strip()]
        elif _NUMBER.search(_FORMS.sub("", text)):
            return None
    boxes = [_fours(group) for group in groups]
    return None if None in boxes else [box for group in boxes for box in group or ()] or None


def read_boxes(reply: str) -> Reading:
    in_box = [span for span in box_spans(reply) if reply[slice(*span)].strip()]
    if in_box:
        span = in_box[-1]
    elif tagged := tag_spans(reply):
        # Special tokens enclose one bounding box each, so all of them make up the answer.
        span = (tagged[0][0], tagged[-1][1])
    else:
        span = (len(reply) - len(reply.lstrip()), len(reply.rstrip()))
    text = plain(reply[slice(*span)])
    if not in_box and _BROKEN_OFF.search(text[-300:]):
        return no_answer("broken-off boxes", span)
    if boxes := _boxes_in(text):
        return settle(boxes, span, "last boxed answer" if in_box else "listed boxes")
    if declined := refusal(sentences(reply)):
        return no_answer("refusal", declined.span)
    if _ONLY_NUMBERS.fullmatch(text):
        return no_answer("no complete box", span)
    return unsettled()
