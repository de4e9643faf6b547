from contextlib import closing
from itertools import count

import pytest

from cortiq.engine.replay import Replay
from cortiq.engine.trader import FunctionTrader
from cortiq.prompt.request import Request
from cortiq.session.provider import Provider
from services.llm.caching import CachePlanner
from tests.builders import DAY, MONDAY, reply, scenario, walk
from tests.model_server import ModelServer

CLAUDE = Provider(kind="anthropic", model="claude-sonnet-5-6")


@pytest.fixture
def server():
    with closing(ModelServer()) as started:
        started.answer = lambda call: "Fine."
        yield started


def asked(day, hour, minute):
    return Request("Rules.", f"{day:03} {hour:03} {minute}", breakpoints=(0, 4, 4, 8))


def kept_at_last(requests, seconds_apart=1, provider=CLAUDE):
    planner = CachePlanner(provider, count(step=seconds_apart).__next__)
    return [planner.plan(request).breakpoints for request in requests][-1]


@pytest.mark.parametrize(
    ("calls_a_day", "calls_an_hour", "kept"),
    [(20, 4, (0, 4, 8)), (5, 1, (0, 4)), (1, 1, (0,))],
)
def test_a_part_is_cached_if_it_repeats(calls_a_day, calls_an_hour, kept):
    assert kept_at_last(asked(n // calls_a_day, n // calls_an_hour, n) for n in range(99)) == kept


@pytest.mark.parametrize(("repeats", "kept"), [(25, (0, 4)), (29, (0, 4, 8))])
def test_a_read_pays_for_between_three_and_four_writes(repeats, kept):
    hours = [*[0] * repeats, *range(100)]
    assert kept_at_last(asked(0, hour, n) for n, hour in enumerate(hours)) == kept


@pytest.mark.parametrize(("model", "kept"), [("claude-sonnet-5-6", ()), ("gpt-6-luna", (0, 4, 8))])
def test_nothing_is_cached_that_expires_before_the_next_call(model, kept):
    calls = (asked(0, 0, n) for n in range(20))
    assert kept_at_last(calls, 15 * 60, CLAUDE.replace(model=model)) == kept


@pytest.mark.parametrize(
    ("kind", "model", "mark"),
    [
        ("anthropic", "claude-sonnet-5-6", "cache_control"),
        ("openai", "gpt-6-luna", "prompt_cache_breakpoint"),
        ("openai-compatible", "anthropic/claude-sonnet-5.6", "cache_control"),
        ("openai-compatible", "openai/gpt-6-luna", "cache_control"),
    ],
)
def test_breakpoints_reach_the_provider_and_leave_the_text_whole(
    server, gateway, kind, model, mark
):
    gateway(kind=kind, model=model).ask(asked(1, 2, 3))
    (call,) = server.calls
    blocks = (call.body.get("messages") or call.body["input"])[-1]["content"]
    assert [(block["text"], mark in block) for block in blocks] == [
        ("001 ", True),
        ("002 ", True),
        ("3", False),
    ]


@pytest.mark.parametrize(("kind", "model"), [("openai", "gpt-5"), ("openai-compatible", "llama")])
def test_a_model_that_caches_by_itself_gets_no_breakpoint(server, gateway, kind, model):
    gateway(kind=kind, model=model).ask(asked(1, 2, 3))
    assert "cache" not in str(server.calls[0].body)


def test_a_prompts_breakpoints_follow_its_timeframes():
    shown = [{"timeframe": name, "candles": 3} for name in ("D1", "H4", "H1", "M15")]
    played = scenario(
        walk(9, start=MONDAY - 7 * DAY),
        options={"start": MONDAY + 3600, "end": MONDAY + 11 * 3600},
        data_package={"timeframes": shown},
        broker_clock="UTC",
    )
    prompts = []
    Replay(played).run(FunctionTrader([played], lambda each: prompts.append(each) or reply()))
    prefixes = zip(*([p.user[:end] for end in p.breakpoints] for p in prompts), strict=True)
    assert (len(prompts), [len(set(each)) for each in prefixes]) == (40, [1, 1, 3, 10])
