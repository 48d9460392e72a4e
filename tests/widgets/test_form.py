"""The form, the list of folders and the live view, with real widgets and no browser."""

import contextlib
import threading
from pathlib import Path

import pytest
from conftest import KEY, files_with, write_lines
from lab import PATIENCE, until
from loopback import Raw
from pairs import answer, run_pairs, task
from screen import Screen

import isokit
from isokit import Settings
from isokit.settings import read_params
from isokit.widgets.forms import folders_view, form_view
from isokit.widgets.progress import live_view

SAVE = "Save as a params file"


@pytest.fixture
def variables(server):
    """As the parameters cell of a notebook that can start a run leaves them."""
    small = {"tasks": ["math_parity"], "max_samples": 2, "concurrency": 1, "judge_model": "none"}
    return Settings(output_dir="out", models=["m"], base_url=server.url, **small).model_dump()


def saved(path="params/my_run.yaml"):
    return Settings.check(read_params(Path(path)))


def start(screen):
    screen.click("Estimate")
    screen.click("Run")


def test_every_parameter_comes_through_the_form_unchanged():
    values = {
        "models": [{"model": "m", "options": {"stop": ["a, b", "1"]}}, "n"],
        "base_url": ["http://127.0.0.1:9/a", "http://127.0.0.1:9/b"],
        "prices": {"m": {"input": 0.15, "output": 1e-7}},
        "judge_model": {"model": "j", "temperature": 0},
        "only": {"task": ["math_parity"]},
        "contrasts": [{"a": {"method": "cot"}, "b": {"method": "nocot"}}],
        "level": [1, 2],
        "variants": ["font", "prompt:Be brief, please: {answer}."],
        "temperature": 0,
        "deployment": "no",
        "output_dir": "out/café 2026",
        "resume": False,
    }
    written = Screen(form_view(Settings(**values).model_dump()))
    typed = Screen(form_view(Settings().model_dump()))
    for name in values:
        typed[name] = written[name]
    for screen, path in ((written, "a.yaml"), (typed, "b.yaml")):
        screen["Params file"] = path
        screen.click(SAVE)
        assert saved(path) == Settings(**values)


def test_run_is_offered_once_the_cost_of_these_values_has_been_shown(variables, server):
    screen = Screen(form_view(variables))
    assert screen.named("Run")[0].disabled
    screen.click("Estimate")
    assert "m: 4 calls" in screen.text and "price unknown" in screen.text
    assert not screen.named("Run")[0].disabled
    screen["views"], screen["max_samples"] = "latex, code, image", "5"
    screen["prices"] = "{m: {input: 0, output: 1000}}"
    assert screen.named("Run")[0].disabled and "4 calls" not in screen.text
    screen.click("Estimate")
    assert "15 calls" in screen.text and "$15.00" in screen.text
    assert variables["max_samples"] == 5 and not server.calls and not Path("out").exists()
    screen["Params file"] = "my runs/a.yaml"
    screen.click(SAVE)
    assert "isokit run 'my runs/a.yaml'" in screen.text
    assert saved("my runs/a.yaml").views == ["latex", "code", "image"]


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("max_samples", "0", "greater than or equal to 1"),
        ("base_url", "localhost", "URL"),
        ("options", f"{{api_key: {KEY}}}", "looks like a key"),
        ("models", f"{{model: m, api_key: {KEY}}}", "looks like a key"),
        ("options", "{a: [}", "not valid YAML"),
    ],
)
def test_a_bad_value_is_named_and_nothing_is_run_or_saved_until_it_is_corrected(
    variables, name, value, message
):
    screen, before = Screen(form_view(variables)), variables[name]
    screen.click("Estimate")
    good, screen[name] = screen[name], value
    for button in (SAVE, "Run"):
        screen.click(button)
        assert message in screen.text and KEY not in screen.text and screen[name] == value
    assert variables[name] == before and not list(Path().iterdir())
    screen[name] = good
    assert message not in screen.text


def test_the_value_of_a_header_reaches_no_file(variables):
    screen = Screen(form_view(variables))
    screen["options"] = f"{{extra_headers: {{X-Team: {KEY}}}}}"
    screen.click("Estimate")
    for button in (SAVE, "Run"):
        screen.click(button)
        assert "Put it in .env" in screen.text and not files_with(KEY, ".")


def test_a_label_for_no_model_is_an_error_until_it_is_corrected(server):
    run_pairs(server, max_samples=1)
    screen = Screen(form_view(variables := {"output_dir": "out", "labels": None}))
    screen["labels"] = "{stedy: Ours}"
    assert 'Did you mean "steady"' in screen.text and variables["labels"] is None
    screen["labels"] = "{steady: Ours}"
    assert "Did you mean" not in screen.text and variables["labels"] == {"steady": "Ours"}


def test_a_file_is_replaced_only_when_the_user_says_so():
    write_lines("params/my_run.yaml", [{"seed": 5}])
    screen = Screen(form_view({"output_dir": "out", "models": ["reader"], "rescore": True}))
    screen.click(SAVE)
    assert saved().seed == 5 and "there already" in screen.text and not screen.named("Run")
    screen.click(SAVE)
    assert saved().rescore and saved().models == []  # or judging would start a run


def test_an_object_from_a_cell_is_not_silently_left_out_of_the_file(variables):
    screen = Screen(form_view(variables | {"tasks": [task()]}))
    screen.click(SAVE)
    assert "tasks holds a Python object" in screen.text and not Path("params").exists()


def test_the_folder_that_is_picked_is_the_one_that_is_saved_and_explored(server):
    run_pairs(server, max_samples=1, models=["shaky"], output_dir="results/older")
    run_pairs(server, max_samples=1, models=["steady"], output_dir="results/newer")
    variables = {"output_dir": "results/quickstart"}
    folders, form = Screen(folders_view(variables)), Screen(form_view(variables))
    variables["explorer"] = isokit.explore(variables["output_dir"])
    explorer = Screen(variables["explorer"].view)
    assert form["output_dir"] == "results/newer" and "steady" in explorer.text
    folders.choose("results/older")
    form.click(SAVE)
    assert saved().output_dir == "results/older" and "shaky" in explorer.text
    form["output_dir"] = "elsewhere"
    assert folders["Results, the latest first"] == "elsewhere"


def test_the_live_view_follows_a_run_from_before_it_starts(server):
    screen, go_on = Screen(live_view(Settings(output_dir="out"))), threading.Event()
    assert "No run has begun" in screen.text

    def respond(call):
        if len(server.calls) == 5:
            go_on.wait(PATIENCE)
        return Raw(400) if "sum number 6" in call.text else answer(call)

    server.respond = respond
    values = {"models": ["steady"], "tasks": [task()], "base_url": server.url, "concurrency": 1}
    prices = {"steady": {"input": 0, "output": 10_000}}
    settings = Settings(output_dir="out", prices=prices, **values)
    (run := threading.Thread(target=isokit.infer, args=[settings])).start()
    try:
        said = screen.wait_for("4 of 14 trials have a reply, 0 failed, and 10 are not asked")
        assert "Running" in said and "Minutes left" in said and screen.named("Stop")
    finally:
        go_on.set()
        run.join()
    said = screen.wait_for("Ended with failed calls")
    assert "13 of 14 trials have a reply, 1 failed" in said and "trouble" in said
    assert "image 7 42.9 $0.49" in said and "text 6 66.7 $0.42" in said and not screen.named("Stop")


def test_accuracy_so_far_is_a_range_while_replies_await_a_judge(server):
    replies = iter([r"\boxed{cougar}", r"\boxed{a puma}"])
    server.respond = lambda _: next(replies)
    animals = isokit.Task("t", [isokit.Problem(name, "Animal?", "cougar") for name in "ab"])
    settings = Settings(output_dir="out", models=["m"], base_url=server.url, tasks=[animals])
    isokit.infer(settings)
    assert "50.0 to 100.0" in Screen(live_view(settings)).text


def test_a_run_after_an_unfinished_one_has_its_own_counts(variables):
    prices = {"m": {"input": 0, "output": 10_000}}  # 7 cents for each reply
    capped = {"max_samples": 20, "max_cost": 1.0, "max_tokens": 7, "prices": prices}
    isokit.infer(settings := Settings(**variables | capped))
    assert "Stopped at max_cost" in Screen(live_view(settings)).text
    screen = Screen(form_view(variables | {"figures": False, "tasks": ["math_convexity"]}))
    start(screen)
    assert "of 40" not in screen.text
    said = screen.wait_for("Finished")
    assert "4 of 4 trials have a reply" in said and "Stopped" not in said
    assert "math_convexity" in said and "math_parity" not in said


def test_a_server_that_refuses_every_call_is_no_finished_run(variables, server):
    server.respond, settings = Raw(400), Settings(**variables)
    with contextlib.suppress(isokit.RunStopped):
        isokit.infer(settings)
    said = Screen(live_view(settings)).text
    assert "0 of 4 trials have a reply, 4 failed" in said
    assert "trouble" in said and "Finished" not in said


def test_bad_input_that_only_the_run_finds_is_shown(variables):
    Path("q.csv").write_text("question,answer\nWhat?,x\n")
    screen = Screen(form_view(variables | {"data": "q.csv", "tasks": []}))
    screen.click("Estimate")
    Path("q.csv").unlink()
    screen.click("Run")
    assert "q.csv" in screen.wait_for("isokit: ")


def test_stopping_twice_or_with_fresh_start_gives_a_true_message(variables, server):
    go_on = threading.Event()
    server.respond = lambda _: (len(server.calls) < 2 or go_on.wait(PATIENCE)) and "even"
    screen = Screen(form_view(variables | {"fresh_start": True}))
    start(screen)
    try:
        until(lambda: len(server.calls) == 2 and screen.named("Stop"), "a call in flight")
        screen.click("Stop")
        log = Path("out/receipts/form.log")
        until(lambda: "Waiting for 1 call" in log.read_text(), "the run to wind down")
        assert "Stop again to drop them" in screen.text
        screen.click("Stop")
        said = screen.wait_for("Stopped before its end")
    finally:
        go_on.set()
    assert "without fresh_start" in said and "1 of 4 trials have a reply" in said
    assert "Stop again" not in said and "saved" not in said.partition("Stopped before")[2]


def test_a_run_on_hub_data_fetches_nothing_before_estimate(variables, server, monkeypatch):
    from huggingface_hub import constants

    # The hub's cache as a download leaves it, for a command that may not go online.
    repository, commit = Path("cache/datasets--isobench--IsoBench").absolute(), "a" * 40
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text(commit)
    rows = [{"latex": f"x^{n}", "code": f"x**{n}", "label": "even"} for n in (2, 4)]
    folder = write_lines(repository / "snapshots" / commit / "parity.jsonl", rows).parent
    files = "[{split: validation, path: parity.jsonl}]"
    card = f"---\nconfigs: [{{config_name: math_parity, data_files: {files}}}]\n---\n"
    (folder / "README.md").write_text(card)
    for name, value in {"HF_HUB_CACHE": str(repository.parent), "HF_HUB_OFFLINE": "1"}.items():
        monkeypatch.setenv(name, value)
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setenv("HF_DATASETS_CACHE", "tables")
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", Path("tables"))
    screen = Screen(form_view(variables | {"figures": False}))
    screen["data"] = "hub"
    assert not Path("tables").exists()
    start(screen)
    assert "4 of 4 trials have a reply" in screen.wait_for("Finished")
    assert len(server.calls) == 4 and commit in Path("out/bundle/methods.md").read_text()
