"""The batch APIs, through each provider's own SDK."""

from collections import Counter

import pytest
from batch_server import EXPIRED, Batches
from conftest import KEY, files_with, solve, stored_calls, sums
from loopback import DROP, Raw

import isokit
from isokit.models.batch_apis import AnthropicBatches, GeminiBatches, OpenAIBatches
from isokit.runs import batches

READ = '{"quote": "has a mirror", "answer": "odd"}'
providers = pytest.mark.parametrize("model", ["openai/a", "anthropic/a", "gemini/a"])


@pytest.fixture
def provider(server, monkeypatch):
    monkeypatch.setattr(batches, "FIRST_POLL", 0.01)
    return Batches(server, solve)


@pytest.fixture
def send(ask):
    usual = {"batch": True, "tasks": [sums(6)], "max_samples": None, "modalities": ["text"]}
    return lambda model, **more: ask(model, **usual | more)


@providers
def test_results_out_of_order_reach_their_own_trials_at_half_price(send, provider, model):
    results = send(model, prices={"a": {"input": 2, "output": 10}})
    assert results.answer.tolist() == [0, 3, 4, 7, 8, 11]
    assert results.cost.tolist() == pytest.approx([(11 * 2 + 7 * 10) / 1e6 / 2] * 6)
    assert send(model).equals(results) and send(model, batch=False).equals(results)
    assert provider.sizes == [6] and not provider.direct and not files_with(KEY)


@providers
def test_a_two_step_method_and_its_reader_run_as_waves(ask, provider, model):
    vague = "The curve has a mirror. It also has bumps."
    provider.answer = lambda c: "Hills." if c.images else READ if vague in c.text else vague
    results = ask(model, batch=True, methods="scratchpad", max_samples=2)
    assert results.answer.tolist() == ["odd"] * 2 and provider.sizes == [2, 2, 2]


@providers
@pytest.mark.parametrize("limit", ["most_requests", "most_bytes"])
def test_a_wave_is_split_at_the_providers_limits(send, provider, server, monkeypatch, model, limit):
    for api in OpenAIBatches, AnthropicBatches, GeminiBatches:
        monkeypatch.setattr(api, limit, 4 if limit == "most_requests" else 3000)
    assert send(model, tasks=[sums(14)]).score.notna().all()
    assert sum(provider.sizes) == 14 and len(provider.sizes) > 1
    if limit == "most_requests":
        assert provider.sizes == [4, 4, 4, 2]
    else:
        assert max(int(call.headers.get("content-length", 0)) for call in server.calls) < 3500


@providers
def test_expired_and_passing_failures_go_again_and_a_bad_request_does_not(send, provider, model):
    asked = Counter()

    def answer(call):
        asked[reply := solve(call)] += 1
        first = {r"\boxed{0}": EXPIRED, r"\boxed{3}": Raw(500)} if asked[reply] == 1 else {}
        return Raw(400) if reply == r"\boxed{4}" else first.get(reply, reply)

    provider.answer = answer
    results = send(model, max_retries=2)
    assert results.answer.tolist() == [0, 3, None, 7, 8, 11] and provider.sizes == [6, 2]
    assert results.cause[2] == "bad_request" and results.status[2] == "failed"


@providers
def test_a_cancelled_batch_is_not_sent_again_until_the_next_run(send, provider, model):
    provider.state = "cancelled"
    assert set(send(model, max_retries=3).cause) == {"batch_cancelled"}
    provider.state = "completed"
    assert send(model).score.notna().all() and provider.sizes == [6, 6]


@providers
def test_a_batch_whose_receipt_was_lost_is_found_and_not_sent_twice(send, provider, model):
    provider.after_create = lambda response: DROP
    with pytest.raises(isokit.RunStopped):
        send(model)
    assert send(model).score.notna().all()  # by the next run
    assert send(model, tasks=[sums(9)], max_retries=1).score.notna().all()  # by a retry
    assert provider.sizes == [6, 3]


@providers
def test_a_run_without_batch_collects_what_was_sent_before_it_asks(send, provider, model):
    provider.after_create = lambda response: DROP
    with pytest.raises(isokit.RunStopped):
        send(model)
    provider.answer = lambda call: (
        EXPIRED if not call.headers and " 1 plus" in call.text else solve(call)
    )
    assert send(model, tasks=[sums(8)], batch=False, max_retries=1).score.notna().all()
    assert provider.sizes == [6] and len(provider.direct) == 3


def test_a_batch_that_the_provider_has_forgotten_fails_its_trials(send, provider):
    provider.after_create = lambda response: (provider.batches.clear(), response)[1]
    assert set(send("openai/a").cause) == {"batch_lost"}


@providers
def test_a_refused_key_stops_a_batch_run(send, server, model):
    server.respond = Raw(401, {"error": {"code": 401, "message": KEY}})
    with pytest.raises(isokit.RunStopped, match="key was refused"):
        send(model, max_retries=3)
    assert len(server.calls) == 1 and not files_with(KEY)


def test_a_batch_holds_no_more_than_max_cost_pays_for(send, provider):
    each, prices = 7 / 2, {"a": {"input": 0, "output": 1e6}}
    send("openai/a", tasks=[sums(40)], max_cost=20.5 * each, prices=prices, max_tokens=10)
    assert sum(call["cost"] for call in stored_calls()) == pytest.approx(20 * each)
    assert len(provider.sizes) < 8


def test_a_model_with_no_batch_api_is_refused_and_not_billed_in_full(send, server):
    with pytest.raises(isokit.InputError, match="no batch API"):
        send("gemini-legacy/a")
    assert not server.calls
