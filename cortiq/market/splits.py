"""Jumps in price that look like a stock's splits, and adjusting candles for them."""

from dataclasses import dataclass

import numpy as np

from cortiq.market.candles import PRICES, Candles, run_starts
from cortiq.market.clock import DAY, HOUR, WEEK, iso
from cortiq.market.history import NO_LONGER_HISTORY, LongerHistory
from cortiq.market.stream import Bars, pieces
from cortiq.market.timeframes import SECONDS

# New shares for old ones. A reverse split has them the other way round.
_USUAL = [(5, 4), (4, 3), (3, 2), (5, 2)]
_USUAL += [(n, 1) for n in (2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50, 100)]
# A jump by this factor is suspect whatever its ratio. A smaller one must be near a split's.
_SUSPECT, _NEAR = 1.4, 0.02
# Where weeks of candles are missing, the price has had time to move.
_SUSPECT_IN_A_HOLE = 1.8


@dataclass(frozen=True)
class Split:
    """A jump from the close `before` to the open `after`, in points, at the candle of `time`."""

    time: int
    before: int
    after: int

    @property
    def date(self) -> str:
        return iso(self.time)[:10]

    @property
    def shares(self) -> tuple[int, int]:
        """New shares and old ones, of the usual split that is nearest."""
        return nearest_split(self.before / self.after)


def nearest_split(ratio: float) -> tuple[int, int]:
    """New shares and old ones, for prices that fell to 1 / `ratio`."""
    size = max(ratio, 1 / ratio)
    more, fewer = min(_USUAL, key=lambda shares: abs(np.log(size * shares[1] / shares[0])))
    return (more, fewer) if ratio > 1 else (fewer, more)


def fits_a_split(ratio: float, tolerance: float = _NEAR) -> bool:
    new, old = nearest_split(ratio)
    return abs(ratio * old / new - 1) <= tolerance


def hourly_edges(bars: Candles) -> Candles:
    """The first and last bar of each hour: all that `find_splits` looks at."""
    firsts = run_starts(bars.time, lambda times: times // HOUR)
    return bars[np.union1d(firsts, np.append(firsts, len(bars))[1:] - 1)]


def find_splits(
    bars: Bars, longer: LongerHistory = NO_LONGER_HISTORY, across_holes: bool = True
) -> list[Split]:
    """A split takes effect between two sessions, so a jump during trading is none."""
    known = Candles.join([*map(hourly_edges, pieces(bars))])
    for timeframe in sorted(longer, key=SECONDS.__getitem__):
        more, index = longer[timeframe], known.time.searchsorted
        lacking = index(more.time) == index(more.time + SECONDS[timeframe])
        known = Candles.join([known, more[lacking]])
        known = known[known.time.argsort()]
    pauses = np.diff(known.time)
    before, after = known.close[:-1].clip(1), known.open[1:].clip(1)
    size = np.maximum(before / after, after / before)
    between_sessions = (pauses >= HOUR) | (np.diff(known.time // DAY) > 0)
    possible = np.where(pauses > WEEK, across_holes & (size >= _SUSPECT_IN_A_HOLE), size > 1.2)
    return [
        Split(int(known.time[row + 1]), int(before[row]), int(after[row]))
        for row in np.flatnonzero(between_sessions & possible)
        if size[row] >= _SUSPECT or fits_a_split(size[row])
    ]


def adjusted(candles: Candles, time: int, ratio: float) -> Candles:
    """The candles before `time` as if each share had always been `ratio` shares."""
    earlier = candles[: candles.index(time)]
    scaled = Candles.of(
        time=earlier.time,
        volume=earlier.volume * ratio,
        spread=np.ceil(earlier.spread / ratio),
        **{name: np.rint(getattr(earlier, name) / ratio).clip(1) for name in PRICES},
    )
    return Candles.join([scaled, candles[len(earlier) :]])
