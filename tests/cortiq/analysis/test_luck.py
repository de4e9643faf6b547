import random

import pytest
from numpy.random import default_rng

from cortiq.analysis.bets import bets_of, stakes_if_chasing
from cortiq.analysis.comovement import comovement
from cortiq.analysis.copied_rules import Entry, copied
from cortiq.analysis.inference import (
    Returns,
    best_of,
    deflate,
    detectable_win_rate,
    expectancy_interval,
)
from cortiq.analysis.luck import luck_test
from cortiq.analysis.random_entries import NO_LIMIT, _Booker, random_entry_results, snatched_gains
from cortiq.analysis.what_if import Change, WhatIf
from cortiq.market.conditions import read_condition
from cortiq.trading.management import Management, Target
from tests import traders
from tests.builders import FOREX, PLAIN, booked, buy, candles, play, reply, scenario, walk


def traded(habit, seed, days=3):
    return traders.trade(scenario(walk(days, seed), FOREX), habit, random.Random(seed))


def p_value(replay):
    return luck_test(replay, bets_of(replay), traders=200, moments=6).p_value


def interval(replay):
    bets = bets_of(replay)
    margin = luck_test(replay, bets, traders=200, moments=6).margin
    return expectancy_interval(bets, margin, comovement(replay, bets))


def test_traders_without_skill_pass_about_one_time_in_twenty():
    passed = [
        p_value(traded(habit, seed)) <= 0.05
        for seed, habit in enumerate(traders.WITHOUT_SKILL * 24)
    ]
    assert 4 <= sum(passed) <= 26


def test_managed_orders_without_skill_pass_about_one_time_in_twenty():
    habits = enumerate(traders.WITH_MANAGED_ORDERS * 8)
    assert sum(p_value(traded(habit, seed, days=2)) <= 0.05 for seed, habit in habits) <= 6


@pytest.mark.parametrize("habit", [*traders.WITH_MANAGED_ORDERS[:4], traders.straddles])
def test_a_random_entry_at_a_bets_own_moment_is_managed_as_the_bet_was(habit):
    replay = traded(habit, 1, days=1)
    bets, booker = bets_of(replay), _Booker(replay.scenario, snatching=False)
    assert len(bets) > 5 and not any(part.chosen for bet in bets for part in bet.parts)
    assert [booker.book(b, b.side, b.bar, NO_LIMIT) for b in bets] == [b.net for b in bets]


@pytest.mark.parametrize(
    ("own", "same_side", "other_side"),
    [
        ("M5 close < 99", "M5 close < 199", "M5 close > 201"),
        ("M5 low <= yesterday low", "M5 low <= yesterday low", "M5 high >= yesterday high"),
        ("H1 RSI(14) > 70", "H1 RSI(14) > 70", "H1 RSI(14) < 30"),
        ("H1 ADX(14) < 20", "H1 ADX(14) < 20", "H1 ADX(14) < 20"),
        ("H1 ADX(9) +DI < 20", "H1 ADX(9) +DI < 20", "H1 ADX(9) -DI < 20"),
        ("at 11:00", "at 11:00", "at 11:00"),
    ],
)
def test_exits_move_along_with_the_entry_and_turn_with_its_side(own, same_side, other_side):
    rules = Management(targets=(Target(10_300, 0.5),), exit_when=(read_condition(own),))
    copies = [
        copied(rules, Entry(1, 10_000, 10_000), Entry(side, 20_000, 20_000), PLAIN)
        for side in (1, -1)
    ]
    assert [str(copy.exit_when[0]) for copy in copies] == [same_side, other_side]
    assert [copy.targets for copy in copies] == [((20_300, 0.5),), ((19_700, 0.5),)]


def test_random_entries_never_pay_a_spread_that_the_filter_bars():
    bars = candles(*[1.1] * 120, spec=FOREX, spread=5)
    bars.spread[5:] = 50
    replay = play(
        scenario(bars, FOREX, filter={"max_spread_points": 5}), reply(buy(sl=1.099, lots=0.1))
    )
    assert random_entry_results(replay, bets_of(replay), 30, default_rng(1))[0, :, 0].min() == -0.5


@pytest.mark.parametrize("habit", traders.WITH_MANAGED_ORDERS)
def test_what_if_keeps_the_managed_orders(habit):
    replay = traded(habit, 1, days=1)
    assert booked(WhatIf(replay).book(Change())) == booked(replay)


def test_a_planted_edge_is_found():
    runs = [traded(traders.sees_ahead(0.75), seed) for seed in range(10)]
    assert sum(p_value(replay) <= 0.05 for replay in runs) >= 9
    assert sum(interval(replay).low > 0 for replay in runs) > 5


def test_random_traders_give_way_on_their_stops_as_the_run_does():
    runs = [traded(traders.widens_its_stop, seed) for seed in range(30)]
    assert sum(p_value(replay) <= 0.05 for replay in runs) <= 3


@pytest.mark.parametrize(
    ("moves", "widened", "stopped"),
    [((), 1, True), ((80,), 2, True), ((80, 95), 2, False), ((95,), 1, False), ((60,), 4, False)],
)
def test_a_bet_knows_its_widest_stop_and_whether_it_ended_there(moves, widened, stopped):
    moved = [reply({"type": "MOVE_SL", "sl": sl}, afterMinutes=1) for sl in moves]
    bars = candles(100, 100, 100, 100, "100/100/75/75")
    (bet,) = bets_of(play(scenario(bars), reply(buy(sl=90), afterMinutes=1), *moved))
    assert (bet.stop, bet.widened, bet.stopped) == (1000, widened, stopped)


@pytest.mark.parametrize(
    ("habit", "snatches"),
    [(traders.snatches_profits, True), (traders.sees_ahead(0.95), False), (traders.trails, False)],
)
def test_gains_taken_by_hand_are_targets_only_where_losses_are_sat_on(habit, snatches):
    assert bool(snatched_gains(bets_of(traded(habit, 1)))) == snatches


@pytest.mark.parametrize(
    ("habit", "chases"), [(traders.doubles_after_a_loss, True), (traders.brackets, False)]
)
def test_raising_the_stake_after_a_loss_is_noticed(habit, chases):
    assert (stakes_if_chasing(bets_of(traded(habit, 1))) is not None) == chases


def test_winning_back_each_loss_at_a_higher_stake_is_no_skill():
    def alternates(replay, _):
        """Loses and wins by turns, with ten times the stake after a loss."""
        (*closes, entry), minutes = traders.sees_ahead(1)(replay, random.Random(0))
        if len(replay.cycles) % 2:
            return [*closes, entry], minutes
        return [
            *closes,
            traders.order(replay, -1 if entry.type == "BUY" else 1, 500, lots=0.01),
        ], minutes

    replay = traded(alternates, 1)
    assert luck_test(replay, bets_of(replay)).net > 0 and p_value(replay) > 0.05


def test_a_loss_that_has_not_come_yet_is_inside_the_interval():
    runs = [traded(traders.tiny_targets, seed, days=1) for seed in range(40)]
    unbeaten = [run for run in runs if min(trade.net for trade in run.portfolio.trades) > 0]
    assert len(unbeaten) >= 3
    assert all(interval(replay).low < 0 for replay in unbeaten)


def test_a_strong_edge_passes_as_the_best_of_a_thousand_tries():
    assert best_of(p_value(traded(traders.sees_ahead(0.95), 1)), 1000) < 0.05


def test_a_p_value_beyond_the_count_is_what_a_larger_field_finds():
    replay = traded(traders.sees_ahead(0.72), 4)
    few, many = (luck_test(replay, bets_of(replay), size, moments=6) for size in (1000, 100_000))
    assert few.as_good == 0 < many.as_good
    assert many.p_value / 2 < few.p_value < many.p_value * 2


@pytest.mark.parametrize(
    ("trades", "tries", "win_rate"),
    [(0, 1, None), (6, 1, None), (30, 1, 72.7), (60, 1, 66.1), (60, 10, 72.0), (619, 1, 55.0)],
)
def test_the_win_rate_that_so_many_trades_can_detect(trades, tries, win_rate):
    assert detectable_win_rate(trades, tries) == win_rate


def test_more_tries_deflate_the_sharpe_ratio():
    month = Returns(days=21, days_per_year=252, sharpe=0.33, skew=0, kurtosis=3)
    alone, best_of_ten = deflate(month, 1), deflate(month, 10)
    assert alone.deflated == alone.sharpe > 5
    assert best_of_ten.from_luck == pytest.approx(5.6, abs=0.1) and best_of_ten.deflated < 0


def test_what_if_books_the_same_decisions_under_other_conditions():
    bars = candles(100, 100, 101, 102, "102/111/89/102", 102)
    what_if = WhatIf(play(scenario(bars), reply(buy(sl=90, tp=110), afterMinutes=99)))
    changes = {
        Change(): -10,
        Change(spread=50): -10.5,
        Change(slippage=10): -10.2,
        Change(commission=1): -12,
        Change(delay=2): -12,
        Change(optimistic=True): 10,
    }
    assert {change: what_if.result(change).net_profit for change in changes} == changes


def test_the_profit_is_gone_at_the_break_even_spread():
    what_if = WhatIf(traded(traders.sees_ahead(0.8), 1))
    spread = what_if.break_even().spread
    nets = [
        what_if.result(Change(spread=points)).net_profit for points in (spread * 8 // 10, spread)
    ]
    assert nets[0] > 0 >= nets[1]
