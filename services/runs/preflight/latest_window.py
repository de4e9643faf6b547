"""The period at the end of a symbol's candles on which a session is previewed."""

from cortiq.errors import refusal
from cortiq.market.clock import DAY, MINUTE, WEEK
from cortiq.market.timeframes import SECONDS
from cortiq.session.session import Session
from services.data.holdout import last_open_candle, open_until
from services.store.home import Home
from services.store.market import get_symbol, load_candles


def latest_window(home: Home, session: Session, cycles: int) -> tuple[int, int]:
    """From the start of the last day that has candles in the session's hours; without hours, the
    last 24. It reaches further back where that is too short for so many candles."""
    # The one whose candles end first, so that all have some.
    symbols = [get_symbol(home, name) for name in (*session.all_symbols, *session.references)]
    symbol = min(symbols, key=lambda each: each.months[-1].last if each.months else 0)
    if not symbol.months:
        message = f"symbol: there are no candles for {symbol.name}."
        raise refusal("period_not_covered", message, "Import or download some.")
    end = symbol.months[-1].last + MINUTE
    if (sealed := open_until(home, (each.name for each in symbols), end)) < end:
        end = last_open_candle(home, symbol, sealed).time.item(0) + MINUTE
    needed = cycles * SECONDS[session.package.smallest] if session.data_package else 0
    start = end - max(needed, DAY)
    if session.hours:
        since = end - 4 * WEEK
        bars, held = load_candles(home, symbol, since, end), 0
        for opens, closes in reversed(session.hours.spans(since, end)):
            if minutes := len(bars.between(opens, closes)):
                start, held = opens, held + minutes * MINUTE
            if held and held >= needed:
                break
    return max(start, symbol.months[0].first), end
