"""Where things go in the HTML report's charts. The template draws them as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cortiq.analysis.luck import Luck
from cortiq.analysis.rows import EquityPoints, TradeRow
from cortiq.analysis.tracking import Tracking
from cortiq.charting import (
    LinearScale,
    candle_shapes,
    multiples,
    round_step,
    tick_label,
    would_flatten,
)
from cortiq.market.candles import Candles, Floats, Ints
from cortiq.market.clock import Clock
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import SECONDS, Timeframe, aggregate
from ui.presenters.time_axis import LABEL_PIXELS, time_ticks, usual_seconds

WIDE, NARROW = 1000, 480
AXIS_WIDTH, AXIS_HEIGHT, TOP = 72, 24, 8
MOST_CANDLES = 280


class Tick(NamedTuple):
    """A label on an axis, and its place in pixels."""

    at: float
    label: str


class Frame:
    """A plot of `count` evenly spaced items, with a value axis on its right."""

    def __init__(self, width: int, height: int, count: int, values: ArrayLike) -> None:
        shown = np.asarray(values, np.float64)
        low, high = float(shown.min()), float(shown.max())
        margin = (high - low) * 0.06 or 1
        self.width, self.height = width, height
        self.right, self.bottom = width - AXIS_WIDTH, height - AXIS_HEIGHT
        self.step = self.right / count
        self.scale = LinearScale(low - margin, high + margin, self.bottom, TOP)
        self.x_ticks: list[Tick] = []

    def x(self, index: ArrayLike) -> Floats:
        return np.round((np.asarray(index, np.float64) + 0.5) * self.step, 1)

    def y(self, value: ArrayLike) -> Floats:
        rows: Floats = np.round(self.scale(np.asarray(value, np.float64)), 1)
        return rows

    def line(self, values: ArrayLike) -> str:
        ys = self.y(values)
        return " ".join(f"{x},{y}" for x, y in zip(self.x(np.arange(len(ys))), ys, strict=True))

    def area(self, values: ArrayLike, base: float) -> str:
        return f"{self.x(0)},{self.y(base)} {self.line(values)} {self.right},{self.y(base)}"

    @property
    def y_ticks(self) -> list[Tick]:
        low, high = self.scale.low, self.scale.high
        step = round_step((high - low) / max(self.height // 40, 3))
        return [Tick(float(self.y(v)), tick_label(v, step)) for v in multiples(step, low, high)]

    def label_times(self, times: Ints, clock: Clock) -> None:
        labels = time_ticks(times, slice(0, len(times)), usual_seconds(times), self.step, clock)
        ticks = (Tick(float(self.x(place)), label) for place, label in labels)
        # A label any nearer would reach past the left edge.
        self.x_ticks = [tick for tick in ticks if tick.at > LABEL_PIXELS / 3]


@dataclass(frozen=True)
class EquityPlot:
    """The equity above, and the drawdown below it as negative `falls`."""

    frame: Frame
    # Of buy-and-hold, where it would flatten the equity on one scale.
    held_frame: Frame | None
    drawdown_frame: Frame
    points: EquityPoints
    falls: Floats


def equity_plot(points: EquityPoints, capital: float, clock: Clock) -> EquityPlot | None:
    if not (count := len(points.time)):
        return None
    falls = -np.array(points.drawdown)
    below = Frame(WIDE, 120, count, [*falls, 0])
    below.label_times(np.array(points.time), clock)
    equity, held = [*points.equity, capital], points.buy_and_hold
    if would_flatten(equity, held):
        above, apart = Frame(WIDE, 280, count, equity), Frame(WIDE, 120, count, held)
        return EquityPlot(above, apart, below, points, falls)
    return EquityPlot(Frame(WIDE, 280, count, [*equity, *held]), None, below, points, falls)


class TrackingPlot(NamedTuple):
    """A forward test's return by day, in front of its backtest's range, as SVG points."""

    frame: Frame
    band: str
    own: str


def tracking_plot(tracking: Tracking) -> TrackingPlot:
    lows = [0.0, *(day.low for day in tracking.range_pct)]
    highs = [0.0, *(day.high for day in tracking.range_pct)]
    own = [0.0, *tracking.return_pct]
    frame = Frame(WIDE, 200, len(lows), [*lows, *highs, *own])
    days = range(0, len(lows), -(-len(lows) // 10))
    frame.x_ticks = [Tick(float(frame.x(day)), f"Day {day}") for day in days]
    band = [*frame.line(highs).split(), *reversed(frame.line(lows).split())]
    return TrackingPlot(frame, " ".join(band), frame.line(own))


class Bar(NamedTuple):
    """One bar of a histogram, in pixels."""

    x: float
    top: float
    height: float


def luck_plot(luck: Luck) -> tuple[Frame, list[Bar], float]:
    """The random traders' profits, and where the run's stands among them."""
    frame = Frame(NARROW, 200, len(luck.counts), [0, *luck.counts])
    width, every = luck.edges[1] - luck.edges[0], -(-len(luck.counts) // 8)
    # A label under the first of many thin bars would reach past the left edge.
    labelled = range(every // 2, len(luck.counts), every)
    frame.x_ticks = [
        Tick(float(frame.x(i)), f"{luck.edges[i] + width / 2:+z,.0f}") for i in labelled
    ]
    base, tops = float(frame.y(0)), frame.y(luck.counts).tolist()
    bars = [
        Bar(float(frame.x(i)), top, round(base - top, 1))
        for i, top in enumerate(tops)
        if luck.counts[i]
    ]
    place = min(max((luck.net - luck.edges[0]) / width, 0), len(luck.counts))
    return frame, bars, float(frame.x(place - 0.5))


class Stroke(NamedTuple):
    """A trade, from its entry to its exit."""

    x1: float
    y1: float
    x2: float
    y2: float
    trade: TradeRow


@dataclass(frozen=True)
class PricePlot:
    """The run's candles and trades, in pixels."""

    frame: Frame
    timeframe: str
    # For each candle: its x, and then the fields of `CandleShapes`.
    candles: list[list[float]]
    strokes: list[Stroke]


def price_plot(
    bars: Candles, trades: Sequence[TradeRow], spec: SymbolSpec, broker: Clock, clock: Clock
) -> PricePlot | None:
    if not len(bars):
        return None
    fitting = (name for name, span in SECONDS.items() if len(bars) * 60 / span <= MOST_CANDLES)
    timeframe: Timeframe = next(fitting, "W1")
    candles, _ = aggregate(bars, timeframe, broker)
    prices = np.array([candles.open, candles.high, candles.low, candles.close]) / spec.scale
    fills = np.array([(t.open_price, t.close_price) for t in trades]).reshape(-1, 2)
    frame = Frame(WIDE, 340, len(candles), np.append(prices, fills))
    frame.label_times(candles.time, clock)
    times = np.array([(t.open_time, t.close_time) for t in trades]).reshape(-1, 2)
    xs, ys = frame.x(candles.time.searchsorted(times, "right") - 1), frame.y(fills)
    strokes = [Stroke(x[0], y[0], x[1], y[1], t) for x, y, t in zip(xs, ys, trades, strict=True)]
    drawn = np.vstack(
        [frame.x(np.arange(len(candles))), *candle_shapes(prices, frame.scale)]
    ).round(1)
    return PricePlot(frame, timeframe, drawn.T.tolist(), strokes)
