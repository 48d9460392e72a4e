import dataclasses
import io
import itertools
import json
import math
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import Raw, Said
from PIL import Image

import isokit
from isokit import methods
from isokit.core import InputError, Problem, Reply, Task, plain
from isokit.generators import RENDERINGS, generate
from isokit.generators.typeset import typeset
from isokit.loaders.caveats import REDRAWN
from isokit.loaders.isobench_tasks import TASKS
from isokit.reports import diagnosis
from isokit.runs import judging, planning
from isokit.runs.store import Store
from isokit.scorers.transcription import score_transcript, to_transcribe
from isokit.settings import read_params

EVERY = ["direct", "combination", "scratchpad", "blind", "typeset", "transcribe", "rerendered"]


def plan(**values):
    defaults = {"models": ["m"], "base_url": "http://127.0.0.1:1/v1", "max_samples": 1}
    return isokit.plan_run(isokit.Settings.check(defaults | values))


def network(row):
    """Row n is one arrow of capacity n + 1, in a picture whose red is n."""
    ends = {"source_node": 0, "sink_node": 1, "source_node_color": "red", "sink_node_color": "blue"}
    Path("data").mkdir(exist_ok=True)
    Image.new("RGB", (40, 40), (row, 0, 0)).save(f"data/{row}.png")
    matrix = str([[0, row + 1], [0, 0]])
    return ends | {"adjacency_matrix": matrix, "label": row + 1, "image": f"{row}.png"}


def networks(count):
    write_lines("data/graph_maxflow.jsonl", map(network, range(count)))
    return {"data": "data", "tasks": ["graph_maxflow"], "max_samples": None}


def row_of(call):
    if call.images:
        return call.images[0].convert("RGB").getpixel((0, 0))[0]
    return int(call.text.split("[[0, ")[1].split("]")[0]) - 1


def answer(row, how):
    """r is right, w wrong, u unreadable, c cut off and f a failed call."""
    said = {"r": f"\\boxed{{{row + 1}}}", "w": "\\boxed{99}", "u": "Hm.", "c": Said("So", True)}
    return said.get(how, Raw(400))


# Asking


@pytest.fixture(scope="module")
def every_plan():
    return plan(tasks=[*TASKS], methods=EVERY, renderings="dark")


def test_each_method_applies_to_every_task_that_can_take_it(every_plan):
    tasks = {m: {w.plan.task for w in every_plan if w.plan.method == m} for m in EVERY}
    graphs_and_chess = {
        name for name, spec in TASKS.items() if spec.domain in ("Algorithm", "Game")
    }
    assert tasks == {method: {*TASKS} for method in EVERY} | {"transcribe": graphs_and_chess}
    notes = {note for w in every_plan for note in w.plan.notices if "passes over" in note}
    assert len(notes) == 1 and "math_parity" in notes.pop()
    offered = planning.applicable(isokit.Settings(tasks="math_parity", max_samples=1))
    assert offered == [method for method in EVERY if method != "transcribe"]


def test_the_count_of_calls_is_what_each_method_asks(every_plan):
    for work in every_plan:
        steps, asked = work.steps(0), 1
        next(steps)
        with pytest.raises(StopIteration):
            while steps.send(Reply("A picture.")):
                asked += 1
        assert asked == methods.CALLS[work.plan.method]


def test_the_controls_change_the_view_and_nothing_else(every_plan):
    for task in TASKS:
        own = {
            (w.plan.method, w.plan.entries[0].modality): w
            for w in every_plan
            if w.task.name == task
        }
        text = own["direct", "text"]
        (view,) = text.task.problems[0].views[text.plan.view]
        before, after = map(str.strip, text.first_request().text.split(view))
        pictured = own["typeset", "image"].first_request()
        assert plain(pictured.parts) == [before, {"image": typeset(view).id}, after][not before :]
        blind = own["blind", "none"].first_request()
        note = blind.text.removesuffix(after)
        assert not blind.images and "best guess" in note and view not in note and len(note) < 200
        image, redrawn = (own[m, "image"].first_request() for m in ("direct", "rerendered"))
        assert redrawn.text == image.text and redrawn.images != image.images


def test_no_template_can_show_the_position_that_a_control_withholds():
    Path("own").mkdir()
    for name in ("puzzle", "transcribe"):
        Path(f"own/{name}.j2").write_text('{% include "views.j2" %} {{ fen }} {{ structure | d }}')
    for work in plan(tasks="puzzle", methods="blind transcribe", prompt_dir="own"):
        assert "/" not in work.first_request().text and "[" not in work.first_request().text


def test_the_controls_run_on_ones_own_task_and_stay_out_of_its_gap(run, server):
    views = {"words": ["$\\frac{a$ costs 2 €"], "image": [typeset("2")]}
    problems = [Problem("a", "How many?", 2, views, "integer"), Problem("b", "One?", 1)]
    server.respond = lambda call: "0" if "guess" in call.text else "2"
    results = run(tasks=[Task("t", problems)], methods="direct blind typeset")
    controls = results[results.method != "direct"]
    assert controls[["problem", "view", "modality", "score"]].to_numpy().tolist() == [
        ["a", "none", "none", 0],
        ["a", "words", "image", 1],
    ]
    assert isokit.gap_table(results)[["pairs", "text", "image"]].to_numpy().tolist() == [[1, 1, 1]]


def test_only_a_picture_that_stands_in_for_a_published_one_is_called_redrawn():
    work = plan(**networks(1), methods="direct typeset rerendered")
    assert {w.plan.method for w in work if REDRAWN in w.plan.notices} == {"rerendered"}
    assert [w.plan.view for w in work[3:]] == [f"image:{name}" for name in RENDERINGS]
    assert not work[2].plan.entries[0].redrawn


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"methods": "direct transcribe"}, "transcribe needs an image of a graph"),
        ({"methods": "rerendered", "renderings": "drak"}, 'Did you mean "dark"'),
        ({"renderings": "dark"}, "Add it to methods"),
        ({"methods": "direct combination", "views": "latex"}, "combination needs an image"),
        ({"methods": "typeset", "text": "\U000f1234"}, r"problem p: no installed font .*F1234"),
        ({"methods": "typeset", "text": "word " * 5000}, "too many for one legible picture"),
    ],
)
def test_what_cannot_be_asked_is_refused_before_any_call(values, message):
    own = (
        [Task("t", [Problem("p", "?", "x", {"t": [values.pop("text")]})])]
        if "text" in values
        else []
    )
    with pytest.raises(InputError, match=message):
        plan(tasks=own or "math_parity", **values)


def ink(text):
    return np.asarray(Image.open(io.BytesIO(typeset(text).load())).convert("L")) < 128


@pytest.mark.parametrize("text", ["H" * 3000, "HHH " * 900, str([[1] * 30] * 30)])
def test_a_long_text_wraps_and_loses_no_character(text):
    picture = ink(text)
    each = sum(text.count(char) * ink(char).sum() for char in set(text))
    assert picture.sum() == pytest.approx(each, rel=0.1)
    assert max(picture.shape) < 1568 and not picture[:, -10:].any() and not picture[-10:].any()


def test_typeset_text_is_never_markup_and_no_letter_is_an_empty_box():
    assert ink("$x^2$").sum() == pytest.approx(sum(ink(c).sum() for c in "$x^2$"), rel=0.1)
    letters = "жщλωאב∮ℵ"
    assert len({ink(letter).tobytes() for letter in letters}) == len(letters)


def test_a_run_resumes_between_the_two_steps_of_a_scratchpad(run, server):
    server.respond = lambda call: "An arrow of 1." if call.images else Raw(400)
    assert run(**networks(1), methods="scratchpad").status.tolist() == ["failed"]
    server.respond = "\\boxed{1}"
    assert run(**networks(1), methods="scratchpad").score.tolist() == [1]
    assert [bool(call.images) for call in server.calls] == [True, False, False]


def test_one_file_gives_the_papers_table_of_methods(run, server, report):
    values = read_params(ROOT / "params/methods.yaml")
    folder = {"tasks": values["tasks"], "data": "data", "max_samples": 1}
    for task in values["tasks"]:
        (row,) = generate(task, 1)
        write_lines(f"data/{task}.jsonl", [row | {"id": "p", "image": network(0)["image"]}])
    run(**folder, methods=values["methods"])
    table = report(paper=values["paper"]).tables["paper_methods"].data
    assert len(table) == 16 and table.iloc[:, -1].notna().all() and table.columns[-1][0] == "m"


@pytest.mark.parametrize("name", ["diagnose", "sweeps"])
def test_a_params_file_states_its_number_of_calls(name):
    file = ROOT / f"params/{name}.yaml"
    values = read_params(file)
    work = plan(**values | {"models": ["m"], "max_samples": 1})
    calls = sum(len(w.plan.trials) * methods.CALLS[w.plan.method] for w in work)
    assert f"{calls * values['max_samples']:,} paid calls" in file.read_text()


# Checking a transcript


def checked(task, matrices, reply, numbered=True, finish="complete", **facts):
    problem = Problem("p", "", 0, {"matrix": ["\n".join(map(str, matrices))]}, facts=facts)
    posed = to_transcribe(task, problem, numbered)
    stored = Problem(**json.loads(json.dumps(dataclasses.asdict(posed))))
    return score_transcript(stored, Reply(reply, finish)).after(Reply(reply, finish))


def matrix_of(edges, size):
    return [[int((a, b) in edges or (b, a) in edges) for b in range(size)] for a in range(size)]


FLOW = ("graph_maxflow", [[[0, 4, 5], [0, 0, 6], [0, 0, 0]]])
ENDS = {"source_node": 0, "sink_node": 2}


def test_a_verdict_names_what_was_missed_and_what_was_invented():
    verdict = checked(*FLOW, "0 -> 1: 4\n0 -> 2: 3\n2 -> 1: 6", **ENDS)
    assert (verdict.score, verdict.status) == (0, "answered")
    assert verdict.details["missed"] == ["0->2: 5", "1->2: 6"]
    assert verdict.details["invented"] == ["0->2: 3", "2->1: 6"]
    board = checked("puzzle", [], "white king e1, white rook h8", fen="7r/8/8/8/8/8/8/4K3 w")
    assert (board.details["missed"], board.details["invented"]) == (["rh8"], ["Rh8"])


@pytest.mark.parametrize(
    ("reply", "finish", "status"),
    [
        ("It is a network.", "complete", "no_answer"),
        ("0 -> 1: 4\n0 -> 2: 5\nand 6 is written between nodes 1 or 2", "complete", "no_answer"),
        ("0 -> 1: 4\n0 -> 2: 5\n1 -> 2: 6", "truncated", "truncated"),
        ("0 -> 1: 4\n0 -> 2: 9\nand 6 is written between nodes 1 or 2", "complete", "answered"),
    ],
)
def test_only_a_transcript_that_can_be_read_is_evidence_of_misreading(reply, finish, status):
    verdict = checked(*FLOW, reply, finish=finish, **ENDS)
    assert (verdict.score, verdict.status) == (0, status)


def test_an_image_that_may_have_no_numbers_is_compared_up_to_renumbering():
    graph = ("graph_connectivity", [matrix_of({(0, 2), (2, 1), (3, 4)}, 6)])
    marked = {"query_node_1": 0, "query_node_2": 1}
    assert checked(*graph, "1-5, 5-0, 2-3", numbered=False, **marked).score == 1
    assert checked(*graph, "1-5, 5-0, 2-3", numbered=True, **marked).score == 0
    assert checked(*graph, "0-5, 5-2, 1-3", numbered=False, **marked).score == 0  # other answer
    assert checked(*FLOW, "0->7: 4, 0->2: 5, 7->2: 6", numbered=False, **ENDS).score == 1
    assert checked(*FLOW, "0->7: 6, 0->2: 5, 7->2: 4", numbered=False, **ENDS).score == 0
    ring = matrix_of({(n, (n + 1) % 6) for n in range(6)}, 6)
    pair = ("graph_isomorphism", [ring, matrix_of({(0, 1)}, 6)])
    assert checked(*pair, "G: 3-4\nH: 0-2-4-1-3-5-0", numbered=False).score == 1
    assert checked(*pair, "G: 0-1-2-0, 3-4-5-3\nH: 0-1", numbered=False).score == 0


EDGES = st.sets(
    st.sampled_from([(a, b) for b in range(5) for a in range(b)]), min_size=3, max_size=4
)


@given(EDGES, EDGES)
def test_renumbering_agrees_with_trying_every_numbering(true, said):
    def renumbered(order):
        return {tuple(sorted((order[a], order[b]))) for a, b in said}

    orders = (order for order in itertools.permutations(range(5)) if {*order[:2]} == {0, 1})
    reply = ", ".join(f"{a}-{b}" for a, b in said)
    marked = {"query_node_1": 0, "query_node_2": 1}
    verdict = checked("graph_connectivity", [matrix_of(true, 5)], reply, False, **marked)
    assert verdict.score == any(renumbered(order) == true for order in orders)


def test_every_published_structure_matches_its_own_text_view_and_not_the_next(shared):
    for work in plan(data=shared / "isobench/rows", methods="transcribe", max_samples=25):
        views = [p.views.get("anl") or p.views["latex"] for p in work.task.problems]
        trials = work.plan.trials
        assert {judging.preview(t, Reply(views[t.entry.row][0])).score for t in trials} == {1}
        assert judging.preview(trials[-1], Reply(views[-2][0])).rule == "differs from the image"


# Judging


def test_a_verdict_is_worked_out_again_only_when_it_could_change(run, monkeypatch):
    results = run()
    store = Store("out")
    trials = [trial for plan in store.plans for trial in plan.trials]
    assert [judging.preview(t, store.reply(t)).score for t in trials] == results.score.tolist()
    read, score = [], judging.score_answer
    monkeypatch.setattr(judging, "score_answer", lambda *a: read.append(a) or score(*a))
    for changes, version, count in [({}, None, 0), ({"rescore": True}, None, 4), ({}, "new", 8)]:
        monkeypatch.setattr(isokit.scorers, "VERSION", version or isokit.scorers.VERSION)
        isokit.judge(isokit.Settings(output_dir="out", **changes))
        assert len(read) == count


def test_a_transcript_is_checked_from_the_store_alone_whatever_the_scorer(run, server):
    server.respond = "0 -> 1: 1"
    run(**networks(2), methods="transcribe")
    shutil.rmtree("data")
    isokit.judge(isokit.Settings(output_dir="out", scorer=lambda *_: 0.5, rescore=True))
    assert isokit.load_results("out").score.tolist() == [1, 0]


# Reports


def test_each_image_failure_lands_in_its_part(run, server, report):
    # For each row: the text, the image and the transcript.
    script = ["rww"] * 3 + ["rwr"] * 2 + ["rwu", "rwc", "rwf", "rcr"] + ["wwr", "www", "wrr"]
    script += ["rrw", "rrr", "rrr", "rrr", "rfr"]

    def respond(call):
        row = row_of(call)
        if "List every" not in call.text:
            return answer(row, script[row][bool(call.images)])
        written = {"r": f"0 -> 1: {row + 1}", "w": "0 -> 1: 99", "c": Said("0 -> 1: 9", True)}
        return written.get(script[row][2]) or answer(row, script[row][2])

    server.respond = respond
    run(**networks(len(script)))
    results = run(**networks(len(script)), methods="direct transcribe")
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
    work = plan(**networks(5), methods="rerendered", renderings=[*script])
    drawn = {
        Image.open(io.BytesIO(next(w.steps(row)).images[0].load())).convert("RGB").tobytes(): (
            answer(row, script[name][row])
        )
        for w, name in zip(work, script, strict=True)
        for row in range(5)
    }
    server.respond = lambda call: drawn.get(call.images[0].convert("RGB").tobytes(), "\\boxed{4}")
    values = {"methods": "direct rerendered", "renderings": [*script], "modalities": "image"}
    table = isokit.rendering_table(run(**networks(5), **values)).set_index("rendering")
    scores = {"original": 0, "dark": 0.5, "low_res": 0.5, "mean": 0.5, "worst case": 0.25}
    assert table.score.to_dict() == scores
    assert {*table.scored} == {4} and {*table.problems} == {5} and table.failed["low_res"] == 1


def test_a_sweep_gives_accuracy_at_each_level(run, server):
    (task,) = isokit.load_tasks(tasks=["graph_maxflow"], max_samples=2, level=[1, 2])
    known = {p.views["matrix"][0]: p.truth for p in task.problems if p.facts["level"] == 1}
    server.respond = lambda call: str(next((n for m, n in known.items() if m in call.text), 999))
    results = run(tasks="graph_maxflow", level=[1, 2], modalities="text")
    table = isokit.level_table(results)
    assert table[["level", "scored", "score"]].to_numpy().tolist() == [[1, 2, 1], [2, 2, 0]]
    assert [*diagnosis.tables(results)] == ["levels"]
    assert diagnosis.tables(results[results.level == 1]) == {}


def trials_of(outcomes, model="m"):
    """A frame of results, from one string of r, w, u and f for each view of each problem."""
    views = [("direct", "matrix", "text"), ("direct", "image", "image")]
    views += [("transcribe", "image", "image"), ("blind", "none", "none")]
    views += [("rerendered", "image:dark", "image")]
    kinds = {"r": (1, "answered"), "w": (0, "answered"), "u": (0, "no_answer")}
    same = {"model": model, "domain": "D", "task": "t", "truth": 1, "chance": 0.5, "primary": True}
    names = ["problem", "level", "method", "view", "modality", "score", "status"]
    rows = [
        (str(n), 1 + n % 2, *view, *kinds.get(letter, (math.nan, "failed")))
        for n, problem in enumerate(outcomes)
        for view, letters in zip(views, problem, strict=False)
        for letter in letters
    ]
    return pd.DataFrame(rows, columns=names).assign(**same, answer=None)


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
    from isokit.reports.figures.diagnosis import figures

    results = pd.concat([trials_of(["rwrrr", "rwwrr"], "a $"), trials_of(["fffff"] * 2, "b $")])
    for table in diagnosis.tables(results).values():
        rows = table.shown[table.shown.Model == "b $"]
        assert len(rows) and not rows.map(lambda cell: "0.0" in str(cell).replace("50.0", "")).any(
            axis=None
        )
    drawn = dict(figures(results))
    assert [*drawn] == ["methods_and_controls", "gap_parts", "renderings", "levels"]
    first, second = drawn["methods_and_controls"].axes[0].lines
    assert [*first.get_xdata()] == [100, 0, 100] and not len(second.get_xdata())
    nothing = results[results.method == "direct"].assign(level=None)
    for table in ("method_table", "gap_parts", "level_table", "rendering_table"):
        assert "model" in getattr(isokit, table)(nothing[:0])
        assert getattr(isokit, table)(nothing).empty == (table != "method_table")


@pytest.mark.local_model
def test_the_real_local_model_takes_every_method_and_is_not_asked_twice():
    pytest.importorskip("transformers")
    values = {"tasks": "graph_maxflow", "max_samples": 1, "max_tokens": 8, "output_dir": "out"}
    isokit.run(**values)
    results = isokit.run(**values, methods=EVERY[:-1])
    assert results.score.notna().all() and results.reply.str.strip().all()
    assert len(Store("out").replies) == 8 and len(results) == 7
    assert isokit.gap_parts(results).pairs.tolist() == [1]
