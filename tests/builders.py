"""Small sessions, candles and replies for tests."""

import json

import numpy as np

from cortiq.engine.replay import Replay
from cortiq.engine.trader import decision_in
from cortiq.market.candles import Candles
from cortiq.market.clock import from_iso
from cortiq.market.generated import forex_minutes, random_walk
from cortiq.market.symbol import SymbolSpec
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from services.store.candle_files import by_month, write_month
from services.store.market import put_symbol

MONDAY = from_iso("2024-03-04T00:00Z")
DAY = 86_400

# A move of 1.00 on one lot is one dollar.
PLAIN = SymbolSpec(digits=2, tick_size=0.01, tick_value=0.01, contract_size=1)
FOREX = SymbolSpec(
    digits=5, tick_size=0.00001, tick_value=1, contract_size=100_000, currency_base="EUR", spread=5
)


def session(**changes):
    fields = {
        "name": "Trial",
        "symbol": "EURUSD",
        "blind": "off",
        "provider": {"kind": "baseline"},
        "playbooks": [{"name": "Range break", "entry": "Enter on a close outside the range."}],
        "data_package": {"timeframes": [{"timeframe": "M15", "candles": 16}]},
    }
    return Session.parse(fields | changes)


def candles(*bars, spec=PLAIN, start=MONDAY, times=None, spread=0):
    """Bars are "open/high/low/close", or one price for a flat bar, a minute apart."""
    rows = [[spec.points(float(price)) for price in str(bar).split("/")] for bar in bars]
    o, h, low, c = zip(*(row * 4 if len(row) == 1 else row for row in rows), strict=True)
    assert all(b <= min(x, y) and a >= max(x, y) for x, a, b, y in zip(o, h, low, c, strict=True))
    times = start + 60 * np.arange(len(rows)) if times is None else times
    return Candles.of(time=times, open=o, high=h, low=low, close=c, spread=[spread] * len(rows))


def walk(days=5, seed=3, start=MONDAY):
    """A random walk for FOREX."""
    return random_walk(forex_minutes(start, start + days * DAY), seed)


def scenario(bars, spec=PLAIN, *, options=None, **session_changes):
    """Over all of the bars. `options` are the scenario's own fields."""
    window = {"start": int(bars.time[0]), "end": int(bars.time[-1]) + 60}
    return Scenario(session(**session_changes), spec, bars, **window | (options or {}))


def reply(*actions, rationale="", **trigger):
    return json.dumps({"rationale": rationale, "actions": actions, "nextTrigger": trigger})


def play(scenario, *replies, max_cycles=None):
    """Give the replies in order, and then wait as long as possible."""
    replay, texts = Replay(scenario, max_cycles), iter(replies)
    while replay.advance():
        text = next(texts, reply(afterMinutes=1440))
        replay.act(decision_in(text, "complete", scenario, replay.due[0].last_close))
    return replay


def store(home, bars, name="EURUSD", spec=FOREX):
    files = [write_month(home, month, part, spec.digits) for month, part in by_month(bars)]
    with home.write() as db:
        put_symbol(db, name, spec, "generated", files)


def buy(**fields):
    return {"type": "BUY", "lots": 1} | fields


def sell(**fields):
    return {"type": "SELL", "lots": 1} | fields


def booked(replay):
    """Each trade's entry price, exit price and reason."""
    price = replay.scenario.spec.price
    return [(price(t.open_price), price(t.close_price), t.reason) for t in replay.portfolio.trades]


def outcome(report):
    """What of a report must not depend on how the run got there."""
    paid = {"model_cost", "net_after_model_cost"}
    cycles = [(c.time, c.outcome, c.actions, c.balance) for c in report.cycles]
    return report.status, report.metrics.model_dump(exclude=paid), report.trades, cycles
