"""What providers bill beyond the plain token counts, and that max_cost holds against it."""

import math
from pathlib import Path

import pytest
from conftest import sums
from loopback import Raw
from PIL import Image

import isokit
from isokit.models import catalog, make_model, route
from isokit.models.pixels import image_tokens
from isokit.models.prices import price_of

PRICES = {"m": {"input": 1, "output": 10}}


def billing(**usage):
    choice = {"message": {"content": "2"}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10} | usage
    return Raw(200, {"choices": [choice], "usage": usage})


def large(width, height, count=1):
    Image.new("RGB", (width, height), "tan").save("large.png")
    views = {"image": [isokit.image_file("large.png")]}
    return isokit.Task("large", [isokit.Problem(str(n), "?", 2, views) for n in range(count)])


@pytest.mark.parametrize("name", catalog.DEFAULTS.values())
def test_every_default_model_has_a_price(name):
    assert price_of(make_model(route(name), {}, need_key=False), {})(1000, 1000) > 0


@pytest.mark.parametrize("cap", [None, 50])
def test_thinking_that_shows_only_in_the_total_is_stopped_within_one_call(run, server, cap):
    server.respond, each = billing(total_tokens=2110), (100 + 2010 * 10) / 1e6
    results = run(tasks=[sums(60)], max_samples=None, max_cost=0.2, prices=PRICES, max_tokens=cap)
    assert 0.2 - each < len(server.calls) * each <= 0.2
    asked = results.dropna(subset="cost")
    assert {*asked.output_tokens} == {2010} and {*asked.reasoning_tokens} == {2000}


def test_a_cost_that_the_reply_states_counts_whatever_the_price(run, server):
    server.respond = billing(cost=0.03)
    results = run(tasks=[sums(40)], max_samples=None, max_cost=0.2, prices=PRICES)
    assert len(server.calls) == 6 and results.cost.sum() == pytest.approx(0.18)


def test_openrouter_names_are_priced_and_one_that_is_not_takes_no_cap(run, server):
    url = f"{server.root}/openrouter/v1"
    for name in ("openai/gpt-4o", "qwen/qwen2.5-vl-72b-instruct"):
        assert price_of(make_model(route(name, url), {}), {})(1000, 0) > 0
    assert price_of(make_model(route("qwen/qwen2.5-vl-72b-instruct", server.url), {}), {}) is None
    with pytest.raises(isokit.InputError, match="price of lab/new is unknown"):
        run(models=["lab/new"], base_url=url, tasks=[sums(9)], max_samples=None, max_cost=1)
    assert not server.calls


def test_a_write_to_the_cache_costs_a_quarter_more(ask, server):
    costs = []
    for written in (0, 10_000):
        details = {"cache_write_tokens": written}
        server.respond = billing(
            prompt_tokens=10_000, completion_tokens=0, prompt_tokens_details=details
        )
        costs.append(ask(catalog.DEFAULT_MODEL, output_dir=f"out{written}").cost[0])
    assert costs[1] == pytest.approx(1.25 * costs[0])


def test_claudes_cached_tokens_are_input_too(ask, server):
    usage = {"input_tokens": 5, "cache_creation_input_tokens": 1000, "output_tokens": 0}
    server.respond = Raw(200, {"content": [], "stop_reason": "end_turn", "usage": usage})
    row = ask("claude-x", prices={"claude-x": {"input": 1, "output": 1}}).iloc[0]
    assert row.input_tokens == 1005 and row.cost == pytest.approx(1255 / 1e6)


@pytest.mark.parametrize(
    ("name", "size", "tokens"),
    [
        ("gpt-6.2-sol", (4800, 4800), 27_000),
        ("gpt-4o", (2048, 4096), 1105),
        ("claude-opus-5-5", (960, 540), 700),
        ("claude-haiku-4-5", (8000, 8000), 1568),
        ("gemini-2.5-flash", (1600, 900), 1548),
        ("gemini-3.8-flash", (4000, 4000), 1120),
    ],
)
def test_an_image_counts_by_its_providers_rule(name, size, tokens):
    assert image_tokens(name, size) == tokens


def test_large_images_are_held_against_the_cap_and_counted_in_a_dry_run(ask, server, capsys):
    server.respond = billing(prompt_tokens=27_050, completion_tokens=1)
    prices = {catalog.DEFAULT_MODEL: {"input": 10, "output": 1}}
    values = {"tasks": [large(4800, 4800, 6)], "max_samples": None, "prices": prices}
    ask(catalog.DEFAULT_MODEL, dry_run=True, **values)
    assert "6 calls, roughly 162," in capsys.readouterr().out and not Path("out").exists()
    assert ask(catalog.DEFAULT_MODEL, max_cost=0.7, **values).cost.sum() <= 0.7
    assert len(server.calls) == 2


def test_an_image_is_shrunk_only_for_a_model_that_would_refuse_it(ask, server):
    for name in (catalog.DEFAULT_MODEL, "gpt-4o"):
        ask(name, tasks=[large(7000, 5000)])
    shrunk, whole = (call.images[0].size for call in server.calls)
    assert 29_000 < math.prod(math.ceil(side / 32) for side in shrunk) <= 30_000
    assert whole == (7000, 5000)


@pytest.mark.parametrize("reason", ["abort", "error"])
def test_a_failed_call_that_states_its_tokens_is_charged_and_reported(run, server, report, reason):
    choice = {"message": {"content": "2"}, "finish_reason": reason}
    usage = {"prompt_tokens": 0, "completion_tokens": 10_000}
    failed = Raw(200, {"choices": [choice], "usage": usage})
    server.respond = lambda call: billing() if len(server.calls) == 1 else failed
    run(tasks=[sums(20)], max_samples=None, max_cost=0.35, prices=PRICES, concurrency=1)
    assert len(server.calls) == 4
    assert report().tables["usage"].data.cost.iloc[-1] == pytest.approx(0.3002)


def test_one_short_reply_does_not_let_every_call_go(run, server):
    server.respond = lambda call: billing(completion_tokens=5 if len(server.calls) == 1 else 4000)
    values = {"max_samples": None, "prices": PRICES, "concurrency": 32}
    assert run(tasks=[sums(60)], max_cost=0.2, **values).cost.sum() <= 0.2
