"""Where a forward test's candles come from: a growing file, or the terminal."""

from codecs import BOM_UTF16_LE
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from cortiq.errors import CortiqError, Notice, refusal
from cortiq.market.candles import Candles
from cortiq.market.clock import DAY, HOUR, MINUTE, clock, iso
from cortiq.market.presets import find_preset
from cortiq.market.symbol import SymbolSpec
from services.data.duplicates import join_series
from services.data.files.answers import Answers
from services.data.files.bar_length import timeframe_of
from services.data.files.candle_file import CandleFile, read_candle_sources
from services.data.files.file_clocks import ClockFinder
from services.data.files.file_symbols import check_symbol
from services.data.files.sources import Source, find_sources
from services.data.files.stamps import settle_stamps
from services.data.quality import Series
from services.data.terminal.connection import Terminal
from services.data.terminal.download import connect, finished_bars
from services.runs.settings import Followed
from services.store.home import Home

# A file's last line is final if it was written so near to the end of its minute, or later.
LAST_SECONDS = 5
# Candles further ahead of the machine's clock than this were read on the wrong clock.
MOST_AHEAD = 20 * MINUTE


class Feed(Protocol):
    """It raises a CortiqError while its source cannot be read, and may be asked again."""

    # What it has had to leave out.
    warnings: list[Notice]

    def closed_bars(self, since: int, now: float) -> Candles:
        """Those from `since` on that have closed for good. Times are UTC seconds."""

    def close(self) -> None: ...


def open_feeds(home: Home, followed: Mapping[str, Followed]) -> dict[str, Feed]:
    feeds, link = dict[str, Feed](), TerminalLink(home)
    for symbol, each in followed.items():
        if each.file:
            answers = Answers(timezone=each.timezone, stamps=each.stamps)
            feeds[symbol] = FileFeed(home, symbol, each.spec, Path(each.file), answers)
        else:
            feeds[symbol] = TerminalFeed(link, symbol, each.spec, each.timezone or "UTC")
    return feeds


class FileFeed:
    """A file of candles that another program appends to. It is read as an import would be."""

    def __init__(
        self, home: Home, symbol: str, spec: SymbolSpec, path: Path, answers: Answers
    ) -> None:
        self._home, self._symbol, self._spec, self._path = home, symbol, spec, path
        # Once a line has been read, these also hold what the file turned out to be.
        self.answers = answers
        self.warnings: list[Notice] = []
        self._candles, self._version = Candles.of(), (0, 0.0)

    def closed_bars(self, since: int, now: float) -> Candles:
        (source,) = find_sources([self._path])
        with source.open() as stream:
            # Before reading, so that a line is never taken for later than it is.
            status = self._path.stat()
            if (version := (status.st_size, status.st_mtime)) != self._version:
                self._candles = self._read(Source.of(source.name, _whole_lines(stream.read())))
                self._version = version
        candles = self._candles
        if not len(candles):
            return candles
        if (last := candles.time.item(-1)) > now + MOST_AHEAD:
            message = f"{source.name} has a candle of {iso(last)}, which lies in the future."
            raise refusal("candles_ahead", message, "Check the file's clock, and this machine's.")
        if status.st_mtime < last + MINUTE - LAST_SECONDS:
            candles = candles[:-1]
        return candles.between(since, int(now) - MINUTE + 1)

    def close(self) -> None:
        pass

    def _read(self, source: Source) -> Candles:
        file = _with_rows(source)
        if file is None:
            return Candles.of()
        if file.layout.has_ticks or timeframe_of(file) != "M1":
            message = f"{file.name} does not hold M1 candles."
            raise refusal("not_m1", message, "Have one-minute candles written to it.")
        check_symbol([file], self._symbol)
        found = ClockFinder(self._home, [file], self._symbol, self.answers).settle(file)
        (stamps,) = settle_stamps([file], self.answers)
        zone = found.zone if found.basis in ("answered", "remembered") else self.answers.timezone
        self.answers = Answers(timezone=zone, stamps=stamps.stamps)
        series = Series.in_utc(file, found, file.bad, stamps.lateness(file))
        series.keep &= ~file.filler()
        if preset := find_preset(self._symbol):
            series.reject_other_prices(preset)
        series.reject_finer_prices(self._symbol, self._spec.digits)
        series.settle_spreads(self._spec, preset.finest if preset else self._spec.digits)
        candles, _ = join_series([series], self._spec, file.bad)
        self.warnings = file.bad.notices()
        return candles


class TerminalLink:
    """One connection to MetaTrader 5 for all of a test's symbols, made when it is needed."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._terminal: Terminal | None = None

    def connected(self) -> Terminal:
        self._terminal = self._terminal or connect(self._home)
        return self._terminal

    def close(self) -> None:
        if terminal := self._terminal:
            self._terminal = None
            terminal.__exit__()


class TerminalFeed:
    """MetaTrader 5, whose times are on the clock `zone`. It connects again after any fault."""

    def __init__(self, link: TerminalLink, symbol: str, spec: SymbolSpec, zone: str) -> None:
        self._link, self._symbol, self._spec, self._broker = link, symbol, spec, clock(zone)
        self.warnings: list[Notice] = []

    def closed_bars(self, since: int, now: float) -> Candles:
        # A day more, so that a repeated hour is seen whole.
        span = since - DAY, int(now) + 2 * HOUR
        try:
            terminal = self._link.connected()
            bars = finished_bars(terminal, self._symbol, self._spec, self._broker, span)
        except CortiqError:
            self.close()
            raise
        return bars.between(since, int(now) - MINUTE + 1)

    def close(self) -> None:
        self._link.close()


def _whole_lines(content: bytes) -> bytes:
    """What follows the last line break is still being written."""
    line_break = b"\n\0" if content.startswith(BOM_UTF16_LE) else b"\n"
    return b"".join(content.rpartition(line_break)[:2])


def _with_rows(source: Source) -> CandleFile | None:
    """None for a file that is empty so far, or has only its header."""
    try:
        (file,) = read_candle_sources([source])
    except CortiqError as error:
        if not source.size or [each.code for each in error.refusals] == ["no_data"]:
            return None
        raise
    if not len(file):
        file.bad.refuse(skip=False, good=0)
    return file
