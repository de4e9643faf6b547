"""A plot whose items stand side by side whatever their times, so weekends leave no hole."""

import math
from itertools import pairwise

import numpy as np

from cortiq.market.candles import Ints
from cortiq.market.clock import DAY, HOUR, MINUTE, WEEK, Clock, clock, naive
from services.data.local_time import local_zone
from ui.desktop.charts.plot import Plot

MONTH = 30 * DAY
LABEL_PIXELS = 60
_STEPS = (
    *(n * MINUTE for n in (1, 5, 15, 30)),
    *(n * HOUR for n in (1, 2, 3, 6, 12)),
    *(DAY, 2 * DAY, WEEK),
    *(n * MONTH for n in (1, 3, 12, 60)),
)
_FIRST_SUNDAY = 3 * DAY


def local_clock() -> Clock:
    return clock(local_zone().key)


class TimePlot(Plot):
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

    def hide_times(self) -> None:
        """For a plot that stands on another with the same times."""
        self.index_axis.setStyle(showValues=False)
        self.index_axis.setHeight(1)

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


def time_ticks(
    times: Ints, rows: slice, seconds: int, pixels: float, shown_on: Clock
) -> list[tuple[float, str]]:
    """Labels for the items at which a round time begins. An item is `pixels` wide."""
    if rows.start >= rows.stop or pixels <= 0:
        return []
    least = max(seconds * LABEL_PIXELS / pixels, seconds)
    step = next((step for step in _STEPS if step >= least), _STEPS[-1])
    # Looking at one item a pixel is enough.
    stride = max(int(1 / pixels), 1)
    places = np.arange(max(rows.start - 1, 0) // stride * stride, rows.stop, stride)
    walls = shown_on.walls(times[places])
    if step >= MONTH:
        periods = walls.astype("M8[s]").astype("M8[M]").astype(np.int64) // (step // MONTH)
    else:
        periods = (walls - _FIRST_SUNDAY) // step
    ticks = []
    for i in np.flatnonzero(np.diff(periods)).tolist():
        before, now = naive(walls.item(i)), naive(walls.item(i + 1))
        if step < DAY and (late := walls.item(i + 1) % step) < 2 * seconds * stride:
            # An item that merely comes first after a round time is named after that time.
            now = naive(walls.item(i + 1) - late)
        if step >= MONTH:
            label = f"{now:%Y}" if now.year != before.year else f"{now:%b}"
        else:
            label = f"{now.day} {now:%b}" if now.date() != before.date() else f"{now:%H:%M}"
        ticks.append((float(places[i + 1]), label))
    # A short day, such as a Sunday, gives way to the next.
    spaced = pairwise([*ticks, (math.inf, "")])
    return [tick for tick, after in spaced if (after[0] - tick[0]) * pixels >= LABEL_PIXELS * 0.7]
