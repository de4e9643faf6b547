"""The candles and the calendar that a run would use, and what is lacking in them."""

from collections.abc import Iterator

from cortiq.engine.days import trading_days
from cortiq.errors import Notice, refusal
from cortiq.market.calendar import CalendarEvent, week_start
from cortiq.market.clock import HOUR, iso
from cortiq.market.conversion import STALE_CANDLE, is_cross
from cortiq.market.gaps import Gap
from cortiq.market.history import History
from cortiq.market.indicators import indicator
from cortiq.market.stream import pieces
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from services.data.news import calendar_for, weeks_without_calendar
from services.data.symbols import GENERATED
from services.runs.settings import Conversion, RunSettings, frozen_bars
from services.store.home import Home
from services.store.market import StoredSymbol, list_symbols

GAPS_LISTED = 20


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
        and (months := other.months_for(start - STALE_CANDLE, end))
    ]
    return max(pairs, key=lambda pair: sum(file.bars for file in pair.months), default=None)


def calendar(
    home: Home, session: Session, symbol: StoredSymbol, start: int, end: int
) -> tuple[CalendarEvent, ...]:
    if not (shown := session.data_package and session.data_package.calendar):
        return ()
    first, last = start - shown.hours_back * HOUR, end + shown.hours_ahead * HOUR
    return calendar_for(home, symbol.spec, first, last, shown.min_impact)


def check_covered(scenario: Scenario, symbol: StoredSymbol) -> None:
    window = f"from {iso(scenario.start)} to {iso(scenario.end)}"
    if len(scenario.bars) < 2 or not len(scenario.bars.between(scenario.start, scenario.end)):
        held = "It has none at all."
        if symbol.months:
            first, last = symbol.months[0].first, symbol.months[-1].last
            held = f"Its candles run from {iso(first)} to {iso(last)}."
        raise refusal(
            "period_not_covered",
            f"from, to: {symbol.name} has no candles {window}. {held}",
            "Choose another period, or import or download this one.",
        )
    if not trading_days(scenario):
        raise refusal(
            "period_not_covered",
            f"hours: no candle {window} is inside the session's hours and days.",
            "Change the period or the hours.",
        )


def too_few_candles(scenario: Scenario, gaps: list[Gap]) -> Iterator[Notice]:
    """A result would carry the name of a period that it mostly did not play."""
    bars = scenario.bars.between(scenario.start, scenario.end)
    if (missing := sum(gap.minutes for gap in gaps)) > len(bars):
        yield Notice(
            "period_not_covered",
            f"from, to: only {100 * len(bars) // (missing + len(bars))}% of the period's candles "
            f"are there, from {iso(bars.time.item(0))} to {iso(bars.time.item(-1))}. "
            "A run needs at least half.",
            "Shorten the period, or import or download the rest.",
        )


def warnings(home: Home, scenario: Scenario, gaps: list[Gap]) -> Iterator[Notice]:
    yield from _gaps(gaps)
    yield from _short_history(scenario)
    if scenario.session.package.calendar:
        yield from _calendar_holes(home, scenario)


def missing_spreads(home: Home, settings: RunSettings, scenario: Scenario) -> Iterator[Notice]:
    if not settings.fills_missing_spreads:
        return
    recorded = frozen_bars(home, settings).between(settings.start, settings.end)
    charged = scenario.bars.between(settings.start, settings.end)
    pairs = zip(pieces(recorded), pieces(charged), strict=True)
    remedy = "Import candles with your broker's spreads, or set the symbol's typical spread."
    if filled := sum(int((a.spread != b.spread).sum()) for a, b in pairs):
        message = f"{filled:,} candles record no spread, so they are charged the typical one."
        yield Notice("no_recorded_spread", message, remedy)
    elif not any(piece.spread.any() for piece in pieces(charged)):
        message = "Neither the candles nor the symbol have a spread, so none is charged."
        yield Notice("no_recorded_spread", message, remedy)


def _gaps(gaps: list[Gap]) -> Iterator[Notice]:
    for gap in gaps[:GAPS_LISTED]:
        span = f"from {iso(gap.start)} to {iso(gap.end)}"
        yield Notice("data_gap", f"Candles are missing {span} ({gap.minutes:,} minutes).")
    if rest := gaps[GAPS_LISTED:]:
        minutes = sum(gap.minutes for gap in rest)
        yield Notice("data_gap", f"There are {len(rest)} more gaps, of {minutes:,} minutes in all.")


def _short_history(scenario: Scenario) -> Iterator[Notice]:
    session = scenario.session
    first = scenario.bars.index(scenario.start)
    for shown in session.package.timeframes:
        bars = scenario.bars[max(first - shown.warm_up_bars, 0) : first + 1]
        history = History(bars, shown.timeframe, session.broker, longer=scenario.longer_history)
        needs = {text: indicator(text).candles_needed for text in shown.indicators}
        known = len(history.as_of(len(bars) - 1, max(needs.values(), default=0)).closed)
        if short := [f"{text} needs {need}" for text, need in needs.items() if need > known]:
            yield Notice(
                "short_history",
                f"{known} {shown.timeframe} candles precede the period, and {', '.join(short)}.",
                "It shows as unavailable at first. Start later, or import earlier candles. "
                "For H1 and above, H1 or D1 files will do.",
            )


def _calendar_holes(home: Home, scenario: Scenario) -> Iterator[Notice]:
    times = scenario.bars.between(scenario.start, scenario.end).time
    weeks = set(map(week_start, [*times[::60].tolist(), times.item(-1)]))
    lacking = weeks_without_calendar(home, scenario.start, scenario.end)
    if missing := [week for week in lacking if week in weeks]:
        yield Notice(
            "calendar_missing",
            f"The calendar has no events for {len(missing)} of the period's {len(weeks)} weeks, "
            f"first that of {iso(missing[0])[:10]}.",
            "Import a calendar for them, or the model is told that it is missing.",
        )
