"""What is stored: its coverage, and removing it."""

from typing import Any

import numpy as np

from cortiq.market.candles import Candles, Ints
from cortiq.market.clock import MINUTE, WEEK, iso
from cortiq.market.gaps import DayCoverage, Gap, coverage_by_day, find_gaps
from cortiq.market.timeframes import SECONDS, Timeframe
from services.data.artifact_sources import record_missing_sources
from services.data.broker_account import ACCOUNT_SETTING
from services.data.merging import store_files
from services.data.source_clock import CLOCK_SETTING
from services.data.splits import CONFIRMED_SETTING
from services.store.candle_files import read_month
from services.store.cleanup import changing_candles
from services.store.home import Home
from services.store.market import END_OF_TIME, StoredSymbol, drop_symbol, find_symbol, get_symbol
from services.store.news import calendar_extent

# The setting that holds the spans which the terminal has already been asked for.
SEARCHED = "searched in the terminal for {}"

CONTEXT = 8 * WEEK


def span(symbol: StoredSymbol) -> tuple[int, int] | None:
    """From the first candle's open to the last one's close."""
    return (symbol.months[0].first, symbol.months[-1].last + MINUTE) if symbol.months else None


def describe(symbol: StoredSymbol) -> dict[str, Any]:
    months = symbol.months
    return {
        "symbol": symbol.name,
        "candles": sum(month.bars for month in months),
        "first": iso(months[0].first) if months else None,
        "last": iso(months[-1].last) if months else None,
        "months": [month.month for month in months],
        "longer_history": {
            timeframe: {"candles": file.bars, "first": iso(file.first), "last": iso(file.last)}
            for timeframe, file in symbol.longer.items()
        },
        "spec_origin": symbol.origin,
        "spec": symbol.spec.model_dump(mode="json"),
    }


def describe_longer(symbol: StoredSymbol) -> str:
    """Empty where there are no H1 or D1 candles."""
    spans = []
    for timeframe, file in symbol.longer.items():
        # A broker's day begins on the evening before, so a candle's middle gives its date.
        first, last = (iso(time + SECONDS[timeframe] // 2)[:10] for time in (file.first, file.last))
        spans.append(f"{file.bars:,} {timeframe} from {first} to {last}")
    return ", ".join(spans)


def calendar_summary(home: Home) -> str:
    if not (extent := calendar_extent(home)):
        return "There is no economic calendar yet."
    count, first, last = extent
    return f"The calendar has {count:,} events, from {iso(first)[:10]} to {iso(last)[:10]}."


def describe_gap(gap: Gap) -> dict[str, Any]:
    return {"from": iso(gap.start), "to": iso(gap.end), "minutes": gap.minutes}


def gaps_in(home: Home, name: str, start: int, end: int) -> list[Gap]:
    return find_gaps(_times_around(home, name, start, end), start, end)


def days_in(home: Home, name: str, start: int, end: int) -> list[DayCoverage]:
    return coverage_by_day(_times_around(home, name, start, end), start, end)


def remove_candles(
    home: Home,
    name: str,
    start: int = 0,
    end: int = END_OF_TIME,
    timeframe: Timeframe | None = None,
) -> int:
    """Returns how many went. With no period or timeframe the symbol goes too. Old runs keep
    their files."""
    with changing_candles(home):
        symbol = get_symbol(home, name)
        record_missing_sources(home)
        files = symbol.files(timeframe) if timeframe else (*symbol.months, *symbol.longer.values())
        touched = [file for file in files if start <= file.last and file.first < end]
        if (start, end, timeframe) == (0, END_OF_TIME, None):
            keys = (SEARCHED, ACCOUNT_SETTING, CLOCK_SETTING, CONFIRMED_SETTING)
            with home.write() as db:
                drop_symbol(db, symbol.name, [key.format(symbol.name.upper()) for key in keys])
            return sum(file.bars for file in touched)
        kept = dict.fromkeys((file.month for file in touched), Candles.of())
        for file in touched:
            if file.first < start or file.last >= end:
                candles = read_month(home, file, symbol.spec.digits)
                kept[file.month] = candles[(candles.time < start) | (candles.time >= end)]
        home.set_setting(SEARCHED.format(symbol.name.upper()), [])
        store_files(home, symbol, kept)
    return sum(file.bars - len(kept[file.month]) for file in touched)


def _times_around(home: Home, name: str, start: int, end: int) -> Ints:
    """With some weeks on either side, from which the trading hours are learned."""
    symbol = find_symbol(home, name)
    if symbol is None or not (files := symbol.months_for(start - CONTEXT, end + CONTEXT)):
        return np.empty(0, np.int64)
    return np.concatenate([read_month(home, f, symbol.spec.digits).time.copy() for f in files])
