"""The tables and figures of a diagnosis."""

import io
import math

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from legible import faults
from loopback import Raw, Said
from networks import networks, plan
from PIL import Image

import isokit
from isokit.reports import diagnosis


def row_of(call):
    if call.images:
        return call.images[0].convert("RGB").getpixel((0, 0))[0]
    return int(call.text.split("[[0, ")[1].split("]")[0]) - 1


def answer(row, how):
    """r is right, w wrong, u unreadable, c cut off and f a failed call."""
    said = {
        "r": f"\\boxed{{{row + 1}}}",
        "w": "\\boxed{99}",
        "u": "I cannot tell.",
        "c": Said("So", True),
    }
    return said.get(how, Raw(400))


def test_each_image_failure_lands_in_its_part(run, server, report):
    # For each row: the text, the image and the transcript.
    script = ["rww"] * 3 + ["rwr"] * 2 + ["rwu", "rwc", "rwf", "rur"] + ["wwr", "www", "wrr"]
    script += ["rrw", "rrr", "rrr", "rrr", "rfr"]

    def respond(call):
        row = row_of(call)
        if "List every" not in call.text:
            return answer(row, script[row][bool(call.images)])
        written = {"r": f"0 -> 1: {row + 1}", "w": "0 -> 1: 99", "c": Said("0 -> 1: 9", True)}
        return written.get(script[row][2]) or answer(row, script[row][2])

    server.respond = respond
    run(**networks(len(script)), judge_model="none")
    results = run(**networks(len(script)), methods="direct transcribe", judge_model="none")
    assert len(server.calls) == 3 * len(script) + 1  # only the failed call is asked twice
    (row,) = isokit.gap_parts(results).to_dict("records")
    counts = {"misread": 3, "reasoned_wrong": 2, "cannot_tell": 4, "image_only": 1}
    for name, count in (counts | {"fails_as_text": 2, "gap": 8}).items():
        assert row[name] == pytest.approx(count / 16), name
    assert (row["pairs"], row["transcripts"]) == (16, 13)
    assert (row["misread_if_wrong"], row["misread_if_right"]) == (4 / 8, 1 / 5)
    assert (row["misread_low"], row["misread_high"]) == pytest.approx((0.0659, 0.4301), abs=1e-4)
    assert "18.8 (6.6 to 43.0)" in report().tables["gap_parts"].to_text()


def test_each_method_is_compared_on_the_problems_that_both_scored(run, server):
    def respond(call):
        if "guess" in call.text:
            return "\\boxed{1}"
        row = row_of(call)
        both = call.images and "matrix:" in call.text
        return answer(row, ("rrrf" if both else "rwwr" if call.images else "rrrr")[row])

    server.respond = respond
    table = isokit.method_table(run(**networks(4), methods="blind combination direct"))
    assert table.method.tolist() == ["text", "image", "combination", "blind"]
    assert table.score.tolist() == [1, 0.5, 1, 0.25] and table.scored.tolist() == [4, 4, 3, 4]
    assert table.vs_image.tolist() == pytest.approx([0.5, math.nan, 2 / 3, -0.25], nan_ok=True)
    assert table.vs_text[2:].tolist() == [0, -0.75] and table.vs_image_pairs[2] == 3
    assert table.vs_text_p[3] == pytest.approx(2 / 2**3)


def test_the_worst_case_is_each_problems_own_among_those_scored_in_all(run, server):
    script = {"dark": "rwrrw", "low_res": "rrwfw"}
    values = {"variants": [f"rendering:{name}" for name in script], "modalities": "image"}
    work = {w.plan.variant: w for w in plan(**networks(5), **values)}
    drawn = {
        Image.open(io.BytesIO(work[f"rendering:{name}"].context(row).request().images[0].load()))
        .convert("RGB")
        .tobytes(): (answer(row, script[name][row]))
        for name in script
        for row in range(5)
    }
    server.respond = lambda call: drawn.get(call.images[0].convert("RGB").tobytes(), "\\boxed{4}")
    table = isokit.rendering_table(run(**networks(5), **values)).set_index("rendering")
    scores = {"original": 0, "dark": 0.5, "low_res": 0.5, "mean": 0.5, "worst case": 0.25}
    assert table.score.to_dict() == scores
    assert {*table.scored} == {4} and table.loc["low_res", ["problems", "failed"]].tolist() == [
        5,
        1,
    ]


def test_a_sweep_gives_accuracy_at_each_level(run, server, report):
    (task,) = isokit.load_tasks(tasks=["graph_maxflow"], max_samples=2, level=[1, 2])
    known = {p.views["matrix"][0]: p.truth for p in task.problems if p.facts["level"] == 1}
    server.respond = lambda call: str(next((n for m, n in known.items() if m in call.text), 999))
    results = run(tasks="graph_maxflow", level=[1, 2], modalities="text")
    table = isokit.level_table(results)
    assert table[["level", "scored", "score"]].to_numpy().tolist() == [[1, 2, 1], [2, 2, 0]]
    assert "levels" in report().tables and "methods_and_controls" not in report().tables


def trials_of(outcomes, model="m"):
    """A frame of results, from one string of r, w, u and f for each view of each problem."""
    views = [("direct", "matrix", "text"), ("direct", "image", "image")]
    views += [("transcribe", "image", "image"), ("blind", "none", "none")]
    views += [("rerendered", "image:dark", "image")]
    kinds = {"r": (1, "answered"), "w": (0, "answered"), "u": (0, "no_answer")}
    same = {
        "model": model,
        "domain": "D",
        "task": "t",
        "benchmark": "isobench",
        "truth": 1,
        "chance": 0.5,
        "primary": True,
    }
    names = ["problem", "level", "method", "view", "modality", "score", "status"]
    rows = [
        (str(n), 1 + n % 2, *view, *kinds.get(letter, (math.nan, "failed")))
        for n, problem in enumerate(outcomes)
        for view, letters in zip(views, problem, strict=False)
        for letter in letters
    ]
    trials = pd.DataFrame(rows, columns=names).assign(**same, answer=None)
    return trials.assign(variant=trials.view.map({"image:dark": "rendering:dark"}).fillna("plain"))


def test_an_unreadable_transcript_does_not_lower_a_levels_share_read_right():
    table = isokit.level_table(trials_of(["rrr", "rru", "rru", "rru"]))
    read = table[table.method == "transcribe"]
    assert read.score.tolist() == pytest.approx([1, math.nan], nan_ok=True)
    assert read.scored.tolist() == [1, 0] and read.unreadable.tolist() == [1, 2]


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.text("rwuf", min_size=1, max_size=3)] * 3), min_size=1, max_size=6))
def test_the_parts_add_up_to_the_gap_with_any_repeats(outcomes):
    results = trials_of(outcomes)
    (row,), (gap,) = (t(results).to_dict("records") for t in (isokit.gap_parts, isokit.gap_table))
    lost = row["misread"] + row["reasoned_wrong"] + row["cannot_tell"]
    assert row["pairs"] == gap["pairs"]
    assert lost - row["image_only"] == pytest.approx(gap["gap"], nan_ok=True)
    assert lost + row["fails_as_text"] == pytest.approx(1 - row["image"], nan_ok=True)
    assert not any(row[name] < 0 for name in diagnosis.PARTS)


def test_what_was_never_scored_is_blank_in_every_table_and_figure():
    results = pd.concat([trials_of(["rwrrr", "rwwrr"], "a $"), trials_of(["fffff"] * 2, "b $")])
    for make, draw, value in (
        (isokit.method_table, isokit.figures.methods, "score"),
        (isokit.gap_parts, isokit.figures.parts, "misread"),
        (isokit.rendering_table, isokit.figures.renderings, "score"),
        (isokit.level_table, isokit.figures.levels, "score"),
    ):
        table = make(results)
        of_b = table[table.model == "b $"]
        assert len(of_b) and of_b[value].isna().all()
        assert "nan" not in isokit.Table.of_shares("", table, also=[value]).to_text()
        assert not faults(draw(table))
    lines = isokit.figures.methods(isokit.method_table(results)).axes[0].lines
    drawn = [x for line in lines for x in line.get_xdata() if not math.isnan(x)]
    assert drawn == [100, 0, 100], "none is of b"
    nothing = results[results.method == "direct"].assign(level=None)
    for table in ("method_table", "gap_parts", "level_table", "rendering_table"):
        assert "model" in getattr(isokit, table)(nothing[:0])
        assert getattr(isokit, table)(nothing).empty == (table != "method_table")
