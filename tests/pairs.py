"""A small run whose every verdict is known beforehand, for the widgets' tests."""

import io

from PIL import Image as Pillow

import isokit
from isokit import Image, Problem, Task

# The label of every problem is 7. Each model's answers, by row, as text and as image.
ANSWERS = {
    "steady": [(7, 7), (7, 1), (7, 2), (3, 7), (4, 4), (7, 7), (7, 5)],
    "shaky": [(7, 7), (7, 7), (1, 2), (3, 7), (4, 4), (7, 7), (7, 5)],
}
HOSTILE = (
    "<script>window.ran = 1</script> "
    '<img src="http://127.0.0.1:9/a.png" onerror="window.ran = 1"> '
    "![b](http://127.0.0.1:9/b.png) [c](javascript:window.ran=1) <http://127.0.0.1:9/c> "
    r"$\href{http://127.0.0.1:9/d}{d}$ $\style{background:url(http://127.0.0.1:9/e)}{e}$ "
    r"$\text{</math><img src=x onerror='window.ran = 1'>}$ $\require{html}$"
)


def picture(row, size=None):
    buffer = io.BytesIO()
    Pillow.new("RGB", size or (40 + row, 30), "teal").save(buffer, "PNG")
    return buffer.getvalue()


def task(name="sums", question="What is the sum?"):
    def problem(row):
        views = {"digits": [f"sum number {row}"], "image": [Image.from_bytes(picture(row))]}
        return Problem(f"p{row}", question, 7, views, "integer")

    return Task(name, [problem(row) for row in range(7)])


def answer(call):
    if call.images:
        row, side = call.images[0].width - 40, 1
    else:
        row, side = int(call.text.partition("sum number ")[2][0]), 0
    words = "I see **Zebras** here." if (row, side) == (2, 1) else "Adding up."
    return f"{words} So $x^2$ gives \\boxed{{{ANSWERS[call.body['model']][row][side]}}}"


def run_pairs(server, **changes):
    server.respond = answer
    values = {"models": list(ANSWERS), "tasks": [task()], "output_dir": "out", "max_retries": 0}
    return isokit.run(base_url=server.url, **values | changes)


def run_boxes(server, output_dir, size=None, text=None):
    """One true box of 20 by 20, and a predicted one that covers three quarters of it."""
    server.respond = r"\boxed{[[10, 5, 30, 20]]}"
    views = {"image": [Image.from_bytes(picture(0, size))]} | ({"text": text} if text else {})
    problem = Problem("b0", "Where is it?", [[10, 5, 30, 25]], views, "boxes")
    tasks = [Task("spots", [problem])]
    return isokit.run(base_url=server.url, models=["m"], tasks=tasks, output_dir=output_dir)
