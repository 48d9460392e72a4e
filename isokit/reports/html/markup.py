"""Untrusted Markdown and LaTeX as HTML that can neither run nor load anything.

Maths becomes MathML here, in Python, since MathJax would follow `\\href` and `\\require`.
"""

import functools
import html
import re
from collections.abc import Callable, Sequence
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from isokit.reports.html.elements import tag

MOST_SHOWN = 24_000
MOST_IN_FORMULA = 6_000

# Private-use characters carry the mark, the formulas and a product's stars past the parser.
_START, _END, _FORMULA, _TIMES = "\ue000\ue001\ue002\ue003"
# This preset escapes HTML. Links and images stay text too.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True}).disable(
    ["link", "image", "autolink", "reference", "entity", "code", "lheading"]
)
# The words after an opening fence would otherwise be hidden in an attribute.
_MARKDOWN.add_render_rule(
    "fence", lambda _, tokens, at, *rest: str(tag("pre", tokens[at].info, "\n", tokens[at].content))
)
_MATHS = re.compile(
    r"^[ \t]*+```.*?(?:^[ \t]*+```|\Z)|(?<!`)`++[^`\n]++`++|\\\\|\\\$"  # code holds no maths
    r"|\$\$(?P<block_dollars>.+?)\$\$"
    r"|\\\[(?P<block_brackets>(?:\\\\|(?!\\\[).)+?)\\\]"
    r"|(?P<block>\\begin\{(?P<name>[a-zA-Z]{1,12}\*?)\}"
    r"(?:(?!\\begin\{(?P=name)\}).)*?\\end\{(?P=name)\})"
    r"|\\\((?P<brackets>(?:(?!\\\().)+?)\\\)"
    r"|\$(?P<dollars>[^$\s][^$\n]*+(?<!\s)| [^$\n\\^_=]*+[\\^_=][^$\n]*+(?<= ))\$(?!\d)"  # no price
    r"|(?P<boxed>\\boxed\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})++\})",
    re.S | re.M,
)
# A macro can expand without end, and the others would hide some of what was written.
_UNSAFE = re.compile(
    r"\\(\w*(command|environment|phantom)|[egx]?def|Declare\w+|href|style|class)\b"
)
# Words in a formula would lose their spaces. Commands, and what is text already, are passed over.
_WORDS = re.compile(
    r"\\(?:text\w*|mbox|begin|end) ?\{[^{}]*\}|\\[a-zA-Z]+"
    r"|( ?(?<![^\W\d_])[^\W\d_]{2,}+(?: [^\W\d_]++)+ ?| ?[^\W\d_]{3,}+ ?)"
)
_ATTRIBUTES = {"display", "mathvariant", "stretchy", "accent", "linethickness", "columnalign"}


@functools.lru_cache(4096)
def formula(latex: str, display: str) -> Markup:
    """MathML, or the source as code where it cannot be typeset faithfully."""
    source = tag("code", latex)
    if len(latex) > MOST_IN_FORMULA or _UNSAFE.search(latex):
        return source
    latex = re.sub(r"\{align(ed)?\}", "{align*}", re.sub(r"(?<!\\)%", r"\\%", latex))
    latex = _WORDS.sub(lambda found: rf"\text{{{found[1]}}}" if found[1] else found[0], latex)
    try:
        tree = convert_to_element(latex, display=display)
        for node in tree.iter():
            node.text = html.unescape(node.text or "")  # `tostring` escapes all of it again
            node.attrib = {name: node.attrib[name] for name in _ATTRIBUTES & node.attrib.keys()}
    except Exception:  # the converter has no one type for LaTeX that it cannot read
        return source
    typeset = tostring(tree, "unicode", short_empty_elements=False)
    has_unknown_command = re.search(r">\\[A-Za-z]", typeset)
    return source if has_unknown_command else Markup(typeset)


def shortened(text: str, most: int = MOST_SHOWN) -> str:
    """All of a text but the middle of a very long one, in characters that any page can hold."""
    if len(text) > most:
        cut = f"\n\n[{len(text) - most:,} characters are not shown]\n\n"
        text = text[: most // 2] + cut + text[-most // 2 :]
    return re.sub(f"[{_START}-{_TIMES}\ud800-\udfff]", "\ufffd", text)


def _rendered(text: str, render: Callable[[str], str]) -> Markup:
    """Take the formulas out, render the rest, and put in the formulas and the mark."""
    formulas: list[str] = []

    def take_out(found: re.Match[str]) -> str:
        if not (kind := found.lastgroup):
            return found[0]
        latex = re.sub(f"[{_START}{_END}]", "", found[kind]).strip()
        formulas.append(formula(latex, "block" if "block" in kind else "inline"))
        # A mark that begins or ends inside a formula takes in all of it.
        start, end = (mark if mark in found[0] else "" for mark in (_START, _END))
        return f"{start}{_FORMULA}{len(formulas) - 1}{_FORMULA}{end}"

    def marked(found: re.Match[str]) -> str:
        """Each run of text has a mark of its own, so that none crosses a tag."""
        return re.sub(r"(^|>)(\s*[^<\s][^<]*)", r"\1<mark>\2</mark>", found[1])

    page = str(render(_MATHS.sub(take_out, text)))
    page = re.sub(f"(?s){_START}(.*?)(?:{_END}|$)", marked, page).replace(_END, "")
    return Markup(re.sub(rf"{_FORMULA}(\d+){_FORMULA}", lambda at: formulas[int(at[1])], page))


def _as_markdown(text: str) -> str:
    """In `2*x*y` or `x**2 + y**2`, Markdown would take the stars for emphasis and drop them."""
    text = re.sub(r"(?<=[^\W_]|\))\*+(?=[^\W_]|\()", lambda stars: _TIMES * len(stars[0]), text)
    return _MARKDOWN.render(text).replace(_TIMES, "*")


def markdown(text: str, span: Sequence[int] | None = None) -> Markup:
    """A reply, with `span` marked. Of a very long one it shows the ends and that place."""
    if not span:
        return _rendered(shortened(text), _as_markdown)
    start, end = span
    most = MOST_SHOWN // 3 if len(text) > MOST_SHOWN else MOST_SHOWN
    before, read, after = (shortened(s, most) for s in (text[:start], text[start:end], text[end:]))
    # A mark outside "**" or before "#" would keep these from being read as Markdown.
    read = re.sub(r"(?s)^((?:[#>*_`\s]|-\s)*+)(.*[^*_`\s])", rf"\1{_START}\2{_END}", read)
    return _rendered(before + read + after, _as_markdown)


def typeset(text: str) -> Markup:
    """Text as it is, with its formulas typeset."""
    return _rendered(shortened(text), escape)
