"""Each position's best moment against its worst."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Signal

from cortiq.analysis.breakdown import Excursion
from ui.desktop.charts.plot import Plot, Readout
from ui.desktop.kit.theming import theme

# How near to a dot a click must be, in pixels.
REACH = 10


class ExcursionPlot(Plot):
    """A dot for each position: how far it was behind across, and how far ahead upwards."""

    # With the position's order.
    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Best against worst excursion")
        self._dots = {"up": pg.ScatterPlotItem(), "down": pg.ScatterPlotItem()}
        self._positions = np.zeros((4, 0))
        for dots in self._dots.values():
            self.addItem(dots)
        self.index_axis.setStyle(maxTextLevel=0)
        self.box.sigResized.connect(self._fit)
        self.clicked.connect(self._pick)

    def set_excursions(self, excursions: Sequence[Excursion]) -> None:
        """At least one."""
        self._positions = np.array([(e.order, -e.worst, e.best, e.net) for e in excursions]).T
        self.recolour()
        self._fit()

    def recolour(self) -> None:
        super().recolour()
        _, behind, ahead, net = self._positions
        for (color, dots), own in zip(self._dots.items(), (net > 0, net <= 0), strict=True):
            dots.setData(behind[own], ahead[own], size=7, pen=None, brush=theme.color(color, 0.7))

    def readout(self, index: int | None) -> Readout:
        return [
            *(("●", "up"), ("Won", "muted"), ("●", "down"), ("Lost  ", "muted")),
            ("↑ most ahead   → most behind", "muted"),
        ]

    def point_at(self, index: int | None) -> None:
        """It has no crosshair, as money across does not come in whole steps."""

    def _fit(self) -> None:
        _, behind, ahead, _ = self._positions
        self.box.setXRange(0, behind.max(initial=0) or 1, padding=0.04)
        self.fit_values(0, ahead.max(initial=0) or 1)

    def _pick(self, place: QPointF) -> None:
        (orders, behind, ahead, _), scale = self._positions, self.scale_now()
        away = np.hypot(scale.x(behind) - place.x(), scale.y(ahead) - place.y())
        if away.min(initial=REACH) < REACH:
            self.picked.emit(int(orders[away.argmin()]))
