"""When a session trades."""

import re
from datetime import time
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from cortiq.market.clock import DAY, HOUR, MINUTE, WEEKDAYS, clock, weekday
from cortiq.market.symbol import Weekday
from cortiq.records import UserConfig
from cortiq.session.fields import Zone


def _seconds(text: str) -> int:
    return int(text[:2]) * HOUR + int(text[3:]) * MINUTE


def _time_of_day(value: Any) -> str:
    text = value.isoformat() if isinstance(value, time) else str(value).strip()
    found = re.fullmatch(r"(\d{1,2}):([0-5]\d)(?::00)?", text)
    if not found or _seconds(text := f"{found[1]:0>2}:{found[2]}") > DAY:
        raise ValueError('Write a time of day such as "07:30"')
    return text


TimeOfDay = Annotated[str, BeforeValidator(_time_of_day)]


class Hours(UserConfig):
    """When the session trades, as times of day in `timezone`."""

    start: TimeOfDay = "00:00"
    end: TimeOfDay = Field("24:00", description="At or before the start, it means the next day.")
    timezone: Zone = "UTC"
    days: tuple[Weekday, ...] = Field(WEEKDAYS, min_length=1, description="By the day it starts.")  # type: ignore[arg-type]
    close_at_end: bool = False

    def spans(self, start: int, end: int) -> list[tuple[int, int]]:
        """The opening and closing time of every trading day that overlaps a window."""
        local = clock(self.timezone)
        opens, closes = _seconds(self.start), _seconds(self.end)
        if closes <= opens:
            closes += DAY
        days = range((local.wall(start) // DAY - 2) * DAY, local.wall(end) + 1, DAY)
        spans = [
            (local.utc(day + opens), local.utc(day + closes))
            for day in days
            if WEEKDAYS[weekday(day)] in self.days
        ]
        return [(a, b) for a, b in spans if a < b and a < end and b > start]
