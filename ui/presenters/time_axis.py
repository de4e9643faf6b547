"""The labels under a chart whose items stand side by side whatever their times."""

import math
from itertools import pairwise

import numpy as np

from cortiq.market.candles import Ints
from cortiq.market.clock import DAY, HOUR, MINUTE, WEEK, Clock, naive

MONTH = 30 * DAY
LABEL_PIXELS = 60
_STEPS = (
    *(n * MINUTE for n in (1, 5, 15, 30)),
    *(n * HOUR for n in (1, 2, 3, 6, 12)),
    *(DAY, 2 * DAY, WEEK),
    *(n * MONTH for n in (1, 3, 12, 60)),
)
_FIRST_SUNDAY = 3 * DAY


def usual_seconds(times: Ints) -> int:
    """From one item to the next, leaving weekends and gaps aside."""
    return int(np.median(np.diff(times))) if len(times) > 1 else MINUTE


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
