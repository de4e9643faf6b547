import random

import pytest

from cortiq.analysis.exits import Exit, ExitGrid, OtherExits
from cortiq.engine.fixed import FixedDecision, book_fixed
from cortiq.engine.replay import Replay
from cortiq.errors import RefusedError
from cortiq.trading.orders import Action
from tests import traders
from tests.builders import FOREX, MONDAY, buy, candles, play, reply, scenario, sell, walk

COSTS = {"commission_per_lot": 3, "slippage_points": 2}
HOURS = {"start": "07:00", "end": "12:00", "timezone": "UTC", "close_at_end": True}
# Up 7, back to the entry, then down to the stop.
FADES = (100, 100, "100/107/100/106", "106/106/101/101", "101/101/99/99", "99/99/89/89", 89)


def played(bars, *orders, later=(), **changes):
    replies = [reply(*actions, afterMinutes=1) for actions in (orders, *later)]
    return play(scenario(candles(*bars), **changes), *replies)


def exits_of(replay, **parts):
    booked = OtherExits(replay).book(Exit(**parts))
    return [(t.close_price / 100, t.reason, t.net / 100) for trades in booked for t in trades]


@pytest.mark.parametrize(
    ("exit", "expected"),
    [
        ({}, (95, "SL", -10)),
        ({"target": 1.4}, (107, "TP", 14)),
        ({"target": 1.41}, (95, "SL", -10)),
        # Half the size at twice the distance, and the other way round.
        ({"stop": 2}, (90, "SL", -10)),
        ({"stop": 0.5, "target": 2}, (105, "TP", 20)),
        ({"stop": 2.5}, (89, "END", -8.8)),
        ({"break_even": 1.4}, (100, "SL", 0)),
        ({"break_even": 1.41}, (95, "SL", -10)),
        ({"trail": 1}, (102, "SL", 4)),
        # A stop that a bar moved counts from the next, so it fills at that one's open.
        ({"trail": 0.1}, (106, "SL", 12)),
        ({"trail": 1, "break_even": 2}, (95, "SL", -10)),
        ({"minutes": 2}, (106, "CLOSE", 12)),
        ({"minutes": 3}, (101, "CLOSE", 2)),
        ({"minutes": 5}, (95, "SL", -10)),
    ],
)
@pytest.mark.parametrize("side", [1, -1])
def test_each_part_of_an_exit(exit, expected, side):
    def mirrored(bar):
        o, h, low, c = ([200 - float(price) for price in str(bar).split("/")] * 4)[:4]
        return f"{o}/{low}/{h}/{c}"

    bars = FADES if side > 0 else map(mirrored, FADES)
    order = (buy if side > 0 else sell)(sl=100 - 5 * side, tp=100 + 20 * side, lots=2)
    price, *rest = expected
    assert exits_of(played(bars, order), **exit) == [(100 + side * (price - 100), *rest)]


@pytest.mark.parametrize(
    ("bar", "expected"),
    [("100/104/98/98.5", (98.5, "END")), ("100/104/98/103.5", (103, "TP"))],
)
def test_a_limit_orders_own_bar_wins_only_if_it_closes_there(bar, expected):
    replay = played((100, bar), buy(entry="LIMIT", price=99, sl=95, tp=120))
    assert exits_of(replay, target=1)[0][:2] == expected


def test_a_bar_that_reaches_both_levels_is_a_loss():
    replay = played((100, 100, "100/106/94/100"), buy(sl=90, tp=120))
    assert exits_of(replay, stop=0.5, target=1) == [(95, "SL", -10)]


def test_a_position_with_no_stop_keeps_its_result_unless_only_time_changes():
    replay = played(FADES, buy(), risk={"allow_no_stop_loss": True})
    by_target, by_time = OtherExits(replay).results([Exit(target=1), Exit(minutes=2)])
    assert (by_target.net_profit, by_target.gain, by_target.unchanged) == (-11, 0, 1)
    assert (by_time.net_profit, by_time.gain, by_time.unchanged) == (6, 17, 0)


def test_no_exit_reads_past_where_the_run_stopped():
    bars = candles(100, 100, 101, 102, 130)
    replay = play(
        scenario(bars),
        reply(buy(sl=95, tp=140), afterMinutes=1),
        reply(afterMinutes=1),
        max_cycles=2,
    )
    assert exits_of(replay, target=2) == [(101, "END", 1)]


@pytest.mark.parametrize("habit", [traders.brackets, traders.waits_with_limits, traders.straddles])
@pytest.mark.parametrize("changes", [{}, {"hours": HOURS}])
def test_positions_that_were_left_alone_are_booked_as_they_were(habit, changes):
    spec = FOREX.replace(swap_long=-7, swap_short=-3)
    replay = traders.trade(scenario(walk(3), spec, costs=COSTS, **changes), habit, random.Random(1))
    again = OtherExits(replay)

    def facts(trades):
        return sorted((t.order, t.close_time, t.close_price, t.net) for t in trades)

    assert len(replay.portfolio.trades) > 5
    assert facts(t for parts in again.book(Exit()) for t in parts) == facts(replay.portfolio.trades)
    assert (again.attribution().management, again.attribution().management_p_value) == (0, 1)


@pytest.mark.parametrize(
    ("later", "entries", "management"),
    [
        ([], -10, 0),
        ([[], [{"type": "CLOSE"}]], -10, 22),
        ([[], [{"type": "CLOSE", "fraction": 0.5}]], -10, 11),
        ([[], [{"type": "MOVE_SL", "sl": 102}]], -10, 14),
        ([[{"type": "MOVE_SL", "sl": 92}]], -10, -6),
    ],
)
def test_the_result_is_split_into_entries_management_and_costs(later, entries, management):
    order = buy(sl=95, tp=120, lots=2)
    split = OtherExits(played(FADES, order, later=later, costs=COSTS)).attribution()
    # Two lots pay two commissions of 3 and slip twice by 0.02.
    assert (split.entries, split.management, split.costs) == (entries, management, -12.08)


def test_a_position_with_no_target_is_left_alone_no_longer_than_the_run_held_any():
    replay = played(FADES, buy(sl=95), later=[[], [{"type": "CLOSE"}]])
    assert exits_of(replay) == [(106, "CLOSE", 6)]


def test_each_symbol_is_booked_on_its_own_candles():
    rising = scenario(candles(50, 50, 52, 56, 50, 50, 50), symbol="OTHER")
    orders = [
        FixedDecision(MONDAY + 60, "EURUSD", [Action("BUY", sl=9500, lots=1)]),
        FixedDecision(MONDAY + 60, "OTHER", [Action("BUY", sl=4800, lots=1)]),
    ]
    replay = book_fixed(Replay([scenario(candles(*FADES)), rising]), orders)
    assert sorted(exits_of(replay, target=1)) == [(52, "TP", 2), (105, "TP", 5)]


def test_a_grid_is_every_combination_once():
    exits = ExitGrid(stop=(2, 1, 1), minutes=(30, 60)).exits()
    assert [(each.stop, each.minutes) for each in exits] == [(1, 30), (1, 60), (2, 30), (2, 60)]


@pytest.mark.parametrize(
    "grid",
    [{}, {"stop": [0]}, {"trail": ["wide"]}, {"minutes": [1.5]}, {"minutes": [*range(1, 27)]}],
)
def test_a_grid_that_makes_no_sense_is_refused(grid):
    with pytest.raises(RefusedError):
        ExitGrid.parse(grid)
