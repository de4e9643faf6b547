"""Each risk limit, on both sides of its rule. On PLAIN, a move of 1.00 on one lot is a dollar."""

import numpy as np
import pytest

from cortiq.market.clock import DAY, HOUR, WEEK, clock
from cortiq.session.money import Risk
from cortiq.trading.orders import DroppedError
from cortiq.trading.risk import Halt, RiskLimits
from tests.builders import MONDAY, PLAIN, buy, candles, play, reply, scenario, sell

BIG = PLAIN.replace(volume_max=10_000)


def step(*actions):
    return reply(*actions, afterMinutes=1)


@pytest.mark.parametrize(
    ("costs", "lots"),
    [
        ({}, 100),
        ({"commission_per_lot": 0.5}, 50),
        ({"slippage_points": 50}, 50),
        ({"commission_min": 10}, 80),
        ({"commission_bps": 50}, 50.12),
    ],
)
def test_a_sized_entry_loses_its_share_at_the_sl_with_all_costs(costs, lots):
    bars = candles(100, "100/100/98/98")
    (trade,) = play(scenario(bars, BIG, costs=costs), step(buy(sl=99, lots=None))).portfolio.trades
    assert BIG.lots(trade.steps) == lots
    assert -10_000 <= trade.net <= -9_990


@pytest.mark.parametrize(("lots", "accepted"), [(50, True), (50.01, False)])
def test_given_lots_may_risk_the_share_with_commission_and_no_more(lots, accepted):
    paying = scenario(candles(100, 100), BIG, costs={"commission_per_lot": 0.5})
    assert bool(play(paying, step(buy(sl=99, lots=lots))).portfolio.trades) == accepted


@pytest.mark.parametrize(
    ("entry", "move", "accepted"),
    [
        (buy(sl=95, lots=10), {"sl": 90}, True),
        (buy(sl=95, lots=10), {"sl": 89.99}, False),
        (sell(sl=105, lots=10), {"sl": 110}, True),
        (sell(sl=105, lots=10), {"sl": 110.01}, False),
        (buy(sl=95, lots=None), {"sl": 94.99}, False),
        (buy(sl=95, lots=None), {"sl": 94, "tp": 110, "type": "MOVE_TP"}, False),
        (buy(lots=50), {"sl": 80}, True),
        (buy(entry="LIMIT", price=95, sl=90, lots=10), {"sl": 85}, True),
        (buy(entry="LIMIT", price=95, sl=90, lots=10), {"sl": 84.99}, False),
        (buy(entry="LIMIT", price=95, sl=90, lots=20), {"sl": 90, "price": 96}, False),
    ],
)
def test_a_move_may_not_widen_the_loss_beyond_the_share(entry, move, accepted):
    trial = scenario(candles(*[100] * 3), BIG, risk={"allow_no_stop_loss": True})
    replay = play(trial, step(entry), step({"type": "MOVE_SL", "ticket": 1} | move))
    assert replay.cycles[0].outcome == "Opened"
    refused = "[Risk] This move would risk more than 1% of the balance."
    assert replay.cycles[1].drop_reason == (None if accepted else refused)


@pytest.mark.parametrize(
    ("directions", "accepted"),
    [
        (["long"], [True, False]),
        (["short"], [False, True]),
        (["long", "short"], [True, True]),
        (["long", "both"], [True, True]),
    ],
)
def test_an_entry_needs_a_playbook_that_allows_its_side(directions, accepted):
    playbooks = [{"name": side, "direction": side} for side in directions]
    replay = play(scenario(candles(100, 100), playbooks=playbooks), step(buy(sl=95), sell(sl=105)))
    reasons = [verdict.dropped for verdict in replay.cycles[0].results]
    assert [reason is None for reason in reasons] == accepted
    assert all(reason.startswith("[Risk]") for reason in filter(None, reasons))


def hours_of_cycles(results, **limits):
    """An entry every hour that wins (+) or loses (-) 50 on its own bar, or is not made (.)."""
    shapes = {"+": "100/110/100/100", "-": "100/100/90/100", ".": 100}
    rows = [100, *(shapes[result] for result in results)]
    bars = candles(*rows, times=MONDAY + HOUR * np.arange(len(rows)))
    order = buy(sl=95, tp=105, lots=10)
    replies = [step() if result == "." else step(order) for result in results]
    replay = play(scenario(bars, risk=limits), *replies)
    return len(replay.cycles)


@pytest.mark.parametrize(
    ("limits", "results", "cycles"),
    [
        ({"max_losing_streak": 2}, "--++", 2),
        ({"max_losing_streak": 2}, "-+-+", 4),
        ({"max_losing_streak": 2}, "-+--+", 4),
        ({"max_losing_streak": 2}, "-.-+", 3),
        ({"max_daily_loss_pct": 1}, "--++", 2),
        ({"max_daily_loss_pct": 1.01}, "--++", 4),
        ({"max_daily_loss_pct": 1}, "+--+", 4),
        ({"max_weekly_loss_pct": 1}, "--++", 2),
        ({"max_weekly_loss_pct": 1.01}, "--++", 4),
        ({"daily_profit_target_pct": 1}, "++--", 2),
        ({"daily_profit_target_pct": 1.01}, "++--", 4),
        ({"daily_profit_target_pct": 1}, "--++", 4),
        ({"weekly_profit_target_pct": 1}, "++--", 2),
        ({"weekly_profit_target_pct": 1.01}, "++--", 4),
        ({"max_daily_trades": 2}, "+-+-", 2),
        ({"max_daily_trades": 2}, "+..-+", 4),
        # The broker's day ends at 22:00 UTC, after the 21st cycle.
        ({"max_losing_streak": 2}, "." * 20 + "--..", 24),
        ({"max_daily_loss_pct": 1}, "." * 20 + "--..", 24),
        ({"max_weekly_loss_pct": 1}, "." * 20 + "--..", 22),
        ({"max_daily_trades": 2}, "." * 20 + "++..", 24),
    ],
)
def test_a_flat_model_is_not_called_once_a_limit_is_reached(limits, results, cycles):
    assert hours_of_cycles(results, **limits) == cycles


def test_the_days_last_trade_is_still_managed_and_no_further_one_is_taken():
    trial = scenario(candles(*[100] * 6), risk={"max_daily_trades": 1})
    replay = play(trial, step(buy(sl=95)), step(buy(sl=95)), step({"type": "CLOSE"}), step())
    assert [cycle.outcome for cycle in replay.cycles] == ["Opened", "IntendedNotOpened", "Managed"]


@pytest.mark.parametrize(("sl", "next_minute"), [(105, [15]), (95, [])])
def test_a_dropped_entry_does_not_leave_the_model_waiting_for_its_fill(sl, next_minute):
    replay = play(scenario(candles(*[100] * 20)), reply(buy(sl=sl), onTradeEvent=True))
    assert [(cycle.time - MONDAY) // 60 for cycle in replay.cycles[1:]] == next_minute


@pytest.mark.parametrize(
    ("gap_to", "reason", "cycles"), [(90, "account_blown", 1), (90.01, None, 3)]
)
def test_a_flat_account_with_no_money_ends_the_run(gap_to, reason, cycles):
    trial = scenario(candles(100, 100, gap_to, 90, 90), BIG, risk={"risk_per_trade_pct": 50})
    replay = play(trial, reply(buy(sl=99, lots=1000), afterMinutes=2), step(), step())
    assert (replay.stop_reason, len(replay.cycles)) == (reason, cycles)


def limits_of(**limits):
    return RiskLimits(Risk(**limits), clock("UTC"))


def why_dropped(check, *arguments):
    try:
        check(*arguments)
    except DroppedError as error:
        return str(error)
    return None


OPEN_LIMIT = "[Risk] Open positions and orders are at their limit of 3."
DAILY_LIMIT = "[Risk] The day's trades are at their limit of 2."


@pytest.mark.parametrize(
    ("limits", "opened_today", "positions", "pending", "reason"),
    [
        ({}, 0, 2, 0, None),
        ({}, 0, 3, 0, OPEN_LIMIT),
        ({}, 0, 1, 1, None),
        ({}, 0, 2, 1, OPEN_LIMIT),
        ({"max_daily_trades": 2}, 1, 0, 0, None),
        ({"max_daily_trades": 2}, 1, 0, 1, DAILY_LIMIT),
        ({"max_daily_trades": 2}, 2, 0, 0, DAILY_LIMIT),
    ],
)
def test_pending_orders_take_room_as_positions_do(limits, opened_today, positions, pending, reason):
    account = limits_of(**limits)
    for _ in range(opened_today):
        account.opened(MONDAY, 10_000)
    assert why_dropped(account.check_room, MONDAY, 10_000, positions, pending) == reason


@pytest.mark.parametrize(
    ("lots", "loss_a_step", "size"),
    [
        (0.1, 0.01, 10),
        (0.09, 0.01, "[Risk] The size is under the symbol's minimum."),
        (5, 0.01, 500),
        (5.01, 0.01, "[Risk] The size is over the symbol's maximum."),
        (1, 1.01, "[Risk] These lots risk more than 1% of the balance."),
        (None, 0.01, 500),
        (None, 10, 10),
        (None, 10.01, "[Risk] The size is under the symbol's minimum."),
        (None, None, 10),
        (2, None, 200),
    ],
)
def test_the_size_stays_within_the_symbols_limits(lots, loss_a_step, size):
    spec, account = PLAIN.replace(volume_min=0.1, volume_max=5), limits_of(allow_no_stop_loss=True)
    entry = spec, lots, loss_a_step and (lambda steps: steps * loss_a_step), 1_000_000
    assert (why_dropped(account.size, *entry) or account.size(*entry)) == size


def test_an_entry_needs_a_stop_loss_by_default():
    reason = why_dropped(limits_of().size, PLAIN, 1, None, 1_000_000)
    assert reason == "[Risk] An entry needs a stop loss."


@pytest.mark.parametrize(("loss_after", "accepted"), [(200, True), (200.01, False)])
def test_a_move_may_keep_a_loss_that_is_already_beyond_the_share(loss_after, accepted):
    assert (why_dropped(limits_of().check_move, 200, loss_after, 1_000_000) is None) == accepted


SUNDAY = MONDAY + 6 * DAY
DAILY, WEEKLY = {"max_daily_loss_pct": 1}, {"max_weekly_loss_pct": 1}
STREAK = {"max_losing_streak": 2}
# The limits; each trade's seconds after Monday's midnight and its net on 10,000 cents; and by the
# number of the trade that starts it, each halt's end and limit.
HALTS = {
    "a day's first close": (DAILY, [(0, -100)], {0: (MONDAY + DAY, "daily loss limit")}),
    "a cent short of it": (DAILY, [(0, -99)], {}),
    "a week's loss": (WEEKLY, [(0, -50), (DAY, -50)], {1: (SUNDAY, "weekly loss limit")}),
    "a day's target": (
        {"daily_profit_target_pct": 1},
        [(0, 100)],
        {0: (MONDAY + DAY, "daily profit target")},
    ),
    "a week's target": (
        {"weekly_profit_target_pct": 1},
        [(0, 100)],
        {0: (SUNDAY, "weekly profit target")},
    ),
    "midnight starts a new day": (DAILY, [(0, -50), (DAY, -50)], {}),
    "and a new week": (WEEKLY, [(0, -50), (WEEK - DAY, -50)], {}),
    "a halt starts once": (DAILY, [(0, -100), (60, -100)], {0: (MONDAY + DAY, "daily loss limit")}),
    "a longer halt follows a shorter": (
        DAILY | {"max_weekly_loss_pct": 2},
        [(0, -100), (60, -100)],
        {0: (MONDAY + DAY, "daily loss limit"), 1: (SUNDAY, "weekly loss limit")},
    ),
    "two losses": (STREAK, [(0, -1), (60, -1)], {1: (MONDAY + DAY, "losing streak limit")}),
    "breaking even ends a streak": (STREAK, [(0, -1), (60, 0), (120, -1)], {}),
}


@pytest.mark.parametrize(("limits", "trades", "halts"), HALTS.values(), ids=HALTS)
def test_which_close_starts_a_halt_and_until_when(limits, trades, halts):
    account, balance = limits_of(**limits), 10_000
    for number, (seconds, net) in enumerate(trades):
        balance += net
        assert account.closed(MONDAY + seconds, balance, net) == (number in halts)
    assert account.halts == [
        Halt(MONDAY + trades[number][0], end, f"the {limit} was reached")
        for number, (end, limit) in halts.items()
    ]
