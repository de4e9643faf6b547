"""The clock of the source that a symbol's candles last came from, against a session's."""

from collections.abc import Iterator

import numpy as np

from cortiq.errors import Notice
from cortiq.market.clock import DAY, clock
from cortiq.session.session import Session
from services.store.home import Home

CLOCK_SETTING = "clock of the candles of {}"


def remember_clock(home: Home, symbol: str, zone: str | None) -> None:
    """None for a source whose clock tells nothing of a broker's."""
    home.set_setting(CLOCK_SETTING.format(symbol.strip().upper()), zone or "")


def clock_of_candles(home: Home, symbol: str) -> str:
    """Empty unless they came on a clock that may be a broker's."""
    return str(home.setting(CLOCK_SETTING.format(symbol.strip().upper()), ""))


def other_broker_clock(home: Home, session: Session, start: int) -> Iterator[Notice]:
    zone = clock_of_candles(home, session.symbol)
    # Clocks that part for some weeks a year have begun other days in the warm-up, if not now.
    year = start + np.arange(-365, 1) * DAY
    if zone and (clock(zone).walls(year) != session.broker.walls(year)).any():
        yield Notice(
            "broker_clock_differs",
            f"The candles of {session.symbol} were imported in {zone} time, but this session's "
            f"broker clock is {session.broker.name}. So its H4, D1 and W1 candles may not match "
            "your charts, and its daily limits may reset at another hour.",
            f'If the candles came from your broker, set broker_clock = "{zone}".',
        )
