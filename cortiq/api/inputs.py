"""The arguments of `backtest`, in the forms that users give them, as the core takes them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

import pandas as pd

from cortiq.api.frames import CandleFrame
from cortiq.errors import refusal
from cortiq.market.candles import Candles
from cortiq.market.conversion import ConvertingPair, is_cross
from cortiq.market.presets import amended_spec, find_preset, with_digits
from cortiq.market.symbol import SymbolSpec
from cortiq.session.session import Session

Moment = str | date | datetime


class SymbolData(NamedTuple):
    """All of a symbol's candles as they were recorded, and the zone of their index."""

    spec: SymbolSpec
    candles: Candles
    zone: tzinfo


class MarketData:
    """The user's DataFrames and specs. Letter case in a symbol's name does not matter."""

    def __init__(self, candles: Any, spec: Any, symbols: Sequence[str]) -> None:
        """A lone DataFrame is that of the first of `symbols`, and a lone spec that of each."""
        self._several = isinstance(candles, Mapping)
        by_symbol = isinstance(spec, Mapping) and all(
            isinstance(each, Mapping | SymbolSpec) for each in spec.values()
        )
        self._frames = _upper_keys(candles if self._several else {symbols[0]: candles})
        self._specs = _upper_keys(spec if by_symbol else dict.fromkeys(symbols, spec))
        if stray := self._specs.keys() - self._frames.keys() - {*map(str.upper, symbols)}:
            raise refusal("unknown_symbol", f"spec: there are no candles for {min(stray)}.")

    def read(self, symbol: str) -> SymbolData:
        if (name := symbol.upper()) not in self._frames:
            message = f"candles: there are none for {symbol}."
            raise refusal("unknown_symbol", message, f"They are for {[*self._frames]}.")
        frame = CandleFrame(
            self._frames[name], f"candles of {name}" if self._several else "candles"
        )
        if (spec := self._spec(name)) is None:
            raise refusal(
                "spec_needed",
                f"{symbol} has no preset, so its spec is needed.",
                "Pass spec with at least digits, tick_size, tick_value and contract_size. "
                "MetaTrader shows them under Specification in a symbol's menu.",
            )
        if self._specs.get(name) is None and (preset := find_preset(name)):
            frame.check_instrument(preset)
            digits = next(filter(frame.fits, range(spec.digits, preset.finest + 1)), spec.digits)
            spec = with_digits(spec, digits)
        return SymbolData(spec, frame.candles(spec), frame.index.tz)

    def converting_pair(self, spec: SymbolSpec, currency: str) -> ConvertingPair | None:
        """For a cross, the candles of its profit currency against the account's, if given."""
        wanted = {spec.currency_profit, currency}
        for name in self._frames if is_cross(spec, currency) else ():
            other = self._spec(name)
            if other and {other.currency_base, other.currency_profit} == wanted:
                pair = self.read(name)
                return ConvertingPair(
                    pair.candles, pair.spec.digits, other.currency_base == currency
                )
        return None

    def _spec(self, name: str) -> SymbolSpec | None:
        given, preset = self._specs.get(name), find_preset(name)
        if given is None:
            return preset.spec if preset else None
        if preset and isinstance(given, Mapping):
            return amended_spec(name, preset.spec, dict(given), "spec", is_preset=True)
        return SymbolSpec.parse(given, "spec")


def read_session(given: Any) -> Session:
    if isinstance(given, Mapping):
        # It is not used, so it may be left out.
        given = {**given, "provider": {"kind": "baseline"}}
    return Session.parse(given, "session")


def read_time(given: Moment, name: str, zone: tzinfo) -> int:
    """UTC seconds. With no offset it is in `zone`, and an `end` that is a bare date is included."""
    moment: Any = given
    if isinstance(given, str):
        with suppress(ValueError):
            moment = datetime.fromisoformat(given.strip())
            moment = date.fromisoformat(given.strip())
    if not isinstance(moment, date) or pd.isna(moment):
        message = f"{name}: {given!r} is not a date."
        raise refusal("dates_malformed", message, "Write it as 2024-03-04 or 2024-03-04T08:00.")
    if name == "end" and not isinstance(moment, datetime):
        moment += timedelta(days=1)
    stamp = pd.Timestamp(moment)
    if stamp.tz is None:
        # Of an hour that daylight saving repeats, a start is the first pass and an end the second.
        stamp = stamp.tz_localize(zone, ambiguous=name != "end", nonexistent="shift_forward")
    return int(stamp.timestamp())


def _upper_keys(by_symbol: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name).upper(): value for name, value in by_symbol.items()}
