"""A benchmark from a cell does all that ours do, and no benchmark's habits reach another."""

import ast
import dataclasses
import inspect
import io
import re
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT
from PIL import Image

import isokit


def a_benchmark_and_a_method():
    def bar(width):
        Image.new("RGB", (40 * width, 40), "navy").save(png := io.BytesIO(), "PNG")
        views = {"words": ["#" * width], "image": [isokit.Image.from_bytes(png.getvalue())]}
        return isokit.Problem(str(width), "How long is the bar?", width, views, "integer")

    def check_again(request, problem):
        first = yield request
        parts = [*request.parts, first.text, "Check that."]
        return (yield dataclasses.replace(request, parts=parts))

    def load(selection):
        return [isokit.Task("bars", [bar(width) for width in range(1, 7)])]

    return isokit.Benchmark("rulers", load, title="Rulers"), check_again


def measures_when_checked(call):
    if not call.images:
        return str(call.text.count("#"))
    return str(call.images[0].width // 40) if "Check" in call.text else "1"


def drawn():
    return {file.stem for file in Path("out/bundle/figures").iterdir()}


@pytest.fixture
def rulers(server, run):
    server.respond = measures_when_checked
    return lambda **more: run(**{"tasks": [], "max_samples": None} | more)


def test_forty_lines_give_tables_figures_and_the_explorer(rulers, report):
    assert len(inspect.getsource(a_benchmark_and_a_method).splitlines()) < 40
    benchmark, method = a_benchmark_and_a_method()
    rulers(benchmark=benchmark, methods=["direct", method])
    made = report(benchmark=benchmark)
    made.write_figures()
    assert pd.read_csv("out/bundle/tables/gaps.csv").gap.tolist() == pytest.approx([5 / 6])
    rows = pd.read_csv("out/bundle/tables/methods_and_controls.csv").set_index("method")
    assert rows.vs_image["check_again: image"] == pytest.approx(5 / 6)
    assert {"forest", "methods_and_controls"} <= drawn()
    assert "6 problems of Rulers" in made.methods
    explorer = isokit.explore("out")
    assert len(explorer.select(outcome="text_only")) == 10
    explorer.select(method="check_again")
    assert "Check that." in explorer.html()
    assert "How long is the bar?" in isokit.browse(benchmark=benchmark).html()


def test_a_benchmark_brings_its_prompts_scorer_tables_figures_and_notices(rulers, server, report):
    plain, method = a_benchmark_and_a_method()
    benchmark = dataclasses.replace(
        plain,
        templates={"bars": '{% include "views.j2" %}Measure it.'},
        methods=[method],
        scorer=lambda problem, reply: int(reply.text) / problem.truth,
        tables=lambda made: {"by_width": made.results.groupby("truth").score.mean()},
        figures=lambda made: [
            isokit.Drawing("scores", lambda s: s.plot.hist(), made.results.score)
        ],
        notices=lambda made: [f"{len(made.results)} bars were measured."],
    )
    results = rulers(benchmark=benchmark, modalities=["image"], max_samples=2)
    assert results.score.tolist() == [1, 0.5]
    assert {call.text for call in server.calls} == {"Measure it."}
    made = report(benchmark=benchmark)
    made.write_figures()
    assert Path("out/bundle/tables/by_width.csv").read_text() == "truth,score\n1,1.0\n2,0.5\n"
    assert "scores" in drawn() and "2 bars were measured." in made.notices
    assert set(rulers(benchmark=benchmark, methods="check_again").score) == {1}


def test_a_benchmark_of_a_module_runs_by_command_and_opens_without_it(server):
    from conftest import command

    Path("mine.py").write_text(
        "import isokit\n"
        "task = isokit.Task('one', [isokit.Problem('a', 'Say it.', 'x', {'text': ['x']})])\n"
        "half = isokit.Benchmark('half', lambda _: [task], scorer=lambda problem, reply: 0.5,\n"
        "    tables=lambda report: {'mine': report.results[['score']]})\n"
    )
    Path("run.yaml").write_text(f"models: [m]\nbase_url: {server.url}\nbenchmark: mine:half\n")
    done = command("run", "run.yaml")
    assert done.returncode == 0, done.stderr
    assert Path("results/run/bundle/tables/mine.csv").read_text() == "score\n0.5\n"
    done = command("rescore", "results/run")
    assert done.returncode == 0 and "give benchmark" in done.stdout
    assert isokit.load_results("results/run").score.tolist() == [0.5]


@pytest.mark.parametrize(
    ("question", "kind", "reply", "misread"),
    [
        ("What is the average?", "integer", "The maximum flow is 40, so the average is 25.", 40),
        ("Is the lamp lit?", "boolean", "The wires are connected.", True),
    ],
)
def test_isobenchs_words_do_not_steer_a_users_task(run, server, question, kind, reply, misread):
    server.respond = reply
    task = isokit.Task("mine", [isokit.Problem("a", question, misread, {"text": ["?"]}, kind)])
    (trial,) = run(tasks=[task]).itertuples()
    assert trial.answer != misread and trial.score != 1


def test_read_answer_keeps_the_documented_wordings_as_a_last_resort():
    assert isokit.read_answer("The two nodes are connected.", "boolean") is True
    assert isokit.read_answer("The maximum flow is 40, through 3 edges.", "integer") == 40


@pytest.mark.parametrize("view", ["code", "story", "matrix"])
def test_a_users_view_gets_none_of_isobenchs_wording(run, server, view):
    Path("q.csv").write_text(f"question,answer,text_{view}\nWhat?,1,Some words.\n")
    run(tasks=["q.csv"])
    assert server.calls[0].text.startswith("Some words.")


def test_tasks_of_one_name_in_two_benchmarks_stay_apart(run, server):
    run()
    problem = isokit.Problem("a", "Even?", "even", {"text": ["2"]})
    mine = isokit.Benchmark("mine", lambda _: [isokit.Task("math_parity", [problem])])
    run(benchmark=mine)
    results = isokit.load_results("out")
    assert results.benchmark.value_counts().to_dict() == {"isobench": 4, "mine": 1}
    groups = set(isokit.gap_table(results).group)
    assert groups == {"isobench: math_parity", "mine: math_parity"}
    assert "Even?" in server.calls[-1].text and "odd or neither" not in server.calls[-1].text


def test_the_general_package_names_a_benchmark_only_as_a_default_or_for_old_stores():
    package, found = ROOT / "isokit", []
    for file in [*package.rglob("*.py"), *package.rglob("*.j2"), *package.rglob("*.html")]:
        if file.relative_to(package).parts[0] not in ("benchmarks", "cli"):
            code = re.sub(r'(?s)""".*?"""', "", file.read_text())
            found += [file.name] * len(re.findall("(?i)isobench|visreason", code))
    # plans.py has what the plans and ids of earlier releases say of them.
    assert sorted(found) == ["__init__.py", *["plans.py"] * 5, "settings.py"]


@pytest.mark.parametrize("notebook", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda n: n.stem)
def test_a_notebook_uses_public_names_only(notebook):
    import nbformat

    cells = [cell.source for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code"]
    public = {"isokit": isokit, "tables": isokit.tables, "figures": isokit.figures}
    for node in ast.walk(ast.parse("\n".join(cells))):
        if isinstance(node, ast.ImportFrom):
            assert not node.module.startswith("isokit.")
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")
            if module := public.get(getattr(node.value, "id", "")):
                assert node.attr in dir(module)


def test_two_benchmarks_with_one_tasks_name_keep_their_own_replies(rulers, server):
    plain, _ = a_benchmark_and_a_method()
    server.respond = lambda call: call.text.split()[-1]
    for word in ("1", "2"):
        templates = {"bars": '{% include "views.j2" %}Say ' + word}
        results = rulers(benchmark=dataclasses.replace(plain, name=word, templates=templates))
    results = isokit.load_results("out")
    assert len(results) == 24 and (results.reply == results.benchmark).all()


@pytest.mark.parametrize("name", ["load", "prompt", "scorer"])
def test_a_function_with_the_wrong_arguments_is_refused_before_any_call(rulers, server, name):
    wrong = dataclasses.replace(a_benchmark_and_a_method()[0], **{name: lambda: None})
    with pytest.raises(isokit.InputError, match=f"{name}=lambda "):
        rulers(benchmark=wrong)
    assert not server.calls


def test_a_problem_takes_the_values_that_a_notebook_has_at_hand(rulers, server):
    def asked(truth, part):
        problem = isokit.Problem("a", "Lit?", truth, {"image": [part]}, "boolean")
        return rulers(tasks=[isokit.Task("lamps", [problem])])

    server.respond, picture = "no", Image.new("RGB", (30, 30))
    for truth in (pd.Series([False])[0], "No"):
        assert asked(truth, picture).score.tolist() == [1] and server.calls[-1].images
    with pytest.raises(isokit.InputError, match="Give True or False"):
        asked("perhaps", picture)
    with pytest.raises(isokit.InputError, match="neither a text nor a picture"):
        asked(True, 7)
