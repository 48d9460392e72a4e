"""Draw the position of a chess row, with White at the bottom."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from isokit.core import InputError

# chess.svg works on a grid of 390, so this puts the squares' edges on whole pixels.
SIDE = 520
CAPTION_HEIGHT = 40


def prepare(task: str, row: Mapping[str, Any]) -> Callable[[], bytes]:
    try:
        import chess
        import resvg_py  # noqa: F401
    except ImportError:
        raise InputError(
            'Drawing a board from "fen" needs the chess extra. Run: pip install -e ".[chess]"'
        ) from None

    fen = str(row["fen"]).strip()
    try:
        board = chess.Board(fen)
    except ValueError as error:
        raise InputError(
            f'"fen" cannot be read: {str(error)[:160]}. Write it like {chess.STARTING_FEN}'
        ) from None
    # A puzzle cannot be posed without the turn. In a finished game it would name the loser.
    if task != "puzzle":
        return partial(_paint, board, "")
    if len(fen.split()) < 2:
        raise InputError('"fen" does not say whose move it is. Add " w" or " b" after the pieces.')
    return partial(_paint, board, f"{chess.COLOR_NAMES[board.turn].title()} to move")


def _paint(board: Any, caption: str) -> bytes:
    import chess.svg
    import resvg_py

    # The coordinates are outlines, not text, so no font is needed.
    svg = str(chess.svg.board(board, size=SIDE, coordinates=True))
    rendered = bytes(resvg_py.svg_to_bytes(svg_string=svg, skip_system_fonts=True))
    image = Image.new("RGB", (SIDE, SIDE + CAPTION_HEIGHT * bool(caption)), "white")
    image.paste(Image.open(io.BytesIO(rendered)))
    if caption:
        middle = (SIDE / 2, SIDE + CAPTION_HEIGHT / 2)
        ImageDraw.Draw(image).text(middle, caption, "black", ImageFont.load_default(22), "mm")
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    return file.getvalue()
