"""Generating as a whole: on several cores, at several levels, and into a data folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

import loky
import pytest
from conftest import write_lines
from PIL import Image

import isokit
from isokit.benchmarks.isobench import generators
from isokit.benchmarks.isobench.generators import (
    GENERATED_TASKS,
    RENDERINGS,
    folders,
    generate,
    write_folder,
)
from isokit.benchmarks.isobench.generators.functions import parity
from isokit.benchmarks.isobench.loader import GENERATED
from isokit.benchmarks.isobench.tasks import TASKS

# As a user's script would be: no __main__ guard. A lower threshold stands for a long job.
SCRIPT = """
import json, operator, os
from isokit import parallel
from isokit.benchmarks.isobench.generators import generate
print("started")
jobs = [(os.getpid,)] * 50
assert set(parallel.spread(operator.call, jobs)) == {os.getpid()}
parallel.SECONDS_HERE = 0
print(os.getpid() not in parallel.spread(operator.call, jobs))
print(json.dumps(generate("math_convexity", 40, 3, [1, 2])))
"""


def snapshot(folder="d"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_long_work_moves_to_other_processes_from_a_bare_script():
    Path("script.py").write_text(SCRIPT)
    printed = subprocess.check_output([sys.executable, "script.py"], text=True, timeout=300)
    started, moved, rows = printed.splitlines()
    assert (started, moved) == ("started", "True")
    assert json.loads(rows) == generate("math_convexity", 40, 3, [1, 2])


def test_a_daemon_which_may_start_no_processes_does_long_work_itself():
    code = (
        "import multiprocessing, operator, os; from isokit import parallel\n"
        "multiprocessing.current_process().daemon, parallel.SECONDS_HERE = True, 0\n"
        "print([*parallel.spread(operator.call, [(os.getpid,)] * 2)] == [os.getpid()] * 2)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "True"


def test_every_task_gives_the_same_rows_in_a_process_with_other_hashes():
    with loky.ProcessPoolExecutor(1, env={"PYTHONHASHSEED": "12345"}) as executor:
        elsewhere = isokit.load_tasks(executor=executor)
    assert elsewhere == isokit.load_tasks()
    assert [(task.name, len(task.problems)) for task in elsewhere] == [(t, 2) for t in TASKS]
    assert all("image" in problem.views for task in elsewhere for problem in task.problems)


def test_repeats_are_replaced_without_disturbing_earlier_rows(monkeypatch):
    monkeypatch.setattr(parity, "make", lambda rng, label, level: {"code": rng.randrange(60)})
    rows = generate("math_parity", 30)
    assert len({row["code"] for row in rows}) == 30
    assert generate("math_parity", 20) == rows[:20]


def test_a_list_of_levels_gives_each_levels_own_problems_in_turn():
    def problems(level):
        (task,) = isokit.load_tasks(tasks=["math_breakpoint"], max_samples=2, level=level)
        return task.problems

    assert [problem.facts["level"] for problem in problems([4, 1])] == [4, 1, 4, 1]
    assert problems([4, 1])[1::2] == problems(1)


@pytest.mark.parametrize(("tasks", "level", "each"), [(1, 1, 20), (2, 1, 10), (2, [1, 2], 10)])
def test_with_no_limit_about_twenty_problems_are_generated(tasks, level, each):
    loaded = isokit.load_tasks(tasks=["math_parity", "math_breakpoint"][:tasks], level=level)
    assert [len(task.problems) for task in loaded] == [each] * tasks


@pytest.mark.parametrize(
    ("task", "package", "extra"),
    [
        ("puzzle", "chess", "chess"),
        ("chemistry", "rdkit", "generate"),
        ("physics", "schemdraw", "generate"),
    ],
)
def test_a_missing_extra_is_named_before_any_work(monkeypatch, task, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.setattr(parity, "make", None)
    for ask in (isokit.load_tasks, lambda tasks: write_folder("d", tasks)):
        with pytest.raises(isokit.InputError, match=rf'pip install -e "\.\[{extra}\]"'):
            ask(tasks=["math_parity", task])


def test_a_row_with_its_own_image_can_still_be_drawn_in_each_rendering():
    row = generate("math_parity", 1)[0]
    physics = {"question": "Which?", "choices": ["a", "b"], "description": "Hot.", "label": 1}
    write_lines("d/math_parity.jsonl", [row, row | {"image": "a.png"}])
    write_lines("d/physics.jsonl", [physics | {"image": "a.png"}])
    Image.new("RGB", (9, 9)).save("d/a.png")
    drawn, own, science = (
        p.views["image"][0] for task in isokit.load_tasks(data="d") for p in task.problems
    )
    assert science.rerender is None
    assert own.rerender("default") == drawn != own
    assert len({drawn.id, *(own.rerender(name).id for name in RENDERINGS)}) == 1 + len(RENDERINGS)
    assert own.rerender("dark").load() == generators.draw("math_parity", row, "dark")
    with pytest.raises(isokit.InputError, match='no rendering "pink"'):
        drawn.rerender("pink")


def test_a_folder_holds_the_generated_problems_and_says_so():
    asked = {"tasks": ["graph_maxflow"], "seed": -4, "level": [2, 3]}
    assert write_folder("d", n=2, **asked) == [Path("d/graph_maxflow.jsonl")]
    (saved,), (made,) = isokit.load_tasks(data="d"), isokit.load_tasks(max_samples=2, **asked)
    assert list(saved.notices) == [GENERATED]
    for read, fresh in zip(saved.problems, made.problems, strict=True):
        assert (read.id, read.truth) == (fresh.id, fresh.truth)
        assert read.facts["level"] == fresh.facts["level"]
        assert read.views["matrix"] == fresh.views["matrix"]
        assert read.views["image"][0].load() == fresh.views["image"][0].load()


def test_datasets_reads_every_task_of_a_moved_folder_with_its_images():
    write_folder("first", GENERATED_TASKS[:1], 11)  # "10.png" sorts before "2.png"
    write_folder("first", GENERATED_TASKS[1:], 1)
    Path("first").rename("d")
    code = (
        "import datasets, json, sys\n"
        "for task in sys.argv[1:]:\n"
        "    for row in datasets.load_dataset('d', task, split='validation'):\n"
        "        print(json.dumps(row | {'image': row['image'].size}))"
    )
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(Path("hf").absolute())}
    printed = subprocess.check_output([sys.executable, "-c", code, *GENERATED_TASKS], env=offline)
    lines = [
        s for task in GENERATED_TASKS for s in Path(f"d/{task}.jsonl").read_text().splitlines()
    ]
    assert list(map(json.loads, printed.splitlines())) == [
        row | {"image": list(Image.open(Path("d", row["image"])).size)}
        for row in map(json.loads, lines)
    ]


def test_other_problems_are_never_written_over():
    write_folder("d", ["math_parity"], 1)
    before = snapshot()
    for changes in ({"n": 2}, {"n": 1, "seed": 1}, {"n": 1, "level": 2}):
        with pytest.raises(isokit.InputError, match=r"math_parity\.jsonl holds other problems"):
            write_folder("d", ["math_breakpoint", "math_parity"], **changes)
    write_folder("d", ["math_parity"], 1)
    assert snapshot() == before


@pytest.mark.parametrize("name", ["README.md", "Math_Parity.JSONL", "math_parity.parquet"])
def test_a_users_own_file_is_left_alone(name):
    write_lines(f"d/{name}", [{}])
    with pytest.raises(isokit.InputError, match=f"{name}.*Choose another"):
        write_folder("d", ["math_parity"], 1)
    assert snapshot() == {Path("d", name): b"{}\n"}


def test_writing_again_restores_a_lost_picture_and_keeps_the_others():
    write_folder("d", ["math_parity"], 2)
    lost, kept = sorted(Path("d").rglob("*.png"))
    kept.write_bytes(b"as an older library drew it")
    before = snapshot()
    lost.unlink()
    write_folder("d", ["math_parity"], 2)
    assert snapshot() == before


def test_a_fault_while_drawing_writes_nothing(monkeypatch):
    pictures = iter([b"one"])
    monkeypatch.setattr(folders, "draw", lambda *_: next(pictures, None) or 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_folder("d", ["math_parity"], 2)
    assert not Path("d").exists()


def test_a_folder_that_cannot_be_written_gets_a_clear_message():
    Path("file").touch()
    with pytest.raises(isokit.InputError, match="Cannot write"):
        write_folder("file/d", ["math_parity"], 1)
