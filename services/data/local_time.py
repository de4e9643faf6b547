"""Times as users type and read them."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import tzlocal

from cortiq.errors import refusal

FIRST_YEAR, LAST_YEAR = 1971, 2200


def local_zone() -> ZoneInfo:
    return tzlocal.get_localzone()


def local_zone_name() -> str:
    """As people say it: "UTC", or "New York time"."""
    zone = local_zone()
    if (name := str(zone)).startswith("Etc/") or "/" not in name:
        offset = datetime.now(zone).strftime("%z")
        return "UTC" if offset == "+0000" else f"UTC{offset[:3]}:{offset[3:]}"
    return f"{name.rpartition('/')[2].replace('_', ' ')} time"


def parse_time(text: str, field: str, *, end: bool = False, zone: ZoneInfo | None = None) -> int:
    """ISO 8601 as UTC seconds. With no offset it is local, and a bare `end` date is included.

    Of an hour that daylight saving repeats, a start means the first pass and an end the second.
    """
    try:
        moment = _read(text.strip().upper(), end)
        if not FIRST_YEAR <= moment.year <= LAST_YEAR:
            raise ValueError(text)
    except (ValueError, OverflowError):
        raise refusal(
            "dates_malformed",
            f"{field}: {text!r} is not a date between {FIRST_YEAR} and {LAST_YEAR}.",
            "Write it as 2024-03-04 or 2024-03-04T08:00.",
        ) from None
    if moment.tzinfo is None:
        zone = zone or local_zone()
        typed, moment = moment, moment.replace(tzinfo=zone)
        skipped = moment.astimezone(UTC).astimezone(zone).replace(tzinfo=None) != typed
        if skipped and typed.time() != time():
            raise refusal(
                "time_skipped",
                f"{field}: {typed:%Y-%m-%d %H:%M} does not exist in {zone}; the clocks skip it.",
                "Choose a time before or after that hour.",
            )
        if end and not skipped and typed.time() != time():
            moment = moment.replace(fold=1)
    return int(moment.timestamp())


def format_time(seconds: float, zone: ZoneInfo | None = None) -> str:
    return f"{datetime.fromtimestamp(seconds, zone or local_zone()):%Y-%m-%d %H:%M}"


def _read(text: str, end: bool) -> datetime:
    try:
        return datetime.combine(date.fromisoformat(text) + timedelta(days=1 if end else 0), time())
    except ValueError:
        return datetime.fromisoformat(text)
