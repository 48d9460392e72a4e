"""Any folder opens, whatever its name, its size, its permissions and its past."""

import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, command, overrule, solve, sums

import isokit
from isokit.runs.journal import Journal


@pytest.mark.parametrize("name", ["run[1]", "model=gpt/out", "it's *?", "données"])
def test_a_folders_name_is_no_pattern_and_no_column(run, server, name):
    run(models=["decoy"], output_dir="run1")
    run(output_dir=name)
    assert isokit.load_results(name).model.tolist() == ["m"] * 4


def test_a_plan_of_40_mb_opens(run):
    task = isokit.Task("large", [isokit.Problem("p", "?", 2, meta={"notes": "x" * 40_000_000})])
    run(tasks=[task], models=[lambda request: "2"])
    assert isokit.load_results("out").score.tolist() == [1]


def test_opening_a_folder_writes_nothing_so_one_that_is_read_only_opens(run):
    before = run()
    with next(Path("out/_store/replies").iterdir()).open("a") as damaged:
        damaged.write("{half\n")
    paths = [Path("out"), *Path("out").rglob("*")]
    for path in paths:
        path.chmod(0o555)
    state = [path.stat() for path in paths]
    assert isokit.load_results("out").equals(before)
    assert [path.stat().st_mtime_ns for path in paths] == [stat.st_mtime_ns for stat in state]
    for path in paths:
        path.chmod(0o755)


def test_a_new_model_parses_nothing_of_an_old_one_but_its_plans(run, server, monkeypatch):
    server.respond = solve
    run(models=["old"], tasks=[sums(6)], max_samples=None)
    old, read, lines = set(Path("out/_store").glob("[rtv]*/*.jsonl")), set(), Journal.lines
    monkeypatch.setattr(Journal, "lines", lambda self, path: read.add(path) or lines(self, path))
    run(models=["new"], tasks=[sums(6)], max_samples=None)
    assert {path.parent.name for path in old & read} <= {"runs"}
    results = isokit.load_results("out", replies=False)
    assert len(results) == 12 and not {"reply", "question"} & {*results}


def test_an_appended_row_adds_only_its_own_replies_links_and_verdicts(run, server):
    server.respond = solve
    for count in (20, 21, 21):
        results = run(tasks=[sums(count)], max_samples=None)
    for kind in ("replies", "trials", "verdicts"):
        files = Path("out/_store", kind).glob("*.jsonl")
        assert sum(len(file.read_text().splitlines()) for file in files) == 21
    assert len(server.calls) == len(results) == 21 and results.score.sum() == 11


@pytest.mark.parametrize("seed", range(12 if os.environ.get("ISOKIT_THOROUGH") else 1))
def test_after_any_kills_and_merges_a_run_ends_whole_and_buys_only_what_is_gone(run, server, seed):
    server.respond, luck = solve, random.Random(seed)

    def go(count=8, folder="out", **more):
        return run(tasks=[sums(count)], max_samples=None, output_dir=folder, **more)

    for _ in range(4):
        before = set(Path().glob("*/_store/*/*.jsonl"))
        go(luck.randint(2, 8), luck.choice(["out", "other"]))
        for file in sorted(set(Path().glob("*/_store/[prtv]*/*.jsonl")) - before):
            os.truncate(file, luck.randrange(file.stat().st_size * 2) % (file.stat().st_size + 1))
    for folder in Path().glob("other/_store"):
        shutil.copytree(folder, "out/_store", dirs_exist_ok=True)
    kept = {call["problem"] for call in Journal(Path("out/_store")).read("replies")}
    server.calls.clear()
    assert go().score.tolist() == [1, 0] * 4 == isokit.load_results("out").score.tolist()
    assert len(server.calls) == 8 - len(kept)


def test_two_processes_that_read_and_write_at_once_lose_nothing(server):
    server.respond = solve
    code = f"""
import sys, isokit
from conftest import sums
for count in (110, 120, 130):
    isokit.run(models=[sys.argv[1]], base_url={server.url!r}, tasks=[sums(count)], output_dir="out")
    isokit.load_results("out")
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, ROOT / "tests"]))}
    both = [subprocess.Popen([sys.executable, "-c", code, name], env=environment) for name in "ab"]
    assert [process.wait(180) for process in both] == [0, 0]
    assert isokit.load_results("out").groupby("model").score.sum().tolist() == [65, 65]


def test_a_command_makes_the_report_again_only_if_something_has_changed(run, server):
    run()
    line = ("aggregate", "--output-dir", "out", "--no-figures")
    first, again = command(*line), command(*line)
    assert "up to date" not in first.stdout and "up to date" in again.stdout
    assert first.stdout in again.stdout and not list(Path("out").rglob("forest.*"))
    Path("out/bundle/tables/gaps.csv").unlink()
    assert "up to date" not in command(*line).stdout and Path("out/bundle/tables/gaps.csv").exists()
    overrule(where="row = 0 AND view = 'image'", score=0.5)
    assert "person changed 1" in command(*line).stdout
