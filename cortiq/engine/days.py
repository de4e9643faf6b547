"""A session's trading days, as bars of one symbol."""

from dataclasses import dataclass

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
    hours, index = scenario.session.hours, scenario.bars.index
    start, end = scenario.start, scenario.end
    spans = hours.spans(start, end) if hours else [(start, end)]
    days = [TradingDay(index(max(a, start)), index(min(b, end)), a, b) for a, b in spans]
    return [day for day in days if day.first < day.stop]
