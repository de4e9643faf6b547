"""Real candles as a case keeps them: one to a line, and coarser the further back they lie."""

import math
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cortiq.market.candles import PRICES, Candles
from cortiq.market.clock import Clock, iso
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import SECONDS, Timeframe, aggregate

MINUTES_BEFORE = 60
LAYOUT = "UTC time, timeframe, open, high, low, close, volume, spread"


class Row(NamedTuple):
    """One candle as a case's file holds it. `time` is its open, in seconds."""

    time: int
    timeframe: Timeframe
    open: float
    high: float
    low: float
    close: float
    volume: float
    spread: float


@lru_cache(maxsize=64)
def read_rows(text: str) -> tuple[Row, ...]:
    rows: list[Row] = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            if (row := _row(line)) is None:
                raise ValueError(f"Line {number} is not a candle. Write {LAYOUT}")
            if rows and row.time <= rows[-1].time:
                raise ValueError(f"Line {number} is not later than the one before it")
            rows.append(row)
    return tuple(rows)


def candles_of(rows: Iterable[Row], spec: SymbolSpec) -> Candles:
    columns = dict(zip(Row._fields, zip(*rows, strict=True), strict=True))
    prices = {name: np.rint(np.array(columns[name]) * spec.scale) for name in PRICES}
    return Candles.of(**columns | prices)


def write_rows(
    bars: Candles,
    bar: int,
    candles: dict[Timeframe, int],
    broker: Clock,
    spec: SymbolSpec,
    keep: list[int],
) -> str:
    """The fewest rows that give so many `candles` of each timeframe as `bar` opens, and all later
    bars. A row also starts at each bar in `keep`."""
    needs = dict(candles)
    needs["M1"] = max(needs.get("M1", 0), MINUTES_BEFORE)
    starts = {name: aggregate(bars[:bar], name, broker)[1] for name in needs}
    since = {name: int(starts[name][-count:][0]) for name, count in needs.items()}
    first = min(since.values())
    # A row never spans the edge of a candle that is shown, nor that of a larger one.
    edges = [
        starts[name][starts[name] >= min(since[n] for n in needs if SECONDS[n] <= SECONDS[name])]
        for name in needs
    ]
    kept = np.array([each for each in keep if first <= each < bar], np.int64)
    firsts = np.unique(np.concatenate([*edges, kept, np.arange(bar, len(bars))])).tolist()
    finest_first = sorted(needs, key=SECONDS.__getitem__)
    lines = []
    for start, stop in zip(firsts, [*firsts[1:], len(bars)], strict=True):
        part = bars[start:stop]
        prices = (part.open[0], part.high.max(), part.low.min(), part.close[-1])
        texts = (spec.text(int(price)) for price in prices)
        timeframe = next(name for name in finest_first if start >= since[name])
        lines.append(
            f"{iso(int(part.time[0]))[:16]}Z {timeframe} {' '.join(texts)} "
            f"{part.volume.sum():.12g} {part.spread[-1]}"
        )
    return "\n".join(lines)


def _row(line: str) -> Row | None:
    try:
        time, timeframe, *cells = line.split()
        moment = datetime.fromisoformat(time)
        o, h, low, c, volume, spread = numbers = [*map(float, cells)]
    except ValueError:
        return None
    sane = all(math.isfinite(n) and 0 <= n < 1e15 for n in numbers) and h < 1e8
    if not (sane and moment.tzinfo and 1971 <= moment.year <= 2200 and timeframe in SECONDS):
        return None
    row = Row(int(moment.timestamp()), timeframe, o, h, low, c, volume, spread)
    return row if 0 < low <= min(o, c) and h >= max(o, c) else None
