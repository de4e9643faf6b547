"""The random traders' profits, with the run marked among them."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF
from PySide6.QtGui import QPainter

from cortiq.analysis.luck import Luck
from ui.desktop.charts.plot import READOUT_HEIGHT, Plot, Readout, Scale, pen
from ui.desktop.kit.theming import theme


class LuckPlot(Plot):
    """A histogram of the random traders' net profit, with a line at the run's own."""

    def __init__(self, luck: Luck) -> None:
        super().__init__("Net profit of the random traders")
        edges, self._luck = np.array(luck.edges), luck
        self._bars = pg.BarGraphItem(
            x0=edges[:-1], width=np.diff(edges) * 0.85, height=luck.counts, pen=pg.mkPen(None)
        )
        self.decimals = 0
        self.addItem(self._bars)
        self.setFixedHeight(200)
        self.box.setXRange(min(edges[0], luck.net), max(edges[-1], luck.net), padding=0.04)
        self.box.setYRange(0, max(luck.counts) * 1.25, padding=0)
        self.index_axis.setStyle(maxTextLevel=0)
        self.recolour()

    def recolour(self) -> None:
        super().recolour()
        self._bars.setOpts(brush=theme.color("faint", 0.6))

    def draw(self, painter: QPainter, scale: Scale) -> None:
        x = scale.x(self._luck.net)
        painter.setPen(pen("accent", 2))
        painter.drawLine(QLineF(x, scale.area.top() + READOUT_HEIGHT, x, scale.area.bottom()))

    def readout(self, index: int | None) -> Readout:
        own = f"This run {self._luck.net:+z,.2f}  "
        return [
            ("┃", "accent"),
            (own, "text"),
            ("■", "faint"),
            ("Random traders' net profit", "muted"),
        ]
