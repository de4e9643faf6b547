"""The evidence for an account that trades several symbols."""

import random

import pytest
from numpy.random import default_rng

from cortiq.analysis.bets import bets_of
from cortiq.analysis.comovement import comovement
from cortiq.analysis.evidence import measure
from cortiq.analysis.futility import FutilityTest
from cortiq.analysis.luck import luck_test
from cortiq.analysis.random_entries import random_entry_results
from cortiq.analysis.what_if import Change, WhatIf
from cortiq.engine.replay import Replay
from cortiq.market.candles import Candles
from cortiq.prompt.decision import Decision, Trigger
from cortiq.trading.orders import Action
from tests.builders import FOREX, scenario, walk

ROOMY = {"max_open_positions": 100, "risk_per_trade_pct": 50}
GOLD = FOREX.replace(digits=2, tick_size=0.01, contract_size=100, currency_base="XAU", spread=40)


def inverted(bars):
    top = 2 * int(bars.open[0])
    prices = {"open": bars.open, "high": bars.low, "low": bars.high, "close": bars.close}
    return Candles.of(time=bars.time, **{name: top - each for name, each in prices.items()})


def traded(markets, seed=1, signs=None, specs=None, sight=0.0, **session):
    """One coin decides for all symbols each half hour, and `signs` turn it for some. With
    `sight`, the trader knows that share of a symbol's coming moves."""
    names = [f"S{number}" for number in range(len(markets))]
    specs = specs or [FOREX] * len(markets)
    sign, toss = dict(zip(names, signs or [1] * len(names), strict=True)), random.Random(seed)
    replay = Replay(
        [
            scenario(bars, spec, symbol=name, risk=ROOMY, **session)
            for name, bars, spec in zip(names, markets, specs, strict=True)
        ]
    )

    def decide(due, coin, sees):
        bar, closes = due.scheduler.bar, due.scenario.bars.close
        side = coin * sign[due.symbol]
        if sees:
            side = 1 if closes[min(bar + 29, len(closes) - 1)] > due.last_close else -1
        sl = due.last_close - side * 150
        entry = Action("BUY" if side > 0 else "SELL", sl=sl, lots=0.1, score=1)
        return Decision((Action("CLOSE"), entry), Trigger(after_minutes=30))

    while replay.advance():
        coin, sees = toss.choice((1, -1)), toss.random() < sight
        replay.act(*(decide(due, coin, sees) for due in replay.due))
    return replay


def p_value(replay):
    return luck_test(replay, bets_of(replay), traders=200, moments=3).p_value


ONE, OTHERS = walk(1, 1), [walk(1, seed) for seed in range(2, 12)]


@pytest.mark.parametrize(
    ("markets", "signs", "times"),
    [
        ([ONE] * 10, None, 10),
        (OTHERS, None, 1),
        ([ONE] * 5 + [OTHERS[0]] * 5, None, 5),
        ([ONE, inverted(ONE)], [1, -1], 2),
        ([ONE, inverted(ONE)], [1, 1], 1),
    ],
    ids=["copies", "unrelated", "two families", "inverted and sold", "inverted and bought"],
)
def test_positions_that_move_together_are_fewer_trades(markets, signs, times):
    replay = traded(markets, signs=signs)
    assert comovement(replay, bets_of(replay)) == pytest.approx(times, rel=0.2)


def test_ten_copies_of_a_symbol_are_the_evidence_of_one(monkeypatch):
    monkeypatch.setattr("cortiq.analysis.luck.MOMENTS", 1000)
    one, ten = (measure(traded([ONE] * count)) for count in (1, 10))
    assert (ten.positions, ten.independent_trades) == (10 * one.positions, one.independent_trades)
    assert ten.luck.p_value == pytest.approx(one.luck.p_value, abs=0.08)
    assert ten.expectancy.low == pytest.approx(one.expectancy.low, rel=0.25)


def test_ten_copies_without_skill_pass_about_one_time_in_twenty():
    runs = (traded([walk(1, seed)[:480]] * 10, seed) for seed in range(40))
    assert sum(p_value(replay) <= 0.05 for replay in runs) <= 5


def test_an_edge_on_unrelated_symbols_is_found():
    assert p_value(traded(OTHERS[:4], sight=0.4)) < 0.01


@pytest.mark.parametrize(
    "rules",
    [
        {"rank": {"min_score": 0.5}},
        {"rank": {"by": "screen_rank"}, "screen": {"by": "M5 close", "top": 2}},
        {"challenge": {"max_total_loss_pct": 90}},
    ],
)
def test_random_entries_are_not_held_to_the_sessions_rules(rules):
    free, ruled = (traded([ONE[:240], OTHERS[0][:240]], **each) for each in ({}, rules))
    nets = [random_entry_results(each, bets_of(each), 3, default_rng(1)) for each in (free, ruled)]
    assert nets[0].any() and (nets[0] == nets[1]).all()


def test_what_if_widens_each_symbols_own_spread():
    replay = traded([ONE, OTHERS[0]], specs=[FOREX, GOLD], sight=1)
    what_if = WhatIf(replay)
    assert what_if.usual_spreads == {"S0": 5, "S1": 40}
    assert what_if.book(Change()).portfolio.trades == replay.portfolio.trades
    doubled = what_if.book(what_if.usual_changes()[0]).portfolio.trades
    assert {(trade.symbol, trade.spread) for trade in doubled} == {("S0", 10), ("S1", 80)}
    limit = what_if.break_even()
    nets = [what_if.result(Change(spread_pct=limit.spread * n // 10)).net_profit for n in (8, 10)]
    assert nets[0] > 0 >= nets[1] and limit.added_spread == f"{limit.spread}%"


def test_a_cycle_cap_within_a_minute_closes_nothing_before_it_opened():
    replay = Replay(
        [scenario(ONE[:60], FOREX, symbol=name, risk=ROOMY) for name in "AB"], max_cycles=1
    )
    while replay.advance():
        replay.act(Decision((Action("BUY", sl=100_000, lots=0.01),), Trigger(after_minutes=30)))
    (trade,) = replay.portfolio.trades
    assert (replay.stop_reason, trade.close_time) == ("max_cycles", trade.open_time)


def test_mirrored_losses_are_no_reason_to_stop_early_until_they_are_enough_trades():
    def futile(minutes):
        markets = [ONE[:minutes], inverted(ONE)[:minutes]]
        replay = traded(markets, signs=[1, -1], costs={"commission_per_lot": 200})
        return FutilityTest(replay.portfolio).futile()

    assert (futile(600), futile(1400)) == (False, True)


def test_gaps_in_any_symbol_count():
    holed = Candles.of(**{k: [*v[:100], *v[160:300]] for k, v in OTHERS[0].columns().items()})
    assert measure(traded([ONE[:300], holed])).missing_minutes == 60


def test_what_if_plays_on_where_other_costs_would_have_failed_the_challenge():
    replay = traded([ONE], sight=1, challenge={"profit_target_pct": 0.5, "max_total_loss_pct": 0.2})
    assert replay.stop_reason == "challenge_passed"
    what_if = WhatIf(replay)
    assert what_if.book(Change()).portfolio.trades == replay.portfolio.trades
    assert what_if.result(Change(commission=500)).entries_lost == 0
