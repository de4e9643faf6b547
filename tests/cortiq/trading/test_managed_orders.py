"""Break-even, trailing stops, targets, OCO groups and exit conditions."""

import pytest

from tests.builders import PLAIN, booked, buy, candles, play, reply, scenario, sell

HALF_AT_103 = [{"price": 103, "fraction": 0.5}]


def holding(orders, *bars, spread=0, **session):
    """The orders are given on a flat bar at 100, and then the bars are played."""
    played = scenario(candles(100, 100, *bars, spread=spread), **session)
    return play(played, reply(*orders if isinstance(orders, list) else [orders], afterMinutes=60))


def test_a_trailing_stop_counts_from_the_next_bar():
    replay = holding(buy(sl=95, trail=5), "100/110/99/101", "101/102/100/101")
    assert booked(replay) == [(100, 101, "SL")]


def test_a_stop_moves_to_break_even_after_the_bar_that_earns_it():
    replay = holding(buy(sl=95, breakEvenAtR=1), "100/105/99/104", "104/104/99/100")
    assert booked(replay) == [(100, 100, "SL")]
    assert replay.portfolio.trades[0].close_time == replay.scenario.bars.time[3]


def test_one_bar_can_reach_a_target_and_the_tp():
    replay = holding(buy(sl=95, tp=110, targets=HALF_AT_103), "100/111/99/108")
    assert booked(replay) == [(100, 103, "TP"), (100, 110, "TP")]
    assert [trade.steps for trade in replay.portfolio.trades] == [50, 50]


def test_of_two_orders_in_a_group_the_nearest_to_the_open_fills_and_is_ambiguous():
    orders = [
        sell(entry="STOP", price=97, sl=110, oco="break"),
        buy(entry="STOP", price=101, sl=90, oco="Break"),
    ]
    replay = holding(orders, "100/102/96/99", risk={"max_open_positions": 1})
    assert booked(replay) == [(101, 99, "END")]
    assert replay.simulator.ambiguous_fills == 1
    assert [event.kind for event in replay.portfolio.events][2:4] == ["filled", "cancelled"]


@pytest.mark.parametrize(
    ("order", "bars", "exit"),
    [
        (buy(sl=95, breakEvenAtR=1), ["100/104.99/99/104", "104/104/94/94"], 95),
        (buy(sl=95, trail=7), ["100/101/99/100", "100/100/90/90"], 95),
        (buy(sl=95, trail=3), ["100/108/99/107", "107/107/106/106", "106/106/90/90"], 105),
        (buy(sl=95, trail=3, breakEvenAtR=2), ["100/109/99/107", "107/107/90/90"], 95),
        (buy(sl=95, trail=3, breakEvenAtR=2), ["100/110/99/108", "108/108/90/90"], 107),
        (buy(sl=95, trail=20, breakEvenAtR=1), ["100/110/99/108", "108/108/90/90"], 100),
        (sell(sl=105, trail=3), ["100/101/92/93", "93/110/93/110"], 95),
        (sell(sl=105, breakEvenAtR=1), ["100/101/95/96", "96/110/96/110"], 100),
        # Filled in the range: the high may have come first, so only the close counts.
        (buy(entry="LIMIT", price=99, sl=90, trail=3), ["100/109/98/99", "99/99/80/80"], 96),
        # Filled through a gap: 1 R is from the fill, 104, and not from the order's price.
        (buy(entry="STOP", price=101, sl=99, breakEvenAtR=1), ["104/108/104/108", 98], 98),
    ],
)
def test_a_managed_stop_only_tightens_and_only_when_its_rule_is_met(order, bars, exit):
    assert booked(holding(order, *bars))[0][1:] == (exit, "SL")


def test_a_shorts_best_quote_is_the_ask():
    replay = holding(sell(sl=105, trail=3), "100/101/92/93", "93/110/93/110", spread=50)
    assert booked(replay) == [(100, 95.5, "SL")]


@pytest.mark.parametrize(
    ("targets", "lots", "bars", "parts"),
    [
        ([(103, 0.5)], 1, ["100/104/94/100"], [(100, 95, "SL")]),
        ([(103, 0.5)], 1, [106], [(50, 106, "TP"), (50, 106, "END")]),
        ([(103, 0.5)], 1, ["100/104/100/104"] * 2, [(50, 103, "TP"), (50, 104, "END")]),
        ([(103, 0.5)], 0.01, ["100/104/100/104"], [(1, 103, "TP")]),
        ([(112, 0.5)], 1, ["100/115/100/115"], [(100, 110, "TP")]),
        (
            [(105, 0.333), (103, 0.333)],
            1,
            ["100/106/100/106"],
            [(33, 103, "TP"), (33, 105, "TP"), (34, 106, "END")],
        ),
    ],
)
def test_each_target_closes_its_share_of_the_original_size_once(targets, lots, bars, parts):
    targets = [{"price": price, "fraction": fraction} for price, fraction in targets]
    trades = holding(buy(sl=95, tp=110, lots=lots, targets=targets), *bars).portfolio.trades
    assert [(t.steps, PLAIN.price(t.close_price), t.reason) for t in trades] == parts


@pytest.mark.parametrize(
    ("order", "reason"),
    [
        (buy(sl=95, targets=[{"price": 99, "fraction": 0.5}]), "target is on the wrong side"),
        (buy(sl=95, targets=[{"price": 103, "fraction": 50}]), "fraction must be"),
        (buy(breakEvenAtR=1), "needs an SL"),
    ],
)
def test_rules_that_cannot_be_followed_drop_the_entry(order, reason):
    assert reason in holding(order, risk={"allow_no_stop_loss": True}).cycles[0].drop_reason


def test_a_partial_target_and_a_moved_stop_wake_nobody():
    order = buy(sl=95, trail=5, targets=HALF_AT_103)
    bars = candles(100, 100, "100/104/100/104", 104, "104/104/98/98", 98)
    replay = play(scenario(bars), reply(order, onTradeEvent=True))
    assert [cycle.time for cycle in replay.cycles] == bars.time[[1, 5]].tolist()


@pytest.mark.parametrize(
    ("condition", "exit"),
    [
        ("M1 close < 99", (97, "CLOSE")),
        ("M5 close < 99", (96.5, "CLOSE")),
        ("at 00:04", (96, "CLOSE")),
        # It held at the open of the entry's own bar, which does not count.
        ("M1 close >= 100", (98, "CLOSE")),
        ("M1 close < 95.5", (96.5, "END")),
    ],
)
def test_exit_when_closes_at_the_open_after_its_candle(condition, exit):
    replay = holding(buy(sl=90, exitWhen=[condition]), 98, 97, 96, 96.5)
    assert booked(replay) == [(100, *exit)]


def test_the_sl_at_the_open_comes_before_exit_when():
    assert booked(holding(buy(sl=95, exitWhen=["M1 close < 99"]), 98, 94)) == [(100, 94, "SL")]
