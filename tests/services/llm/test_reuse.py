"""When a stored reply stands in for a call, and when it must not."""

import hashlib
from dataclasses import replace

import pytest

from cortiq.prompt.request import Request
from cortiq.prompt.tokens import count_tokens
from cortiq.session.provider import Provider
from services.llm.providers.answer import HaltedError
from services.llm.reuse import StoredReplies, prompt_was_cut
from services.store.replies import Reply, add_reply


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({}, True),
        ({"max_output_tokens": 30_000}, True),
        ({"max_output_tokens": 4096}, True),
        ({"timeout_seconds": 9}, True),
        ({"price": {"input": 1, "output": 1}}, True),
        ({"model": "another"}, False),
        ({"temperature": 0.5}, False),
        ({"effort": "low"}, False),
        ({"repeat": 1}, False),
        ({"fresh": True}, False),
    ],
    ids=str,
)
def test_which_settings_another_job_may_change(server, gateway, prompt, change, reused):
    # Only the key can tell, where the server names no model.
    server.loaded = None
    gateway("first").ask(prompt())
    assert gateway("second", **change).ask(prompt()).job_id == ("first" if reused else "second")
    assert len(server.calls) == (1 if reused else 2)


def test_another_address_has_its_own_replies(server, gateway, prompt):
    server.loaded = None
    gateway("first").ask(prompt())
    assert gateway("second", base_url=f"{server.url}/v2").ask(prompt()).job_id == "second"


@pytest.mark.parametrize(
    "change",
    [{"system": "Other."}, {"user": "Other."}, {"schema": "{}"}, {"correction": ("a", "b")}],
    ids=str,
)
def test_any_change_to_the_prompt_is_a_new_call(gateway, prompt, change):
    gateway("first").ask(prompt())
    assert gateway("second").ask(replace(prompt(), **change)).job_id == "second"


@pytest.mark.parametrize("limit", [1000, 4096])
@pytest.mark.parametrize(
    ("first", "job_id", "raised_by", "reused"),
    [
        ("honest", "first", 500, True),
        ("no_usage", "second", 0, True),
        ("cut_off", "first", 0, True),
        ("cut_off", "first", 500, False),
        ("cut_off", "second", 0, False),
    ],
)
def test_only_a_cut_off_reply_depends_on_the_limit(
    server, gateway, prompt, limit, first, job_id, raised_by, reused
):
    server.will(first)
    bought = gateway("first", max_output_tokens=limit).ask(prompt())
    again = gateway(job_id, max_output_tokens=limit + raised_by).ask(prompt())
    assert (again.id == bought.id) == reused


def test_an_unusable_reply_is_only_for_its_own_job(gateway, prompt):
    bought = gateway("first").ask(prompt(), lambda reply: False)
    assert gateway("first", fresh=True).ask(prompt()).id == bought.id
    assert gateway("second").ask(prompt()).id != bought.id


def test_a_cut_prompt_halts_is_paid_for_and_is_never_reused(server, gateway, prompt):
    server.will("prompt_cut")
    model = gateway()
    with pytest.raises(HaltedError, match="context length") as halt:
        model.ask(prompt())
    assert halt.value.code == "prompt_cut"
    assert model.budget.spent.cost == pytest.approx(server.ledger.total)
    assert model.ask(prompt()).input_tokens > 400


@pytest.mark.parametrize(
    ("address", "share_read", "cut"),
    [
        ("http://localhost:8080/v1", 0.3, True),
        ("http://localhost:8080/v1", 0.7, False),
        ("http://localhost:11434/v1", 0.7, True),
        ("http://localhost:11434/v1", 0.85, False),
        (None, 0.1, False),
    ],
)
def test_how_few_tokens_show_a_cut_prompt(address, share_read, cut):
    request = Request("Follow the playbook. " * 50, "07:05 10851 10862 10840 10855\n" * 100)
    provider = Provider(kind="openai", model="any", base_url=address)
    assert prompt_was_cut(provider, request, share_read * count_tokens(request.text)) == cut


def test_replies_follow_the_model_that_the_server_says_answers(server, gateway, prompt):
    gateway("first").ask(prompt())
    server.loaded = "another.gguf"
    second = gateway("second")
    second.ask(prompt(1))
    assert second.ask(prompt()).job_id == "second"
    assert gateway("first").ask(prompt()).job_id == "first"
    server.loaded = "stand-in"
    third = gateway("third")
    third.ask(prompt(2))
    assert third.ask(prompt()).job_id == "first"


@pytest.mark.parametrize(
    ("before", "after", "reused"),
    [
        (["a.gguf"], ["a.gguf"], True),
        (["a.gguf"], ["b.gguf"], False),
        (["a.gguf"], None, True),
        (["stand-in:latest"], ["stand-in:latest", "pulled:latest"], True),
    ],
)
def test_the_servers_list_of_models_tells_before_any_call(
    server, gateway, prompt, before, after, reused
):
    server.listed = before
    gateway("first").ask(prompt())
    server.listed = after
    assert (gateway("second").ask(prompt()).job_id == "first") == reused


@pytest.mark.parametrize(("tokens_read", "reused"), [(500, True), (50, False)])
@pytest.mark.parametrize("limit", [4096, 1000])
def test_replies_with_the_limit_in_their_key_are_found(
    home, gateway, prompt, limit, tokens_read, reused
):
    model = gateway()
    settings = ("openai-compatible", model.provider.base_url, "stand-in", limit, None, None, 0)
    key = hashlib.sha256(f"{settings!r}{prompt().digest()}".encode()).hexdigest()
    with home.write() as db:
        add_reply(db, Reply(key, "earlier", "Fine.", input_tokens=tokens_read, reuse="anyone"))
    assert (model.ask(prompt()).job_id == "earlier") == reused


def test_a_reply_keyed_by_a_limit_that_the_upgrade_noted_is_found(home, prompt):
    settings = ("openai", None, "any", 777, None, None, 0)
    key = hashlib.sha256(f"{settings!r}{prompt().digest()}".encode()).hexdigest()
    with home.write() as db:
        add_reply(db, Reply(key, "earlier", "Fine.", reuse="anyone"))
    provider = Provider(kind="openai", model="any")
    assert StoredReplies(home, provider).find(prompt()) is None
    home.set_setting("output limits in reply keys", [777])
    assert StoredReplies(home, provider).find(prompt()).job_id == "earlier"


@pytest.mark.parametrize(
    ("port", "text", "tokens_read", "cut"),
    [
        (11434, "1 2 3 4 5 " * 50, lambda tokens: 0.8 * tokens, False),
        (11434, "1 2 3 4 5 " * 50, lambda tokens: 0.8 * tokens - 1, True),
        (8080, "1 2 3 4 5 " * 49 + "1 2 3 4 ", lambda tokens: 100, False),
        (8080, "1 2 3 4 5 " * 49 + "1 2 3 4 ", lambda tokens: 99, True),
        (8080, " information" * 100, lambda tokens: 0.6 * tokens, False),
        (8080, " information" * 100, lambda tokens: 0.6 * tokens - 1, True),
    ],
    ids=["at 80%", "under it", "a fifth of the letters", "fewer", "at 60%", "under that"],
)
def test_where_a_prompt_begins_to_count_as_cut(port, text, tokens_read, cut):
    request = Request("", text)
    provider = Provider(kind="openai", model="any", base_url=f"http://localhost:{port}/v1")
    assert prompt_was_cut(provider, request, tokens_read(count_tokens(request.text))) == cut


# A stored reply's job, ending and output limit; how the job "own" asks, with a limit of 1000; and
# whether it gets that reply.
LOOKUPS = {
    "its own": ("own", "complete", 500, {}, True),
    "its own, though fresh": ("own", "complete", 500, {"fresh": True}, True),
    "its own, cut off at this limit": ("own", "cut_off", 1000, {}, True),
    "its own, cut off at another": ("own", "cut_off", 4096, {}, False),
    "another's": ("other", "complete", 500, {}, True),
    "not another's when fresh": ("other", "complete", 500, {"fresh": True}, False),
}


@pytest.mark.parametrize(
    ("job", "ending", "limit", "asked", "found"), LOOKUPS.values(), ids=LOOKUPS
)
def test_which_stored_reply_is_found(home, prompt, job, ending, limit, asked, found):
    then = StoredReplies(home, Provider(kind="openai", model="any", max_output_tokens=limit))
    key = then.key(prompt(), cut_off=True) if ending == "cut_off" else then.key(prompt())
    with home.write() as db:
        add_reply(db, Reply(key, job, "Fine.", ending, reuse="anyone"))
    now = StoredReplies(home, Provider(kind="openai", model="any", max_output_tokens=1000))
    assert bool(now.find(prompt(), "own", **asked)) == found
