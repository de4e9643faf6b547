"""The candles and the calendar that a run would use, and what is lacking in them."""

from collections.abc import Iterator

from cortiq.engine import preflight
from cortiq.errors import Notice
from cortiq.market.calendar import CalendarEvent, Impact, week_start
from cortiq.market.clock import HOUR, MINUTE, iso
from cortiq.market.conversion import STALE_CANDLE, is_cross
from cortiq.market.gaps import Gap
from cortiq.market.symbol import SymbolSpec
from cortiq.session.filter import Filter
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from services.data.holdout import seals_before
from services.data.news import calendar_for, weeks_without_calendar
from services.data.symbols import GENERATED
from services.runs.preflight.cadence import beats
from services.runs.settings import Conversion, FrozenSymbol, RunSettings, frozen_bars
from services.store.home import Home
from services.store.market import StoredSymbol, get_symbol, list_symbols


def conversion(
    home: Home, symbol: StoredSymbol, currency: str, start: int, end: int
) -> Conversion | None:
    profit = symbol.spec.currency_profit
    if not is_cross(symbol.spec, currency):
        return None
    pairs = [
        Conversion(
            symbol=other.name,
            digits=other.spec.digits,
            inverted=other.spec.currency_base == currency,
            months=months,
        )
        for other in list_symbols(home)
        if {other.spec.currency_base, other.spec.currency_profit} == {profit, currency}
        # Made-up prices convert nothing real.
        and (other.origin != GENERATED or symbol.origin == GENERATED)
        # The reference rates stand in for a pair that is held out.
        and not seals_before(home, [other.name], end)
        and (months := other.months_for(start - STALE_CANDLE, end))
    ]
    return max(pairs, key=lambda pair: sum(file.bars for file in pair.months), default=None)


def references(home: Home, session: Session, start: int, end: int) -> dict[str, FrozenSymbol]:
    frozen = {}
    for name, shown in session.references.items():
        symbol = get_symbol(home, name)
        months = symbol.months_for(start, end, shown.package.warm_up_bars)
        frozen[name] = FrozenSymbol(
            spec=symbol.spec, months=months, longer_history=dict(symbol.longer)
        )
    return frozen


def calendar(
    home: Home, session: Session, spec: SymbolSpec, start: int, end: int
) -> tuple[CalendarEvent, ...]:
    """What the model is shown, and the high-impact events that the filter keeps clear of."""
    shown = session.data_package and session.data_package.calendar
    if not (shown or session.filter.news_minutes):
        return ()
    back, ahead = calendar_reach(session)
    impact: Impact = shown.min_impact if shown else "High"
    return calendar_for(home, spec, start - back, end + ahead, impact)


def calendar_reach(session: Session) -> tuple[int, int]:
    """How many seconds before and after a cycle an event can matter to it."""
    back = ahead = (session.filter.news_minutes or 0) * MINUTE
    if shown := session.data_package and session.data_package.calendar:
        return max(back, shown.hours_back * HOUR), max(ahead, shown.hours_ahead * HOUR)
    return back, ahead


def warnings(home: Home, scenario: Scenario, gaps: list[Gap]) -> Iterator[Notice]:
    yield from preflight.gap_warnings(gaps)
    yield from preflight.short_history(scenario)
    if scenario.session.filter != Filter() and not len(beats(scenario, "D1")):
        yield Notice(
            "filter_never_holds",
            "filter: it holds at no time in the period, so the model would never be consulted.",
            "Loosen it, or import the earlier candles that its indicators need.",
        )
    if scenario.session.package.calendar or scenario.session.filter.news_minutes:
        yield from _calendar_holes(home, scenario)


def missing_spreads(home: Home, settings: RunSettings, scenario: Scenario) -> Iterator[Notice]:
    if settings.fills_missing_spreads:
        yield from preflight.missing_spreads(frozen_bars(home, settings), scenario)


def _calendar_holes(home: Home, scenario: Scenario) -> Iterator[Notice]:
    times = scenario.bars.between(scenario.start, scenario.end).time
    weeks = set(map(week_start, [*times[::60].tolist(), times.item(-1)]))
    lacking = weeks_without_calendar(home, scenario.start, scenario.end)
    if missing := [week for week in lacking if week in weeks]:
        yield Notice(
            "calendar_missing",
            f"The calendar has no events for {len(missing)} of the period's {len(weeks)} weeks, "
            f"first that of {iso(missing[0])[:10]}.",
            "Import a calendar for them, or the filter keeps clear of no news in them."
            if scenario.session.filter.news_minutes
            else "Import a calendar for them, or the model is told that it is missing.",
        )
