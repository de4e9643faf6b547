"""A symbol's spec and the account's terms, from what the terminal itself would book."""

import time
from typing import Any

import numpy as np

from cortiq.market.clock import DAY, WEEKDAYS
from cortiq.market.presets import find_preset, with_digits
from cortiq.market.symbol import SwapMode, SymbolSpec
from services.data.broker_account import BrokerAccount
from services.data.terminal.connection import Terminal

_MARGIN_CURRENCY_SWAP, _NO_TRIPLE_DAY = 3, 7
# Modes 7 and 8 reopen the position some points away, which costs those points.
_SWAP_MODES: dict[int, SwapMode] = {
    0: "off",
    2: "base_currency",
    4: "account_currency",
    5: "percent_of_price",
    6: "percent_of_open",
    9: "profit_currency",
}
_STOP_OUT_IN_PERCENT = 0
_TRADES, _ENTRY = (0, 1), 0
_ENOUGH_TICKS = 100
# The terminal rounds to cents, so a smaller profit would tell too little.
_ENOUGH_PROFIT = 50


def read_spec(terminal: Terminal, name: str) -> SymbolSpec:
    info, last_day = terminal.quoted_info(name), terminal.last_bars(name, 1440)
    price = info.bid or (float(last_day["close"][-1]) if len(last_day) else 0)
    tick_size = info.trade_tick_size or info.point
    lots = min(max(1.0, info.volume_min), info.volume_max)
    tick_value = _tick_value(terminal, info, lots, price, tick_size)
    margin = terminal.margin(name, lots, price)
    swap_mode = _SWAP_MODES.get(info.swap_mode, "points")
    if info.swap_mode == _MARGIN_CURRENCY_SWAP:
        in_profit = info.currency_margin == info.currency_profit
        swap_mode = "profit_currency" if in_profit else "base_currency"
    every_night = info.swap_rollover3days >= _NO_TRIPLE_DAY
    fields = {
        "digits": info.digits,
        "tick_size": tick_size,
        "tick_value": tick_value,
        "tick_value_currency": terminal.account.currency,
        "contract_size": info.trade_contract_size,
        "volume_min": info.volume_min,
        "volume_step": info.volume_step,
        "volume_max": info.volume_max,
        # Brokers give an index its profit currency as its base.
        "currency_base": info.currency_base if info.currency_base != info.currency_profit else None,
        "currency_profit": info.currency_profit,
        "spread": _typical_spread(terminal, info, last_day),
        "stops_level": info.trade_stops_level,
        "leverage": _leverage(terminal, lots * price / tick_size * tick_value, margin),
        "swap_mode": swap_mode,
        "swap_long": info.swap_long,
        "swap_short": info.swap_short,
        # The terminal counts from Sunday.
        "swap_triple_day": None if every_night else WEEKDAYS[info.swap_rollover3days - 1],
        "swap_every_night": every_night,
    }
    given = {key: value for key, value in fields.items() if value != ""}
    return SymbolSpec.parse(given, f"The terminal's spec of {name}")


def read_account(terminal: Terminal, name: str) -> BrokerAccount:
    account = terminal.account
    in_percent = account.margin_so_mode == _STOP_OUT_IN_PERCENT
    return BrokerAccount(
        server=terminal.server,
        currency=account.currency,
        leverage=max(account.leverage, 1),
        stop_out_pct=min(account.margin_so_so, 100) if in_percent else None,
        commission_per_lot=_commission(terminal, name),
    )


def _tick_value(terminal: Terminal, info: Any, lots: float, price: float, tick: float) -> float:
    """The stated tick value can be ten times too small, so the profit of a move is asked for."""
    value = 0.0
    for ticks in (10, 100, 1000, 10_000, 100_000):
        profit = terminal.profit(info.name, lots, price, round(price + ticks * tick, info.digits))
        value = profit / ticks / lots
        if profit >= _ENOUGH_PROFIT:
            break
    if value > 0:
        return float(f"{value:.6g}")
    in_account_currency = info.currency_profit == terminal.account.currency
    return float(info.trade_contract_size * tick if in_account_currency else info.trade_tick_value)


def _leverage(terminal: Terminal, worth: float, margin: float) -> float | None:
    """What a position is worth for its margin, both in the account's currency."""
    of_account: float = terminal.account.leverage
    # The two figures are converted at slightly different prices.
    if margin <= 0 or abs(worth / margin - of_account) < 0.02 * of_account:
        return of_account or None
    return float(f"{worth / margin:.3g}")


def _typical_spread(terminal: Terminal, info: Any, last_day: Any) -> int:
    """Of the last day of trading, since the spread of the moment may be the weekend's."""
    minima = 0
    if len(last_day):
        minima = max(int(np.median(last_day["spread"])), 0)
        spreads = terminal.tick_spreads(info.name, *last_day["time"][[0, -1]].tolist())
        if len(spreads) >= _ENOUGH_TICKS:
            return max(round(float(np.median(spreads)) / info.point), minima)
    # A bar holds only its minute's narrowest spread.
    preset = find_preset(info.name)
    return max(minima, with_digits(preset.spec, info.digits).spread if preset else 0)


def _commission(terminal: Terminal, name: str) -> float | None:
    now = int(time.time())
    deals = terminal.deals(now - 365 * DAY, now + DAY)
    deals = [deal for deal in deals if deal.symbol == name and deal.type in _TRADES]
    # Some brokers charge both sides on entry, so only whole round trips tell.
    opened = {deal.position_id for deal in deals if deal.entry == _ENTRY}
    closed = opened & {deal.position_id for deal in deals if deal.entry != _ENTRY}
    deals = [deal for deal in deals if deal.position_id in closed] or deals
    lots = sum(deal.volume for deal in deals)
    paid = -sum(deal.commission + deal.fee for deal in deals)
    return float(f"{max(paid, 0) / lots:.4g}") if lots else None
