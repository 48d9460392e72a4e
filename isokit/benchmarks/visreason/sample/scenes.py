"""One kind of question for each VisReason class, with an answer that is right by construction."""

import cmath
from itertools import product
from random import Random

from PIL import Image
from PIL.ImageDraw import ImageDraw

CHOICE, FILL_IN, OPEN, BOXES = "1234"
SIDE = 400
COLORS = {"red": "#dc2020", "blue": "#1f5fe0", "green": "#17912f", "yellow": "#f0c000"}
SHAPES = "circle", "square", "triangle"
KINDS = list(product(COLORS, SHAPES))
CELLS = list(product(range(4), range(4)))

# The question's type, the question, the answer, and then each Picture.
Scene = tuple


class Picture(ImageDraw):
    """An image to draw on."""

    def __init__(self, width: int = SIDE, height: int = SIDE, paper: str = "white") -> None:
        self.image = Image.new("RGB", (width, height), paper)
        super().__init__(self.image)

    def write(self, at: tuple, text: str, size: int) -> None:
        self.text(at, text, "black", anchor="mm", font_size=size)

    def figure(self, kind: tuple, box: list) -> None:
        """A shape of one of the KINDS, which fills the box."""
        (color, shape), (left, top, right, bottom) = kind, box
        fill, right, bottom = COLORS[color], right - 1, bottom - 1
        if shape == "triangle":
            self.polygon([left, bottom, right, bottom, (left + right) // 2, top], fill)
        else:
            (self.ellipse if shape == "circle" else self.rectangle)(
                (left, top, right, bottom), fill
            )

    def arrow(self, centre: complex, eighths: int, size: float) -> None:
        """An arrow that points right, turned clockwise by eighths of a turn."""
        outline = -1 - 0.12j, 0.3 - 0.12j, 0.3 - 0.45j, 1, 0.3 + 0.45j, 0.3 + 0.12j, -1 + 0.12j
        points = [centre + point * cmath.rect(size, eighths * cmath.pi / 4) for point in outline]
        self.polygon([(point.real, point.imag) for point in points], "black")


def _scatter(rng: Random, count: int) -> list:
    """Boxes in separate cells of a 4 by 4 grid, from left to right."""
    boxes = []
    for cell in rng.sample(CELLS, count):
        size = rng.randint(48, 72)
        x, y = (100 * place + rng.randint(8, 92 - size) for place in cell)
        boxes.append([x, y, x + size, y + size])
    return sorted(boxes)


def _panel(kinds: list, boxes: list, width: int = SIDE) -> Picture:
    picture = Picture(width)
    picture.rectangle((0, 0, SIDE - 1, SIDE - 1), outline="black", width=2)
    for kind, box in zip(kinds, boxes, strict=True):
        picture.figure(kind, box)
    return picture


def _choice(question: str, options: list, right: list, *pictures: Picture) -> Scene:
    """`right` has the right options' positions."""
    lines = map("{}. {}".format, "ABCD", options)
    return CHOICE, "\n".join([question, *lines]), ", ".join("ABCD"[i] for i in right), *pictures


def localized(rng: Random) -> Scene:
    kinds, boxes, target = rng.sample(KINDS, 7), _scatter(rng, 7), rng.randrange(7)
    question = f"Find the {' '.join(kinds[target])}. Give exactly 1 bounding box."
    return BOXES, question, [boxes[target]], _panel(kinds, boxes)


def differences(rng: Random) -> Scene:
    kinds, boxes = [rng.choice(KINDS) for _ in range(8)], _scatter(rng, 8)
    picture = _panel(kinds, boxes, 2 * SIDE)
    changed = sorted(rng.sample(range(8), rng.randint(2, 3)))
    for i in changed:
        kinds[i] = rng.choice([kind for kind in KINDS if kind != kinds[i]])
    picture.image.paste(_panel(kinds, boxes).image, (SIDE, 0))
    question = (
        f"The two panels differ in {len(changed)} shapes. Give exactly {len(changed)} bounding "
        "boxes around those shapes in the left panel, from left to right."
    )
    return BOXES, question, [boxes[i] for i in changed], picture


def counting(rng: Random) -> Scene:
    kinds, shape = [rng.choice(KINDS) for _ in range(rng.randint(9, 14))], rng.choice(SHAPES)
    count = sum(shape in kind for kind in kinds)
    picture = _panel(kinds, _scatter(rng, len(kinds)))
    return FILL_IN, f"How many {shape}s are inside the frame?", str(count), picture


def cubes(rng: Random) -> Scene:
    heights: dict = {}
    picture = Picture()
    for a, b in product(range(3), range(3)):
        # No stack is taller than one behind it, so that every top is in view.
        limit = min(heights.get((a - 1, b), 3), heights.get((a, b - 1), 3))
        heights[a, b] = rng.randint(max(1, limit - 1), limit)
        for level in range(heights[a, b]):
            x, y = 200 + 48 * (a - b), 170 + 26 * (a + b) - 56 * level
            picture.polygon([x, y - 26, x + 48, y, x, y + 26, x - 48, y], "#dbe7fa", "black", 2)
            for edge, shade in ((x - 48, "#93b4e8"), (x + 48, "#5c86c9")):
                picture.polygon([x, y + 26, edge, y, edge, y + 56, x, y + 82], shade, "black", 2)
    question = "Stacks of cubes stand on a flat floor, with no gaps. How many cubes are there?"
    return FILL_IN, question, str(sum(heights.values())), picture


def board(rng: Random) -> Scene:
    """A square is known by the pixel at its centre."""
    centres = range(40, SIDE, 80)
    squares = list(product(centres, centres))
    x, y = knight = rng.choice(centres[1:4]), rng.choice(centres[1:4])
    moves = [(a, b) for a, b in squares if abs((a - x) * (b - y)) == 80 * 160]
    others = [square for square in squares if square not in [*moves, knight]]
    count = rng.randint(2, 3)
    marked = rng.sample(rng.sample(moves, count) + rng.sample(others, 4 - count), 4)
    picture = Picture()
    for a, b in squares:
        picture.rectangle(
            (a - 40, b - 40, a + 40, b + 40), "#d9a066" if (a - b) % 160 else "#fbe3c0"
        )
    picture.circle(knight, 30, "white", "black", 3)
    for square, text in zip([knight, *marked], "N1234", strict=True):
        picture.write(square, text, 38)
    question = "N is a chess knight. Which squares can it reach in one move? Choose all that apply."
    right = [i for i in range(4) if marked[i] in moves]
    return _choice(question, [f"Square {i}" for i in "1234"], right, picture)


def sudoku(rng: Random) -> Scene:
    digits = rng.sample("1234", 4)
    grid = {(r, c): digits[(2 * r + r // 2 + c) % 4] for r, c in CELLS}
    row, column = asked = rng.choice(CELLS)
    peers = [
        (r, c)
        for r, c in CELLS
        if r == row or c == column or (r // 2 == row // 2 and c // 2 == column // 2)
    ]
    # A peer shows each of the other three digits, which forces the answer.
    shown = [rng.choice([p for p in peers if grid[p] == d]) for d in digits if d != grid[asked]]
    shown += rng.sample([cell for cell in CELLS if cell not in peers], 4)
    picture = Picture()
    for i in range(5):
        at, width = 20 + 90 * i, 2 if i % 2 else 6
        picture.line((at, 18, at, 382), "black", width)
        picture.line((18, at, 382, at), "black", width)
    answer, grid[asked] = grid[asked], "?"
    for r, c in [*shown, asked]:
        picture.write((65 + 90 * c, 65 + 90 * r), grid[r, c], 48)
    question = "Each row, column and 2 by 2 block holds 1 to 4 once. Which digit replaces the ?"
    return FILL_IN, question, answer, picture


def town_map(rng: Random) -> Scene:
    towns = ["Arlo", "Brin", "Corva", "Dunmo"]
    clockwise, north, asked = rng.sample(towns, 4), rng.randrange(4), rng.randrange(4)
    picture = Picture(paper="#bfe0f5")
    picture.circle((200, 200), 175, "#dcebc4", "#557744", 2)
    for town, near in zip(clockwise, [(315, 200), (200, 315), (85, 200), (200, 85)], strict=True):
        x, y = (place + rng.randint(-18, 18) for place in near)
        picture.circle((x, y), 7, COLORS["red"])
        picture.write((x, y + 21), town, 20)
    picture.arrow(38 + 34j, 2 * north, 22)
    picture.write((38, 72), "North", 18)
    way = ("north", "east", "south", "west")[asked]
    question = f"The arrow on this made-up map points north. Which town lies furthest {way}?"
    return _choice(question, towns, [towns.index(clockwise[(north + asked) % 4])], picture)


def cue(rng: Random) -> Scene:
    sun, shadow = rng.sample(["left", "right"], 2)
    reach = rng.randint(55, 80) * (1 if shadow == "right" else -1)
    picture = Picture(paper="#bfe0f5")
    picture.rectangle((0, 170, SIDE, SIDE), "#ecdcae")
    for x, y in zip(rng.sample([110, 200, 290], 3), (230, 295, 360), strict=True):
        picture.polygon([x, y, x + reach, y - 5, x + reach, y - 17, x, y - 12], "#857b60")
        picture.rectangle((x - 7, y - 100, x + 7, y), "#8a4b1c")
    question = "The sun is out of view. On which side of the picture is it, and what shows that?"
    return OPEN, question, f"On the {sun}: the shadows fall to the {shadow}.", picture


def sequence(rng: Random) -> Scene:
    start, step = rng.randrange(8), rng.choice((-2, -1, 1, 2, 3))
    *turns, last = ((start + step * i) % 8 for i in range(5))
    options = rng.sample([last, *rng.sample([turn for turn in range(8) if turn != last], 3)], 4)
    shown, offered = Picture(500, 140), Picture(500, 140)
    for i in range(4):
        shown.arrow(50 + 100 * i + 70j, turns[i], 36)
        offered.arrow(70 + 120 * i + 55j, options[i], 36)
        offered.write((70 + 120 * i, 118), str(i + 1), 28)
    shown.write((450, 70), "?", 48)
    question = "The first image shows a sequence. Which arrow in the second image comes next?"
    return _choice(question, [f"Arrow {i}" for i in "1234"], [options.index(last)], shown, offered)


def deduction(rng: Random) -> Scene:
    colors, heaviest_first = rng.sample(list(COLORS), 3), rng.sample(SHAPES, 3)
    pictures = []
    for heavier in rng.sample(range(2), 2):
        picture, arm = Picture(SIDE, 260), rng.choice((-130, 130))
        picture.polygon([200, 160, 175, 245, 225, 245], "gray")
        picture.line((200 + arm, 200, 200 - arm, 120), "black", 6)
        for i, x, y in ((heavier, 200 + arm, 180), (heavier + 1, 200 - arm, 100)):
            picture.line([x - 42, y, x + 42, y, x, y, x, y + 20], "black", 6)
            picture.figure((colors[i], heaviest_first[i]), [x - 30, y - 62, x + 30, y - 2])
        pictures.append(picture)
    question = "Each image shows a weighing. Put the three shapes in order, heaviest first."
    return OPEN, question, ", ".join(heaviest_first), *pictures


# In the order of the classes.
SCENES = localized, differences, counting, cubes, board, sudoku, town_map, cue, sequence, deduction
