"""A researcher's own spreadsheet, and files as people save them."""

import datetime
import re
from pathlib import Path

import openpyxl
import pytest
from conftest import write_lines
from PIL import Image

import isokit
from isokit.files import read_records

ROWS = [
    ["question", "answer", "choices", "image", "text_table"],
    ["Which café is fuller?", "B", "North|South", "pics/a.png", "North 3, South 9"],
    ["How many?", "2.5", "", "pics/a.png", "two and a half"],
    ["Is it red?", "yes", "", "", "It is red."],
    ["Name it.", "NA", "", "pics/a.png", ""],
]
EXPECTED = [
    ("Which café is fuller?", "choice", "South", ["table", "image"]),
    ("How many?", "number", 2.5, ["table", "image"]),
    ("Is it red?", "boolean", True, ["table"]),
    ("Name it.", "text", "NA", ["image"]),
]


def delimited(mark=","):
    return "".join(mark.join(f'"{c}"' if mark in c else c for c in row) + "\n" for row in ROWS)


CLEAN = delimited()


@pytest.fixture(autouse=True)
def picture():
    Path("pics").mkdir()
    Image.new("RGB", (9, 9)).save("pics/a.png")


def problems(name="q.csv", content=None):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return isokit.load_tasks(data=name)[0].problems


def summary(found):
    return [(p.question, p.kind, p.truth, list(p.views)) for p in found]


def workbook(rows, formats=()):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Questions")
    for row in rows:
        sheet.append(row)
    for cell, form in formats:
        sheet[cell].number_format = form
    book.save("q.xlsx")
    return "q.xlsx"


SAVED = {
    "clean": CLEAN,
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16 with tabs": delimited("\t").encode("utf-16"),
    "utf-16 with no bom": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "semicolons and a decimal comma": "sep=;\n" + delimited(";").replace("2.5", "2,5"),
    "a title": 'My "study", part 2\n\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,,\n"),
    "header case": CLEAN.replace("question,answer", " Question ,ANSWER").replace(
        "text_t", "Text T"
    ),
    "windows paths": CLEAN.replace("pics/a.png", ".\\Pics\\A.PNG"),
    "nul padding": CLEAN.replace("red.", "red.\0"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_csv_reads_the_same_however_it_was_saved(name):
    assert summary(problems(content=SAVED[name])) == EXPECTED


def test_excel_and_json_lines_read_like_csv():
    typed = [[{"2.5": 2.5, "yes": True, "": None}.get(cell, cell) for cell in row] for row in ROWS]
    assert summary(problems(workbook([["Title"], [], *typed]))) == EXPECTED
    write_lines("q.jsonl", [dict(zip(ROWS[0], row, strict=True)) for row in typed[1:]])
    assert summary(problems("q.jsonl")) == EXPECTED


@pytest.mark.parametrize(
    ("columns", "cells", "truth"),
    [
        ("answer,choices", "cat,dog|cat", "cat"),
        ("answer,choices", "(b),dog; cat", "cat"),
        ("answer,options", "B. cat,A. dog|B. cat", "cat"),
        ("answer,choices", "Cat,\"['dog', 'cat']\"", "cat"),
        ("answer,A,B,C", "B,dog,cat,", "cat"),
        ("answer,Option 2,Option 1", "B,cat,dog", "cat"),
        ("answer,choices", '"A, C",dog|cat|cow', ["dog", "cow"]),
        ("answer,choices", "3,4|3|2", "3"),
        ("answer,kind", "007,text", "007"),
        ("answer", "0", 0),
        ("answer", '"1,200"', 1200),
    ],
)
def test_choices_and_answers_as_people_write_them(columns, cells, truth):
    assert problems(content=f"question,{columns}\nWhich?,{cells}")[0].truth == truth


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("query,answer\nWhat?,x", 'no column "question"'),
        ("question,answer\n", "has no questions"),
        ("question,answer\nWhat?,", 'line 2: "answer" is empty'),
        ("question,answer\nWell, what?,x", "line 2: more cells than the header"),
        ('question,answer\n"What?,x\nWho?,y', "line 2: a quote is never closed"),
        ("question,answer,Answer\nWhat?,x,y", 'two columns are named "answer"'),
        (
            "question,answer,choices\nWhich?,1,dog|cat",
            "count from 0 or from 1. Write each as a letter",
        ),
        (
            "question,answer,choices\nWhich?,A,both|A|B",
            "text of one choice and the letter of another",
        ),
        ("question;answer\nHow many?;1.234", "may be a decimal or a number of thousands"),
        ('question,answer\nHow many?,"1,5"', "may be a decimal or a list"),
        ("question,answer,image\nWhat?,x,../a.png", "line 2: .* is outside"),
    ],
)
def test_an_ambiguous_or_broken_file_names_the_cause(content, message):
    with pytest.raises(isokit.InputError, match=rf"q\.csv.*{message}"):
        problems(content=content)


def test_what_excel_did_to_a_cell_is_undone_or_named():
    header, day = ["question", "answer", "added"], datetime.date(2026, 1, 2)
    assert problems(workbook([header, ["Share?", 0.07, day]], [("B2", "0%")]))[0].truth == "7%"
    with pytest.raises(isokit.InputError, match=r"cell B2 as a date.*Format the cell as text"):
        problems(workbook([header, ["Half?", day]]))


def test_a_column_that_is_not_a_view_never_reaches_the_model(run, server, capsys):
    Path("q.csv").write_text("question,answer,Text answer,explanation\nWhat?,x,SECRET,SECRET")
    run(data="q.csv", tasks=[])
    assert (
        "SECRET" not in server.calls[0].text
        and "explanation are not shown" in capsys.readouterr().out
    )


def test_a_spreadsheet_gives_a_gap_table(run, server):
    lines = [f"How many?,{n},pics/a.png,count {n},{'x' * n}" for n in range(1, 21)]
    Path("my dots.csv").write_text(
        "\n".join(["question,answer,image,text_short,text_long", *lines])
    )
    server.respond = lambda call: m[1] if (m := re.search(r"count (\d+)", call.text)) else "3"
    results = run(tasks="my dots.csv", max_samples=None)
    columns = ["group", "text_view", "pairs", "text", "image", "text_only"]
    assert isokit.gap_table(results)[columns].values.tolist() == [
        ["my dots", "short", 20, 1, 0.05, 19]
    ]
    assert isokit.gap_table(results, text_view="long").gap.tolist() == [0]


def test_sorting_a_sheet_or_deleting_a_row_costs_no_call(run, server):
    rows = [f"How many in {n}?,{n},pics/a.png,count {n}" for n in range(4)]
    for kept in rows, rows[:0:-1]:
        Path("q.csv").write_text("\n".join(["question,answer,image,text", *kept]))
        results = run(data="q.csv", tasks=[], max_samples=None, judge_model="none")
    assert len(results) == 6 and len(server.calls) == 8


def test_a_sheet_named_like_a_benchmark_task_does_not_displace_it(run):
    Path("math_parity.csv").write_text(CLEAN)
    run()
    run(tasks=["math_parity.csv"])
    assert set(isokit.load_results("out").task) == {"math_parity", "own_math_parity"}


def test_pictures_pasted_into_a_workbook_are_refused():
    book = openpyxl.load_workbook(workbook([["question", "answer"], ["What?", "x"]]))
    book["Questions"].add_image(openpyxl.drawing.image.Image("pics/a.png"), "C2")
    book.save("q.xlsx")
    with pytest.raises(isokit.InputError, match="pictures pasted"):
        problems("q.xlsx")


def test_a_free_text_answer_is_judged_only_if_it_is_no_exact_match(run, server):
    Path("q.csv").write_text("question,answer\nOne?,Kitten\nTwo?,cat")
    server.respond = lambda call: "true" if call.body["model"] == "j" else r"\boxed{kitten}"
    assert run(data="q.csv", tasks=[]).status.tolist() == ["answered", "unjudged"]
    assert run(data="q.csv", tasks=[], judge_model="j").decided_by.tolist() == ["rule", "model"]


@pytest.mark.parametrize("depth", [60, 100_000])
def test_deep_nesting_is_refused(depth):
    Path("q.jsonl").write_text('{"a": ' + "[" * depth + "]" * depth + "}")
    with pytest.raises(isokit.InputError, match="line 1: nested over 50 levels"):
        read_records(Path("q.jsonl"))


def test_a_file_over_the_limit_is_refused_unread():
    with Path("q.csv").open("wb") as file:
        file.truncate(5 << 30)
    with pytest.raises(isokit.InputError, match="over the limit of 1,024 MB"):
        problems()
