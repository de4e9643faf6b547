"""A stand-in for the MetaTrader5 package, with the habits that are reported of the real one.

Its history is in the file that STAND_IN_TERMINAL names, with times on the broker's clock.
That file also holds what a test changes in its symbol, its account and its other answers.
"""

import json
import os
from collections import Counter, namedtuple

import numpy as np

_state = np.load(os.environ["STAND_IN_TERMINAL"])
_max_bars = int(_state["max_bars"])
# The last bar is still forming.
_RATES = _state["rates"][-_max_bars:]
_QUARTERS = _state["rates"][_state["rates"]["time"] % 900 == 0]
_BY_TIMEFRAME = {1: _RATES, 15: _QUARTERS, 16385: _state["H1"], 16408: _state["D1"]}
_changes = json.loads(str(_state["changes"]))
_error, _selected, _asked = (1, "Success"), set(), Counter()

_SYMBOL = {
    "name": "EURUSD.m",
    "digits": 5,
    "point": 1e-5,
    "bid": 1.1,
    "trade_tick_size": 1e-5,
    "trade_tick_value": 0.9,
    "trade_contract_size": 100_000.0,
    "volume_min": 0.01,
    "volume_step": 0.01,
    "volume_max": 50.0,
    "trade_stops_level": 12,
    "swap_mode": 1,
    "swap_long": -7.0,
    "swap_short": 2.5,
    "swap_rollover3days": 3,
    "currency_base": "EUR",
    "currency_profit": "USD",
    "currency_margin": "EUR",
    "chart_mode": 0,
} | _changes.get("symbol", {})
_ACCOUNT = {"server": "Stand-in", "currency": "EUR", "leverage": 30}
_ACCOUNT |= {"margin_so_mode": 0, "margin_so_so": 20.0} | _changes.get("account", {})
# What one unit of the profit currency is worth in the account's.
_RATE = _changes.get("rate", 0.9)


def _record(**fields):
    return namedtuple("Record", fields)(**fields)


def _answer(result, code=1, text="Success"):
    global _error
    _error = code, text
    return result


def initialize(path=None, /):
    return _answer(False, -6, "Authorization failed") if path == "locked" else _answer(True)


def shutdown():
    pass


def last_error():
    return _error


def terminal_info():
    return _answer(_record(maxbars=_max_bars, connected=_changes.get("connected", True)))


def account_info():
    return _answer(_record(**_ACCOUNT))


def symbols_get():
    return _answer((_record(**_SYMBOL),))


def symbol_select(name, enable, /):
    _selected.add(name)
    return _answer(name == _SYMBOL["name"])


def symbol_info(name, /):
    return _answer(_record(**_SYMBOL)) if name in _selected else _answer(None, -4, "Not found")


def order_calc_profit(action, name, lots, opened, closed, /):
    if not _changes.get("calculates", True):
        return _answer(None, -1, "Failed")
    return _answer(round((closed - opened) * lots * _SYMBOL["trade_contract_size"] * _RATE, 2))


def order_calc_margin(action, name, lots, price, /):
    if not _changes.get("calculates", True):
        return _answer(None, -1, "Failed")
    worth = price * lots * _SYMBOL["trade_contract_size"] * _RATE
    return _answer(round(worth / _changes.get("leverage", _ACCOUNT["leverage"]), 2))


def history_deals_get(start, end, /):
    usual = {"symbol": _SYMBOL["name"], "type": 0, "fee": 0.0}
    return _answer(tuple(_record(**usual | deal) for deal in _changes.get("deals", ())))


def copy_ticks_range(name, start, end, flags, /):
    spreads = np.array(_changes.get("tick_spreads", [])) * _SYMBOL["point"]
    ticks = np.zeros(len(spreads), [("time", "i8"), ("bid", "f8"), ("ask", "f8")])
    ticks["time"], ticks["bid"], ticks["ask"] = start, _SYMBOL["bid"], _SYMBOL["bid"] + spreads
    return _answer(ticks)


def copy_rates_from_pos(name, timeframe, first, count, /):
    if count > _max_bars:
        return _answer(None, -2, "Invalid params")
    newest_first = _BY_TIMEFRAME[timeframe][::-1]
    return _answer(newest_first[first : first + count][::-1])


def copy_rates_range(name, timeframe, start, end, /):
    assert type(start) is type(end) is int, "A datetime would be read in the computer's zone."
    rates = _BY_TIMEFRAME[timeframe]
    if timeframe == 1 and (end - start) // 60 > _max_bars:
        return _answer(None, -2, "Invalid params")
    if end < rates["time"][0]:
        return _answer(rates[:1])
    found = rates[(rates["time"] >= start) & (rates["time"] <= end)]
    _asked[start, end] += 1
    if _asked[start, end] == 1:
        return _answer(None, -4, "No history")
    return _answer(found[len(found) // 2 :] if _asked[start, end] == 2 else found)
