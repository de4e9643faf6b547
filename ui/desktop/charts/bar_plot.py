"""Profit and loss by group, as bars."""

from collections.abc import Sequence

import pyqtgraph as pg

from cortiq.wording import counted
from ui.desktop.charts.plot import Plot, Readout
from ui.desktop.kit.theming import theme
from ui.presenters.amounts import money_tone
from ui.presenters.breakdown import Bucket

MOST_LABELS = 12


class BarPlot(Plot):
    """Net profit in the account's currency, with one bar for each bucket."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.buckets: Sequence[Bucket] = ()
        self._bars = pg.BarGraphItem(x=[0], height=[0], width=0.64, pen=pg.mkPen(None))
        self.addItem(self._bars)
        self.box.sigResized.connect(self._fit)

    def set_buckets(self, buckets: Sequence[Bucket]) -> None:
        self.buckets = buckets
        labels = [(place, bucket.label) for place, bucket in enumerate(buckets)]
        self.index_axis.setTicks([labels[:: -(-len(labels) // MOST_LABELS)]])
        self.box.setXRange(-0.7, len(buckets) - 0.3, padding=0)
        self.recolour()
        self._fit()

    def recolour(self) -> None:
        super().recolour()
        if nets := [bucket.net for bucket in self.buckets]:
            brushes = [theme.color("up" if net >= 0 else "down") for net in nets]
            self._bars.setOpts(x=[*range(len(nets))], height=nets, brushes=brushes)

    def readout(self, index: int | None) -> Readout:
        if index is not None and 0 <= index < len(self.buckets):
            return _described(self.buckets[index])
        if traded := [bucket for bucket in self.buckets if bucket.trades]:
            return [("Best:", "muted"), *_described(max(traded, key=lambda bucket: bucket.net))]
        return [("No trades", "muted")]

    def _fit(self) -> None:
        nets = [0, *(bucket.net for bucket in self.buckets)]
        self.fit_values(min(nets), max(nets) if any(nets) else 1)


def _described(bucket: Bucket) -> Readout:
    return [
        (bucket.label, "text"),
        (f"{bucket.net:+z,.2f}", money_tone(bucket.net) or "text"),
        (f"in {counted(bucket.trades, 'trade')}", "muted"),
    ]
