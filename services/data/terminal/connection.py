"""The MetaTrader 5 terminal, read for symbols, specs and history. It is never sent an order."""

import importlib.util
import sys
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cortiq.errors import refusal
from cortiq.market.candles import Floats, Ints
from cortiq.market.clock import DAY, MINUTE
from cortiq.market.presets import find_preset
from cortiq.market.timeframes import Timeframe
from services.data.terminal.process import PACKAGE, TerminalError, TerminalProcess

# The terminal answers with what it has while it fetches more, so it is asked until that settles.
SETTLE_SECONDS, MAX_ASKS = 0.3, 200
# How many answers in a row have to agree, where they look whole and where they do not.
_SURE, _PATIENT = 3, 8
_LONGEST_CLOSURE = 4 * DAY

_TIMEFRAMES: dict[Timeframe, int] = {"M1": 1, "M15": 15, "H1": 0x4001, "D1": 0x4018}
_TOO_LARGE, _UNAUTHORISED = -2, -6
_BUY, _BID_BARS, _BID_AND_ASK_TICKS = 0, 0, 1
_RATE = np.dtype(
    [(name, "f8") for name in ("open", "high", "low", "close")]
    + [(name, "i8") for name in ("time", "tick_volume", "spread")]
)


def why_unavailable() -> str | None:
    """None where a terminal can be reached from this machine."""
    if importlib.util.find_spec(PACKAGE):
        return None
    cause = (
        "The MetaTrader5 package is not installed; it needs 64-bit Python on an x64 processor."
        if sys.platform == "win32"
        else "The MetaTrader 5 terminal can only be read on Windows."
    )
    return f"{cause} Export the bars from the terminal (View, Symbols, Bars) and import that file."


class Terminal:
    """A connection, to be used with `with`. Times in and out are on the broker's clock."""

    def __init__(self, path: str | None = None, on_wait: Callable[[], None] = lambda: None) -> None:
        if reason := why_unavailable():
            raise refusal("no_terminal", reason)
        self._on_wait = on_wait
        self._process = TerminalProcess(on_wait)
        try:
            self._need("initialize", *([path] if path else []))
            # It may only just have been started.
            info = self._awaited(lambda info: info.connected, "terminal_info")
            if not info.connected:
                raise TerminalError(
                    "MetaTrader 5 is not connected to its broker, so its history and specs may be "
                    "out of date. Connect it, and try again."
                )
            self.account = self._need("account_info")
        except BaseException:
            self._process.close()
            raise
        self.max_bars: int = info.maxbars
        self.server: str = self.account.server

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.close()

    @cached_property
    def symbols(self) -> list[str]:
        return sorted(symbol.name for symbol in self._need("symbols_get"))

    def find(self, name: str) -> str:
        """The broker's name for a symbol, which may carry a suffix."""
        found = self.spellings(name)
        if len(found) != 1:
            several = f" It has {', '.join(found)}." if found else ""
            message = f"{self.server} has no symbol {name!r}.{several}"
            raise refusal("unknown_symbol", message, "Use the name that the terminal shows.")
        self._need("symbol_select", found[0], True)
        return found[0]

    def spellings(self, name: str) -> list[str]:
        preset = find_preset(name)
        found = [other for other in self.symbols if other.lower() == name.strip().lower()]
        return found or [other for other in self.symbols if preset and find_preset(other) is preset]

    def digits(self, name: str) -> int:
        return int(self._need("symbol_info", name).digits)

    def has_bid_bars(self, name: str) -> bool:
        """An exchange's bars are made of last prices."""
        return bool(self._need("symbol_info", name).chart_mode == _BID_BARS)

    def quoted_info(self, name: str) -> Any:
        """A symbol that was only just selected has no price or tick value until its first quote."""
        return self._awaited(lambda info: info.bid and info.trade_tick_value, "symbol_info", name)

    def profit(self, name: str, lots: float, bought_at: float, sold_at: float) -> float:
        """In the account's currency, or 0 where the terminal cannot tell. It only calculates."""
        profit, _ = self._process.call("order_calc_profit", _BUY, name, lots, bought_at, sold_at)
        return float(profit or 0)

    def margin(self, name: str, lots: float, price: float) -> float:
        """Likewise."""
        return float(self._process.call("order_calc_margin", _BUY, name, lots, price)[0] or 0)

    def deals(self, start: int, end: int) -> list[Any]:
        return [*(self._process.call("history_deals_get", start, end)[0] or ())]

    def tick_spreads(self, name: str, start: int, end: int) -> Floats:
        """Ask less bid, as prices."""
        ticks, _ = self._process.call("copy_ticks_range", name, start, end, _BID_AND_ASK_TICKS)
        if ticks is None or not len(ticks):
            return np.empty(0)
        spreads: Floats = ticks["ask"] - ticks["bid"]
        return np.compress((ticks["bid"] > 0) & (spreads >= 0), spreads)

    def last_bars(self, name: str, count: int) -> NDArray[Any]:
        """The latest finished M1 bars."""
        return self._settled(lambda: self._from_position(name, "M1", 1, count))

    def recent_times(self, name: str) -> Ints:
        """A year of quarter hours, to show the clock through both changes of daylight saving."""
        count = min(25_000, self.max_bars - 1)
        times: Ints = self._settled(lambda: self._from_position(name, "M15", 1, count))["time"]
        return times

    def oldest_allowed(self, name: str) -> int | None:
        """The time before which "Max bars in chart" hides history, if it hides any."""
        newest = self._from_position(name, "M1", 0, 1)["time"]
        oldest = self._from_position(name, "M1", self.max_bars - 1, 1)["time"]
        if len(newest) and len(oldest) and newest[0] - oldest[0] >= (self.max_bars - 1) * MINUTE:
            return int(oldest[0])
        return None

    def bars(self, name: str, start: int, end: int, timeframe: Timeframe = "M1") -> NDArray[Any]:
        """The finished bars in [start, end)."""

        def ask() -> NDArray[Any]:
            # Asked first, since a bar may finish between the two calls.
            unfinished = self._from_position(name, timeframe, 0, 1)["time"]
            rates = self._range(name, timeframe, start, end)
            return rates[rates["time"] < unfinished[0]] if len(unfinished) else rates[:-1]

        def whole(times: Ints) -> bool:
            return int(max(times[0] - start, end - times[-1])) < _LONGEST_CLOSURE

        return self._settled(ask, whole)

    def _from_position(
        self, name: str, timeframe: Timeframe, first: int, count: int
    ) -> NDArray[Any]:
        return self._rates(
            *self._process.call("copy_rates_from_pos", name, _TIMEFRAMES[timeframe], first, count)
        )

    def _range(self, name: str, timeframe: Timeframe, start: int, end: int) -> NDArray[Any]:
        result, error = self._process.call(
            "copy_rates_range", name, _TIMEFRAMES[timeframe], start, end - 1
        )
        if result is None and error[0] == _TOO_LARGE and end - start > DAY:
            middle = (start + end) // 2
            return np.concatenate(
                [self._range(name, timeframe, *half) for half in ((start, middle), (middle, end))]
            )
        rates = self._rates(result, error)
        # Asked for a time before its history, the terminal sends a bar from another.
        inside: NDArray[Any] = rates[(rates["time"] >= start) & (rates["time"] < end)]
        return inside

    def _rates(self, result: Any, error: tuple[int, str]) -> NDArray[Any]:
        if result is None and (error[0] == _UNAUTHORISED or error[0] <= -10_000):
            raise _failure(error)
        if result is None or not len(result):
            return np.empty(0, _RATE)
        return np.array(result[list(_RATE.names or ())], _RATE)

    def _settled(
        self, ask: Callable[[], NDArray[Any]], whole: Callable[[Ints], bool] = lambda _: True
    ) -> NDArray[Any]:
        counts: list[int] = []
        for _ in range(MAX_ASKS):
            rates = ask()
            counts.append(len(rates))
            agreeing = _SURE if len(rates) and whole(rates["time"]) else _PATIENT
            if counts[-agreeing:] == [len(rates)] * agreeing:
                return rates
            self._pause()
        raise TerminalError("MetaTrader 5 is still fetching this history. Try again in a while.")

    def _awaited(self, ready: Callable[[Any], object], function: str, *arguments: Any) -> Any:
        """The answer once it is `ready`, or as it is after some seconds."""
        for _ in range(20):
            answer = self._need(function, *arguments)
            if ready(answer):
                break
            self._pause()
        return answer

    def _pause(self) -> None:
        self._on_wait()
        time.sleep(SETTLE_SECONDS)

    def _need(self, function: str, *arguments: Any) -> Any:
        result, error = self._process.call(function, *arguments)
        if result is None or result is False:
            raise _failure(error)
        return result


def _failure(error: tuple[int, str]) -> TerminalError:
    code, text = error
    remedy = "Log in to an account in it" if code == _UNAUTHORISED else "Start it, log in"
    return TerminalError(f"MetaTrader 5 answered: {text} ({code}). {remedy}, and try again.")
