"""The money of the second engine, in exact fractions. It imports nothing of Cortiq."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cache
from zoneinfo import ZoneInfo

NEW_YORK = ZoneInfo("America/New_York")
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


@cache
def exact(number):
    return Fraction(str(number))


def cents(money):
    """Halves round away from zero."""
    return int(math.copysign(math.floor(abs(money) * 100 + Fraction(1, 2)), money))


def broker_time(time):
    return datetime.fromtimestamp(time, NEW_YORK).replace(tzinfo=None) + timedelta(hours=7)


def period(kind, time):
    day = broker_time(time).date()
    return day if kind == "day" else day - timedelta(days=(day.weekday() + 1) % 7)


@dataclass(eq=False)
class Order:
    """Pending until it has an `opened` time. Prices are in points, and `side` is 1 or -1."""

    ticket: int
    side: int
    kind: str
    price: int
    sl: int | None
    tp: int | None
    lots: Fraction
    expires: float = math.inf
    opened: int | None = None
    swap_per_lot: Fraction = Fraction(0)
    commission_per_lot: Fraction = Fraction(0)
    margin_per_lot: Fraction = Fraction(0)
    break_even_at_r: Fraction | None = None
    trail: int | None = None
    # Each is a price and a fraction of `first_lots`.
    targets: list = field(default_factory=list)
    exit_when: list = field(default_factory=list)
    oco: str | None = None
    first_lots: Fraction | None = None
    one_r: int | None = None
    best: int | None = None
    # Another of its group was reached in the same range.
    unsure: bool = False


class Contract:
    """What one symbol's moves, margin, commission and swap come to."""

    def __init__(self, symbol, session):
        self.symbol, self.costs, self.terms = symbol, session["costs"], session["account"]
        self.point = Fraction(1, 10 ** symbol["digits"])

    def worth(self, points, price):
        """What a move is worth on one lot, in the account's currency, converted at `price`."""
        symbol = self.symbol
        if symbol["currency_base"] == self.terms["currency"]:
            return points * exact(symbol["contract_size"]) / price
        return points * self.point / exact(symbol["tick_size"]) * exact(symbol["tick_value"])

    def margin_per_lot(self, price):
        leverage = self.symbol["leverage"] or self.terms["leverage"]
        return self.worth(price, price) / (1 if self.terms["kind"] == "cash" else exact(leverage))

    def commission(self, lots, price):
        costs, value = self.costs, self.worth(price, price) * lots
        fee = exact(costs["commission_per_lot"]) * lots
        fee += exact(costs["commission_per_share"]) * lots * exact(self.symbol["contract_size"])
        fee += exact(costs["commission_bps"]) * value / 10_000
        fee = max(fee, exact(costs["commission_min"]))
        if costs["commission_max_pct"]:
            fee = min(fee, exact(costs["commission_max_pct"]) * value / 100)
        return fee

    def nights(self, before, now):
        """The rollovers after one time and up to another."""
        day, count = period("day", before), 0
        while day < period("day", now):
            if day.weekday() < 5:
                count += 3 if DAYS[day.weekday()] == self.symbol["swap_triple_day"] else 1
            day += timedelta(days=1)
        return count

    def swap_per_night(self, order, price):
        rate = exact(self.symbol["swap_long" if order.side > 0 else "swap_short"])
        mode = self.symbol["swap_mode"] if self.costs["swap"] else "off"
        return {
            "off": 0,
            "points": self.worth(rate, price),
            "account_currency": rate,
            "percent_of_price": self.worth(price, price) * rate / 100 / 360,
            "percent_of_open": self.worth(order.price, price) * rate / 100 / 360,
        }[mode]

    def floating(self, order, price):
        gross = self.worth(order.side * (price - order.price), price)
        return (gross + order.swap_per_lot - order.commission_per_lot) * order.lots


class Account:
    """The balance and the limits, which all symbols share."""

    def __init__(self, session, capital):
        self.risk, self.balance = session["risk"], exact(capital)
        self.trades = []
        self.periods = {}
        self.halted = set()
        self.streak = self.entries_today = 0

    def start_periods(self, time):
        for kind in ("day", "week"):
            if self.periods.get(kind, (None,))[0] != period(kind, time):
                self.periods[kind] = (period(kind, time), self.balance)
                self.halted.discard(kind)
                if kind == "day":
                    self.streak = self.entries_today = 0

    def book(self, contract, order, lots, price, time, reason):
        gross = cents(contract.worth(order.side * (price - order.price), price) * lots)
        commission = -cents(order.commission_per_lot * lots + contract.commission(lots, price))
        swap = cents(order.swap_per_lot * lots)
        net = gross + commission + swap
        self.balance += Fraction(net, 100)
        self.streak = self.streak + 1 if net < 0 else 0
        self.trades.append(
            {
                "side": "BUY" if order.side > 0 else "SELL",
                "lots": float(lots),
                "open_time": order.opened,
                "open_price": order.price,
                "close_time": time,
                "close_price": price,
                "exit_reason": reason,
                "gross": gross,
                "commission": commission,
                "swap": swap,
            }
        )
        self._check_limits()
        return Fraction(net, 100)

    def _check_limits(self):
        for kind, word in (("day", "daily"), ("week", "weekly")):
            began = self.periods[kind][1]
            loss = self.risk[f"max_{word}_loss_pct"]
            target = self.risk[f"{word}_profit_target_pct"]
            if loss and began - self.balance >= began * exact(loss) / 100:
                self.halted.add(kind)
            if target and self.balance - began >= began * exact(target) / 100:
                self.halted.add(kind)
        if self.risk["max_losing_streak"] and self.streak >= self.risk["max_losing_streak"]:
            self.halted.add("day")
