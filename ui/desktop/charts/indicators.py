"""The indicators and levels that the model saw: on the candles, and in panes below them."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from cortiq.charting import spaced
from cortiq.market.candles import Ints
from ui.desktop.charts.plot import Readout, Scale, pen
from ui.desktop.charts.symbols import Symbol, stamp
from ui.desktop.charts.time_plot import TimePlot
from ui.desktop.kit.theming import theme
from ui.presenters.chart_indicators import ChartedIndicator, LevelTag

TAG_HEIGHT = 15


class OscillatorPlot(TimePlot):
    """The pane of one indicator that is not a price, such as RSI."""

    def __init__(self) -> None:
        super().__init__("Indicator", movable=True)
        self.indicator: ChartedIndicator | None = None
        self.selected_time: int | None = None

    def set_indicator(self, indicator: ChartedIndicator) -> None:
        self.indicator, self.decimals = indicator, indicator.decimals
        self.setAccessibleName(indicator.title)
        self.refit()

    def fit(self) -> None:
        if self.indicator:
            values = self.indicator.at(self.times[_drawn_candles(self)])
            if not np.isnan(values).all():
                self.fit_values(float(np.nanmin(values)), float(np.nanmax(values)))

    def draw(self, painter: QPainter, scale: Scale) -> None:
        if self.indicator:
            draw_indicators(painter, scale, self, [self.indicator])

    def readout(self, index: int | None) -> Readout:
        if not self.indicator:
            return ()
        return legend(self.indicator, self, index, self.selected_time)


def legend(
    indicator: ChartedIndicator, plot: TimePlot, pointed: int | None, selected_time: int | None
) -> Readout:
    """Its name, and its values under the pointer or else as they were known at the selection."""
    index = plot.told_index(pointed, selected_time)
    if index != pointed and not indicator.stepped:
        # That candle had not closed yet.
        index -= 1
    if index < 0:
        return ()
    values = indicator.at(plot.times[index : index + 1])[:, 0]
    texts = ["–" if np.isnan(value) else f"{value:z.{indicator.decimals}f}" for value in values]
    return [(indicator.title, "muted"), *zip(texts, indicator.colors, strict=True)]


def draw_indicators(
    painter: QPainter, scale: Scale, plot: TimePlot, indicators: Sequence[ChartedIndicator]
) -> None:
    candles = _drawn_candles(plot)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for indicator in indicators:
        rows = scale.y(indicator.at(plot.times[candles]))
        for y, color in zip(rows, indicator.colors, strict=True):
            x, known = scale.x(candles), ~np.isnan(y)
            if indicator.lines[0].label.startswith("SAR"):
                stamp(painter, Symbol("dot", color, 3), x[known], y[known])
            elif known.any():
                x, y = x[known], y[known]
                if indicator.stepped:
                    x, y = np.add.outer(x, [-scale.unit / 2, scale.unit / 2]).ravel(), y.repeat(2)
                painter.setPen(pen(color))
                painter.drawPath(pg.arrayToQPath(x, y))


def draw_levels(painter: QPainter, scale: Scale, levels: Sequence[LevelTag]) -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(pen("faint", opacity=0.7, dashed=True))
    for price, _ in levels:
        y = scale.y(price)
        painter.drawLine(QLineF(scale.area.left(), y, scale.area.right(), y))


def level_places(
    scale: Scale, levels: Sequence[LevelTag], top: float, bottom: float
) -> list[tuple[LevelTag, float]]:
    """The levels between two pixel rows, as many as fit, each with the middle row of its tag."""
    seen = [level for level in levels if top <= scale.y(level.price) <= bottom]
    seen = seen[: max(int((bottom - top) // TAG_HEIGHT), 0)]
    rows = spaced([scale.y(level.price) for level in seen], TAG_HEIGHT, top, bottom)
    return list(zip(seen, rows, strict=True))


def draw_level_tags(
    painter: QPainter, scale: Scale, places: Sequence[tuple[LevelTag, float]], *, at_right: bool
) -> None:
    """At one edge of the plot. A stroke leads from a tag to its line."""
    edge, near = (scale.area.right(), -12) if at_right else (scale.area.left(), 12)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for (price, text), y in places:
        width = painter.fontMetrics().horizontalAdvance(text) + 8
        place = QRectF(
            edge + near - (width if at_right else 0), y - TAG_HEIGHT / 2, width, TAG_HEIGHT
        )
        painter.fillRect(place, theme.color("surface", 0.9))
        painter.setPen(pen("muted"))
        painter.drawLine(QPointF(edge, scale.y(price)), QPointF(edge + near, y))
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)


def _drawn_candles(plot: TimePlot) -> Ints:
    """Those in view, but no more than one to every other pixel."""
    rows, stride = plot.in_view(), max(int(2 / max(plot.scale_now().unit, 1e-6)), 1)
    return np.arange(rows.start // stride * stride, rows.stop, stride)
