"""A plot whose items stand side by side whatever their times, so weekends leave no hole."""

import math

import numpy as np

from cortiq.market.candles import Ints
from cortiq.market.clock import DAY, MINUTE, Clock, clock, naive
from services.facade.times import local_zone
from ui.desktop.charts.plot import AXIS_HEIGHT, Plot
from ui.presenters.time_axis import time_ticks


def local_clock() -> Clock:
    return clock(local_zone().key)


class TimePlot(Plot):
    """The base of charts over time: it labels the time axis and refits as the view moves."""

    def __init__(self, name: str, *, movable: bool = False) -> None:
        super().__init__(name, movable=movable)
        self.times: Ints = np.zeros(0, np.int64)
        self._clock, self._seconds = local_clock(), MINUTE
        self.index_axis.setGrid(255)
        self.box.sigXRangeChanged.connect(self._range_changed)
        self.box.sigResized.connect(self._range_changed)

    def set_times(self, times: Ints, seconds: int, shown_on: Clock | None = None) -> None:
        """`seconds` is the usual time from one item to the next."""
        self.times, self._seconds, self._clock = times, seconds, shown_on or local_clock()

    def share_times(self, other: "TimePlot") -> None:
        self.set_times(other.times, other._seconds, other._clock)

    def hide_times(self, hidden: bool = True) -> None:
        """For a plot that stands on another with the same times."""
        if self.index_axis.style["showValues"] == hidden:
            self.index_axis.setStyle(showValues=not hidden)
            self.index_axis.setHeight(1 if hidden else AXIS_HEIGHT)

    def told_index(self, pointed: int | None, selected_time: int | None) -> int:
        """The item that a readout tells of: that under the pointer, or else the selected one, or
        else the last. It is -1 if there is none."""
        if pointed is not None and 0 <= pointed < len(self.times):
            return pointed
        if selected_time is None:
            return len(self.times) - 1
        return int(self.times.searchsorted(selected_time, "right")) - 1

    def in_view(self) -> slice:
        left, right = self.box.viewRange()[0]
        return slice(max(math.floor(left), 0), max(min(math.ceil(right) + 1, len(self.times)), 0))

    def fit(self) -> None:
        """Scale the values to the items in view."""

    def refit(self) -> None:
        self.fit()
        rows, pixels = self.in_view(), self.scale_now().unit
        self.index_axis.setTicks([time_ticks(self.times, rows, self._seconds, pixels, self._clock)])
        self.redraw()

    def index_text(self, index: int) -> str:
        if not 0 <= index < len(self.times):
            return ""
        moment = naive(self._clock.wall(self.times.item(index)))
        return f"{moment:%a %d %b %Y}" + (f"  {moment:%H:%M}" if self._seconds < DAY else "")

    def _range_changed(self) -> None:
        self.refit()
