"""Joining files into one series, in which each minute comes once."""

from collections.abc import Sequence

import numpy as np

from cortiq.market.candles import COLUMNS, PRICES, Candles, Ints
from cortiq.market.symbol import SymbolSpec
from services.data.files.bad_lines import BadLine, BadLines
from services.data.quality import Series


def join_series(
    all_series: Sequence[Series], spec: SymbolSpec, bad: BadLines
) -> tuple[Candles, int]:
    """One candle for each minute, in order, and how many repeats were merged."""

    def joined(name: str) -> np.ndarray:
        return np.concatenate([series.column(name, spec) for series in all_series])

    times = joined("time")
    if (times[1:] > times[:-1]).all():
        return Candles.of(time=times, **{n: joined(n) for n in COLUMNS if n != "time"}), 0
    # Within a minute the fullest version comes last.
    order = np.lexsort((joined("spread"), joined("volume"), times))
    columns = {name: joined(name)[order] for name in COLUMNS}
    last = np.append(np.diff(columns["time"]) != 0, True)
    repeats = np.flatnonzero(~last)
    lasts = np.flatnonzero(last)
    rivals = lasts[lasts.searchsorted(repeats)]
    ours, theirs = (Candles(**columns)[rows] for rows in (repeats, rivals))
    differs = np.any([getattr(ours, name) != getattr(theirs, name) for name in PRICES], axis=0)
    # A live log holds a minute several times as it grows. Otherwise no version can be trusted.
    grew = (ours.open == theirs.open) & (ours.volume < theirs.volume)
    grew &= (ours.high <= theirs.high) & (ours.low >= theirs.low)
    doubtful = np.unique(rivals[differs & ~grew])
    last[doubtful] = False
    lost = differs | np.isin(rivals, doubtful)
    shown = np.flatnonzero(differs)[np.unique(rivals[differs], return_index=True)[1][:3]]
    pairs = zip(order[repeats[shown]], order[rivals[shown]], strict=True)
    bad.add(int(lost.sum()) + len(doubtful), [_conflict(all_series, *pair) for pair in pairs])
    return Candles.of(**{name: columns.pop(name)[last] for name in COLUMNS}), int((~lost).sum())


def _conflict(all_series: Sequence[Series], *rows: int) -> BadLine:
    starts: Ints = np.cumsum([0, *(series.keep.sum() for series in all_series)])
    places = []
    for row in sorted(rows):
        index = int(starts.searchsorted(row, "right")) - 1
        series = all_series[index]
        places.append(
            (series.file.name, int(series.rows["line"][series.keep][row - starts[index]]))
        )
    (first_file, first_line), (file, line) = places
    where = f"line {first_line}" + (f" of {first_file}" if first_file != file else "")
    return BadLine(file, line, f"it is a duplicate of the time on {where}, with other prices")
