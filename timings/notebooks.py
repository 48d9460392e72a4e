"""All four notebooks on a stored run of IsoBench, against an empty notebook, in one run.

The run is asked once from a loopback server, which draws its images and takes some minutes. Name
a folder to keep it for the next time. Each figure is the median of three turns.

Usage: python timings/notebooks.py ROWS_FOLDER [OUTPUT_DIR]
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import nbformat

from isokit.files import shipped

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from loopback import Call, Loopback

TURNS = int(os.environ.get("TURNS", 3))
ANSWERS = ("even", "odd", "convex", "yes", "no", "2", "3", "A", "B", "white", "e2e4")


def respond(call: Call) -> str:
    answer = ANSWERS[zlib.crc32(str(call.body).encode()) % len(ANSWERS)]
    return "Let us take this step by step. " * 20 + rf"\boxed{{{answer}}}"


def timed(lines: list[list[object]]) -> tuple[float, float]:
    """The seconds on the clock and of CPU that these commands take, one after another."""
    start, used = time.monotonic(), sum(os.times()[2:4])
    for line in lines:
        done = subprocess.run([sys.executable, "-m", *map(str, line)], capture_output=True)
        if done.returncode:
            sys.exit(done.stderr.decode()[-2000:])
    return time.monotonic() - start, sum(os.times()[2:4]) - used


def plain(notebook: Path, copy: Path, values: dict[str, object]) -> list[object]:
    flags = [word for name, value in values.items() for word in ("-p", name, value)]
    return ["papermill", notebook, copy, "-k", "python3", *flags]


def main(rows: str, folder: Path, scratch: Path, server: Loopback) -> None:
    values = {"data": rows, "base_url": server.url, "deployment": "d", "output_dir": folder}
    (scratch / "run.yaml").write_text("models: [m]")
    changes = [word for name, value in values.items() for word in ("-p", name, value)]
    command = [["isokit", "run", scratch / "run.yaml", *changes]]
    four = [
        plain(notebook, scratch / notebook.name, values | {"models": "m"})
        for notebook in sorted(shipped("notebooks").glob("0[1-4]_*.ipynb"))
    ]
    empty = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("pass")])
    empty.metadata["language_info"] = {"name": "python"}
    nbformat.write(empty, scratch / "empty.ipynb")
    cases = {
        "an empty notebook": [plain(scratch / "empty.ipynb", scratch / "done.ipynb", {})],
        "the command, with no bundle": command,
        "the command, with its bundle": command,
        "four papermill calls, with no bundle": four,
        "four papermill calls, with their bundle": four,
    }
    timed(command)
    server.calls.clear()
    times: dict[str, list[tuple[float, float]]] = {name: [] for name in cases}
    for _ in range(TURNS):
        for name, lines in cases.items():
            if "no bundle" in name:
                shutil.rmtree(folder / "bundle")
            times[name].append(timed(lines))
    if server.calls:
        sys.exit(f"{len(server.calls)} stored trials were asked again.")
    medians = {
        name: [*map(statistics.median, zip(*turns, strict=True))] for name, turns in times.items()
    }
    unit = medians["an empty notebook"]
    for name, (wall, cpu) in medians.items():
        print(
            f"{name:<40}{wall:6.1f} s, {wall / unit[0]:4.1f} times"
            f"{cpu:8.1f} s of CPU, {cpu / unit[1]:4.1f} times"
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary, Loopback(respond) as loopback:
        output_dir = Path(sys.argv[2] if len(sys.argv) > 2 else f"{temporary}/out")
        main(sys.argv[1], output_dir, Path(temporary), loopback)
