"""A call's own limit on its tokens, in each provider's form."""

import math

import pytest
from batch_server import Batches
from calls import call_once, in_batch
from loopback import leaves

import isokit
from isokit.models import make_model, route
from isokit.models.limits import reply_limit


def asking(limit):
    return isokit.Request(["Even or odd?"], max_tokens=limit)


def limits_in(call):
    return {name: value for name, value in leaves(call.body) if "tokens" in name.lower()}


def model_for(name, options, url=None):
    return make_model(route(name, url), options, need_key=False)


@pytest.mark.parametrize(
    ("name", "path", "field"),
    [
        ("openai/a", None, "max_completion_tokens"),
        ("a", "/v1", "max_tokens"),
        ("a", "/openai/v1/", "max_completion_tokens"),
        ("anthropic/a", None, "max_tokens"),
        ("gemini/a", None, "maxOutputTokens"),
        ("gemini-legacy/a", None, "maxOutputTokens"),
    ],
)
@pytest.mark.parametrize(
    ("own", "asked", "sent"), [(None, 50, 50), (99, 50, 50), (50, 99, 50), (99, None, 99)]
)
def test_the_lower_limit_is_sent_directly_and_in_a_batch(
    server, name, path, field, own, asked, sent
):
    provider = Batches(server, lambda call: "even")
    model = model_for(name, {"max_tokens": own}, path and server.root + path)
    identity = repr(model.identity)
    call_once(model, asking(asked))
    assert limits_in(provider.direct[0]) == {field: sent}
    if "legacy" not in name:
        in_batch(model, asking(asked))
        assert limits_in(provider.batches["b0"].calls["key"]) == {field: sent}
    assert repr(model.identity) == identity


@pytest.mark.parametrize(
    ("name", "options", "field"),
    [
        ("a", {"max_completion_tokens": 99}, "max_completion_tokens"),
        ("a", {"extra_body": {"max_tokens": 99}}, "max_tokens"),
        ("gemini/a", {"maxOutputTokens": 99}, "maxOutputTokens"),
    ],
)
def test_a_limit_under_another_name_is_lowered_too(server, name, options, field):
    model = model_for(name, options, server.url if name == "a" else None)
    call_once(model, asking(50))
    assert limits_in(server.calls[0]) == {field: 50} and reply_limit(model) == 99


def test_a_limit_that_would_win_over_the_calls_own_is_refused(server):
    model = model_for("gemini/a", {"extra_body": {"generationConfig": {"maxOutputTokens": 99}}})
    with pytest.raises(isokit.InputError, match="outside extra_body"):
        call_once(model)


@pytest.mark.parametrize(
    "options",
    [{"reasoning_effort": "medium"}, {"thinking": {"type": "enabled", "budget_tokens": 6000}}],
)
def test_claudes_budget_stays_under_the_limit_and_thinking_is_never_dropped(server, options):
    model = model_for("claude-haiku-4-5", options)
    for limit in 4000, 10_000, None:
        call_once(model, asking(limit))
    assert [limits_in(call) for call in server.calls] == [
        {"max_tokens": 4000, "budget_tokens": 3000},
        {"max_tokens": 10_000, "budget_tokens": 6000},
        {"max_tokens": 16_000, "budget_tokens": 6000},
    ]
    error = call_once(model, asking(1000))
    assert error.action == "stop" and "max_cost" in str(error) and len(server.calls) == 3


def test_several_candidates_share_the_limit_of_their_call(server):
    model = model_for("gemini/a", {"max_tokens": 100, "candidate_count": 3})
    for limit in None, 200:
        call_once(model, asking(limit))
    assert reply_limit(model) == 300
    assert [limits_in(call)["maxOutputTokens"] for call in server.calls] == [100, 66]


@pytest.mark.parametrize(
    ("name", "limit"), [("openai/a", math.inf), ("anthropic/a", 16_000), ("local/a", 2048)]
)
def test_a_models_own_limit_includes_its_default(name, limit):
    assert reply_limit(model_for(name, {})) == limit
