"""The candlestick chart, with its timeframe switch and, for a run, panes below it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame

from cortiq.engine.viewer import IndicatorHistory
from cortiq.market.candles import Candles, Ints
from cortiq.market.clock import Clock
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import SECONDS, Timeframe, aggregate, next_boundary
from ui.desktop.charts.curve_plot import Curve, CurvePlot
from ui.desktop.charts.indicators import OscillatorPlot
from ui.desktop.charts.overlay import NO_MARKS
from ui.desktop.charts.plot import AXIS_HEIGHT
from ui.desktop.charts.price_plot import FEWEST_IN_VIEW, PricePlot
from ui.desktop.charts.time_plot import TimePlot
from ui.desktop.kit import STRETCH, Button, Segmented, column, row
from ui.presenters.chart_indicators import ChartedIndicator, charted_indicators
from ui.presenters.chart_marks import Marks
from ui.presenters.story import Equity, Story

CANDLE_PIXELS = 8
# The share of the view that stays empty after the last candle.
ROOM_AFTER = 0.12
# Panes are added only while the prices keep this many pixels, and this share of the chart.
PRICE_HEIGHT, PRICE_SHARE = 300, 0.62
PANE_HEIGHT, MOST_OSCILLATORS = 84, 3


class CandleChart(QFrame):
    """A price plot with its toolbar and, as far as they fit, panes that move with it."""

    # A click on a candle, with its open time.
    picked = Signal(object)
    # A click on an entry or an exit, with its order and, for an exit, its trade's index.
    fill_picked = Signal(int, object)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.prices, self.equity = PricePlot(), CurvePlot("Equity", movable=True)
        self.timeframes = Segmented({name: name for name in SECONDS}, "M15")
        self._market: tuple[SymbolSpec, Clock] | None = None
        self._bars = Candles.of()
        self._whole: dict[Timeframe, tuple[Candles, Ints]] = {}
        self._horizon: int | None = None
        self._opens_at_horizon = False
        self._marks = NO_MARKS
        self._equity: Equity | None = None
        self._histories: Sequence[IndicatorHistory] = ()
        self._indicators: Sequence[ChartedIndicator] = ()
        # Each is made when it first has room.
        self.oscillators: list[OscillatorPlot] = []
        self._panes: list[TimePlot] = []

        tools = (
            ("magnifying-glass-minus", "Zoom out (-)", partial(self.prices.zoom, 1 / 1.5)),
            ("magnifying-glass-plus", "Zoom in (+)", partial(self.prices.zoom, 1.5)),
            ("arrows-out-line-horizontal", "Show every candle", self.show_all),
        )
        buttons = [Button("", act, kind="ghost", icon=icon, tip=tip) for icon, tip, act in tools]
        self.toolbar = row(self.timeframes, STRETCH, *buttons, spacing=0)
        self.zoom_out = buttons[0]
        self._plots = column(self.toolbar, 4, (self.prices, 1), spacing=0, margins=8, on=self)
        self.prices.setMinimumHeight(120)
        self._link(self.prices)
        self._add_pane(self.equity)
        self.timeframes.changed.connect(self.set_timeframe)

    @property
    def timeframe(self) -> Timeframe:
        chosen: Timeframe = self.timeframes.value()
        return chosen

    def set_bars(
        self, bars: Candles, spec: SymbolSpec, broker: Clock, timeframe: Timeframe | None = None
    ) -> None:
        """M1 bars, of which the latest come into view."""
        self._bars, self._market, self._whole, self._horizon = bars, (spec, broker), {}, None
        self.timeframes.set_value(timeframe or self.timeframe)
        self._rebuild()
        self.show_latest(max(self.prices.box.width(), 600) / CANDLE_PIXELS)

    def extend_bars(self, bars: Candles) -> None:
        """The same ones and later ones, which the next story shows. The view stays."""
        self._bars, self._whole = bars, {}

    def show_story(self, story: Story) -> None:
        """Its marks and equity, and no bar from its horizon on, but for the opening price where it
        is rewound. A view of the latest candles moves along."""
        following = self.prices.box.viewRange()[0][1] >= len(self.prices.times) - 1
        moved = (story.horizon, story.rewound) != (self._horizon, self._opens_at_horizon)
        self._horizon, self._opens_at_horizon = story.horizon, story.rewound
        self._marks, self._equity = story.charted_marks(), story.equity
        self._rebuild()
        if following and moved:
            self.show_latest()

    def set_indicators(self, histories: Sequence[IndicatorHistory]) -> None:
        self._histories = histories
        self._rebuild()

    def set_marks(self, marks: Marks) -> None:
        self._marks = marks
        self.prices.overlay.place(marks)
        self.prices.refit()

    def set_timeframe(self, timeframe: Timeframe) -> None:
        """Around the selection if that is in view, and else around the middle of the view."""
        plot, rows = self.prices, self.prices.in_view()
        left, right = plot.box.viewRange()[0]
        time = plot.selected_time
        if time is None or not rows.start <= plot.index_of(time) < rows.stop:
            middle = (rows.start + rows.stop) // 2
            time = plot.times.item(middle) if middle < len(plot.times) else 0
        self.timeframes.set_value(timeframe)
        self._rebuild()
        self._centre(plot.index_of(time), min(right - left, plot.box.width() / 3))

    def select(self, time: int | None, order: int | None = None) -> None:
        """Mark the candle that holds a time, and an order's levels, and bring them into view."""
        self.prices.selected_time, self.prices.overlay.selected_order = time, order
        for pane in self.oscillators:
            pane.selected_time = time
            pane.redraw()
        if time is not None:
            self.reveal(time, time)
        self.prices.refit()

    def reveal(self, start: int, end: int) -> None:
        """Move, and zoom out if need be, until a span of time is in view."""
        left, right = self.prices.box.viewRange()[0]
        first, last = self.prices.index_of([start, end]).tolist()
        if not left + 0.5 <= first <= last <= right - 0.5:
            self._centre((first + last) / 2, max(right - left, (last - first) * 1.3))

    def show_latest(self, width: float | None = None) -> None:
        left, right = self.prices.box.viewRange()[0]
        self._centre(len(self.prices.times), width or right - left)

    def show_all(self) -> None:
        self.prices.show_range(-1, max(len(self.prices.times) * 1.02, FEWEST_IN_VIEW))

    def candle_end(self, time: int) -> int:
        assert self._market
        return next_boundary(self.timeframe, time, self._market[1])

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange_panes()

    def _link(self, plot: TimePlot) -> None:
        plot.hovered.connect(self._point_at)
        plot.clicked.connect(partial(self._click, plot))
        plot.box.sigXRangeChanged.connect(partial(self._follow, plot))

    def _add_pane(self, pane: TimePlot) -> None:
        """Above the equity, and hidden."""
        below_prices = self._plots.indexOf(self.prices) + 1
        self._plots.insertWidget(below_prices + len(self.oscillators), pane)
        pane.setMinimumHeight(1)
        pane.hide()
        self._link(pane)

    def _point_at(self, index: int | None) -> None:
        for plot in (self.prices, *self._panes):
            plot.point_at(index)

    def _follow(self, leader: TimePlot, *_: object) -> None:
        wanted = leader.box.viewRange()[0]
        for plot in self._panes if leader is self.prices else [self.prices]:
            if plot.box.viewRange()[0] != wanted:
                plot.box.setXRange(*wanted, padding=0)

    def _centre(self, index: float, width: float) -> None:
        right = max(min(index + width / 2, len(self.prices.times) + width * ROOM_AFTER), width - 1)
        self.prices.show_range(right - width, right)

    def _rebuild(self) -> None:
        if not self._market:
            return
        candles = self._known_candles(self._market[1])
        self.prices.set_candles(candles, self.timeframe, *self._market)
        self._limit(self.prices)
        self.prices.overlay.place(self._marks)
        self._indicators = charted_indicators(
            self._histories, self.timeframe, self._market[0], self._horizon or 0
        )
        self._arrange_panes()

    def _limit(self, plot: TimePlot) -> None:
        count = len(self.prices.times)
        plot.box.blockSignals(True)
        plot.box.setLimits(xMin=-10, xMax=count + max(count, 150), minXRange=FEWEST_IN_VIEW)
        plot.box.blockSignals(False)

    def _arrange_panes(self) -> None:
        """The equity has the first claim to spare room, and the oscillators the next."""
        height = self.height() - self.toolbar.sizeHint().height() - AXIS_HEIGHT
        room = max(int((height - max(PRICE_HEIGHT, height * PRICE_SHARE)) // PANE_HEIGHT), 0)
        equity = [self.equity] if self._equity is not None and room else []
        waiting = [each for each in self._indicators if not each.is_overlay]
        paned = waiting[: min(room - len(equity), MOST_OSCILLATORS)]
        while len(self.oscillators) < len(paned):
            self._add_pane(added := OscillatorPlot())
            self.oscillators.append(added)
        self._panes = [*self.oscillators[: len(paned)], *equity]
        for pane in (*self.oscillators, self.equity):
            pane.setVisible(pane in self._panes)
        plots = [self.prices, *self._panes]
        for plot in plots:
            plot.hide_times(plot is not plots[-1])
        for pane in self._panes:
            pane.setMaximumHeight(PANE_HEIGHT + (AXIS_HEIGHT if pane is plots[-1] else 0))
            pane.share_times(self.prices)
            self._limit(pane)
        for oscillator, indicator in zip(self.oscillators, paned, strict=False):
            oscillator.selected_time = self.prices.selected_time
            oscillator.set_indicator(indicator)
        if equity:
            self._place_equity()
        overlays = [each for each in self._indicators if each.is_overlay]
        self.prices.indicators = [*overlays, *waiting[len(paned) :]]
        self._follow(self.prices)
        self.prices.refit()

    def _known_candles(self, broker: Clock) -> Candles:
        """Those before the horizon, the last one built from no later bar."""
        bars, timeframe = self._bars, self.timeframe
        if timeframe not in self._whole:
            self._whole[timeframe] = aggregate(bars, timeframe, broker)
        whole, firsts = self._whole[timeframe]
        if self._horizon is None or (stop := bars.index(self._horizon)) == len(bars):
            return whole
        last = int(firsts.searchsorted(stop, "right")) - 1
        known = [bars[firsts[last] : stop]]
        if self._opens_at_horizon:
            time, price = bars.time[stop : stop + 1], bars.open[stop : stop + 1]
            known.append(Candles.of(time=time, open=price, high=price, low=price, close=price))
        return Candles.join([whole[:last], aggregate(Candles.join(known), timeframe, broker)[0]])

    def _place_equity(self) -> None:
        if self._equity is None:
            return
        money, plot = self._equity, self.prices
        index = plot.index_of(money.time)
        known = index >= 0
        times, values, index = money.time[known], money.equity[known], index[known]
        within = np.minimum((times + 60 - plot.times[index]) / SECONDS[self.timeframe], 1)
        self.equity.set_curves(index + within - 0.5, [Curve("Equity", "accent", values)])

    def _click(self, plot: TimePlot, position: QPointF) -> None:
        index = plot.index_at(position)
        if plot is self.prices and (fill := plot.overlay.fill_near(position, plot.scale_now())):
            self.fill_picked.emit(*fill)
        elif 0 <= index < len(plot.times):
            self.picked.emit(plot.times.item(index))
