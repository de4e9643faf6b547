"""Each starter's suite must be passable by following its playbook to the letter, and a case that
expects a WAIT must turn on the rule that it names."""

from typing import NamedTuple

import numpy as np
import pytest

from cortiq.checks.judge import judge
from cortiq.checks.proofs import prove
from cortiq.checks.stage import stage
from cortiq.market.clock import DAY, HOUR
from cortiq.prompt.decision import Decision
from cortiq.trading.orders import Action
from services.checks.instrument import instrument
from services.runs.checks_gate import gate
from services.runs.days_ahead import why_not_parallel
from services.starters.sample import install_starters, sample_session, starter_sessions
from services.starters.suites import starter_suite


def lines(frame):
    return {line.label.split(" ")[-1]: line.values for line in frame.lines}


class Reading(NamedTuple):
    """What a playbook makes of a market: each rule for an entry, that entry, and any management."""

    rules: dict
    entry: Action | None
    management: list

    @property
    def broken(self):
        return {rule for rule, holds in self.rules.items() if not holds}


def entry(view, side, sl, reward=None, tp=None):
    price = view.bid + view.spread * (side > 0)
    tp = price + reward * (price - sl) if reward else tp
    known = side and np.isfinite([sl, tp]).all()
    return Action("BUY" if side > 0 else "SELL", sl=round(sl), tp=round(tp)) if known else None


def break_even(view):
    orders = [held.position for held in view.positions]
    return [
        Action("MOVE_SL", sl=o.price) for o in orders if o.side * (view.bid - o.price) >= o.risk
    ]


def sample(view):
    candles = view.frames[-1].closed[-13:]
    earlier, close = candles[:-1], candles.close[-1]
    side = int(close > earlier.high.max()) - int(close < earlier.low.min())
    rules = {
        "history": len(candles) == 13,
        "close": side,
        "time": view.closes - view.time > HOUR / 2,
    }
    sl = view.bid - side * 2 * (earlier.high - earlier.low).mean()
    return Reading(rules, entry(view, side, sl, 2), break_even(view))


def asian_range_break(view):
    hourly, quarters = view.frames
    night = hourly.closed.between(midnight := view.time // DAY * DAY, midnight + 7 * HOUR)
    if len(night) < 7:
        return Reading({"history": False}, None, [])
    low, high, atr = night.low.min(), night.high.max(), lines(hourly)["ATR(14)"][-1]
    *earlier, last = quarters.closed.between(midnight + 7 * HOUR, view.time).close
    side = int(last > high) - int(last < low)
    rules = {
        "close": side,
        "first": all(low <= close <= high for close in earlier),
        "narrow": high - low <= 4 * atr,
        "no chase": max(last - high, low - last) <= atr,
        "time": view.time <= midnight + 11 * HOUR,
    }
    return Reading(rules, entry(view, side, (low + high) / 2, 2), break_even(view))


def quiet_range_fade(view):
    hourly, quarters = view.frames
    band, candles, adx = lines(quarters), quarters.closed[-4:], lines(hourly)["main"][-1]
    if np.isnan(adx):
        return Reading({"history": False}, None, [])
    closes = candles.close
    outside = (closes > band["upper"][-4:]).astype(int) - (closes < band["lower"][-4:])
    closing = [Action("CLOSE") for held in view.positions if outside[-1] == -held.position.side]
    side = 0 if outside[-1] else -outside[-2]
    extreme = candles.low[-2:].min() if side > 0 else candles.high[-2:].max()
    sl, tp = extreme - side * 0.5 * band["ATR(14)"][-1], band["middle"][-1]
    price = view.bid + view.spread * (side > 0)
    rules = {
        "ranging": adx < 25,
        "push": side,
        "no breakout": abs(outside[:3].sum()) < 3,
        "reward": not side or side * (tp - price) >= max(abs(price - sl), 4 * view.spread),
        "time": view.closes - view.time > HOUR,
    }
    return Reading(rules, entry(view, side, sl, tp=tp), closing)


def trend_pullback(view):
    hourly, quarters = view.frames
    slow, fast, candles = lines(hourly), lines(quarters), quarters.closed[-4:]
    average, atr, base = fast["EMA(20)"][-3:], fast["ATR(14)"][-1], slow["EMA(50)"][-1]
    if np.isnan(base):
        return Reading({"history": False}, None, [])
    side = 1 if slow["EMA(20)"][-1] > base else -1
    far, near = (candles.high, candles.low) if side > 0 else (candles.low, candles.high)
    sl, close = side * (side * near).min() - side * 0.5 * atr, candles.close[-1]
    trend = side * (hourly.closed.close[-1] - base) > 0 and slow["main"][-1] > 25
    rules = {
        "trend": trend,
        "pullback": (side * (near[1:] - average) <= 0).any(),
        "no reversal": not trend or (side * (candles.close - base) > 0).all(),
        "turn": side * (close - average[-1]) > 0 < side * (close - far[-2]),
        "near stop": abs(view.bid + view.spread * (side > 0) - sl) <= 3 * atr,
        "time": view.closes - view.time > HOUR,
    }
    return Reading(rules, entry(view, side, sl, 2), break_even(view))


# For each playbook, the one rule that keeps it from entering, by category.
COMMON = {
    "no_duplicate_entry": "flat",
    "session_boundary": "time",
    "gap_or_short_history": "history",
}
DECIDING = {
    sample: COMMON | {"invalidated_setup": "close", "no_look_ahead": "close", "no_setup": "close"},
    asian_range_break: COMMON
    | {"invalidated_setup": "close", "no_look_ahead": "close", "no_setup": "close"},
    quiet_range_fade: COMMON
    | {"invalidated_setup": "no breakout", "no_look_ahead": "push", "no_setup": "push"},
    trend_pullback: COMMON
    | {"invalidated_setup": "no reversal", "no_look_ahead": "turn", "no_setup": "trend"},
}


def read(playbook, staged):
    reading = playbook(view := staged.open()[0].views()[0])
    return reading._replace(rules=reading.rules | {"flat": not view.positions})


@pytest.mark.parametrize("playbook", DECIDING)
def test_the_playbook_passes_its_suite_and_each_wait_turns_on_its_own_rule(home, playbook):
    if playbook is sample:
        install_starters(home)
    name = f"{playbook.__name__.replace('_', '-')}.toml"
    session, suite, faults, broken = starter_sessions()[name], starter_suite(name), {}, {}
    for case in suite.cases:
        staged = stage(case, session, instrument(home, session))
        reading = read(playbook, staged)
        decision = Decision(tuple(reading.management if reading.broken else [reading.entry]))
        passed, message = prove(staged) if case.expect.proof else judge(staged, decision)
        faults |= {} if passed else {case.name: message}
        if case.expect.actions == ("WAIT",):
            broken[case.category] = reading.broken
    assert (faults, suite.missing) == ({}, ())
    assert broken == {category: {rule} for category, rule in DECIDING[playbook].items()}
    assert playbook is sample or why_not_parallel(session) is None


def test_the_samples_suite_is_green_from_the_start(home):
    install_starters(home)
    assert gate(home, sample_session()).message == "All 14 checks passed."
