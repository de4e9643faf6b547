"""The small shapes that mark fills and cycles. Each kind differs in shape, not only in colour."""

from functools import cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from cortiq.market.candles import Floats
from ui.desktop.kit.theming import theme
from ui.presenters.decisions import Chip


class Symbol(NamedTuple):
    """A mark on a chart: its shape, the name of its theme colour and its size in pixels."""

    shape: str
    color: str
    size: int


# Later ones are drawn over earlier ones, so that no fault is ever covered.
CHIP_SYMBOLS: dict[Chip, Symbol] = {
    "WAIT": Symbol("dot", "faint", 4),
    "MANAGE": Symbol("diamond", "accent", 11),
    "BUY": Symbol("up", "success", 12),
    "SELL": Symbol("down", "danger", 12),
    "DROPPED": Symbol("barred", "warning", 13),
    "ERROR": Symbol("cross", "danger", 13),
}
_CORNERS = {
    "up": ((0.5, 0.08), (0.96, 0.88), (0.04, 0.88)),
    "down": ((0.5, 0.92), (0.96, 0.12), (0.04, 0.12)),
    "diamond": ((0.5, 0.02), (0.98, 0.5), (0.5, 0.98), (0.02, 0.5)),
}


def stamp(painter: QPainter, symbol: Symbol, xs: Floats, ys: Floats) -> None:
    """Centre the symbol on each point, leaving out those that would mostly cover another."""
    image = picture(symbol, painter.device().devicePixelRatioF())
    cell, half = symbol.size * 0.6, symbol.size / 2
    _, kept = np.unique(xs // cell * 10_000 + ys // cell, return_index=True)
    for x, y in zip(xs[kept].tolist(), ys[kept].tolist(), strict=True):
        painter.drawPixmap(QPointF(x - half, y - half), image)


def picture(symbol: Symbol, ratio: float) -> QPixmap:
    return _picture(symbol.shape, symbol.size, theme.hex(symbol.color), theme.hex("surface"), ratio)


@cache
def _picture(shape: str, size: int, color: str, ground: str, ratio: float) -> QPixmap:
    image = QPixmap(round(size * ratio), round(size * ratio))
    image.setDevicePixelRatio(ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(size, size)
        painter.setPen(Qt.PenStyle.NoPen if size < 8 else QPen(QColor(ground), 1.2 / size))
        painter.setBrush(QColor(color))
        if shape in _CORNERS:
            painter.drawPolygon([QPointF(*corner) for corner in _CORNERS[shape]])
        elif shape == "barred":
            painter.setBrush(QColor(ground))
            painter.setPen(QPen(QColor(color), 1.6 / size))
            painter.drawEllipse(QRectF(0.12, 0.12, 0.76, 0.76))
            painter.drawLine(QLineF(0.28, 0.28, 0.72, 0.72))
        elif shape == "cross":
            painter.drawRoundedRect(QRectF(0.03, 0.03, 0.94, 0.94), 0.2, 0.2)
            painter.setPen(QPen(QColor(ground), 1.5 / size))
            painter.drawLines([QLineF(0.33, 0.33, 0.67, 0.67), QLineF(0.33, 0.67, 0.67, 0.33)])
        else:
            painter.drawEllipse(QRectF(0.06, 0.06, 0.88, 0.88))
    return image
