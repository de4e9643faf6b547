"""The real SDKs, against a server on loopback."""

import json
import threading
from contextlib import closing

import pytest

from cortiq.prompt.parser import with_correction
from cortiq.prompt.reply_schema import WireReply
from cortiq.prompt.request import Chart, Request, strict_schema
from cortiq.session.provider import Provider
from services.llm.providers.answer import HaltedError, Usage
from services.llm.providers.client import ATTEMPTS, Client, StoppedError
from tests.model_server import Ended, Raw

KINDS = ["openai", "anthropic", "openai-compatible"]
REQUEST = Request("The playbook.", "The market.", schema=strict_schema(WireReply))
KEY = "sk-secret-0123456789"
every_kind = pytest.mark.parametrize("kind", KINDS)


def ask(server, kind, *script, request=REQUEST, stopped=lambda: False, **changes):
    server.script += script
    with closing(Client(Provider.parse(server.provider(kind, **changes)))) as client:
        return client.ask(request, stopped)


@pytest.mark.parametrize(
    ("kind", "path", "schema_at"),
    [
        ("openai", "/v1/responses", ("text", "format")),
        ("anthropic", "/v1/messages", ("output_config", "format")),
        ("openai-compatible", "/v1/chat/completions", ("response_format", "json_schema")),
    ],
)
def test_a_call_asks_for_structured_output_and_records_its_tokens(server, kind, path, schema_at):
    answer, usage, seconds = ask(server, kind, "{}")
    (call,) = server.calls
    assert (answer.text, answer.ending, usage) == ("{}", "complete", Usage(1000, 100))
    assert seconds > 0
    assert (call.path, call.turns) == (path, ["The playbook.", "The market."])
    assert call.body[schema_at[0]][schema_at[1]]["schema"] == json.loads(REQUEST.schema)


def test_openai_is_told_to_store_nothing_and_to_cache_the_fixed_part_only(server):
    ask(server, "openai", "{}", model="gpt-6-luna")
    body = server.calls[0].body
    assert body["store"] is False
    assert "prompt_cache_breakpoint" in body["input"][0]["content"][0]


def test_anthropics_cached_tokens_count_as_input(server):
    usage = {"input_tokens": 10, "output_tokens": 5, "cache_read_input_tokens": 700}
    assert ask(server, "anthropic", Raw(200, {"content": [], "usage": usage}))[1] == (
        710,
        5,
        700,
        0,
    )
    assert server.calls[0].body["system"][0]["cache_control"]


@every_kind
def test_a_retry_shows_the_reply_and_what_was_wrong(server, kind):
    ask(server, kind, "{}", request=with_correction(REQUEST, "Buy!", "It is not JSON."))
    assert server.calls[0].turns[2] == "Buy!"
    assert "It is not JSON." in server.calls[0].turns[3]


@every_kind
def test_a_chart_goes_as_a_png(server, kind):
    chart = Chart("EURUSD H1", 5, ("Mon 07:00",), ((10, 12, 9, 11),))
    ask(server, kind, "{}", request=Request("a", "b", (chart,)))
    assert "iVBORw0KGgo" in json.dumps(server.calls[0].body)


@every_kind
@pytest.mark.parametrize("ending", ["cut_off", "refused"])
def test_a_reply_that_ends_badly_still_has_its_tokens(server, kind, ending):
    answer, usage, _ = ask(server, kind, Ended('{"rat', ending))
    assert (answer.ending, usage.output) == (ending, 100)


@every_kind
def test_passing_faults_are_tried_again(server, kind):
    faults = [Raw(500), Raw(429), Raw(0), Raw(200, b"<html>"), Raw(529)]
    assert ask(server, kind, *faults, "{}")[0].text == "{}"


@every_kind
@pytest.mark.parametrize(
    ("answer", "code", "calls"),
    [
        (Raw(401, {"error": f"Bad key {KEY}"}), "key_rejected", 1),
        (Raw(429, {"error": {"type": "insufficient_quota"}}), "quota", 1),
        (Raw(400, {"error": {"message": "Your credit balance is too low"}}), "quota", 1),
        (Raw(404, {"error": "No such model"}), "request_rejected", 1),
        (Raw(307, headers={"location": "/elsewhere"}), "request_rejected", 1),
        (Raw(429, headers={"retry-after": "86400"}), "rate_limit", 1),
        (Raw(503, {"error": KEY}), "outage", ATTEMPTS),
        (Raw(200, b"[" * 100_000), "outage", ATTEMPTS),
        (Raw(200, {"error": {"message": KEY}}), "outage", ATTEMPTS),
    ],
    ids=lambda value: getattr(value, "status", value),
)
def test_a_lasting_fault_halts_with_its_cause_and_no_key(
    server, monkeypatch, kind, answer, code, calls
):
    monkeypatch.setenv("CORTIQ_KEY_127_0_0_1", KEY)
    server.answer = lambda call: answer
    with pytest.raises(HaltedError) as halt:
        ask(server, kind)
    assert (halt.value.code, len(server.calls)) == (code, calls)
    assert KEY not in str(halt.value)


@every_kind
def test_a_server_that_hangs_is_given_up_and_tried_again(server, kind):
    released = threading.Event()
    server.answer = lambda call: "{}" if len(server.calls) > 1 else str(released.wait(30))
    assert ask(server, kind, timeout_seconds=0.5)[0].text == "{}"
    released.set()


def test_a_stop_ends_the_wait_between_tries(server):
    with pytest.raises(StoppedError):
        slow_down = Raw(429, headers={"retry-after": "100"})
        ask(server, "openai-compatible", slow_down, stopped=lambda: bool(server.calls))


def test_tokens_are_estimated_where_the_server_does_not_count(server):
    uncounted = Raw(200, {"choices": [{"message": {"content": "{}"}, "finish_reason": "stop"}]})
    assert ask(server, "openai-compatible", uncounted)[1].input > 100


@every_kind
def test_the_official_keys_never_reach_a_sessions_address(server, monkeypatch, kind):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, KEY)
    ask(server, kind, "{}")
    assert KEY not in str(server.calls[0].headers)


@every_kind
def test_an_endpoint_gets_the_key_named_after_its_host(server, monkeypatch, kind):
    monkeypatch.setenv("CORTIQ_KEY_127_0_0_1", KEY)
    assert ask(server, kind, f"It is {KEY}")[0].text == "It is [key]"
    assert KEY in str(server.calls[0].headers)
