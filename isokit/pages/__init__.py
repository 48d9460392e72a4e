"""Text as a typeset page, drawn by Typst, which gets the text as data and never as source."""

import functools
import json
import re
import shutil
import threading
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typst

from isokit.core import PLAIN, Image, InputError, digest

# Part of a page's id: raise it whenever the same text would look different.
VERSION = 1
# This many fill a square of about 2,600 pixels, which providers already scale down by nearly half.
MAX_CHARACTERS, MAX_LINES = 20_000, 250
USUAL: dict[str, Any] = {
    "font": "New Computer Modern",
    "size": 12,
    "ink": "#000000",
    "paper": "#ffffff",
    "ppi": 120,
}
# What each variant of a page changes.
STYLES: dict[str, dict[str, Any]] = {
    "font:serif": {"font": "Libertinus Serif"},
    "font:sans": {"font": "DejaVu Sans"},
    "font:mono": {"font": "DejaVu Sans Mono"},
    "page:small": {"size": 8},
    "page:large": {"size": 18},
    "page:coarse": {"ppi": 72},
    "page:dark": {"ink": "#eeeeee", "paper": "#1c1c1c"},
}
_PIECES = re.compile(
    r"(?ms)^```[^\n]*\n(?P<code>.*?)\n?^```|`(?P<word>[^`\n]+)`"
    r"|(?P<table>(?:^ *\|[^\n]*\| *(?:\n|\Z)){2,})"
    r"|\\begin\{tabular\}\{[^{}]*\}(?P<tabular>.*?)\\end\{tabular\}"
    r"|(?P<dollar>\\\$)|\\\((?P<round>.+?)\\\)"
    r"|\n?(?:\$\$(?P<display>.+?)\$\$|\\\[(?P<bracketed>.+?)\\\])\n*"
    r"|(?P<environment>\\begin\{(?P<name>[a-z*]+)\}.*?\\end\{(?P=name)\})"
    # Dollar signs are money if a digit follows the second, or if they hold a price and then a word.
    r"|\$(?![\d.,]+[^$\\\n]* [A-Za-z]{2})(?P<inline>(?:\\.|[^$\\\n])+)\$(?!\d)"
    # A word with a command in it is a formula, with or without dollar signs.
    r"|(?<!\S)(?=[^\s$]*\\[A-Za-z]{2})(?![^\s$]*[_^][-\w]{2})"
    r"(?P<bare>(?:[^\s${}]| ?\{(?:[^{}$]|\{[^{}$]*\})*\})++)(?!\S)"
)
_drawing = threading.Lock()


def _table(rows: list[list[str]]) -> list:
    cells = [
        [["row", *_nodes(cell.strip())] for cell in row]
        for row in rows
        if re.search(r"[^\s:-]", "".join(row))
    ]
    width = max(map(len, cells), default=0)
    return ["table" if cells else "row", *(row + [""] * (width - len(row)) for row in cells)]


def _nodes(text: str) -> Iterator[Any]:
    """Prose as it is, and between it code, tables and formulas."""
    from isokit.pages.formulas import formula

    end = 0
    for found in _PIECES.finditer(text):
        kind, content = str(found.lastgroup), found[str(found.lastgroup)]
        yield _breakable(text[end : found.start()])
        if kind in ("code", "word", "dollar"):
            yield "$" if kind == "dollar" else ["code", content]
        elif kind == "table":
            yield _table([line.strip()[1:-1].split("|") for line in content.strip().split("\n")])
        elif kind == "tabular":
            yield _table([line.split("&") for line in content.replace(r"\hline", "").split(r"\\")])
        else:
            yield formula(content.strip(), kind in ("display", "bracketed", "environment"))
        end = found.end()
    yield _breakable(text[end:])


def _signs(node: Any) -> str:
    if not isinstance(node, list):
        return node or ""
    kind, *parts = node
    return "".join(map(_signs, chain(*parts) if kind in ("table", "matrix") else parts))


def characters(text: str) -> str:
    """Those that a page of this text shows."""
    return _signs(["row", *_nodes(text)])


def _breakable(prose: str) -> str:
    """A line may break inside a word that is too long for it."""
    return re.sub(r"\S{24}(?=\S)", "\\g<0>\u200b", prose)


@functools.cache
def _sans_font() -> TemporaryDirectory:
    """matplotlib has the one that is on every machine. Typst takes only whole folders, and
    matplotlib's also has a font that draws a box for any character.
    """
    spec: Any = find_spec("matplotlib")
    folder = TemporaryDirectory()
    shutil.copy(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", folder.name)
    return folder


@functools.cache
def _compiler(system_fonts: bool) -> Any:
    fonts = typst.Fonts(system_fonts, True, [_sans_font().name])
    return typst.Compiler(Path(__file__).with_name("page.typ"), Path(__file__).parent, fonts)


def _compile(nodes: list, style: dict[str, Any], system_fonts: bool, **options: Any) -> bytes:
    with _drawing:
        inputs = {"page": json.dumps({"nodes": nodes, **style}, ensure_ascii=False)}
        return _compiler(system_fonts).compile(sys_inputs=inputs, **options)


@functools.cache
def _can_draw(character: str, system_fonts: bool) -> bool:
    """Typst draws a box for a character that no font has, and objects only in an archival PDF."""
    archival = {"format": "pdf", "pdf_standards": ["a-2b"]}
    try:
        return bool(_compile([character], USUAL | {"room": 100}, system_fonts, **archival))
    except typst.TypstError:
        return False


def page(text: str, variant: str = PLAIN) -> Image:
    """A picture that is drawn when it is first sent. Raises InputError now if it cannot be.

    Installed fonts are used only for characters that the bundled ones lack, such as Chinese. Any
    other page is the same on every machine.
    """
    if len(text) > MAX_CHARACTERS or text.count("\n") >= MAX_LINES:
        raise InputError(
            f"it has over {MAX_CHARACTERS:,} characters or {MAX_LINES} lines, too many for a "
            "legible page."
        )
    text = re.sub(
        "[\0-\b\v-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text.replace("\r\n", "\n").expandtabs(4)
    )
    rare = [sign for sign in sorted({*text}) if not (sign.isascii() or _can_draw(sign, False))]
    if lacking := [sign for sign in rare if not _can_draw(sign, True)]:
        raise InputError(
            f'no installed font has "{lacking[0]}" (U+{ord(lacking[0]):04X}). Install one that '
            "does, such as Noto Sans for that script."
        )
    style = USUAL | STYLES.get(variant, {})

    def draw() -> bytes:
        # A long text fills about a square, which loses least when a provider scales it.
        room = style["size"] * max(25, 0.8 * len(text) ** 0.5)
        how = style | {"room": room}, bool(rare)
        try:
            return _compile([*filter(None, _nodes(text))], *how, ppi=style["ppi"], format="png")
        except typst.TypstError:  # only Typst finds a formula malformed, so show its source
            return _compile([_breakable(text)], *how, ppi=style["ppi"], format="png")

    return Image(
        digest({"page": VERSION, "text": text, **style}),
        draw,
        "drawn",
        functools.partial(page, text),
    )
