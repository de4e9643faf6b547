"""Money over time: equity, buy-and-hold and drawdown."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg

from cortiq.market.candles import Floats, Ints
from ui.desktop.charts.plot import Readout, pen
from ui.desktop.charts.time_plot import TimePlot
from ui.desktop.kit.theming import theme
from ui.presenters.time_axis import usual_seconds


class Curve(NamedTuple):
    """One line of a `CurvePlot`, in the account's currency. `color` names a theme colour."""

    name: str
    color: str
    values: Floats
    # The level that it is shaded to.
    base: float | None = None


class CurvePlot(TimePlot):
    """Draws curves of money over shared times."""

    def __init__(self, name: str, *, movable: bool = False) -> None:
        super().__init__(name, movable=movable)
        self.curves: Sequence[Curve] = ()
        self._places: Floats = np.zeros(0)
        self._items: list[pg.PlotCurveItem] = []

    def set_curves(self, places: Floats, curves: Sequence[Curve]) -> None:
        """`places` say where each value stands among the plot's times. The first is on top."""
        self._places, self.curves = places, curves
        while len(self._items) > len(curves):
            self.removeItem(self._items.pop())
        while len(self._items) < len(curves):
            item = pg.PlotCurveItem(antialias=True)
            self._items.append(item)
            item.setSegmentedLineMode("on")
            item.setZValue(-len(self._items))
            self.addItem(item)
        self.recolour()
        self.refit()

    def show_whole(self, times: Ints, curves: Sequence[Curve]) -> None:
        """Values at evenly played times, all in view."""
        self.set_times(times, usual_seconds(times))
        self.set_curves(np.arange(len(times), dtype=np.float64), curves)
        self.box.setXRange(0, max(len(times) - 1, 1), padding=0)

    def recolour(self) -> None:
        super().recolour()
        for item, curve in zip(self._items, self.curves, strict=False):
            line = pen(curve.color)
            line.setWidthF(self.devicePixelRatioF())
            item.setPen(line)
            item.setBrush(None if curve.base is None else theme.color(curve.color, 0.14))
            item.setFillLevel(curve.base)

    def fit(self) -> None:
        first, stop = self._places.searchsorted(self.box.viewRange()[0])
        rows = slice(max(first - 1, 0), stop + 1)
        for item, curve in zip(self._items, self.curves, strict=False):
            item.setData(self._places[rows], curve.values[rows])
        shown = [curve.values[rows] for curve in self.curves]
        if len(self._places) and shown:
            self.fit_values(float(np.min(shown)), float(np.max(shown)))

    def readout(self, index: int | None) -> Readout:
        place = self.box.viewRange()[0][1] if index is None else index
        row = self._places.searchsorted(place + 0.5, "right")
        parts = []
        for curve in self.curves:
            value = f"{curve.values[row - 1]:z,.2f}" if row else "–"
            parts += [("━", curve.color), (curve.name, "muted"), (f"{value}  ", "text")]
        return parts
