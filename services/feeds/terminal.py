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
from cortiq.market.candles import Ints
from cortiq.market.clock import DAY, MINUTE, WEEKDAYS
from cortiq.market.symbol import SwapMode, SymbolSpec
from services.feeds.terminal_process import PACKAGE, TerminalError, TerminalProcess
from services.presets import find_preset

# The terminal answers with what it has while it fetches more, so it is asked until that settles.
SETTLE_SECONDS, MAX_ASKS = 0.3, 200
# How many answers in a row have to agree, where they look whole and where they do not.
_SURE, _PATIENT = 3, 8
_LONGEST_CLOSURE = 4 * DAY

_M1, _M15 = 1, 15
_TOO_LARGE, _UNAUTHORISED = -2, -6
_USES_ACCOUNT_LEVERAGE = (0, 4)
_MARGIN_CURRENCY_SWAP = 3
# Modes 7 and 8 reopen the position some points away, which costs those points.
_SWAP_MODES: dict[int, SwapMode] = {
    0: "off",
    2: "base_currency",
    4: "account_currency",
    5: "percent_of_price",
    6: "percent_of_open",
    9: "profit_currency",
}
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
            self.max_bars: int = self._need("terminal_info").maxbars
            account = self._need("account_info")
        except BaseException:
            self._process.close()
            raise
        self.server: str = account.server
        self._currency: str = account.currency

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

    def spec(self, name: str) -> SymbolSpec:
        info = self._need("symbol_info", name)
        # A symbol that was only just selected has no tick value until its first quote.
        for _ in range(10):
            if info.trade_tick_value > 0:
                break
            self._pause()
            info = self._need("symbol_info", name)
        swap_mode = _SWAP_MODES.get(info.swap_mode, "points")
        if info.swap_mode == _MARGIN_CURRENCY_SWAP:
            in_profit = info.currency_margin == info.currency_profit
            swap_mode = "profit_currency" if in_profit else "base_currency"
        fields = {
            "digits": info.digits,
            "tick_size": info.trade_tick_size or info.point,
            "tick_value": info.trade_tick_value,
            "tick_value_currency": self._currency,
            "contract_size": info.trade_contract_size,
            "volume_min": info.volume_min,
            "volume_step": info.volume_step,
            "volume_max": info.volume_max,
            # Brokers give an index its profit currency as its base.
            "currency_base": info.currency_base
            if info.currency_base != info.currency_profit
            else None,
            "currency_profit": info.currency_profit,
            "spread": self._typical_spread(name),
            "stops_level": info.trade_stops_level,
            "leverage": _own_leverage(info),
            "swap_mode": swap_mode,
            "swap_long": info.swap_long,
            "swap_short": info.swap_short,
            # The terminal counts from Sunday.
            "swap_triple_day": WEEKDAYS[info.swap_rollover3days - 1]
            if info.swap_rollover3days < 7
            else None,
        }
        given = {key: value for key, value in fields.items() if value != ""}
        return SymbolSpec.parse(given, f"The terminal's spec of {name}")

    def recent_times(self, name: str) -> Ints:
        """A year of quarter hours, to show the clock through both changes of daylight saving."""
        count = min(25_000, self.max_bars - 1)
        times: Ints = self._settled(lambda: self._from_position(name, _M15, 1, count))["time"]
        return times

    def oldest_allowed(self, name: str) -> int | None:
        """The time before which "Max bars in chart" hides history, if it hides any."""
        newest = self._from_position(name, _M1, 0, 1)["time"]
        oldest = self._from_position(name, _M1, self.max_bars - 1, 1)["time"]
        if len(newest) and len(oldest) and newest[0] - oldest[0] >= (self.max_bars - 1) * MINUTE:
            return int(oldest[0])
        return None

    def bars(self, name: str, start: int, end: int) -> NDArray[Any]:
        """The finished M1 bars in [start, end)."""

        def ask() -> NDArray[Any]:
            # Asked first, since a bar may finish between the two calls.
            unfinished = self._from_position(name, _M1, 0, 1)["time"]
            rates = self._range(name, start, end)
            return rates[rates["time"] < unfinished[0]] if len(unfinished) else rates[:-1]

        def whole(times: Ints) -> bool:
            return int(max(times[0] - start, end - times[-1])) < _LONGEST_CLOSURE

        return self._settled(ask, whole)

    def _typical_spread(self, name: str) -> int:
        """The spread of the moment would be the weekend's, for those who work at weekends."""
        spreads = self._settled(lambda: self._from_position(name, _M1, 1, 1440))["spread"]
        return max(int(np.median(spreads)), 0) if len(spreads) else 0

    def _from_position(self, name: str, timeframe: int, first: int, count: int) -> NDArray[Any]:
        return self._rates(
            *self._process.call("copy_rates_from_pos", name, timeframe, first, count)
        )

    def _range(self, name: str, start: int, end: int) -> NDArray[Any]:
        result, error = self._process.call("copy_rates_range", name, _M1, start, end - 1)
        if result is None and error[0] == _TOO_LARGE and end - start > DAY:
            middle = (start + end) // 2
            return np.concatenate(
                [self._range(name, start, middle), self._range(name, middle, end)]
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

    def _pause(self) -> None:
        self._on_wait()
        time.sleep(SETTLE_SECONDS)

    def _need(self, function: str, *arguments: Any) -> Any:
        result, error = self._process.call(function, *arguments)
        if result is None or result is False:
            raise _failure(error)
        return result


def _own_leverage(info: Any) -> float | None:
    """Brokers' margin rates are not exposed, so only a fixed margin for a lot can be taken."""
    if info.trade_calc_mode in _USES_ACCOUNT_LEVERAGE or info.margin_initial <= 0:
        return None
    price = info.bid if info.currency_margin == info.currency_profit else 1
    return round(price * info.trade_contract_size / info.margin_initial, 2) or None


def _failure(error: tuple[int, str]) -> TerminalError:
    code, text = error
    remedy = "Log in to an account in it" if code == _UNAUTHORISED else "Start it, log in"
    return TerminalError(f"MetaTrader 5 answered: {text} ({code}). {remedy}, and try again.")
