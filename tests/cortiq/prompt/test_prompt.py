import re

from cortiq.engine.replay import Replay
from cortiq.market.clock import HOUR
from cortiq.prompt.builder import PromptBuilder
from cortiq.prompt.parser import parse_reply
from services.llm.providers import baseline
from tests.builders import DAY, FOREX, MONDAY, buy, candles, reply, scenario, walk

INDICATORS = ["SMA(9)", "EMA(20)", "RSI", "ATR", "MACD", "Bollinger", "Stochastic", "ADX"]


def prompts(scenario, *replies):
    """Each cycle's request. The baseline answers once the replies have run out."""
    replay, texts, requests = Replay(scenario), iter(replies), []
    builder = PromptBuilder(scenario.session, scenario.spec)
    while replay.advance():
        requests.append(builder.build(replay.views()[0]))
        text = next(texts, None) or baseline.answer(requests[-1])
        replay.act(parse_reply(text, scenario.spec))
    return requests


def showing(timeframe, **package):
    return {"timeframes": [{"timeframe": timeframe, "candles": 14} | package]}


def test_a_cycle_sees_closed_candles_the_unfinished_one_and_nothing_of_its_own_bar():
    bars = candles("10/12/9/11", *[11] * 4, "11/15/11/14", "14/14/8/13", "77/78/76/77", spread=2)
    at_the_last_bar = scenario(bars, options={"start": MONDAY + 420}, data_package=showing("M5"))
    (request,) = prompts(at_the_last_bar)
    assert "# M5 candles\nMon 2024-03-04\n00:00 1000 1200 900 1100\n" in request.user
    assert "# Unfinished candles\nM5 00:05 1100 1500 800 1300\n" in request.user
    assert "Bid 13.00, ask 13.02" in request.user
    assert "77" not in request.user


def test_a_cycle_does_not_see_the_fills_at_its_own_open():
    requests = prompts(scenario(candles(100, 100, 80)), reply(buy(sl=95), afterMinutes=1))
    assert "Position ticket 1: BUY at 100.00, SL 95.00" in requests[1].user


def test_the_model_is_told_what_became_of_its_actions():
    bars = candles(100, 100, "100/100/90/92", 92)
    said = reply(buy(sl=95), buy(sl=105), rationale="A dip.", afterMinutes=2)
    told = prompts(scenario(bars), said)[1].user
    assert "Rationale: A dip.\nBUY done, ticket 1.\nBUY was dropped. The SL is on the" in told
    assert "00:02 ticket 1 hit its SL at 95.00." in told


def test_lots_and_money_are_shown_only_where_the_package_asks():
    bars, order = candles(100, 100, 103, 103), reply(buy(sl=95, lots=2), afterMinutes=2)
    hidden = prompts(scenario(bars), order)[1].user
    shown = prompts(scenario(bars, data_package=showing("M5") | {"account": True}), order)[1].user
    assert "now +300 points (+0.60R)" in hidden
    assert not re.search("lots|USD|Balance", hidden)
    assert "Balance 10000.00, equity 10006.00 USD" in shown


def test_an_indicator_is_unavailable_during_its_warm_up():
    requests = prompts(scenario(walk(1), FOREX, data_package=showing("H1", indicators=["SMA(3)"])))
    unavailable = ["SMA(3): unavailable" in request.user for request in requests[:5]]
    assert unavailable == [True, True, True, False, False]


def test_a_prompt_is_the_same_whichever_day_the_history_starts():
    bars, start = walk(12), MONDAY + 10 * DAY
    package = showing("M5", indicators=INDICATORS)
    window = {"start": start, "end": start + 6 * HOUR}
    whole = scenario(bars, FOREX, options=window, data_package=package)
    least = bars[bars.index(start) - whole.session.package.warm_up_bars :]
    assert len(least) < len(bars) / 2
    assert prompts(whole) == prompts(scenario(least, FOREX, options=window, data_package=package))


def test_a_day_that_starts_flat_does_not_depend_on_the_days_before():
    hours = {"start": "07:00", "end": "16:00", "timezone": "UTC", "close_at_end": True}
    alone = prompts(scenario(walk(3), FOREX, hours=hours, options={"start": MONDAY + 2 * DAY}))
    assert any("Position ticket" in request.user for request in alone)
    assert prompts(scenario(walk(3), FOREX, hours=hours))[-len(alone) :] == alone


def test_the_fixed_part_comes_first_and_nothing_hints_at_a_simulation():
    frames = [{"timeframe": name} for name in ("M15", "W1", "H4", "D1", "M1")]
    window = {"start": MONDAY + 8 * DAY, "end": MONDAY + 8 * DAY + HOUR}
    requests = prompts(
        scenario(walk(9), FOREX, options=window, data_package={"timeframes": frames})
    )
    assert len({request.system for request in requests}) == 1
    assert re.findall(r"# (\w+) candles", requests[0].user)[:5] == ["W1", "D1", "H4", "M15", "M1"]
    hint = re.compile("simulat|test|replay|histor|paper|demo", re.IGNORECASE)
    assert not any(hint.search(request.text + request.schema) for request in requests)
