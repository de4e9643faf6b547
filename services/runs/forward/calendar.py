"""Keeps a forward test's calendar up to date, without changing what a cycle was shown."""

from cortiq.market.calendar import CalendarEvent, week_start
from cortiq.market.clock import WEEK
from services.runs.preflight import market
from services.runs.settings import RunSettings
from services.store.home import Home


def with_coming_events(home: Home, settings: RunSettings) -> RunSettings:
    """Events that no cycle can have been shown yet are as the stored calendar now has them."""
    assert settings.forward
    back, ahead = market.calendar_reach(settings.session)
    seen_until = settings.end + ahead
    for symbol, frozen in settings.by_symbol.items():
        stored = market.calendar(
            home, settings.session, frozen.spec, settings.start, settings.forward.until
        )
        if not (stored or frozen.calendar):
            continue
        weeks = range(week_start(settings.start - back), settings.forward.until + ahead + 1, WEEK)
        none = [*map(CalendarEvent.gap, weeks)]
        seen = (event for event in frozen.calendar or none if event.time <= seen_until)
        coming = (event for event in stored or none if event.time > seen_until)
        settings = settings.changed_on(symbol, calendar=(*seen, *coming))
    return settings
