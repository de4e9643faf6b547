"""From points to money: profit, commission, swap and margin, in the account's currency."""

import math
from typing import Any

import numpy as np

from cortiq.market.candles import Candles, Floats, Ints
from cortiq.market.clock import WEEKDAYS, weekday
from cortiq.market.spreads import rollover_days, widen_around_rollovers
from cortiq.market.symbol import EPSILON, SymbolSpec
from cortiq.session.money import Costs
from cortiq.session.scenario import Scenario
from cortiq.trading.orders import LONG, Order
from cortiq.trading.positions import Position


def cents(money: float) -> int:
    """Halves round away from zero."""
    return int(money * 100 + (0.5 + EPSILON if money > 0 else -0.5 - EPSILON))


def spreads(bars: Candles, spec: SymbolSpec, costs: Costs) -> Ints:
    if costs.spread == "none":
        return np.full(len(bars), costs.extra_spread_points)
    least = spec.spread if costs.spread == "typical" else 0
    spread: Ints = np.maximum(bars.spread, least, dtype=np.int64)
    if costs.spread == "typical":
        widen_around_rollovers(spread, bars, spec)
    if costs.extra_spread_points:
        spread += costs.extra_spread_points
    return spread


def rollovers(start: int, end: int, spec: SymbolSpec) -> list[tuple[int, int]]:
    """Each rollover's time, and the nights that it charges."""
    if spec.swap_mode == "off" or not (spec.swap_long or spec.swap_short):
        return []
    days, times = rollover_days(start, end)
    if spec.swap_every_night:
        return [(time, 1) for time in times.tolist()]
    return [
        (time, 3 if WEEKDAYS[weekday(day)] == spec.swap_triple_day else 1)
        for day, time in zip(days.tolist(), times.tolist(), strict=True)
        if weekday(day) < 5
    ]


class Pricing:
    """Turns points and lot steps into the account's currency, at each bar's exchange rate."""

    def __init__(self, scenario: Scenario) -> None:
        spec, account = scenario.spec, scenario.session.account
        self._spec, self._costs = spec, scenario.session.costs
        self.leverage = 1.0 if account.kind == "cash" else spec.leverage or account.leverage
        self._in_profit_currency = spec.contract_size * spec.volume_step / spec.scale
        self._stored = spec.tick_value * spec.volume_step / spec.tick
        self._at_exit = spec.currency_profit != account.currency == spec.currency_base
        if (
            spec.currency_profit
            == account.currency
            != (spec.tick_value_currency or account.currency)
        ):
            self._stored = self._in_profit_currency
        self._by_bar: Floats | None = None
        if scenario.rates is not None:
            # Runs from before reference rates were frozen fall back on the tick value.
            self._by_bar = np.nan_to_num(
                scenario.rates * self._in_profit_currency, nan=self._stored
            )
        # The value of a point, where no exchange rate moves it.
        self.fixed_value = None if self._at_exit or self._by_bar is not None else self._stored
        self._highest = self._stored if self._by_bar is None else float(self._by_bar.max(initial=0))
        costs = self._costs
        self._slippage = costs.slippage_points
        per_lot = costs.commission_per_lot + costs.commission_per_share * spec.contract_size
        self._commission_per_step = per_lot * spec.volume_step
        self._least_commission = costs.commission_min
        self._commission_by_value = bool(costs.commission_bps or costs.commission_max_pct)
        self.has_commission = bool(per_lot or costs.commission_min or costs.commission_bps)

    def point_value(self, bar: Any, price: Any) -> Any:
        """What a point on one lot step is worth at a price; also for a slice of bars."""
        if self._at_exit:
            return self._in_profit_currency * self._spec.scale / price
        if self._by_bar is None:
            return self._stored
        return self._by_bar[bar] if isinstance(bar, slice) else self._by_bar.item(bar)

    def most_at_risk(self, position: Position, sl: int) -> float:
        """The most that a position can be losing, on any bar, while its SL stands."""
        value: float = self.point_value(0, sl) if self._at_exit else self._highest
        points = position.side * (position.price - sl)
        return points * position.steps * value if points > 0 else 0

    def profit(self, position: Order | Position, steps: int, bar: int, price: int) -> float:
        value: float = self.fixed_value or self.point_value(bar, price)
        return position.side * (price - position.price) * steps * value

    def loss_at_sl(self, of: Order | Position, bar: int, sl: int | None, steps: int) -> float:
        """With the exit's slippage and both commissions."""
        if sl is None:
            return math.inf
        price = sl - of.side * self._slippage
        loss = -self.profit(of, steps, bar, price)
        if self.has_commission:
            loss -= self.commission(steps, bar, of.price) + self.commission(steps, bar, price)
        return loss

    def worth(self, steps: int, bar: int, price: int) -> float:
        value: float = self.point_value(bar, price)
        return steps * price * value

    def margin(self, steps: int, bar: int, price: int) -> float:
        value: float = self.fixed_value or self.point_value(bar, price)
        return steps * price * value / self.leverage

    def commission(self, steps: int, bar: int, price: int) -> float:
        """For one order; negative."""
        fee = self._commission_per_step * steps
        if not self._commission_by_value:
            return -fee if fee > self._least_commission else -self._least_commission
        costs = self._costs
        worth = self.worth(steps, bar, price)
        fee = max(fee + worth * costs.commission_bps / 10_000, costs.commission_min)
        return (
            -min(fee, worth * costs.commission_max_pct / 100) if costs.commission_max_pct else -fee
        )

    def swap(self, position: Position, bar: int, price: int) -> float:
        """For one night."""
        spec = self._spec
        rate = spec.swap_long if position.side == LONG else spec.swap_short
        if spec.swap_mode == "account_currency":
            return rate * spec.lots(position.steps)
        points = {
            "points": rate,
            "profit_currency": rate * spec.scale / spec.contract_size,
            "base_currency": rate * price / spec.contract_size,
            "percent_of_price": rate / 100 / 360 * price,
            "percent_of_open": rate / 100 / 360 * position.price,
        }[spec.swap_mode]
        value: float = self.point_value(bar, price)
        return points * position.steps * value
