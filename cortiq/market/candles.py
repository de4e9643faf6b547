"""Candles as columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

COLUMNS = {
    "time": np.int64,
    "open": np.int64,
    "high": np.int64,
    "low": np.int64,
    "close": np.int64,
    "volume": np.float64,
    "spread": np.int64,
}
PRICES = ("open", "high", "low", "close")
_BATCH = 100_000


@dataclass(frozen=True, eq=False)
class Candles:
    """Bid candles in order of their UTC open time. Prices and spreads are whole points."""

    time: Ints
    open: Ints
    high: Ints
    low: Ints
    close: Ints
    volume: Floats
    spread: Ints

    @staticmethod
    def of(**columns: Any) -> "Candles":
        """Build from any sequences; a column that is left out is zero."""
        zeros = np.zeros(len(columns.get("time", ())))
        arrays: list[Any] = [
            np.ascontiguousarray(columns.get(name, zeros), kind) for name, kind in COLUMNS.items()
        ]
        return Candles(*arrays)

    @staticmethod
    def join(parts: Sequence["Candles"]) -> "Candles":
        if not parts:
            return Candles.of()
        return Candles(*(np.concatenate([getattr(p, name) for p in parts]) for name in COLUMNS))

    def columns(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in COLUMNS}

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Candles":
        return Candles(*[column[rows] for column in vars(self).values()])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Candles) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in COLUMNS
        )

    def index(self, time: int) -> int:
        """The first bar at or after `time`."""
        return int(self.time.searchsorted(time))

    def between(self, start: int, end: int, warm_up_bars: int = 0) -> "Candles":
        return self[max(self.index(start) - warm_up_bars, 0) : self.index(end)]

    def last_before(self, time: int, count: int) -> "Candles":
        return self.between(time, time, count)

    def shifted(self, points: int) -> "Candles":
        return Candles(**self.columns() | {name: getattr(self, name) + points for name in PRICES})


def first_true(flags: NDArray[np.bool_]) -> int:
    """The index of the first flag that is set, or -1. Several times faster than `argmax`."""
    return flags.tobytes().find(1)


def in_batches(times: Ints) -> Iterator[tuple[int, Ints]]:
    """Slices with their first index, each ending on the next one's first time. Work on years of
    minutes then needs little memory."""
    firsts = range(0, max(len(times) - 1, 1), _BATCH)
    return ((first, times[first : first + _BATCH + 1]) for first in firsts)


def run_starts(times: Ints, key: Callable[[Ints], Ints]) -> Ints:
    """The index of the first time, and of each whose key differs from the one before."""
    found = [np.flatnonzero(np.diff(key(part))) + first + 1 for first, part in in_batches(times)]
    return np.concatenate([np.zeros(min(len(times), 1), np.int64), *found])
