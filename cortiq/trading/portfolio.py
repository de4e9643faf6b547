"""The account: its positions, pending orders and balance, and the record of all they did."""

from cortiq.session.scenario import Scenario
from cortiq.trading.costs import Pricing, cents
from cortiq.trading.positions import LONG, Event, EventKind, ExitReason, Exposure, Order, Trade
from cortiq.trading.risk import RiskLimits

NO_MARGIN = "[Risk] There is not enough free margin."


class Portfolio:
    def __init__(self, scenario: Scenario) -> None:
        session = scenario.session
        self.pricing = Pricing(scenario)
        self.risk = RiskLimits(session.risk, scenario.spec, session.broker)
        self.balance = cents(scenario.capital)
        self.positions: list[Order] = []
        self.pending: list[Order] = []
        self.trades: list[Trade] = []
        self.events: list[Event] = []
        # The number of the latest cycle, from 1, which events are filed under.
        self.cycle = 0
        self._time = scenario.bars.time.data

    def cash(self) -> float:
        """The balance, with what open positions have paid so far."""
        cash = self.balance / 100
        for position in self.positions:
            cash += position.commission + position.swap
        return cash

    def floating(self, position: Order, bar: int, bid: int, ask: int) -> float:
        price = bid if position.side == LONG else ask
        return self.pricing.profit(position, position.steps, bar, price)

    def equity(self, bar: int, bid: int, ask: int) -> float:
        return self.cash() + sum(self.floating(p, bar, bid, ask) for p in self.positions)

    def margin(self) -> float:
        return sum([position.margin for position in self.positions])

    def exposure(self, bar: int) -> Exposure:
        long_steps = long_cost = short_steps = short_cost = 0
        for position in self.positions:
            if position.side == LONG:
                long_steps += position.steps
                long_cost += position.steps * position.price
            else:
                short_steps += position.steps
                short_cost += position.steps * position.price
        return Exposure(bar, self.cash(), long_steps, long_cost, short_steps, short_cost)

    def reserve_margin(self, order: Order, bar: int, price: int, bid: int, ask: int) -> bool:
        """Work out an order's margin at a price, and say whether that much is free."""
        order.margin = self.pricing.worth(order.steps, bar, price) / self.pricing.leverage
        free = self.equity(bar, bid, ask) - self.margin() if self.positions else self.balance / 100
        return order.margin <= free + 1e-9

    def place(self, order: Order, bar: int) -> None:
        self.pending.append(order)
        self.record("placed", order, bar, order.price, order.entry)

    def withdraw(self, order: Order, bar: int, kind: EventKind, note: str = "") -> None:
        self.pending.remove(order)
        self.record(kind, order, bar, order.price, note)

    def cancel_pending(self, bar: int, note: str) -> None:
        for order in self.pending[:]:
            self.withdraw(order, bar, "cancelled", note)

    def open(self, order: Order, bar: int, price: int) -> None:
        if order.sl is not None:
            order.risk = abs(order.price - order.sl)
        order.bar, order.price = bar, price
        order.commission = self.pricing.commission(order.steps, bar, price)
        self.positions.append(order)
        self.record("filled", order, bar, price, order.entry)
        if self.risk.watches_periods:
            self.risk.opened(self._time[bar], self.balance)

    def close(self, position: Order, steps: int, bar: int, price: int, reason: ExitReason) -> None:
        share = steps / position.steps
        commission, swap = position.commission * share, position.swap * share
        trade = Trade(
            position.id,
            position.ticket,
            position.side,
            steps,
            position.bar,
            position.price,
            bar,
            price,
            reason,
            gross := cents(self.pricing.profit(position, steps, bar, price)),
            fees := cents(commission + self.pricing.commission(steps, bar, price)),
            carry := cents(swap),
            position.sl,
            position.tp,
            position.risk,
            position.ambiguous,
            position.at_open,
            position.cycle,
            self.cycle,
        )
        self.trades.append(trade)
        self.balance += (net := gross + fees + carry)
        position.steps -= steps
        if position.steps:
            position.commission -= commission
            position.swap -= swap
            position.margin *= 1 - share
            position.ambiguous = False
        else:
            self.positions.remove(position)
        self.record("closed", position, bar, price, "PARTIAL" if position.steps else reason)
        if self.risk.watches_periods and self.risk.closed(self._time[bar], self.balance, net):
            self.cancel_pending(bar, "Trading was halted.")

    def record(self, kind: EventKind, order: Order, bar: int, price: int, note: str = "") -> None:
        self.events.append(
            Event(
                kind,
                bar,
                self.cycle,
                order.id,
                order.ticket,
                order.side,
                price,
                order.sl,
                order.tp,
                note,
            )
        )
