"""Read bounding boxes as they are written. Scale and axis order are the caller's business."""

import re

from isokit.parsers.markup import box_spans, plain, tag_spans
from isokit.parsers.prose import refusal
from isokit.parsers.reading import Reading, no_answer, settle, unsettled
from isokit.parsers.sentences import sentences

_N = r"(?<![\w.])-?(?:\d{1,15}+(?:\.\d{1,30}+)?+|\.\d{1,30}+)(?:e[-+]?\d{1,2})?+(?!\d)"
_NUMBER = re.compile(_N, re.ASCII)
_LIST = rf"(?:[(\[{{]|<box>) ?{_N}(?:(?: ?[,;] ?| ){_N}){{3,}}+[ ,;]{{0,3}}(?:[)\]}}]|</box>)"
_CORNER = rf"[(\[] ?{_N}(?: ?, ?| ){_N} ?[)\]]"
_NAMES = ("x1|x_?min|left", "y1|y_?min|top", "x2|x_?max|right", "y2|y_?max|bottom")
_NAMED = '"?,? ?"?'.join(f'(?:{name})"? ?[:=] ?"?{_N}' for name in _NAMES)
_FORMS = re.compile(rf"{_LIST}|{_CORNER} ?(?:,|-|to|and|→)? ?{_CORNER}|{_NAMED}", re.ASCII)
_KEYED = re.compile(r"""["'](?:b?box(?:_2d)?|bounding_box)["'] ?: ?(\[[^"'{}]*+)""")
_ONLY_NUMBERS = re.compile(r"[-\d.,; ()\[\]{}]*")
# A list that opens and holds only digits up to the end of the reply, or a JSON object left open.
_BROKEN_OFF = re.compile(r"""[(\[][\d., -]{0,80}$|\{ ?"[^{}]{0,200}$""")


def _boxes_in(text: str) -> list[list[float]]:
    """All the boxes, or none if any list has numbers left over."""
    text = " ".join(_KEYED.findall(text)) or text
    groups = _FORMS.findall(text)
    if _ONLY_NUMBERS.fullmatch(text):
        if not re.search(r"[(\[]", text):
            groups = text.split(";")
        elif _NUMBER.search(_FORMS.sub("", text)):
            return []  # a point or a short list among the boxes would shift every number after it
    lists = [_NUMBER.findall(group) for group in groups]
    if any(len(listed) % 4 for listed in lists):
        return []
    numbers = [int(n) if n.lstrip("-").isdigit() else float(n) for listed in lists for n in listed]
    return [numbers[first : first + 4] for first in range(0, len(numbers), 4)]


def read_boxes(reply: str) -> Reading:
    in_box = [span for span in box_spans(reply) if reply[slice(*span)].strip()]
    if in_box:
        span = in_box[-1]
    elif tagged := tag_spans(reply):
        # Special tokens enclose one bounding box each, so all of them make up the answer.
        span = (tagged[0][0], tagged[-1][1])
    else:
        span = (0, len(reply))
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
