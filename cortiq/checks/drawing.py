"""From shapes to M1 candles. The same shapes always give the same candles."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cortiq.checks.case import MOMENT, Drawn
from cortiq.checks.look_back import candles_needed
from cortiq.checks.shapes import Shape, shape
from cortiq.errors import refusal
from cortiq.market.candles import PRICES, Candles, Floats, Ints
from cortiq.market.clock import DAY, HOUR, MINUTE, WEEK, WEEKDAYS, from_iso
from cortiq.market.conditions import Condition
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import SECONDS, Timeframe, aggregate
from cortiq.session.hours import Hours
from cortiq.session.session import Session

# A week with no holiday and no change of clocks near it.
MONDAY = from_iso("2025-02-10T00:00Z")
MAX_MINUTES = 200_000
# An ordinary M15 candle, as a share of the price, and at least so many spreads.
USUAL_HEIGHT, USUAL_SPREADS = 0.0006, 8
_MIDWEEK_FIRST = (2, 1, 3, 0, 4, 5, 6)
_GOLDEN = (5**0.5 - 1) / 2


class Drawing(NamedTuple):
    """A case's M1 bars. `time` is in UTC seconds and `unit`, an ordinary candle's height, in
    points."""

    bars: Candles
    # Of the decision.
    time: int
    unit: int
    timeframe: Timeframe


class _Body(NamedTuple):
    """A candle, in units."""

    open: float
    high: float
    low: float
    close: float
    # Reaches its high and its low within its first minute.
    sudden: bool = False


def draw(
    drawn: Drawn,
    session: Session,
    spec: SymbolSpec,
    usual_price: int,
    conditions: Iterable[Condition] = (),
) -> Drawing:
    """With enough history for the session, and for these `conditions` too."""
    timeframe = drawn.timeframe or session.package.smallest
    price = spec.points(drawn.price) if drawn.price else usual_price
    unit = drawn.unit or _usual_unit(price, timeframe, spec)
    now = _time(drawn, session, timeframe)
    before, after = ([*map(shape, texts)] for texts in (drawn.before, drawn.after))
    if sum(s.candles for s in before + after) * SECONDS[timeframe] // MINUTE > MAX_MINUTES:
        message = f"The shapes span more than the limit of {MAX_MINUTES:,} minutes."
        raise refusal("invalid_case", message, "Draw fewer candles, or smaller ones.")
    past, level = _bodies(before, 0.0)
    future, _ = _bodies(after, level)
    closed, begun, coming = _minutes(now, len(past), len(future), timeframe, session)
    # The minutes of a candle that is not finished stay quiet, so shapes are always closed candles.
    quiet = _Body(level, level + 0.05, level - 0.05, level)
    pieces = [*zip(closed, past, strict=True), (begun, quiet), *zip(coming, future, strict=True)]
    drawn_rows = [_fill(times, body) for times, body in pieces if body and len(times)]
    if not any(rows[0, 0] == now for rows in drawn_rows):
        opens = next((body.open for body in future if body), level)
        drawn_rows.append(_fill(np.array([now]), _Body(opens, opens + 0.05, opens - 0.05, opens)))
    drawn_rows.sort(key=lambda rows: rows[0, 0])
    if drawn.history != "none":
        start = min([now, *(int(times[0]) for times in (*closed[:1], begun) if len(times))])
        needed = candles_needed(session, conditions, settled=False)
        history = _history(start, drawn.history, timeframe, needed, session, price / unit)
        drawn_rows.insert(0, history)
    rows = np.concatenate(drawn_rows)
    if rows[0, 0] >= now:
        message = "No candle comes before the decision."
        raise refusal("invalid_case", message, "Draw at least one.")
    rows[:, 1:5] -= rows[rows[:, 0] < now][-1, 4]
    points = price + np.rint(rows[:, 1:5] * unit / spec.tick) * spec.tick
    if points.min() <= 0:
        message = "The shapes take the price to 0 or below."
        raise refusal("invalid_case", message, "Give a higher price or a smaller unit.")
    prices = dict(zip(PRICES, points.T, strict=True))
    spread = np.full(len(rows), spec.spread)
    bars = Candles.of(time=rows[:, 0], volume=np.rint(rows[:, 5]), spread=spread, **prices)
    return Drawing(bars, now, unit, timeframe)


def _usual_unit(price: int, timeframe: Timeframe, spec: SymbolSpec) -> int:
    height = price * USUAL_HEIGHT * math.sqrt(SECONDS[timeframe] / SECONDS["M15"])
    least = max(USUAL_SPREADS * spec.spread, 2 * spec.stops_level, 10 * spec.tick)
    return int(float(f"{max(height, least):.2g}"))


def _time(drawn: Drawn, session: Session, timeframe: Timeframe) -> int:
    hours = session.hours or Hours()
    usual = next(WEEKDAYS[n] for n in _MIDWEEK_FIRST if WEEKDAYS[n] in hours.days)
    day = drawn.day or usual
    wall = MONDAY + WEEKDAYS.index(day) * DAY
    midnight = session.local.utc(wall)
    spans = hours.replace(days=WEEKDAYS).spans(midnight, midnight + DAY)
    opens, closes = next(span for span in spans if span[0] >= midnight)
    if not (found := MOMENT.fullmatch(drawn.time)):
        middle = (opens + closes) // 2
        return max(middle - middle % min(SECONDS[timeframe], HOUR), opens)
    edge, minutes, hour, minute = found.groups()
    if edge:
        return (opens if edge == "start" else closes) + int(minutes or 0) * MINUTE
    return session.local.utc(wall + int(hour) * HOUR + int(minute) * MINUTE)


def _trading(times: Ints, now: int, session: Session) -> Ints:
    """Less the weekends, unless the decision falls on one."""
    days = (session.broker.walls(np.append(times, now)) // DAY + 3) % 7
    return times if days[-1] >= 5 else times[days[:-1] < 5]


def _minutes(
    now: int, before: int, after: int, timeframe: Timeframe, session: Session
) -> tuple[list[Ints], Ints, list[Ints]]:
    """The minutes of each closed candle, those of the one that has begun, and the coming ones."""

    def reach(candles: int) -> int:
        seconds = (candles + 2) * SECONDS[timeframe]
        return seconds + (seconds // (5 * DAY) + 1) * 2 * DAY

    times = _trading(np.arange(now - reach(before), now + reach(after), MINUTE), now, session)
    firsts = aggregate(Candles.of(time=times), timeframe, session.broker)[1]
    current = int(times[firsts].searchsorted(now, "right")) - 1
    edges = firsts[current - before : current + after + 2].tolist()
    candles = [times[first:stop] for first, stop in pairwise(edges)]
    present = candles[before]
    coming = [present[present >= now], *candles[before + 1 :]]
    return candles[:before], present[present < now], coming[:after]


def _bodies(shapes: list[Shape], level: float) -> tuple[list[_Body | None], float]:
    """One for each candle, None where it is missing, and the level at which they end."""
    bodies: list[_Body | None] = []
    for each in shapes:
        if each.kind == "missing":
            bodies += [None] * each.candles
        elif each.kind.startswith("gap"):
            level += each.size if each.kind == "gap up" else -each.size
        else:
            made = list(_shape(each, level, len(bodies)))
            bodies += made
            level = made[-1].close
    return bodies, level


def _uneven(number: float) -> float:
    """From 0 to 1, with no pattern that the eye can see."""
    return (number * number * _GOLDEN + number * 2**0.5) % 1


def _shape(each: Shape, level: float, seed: int) -> Iterator[_Body]:
    kind, count, size = each
    numbers = range(seed + 1, seed + count + 1)
    if kind == "range":
        yield from _range(level, size / 2, numbers)
    elif kind in ("up", "down"):
        weights = [0.4 + _uneven(number) for number in numbers]
        stride = (size if kind == "up" else -size) / sum(weights)
        for number, weight in zip(numbers, weights, strict=True):
            close = level + stride * weight
            above, below = (0.05 + 0.15 * _uneven(number + shift) for shift in (0.3, 0.7))
            yield _Body(level, max(level, close) + above, min(level, close) - below, close)
            level = close
    else:
        above = min(size, 0.15) if kind == "wick down" else size
        below = min(size, 0.15) if kind == "wick up" else size
        yield from [_Body(level, level + above, level - below, level, kind == "spike")] * count


def _range(middle: float, half: float, numbers: range) -> Iterator[_Body]:
    """Swings from edge to edge, about six candles to a round."""
    count, level = len(numbers), middle
    rounds = max(round(count / 6), 1)
    swings = [math.sin(2 * math.pi * rounds * (n + 1) / count) for n in range(count)]
    for n, (number, swing) in enumerate(zip(numbers, swings, strict=True)):
        close = middle + half * swing * (0.5 + 0.25 * _uneven(number))
        above, below = (half * (0.15 + 0.25 * _uneven(number + shift)) for shift in (0.3, 0.7))
        high = min(max(level, close) + above, middle + half)
        low = max(min(level, close) - below, middle - half)
        earlier, later = swings[n - 1], swings[(n + 1) % count]
        if count < 3 or (swing > 0 and earlier < swing >= later):
            high = middle + half
        if count < 3 or (swing < 0 and earlier > swing <= later):
            low = middle - half
        yield _Body(level, high, low, close)
        level = close


def _fill(times: Ints, body: _Body) -> Floats:
    """The minutes of one candle, as rows of time, open, high, low, close and volume."""
    last = 4 * len(times)
    turns = (body.low, body.high) if body.close >= body.open else (body.high, body.low)
    knots = [0, 1, 2, 3, last] if body.sudden else [0, last // 4, 3 * last // 4, last]
    levels = [body.open, *turns, *[body.close] * (len(knots) - 3)]
    steps = np.arange(last + 1)
    wobble = 0.1 * (((steps + times[0] // MINUTE % 997) ** 2 * _GOLDEN) % 1 - 0.5)
    wobble[knots] = 0
    path = np.clip(np.interp(steps, knots, levels) + wobble, body.low, body.high)
    opens, closes, within = path[:-1:4], path[4::4], path[:-1].reshape(-1, 4)
    high, low = np.maximum(within.max(axis=1), closes), np.minimum(within.min(axis=1), closes)
    volume = 20 + 30 * (body.high - body.low) + 100 * wobble[1::4]
    return np.column_stack((times, opens, high, low, closes, volume))


def _history(
    end: int,
    trend: str,
    drawn_in: Timeframe,
    candles: dict[Timeframe, int],
    session: Session,
    price: float,
) -> Floats:
    """So many `candles` of each timeframe before `end`, ending at level 0. Far back it has
    only a few bars to a candle, so that years of daily candles stay cheap."""
    needed = {SECONDS[timeframe]: count for timeframe, count in candles.items()}
    samples = []
    for seconds, count in needed.items():
        step = max(seconds // 6 // MINUTE, 1) * MINUTE
        reach = min(seconds * count * 7 // 5 + 3 * DAY, 1500 * WEEK)
        times = _trading(np.arange(end - reach // step * step, end, step), end, session)
        samples.append(times[-(seconds // step + 1) * count :])
    times = np.unique(np.concatenate(samples))
    # The trend and the waves are sized for the largest timeframe that is shown.
    slowest = max(SECONDS[shown.timeframe] for shown in session.package.timeframes)
    ago, largest = (end - np.append(times, end)) / SECONDS[drawn_in], slowest / SECONDS[drawn_in]
    # Waves of every length up to a few of the largest candles, each as high as a walk that long.
    periods = 0.37 * 2.17 ** np.arange(max(math.log(max(largest, 1) * 14, 2.17), 1))
    path = (0.2 * np.sqrt(periods) * np.sin(2 * np.pi * ago[:, None] / periods)).sum(axis=1)
    slope = {"up": -1, "down": 1}.get(trend, 0) * 0.35 / math.sqrt(largest)
    path += 0.6 * price * np.tanh(slope * ago / (0.6 * price))
    opens, closes = path[:-1], path[1:]
    minutes = np.diff(np.append(times, end)).clip(max=slowest // 6 + MINUTE) / MINUTE
    wick = 0.1 * np.sqrt(minutes * MINUTE / SECONDS[drawn_in])
    high, low = np.maximum(opens, closes) + wick, np.minimum(opens, closes) - wick
    volume = minutes * (40 + 20 * (ago[1:] ** 2 * _GOLDEN % 1))
    return np.column_stack((times, opens, high, low, closes, volume))
