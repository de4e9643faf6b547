"""Each starter's suite must be passable: a trader who follows its playbook to the letter passes."""

import pytest

from cortiq.checks.judge import judge
from cortiq.checks.proofs import prove
from cortiq.checks.stage import stage
from cortiq.cycle.decision import Action, Decision
from cortiq.market.clock import DAY, HOUR
from services.backtests.ahead import why_not_parallel
from services.checks.gate import gate
from services.checks.instrument import instrument
from services.checks.starters import starter_suite
from services.sample import install_starters, sample_session, starter_sessions


def lines(frame):
    return {line.label.split(" ")[-1]: line.values for line in frame.lines}


def entry(view, side, sl, reward=None, tp=None):
    price = view.bid + view.spread * (side > 0)
    tp = price + reward * (price - sl) if reward else tp
    return [Action("BUY" if side > 0 else "SELL", sl=round(sl), tp=round(tp))]


def break_even(view):
    order = view.positions[0].order
    ahead = order.side * (view.bid - order.price) >= order.risk
    return [Action("MOVE_SL", sl=order.price)] * ahead


def asian_range_break(view):
    hourly, quarters = view.frames
    night = hourly.closed.between(midnight := view.time // DAY * DAY, midnight + 7 * HOUR)
    if view.positions:
        return break_even(view)
    if len(night) < 7 or view.time > midnight + 11 * HOUR:
        return []
    low, high, atr = night.low.min(), night.high.max(), lines(hourly)["ATR(14)"][-1]
    *earlier, last = quarters.closed.between(midnight + 7 * HOUR, view.time).close
    side = int(last > high) - int(last < low)
    first = all(low <= close <= high for close in earlier)
    fits = high - low <= 4 * atr and max(last - high, low - last) <= atr
    return entry(view, side, (low + high) / 2, 2) if side and first and fits else []


def quiet_range_fade(view):
    hourly, quarters = view.frames
    band, candles = lines(quarters), quarters.closed[-4:]
    closes = candles.close
    outside = (closes > band["upper"][-4:]).astype(int) - (closes < band["lower"][-4:])
    if view.positions:
        return [Action("CLOSE")] * int(outside[-1] == -view.positions[0].order.side)
    ranging, side = lines(hourly)["main"][-1] < 25, -outside[-2]
    if not (ranging and side) or outside[-1] or abs(outside[:3].sum()) == 3:
        return []
    extreme = candles.low[-2:].min() if side > 0 else candles.high[-2:].max()
    sl, tp = extreme - side * 0.5 * band["ATR(14)"][-1], band["middle"][-1]
    price = view.bid + view.spread * (side > 0)
    worth_it = side * (tp - price) >= max(abs(price - sl), 4 * view.spread)
    return entry(view, side, sl, tp=tp) if worth_it and view.closes - view.time > HOUR else []


def trend_pullback(view):
    hourly, quarters = view.frames
    slow, fast, candles = lines(hourly), lines(quarters), quarters.closed[-4:]
    if view.positions:
        return break_even(view)
    average, atr, base = fast["EMA(20)"][-3:], fast["ATR(14)"][-1], slow["EMA(50)"][-1]
    side = 1 if slow["EMA(20)"][-1] > base else -1
    far, near = (candles.high, candles.low) if side > 0 else (candles.low, candles.high)
    sl = side * (side * near).min() - side * 0.5 * atr
    holds = (
        side * (hourly.closed.close[-1] - base) > 0 and slow["main"][-1] > 25,
        (side * (near[1:] - average) <= 0).any() and (side * (candles.close - base) > 0).all(),
        side * (candles.close[-1] - average[-1]) > 0 < side * (candles.close[-1] - far[-2]),
        abs(view.bid - sl) <= 3 * atr and view.closes - view.time > HOUR,
    )
    return entry(view, side, sl, 2) if all(holds) else []


@pytest.mark.parametrize("trader", [asian_range_break, quiet_range_fade, trend_pullback])
def test_following_the_playbook_passes_its_suite(home, trader):
    name = f"{trader.__name__.replace('_', '-')}.toml"
    session, suite, faults = starter_sessions()[name], starter_suite(name), {}
    for case in suite.cases:
        staged = stage(case, session, instrument(home, session))
        decision = Decision(tuple(trader(staged.open()[0].view())))
        passed, message = prove(staged) if case.expect.proof else judge(staged, decision)
        faults |= {} if passed else {case.name: message}
    assert (faults, suite.missing, why_not_parallel(session)) == ({}, (), None)


def test_the_samples_suite_is_green_from_the_start(home):
    install_starters(home)
    assert gate(home, sample_session()).message == "All 14 checks passed."
