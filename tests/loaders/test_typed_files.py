"""Files as people type and save them: what is unclear is named, and what is valid is left alone."""

import tracemalloc
from pathlib import Path

import pytest
import yaml
from conftest import ROOT, sums
from hypothesis import given
from hypothesis import strategies as st

import isokit
from isokit.settings import read_params
from isokit.typed_yaml import parse_yaml

NUMBERS = "question,answer,text\nFirst?,12,a\nSecond?,3.5,b\n"


def load(content, name="own.csv", **more):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return isokit.load_tasks(data=name, **more)[0]


@pytest.mark.parametrize(
    "label", ["#DIV/0!", "#N/A", "#VALUE!", "NaN", "-inf", "(15.75)", "($1.50)", "15.75-", "N/A"]
)
def test_what_a_spreadsheet_leaves_among_numbers_is_refused_with_its_line(label):
    with pytest.raises(isokit.InputError, match=r'own\.csv, line 4: the "answer" is'):
        load(f"{NUMBERS}Third?,{label},c\n")
    meant = load(f"question,answer,kind\nFirst?,12,\nThird?,{label},text\n")
    assert meant.problems[1].truth == label


def test_words_and_pairs_among_numbers_are_labels():
    task = load(f'{NUMBERS}Third?,brick,c\nFourth?,"(1, 2)",d\nFifth?,#ff0000,e\n')
    assert [problem.truth for problem in task.problems[2:]] == ["brick", "(1, 2)", "#ff0000"]


@pytest.mark.parametrize("word", ["Total", "TOTAL:", "Grand total", "Sum"])
def test_a_row_of_totals_is_refused_with_its_line(word):
    with pytest.raises(isokit.InputError, match=r"line 4: .* row of totals"):
        load(f"{NUMBERS}{word},15.5,\n")


def params(text):
    Path("run.yaml").write_text(text)
    return read_params(Path("run.yaml"))


@pytest.mark.parametrize(
    "text",
    [
        'options:\n  stop: "END\\n"\n',
        'options: {stop: ["END\\n", "a\\tb"], data: "x\\n"}\n',
        'options:\n  stop: "a:\tb\xa0c"\n',
        "options:\n  stop: |\n    a:\tb\t\n    \xa0c\n",
    ],
)
def test_yaml_means_what_yaml_says(text):
    assert params("output_dir: out\n" + text)["options"] == yaml.safe_load(text)["options"]


@given(st.dictionaries(st.sampled_from(["stop", "data"]), st.text("aZ \\\n\t\xa0:\"'#-n")))
def test_any_options_come_back_as_yaml_wrote_them(options):
    for style in (None, '"', "'", "|"):
        text = yaml.safe_dump({"options": options}, default_style=style)
        assert parse_yaml(text, "run.yaml", parameter="") == {"options": options}


def test_a_path_keeps_its_backslashes_and_the_entry_after_it_is_plain_yaml():
    values = params('data: "C:\\Users\\new.csv"\n\nsystem: "one\\ntwo"\n')
    assert values == {"data": "C:\\Users\\new.csv", "system": "one\ntwo"}


def test_only_a_path_may_have_windows_backslashes_in_double_quotes():
    values = params('Output-Dir: "results\\new"\ntasks:\n\t- "data\\tasks.csv"\nseed:\xa03\n')
    assert values == {"output_dir": "results\\new", "tasks": ["data\\tasks.csv"], "seed": 3}


def test_a_stray_byte_gets_a_notice_before_any_call(run, server, capsys):
    run(tasks=[str(ROOT / "tests/cases/files/stray-byte.csv")], dry_run=True)
    said = capsys.readouterr().out
    assert "not UTF-8 at line 3" in said and "Windows-1252" in said and "ZÃ¼rich" in said


def test_encoding_names_another_code_page():
    file = str(ROOT / "tests/cases/files/greek-cp1253.csv")
    assert "not UTF-8 at line 2" in isokit.load_tasks(data=file)[0].notices[0]
    (task,) = isokit.load_tasks(data=file, encoding="cp1253")
    assert [problem.truth for problem in task.problems] == ["θ", "Κως"]
    assert not any("UTF-8" in notice for notice in task.notices)
    with pytest.raises(isokit.InputError, match="line 2: not text in the encoding utf-8"):
        isokit.load_tasks(data=file, encoding="utf-8")
    with pytest.raises(isokit.InputError, match="no such encoding"):
        isokit.Settings.check({"encoding": "greek letters"})


def test_the_whole_file_decides_its_encoding():
    rows = "".join(f"Question {n}?,word,{'text ' * 50}\n" for n in range(2000))
    task = load(f"question,answer,text\n{rows}City?,Zürich,a\n".encode("cp1252"))
    assert task.problems[-1].truth == "Zürich" and "line 2002" in task.notices[0]


@pytest.mark.parametrize(
    "name, content",
    [
        ("own.csv", "question,answer\nLong?,{}\n"),
        ("own.jsonl", '{{"question": "?", "answer": "{}"}}'),
    ],
)
def test_a_huge_cell_is_refused_in_little_more_memory_than_its_own(name, content):
    Path(name).write_text(content.format("x" * 100_000_000))
    tracemalloc.start()
    with pytest.raises(isokit.InputError, match=r"line \d: a cell is over the limit of 5,000,000"):
        isokit.load_tasks(data=name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 400_000_000


def test_too_many_columns_repeats_or_trials_are_refused(run, server):
    with pytest.raises(isokit.InputError, match="50,002 columns are over the limit of 1,000"):
        load("question,answer," + ",".join(f"c{n}" for n in range(50_000)) + "\nA?,b\n")
    with pytest.raises(isokit.InputError, match=r"repeats is 100000000: .* 10000"):
        run(repeats=100_000_000)
    with pytest.raises(isokit.InputError, match="6,000,000 trials, which is over the limit"):
        run(tasks=[sums(600)], max_samples=None, repeats=10_000)
    assert not server.calls
