"""A file of candles or ticks, read as it is written: no clock or symbol applied yet."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

from cortiq.errors import refusal
from cortiq.market.candles import PRICES, Floats, Ints
from cortiq.market.clock import MINUTE
from services.data.files.bad_lines import BadLines
from services.data.files.cells import Flags, is_blank, read_numbers, without_float32_noise
from services.data.files.dates import DateOrder
from services.data.files.layout import HEADINGS, Layout, find_layout
from services.data.files.sources import Source, find_sources
from services.data.files.table import Block, Table, open_table
from services.data.files.ticks import Rows, TickFolder

MAX_CANDLES = 10_000_000

# Told the share that is done. It may raise to stop the work.
Progress = Callable[[float], None]


@dataclass
class CandleFile:
    """`rows` holds the good lines: their time, line number, prices, volume and spread."""

    table: Table
    layout: Layout
    rows: Rows = field(default_factory=dict)
    bad: BadLines = field(default_factory=BadLines)
    symbols: set[str] = field(default_factory=set)
    unix: bool = True
    lines_read: int = 0
    off_the_minute: int = 0

    @property
    def name(self) -> str:
        return self.table.name

    @cached_property
    def source(self) -> str:
        """What files from one source share. HistData differs from MT4 only in having no volume."""
        return f"{self.layout.signature} {'volume' if self.rows['volume'].any() else 'none'}"

    def __len__(self) -> int:
        return len(self.rows["time"])

    def filler(self, others_have_volumes: bool = False) -> Flags:
        """Flat bars without volume, with which some sources pad the minutes that had no tick."""
        flat, idle = self.rows["high"] == self.rows["low"], self.rows["volume"] == 0
        has_volumes = not idle.all() or (flat.all() and others_have_volumes)
        # An export may mix sources, and where one had no volumes its flat bars are real.
        mixed = self.layout.is_export and (idle & ~flat).any()
        padding: Flags = flat & idle & (has_volumes and not mixed)
        return padding

    def traded_times(self) -> Ints:
        return self.rows["time"][~self.filler()]


def read_candle_files(
    paths: Iterable[Path], order: DateOrder | None = None, progress: Progress = lambda _: None
) -> list[CandleFile]:
    return read_candle_sources(find_sources(paths), order, progress)


def read_candle_sources(
    sources: list[Source], order: DateOrder | None = None, progress: Progress = lambda _: None
) -> list[CandleFile]:
    total, done, count = sum(source.size for source in sources) or 1, 0, 0
    files = []
    for source in sources:
        table = open_table(source, HEADINGS)
        file = CandleFile(table, find_layout(table, order), symbols={*table.symbols})
        _refuse_other_content(file)
        folder = TickFolder()
        parts: list[Rows] = []
        columns = [*file.layout.time.columns, *file.layout.columns.values()]
        for block in _one_ahead(table.blocks(columns)):
            rows = _read_block(file, block)
            parts.append(folder.fold(rows) if file.layout.has_ticks else rows)
            count += len(parts[-1]["time"])
            if count > MAX_CANDLES:
                message = f"These are over {MAX_CANDLES:,} candles, the limit for one import."
                raise refusal("too_many_candles", message, "Import them in parts.")
            progress((done + block.progress * source.size) / total)
        if not parts:
            raise refusal("no_data", f"{table.name} has a header but no rows.")
        for name in list(parts[0]):
            file.rows[name] = np.concatenate([part.pop(name) for part in parts])
        _refuse_other_content(file)
        file.rows |= without_float32_noise({name: file.rows[name] for name in PRICES})
        files.append(file)
        done += source.size
    return files


def _one_ahead(blocks: Iterator[Block]) -> Iterator[Block]:
    """Splits the next block on another core while the caller reads this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, blocks, None)
            yield block


def _read_block(file: CandleFile, block: Block) -> Rows:
    layout, width = file.layout, file.table.width
    good = np.ones(len(block), bool)

    def reject(bad: Flags, reason: Callable[[int], str]) -> int:
        bad = bad & good
        file.bad.check(file.name, block.lines, bad, reason)
        good[bad] = False
        return int(bad.sum())

    times = layout.time.read(block)
    reject(~times.valid, lambda row: layout.time.complaint(block, row))
    # A row may lack its last columns, but one that ends in a price may have been cut inside it.
    last_price = max(layout.columns.get(role, 0) for role in (*PRICES, "bid", "ask"))
    reject(
        (block.widths > width) | (block.widths < min(last_price + 2, width)),
        lambda row: f"it has {block.widths[row]} cells where {width} are expected",
    )
    file.unix &= bool(times.unix[good].all())
    file.lines_read += len(block)

    def figures(role: str) -> Floats:
        if role not in layout.columns:
            return np.zeros(len(block))
        index = layout.columns[role]
        numbers = read_numbers(block.cells[index], layout.decimal_comma)
        unreadable = np.isnan(numbers)
        if role not in PRICES and unreadable.any():
            unreadable &= ~is_blank(block.cells[index])
        reject(unreadable, lambda row: f"the {role} {block.quote(index, row)} is not a number")
        is_price = role not in ("volume", "up", "down", "spread")
        possible = (numbers > 0 if is_price else numbers >= 0) & (
            numbers < (1e8 if is_price else 1e15)
        )
        reject(
            ~possible & ~np.isnan(numbers),
            lambda row: f"the {role} {block.quote(index, row)} is impossible",
        )
        return numbers if is_price else np.nan_to_num(numbers, copy=False)

    rows: Rows = {"line": block.lines.astype(np.int32), "zoned": times.zoned}
    if layout.has_ticks:
        rows |= {"millis": times.millis, "bid": figures("bid"), "ask": figures("ask")}
    else:
        file.off_the_minute += reject(
            times.millis % (MINUTE * 1000) != 0,
            lambda row: f"{block.quote(layout.time.columns[-1], row)} is not the start of a minute",
        )
        rows["time"] = times.seconds
        rows |= {role: figures(role) for role in (*PRICES, "volume", "spread")}
        if "up" in layout.columns:
            rows["volume"] = figures("up") + figures("down")
        reject(is_impossible(rows), lambda row: describe_impossible(rows, row))
    rows = rows if good.all() else {name: column[good] for name, column in rows.items()}
    if "symbol" in layout.columns:
        named = pc.unique(block[np.flatnonzero(good)].cells[layout.columns["symbol"]])
        file.symbols |= {name.strip().upper() for name in named.to_pylist()} - {""}
    return rows


def is_impossible(rows: Rows) -> Flags:
    top, bottom = np.maximum(rows["open"], rows["close"]), np.minimum(rows["open"], rows["close"])
    # Dumps of floats write one price as both 1.16298 and 1.1629800000000001.
    impossible: Flags = (top > rows["high"] * (1 + 1e-13)) | (bottom < rows["low"] * (1 - 1e-13))
    return impossible


def describe_impossible(rows: Rows, row: int) -> str:
    prices = ", ".join(f"{name} {rows[name][row]:.10g}" for name in PRICES)
    return f"the candle is impossible, as its high and low do not enclose it ({prices})"


def _refuse_other_content(file: CandleFile) -> None:
    if len(file.symbols) > 1:
        message = f"{file.name} holds several symbols: {', '.join(sorted(file.symbols)[:5])}."
        raise refusal("other_instrument", message, "Export one symbol to a file.")
    if file.off_the_minute > max(file.lines_read / 3, 1):
        message = f"{file.name} does not hold M1 candles. {file.bad.examples[0]}"
        raise refusal("not_m1", message, "Export one-minute candles, stamped on the minute.")
