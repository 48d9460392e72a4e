"""The tables that people have: frames, data sets, Parquet, and the files of other projects."""

import base64
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from conftest import ROOT, write_lines
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from problems import THOROUGH

import isokit
from isokit.loaders.cells import items_of


def png(red):
    Image.new("RGB", (30, 30), (red, 0, 0)).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def red_of(part):
    return Image.open(io.BytesIO(part.load())).getpixel((0, 0))[0]


def load(data, **more):
    return isokit.load_tasks(data=data, **more)[0]


SAVED_AS = {
    "as it is": lambda data: data,
    "by Windows": lambda data: data.replace(b"\n", b"\r\n"),
    "with a BOM": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n",
    "as UTF-16": lambda data: data.decode().encode("utf-16"),
}
CASES = {
    "empty-options.jsonl": [("South", ["North", "South"]), (12, [])],
    "list-without-commas.csv": [("elm", ["oak", "elm", "fir"])],
    "list-with-latex.csv": [(r"$\frac{1}{2}$", [r"$\frac{1}{2}$", r"$\frac{1}{3}$"])],
    "keyed-by-id.json": [(8, []), ("brick", ["brick", "cork"])],
    "codes.csv": [("None", []), ("NA", []), ("007", [])],
    "tight-labels.csv": [("right", ["left", "right"]), ("left", ["left", "right"])],
    "shuffled-letters.csv": "line 2: .* text of one choice and the letter of another",
    "empty-choice.csv": "line 2: option 2 .* is empty",
}


@pytest.mark.parametrize("how", SAVED_AS)
@pytest.mark.parametrize("name", CASES)
def test_each_reported_file_gives_its_right_result(name, how):
    Path(name).write_bytes(SAVED_AS[how]((ROOT / "tests/cases/files" / name).read_bytes()))
    if isinstance(CASES[name], str):
        with pytest.raises(isokit.InputError, match=CASES[name]):
            load(name)
    else:
        problems = load(name).problems
        assert [(problem.truth, list(problem.options)) for problem in problems] == CASES[name]
        assert "keyed" not in name or [problem.id for problem in problems] == ["q1", "q2"]


def test_a_letter_is_a_position_where_the_other_answers_are_letters():
    Path("q.csv").write_text("question,choices,answer\nOne?,B|D|A|C,A\nTwo?,x|y|y,C")
    assert [problem.truth for problem in load("q.csv").problems] == ["B", "y"]


@given(st.lists(st.text("ab \\'\"\n,[]é$", min_size=1), min_size=1, max_size=4))
def test_a_list_reads_back_as_python_json_or_numpy_printed_it(items):
    for text in (repr(items), json.dumps(items), str(np.array(items))):
        assert items_of(text) == items


def in_every_form():
    Path("a.png").write_bytes(png(7))
    encoded = base64.b64encode(png(7)).decode()
    forms = ["a.png", Path("a.png").absolute(), png(7), Image.open("a.png"), encoded]
    return [
        *forms,
        {"bytes": png(7), "path": "x.png"},
        f"data:image/png;base64,{encoded}",
        [png(7)],
    ]


def test_a_frame_may_hold_a_picture_in_any_form():
    rows = [{"question": f"{n}?", "answer": 1, "image": v} for n, v in enumerate(in_every_form())]
    problems = load(pd.DataFrame(rows)).problems
    assert [red_of(*problem.views["image"]) for problem in problems] == [7] * len(rows)


def test_every_container_gives_the_same_problems_and_metadata():
    import datasets

    rows = [
        {"pid": n, "query": f"Which <image 1>, {n}?", "answer": "B", "options": ["x", "y"]}
        | {"picture": {"bytes": png(n), "path": None}, "about": {"Level": n % 2}, "why": "x" * 300}
        for n in range(5)
    ]
    dataset = datasets.Dataset.from_list(rows).cast_column("picture", datasets.Image())
    dataset.to_parquet("q.parquet", batch_size=2)
    columns = {"id": "pid", "question": "query", "image": "picture"}
    frames = pd.DataFrame(rows), pd.read_parquet("q.parquet").set_index("pid")
    for data in (dataset, dataset.shuffle(seed=0).sort("pid"), "q.parquet", *frames):
        found = [
            (p.id, p.truth, red_of(*p.views["image"]), p.meta)
            for p in load(data, columns=columns).problems
        ]
        assert found == [(str(n), "y", n, {"level": n % 2}) for n in range(5)]


def test_vlmevalkit_rows_may_point_at_the_row_that_has_their_picture():
    cell = base64.b64encode(png(9)).decode()
    rows = [[0, cell, "One?", "x", "y", "A", "0.png"], [1000000, 0, "One?", "y", "x", "B", "0.png"]]
    names = ["index", "image", "question", "A", "B", "answer", "image_path"]
    pd.DataFrame(rows, columns=names).to_csv("q.tsv", sep="\t", index=False)
    pd.DataFrame(rows, columns=names).astype(str).to_parquet("q.parquet")
    for name in ("q.tsv", "q.parquet"):
        assert [(p.truth, red_of(*p.views["image"])) for p in load(name).problems] == [("x", 9)] * 2


@pytest.mark.parametrize("name", ["q.csv", "q.jsonl", "q.parquet"])
def test_a_missing_column_lists_the_others_and_the_mapping_to_write(name):
    frame = pd.DataFrame({"query": ["What?"], "answer": ["x"], "topic": ["t"]})
    frame.to_csv("q.csv", index=False)
    frame.to_json("q.jsonl", orient="records", lines=True)
    frame.to_parquet("q.parquet")
    with pytest.raises(isokit.InputError, match=r"query, answer, topic.*\{question: "):
        load(name)
    with pytest.raises(isokit.InputError, match=r"Ours comes first, as in columns: \{question: qu"):
        load(name, columns={"query": "question"})


def test_markers_place_pictures_in_the_question_and_in_options(run, server):
    row = {"question": "Is <image 2> like <image1>?", "options": ["<image 3>", "no"], "answer": "A"}
    pictures = {f"image_{n}": png(n) for n in (1, 2, 3, 4)}
    run(data=pd.DataFrame([row | pictures]), tasks=[])
    (call,) = server.calls
    assert [image.getpixel((0, 0))[0] for image in call.images] == [4, 2, 1, 3]
    texts = [part.get("text") for part in call.body["messages"][0]["content"]]
    assert texts[:6] == [None, "Is", None, "like", None, "?\nOptions:\nA."]


def test_rows_that_share_an_id_are_views_with_their_own_question_and_answer(run, server):
    rows = [
        {"n": 1, "form": "All Text", "question": "Is 2 even?", "answer": "yes", "image": None},
        {"n": 1, "form": "Drawn", "question": "", "answer": "no", "image": png(1)},
    ]
    server.respond = "Yes"
    values = {"data": pd.DataFrame(rows), "tasks": [], "columns": {"id": "n", "view": "form"}}
    results = run(**values)
    assert results[["view", "modality", "score"]].values.tolist() == [
        ["All Text", "text", 1],
        ["Drawn", "image", 0],
    ]
    assert isokit.gap_table(results).gap.tolist() == [1]
    assert run(**values, views=["all text"], output_dir="b").view.tolist() == ["All Text"]


def test_all_bad_rows_are_named_at_once_and_may_be_skipped(run, server, report):
    lines = ["question,answer,image", "One?,,", "Two?,2,", "Th,ree?,3,x,y", "Four?,4,gone.png"]
    Path("q.csv").write_text("\n".join(lines))
    with pytest.raises(isokit.InputError, match=r"(?s)3 bad rows.*line 2.*line 4.*line 5.*skip_b"):
        run(data="q.csv", tasks=[], max_samples=None)
    assert not server.calls
    results = run(data="q.csv", tasks=[], max_samples=None, skip_bad_rows=True)
    assert results.row.tolist() == [1]
    assert "left out 3 bad rows" in " ".join(report().tables["accuracy"].notes)


class Drawn(isokit.Selection):
    """A selection that asks for these positions, whatever the draw would be."""

    def rows(self, task, count):
        return [row for row in (70, 3, 41) if row < count]


@pytest.mark.parametrize("name", ["q.jsonl", "q.parquet"])
def test_only_the_rows_that_are_drawn_are_opened_and_they_keep_their_order(name):
    rows = [{"question": f"{n}?", "answer": n, "image": f"{n}.png"} for n in range(100)]
    write_lines("q.jsonl", rows)
    pd.DataFrame(rows).to_parquet("q.parquet", row_group_size=30)
    for row in (70, 3, 41):
        Path(f"{row}.png").write_bytes(png(row))
    (task,) = isokit.load_table(Drawn(name, max_samples=3))
    assert [red_of(*p.views["image"]) for p in task.problems] == list(task.rows) == [70, 3, 41]


def test_isobench_and_visreason_take_the_rows_that_are_drawn(shared):
    from isokit.benchmarks import isobench, visreason
    from isokit.benchmarks.visreason.sample import write_visreason_sample

    folder = shared / "isobench/rows"
    lines = (folder / "puzzle.jsonl").read_text().splitlines()
    (task,) = isobench.BENCHMARK.load(Drawn(str(folder), ["puzzle"], 3))
    assert {row: problem.truth for row, problem in task.by_row.items()} == {
        row: json.loads(lines[row])["label"] for row in (70, 3, 41)
    }
    data = write_visreason_sample(Path(), 4)
    (task,) = visreason.BENCHMARK.load(Drawn(str(data), ["class_3"], 1))
    assert {row: problem.id for row, problem in task.by_row.items()} == {3: "3_4"}
    for benchmark, name in ((isobench, "math_parity"), (visreason, "class_3")):
        (task,) = benchmark.BENCHMARK.load(Drawn("generated", [name], 1))
        assert list(task.rows) == [0]


def test_math_v_runs_as_published_with_a_table_by_subject(shared, run, server, report):
    file = shared / "others/math-v/testmini.jsonl"
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    problems = load(str(file), columns={"choices": "options"}).problems
    for row, problem in zip(rows, problems, strict=True):
        assert not row["options"] or problem.truth == problem.options["ABCDE".index(row["answer"])]
    results = run(data=file, tasks=[], max_samples=40, group_by="meta_subject", judge_model="none")
    assert all(len(call.images) == 1 and "<image" not in call.text for call in server.calls)
    assert not any(row["subject"] in call.text for row in rows[:1] for call in server.calls)
    table = report(group_by="meta_subject").tables["accuracy_by_meta_subject"].data
    assert dict(zip(table.group, table.problems, strict=True)) == dict(
        results.meta_subject.value_counts()
    )
    with pytest.raises(isokit.InputError, match='Did you mean "meta_subject"'):
        run(data=file, tasks=[], group_by="meta_subjct")


@pytest.mark.local_model
def test_math_v_runs_on_the_real_local_model(shared):
    pytest.importorskip("transformers")
    data = shared / "others/math-v/testmini.jsonl"
    results = isokit.run(data=data, columns={"choices": "options"}, max_samples=3, max_tokens=8)
    table = isokit.accuracy_table(results, by="meta_subject")
    assert table.problems.sum() == 3 and not table.failed.any()
    assert set(table.group) == set(results.meta_subject)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_a_parquet_file_is_planned_without_holding_its_pictures():
    import pyarrow as pa
    import pyarrow.parquet as pq

    Image.fromarray(np.random.default_rng(0).integers(0, 256, (600, 600, 3), "u1")).save("a.png")
    picture, count = Path("a.png").read_bytes(), 2000 if THOROUGH else 600
    image = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    columns = {"question": pa.string(), "answer": pa.int64(), "image": image}
    with pq.ParquetWriter("q.parquet", schema := pa.schema(columns)) as writer:
        for start in range(0, count, 50):
            rows = [
                {"question": f"{n}?", "answer": n, "image": {"bytes": picture + b"%d" % n}}
                for n in range(start, start + 50)
            ]
            writer.write_table(pa.Table.from_pylist(rows, schema))
    code = (
        "import isokit.cli, pathlib, re; "
        "isokit.cli.main('eval --data q.parquet --model gpt-4o --dry-run'.split()); "
        "print(re.search(r'VmHWM:\\s*(\\d+)', pathlib.Path('/proc/self/status').read_text())[1])"
    )
    said = subprocess.check_output([sys.executable, "-c", code], text=True)
    Path("q.parquet").unlink()
    assert f"{count:,} to ask" in said and int(said.split()[-1]) < 600_000


@pytest.mark.parametrize(
    "choices",
    [
        {"B": "dog", "A": "cat"},
        {"label": ["B", "A"], "text": ["dog", "cat"]},
        {"label": ["1", "2"], "text": ["cat", "dog"]},
        [{"label": "B", "text": "dog"}, {"label": "A", "text": "cat"}],
    ],
)
def test_labelled_options_are_in_the_order_of_their_letters(choices):
    (problem,) = load(pd.DataFrame([{"question": "?", "answer": "A", "choices": choices}])).problems
    assert (problem.truth, problem.options) == ("cat", ["cat", "dog"])


def test_a_narrow_float_is_the_number_that_was_written():
    frame = pd.DataFrame({"question": ["?", "!"], "answer": np.float32([0.1, 3])})
    frame.to_parquet("q.parquet")
    for data in (frame, "q.parquet", pa.table(frame)):
        assert [problem.truth for problem in load(data).problems] == [0.1, 3]
    assert frame.answer.dtype == "float32"


def test_a_word_that_begins_with_text_is_no_view():
    task = load(pd.DataFrame([{"question": "?", "answer": "a", "textbook": "Euclid"}]))
    assert task.problems[0].meta == {"textbook": "Euclid"}


@pytest.mark.parametrize("as_parquet", [False, True])
def test_a_class_label_is_read_as_its_name(as_parquet, tmp_path):
    import datasets

    rows = {"question": ["Which pet?", "And this?", "Held back?"], "answer": [1, 0, -1]}
    data = datasets.Dataset.from_dict(rows)
    data = data.cast_column("answer", datasets.ClassLabel(names=["cat", "dog"]))
    if as_parquet:
        data.to_parquet(tmp_path / "pets.parquet")
        data = str(tmp_path / "pets.parquet")
    assert [each.truth for each in load(data, skip_bad_rows=True).problems] == ["dog", "cat"]
