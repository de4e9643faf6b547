"""Candles of one timeframe, with what a run did on them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QPainter

from cortiq.charting import candle_shapes
from cortiq.market.candles import Candles
from cortiq.market.clock import DAY, Clock
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import SECONDS, Timeframe
from ui.desktop.charts.indicators import (
    draw_indicators,
    draw_level_tags,
    draw_levels,
    legend,
    level_places,
)
from ui.desktop.charts.overlay import LANE_HEIGHT, Overlay
from ui.desktop.charts.plot import READOUT_HEIGHT, READOUT_LINE, Readout, Scale
from ui.desktop.charts.time_plot import TimePlot
from ui.desktop.kit.theming import theme
from ui.presenters.chart_indicators import ChartedIndicator, LevelTag

FEWEST_IN_VIEW = 12
# Candles narrower than this are merged with their neighbours.
LEAST_PIXELS = 2


class PricePlot(TimePlot):
    """Draws the candles in view and the overlay on them. It pans and zooms."""

    def __init__(self) -> None:
        super().__init__("Price chart", movable=True)
        self.candles, self.overlay = Candles.of(), Overlay(self.index_of)
        self.selected_time: int | None = None
        self.on_broker_time = False
        # The overlays are drawn. Of the others, which have no pane, it tells the values.
        self.indicators: Sequence[ChartedIndicator] = ()
        self.levels: Sequence[LevelTag] = ()
        self._levels_time: int | None = None
        self._points = 1
        self.setCursor(Qt.CursorShape.CrossCursor)

    def set_candles(
        self, candles: Candles, timeframe: Timeframe, spec: SymbolSpec, broker: Clock
    ) -> None:
        self.candles, self._points = candles, spec.scale
        self.decimals = self.value_axis.least_decimals = spec.digits
        seconds = SECONDS[timeframe]
        # A daily candle is named after the broker's day.
        self.set_times(
            candles.time, seconds, broker if self.on_broker_time or seconds >= DAY else None
        )

    def set_levels(self, levels: Sequence[LevelTag], time: int | None) -> None:
        """They are drawn while the time of their cycle is in view, and no candles are merged."""
        self.levels, self._levels_time = levels, time
        self.redraw()

    def index_of(self, time: Any) -> Any:
        """Of the candle that holds a time, or each of many."""
        return self.times.searchsorted(time, "right") - 1

    def show_range(self, left: float, right: float) -> None:
        self.box.setXRange(left, right, padding=0)
        self.refit()

    def zoom(self, factor: float) -> None:
        """Above 1 is closer. The selection stays where it is, if it is in view."""
        left, right = self.box.viewRange()[0]
        still = None if self.selected_time is None else self.index_of(self.selected_time)
        if still is None or not left <= still <= right:
            still = min((left + right) / 2, len(self.times))
        self.box.scaleBy(x=1 / factor, center=QPointF(float(still), 0))

    def fit(self) -> None:
        rows = self.in_view()
        if rows.start < rows.stop:
            prices = [
                self.candles.low[rows].min() / self._points,
                self.candles.high[rows].max() / self._points,
                *self.overlay.prices_to_show(rows),
            ]
            self.fit_values(min(prices), max(prices), LANE_HEIGHT + 12, self._legend_height)

    def readout(self, index: int | None) -> Readout:
        if (index := self.told_index(index, self.selected_time)) < 0:
            return ()
        c = self.candles
        color = "up" if c.close[index] >= c.open[index] else "down"
        parts = []
        for name, column in zip("OHLC", (c.open, c.high, c.low, c.close), strict=True):
            parts += [(name, "muted"), (f"{column[index] / self._points:.{self.decimals}f}", color)]
        if self.on_broker_time:
            parts.append((f"  {self.index_text(index)}, broker’s time", "muted"))
        return parts

    def legends(self, index: int | None) -> Sequence[Readout]:
        return [legend(each, self, index, self.selected_time) for each in self.indicators]

    def draw(self, painter: QPainter, scale: Scale) -> None:
        rows = self.in_view()
        if rows.start >= rows.stop:
            return
        if self.selected_time is not None:
            x, width = scale.x(self.index_of(self.selected_time)), max(scale.unit, 3)
            band = QRectF(x - width / 2, scale.area.top(), width, scale.area.height())
            painter.fillRect(band, theme.color("accent", 0.16))
        asked = self.index_of(self._levels_time or 0)
        near = rows.start <= asked < rows.stop and scale.unit >= LEAST_PIXELS
        levels = self.levels if near else ()
        draw_levels(painter, scale, levels)
        self.overlay.draw_below(painter, scale, rows)
        self._draw_candles(painter, scale, rows)
        draw_indicators(painter, scale, self, [each for each in self.indicators if each.is_overlay])
        top = scale.area.top() + READOUT_HEIGHT + self._legend_height
        places = level_places(scale, levels, top, scale.area.bottom() - LANE_HEIGHT)
        self.overlay.draw_above(painter, scale, rows)
        # Away from the cycle, and so from the tags of its trade.
        draw_level_tags(painter, scale, places, at_right=asked < (2 * scale.left + scale.right) / 3)

    def draw_badges(self, painter: QPainter, scale: Scale) -> None:
        self.value_badges(painter, scale, self.overlay.badges(self.in_view()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        left, right = self.box.viewRange()[0]
        if way := {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}.get(Qt.Key(event.key())):
            self.box.translateBy(x=way * (right - left) / 10)
        elif factor := {"+": 1.5, "=": 1.5, "-": 1 / 1.5}.get(event.text()):
            self.zoom(factor)
        else:
            event.ignore()

    @property
    def _legend_height(self) -> int:
        return READOUT_LINE if self.indicators else 0

    def _draw_candles(self, painter: QPainter, scale: Scale, rows: slice) -> None:
        merged = max(int(np.ceil(LEAST_PIXELS / scale.unit)), 1)
        # Groups start at multiples of their size, so they do not shimmer while panning.
        start = rows.start // merged * merged
        c = self.candles[start : rows.stop]
        firsts = np.arange(0, len(c), merged)
        opens, closes = c.open[firsts], c.close[np.minimum(firsts + merged, len(c)) - 1]
        highs, lows = np.maximum.reduceat(c.high, firsts), np.minimum.reduceat(c.low, firsts)
        shapes = candle_shapes(np.array([opens, highs, lows, closes]) / self._points, scale.y)

        # Whole device pixels keep the edges sharp on any screen.
        ratio = self.devicePixelRatioF()
        x = np.floor(scale.x(start + firsts + (merged - 1) / 2) * ratio)
        wick, wing = max(int(ratio), 1), int(max(scale.unit * merged * ratio * 0.76 - 1, 0) / 2)

        def boxes(wing: int, tops: Any, bottoms: Any) -> Any:
            top, bottom = np.round(tops * ratio), np.round(bottoms * ratio)
            widths = np.full(len(x), 2 * wing + wick)
            return np.column_stack((x - wing, top, widths, np.maximum(bottom - top, wick))) / ratio

        parts = [boxes(0, shapes.wick_top, shapes.wick_bottom)]
        if wing:
            parts.append(boxes(wing, shapes.body_top, shapes.body_bottom))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        for color, chosen in (("up", shapes.rising), ("down", ~shapes.rising)):
            painter.setBrush(theme.color(color))
            painter.drawRects([QRectF(*box) for part in parts for box in part[chosen].tolist()])
