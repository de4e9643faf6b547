"""A user's DataFrame, checked and turned into candles."""

from typing import Any

import numpy as np
import pandas as pd

from cortiq.errors import RefusedError, refusal
from cortiq.market.candles import PRICES, Candles, Floats
from cortiq.market.clock import MINUTE
from cortiq.market.gaps import Flags
from cortiq.market.presets import Preset
from cortiq.market.symbol import SymbolSpec

_OPTIONAL = ("volume", "spread")
# The share of a point by which arithmetic on floats may leave a price off.
_NOISE = 0.01
# Past this many points, a float no longer tells one from the next.
_MOST_POINTS = 10**13


class CandleFrame:
    """One symbol's M1 bid candles, known to be in order and possible. Prices are not yet points."""

    def __init__(self, frame: Any, name: str) -> None:
        """`name` is what errors call it."""
        self._name = name
        if not isinstance(frame, pd.DataFrame):
            raise self._fault(f"this is a {type(frame).__name__}.", "Pass a pandas DataFrame.")
        if len(frame) < 2:
            raise self._fault(f"it has {len(frame)} rows.", "Pass the candles of a period.")
        self.index = frame.index
        self._check_index()
        self.times = self.index.as_unit("s").asi8
        self._check_minutes()
        self._columns = self._read_columns(frame)
        self._check_values()

    def fits(self, digits: int) -> bool:
        return not self._finer_than(digits).any()

    def check_instrument(self, preset: Preset) -> None:
        low, high = preset.prices
        self._reject(
            (self._columns["low"] < low) | (self._columns["high"] > high),
            f"the prices are far from any that {preset.name} has had",
            "Check the session's symbol. If it is right, pass a spec of your own.",
        )

    def candles(self, spec: SymbolSpec) -> Candles:
        self._reject(
            self._columns["high"] * spec.scale > _MOST_POINTS,
            f"a price is too large to hold at {spec.digits} digits",
            "Check the prices and the spec's digits.",
        )
        self._reject(
            self._finer_than(spec.digits),
            f"a price has more than the spec's {spec.digits} digits",
            f"Pass a spec with more, or round the prices: candles.round({spec.digits}).",
        )
        points = {name: np.rint(self._columns[name] * spec.scale) for name in PRICES}
        return Candles.of(time=self.times, **self._columns | points)

    def _check_index(self) -> None:
        index = self.index
        if not isinstance(index, pd.DatetimeIndex):
            raise self._fault(
                "its index does not hold times.",
                'Index it by each candle\'s open: candles.set_index(pd.to_datetime(candles["time"],'
                " utc=True)).",
            )
        if index.tz is None:
            raise self._fault(
                "its index has no time zone.",
                'Say which clock it is on, as in candles.tz_localize("UTC"). '
                "MetaTrader's times are on the broker's clock, which is seldom UTC.",
            )
        if index.hasnans:
            message = f"row {index.isna().argmax()} has no time."
            raise self._fault(message, "Leave such rows out: candles[candles.index.notna()].")
        remedy = "Keep one candle for each time: candles[~candles.index.duplicated()]."
        self._reject(index.duplicated(), "a time is repeated", remedy)
        backwards = np.append(False, np.diff(index.asi8) < 0)
        self._reject(backwards, "the times are out of order", "Sort them: candles.sort_index().")

    def _check_minutes(self) -> None:
        remedy = "Pass one-minute candles, indexed by their open. Longer ones are built from them."
        utc = self.index.tz_convert("UTC")
        self._reject(utc != utc.floor("min"), "a time is not a whole minute", remedy)
        if (step := np.diff(self.times).min() // MINUTE) > 1:
            raise self._fault(f"they are not M1: the nearest are {step} minutes apart.", remedy)

    def _read_columns(self, frame: pd.DataFrame) -> dict[str, Floats]:
        if "volume" not in frame.columns:
            # As MetaTrader's package names it.
            frame = frame.rename(columns={"tick_volume": "volume"})
        names, known = [*frame.columns], (*PRICES, *_OPTIONAL)
        if cased := [n for n in names if n not in known and str(n).lower() in known]:
            raise self._fault(
                f"column names are in lower case, but it has {', '.join(cased)}.",
                "Rename them: candles.rename(columns=str.lower).",
            )
        if missing := [name for name in PRICES if name not in names]:
            raise self._fault(
                f"it has no column {', '.join(missing)}.",
                f"Its columns are {', '.join(map(str, names[:20])) or 'none'}.",
            )
        if repeated := [name for name in known if names.count(name) > 1]:
            raise self._fault(f"it has more than one column {repeated[0]}.", "Keep one.")
        return {name: self._numbers(frame[name]) for name in known if name in names}

    def _numbers(self, column: pd.Series) -> Floats:
        if column.dtype == np.float32:
            # As text, a 32-bit number is the shortest decimal that it stands for.
            column = column.astype(str)
        numbers: Floats = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        remedy = "Leave out the minutes that have no candle, as candles.dropna() does."
        self._reject(~np.isfinite(numbers), f"{column.name} is NaN or not a number", remedy)
        return numbers

    def _check_values(self) -> None:
        columns, remedy = self._columns, "Mend those candles, or leave them out."
        opens, highs, lows, closes = (columns[name] for name in PRICES)
        # Arithmetic on floats may leave two equal prices a hair apart.
        hair = np.abs(highs) * 1e-12
        low_wrong = lows > np.minimum(opens, closes) + hair
        high_wrong = highs < np.maximum(opens, closes) - hair
        self._reject(low_wrong | high_wrong, "open or close is outside low and high", remedy)
        self._reject(lows <= 0, "a price is not above 0", remedy)
        for name in _OPTIONAL:
            if name in columns:
                self._reject(columns[name] < 0, f"{name} is negative", remedy)
        if (spreads := columns.get("spread")) is not None:
            self._reject(
                (spreads != np.rint(spreads)) | (spreads > _MOST_POINTS),
                "spread is not a whole number of points",
                "A point is the last digit: at 5 digits, a spread of 0.00012 is 12.",
            )

    def _finer_than(self, digits: int) -> Flags:
        finer = np.zeros(len(self.times), bool)
        for name in PRICES:
            points = self._columns[name] * 10.0**digits
            finer |= np.abs(points - np.rint(points)) > _NOISE
        return finer

    def _reject(self, rows: Flags, what: str, remedy: str) -> None:
        if count := int(rows.sum()):
            more = f", and in {count - 1:,} more" if count > 1 else ""
            raise self._fault(f"{what} in the row of {self.index[rows.argmax()]}{more}.", remedy)

    def _fault(self, message: str, remedy: str) -> RefusedError:
        return refusal("invalid_candles", f"{self._name}: {message}", remedy)
