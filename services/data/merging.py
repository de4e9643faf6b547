"""Putting candles into the catalogue beside those already there.

Call these under the catalogue's lock. Only new files are written before the one transaction, so a
kill or a refusal leaves the catalogue as it was.
"""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.candles import COLUMNS, Candles, Ints
from cortiq.market.clock import HOUR
from cortiq.market.timeframes import SECONDS, Timeframe
from services.data import comparing
from services.data.artifact_sources import record_missing_sources
from services.store.candle_files import by_month, read_month, write_month
from services.store.home import Home, StoreError
from services.store.market import LONGER_TIMEFRAMES, StoredSymbol, drop_files, put_symbol

# So many candles change when a source corrects itself, or its last ones were still forming.
_FEW: dict[Timeframe, int] = {"M1": 30, "H1": 3, "D1": 3}


class ReplaceQuestion(RefusedError):
    """An import would change many stored candles. The user may allow that."""

    def __init__(self, message: str) -> None:
        remedy = "Nothing was changed. If the new candles are the right ones, pass --replace."
        super().__init__(Notice("would_replace", message, remedy))


@dataclass
class Merged:
    """Counts of candles. Those `removed` were copies of new ones, stored on another clock."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    removed: int = 0


def merge_candles(
    home: Home, symbol: StoredSymbol, candles: Mapping[Timeframe, Candles], replace: bool
) -> tuple[Merged, list[Notice]]:
    """New candles win, but over many stored ones only with `replace`."""
    merged, warnings = Merged(), list[Notice]()
    merges = {timeframe: Merge(home, symbol, new, timeframe) for timeframe, new in candles.items()}
    for timeframe, merge in merges.items():
        found, (copies, shifts) = merge.compare(), merge.misplaced()
        changed_before = merged.replaced + merged.removed
        merge.prepare(merged, copies)
        changed = merged.replaced + merged.removed - changed_before
        if changed > _FEW[timeframe] and not replace:
            why = [_shifted(shifts)] if shifts else [notice.message for notice in found]
            what = f"This would change {changed:,} stored {timeframe} candles of {symbol.name}."
            raise ReplaceQuestion(" ".join([what, *why]))
        if shifts:
            found = [Notice("candles_moved", _shifted(shifts), "They are on the new one now.")]
        warnings += found
    if mismatches := _compare_timeframes(home, symbol, candles):
        if not replace:
            raise ReplaceQuestion(mismatches[0].message)
        warnings += mismatches
    store_files(home, symbol, {k: v for m in merges.values() for k, v in m.changed.items()})
    return merged, warnings


def add_candles(home: Home, symbol: StoredSymbol, new: Candles, timeframe: Timeframe) -> int:
    """Store those whose times are free. Returns how many they were."""
    merged, merge = Merged(), Merge(home, symbol, new, timeframe)
    merge.keep_stored()
    merge.prepare(merged, np.empty(0, np.int64))
    store_files(home, symbol, merge.changed)
    return merged.added


def store_files(home: Home, symbol: StoredSymbol, contents: Mapping[str, Candles]) -> None:
    """Set the whole content of months, or of H1 or D1. A file with no candles goes."""
    record_missing_sources(home)
    kept = {name: candles for name, candles in contents.items() if len(candles)}
    write = partial(write_month, home, digits=symbol.spec.digits)
    # Hashing, compressing and waiting for the disk all let other threads run.
    with ThreadPoolExecutor(4) as pool:
        files = list(pool.map(write, kept, kept.values()))
    with home.write() as db:
        drop_files(db, symbol.name, contents.keys() - kept.keys())
        put_symbol(db, symbol.name, symbol.spec, symbol.origin, files)


class Merge:
    """One timeframe's new candles against its stored files. It writes nothing."""

    def __init__(
        self, home: Home, symbol: StoredSymbol, candles: Candles, timeframe: Timeframe = "M1"
    ) -> None:
        self._home, self._symbol, self._candles, self._timeframe = home, symbol, candles, timeframe
        self._stored = {file.month: file for file in symbol.files(timeframe)}
        self._damaged: set[str] = set()
        self._read = lru_cache(4)(self._read_file)
        # The new content of each file that changes.
        self.changed: dict[str, Candles] = {}

    def compare(self) -> list[Notice]:
        warnings: list[Notice] = []
        shared = {k: new for k, new in self._by_file(self._candles).items() if k in self._stored}
        for name, new in shared.items():
            if not warnings and len(old := self._read(name)):
                warnings += comparing.compare(self._symbol, old, new)
        if self._stored and not shared:
            time = self._candles.time[0]
            nearest = min(self._stored.values(), key=lambda file: abs(file.last - time))
            old = self._read(nearest.month)
            if len(old):
                comparing.compare_nearest(self._symbol, old, self._candles)
        return warnings

    def misplaced(self) -> tuple[Ints, set[int]]:
        """The times of stored candles that the new ones displace without being at the same time,
        and by how many seconds their clocks differ."""
        times, shifts = [np.empty(0, np.int64)], set[int]()
        for new in self._by_file(self._candles).values():
            old = self._stored_around(new)
            copies = comparing.find_copies(old, new)
            shifts |= copies.keys()
            times += [*copies.values(), old.time[self._overlapping(old.time, new.time)]]
        found = np.unique(np.concatenate(times))
        return found[~np.isin(found, self._candles.time)] if len(found) else found, shifts

    def keep_stored(self) -> None:
        new = self._candles
        self._candles = new[~self._overlapping(new.time, self._stored_around(new).time)]

    def prepare(self, merged: Merged, misplaced: Ints) -> None:
        """Work out `changed`, and add to the counts."""
        coming, going = self._by_file(self._candles), self._by_file(Candles.of(time=misplaced))
        for name in coming | going:
            old, new = self._read(name), coming.get(name, Candles.of())
            if name in going:
                old = old[~np.isin(old.time, going[name].time)]
                merged.removed += len(going[name])
            _, old_rows, new_rows = np.intersect1d(old.time, new.time, True, return_indices=True)
            same = [getattr(old, c)[old_rows] == getattr(new, c)[new_rows] for c in COLUMNS]
            unchanged = int(np.all(same, axis=0).sum())
            merged.added += len(new) - len(new_rows)
            merged.replaced += len(new_rows) - unchanged
            merged.unchanged += unchanged
            if unchanged < len(new) or name in going:
                if len(old_rows) < len(old):
                    new = Candles.join([old[np.delete(np.arange(len(old)), old_rows)], new])
                    new = new[new.time.argsort(kind="stable")]
                self._refuse_partial_repair(name, new)
                self.changed[name] = new

    def _by_file(self, candles: Candles) -> dict[str, Candles]:
        if self._timeframe == "M1" or not len(candles):
            return dict(by_month(candles))
        return {self._timeframe: candles}

    def _overlapping(self, times: Ints, others: Ints) -> np.ndarray:
        """Sources begin their hours and days at different times, so half a candle is enough."""
        half = SECONDS[self._timeframe] // 2
        return others.searchsorted(times + half, "right") > others.searchsorted(times - half)

    def _stored_around(self, new: Candles) -> Candles:
        start, end = new.time[0] - comparing.LARGEST_SHIFT, new.time[-1] + comparing.LARGEST_SHIFT
        near = [name for name, f in self._stored.items() if start <= f.last and f.first <= end]
        return Candles.join([self._read(name).between(start, end + 1) for name in near])

    def _read_file(self, name: str) -> Candles:
        if name in self._stored:
            try:
                return read_month(self._home, self._stored[name], self._symbol.spec.digits)
            except StoreError:
                self._damaged.add(name)
        return Candles.of()

    def _refuse_partial_repair(self, name: str, new: Candles) -> None:
        if name in self._damaged and len(new) < self._stored[name].bars:
            raise refusal(
                "damaged_month",
                f"The stored candles of {self._symbol.name} for {name} are damaged, and these "
                "are too few to replace them.",
                "Import all of them, or remove them first.",
            )


def _compare_timeframes(
    home: Home, symbol: StoredSymbol, candles: Mapping[Timeframe, Candles]
) -> list[Notice]:
    """H1 and D1 against the first weeks of M1, where they hand over."""

    def candles_of(timeframe: Timeframe) -> Candles:
        if timeframe in candles:
            return candles[timeframe][: 40_000 if timeframe == "M1" else None]
        first = symbol.files(timeframe)[:2]
        return Candles.join([read_month(home, file, symbol.spec.digits) for file in first])

    present = {*candles, *symbol.longer, *(["M1"] if symbol.months else [])}
    found = (
        comparing.compare_timeframes(symbol, candles_of("M1"), timeframe, candles_of(timeframe))
        for timeframe in LONGER_TIMEFRAMES
        if {"M1", timeframe} <= present and {"M1", timeframe} & candles.keys()
    )
    return [notice for notice in found if notice]


def _shifted(shifts: set[int]) -> str:
    moves = [f"{abs(s) / HOUR:.3g} h" if abs(s) >= HOUR / 4 else "a minute" for s in sorted(shifts)]
    return (
        f"The same candles were stored {' or '.join(dict.fromkeys(moves))} "
        f"{'later' if max(shifts) > 0 else 'earlier'}, so the two imports differ in their clock."
    )
