"""A session's trading days, as bars."""

from collections.abc import Callable
from dataclasses import dataclass

from cortiq.market.candles import Ints
from cortiq.session.scenario import Scenario


@dataclass(frozen=True, slots=True)
class TradingDay:
    """The bars of one day's hours inside the window, and when those hours open and close."""

    first: int
    stop: int
    opens: int
    closes: int


def trading_days(scenario: Scenario) -> list[TradingDay]:
    """Days with bars. Without hours, the whole window is one."""
    return _days(scenario, scenario.bars.index)


def account_days(scenario: Scenario, timeline: Ints) -> list[TradingDay]:
    """The days of all symbols together. Their bars are the minutes of `timeline`."""
    return _days(scenario, lambda time: int(timeline.searchsorted(time)))


def _days(scenario: Scenario, index: Callable[[int], int]) -> list[TradingDay]:
    hours, start, end = scenario.session.hours, scenario.start, scenario.end
    spans = hours.spans(start, end) if hours else [(start, end)]
    days = [TradingDay(index(max(a, start)), index(min(b, end)), a, b) for a, b in spans]
    return [day for day in days if day.first < day.stop]
