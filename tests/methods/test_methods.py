"""What each method and control asks."""

import io
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, stored_calls, write_lines
from loopback import Raw
from networks import network, networks, plan
from PIL import Image

import isokit
from isokit.benchmarks.isobench import REDRAWN
from isokit.benchmarks.isobench.generators import RENDERINGS, generate
from isokit.benchmarks.isobench.tasks import TASKS
from isokit.core import InputError, Problem, Reply, Task
from isokit.pages import page
from isokit.settings import read_params

EVERY = ["direct", "combination", "scratchpad", "blind", "typeset", "transcribe"]


@pytest.fixture(scope="module")
def every_plan():
    return plan(tasks=[*TASKS], methods=EVERY, variants="rendering:dark")


def test_each_method_applies_to_every_task_that_can_take_it(every_plan):
    tasks = {m: {w.plan.task for w in every_plan if w.plan.method == m} for m in EVERY}
    graphs_and_chess = {
        name for name, spec in TASKS.items() if spec.domain in ("Algorithm", "Game")
    }
    assert tasks == {method: {*TASKS} for method in EVERY} | {"transcribe": graphs_and_chess}
    notes = {note for w in every_plan for note in w.plan.notices if "passes over" in note}
    assert len(notes) == 1 and "math_parity" in notes.pop()
    offered = isokit.applicable_methods(isokit.Settings(tasks="math_parity", max_samples=1))
    assert offered == [*EVERY[:-1], "dropped", "shuffled"]


def test_the_count_of_calls_is_what_each_method_asks(every_plan):
    for work in every_plan:
        steps, asked = work.method.start(work.context(0)), 1
        next(steps)
        with pytest.raises(StopIteration):
            while steps.send(Reply("A picture.")):
                asked += 1
        assert asked == work.plan.known_method.calls


def test_the_controls_change_the_view_and_nothing_else(every_plan):
    for task in TASKS:
        own = {
            (w.plan.method if w.plan.variant == "plain" else "dark", w.plan.entries[0].modality): w
            for w in every_plan
            if w.plan.task == task
        }
        text = own["direct", "text"]
        (view,) = text.context(0).problem.views[text.plan.view]
        before, after = map(str.strip, text.first_request().text.split(view))
        pictured = own["typeset", "image"].first_request()
        assert [part for part in pictured.parts if isinstance(part, str)] == [before, after][
            not before :
        ]
        assert [image.load() for image in pictured.images] == [page(view).load()]
        blind = own["blind", "none"].first_request()
        note = blind.text.removesuffix(after)
        assert not blind.images and "best guess" in note and view not in note and len(note) < 200
        image, redrawn = (own[m, "image"].first_request() for m in ("direct", "dark"))
        assert redrawn.text == image.text and redrawn.images != image.images


def test_no_template_can_show_the_position_that_a_control_withholds():
    Path("own").mkdir()
    for name in ("puzzle", "transcribe"):
        Path(f"own/{name}.j2").write_text('{% include "views.j2" %} {{ fen }} {{ structure | d }}')
    for work in plan(tasks="puzzle", methods="blind transcribe", prompt_dir="own"):
        assert "/" not in work.first_request().text and "[" not in work.first_request().text


def test_the_controls_run_on_ones_own_task_and_stay_out_of_its_gap(run, server):
    views = {"words": ["$\\frac{a$ costs 2 €"], "image": [page("2")]}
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
    work = plan(
        **networks(1), methods="direct typeset", variants="rendering damage", variants_each="all"
    )
    called = {w.plan.variant for w in work if REDRAWN in w.plan.caveats.values()}
    assert called == {w.plan.variant for w in work if w.plan.entries[0].redrawn}
    assert called == {f"rendering:{name}" for name in RENDERINGS}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"methods": "direct transcribe"}, "transcribe needs the view page, or an image"),
        ({"variants": "rendering:drak"}, 'Did you mean "rendering:dark"'),
        (
            {"methods": "vote_3", "models": ["local/m"], "base_url": None},
            "gives every vote the same reply",
        ),
        ({"methods": "direct combination", "views": "latex"}, "combination needs an image"),
        ({"methods": "typeset", "text": "\U000f1234"}, r"problem p: no installed font .*F1234"),
        ({"methods": "typeset", "text": "word " * 5000}, "too many for a legible page"),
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
    return 1 - np.asarray(Image.open(io.BytesIO(page(text).load())).convert("L")) / 255


@pytest.mark.parametrize("text", ["H" * 3000, "HHH " * 900, str([[1] * 30] * 30)])
def test_a_long_text_wraps_and_loses_no_character(text):
    picture = ink(text)
    each = sum(text.count(char) * ink(char * 20).sum() / 20 for char in set(text))
    assert picture.sum() == pytest.approx(each, rel=0.05)
    assert (
        max(picture.shape) < 2 * min(picture.shape)
        and not picture[:, -10:].any()
        and not picture[-10:].any()
    )


def test_no_letter_is_an_empty_box():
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
    server.respond = "I cannot tell."
    run(**folder, methods=values["methods"])
    table = report(paper=values["paper"]).tables["paper_methods"].data
    assert len(table) == 16 and table.iloc[:, -1].notna().all() and table.columns[-1][0] == "m"


@pytest.mark.parametrize("name", ["diagnose", "sweeps"])
def test_a_params_file_states_its_number_of_calls(name):
    file = ROOT / f"params/{name}.yaml"
    values = read_params(file)
    work = plan(**values | {"models": ["m"], "max_samples": 1})
    calls = sum(len(w.plan.trials) * w.plan.known_method.calls for w in work)
    assert f"{calls * values['max_samples']:,} paid calls" in file.read_text()


@pytest.mark.local_model
def test_the_real_local_model_takes_every_method_and_is_not_asked_twice():
    pytest.importorskip("transformers")
    values = {"tasks": "graph_maxflow", "max_samples": 1, "max_tokens": 8, "output_dir": "out"}
    isokit.run(**values)
    results = isokit.run(**values, methods=EVERY)
    assert results.reply.str.strip().all()
    assert len(stored_calls()) == 8 and len(results) == 7
