"""Fields that a model made up. Commentary can be ignored; part of an order cannot."""

import re
from typing import Any

_COMMENTARY = {
    *("analysis", "bias", "comment", "comments", "confidence", "description", "explanation"),
    *("justification", "note", "rationale", "reason", "reasoning", "reasons", "regime"),
    *("sentiment", "summary", "thinking", "thought", "thoughts", "trend"),
}
_ORDER_WORDS = {
    *("action", "actions", "amount", "break", "breakeven", "buy", "cancel", "close", "command"),
    *("contracts", "decision", "direction", "entries", "entry", "exit", "expiration", "expires"),
    *("expiry", "fraction", "limit", "lot", "lots", "lotsize", "oco", "order", "orders"),
    *("partial", "percent", "pips", "position", "positions", "price", "qty", "quantity", "risk"),
    *("sell", "shares", "side", "signal", "size", "sl", "stop", "stoploss", "take", "takeprofit"),
    *("target", "targets", "ticket", "tp", "trade", "trades", "trail", "trailing", "trigger"),
    *("type", "units", "volume"),
}
_ORDER_VALUES = {"BUY", "SELL", "LONG", "SHORT", "CLOSE", "MOVE_SL", "MOVE_TP", "CANCEL"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def may_carry_an_order(name: str, value: Any) -> bool:
    """Going by the words in its name, such as `take_profit` or `stopLoss`, or by its value."""
    words = [word.lower() for word in _WORD.findall(name)]
    if not value or (words and words[-1] in _COMMENTARY):
        return False
    return not _ORDER_WORDS.isdisjoint(words) or _holds_an_order(value)


def _holds_an_order(value: Any) -> bool:
    if isinstance(value, dict):
        return any(may_carry_an_order(name, inner) for name, inner in value.items())
    if isinstance(value, list):
        return any(map(_holds_an_order, value))
    return isinstance(value, str) and value.strip().upper() in _ORDER_VALUES
