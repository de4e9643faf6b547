"""The guard of held-out periods. Whatever reads candles for a model or a result asks it first."""

from collections.abc import Iterable

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.candles import Candles
from services.data.local_time import format_time
from services.store.candle_files import read_month
from services.store.holdouts import sealed_from
from services.store.home import Home
from services.store.market import END_OF_TIME, StoredSymbol

HELD_OUT = "held_out"


def guard_holdout(home: Home, symbols: Iterable[str], end: int) -> None:
    """Refuse to read these symbols' candles up to `end`, in seconds in UTC, if any is held out."""
    refusals = [
        Notice(
            HELD_OUT,
            f"to: {symbol} is held out from {format_time(start)} on.",
            "End the period by then, or open the held-out period for one run of a final version.",
        )
        for symbol, start in seals_before(home, symbols, end).items()
    ]
    if refusals:
        raise RefusedError(*refusals)


def seals_before(home: Home, symbols: Iterable[str], end: int) -> dict[str, int]:
    """Where each held-out period begins that a read up to `end` would touch."""
    starts = {symbol: sealed_from(home, symbol) for symbol in symbols}
    return {symbol: start for symbol, start in starts.items() if start is not None and start < end}


def open_until(home: Home, symbols: Iterable[str], end: int) -> int:
    """`end`, or the start of a held-out period before it. For choosing a period by default."""
    return min(seals_before(home, symbols, end).values(), default=end)


def last_open_candle(home: Home, symbol: StoredSymbol, end: int = END_OF_TIME) -> Candles:
    """The last one before `end` that is not held out."""
    end = open_until(home, [symbol.name], end)
    if not (files := [file for file in symbol.months if file.first < end]):
        message = f"symbol: {symbol.name} has no candles from before the held-out period."
        raise refusal(HELD_OUT, message, "Import earlier ones.")
    return read_month(home, files[-1], symbol.spec.digits).last_before(end, 1)
