import json
import re

import pytest

from cortiq.engine.replay import Replay
from cortiq.market.clock import HOUR
from cortiq.market.presets import find_preset
from cortiq.prompt.briefing import briefing
from cortiq.prompt.builder import PromptBuilder
from cortiq.prompt.parser import parse_reply
from cortiq.prompt.protocol import reply_schema
from services.llm.providers import baseline
from tests.builders import DAY, FOREX, MONDAY, buy, candles, reply, scenario, session, walk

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


def test_a_pending_order_is_not_said_to_be_done():
    said = reply(buy(sl=95, entry="STOP", price=105), afterMinutes=1)
    assert "BUY STOP placed, ticket 1." in prompts(scenario(candles(100, 100, 100)), said)[1].user


def test_a_part_closed_at_a_target_is_not_said_to_have_hit_the_tp():
    order = buy(sl=95, tp=120, lots=2, targets=[{"price": 103, "fraction": 0.5}])
    bars = candles(100, 100, "100/104/100/104", 104, 104)
    told = prompts(scenario(bars), reply(order, afterMinutes=2))[1].user
    assert "BUY 100.00 to 103.00 by a target" in told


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


def test_sections_run_from_what_changes_least_to_what_changes_most():
    package = {
        "timeframes": [{"timeframe": name} for name in ("M15", "D1", "H1")],
        "levels": ["today", "yesterday"],
        "calendar": True,
    }
    window = {"start": MONDAY + 2 * DAY + HOUR, "end": MONDAY + 2 * DAY + HOUR + 1800}
    noted = json.dumps({"notes": "# Now\nWait.", "nextTrigger": {"afterMinutes": 20}})
    first, second = prompts(scenario(walk(3), FOREX, options=window, data_package=package), noted)
    assert re.findall(r"^# (.*)", second.user, re.M) == [
        *("D1 candles", "Daily levels", "H1 candles", "Economic calendar", "M15 candles"),
        *("Levels", "Your notes", "Unfinished candles", "Now"),
    ]
    assert second.user.startswith(first.user.partition("# M15")[0])


def test_the_playbooks_own_timeframes_are_shown_and_set_the_default_trigger():
    playbook = {"name": "Dip", "primary_timeframe": "H4", "entry_timeframe": "M5"}
    played = scenario(walk(1)[:12], FOREX, playbooks=[playbook])
    first, *later = prompts(played, *[reply()] * 3)
    assert re.findall(r"# (\w\d+) candles", first.user) == ["H4", "M15", "M5"]
    assert "the next M5 close does" in first.system and len(later) == 2
    assert played.session.package.warm_up_bars > 30 * 240


def test_the_day_so_far_and_its_allowance_do_not_depend_on_the_capital():
    bars = candles(100, 100, "100/100/90/92", 92, 92)
    limits = {"max_daily_trades": 3, "max_daily_loss_pct": 2.5, "max_losing_streak": 2}

    def told(capital, **size):
        said = reply({"type": "BUY", "sl": 93} | size, afterMinutes=2)
        return prompts(scenario(bars, options={"capital": capital}, risk=limits), said)[1].user

    assert told(10_000) == told(30) != told(10_000, lots=0.01)
    assert (
        "# Today\nMon 2024-03-04 00:02 BUY 100.00 to 93.00 by SL, -700 points (-1.00R)\n"
        "Trades left: 2\nLosses in a row left: 1\nLeft to the loss limit: about 1.5%\n"
    ) in told(10_000)
    assert "Left to the loss limit: about 2.5%" in told(10_000, lots=0.01)


def test_a_position_shows_the_rules_that_still_manage_it():
    targets = [{"price": price, "fraction": 0.3} for price in (102, 106)]
    entry = buy(sl=95, targets=targets, breakEvenAtR=1, playbook="Dip")
    waiting = buy(entry="LIMIT", price=90, sl=85, oco="Edge", trail=2)
    told = prompts(scenario(candles(100, 100, 103, 103)), reply(entry, waiting, afterMinutes=2))
    assert "; playbook Dip; breakEvenAtR 1; targets 0.3 at 106.00\n" in told[1].user
    assert told[1].user.endswith("SL 85.00, TP none; oco edge; trail 2.00")


@pytest.mark.parametrize(
    ("symbol", "costs", "said"),
    [
        ("EURUSD", {"commission_per_lot": 3.5}, "pip is 0.0001. Commission each way is 3.5 USD"),
        ("EURUSD", {"commission_per_lot": 3.5}, "a lot (7 points a trade)."),
        (
            "USDJPY",
            {"commission_per_lot": 3.5},
            "pip is 0.01. Commission each way is 3.5 USD a lot.",
        ),
        ("GOLD", {}, "pip is 0.1. There is no commission."),
        ("XAGUSD", {"commission_bps": 2}, "pip is 0.01. Commission each way is 2 basis points."),
        ("US30", {}, "pip is 1. "),
        ("US30", {"profile": "per-share"}, "a share, at least 0.35 USD, at most 1% of the value."),
    ],
)
def test_the_pip_and_the_commission_are_spelled_out(symbol, costs, said):
    assert said in briefing(session(symbol=symbol, costs=costs), find_preset(symbol).spec)


def test_only_what_the_session_can_use_is_offered():
    def offered(**changes):
        made = session(**changes)
        return briefing(made, FOREX) + reply_schema(made)

    plain = offered()
    assert not re.search(
        r"score|playbook names|\"playbook\"|levels by|indicator as|filter|swing", plain
    )
    assert "SELL" in plain and "SELL" not in offered(account={"kind": "cash"})
    assert '"playbook"' in offered(playbooks=[{"name": "One"}, {"name": "Other"}])
    assert offered(rank={}).count("score") == 3
    assert "score" not in offered(rank={"by": "screen_rank"}, screen={})
    assert "spread over 0 points" in offered(filter={"max_spread_points": 0})


def test_the_schema_is_strict_within_anthropics_limits_and_has_a_short_wait():
    text = reply_schema(session(playbooks=[{"name": "One"}, {"name": "Other"}], rank={}))
    objects = []
    json.loads(text, object_hook=lambda node: objects.append(node) or node)
    shapes = [[*node["properties"]] for node in objects if node.get("type") == "object"]
    assert shapes == [node["required"] for node in objects if node.get("type") == "object"]
    assert text.count("anyOf") <= 16 and ["when", "onTradeEvent"] in shapes


def test_the_filter_takes_a_runs_parameters():
    tunable = session(
        parameters=[{"name": "least", "type": "int", "default": 25}],
        filter={"when": ["H1 ADX(14) > {least}"]},
    )
    assert "- H1 ADX(14) > 30" in briefing(tunable.with_parameters({"least": 30}), FOREX)


def test_a_challenge_is_stated_with_where_the_account_stands():
    rules = {"profit_target_pct": 8, "max_total_loss_pct": 10, "trailing": True}
    played = scenario(candles(100, 100, 97, 97), challenge=rules)
    told = prompts(played, reply(buy(sl=95, lots=20), afterMinutes=2))[1]
    assert "Profit target: 8%. It fails at 10% below the highest equity." in told.system
    assert "result -0.6%, 9.4% left to the total loss limit, days with a trade 1" in told.user
