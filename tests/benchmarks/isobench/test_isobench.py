"""IsoBench's loaders and prompts."""

import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
from conftest import command, write_lines
from loopback import Loopback, Raw
from PIL import Image

import isokit
from isokit.benchmarks.isobench.tasks import TASKS

SIZES = dict(zip(TASKS, (384, 256, 256, 75, 75, 128, 128, 128, 257, 200), strict=True))
VIEWS = {
    "Math": ["latex", "code", "image"],
    "Science": ["description"],
    "Algorithm": ["matrix", "latex", "story", "image"],
    "Game": ["pgn", "anl", "fen", "image"],
}
PARITY = {"latex": "$$f(x) = x$$", "code": "f(x) = x", "label": "odd", "id": "p"}
SCIENCE = {
    "question": "Which?",
    "choices": "['ice', \"it's steam\"]",
    "description": "Hot.",
    "label": 1,
}
FLOW = {
    **{"adjacency_matrix": "[[0, 3], [0, 0]]", "label": 3, "source_node": 0, "sink_node": 1},
    **{"source_node_color": "red", "sink_node_color": "blue"},
}


def png(colour):
    Image.new("RGB", (30, 20), colour).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def prompts(data, **more):
    usual = {
        "data": data,
        "models": ["openai/a"],
        "dry_run": True,
        "max_samples": 1,
        "first_rows": True,
    }
    return isokit.plan_run(isokit.Settings.check(usual | more))


def test_every_real_row_loads_with_the_papers_views(shared):
    tasks = isokit.load_tasks(data=str(shared / "isobench/rows"))
    assert {task.name: len(task.problems) for task in tasks} == SIZES
    assert all(list(p.views) == VIEWS[task.domain] for task in tasks for p in task.problems)
    assert [task.name for task in tasks if task.notices] == ["chemistry", "physics"]


def test_the_default_text_views_are_the_reference_tools(shared):
    views = {(w.plan.domain, w.plan.view) for w in prompts(shared / "isobench/rows")}
    assert views - {(domain, "image") for domain in VIEWS} == {
        *[("Math", "latex"), ("Science", "description"), ("Algorithm", "matrix"), ("Game", "pgn")]
    }


@pytest.mark.parametrize("style", ["short", "long", "bare"])
def test_every_view_of_a_problem_gets_the_same_facts_and_instructions(shared, style):
    endings = {}
    for work in prompts(shared / "isobench/rows", views="all", prompt_style=style):
        (view,) = work.revision.task.problems[0].views[work.plan.view]
        text = work.first_request().text
        assert bool(work.first_request().images) == (work.plan.view == "image")
        ending = text.partition(view)[2] if isinstance(view, str) else text
        endings.setdefault(work.plan.task, set()).add(ending.strip())
    assert [len(found) for found in endings.values()] == [1] * 10
    assert "A. Solution B\nB. neither" in endings["chemistry"].pop()
    assert "White to move" in endings["puzzle"].pop()


def test_the_image_side_is_told_the_domain():
    write_lines("d/math_convexity.jsonl", [PARITY | {"label": "convex", "domain": "x > 0"}])
    assert ["x > 0" in work.first_request().text for work in prompts("d")] == [True, True]


def test_a_story_tells_each_edge_of_its_matrix(shared):
    for task in isokit.load_tasks(data=str(shared / "isobench/rows"), tasks=["graph_maxflow"]):
        for problem in task.problems:
            matrix = json.loads(problem.views["matrix"][0])
            edges = {(a, b, c) for a, row in enumerate(matrix) for b, c in enumerate(row) if c}
            told = re.findall(
                r"town (\d+) to town (\d+) can carry (\d+)", problem.views["story"][0]
            )
            assert {tuple(map(int, edge)) for edge in told} == edges


def test_a_row_is_the_same_problem_however_its_values_are_spelt():
    typed = {
        "Adjacency_Matrix": [[0, 3.0], [0, 0]],
        "Label": "3",
        "source_node": "0",
        "sink_node": 1.0,
    }
    write_lines("a/graph_maxflow.jsonl", [FLOW])
    write_lines(
        "b/Graph_Maxflow.JSONL", [typed | {"source_node_color": " Red", "sink_node_color": "BLUE"}]
    )
    clean, other = ([w.first_request() for w in prompts(folder)] for folder in "ab")
    assert clean == other


def test_results_say_which_images_are_redrawn(run, server, report):
    write_lines("d/math_parity.jsonl", [PARITY | {"image": "Pics\\A.PNG"}, PARITY])
    Path("d/pics").mkdir()
    Path("d/pics/a.png").write_bytes(png("red"))
    assert run(data="d", modalities=["image"]).redrawn.tolist() == [False, True]
    assert png("red") in [call.image_bytes[0] for call in server.calls]
    assert any("redrawn" in notice for notice in report().notices)


def test_a_science_row_with_no_image_runs_as_text_with_a_notice(run, server, capsys):
    write_lines("d/physics.jsonl", [SCIENCE])
    server.respond = r"\boxed{B}"
    (trial,) = run(data="d", tasks=[]).itertuples()
    assert (trial.view, trial.answer, trial.score) == ("description", "it's steam", 1)
    assert "run as text only" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("task", "row", "message"),
    [
        ("math_parity", PARITY | {"label": "wavy"}, "\"label\" is 'wavy'.*even or odd"),
        ("math_parity", PARITY | {"latex": None}, '"latex" is missing'),
        ("math_parity", PARITY | {"code": "f(x) = open('ran', 'w')"}, "code"),
        ("math_parity", PARITY | {"image": "none.png"}, "no such file"),
        ("math_parity", PARITY | {"image": "../outside.png"}, "outside the data set's folder"),
        ("physics", SCIENCE | {"label": 2}, '"label".*from 0 to 1'),
        ("physics", SCIENCE | {"choices": "[open('ran', 'w'), 1]"}, '"choices"'),
        ("graph_maxflow", FLOW | {"adjacency_matrix": "[[0, 3], [0]]"}, "square matrix"),
        ("graph_maxflow", FLOW | {"sink_node": 2}, '"sink_node".*from 0 to 1'),
        ("puzzle", {"pgn": "1. e4", "fen": "8/8/8/8/8/8/8/7 w", "label": "e2e4"}, '"fen"'),
    ],
)
def test_a_broken_row_is_named_before_any_call(run, server, task, row, message):
    write_lines(f"d/{task}.jsonl", [row])
    with pytest.raises(isokit.InputError, match=f"{task}.jsonl, line 1: .*{message}"):
        run(data="d", tasks=[])
    assert not server.calls and not Path("ran").exists()


def test_a_missing_chess_extra_is_named_before_any_call(run, server, shared, monkeypatch):
    monkeypatch.setitem(sys.modules, "chess", None)
    rows = {"data": shared / "isobench/rows", "tasks": ["math_parity", "puzzle"]}
    with pytest.raises(isokit.InputError, match=r"pip install .*\[chess\]"):
        run(**rows)
    assert not server.calls
    server.respond = "I would play Kb3."
    assert run(**rows, modalities=["text"]).reply.count() == 4


def test_a_template_can_be_replaced_and_data_is_never_a_template(run, server):
    write_lines("d/physics.jsonl", [SCIENCE | {"question": "{{ 6 * 7 }}{% bad"}])
    Path("mine").mkdir()
    Path("mine/short.j2").write_bytes(
        '\ufeffVoilà\r\n{% include "views.j2" %}{% block question %}{% endblock %}'.encode()
    )
    run(data="d", tasks=[], prompt_dir="mine")
    assert (
        server.calls[0].text.startswith("Voilà\n") and "{{ 6 * 7 }}{% bad" in server.calls[0].text
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("short.j2", "No view.", "leaves out the problem's view"),
        ("short.j2", '{% include "views.j2" %}{{ truth }}', "'truth' is undefined"),
        ("short.j2", "{% if %}", "short.j2, line 1"),
        ("shrot.j2", "", 'Did you mean "short.j2"'),
    ],
)
def test_a_faulty_template_is_named(name, text, message):
    Path("mine").mkdir()
    Path("mine", name).write_text(text)
    with pytest.raises(isokit.InputError, match=message):
        prompts("generated", prompt_dir="mine")


REVISION = "0123456789abcdef0123456789abcdef01234567"


def serve_as_hub(folder):
    """Enough of the hub's HTTP interface to download one data set."""
    files = {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }

    def respond(call):
        path = unquote(call.path).partition("?")[0]
        if "/resolve/" in path:
            data = files[path.partition(f"{REVISION}/")[2]]
            return Raw(
                200, data, {"x-repo-commit": REVISION, "etag": hashlib.sha1(data).hexdigest()}
            )
        if "/tree/" in path:
            entries = [
                (name, len(data), hashlib.sha1(data).hexdigest()) for name, data in files.items()
            ]
            return Raw(
                200, [{"type": "file", "path": n, "size": s, "oid": o} for n, s, o in entries]
            )
        return Raw(
            200, {"id": "x/y", "sha": REVISION, "siblings": [{"rfilename": n} for n in files]}
        )

    return Loopback(respond)


def hub_environment(url):
    return os.environ | {
        "HF_ENDPOINT": url,
        "HF_HOME": str(Path("hf").absolute()),
        "HF_HUB_OFFLINE": "0",
    }


def run_from_hub(hub, server, **more):
    """In a process of its own, since the hub's libraries read their endpoint on import."""
    values = {"data": "hub", "models": ["m"], "base_url": server.url, "output_dir": "out"}
    values |= {"judge_model": "none"} | more
    code = f"import isokit; isokit.run(**{values!r})"
    subprocess.run([sys.executable, "-c", code], env=hub_environment(hub.root), check=True)
    return isokit.load_results("out")


def test_the_hub_is_read_through_datasets_with_its_images_and_revision(shared, server, report):
    import datasets

    repository, card = Path("repository"), "---\nconfigs:\n"
    for name in TASKS:
        lines = (shared / f"isobench/rows/{name}.jsonl").read_text().splitlines()[:3]
        rows = [
            json.loads(line) | {"image": {"bytes": png("teal"), "path": None}} for line in lines
        ]
        table = datasets.Dataset.from_list(rows).cast_column("image", datasets.Image())
        (repository / name).mkdir(parents=True)
        table.to_parquet(repository / name / "validation-0.parquet")
        card += f"- config_name: {name}\n  data_files:\n"
        card += f"  - split: validation\n    path: {name}/validation-*\n"
    (repository / "README.md").write_text(card + "---\n")
    with serve_as_hub(repository) as hub:
        results = run_from_hub(hub, server, max_samples=2)
    assert len(results) == 40 and not results.redrawn.any()
    assert [data for call in server.calls for data in call.image_bytes] == [png("teal")] * 20
    assert f"isobench/IsoBench at revision {REVISION}" in report().methods

    Path("d").mkdir()
    shutil.copy(repository / "physics/validation-0.parquet", "d/physics.parquet")
    usual = {"models": ["m"], "base_url": server.url, "output_dir": "out", "judge_model": "none"}
    isokit.run(data="d", max_samples=2, **usual)
    assert len(server.calls) == 40


def test_visreason_is_read_from_the_hub(server):
    from isokit.benchmarks.visreason.sample import write_visreason_sample

    write_visreason_sample(Path("repository"), 1)
    with serve_as_hub(Path("repository")) as hub:
        assert len(run_from_hub(hub, server, benchmark="visreason")) == 10
    assert all(call.images for call in server.calls)


def test_a_hub_that_does_not_answer_gets_one_message(server):
    with Loopback(Raw(403)) as hub:
        done = command("eval", "--base-url", server.url, env=hub_environment(hub.root))
    assert done.returncode == 2 and not server.calls
    assert "--data" in done.stderr and "Traceback" not in done.stderr
