"""Seeded markets, sessions and traders that reach every rule, and both engines' books for them."""

import json
import math
import random
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cortiq.analysis.results import results
from cortiq.engine.replay import Replay
from cortiq.engine.trader import decision_in
from cortiq.market.calendar import CalendarEvent
from cortiq.market.candles import Candles
from cortiq.market.clock import from_iso
from cortiq.market.symbol import SymbolSpec
from cortiq.session.scenario import Scenario
from tests import builders
from tests.calibration.second_desk import SecondDesk
from tests.calibration.second_engine import SecondEngine

# Around the American and the European clock changes, and in an ordinary week.
STARTS = ["2024-03-07T19:00Z", "2024-03-28T05:00Z", "2024-10-31T20:30Z", "2024-06-04T06:00Z"]
SYMBOLS = [
    (110_000, {"digits": 5, "tick_size": 1e-5, "tick_value": 1, "contract_size": 100_000}),
    (200_000, {"digits": 2, "tick_size": 0.01, "tick_value": 1, "contract_size": 100}),
    (450_000, {"digits": 2, "tick_size": 0.25, "tick_value": 1.25, "contract_size": 5}),
    (
        150_000,
        {"digits": 3, "tick_size": 0.001, "tick_value": 0.7, "contract_size": 100_000}
        | {"currency_base": "USD", "currency_profit": "JPY"},
    ),
]
HOURS = [("07:00", "16:00"), ("22:00", "06:00"), ("00:00", "24:00"), ("09:30", "10:15")]
IMPACTS = ["High", "High", "Medium"]


class Case(NamedTuple):
    scenarios: list[Scenario]
    max_cycles: int | None
    seed: int


def some(dice, chance, **options):
    """Each option, by that chance, with one of its values."""
    return {name: dice.choice(values) for name, values in options.items() if dice.random() < chance}


def random_bars(dice, price, tick, count):
    time, rows = from_iso(dice.choice(STARTS)), []
    # Coarse prices make exact touches common.
    unit = tick * dice.choice([1, 5, 5])
    for _ in range(count):
        time += 60 * dice.choices([1, 7, 60, 300, 2900], [70, 15, 10, 4, 0.5])[0]
        price += unit * dice.choices([0, dice.randint(-3, 3), dice.randint(-40, 40)], [7, 2, 1])[0]
        path = [price, *(price + unit * dice.randint(-6, 6) for _ in range(3))]
        price = path[-1]
        rows.append((time, path[0], max(path), min(path), price, tick * dice.choice([0, 1, 2, 5])))
    names = ("time", "open", "high", "low", "close", "spread")
    return Candles.of(**dict(zip(names, zip(*rows, strict=True), strict=True)))


def random_condition(dice, price):
    """`price()` gives a level near the market."""
    if dice.random() < 0.12:
        return f"at {dice.randrange(24):02}:{dice.choice([0, 17, 30]):02}"

    def value():
        if dice.random() < 0.2:
            period = dice.choice(["today", "yesterday", "yesterday", "last week"])
            return f"{period} {dice.choice(['open', 'high', 'low', 'close'])}"
        timeframe = dice.choice(["M1", "M1", "M5", "M5", "M15", "H1", "H4", "D1"])
        return f"{timeframe} {dice.choice(['open', 'high', 'low', 'close', 'close', 'SMA(4)'])}"

    def comparison():
        sides = [value(), dice.choice([value, lambda: f"{price():.8f}"])()]
        dice.shuffle(sides)
        return f" {dice.choice(['>', '<', '>=', '<='])} ".join(sides)

    return " and ".join(comparison() for _ in range(dice.choice([1, 1, 2])))


def random_conditions(dice, price):
    return [random_condition(dice, price) for _ in range(dice.choice([1, 1, 2]))]


def random_session(dice, bars, spec):
    start, end = dice.choice(HOURS)
    hours = {"start": start, "end": end, "close_at_end": dice.random() < 0.5}
    hours["timezone"] = dice.choice(["UTC", "Europe/London", "America/New_York"])
    hours |= some(dice, 0.2, days=[["Monday", "Tuesday", "Thursday", "Friday"]])
    when = random_conditions(dice, lambda: spec.price(int(dice.choice(bars.close))))
    widest = [2 * spec.tick, 4 * spec.tick]
    return builders.session(
        filter=some(dice, 0.2, when=[when], news_minutes=[0, 5, 60], max_spread_points=widest),
        playbooks=[{"name": "Any", "direction": dice.choice(["both"] * 8 + ["long", "short"])}],
        hours=hours if dice.random() < 0.4 else None,
        data_package={"timeframes": [{"timeframe": dice.choice(["M1", "M5", "H1", "H4"])}]},
        account=some(dice, 0.5, leverage=[10, 500, 2000], stop_out_pct=[20, 100])
        | some(dice, 0.05, kind=["cash"]),
        risk=some(dice, 0.6, risk_per_trade_pct=[0.3, 5, 60], allow_no_stop_loss=[True])
        | some(dice, 0.5, max_open_positions=[1, 6])
        | some(
            dice,
            0.15,
            max_daily_trades=[2, 6],
            max_daily_loss_pct=[0.5, 3],
            max_weekly_loss_pct=[2, 8],
            daily_profit_target_pct=[0.5, 2],
            weekly_profit_target_pct=[1, 4],
            max_losing_streak=[1, 3],
        ),
        costs=some(dice, 0.5, slippage_points=[1, 4], commission_per_lot=[3.5, 2.25])
        | some(
            dice,
            0.1,
            spread=["recorded", "none"],
            extra_spread_points=[3],
            swap=[False],
            commission_bps=[0.2],
            commission_min=[1.0],
            commission_max_pct=[0.001],
        ),
    )


def random_case(seed, count=200):
    dice = random.Random(seed)
    price, symbol = dice.choice(SYMBOLS)
    tick = round(symbol["tick_size"] * 10 ** symbol["digits"])
    spec = SymbolSpec(
        **symbol,
        **some(dice, 0.8, swap_long=[-7.3, 1.2], swap_short=[2.5, -4.1], spread=[2 * tick]),
        **some(
            dice,
            0.2,
            stops_level=[5 * tick],
            leverage=[20, 1000],
            volume_min=[0.1],
            volume_step=[0.005],
            volume_max=[2],
            swap_mode=["account_currency", "percent_of_price", "percent_of_open"],
            swap_triple_day=["Friday"],
        ),
    )
    bars = random_bars(dice, price, tick, count)
    news = [
        CalendarEvent(time + 60 * dice.choice([0, 5, -5]), "USD", dice.choice(IMPACTS), "News")
        for time in sorted(dice.sample(bars.time.tolist(), 15))
    ]
    scenario = Scenario(
        random_session(dice, bars, spec),
        spec,
        bars,
        start=int(bars.time[dice.choice([0, 5])]),
        end=int(bars.time[dice.choice([-1, -9])]) + dice.choice([0, 60, 7200]),
        capital=dice.choice([10_000, 10_000, 1_000, 250_000]),
        calendar=sorted(news, key=lambda event: event.time),
        batch_size=dice.choice([1, 7, 20_000]),
    )
    return Case([scenario], dice.choice([None] * 5 + [12]), seed)


def random_account(seed, count=120):
    """Two to four symbols, each with its own spec and missing some of the same minutes."""
    dice, (first,) = random.Random(-seed), random_case(seed, count).scenarios
    rank = some(dice, 0.5, max_new_positions=[1, 2], min_score=[0.5])
    screen = {"by": dice.choice(["M1 close", "M5 high", "H1 SMA(4)"])}
    screen |= some(dice, 0.6, top=[1, 2], lowest_first=[True])
    rules = some(dice, 0.5, rank=[rank], screen=[screen])
    if len(rules) == 2:
        rank |= some(dice, 0.5, by=["screen_rank"])
    session, scenarios = first.session.replace(**rules), []
    for number in range(dice.randint(2, 4)):
        (own,) = random_case(dice.randrange(10**6), count).scenarios
        columns, share = own.bars.columns() | {"time": first.bars.time}, dice.choice([1, 0.9, 0.6])
        kept = [dice.random() < share for _ in range(count)]
        bars = Candles.of(**{name: column[kept] for name, column in columns.items()})
        scenarios.append(replace(first, session=session.on(f"S{number}"), spec=own.spec, bars=bars))
    return Case(scenarios, dice.choice([None] * 5 + [25]), seed)


class RandomTrader:
    """Mostly sensible, sometimes not. It keeps its replies, for the first engine to hear."""

    def __init__(self, seed, spec, scores=False):
        self.dice, self.spec, self.replies = random.Random(seed), spec, []
        self.scores = scores
        self.reach = self.dice.choice([3, 8, 30])

    def __call__(self, engine):
        dice, last = self.dice, engine.previous.close
        actions = [self.action(engine) for _ in range(dice.choice([0, 1, 1, 1, 2, 3]))]
        if dice.random() < 0.2:
            actions += [
                self.entry(last, side, dice.choice(["STOP", "LIMIT"])) | {"oco": "pair"}
                for side in dice.choice([(1, -1), (1, 1, -1, -1)])
            ]
        for action in actions if self.scores else ():
            if action["type"] in ("BUY", "SELL"):
                action |= some(dice, 0.85, score=[0, 0.3, 0.5, 0.5, 0.9])
        trigger = some(
            dice,
            0.35,
            afterMinutes=[1, 3, 2.5, 45, 2000],
            candleClose=["M1", "M5", "M30", "H1", "H4", "D1", "W1"],
            priceAbove=[self.price(self.away(last, 1))],
            priceBelow=[self.price(self.away(last, -1))],
            onTradeEvent=[True],
            when=[self.conditions(last)],
        )
        reply = {"actions": actions, "nextTrigger": trigger} if dice.random() > 0.03 else None
        self.replies.append(json.dumps(reply))
        return reply

    def away(self, points, side):
        return points + side * self.spec.tick * 5 * self.dice.randint(-1, self.reach)

    def price(self, points):
        between_ticks = self.dice.choice([0, 0, 0, 0.3, -0.4]) * self.spec.tick
        return round((points + between_ticks) / self.spec.scale, 8)

    def conditions(self, last):
        return random_conditions(
            self.dice, lambda: self.price(self.away(last, self.dice.choice([1, -1])))
        )

    def action(self, engine):
        dice, last = self.dice, engine.previous.close
        orders = engine.positions + engine.pending
        if orders and dice.random() < 0.4:
            order = dice.choice(orders)
            kind = dice.choice(["CLOSE", "CLOSE", "MOVE_SL", "MOVE_TP", "CANCEL"])
            action = {"type": kind, "ticket": dice.choice([order.ticket] * 4 + [None, 99])}
            if kind == "CLOSE":
                name = dice.choice(["fraction", "fraction", "lots"])
                return action | {name: dice.choice([None, 0.5, 0.33, 0.99, 0.01, 1])}
            return (
                action
                | some(dice, 0.7, sl=[self.price(self.away(last, -order.side))])
                | some(dice, 0.7, tp=[self.price(self.away(last, order.side))])
                | some(dice, 0.3, price=[self.price(self.away(order.price, dice.choice([1, -1])))])
            )
        return self.entry(last, dice.choice([1, -1]), dice.choice(["MARKET", "LIMIT", "STOP"]))

    def entry(self, last, side, entry):
        dice = self.dice
        near = side * self.spec.tick * 5 * dice.randint(0, 3)
        price = last + {"MARKET": 0, "LIMIT": -near, "STOP": near}[entry]
        targets = [
            {"price": self.price(self.away(price, side)), "fraction": share}
            for share in dice.choice(
                [[0.5], [0.33, 0.33], [0.5, 0.5], [0.01], [1], [0.2, 0.3, 0.4]]
            )
        ]
        return (
            {"type": "BUY" if side > 0 else "SELL", "entry": entry, "price": self.price(price)}
            | some(dice, 0.85, sl=[self.price(self.away(price, -side))])
            | some(dice, 0.8, tp=[self.price(self.away(price, side))])
            | some(dice, 0.3, lots=[0.01, 0.29, 1, 7.777], expiresInMinutes=[1, 5, 90])
            | some(
                dice,
                0.25,
                breakEvenAtR=[0.3, 0.5, 1, 2],
                trail=[self.price(self.spec.tick * dice.choice([2, 10, 15, 60]))],
                targets=[targets],
                exitWhen=[self.conditions(last)],
            )
            | some(dice, 0.3 * (entry != "MARKET"), oco=["pair", "other"])
        )


def second_book(case):
    """The second engine's book, and the replies that led to it, by symbol."""
    first, replies = case.scenarios[0], {}
    desk = SecondDesk(first.session.model_dump(), first.capital)
    news = [event.time for event in first.calendar if event.impact == "High"]
    for number, scenario in enumerate(case.scenarios):
        bars, spec = scenario.bars, scenario.spec
        trader = RandomTrader(case.seed + 1000 * number, spec, bool(first.session.rank))
        columns = (bars.time, bars.open, bars.high, bars.low, bars.close, bars.spread)
        SecondEngine(desk, spec.model_dump(), np.column_stack(columns).tolist(), trader, news)
        replies[scenario.session.symbol] = trader.replies
    return desk.run(first.start, first.end, case.max_cycles or math.inf), replies


def first_book(case, replies):
    first = Replay(case.scenarios, case.max_cycles)
    texts = {symbol: iter(each) for symbol, each in replies.items()}

    def decide(due):
        text = next(texts[due.symbol], builders.reply(afterMinutes=1440))
        return decision_in(text, "complete", due.scenario, due.last_close)

    while first.advance():
        first.act(*map(decide, first.due))
    return first


def risk_prefix(reason):
    return reason and (reason.partition("]")[0] if reason.startswith("[") else "broker")


def assert_engines_agree(case, second, replies):
    first = first_book(case, replies)
    report = results(first)
    trades = [
        trade.model_dump()
        | {name: round(getattr(trade, name) * 100) for name in ("gross", "commission", "swap")}
        | {
            name: round(getattr(trade, name) * first.symbols[trade.symbol].scenario.spec.scale)
            for name in ("open_price", "close_price")
        }
        for trade in report.trades
    ]
    for ours, theirs in zip(trades, second.account.trades, strict=False):
        assert {name: ours[name] for name in theirs} == theirs
    for ours, theirs in zip(first.cycles, second.cycles, strict=False):
        expected = theirs["time"], theirs["outcome"], risk_prefix(next(iter(theirs["drops"]), None))
        assert (ours.time, ours.outcome, risk_prefix(ours.drop_reason)) == expected
    assert (len(trades), len(first.cycles)) == (len(second.account.trades), len(second.cycles))
    assert report.metrics.ambiguous_fills == second.ambiguous
    equity = dict(zip(report.equity.time, report.equity.equity, strict=True))
    for time, expected in second.curve:
        assert abs(equity[time] - expected) < 0.00501, f"equity at {time}"
    assert abs(report.metrics.max_drawdown - second.drawdown) < 0.00501
