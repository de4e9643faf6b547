"""The account: its balance, what it holds in each symbol, and the record of all that it did."""

from collections.abc import Sequence

from cortiq.session.scenario import Scenario
from cortiq.trading.costs import cents
from cortiq.trading.holdings import Holdings
from cortiq.trading.orders import LONG, Order
from cortiq.trading.positions import Event, EventKind, ExitReason, ExitRule, Fill, Position, Trade
from cortiq.trading.risk import RiskLimits

NO_MARGIN = "[Risk] There is not enough free margin."


class Portfolio:
    """One balance, in cents, for all symbols. It books at the bar where a symbol's feed is."""

    def __init__(self, scenarios: Sequence[Scenario]) -> None:
        session = scenarios[0].session
        self.holdings = [Holdings(scenario) for scenario in scenarios]
        self.limits = RiskLimits(session.risk, session.broker)
        self.balance = cents(scenarios[0].capital)
        # Of all symbols. Each is in its symbol's holdings too.
        self.positions: list[Position] = []
        self.pending: list[Order] = []
        self.trades: list[Trade] = []
        self.events: list[Event] = []
        self.last_order = 0
        self._by_symbol = {held.symbol: held for held in self.holdings}
        # What each symbol added to the free margin in some minute, after so many events.
        self._free_margins: dict[str, float] = {}
        self._valued_at = self._events_valued = 0

    def pending_entries(self) -> int:
        """A group of which only one can fill counts once."""
        return sum(len({order.oco or order.id for order in held.pending}) for held in self.holdings)

    def margin(self) -> float:
        return sum(position.margin for position in self.positions)

    def equity_before(self, time: int) -> float:
        """At each symbol's last close before `time`."""
        equity = self.balance / 100
        for held in self.holdings:
            if held.positions:
                held.feed.seek_time(time - 1)
                equity += held.floating(held.feed.close)
        return equity

    def has_margin(self, margin: float, held: Holdings, bid: int) -> bool:
        """With one symbol at `bid`, and others at their open in its minute, or their last close."""
        free = self.balance / 100
        if self.positions:
            free += held.free_margin(bid) + self._free_margin_beside(held)
        return margin <= free + 1e-9

    def _free_margin_beside(self, held: Holdings) -> float:
        """What the other symbols add. Each of a minute's entries asks again, so only the symbols
        on which something has happened since are valued anew."""
        if len(self.holdings) == 1:
            return 0.0
        time, valued = held.feed.time, self._free_margins
        since = self.events[self._events_valued :] if time == self._valued_at else None
        for symbol in self._by_symbol if since is None else {event.symbol for event in since}:
            valued[symbol], other = 0.0, self._by_symbol[symbol]
            if other.positions:
                trading = other.feed.time == time or other.feed.seek_time(time)
                valued[symbol] = other.free_margin(other.feed.open if trading else other.feed.close)
        self._valued_at, self._events_valued = time, len(self.events)
        return sum(valued.values()) - valued[held.symbol]

    def place(self, held: Holdings, order: Order) -> None:
        held.pending.append(order)
        self.pending.append(order)
        self.record("placed", held, order, order.price, order.entry)
        self.events[-1].oco = order.oco

    def withdraw(self, held: Holdings, order: Order, kind: EventKind, note: str = "") -> None:
        self._remove_pending(held, order)
        self.record(kind, held, order, order.price, note)

    def open(
        self, held: Holdings, order: Order, price: int, margin: float, at_open: bool = True
    ) -> Position:
        feed = held.feed
        if order in held.pending:
            self._remove_pending(held, order)
        fill = Fill(
            feed.time,
            order.entry,
            feed.spread,
            at_open,
            order.cycle,
            order.steps,
            order.management,
            order.playbook,
        )
        position = Position(
            id=order.id,
            ticket=order.ticket,
            side=order.side,
            price=price,
            steps=order.steps,
            fill=fill,
            risk=None if order.sl is None else abs(order.price - order.sl),
            margin=margin,
        )
        if held.pricing.has_commission:
            position.commission = held.pricing.commission(order.steps, feed.bar, price)
        if order.management:
            position.manage(order.management, order.sl)
        position.set_levels(order.sl, order.tp)
        held.positions.append(position)
        self.positions.append(position)
        self.record("filled", held, position, price, order.entry)
        if self.limits.watches_periods:
            self.limits.opened(feed.time, self.balance)
        return position

    def close(
        self,
        held: Holdings,
        position: Position,
        steps: int,
        price: int,
        reason: ExitReason,
        rule: ExitRule | None = None,
    ) -> None:
        feed, pricing, share = held.feed, held.pricing, steps / position.steps
        trade = Trade(
            side=position.side,
            steps=steps,
            fill=position.fill,
            open_price=position.price,
            close_time=feed.time,
            close_price=price,
            reason=reason,
            rule=position.stop_rule if reason == "SL" else rule,
            symbol=held.symbol,
            order=position.id,
            ticket=position.ticket,
        )
        trade.sl, trade.tp, trade.risk = position.sl, position.tp, position.risk
        trade.ambiguous, trade.close_cycle = position.ambiguous, held.cycle
        trade.spread = position.fill.spread if position.side == LONG else feed.spread
        trade.point_value = pricing.fixed_value or pricing.point_value(feed.bar, price)
        trade.gross = cents(position.side * (price - position.price) * steps * trade.point_value)
        if pricing.has_commission:
            at_entry = position.commission * share
            trade.commission = cents(at_entry + pricing.commission(steps, feed.bar, price))
            position.commission -= at_entry
        if position.swap:
            trade.swap = cents(position.swap * share)
            position.swap -= position.swap * share
        trade.net = net = trade.gross + trade.commission + trade.swap
        self.trades.append(trade)
        self.balance += net
        held.realized += net
        position.steps -= steps
        if position.steps:
            position.margin *= 1 - share
            position.ambiguous = False
            self.record("closed", held, position, price, rule or "PARTIAL")
        else:
            held.positions.remove(position)
            self.positions.remove(position)
            self.record("closed", held, position, price, rule if rule == "EXIT_WHEN" else reason)
        if self.limits.watches_periods and self.limits.closed(feed.time, self.balance, net):
            self._halt(feed.time)

    def record(
        self, kind: EventKind, held: Holdings, of: Order | Position, price: int, note: str = ""
    ) -> None:
        event = Event(
            kind,
            held.feed.time,
            held.symbol,
            held.cycle,
            of.id,
            of.ticket,
            of.side,
            price,
            of.sl,
            of.tp,
            note,
        )
        if of.management:
            event.targets = of.targets
        self.events.append(event)

    def _remove_pending(self, held: Holdings, order: Order) -> None:
        held.pending.remove(order)
        self.pending.remove(order)

    def _halt(self, time: int) -> None:
        for held in self.holdings:
            for order in held.pending[:]:
                held.feed.seek_time(time)
                self.withdraw(held, order, "cancelled", "Trading was halted.")
