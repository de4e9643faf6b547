"""What a generated artifact was written from. It counts only while that still stands: candles or
news that have since been moved to another clock would make it look-ahead."""

import zlib
from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from cortiq.market.candles import Candles
from cortiq.market.clock import MINUTE, WEEK
from cortiq.market.timeframes import SECONDS
from cortiq.prompt.context_prompt import MOST_HEADLINES, NEWS_AHEAD, NEWS_BACK, Headline
from cortiq.session.context import ContextKind
from services.data.news import calendar_for
from services.store.artifacts import generated_artifacts, set_origin
from services.store.candle_files import read_months
from services.store.home import Home
from services.store.market import StoredSymbol, list_symbols, load_longer
from services.store.news import load_headlines

BARS_COMPARED = 30


class Sources(NamedTuple):
    """Checksums of the last candles before a time, and of each event and headline around it."""

    candles: int
    events: list[int]
    headlines: list[int]
    # Of the last closed H1 and D1 candles, where such files are stored.
    longer: Sequence[int] = ()

    def shown_to(self, kind: ContextKind) -> "Sources":
        events = [] if kind == "profile" else self.events
        news = self.headlines[-MOST_HEADLINES:] if kind == "sentiment" else []
        return self._replace(events=events, headlines=news)

    def still_in(self, now: "Sources") -> bool:
        """News or history that has been added since takes nothing away."""
        return (
            self.candles == now.candles
            and set(self.events) <= set(now.events)
            and set(self.headlines) <= set(now.headlines)
            and set(self.longer) <= set(now.longer)
        )

    @property
    def has_news(self) -> bool:
        return bool(self.events or self.headlines)


class SourceData:
    """The candles and news that are stored now, for artifacts that take effect at some times."""

    def __init__(
        self, home: Home, symbol: StoredSymbol, times: Collection[int], with_headlines: bool = True
    ) -> None:
        first, last, self._spec = min(times), max(times), symbol.spec
        months = symbol.months_for(first - WEEK, last)
        self._bars = read_months(home, months, symbol.spec.digits, compact=True)
        self._longer = load_longer(home, symbol.longer, symbol.spec.digits, first - WEEK, last)
        self.calendar = calendar_for(
            home, symbol.spec, first - NEWS_BACK, last + NEWS_AHEAD, "Medium"
        )
        self._headlines = load_headlines(home, first - NEWS_BACK, last) if with_headlines else []

    def headlines(self, time: int) -> Sequence[Headline]:
        return _between(self._headlines, time - NEWS_BACK, time)

    def at(self, time: int) -> Sources:
        events = _between(self.calendar, time - NEWS_BACK, time + NEWS_AHEAD + 1)
        return Sources(
            self._last_closed(self._bars, MINUTE, time),
            [_checksum(e.time, e.currency, e.title) for e in events if not e.is_gap],
            [_checksum(*headline) for headline in self.headlines(time)],
            [
                self._last_closed(each, SECONDS[name], time)
                for name, each in self._longer.items()
                if each.index(time - WEEK) < each.index(time - SECONDS[name] + 1)
            ],
        )

    def _last_closed(self, candles: Candles, seconds: int, time: int) -> int:
        stop = candles.index(time - seconds + 1)
        last = slice(max(candles.index(time - WEEK), stop - BARS_COMPARED), stop)
        # As prices, since a symbol's digits can change.
        closes = candles.close[last] / self._spec.scale
        return zlib.crc32(candles.time[last].tobytes() + closes.tobytes())


def record_missing_sources(home: Home) -> None:
    """Call before candles or news change. Artifacts of Cortiq 0.1.0 do not say what they were
    written from, and are taken to match what is stored until then."""
    with home.read() as db:
        lacking = [row for row in generated_artifacts(db) if "sources" not in row.origin]
    for symbol in list_symbols(home) if lacking else ():
        if rows := [row for row in lacking if row.symbol == symbol.name.upper()]:
            data = SourceData(home, symbol, [row.effective for row in rows])
            with home.write() as db:
                for row in rows:
                    sources = data.at(row.effective).shown_to("sentiment")
                    origin = row.origin | {"sources": sources._asdict()}
                    set_origin(db, row.id, origin)


def _between(timed: Sequence[Any], start: int, end: int) -> Sequence[Any]:
    first, stop = (bisect_left(timed, time, key=lambda each: each.time) for time in (start, end))
    return timed[first:stop]


def _checksum(*parts: int | str) -> int:
    return zlib.crc32(" ".join(map(str, parts)).encode())
