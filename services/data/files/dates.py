"""Dates and times in the many ways in which they are spelled.

Cells are grouped by shape, their text with every digit as 0. A pattern finds the fields in each
shape once, and arithmetic on the bytes then reads all of its cells together.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cortiq.market.candles import Ints
from cortiq.market.clock import DAY, HOUR, MINUTE
from services.data.files.cells import Column, Flags, read_numbers
from services.data.local_time import FIRST_YEAR, LAST_YEAR

DateOrder = Literal["day-first", "month-first"]

_MONTHS = b"jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NAME = rb"(?P<name>%s)[a-z]*" % _MONTHS
_DATES = (
    rb"(?P<year>0000)[-./ ](?P<month>00?)[-./ ](?P<day>00?)",
    rb"(?P<year>0000)(?P<month>00)(?P<day>00)",
    rb"(?P<first>00?)[-./] ?(?P<second>00?)[-./] ?(?P<year>0000|00)(?!0)",
    rb"(?P<day>00?)[-./ ]*%s[-./, ]*(?P<year>0000|00)(?!0)" % _NAME,
    rb"%s[-./ ]*(?P<day>00?)(?:st|nd|rd|th)?[-./, ]+(?P<year>0000)" % _NAME,
    rb"(?P<year>0000)[-./, ]+%s[-./ ]+(?P<day>00?)" % _NAME,
    rb"(?P<serial>00000)(?= )",
)
_TIMES = (
    rb"[t ,_-]+(?P<hour>00?)[:.](?P<minute>00)(?:[:.](?P<sec>00)(?:[.,:](?P<part>0{1,9}))?)?",
    rb"[t _-]*(?P<hour>00)(?P<minute>00)(?:(?P<sec>00)(?:[. ]?(?P<part>0{3,9}))?)?",
    rb" +(?P<hour>00?)(?= ?[ap])",
    rb"",
)
_WEEKDAY = rb"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?"
_ENDING = (
    rb"(?:(?: |\xe2\x80\xaf)?(?P<half>[ap])\.?m\.?)? *(?P<utc>z|utc|gmt)?"
    rb"(?: ?(?P<sign>[+-])(?P<zone_hours>00?)(?::?(?P<zone_minutes>00))?)?"
)
_NUMBER = re.compile(rb"\s*(?:0{5}|0{9,10}|0{13}|0{16}|0{19})(?:[.,](?P<part>0+))?\s*")
_SCIENTIFIC = re.compile(rb"\s*0[.,]0{8,}e\+?00?\s*")
_GROUPED = re.compile(rb"\s*0(?:(?:[., ']|\xc2\xa0|\xe2\x80\xaf)000){3,5}\s*")
_SHAPE = bytes.maketrans(b"123456789", b"0" * 9).lower()
_SPREADSHEET_EPOCH = 25_569
_FIRST, _LAST = (np.datetime64(str(y), "ms").astype(np.int64) for y in (FIRST_YEAR, LAST_YEAR))


@dataclass(frozen=True)
class Times:
    """Milliseconds since 1970: in UTC where `zoned`, else on the file's own clock."""

    millis: Ints
    valid: Flags
    zoned: Flags
    unix: Flags
    date_only: Flags
    # As written, before any offset. Exports put it where they know no time.
    midnight: Flags

    @property
    def seconds(self) -> Ints:
        return self.millis // 1000


def read_times(column: Column, order: DateOrder = "day-first") -> Times:
    """`order` matters only to dates such as 01/02/2024."""
    count = len(column)
    times = Times(np.zeros(count, np.int64), *(np.zeros(count, bool) for _ in range(5)))
    for shape, rows in _by_shape(column):
        fields = _fields(shape)
        number = any(kind.fullmatch(shape) for kind in (_NUMBER, _SCIENTIFIC, _GROUPED))
        if not (fields or number):
            continue
        cells = column if len(rows) == count else column.take(rows)
        where = slice(None) if len(rows) == count else rows
        if number:
            times.millis[where], times.unix[where] = _read_counts(cells, shape)
            times.valid[where] = True
            times.midnight[where] = times.millis[where] % (DAY * 1000) == 0
        elif fields:
            digits = _bytes(cells).reshape(len(rows), len(shape))
            read = _read_fields(digits, fields, order)
            times.millis[where], times.valid[where], times.midnight[where] = read
            times.zoned[where] = bool(fields["utc"] or fields["sign"])
            times.date_only[where] = "hour" not in fields.re.groupindex
    times.valid[(times.millis < _FIRST) | (times.millis >= _LAST)] = False
    return times


def needs_order(text: str) -> bool:
    """Whether a date starts with two numbers, of which either could be the month."""
    fields = _fields(text.encode().translate(_SHAPE))
    return fields is not None and "first" in fields.re.groupindex


def _offsets(column: Column) -> NDArray[np.int32]:
    return np.frombuffer(column.buffers()[1], np.int32)[column.offset :][: len(column) + 1]


def _bytes(column: Column) -> NDArray[np.uint8]:
    offsets = _offsets(column)
    return np.frombuffer(column.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def _by_shape(column: Column) -> Iterator[tuple[bytes, Ints]]:
    if not len(column):
        return
    offsets = _offsets(column)
    text = _bytes(column).tobytes().translate(_SHAPE)
    buffers = [None, pa.py_buffer(offsets - offsets[0]), pa.py_buffer(text)]
    shapes = pa.Array.from_buffers(pa.binary(), len(column), buffers).dictionary_encode()
    kinds = shapes.indices.to_numpy()
    groups = np.split(kinds.argsort(kind="stable"), np.bincount(kinds).cumsum()[:-1])
    yield from zip(shapes.dictionary.to_pylist(), groups, strict=True)


@lru_cache(maxsize=1024)
def _fields(shape: bytes) -> re.Match[bytes] | None:
    if len(shape) > 64 or shape.count(b"0") < 4:
        return None
    patterns = (
        rb"\s*%s%s%s%s\s*" % (_WEEKDAY, date, time, _ENDING)
        for date in _DATES
        if re.match(rb"\s*%s%s" % (_WEEKDAY, date), shape)
        for time in _TIMES
    )
    return next(filter(None, (re.fullmatch(pattern, shape) for pattern in patterns)), None)


def _read_fields(
    digits: NDArray[np.uint8], fields: re.Match[bytes], order: DateOrder
) -> tuple[Ints, Flags, Flags]:
    found = {name: text for name, text in fields.groupdict().items() if text}

    def number(name: str) -> Ints:
        total = np.zeros(len(digits), np.int64)
        for place in range(*fields.span(name)) if name in found else ():
            total *= 10
            total += digits[:, place] & 0x0F
        return total

    if "serial" in found:
        days, valid = number("serial") - _SPREADSHEET_EPOCH, np.ones(len(digits), bool)
    else:
        year, month, day = number("year"), number("month"), number("day")
        if "first" in found:
            day, month = (number("first"), number("second"))[:: 1 if order == "day-first" else -1]
        if "name" in found:
            month += _MONTHS.split(b"|").index(found["name"]) + 1
        if len(found["year"]) == 2:
            year += np.where(year < 70, 2000, 1900)
        days, valid = _days(year, month, day)

    hour, minute, second = number("hour"), number("minute"), number("sec")
    valid &= (hour < 24) & (minute < 60) & (second < 60)
    if "half" in found:
        valid &= hour <= 12
        hour = hour % 12 + (12 if found["half"] == b"p" else 0)
    seconds = days * DAY + hour * HOUR + minute * MINUTE + second
    midnight = seconds == days * DAY
    if "sign" in found:
        offset = number("zone_hours") * HOUR + number("zone_minutes") * MINUTE
        valid &= offset <= 14 * HOUR
        seconds -= offset if found["sign"] == b"+" else -offset
    millis = number("part") * 1000 // 10 ** len(found.get("part", b""))
    return seconds * 1000 + millis, valid, midnight


def _days(year: Ints, month: Ints, day: Ints) -> tuple[Ints, Flags]:
    months = (year - 1970) * 12 + month - 1
    earliest = months.min()
    starts = np.arange(earliest, months.max() + 2).astype("M8[M]").astype("M8[D]").astype(np.int64)
    days = starts[months - earliest] + day - 1
    return days, (month >= 1) & (month <= 12) & (day >= 1) & (days < starts[months - earliest + 1])


def _read_counts(cells: Column, shape: bytes) -> tuple[Ints, Flags]:
    """Unix times in any unit, and the day counts of spreadsheets."""
    decimal_comma = b"." in shape if _GROUPED.fullmatch(shape) else b"," in shape
    counts = read_numbers(cells, decimal_comma)
    unix = counts >= 1e8
    units = [counts >= 1e17, counts >= 1e14, counts >= 1e11]
    millis = counts / np.select(units, [1e6, 1e3, 1], 1e-3)
    if not unix.all():
        serial = (counts - _SPREADSHEET_EPOCH) * DAY * 1000
        # Five decimals of a day miss the minute by up to half a second.
        minute = np.rint(serial / 60_000) * 60_000
        millis = np.where(unix, millis, np.where(abs(serial - minute) < 500, minute, serial))
    return np.rint(np.nan_to_num(millis).clip(0, _LAST)).astype(np.int64), unix
