"""A key goes only to its own provider, and no header's value is saved."""

import json
from pathlib import Path

import pytest
from batch_server import Batches
from calls import QUESTION, call_once, in_batch
from conftest import KEY, files_with, stored_calls
from hypothesis import given
from hypothesis import strategies as st
from loopback import Loopback, Raw

import isokit
from isokit.models import make_model, route
from isokit.models.batch_apis import batch_api
from isokit.models.keys import without_header_values

TOKEN = "gate-token-0123456789"
HEADER = {"X-Gate": "Bearer ${GATE}"}
WITH_HEADERS = [
    ("openai/a", {"extra_headers": HEADER}),
    ("openai/a", {"default_headers": HEADER}),
    ("openai/a", {"extra_body": {"extra_headers": HEADER}}),
    ("anthropic/a", {"extra_headers": HEADER}),
    ("gemini/a", {"extra_headers": HEADER}),
    ("gemini/a", {"http_options": {"headers": HEADER}}),
    ("gemini-legacy/a", {"extra_headers": HEADER}),
]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name in "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY":
        monkeypatch.setenv(name, KEY)
    Path(".env").write_text(f"GATE={TOKEN}")


@pytest.fixture
def openai_settings(monkeypatch):
    for name in "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY":
        monkeypatch.setenv(name, "private-id")
    custom = "X-Team: private-team\r\n authorization : Bearer private-token"
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", custom)


@pytest.mark.parametrize("send", [call_once, in_batch])
@pytest.mark.parametrize("key", ["", "the-servers-own"])
def test_another_server_gets_nothing_of_openais(server, openai_settings, monkeypatch, send, key):
    monkeypatch.setenv("API_KEY", key)
    with Loopback() as other:
        Batches(other, lambda call: "even")
        assert send(make_model(route("gpt-4o", other.url), {})).text == "even"
    for call in other.calls:
        assert KEY not in str(call.headers) and "private" not in str(call.headers)
        assert call.headers["authorization"] == f"Bearer {key or 'none'}"


def test_openais_key_goes_to_its_own_address_however_that_is_named(server, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "my-lab")
    for where in route("gpt-4o"), route("gpt-4o", server.url + "/"):
        call_once(make_model(where, {}))
    sent = [(c.headers["authorization"], c.headers["openai-organization"]) for c in server.calls]
    assert sent == [(f"Bearer {KEY}", "my-lab")] * 2


@pytest.mark.parametrize(
    ("urls", "gets_it"),
    [
        ("https://api.openai.com/v1", True),
        ("https://eu.api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://gateway.example/api.openai.com/v1", False),
        (["https://api.openai.com/v1", "https://gateway.example/v1"], False),
    ],
)
def test_only_openais_own_hosts_are_routed_its_key(urls, gets_it):
    assert ("OPENAI_API_KEY" in route("m", urls).keys) == gets_it


def test_a_401_says_how_to_give_a_server_its_key(run):
    with Loopback(Raw(401)) as other, pytest.raises(isokit.RunStopped, match="set API_KEY in"):
        run(base_url=other.url)


@pytest.mark.parametrize(("name", "options"), WITH_HEADERS)
def test_a_header_is_sent_as_one_and_only_its_name_is_in_the_identity(server, name, options):
    model = make_model(route(name), options)
    assert call_once(model).text
    (call,) = server.calls
    assert call.headers["x-gate"] == f"Bearer {TOKEN}" and "X-Gate" not in str(call.body)
    assert '"X-Gate": null' in json.dumps(model.identity)
    assert TOKEN not in repr(model.recipe), "which goes to a cluster's workers"


@pytest.mark.parametrize(("name", "options"), WITH_HEADERS[:-1])
def test_a_header_goes_with_each_call_of_a_batch_and_into_none_of_its_lines(server, name, options):
    Batches(server, lambda call: "even")
    assert in_batch(make_model(route(name), options)).text == "even"
    for call in server.calls:
        assert TOKEN in call.headers["x-gate"] and TOKEN not in f"{call.body} {call.data}"


@pytest.mark.parametrize(("name", "options"), WITH_HEADERS[3:] + WITH_HEADERS[:1])
@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_a_value_that_the_server_quotes_back_is_removed(server, name, options, status):
    said = f"No such token: {TOKEN}, or key: {KEY}."
    server.respond = Raw(status, {"error": {"code": status, "message": said}})
    message = str(call_once(make_model(route(name), options)))
    assert TOKEN not in message and KEY not in message and "HTTP" in message


@pytest.mark.parametrize("maker", ["openai", "anthropic"])
def test_a_header_that_an_sdk_adds_is_removed_from_errors_too(server, monkeypatch, maker):
    monkeypatch.setenv(f"{maker.upper()}_CUSTOM_HEADERS", f"X-Gate: {TOKEN}")
    server.respond = lambda call: Raw(400, call.headers["x-gate"])
    assert '"[API key]"' in str(call_once(make_model(route(f"{maker}/a"), {})))


def test_a_value_is_removed_from_a_batch_and_from_a_reply_and_when_it_is_cut(server):
    model = make_model(route("openai/a"), {"extra_headers": HEADER})
    for answer in TOKEN, Raw(400, TOKEN * 200):
        Batches(server, lambda call, answer=answer: answer)
        for outcome in call_once(model), in_batch(model):
            assert "[API key]" in repr(outcome) and "gate-" not in repr(outcome)


def test_a_run_saves_no_value_and_a_new_one_costs_no_reply(run, server):
    for value in TOKEN, "renewed-" + TOKEN:
        run(models=[{"model": "m", "options": {"extra_headers": {"X-Gate": value}}}])
    assert len(server.calls) == len(stored_calls()) == 4 and not files_with(TOKEN)


def test_the_identity_that_held_the_values_is_kept_for_looking_up_replies(server):
    model = make_model(route("m", [server.url, f"{server.url}/b"]), {"extra_headers": HEADER})
    options = {"extra_headers": {"X-Gate": f"Bearer {TOKEN}"}}
    former = {"provider": "server", "deployment": server.url, "model": "m", "options": options}
    assert model.former_identities == [former]
    assert not make_model(route("m", server.url), {"seed": 1}).former_identities


def test_a_missing_variable_is_refused_unless_no_call_is_to_be_made(server):
    options = {"extra_headers": {"X-Gate": "${NO_SUCH_GATE}"}}
    with pytest.raises(isokit.InputError, match=r"Set NO_SUCH_GATE in the environment or in \.env"):
        make_model(route("m", server.url), options)
    exported = batch_api(make_model(route("m", server.url), options, need_key=False))
    assert b"X-Gate" not in exported.item("key", QUESTION)[0]


def test_headers_that_are_no_mapping_are_refused_and_not_quoted(server):
    with pytest.raises(isokit.InputError, match=r"^options: extra_headers must be a mapping[^:]*$"):
        make_model(route("m", server.url), {"extra_headers": f"X-Gate: {TOKEN}"})


@given(st.lists(st.sampled_from(["models", "options", 0]), max_size=4), st.text())
def test_headers_are_found_at_any_depth_and_nothing_else_changes(path, header):
    def nested(value):
        for step in path:
            value = [value] if step == 0 else {step: value, "seed": "1"}
        return value

    given = nested({"Extra_Headers": {header: TOKEN}})
    assert without_header_values(given) == nested({"Extra_Headers": {header: None}})
    assert TOKEN in str(given)
