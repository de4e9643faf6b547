"""Candles as CSV that imports again as the same candles."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cortiq.market.candles import COLUMNS, PRICES, Candles, Ints
from services.data.files.cells import Column
from services.store.candle_files import read_month
from services.store.home import Home
from services.store.market import get_symbol
from services.store.writing import replacing


def export_candles(home: Home, name: str, path: Path) -> int:
    """Times are in UTC and spreads in points. Returns how many candles were written."""
    symbol = get_symbol(home, name)
    digits = symbol.spec.digits
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    with replacing(path) as file:
        file.write(f"{','.join(COLUMNS)}\n".encode())
        for month in symbol.months:
            table = _as_text(read_month(home, month, digits), digits)
            pyarrow.csv.write_csv(table, file, options)
    return sum(month.bars for month in symbol.months)


def _as_text(candles: Candles, digits: int) -> pa.Table:
    times = pa.array(candles.time).view(pa.timestamp("s")).cast(pa.string())
    columns = [
        pc.binary_replace_slice(pc.binary_replace_slice(times, 10, 11, "T"), 19, 19, "Z"),
        *(_decimals(getattr(candles, name), digits) for name in PRICES),
        pa.array(candles.volume),
        pa.array(candles.spread),
    ]
    return pa.Table.from_arrays(columns, list(COLUMNS))


def _decimals(points: Ints, digits: int) -> Column:
    text = pc.ascii_lpad(pa.array(points).cast(pa.string()), digits + 1, "0")
    return pc.binary_replace_slice(text, -digits, -digits, ".") if digits else text
