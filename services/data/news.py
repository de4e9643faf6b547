"""The stored economic calendar, as a run or a writer of context is given it."""

from cortiq.market.calendar import IMPACT_RANK, LONGEST_INTERVAL, CalendarEvent, Impact, week_start
from cortiq.market.clock import WEEK
from cortiq.market.symbol import SymbolSpec
from services.store.home import Home
from services.store.market import load_events


def calendar_for(
    home: Home, spec: SymbolSpec, first: int, last: int, min_impact: Impact
) -> tuple[CalendarEvent, ...]:
    """A symbol's events from `first` to `last`, with each series' release before them, and a gap
    for each week that has no calendar. Empty if none has one."""
    currencies = {spec.currency_profit, spec.currency_base or "ALL", "ALL"}
    events = [
        event
        for event in load_events(home, first - LONGEST_INTERVAL, last + 1, currencies)
        if IMPACT_RANK[event.impact] >= IMPACT_RANK[min_impact]
    ]
    gaps = weeks_without_calendar(home, first, last)
    if len(gaps) == len(range(week_start(first), last + 1, WEEK)):
        return ()
    kept = [
        # What came before is left out. This also keeps a quiet calendar from being an empty one.
        CalendarEvent.gap(first - LONGEST_INTERVAL),
        *{event.series: event for event in events if event.time < first}.values(),
        *map(CalendarEvent.gap, gaps),
        *(event for event in events if event.time >= first),
    ]
    return tuple(sorted(kept, key=lambda event: event.time))


def weeks_without_calendar(home: Home, first: int, last: int) -> list[int]:
    """Their starts. A week with any event at all counts as covered."""
    weeks = range(week_start(first), last + 1, WEEK)
    covered = {week_start(event.time) for event in load_events(home, weeks[0], weeks[-1] + WEEK)}
    return [week for week in weeks if week not in covered]
