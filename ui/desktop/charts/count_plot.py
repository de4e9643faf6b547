"""How many trades fall in each group, as bars."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QPointF, Signal

from cortiq.analysis.breakdown import Group
from ui.desktop.charts.plot import Plot, Readout
from ui.desktop.kit.theming import theme
from ui.presenters.losses import result_of


class CountPlot(Plot):
    """A bar for each group, as tall as its number of trades and coloured by its net."""

    # With the group.
    picked = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.groups: Sequence[Group] = ()
        self.decimals = 0
        self._bars = pg.BarGraphItem(x=[0], height=[0], width=0.8, pen=pg.mkPen(None))
        self.addItem(self._bars)
        self.box.sigResized.connect(self._fit)
        self.clicked.connect(self._pick)

    def set_groups(self, groups: Sequence[Group]) -> None:
        self.groups = groups
        ticks = [(place, group.label.split()[0]) for place, group in enumerate(groups)]
        self.index_axis.setTicks([ticks])
        self.box.setXRange(-0.7, max(len(groups), 1) - 0.3, padding=0)
        self.recolour()
        self._fit()

    def recolour(self) -> None:
        super().recolour()
        heights = [group.trades for group in self.groups] or [0]
        brushes = [theme.color("up" if group.net > 0 else "down") for group in self.groups]
        self._bars.setOpts(x=[*range(len(heights))], height=heights, brushes=brushes or None)

    def readout(self, index: int | None) -> Readout:
        if group := self._group(index):
            return [(group.label, "text"), (result_of(group), "muted")]
        return [("Trades" if self.groups else "No trade had a stop", "muted")]

    def _group(self, index: int | None) -> Group | None:
        return self.groups[index] if index is not None and 0 <= index < len(self.groups) else None

    def _fit(self) -> None:
        self.fit_values(0, max([3, *(group.trades for group in self.groups)]), below=0)

    def _pick(self, place: QPointF) -> None:
        if (group := self._group(self.index_at(place))) and group.trades:
            self.picked.emit(group)
