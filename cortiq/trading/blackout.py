"""The minutes around high-impact news in which no entry is accepted."""

import numpy as np

from cortiq.market.candles import Ints
from cortiq.market.clock import MINUTE
from cortiq.market.gaps import Flags
from cortiq.session.scenario import Scenario


class NewsBlackout:
    """From so many minutes before each high-impact event of a symbol until as many after it."""

    def __init__(self, scenario: Scenario) -> None:
        minutes = scenario.session.filter.news_minutes
        self._seconds = (minutes or 0) * MINUTE
        events = scenario.calendar if minutes else ()
        self._times = np.array([e.time for e in events if e.impact == "High" and not e.is_gap])

    def covers(self, times: Ints) -> Flags:
        over = self._times.searchsorted(times - self._seconds)
        begun = self._times.searchsorted(times + self._seconds, "right")
        return np.greater(begun, over)
