"""The quickstart: every sum of two digits from 1 to 9, which even a tiny model can answer."""

from itertools import product

from isokit.benchmark import Benchmark, Selection
from isokit.core import InputError, Problem, Task


def load(selection: Selection) -> list[Task]:
    if selection.data != "generated":
        raise InputError("benchmark: sums has its own questions. Name the benchmark of your data.")
    problems = [
        Problem(f"{a}+{b}", f"What is {a} + {b}?", a + b, {"text": [""]}, "integer")
        for a, b in product(range(1, 10), repeat=2)
    ]
    return [Task("sums", problems)]


BENCHMARK = Benchmark("sums", load, title="single-digit sums", owns_file=lambda path: False)
