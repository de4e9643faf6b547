"""Each server's documented ways, played on loopback to the real SDKs, with no setting."""

import json
import socket
from contextlib import closing

import pytest

from cortiq.prompt.reply_schema import WireReply
from cortiq.prompt.request import Chart, Request, strict_schema
from cortiq.session.provider import Provider
from services.library.models import try_connection
from services.llm.providers.answer import HaltedError, TransientError, Usage
from services.llm.providers.anthropic_api import AnthropicClient
from services.llm.providers.openai_api import OpenAIClient
from services.runs.preflight.request import RunRequest
from services.runs.report import read_report
from tests.builders import DAY, MONDAY, session, store, walk
from tests.faults.processes import HOURS
from tests.model_server import ModelServer, Raw, like_the_baseline

REQUEST = Request("The playbook.", "The market.", schema=strict_schema(WireReply))
LONG = Request("Buy the dip. " * 2000, "The market.", schema=REQUEST.schema)
REPLY = '{"rationale": "Wait."}'
USED = {"prompt_tokens": 1000, "completion_tokens": 100}


@pytest.fixture
def connect(server):
    opened = []

    def api(kind="openai-compatible", **changes):
        provider = Provider.parse(server.provider(kind, max_output_tokens=16_000) | changes)
        opened.append((AnthropicClient if kind == "anthropic" else OpenAIClient)(provider, None))
        return opened[-1]

    yield api
    for each in opened:
        each.close()


@pytest.fixture
def ask(server, connect):
    def answered(answer, request=REQUEST, **changes):
        server.answer = answer if callable(answer) else lambda call: answer
        return connect(**changes).ask(request)

    return answered


def chat(content=REPLY, reason="stop", usage=USED, message=None, **more):
    choice = {"message": {"content": content} | (message or {}), "finish_reason": reason}
    return Raw(200, {"choices": [choice], "usage": usage} | more)


def error(status, message, headers=None, **more):
    return Raw(status, {"error": {"message": message} | more}, headers or {})


def deepseek(call):
    if call.body["response_format"]["type"] != "json_object":
        return error(400, "This response_format type is unavailable now")
    if call.body["max_tokens"] > 8192:
        return error(400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]")
    if "json" not in call.system.lower():
        return error(400, "Prompt must contain the word 'json' in some form")
    return chat(usage=USED | {"prompt_cache_hit_tokens": 640})


def azure(call):
    if "max_tokens" in call.body:
        message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
        return error(400, message, param="max_tokens", code="unsupported_parameter")
    return chat()


def test_deepseek_gets_the_schema_in_the_prompt_and_is_turned_away_only_at_first(server, connect):
    server.answer, api = deepseek, connect()
    assert api.ask(REQUEST)[:3] == (REPLY, "complete", Usage(1000, 100, 640))
    assert REQUEST.schema in server.calls[-1].system
    server.calls.clear()
    api.ask(REQUEST)
    assert len(server.calls) == 1


def test_a_model_with_no_json_mode_gets_the_schema_in_the_prompt(server, ask):
    def plain(call):
        refusal = error(400, "This model does not support response format `json_schema`")
        return refusal if "response_format" in call.body else chat()

    assert ask(plain).text == REPLY
    assert REQUEST.schema in server.calls[-1].system


@pytest.mark.parametrize(
    ("reasoning", "reason", "text"),
    [
        (REPLY, "stop", REPLY),
        (f"Perhaps {REPLY} but no.", "stop", ""),
        (REPLY, "length", ""),
    ],
)
def test_lm_studios_reply_is_taken_from_reasoning_but_a_draft_is_not(ask, reasoning, reason, text):
    assert ask(chat("", reason, message={"reasoning_content": reasoning})).text == text


def test_reasoning_is_no_reply_where_no_schema_was_enforced(server, ask):
    server.script = [error(400, "This response_format type is unavailable now")]
    assert not ask(chat("  ", message={"reasoning_content": REPLY})).text.strip()


def test_mistrals_thinking_parts_are_left_out(ask):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"rationale": "Buy"}'}]}
    assert ask(chat([thinking, {"type": "text", "text": REPLY}])).text == REPLY


def test_azure_gets_the_limit_under_its_newer_name(server, ask):
    assert ask(azure).text == REPLY
    assert server.calls[-1].body["max_completion_tokens"] == 16_000


def test_groqs_allowance_for_a_minute_lowers_the_limit(server, ask):
    def groq(call):
        too_large = error(413, "Request too large on tokens per minute (TPM): Limit 8000")
        return too_large if call.body["max_tokens"] + 1000 > 8000 else chat()

    assert ask(groq).text == REPLY
    assert server.calls[-1].body["max_tokens"] == 4000


def test_what_the_user_set_is_never_dropped_to_please_a_server(server, ask):
    with pytest.raises(HaltedError, match="temperature"):
        ask(error(400, "Unsupported value: 'temperature' does not support 0.7"), temperature=0.7)
    assert len(server.calls) == 1


def test_a_server_that_objects_to_everything_is_given_up(server, ask):
    with pytest.raises(HaltedError, match="rejected"):
        ask(error(400, "Use max_completion_tokens. No response_format. Bad max_tokens."))
    assert len(server.calls) == 8


@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        (chat(reason="model_length"), "cut_off"),
        (Raw(200, {"choices": [{"finish_reason": "content_filter: OTHER"}]}), "refused"),
        (Raw(200, {"choices": [{"finish_reason": "RECITATION"}]}), "refused"),
        (error(400, "The prompt was filtered.", code="content_filter"), "refused"),
        (error(403, "Flagged.", code=403, metadata={"flagged_input": "…"}), "refused"),
        (error(400, "See json_schema.", code="json_validate_failed"), "schema_mismatch"),
    ],
    ids=["Mistral", "Gemini", "Gemini's own reason", "Azure", "OpenRouter", "Groq"],
)
def test_one_bad_reply_is_reported_as_what_it_is(server, ask, answer, ending):
    assert (ask(answer).ending, len(server.calls)) == (ending, 1)


def test_anthropics_schema_failure_is_no_cut_off(ask):
    failed = Raw(200, {"content": [], "stop_reason": "schema_enforcement_failed"})
    assert ask(failed, kind="anthropic").ending == "schema_mismatch"


def gemini_429(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "37s"}]
    return Raw(429, [{"error": {"code": 429, "message": "x" * 500, "details": details}}])


@pytest.mark.parametrize(
    ("answer", "wait", "maybe_billed"),
    [
        (error(429, "Slow down.", {"retry-after-ms": "1500", "retry-after": "2"}), 1.5, False),
        (gemini_429("GenerateRequestsPerMinutePerProjectPerModel"), 37, False),
        (error(503, "Overloaded."), None, False),
        (error(504, "Timed out."), None, True),
        (Raw(0), None, True),
        (chat('{"rat', "error"), None, True),
        (Raw(200, {"error": {"code": 429, "message": "Upstream is busy."}}), None, True),
        (chat('{"rat', "insufficient_system_resource"), None, True),
    ],
)
def test_a_transient_fault_says_its_wait_and_whether_it_may_be_billed(
    ask, answer, wait, maybe_billed
):
    with pytest.raises(TransientError) as fault:
        ask(answer)
    assert (fault.value.retry_after, fault.value.maybe_billed) == (wait, maybe_billed)


@pytest.mark.parametrize("kind", ["openai", "anthropic", "openai-compatible"])
def test_a_server_that_is_not_running_bills_nothing(connect, kind):
    with socket.socket() as deaf, pytest.raises(TransientError) as fault:
        deaf.bind(("127.0.0.1", 0))
        connect(kind, base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}").ask(REQUEST)
    assert not fault.value.maybe_billed


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (gemini_429("GenerateRequestsPerDayPerProjectPerModel"), "quota"),
        (Raw(400, [{"error": {"message": "Please pass a valid API key"}}]), "key_rejected"),
        (Raw(400, {"error": "Incorrect API key provided."}), "key_rejected"),
        (Raw(403, {"error": "Your team has reached its monthly spending limit."}), "quota"),
    ],
)
def test_gemini_and_xai_say_in_their_own_way_that_the_account_needs_the_user(ask, answer, code):
    with pytest.raises(HaltedError) as halt:
        ask(answer)
    assert halt.value.code == code


@pytest.mark.parametrize(
    ("usage", "output", "cost"),
    [
        ({"total_tokens": 4100, "cost_in_usd_ticks": 37_756_000}, 3100, 0.0037756),
        ({"cost": 0.02, "cost_details": {"upstream_inference_cost": 0.019}}, 100, 0.02),
        (
            {"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 1}},
            100,
            1.01,
        ),
        ({"cost": 0, "is_byok": True}, 100, None),
        ({"cost": -1}, 100, None),
        ({"cost": {"total": 1}}, 100, None),
    ],
    ids=["xAI", "OpenRouter", "own key", "own key, no upstream cost", "negative", "no number"],
)
def test_the_servers_own_cost_and_hidden_reasoning_are_reported(ask, usage, output, cost):
    answer = ask(chat(usage=USED | usage, model="the-one-loaded"))
    assert (answer.usage.output, answer.cost, answer.model) == (output, cost, "the-one-loaded")


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 1000}])
def test_usage_that_is_not_whole_is_absent(ask, usage):
    assert ask(chat(usage=usage)).usage is None


def test_openrouter_is_known_by_its_answer_and_claude_is_told_to_cache(server, connect):
    server.answer = lambda call: chat(id="gen-1", provider="Anthropic")
    api = connect(model="anthropic/claude-sonnet-5.6")
    api.ask(REQUEST), api.ask(REQUEST)
    body = server.calls[-1].body
    assert body["messages"][0]["content"][0]["cache_control"] == {"type": "ephemeral"}
    assert body["provider"] == {"require_parameters": True}


def ollama(call):
    """About a token for four characters, and the default context."""
    tokens = len(call.system + call.user) // 4
    if call.path == "/api/chat":
        assert tokens + 16_000 <= call.body["options"]["num_ctx"]
        said = {
            "message": {"content": like_the_baseline(call) if "EURUSD" in call.system else REPLY}
        }
        return Raw(200, said | {"prompt_eval_count": tokens, "eval_count": 100})
    usage = {"prompt_tokens": 2050 if tokens > 4096 else tokens, "completion_tokens": 100}
    return chat(
        "No playbook." if tokens > 4096 else REPLY, usage=usage, system_fingerprint="fp_ollama"
    )


def test_ollama_is_given_the_context_that_a_long_prompt_needs(server, connect):
    server.answer, api = ollama, connect()
    with pytest.raises(TransientError):
        api.ask(LONG)
    chart = Chart("EURUSD H1", 5, ("Mon 07:00",), ((10, 12, 9, 11),))
    assert api.ask(Request(LONG.system, LONG.user, (chart,), LONG.schema)).text == REPLY
    body = server.calls[-1].body
    assert (body["truncate"], body["format"]) == (False, json.loads(LONG.schema))
    assert body["messages"][1]["images"][0].startswith("iVBORw0KGgo")


def test_ollama_is_left_alone_while_the_prompt_fits(server, ask):
    assert ask(ollama, Request("Buy the dip. " * 300, "The market.")).text == REPLY


def test_ollama_passes_the_connection_test(home, server):
    server.answer = ollama
    assert "answered in" in try_connection(home, Provider.parse(server.provider()))


def test_ollama_behind_a_proxy_for_v1_alone_still_shows_that_it_cut(server, connect):
    server.answer = lambda call: Raw(404) if call.path == "/api/chat" else ollama(call)
    api = connect()
    with pytest.raises(TransientError):
        api.ask(LONG)
    assert api.ask(LONG).usage.input == 2050


@pytest.mark.parametrize("kind", ["openai", "anthropic", "openai-compatible"])
def test_a_local_server_is_not_reached_through_the_systems_proxy(
    server, connect, monkeypatch, kind
):
    with closing(ModelServer()) as proxy:
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        server.script = [REPLY]
        connect(kind).ask(REQUEST)
    assert (len(server.calls), len(proxy.calls)) == (1, 0)


def test_a_run_goes_on_past_one_of_groqs_bad_generations(home, server, backtests):
    store(home, walk(5))
    server.script = [error(400, "Failed.", code="json_validate_failed", failed_generation="")]
    trial = session(provider=server.provider(), hours=HOURS)
    run_id = backtests.start(RunRequest(trial, MONDAY, MONDAY + DAY, max_cycles=2))
    assert backtests.job(run_id).result().status == "Completed"
    assert "Error" not in [cycle.outcome for cycle in read_report(home, run_id).cycles]
    assert server.calls[1].turns[2].strip()
    assert "schema" in server.calls[1].turns[3]
