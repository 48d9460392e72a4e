"""Whose reply it is: one checkpoint is never given another's, and none is bought twice."""

import functools
from pathlib import Path

import pytest
from batch_server import Batches
from conftest import stored_calls, sums
from loopback import Loopback

import isokit

CALLS = []


@pytest.fixture(autouse=True)
def no_calls_yet():
    CALLS.clear()


def say(request, word):
    CALLS.append(word)
    return str(word)


def closure(word):
    return lambda request: say(request, word)


def default(word):
    return lambda request, word=word: say(request, word)


def partial(word):
    return functools.partial(say, word=word)


def wrapped(word):
    inner = closure(word)
    return lambda request: inner(request)


def container(word):
    box = [word]
    return lambda request: say(request, box[0])


def replies(model, **more):
    usual = {"tasks": [sums(2)], "output_dir": "out", "judge_model": "none"}
    return set(isokit.run(models=[model], **usual | more).reply)


@pytest.mark.parametrize(
    ("make", "first", "second"),
    [
        (closure, "a", "b"),
        (default, 100, 200),
        (partial, Path("a"), Path("b")),
        (wrapped, 100, 200),
        (container, "a", "b"),
    ],
)
def test_the_values_that_a_function_holds_are_part_of_its_identity(make, first, second):
    assert replies(make(first)) == {str(first)}
    assert replies(make(second)) == {str(second)}
    assert replies(make(first)) == {str(first)} and len(CALLS) == 4


class Network:
    word = "untrained"

    def __call__(self, request):
        return say(request, self.word)


net = Network()


def through_a_global(request):
    return net(request)


@pytest.mark.parametrize("model", [through_a_global, net, net.__call__])
def test_a_model_whose_state_cannot_be_told_is_asked_again_and_its_replies_stay(model, monkeypatch):
    assert replies(model) == {"untrained"}
    monkeypatch.setattr(net, "word", "trained")
    assert replies(model) == {"trained"} == set(isokit.load_results("out").reply)
    assert {call["text"] for call in stored_calls()} == {"untrained", "trained"}


def test_a_global_that_is_replaced_is_asked_again(monkeypatch):
    replies(through_a_global)
    monkeypatch.setitem(globals(), "net", closure("replaced"))
    assert replies(through_a_global) == {"replaced"}


def test_a_subclass_that_names_no_identity_is_asked_again():
    class Checkpoint(isokit.Model):
        word = "a"

        async def ask(self, request):
            return isokit.Reply(self.word)

    model = Checkpoint()
    replies(model)
    model.word = "b"
    assert replies(model) == {"b"}


def test_a_deployment_names_such_a_models_weights_and_the_run_says_so(capsys):
    replies(net)
    assert "deployment" in capsys.readouterr().out
    for _ in range(2):
        replies({"model": net, "deployment": "step 1"})
    assert len(CALLS) == 4 and "deployment" not in capsys.readouterr().out


def test_a_deployment_stands_in_for_a_function_s_name_and_values():
    assert replies({"model": closure("a"), "name": "a", "deployment": "v1"}) == {"a"}
    assert replies({"model": closure("b"), "name": "b", "deployment": "v1"}) == {"a"}
    assert replies({"model": closure("b"), "name": "b", "deployment": "v2"}) == {"b"}


def test_partials_of_two_functions_are_two_models():
    assert replies(partial("a")) == {"a"}
    assert replies(functools.partial(lambda request, word: "other", word="a")) == {"other"}


def test_a_server_with_other_weights_is_told_apart_by_its_name(server):
    for name in ("a", "b", "a"):
        server.respond = name
        assert replies({"model": "m", "name": name}, base_url=server.url) == {name}
    assert len(server.calls) == 4


def test_a_deployment_or_a_provider_s_own_model_is_renamed_at_no_cost(server, ask):
    for name in ("a", "b"):
        replies({"model": "m", "name": name, "deployment": "lab"}, base_url=server.url)
        ask({"model": "gpt-4o", "name": name}, judge_model="none")
    assert len(server.calls) == 2 + 1


def test_a_model_on_a_new_port_is_told_how_to_use_its_replies(server, capsys):
    model = {"model": "m", "name": "mine"}
    replies(model, base_url=server.url)
    with Loopback() as moved:
        replies(model, base_url=moved.url, dry_run=True)
        said = capsys.readouterr().out
        assert f"replies stored from {server.url}" in said and "deployment" in said
        replies(model, base_url=moved.url, deployment=server.url)
        assert not moved.calls and "stored from" not in capsys.readouterr().out


SUMS = """
problems = [
    isokit.Problem(str(n), f"What is {n} plus {n}?", 2 * n, {"text": ["Add."]}, "integer")
    for n in range(2)
]
def run(model, **more):
    isokit.run(models=[model], tasks=[isokit.Task("sums", problems)], output_dir="out", **more)
"""


def test_the_release_s_replies_stay_with_the_name_that_bought_them(server, in_release):
    def released(name, **more):
        server.respond = name
        in_release(f"{SUMS}run(dict(model='m', name={name!r}), base_url={server.url!r}, **{more})")

    released("a")
    released("b")  # which was given a's replies
    released("c", fresh_start=True)
    server.respond = "new"
    for name, expected in (("b", "new"), ("a", "a"), ("c", "c"), ("m", "new")):
        assert replies({"model": "m", "name": name}, base_url=server.url) == {expected}
    assert len(server.calls) == 4 * 2


def test_a_plain_function_keeps_the_replies_that_a_release_stored(in_each_release, monkeypatch):
    Path("plain.py").write_text("def model(request):\n    return 'as stored'\n")
    in_each_release(f"{SUMS}import plain; run(plain.model)")
    monkeypatch.syspath_prepend(".")
    assert replies("plain:model") == {"as stored"} and len(stored_calls()) == 2


def test_a_batch_that_the_release_left_open_is_collected_and_not_sent_again(
    server, in_each_release
):
    provider = Batches(server, lambda call: "paid for")
    provider.running = True
    in_each_release(
        f"{SUMS}import os, threading, time, pathlib\n"
        f"more = dict(base_url={server.url!r}, batch=True)\n"
        "threading.Thread(target=run, args=['m'], kwargs=more).start()\n"
        "files = lambda: pathlib.Path('out').glob('*/batches/*')\n"
        "while not any(b'\"id\"' in file.read_bytes() for file in files()):\n"
        "    time.sleep(0.05)\n"
        "os._exit(0)"
    )
    provider.running = False
    assert replies("m", base_url=server.url, batch=True) == {"paid for"}
    assert replies("m", base_url=server.url) == {"paid for"}
    assert provider.sizes == [2] and not provider.direct


def test_a_cached_closure_is_seen_through():
    assert replies(functools.lru_cache(0)(closure("a"))) == {"a"}
    assert replies(functools.lru_cache(0)(closure("b"))) == {"b"}
