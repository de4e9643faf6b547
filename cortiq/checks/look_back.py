"""How far back a case's candles must reach, for all that its session shows and reads."""

from collections.abc import Iterable, Iterator

from cortiq.market.conditions import CandleValue, Condition, MarketValue
from cortiq.market.indicators import Indicator, indicator
from cortiq.market.levels import Level, timeframe_of
from cortiq.market.timeframes import Timeframe
from cortiq.session.session import Session

# Enough for the few latest swings, and for a named range over a weekend.
_SWING_CANDLES, _RANGE_CANDLES = 100, 4 * 48


def candles_needed(
    session: Session, conditions: Iterable[Condition] = (), *, settled: bool
) -> dict[Timeframe, int]:
    """By timeframe: enough for every value or, if `settled`, for the very ones that a run has."""

    def lead(formula: Indicator, timeframe: Timeframe) -> int:
        exact = settled or not formula.arguments
        return formula.warm_up(timeframe) if exact else formula.candles_needed

    needs: list[tuple[Timeframe, int]] = []
    for shown in session.package.timeframes:
        leads = (lead(indicator(text), shown.timeframe) for text in shown.indicators)
        depth = max(shown.candles, shown.indicator_values)
        needs.append((shown.timeframe, depth + max(leads, default=0)))
    for value in _values(session, conditions):
        if isinstance(value, CandleValue):
            timeframe = value.timeframe
            needs.append((timeframe, lead(value.indicator, timeframe) if value.indicator else 0))
        elif value.kind == "range":
            needs.append(("M30", _RANGE_CANDLES))
        else:
            needs.append((timeframe_of(value), _SWING_CANDLES if value.kind == "swing" else 0))
    # Sorted, so that each timeframe keeps its largest count.
    return {timeframe: count + 2 for timeframe, count in sorted(needs)}


def _values(session: Session, conditions: Iterable[Condition]) -> Iterator[MarketValue]:
    package = session.package
    for condition in (*session.filter_conditions, *conditions):
        yield from condition.values
    for name in package.levels:
        yield Level("last week" if name == "last week" else "yesterday", "high")
    yield from (Level("range", "high", each.name) for each in package.ranges)
    yield from (Level("swing", "high", timeframe) for timeframe in package.swings)
