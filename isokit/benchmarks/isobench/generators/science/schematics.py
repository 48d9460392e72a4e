"""Draw a circuit's schematic from its netlist."""

import io
from typing import NamedTuple

from PIL import Image
from resvg_py import svg_to_bytes
from schemdraw import Drawing
from schemdraw.elements import Battery, Dot, Label, Lamp2, Line, ResistorIEEE, Switch

from ...tasks import Row
from ..canvas import FONTS
from ..renderings import Rendering
from .netlists import Network, Part, read

# In schemdraw's units, where a symbol is 1 long: the cell of one part, and the wire at a fork.
WIDTH, HEIGHT, LEAD = 3.3, 2.3, 0.5
_SYMBOLS = {"V": Battery, "R": ResistorIEEE, "L": Lamp2}


class Plan(NamedTuple):
    """Where everything goes. Each part lies level in a cell of its own, under its label."""

    parts: list  # each is a part and the points at its two ends
    wires: list  # each is two points
    dots: list


def plan(battery: Part, network: Network) -> Plan:
    """The network from left to right, and the battery in a wire that returns below it."""
    made, (width, height) = Plan([], [], []), _size(network)
    _place(made, network, LEAD, 0, width)
    right = width + 2 * LEAD
    made.parts.append((battery, (0, -height), (right, -height)))
    for side, inner in ((0, LEAD), (right, right - LEAD)):
        made.wires.extend([((side, 0), (inner, 0)), ((side, 0), (side, -height))])
    return made


def _size(network: Network) -> tuple[float, float]:
    if isinstance(network, Part):
        return WIDTH, HEIGHT
    widths, heights = zip(*map(_size, network.members), strict=True)
    return (sum(widths), max(heights)) if network.series else (max(widths) + 2 * LEAD, sum(heights))


def _place(made: Plan, network: Network, x: float, y: float, width: float) -> None:
    """Stretch the network from (x, y) to the right. Its branches hang below that line."""
    parts, wires, dots = made
    if isinstance(network, Part):
        parts.append((network, (x, y), (x + width, y)))
    elif network.series:
        slack = (width - _size(network)[0]) / len(network.members)
        for member in network.members:
            _place(made, member, x, y, own := _size(member)[0] + slack)
            x += own
    else:
        left, right, top = x + LEAD, x + width - LEAD, y
        wires += ((x, y), (left, y)), ((right, y), (x + width, y))
        for member in network.members:
            _place(made, member, left, y, width - 2 * LEAD)
            if member is not network.members[-1]:
                dots += (left, y), (right, y)
                y -= _size(member)[1]
        wires += ((left, top), (left, y)), ((right, top), (right, y))


def draw(task: str, row: Row, rendering: Rendering) -> Image.Image:
    parts, wires, dots = plan(*read(row.text("netlist")))

    def at(point: tuple) -> tuple:
        """Layout 1 is the mirror image. Layout 2 is upside down, with the battery on top."""
        x, y = point
        return [(x, y), (-x, y), (x, -y)][rendering.layout]

    drawing = Drawing(canvas="svg", show=False)
    # Every setting is spelt out, since the user's own schemdraw.config would otherwise apply.
    drawing.config(
        inches_per_unit=0.5,
        fontsize=15,
        font="DejaVu Sans",
        color=rendering.ink,
        lw=1.7,
        ls="-",
        bgcolor=rendering.paper,
        margin=0.6,
    )
    for wire in wires:
        drawing += Line().endpoints(*map(at, wire))
    for point in dots:
        drawing += Dot(radius=0.09).at(at(point))
    for part, start, end in parts:
        kind, (a, y), (b, _) = part.name[0], at(start), at(end)
        symbol = Switch(nc=part.value == "closed") if kind == "S" else _SYMBOLS[kind]()
        text = (
            part.name
            if kind == "S"
            else f"{part.name} = {part.value} {'V' if kind == 'V' else 'Ω'}"
        )
        # Only the battery has a direction. A switch that is drawn leftwards opens downwards.
        a, b = (a, b) if kind == "V" else sorted((a, b))
        drawing += symbol.endpoints((a, y), (b, y))
        above = (a + b) / 2, y + (0.62 if kind == "R" else 0.85)
        drawing += Label().at(above).theta(0).label(text, loc="center", ofst=0)

    png = svg_to_bytes(
        drawing.get_imagedata("svg").decode(),
        dpi=round(88 * rendering.scale),
        background=rendering.paper,
        skip_system_fonts=True,
        font_files=[f"{FONTS}/DejaVuSans.ttf"],
    )
    return Image.open(io.BytesIO(bytes(png)))
