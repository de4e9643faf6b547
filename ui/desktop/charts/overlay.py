"""A run on the candles: its fills, its SL, TP and targets as they moved, pending orders
and cycles."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from cortiq.charting import spaced
from ui.desktop.charts.plot import BADGE_HEIGHT, Scale, badge, pen
from ui.desktop.charts.symbols import CHIP_SYMBOLS, Symbol, stamp
from ui.desktop.kit.theming import theme
from ui.presenters.amounts import money_tone
from ui.presenters.chart_marks import Marks, Rows, marks_of
from ui.presenters.decisions import CHIPS

LANE_HEIGHT = 18
# With more trades than this in view, their levels would only cover the candles.
MOST_DETAILED = 120
REACH = 9
NO_MARKS = marks_of((), (), ())
LEVEL_COLORS = {"Entry": "accent", "Pending": "warning", "SL": "down", "TP": "up", "Target": "up"}


class Overlay:
    """Paints a run's marks on a price plot, and finds the fill under a click."""

    def __init__(self, index_of: Callable[[Any], Any]) -> None:
        self.selected_order: int | None = None
        self._index_of = index_of
        self.place(NO_MARKS)

    def place(self, marks: Marks) -> None:
        """Find each mark's candle, whenever the marks or the candles have changed."""
        self.marks = marks
        times = {
            "cycle": marks.cycles["time"],
            "level start": marks.levels["start"],
            "level end": marks.levels["end"],
            "link": marks.links["time"],
            "entry": marks.entries["time"],
            "opened": marks.exits["open_time"],
            "exit": marks.exits["time"],
        }
        self._places = {name: self._index_of(column) for name, column in times.items()}

    def prices_to_show(self, rows: slice) -> list[float]:
        prices: list[float] = self._selected_levels(rows)["price"].tolist()
        return prices

    def badges(self, rows: slice) -> list[tuple[float, str]]:
        """The selected order's latest levels."""
        latest = {level["kind"]: level["price"] for level in self._selected_levels(rows)}
        if "Entry" in latest:
            latest.pop("Pending", None)
        return [(latest[kind], color) for kind, color in LEVEL_COLORS.items() if kind in latest]

    def fill_near(self, position: QPointF, scale: Scale) -> tuple[int, int | None] | None:
        """The order whose entry or exit is drawn here and, for an exit, its trade's index."""
        marks = self.marks
        xs = scale.x(np.concatenate((self._places["exit"], self._places["entry"])))
        ys = scale.y(np.concatenate((marks.exits["price"], marks.entries["price"])))
        distances = np.hypot(xs - position.x(), ys - position.y())
        if not len(distances) or distances.min() > REACH:
            return None
        nearest, exits = int(distances.argmin()), len(marks.exits)
        if nearest < exits:
            return int(marks.exits["order"][nearest]), nearest
        return int(marks.entries["order"][nearest - exits]), None

    def draw_below(self, painter: QPainter, scale: Scale, rows: slice) -> None:
        """What was at stake: the room from each entry to its SL and to its TP."""
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for level, left, right in self._levels(scale, rows):
            color, selected = LEVEL_COLORS[level["kind"]], level["order"] == self.selected_order
            y, pending = scale.y(level["price"]), np.isnan(level["entry"])
            target = level["kind"] == "Target"
            if not (pending or target):
                zone = QRectF(QPointF(left, y), QPointF(right, scale.y(level["entry"])))
                painter.fillRect(zone.normalized(), theme.color(color, 0.17 if selected else 0.07))
            strong = selected or level["kind"] == "Pending"
            painter.setPen(pen(color, opacity=1 if strong else 0.45, dashed=pending or target))
            painter.drawLine(QLineF(left, y, right, y))
        self._draw_links(painter, scale, rows)

    def _draw_links(self, painter: QPainter, scale: Scale, rows: slice) -> None:
        """A bracket joins the orders of which only one can fill."""
        shown = self._within("link", "link", rows)
        if shown.sum() > MOST_DETAILED:
            return
        painter.setPen(pen("warning"))
        places = scale.x(self._places["link"][shown] - 0.5).tolist()
        written = QRectF()
        for link, x in zip(self.marks.links[shown], places, strict=True):
            top = scale.y(link["high"])
            painter.drawLine(QLineF(x, top, x, scale.y(link["low"])))
            tag = QRectF(painter.fontMetrics().boundingRect("OCO")).translated(x + 2, top - 4)
            if not tag.intersects(written):
                painter.drawText(QPointF(x + 2, top - 4), "OCO")
                written = tag

    def draw_above(self, painter: QPainter, scale: Scale, rows: slice) -> None:
        shown = self._within("opened", "exit", rows)
        exits, x = self.marks.exits[shown], scale.x(self._places["exit"][shown])
        y, small = scale.y(exits["price"]), len(exits) > MOST_DETAILED
        opened = scale.x(self._places["opened"][shown])
        if not small:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(pen("text", opacity=0.6, dashed=True))
            ends = np.column_stack((opened, scale.y(exits["open_price"]), x, y))
            painter.drawLines([QLineF(*line) for line in ends.tolist()])
        for sign in (0, 1, -1):
            color, chosen = money_tone(sign) or "neutral", np.sign(exits["net"]) == sign
            stamp(painter, Symbol("circle", color, 6 if small else 11), x[chosen], y[chosen])
        if not small:
            self._draw_entries(painter, scale, rows)
        own = exits["order"] == self.selected_order
        tag_rows = spaced(y[own].tolist(), BADGE_HEIGHT, scale.area.top(), scale.area.bottom())
        for left, row, net in zip(x[own], tag_rows, exits["net"][own], strict=True):
            self._draw_result(painter, scale, QPointF(left, row), net)
        self._draw_cycles(painter, scale, rows)

    def _within(self, start: str, end: str, rows: slice) -> Any:
        return (self._places[start] < rows.stop) & (self._places[end] >= rows.start)

    def _selected_levels(self, rows: slice) -> Rows:
        levels = self.marks.levels
        shown = self._within("level start", "level end", rows)
        chosen: Rows = levels[shown & (levels["order"] == self.selected_order)]
        return chosen

    def _levels(self, scale: Scale, rows: slice) -> list[tuple[Any, float, float]]:
        levels, shown = self.marks.levels, self._within("level start", "level end", rows)
        if shown.sum() > 3 * MOST_DETAILED:
            shown &= levels["order"] == self.selected_order
        starts, ends = self._places["level start"][shown], self._places["level end"][shown]
        # A level that was replaced ends where the next begins; the last one covers its candle.
        replaced = np.isin(levels["last"][shown], levels["first"])
        left = np.maximum(scale.x(starts - 0.5), scale.area.left() - 1)
        right = np.minimum(scale.x(ends + np.where(replaced, -0.5, 0.5)), scale.area.right() + 1)
        spans = zip(levels[shown], left.tolist(), right.tolist(), strict=True)
        # One that was replaced within its own candle has no width.
        return [(level, start, end) for level, start, end in spans if start < end]

    def _draw_entries(self, painter: QPainter, scale: Scale, rows: slice) -> None:
        shown = self._within("entry", "entry", rows)
        entries, x = self.marks.entries[shown], scale.x(self._places["entry"][shown])
        y = scale.y(entries["price"])
        for shape, chosen in (("up", entries["buy"]), ("down", ~entries["buy"])):
            stamp(painter, Symbol(shape, "accent", 15), x[chosen], y[chosen])

    def _draw_result(self, painter: QPainter, scale: Scale, at: QPointF, net: float) -> None:
        text = f"{net:+z,.2f}"
        width = painter.fontMetrics().horizontalAdvance(text) + 12
        left = at.x() + 10 if at.x() + 10 + width < scale.area.right() else at.x() - 10 - width
        color = theme.color(money_tone(net) or "neutral")
        badge(painter, QRectF(left, at.y() - BADGE_HEIGHT / 2, width, BADGE_HEIGHT), text, color)

    def _draw_cycles(self, painter: QPainter, scale: Scale, rows: slice) -> None:
        shown = slice(*self._places["cycle"].searchsorted((rows.start, rows.stop)))
        chips, x = self.marks.cycles["chip"][shown], scale.x(self._places["cycle"][shown])
        painter.setPen(Qt.PenStyle.NoPen)
        for chip, symbol in CHIP_SYMBOLS.items():
            own = x[chips == CHIPS.index(chip)]
            stamp(painter, symbol, own, np.full(len(own), scale.area.bottom() - LANE_HEIGHT / 2))
