"""M1 candles from bid and ask ticks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cortiq.market.candles import Floats, Ints
from cortiq.market.clock import MINUTE

Rows = dict[str, NDArray[Any]]


class TickFolder:
    """Folds blocks of ticks into pieces of candles, which `join_pieces` makes whole.

    A minute can only be finished once the clock is known, since an hour may be repeated.
    """

    def __init__(self) -> None:
        self._last = {"bid": np.nan, "ask": np.nan}

    def fold(self, ticks: Rows) -> Rows:
        bid = self._filled_forward("bid", ticks["bid"])
        ask = self._filled_forward("ask", ticks["ask"])
        quoted = ~np.isnan(bid)
        bid, ask, millis = bid[quoted], ask[quoted], ticks["millis"][quoted]
        minutes = millis // (MINUTE * 1000) * MINUTE
        starts = np.flatnonzero(
            (np.diff(minutes, prepend=0) != 0) | (np.diff(millis, prepend=0) < 0)
        )
        lasts = _lasts(starts, len(bid))
        return {
            "time": minutes[starts],
            "line": ticks["line"][quoted][starts],
            "zoned": ticks["zoned"][quoted][starts],
            "opened": millis[starts] % (MINUTE * 1000),
            "closed": millis[lasts] % (MINUTE * 1000),
            "open": bid[starts],
            "high": np.maximum.reduceat(bid, starts),
            "low": np.minimum.reduceat(bid, starts),
            "close": bid[lasts],
            "volume": (lasts - starts + 1).astype(np.float64),
            "spread": np.add.reduceat(np.nan_to_num(ask - bid).clip(0), starts),
        }

    def _filled_forward(self, side: str, prices: Floats) -> Floats:
        """MetaTrader leaves a side empty when it has not moved."""
        prices = np.concatenate(([self._last[side]], prices))
        prices = prices[
            np.maximum.accumulate(np.where(np.isnan(prices), 0, np.arange(len(prices))))
        ]
        self._last[side] = prices[-1]
        return prices[1:]


def join_pieces(pieces: Rows) -> Rows:
    """Bid candles with the count of ticks as volume, and their mean spread as a price."""
    by_open = np.lexsort((pieces["opened"], pieces["time"]))
    by_close = np.lexsort((pieces["closed"], pieces["time"]))
    starts = np.flatnonzero(np.diff(pieces["time"][by_open], prepend=0))
    volume = np.add.reduceat(pieces["volume"][by_open], starts)
    return {name: pieces[name][by_open[starts]] for name in ("time", "line", "open")} | {
        "high": np.maximum.reduceat(pieces["high"][by_open], starts),
        "low": np.minimum.reduceat(pieces["low"][by_open], starts),
        "close": pieces["close"][by_close[_lasts(starts, len(by_close))]],
        "volume": volume,
        "spread": np.add.reduceat(pieces["spread"][by_open], starts) / volume,
    }


def _lasts(starts: Ints, count: int) -> Ints:
    lasts: Ints = np.append(starts, count)[1:] - 1
    return lasts
