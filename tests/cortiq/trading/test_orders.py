import pytest

from tests.builders import PLAIN, booked, buy, candles, play, reply, scenario, sell


def step(*actions):
    return reply(*actions, afterMinutes=1)


def dropped(replay):
    return [cycle.drop_reason for cycle in replay.cycles if cycle.drop_reason]


@pytest.mark.parametrize(
    ("order", "reason"),
    [
        (buy(sl=100), "SL is on the wrong side"),
        (buy(sl=90, tp=100.10), "TP is on the wrong side"),
        (sell(sl=100.10), "SL is on the wrong side"),
        (sell(sl=110, tp=100), "TP is on the wrong side"),
        (buy(sl=99.96), "stops level"),
        (buy(entry="LIMIT", price=100.10, sl=90), "already reached"),
        (buy(entry="STOP", price=100.10, sl=90), "already reached"),
        (sell(entry="LIMIT", price=100, sl=110), "already reached"),
        (buy(entry="LIMIT", sl=90), "needs a price"),
        (buy(entry="LIMIT", price=95, sl=96), "SL is on the wrong side"),
        (buy(), "[Risk] An entry needs a stop loss"),
        (buy(sl=90, lots=10), "[Risk] These lots risk more than 1%"),
        (buy(sl=90, lots=0.001), "[Risk] The size is under"),
    ],
)
def test_an_entry_that_a_broker_would_refuse_is_dropped_with_its_reason(order, reason):
    bars = candles(100, 100, spread=10)
    replay = play(scenario(bars, PLAIN.replace(stops_level=5)), step(order))
    assert reason in replay.cycles[0].drop_reason
    assert replay.cycles[0].outcome == "IntendedNotOpened"
    assert not replay.portfolio.trades


def test_the_size_risks_the_share_of_the_balance_between_fill_and_slipped_sl():
    bars = candles(100, 100, spread=50)
    replay = play(scenario(bars, costs={"slippage_points": 50}), step(buy(sl=98, lots=None)))
    assert PLAIN.lots(replay.portfolio.trades[0].steps) == 28.57


def test_an_entry_without_an_sl_falls_back_to_the_minimum_lot_where_allowed():
    allowed = scenario(candles(100, 100), risk={"allow_no_stop_loss": True})
    assert play(allowed, step(buy(lots=None))).portfolio.trades[0].steps == 1


def test_the_spread_is_at_least_the_symbols_typical_one():
    narrow, wide = (candles(100, 100, spread=spread) for spread in (5, 40))
    spec = PLAIN.replace(spread=20)
    assert booked(play(scenario(narrow, spec), step(buy(sl=90)))) == [(100.20, 100, "END")]
    assert booked(play(scenario(wide, spec), step(buy(sl=90)))) == [(100.40, 100, "END")]


@pytest.mark.parametrize(
    ("order", "last", "expected"),
    [
        (buy(sl=95), "100/100/94/94", (100.10, 94.90, "SL")),
        (buy(sl=95, tp=105), "100/106/100/106", (100.10, 105, "TP")),
        (buy(entry="LIMIT", price=99, sl=90), "100/100/98/99", (99, 98.90, "END")),
        (sell(entry="STOP", price=99, sl=110), "100/100/98/99", (98.90, 99.10, "END")),
    ],
)
def test_slippage_worsens_every_fill_but_limit_entries_and_tp(order, last, expected):
    slipping = scenario(candles(100, 100, last), costs={"slippage_points": 10})
    assert booked(play(slipping, step(order))) == [expected]


def test_prices_snap_to_the_nearest_tick():
    quarters = PLAIN.replace(tick_size=0.25, tick_value=0.25)
    replay = play(scenario(candles(100, "100/100/90/90"), quarters), step(buy(sl=95.13)))
    assert booked(replay) == [(100, 95.25, "SL")]


def test_an_order_expires_before_the_bar_that_would_fill_it():
    order = buy(entry="LIMIT", price=99, sl=90, expiresInMinutes=2)
    replay = play(scenario(candles(100, 100, 100, "100/100/98/98")), step(order))
    assert [event.kind for event in replay.portfolio.events] == ["placed", "expired"]


@pytest.mark.parametrize(
    ("lots", "fraction", "parts"),
    [(1, 0.333, [33, 67]), (0.01, 0.5, [1]), (0.03, 0.2, [3]), (1, 1, [100])],
)
def test_a_partial_close_rounds_down_and_leaves_no_part_under_the_minimum(lots, fraction, parts):
    close = {"type": "CLOSE", "fraction": fraction}
    replay = play(scenario(candles(100, 100, 102, 104)), step(buy(sl=90, lots=lots)), step(close))
    assert [trade.steps for trade in replay.portfolio.trades] == parts


def test_a_moved_stop_acts_on_the_bar_it_was_moved_on():
    bars = candles(100, 100, "103/103/100/100")
    replay = play(scenario(bars), step(buy(sl=90)), step({"type": "MOVE_SL", "sl": 101}))
    assert booked(replay) == [(100, 101, "SL")]
    assert [cycle.outcome for cycle in replay.cycles] == ["Opened", "Managed"]


def test_the_levels_of_a_named_pending_order_can_be_moved():
    order = buy(entry="STOP", price=102, sl=90)
    move = {"type": "MOVE_SL", "sl": 101, "ticket": 1}
    bars = candles(100, 100, 100, 102, "102/102/100/100")
    assert booked(play(scenario(bars), step(order), step(move))) == [(102, 101, "SL")]


def test_a_null_ticket_needs_exactly_one_position():
    close = {"type": "CLOSE"}
    replay = play(
        scenario(candles(*[100] * 4)), step(close), step(buy(sl=90), buy(sl=91)), step(close)
    )
    assert [cycle.outcome for cycle in replay.cycles] == ["Error", "Opened", "Error"]
    assert "more than one" in replay.cycles[2].drop_reason


def test_a_position_that_the_open_has_stopped_cannot_be_closed_by_that_cycle():
    close = {"type": "CLOSE", "ticket": 1}
    replay = play(scenario(candles(100, 100, 94)), step(buy(sl=95)), step(close))
    assert booked(replay) == [(100, 94, "SL")]
    assert dropped(replay) == ["There is no open position with ticket 1."]


def test_pending_orders_count_toward_the_open_positions():
    waiting = buy(entry="LIMIT", price=95, sl=90)
    one = scenario(candles(100, 100, 100), risk={"max_open_positions": 1})
    replay = play(one, step(waiting, buy(sl=90)), step({"type": "CANCEL"}, buy(sl=90)))
    assert [cycle.outcome for cycle in replay.cycles] == ["Opened", "Opened"]
    assert dropped(replay) == ["[Risk] Open positions and orders are at their limit of 1."]


@pytest.mark.parametrize(
    ("close", "parts"),
    [
        ({"lots": 0.3}, [30, 70]),
        ({"lots": 1}, [100]),
        ({"lots": 5}, [100]),
        ({"lots": 0.5, "fraction": 0.5}, [50, 50]),
        ({"lots": 1, "fraction": 0.5}, None),
        ({"lots": 0.001}, None),
    ],
)
def test_close_with_lots_closes_that_many(close, parts):
    closing = step({"type": "CLOSE"} | close)
    replay = play(scenario(candles(100, 100, 102, 104)), step(buy(sl=90)), closing)
    assert [trade.steps for trade in replay.portfolio.trades] == (parts or [100])
    assert bool(dropped(replay)) == (parts is None)


@pytest.mark.parametrize("kind", ["MOVE_SL", "MOVE_TP"])
def test_a_move_with_both_levels_moves_both_or_neither(kind):
    def levels(**move):
        moving = step({"type": kind} | move)
        (trade,) = play(
            scenario(candles(*[100] * 3)), step(buy(sl=90, tp=110)), moving
        ).portfolio.trades
        return trade.sl, trade.tp

    assert levels(sl=95, tp=105) == (9500, 10_500)
    assert levels(sl=95, tp=99) == levels(sl=101, tp=105) == (9000, 11_000)


@pytest.mark.parametrize(("price", "filled_at"), [(98, 98), (100, 95), (89, 95)])
def test_a_price_moves_a_named_pending_order_if_it_could_be_placed_there(price, filled_at):
    move = {"type": "MOVE_SL", "ticket": 1, "price": price, "sl": 90}
    bars = candles(100, 100, 100, "100/100/94/96")
    replay = play(scenario(bars), step(buy(entry="LIMIT", price=95, sl=90)), step(move))
    assert booked(replay) == [(filled_at, 96, "END")]
