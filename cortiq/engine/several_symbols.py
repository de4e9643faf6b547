"""What refuses a replay of several symbols or warns of it: its size, ranking and references."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from cortiq.engine.days import trading_days
from cortiq.engine.preflight import gap_warnings, short_history
from cortiq.errors import Notice, refusal
from cortiq.market.clock import DAY
from cortiq.market.conditions import read_value, unit_of
from cortiq.market.gaps import find_gaps
from cortiq.session.scenario import Scenario
from cortiq.session.session import Session
from cortiq.wording import counted

MAX_SYMBOL_DAYS = 40_000
# Of one kind of notice, so many symbols' are listed.
SYMBOLS_LISTED = 10


def check_size(session: Session, start: int, end: int) -> None:
    symbols, days = len(session.all_symbols), math.ceil((end - start) / DAY)
    if symbols * days > MAX_SYMBOL_DAYS:
        raise refusal(
            "too_many_symbol_days",
            f"symbols: {symbols} symbols × {days:,} days is {symbols * days:,}, "
            f"and the limit is {MAX_SYMBOL_DAYS:,}.",
            f"{symbols} symbols fit for {counted(MAX_SYMBOL_DAYS // symbols, 'day')}, "
            f"and {counted(MAX_SYMBOL_DAYS // days, 'symbol')} for this period.",
        )


def ranking_faults(session: Session) -> Iterator[Notice]:
    if session.rank and (session.rank.min_score or 0) > 1:
        yield Notice(
            "ranking_cannot_work",
            f"rank.min_score: the model scores from 0 to 1, so {session.rank.min_score:g} "
            "would drop every entry.",
            "Give a score from 0 to 1.",
        )


def screen_faults(scenarios: Sequence[Scenario]) -> Iterator[Notice]:
    session = scenarios[0].session
    if session.screen and len(scenarios) > 1 and not any(map(_has_screen_value, scenarios)):
        yield Notice(
            "ranking_cannot_work",
            f"screen.by: no symbol has enough candles for {session.screen.by}, even on the "
            "period's last day, so there is nothing to order them by.",
            "Import earlier candles, or screen by a value that needs fewer.",
        )


def screen_warnings(session: Session) -> Iterator[Notice]:
    if not (screen := session.screen):
        return
    symbols, ranks = len(session.all_symbols), session.rank and session.rank.by == "screen_rank"
    if symbols == 1 or not (ranks or (screen.top or symbols) < symbols):
        yield Notice(
            "screen_has_no_effect",
            "screen: it leaves no symbol out and orders no entries, so it changes nothing.",
            "Set its top below the number of symbols, or rank several by screen_rank.",
        )
    elif unit_of(read_value(screen.by, session.range_names)) in ("price", "distance"):
        yield Notice(
            "screen_in_prices",
            f"screen.by: {screen.by} is in each symbol's own prices, so it mostly orders them by "
            "how high those are.",
            "Screen by a value that has no unit, such as ADX or RSI.",
        )


def check_reference(shown: Scenario) -> list[Notice]:
    """The warnings for a reference symbol. One with no candle in the period is refused."""
    name, window = shown.session.symbol, shown.bars.between(shown.start, shown.end).time
    if not len(window):
        message = f"data_package.references: {name} has no candles in the period."
        raise refusal("period_not_covered", message, "Import or download them, or remove it.")
    warnings = [
        *short_history(shown),
        *gap_warnings(find_gaps(shown.bars.time, shown.start, shown.end)),
    ]
    return [Notice(w.code, f"{name}, for reference: {w.message}", w.remedy) for w in warnings]


def of_all_symbols(notices: Mapping[str, Iterable[Notice]]) -> list[Notice]:
    """From each symbol's own. What holds for all is said once, and the rest names its symbol."""
    if len(notices) == 1:
        return [notice for own in notices.values() for notice in own]
    pairs = [(symbol, notice) for symbol, own in notices.items() for notice in dict.fromkeys(own)]
    times_said = Counter(notice for _, notice in pairs)
    merged = [notice for notice, count in times_said.items() if count == len(notices)]
    symbols_with: dict[str, set[str]] = defaultdict(set)
    for symbol, notice in pairs:
        if times_said[notice] < len(notices):
            symbols_with[notice.code].add(symbol)
            if len(symbols_with[notice.code]) <= SYMBOLS_LISTED:
                merged.append(_naming(symbol, notice))
    for code, symbols in symbols_with.items():
        if (more := len(symbols) - SYMBOLS_LISTED) > 0:
            kind = code.replace("_", " ")
            merged.append(Notice(code, f"The same ({kind}) goes for {more} more of the symbols."))
    return merged


def _naming(symbol: str, notice: Notice) -> Notice:
    if symbol in notice.message:
        return notice
    return Notice(notice.code, f"{symbol}: {notice.message}", notice.remedy)


def _has_screen_value(scenario: Scenario) -> bool:
    session = scenario.session
    assert session.screen
    value, last_day = read_value(session.screen.by, session.range_names), trading_days(scenario)[-1]
    # Without hours the period is one trading day, and the screen goes by the broker's.
    bar = last_day.first if session.hours else last_day.stop - 1
    return not math.isnan(scenario.readings().value(value, bar))
