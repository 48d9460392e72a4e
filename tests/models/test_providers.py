"""Where each provider has ways of its own, through its SDK."""

import pytest
from batch_server import Batches
from calls import call_once, in_batch
from conftest import KEY, solve, stored_calls, sums
from loopback import Raw

import isokit
from isokit.models import make_model, route
from isokit.models.batch_apis import read_batch_line
from isokit.models.prices import price_of
from isokit.runs import batches

TEXTS = {"modalities": ["text"], "max_samples": None}


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr(batches, "FIRST_POLL", 0.01)


def gemini(reason):
    return Raw(
        200, {"candidates": [{"content": {"parts": [{"text": "even"}]}, "finishReason": reason}]}
    )


def test_claude_gets_an_effort_or_a_budget_and_is_asked_to_show_its_thinking(ask, server):
    ask("claude-opus-5-5", reasoning_effort="low")
    ask("claude-haiku-4-5", reasoning_effort="low")
    new, old = (call.body for call in server.calls)
    assert new["thinking"] == {"type": "adaptive", "display": "summarized"}
    assert new["output_config"] == {"effort": "low"} and "output_config" not in old
    assert old["thinking"] == {"type": "enabled", "budget_tokens": 2048}


@pytest.mark.parametrize("name", ["claude-opus-5-5", "gemini-3.8-flash", "gemini-2.5-pro"])
def test_an_effort_that_a_model_lacks_is_refused_before_any_call(ask, server, name):
    with pytest.raises(isokit.InputError, match=r'has no "none". Choose from .*low'):
        ask(name, reasoning_effort="none")
    assert not server.calls


@pytest.mark.parametrize(
    ("name", "level", "is_taken"),
    [
        ("gemini-3.8-flash", "minimal", False),
        ("gemini-3.8-flash", "xhigh", False),
        ("gemini-3.8-flash", "medium", True),
        ("gemini-3.1-pro-preview", "minimal", False),
        ("gemini-3.6-flash", "minimal", True),
        ("gemini-3.5-flash-lite", "minimal", True),
    ],
)
def test_gemini_is_asked_only_for_a_level_that_it_has(ask, server, name, level, is_taken):
    if is_taken:
        ask(name, reasoning_effort=level)
        assert level.upper() in server.calls[0].body["generationConfig"]["thinkingConfig"].values()
    else:
        with pytest.raises(isokit.InputError, match=f'no "{level}". Choose from low, medium, high'):
            ask(name, reasoning_effort=level)
        assert not server.calls


@pytest.mark.parametrize("options", [{}, {"automatic_continuation": True}])
def test_a_gemini_call_is_one_request_and_all_its_tokens_are_counted(server, options):
    candidate = {"content": {"parts": [{"text": "So"}]}, "finishReason": "CONTINUATION"}
    body = {
        "candidates": [candidate | {"continuationToken": "bW9yZQ=="}],
        "usageMetadata": {"promptTokenCount": 11, "thoughtsTokenCount": 60_000},
    }
    server.respond = lambda call: Raw(200, body) if len(server.calls) < 3 else Raw(503)
    reply = call_once(make_model(route("gemini/a"), options, need_key=False))
    assert (reply.finish, reply.output_tokens, len(server.calls)) == ("truncated", 60_000, 1)


@pytest.mark.parametrize(
    ("name", "options", "times"),
    [
        ("gpt-6.2-sol", {"service_tier": "priority"}, 2),
        ("gpt-6.2-sol", {"extra_body": {"service_tier": "fast"}}, 2),
        ("gpt-6.2-sol", {"service_tier": "auto"}, 1),
        ("gpt-6-luna", {"service_tier": "flex"}, 0.5),
        ("claude-opus-5-5", {"speed": "fast"}, 2),
        ("gemini-3.8-flash", {"service_tier": "PRIORITY"}, 2),
    ],
)
def test_the_price_is_that_of_the_tier_that_is_asked_for(name, options, times):
    usual, asked = (make_model(route(name), each, need_key=False) for each in ({}, options))
    assert price_of(asked, {})(900, 70) == pytest.approx(times * price_of(usual, {})(900, 70))
    assert price_of(asked, {name: {"input": 1, "output": 2}})(1e6, 1e6) == 3


def test_a_refusals_category_is_stored_and_shown(ask, server, report):
    why = {
        "type": "refusal",
        "category": "reasoning_extraction",
        "explanation": "It asks too much.",
    }
    server.respond = Raw(200, {"content": [], "stop_reason": "refusal", "stop_details": why})
    assert ask("claude-opus-5-5").status[0] == "refused"
    assert stored_calls()[0]["stop_details"] == why
    assert any("reasoning_extraction" in notice for notice in report().notices)
    assert "It asks too much." in isokit.explore("out").html()


@pytest.mark.parametrize(
    ("reason", "status", "calls"),
    [
        ("MALFORMED_RESPONSE", "failed", 2),
        ("OTHER", "failed", 2),
        ("LANGUAGE", "refused", 1),
        ("ESCALATION", "refused", 1),
    ],
)
def test_geminis_odd_endings_are_no_whole_replies(ask, server, reason, status, calls):
    server.respond = gemini(reason)
    assert ask("gemini-3.8-flash", max_retries=1).status[0] == status and len(server.calls) == calls


@pytest.mark.parametrize(
    "answer",
    [
        gemini("PUP_LIMITED_DISABLED"),
        Raw(429, {"error": {"code": 429, "message": "Your prepayment credits are depleted."}}),
        Raw(429, {"error": {"code": 429, "message": "It has exceeded its monthly spending cap."}}),
    ],
)
def test_a_gemini_account_that_cannot_go_on_stops_the_run_at_once(ask, server, answer):
    server.respond = answer
    with pytest.raises(isokit.RunStopped):
        ask("gemini-3.8-flash", max_samples=3, max_retries=5)
    assert len(server.calls) == 1


def test_gemini_is_asked_on_the_right_api_in_its_own_terms(ask, server):
    ask("gemini-flash-latest")
    ask("gemini-3.8-flash")
    ask("gemini-2.5-flash", reasoning_effort="none")
    assert [call.path.split("/")[1] for call in server.calls] == ["v1beta", "v1", "v1"]
    sent = [call.body["generationConfig"].get("thinkingConfig") for call in server.calls[1:]]
    assert [list(config.values()) for config in sent] == [[True], [0]]


def gemini_batches(server, change):
    provider = Batches(server, solve)
    shown = provider.gemini

    def changed(batch):
        job = shown(batch)
        if output := job["metadata"].get("output"):
            change(job, output["inlinedResponses"]["inlinedResponses"])
        return job

    provider.gemini = changed


def test_a_gemini_batch_is_matched_by_key_alone_and_what_has_none_is_kept(ask, server):
    gemini_batches(server, lambda job, lines: [line.pop("metadata") for line in lines])
    with pytest.raises(isokit.RunStopped, match="have no keys"):
        ask("gemini-3.8-flash", tasks=[sums(4)], batch=True, **TEXTS)
    assert isokit.load_results("out").score.isna().all()
    assert sum(not call["error"] for call in stored_calls()) == 4


def test_one_odd_error_in_a_gemini_batch_costs_no_other_reply(ask, server):
    def change(job, lines):
        del lines[0]["response"]
        lines[0]["error"] = {"code": 3, "details": [{"@type": "BadRequest", "field": "x"}]}

    gemini_batches(server, change)
    results = ask("gemini-3.8-flash", tasks=[sums(4)], batch=True, **TEXTS)
    assert results.score.notna().sum() == 3 and "BadRequest" in results.error.dropna().iloc[0]


def test_a_failed_gemini_batch_says_why(ask, server):
    def change(job, lines):
        lines.clear()
        job["metadata"]["state"], job["error"] = "BATCH_STATE_FAILED", {"message": "Too odd."}

    gemini_batches(server, change)
    assert "Too odd." in ask("gemini-3.8-flash", tasks=[sums(2)], batch=True, **TEXTS).error[0]


@pytest.mark.parametrize("refused_at_once", [False, True])
def test_a_queue_with_room_for_20_gets_all_of_300_answered(ask, server, refused_at_once):
    provider, full = Batches(server, solve), {"code": "token_limit_exceeded", "message": "Full."}
    create, shown = provider.create, provider.openai

    def queued(kind, body):
        batch = create(kind, body)
        waiting = [b for b in provider.batches.values() if b.answers is None and b.name]
        if sum(len(b.calls) for b in waiting) > 20:
            batch.name, batch.answers = "", {}
        return batch

    def with_reason(batch):
        return shown(batch) | (
            {} if batch.name else {"status": "failed", "errors": {"data": [full]}}
        )

    provider.create, provider.openai = queued, with_reason
    if refused_at_once:
        provider.after_create = lambda r: Raw(400, {"error": full}) if "errors" in r.body else r
    results = ask("gpt-6-luna", tasks=[sums(300)], batch=True, **TEXTS)
    assert results.score.sum() == 150 and len(stored_calls()) == results.score.count() == 300


@pytest.mark.parametrize("model", ["openai/a", "anthropic/a", "gemini/a"])
@pytest.mark.parametrize(
    ("said", "cause"), [("Too much.", "queue"), ("No credit balance", "quota")]
)
def test_a_429_for_a_new_batch_is_a_full_queue_unless_the_credit_is_spent(
    server, model, said, cause
):
    server.respond = Raw(429, {"error": {"code": 429, "message": said}})
    assert in_batch(make_model(route(model), {}, need_key=False)).cause == cause


def test_a_gemini_batch_that_is_too_large_for_the_queue_is_made_smaller(ask, server):
    provider, full = Batches(server, solve), {"code": 429, "status": "RESOURCE_EXHAUSTED"}
    server.respond = lambda call: (
        Raw(429, {"error": full}) if call.text.count(" plus ") > 10 else provider(call)
    )
    results = ask("gemini-3.8-flash", tasks=[sums(30)], batch=True, **TEXTS)
    assert results.score.count() == sum(provider.sizes) == 30


@pytest.mark.parametrize(
    ("line", "cause", "action"),
    [
        ({"response": None, "error": {"code": "batch_expired"}}, "expired", "retry"),
        ({"response": None, "error": {"code": "batch_cancelled"}}, "batch_cancelled", "skip"),
        ({"response": {"status_code": 400}, "error": "Too long."}, "bad_request", "skip"),
        ({"response": {"status_code": 500, "body": "x" * 99_999}}, "server_error", "retry"),
        ({"response": "even"}, "error_in_200", "retry"),
    ],
)
def test_a_failed_line_of_batch_output_is_read_with_no_model(line, cause, action):
    error = read_batch_line(line)
    assert (error.cause, error.action) == (cause, action) and len(str(error)) < 2000


def test_a_reply_that_vllm_ends_for_repetition_is_cut_off(run, server):
    choice = {"message": {"content": "and so and so"}, "finish_reason": "repetition"}
    server.respond = Raw(200, {"choices": [choice]})
    assert {*run().status} == {"truncated"}


def test_azure_gets_the_cap_by_its_name_and_a_filtered_prompt_is_blocked(run, server, monkeypatch):
    monkeypatch.setenv("API_KEY", KEY)
    filtered = Raw(400, {"error": {"code": "content_filter", "message": "It was filtered."}})
    server.respond = lambda call: filtered if call.images else "even"
    results = run(base_url=f"{server.root}/openai/v1/", max_tokens=99)
    assert all(
        c.body["max_completion_tokens"] == 99 and "max_tokens" not in c.body for c in server.calls
    )
    assert {call.path for call in server.calls} == {"/openai/v1/chat/completions"}
    assert results.cause.dropna().tolist() == ["blocked"] * 2
    with pytest.raises(isokit.InputError, match=r"for Azure, write .*/openai/v1/"):
        run(base_url=f"{server.root}/openai/deployments/d?api-version=2024-10-21")


def test_a_gateway_that_refuses_one_name_of_the_cap_gets_the_other(run, server):
    said = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    refusal = Raw(400, {"error": {"message": said}})
    server.respond = lambda call: refusal if "max_tokens" in call.body else "even"
    assert run(max_tokens=99).score.count() == 4 and len(server.calls) == 5


@pytest.mark.parametrize("name", ["bedrock/claude-opus-5-5", "vertex_ai/gemini-3.8-flash"])
def test_a_cloud_with_no_route_says_how_to_reach_it(ask, name):
    with pytest.raises(isokit.InputError, match="OpenAI-compatible URL"):
        ask(name)


def test_visreasons_options_go_only_where_its_tool_sends_them(run, server, monkeypatch):
    values = {"benchmark": "visreason", "tasks": ["class_1"], "max_samples": 1}
    run(models=["Qwen3-VL-GPTQ-Int4"], **values)
    monkeypatch.setenv("BASE_URL", server.url)
    run(models=["qwen3-vl-plus"], base_url=None, **values)
    own, hosted = ({*call.body} - {"model", "messages"} for call in server.calls)
    assert own == set() and hosted == {"enable_thinking", "thinking_budget"}


@pytest.mark.parametrize(
    ("protocol", "order"), [("reference", "[x1, y1"), ("corrected", "[y1, x1")]
)
def test_gemini_is_asked_for_boxes_in_the_order_that_is_scored(ask, server, protocol, order):
    ask("gemini-3.8-flash", benchmark="visreason", tasks=["class_1"], protocol=protocol)
    assert order in server.calls[0].text


def test_no_fix_makes_anyone_pay_again_for_a_reply_of_the_release(ask, server, in_release):
    shared = {"tasks": ["math_parity"], "max_samples": 1, "output_dir": "out"}
    served = shared | {"base_url": server.url, "benchmark": "visreason", "tasks": ["class_1"]}
    runs = [
        shared | {"models": ["claude-opus-5-5", "gemini-3.8-flash"], "reasoning_effort": "low"},
        shared | {"models": ["d"], "base_url": f"{server.root}/openai/v1", "max_tokens": 99},
        served | {"models": ["Qwen3-VL", "Qwen3-VL-GPTQ", "gemma-4"]},
    ]
    in_release(f"[isokit.run(**values) for values in {runs!r}]")
    assert len(server.calls) == 9
    assert sum(isokit.run(**values).score.count() for values in runs) == len(server.calls) == 9
