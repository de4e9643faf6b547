"""A masked model cannot tell one period from another, and its replies mean real prices."""

import json
import re
from dataclasses import replace

import pytest

from cortiq.engine.replay import Replay
from cortiq.market.calendar import CalendarEvent
from cortiq.market.clock import HOUR, WEEK
from cortiq.market.symbol import SymbolSpec
from cortiq.prompt.briefing import briefing
from cortiq.prompt.builder import PromptBuilder
from cortiq.prompt.context_prompt import Headline, brief
from cortiq.prompt.giveaways import giveaways
from cortiq.prompt.market_text import MarketText
from cortiq.prompt.masking import Mask
from cortiq.prompt.parser import parse_reply
from cortiq.session.context import Artifact, ContextPackage
from tests.builders import DAY, FOREX, MONDAY, PLAIN, buy, candles, reply, scenario, session, walk

INDICATORS = ["SMA(9)", "EMA(9)", "RSI", "ATR", "MACD", "Bollinger", "Stochastic", "ADX"]
EVERYTHING = {
    "timeframes": [
        {"timeframe": "W1", "candles": 1},
        {"timeframe": "D1", "candles": 3, "chart": True},
        {"timeframe": "M15", "candles": 8, "indicators": INDICATORS, "chart": True},
    ],
    "levels": ["today", "yesterday", "last week", "pivots"],
    "ranges": [{"name": "Asia", "start": "00:00", "end": "07:00"}],
    "swings": ["H1"],
    "calendar": True,
    "account": True,
    "trade_history": 5,
}
YEN = SymbolSpec(
    digits=3,
    tick_size=0.001,
    tick_value=1,
    contract_size=100_000,
    currency_base="USD",
    currency_profit="JPY",
)
BARS, START = walk(10), MONDAY + 8 * DAY + 8 * HOUR + 420


def prompts(played, *replies):
    replay, requests = Replay(played, len(replies)), []
    builder = PromptBuilder(played.session, played.spec, played.mask_offset)
    while replay.advance():
        requests.append(builder.build(replay.views()[0]))
        replay.act(parse_reply(replies[len(requests) - 1], played.spec, played.mask_offset))
    return requests, replay


def period(weeks_later, points_higher, offset, title, actual, forecast):
    """The same market at another date and price, with other news of the same kind."""
    later, bars = weeks_later * WEEK, BARS.shifted(points_higher)
    calendar = [
        CalendarEvent(START + later + hours * HOUR, "USD", "High", title, forecast, actual, actual)
        for hours in (-1, 5)
    ]
    options = {"start": START + later, "mask_offset": offset, "calendar": calendar}
    bars = replace(bars, time=bars.time + later)
    return scenario(bars, FOREX, options=options, data_package=EVERYTHING)


def seen_price(points):
    return FOREX.price(BARS.close.item(BARS.index(START) - 1) + 20_000 + points)


def test_two_periods_that_differ_in_date_price_and_news_give_the_same_masked_requests():
    replies = [
        reply(
            buy(sl=seen_price(-900), tp=seen_price(900), lots=0.05),
            buy(entry="LIMIT", price=seen_price(-700), sl=seen_price(-900), lots=0.05)
            | {"expiresInMinutes": 600},
            afterMinutes=20,
        ),
        reply({"type": "CLOSE", "ticket": 1, "fraction": 0.4}, afterMinutes=20),
        reply(),
    ]
    one = prompts(period(0, 0, 20_000, "Non-Farm Payrolls (Feb)", "275K", "200K"), *replies)[0]
    other = prompts(period(52, 10_000, 10_000, "Unemployment Rate", "4.1%", "4.0%"), *replies)[0]
    assert one == other
    last = one[-1]
    for part in ("Position ticket 1", "Pending ticket 2", "expires", "partly closed", "by CLOSE"):
        assert part in last.user
    assert [(len(chart.candles), len(chart.lines)) for chart in last.charts] == [(4, 0), (9, 5)]
    assert "USD High: Employment, above forecast\n" in last.user
    assert "USD High: Employment\n" in last.user


def test_conditions_managed_orders_notes_and_levels_are_the_same_in_both_periods_too():
    sl, target, far = (f"{seen_price(points):.5f}" for points in (-900, 700, -800))
    rules = {
        "breakEvenAtR": 1.5,
        "trail": 0.004,
        "targets": [{"price": float(target), "fraction": 0.5}],
        "exitWhen": [f"M15 close < {far} and M15 RSI(14) < 30"],
    }
    first = json.loads(reply(buy(sl=float(sl), lots=0.04, **rules), when=[f"M15 close > {sl}"]))
    replies = json.dumps(first | {"notes": f"Out under {far}."}), reply()
    one = prompts(period(0, 0, 20_000, "CPI m/m", "1", "2"), *replies)[0]
    assert one == prompts(period(52, 10_000, 10_000, "PPI y/y", "3", "4"), *replies)[0]
    told, marks = one[1].user, {mark.label: mark.price for mark in one[1].charts[1].marks}
    assert f"(a condition held: M15 close > {float(sl)})" in told
    assert f"trail 0.00400; targets 0.5 at {target}; exitWhen M15 close < {float(far)} and" in told
    assert "M15 RSI(14) < 30" in told and f"# Your notes\nOut under {far}." in told
    night = BARS.between(MONDAY + 8 * DAY, MONDAY + 8 * DAY + 7 * HOUR)
    assert f"Asia high {FOREX.text(night.high.max() + 20_000)}," in told
    assert (marks["Asia high"], marks["Target #1"], marks["SL #1"]) == (
        night.high.max() + 20_000,
        FOREX.points(float(target)),
        FOREX.points(float(sl)),
    )


def test_the_filters_prices_are_masked_and_its_other_numbers_are_not():
    filtered = session(filter={"when": ["M15 close > 1.1 and H1 ADX(14) > 25"]})
    assert "- M15 close > 1.3 and H1 ADX(14) > 25" in briefing(filtered, FOREX, 20_000)


@pytest.mark.parametrize(
    ("said", "read", "real"),
    [
        (reply(when=["M5 close > 112"]), lambda d: str(d.trigger.when[0]), "M5 close > 102"),
        (reply(when=["109 > today low"]), lambda d: str(d.trigger.when[0]), "99 > today low"),
        (reply(when=["M5 RSI(14) > 70"]), lambda d: str(d.trigger.when[0]), "M5 RSI(14) > 70"),
        (reply(when=["M5 ATR(14) > 2"]), lambda d: str(d.trigger.when[0]), "M5 ATR(14) > 2"),
        (
            reply(buy(exitWhen=["M5 EMA(9) < 107"])),
            lambda d: str(d.actions[0].management.exit_when[0]),
            "M5 EMA(9) < 97",
        ),
        (
            reply(buy(targets=[{"price": 114, "fraction": 0.5}])),
            lambda d: d.actions[0].management.targets[0].price,
            10_400,
        ),
        (reply(buy(trail=3)), lambda d: d.actions[0].management.trail, 300),
        ('{"notes": "Above 112.", "actions": []}', lambda d: d.notes, "Above 112."),
    ],
)
def test_prices_in_conditions_and_targets_are_unmasked_and_nothing_else_is(said, read, real):
    assert read(parse_reply(said, PLAIN, 1000)) == real


def test_a_minutes_releases_of_one_kind_cannot_be_counted():
    events = [CalendarEvent(MONDAY, "USD", "High", title) for title in ("CPI m/m", "CPI y/y")]
    said = MarketText(session(), Mask(FOREX, 10_000)).calendar(events)
    assert said == "# Economic calendar\nMon 00:00 USD High: Inflation"


def test_a_price_that_is_refused_is_compared_with_the_masked_close():
    error = parse_reply(reply(buy(sl=11_000)), PLAIN, 1000, last_close=10_000).error
    assert "110.00" in error and "100.00" not in error


@pytest.mark.parametrize("kind", ["profile", "preparation", "sentiment"])
def test_they_give_a_context_writer_the_same_request_too(kind):
    def asked(played, headline):
        package, news = (
            ContextPackage(name="Layer", kind=kind),
            [Headline(played.start - 60, headline)],
        )
        known = played.bars, played.calendar, news, played.mask_offset
        return brief(session(), FOREX, package, played.start, *known).request

    one = asked(period(0, 0, 20_000, "CPI m/m", "0.1%", "0.2%"), "At 1.1000 on 11 March 2024")
    other = period(52, 10_000, 10_000, "PPI y/y", "1.9%", "2.5%")
    assert one == asked(other, "At 1.2000 on 10 March 2025")


def test_without_a_mask_dates_prices_and_news_are_real():
    (request,), _ = prompts(period(0, 0, 0, "CPI m/m", "0.1%", "0.2%"), reply())
    last = BARS.close.item(BARS.index(START) - 1)
    assert f"Time: Tue 2024-03-12 08:07 (trading starts)\nBid {FOREX.text(last)}," in request.user
    assert "CPI m/m, actual 0.1%, forecast 0.2%, previous 0.1%" in request.user
    assert request.charts[0].labels[-1] == "Tue 2024-03-12"
    assert request.charts[1].candles[-1][3] == last


@pytest.mark.parametrize(
    ("said", "field", "real"),
    [
        (reply(buy(sl=105)), "sl", 95),
        (reply(buy(sl=105, tp=118)), "tp", 108),
        (reply(buy(entry="LIMIT", price=108, sl=105)), "price", 98),
        (reply(buy(entry="STOP", price=113, sl=105)), "price", 103),
        (reply({"type": "MOVE_SL", "sl": 107}), "sl", 97),
        (reply({"type": "MOVE_TP", "tp": 117}), "tp", 107),
        (reply(priceAbove=112), "price_above", 102),
        (reply(priceBelow=109), "price_below", 99),
    ],
)
def test_every_price_of_a_reply_is_unmasked(said, field, real):
    decision = parse_reply(said, PLAIN, 1000)
    part = decision.actions[0] if decision.actions else decision.trigger
    assert getattr(part, field) == PLAIN.points(real)


@pytest.mark.parametrize(("alert", "minute"), [({"priceAbove": 112}, 4), ({"priceBelow": 108}, 6)])
def test_a_masked_alert_wakes_the_model_where_the_real_price_gets_there(alert, minute):
    played = scenario(candles(100, 100, 101, 102, 99, 98, 98, 98), options={"mask_offset": 1000})
    replay = prompts(played, reply(**alert), reply())[1]
    assert replay.cycles[1].time == MONDAY + 60 * minute


@pytest.mark.parametrize(("spec", "currency"), [(YEN, "USD"), (FOREX, "EUR")])
@pytest.mark.parametrize("lots", [None, 0.2])
def test_converted_money_does_not_give_the_real_price_away(spec, currency, lots):
    def asked(offset, level):
        bars = candles(*map(spec.price, (level, level, level + 300, level + 300)), spec=spec)
        shown = {"timeframes": [{"timeframe": "M1"}], "account": True, "trade_history": 3}
        fields = {"data_package": shown, "account": {"currency": currency}}
        entry = buy(sl=spec.price(level + offset - 400), lots=lots)
        said = [reply(entry, afterMinutes=1), reply({"type": "CLOSE", "fraction": 0.5}), reply()]
        played = scenario(bars, spec, options={"mask_offset": offset}, **fields)
        return [request.user for request in prompts(played, *said)[0]]

    masked = asked(10_000, 104_000)
    assert masked == asked(20_000, 94_000)
    assert "by CLOSE" in masked[-1] and "Balance about 10000, equity about 10100" in masked[-1]
    assert re.search(r"Balance 100\d\d\.\d\d.*\n.* lots", asked(0, 104_000)[-1])


@pytest.mark.parametrize(
    ("price", "digits", "offset"),
    [(1.0851, 5, 0.1), (0.6512, 5, 0.1), (104.2, 3, 10), (2034.5, 2, 200), (33_500, 1, 4000)],
)
def test_round_levels_stay_round(price, digits, offset):
    spec = SymbolSpec(digits=digits, tick_size=10**-digits, tick_value=1, contract_size=1)
    assert Mask.for_price(spec, spec.points(price)).offset == spec.points(offset)


def test_an_offset_suits_only_if_it_is_round_and_within_bounds():
    assert all(5 <= 100 * Mask.for_price(FOREX, p).offset / p <= 20 for p in range(50, 10**6, 997))
    suits = {
        offset: Mask(FOREX, offset).suits(110_000) for offset in (5000, 10_000, 12_000, 30_000)
    }
    assert suits == {5000: False, 10_000: True, 12_000: False, 30_000: False}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Fade round numbers such as 2000, 2050 and 2,100.", []),
        ("Wait for a round number, e.g. 2050.", []),
        ("Psychological levels (2000, 2025) matter. Never buy above 2100.", ["2100"]),
        ("Buy at the round number 2000.", ["2000"]),
        ("Round numbers matter, and so does 2034.50.", ["2034.50"]),
        ("As on 5 March 2024, and in 2020.", ["5 March 2024", "2020"]),
    ],
)
def test_talk_of_round_numbers_is_no_giveaway_but_a_level_is(text, found):
    assert giveaways(text, 2000, 2100) == found


@pytest.mark.parametrize(
    ("written_with", "text", "offset", "seen"),
    [
        (0, "Held 1.0850 (5 March), RSI 55.", 10_000, "Held 1.18500, RSI 55."),
        (10_000, "Held 1.1850.", 20_000, "Held 1.28500."),
        (10_000, "Held 1.1850.", 0, "Held 1.08500."),
    ],
)
def test_generated_context_moves_from_its_writers_mask_to_the_readers(
    written_with, text, offset, seen
):
    fields = {"text": text, "mask_offset": written_with, "price_range": (1.07, 1.1)}
    artifact = Artifact(package="Prep", effective=0, expires=1, **fields)
    assert Mask(FOREX, offset).artifact(artifact).text == seen


def test_the_user_is_told_the_real_prices_in_a_masked_rationale():
    assert Mask(FOREX, 10_000).real_prices("Above 1.1850, at 2 R.", 1.08) == {"1.1850": "1.08500"}


@pytest.mark.parametrize(
    ("points", "suits"), [(99_999, False), (100_000, True), (400_000, True), (400_001, False)]
)
def test_an_offset_is_kept_while_it_is_5_to_20_percent_of_the_price(points, suits):
    assert Mask(FOREX, 20_000).suits(points) == suits


def test_no_offset_is_no_mask():
    assert not Mask(FOREX)
    assert Mask(FOREX).prose("Held 1.0850.", (1.07, 1.1)) == "Held 1.0850."


def test_prices_are_looked_for_where_the_mask_put_them():
    assert Mask(FOREX, 50_000).real_prices("Above 1.5850.", 1.08) == {"1.5850": "1.08500"}
    assert Mask(FOREX).prose("Held 1.5850.", (1.07, 1.1), 50_000) == "Held 1.08500."


def test_context_that_is_masked_twice_moves_once():
    fields = {"text": "Held 1.0850.", "price_range": (1.07, 1.1)}
    artifact, mask = Artifact(package="Prep", effective=0, expires=1, **fields), Mask(FOREX, 10_000)
    assert mask.artifact(mask.artifact(artifact)).text == "Held 1.18500."
