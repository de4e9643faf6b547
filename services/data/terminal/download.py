"""Fetching missing history from the terminal.

Each month is stored as it comes, so a download that is stopped goes on from there when it is
started again.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cortiq.errors import Notice, RefusedError, refusal
from cortiq.market.candles import PRICES, Candles, Ints
from cortiq.market.clock import DAY, MINUTE, Clock, iso
from cortiq.market.gaps import Gap
from cortiq.market.presets import week_of, with_digits
from cortiq.market.symbol import SymbolSpec
from cortiq.market.timeframes import Timeframe
from services.data.broker_account import BrokerAccount, find_account, save_account
from services.data.catalogue import SEARCHED, gaps_in
from services.data.comparing import compare_timeframes
from services.data.files.bar_length import among_coarse_bars, longer_timeframe
from services.data.files.candle_file import is_impossible
from services.data.files.clocks import ClockQuestion, OpeningHours, named_clock, to_utc
from services.data.merging import Merge, add_candles
from services.data.reports import minute_text
from services.data.source_clock import remember_clock
from services.data.splits import split_notices, unresolved_splits
from services.data.symbols import CATALOGUE_LOCK, ORIGINS, TERMINAL, USER, save_spec
from services.data.terminal.connection import Terminal, why_unavailable
from services.data.terminal.process import TerminalError
from services.data.terminal.spec import read_account, read_spec
from services.store.candle_files import read_months
from services.store.home import Home
from services.store.market import StoredSymbol, find_symbol, get_symbol, load_candles

# Told the share that is done and the month at hand. It may raise to stop the download.
Progress = Callable[[float, str], None]

_PATH = "terminal path"
# How far before the period each is fetched: enough for an EMA(200) on H4, and on W1.
_LONGER_HISTORY: dict[Timeframe, int] = {"H1": 365 * DAY, "D1": 5 * 365 * DAY}


@dataclass
class DownloadReport:
    """What a download stored, counted in candles."""

    symbol: StoredSymbol
    zone: str
    account: BrokerAccount | None
    added: int = 0
    longer_added: dict[Timeframe, int] = field(default_factory=dict)
    # The times of bars that are impossible or not M1.
    unusable: set[int] = field(default_factory=set)
    warnings: list[Notice] = field(default_factory=list)

    def facts(self) -> dict[str, Any]:
        return {
            "symbol": self.symbol.name,
            "added": self.added,
            "longer_history_added": self.longer_added,
            "skipped": len(self.unusable),
            "clock": self.zone,
            "account": self.account and self.account.model_dump(),
            "warnings": [*map(vars, self.warnings)],
        }

    def lines(self) -> list[str]:
        unusable = len(self.unusable)
        left_out = f", {unusable:,} impossible or not M1 left out" if unusable else ""
        longer = " and ".join(f"{n:,} {name}" for name, n in self.longer_added.items() if n)
        return [
            f"{self.symbol.name}: {self.added:,} candles added{left_out}.",
            *([f"For warm-up and context, {longer} candles were added."] if longer else []),
            f"Clock: {self.zone}.",
            f"Spec: {ORIGINS[self.symbol.origin]}.",
            *([str(self.account)] if self.account else []),
        ]


def terminal_path(home: Home) -> str:
    """Empty for the terminal that was used last."""
    path: str = home.setting(_PATH, "")
    return path


def connect(
    home: Home, path: str | None = None, on_wait: Callable[[], None] = lambda: None
) -> Terminal:
    """A `path` to terminal64.exe chooses among several, and is remembered."""
    terminal = Terminal(terminal_path(home) if path is None else path, on_wait)
    if path is not None:
        home.set_setting(_PATH, path)
    return terminal


def downloadable(home: Home, name: str, start: int, end: int) -> Gap | None:
    """The part of a window that lacks candles which a terminal on this machine might have."""
    if why_unavailable():
        return None
    gaps = _wanted(home, name, start, min(end, int(time.time())))
    return Gap(gaps[0].start, gaps[-1].end) if gaps else None


def describe_lack(name: str, lack: Gap) -> str:
    span = f"{minute_text(lack.start)} and {minute_text(lack.end)} UTC"
    return f"{name} lacks candles between {span}."


def take_spec(home: Home, terminal: Terminal, name: str) -> StoredSymbol:
    """Store the terminal's spec of a symbol in place of the present one, and its account."""
    theirs = terminal.find(name)
    spec, stored = read_spec(terminal, theirs), find_symbol(home, name)
    save_account(home, name, read_account(terminal, theirs))
    if stored and stored.months and stored.spec.digits > spec.digits:
        spec = with_digits(spec, stored.spec.digits)
    return save_spec(home, name, spec, TERMINAL)


def download(
    home: Home,
    terminal: Terminal,
    name: str,
    start: int,
    end: int,
    timezone: str | None = None,
    progress: Progress = lambda *_: None,
) -> DownloadReport:
    """Candles that are already stored stay as they are. Raises `ClockQuestion` before any work."""
    end = min(end, int(time.time()))
    if start >= end:
        message = "The period is empty, or lies in the future."
        raise refusal("empty_window", message, "Check the dates.")
    theirs = terminal.find(name)
    broker, warnings = _broker_clock(home, terminal, theirs, timezone)
    digits = terminal.digits(theirs)
    symbol = _symbol(home, terminal, name, digits, warnings)
    report = DownloadReport(symbol, broker.name, find_account(home, name), warnings=warnings)
    if not terminal.has_bid_bars(theirs):
        message = f"The terminal makes the bars of {name} from last prices, not from the bid."
        remedy = "They are replayed as bid, so fills may lie up to one spread too high."
        warnings.append(Notice("bars_not_bid", message, remedy))
    hidden = terminal.oldest_allowed(theirs)
    reach = start if hidden is None else max(start, broker.utc(hidden))
    # The terminal may still be fetching the first months when they are asked for.
    before = -1
    while report.added > before:
        before = report.added
        months = _lacking_months(home, name, reach, end)
        for done, (first, stop) in enumerate(months):
            progress(done / len(months), iso(first)[:7])
            # A day more on either side, so that a repeated hour or a gap is seen whole.
            rates = terminal.bars(theirs, broker.wall(first) - DAY, broker.wall(stop) + DAY)
            _store(home, report, rates, broker, digits, first, stop)
    for timeframe, lead in _LONGER_HISTORY.items():
        progress(1, timeframe)
        try:
            rates = terminal.bars(theirs, broker.wall(start - lead), broker.wall(end), timeframe)
            added = _store_longer(home, name, timeframe, rates, broker, digits)
            report.longer_added[timeframe] = added
        except (RefusedError, TerminalError) as error:
            # The M1 candles are in, and a run can do without these.
            message = f"The terminal's {timeframe} candles were left out. {error}"
            report.warnings.append(Notice("longer_history_left_out", message))
    remember_clock(home, name, broker.name)
    if missing := _wanted(home, name, start, end):
        report.warnings.append(_shortfall(terminal, missing, limited=missing[0].start < reach))
    report.symbol = get_symbol(home, name)
    report.warnings += split_notices(report.symbol, unresolved_splits(home, name))
    return report


def finished_bars(
    terminal: Terminal, name: str, spec: SymbolSpec, broker: Clock, span: tuple[int, int]
) -> Candles:
    """The usable M1 bars of a span in UTC seconds. Nothing is stored."""
    theirs = terminal.find(name)
    if (digits := terminal.digits(theirs)) > spec.digits:
        raise TerminalError(
            f"The terminal quotes {name} with {digits} digits, finer than its spec."
        )
    rates = terminal.bars(theirs, broker.wall(span[0]), broker.wall(span[1]))
    times, skipped = to_utc(rates["time"], broker)
    usable = ~(_impossible(rates) | skipped)
    return _candles(rates[usable], times[usable], spec, digits)


def _broker_clock(
    home: Home, terminal: Terminal, name: str, answer: str | None
) -> tuple[Clock, list[Notice]]:
    key = f"clock of server {terminal.server}"
    zone = named_clock(answer).name if answer else home.setting(key)
    # A server has one clock, and the currency market shows it best.
    if week_of(name) != "forex" and (majors := terminal.spellings("EURUSD")):
        name = terminal.find(majors[0])
    hours = OpeningHours(terminal.recent_times(name), week_of(name))
    objection = hours.objection(terminal.server, zone) if zone else None
    if not zone or (objection and not answer):
        raise ClockQuestion(terminal.server, hours.fitting)
    if not objection:
        home.set_setting(key, zone)
    return named_clock(zone), [objection] if objection else []


def _symbol(
    home: Home, terminal: Terminal, name: str, digits: int, warnings: list[Notice]
) -> StoredSymbol:
    """With the terminal's spec, unless the user has written one."""
    stored = find_symbol(home, name)
    if stored and stored.origin == USER:
        if stored.spec.digits < digits:
            message = f"The terminal quotes {name} with {digits} digits, finer than its spec."
            raise refusal("prices_too_fine", message, f"Set its digits to {digits}.")
        save_account(home, name, read_account(terminal, terminal.find(name)))
        return stored
    symbol = take_spec(home, terminal, name)
    if stored and stored.spec.digits != symbol.spec.digits:
        message = f"{name} has {symbol.spec.digits} digits now, not {stored.spec.digits}."
        warnings.append(Notice("digits_changed", message, "Check costs given in points."))
    return symbol


def _wanted(home: Home, name: str, start: int, end: int) -> list[Gap]:
    """Gaps, but for those that the broker was found to have as well."""
    searched = home.setting(SEARCHED.format(name.upper()), [])
    gaps = gaps_in(home, name, start, end) if start < end else []
    return [g for g in gaps if not any(a <= g.start and g.end <= b for a, b in searched)]


def _lacking_months(home: Home, name: str, start: int, end: int) -> list[tuple[int, int]]:
    if start >= end:
        return []
    symbol, wanted = get_symbol(home, name), _wanted(home, name, start, end)
    first, last = np.array([start, end - 1], "M8[s]").astype("M8[M]")
    month = np.timedelta64(1, "M")
    edges = (
        np.arange(first, last + 2 * month, month).astype("M8[s]").astype(np.int64).clip(start, end)
    )
    return [
        (low, high)
        for low, high in pairwise(edges.tolist())
        # An empty weekend is no gap, but only the broker knows whether the symbol trades then.
        if any(gap.start < high and low < gap.end for gap in wanted)
        or not len(load_candles(home, symbol, low, high))
    ]


def _store(
    home: Home,
    report: DownloadReport,
    rates: NDArray[Any],
    broker: Clock,
    digits: int,
    start: int,
    end: int,
) -> None:
    times, skipped = to_utc(rates["time"], broker)
    bad = _impossible(rates) | among_coarse_bars(rates["time"]) | skipped
    inside = (times >= start) & (times < end)
    report.unusable.update(times[bad & inside].tolist())
    if not (usable := inside & ~bad).any():
        return
    with home.lock(CATALOGUE_LOCK):
        symbol = get_symbol(home, report.symbol.name)
        candles = _candles(rates[usable], times[usable], symbol.spec, digits)
        warnings = Merge(home, symbol, candles).compare()
        report.warnings += [notice for notice in warnings if notice not in report.warnings]
        report.added += add_candles(home, symbol, candles, "M1")
        seen = times[~bad]
        _note_searched(
            home, symbol.name, max(start, int(seen.min())), min(end, int(seen.max()) + MINUTE)
        )


def _store_longer(
    home: Home, name: str, timeframe: Timeframe, rates: NDArray[Any], broker: Clock, digits: int
) -> int:
    rates = rates[~_impossible(rates)]
    if longer_timeframe(rates["time"]) != timeframe:
        return 0
    with home.lock(CATALOGUE_LOCK):
        symbol = get_symbol(home, name)
        candles = _candles(rates, broker.utcs(rates["time"]), symbol.spec, digits)
        minutes = read_months(home, symbol.months[:2], symbol.spec.digits)
        if len(minutes) and (mismatch := compare_timeframes(symbol, minutes, timeframe, candles)):
            raise RefusedError(mismatch)
        return add_candles(home, symbol, candles, timeframe)


def _impossible(rates: NDArray[Any]) -> NDArray[np.bool_]:
    unenclosed = is_impossible({name: rates[name] for name in PRICES})
    impossible: NDArray[np.bool_] = unenclosed | ~(rates["low"] > 0) | (rates["time"] % MINUTE != 0)
    return impossible


def _candles(rates: NDArray[Any], times: Ints, spec: SymbolSpec, digits: int) -> Candles:
    """`digits` are the terminal's, in which it counts spreads."""
    times, rows = np.unique(times, return_index=True)
    return Candles.of(
        time=times,
        volume=rates["tick_volume"][rows],
        spread=rates["spread"][rows].clip(0) * 10 ** (spec.digits - digits),
        **{name: np.rint(rates[name][rows] * spec.scale) for name in PRICES},
    )


def _note_searched(home: Home, name: str, start: int, end: int) -> None:
    key, apart = SEARCHED.format(name.upper()), []
    for first, stop in home.setting(key, []):
        if first <= end and start <= stop:
            start, end = min(start, first), max(end, stop)
        else:
            apart.append([first, stop])
    home.set_setting(key, [*apart, [start, end]])


def _shortfall(terminal: Terminal, missing: list[Gap], limited: bool) -> Notice:
    span = f"{iso(missing[0].start)[:10]} and {iso(missing[-1].end - 1)[:10]}"
    message = f"The terminal lacks candles between {span}."
    if not limited:
        return Notice("history_missing", message, "Try again later, or import them from a file.")
    remedy = (
        f"It keeps only {terminal.max_bars:,} bars. Under Tools, Options, Charts set "
        '"Max bars in chart" to Unlimited, restart the terminal, and download again.'
    )
    return Notice("bar_limit", message, remedy)
