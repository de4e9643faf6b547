"""Immutable files of a month of candles each, named after their content."""

import hashlib
import os
import secrets
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from cortiq.market.candles import COLUMNS, PRICES, Candles
from cortiq.market.stream import CandleStream
from services.store.home import Home, StoreError

# A year and its warm-up stay in memory, at about 2 MB a month. Of more, only the latest few do.
MONTHS_HELD_WHOLE, MONTHS_KEPT = 15, 4
# Arrow's own allocator and threads would keep what is freed from the rest of the program.
_POOL, _READING = pa.system_memory_pool(), pa.ipc.IpcReadOptions(use_threads=False)


@dataclass(frozen=True)
class MonthFile:
    """A stored file of candles. `first` and `last` are open times, in seconds in UTC."""

    month: str
    digest: str
    bars: int
    first: int
    last: int


def by_month(candles: Candles) -> Iterator[tuple[str, Candles]]:
    if not len(candles):
        return
    first, last = candles.time[[0, -1]].astype("M8[s]").astype("M8[M]")
    months = np.arange(first, last + np.timedelta64(2, "M"))
    edges = candles.time.searchsorted(months.astype("M8[s]").astype(np.int64))
    for month, (start, stop) in zip(months, pairwise(edges), strict=False):
        if start < stop:
            yield str(month), candles[start:stop]


def content_digest(candles: Candles, digits: int) -> str:
    digest = hashlib.sha256(bytes([digits]))
    for column in candles.columns().values():
        digest.update(np.ascontiguousarray(column).data)
    return digest.hexdigest()


def write_month(home: Home, month: str, candles: Candles, digits: int) -> MonthFile:
    """Store the file. Nothing refers to it until the catalogue does."""
    digest = content_digest(candles, digits)
    path = home.folder / "candles" / f"{digest}.arrow"
    batch = pa.record_batch(candles.columns(), metadata={"digits": str(digits)})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(
        sink, batch.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")
    ) as w:
        w.write_batch(batch)
    content = sink.getvalue().to_pybytes()
    partial = path.with_suffix(f".{secrets.token_hex(4)}.part")
    with home.explaining():
        # Comparing, not just finding, lets a new import mend a damaged file.
        if not path.exists() or path.read_bytes() != content:
            try:
                with partial.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
    return MonthFile(month, digest, len(candles), int(candles.time[0]), int(candles.time[-1]))


def read_month(home: Home, file: MonthFile, digits: int, verify: bool = True) -> Candles:
    """A month's candles, in points at `digits`."""
    path = home.folder / "candles" / f"{file.digest}.arrow"
    try:
        reader = pa.ipc.open_file(path.read_bytes(), options=_READING, memory_pool=_POOL)
        stored_digits = int(reader.schema.metadata[b"digits"])
        batch = reader.get_batch(0)
        candles = Candles.of(**{name: batch[name].to_numpy() for name in COLUMNS})
        intact = not verify or content_digest(candles, stored_digits) == file.digest
    except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
        intact = False
    if not intact:
        raise StoreError(
            f"The candle file for {file.month} ({path}) is missing or damaged. "
            "Restore it from a backup, or import the same candles again."
        )
    return _rescaled(candles, stored_digits, digits)


def read_months(
    home: Home, files: Sequence[MonthFile], digits: int, compact: bool = False
) -> Candles:
    """Months joined in place, so that memory holds them once. `compact` keeps points in 32 bits
    where they are so small that a hundred times as much would still fit."""
    total = sum(file.bars for file in files)
    narrow = (*PRICES, "spread") if compact else ()
    kinds: dict[str, Any] = COLUMNS | dict.fromkeys(narrow, np.int32)
    joined = Candles(**{name: np.empty(total, kind) for name, kind in kinds.items()})
    start = 0
    for file in files:
        month = read_month(home, file, digits)
        if compact and max(month.high.max(), month.spread.max()) >= 2**24:
            return read_months(home, files, digits)
        for name, column in month.columns().items():
            getattr(joined, name)[start : start + file.bars] = column
        start += file.bars
    return joined


def stream_months(
    home: Home, files: Sequence[MonthFile], digits: int, months_kept: int | None = None
) -> CandleStream:
    """Each file is verified now, and read again whenever it is no longer among the latest used."""
    if months_kept is None:
        months_kept = len(files) if len(files) <= MONTHS_HELD_WHOLE else MONTHS_KEPT
    firsts = [0, *accumulate(file.bars for file in files)]
    times, verified = np.empty(firsts[-1], np.int64), set[int]()

    @lru_cache(maxsize=months_kept)
    def month(number: int) -> Candles:
        candles = read_month(home, files[number], digits, verify=number not in verified)
        verified.add(number)
        return candles

    def read(first: int, stop: int) -> Candles:
        numbers = range(bisect_right(firsts, first) - 1, bisect_left(firsts, stop))
        parts = [month(n)[max(first - firsts[n], 0) : stop - firsts[n]] for n in numbers]
        # A slice keeps its whole month in memory, so where months are scarce it is copied.
        return parts[0] if len(parts) == 1 and months_kept > 1 else Candles.join(parts)

    for number, (first, stop) in enumerate(pairwise(firsts)):
        times[first:stop] = month(number).time
    return CandleStream(times, read)


def _rescaled(candles: Candles, stored: int, digits: int) -> Candles:
    if stored == digits:
        return candles
    columns = candles.columns()
    factor = 10 ** abs(digits - stored)
    if digits < stored and any((columns[name] % factor).any() for name in PRICES):
        raise StoreError(
            f"The stored prices have {stored} digits, finer than the symbol's {digits}. "
            f"Set its digits to {stored}."
        )
    for name in (*PRICES, "spread"):
        columns[name] = columns[name] * factor if digits > stored else -(-columns[name] // factor)
    return Candles(**columns)
