"""Wall clocks. Every time in Cortiq is whole seconds since 1970, in UTC."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from cortiq.market.candles import Ints

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
BROKER_CLOCK = "NY+7"
SATURDAY = 5
# The weekday of 1 January 1970.
_THURSDAY = 3
# Later than any time.
NEVER = 2**62

_EPOCH = datetime(1970, 1, 1)
_ERA = 364 * DAY


def naive(time: int) -> datetime:
    """The calendar reading of some seconds, on whichever clock they were counted."""
    return _EPOCH + timedelta(seconds=time)


def iso(time: int) -> str:
    return f"{naive(time).isoformat()}Z"


def from_iso(text: str) -> int:
    """The reverse of `iso`."""
    return int(datetime.fromisoformat(text).timestamp())


def weekday(time: int) -> int:
    """Monday is 0."""
    return (time // DAY + _THURSDAY) % 7


def weekdays(times: Ints) -> Ints:
    return (times // DAY + _THURSDAY) % 7


@dataclass(frozen=True)
class Clock:
    """A time zone, shifted by whole hours as brokers' servers are."""

    name: str
    zone: ZoneInfo
    shift: int = 0

    def offset(self, time: int) -> int:
        starts, offsets = _offsets(self.zone, time // _ERA)
        return offsets[bisect_right(starts, time) - 1] + self.shift

    def wall(self, time: int) -> int:
        return time + self.offset(time)

    def utc(self, wall: int) -> int:
        """The first moment at which the clock reads `wall`; a skipped reading moves forward."""
        local = naive(wall - self.shift).replace(tzinfo=self.zone)
        return int(local.timestamp())

    def walls(self, times: Ints) -> Ints:
        if not len(times):
            return times
        starts, offsets = self._changes(int(times.min()), int(times.max()))
        return times + offsets[starts.searchsorted(times, "right") - 1]

    def utcs(self, walls: Ints) -> Ints:
        """`utc` for many readings."""
        if not len(walls):
            return walls
        starts, offsets = self._changes(int(walls.min()) - 2 * DAY, int(walls.max()) + 2 * DAY)
        changes = starts[1:] + np.maximum(offsets[1:], offsets[:-1])
        return walls - offsets[changes.searchsorted(walls, "right")]

    def _changes(self, first: int, last: int) -> tuple[Ints, Ints]:
        eras = [_offsets(self.zone, era) for era in range(first // _ERA, last // _ERA + 1)]
        starts, offsets = (np.concatenate(column) for column in zip(*eras, strict=True))
        return starts, offsets + self.shift


@cache
def clock(name: str) -> Clock:
    """Read an IANA zone with an optional shift in hours: `UTC-5`, `Europe/Athens-7`, `NY+7`."""
    name = name.strip()
    readings = [(name, 0)]
    if shifted := re.fullmatch(r"(.+?)\s*([+-]\d{1,2})", name):
        readings.append((shifted[1], int(shifted[2])))
    for zone, hours in readings:
        if abs(hours) < 24 and (found := _zone(zone)):
            return Clock(name, found, hours * HOUR)
    raise ValueError(
        f"{name!r} is not a time zone. Use a name such as Europe/London or UTC, "
        "with an optional shift in hours such as NY+7"
    )


def _zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo("America/New_York" if name.upper() == "NY" else name)
    except (KeyError, ValueError, OSError):
        spelled = [zone for zone in available_timezones() if zone.lower() == name.lower()]
        return ZoneInfo(spelled[0]) if spelled else None


@cache
def _offsets(zone: ZoneInfo, era: int) -> tuple[list[int], list[int]]:
    """When each of a zone's offsets starts within one span of 52 weeks."""

    def offset(time: int) -> int:
        local = naive(time).replace(tzinfo=UTC).astimezone(zone)
        return int((local.utcoffset() or timedelta()).total_seconds())

    starts, offsets = [era * _ERA], [offset(era * _ERA)]
    for week in range(era * _ERA, (era + 1) * _ERA, WEEK):
        if (after := offset(week + WEEK)) != offsets[-1]:
            before = offsets[-1]
            seconds = range(week, week + WEEK + 1)
            starts.append(week + bisect_left(seconds, True, key=lambda t: offset(t) != before))
            offsets.append(after)
    return starts, offsets


@cache
def zone_names() -> list[str]:
    """To offer. Those such as Etc/GMT+3 are left out, as their sign is the reverse of the usual."""
    return [BROKER_CLOCK, *sorted(n for n in available_timezones() if not n.startswith("Etc/"))]
