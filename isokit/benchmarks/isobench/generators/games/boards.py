"""Draw the position of a chess row, by default with White at the bottom."""

import io
from functools import partial
from typing import Any

import chess.svg
from chess import Board
from PIL import Image
from PIL.ImageDraw import Draw
from PIL.ImageOps import expand
from resvg_py import svg_to_bytes

from ...tasks import Row
from ..renderings import Rendering

# chess.svg works on a grid of 390, so this puts the squares' edges on whole pixels.
SIDE = 520
CAPTION_HEIGHT = 40
# The pieces keep their colours, which carry meaning, and both must stand out on every square.
COLORS = {
    "dark": {"square light": "#8391a5", "square dark": "#566479", "margin": "#14171c"},
    "grey": {"square light": "#d4d4d4", "square dark": "#989898", "margin": "#3c3c3c"},
}


def draw(task: str, row: Row, rendering: Rendering) -> Image.Image:
    """A puzzle's caption says whose move it is. In a finished game that would name the loser."""
    fen, captioned = row.text("fen"), task == "puzzle"
    try:
        board = Board(fen)
    except ValueError:
        raise row.bad("fen", f"a position in FEN. Write it like {chess.STARTING_FEN}") from None
    if captioned and not fen.split()[1:]:
        raise row.bad("fen", 'followed by " w" or " b", to say whose move it is')
    side, strip = round(SIDE * rendering.scale), round(CAPTION_HEIGHT * rendering.scale)
    image = Image.new("RGB", (side, side + strip * captioned), rendering.paper)
    if rendering.layout == 2:
        image.paste(_sideways(board, side))
    else:
        colors = COLORS.get(rendering.palette, {})
        image.paste(_diagram(board, size=side, orientation=not rendering.layout, colors=colors))
    if captioned:
        caption = "White to move" if board.turn else "Black to move"
        ink = "black" if rendering.palette == "default" else rendering.ink
        middle = side / 2, side + strip / 2
        Draw(image).text(middle, caption, ink, anchor="mm", font_size=22 * rendering.scale)
    return image


def _diagram(board: Board, **options: Any) -> Image.Image:
    # The coordinates are outlines, not text, so no font is needed.
    svg = str(chess.svg.board(board, **options))
    return Image.open(io.BytesIO(bytes(svg_to_bytes(svg, skip_system_fonts=True))))


def _sideways(board: Board, side: int) -> Image.Image:
    """The board as seen with White on the left, which chess.svg does not offer."""
    colors = chess.svg.DEFAULT_COLORS
    # A quarter turn puts a dark square where a light one was.
    swapped = {"square light": colors["square dark"], "square dark": colors["square light"]}
    turned = board.transform(chess.flip_diagonal).transform(chess.flip_vertical)
    rim = side // 26
    inner = side - 2 * rim
    image = expand(
        _diagram(turned, size=inner, coordinates=False, colors=swapped), rim, colors["margin"]
    )
    write = partial(Draw(image).text, fill=colors["coord"], anchor="mm", font_size=0.85 * rim)
    for step, file in enumerate("abcdefgh"):
        along = rim + inner * (step + 0.5) / 8
        for edge in (rim / 2, side - rim / 2):
            write((along, edge), str(step + 1))
            write((edge, along), file)
    return image
