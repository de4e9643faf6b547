"""Several symbols on one account: their order in a minute, ranking and the screen."""

import random
from dataclasses import replace

import numpy as np
import pytest

from cortiq.analysis.results import results
from cortiq.engine.replay import Replay
from cortiq.engine.trader import FunctionTrader
from cortiq.market.clock import HOUR
from cortiq.prompt.decision import Decision, Trigger
from cortiq.trading.management import Management
from cortiq.trading.orders import Action
from tests.builders import DAY, FOREX, MONDAY, PLAIN, buy, candles, reply, scenario, walk


def several(bars_by_symbol, spec=PLAIN, **session):
    end = max(int(bars.time[-1]) for bars in bars_by_symbol.values()) + 60
    window = {"start": MONDAY, "end": end}
    return [
        scenario(bars, spec, options=window, symbol=symbol, **session)
        for symbol, bars in bars_by_symbol.items()
    ]


def play(scenarios, **replies):
    """Each symbol's replies in order, and then a long wait."""
    left = {symbol: iter(texts) for symbol, texts in replies.items()}

    def answer(request):
        symbol = next(name for name in left if f" {name} " in request.system.partition("\n")[0])
        return next(left[symbol], reply(afterMinutes=1440))

    return Replay(scenarios).run(FunctionTrader(scenarios, answer))


class DiceTrader:
    """Its decisions follow from the symbol, the time and what is held there, and nothing else."""

    def __init__(self, seed):
        self.seed = seed

    def decide(self, view):
        dice = random.Random(f"{self.seed} {view.symbol} {view.time}")
        side, entry = dice.choice((1, -1)), dice.choice(["MARKET", "LIMIT", "STOP"])
        price = view.bid + side * {"MARKET": 0, "LIMIT": -20, "STOP": 20}[entry]
        order = Action(
            "BUY" if side > 0 else "SELL",
            entry,
            price,
            sl=price - side * dice.randint(20, 90),
            tp=price + side * dice.randint(20, 90),
            lots=0.01,
            expires_in_minutes=60,
            management=dice.choice([None, Management(trail=40)]),
        )
        closes = [Action("CLOSE", ticket=held.position.ticket) for held in view.positions[:1]]
        actions = dice.choice([[], [order], [*closes, order], closes])
        return Decision(tuple(actions), Trigger(dice.choice([15, 60]), on_trade_event=side > 0))


@pytest.mark.parametrize("seed", range(8))
def test_with_no_limit_binding_each_symbol_trades_as_it_does_alone(seed):
    dice, bars = random.Random(seed), {}
    for number, symbol in enumerate(["AAA", "BBB", "CCC"]):
        whole = walk(3, seed * 3 + number)
        closed = whole.time % DAY // HOUR == dice.randrange(24)
        missing = np.random.default_rng(seed + number).random(len(whole)) < 0.1 * number
        bars[symbol] = whole[~closed & ~missing][200 * number :]
    hours = dice.choice([None, {"start": "06:00", "end": "19:00", "close_at_end": seed % 2 == 0}])
    spec = FOREX.replace(swap_long=-7)
    scenarios = several(bars, spec, hours=hours, risk={"max_open_positions": 1000})
    scenarios = [replace(each, batch_size=dice.choice([50, 20_000])) for each in scenarios]
    together = Replay(scenarios).run(DiceTrader(seed))

    def trades(replay, symbol):
        own = [trade for trade in replay.portfolio.trades if trade.symbol == symbol]
        return [(t.ticket, t.open_time, t.open_price, t.close_time, t.reason, t.net) for t in own]

    final = 10_000
    for each in scenarios:
        alone, symbol = Replay(each).run(DiceTrader(seed)), each.session.symbol
        assert trades(together, symbol) == trades(alone, symbol) != []
        final += results(alone).metrics.net_profit
    assert results(together).equity.equity[-1] == pytest.approx(final)


def test_drawdown_takes_every_symbol_at_its_worst_and_a_closed_one_at_its_last_close():
    late = MONDAY + 60 * np.array([0, 1, 3])
    bars = {
        "AAA": candles(100, 100, "100/100/96/100", "100/100/99/100"),
        "BBB": candles(100, "100/100/90/93", "93/93/91/93", times=late),
    }
    replay = play(several(bars), AAA=[reply(buy(sl=80))], BBB=[reply(buy(sl=80))])
    assert results(replay).equity.drawdown == [0, 10, 11, 10]


def test_one_symbols_exit_makes_room_for_anothers_entry_in_the_same_minute():
    bars = {"AAA": candles(*[100] * 4), "BBB": candles(*[100] * 4)}
    replay = play(
        several(bars, risk={"max_open_positions": 1}),
        AAA=[reply(afterMinutes=1), reply(buy(sl=90))],
        BBB=[reply(buy(sl=90), afterMinutes=1), reply({"type": "CLOSE"})],
    )
    assert [cycle.outcome for cycle in replay.cycles] == ["Wait", "Opened", "Opened", "Managed"]


def test_stop_out_is_the_accounts_and_closes_the_worst_position_of_any_symbol():
    bars = {"AAA": candles(100, 100, "100/100/96/99"), "BBB": candles(100, 100, "100/100/94/99")}
    spec = PLAIN.replace(volume_max=10_000)
    scenarios = several(bars, spec, risk={"allow_no_stop_loss": True})
    replay = play(scenarios, AAA=[reply(buy(lots=920))], BBB=[reply(buy(lots=920))])
    closed = [(trade.symbol, trade.reason) for trade in replay.portfolio.trades]
    assert closed == [("BBB", "STOP_OUT"), ("AAA", "END")]


@pytest.mark.parametrize(
    ("rank", "scores", "opened"),
    [
        ({"max_new_positions": 1}, [0.2, 0.9, 0.5], "B"),
        ({"max_new_positions": 2}, [0.5, 0.5, 0.9], "CA"),
        ({"max_new_positions": 2}, [None, -1, 0.9], "CB"),
        ({"min_score": 0.5}, [None, 0.5, 0.49], "B"),
        ({}, [0.1, 0.2, 0.3], "CBA"),
        ({"by": "screen_rank", "max_new_positions": 2}, [0.9, 0.5, 0.1], "BC"),
    ],
)
def test_a_minutes_entries_are_admitted_best_first(rank, scores, opened):
    times = MONDAY + 60 * np.arange(-1, 2)
    closes = {"AAA": 100, "BBB": 120, "CCC": 110}
    bars = {symbol: candles(*[close] * 3, times=times) for symbol, close in closes.items()}
    replies = {s: [reply(buy(sl=90, score=x))] for s, x in zip(bars, scores, strict=True)}
    replay = play(several(bars, rank=rank, screen={"by": "M1 close"}), **replies)
    fills = [event.symbol[0] for event in replay.portfolio.events if event.kind == "filled"]
    assert "".join(fills) == opened
    assert all(
        c.drop_reason.startswith("[Rank]") for c in replay.cycles if c.symbol[0] not in opened
    )


def test_an_entry_that_the_broker_drops_leaves_its_place_to_the_next():
    bars = {"AAA": candles(100, 100), "BBB": candles(100, 100)}
    replay = play(
        several(bars, rank={"max_new_positions": 1}),
        AAA=[reply(buy(sl=90, score=0.1))],
        BBB=[reply(buy(sl=110, score=0.9))],
    )
    assert [trade.symbol for trade in replay.portfolio.trades] == ["AAA"]


@pytest.mark.parametrize(("lowest_first", "asked"), [(False, "ABB"), (True, "BAA")])
def test_outside_the_screens_top_a_flat_symbol_waits_for_the_next_day(lowest_first, asked):
    times = MONDAY + HOUR * np.arange(60)
    bars = {
        "AAA": candles(*[110] * 10, *[90] * 50, times=times),
        "BBB": candles(*[100] * 60, times=times),
    }
    screen = {"by": "H1 close", "top": 1, "lowest_first": lowest_first}
    hours = {"start": "08:00", "end": "16:00", "close_at_end": True}
    replay = play(several(bars, screen=screen, hours=hours), AAA=[], BBB=[])
    assert "".join(cycle.symbol[0] for cycle in replay.cycles) == asked
