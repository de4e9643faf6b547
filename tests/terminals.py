"""Setting up the stand-in for MetaTrader 5."""

import importlib
import json
from pathlib import Path

import numpy as np

from cortiq.market.clock import clock
from cortiq.market.timeframes import aggregate

RATE = [("time", "i8"), *((name, "f8") for name in ("open", "high", "low", "close"))]
RATE += [("tick_volume", "u8"), ("spread", "i4"), ("real_volume", "u8")]


def _rates(bars):
    rates = np.zeros(len(bars), RATE)
    rates["time"], rates["tick_volume"] = clock("NY+7").walls(bars.time), bars.volume
    rates["spread"] = bars.spread
    for name in ("open", "high", "low", "close"):
        rates[name] = getattr(bars, name) / 1e5
    return rates


def install_terminal(monkeypatch, folder, bars, max_bars=10**6, **changes):
    np.savez(
        folder / "terminal.npz",
        rates=_rates(bars),
        max_bars=max_bars,
        changes=json.dumps(changes),
        **{name: _rates(aggregate(bars, name, clock("NY+7"))[0]) for name in ("H1", "D1")},
    )
    monkeypatch.setenv("STAND_IN_TERMINAL", str(folder / "terminal.npz"))
    monkeypatch.syspath_prepend(Path(__file__).parent / "services" / "data" / "stand_in")
    monkeypatch.setattr("services.data.terminal.connection.SETTLE_SECONDS", 0)
    importlib.invalidate_caches()
