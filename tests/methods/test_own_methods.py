"""A researcher's own methods, and the ones that isokit makes: vote and few_shot."""

import dataclasses
import itertools
import re
from pathlib import Path

import pytest
from batch_server import Batches
from conftest import solve, stored_calls, sums
from loopback import Raw

import isokit
from isokit.runs import batches


def check_again(request, problem):
    first = yield request
    return (yield dataclasses.replace(request, parts=[*request.parts, first.text, "Check that."]))


def right_when_checked(call):
    number = int(re.search(r"What is (\d+) plus", call.text)[1])
    return rf"\boxed{{{2 * number if 'Check' in call.text else -1}}}"


@pytest.fixture
def add(run, server):
    server.respond = right_when_checked
    return lambda *methods, **more: run(
        **{"tasks": [sums(3)], "max_samples": None, "methods": list(methods)} | more
    )


def test_a_function_is_a_method_and_its_first_step_is_the_direct_reply(add, server):
    results = add("direct", check_again).groupby("method")
    assert results.score.mean().to_dict() == {"check_again": 1, "direct": 0}
    assert results.calls.max().to_dict() == {"check_again": 2, "direct": 1}
    assert len(server.calls) == 6


def test_a_method_resumes_between_its_steps(add, server):
    server.respond = lambda call: Raw(400) if "Check" in call.text else right_when_checked(call)
    assert set(add(check_again).status) == {"failed"}
    server.respond = right_when_checked
    server.calls.clear()
    assert add(check_again).score.tolist() == [1, 1, 1]
    assert ["Check" in call.text for call in server.calls] == [True] * 3


def test_an_edited_method_is_a_new_experiment_that_reuses_its_unchanged_requests(add, server):
    add(check_again)

    def edited(request, problem):
        first = yield request
        return (yield dataclasses.replace(request, parts=[*request.parts, first.text, "Sure?"]))

    server.calls.clear()
    assert add(isokit.Method("check_again", edited)).score.tolist() == [0, 0, 0]
    assert ["Sure?" in call.text for call in server.calls] == [True] * 3
    assert isokit.load_results("out").score.tolist() == [0, 0, 0]
    assert add(check_again).score.tolist() == [1, 1, 1] and len(server.calls) == 3


def test_a_dry_run_counts_the_calls_of_each_step(server):
    def calls(*methods):
        values = {"models": ["m"], "base_url": server.url, "tasks": [sums(3)], "output_dir": "out"}
        (estimate,) = isokit.estimate(isokit.Settings(**values, methods=list(methods)))
        return estimate.calls

    assert (calls(check_again), calls("vote_5"), calls("few_shot_2")) == (6, 15, 3)
    assert not server.calls


def test_a_method_runs_in_batches_as_waves(ask, server, monkeypatch):
    monkeypatch.setattr(batches, "FIRST_POLL", 0.01)
    provider = Batches(server, right_when_checked)
    values = {"tasks": [sums(3)], "max_samples": None, "modalities": ["text"]}
    results = ask("openai/a", batch=True, methods=[check_again], **values)
    assert results.score.tolist() == [1, 1, 1] and provider.sizes == [3, 3]


def test_a_method_runs_on_a_cluster(add):
    from isokit.runs import cluster

    try:
        assert add(check_again, cluster="local:1").score.tolist() == [1, 1, 1]
    finally:
        client = cluster.connect("local:1")
        servers = client.cluster
        client.close()
        servers.close()


def test_a_method_may_return_its_own_text_which_costs_nothing(add, server):
    def doubled(request, problem):
        yield request
        return f"Answer: {2 * int(problem.id)}"

    results = add(doubled)
    assert results.score.tolist() == [1, 1, 1] and results.calls.tolist() == [1, 1, 1]
    assert results.input_tokens.tolist() == [11] * 3 and len(server.calls) == 3
    card = isokit.explore("out").html()
    assert "<mo>−</mo><mn>1</mn>" in card and "Answer" in card


def test_a_method_that_fails_on_a_real_reply_loses_none(add, server):
    def fragile(request, problem):
        reply = yield request
        return str(int(reply.text))

    results = add(fragile)
    assert set(results.status) == {"failed"} and results.score.isna().all()
    assert results.error.str.contains(r"ValueError.*test_own_methods.py, line").all()
    assert add("direct").score.notna().all() and len(server.calls) == 3


def forgets_to_return(request, problem):
    yield request


def yields_text(request, problem):
    return (yield "Hello")


def asks_another(request, problem):
    plan = yield dataclasses.replace(request, role="second")
    return (yield dataclasses.replace(request, parts=[*request.parts, plan.text]))


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (forgets_to_return, "it returned None"),
        (yields_text, "Yield an isokit.Request"),
        (asks_another, "Set second_model"),
        (solve, "not a function that yields"),
        (isokit.Method("direct", check_again), 'another method is named "direct"'),
        ("vote_0", "from 1 to"),
        ("few_shot_3", "needs 3 other problems"),
    ],
)
def test_a_faulty_method_is_refused_before_any_call(add, server, method, message):
    with pytest.raises(isokit.InputError, match=message):
        add(method)
    assert not server.calls


def test_the_second_model_gets_its_role_and_the_system_prompt_reaches_both(add, server):
    server.respond = lambda c: "Check" if c.body["model"] == "helper" else right_when_checked(c)
    results = add(asks_another, second_model="helper", system="Be brief.")
    assert results.score.tolist() == [1, 1, 1] and set(results.model) == {"m"}
    assert sorted(call.body["model"] for call in server.calls) == ["helper"] * 3 + ["m"] * 3
    assert {call.body["messages"][0]["content"] for call in server.calls} == {"Be brief."}
    methods = isokit.Report(isokit.Settings(output_dir="out")).methods
    assert "Be brief." in methods and "The second model was helper" in methods


def test_a_vote_takes_new_samples_and_finds_them_again(add, server):
    answers = itertools.cycle(["7", "no idea", "0", "Answer: 0", "9"])
    server.respond = lambda call: next(answers)
    results = add(isokit.vote(5), tasks=[sums(1)])
    assert results[["method", "answer", "score", "calls"]].values.tolist() == [["vote_5", 0, 1, 5]]
    assert add("vote_5", tasks=[sums(1)]).equals(results) and len(server.calls) == 5
    assert add("vote_2", tasks=[sums(1)]).answer.tolist() == [7] and len(stored_calls()) == 5


def test_examples_are_in_the_view_being_asked_and_never_the_problem_itself(run, server):
    run(methods=[isokit.few_shot(2)], max_samples=3)
    (task,) = isokit.load_tasks(tasks=["math_parity"], max_samples=3)
    formulas = [problem.views["latex"][0].strip() for problem in task.problems]
    texts = [call for call in server.calls if not call.images]
    pictures = [call for call in server.calls if call.images]
    assert len(texts) == len(pictures) == 3
    for call in texts:
        assert [call.text.count(formula) for formula in formulas] == [1, 1, 1]
    for call in pictures:
        assert len(set(call.image_bytes)) == len(call.image_bytes) == 3
        assert not any(formula in call.text for formula in formulas)


def test_a_method_of_a_module_runs_from_a_params_file(server):
    from isokit.cli import main

    Path("mine.py").write_text(
        "def again(request, problem):\n    yield request\n    return (yield request)\n"
    )
    Path("run.yaml").write_text(
        f"models: [m]\nbase_url: {server.url}\ntasks: [math_parity]\nmax_samples: 2\n"
        "methods: [direct, 'mine:again']\nradar_plots: false\n"
    )
    server.respond = "Answer: even"
    assert main(["run", "run.yaml"]) == 0 and len(server.calls) == 8
    assert "again: image" in Path("results/run/bundle/tables/methods_and_controls.md").read_text()
    assert Path("results/run/bundle/figures/methods_and_controls.pdf").exists()


def test_a_vote_counts_equal_answers_as_one(add, server):
    answers = itertools.cycle(["3", "3", "0.5", r"\frac{1}{2}", "1/2"])
    server.respond = lambda call: rf"\boxed{{{next(answers)}}}"
    task = isokit.Task("t", [isokit.Problem("a", "Half of 1?", "0.5", kind="expression")])
    assert add("vote_5", tasks=[task]).score.tolist() == [1]


SUFFIX = "Think."


def with_a_suffix(request, problem):
    return (yield dataclasses.replace(request, parts=[*request.parts, SUFFIX]))


def test_a_changed_constant_beside_a_method_is_a_new_experiment(add, server, monkeypatch):
    server.respond = lambda call: call.text.split()[-1]
    add(with_a_suffix)
    monkeypatch.setitem(globals(), "SUFFIX", "Guess.")
    add(with_a_suffix, max_samples=1)
    assert isokit.load_results("out").reply.tolist() == ["Guess."]
