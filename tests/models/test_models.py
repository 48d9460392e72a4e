"""Each provider's own SDK, against a loopback server."""

import inspect
import json
import math
import re
import subprocess
import sys
import typing
from pathlib import Path

import pytest
from calls import call_once
from conftest import KEY
from hypothesis import given
from hypothesis import strategies as st
from loopback import Raw, Said, as_raw

import isokit
from isokit.models import catalog, make_model, route
from isokit.models.errors import http_error

PROVIDERS = ["openai/a", "anthropic/a", "gemini/a", "gemini-legacy/a"]


def saved_text():
    return "".join(p.read_text(errors="ignore") for p in Path("out").rglob("*") if p.is_file())


@pytest.mark.parametrize("model", PROVIDERS)
def test_an_image_and_its_prompt_go_out_and_the_reply_comes_back(ask, server, model):
    (trial,) = ask(model).itertuples()
    (call,) = server.calls
    assert (trial.reply, trial.answer) == (r"\boxed{even}", "even")
    assert (trial.input_tokens, trial.output_tokens) == (11, 7)
    assert "even, odd or neither" in call.text
    assert call.image_bytes == [Path(trial.image).read_bytes()]
    assert KEY in str(call.headers) and KEY not in saved_text()


@pytest.mark.parametrize("model", PROVIDERS)
def test_a_cut_off_reply_is_marked(ask, server, model):
    server.respond = Said("Let me think about", cut_off=True)
    (trial,) = ask(model).itertuples()
    assert trial.status == "truncated" and math.isnan(trial.score)


@pytest.mark.parametrize("model", PROVIDERS)
def test_a_refused_key_stops_the_run_and_is_not_saved(ask, server, model):
    server.respond = Raw(401, {"error": {"code": 401, "message": f"bad key {KEY}"}})
    with pytest.raises(isokit.RunStopped, match="API key was refused") as stop:
        ask(model, max_samples=5, concurrency=1, max_retries=3)
    # google-generativeai's transport sends a refused request three times by itself.
    assert len(server.calls) == (3 if "legacy" in model else 1)
    assert KEY not in saved_text() + str(stop.value)
    assert isokit.load_results("out").score.isna().all()


@pytest.mark.parametrize("model", PROVIDERS)
@pytest.mark.parametrize("status", [429, 503])
def test_a_passing_fault_is_retried_by_us_and_not_by_the_sdk_too(ask, server, model, status):
    fault = Raw(status, {"error": {"code": status, "message": "busy"}}, {"retry-after": "0"})
    server.respond = fault
    assert ask(model, max_retries=2).status.tolist() == ["failed"]
    assert len(server.calls) == 3
    server.respond = lambda call: fault if len(server.calls) == 4 else "even"
    assert ask(model, max_retries=2).status.tolist() == ["answered"]


@pytest.mark.parametrize(
    ("model", "body"),
    [
        ("openai/a", {"choices": [{"message": {"content": None, "refusal": "No."}}]}),
        ("openai/a", {"choices": [{"message": {}, "finish_reason": "content_filter"}]}),
        ("anthropic/a", {"content": [], "stop_reason": "refusal", "usage": {}}),
        ("gemini/a", {"promptFeedback": {"blockReason": "SAFETY"}}),
        ("gemini/a", {"candidates": [{"finishReason": "SAFETY"}]}),
        ("gemini-legacy/a", {"promptFeedback": {"blockReason": "SAFETY"}}),
    ],
)
def test_a_providers_refusal_is_a_refusal(ask, server, model, body):
    server.respond = Raw(200, body)
    (trial,) = ask(model).itertuples()
    assert trial.status == "refused" and math.isnan(trial.score)


@pytest.mark.parametrize("model", PROVIDERS)
@pytest.mark.parametrize("body", [b"<html>gateway</html>", {}, {"error": {"message": "oops"}}])
def test_http_200_with_no_reply_in_it_is_a_failed_call(ask, server, model, body):
    server.respond = Raw(200, body)
    (trial,) = ask(model).itertuples()
    assert trial.status == "failed" and trial.score != trial.score


@pytest.mark.parametrize(
    ("model", "status", "error"),
    [
        ("openai/a", 429, {"type": "insufficient_quota"}),
        ("openai/a", 402, {}),
        ("anthropic/a", 429, {"details": {"error_code": "enforced_spend_limit_reached"}}),
        ("anthropic/a", 429, {"details": {"error_code": "contract_spend_limit_reached"}}),
        ("gemini/a", 429, {"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]}),
    ],
)
def test_a_spent_quota_stops_the_run_at_once(ask, server, model, status, error):
    server.respond = Raw(status, {"error": {"code": status, "message": "no", **error}})
    with pytest.raises(isokit.RunStopped, match="quota"):
        ask(model, max_retries=3)
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after": "7"}, "", 7),
        ({"retry-after-ms": "250", "retry-after": "7"}, "", 0.25),
        ({}, "{'retryDelay': '34s'}", 34),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, "", 0),
        ({"retry-after": "Fri, 31 Dec 1999 23:59:59 GMT"}, "", 0),
        ({"retry-after": "soon"}, "", None),
        ({"Retry-After": "1.5"}, "", 1.5),
        ({}, "Rate limit reached. Please try again in 1m12.5s. Visit", 72.5),
        ({}, "Please try again in 20ms.", 0.02),
        ({}, "Please retry after 6 seconds.", 6),
        ({"x-ratelimit-reset-tokens": "6m0s", "x-ratelimit-remaining-tokens": "0"}, "", 360),
        ({"x-ratelimit-reset-tokens": "6m0s", "x-ratelimit-remaining-tokens": "900"}, "", None),
        ({"anthropic-ratelimit-requests-reset": "2015-10-21T07:28:00Z"}, "", 0),
        ({"X-RateLimit-Reset": "1445412480000"}, "", 0),
    ],
)
def test_the_servers_wait_hint_is_read(server, headers, body, seconds):
    server.respond = Raw(429, body.encode(), headers)
    assert call_once(make_model(route("a", server.url), {})).wait == seconds


@given(st.text(), st.text(), st.integers(100, 599))
def test_any_error_has_a_meaning_and_no_wait_is_negative(header, body, status):
    names = ("retry-after", "retry-after-ms", "x-ratelimit-reset")
    error = http_error(status, body, dict.fromkeys(names, header))
    assert error.cause != "error" and (error.wait is None or 0 <= error.wait < math.inf)


def test_common_options_take_each_providers_form_and_others_pass_through(ask, server):
    common = {"max_tokens": 30_000, "reasoning_effort": "low", "temperature": 0}
    ask("openai/a", **common, options={"seed": 1})
    ask("anthropic/a", **common, options={"top_k": 1})
    ask("gemini/a", **common, options={"extra_body": {"novel": 1}})
    ask("a", **common, base_url=server.url, options={"extra_body": {"top_k": 1}})
    openai, claude, gemini, other = (call.body for call in server.calls)
    for body in openai, claude, other:
        del body["messages"], body["model"]
    low = {"reasoning_effort": "low", "temperature": 0}
    assert openai == {"max_completion_tokens": 30_000, "seed": 1, **low}
    assert other == {"max_tokens": 30_000, "top_k": 1, **low}
    assert claude == {
        **{"max_tokens": 30_000, "temperature": 0, "top_k": 1},
        **{
            "thinking": {"type": "adaptive", "display": "summarized"},
            "output_config": {"effort": "low"},
        },
    }
    config = gemini["generationConfig"]
    assert (config["maxOutputTokens"], config["temperature"], gemini["novel"]) == (30_000, 0, 1)
    assert config["thinkingConfig"] == {"include_thoughts": True, "thinking_level": "LOW"}


@pytest.mark.parametrize("model", ["gemini/a", "gemini-legacy/a"])
def test_an_option_that_gemini_lacks_is_refused_before_any_call(ask, server, model):
    with pytest.raises(isokit.InputError, match="temprature"):
        ask(model, options={"temprature": 1})
    assert not server.calls


def test_thoughts_are_kept_apart_from_the_reply_and_are_counted(ask, server):
    parts = [{"text": r"\boxed{odd}", "thought": True}, {"text": "even"}]
    usage = {"candidatesTokenCount": 2, "thoughtsTokenCount": 40}
    server.respond = Raw(
        200, {"candidates": [{"content": {"parts": parts}}], "usageMetadata": usage}
    )
    (trial,) = ask("gemini/a").itertuples()
    assert (trial.reply, trial.output_tokens, trial.reasoning_tokens) == ("even", 42, 40)
    assert "boxed{odd}" in saved_text()


@pytest.mark.parametrize("reader", PROVIDERS)
def test_any_model_can_be_the_reader_and_is_asked_for_json(ask, server, reader):
    vague = "The curve has a mirror. It also has bumps."
    read = '{"quote": "has a mirror", "answer": "even"}'
    server.respond = lambda call: read if vague in call.text else vague
    (trial,) = ask("openai/a", judge_model=reader).itertuples()
    assert (trial.answer, trial.decided_by) == ("even", "model")
    assert re.search("json_schema|application/json", str(server.calls[1].body))
    assert "which final answer" in server.calls[1].text


@pytest.mark.parametrize(
    ("name", "provider"),
    [
        *[(name, "openai") for name in ("gpt-4o", "gpt-5", "o4-mini", "OpenAI/x")],
        ("claude-3-opus", "anthropic"),
        ("gemini-1.5-pro", "gemini"),
        ("local/a/b", "local"),
    ],
)
def test_a_name_finds_its_provider(name, provider):
    assert route(name).provider == provider


def test_a_base_url_takes_any_name_as_it_is(run, server):
    run(models=["anthropic/claude:beta"], max_samples=1)
    assert {(c.path, c.body["model"]) for c in server.calls} == {
        ("/v1/chat/completions", "anthropic/claude:beta")
    }


def test_a_retired_name_is_sent_and_the_providers_own_error_is_passed_on(ask, server):
    server.respond = Raw(404, {"error": {"message": "gpt-5 was shut down in December."}})
    with pytest.raises(isokit.RunStopped, match="gpt-5 was shut down in December"):
        ask("gpt-5", max_samples=3)
    assert [call.body["model"] for call in server.calls] == ["gpt-5"]


@pytest.mark.parametrize("model", PROVIDERS)
@pytest.mark.parametrize("zeros", [False, True])
def test_a_reply_with_no_usage_has_no_token_counts(server, model, zeros):
    body = {
        "choices": [{"message": {"content": "even"}}],
        "content": [{"type": "text", "text": "even"}],
        "candidates": [{"content": {"parts": [{"text": "even"}]}}],
    }
    if zeros:
        names = ("prompt_tokens", "completion_tokens", "input_tokens", "output_tokens")
        body |= {"usage": dict.fromkeys(names, 0), "usageMetadata": {"promptTokenCount": 0}}
    server.respond = Raw(200, body)
    reply = call_once(make_model(route(model), {}, need_key=False))
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("even", None, None)


@pytest.mark.parametrize("model", PROVIDERS)
def test_a_response_with_usage_and_no_reply_says_what_was_billed(server, model):
    usage = {
        "prompt_tokens": 11,
        "completion_tokens": 900,
        "input_tokens": 11,
        "output_tokens": 900,
    }
    counts = {"promptTokenCount": 11, "candidatesTokenCount": 900}
    server.respond = Raw(200, {"usage": usage, "usageMetadata": counts})
    error = call_once(make_model(route(model), {}, need_key=False))
    assert (error.action, error.used.input_tokens, error.used.output_tokens) == ("retry", 11, 900)


@pytest.mark.parametrize("model", PROVIDERS)
def test_a_byte_that_is_not_utf8_costs_no_reply(server, model):
    def respond(call):
        return Raw(200, json.dumps(as_raw(call, "caf#").body).encode().replace(b"#", b"\xe9"))

    server.respond = respond
    reply = call_once(make_model(route(model), {}, need_key=False))
    assert (reply.text, reply.output_tokens) == ("caf\ufffd", 7)


def test_an_exit_waits_for_no_blocking_call():
    code = """if True:
        import asyncio, contextlib, threading
        from isokit.models.threads import in_thread

        with contextlib.suppress(TimeoutError):
            asyncio.run(asyncio.wait_for(in_thread(threading.Event().wait), 0.1))
    """
    assert subprocess.run([sys.executable, "-c", code], timeout=300).returncode == 0


def test_our_defaults_are_current_in_the_installed_sdks():
    import anthropic
    import openai
    from google.genai._gaos.types.interactions import model as gemini_models

    notes = inspect.getsource(openai.types.chat.completion_create_params)
    for name in catalog.DEFAULTS["openai"], catalog.DEFAULT_PARSER:
        assert name in typing.get_args(openai.types.ChatModel) and f'"{name}"' not in notes
    assert f'"{catalog.DEFAULTS["anthropic"]}"' in inspect.getsource(anthropic.types.model)
    assert f'"{catalog.DEFAULTS["gemini"]}"' in inspect.getsource(gemini_models)


@pytest.mark.parametrize(
    "content",
    [
        f"OPENAI_API_KEY={KEY}".encode(),
        f"\ufeff# mine\r\n\r\nexport openai_api_key = '{KEY}' \r\n".encode(),
        f'$env:OPENAI_API_KEY="{KEY}"\r\n'.encode("utf-16"),
        f"# clé\nOPENAI_API_KEY=“{KEY}”".encode("cp1252"),
    ],
)
def test_a_dotenv_file_gives_the_key_however_it_was_saved(run, server, content):
    Path(".env").write_bytes(content)
    run(models=["openai/a"], base_url=None, max_samples=1)
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"
