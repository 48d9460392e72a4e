"""Find boxes and reasoning blocks in a reply, and take the markup off a piece of it."""

import re
import unicodedata

from isokit.parsers.reading import Span

# An escaped character is consumed whole, so that \{ and \} never count as braces.
_BOX_TOKEN = re.compile(r"(?P<box>\\boxed ?\{)|\\[{}]|[{}]")
_FONTS = r"text(?:bf|it|rm|tt|sf|normal)?|math(?:rm|bf|it|sf|tt)|boldsymbol|bm|emph|underline"
_WRAPPER = rf"\\(?:boxed|[fm]box|operatorname|ce|{_FONTS}) ?\{{"
_WRAPPED = rf"{_WRAPPER}((?:\\[{{}}]|[^{{}}]|\{{[^{{}}]*+\}})*+)\}}"
_ANSWER_TAG = re.compile(
    r"<(?is:(?:answer|\|begin_of_box\|)>((?:(?!<answer>|<\|begin).)*?)<(?:/answer|\|end_of_box\|)>)"
)
_THINKS = r"(?P<closes>/)?(?:think(?:ing)?|seed:think|(?:thought|reasoning)(?=>))[>▷\]]"
_CHANNEL = r"\|channel\|>(?:analysis|(?P<final>final<\|message\|>))"
_THINK_TAG = re.compile(rf"[<◁\[](?i:{_THINKS}|{_CHANNEL})")

_TYPOGRAPHIC = "−–‐‑‒﹣‘’′“”「」。、⁄【】"
_TYPED = "-" * 6 + "'" * 3 + '"' * 4 + ".,/[]"
_SIGNS = str.maketrans(_TYPOGRAPHIC, _TYPED, "\u200b\u200c\u200d\ufeff\ufe0f✅✔✓❌👉")
# NFKC alone would turn 10² into 102 and 3½ into 31/2.
_SUPERSCRIPT = re.compile("[⁰¹²³⁴-⁹⁺⁻]+")
_VULGAR_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_SYMBOLS = {
    "times": "×", "cdot": "·", "pi": "π", "approx": "≈", "circ": "°", "degree": "°", "pm": "±",
    "to": "→", "rightarrow": "→", "Rightarrow": "⇒", "implies": "⇒", "therefore": "∴",
    "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠", "infty": "∞",
    "quad": " ", "qquad": " ", "left": "", "right": "", "displaystyle": "", "bf": "", "rm": "",
}  # fmt: skip
POWER = r"(?<=[\da-z)])(?<![A-Za-z]{2})\*\*(?=[(\d]|-\d|[a-z]\b)"
# Each pattern is tried only on a text that has one of its signs.
_MARKUP = re.compile(r"[\\<{°*_]")
_REWRITES = [
    ("\\", r"(?<=\d)\\[,!](?=\d{3})|\\[()\[\]!]", ""),
    ("\\<", r"\\[,;: \\]|<br ?/?>", " "),
    ("\\", r"\\([%&#_{}$])", r"\1"),
    ("{", r"\{,\}", ","),
    ("°", r"\^\{?°\}?", "°"),
    ("\\", r"(?<=\d)(?=\\[dt]?frac\{\d{1,9}\}\{\d)", " "),
    ("\\", r"\\[dt]?frac ?\{(-?[\w.]{1,40})\} ?\{(-?[\w.]{1,40})\}", r"\1/\2"),
    ("\\", r"\\[dt]?frac ?(\d)(\d)", r"\1/\2"),
    ("{", r"([_^])\{([\w+-]{1,20})\}", r"\1\2"),
    ("<", r"</?(?:b|i|u|em|strong|p|sub|answer)>|<\|\w{1,30}\|>|</s>|<end_of_\w{1,12}>", ""),
    # Stars between operands are arithmetic, and a lone one may be part of a name (A*).
    ("*", POWER, "^"),
    ("*_", r"(?<![\d*])\*{2,}+|(?<=\d)\*{2,}+(?!\d)|(?<!\w)__|__(?!\w)", ""),
    ("*_", r"(?<![\w)])([*_])(?! )([^*_]{1,200})(?<! )\1(?!\w)", r"\2"),
]


def box_spans(reply: str) -> list[Span]:
    """Where the content of each closed box lies. A box inside another is part of it."""
    spans: list[Span] = []
    opened: list[int | None] = []
    for token in _BOX_TOKEN.finditer(reply, len(reply.partition("\\boxed")[0])):
        if token["box"]:
            opened.append(token.end())
        elif token[0] == "{":
            opened.append(None)
        elif token[0] == "}" and opened and (start := opened.pop()) is not None:
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, token.start()))
    return spans


def boxed(reply: str) -> list[str]:
    r"""The raw content of every closed `\boxed{...}`, in order. Nested boxes count as one."""
    return [reply[start:end] for start, end in box_spans(reply)]


def tag_spans(reply: str) -> list[Span]:
    """Where the content of each `<answer>` element lies: some models' form of a box."""
    return [tag.span(1) for tag in _ANSWER_TAG.finditer(reply)]


def without_thinking(reply: str) -> str | None:
    """The reply with its reasoning blocks blanked, so positions hold. None if one is left open.

    A closing tag alone ends a block too, since chat templates often supply the opening one.
    """
    # A server may have dropped the special tokens between channels.
    reply = reply.rpartition("assistantfinal")[2].rjust(len(reply))
    if re.match(r"\s?analysis[A-Z]", reply):
        return None
    pieces, done, opened = [], 0, None
    for tag in _THINK_TAG.finditer(reply):
        if tag["closes"] or tag["final"]:
            start = done if opened is None else opened
            pieces += [reply[done:start], "\n".ljust(tag.end() - start)]
            done, opened = tag.end(), None
        elif opened is None:
            opened = tag.start()
    return None if opened is not None else "".join(pieces) + reply[done:]


def plain(text: str) -> str:
    """The text on one line, without LaTeX wrappers, Markdown emphasis or typographic variants."""
    if not text.isascii():
        text = _VULGAR_FRACTION.sub(" ", _SUPERSCRIPT.sub(r"^\g<0>", text))
        # In runs: reordering a long run of combining marks takes quadratic time.
        runs = re.findall(r"(?s).{1,200}", text)
        text = "".join(unicodedata.normalize("NFKC", run) for run in runs)
        text = text.translate(_SIGNS).replace("—", " - ")
    text = text.replace("`", "")
    if "$" in text:  # an unpaired one before a digit is money
        paired = (text.count("$") - text.count("\\$")) % 2 == 0
        text = re.sub(r"(?<!\\)\$" if paired else r"(?<!\\)\$(?!\d)", "", text)
    if "\\" in text:
        for wrapped in _WRAPPED, _WRAPPED, _WRAPPED, f"{_WRAPPER}()":  # the last is left open
            text = re.sub(wrapped, r"\1", text)
        text = re.sub(r"\\([A-Za-z]+)", lambda name: _SYMBOLS.get(name[1], name[0]), text)
    present = set(_MARKUP.findall(text))
    for signs, pattern, replacement in _REWRITES if present else ():
        if not present.isdisjoint(signs):
            text = re.sub(pattern, replacement, text)
    return " ".join(text.split())


def trim(text: str) -> str:
    """Plain text without a closing full stop or the quotation marks around it."""
    text = text.rstrip(". ") or text
    if len(text) > 2 and text[0] == text[-1] and text[0] in "\"'" and text[0] not in text[1:-1]:
        text = text[1:-1].strip().rstrip(". ") or text
    return text.strip()


def normalise(text: str) -> str:
    """The form in which two short answers are equal when they differ only in how they are set.

    Signs, decimal points, brackets and other punctuation are kept: they can be the answer.
    """
    text = trim(plain(text)).casefold()
    return re.sub(r" ?([,;:=+/×]) ?", r"\1", text)
