"""The range of returns over the coming days."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from cortiq.analysis.outlook import Range
from ui.desktop.charts.plot import Plot, Readout, pen
from ui.desktop.kit.theming import theme


class FanPlot(Plot):
    """The median return in percent by trading day, inside the band of 9 futures in 10, and the
    `actual` return of the days that have come."""

    def __init__(self, returns: Sequence[Range], actual: Sequence[float] = ()) -> None:
        super().__init__("Return over the coming days")
        self._values = np.array([(0, 0, 0), *((r.low, r.median, r.high) for r in returns)]).T
        low, self._median, high = (pg.PlotCurveItem(y=y, antialias=True) for y in self._values)
        self._band = pg.FillBetweenItem(low, high)
        self._actual = np.array([0, *actual] if actual else [], np.float64)
        self._path = pg.PlotCurveItem(y=self._actual, antialias=True)
        self.decimals = 1
        self.addItem(self._band)
        self.addItem(self._median)
        self.addItem(self._path)
        self.index_axis.setStyle(maxTextLevel=0)
        self.box.setXRange(0, len(returns), padding=0.01)
        self.box.sigResized.connect(self._fit)
        self.recolour()

    def recolour(self) -> None:
        super().recolour()
        self._band.setBrush(theme.color("accent", 0.14))
        for curve, line in ((self._median, pen("accent", 1.5)), (self._path, pen("text", 2))):
            # Else its width would be in days and percent.
            line.setCosmetic(True)
            curve.setPen(line)

    def readout(self, index: int | None) -> Readout:
        last = self._values.shape[1] - 1
        day = last if index is None else min(max(index, 0), last)
        low, median, high = self._values[:, day]
        actual: Readout = []
        if day < len(self._actual):
            actual = [
                ("━", "text"),
                ("Actual", "muted"),
                (f"{self._actual[day]:+z,.1f}%  ", "text"),
            ]
        return [
            (f"Day {day:,}  ", "text"),
            *actual,
            *(("━", "accent"), ("Median", "muted"), (f"{median:+z,.1f}%  ", "text")),
            *(("9 in 10", "muted"), (f"{low:+z,.1f}% to {high:+z,.1f}%", "text")),
        ]

    def _fit(self) -> None:
        shown = np.append(self._values, self._actual)
        self.fit_values(shown.min(), shown.max())
