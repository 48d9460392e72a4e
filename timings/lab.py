"""What work costs in a lab's folder, as ratios of CPU time in one run, with the release beside it.

Usage: python timings/lab.py ISOBENCH_FOLDER [--release COMMIT] [--only NAME...] [--keep DIR]

ISOBENCH_FOLDER holds `rows` and `published`. With the release it takes about 40 minutes.
"""

import argparse
import functools
import json
import multiprocessing
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import clients
import lab_folders
import nbformat
import pandas

ROOT = Path(__file__).resolve().parents[1]
TEN_TRIALS = """
import isokit, lab_model, sys
isokit.run(data="sheet5/sheet.csv", models=[lab_model.short], output_dir=sys.argv[1])
"""
TIMED = """
import time, pandas, isokit
isokit.load_results, isokit.explore
begun = time.process_time()
{}
print(time.process_time() - begun)
"""
# A fiftieth of the million trials. The rest are copies.
TWENTY_THOUSAND = """
import isokit, lab_model, pathlib
picture = isokit.image_file(next(pathlib.Path("rows").glob("*.png")))
made = [
    isokit.Problem(str(n), f"How many in {n}?", n % 3, {"text": ["."], "image": [picture]})
    for n in range(10_000)
]
tasks = [isokit.Task(f"task {n}", made[n::10]) for n in range(10)]
isokit.run(tasks=tasks, models=[lab_model.short], output_dir="fiftieth")
"""
# The copies are "step 0" to "step 28".
NAMES = {"first": "step 29", "second": "step 30"}
Line = tuple[str, float, str]


@dataclass(frozen=True)
class Used:
    cpu: float
    gigabytes: float
    printed: str


@dataclass(frozen=True)
class Lab:
    """`tree` holds the isokit that is measured, and `folder` all that it works on."""

    name: str
    tree: Path
    folder: Path
    isobench: Path

    def python(self, *arguments: object) -> Used:
        paths = os.pathsep.join(map(str, [self.tree, self.folder]))
        environment = os.environ | {"PYTHONPATH": paths, "OMP_NUM_THREADS": "1"}
        with tempfile.TemporaryFile("w+") as log:
            line = [sys.executable, *map(str, arguments)]
            child = subprocess.Popen(line, cwd=self.folder, env=environment, stdout=log, stderr=log)
            _, status, used = os.wait4(child.pid, 0)
            log.seek(0)
            printed = log.read()
        # The published runs have failed calls, so their import ends with a report and status 1.
        if status and "Report: " not in printed:
            sys.exit(f"{self.name}: {arguments} failed.\n{printed[-3000:]}")
        return Used(used.ru_utime + used.ru_stime, used.ru_maxrss / 2**20, printed)

    def timed(self, code: str) -> tuple[float, float]:
        """Seconds without those of the imports, and gigabytes."""
        used = self.python("-c", TIMED.format(code))
        return float(used.printed.split()[-1]), used.gigabytes

    def command(self, output_dir: str, name: str, **more: object) -> float:
        model = {"model": f"lab_model:{name}", "name": NAMES.get(name, name), "deployment": name}
        values = {"models": [model], "data": "rows", "output_dir": output_dir} | more
        (self.folder / "run.yaml").write_text(json.dumps(values))
        return self.python("-m", "isokit", "run", "run.yaml").cpu

    def fresh(self, name: str, copy_of: str = "") -> str:
        shutil.rmtree(self.folder / name, ignore_errors=True)
        if copy_of:
            shutil.copytree(self.folder / copy_of, self.folder / name)
        return name

    @functools.cached_property
    def thirty(self) -> str:
        """One model that was run here, 29 that were merged in, and the report of all."""
        self.command(self.fresh("thirty", "copies"), "first")
        return "thirty"


def small_run(lab: Lab) -> Iterator[Line]:
    alone = lab.python("-c", TEN_TRIALS, lab.fresh("empty"))
    beside = lab.python("-c", TEN_TRIALS, lab.thirty)
    seconds = f"{beside.cpu:.1f} s / {alone.cpu:.1f} s"
    yield "10 trials beside 30 models / alone, CPU", beside.cpu / alone.cpu, seconds
    sizes = f"{beside.gigabytes:.2f} GB / {alone.gigabytes:.2f} GB"
    yield "The same, memory", beside.gigabytes / alone.gigabytes, sizes


def _ratio(title: str, top: float, bottom: float) -> Line:
    return title, top / bottom, f"{top:.1f} s / {bottom:.1f} s"


def nothing_to_do(lab: Lab) -> Iterator[Line]:
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("pass")])
    notebook.metadata["language_info"] = {"name": "python"}
    nbformat.write(notebook, lab.folder / "empty.ipynb")
    empty = lab.python("-m", "papermill", "empty.ipynb", "done.ipynb", "-k", "python3").cpu
    yield _ratio("Nothing to do / an empty notebook", lab.command(lab.thirty, "first"), empty)


def add_model(lab: Lab) -> Iterator[Line]:
    lab.command(lab.fresh("one"), "first")
    second = lab.command("one", "second")
    yield _ratio("Adding a 31st model / a second", lab.command(lab.thirty, "second"), second)


def million(lab: Lab) -> Iterator[Line]:
    copy = lab.fresh("copied", "million")
    seconds, gigabytes = lab.timed(f"isokit.load_results({copy!r}, replies=False)")
    lab.fresh(copy)
    yield "Loading 1,000,000 trials that were just copied, seconds", seconds, ""
    yield "The same, GB", gigabytes, ""


def explorer(lab: Lab) -> Iterator[Line]:
    lab.python("-c", "import isokit; isokit.load_results('ten_copies')")  # the release's index
    seconds, _ = lab.timed("isokit.explore('ten_copies').view")
    yield "Opening the explorer on 67,480 replies, seconds", seconds, ""


def few_rows(lab: Lab) -> Iterator[Line]:
    large, small = (
        lab.command(lab.fresh("few"), "few", data=f"sheet{rows}/sheet.csv", max_samples=5)
        for rows in (20_000, 5)
    )
    yield _ratio("5 rows of 20,000 / of 5", large, small)


def importing(lab: Lab) -> Iterator[Line]:
    line = [
        "import",
        lab.isobench / "published",
        "--rescore",
        "--output-dir",
        lab.fresh("imported"),
    ]
    yield "Importing and rescoring, seconds", lab.python("-m", "isokit", *line).cpu, ""


def requests(lab: Lab) -> Iterator[Line]:
    """The load of clients.py, without start-up."""
    here, there = multiprocessing.Pipe()
    server = multiprocessing.Process(target=clients.serve, args=(there,), daemon=True)
    server.start()
    url, pictures = here.recv(), lab.folder / lab.fresh("pictures")
    pictures.mkdir()
    clients.draw(pictures, clients.REQUESTS // 2)

    def seconds(client: str, count: int) -> float:
        lab.fresh("out")
        return lab.python(clients.__file__, json.dumps([client, url, str(pictures), count])).cpu

    # In turn, since the machine's speed drifts.
    rounds = [
        [seconds(name, clients.REQUESTS) - seconds(name, 2) for name in ("isokit", "aiohttp")]
        for _ in range(5)
    ]
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    server.terminate()
    yield _ratio("2,000 requests, stored / bare aiohttp", ours, bare)


# The order matters: those that add to the thirty models come after those that must find no news.
CASES = (nothing_to_do, add_model, small_run, explorer, few_rows, importing, million, requests)


def prepare(lab: Lab, wanted: list[str]) -> None:
    """By the oldest isokit that is measured, so that each can read the folders."""
    folder = lab.folder
    if not (folder / "copies").exists():
        lab_folders.write_model(folder, lab.isobench / "published")
        lab_folders.write_isobench(folder / "rows", lab.isobench / "rows")
        for rows in (5, 20_000):
            lab_folders.write_sheet(folder / f"sheet{rows}", rows)
        lab.command("seed", "step", figures=False)
        lab_folders.add_copies(folder / "seed", folder / "copies", [*map(str, range(29))])
    if "explorer" in wanted and not (folder / "ten_copies").exists():
        source = lab.isobench / "published"
        lab.python("-m", "isokit", "import", source, "--no-figures", "--output-dir", "published")
        lab_folders.add_copies(folder / "published", folder / "ten_copies", [*"0123456789"])
    if "million" in wanted and not (folder / "million").exists():
        lab.python("-c", TWENTY_THOUSAND)
        lab_folders.add_copies(folder / "fiftieth", folder / "million", [*map(str, range(50))])


def main(scratch: Path) -> None:
    names = [case.__name__ for case in CASES]
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("isobench", type=Path)
    flags.add_argument("--release", default="841151a", help="empty: leave it out")
    flags.add_argument("--only", nargs="+", choices=names, default=names)
    flags.add_argument("--keep", type=Path, default=scratch, help="keep the folders here")
    given = flags.parse_args()
    given.keep.mkdir(exist_ok=True)
    places = given.keep.resolve(), given.isobench.resolve()
    labs = [Lab("now", ROOT, *places)]
    if given.release:
        archive = scratch / "release.tar"
        subprocess.run(["git", "archive", "-o", archive, given.release], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, scratch / "release", filter="data")
        labs.append(Lab("release", scratch / "release", *places))
    # Apart, since Linux counts a parent's peak memory in that of each process it starts.
    with ProcessPoolExecutor(1) as apart:
        apart.submit(prepare, labs[-1], given.only).result()
    figures: dict[str, dict[str, float]] = {lab.name: {} for lab in labs}
    for lab in labs:
        for case in (case for case in CASES if case.__name__ in given.only):
            for title, figure, parts in case(lab):
                print(f"{lab.name:8}{title:58}{figure:7.2f}   {parts}", flush=True)
                figures[lab.name][title] = figure
    if given.release:
        table = pandas.DataFrame(figures)
        table["now / release"] = table["now"] / table["release"]
        print(f"\n{table.round(2).to_string(na_rep='')}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
