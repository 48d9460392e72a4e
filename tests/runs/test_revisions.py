"""Trials stay until their problem changes, and a task has one label for each problem."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from conftest import overrule, solve, stored_calls
from loopback import Raw
from PIL import Image

import isokit

with_and_without_ids = pytest.mark.parametrize("has_ids", [True, False])


def table(numbers=range(6), wrong=(), reworded=(), has_ids=True):
    """Sums. Those in `wrong` have a wrong label."""
    rows = [
        {
            "id": place,
            "question": f"What is {n} plus {n}?" + (" Be exact." if n in reworded else ""),
            "answer": -1 if n in wrong else 2 * n,
        }
        for place, n in enumerate(numbers)
    ]
    return pd.DataFrame(rows).drop(columns=[] if has_ids else "id")


def saved(rows, path="test.csv"):
    Path(path).parent.mkdir(exist_ok=True)
    rows.to_csv(path, index=False)
    return path


in_a_file_and_in_memory = pytest.mark.parametrize("given", [saved, lambda rows: rows])


@pytest.fixture
def go(server):
    """Runs a model that is always right."""
    server.respond = lambda call: str(int(solve(call)[7:-1]) // 2 * 2)

    def run(model, data, folder="out", **more):
        return isokit.run(models=[model], base_url=server.url, data=data, output_dir=folder, **more)

    return run


def scores(folder="out"):
    """For each model, how many trials count and how many are right."""
    results = isokit.load_results(folder)
    assert results.score.notna().all() and "#" not in "".join(results.problem)
    return {model: (len(own), own.sum()) for model, own in results.groupby("model").score}


def merge(source, target="out"):
    shutil.copytree(f"{source}/_store", f"{target}/_store", dirs_exist_ok=True)


# Labels


@with_and_without_ids
@in_a_file_and_in_memory
def test_a_corrected_label_reaches_every_model_from_a_partial_run(go, server, given, has_ids):
    for model in "ab":
        go(model, given(table(wrong=[0, 2, 4], has_ids=has_ids)))
    assert scores() == {"a": (6, 3), "b": (6, 3)}
    go("a", given(table(has_ids=has_ids)), max_samples=2)
    assert scores() == {"a": (6, 6), "b": (6, 6)} and len(server.calls) == 12


def test_a_label_that_is_changed_back_gets_its_verdicts_back(go, server):
    go("a", saved(table(wrong=[0])), repeats=2)
    overrule(where="row = 0", score=0.5)
    for wrong, expected in (([], 12), ([0], 11), ([], 12)):
        go("b", saved(table(wrong=wrong)), max_samples=1)
        assert scores()["a"] == (12, expected)
    go("a", "test.csv", repeats=2)
    assert scores()["a"] == (12, 12) and len(server.calls) == 13


def test_a_new_model_brings_its_labels_to_every_method_and_earlier_experiment(go):
    go("a", saved(table(wrong=[0, 1, 2])), temperature=0, methods="direct vote_3")
    go("a", "test.csv", temperature=1)
    go("b", saved(table()))
    assert scores() == {"a": (12, 12), "b": (6, 6)}
    go("a", "test.csv", temperature=0, max_samples=1)
    assert scores()["a"] == (12, 12)


@with_and_without_ids
def test_a_corrected_label_reaches_a_model_that_a_release_ran(go, server, in_each_release, has_ids):
    data = saved(table(wrong=[0, 2, 4], has_ids=has_ids))
    in_each_release(
        f"isokit.run(models=['a'], base_url={server.url!r}, data={data!r}, output_dir='out')"
    )
    go("b", saved(table(has_ids=has_ids)))
    assert scores() == {"a": (6, 6), "b": (6, 6)}
    go("a", data)
    assert scores()["a"] == (6, 6) and len(server.calls) == 12


def test_another_column_of_labels_reaches_every_model(go):
    data = saved(table(wrong=[0, 1]).assign(checked=table().answer))
    for model in "ab":
        go(model, data)
    go("a", data, columns={"answer": "checked"})
    assert scores() == {"a": (6, 6), "b": (6, 6)}


def test_an_earlier_copy_that_is_merged_in_brings_no_old_label_back(go):
    go("a", saved(table(wrong=[0])))
    merge("out", "copy")
    go("b", saved(table()))
    merge("copy")
    assert scores() == {"a": (6, 6), "b": (6, 6)}


# Problems


@in_a_file_and_in_memory
def test_a_small_run_after_a_full_one_hides_nothing(go, server, given):
    go("a", given(table(range(40))))
    assert len(go("a", given(table(range(40))), max_samples=2)) == 2
    assert scores() == {"a": (40, 40)} and len(server.calls) == 40


@with_and_without_ids
def test_the_parts_of_a_dataframe_add_up(go, has_ids):
    rows = table(range(12), has_ids=has_ids)
    for part in (rows[:6], rows[4:], rows.head(2)):
        go("a", part)
    assert scores() == {"a": (12, 12)}


def test_another_seed_adds_its_problems(run, server):
    run()
    assert len(run(seed=1)) == 4 and isokit.load_results("out").problem.nunique() == 4


@with_and_without_ids
@in_a_file_and_in_memory
@pytest.mark.parametrize("reworded", [[1], range(6)])
def test_a_reworded_problem_takes_the_place_of_its_old_self_and_gives_it_back(
    go, server, given, has_ids, reworded
):
    for own in ((), reworded, ()):
        go("a", given(table(reworded=own, has_ids=has_ids)))
        assert scores() == {"a": (6, 6)}
        assert isokit.load_results("out").question.str.contains("exact").sum() == len(own)
    assert len(server.calls) == 6 + len(reworded)


@with_and_without_ids
def test_a_row_that_is_deleted_from_a_file_leaves_the_model_that_is_run_again(go, has_ids):
    rows = table(has_ids=has_ids)
    for model in "ab":
        go(model, saved(rows))
    go("a", saved(rows.drop(2)), max_samples=1)
    assert scores() == {"a": (5, 5), "b": (6, 6)}
    go("a", saved(rows))
    assert scores()["a"] == (6, 6) and len(stored_calls()) == 12


@with_and_without_ids
def test_a_picture_that_is_replaced_counts_once(go, has_ids):
    data = saved(table([1], has_ids=has_ids).assign(image="1.png"))
    for colour in ("red", "blue"):
        Image.new("RGB", (8, 8), colour).save("1.png")
        go("a", data)
    assert scores() == {"a": (1, 1)} and len(stored_calls()) == 2


@with_and_without_ids
def test_two_files_of_one_name_are_two_tasks(go, server, has_ids):
    charts = saved(table(range(4), has_ids=has_ids), "charts/test.csv")
    maps = saved(table(range(10, 16), has_ids=has_ids), "maps/test.csv")
    for data in (charts, maps, charts, maps):
        go("a", data)
    assert isokit.load_results("out").task.value_counts().to_dict() == {"maps/test": 6, "test": 4}
    assert len(server.calls) == 10


def test_a_file_that_has_moved_is_the_same_task(go, server):
    go("a", saved(table(wrong=[0]), "here/test.csv"))
    go("b", saved(table(), "there/test.csv"))
    assert set(isokit.load_results("out").task) == {"test"} and scores()["a"] == (6, 6)


# Merges


@with_and_without_ids
@pytest.mark.parametrize(("order", "path"), [("12", "{}/test.csv"), ("21", "test.csv")])
def test_merged_shards_of_one_name_add_up_whatever_their_ids(go, server, has_ids, order, path):
    def run_shard(name, folder):
        rows = table(range(4) if name == "1" else range(10, 14), has_ids=has_ids)
        go("a", saved(rows.assign(text="Add.", image="1.png"), path.format(name)), folder)

    for name in "12":
        Path(name).mkdir()
        for folder in (name, "."):
            Image.new("RGB", (8, 8)).save(f"{folder}/1.png")
        run_shard(name, f"out{name}")
    for name in order:
        merge(f"out{name}")
    assert isokit.gap_table(isokit.load_results("out")).pairs.tolist() == [8]
    run_shard(order[0], "out")
    assert isokit.gap_table(isokit.load_results("out")).pairs.tolist() == [8]
    assert len(server.calls) == 16


@pytest.mark.parametrize("change", [{}, {"temperature": 1}, {"fresh_start": True}])
@pytest.mark.parametrize(("source", "target"), [("later", "out"), ("out", "later")])
def test_a_later_copy_whose_calls_failed_hides_no_reply(go, server, change, source, target):
    go("a", saved(table()))
    server.respond = Raw(500)
    go("a", "test.csv", "later", max_retries=0, **change)
    merge(source, target)
    assert scores(target) == {"a": (6, 6)}


def test_a_store_that_is_merged_twice_under_other_file_names_counts_once(go):
    before = go("a", saved(table()))
    for file in list(Path("out/_store").glob("*/*.jsonl")):
        shutil.copy(file, file.with_stem(f"{file.stem} (copy)"))
    assert isokit.load_results("out").equals(before)
