"""Where a table keeps its times, and how they are to be read."""

import re
from contextlib import suppress

import numpy as np
import pyarrow.compute as pc

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.clock import DAY, clock
from services.data.files.cells import Column, column_of
from services.data.files.dates import DateOrder, Times, needs_order, read_times
from services.data.files.table import Block, Table

TIME_HEADINGS = {
    "date": ("date", "day", "dtyyyymmdd", "tradedate", "datum", "data", "fecha", "дата"),
    "time": (
        *("time", "datetime", "timestamp", "opentime", "gmttime", "localtime", "utctime"),
        *("timeutc", "datetimeutc", "timestamputc", "timegmt", "utc", "gmt", "unix", "epoch"),
        *("starttime", "tsevent", "ts", "t", "timemsc", "zeit", "uhrzeit", "hora", "время"),
    ),
}
_TIME_OF_DAY = re.compile(r"(?i)\s*(\d\d?:\d\d.*|\d\d? ?[ap]m)\s*")


class DateOrderQuestion(RefusedError):
    """The dates read as well with the day first as with the month first."""


class TimeColumn:
    """One column of dates with times, or a column of each. `zone` is one that the header names."""

    def __init__(self, table: Table, order: DateOrder | None = None) -> None:
        self._table = table
        self.columns = self._find()
        headings = [table.header[i] for i in self.columns if i < len(table.header)]
        self.zone = next(filter(None, map(_zone_in, headings)), None)
        self._order = order or self._find_order()

    def read(self, block: Block) -> Times:
        return read_times(self._joined(block), self._order)

    def read_dates(self, block: Block) -> Times:
        """The first column alone, for rows that have words where the time of day belongs."""
        return read_times(block.cells[self.columns[0]], self._order)

    def complaint(self, block: Block, row: int) -> str:
        text = " ".join(block.quote(column, row) for column in self.columns)
        if re.search(r"(?i)\de\+\d", text):
            return f"a spreadsheet has cut the time {text} short, so use the original file"
        return f"{text} is not a date and time"

    def _joined(self, block: Block) -> Column:
        if len(self.columns) == 1:
            return block.cells[self.columns[0]]
        date, time = (block.cells[column] for column in self.columns)
        if self._packed_digits:
            time = pc.utf8_lpad(pc.utf8_trim_whitespace(time), self._packed_digits, "0")
        return pc.binary_join_element_wise(date, time, " ")

    def _find(self) -> tuple[int, ...]:
        table, roles = self._table, self._table.roles
        named = [roles[role] for role in ("time", "date") if role in roles]
        others = [i for i in range(min(table.width, 30)) if i not in roles.values()]
        # Five digits may be a spreadsheet's date, but also a price or a row number.
        others.sort(key=lambda i: bool(re.fullmatch(r"\d{5}([.,]\d+)?", table.column(i)[0])))
        date = next((i for i in named or others if self._holds_dates(i)), None)
        self._packed_digits = 0
        if date is None:
            if not named:
                message = f"{table.name} has no column of dates and times."
                raise refusal("unknown_layout", message, "Give that column the heading time.")
            return tuple(reversed(named))
        sample = [cell.strip() for cell in table.column(date)]
        dates = read_times(column_of(sample))
        if (dates.millis[dates.valid] % (DAY * 1000)).any() or dates.unix.any():
            return (date,)
        if date == roles.get("time") and "date" in roles and not dates.date_only.any():
            return (date,)
        time = roles["time"] if roles.get("time", date) != date else date + 1
        cells = [cell.strip() for cell in table.column(time)]
        packed = all(re.fullmatch(r"\d{1,6}" if time in named else r"\d{6}", c) for c in cells)
        if packed and (time in named or dates.date_only.all()):
            self._packed_digits = 4 if {*map(len, cells)} == {4} else 6
        elif time not in named and not any(map(_TIME_OF_DAY.fullmatch, cells)):
            return (date,)
        return date, time

    def _holds_dates(self, index: int) -> bool:
        cells = column_of(self._table.column(index))
        valid = read_times(cells).valid | read_times(cells, "month-first").valid
        return bool(valid.mean() >= 0.5)

    def _find_order(self) -> DateOrder:
        example = next(filter(needs_order, self._table.column(self.columns[0])), None)
        if example is None:
            return "day-first"
        orders: tuple[DateOrder, DateOrder] = ("day-first", "month-first")
        days: list[set[int]] = [set(), set()]
        rows = np.zeros(2, np.int64)
        for block in self._table.blocks(self.columns[:1]):
            for index, order in enumerate(orders):
                times = read_times(block.cells[self.columns[0]], order)
                days[index].update(np.unique(times.seconds[times.valid] // DAY).tolist())
                rows[index] += times.valid.sum()
            if abs(rows[0] - rows[1]) > rows.max() / 50:
                return orders[rows.argmax()]
        # Many rows on each of a few days in a row are not one day in each of several months.
        spans = np.array([max(found, default=0) - min(found, default=0) for found in days])
        if spans.min() < 12 < spans.max() and rows.min() >= 5 * len(days[0]):
            return orders[spans.argmin()]
        if days[0] == days[1] or re.match(r"\s*\d+\.", example):
            return "day-first"
        if rows[0] != rows[1]:
            return orders[rows.argmax()]
        raise DateOrderQuestion(
            Notice(
                "date_order",
                f"{self._table.name}: in dates such as {example.strip()!r}, either the day or "
                "the month could come first.",
                "Pass --date-order day-first or --date-order month-first.",
            )
        )


def _zone_in(heading: str) -> str | None:
    """The zone in `Gmt time`, `Time (UTC+2)` or `Europe/Berlin`."""
    if utc := re.search(r"(?i)(?<![a-z])(?:utc|gmt)\s*([+-]\d+)?(:00)?(?![\d:])", heading):
        heading = f"UTC{utc[1] or ''}"
    elif named := re.search(r"[A-Za-z]+/[A-Za-z_/]+|(?<=\()[CEW]ET(?=\))", heading):
        heading = named[0]
    else:
        return None
    with suppress(ValueError):
        return clock(heading).name
    return None
