"""The base of every chart: themed axes, a crosshair, and a readout of what is under it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QMouseEvent, QPainter, QPen, QWheelEvent

from cortiq.charting import LinearScale, multiples, round_step, spaced, tick_label
from ui.desktop.kit.theming import tabular, theme

AXIS_WIDTH, AXIS_HEIGHT, READOUT_HEIGHT = 68, 24, 24
BADGE_HEIGHT, READOUT_LINE = 18, 17
# Pieces of text, each with the name of its colour.
Readout = Sequence[tuple[str, str]]


class Scale(NamedTuple):
    """From data to pixels, for numbers and arrays alike."""

    area: QRectF
    left: float
    right: float
    low: float
    high: float

    @property
    def unit(self) -> float:
        """Pixels from one item to the next."""
        return self.area.width() / (self.right - self.left)

    @property
    def x(self) -> LinearScale:
        return LinearScale(self.left, self.right, self.area.left(), self.area.right())

    @property
    def y(self) -> LinearScale:
        return LinearScale(self.low, self.high, self.area.bottom(), self.area.top())


def pen(color: str, width: float = 1, opacity: float = 1, dashed: bool = False) -> QPen:
    made = QPen(theme.color(color, opacity), width)
    # Qt strokes a line of one device pixel many times faster than any other.
    made.setCosmetic(width == 1)
    if dashed:
        made.setDashPattern([4, 4])
    return made


class _ValueAxis(pg.AxisItem):  # type: ignore[misc]
    least_decimals = 0
    # No value above it is labelled, as a drawdown has none above 0.
    highest = math.inf
    # The pixels that are kept clear of the values.
    margins = 0

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        # Even in a low plot, a step is no longer than the span of the values.
        used = max(size - self.margins, 20)
        span = (high - low) * used / (used + self.margins)
        return [(round_step(max(span / max(used / 40, 2.5), 1e-12)), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [
            tick_label(value, spacing, self.least_decimals) if value <= self.highest else ""
            for value in values
        ]


class Plot(pg.PlotWidget):  # type: ignore[misc]
    """Add pyqtgraph's items to it, or paint in `draw`. It stands still unless `movable`."""

    # With the position in pixels.
    clicked = Signal(QPointF)
    # With the index under the pointer, or None.
    hovered = Signal(object)

    def __init__(self, name: str, *, movable: bool = False) -> None:
        values = _ValueAxis("right")
        super().__init__(background=None, enableMenu=False, axisItems={"right": values})
        self.box, self.value_axis = self.getViewBox(), values
        self.index_axis = self.getAxis("bottom")
        self.decimals = 2
        self.pointed: int | None = None
        self._pointer_y: float | None = None
        self._movable = movable
        self.small_font = tabular(QFont(self.font()))
        self.small_font.setPixelSize(11)
        self.setAccessibleName(name)
        self.setStyleSheet("background: transparent")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if movable else Qt.FocusPolicy.NoFocus)
        self.hideButtons()
        self.hideAxis("left")
        self.showAxis("right")
        self.box.setMouseEnabled(x=movable, y=False)
        self.box.disableAutoRange()
        values.setWidth(AXIS_WIDTH)
        values.setGrid(255)
        self.index_axis.setHeight(AXIS_HEIGHT)
        for axis in (values, self.index_axis):
            axis.setZValue(-1000)
            axis.setStyle(tickFont=self.small_font, tickLength=0, tickAlpha=255, tickTextOffset=7)
            axis.setStyle(hideOverlappingLabels=True, textFillLimits=[(0, 1.0)])
        self._colour_axes()
        theme.changed.connect(self.recolour)
        self.scene().sigMouseClicked.connect(self._click)

    def sizeHint(self) -> QSize:
        # pyqtgraph's own is so tall that it crowds out its neighbours.
        return QSize(300, 140)

    def draw(self, painter: QPainter, scale: Scale) -> None:
        """Paint within the axes, in pixels."""

    def draw_badges(self, painter: QPainter, scale: Scale) -> None:
        """Paint on the axes."""

    def readout(self, index: int | None) -> Readout:
        """The line at the top, for the item under the pointer if there is one."""
        return ()

    def legends(self, index: int | None) -> Sequence[Readout]:
        """More readouts, which share one line below the first."""
        return ()

    def index_text(self, index: int) -> str:
        return ""

    def recolour(self) -> None:
        self._colour_axes()

    def scale_now(self) -> Scale:
        (left, right), (low, high) = self.box.viewRange()
        return Scale(self.box.sceneBoundingRect(), left, right, low, high)

    def index_at(self, position: QPointF) -> int:
        return round(float(self.box.mapSceneToView(position).x()))

    def fit_values(self, low: float, high: float, below: int = 8, above: int = 0) -> None:
        """Show these values, clear of the readout and of some pixels `below` and `above`."""
        span = high - low or max(abs(high) * 1e-3, 10.0**-self.decimals * 10)
        above += READOUT_HEIGHT + 6
        self.value_axis.margins = above + below
        pixel = span / max(self.box.height() - above - below, 20)
        middle = (low + high) / 2
        self.box.setYRange(
            middle - span / 2 - below * pixel, middle + span / 2 + above * pixel, padding=0
        )

    def point_at(self, index: int | None) -> None:
        self.pointed = index
        self.redraw()

    def redraw(self) -> None:
        self.viewport().update()

    def value_badges(
        self, painter: QPainter, scale: Scale, values: Sequence[tuple[float, str]]
    ) -> None:
        """Values with their colours, on the axis. None covers another, or half of a label."""
        shown = [(value, color) for value, color in values if scale.low <= value <= scale.high]
        rows = spaced([scale.y(value) for value, _ in shown], BADGE_HEIGHT, 0, self.height())

        def place(row: float, height: int) -> QRectF:
            return QRectF(scale.area.right() + 1, row - height / 2, AXIS_WIDTH - 2, height)

        step = self.value_axis.tickSpacing(scale.low, scale.high, scale.area.height())[0][0]
        for tick in [scale.y(value) for value in multiples(step, scale.low, scale.high)]:
            if any(abs(tick - row) < BADGE_HEIGHT - 2 for row in rows):
                painter.fillRect(place(tick, 12), theme.color("surface"))
        for (value, color), row in zip(shown, rows, strict=True):
            text = f"{value:z,.{self.decimals}f}"
            badge(painter, place(row, BADGE_HEIGHT), text, theme.color(color))

    def drawForeground(self, painter: QPainter, _exposed: QRectF) -> None:
        scale = self.scale_now()
        if scale.area.width() < 1 or scale.area.height() < 1:
            return
        painter.setFont(self.small_font)
        painter.save()
        painter.setClipRect(scale.area)
        self.draw(painter, scale)
        painter.restore()
        self.draw_badges(painter, scale)
        self._draw_crosshair(painter, scale)
        self._draw_readout(painter, scale.area)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        inside = self.box.sceneBoundingRect().contains(event.position())
        self._hover(event.position() if inside else None)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self._hover(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self._movable:
            super().wheelEvent(event)
        else:
            # The page around it scrolls instead.
            event.ignore()

    def _hover(self, position: QPointF | None) -> None:
        self._pointer_y = None if position is None else position.y()
        self.point_at(None if position is None else self.index_at(position))
        self.hovered.emit(self.pointed)

    def _click(self, event: Any) -> None:
        inside = self.box.sceneBoundingRect().contains(event.scenePos())
        if inside and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(QPointF(event.scenePos()))

    def _colour_axes(self) -> None:
        for axis in (self.value_axis, self.index_axis):
            axis.setPen(pen("border"))
            axis.setTickPen(pen("grid"))
            axis.setTextPen(pen("muted"))

    def _draw_crosshair(self, painter: QPainter, scale: Scale) -> None:
        if self.pointed is None:
            return
        area, x = scale.area, scale.x(self.pointed)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(pen("faint", dashed=True))
        painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
        if (y := self._pointer_y) is not None:
            painter.drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
            value = self.box.mapSceneToView(QPointF(x, y)).y()
            self.value_badges(painter, scale, [(value, "neutral")])
        if self.index_axis.style["showValues"] and (text := self.index_text(self.pointed)):
            width = painter.fontMetrics().horizontalAdvance(text) + 14
            left = min(max(x - width / 2, 0), self.width() - width)
            badge(painter, QRectF(left, area.bottom() + 3, width, 18), text, theme.color("neutral"))

    def _draw_readout(self, painter: QPainter, area: QRectF) -> None:
        corner = area.topLeft() + QPointF(4, 3)
        _write(painter, self.readout(self.pointed), corner, area.right())
        x, y = corner.x(), corner.y() + READOUT_LINE
        for legend in self.legends(self.pointed):
            width = sum(painter.fontMetrics().horizontalAdvance(text) + 6 for text, _ in legend)
            if x + width <= area.right():
                _write(painter, legend, QPointF(x, y), area.right())
                x += width + 6


def _write(painter: QPainter, readout: Readout, corner: QPointF, right: float) -> None:
    x = corner.x()
    for text, color in readout:
        width = painter.fontMetrics().horizontalAdvance(text) + 6
        if x + width > right:
            break
        place = QRectF(x, corner.y(), width, READOUT_LINE)
        painter.fillRect(place, theme.color("surface", 0.8))
        painter.setPen(theme.color(color))
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
        x += width


def badge(painter: QPainter, place: QRectF, text: str, color: QColor) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawRoundedRect(place, 3, 3)
    painter.setPen(theme.color("surface"))
    painter.drawText(place, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()
