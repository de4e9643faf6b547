"""The cap, against what the server itself billed."""

import math
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress

import pytest

from cortiq.errors import RefusedError
from cortiq.session.provider import Provider
from services.llm.budget import Budget, cap_in_words, describe
from services.llm.providers.answer import HaltedError
from services.llm.quotes import quote_for
from services.store.charges import Charge, Spending, spent_by
from tests.billing_server import BILLED_IN_FULL
from tests.model_server import Raw


def stored(home, job_id="job"):
    with home.read() as db:
        return spent_by(db, [job_id])


@pytest.mark.parametrize(
    ("spent", "in_flight", "wanted", "share", "covered"),
    [
        pytest.param(Spending(), [], Charge(1, 9), 1, True, id="all of the cap"),
        pytest.param(Spending(), [], Charge(1.01, 9), 1, False, id="a cent over"),
        pytest.param(Spending(0.5), [], Charge(0.5, 9), 1, True, id="what earlier spending left"),
        pytest.param(Spending(0.5), [], Charge(0.51, 9), 1, False, id="more than it left"),
        pytest.param(Spending(), [], Charge(0.75, 9), 0.75, True, id="all of a share"),
        pytest.param(Spending(), [], Charge(0.76, 9), 0.75, False, id="over a share"),
        pytest.param(Spending(), [Charge(0.25, 9)] * 2, Charge(0.25, 9), 0.75, True, id="beside"),
        pytest.param(Spending(), [Charge(0.25, 9)] * 2, Charge(0.26, 9), 0.75, False, id="crowded"),
        pytest.param(Spending(), [Charge(None, 9)], Charge(0.5, 9), 0.5, True, id="unpriced too"),
        pytest.param(Spending(), [], Charge(0.1, 5000), 1, True, id="priced tokens are not capped"),
        pytest.param(Spending(0, 400, 400), [], Charge(None, 600), 1, True, id="the last tokens"),
        pytest.param(Spending(0, 400, 400), [], Charge(None, 601), 1, False, id="a token over"),
        pytest.param(Spending(1, 400), [], Charge(None, 1000), 1, True, id="the caps are apart"),
        pytest.param(
            Spending(), [Charge(None, 400)], Charge(None, 100), 0.5, True, id="tokens fit"
        ),
        pytest.param(Spending(), [Charge(None, 400)], Charge(None, 101), 0.5, False, id="or not"),
    ],
)
def test_what_a_cap_of_a_dollar_or_a_thousand_tokens_covers(
    spent, in_flight, wanted, share, covered
):
    budget = Budget(1, 1000, spent)
    for each in in_flight:
        budget.reserve(each)
    if covered:
        budget.reserve(wanted, share)
        budget.release(wanted, None)
        assert budget.spent.tokens == spent.tokens + wanted.tokens
    else:
        cap = "cap of 1,000 tokens" if wanted.cost is None else r"cost cap of \$1"
        with pytest.raises(HaltedError, match=f"{cap} does not cover"):
            budget.reserve(wanted, share)


def test_a_try_waits_for_those_in_flight_and_halts_only_if_they_leave_no_room():
    budget, most = Budget(1), Charge(0.6, 9)
    budget.reserve(most)
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(budget.reserve, most)
        budget.release(most, Charge(0.1, 3))
        second.result(30)
        third = pool.submit(budget.reserve, most)
        budget.release(most, None)
        assert third.exception(30).code == "max_cost"
    assert budget.spent == pytest.approx(Spending(0.7, 12, 0, 1, 0.6))


@pytest.mark.parametrize(
    ("behaviour", "possibly_billed"),
    [
        ("honest", 0),
        ("long", 0),
        ("cut_off", 0),
        ("dear", 0),
        ("rate_limited", 0),
        ("key_rejected", 0),
        ("dropped", 1),
        ("garbled", 1),
        ("gateway_timeout", 1),
        ("no_usage", 1),
    ],
)
def test_what_a_try_counts_for(home, server, gateway, prompt, behaviour, possibly_billed):
    model = gateway()
    most = quote_for(home, model.provider, [prompt()]).most
    server.will(behaviour)
    with suppress(HaltedError):
        model.ask(prompt())
    spent, known = stored(home), server.ledger.bills[possibly_billed:]
    assert spent == pytest.approx(model.budget.spent)
    assert spent.possibly_billed_calls == possibly_billed
    assert spent.cost == pytest.approx(possibly_billed * most + sum(known))
    assert ("possibly billed" in describe(spent)) == bool(possibly_billed)


def test_a_try_is_stored_at_its_most_before_the_server_has_it(home, server, gateway, prompt):
    seen, model = [], gateway()
    server.on_billed = lambda: seen.append(stored(home))
    model.ask(prompt())
    assert seen[0].possibly_billed_cost == quote_for(home, model.provider, [prompt()]).most
    assert stored(home).possibly_billed_cost == 0


@pytest.mark.parametrize("behaviour", [*BILLED_IN_FULL, "overrun", "dear"])
def test_threads_together_stay_under_the_cap(server, gateway, prompt, behaviour):
    server.behave = lambda call: behaviour
    model = gateway(budget=Budget(0.12))
    with ThreadPoolExecutor(8) as pool:
        asked = [pool.submit(model.ask, prompt(number)) for number in range(30)]
    assert asked[-1].exception().code == "max_cost"
    assert 0 < server.ledger.total <= model.budget.spent.cost + 1e-9
    assert server.ledger.total <= 0.12


@pytest.mark.parametrize(("first", "times"), [("long", 1), ("overrun", 3), ("dear", 3)])
def test_an_overrun_raises_the_reserve_of_later_jobs(home, server, gateway, prompt, first, times):
    model = gateway()
    before = quote_for(home, model.provider, [prompt()]).most
    server.will(first)
    model.ask(prompt())
    after = quote_for(home, model.provider, [prompt()]).most
    assert after == before if times == 1 else after >= times * before * 0.999
    if times > 1:
        with pytest.raises(HaltedError):
            gateway("later", Budget(2 * before)).ask(prompt(1))


@pytest.mark.parametrize("max_cost", [0, 0.1, 10])
def test_a_cap_in_dollars_is_refused_for_a_model_with_no_price(server, gateway, max_cost):
    with pytest.raises(RefusedError, match="cannot be kept"):
        gateway(budget=Budget(max_cost), price=None)


def test_without_one_it_is_capped_in_tokens_and_never_called_free(server, gateway, prompt):
    model = gateway(budget=Budget(max_tokens=4000), price=None)
    with pytest.raises(HaltedError, match="4,000 tokens"):
        for number in range(10):
            model.ask(prompt(number))
    assert describe(model.budget.spent).endswith("tokens at an unknown price")
    assert "$" not in describe(model.budget.spent)


def test_the_timeout_bounds_an_answer_that_trickles(home, gateway, prompt, monkeypatch):
    monkeypatch.setattr("services.llm.providers.client.GIVE_UP_AFTER", 0)
    over = threading.Event()

    def trickle():
        with listener.accept()[0] as connection, suppress(OSError):
            connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: 9999999\r\n\r\n")
            while not over.is_set():
                connection.sendall(b" ")
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        with pytest.raises(HaltedError, match="in time"):
            gateway(kind="openai", base_url=address, timeout_seconds=0.3).ask(prompt())
        over.set()
    assert stored(home).possibly_billed_calls == 1


def test_the_default_output_limit_leaves_room_to_think():
    assert Provider(kind="openai", model="any").max_output_tokens == 16_000


def test_a_reply_with_no_usage_is_never_taken_for_cheap(server, gateway, prompt):
    server.will("no_usage")
    assert gateway().ask(prompt()).cost >= server.ledger.total


def test_a_server_that_counts_a_longer_prompt_is_believed(home, server, gateway, prompt):
    usage = {"prompt_tokens": 50_000, "completion_tokens": 1000}
    server.script = [Raw(200, {"choices": [{"message": {"content": "Fine."}}], "usage": usage})]
    model = gateway()
    billed = model.ask(prompt()).cost
    assert quote_for(home, model.provider, [prompt(1)]).most >= billed > 0.15


@pytest.mark.parametrize(
    ("wanted", "covered"),
    [
        (Charge(10, 9), True),
        (Charge(10.01, 9), False),
        (Charge(None, 5_000_000), True),
        (Charge(None, 5_000_001), False),
    ],
)
def test_the_default_cap_is_ten_dollars_or_five_million_tokens(wanted, covered):
    with nullcontext() if covered else pytest.raises(HaltedError):
        Budget().reserve(wanted)


def test_a_cap_of_nothing_still_covers_a_free_model():
    budget, free = Budget(0, 0), Charge(0, 9)
    budget.reserve(free)
    budget.release(free, free)
    assert (budget.spent.tokens, budget.calls_in_all()) == (9, math.inf)


@pytest.mark.parametrize(("max_cost", "admitted"), [(None, True), (1, False)])
def test_only_a_cap_that_was_asked_for_needs_a_price(max_cost, admitted):
    with nullcontext() if admitted else pytest.raises(RefusedError, match="cannot be kept"):
        Budget(max_cost).admit(Provider(kind="openai", model="unlisted"))


@pytest.mark.parametrize(
    ("cap", "valid"),
    [(0, True), (-0.01, False), (10**12, True), (10**12 + 1, False), (math.nan, False)],
)
def test_which_numbers_are_a_cap(cap, valid):
    with nullcontext() if valid else pytest.raises(RefusedError, match=r"^max_cost: .* not a cap"):
        Budget(cap)


@pytest.mark.parametrize(
    ("billed", "calls"),
    [
        ([], math.inf),
        ([Charge(0.25, 9), Charge(0.75, 9)], 4),
        ([Charge(0.5, 9), Charge(0, 0)], 4),
        ([Charge(None, 100), Charge(None, 300)], 5),
        ([Charge(0.5, 9), Charge(None, 250)], 4),
    ],
)
def test_how_many_calls_two_dollars_or_a_thousand_tokens_pay_for(billed, calls):
    budget = Budget(2, 1000)
    for charge in billed:
        budget.reserve(charge)
        budget.release(charge, charge)
    assert budget.calls_in_all() == pytest.approx(calls)


@pytest.mark.parametrize(
    ("price", "max_cost", "words"),
    [
        ({"input": 1, "output": 1}, None, "$10"),
        ({"input": 1, "output": 1}, 0.5, "$0.50"),
        (None, None, "5,000,000 tokens"),
        (None, 2, "$2"),
    ],
)
def test_the_cap_in_words(price, max_cost, words):
    assert cap_in_words(Provider(kind="openai", model="unlisted", price=price), max_cost) == words


@pytest.mark.parametrize(
    ("spent", "words"),
    [
        (Spending(0.94, 9), "$0.94"),
        (Spending(0.94, 9, 0, 1, 0.48), "$0.94 ($0.48 of it possibly billed)"),
        (Spending(0, 9, 9), "9 tokens at an unknown price"),
        (Spending(0, 9, 9, 2), "9 tokens at an unknown price (2 calls possibly billed)"),
        (
            Spending(0.94, 9, 9, 1, 0.48),
            "$0.94 ($0.48 of it possibly billed) and 9 tokens at an unknown price",
        ),
    ],
)
def test_the_spending_in_words(spent, words):
    assert describe(spent) == words
