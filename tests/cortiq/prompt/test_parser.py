import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortiq.prompt.decision import Trigger
from cortiq.prompt.parser import parse_reply
from cortiq.prompt.reply_schema import WireTrigger
from cortiq.trading.orders import Action
from tests.builders import FOREX, candles, play, scenario

BUY = '{"actions": [{"type": "BUY", "sl": 1.095}], "nextTrigger": {"afterMinutes": 60}}'


@pytest.mark.parametrize(
    "text",
    [
        BUY,
        f"```json\n{BUY}\n```",
        f"<think>{{maybe}}</think>\nHere it is: {BUY}",
        f"{BUY.replace('BUY', 'SELL')}</think>{BUY}",
        f"[{BUY}]",
        f"{{{BUY}}}",
        f"[Summary] The range {{high, low}} broke. {BUY} That is all {{done}}.",
        f'Levels: {{"support": 1.09}}\n{BUY}\nOnce more: {BUY}',
        BUY.replace("BUY", "buy"),
        BUY.replace("1.095", '1.095, "tp": 0, "price": 0, "lots": 0'),
        BUY.replace("[", '[{"type": "wait"}, {"type": "HOLD"}, '),
        BUY.replace("1.095", '1.095, "confidence": 0.9, "exit_reason": "x", "take_profit": null'),
        BUY.replace('{"actions"', '{"bias": "long", "mood": "<think>", "actions"'),
        BUY.replace("1.095", '"1.095", "entry": null'),
    ],
)
def test_a_reply_is_read_however_it_is_wrapped(text):
    decision = parse_reply(text, FOREX)
    assert decision.actions == (Action("BUY", sl=109_500),)
    assert decision.trigger == Trigger(after_minutes=60)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "I would buy.",
        BUY[:-1],
        f"<think>A draft: {BUY}",
        f"<THINKING>{BUY}</THINKING> I will wait.",
        f"{BUY} or {BUY.replace('BUY', 'SELL')}",
        f"Draft: {BUY} Final: {BUY[:-9]}",
        '{"action": "BUY", "sl": 1.095, "nextTrigger": {"afterMinutes": 60}}',
        '{"plan": {"what": "sell"}, "actions": []}',
        BUY.replace("1.095", '1.095, "take_profit": 1.12'),
        BUY.replace("1.095", '1.095, "TP": 1.12'),
        BUY.replace("1.095", '1.095, "trailingStop": 0.002'),
        BUY.replace("afterMinutes", "price_above"),
        BUY.replace("1.095", '1.095, "price": 1.099'),
        BUY.replace('"BUY"', '"CLOSE", "price": 1.12'),
        BUY.replace('"BUY"', '"CLOSE", "entry": "LIMIT"'),
        BUY.replace("1.095", "true"),
        BUY.replace("1.095", "NaN"),
        BUY.replace("1.095", "1e300"),
        BUY.replace("BUY", "GO_LONG"),
        '{"decision": "BUY"}',
        '{"actions":' + "[" * 50_000 + "]" * 50_000 + "}",
        '{"rationale": "' + "x" * 300_000 + '"}',
    ],
    ids=lambda text: text[:30],
)
def test_an_unreadable_reply_does_nothing_and_says_why(text):
    decision = parse_reply(text, FOREX)
    assert decision.error
    assert not decision.actions


@pytest.mark.parametrize("field", ["sl", "tp", "price", "priceAbove", "priceBelow"])
@pytest.mark.parametrize(
    ("price", "offset", "readable"),
    [
        (0.55, 0, True),
        (0.54999, 0, False),
        (2.2, 0, True),
        (2.20001, 0, False),
        (110_000, 0, False),
        (-1.1, 0, False),
        (2.4, 10_000, True),
        (0.59, 10_000, False),
    ],
)
def test_a_price_lies_within_half_and_twice_the_close_that_the_model_saw(
    field, price, offset, readable
):
    action, trigger = {"type": "BUY", "entry": "LIMIT"}, {}
    (trigger if field.startswith(("priceA", "priceB")) else action)[field] = price
    text = json.dumps({"actions": [action], "nextTrigger": trigger})
    assert (parse_reply(text, FOREX, offset, last_close=110_000).error is None) == readable


@pytest.mark.parametrize("ending", ["cut_off", "refused"])
def test_a_reply_that_did_not_end_well_is_not_acted_on(ending):
    assert not parse_reply(BUY, FOREX, ending=ending).actions


def test_missing_fields_are_null_and_no_actions_means_wait():
    assert play(scenario(candles(1, 1)), "{}").cycles[0].outcome == "Wait"


values = st.one_of(
    st.none(),
    st.booleans(),
    st.floats(),
    st.floats(-1, 200),
    st.integers(-3, 3),
    st.sampled_from(["LIMIT", "STOP", "M5", "W1", "", [], {}]),
)
numbers = st.one_of(st.none(), st.floats(-1e12, 1e12), st.floats(90, 110), st.floats(0, 1))
actions = st.fixed_dictionaries(
    {"type": st.sampled_from(["BUY", "SELL", "CLOSE", "MOVE_SL", "MOVE_TP", "CANCEL"])},
    optional={"entry": st.sampled_from(["LIMIT", "STOP"]), "ticket": st.integers(-1, 3)}
    | dict.fromkeys(["price", "sl", "tp", "lots", "fraction", "expiresInMinutes"], numbers),
)
replies = st.fixed_dictionaries(
    {
        "actions": st.lists(actions, max_size=4),
        "nextTrigger": st.dictionaries(st.sampled_from([*WireTrigger.model_fields]), values)
        | st.just({"afterMinutes": 1}),
    }
)


@given(st.lists(replies.map(json.dumps) | st.text(), max_size=6))
def test_no_reply_breaks_the_book(texts):
    bars = candles(*["100/108/93/101", "101/102/80/99"] * 4, spread=3)
    book = play(scenario(bars, risk={"allow_no_stop_loss": True}), *texts).portfolio
    assert book.balance == 1_000_000 + sum(trade.net for trade in book.trades)
    assert all(8000 <= t.open_price <= 10_803 and t.steps > 0 for t in book.trades)
    assert all(8000 <= t.close_price <= 10_803 for t in book.trades)
