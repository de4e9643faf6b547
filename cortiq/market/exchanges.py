"""The regular sessions of exchanges that close overnight."""

from dataclasses import dataclass

from cortiq.market.clock import HOUR, MINUTE


@dataclass(frozen=True)
class Exchange:
    """A daily session, in seconds after midnight in `zone`.

    `calendars` are market identifier codes: those of the markets that keep these hours.
    """

    zone: str
    opens: int
    closes: int
    calendars: tuple[str, ...]
    lunch_break: bool = False


def _exchange(zone: str, hours: str, *calendars: str, lunch_break: bool = False) -> Exchange:
    opens, closes = (int(t[:2]) * HOUR + int(t[3:]) * MINUTE for t in hours.split("-"))
    return Exchange(zone, opens, closes, calendars, lunch_break)


EXCHANGES = (
    _exchange("America/New_York", "09:30-16:00", "XNYS", "XTSE"),
    # With the hours before and after the bell.
    _exchange("America/New_York", "04:00-20:00", "XNYS"),
    # The day session of index futures.
    _exchange("America/New_York", "09:30-16:15", "XNYS"),
    _exchange("Europe/Berlin", "09:00-17:30", "XETR", "ENX", "XSWX"),
    _exchange("Europe/London", "08:00-16:30", "XLON"),
    _exchange("Asia/Tokyo", "09:00-15:30", "XJPX", lunch_break=True),
    # Until November 2024.
    _exchange("Asia/Tokyo", "09:00-15:00", "XJPX", lunch_break=True),
    _exchange("Asia/Hong_Kong", "09:30-16:00", "XHKG", lunch_break=True),
    _exchange("Asia/Shanghai", "09:30-15:00", "XSHG", lunch_break=True),
    _exchange("Asia/Seoul", "09:00-15:30", "XKRX"),
    _exchange("Asia/Kolkata", "09:15-15:30", "XNSE"),
    _exchange("Australia/Sydney", "10:00-16:00", "XASX"),
    _exchange("America/Sao_Paulo", "10:00-17:00", "BVMF"),
)
