"""A trader made of fixed rules, not an AI. It reads the same prompt as a model, ignores the
playbooks, and answers in the same JSON.

On the smallest timeframe it buys a close above the 12 candles before it, and sells a close below
them. The SL is two average candle ranges away and the TP twice as far. At 1 R the SL moves to
the entry. It holds one position at a time, and opens none in the last 30 minutes of the day.
Asked for a score, it gives the size of the break in average candle ranges, up to 1.

Where it is shown its range, as Donchian(13), it sleeps until a candle reaches an edge of it, and
leaves the SL to the broker. Elsewhere it looks at every close, as an eager model does.
"""

import json
import re
from typing import Any

from cortiq.prompt.request import Request
from cortiq.session.data_package import DataPackage

RANGE_CANDLES = 12
STOP_IN_RANGES = 2
STOP_IN_SPREADS = 3
REWARD_TO_RISK = 2
LAST_ENTRY_MINUTES = 30
CHANNEL = f"Donchian({RANGE_CANDLES + 1})"

_PRICE = r"(-?[\d.]+)"
_ROW = re.compile(r"^(?:\d\d:\d\d|\w{3}(?: \d{4}-\S+)?) \d+ (\d+) (\d+) (\d+)", re.M)
_POSITION = re.compile(
    rf"^Position ticket (\d+): (BUY|SELL).*? at {_PRICE}, SL (\S+), "
    r".*now \S+ points(?: \((\S+)R\))?",
    re.M,
)


def sleeps_with(package: DataPackage) -> bool:
    """Whether it is shown its range. If not, it asks at every close."""
    smallest = (each for each in package.timeframes if each.timeframe == package.smallest)
    return CHANNEL in next(smallest).indicators


def answer(request: Request) -> str:
    # User text may imitate a heading, but the true ones come last.
    market, _, now = request.user.rpartition("# Now\n")
    quote = re.search(rf"^Bid {_PRICE}, ask {_PRICE}", now, re.M)
    tables = _tables(market)
    if not (quote and tables):
        return _reply("There are no candles to read.", [], {})
    timeframe, table = tables[-1]
    sleeps, next_close = f"\n{CHANNEL} upper: " in table, {"candleClose": timeframe}
    in_trade = {"onTradeEvent": True} if sleeps else next_close
    channel = f"{timeframe} {CHANNEL}"
    edges = [f"{timeframe} high >= {channel} upper", f"{timeframe} low <= {channel} lower"]
    flat = {"when": edges} if sleeps else next_close
    if held := _POSITION.search(now):
        return _reply(*_manage(held), in_trade)
    minutes_left = re.search(r"^Minutes of trading left: (\d+)", now, re.M)
    if "\nPending ticket" in now:
        return _reply("An order is already waiting.", [], in_trade)
    if minutes_left and int(minutes_left[1]) <= LAST_ENTRY_MINUTES:
        return _reply("It is too late in the day for a new trade.", [], flat)
    if "(trade event)" in now and f"\n{timeframe} " in market.partition("# Unfinished")[2]:
        return _reply("The trade is over, and the next needs a new close.", [], flat)
    rationale, orders = _enter(table, quote[1], quote[2], request.system)
    if sleeps:
        orders = [order | {"breakEvenAtR": 1} for order in orders]
    return _reply(rationale, orders, in_trade if orders else flat)


def _manage(held: re.Match[str]) -> tuple[str, list[dict[str, Any]]]:
    ticket, side, entry, sl, in_r = held.groups()
    exposed = sl == "none" or (float(sl) - float(entry)) * (1 if side == "BUY" else -1) < 0
    if exposed and in_r and float(in_r) >= 1:
        move = {"type": "MOVE_SL", "ticket": int(ticket), "sl": float(entry)}
        return "The trade has made 1 R, so the stop moves to the entry.", [move]
    return "The open trade runs to its stop or its target.", []


def _enter(
    table: str, bid_text: str, ask_text: str, system: str
) -> tuple[str, list[dict[str, Any]]]:
    scale = 10 ** len(bid_text.partition(".")[2])
    rows = _ROW.findall(table)
    if len(rows) <= RANGE_CANDLES:
        return f"Fewer than {RANGE_CANDLES + 1} candles are known, too few for a range.", []
    # Whole points, so that shifting every price shifts the decision and nothing else.
    *earlier, (_, _, close) = ([*map(int, row)] for row in rows[-RANGE_CANDLES - 1 :])
    bid, ask = round(float(bid_text) * scale), round(float(ask_text) * scale)
    side = (close > max(high for high, _, _ in earlier)) - (
        close < min(low for _, low, _ in earlier)
    )
    if not side:
        return f"The last close is inside the range of the {RANGE_CANDLES} candles before it.", []
    if side < 0 and "No short selling." in system:
        return "The close is below the range, but this account cannot sell short.", []
    ranges = sum(high - low for high, low, _ in earlier)
    risk = max(STOP_IN_RANGES * ranges // RANGE_CANDLES, STOP_IN_SPREADS * (ask - bid), 1)
    entry = ask if side > 0 else bid
    order = {
        "type": "BUY" if side > 0 else "SELL",
        "entry": "MARKET",
        "sl": (entry - side * risk) / scale,
        "tp": (entry + side * risk * REWARD_TO_RISK) / scale,
    }
    if "score rates the setup" in system:
        beyond = side * close - max(side * price for row in earlier for price in row[:2])
        order["score"] = round(min(beyond * RANGE_CANDLES / max(ranges, 1), 1), 2)
    place = "above" if side > 0 else "below"
    return f"The last close broke {place} the range of the {RANGE_CANDLES} candles before it.", [
        order
    ]


def _reply(rationale: str, actions: list[dict[str, Any]], trigger: dict[str, Any]) -> str:
    return json.dumps({"rationale": rationale, "actions": actions, "nextTrigger": trigger})


def describe(request: Request) -> str:
    """In place of a model's context: the range of the smallest timeframe's candles."""
    name, table = _tables(request.user)[-1]
    last = request.user.rpartition("Last price ")[2]
    digits = len(last.partition(".")[2])
    rows = [[int(cell) / 10**digits for cell in row] for row in _ROW.findall(table)]
    text = f"Written by fixed rules, not an AI. The last price is {last}."
    if not rows:
        return text
    low, high = min(row[1] for row in rows), max(row[0] for row in rows)
    return f"{text} The latest {name} candles ran from {low:.{digits}f} to {high:.{digits}f}."


def _tables(market: str) -> list[tuple[str, str]]:
    tables = re.findall(r"^# (\w+) candles\n((?:.+\n)*)", market, re.M)
    return [table for table in tables if table[0] != "Unfinished"]
