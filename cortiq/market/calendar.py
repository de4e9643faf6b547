"""Economic events, as they were known at a given time."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from cortiq.market.clock import DAY, WEEK

Impact = Literal["Low", "Medium", "High", "Holiday"]
# A holiday thins the market, so it is shown at every threshold.
IMPACT_RANK: dict[Impact, int] = {"Low": 0, "Medium": 1, "High": 2, "Holiday": 3}
# How long a release serves as the `previous` of the next: a yearly series needs the most.
LONGEST_INTERVAL = 400 * DAY

_FIRST_SUNDAY = 3 * DAY
_NO_CALENDAR = "No calendar"
# The first that matches a title names its category.
_CATEGORIES = {
    "Speech": r"speaks|speech|testif|hearing",
    "Employment": r"employ|payroll|jobless|\bjobs?\b|claimant|hourly earn|average earn|wage|labou?r"
    r"|\bnfp\b",
    "Inflation": r"\b(?:cpi|ppi|pce|rpi|hicp)\b|inflation|(?:consumer|producer|import) price",
    "Central bank": r"\b(?:fomc|fed|mpc|ecb|boe|boj|boc|rba|rbnz|snb)\b|monetary|central bank"
    r"|asset purchase|(?:interest|cash|bank|funds|policy|prime|refinancing|overnight|deposit) rate"
    r"|rate (?:decision|statement)",
    "Growth": r"\bgdp\b|gross domestic|production|orders|trade balance|retail|spending",
    "Housing": r"hous(?:e|ing)\b(?! elec)|home|building|construction|mortgage|\bhpi\b",
    "Survey": r"\b(?:pmi|ism|ifo|zew)\b|sentiment|confidence(?! vote)|survey|manufacturing index",
}
# What some calendars add to a title: the month or quarter that a release is about.
_PERIOD = re.compile(r"\s*\((?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|Q[1-4])[^)]*\)")
_FIGURE = re.compile(r"[<>$€£¥\s]*([-+]?)[$€£¥]?(\d[\d,]*(?:\.\d+)?|\.\d+)\s*([KMBT%]?)", re.I)
_POWERS = {"K": 3, "M": 6, "B": 9, "T": 12}


@dataclass(frozen=True)
class CalendarEvent:
    """A scheduled release. Its `previous` is the revised figure, published only with it."""

    time: int
    currency: str
    impact: Impact
    title: str
    forecast: str = ""
    previous: str = ""
    actual: str = ""

    @staticmethod
    def gap(time: int) -> "CalendarEvent":
        """Stands for a week that has no calendar, which must not pass for a quiet one."""
        return CalendarEvent(week_start(time), "ALL", "Low", _NO_CALENDAR)

    @property
    def is_gap(self) -> bool:
        return self.title == _NO_CALENDAR

    @property
    def series(self) -> tuple[str, str]:
        return self.currency, _without_period(self.title)

    @property
    def category(self) -> str:
        return "Holiday" if self.impact == "Holiday" else _category(self.title)

    @property
    def surprise(self) -> str:
        """How the actual compares with the forecast; empty unless both are numbers."""
        actual, forecast = _number(self.actual), _number(self.forecast)
        if actual is None or forecast is None:
            return ""
        if actual == forecast:
            return "as forecast"
        return "above forecast" if actual > forecast else "below forecast"


def week_start(time: int) -> int:
    """Calendars come by the week, from Sunday in UTC."""
    return time - (time - _FIRST_SUNDAY) % WEEK


def events_as_of(
    events: Sequence[CalendarEvent], now: int, back: int, ahead: int
) -> list[CalendarEvent]:
    """Events (given in order of time) around `now`, after a gap if any of that span has no
    calendar. Until its release an event has no actual, and its series' last actual as previous."""
    if not events:
        return [CalendarEvent.gap(now)]

    def index(time: int) -> int:
        return bisect_left(events, time, key=lambda event: event.time)

    first, released, stop = index(now - back), index(now), index(now + ahead + 1)
    gaps = [event for event in events[index(week_start(now - back)) : stop] if event.is_gap]
    known = gaps[:1] + [event for event in events[first:released] if not event.is_gap]
    coming = [event for event in events[released:stop] if not event.is_gap]
    wanted = {event.series for event in coming}
    last_actuals = {}
    for number in reversed(range(index(now - LONGEST_INTERVAL), released)):
        if not wanted:
            break
        if (series := events[number].series) in wanted:
            wanted.remove(series)
            last_actuals[series] = events[number].actual
    # The previous of a series' second coming release is not known yet.
    return known + [replace(e, actual="", previous=last_actuals.pop(e.series, "")) for e in coming]


@lru_cache(maxsize=4096)
def _without_period(title: str) -> str:
    return _PERIOD.sub("", title)


@lru_cache(maxsize=4096)
def _category(title: str) -> str:
    named = (name for name, words in _CATEGORIES.items() if re.search(words, title, re.I))
    return next(named, "Other")


def _number(figure: str) -> Decimal | None:
    if not (found := _FIGURE.fullmatch(figure.strip().replace("\N{MINUS SIGN}", "-"))):
        return None
    sign, digits, unit = found.groups()
    # A comma is a decimal one unless it groups thousands.
    grouped = re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits)
    digits = digits.replace(",", "" if grouped else ".")
    if digits.count(".") > 1:
        return None
    return Decimal(sign + digits).scaleb(_POWERS.get(unit.upper(), 0))
